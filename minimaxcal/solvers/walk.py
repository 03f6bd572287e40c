"""The forward walk: every position that two given strategies reach, round by round.

A position is the game's state together with a *memory*, the pair of the strategies' states. Many positions
share a memory, so the strategies are asked once for each memory and the rest is done over arrays.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import Mix, Move
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import History, Rules
from minimaxcal.players.machine import Machine
from minimaxcal.players.user_strategies import BadMixError

Indices = NDArray[np.intp]
Memory = tuple[Hashable, Hashable]

# Both are on the low side, so that a job that would fit is not refused.
_MEMORY_BYTES = 300
_MEMORY_SECONDS = 1e-5
# Merging a round's edges holds about this many copies of the states that they lead to.
_SORT_COPIES = 5
# If a strategy remembers every outcome, growth by this factor in a round is taken to go on.
_GEOMETRIC = 1.9
# With fewer memories than this, one round's growth is no trend.
_STEADY_MEMORIES = 10_000


class Turn(NamedTuple):
    """How both sides play once a context has come up, as it does with probability `chance`."""

    context: tuple[int, ...]  # its index, or nothing in a game without contexts
    chance: Rational
    memory: Memory
    rows: Mix
    columns: Mix

    def moves(self) -> list[tuple[Move, Rational]]:
        """Those that are played, each with its probability in this context."""
        outcomes = [(y, q) for y, q in enumerate(self.columns) if q]
        return [((x, y, *self.context), p * q) for x, p in enumerate(self.rows) if p for y, q in outcomes]


class Branch(NamedTuple):
    """A move from a memory. `chance` includes its context's, and `turn` is an index."""

    move: Move
    chance: Rational
    turn: int


class Round(NamedTuple):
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
    def memories(self) -> list[Any]:
        """In a walk without sums or contexts, each position's."""
        return [turn.memory for turn in self.turns]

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
    """Stands for a side that may play every action. What it remembers tells the positions apart."""

    def __init__(
        self, actions: int, start: Hashable = None, remember: Callable[..., Hashable] = lambda *_: None
    ) -> None:
        self.start, self._mix, self._remember = start, [mpq(1, actions)] * actions, remember

    def mix(self, state: Any) -> Mix:
        return self._mix

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._remember(state, x, y)


