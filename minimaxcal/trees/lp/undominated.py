"""Optimal strategies that also punish blunders.

A plan that dominates an optimal plan is optimal too, and earns more against an opponent who makes every
move. So the optimal plan that earns most against such an opponent is undominated. To find it, epsilon times
those earnings are added to the game as a bonus. An optimal plan of that game is the one wanted once epsilon
is so small that the plan still secures the value, which an exact best response decides.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from minimaxcal.core import progress
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import SolverError, TooLargeError
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.lp.equilibrium import PLAN_UNIT, TOLERANCE, ProvenPlans, Work
from minimaxcal.trees.lp.guarantees import Behaviour, Guarantee, earnings, guarantee
from minimaxcal.trees.lp.sequence_form import Decisions, SequenceForm

_JOB = "Choosing undominated strategies"

# Against an approximate plan, a move that loses less than this share of the largest payoff may be optimal.
_LARGEST_REGRET = mpq(1, 10**6)
# An approximate plan's smaller probabilities may stand for 0.
_LEAST_SURE_PROBABILITY = mpq(1, 10**6)
# Rounding moves a pivot by far less than this, when no entry exceeds 1.
_LEAST_PIVOT = 1e-7
# Floating-point solvers may miss a difference below this share of the largest payoff.
_RESOLUTION = mpq(1, 10**8)
# Up to this many entries the exact method takes a fraction of a second, so no tolerance need be trusted.
_MOST_ENTRIES_ALWAYS_EXACT = 2000
_FIRST_EXACT_EPSILON = mpq(1, 10**4)
_FLOAT_EPSILONS = (1e-3, 1e-5)
# Rounding alone moves what a plan secures by less than this share of the largest payoff.
_ROUNDING_LOSS = mpq(1, 2**48)
# A move that is this many times less likely than another of its set is a solver's rounding error.
_NOISE_RATIO = 10**12
# Where a strategy's own play never goes, it expects the optimal plan this many times more than blunders.
_TRUST = 2**200
_DOUBT = (
    "The strategies secure these bounds, but may be dominated: "
    "choosing undominated ones took too much time or memory."
)


def loosened(solution: ProvenPlans, form: SequenceForm) -> ProvenPlans:
    """Bounds that leave room for the rounding of other plans, which are chosen later and must secure them."""
    lower, upper = solution
    width = upper.payoff - lower.payoff
    room = width and max(width / 2, _ROUNDING_LOSS * form.scale)
    wider = ProvenPlans(
        lower._replace(payoff=lower.payoff - room), upper._replace(payoff=upper.payoff + room)
    )
    return wider if wider.is_tight == solution.is_tight else solution


def undominated(solution: ProvenPlans, work: Work) -> tuple[ProvenPlans, tuple[str, ...]]:
    """A tree's solution with undominated plans; or, if they cost too much, the same solution and a note."""
    with suppress(TooLargeError), progress.task(_JOB, None):
        return _improved(solution, work), ()
    return solution, (_DOUBT,)


def wary_behaviours(form: SequenceForm, solution: ProvenPlans) -> tuple[Behaviour, Behaviour]:
    """Off its own plan, a player best-responds to the other's, and breaks ties by expecting blunders."""

    def behaviour(side: int) -> Behaviour:
        plan, replies = solution[side].plan, solution[1 - side].replies
        if not all(plan[parent] for (parent,) in form.players[side].parents):
            rival, tremble = solution[1 - side].plan, _trembling_plan(form.players[1 - side])
            expected = [_TRUST * share + slip for share, slip in zip(rival, tremble, strict=True)]
            replies = guarantee(form, 1 - side, expected).replies
        return Behaviour(form.players[side], plan, replies)

    return behaviour(0), behaviour(1)


