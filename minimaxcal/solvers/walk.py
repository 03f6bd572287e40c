"""The forward walk: every position that two given strategies reach, round by round.

Many positions of a running sum differ in their sums alone. So the strategies are asked once for each *group*
of such positions, and the sums are added over arrays. In any other game, each position is a group of its own.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import Mix, Move
from minimaxcal.core.rationals import Rational
from minimaxcal.games.transition import Derived, History, Successors, Transition
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.players.positions import Position, Positions, Summaries, Turn, weighted_moves
from minimaxcal.players.user_strategies import BadMixError

Indices = NDArray[np.intp]

# Both are on the low side, so that a job that would fit is not refused.
_GROUP_BYTES = 300
_GROUP_SECONDS = 1e-5
# Merging a round's edges holds about this many copies of the states that they lead to.
_SORT_COPIES = 5
# If a strategy remembers every outcome, growth by this factor in a round is taken to go on.
_GEOMETRIC_GROWTH = 1.9
# With fewer groups than this, one round's growth is no trend.
_TREND_GROUPS = 10_000


class Branch(NamedTuple):
    """A group's move, with one result of its lottery. `chance` includes that one's and its context's."""

    move: Move
    chance: Rational
    # Its place among the round's turns.
    turn: int
    paid: Rational


class WalkedRound(NamedTuple):
    """The positions before a round, and an edge for each move that is played from one of them.

    Edge `i` leads from position `parents[i]`, by `branches[branch_of[i]]`, to the next round's position
    `children[i]`. Edges are in order of parent and move, and `arrivals[j]` is the first that leads to `j`.
    """

    states: NDArray[Any]
    turns: list[Turn]
    branches: list[Branch]
    parents: Indices
    branch_of: Indices
    children: Indices
    arrivals: Indices

    @property
    def summaries(self) -> list[Summaries]:
        """In a walk without sums or contexts, each position's."""
        return [turn.summaries for turn in self.turns]

    def chances(self, dtype: type) -> NDArray[Any]:
        """Each edge's probability, given its parent: as `float`, or as `object` for exact fractions."""
        chances: NDArray[Any] = np.array([branch.chance for branch in self.branches], dtype=dtype)
        return chances[self.branch_of]

    def spread(self, reach: NDArray[Any], dtype: type) -> NDArray[Any]:
        """The probabilities of the next round's positions, from those of this round's."""
        following: NDArray[Any] = np.zeros(len(self.arrivals), dtype=dtype)
        np.add.at(following, self.children, reach[self.parents] * self.chances(dtype))
        return following

    def edges(self, chosen: Indices | slice = slice(None)) -> Iterator[tuple[int, Move]]:
        """The parent and the move of these edges."""
        moves = (self.branches[branch].move for branch in self.branch_of[chosen].tolist())
        return zip(self.parents[chosen].tolist(), moves, strict=True)


class AnyMove(Machine):
    """Stands for a side that may play every action. Its summary tells the positions apart."""

    def __init__(
        self, actions: int, start: Hashable = None, remember: Callable[..., Hashable] = lambda *_: None
    ) -> None:
        self.start, self._mix, self._remember = start, [mpq(1, actions)] * actions, remember

    def mix(self, state: Any) -> Mix:
        return self._mix

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._remember(state, x, y)


