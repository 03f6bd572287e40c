"""The simplex method on `LANES` small matrices at once, with the same proof as in `any_shape.py`.

Every entry of the work arrays is a vector, with a lane for each matrix. No lane's result depends on another.
"""

from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.rationals import ROUNDING
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import eight, gather, if_less, item, load, put, splat, store
from minimaxcal.runtime.vector_widths import LANES, aligned

_LEAST_GAIN = 2.0**-48
_LEAST_PIVOT = 1e-7
_PIVOTS_PER_LINE = 6
_TINY = 1e-300


def first_attempt(matrices: Array, allowed: float) -> tuple[Array, Array]:
    """Each matrix's value and error. The error is infinite where the bounds stayed apart."""
    rows, columns, count = matrices.shape
    short, long = sorted((rows, columns))
    whole = matrices if count >= LANES else matrices.take(np.arange(LANES) % count, axis=2)
    values, errors = np.empty((2, whole.shape[2]))
    entries, table, lines = (
        aligned(LANES * size) for size in (short * long, (short + 1) * (long + short + 1), 3 * short + 1)
    )
    _solve(
        np.ascontiguousarray(whole), allowed, values, errors, entries, table, lines, np.empty(LANES, np.int64)
    )
    return values[:count], errors[:count]


@kernel
def _solve(
    matrices: Array,
    allowed: float,
    values: Array,
    errors: Array,
    entries: Array,
    table: Array,
    lines: Array,
    places: Array,
) -> None:
    """The player with more actions is made the minimiser, and its actions are the columns of `entries`."""
    rows, columns, count = matrices.shape
    short, long, zero = min(rows, columns), max(rows, columns), splat(0)
    sign, down, across = (1.0, 1, columns) if rows >= columns else (-1.0, columns, 1)
    for tile in range(0, count, LANES):
        at = min(tile, count - LANES)
        least, largest = splat(np.inf), splat(-np.inf)
        best, first = splat(np.inf), zero
        for j in range(long):
            worst = splat(-np.inf)
            for i in range(short):
                entry = splat(sign) * load(matrices, (i * down + j * across) * count + at)
                store(entries, (i * long + j) * LANES, entry)
                least, worst = _least(least, entry), _largest(worst, entry)
            first = if_less(worst, best, splat(j), first)
            best, largest = _least(best, worst), _largest(largest, worst)
        for k in range(short * long):
            store(entries, k * LANES, load(entries, k * LANES) - least)
        _simplex(
            entries, short, long, splat(1) / (largest - least + splat(_TINY)), first, table, lines, places
        )
        lower, upper = _bounds(entries, short, long, table, lines, places)
        rounding = splat((2 * long + 8) * ROUNDING) * (largest - least) + splat(_TINY)
        half_gap = (upper - lower) * splat(0.5)
        error = if_less(
            half_gap, _largest(splat(allowed), rounding), _largest(half_gap, zero) + rounding, splat(np.inf)
        )
        store(values, at, splat(sign) * (least + (lower + upper) * splat(0.5)))
        store(errors, at, error)