def _trembling_plan(player: Decisions) -> list[int]:
    """A plan, times its first entry, that gives every sequence a probability of at least 1 / `player.size`.

    Mixing evenly at each set would not do: deep sequences would be too unlikely for floats to notice.
    """
    sets = list(player.sets())
    # What each sequence must have so that every sequence after it can have 1.
    plan = [1] * player.size
    for (parent,), own in reversed(sets):
        plan[parent] = max(plan[parent], sum(plan[own.start : own.stop]))
    for (parent,), own in sets:
        plan[own.start] += plan[parent] - sum(plan[own.start : own.stop])
    return plan


def _has_independent_columns(matrix: NDArray[np.float64]) -> bool:
    """By elimination with complete pivoting. LAPACK's threads take longer than the LP on a busy machine."""
    for _ in range(matrix.shape[1]):
        check_budget(_JOB)
        row, column = np.unravel_index(np.abs(matrix).argmax(), matrix.shape)
        if abs(pivot := matrix[row, column]) < _LEAST_PIVOT:
            return False
        matrix = matrix - np.outer(matrix[:, column] / pivot, matrix[row])
    return True


class _Candidates:
    """The moves of player 1 (side 0) or player 2 (side 1) that lose nothing against the other's plan."""

    def __init__(self, form: SequenceForm, side: int, solution: ProvenPlans) -> None:
        self._whole, self._side, self._rival = form, side, solution[1 - side]
        self._is_exact = solution.lower.payoff == solution.upper.payoff
        allowed = 0 if self._is_exact else _LARGEST_REGRET * form.scale * self._rival.plan[0]
        worth = self._rival.worth
        self.player = Decisions()
        # From each candidate's number in the whole game to its number in `player`.
        self.numbers = {0: 0}
        for ((parent,), own), reply in zip(form.players[side].sets(), self._rival.replies, strict=True):
            check_budget(_JOB)
            if parent in self.numbers:
                kept = [sequence for sequence in own if abs(worth[sequence] - worth[own[reply]]) <= allowed]
                first = self.player.add((self.numbers[parent],), len(kept))
                self.numbers.update(zip(kept, range(first, first + len(kept)), strict=True))

    def leave_one_plan(self) -> bool:
        """Whether the optimal plan is known to be unique, so that nothing dominates it."""
        if self.player.size == len(self.player.starts):  # one move at each set
            return True
        if not self._whole.is_matrix:
            return False
        # An optimal mix of the candidates earns the value against each move that the rival plays.
        plan, payoffs = self._rival.plan, self._whole.floats if self._side else self._whole.floats.T
        least = 0 if self._is_exact else _LEAST_SURE_PROBABILITY * plan[0]
        played = [move for move in range(1, len(plan)) if plan[move] > least]
        moves = list(self.numbers)[1:]
        if len(played) < len(moves):
            return False
        earned = payoffs[np.ix_(played, [0, *moves])].toarray()
        # The unknowns are the mix and the value. The last equation says that the mix totals 1.
        equations = np.c_[earned[:, 1:] + earned[:, :1], -np.ones(len(played))]
        return _has_independent_columns(np.vstack([equations, [1] * len(moves) + [0]]))

    @cached_property
    def form(self) -> SequenceForm:
        """The game in which this player has the candidates alone, and is player 1.

        The opponent's sets after which no payoff is left are dropped.
        """
        side, opponent = self._side, self._whole.players[1 - self._side]
        entries = []
        for pair, payoff in self._whole.payoffs.items():
            if pair[side] in self.numbers:
                check_budget(_JOB)
                entries.append((self.numbers[pair[side]], pair[1 - side], -payoff if side else payoff))
        paying, sets = {sequence for _, sequence, _ in entries}, []
        for (parent,), own in reversed(list(opponent.sets())):
            if not paying.isdisjoint(own):
                paying.add(parent)
                sets.append((parent, own))
        rest, numbers = Decisions(), {0: 0}
        for parent, own in reversed(sets):
            first = rest.add((numbers[parent],), len(own))
            numbers.update(zip(own, range(first, first + len(own)), strict=True))
        return SequenceForm((self.player, rest), {(s, numbers[t]): payoff for s, t, payoff in entries})

    @cached_property
    def bonus(self) -> list[Rational]:
        """What each candidate earns against an opponent who makes every move."""
        plan = _trembling_plan(self.form.players[1])
        return [mpq(earned) / plan[0] for earned in earnings(self.form, 1, plan)]

    def have_near_ties(self) -> bool:
        """Whether, against that opponent, two moves of one set differ by too little for floats to see."""
        tremble = guarantee(self.form, 1, _trembling_plan(self.form.players[1]))
        least = _RESOLUTION * self.form.scale * tremble.plan[0]
        for _, own in self.player.sets():
            check_budget(_JOB)
            levels = sorted(set(tremble.worth[own.start : own.stop]))
            if any(higher - lower < least for lower, higher in pairwise(levels)):
                return True
        return False

    def in_whole_game(self, plan: Sequence[Rational]) -> list[Rational]:
        whole: list[Rational] = [0] * self._whole.players[self._side].size
        for sequence, number in self.numbers.items():
            whole[sequence] = plan[number]
        return whole


