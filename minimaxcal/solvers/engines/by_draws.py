"""ECE on one fixed sequence, of a forecaster that ignores its own draws."""

from functools import cached_property
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.games.repeated import FLOAT_NOTE
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.passes.independent_draws import IndependentDraws
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind
from minimaxcal.players.user_strategies import BadMixError
from minimaxcal.result import Result, proven
from minimaxcal.solvers.question import SumEngine

# Only playing the sequence shows whether the draws are ignored, and this many rounds take about a minute.
_LONGEST_HORIZON = 10**6


class ByIndependentDraws(SumEngine):
    job = "The error on one sequence"
    promised_width = DEFAULT_WIDTH

    def declines(self) -> str | None:
        return None if self._draws else "it takes ECE, a fixed sequence, and strategies that ignore the draws"

    def cost(self) -> Cost:
        return cast(IndependentDraws, self._draws).fraction_cost() if self.question.exact else Cost()

    def run(self, budget: Budget) -> Result:
        question, draws = self.question, cast(IndependentDraws, self._draws)
        cost = draws.fraction_cost()
        is_cheap = cost.seconds <= question.effort.fraction_seconds
        if question.exact or (is_cheap and budget.allows(memory=cost.memory, seconds=cost.seconds)):
            lower = upper = draws.fraction()
        else:
            lower, upper = draws.bounds()
        sides = cast(Machine, question.adversary), cast(Machine, question.forecaster)
        players, notes = bind(self.game, *sides, "given"), [FLOAT_NOTE] * (not draws.exact)
        return proven(lower, upper, "induction", players=lambda: players, notes=notes, exact=draws.exact)

    def remedy(self, advice: str) -> str:
        return f"{advice}. Without --exact, bounds reach further."

    @cached_property
    def _draws(self) -> IndependentDraws | None:
        game, forecaster, adversary = self.game, self.question.forecaster, self.question.adversary
        if not (forecaster and adversary and game.horizon <= _LONGEST_HORIZON):
            return None
        try:
            return IndependentDraws.of(game, forecaster, adversary)
        except BadMixError:  # the exact pass meets it too, and names a history that leads to it
            return None
