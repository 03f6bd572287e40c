"""Backward induction against an adaptive adversary, and the adversary that attains its value."""

import math
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.induction.passes.outcomes.backing_up import NO_VALUES, Children, back_up
from minimaxcal.induction.passes.outcomes.cells import Cells
from minimaxcal.induction.passes.outcomes.grouping import (
    COUNT,
    DRY_SHAPE,
    WET_SHAPE,
    Grouped,
    RoundNodes,
    Shapes,
    Span,
    enter_moves,
    next_shapes,
)
from minimaxcal.induction.passes.outcomes.walk import NODE_CELLS, OutcomeWalk
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine

_NO_WET_GAINS = np.empty(0)
# With at most so many actions, trying them all in the last round costs less than grouping its nodes.
_MOST_UNGROUPED_ACTIONS = 5
_CACHED_ROUTES = 1024


class Choices(NamedTuple):
    """Whether outcome 1 is best in each cell of each node, and `children[y, node]` in the next level."""

    offsets: Array
    wet: Array
    children: Array


class BestOutcomes(NamedTuple):
    """The values of a root's cells, and the best outcomes from it on. The last level may have no choices."""

    values: Array
    levels: list[RoundNodes]
    choices: list[Choices]


class AdaptiveWalk:
    """Walks the sequences of outcomes depth first, many nodes at a time.

    The first rounds are taken whole, and their choices kept. A round that is too large for that is cut into
    pieces, each walked to the end alone, so that memory holds one piece of each round for each thread.
    """

    def __init__(self, cells: Cells, walk: OutcomeWalk) -> None:
        self._cells, self._walk = cells, walk
        self._last = cells.rules.horizon - 1
        self._actions = cells.rules.shape[0]
        # Whether the last round is valued inside the kernel of the one before it.
        self._folds_last_round = cells.simplifier.pays_all and 2 <= self._actions <= _MOST_UNGROUPED_ACTIONS

    def from_start(self, rows: Array, *, mirrored: bool) -> BestOutcomes:
        """With `mirrored`, both first outcomes are as good, and 0 is played."""
        start = RoundNodes.root(0, rows, np.zeros(1))
        if not mirrored:
            return self.from_node(start)
        mixes = self._walk.mixes(rows)
        played = np.flatnonzero(mixes[:, 0])
        moves, pays = (table[0, played, 0] for table in self._cells.fill_round(0, played))
        cells, places = np.unique(moves, return_inverse=True)
        rest = self.from_node(
            RoundNodes.root(1, self._walk.branches(rows, mixes, np.zeros(1, np.int32)), cells)
        )
        value = math.fsum(mixes[played, 0] * (pays + rest.values[places]))
        first = Choices(np.zeros(1, dtype=int), np.array([False]), np.array([[0], [-1]]))
        return BestOutcomes(np.array([value]), [start, *rest.levels], [first, *rest.choices])

    def from_node(self, start: RoundNodes) -> BestOutcomes:
        kept = BestOutcomes(NO_VALUES, [], [])
        _, values = self._values(start, kept)
        return kept._replace(values=values)

    def _values(self, level: RoundNodes, kept: BestOutcomes | None) -> tuple[Array, Array]:
        """The offset of each node's values, and those values."""
        walk = self._walk
        grouped = Grouped.of(level, walk.mixes(level.rows))
        size = int(grouped.offsets[-1])
        walk.check(8 * size)
        pieces = walk.pieces(size + NODE_CELLS * level.nodes, shared=kept is not None)
        if kept:
            kept.levels.append(level)
        if kept and (pieces == 1 or level.nodes == 1):
            values, wet_gains = np.empty(size), np.zeros(size)
            self._value_piece(grouped, values, wet_gains, kept, (0, level.nodes))
            places = grouped.order.argsort()
            kept.choices.insert(
                0, Choices(grouped.offsets, wet_gains > 0, np.array([places, level.nodes + places]))
            )
        else:
            values = walk.scratch(level.t, size)
            # Pieces only limit the memory that their children take.
            childless = not kept and level.t + self._folds_last_round >= self._last
            spans = grouped.spans(1 if childless else pieces)
            walk.each(partial(self._value_piece, grouped, values, _NO_WET_GAINS, None), spans)
        return grouped.offsets, values

    def _value_piece(
        self, grouped: Grouped, values: Array, wet_gains: Array, kept: BestOutcomes | None, span: Span
    ) -> None:
        (groups, nodes), t = grouped.piece(span), grouped.level.t
        shapes, count = next_shapes(self._cells, grouped.level, groups), 2 * len(nodes)
        if t == self._last:
            children = Children(shapes, np.zeros(count, dtype=np.int64))
            self._walk.report(len(nodes))
        else:
            rows = self._walk.branches(grouped.level.rows, grouped.mixes, nodes)
            if self._folds_last_round and t + 1 == self._last and not kept:
                everything = np.array([[0, (1 << self._actions) - 1, count, 0, 0]])
                enter_moves(self._cells, t + 1, everything, Shapes.of(shapes.cells))
                children = Children(shapes, np.arange(count), last_mixes=self._walk.mixes(rows))
                self._walk.report(count)
            else:
                runs = np.empty((2, len(groups), 2), dtype=np.int64)
                runs[:, :, 0], runs[:, :, 1] = groups[:, DRY_SHAPE : WET_SHAPE + 1].T, groups[:, COUNT]
                children = Children(
                    shapes, *self._values(RoundNodes(t + 1, rows, runs.reshape(-1, 2), shapes), kept)
                )
        back_up(grouped, self._cells, groups, nodes, children, values, wet_gains)


