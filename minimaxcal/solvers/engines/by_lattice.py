"""The compiled pass over a calibration game's ranked states."""

from dataclasses import replace
from functools import cached_property
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.repeated import FLOAT_NOTE
from minimaxcal.induction.brackets import DEFAULT_WIDTH, result_of
from minimaxcal.induction.laws.brackets import PARTS_SECONDS, law_bracket
from minimaxcal.induction.passes.lattice.lattice import LatticePass
from minimaxcal.induction.passes.lattice.plans import LatticePlan, lattice_pass
from minimaxcal.players.sides import Adversary, Forecaster
from minimaxcal.result import Result
from minimaxcal.solvers.question import Answer, Question, SumEngine


class ByLattice(SumEngine):
    name = "lattice"
    promised_width = DEFAULT_WIDTH
    resumes = True

    def __init__(self, question: Question, budget: Budget, answer: Answer) -> None:
        super().__init__(question, budget, answer)
        self.uses_tolerance = settles_biases(self.game)

    @cached_property
    def _lattice(self) -> LatticePass | None:
        backup = self.question.backup if self.question.is_free else self.question.schedule
        return lattice_pass(self.game, backup) if backup else None

    @cached_property
    def _plan(self) -> LatticePlan:
        return LatticePlan(cast(LatticePass, self._lattice), self.question.tolerance, self.budget)

    def declines(self) -> str | None:
        if self.question.exact or self.question.hides_forecasts:
            return "the lattice rounds, and needs both sides to see the state"
        if self.game.rules.grid is None or self._lattice is None:
            return "the lattice takes only a calibration game's value, round-to-nearest, or a fixed schedule"
        return None

    def cost(self) -> Cost:
        obstacle = "" if self._plan.precise else f"would round by more than {DEFAULT_WIDTH:g} in all"
        # With a tolerance, windows grow for as long as the budget lasts.
        is_reliable = not (self.uses_tolerance and self.question.tolerance)
        return self._plan.cost._replace(is_reliable=is_reliable, obstacle=obstacle)

    def run(self, budget: Budget) -> Result:
        question, result = self.question, self._solved(budget)
        if question.adversary is None:
            return result
        adversary, forecaster = question.adversary, question.forecaster

        def players() -> tuple[Adversary, Forecaster]:
            given = Forecaster(self.game, forecaster, "given") if forecaster else result.forecaster
            return Adversary(self.game, adversary, "given"), given

        notes = (FLOAT_NOTE,) * bool(question.schedule and not question.schedule.exact)
        return replace(result, notes=result.notes + notes, _players=players)

    def _solved(self, budget: Budget) -> Result:
        plan, asked = self._plan, self.question.asked_width
        bracket, is_only_rounding = plan.run()
        if is_only_rounding:
            return result_of(plan.game, plan.backup, bracket, asked, plan.budget, "rounding allows no better")
        if plan.backup.within_theorem and (bracket.width > asked or not (bracket.below and bracket.above)):
            # A bracket that the limits cut short is never looser than a quick law's.
            bracket = law_bracket(plan.game, plan.backup, asked, budget, PARTS_SECONDS).tightened(bracket)
        return result_of(plan.game, plan.backup, bracket, asked, plan.budget)

    def remedy(self, advice: str) -> str:
        if self._plan.windows and self.question.is_free and self.question.offers_tolerance:
            return f"{advice}, or ask for a proven bracket with --tolerance."
        return super().remedy(advice)
