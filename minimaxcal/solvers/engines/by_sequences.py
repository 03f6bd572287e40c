"""The worst fixed sequence against any forecaster, which may look at its own draws."""

from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.search.sequences import worst_sequence
from minimaxcal.induction.search.stepping import Stepper
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result
from minimaxcal.solvers.question import SumEngine

# It may do this many times the work of a search.
_WORK_MULTIPLE = 6


class BySequences(SumEngine):
    name = "sequences"
    takes_contexts = True

    def declines(self) -> str | None:
        question, machine = self.question, self.question.forecaster
        if machine is None or not question.hides_forecasts or question.exact:
            return "trying every sequence finds a worst case against an oblivious adversary, and rounds"
        if self.game.rules.chances:
            return "an adversary that sees the contexts of chance can do better than any fixed sequence"
        wanted = machine.is_predictable or machine.array_form() or question.method == self.name
        return None if wanted else "a strategy of your own is answered in fractions, unless it is vectorized"

    def cost(self) -> Cost:
        return Cost(is_reliable=False)

    def run(self, budget: Budget) -> Result:
        work = _WORK_MULTIPLE * self.question.effort.work
        return worst_sequence(Stepper(self.game, cast(Machine, self.question.forecaster), budget, work))