class _WithoutSums(Derived):
    def successors(
        self, t: int, states: Sequence[Any], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        return Successors(list(states), [0] * len(moves))

    def final(self, state: Any) -> tuple[Rational, bool]:
        return 0, True


class Walk:
    """Iterate over it, once, for each `WalkedRound`. Its `states` are the sums after the round last given.

    A side that is None plays every move. Without `sums`, none are kept and the positions are the groups.
    """

    def __init__(
        self,
        rules: Transition,
        forecaster: Machine | None,
        adversary: Machine | None,
        job: str,
        remedy: str,
        *,
        sums: bool = True,
    ) -> None:
        self._rules, self._budget, self._job, self._remedy = rules, Budget.of(), job, remedy
        running = rules.running_sum
        self.positions = Positions(_WithoutSums(rules, None) if running else rules, forecaster, adversary)
        self._adder = adder = Simplifier(running) if running and sums else None
        self.states: NDArray[Any] = (
            np.zeros((1, adder.width), adder.dtype) if adder else np.zeros((1, 0), int)
        )
        self._groups: list[Position] = [self.positions.start]
        # The positions that the next round leaves, and the group of each.
        self._followed: Indices = np.zeros(1, dtype=np.intp)
        self._group_of: Indices = np.zeros(1, dtype=np.intp)
        self._follows_all = True
        # For each round: its moves, and one way into each position, as a parent and a move's index.
        self._trail: list[tuple[list[Move], Indices, Indices]] = []

    def __iter__(self) -> Iterator[WalkedRound]:
        horizon = self._rules.horizon
        with progress.task("Following every line", horizon) as advance:
            for t in range(horizon):
                before = len(self._groups)
                if (now := self._play_round(t)) is None:
                    return
                yield now
                self._require_affordable(before, horizon - t - 1)
                advance(1)

    def reached(self) -> list[Any]:
        """The game's own state in each position after the round last given."""
        if self._adder:
            return list(map(tuple, self.states.tolist()))
        return [self._groups[group][0] for group in self._group_of.tolist()]

    def with_mixes(self, *machines: Machine) -> Iterator[tuple[WalkedRound, list[list[Mix]]]]:
        """Each round, with the mix that each machine would play in each position, after one history to it."""
        summaries: list[list[Hashable]] = [[machine.start] for machine in machines]
        for played, now in enumerate(self, 1):
            edges = list(now.edges(now.arrivals)) if played < self._rules.horizon else []
            mixes = []
            for machine, own in zip(machines, summaries, strict=True):
                machine.prepare(own)
                mixes.append([machine.mix(state) for state in self._within_budget(own)])
                own[:] = [machine.after(own[parent], move) for parent, move in self._within_budget(edges)]
            yield now, mixes

    def _within_budget(self, items: list[Any]) -> Iterator[Any]:
        for item in items:
            self._budget.check(self._job, self._remedy)
            yield item

    def follow_only(self, positions: Indices) -> None:
        """Let the next round have no edges but those from these positions."""
        self._followed, self._follows_all = np.sort(positions), False
        kept, self._group_of = np.unique(self._group_of[self._followed], return_inverse=True)
        self._groups = [self._groups[group] for group in kept.tolist()]

    def _history(self, position: int) -> History:
        """One history that leads to a position after the round last given."""
        backward = []
        for moves, parents, played in reversed(self._trail):
            backward.append(moves[played[position]])
            position = parents[position]
        return self._rules.history(reversed(backward))

    def _play_round(self, t: int) -> WalkedRound | None:
        """None if every line of play has ended."""
        turns, branches, targets, ends, groups = self._ask(t)
        if not branches:
            return None
        # A position takes the run of branches that belongs to its group.
        stops = ends[1:][self._group_of]
        counts = stops - ends[self._group_of]
        totals = counts.cumsum()
        needed = _SORT_COPIES * int(totals[-1]) * (self.states[0].nbytes + 8)
        self._budget.require(self._job, self._remedy, memory=needed)
        parents = self._followed.repeat(counts)
        branch_of = np.arange(len(parents)) + (stops - totals).repeat(counts)

        moves: dict[Move, int] = {}
        played = np.array([moves.setdefault(branch.move, len(moves)) for branch in branches])[branch_of]
        if self._adder:
            successors = self._adder.sums(self.states.T, parents, self._adder.numbers(moves)[played]).T
        else:
            successors = self.states[parents]
        group_of = targets[branch_of]
        arrivals, children = _distinct(successors, group_of)

        now = WalkedRound(self.states, turns, branches, parents, branch_of, children, arrivals)
        self._trail.append((list(moves), parents[arrivals], played[arrivals]))
        self.states, self._groups, self._group_of = successors[arrivals], groups, group_of[arrivals]
        self._followed = np.arange(len(arrivals))
        return now

    def _ask(self, t: int) -> tuple[list[Turn], list[Branch], Indices, Indices, list[Position]]:
        """Turns, branches, each branch's new group, where each group's branches end, and the new groups."""
        positions, following = self.positions, dict[Position, int]()
        turns: list[Turn] = []
        branches, targets, ends = [], [], [0]
        for side, machine in enumerate((positions.forecaster, positions.adversary), 1):
            if machine:
                machine.prepare([group[side] for group in self._groups])
        for number, group in enumerate(self._within_budget(self._groups)):
            try:
                possible = positions.turns(group)
            except BadMixError as error:
                raise error.after(self._history(self._followed[self._group_of == number][0])) from None
            for turn in possible:
                height, width = positions.transition.shape_at(group[0])
                moves = weighted_moves(turn.rows or [1] * height, turn.columns or [1] * width, turn.context)
                results = positions.successors(t, [(group, turn)]).by_move()
                for (move, chance), (paid, lottery) in zip(moves, results, strict=True):
                    for lottery_chance, child in lottery:
                        share = chance * lottery_chance * (turn.chance or 1) if turn.context else chance
                        targets.append(following.setdefault(child, len(following)))
                        branches.append(Branch(move, share, len(turns), paid))
                turns.append(turn)
            ends.append(len(branches))
        return turns, branches, np.array(targets), np.array(ends), list(following)

    def _require_affordable(self, before: int, left: int) -> None:
        """Refuse now if the groups' growth, kept up for the rounds `left`, would pass the budget."""
        if self._rules.shows_state:  # such a game may end in any round
            return
        size = peak = len(self._groups)
        sides = self.positions.forecaster, self.positions.adversary
        remembers = any(side and side.remembers_outcomes for side in sides)
        if remembers and self._follows_all and size >= max(_GEOMETRIC_GROWTH * before, _TREND_GROUPS):
            peak *= int(_GEOMETRIC_GROWTH ** min(max(left - 1, 0), 500))
        seconds = min(max(peak, size * left), 10**300) * _GROUP_SECONDS
        self._budget.require(self._job, self._remedy, memory=peak * _GROUP_BYTES, seconds=seconds)


def _distinct(states: NDArray[Any], groups: Indices) -> tuple[Indices, Indices]:
    """Where each distinct position first occurs, in increasing order, and each one's place among those."""
    # If each has a group of its own, as on a single line of play, there is nothing to sort.
    if (groups == np.arange(len(groups))).all():
        return groups, groups
    rows = np.column_stack([states, groups])
    order = np.lexsort(rows.T)
    ordered = rows[order]
    is_new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    # The sort is stable, so each run of equal rows starts with the earliest.
    firsts = order[is_new]
    earliest = np.sort(firsts)
    places = np.empty_like(order)
    places[order] = np.searchsorted(earliest, firsts)[np.cumsum(is_new) - 1]
    return earliest, places
