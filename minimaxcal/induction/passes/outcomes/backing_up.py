"""The backward step against an adaptive adversary. Its kernel values `LANES` nodes of a group side by side.

It works in `block`, which holds one vector for each action played, for each cell of the two children, and for
each result. Loops run over the bits of a support, which keeps the compiler from unrolling them at length.
"""

from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.induction.passes.outcomes.cells import Cells
from minimaxcal.induction.passes.outcomes.grouping import (
    COLUMNS,
    COUNT,
    DRY_SHAPE,
    SHAPE,
    SUPPORT,
    Grouped,
    Shapes,
)
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import (
    bit_count,
    eight,
    gather,
    if_less,
    item,
    load,
    load_across,
    lowest_bit,
    multiply_add,
    prefetch,
    put,
    splat,
    store,
    store_across,
)
from minimaxcal.runtime.vector_widths import LANES, QUAD, aligned

NO_VALUES = np.zeros(QUAD)
_NO_MIXES = np.empty((0, 0))


class Children(NamedTuple):
    """What `back_up` needs to know of the next round."""

    shapes: Shapes
    places: Array
    values: Array = NO_VALUES
    last_mixes: Array = _NO_MIXES


def back_up(
    grouped: Grouped,
    cells: Cells,
    groups: Array,
    nodes: Array,
    children: Children,
    values: Array,
    wet_gains: Array,
) -> None:
    """Write the values of a piece's nodes, and what outcome 1 gains over 0 unless `wet_gains` is empty."""
    shapes, new_shapes, actions = grouped.level.shapes, children.shapes, len(grouped.mixes)
    now, following = cells.rounds[grouped.level.t : grouped.level.t + 2]
    entries = 2 * max(actions, 2) * shapes.largest
    lines = 2 * (actions + 2 * QUAD + shapes.largest + new_shapes.largest)
    moves, pays = now.tables
    _back_up(
        groups=groups,
        nodes=nodes,
        mixes=grouped.mixes,
        starts=shapes.starts,
        cells=shapes.cells,
        offsets=grouped.offsets,
        values=values,
        wet_gains=wet_gains,
        moves=moves,
        pays=pays,
        new_starts=new_shapes.starts,
        new_cells=new_shapes.cells,
        children=children.places,
        new_values=children.values,
        last_mixes=children.last_mixes,
        last_pays=following.tables.pays,
        marks=np.empty(following.count, dtype=np.int32),
        sources=np.empty(entries, dtype=np.int32),
        amounts=np.empty(entries),
        block=aligned(lines * LANES),
        scratch=np.empty(LANES, dtype=np.int64),
    )


