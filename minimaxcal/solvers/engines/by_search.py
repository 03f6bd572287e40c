"""The last resort for a worst case: an interval."""

from dataclasses import replace
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.search.interval import search
from minimaxcal.induction.search.stepping import WORK_PER_SECOND
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result
from minimaxcal.solvers.question import Engine

# A search that is short of time plans for this share of it, since machines differ.
_TIME_SHARE = 0.5


class BySearch(Engine):
    name = "search"
    takes_contexts = last_resort = True

    def declines(self) -> str | None:
        known = self.question.is_worst_case and not self.question.exact
        return None if known else "a search gives only an interval, on a worst case"

    def cost(self) -> Cost:
        return Cost(is_reliable=False)

    def run(self, budget: Budget) -> Result:
        work = min(self.question.effort.work, _TIME_SHARE * budget.seconds_left * WORK_PER_SECOND)
        found = search(self.game, cast(Machine, self.question.forecaster), budget, work)
        return replace(found, _tolerance=self.question.tolerance)
