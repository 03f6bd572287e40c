"""The general pass."""

import math

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.one_round.in_floats import MOST_PAIRED_ROWS
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.fixed_sides import fixed_sides
from minimaxcal.induction.passes.general.sum_rounds import SumRounds
from minimaxcal.induction.states.census import total_states
from minimaxcal.result import Result
from minimaxcal.solvers.question import CompiledEngine, Question

# Only to rank the engine, where nothing is known of how a fixed side's states merge.
_GUESSED_POSITION_SECONDS = 3e-7
# Without the compiler the pass takes about this many times as long.
_NUMPY_SLOWDOWN = 3
# Past this, a process that solves many games would lose more than the loading costs it once.
_MOST_NUMPY_SECONDS = 0.05


class ByGeneral(CompiledEngine):
    name = "general"
    takes_contexts = rounds = resumes = compiled = True

    def __init__(self, question: Question, budget: Budget) -> None:
        super().__init__(question, budget)
        self.width = max(DEFAULT_WIDTH, costs.likely_width(self.game.rules))

    def declines(self) -> str | None:
        if self.question.exact or self.question.hides_forecasts:
            return "the general pass rounds, and needs a side that chooses to see the state"
        return None if costs.fits_floats(self.game.rules) else "the payoffs are too large for floats"

    def cost(self) -> Cost:
        question, game = self.question, self.game
        if question.is_free:
            return costs.of_free_game(question.simplifier)
        doubles = question.doubles
        memories = math.pow(game.rules.shape[1], min(game.horizon, 20 / math.log10(game.rules.shape[1] + 1)))
        states = total_states(game) * (memories if doubles else 1)
        return Cost(seconds=states * _GUESSED_POSITION_SECONDS, is_reliable=False)

    def run(self, budget: Budget) -> Result:
        question = self.question
        sides = fixed_sides(self.game.rules, question.forecaster, question.adversary)
        simplifier, backup = question.simplifier, question.stage_backup
        return GeneralPass(
            SumRounds(simplifier, self.game, backup, sides, compiled=self.compiled), budget
        ).solve()


class ByNumPy(ByGeneral):
    """The same pass in NumPy alone, which ends a small game before the compiler would have loaded."""

    name = "numpy"
    compiled = False

    def __init__(self, question: Question, budget: Budget) -> None:
        super().__init__(question, budget)
        self.start_up_seconds = 0.02  # behind the exact pass, whose fraction is worth more

    def declines(self) -> str | None:
        actions, outcomes = self.game.rules.shape
        if not self.question.is_free or outcomes != 2 or actions > MOST_PAIRED_ROWS:
            return f"NumPy alone takes two outcomes, at most {MOST_PAIRED_ROWS} actions and no fixed strategy"
        return super().declines()

    def cost(self) -> Cost:
        cost = super().cost()
        seconds = _NUMPY_SLOWDOWN * cost.seconds
        too_long = seconds > _MOST_NUMPY_SECONDS and self.question.method != self.name
        return cost._replace(seconds=seconds, obstacle="needs the compiler" * too_long)
