"""The sequence-form linear program."""

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.one_round.backups import MINIMAX
from minimaxcal.result import Result
from minimaxcal.solvers.engines.by_bracket import has_bracket
from minimaxcal.solvers.question import Engine


class ByLP(Engine):
    method = "lp"
    job = "The LP"
    takes_contexts = True

    def declines(self) -> str | None:
        question = self.question
        if not (question.is_free and question.backup is MINIMAX):
            return "the LP finds the minimax value alone"
        if question.method != self.method and not question.hides_forecasts:
            return "induction reaches further wherever it applies"
        return None

    def cost(self) -> Cost:
        from minimaxcal.trees.lp.costs import lp_cost

        return Cost(*lp_cost(self.game, exact=self.question.exact))

    def run(self, budget: Budget) -> Result:
        from minimaxcal.trees.lp.solving import solve_dynamic

        remedy = self.remedy("Choose a smaller game, or raise the limit")
        return solve_dynamic(self.game, exact=self.question.exact, budget=budget, remedy=remedy)

    def remedy(self, advice: str) -> str:
        if not self.question.hides_forecasts:
            rounding = " without --exact" * self.question.exact
            return (
                f"Use --method induction{rounding}, which merges histories and goes much further. {advice}."
            )
        floats = " Without --exact it goes further." * self.question.exact
        cheaper = "The value against an adaptive adversary is an upper bound, and far cheaper."
        if self.question.tolerance is None and has_bracket(self.game.rules.running_sum):
            cheaper += " Without --exact, --tolerance" if self.question.exact else " --tolerance"
            cheaper += " gives a proven bracket."
        return f"{advice}.{floats} {cheaper}"
