"""The general pass."""

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.one_round.in_floats import MOST_PAIRED_ROWS
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.fixed_sides import fixed_sides
from minimaxcal.induction.passes.general.sum_rounds import SumRounds
from minimaxcal.result import Result
from minimaxcal.solvers.question import Engine

# Without the compiler the pass takes about this many times as long.
_NUMPY_SLOWDOWN = 3


class ByGeneral(Engine):
    name = "general"
    takes_contexts = resumes = compiled = True
    promised_width = DEFAULT_WIDTH

    def declines(self) -> str | None:
        if self.question.exact or self.question.hides_forecasts:
            return "the general pass rounds, and needs a side that chooses to see the state"
        return None if costs.fits_floats(self.game.rules) else "the payoffs are too large for floats"

    def cost(self) -> Cost:
        # Nothing says beforehand how a fixed side's states merge.
        return (
            costs.of_free_game(self.question.simplifier) if self.question.is_free else Cost(is_reliable=False)
        )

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

    def declines(self) -> str | None:
        actions, outcomes = self.game.rules.shape
        if not self.question.is_free or outcomes != 2 or actions > MOST_PAIRED_ROWS:
            return f"NumPy alone takes two outcomes, at most {MOST_PAIRED_ROWS} actions and no fixed strategy"
        return super().declines()

    def cost(self) -> Cost:
        cost = super().cost()
        return cost._replace(seconds=_NUMPY_SLOWDOWN * cost.seconds)