@kernel
def _back_up(
    groups: Array,
    nodes: Array,
    mixes: Array,
    starts: Array,
    cells: Array,
    offsets: Array,
    values: Array,
    wet_gains: Array,
    moves: Array,
    pays: Array,
    new_starts: Array,
    new_cells: Array,
    children: Array,
    new_values: Array,
    last_mixes: Array,
    last_pays: Array,
    marks: Array,
    sources: Array,
    amounts: Array,
    block: Array,
    scratch: Array,
) -> None:
    """Write the values of `nodes`, which are listed by group.

    `children[y, j]` is an offset in `new_values`. If `last_mixes` is not empty, it is a column of that array:
    the children then play the last round, and are valued here from `last_pays`. Unless it is empty,
    `wet_gains` gets how much more outcome 1 costs the forecaster than outcome 0. The arrays from `marks` on
    are scratch: a group's `sources` point into `block`, and `amounts` are the payments beside them.
    """
    (actions, stride), first = mixes.shape, 0
    for row in range(0, groups.size, COLUMNS):
        start, support = item(starts, item(groups, row + SHAPE)), item(groups, row + SUPPORT)
        size = item(starts, item(groups, row + SHAPE) + 1) - start
        # A lone action is entered twice, the second time with probability 0.
        used, others = max(bit_count(support), 2), _but_lowest(_but_lowest(support))
        results = used * LANES
        for y in range(2):
            shape = item(groups, row + DRY_SHAPE + y)
            count = item(new_starts, shape + 1) - item(new_starts, shape)
            for i in range(count):
                put(marks, item(new_cells, item(new_starts, shape) + i), results + i * LANES)
            results, rest = results + _room(count), support
            for action in range(used):
                move, rest = 2 * lowest_bit(rest or support) + y, _but_lowest(rest)
                for i in range(size):
                    at, entry = 2 * actions * item(cells, start + i) + move, 2 * (i * used + action) + y
                    put(sources, entry, item(marks, item(moves, at)))
                    put(amounts, entry, item(pays, at))
        last = first + item(groups, row + COUNT) - 1
        for tile in range(first, last + 1, LANES):
            # Spare lanes repeat the group's last node.
            line = used * LANES
            for y in range(2):
                for lane in range(LANES):
                    put(scratch, lane, item(children, y * len(nodes) + min(tile + lane, last)))
                shape, places = item(groups, row + DRY_SHAPE + y), eight(scratch, 0)
                begin, end = item(new_starts, shape), item(new_starts, shape + 1)
                if len(last_mixes):
                    _last_round(last_mixes, places, last_pays, new_cells, begin, end, block, line, results)
                else:
                    _read(new_values, places, block, line, end - begin)
                line += _room(end - begin)
            for lane in range(LANES):
                put(scratch, lane, item(nodes, min(tile + lane, last)))
            store(block, LANES, splat(0))
            line, rest, places = 0, support, eight(scratch, 0)
            while rest:
                store(block, line, gather(mixes, lowest_bit(rest) * stride, places))
                line, rest = line + LANES, _but_lowest(rest)
            for lane in range(LANES):
                put(scratch, lane, item(offsets, item(scratch, lane)))
            p, q, entry = load(block, 0), load(block, LANES), 0
            ahead = min(tile + LANES, len(nodes) - 1)
            dry_ahead, wet_ahead = item(children, ahead), item(children, len(nodes) + ahead)
            for i in range(size):
                # A tile reads and writes about one cache line for each cell, so each cell fetches one ahead.
                prefetch(new_values, dry_ahead + i * LANES)
                prefetch(new_values, wet_ahead + i * LANES)
                prefetch(values, item(scratch, i & (LANES - 1)) + (i & -LANES))
                dry, wet = (
                    p * _term(block, sources, amounts, entry),
                    p * _term(block, sources, amounts, entry + 1),
                )
                dry = multiply_add(q, _term(block, sources, amounts, entry + 2), dry)
                wet = multiply_add(q, _term(block, sources, amounts, entry + 3), wet)
                entry, line, rest = entry + 4, 2 * LANES, others
                while rest:
                    dry = multiply_add(load(block, line), _term(block, sources, amounts, entry), dry)
                    wet = multiply_add(load(block, line), _term(block, sources, amounts, entry + 1), wet)
                    entry, line, rest = entry + 2, line + LANES, _but_lowest(rest)
                store(block, results + i * LANES, if_less(dry, wet, wet, dry))
                if len(wet_gains):
                    store(block, results + _room(size) + i * LANES, wet - dry)
            _write(values, eight(scratch, 0), block, results, size)
            if len(wet_gains):
                _write(wet_gains, eight(scratch, 0), block, results + _room(size), size)
        first = last + 1


@inlined
def _but_lowest(bits: int) -> int:
    return bits & (bits - 1)


@inlined
def _room(cells: int) -> int:
    """The entries of `block` that so many cells take."""
    return ((cells + QUAD - 1) & -QUAD) * LANES


@inlined
def _term(block: Array, sources: Array, amounts: Array, entry: int) -> Any:
    return load(block, item(sources, entry)) + splat(item(amounts, entry))


@inlined
def _read(values: Array, places: Any, block: Array, line: int, size: int) -> None:
    for i in range(0, size, QUAD):
        at, (a, b, c, d) = line + i * LANES, load_across(values, i, places)
        store(block, at, a)
        store(block, at + LANES, b)
        store(block, at + 2 * LANES, c)
        store(block, at + 3 * LANES, d)


@inlined
def _write(values: Array, places: Any, block: Array, line: int, size: int) -> None:
    for i in range(0, size, QUAD):
        at = line + i * LANES
        quad = (
            load(block, at),
            load(block, at + LANES),
            load(block, at + 2 * LANES),
            load(block, at + 3 * LANES),
        )
        store_across(values, i, places, quad)


@inlined
def _last_round(
    mixes: Array,
    places: Any,
    pays: Array,
    cells: Array,
    begin: int,
    end: int,
    block: Array,
    line: int,
    spare: int,
) -> None:
    """Value `cells[begin:end]` with one round left, from `line` on. The mixes are held from `spare` on."""
    actions, stride = mixes.shape
    at, rest = spare, (1 << actions) - 1
    while rest:
        store(block, at, gather(mixes, lowest_bit(rest) * stride, places))
        at, rest = at + LANES, _but_lowest(rest)
    p, q = load(block, spare), load(block, spare + LANES)
    for i in range(end - begin):
        move = 2 * actions * item(cells, begin + i)
        dry = multiply_add(q, splat(item(pays, move + 2)), p * splat(item(pays, move)))
        wet = multiply_add(q, splat(item(pays, move + 3)), p * splat(item(pays, move + 1)))
        at, move, rest = spare + 2 * LANES, move + 4, (1 << actions) - 4
        while rest:
            dry = multiply_add(load(block, at), splat(item(pays, move)), dry)
            wet = multiply_add(load(block, at), splat(item(pays, move + 1)), wet)
            at, move, rest = at + LANES, move + 2, _but_lowest(rest)
        store(block, line + i * LANES, if_less(dry, wet, wet, dry))
