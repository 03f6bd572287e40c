"""Worst cases of forecasters that never look at their own draws. Equal summaries are not merged."""

from functools import cached_property
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.passes.general.costs import fits_floats
from minimaxcal.induction.passes.outcomes.costs import LONGEST_WALK, cost_of_walk
from minimaxcal.induction.passes.outcomes.walk import REMEDY, job_of
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result
from minimaxcal.solvers.question import SumEngine

# A set of actions is the bits of one integer.
_MOST_ACTIONS = 62


class ByOutcomes(SumEngine):
    job = "The walk over every sequence of outcomes"
    name = "outcomes"
    promised_width = 1e-9

    def declines(self) -> str | None:
        question, (actions, outcomes) = self.question, self.game.rules.shape
        if not question.is_worst_case or question.exact or cast(Machine, question.forecaster).sees_learner:
            return "the walk over outcomes rounds, and needs a forecaster that never looks at its own draws"
        if outcomes != 2 or actions > _MOST_ACTIONS or self.game.horizon > LONGEST_WALK:
            return f"the walk takes two outcomes, at most {_MOST_ACTIONS} actions and {LONGEST_WALK} rounds"
        return None if fits_floats(self.game.rules) else "the payoffs are too large for floats"

    def cost(self) -> Cost:
        return self._cost

    @cached_property
    def _cost(self) -> Cost:
        return cost_of_walk(self.game, cast(Machine, self.question.forecaster))

    def run(self, budget: Budget) -> Result:
        # A cost that is not reliable is still about the least that the walk needs.
        budget.require(job_of(self.game.rules), REMEDY, memory=self._cost.memory, seconds=self._cost.seconds)
        from minimaxcal.induction.passes.outcomes.worst_case import worst_case

        return worst_case(self.game, cast(Machine, self.question.forecaster), budget)