class Walk:
    """Iterate over it, once, for each `Round`. Its `states` are those after the round last given.

    A side that is None plays every move. Without `sums`, the game's state is left out, and the positions are
    the memories.
    """

    def __init__(
        self,
        rules: Rules,
        forecaster: Machine | None,
        adversary: Machine | None,
        job: str,
        remedy: str,
        *,
        sums: bool = True,
    ) -> None:
        any_row, any_column = map(AnyMove, rules.shape)
        self._forecaster, self._adversary = forecaster or any_row, adversary or any_column
        self._rules, self._budget, self._job, self._remedy = rules, Budget.of(), job, remedy
        width = len(rules.start) if sums else 0
        self._step = cache(lambda move: rules.step(*move)[:width])
        fits = (rules.step_norm * rules.scale + 1) * rules.horizon < 2**63
        self.states: NDArray[Any] = np.zeros((1, width), dtype=np.int64 if fits else object)
        self._memories: list[Memory] = [(self._forecaster.start, self._adversary.start)]
        # The positions that the next round leaves, and the memory of each.
        self._followed: Indices = np.zeros(1, dtype=np.intp)
        self._memory_of: Indices = np.zeros(1, dtype=np.intp)
        self._follows_all = True
        # For each round: its moves, and one way into each position, as a parent and a move's index.
        self._trail: list[tuple[list[Move], Indices, Indices]] = []

    def __iter__(self) -> Iterator[Round]:
        with progress.task("Following every line", self._rules.horizon) as advance:
            for left in reversed(range(self._rules.horizon)):
                before = len(self._memories)
                yield self._play_round(last=not left)
                self._project(before, left)
                advance(1)

    def with_mixes(self, *machines: Machine) -> Iterator[tuple[Round, list[list[Mix]]]]:
        """Each round, and by position what these onlookers would play after one history that leads there."""
        states: list[list[Hashable]] = [[machine.start] for machine in machines]
        for played, now in enumerate(self, 1):
            edges = list(now.edges(now.arrivals)) if played < self._rules.horizon else []
            mixes = []
            for machine, own in zip(machines, states, strict=True):
                machine.prepare(own)
                mixes.append([machine.mix(state) for state in self._watched(own)])
                own[:] = [machine.after(own[parent], move) for parent, move in self._watched(edges)]
            yield now, mixes

    def _watched(self, items: list[Any]) -> Iterator[Any]:
        for item in items:
            self._budget.check(self._job, self._remedy)
            yield item

    def follow_only(self, positions: Indices) -> None:
        """Let the next round have no edges but those from these positions."""
        self._followed, self._follows_all = np.sort(positions), False
        kept, self._memory_of = np.unique(self._memory_of[self._followed], return_inverse=True)
        self._memories = [self._memories[memory] for memory in kept.tolist()]

    def _history(self, position: int) -> History:
        """One history that leads to a position after the round last given."""
        backward = []
        for moves, parents, played in reversed(self._trail):
            backward.append(moves[played[position]])
            position = parents[position]
        return self._rules.history(reversed(backward))

    def _play_round(self, *, last: bool) -> Round:
        turns, branches, targets, ends, memories = self._ask(last=last)
        # A position takes the run of branches that belongs to its memory.
        stops = ends[1:][self._memory_of]
        counts = stops - ends[self._memory_of]
        totals = counts.cumsum()
        needed = _SORT_COPIES * int(totals[-1]) * (self.states[0].nbytes + 8)
        self._budget.require(self._job, self._remedy, memory=needed)
        parents = self._followed.repeat(counts)
        branch_of = np.arange(len(parents)) + (stops - totals).repeat(counts)

        moves: dict[Move, int] = {}
        played = np.array([moves.setdefault(branch.move, len(moves)) for branch in branches])[branch_of]
        steps = np.array([self._step(move) for move in moves], dtype=self.states.dtype)
        successors, remembered = self.states[parents] + steps[played], targets[branch_of]
        arrivals, children = _distinct(successors, remembered)

        now = Round(self.states, turns, branches, parents, branch_of, children, arrivals)
        self._trail.append((list(moves), parents[arrivals], played[arrivals]))
        self.states, self._memories, self._memory_of = successors[arrivals], memories, remembered[arrivals]
        self._followed = np.arange(len(arrivals))
        return now

    def _ask(self, *, last: bool) -> tuple[list[Turn], list[Branch], Indices, Indices, list[Memory]]:
        """The memories' turns and branches, where each branch leads and each run ends, and the new ones."""
        forecaster, adversary = self._forecaster, self._adversary
        turns: list[Turn] = []
        branches, targets, ends = [], [], [0]
        following: dict[Memory, int] = {}
        for machine, states in zip((forecaster, adversary), zip(*self._memories, strict=True), strict=True):
            machine.prepare(states)
        for number, memory in enumerate(self._watched(self._memories)):
            try:
                possible = _turns_from(self._rules, forecaster, adversary, memory)
            except BadMixError as error:
                raise error.after(self._history(self._followed[self._memory_of == number][0])) from None
            for turn in possible:
                own, other = turn.memory
                for move, chance in turn.moves():
                    x, y = move[:2]
                    after = (
                        (0, 0) if last else (forecaster.advance(own, x, y), adversary.advance(other, x, y))
                    )
                    targets.append(following.setdefault(after, len(following)))
                    branches.append(
                        Branch(move, turn.chance * chance if turn.context else chance, len(turns))
                    )
                turns.append(turn)
            ends.append(len(branches))
        return turns, branches, np.array(targets), np.array(ends), list(following)

    def _project(self, before: int, left: int) -> None:
        """Refuse now if the memories that are followed point to more than the budget holds."""
        size = peak = len(self._memories)
        remembers = self._forecaster.remembers_outcomes or self._adversary.remembers_outcomes
        if remembers and self._follows_all and size >= max(_GEOMETRIC * before, _STEADY_MEMORIES):
            peak *= int(_GEOMETRIC ** min(max(left - 1, 0), 500))
        seconds = min(max(peak, size * left), 10**300) * _MEMORY_SECONDS
        self._budget.require(self._job, self._remedy, memory=peak * _MEMORY_BYTES, seconds=seconds)


def _turns_from(rules: Rules, forecaster: Machine, adversary: Machine, memory: Memory) -> list[Turn]:
    """A turn for each context that can come up."""
    own, other = memory
    if not rules.contexts:
        return [Turn((), 1, memory, forecaster.mix(own), adversary.mix(other))]
    turns = []
    for context, chance in enumerate(rules.chances or adversary.context_mix(other)):
        if chance:
            shown = forecaster.shown(own, context), adversary.shown(other, context)
            turns.append(
                Turn((context,), mpq(chance), shown, forecaster.mix(shown[0]), adversary.mix(shown[1]))
            )
    return turns


def _distinct(states: NDArray[Any], memories: Indices) -> tuple[Indices, Indices]:
    """Where each distinct position first occurs, in increasing order, and each one's place among those."""
    # If each has a memory of its own, as on a single line of play, there is nothing to sort.
    if (memories == np.arange(len(memories))).all():
        return memories, memories
    rows = np.column_stack([states, memories])
    order = np.lexsort(rows.T)
    ordered = rows[order]
    fresh = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    # The sort is stable, so each run of equal rows starts with the earliest.
    firsts = order[fresh]
    earliest = np.sort(firsts)
    places = np.empty_like(order)
    places[order] = np.searchsorted(earliest, firsts)[np.cumsum(fresh) - 1]
    return earliest, places
