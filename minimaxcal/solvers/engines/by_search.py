"""The last resorts for a worst case: intervals."""

from dataclasses import replace
from fractions import Fraction
from typing import cast

from minimaxcal.core.budget import Budget, Cost, spending_from
from minimaxcal.games.calibration import settles_biases
from minimaxcal.induction.brackets import theorem_bracket
from minimaxcal.induction.search.interval import least_work, search
from minimaxcal.induction.search.stepping import WORK_PER_SECOND
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Adversary, Forecaster, player
from minimaxcal.result import SEARCH, Result, is_open_ended, proven
from minimaxcal.solvers.question import Question, SumEngine

# A search that is short of time plans for this share of it, since machines differ.
_TIME_SHARE = 0.5


class BySearch(SumEngine):
    name = "search"
    job = "A search"
    takes_contexts = last_resort = True

    def declines(self) -> str | None:
        question = self.question
        if not question.is_worst_case or question.exact:
            return "a search gives only an interval, on a worst case"
        guarantee = cast(Machine, question.forecaster).guarantee
        if question.optimum and guarantee is not None and guarantee <= question.optimum.upper:
            return "the guarantee is within the bounds on the game's value, so a search would add little"
        return None

    def cost(self) -> Cost:
        seconds = least_work(self.game) / WORK_PER_SECOND
        # A row of `compare` has an interval even without a search, and so need not wait for a long one.
        if self.question.optimum and not self.budget.timed and seconds > self.question.effort.pass_seconds:
            return Cost(obstacle="would take too long for one row of a table")
        return Cost(is_reliable=False)

    def run(self, budget: Budget) -> Result:
        question = self.question
        work = min(question.effort.work, _TIME_SHARE * budget.seconds_left * WORK_PER_SECOND)
        found = search(self.game, cast(Machine, question.forecaster), budget, work)
        if question.optimum and found.lower < question.optimum.lower:
            return _from_optimum(question, found.upper, open_ended=is_open_ended(found))
        return replace(found, _tolerance=question.tolerance)

    def remedy(self, advice: str) -> str:
        return "`minimaxcal worst`, or worst_case, tries harder."


class ByGuarantee(SumEngine):
    """From the game's value up to the forecaster's guarantee, which takes no work."""

    takes_contexts = last_resort = True

    def declines(self) -> str | None:
        known = self.question.optimum and self._upper_bounds()
        return None if known else "it needs the game's value, and a bound on the error"

    def run(self, budget: Budget) -> Result:
        upper = min(self._upper_bounds())
        return _from_optimum(self.question, upper, open_ended=upper == self._largest_payment())

    def _upper_bounds(self) -> list[Fraction]:
        game, question = self.game, self.question
        bounds = [self._largest_payment(), question.forecaster.guarantee if question.forecaster else None]
        if question.is_free and question.backup.within_theorem and settles_biases(game):
            bounds.append(theorem_bracket(game, question.backup).upper)
        return [bound for bound in bounds if bound is not None]

    def _largest_payment(self) -> Fraction | None:
        rules = self.game.rules
        with spending_from(Budget(self.budget.memory)):  # a few totals, which are due even past the deadline
            largest = rules.largest_payment
        # No ECE is above 1.
        return (
            rules.measure.bound_from_ece(Fraction(1), rules.horizon)
            if largest is None and rules.grid
            else largest
        )


def _from_optimum(question: Question, upper: Fraction, *, open_ended: bool) -> Result:
    """The optimal adversary forces the game's value on every forecaster."""
    optimum, machine = cast(Result, question.optimum), question.forecaster

    def players() -> tuple[Adversary, Forecaster]:
        return optimum.adversary, player(question.game, cast(Machine, machine), "forecaster", "given")

    end = "the largest possible error" if open_ended else "the forecaster's guarantee"
    note = f"The worst case is out of reach, and lies in this interval: from the game's value to {end}."
    result = proven(
        optimum.lower, upper, SEARCH, players=players if machine else None, notes=[note], exact=False
    )
    return replace(result, _open_ended=open_ended)
