"""Optimal plans for a sequence form: which solvers are tried, and when their answer is good enough."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import SolverError, TooLargeError
from minimaxcal.core.libraries import loading
from minimaxcal.core.rationals import Rational, float_above, float_below
from minimaxcal.trees.lp.costs import form_bytes, least_seconds
from minimaxcal.trees.lp.guarantees import Behaviour, Guarantee, guarantee
from minimaxcal.trees.lp.sequence_form import SequenceForm

WIDTH = mpq(1, 10**7)

# Plans found in floating point are rounded to whole multiples of 1 / PLAN_UNIT.
PLAN_UNIT = 2**100
TOLERANCE = 1e-10

# HiGHS is the quicker solver for a matrix, and for a tree of up to this many entries. Clarabel is otherwise.
_MOST_HIGHS_ENTRIES = 10_000
# Past this ratio between payoffs, the smaller ones drown in the solvers' tolerances.
_WIDEST_PAYOFF_RATIO = 10**6
# Improving a solution may take _IMPROVING_SECONDS, plus _IMPROVING_MULTIPLE times what the call has taken.
_IMPROVING_SECONDS = 30.0
_IMPROVING_MULTIPLE = 4
# It leaves some of the call's time, for reporting the solution that there is.
_IMPROVING_SHARE_OF_TIME_LEFT = 0.8
_WIDE = (
    "The bounds hold but are wider than 1e-7: floating point could not resolve this game. "
    "Ask for the exact value (--exact)."
)


class ProvenPlans(NamedTuple):
    """What each player's plan guarantees: a lower bound from player 1, an upper bound from player 2."""

    lower: Guarantee
    upper: Guarantee

    @property
    def is_tight(self) -> bool:
        """Whether the bounds are within `WIDTH`, even once they are rounded outward to floats."""
        lower, upper = self.lower.payoff, self.upper.payoff
        return bool(lower == upper or float_above(upper) - float_below(lower) <= WIDTH)

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.is_tight else (_WIDE,)

    def behaviours(self, form: SequenceForm) -> tuple[Behaviour, Behaviour]:
        """Off its own plan, a player best-responds to the other's."""
        return (
            Behaviour(form.players[0], self.lower.plan, self.upper.replies),
            Behaviour(form.players[1], self.upper.plan, self.lower.replies),
        )


def prove(form: SequenceForm, weights: list[list[Rational]], unit: int | None) -> ProvenPlans:
    """What the plans in proportion to each player's weights guarantee; see `Decisions.plan` for `unit`."""
    plans = (player.plan(own, unit) for player, own in zip(form.players, weights, strict=True))
    return ProvenPlans(*(guarantee(form, side, plan) for side, plan in enumerate(plans)))


def solve_form(form: SequenceForm, *, exact: bool, budget: Budget, job: str, remedy: str) -> ProvenPlans:
    """Equal bounds if `exact`; otherwise bounds within `WIDTH`, unless neither floats nor time allow it."""
    work = Work(form, budget, job, remedy)
    if exact:
        return work.exactly()
    attempts = [("CLARABEL", TOLERANCE), ("CLARABEL", 1e-8)]
    suits_highs = form.is_matrix or form.size <= _MOST_HIGHS_ENTRIES
    attempts.insert(0 if suits_highs else len(attempts), ("HIGHS", TOLERANCE))
    for attempt in attempts:
        try:
            solution = work.in_floats(*attempt)
        except SolverError:
            budget.check(job, remedy)
            if attempt == attempts[-1] and _is_well_scaled(form):
                raise
        else:
            return _refine(solution, work)
    return work.exactly()


@dataclass(frozen=True)
class Work:
    """A form to solve, the budget for it, and the words of a refusal."""

    form: SequenceForm
    budget: Budget
    job: str
    remedy: str

    def for_improving(self, seconds_taken: float) -> "Work":
        """The same work, with the time that improving a solution deserves, if finding it took this long."""
        seconds = _IMPROVING_SECONDS + _IMPROVING_MULTIPLE * seconds_taken
        seconds = min(seconds, _IMPROVING_SHARE_OF_TIME_LEFT * self.budget.seconds_left)
        return replace(self, budget=self.budget.shortened(seconds, "the time for improving the solution"))

    def in_floats(self, solver: str, tolerance: float) -> ProvenPlans:
        with loading("cvxpy"):
            from minimaxcal.trees.lp.in_floats import optimal_weights

        self.require_room(exact=False)
        with progress.task("Solving the LP", None):
            return prove(self.form, optimal_weights(self.form, solver, tolerance, self.budget), PLAN_UNIT)

    def exactly(self) -> ProvenPlans:
        with loading("highspy"):
            from minimaxcal.trees.lp.simplex import exact_weights

        self.require_room(exact=True)
        with progress.task("Solving the LP exactly", None):
            weights = exact_weights(self.form, self.budget, lambda: self.budget.check(self.job, self.remedy))
            solution = prove(self.form, weights, None)
        if solution.lower.payoff != solution.upper.payoff:
            raise SolverError("Best responses refute the exact LP's solution. Please report this.")
        return solution

    def require_room(self, *, exact: bool) -> None:
        """Ask again once the solvers are loaded, since they take much of a small address space."""
        self.budget.check(self.job, self.remedy)
        size = self.form.size
        memory, seconds = form_bytes(size, exact=exact), least_seconds(size, exact=exact)
        self.budget.renewed().require(self.job, self.remedy, memory=memory, seconds=seconds)


def _refine(best: ProvenPlans, work: Work) -> ProvenPlans:
    """Narrow the bounds if they are wide. A step that fails leaves those that are proven already."""
    work = work.for_improving(work.budget.seconds - work.budget.seconds_left)
    for step in (lambda: work.in_floats("CLARABEL", 1e-12), work.exactly):
        if not best.is_tight:
            with suppress(SolverError, TooLargeError):
                found = step()
                best = ProvenPlans(
                    max(found.lower, best.lower, key=lambda proof: proof.payoff),
                    min(found.upper, best.upper, key=lambda proof: proof.payoff),
                )
    return best


def _is_well_scaled(form: SequenceForm) -> bool:
    return bool(form.scale <= _WIDEST_PAYOFF_RATIO * min(map(abs, form.payoffs.values()), default=1))