def _improved(solution: ProvenPlans, work: Work) -> ProvenPlans:
    if solution.lower.payoff != solution.upper.payoff:
        with suppress(SolverError):
            return _for_both(_in_floats, solution, work)
        solution = work.exactly()
    return _for_both(_exactly, solution, work)


def _for_both(
    choose: Callable[[_Candidates, int, Guarantee, Work], Guarantee], solution: ProvenPlans, work: Work
) -> ProvenPlans:
    return ProvenPlans(
        *(choose(_Candidates(work.form, side, solution), side, solution[side], work) for side in (0, 1))
    )


def _exactly(candidates: _Candidates, side: int, old: Guarantee, work: Work) -> Guarantee:
    if candidates.leave_one_plan():
        return old
    epsilon = _FIRST_EXACT_EPSILON
    while True:
        # The opponent's empty sequence has probability 1, so a payoff beside it is earned for certain.
        payoffs = dict(candidates.form.payoffs)
        for sequence, bonus in enumerate(candidates.bonus):
            if total := payoffs.pop((sequence, 0), 0) + epsilon * bonus:
                payoffs[sequence, 0] = total
        plan = replace(work, form=SequenceForm(candidates.form.players, payoffs)).exactly().lower.plan
        new = guarantee(work.form, side, candidates.in_whole_game(plan))
        if new.payoff == old.payoff:
            return new
        epsilon *= epsilon


def _in_floats(candidates: _Candidates, side: int, old: Guarantee, work: Work) -> Guarantee:
    """Raises `SolverError` where the exact method must decide."""

    def secured(weights: list[Rational]) -> Guarantee | None:
        """What the plan of these weights secures, unless that is less than before."""
        for _, own in candidates.player.sets():
            noise = max(weights[own.start : own.stop]) // _NOISE_RATIO
            weights[own.start : own.stop] = [weights[move] * (weights[move] > noise) for move in own]
        plan = candidates.in_whole_game(candidates.player.plan(weights, PLAN_UNIT))
        new = old if plan == old.plan else guarantee(work.form, side, plan)
        loss = new.payoff - old.payoff if side else old.payoff - new.payoff
        return new if loss <= 0 else None

    if candidates.leave_one_plan() and (new := secured([old.plan[move] for move in candidates.numbers])):
        return new
    if work.form.size > _MOST_ENTRIES_ALWAYS_EXACT and not candidates.have_near_ties():
        from minimaxcal.trees.lp.in_floats import weights_with_bonus

        for epsilon in _FLOAT_EPSILONS:
            replace(work, form=candidates.form).require_room(exact=False)
            if new := secured(
                weights_with_bonus(candidates.form, candidates.bonus, epsilon, TOLERANCE, work.budget)
            ):
                return new
    raise SolverError("Floating point cannot tell which optimal strategies are dominated.")