@inlined
def _simplex(
    entries: Array, short: int, long: int, factor: Any, column: Any, table: Array, lines: Array, places: Array
) -> None:
    """Maximise the total of u >= 0, such that no line of `1 + factor * entries` has more than 1 against u.

    The table has a column for each entry of u, one for each line's slack, and the right side. `lines` holds
    each line's variable, its share in the pivot's line, and its entry in the pivot's column.
    """
    width, zero, one = long + short + 1, splat(0), splat(1)
    for i in range(short + 1):
        for j in range(long):
            entry = one + factor * load(entries, (i * long + j) * LANES) if i < short else splat(-1)
            store(table, (i * width + j) * LANES, entry)
        for j in range(long, width):
            store(table, (i * width + j) * LANES, splat(i < short and (j == long + i or j == width - 1)))
        store(lines, i * LANES, splat(long + i))
    for _ in range(_PIVOTS_PER_LINE * short):
        starts, line, ratio, pivot = _starts(column, places, lines, 3 * short), splat(-1), splat(np.inf), one
        for i in range(short + 1):
            store(lines, (2 * short + i) * LANES, gather(table, i * width * LANES, starts))
        for i in range(short):
            entry, side = load(lines, (2 * short + i) * LANES), load(table, ((i + 1) * width - 1) * LANES)
            # The small excess breaks ties, which are common, in favour of the larger pivot.
            line_ratio = if_less(
                splat(_LEAST_PIVOT), entry, (_largest(side, zero) + splat(_LEAST_GAIN)) / entry, ratio
            )
            line = if_less(line_ratio, ratio, splat(i), line)
            pivot = if_less(line_ratio, ratio, entry, pivot)
            ratio = _least(line_ratio, ratio)
        # A lane that has nothing to gain gets no line, and its table stays as it is.
        line = if_less(load(lines, 3 * short * LANES), splat(-_LEAST_GAIN), line, splat(-1))
        store(lines, short * LANES, line)
        chosen = -1.0
        for lane in range(LANES):
            chosen = max(chosen, item(lines, short * LANES + lane))
        if chosen < 0:
            return
        for i in range(short):
            # It is below 1 only in the lanes whose pivot is on line i.
            squared_distance = (line - splat(i)) * (line - splat(i))
            store(lines, i * LANES, if_less(squared_distance, one, column, load(lines, i * LANES)))
            store(lines, (short + i) * LANES, if_less(squared_distance, one, one / pivot, zero))
            store(
                lines,
                (2 * short + i) * LANES,
                load(lines, (2 * short + i) * LANES) - if_less(squared_distance, one, one, zero),
            )
        best = splat(np.inf)
        for j in range(width):
            scaled = zero
            for i in range(short):
                scaled = scaled + load(lines, (short + i) * LANES) * load(table, (i * width + j) * LANES)
            for i in range(short + 1):
                entry = load(table, (i * width + j) * LANES) - load(lines, (2 * short + i) * LANES) * scaled
                store(table, (i * width + j) * LANES, entry)
            if j < width - 1:
                column, best = if_less(entry, best, splat(j), column), _least(entry, best)


@inlined
def _bounds(
    entries: Array, short: int, long: int, table: Array, lines: Array, places: Array
) -> tuple[Any, Any]:
    """What the table's two mixes guarantee. Weights that are far from a mix give bounds far apart."""
    width, zero = long + short + 1, splat(0)
    line_total, column_total, lower, upper = zero, zero, splat(np.inf), zero
    for i in range(short):
        weight = _weight(load(table, (short * width + long + i) * LANES))
        store(lines, (short + i) * LANES, weight)
        store(lines, (2 * short + i) * LANES, zero)
        line_total = line_total + weight
    for j in range(long):
        paid = zero
        for i in range(short):
            paid = paid + load(lines, (short + i) * LANES) * load(entries, (i * long + j) * LANES)
        lower = _least(paid, lower)
    for i in range(short):
        column = load(lines, i * LANES)
        weight = if_less(column, splat(long), _weight(load(table, ((i + 1) * width - 1) * LANES)), zero)
        starts = _starts(_least(column, splat(long - 1)), places, lines, 3 * short)
        column_total = column_total + weight
        for other in range(short):
            at = (2 * short + other) * LANES
            store(lines, at, load(lines, at) + weight * gather(entries, other * long * LANES, starts))
    for i in range(short):
        upper = _largest(load(lines, (2 * short + i) * LANES), upper)
    usable = _least(line_total, column_total)
    return lower / line_total, if_less(splat(0.25), usable, upper / column_total, splat(np.inf))


@inlined
def _starts(columns: Any, places: Array, spare: Array, at: int) -> Any:
    """Where each lane's own column lies in a line, for `gather`."""
    store(spare, at * LANES, columns)
    for lane in range(LANES):
        put(places, lane, np.int64(item(spare, at * LANES + lane)) * LANES + lane)
    return eight(places, 0)


@inlined
def _weight(given: Any) -> Any:
    return if_less(splat(0), given, if_less(given, splat(2), given, splat(0)), splat(0))


@inlined
def _least(a: Any, b: Any) -> Any:
    return if_less(a, b, a, b)


@inlined
def _largest(a: Any, b: Any) -> Any:
    return if_less(b, a, a, b)
