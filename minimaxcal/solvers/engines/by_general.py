"""The general pass."""

from typing import cast

from minimaxcal.core.budget import Budget, Cost, starting_up
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.one_round.in_floats import MOST_PAIRED_ROWS
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.fixed_sides import fixed_sides
from minimaxcal.induction.passes.general.rounds import Rounds
from minimaxcal.induction.passes.general.sum_rounds import SumRounds
from minimaxcal.players.positions import Positions
from minimaxcal.result import Result
from minimaxcal.solvers.question import Answer, Engine, Question, SumEngine

# Without the compiler the pass takes about this many times as long.
_NUMPY_SLOWDOWN = 3


class ByGeneral(Engine):
    name = "general"
    takes_contexts = compiled = True
    promised_width = DEFAULT_WIDTH

    def __init__(self, question: Question, budget: Budget, answer: Answer) -> None:
        super().__init__(question, budget, answer)
        self._sum = self.game.rules.running_sum
        self.resumes = bool(self._sum)

    def declines(self) -> str | None:
        if self.question.exact or self.question.hides_forecasts:
            return "the general pass rounds, and needs a side that chooses to see the state"
        return (
            "the payoffs are too large for floats" if self._sum and not costs.fits_floats(self._sum) else None
        )

    def cost(self) -> Cost:
        # Nothing says beforehand how a Markov game's states merge, or a fixed strategy's summaries.
        is_counted = self._sum and self.question.is_free
        return costs.of_free_game(self.question.simplifier) if is_counted else Cost(is_reliable=False)

    def run(self, budget: Budget) -> Result:
        return GeneralPass(self._rounds(), budget).solve()

    def _rounds(self) -> Rounds:
        question, backup = self.question, self.question.stage_backup
        sides = question.forecaster, question.adversary
        if self._sum:
            game, fixed = cast(RepeatedGame, self.game), fixed_sides(self._sum, *sides)
            return SumRounds(question.simplifier, game, backup, fixed, compiled=self.compiled)
        with starting_up():
            from minimaxcal.induction.passes.general.markov_rounds import MarkovRounds
        return MarkovRounds(self.game, backup, Positions(self.game.rules, *sides))


class ByNumPy(ByGeneral, SumEngine):
    """The same pass in NumPy alone, which ends a small game before the compiler would have loaded."""

    name = "numpy"
    compiled = False

    def declines(self) -> str | None:
        actions, outcomes = self.game.rules.shape
        if not self.question.is_free or outcomes != 2 or actions > MOST_PAIRED_ROWS:
            return f"NumPy alone takes two outcomes, at most {MOST_PAIRED_ROWS} actions and no fixed strategy"
        return super().declines()

    def cost(self) -> Cost:
        cost = super().cost()
        return cost._replace(seconds=_NUMPY_SLOWDOWN * cost.seconds)