class BestOutcomesAdversary(Machine):
    """Plays the choices that were kept. Where they end, the rest of the game is solved from that node.

    Its summary is the route of nodes at which choices have ended, the rounds played since, the node and the
    cell. It is None after a move that the pass did not have to value, and the adversary then plays 0.
    """

    start = ((), 0, 0, 0)

    def __init__(self, cells: Cells, first: BestOutcomes, form: ArrayForm, budget: Budget) -> None:
        self._cells, self._first, self._form, self._budget = cells, first, form, budget

    @cached_property
    def _best_after(self) -> Callable[[tuple[int, ...]], BestOutcomes]:
        @lru_cache(_CACHED_ROUTES)
        def best_after(route: tuple[int, ...]) -> BestOutcomes:
            if not route:
                return self._first
            level, node = best_after(route[:-1]).levels[-1], route[-1]
            root = RoundNodes.root(level.t, level.rows[node:], level.cells_of(node))
            with spending_from(self._budget.renewed()) as budget:
                walk = OutcomeWalk(
                    self._cells.rules, self._form, budget, lambda _: None, 0, watches_pace=False
                )
                return AdaptiveWalk(self._cells, walk).from_node(root)

        return best_after

    def mix(self, state: Any) -> Mix:
        if state is None:
            return pure_mix(0, 2)
        route, depth, node, cell = state
        best = self._best_after(route)
        place = np.flatnonzero(best.levels[depth].cells_of(node) == cell)[0]
        choices = best.choices[depth]
        return pure_mix(int(choices.wet[choices.offsets[node] + place]), 2)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        if state is None:
            return None
        route, depth, node, cell = state
        best = self._best_after(route)
        if depth + 1 == len(best.levels) or (child := int(best.choices[depth].children[y, node])) < 0:
            return None
        cell = int(self._cells.rounds[best.levels[depth].t].tables.moves[cell, x, y])
        if cell not in best.levels[depth + 1].cells_of(child):
            return None
        return (
            (route, depth + 1, child, cell)
            if depth + 1 < len(best.choices)
            else ((*route, child), 0, 0, cell)
        )
