"""The lattice, for the worst case of a forecaster that reads only the biases and the round."""

from functools import cached_property
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.games.repeated import FLOAT_NOTE
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.passes.lattice.fixed_forecaster import FixedForecasterPass
from minimaxcal.induction.passes.lattice.plans import LatticePlan, worst_case_pass
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Adversary, Forecaster
from minimaxcal.result import Result, proven
from minimaxcal.solvers.question import Question, SumEngine

_FEWEST_ROUNDS_PER_FORECAST = 4


def reaches_most_biases(question: Question) -> bool:
    """Whether the game is long for its grid. In a shorter one, a forecaster reaches few of the states."""
    rules = question.game.rules
    return rules.horizon >= _FEWEST_ROUNDS_PER_FORECAST * rules.shape_at(rules.start)[0]


class ByBiasLattice(SumEngine):
    name = "lattice"
    promised_width = DEFAULT_WIDTH

    @cached_property
    def _default_pass(self) -> FixedForecasterPass | None:
        forecaster = self.question.forecaster
        return worst_case_pass(self.game, forecaster) if forecaster and self.question.is_worst_case else None

    @cached_property
    def _cheapest_pass(self) -> FixedForecasterPass:
        plan = LatticePlan(cast(FixedForecasterPass, self._default_pass), None, self.budget)
        return cast(FixedForecasterPass, plan.unwindowed)

    def declines(self) -> str | None:
        if self.question.exact or self.question.hides_forecasts:
            return "the lattice rounds, and needs both sides to see the state"
        if self._default_pass is None:
            return "the lattice takes a forecaster's worst case only if it reads nothing but the biases"
        return None

    def cost(self) -> Cost:
        return self._cheapest_pass.cost

    def run(self, budget: Budget) -> Result:
        game, lattice, forecaster = self.game, self._cheapest_pass, cast(Machine, self.question.forecaster)
        lower, upper, _ = lattice.run(budget)

        def players() -> tuple[Adversary, Forecaster]:
            adversary = lattice.adversary(self.budget.renewed())
            return Adversary(game, adversary, "best response"), Forecaster(game, forecaster, "given")

        notes = [FLOAT_NOTE] * (not lattice.form.exact)
        return proven(lower, upper, lattice.method, players=players, notes=notes, exact=False)
