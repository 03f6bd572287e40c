"""Every sequence of outcomes, tried against the forecaster."""

from functools import partial
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.induction.passes.outcomes.cells import Cells, CellTables, parts_of
from minimaxcal.induction.passes.outcomes.walk import NODE_CELLS, OutcomeWalk
from minimaxcal.runtime.jit import kernel
from minimaxcal.runtime.simd import item, load, multiply_add, splat, store
from minimaxcal.runtime.vector_widths import LANES


class _Level(NamedTuple):
    """Nodes of round `t`: their rows, what they have paid, and each part's `weights[tile, cell, lane]`."""

    t: int
    rows: Array
    paid: Array
    weights: list[Array]


class WorstSequence(NamedTuple):
    """The worst expected total, the node that it starts from, and the outcomes from there on."""

    total: float
    node: int
    outcomes: tuple[int, ...]


class ObliviousWalk:
    """Carries distributions over cells down the sequences of outcomes, depth first."""

    def __init__(self, walk: OutcomeWalk) -> None:
        self._walk, self._last = walk, walk.rules.horizon - 1
        self._parts: list[tuple[int, list[CellTables]]] = []
        # How many more roundings than in the adaptive walk can touch one of the probabilities or sums.
        self.roundings, self.cells = 0, []
        for forecast, rules in parts_of(walk.rules):
            cells = Cells(rules)
            tables = [cells.fill_round(t, np.arange(rules.shape[0])) for t in range(rules.horizon)]
            self._parts.append((forecast, tables))
            self.roundings += sum(int(np.bincount(each.moves.ravel()).max()) for each in tables[:-1])
            self.roundings += sum(int(np.count_nonzero(each.pays)) for each in tables)
            self.cells.append(cells)

    def worst(self, start: Array, *, mirrored: bool) -> WorstSequence:
        """With `mirrored`, only sequences that start with 0 are tried."""
        weights = [np.ones((1, 1, LANES)) for _ in self._parts]
        level = _Level(0, start.repeat(LANES, axis=0), np.zeros(LANES), weights)
        # Until the sequences fill a tile, its lanes repeat them.
        prefixes: list[tuple[int, ...]] = [()]
        while len(prefixes) < LANES and level.t < self._last:
            outcomes = (0,) if mirrored and not level.t else (0, 1)
            nodes = np.resize([y * LANES + node for y in outcomes for node in range(len(prefixes))], LANES)
            prefixes = [(*prefix, y) for y in outcomes for prefix in prefixes]
            after = self._after(level, self._walk.mixes(level.rows), 0, LANES)
            weights = [np.hstack(list(part)).take(nodes, axis=1)[np.newaxis] for part in after.weights]
            level = _Level(after.t, after.rows[nodes], after.paid[nodes], weights)
        total, node, rest = self._worst(level, shared=True)
        return WorstSequence(total, 0, prefixes[node % len(prefixes)] + rest)

    def _worst(self, level: _Level, *, shared: bool) -> WorstSequence:
        count = len(level.paid)
        mixes = self._walk.mixes(level.rows)
        load = sum(part.size for part in level.weights) + NODE_CELLS * count
        self._walk.check(16 * load)
        pieces = 1 if level.t == self._last else self._walk.pieces(load, shared=shared)
        step = -(-count // LANES // pieces) * LANES
        work = partial(self._worst_of, level, mixes, step, shared and step == count)
        # Of equal totals the first is kept, whichever thread ends first.
        return max(self._walk.each(work, range(0, count, step)), key=lambda found: found.total)

    def _worst_of(self, level: _Level, mixes: Array, step: int, shared: bool, first: int) -> WorstSequence:
        count = min(step, len(level.paid) - first)
        after = self._after(level, mixes, first, count)
        if level.t == self._last:
            self._walk.report(count)
            found = WorstSequence(float(after.paid.max()), int(after.paid.argmax()), ())
        else:
            found = self._worst(after, shared=shared)
        y, node = divmod(found.node, count)
        return WorstSequence(found.total, first + node, (y, *found.outcomes))

    def _after(self, level: _Level, mixes: Array, first: int, count: int) -> _Level:
        """The children of `count` nodes from `first` on: those of outcome 0, and then those of outcome 1."""
        t, tiles, last, scratch = level.t, count // LANES, level.t == self._last, self._walk.scratch
        paid, weights = scratch(("paid", t), 2, count), []
        paid[:] = level.paid[first : first + count]
        for (forecast, tables), before in zip(self._parts, level.weights, strict=True):
            size = 0 if last else len(tables[t + 1].moves)
            following = scratch((forecast, t), 2, tiles, size, LANES)
            _spread(before[first // LANES :][:tiles], mixes, first, forecast, *tables[t], following, paid)
            weights.append(following.reshape(2 * tiles, size, LANES))
        if last:
            return _Level(t + 1, level.rows, paid.ravel(), weights)
        rows = self._walk.branches(level.rows, mixes, np.arange(first, first + count, dtype=np.int32))
        return _Level(t + 1, rows, paid.ravel(), weights)


@kernel
def _spread(
    weights: Array,
    mixes: Array,
    first: int,
    forecast: int,
    moves: Array,
    pays: Array,
    following: Array,
    paid: Array,
) -> None:
    """Play one round from the nodes that start at column `first` of `mixes`.

    `weights[tile, cell, lane]` is a probability, and `following[y]` gets those after the outcome `y`, unless
    it has no cells. The expected payments are added to `paid[y]`. If `forecast` is not negative there are
    two actions: any other forecast, and that one.
    """
    (tiles, size, _), actions, stride = weights.shape, moves.shape[1], mixes.shape[1]
    lines = following.shape[2] * LANES
    for tile in range(tiles):
        dry_at, wet_at, node = tile * lines, (tiles + tile) * lines, tile * LANES
        for line in range(0, lines, LANES):
            store(following, dry_at + line, splat(0))
            store(following, wet_at + line, splat(0))
        dry, wet = load(paid, node), load(paid, tiles * LANES + node)
        for x in range(actions):
            share = load(mixes, (x if forecast < 0 else forecast) * stride + first + node)
            if forecast >= 0 and x == 0:
                share = splat(1) - share
            for cell in range(size):
                weight, move = share * load(weights, (tile * size + cell) * LANES), 2 * (cell * actions + x)
                dry = multiply_add(weight, splat(item(pays, move)), dry)
                wet = multiply_add(weight, splat(item(pays, move + 1)), wet)
                if lines:
                    at = dry_at + item(moves, move) * LANES
                    store(following, at, load(following, at) + weight)
                    at = wet_at + item(moves, move + 1) * LANES
                    store(following, at, load(following, at) + weight)
        store(paid, node, dry)
        store(paid, tiles * LANES + node, wet)
