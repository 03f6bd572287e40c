"""Sorts a round's nodes into groups, which share a shape and a support, and finds the shapes that follow.

A node's support is the set of actions that its mix plays, as bits.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.induction.passes.outcomes.cells import Cells
from minimaxcal.induction.passes.outcomes.walk import NODE_CELLS
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import item, put
from minimaxcal.runtime.vector_widths import QUAD

# A group is a row: its shape, support and number of nodes, and its children's shapes after outcomes 0 and 1.
SHAPE, SUPPORT, COUNT, DRY_SHAPE, WET_SHAPE = range(5)
COLUMNS = 5

_SCRAMBLE = 0x2545F4914F6CDD1D

Span = tuple[int, int]


class Shapes(NamedTuple):
    """Shape `s` is `cells[starts[s]:starts[s + 1]]`, and has `sizes[s]` cells."""

    starts: Array
    cells: Array
    sizes: Array
    largest: int

    @classmethod
    def of(cls, cells: Array, starts: Array | None = None) -> "Shapes":
        starts = np.array([0, len(cells)]) if starts is None else starts
        sizes = starts[1:] - starts[:-1]
        return cls(starts, cells.astype(np.int32), sizes, int(sizes.max()))


class RoundNodes(NamedTuple):
    """Some nodes of round `t`. Each run is a shape, and how many nodes in a row have it."""

    t: int
    rows: Array
    runs: Array
    shapes: Shapes

    @classmethod
    def root(cls, t: int, rows: Array, cells: Array) -> "RoundNodes":
        """The first of `rows`, alone."""
        return cls(t, rows[:1], np.array([[0, 1]]), Shapes.of(cells))

    @property
    def nodes(self) -> int:
        return len(self.rows)

    def cells_of(self, node: int) -> Array:
        shape = self.runs[self.runs[:, 1].cumsum().searchsorted(node, side="right"), 0]
        return self.shapes.cells[self.shapes.starts[shape] : self.shapes.starts[shape + 1]]


class Grouped(NamedTuple):
    """A level with its groups, the place where each ends in `order`, and the offset of each node's values."""

    level: RoundNodes
    mixes: Array
    groups: Array
    ends: Array
    order: Array
    offsets: Array

    @classmethod
    def of(cls, level: RoundNodes, mixes: Array) -> "Grouped":
        most = min(level.nodes, len(level.runs) << len(mixes))
        groups, offsets = np.empty((most, COLUMNS), dtype=np.int64), np.empty(level.nodes + 1, dtype=np.int64)
        group_of, order = np.empty(level.nodes, dtype=np.int32), np.empty(level.nodes, dtype=np.int32)
        found = _classify(mixes, level.runs, level.shapes.starts, _slots(most), groups, group_of, offsets)
        # Groups of one shape stay together, since their descendants share many shapes.
        ranks = groups[:found, SHAPE].argsort(kind="stable")
        groups, places = groups[ranks], np.empty(found, dtype=np.int64)
        ends = groups[:, COUNT].cumsum()
        places[ranks] = ends - groups[:, COUNT]
        _arrange(group_of, places, order)
        return cls(level, mixes, groups, ends, order, offsets)

    def spans(self, pieces: int) -> list[Span]:
        """Cut `order` into at most so many spans of about equal work."""
        if pieces <= 1:
            return [(0, self.level.nodes)]
        loads = self.level.shapes.sizes[self.groups[:, SHAPE]] + NODE_CELLS
        totals = (loads * self.groups[:, COUNT]).cumsum()
        targets = np.arange(1, pieces) * totals[-1] // pieces
        within = totals.searchsorted(targets)
        cuts = self.ends[within] - (totals[within] - targets) // loads[within]
        return list(pairwise(sorted({0, *cuts.tolist(), self.level.nodes})))

    def piece(self, span: Span) -> tuple[Array, Array]:
        """The groups of a span, with their counts cut to fit, and its nodes."""
        first, last = self.ends.searchsorted([span[0] + 1, span[1]])
        groups = self.groups[first : last + 1].copy()
        groups[0, COUNT] = self.ends[first] - span[0]
        groups[-1, COUNT] -= self.ends[last] - span[1]
        return groups, self.order[span[0] : span[1]]


def enter_moves(cells: Cells, t: int, groups: Array, shapes: Shapes) -> int:
    """Have the tables of round `t` hold what the groups play, and return the number of those moves."""
    moves = int(shapes.sizes[groups[:, SHAPE]] @ np.bitwise_count(groups[:, SUPPORT]))
    wanted = np.empty(moves, dtype=np.int64)
    if missing := _unknown_moves(groups, shapes.starts, shapes.cells, cells.rounds[t].tables.moves, wanted):
        cells.fill(t, wanted[:missing])
    return moves


def next_shapes(cells: Cells, level: RoundNodes, groups: Array) -> Shapes:
    """The shapes of the groups' children. Their numbers are written into `groups`."""
    moves, shapes, most = enter_moves(cells, level.t, groups, level.shapes), level.shapes, 2 * len(groups)
    now, following = cells.rounds[level.t : level.t + 2]
    marks, hashes = np.zeros(following.count, dtype=np.int32), np.empty(most, dtype=np.int64)
    starts, listed = np.empty(most + 1, dtype=np.int64), np.empty(2 * moves + 1, dtype=np.int32)
    found = _next_shapes(
        groups, shapes.starts, shapes.cells, now.tables.moves, marks, _slots(most), hashes, starts, listed
    )
    return Shapes.of(listed[: starts[found]], starts[: found + 1])


def _slots(entries: int) -> Array:
    """An empty hash table that so many entries leave at least half empty."""
    return np.zeros(2 << entries.bit_length(), dtype=np.int32)


@inlined
def _hash(key: int) -> int:
    key *= _SCRAMBLE
    return ((key ^ (key >> 32)) * _SCRAMBLE) >> 32


@kernel
def _classify(
    mixes: Array, runs: Array, starts: Array, slots: Array, groups: Array, group_of: Array, offsets: Array
) -> int:
    """Find each node's group and the offset of its values, and return the number of groups.

    Each run is a shape and how many nodes in a row have it. `slots` is a hash table that starts at 0.
    """
    actions, stride = mixes.shape
    node = offset = found = 0
    for run in range(len(runs)):
        shape = item(runs, 2 * run)
        width = (item(starts, shape + 1) - item(starts, shape) + QUAD - 1) & -QUAD
        home = _hash(shape)
        for _ in range(item(runs, 2 * run + 1)):
            support = 0
            for x in range(actions):
                support |= int(item(mixes, x * stride + node) > 0) << x
            slot = home + ((support * _SCRAMBLE) >> 40)
            while True:
                slot &= len(slots) - 1
                row = (item(slots, slot) - 1) * COLUMNS
                if row < 0:
                    row, found = found * COLUMNS, found + 1
                    put(slots, slot, found)
                    put(groups, row + SHAPE, shape)
                    put(groups, row + SUPPORT, support)
                    put(groups, row + COUNT, 0)
                if (item(groups, row + SHAPE) == shape) & (item(groups, row + SUPPORT) == support):
                    break
                slot += 1
            put(groups, row + COUNT, item(groups, row + COUNT) + 1)
            put(group_of, node, item(slots, slot) - 1)
            put(offsets, node, offset)
            node, offset = node + 1, offset + width
    put(offsets, node, offset)
    return found


@kernel
def _arrange(group_of: Array, places: Array, order: Array) -> None:
    """List the nodes by group, given each group's first place in the list."""
    for node in range(len(order)):
        place = item(places, item(group_of, node))
        put(places, item(group_of, node), place + 1)
        put(order, place, node)


@kernel
def _unknown_moves(groups: Array, starts: Array, cells: Array, moves: Array, wanted: Array) -> int:
    """List each `cell * actions + x` that the groups play and `moves` lacks, and return how many."""
    actions, count = moves.shape[1], 0
    for row in range(0, groups.size, COLUMNS):
        shape = item(groups, row + SHAPE)
        for x in range(actions):
            if item(groups, row + SUPPORT) >> x & 1:
                for place in range(item(starts, shape), item(starts, shape + 1)):
                    move = item(cells, place) * actions + x
                    if item(moves, 2 * move) | item(moves, 2 * move + 1) < 0:
                        put(wanted, count, move)
                        count += 1
    return count


@kernel
def _next_shapes(
    groups: Array,
    starts: Array,
    cells: Array,
    moves: Array,
    marks: Array,
    slots: Array,
    hashes: Array,
    new_starts: Array,
    new_cells: Array,
) -> int:
    """List the distinct shapes of the groups' children, and return how many there are.

    `marks` has an entry for each cell of the next round, and starts at 0, as does the hash table `slots`.
    """
    actions, found, mark = moves.shape[1], 0, 0
    put(new_starts, 0, 0)
    for row in range(0, groups.size, COLUMNS):
        shape = item(groups, row + SHAPE)
        for y in range(2):
            first = end = item(new_starts, found)
            mark, digest = mark + 1, 0
            for x in range(actions):
                if item(groups, row + SUPPORT) >> x & 1:
                    for place in range(item(starts, shape), item(starts, shape + 1)):
                        cell = item(moves, 2 * (item(cells, place) * actions + x) + y)
                        put(new_cells, end, cell)
                        end += item(marks, cell) != mark
                        put(marks, cell, mark)
            for place in range(first, end):
                digest += _hash(item(new_cells, place) + 1)
            slot = digest
            while True:
                slot &= len(slots) - 1
                other = item(slots, slot) - 1
                if other < 0:
                    other, found = found, found + 1
                    put(slots, slot, found)
                    put(hashes, other, digest)
                    put(new_starts, found, end)
                    break
                if item(hashes, other) == digest:
                    shared = 0
                    for place in range(item(new_starts, other), item(new_starts, other + 1)):
                        shared += item(marks, item(new_cells, place)) == mark
                    if shared == end - first:
                        break
                slot += 1
            put(groups, row + DRY_SHAPE + y, other)
    return found
