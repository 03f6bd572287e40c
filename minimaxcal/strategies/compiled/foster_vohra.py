"""Foster and Vohra's mix, where a state is the uses of each forecast and then its ones."""

from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import if_less, item, load, put, splat, store
from minimaxcal.runtime.vector_widths import LANES
from minimaxcal.strategies.compiled.shares import ROUNDING_SHARES, SHARES, write_pair

# From this size on every float is a whole number, so adding it rounds to the nearest one.
_WHOLE_FROM = 2.0**52
# The weights of more forecasts than this could leave the range of floats.
_LARGEST_SET = 8


def balance(states: Array, points: Array, scale: float, mixes: Array, doubts: Array) -> None:
    _balance_pairs(states, points, scale, mixes, doubts)
    _balance_sets(states, points, scale, np.empty((len(mixes) + 1, len(mixes))), mixes, doubts)


@inlined
def _regret(states: Array, points: Array, scale: float, at: int, i: int, j: int) -> Any:
    """Forecast `i`'s regret for `j`, divided by their distance; 0 if there is no forecast `j`."""
    size, stride = len(points), states.shape[1]
    if not 0 <= j < size:
        return splat(0)
    ones = splat(2 * scale) * load(states, (size + i) * stride + at)
    border = splat(item(points, i) + item(points, j)) * load(states, i * stride + at)
    return ones - border if i < j else border - ones


@kernel
def _balance_pairs(states: Array, points: Array, scale: float, mixes: Array, doubts: Array) -> None:
    """Foster and Vohra's mix where no regret leaves one forecast, or two. Elsewhere `doubts` is set to 1."""
    (size, stride), zero, one = mixes.shape, splat(0), splat(1)
    for tile in range(0, stride, LANES):
        at = min(tile, stride - LANES)
        # The lowest forecast that has no regret, and the lowest of two that regret only each other.
        none = splat(size)
        alone, low, part, whole = none, none, one, one
        for i in range(size - 1, -1, -1):
            up, down = (
                _regret(states, points, scale, at, i, i + 1),
                _regret(states, points, scale, at, i, i - 1),
            )
            alone = if_less(zero, up, alone, if_less(zero, down, alone, splat(i)))
            if i + 1 < size:
                back = _regret(states, points, scale, at, i + 1, i)
                closed = if_less(up, back, up, back)
                closed = if_less(zero, _regret(states, points, scale, at, i, i + 2), zero, closed)
                closed = if_less(zero, _regret(states, points, scale, at, i + 1, i - 1), zero, closed)
                low, part = if_less(zero, closed, splat(i), low), if_less(zero, closed, back, part)
                whole = if_less(zero, closed, up + back, whole)
        low, share = if_less(alone, none, alone, low), if_less(alone, none, one, part / whole)
        store(doubts, at, if_less(low, none, write_pair(mixes, at, low, low + one, share), one))


@kernel
def _balance_sets(
    states: Array, points: Array, scale: float, flows: Array, mixes: Array, doubts: Array
) -> None:
    """Foster and Vohra's mix on any set, for the nodes in doubt. `flows` is room for N + 1 rows of N."""
    size, stride = mixes.shape
    for node in range(stride):
        if not item(doubts, node):
            continue
        put(doubts, node, 0.0)
        for i in range(size):
            put(mixes, i * stride + node, 0.0)
            uses, ones = item(states, i * stride + node), 2 * scale * item(states, (size + i) * stride + node)
            for j in range(size):
                regret = (item(points, j) - item(points, i)) * (
                    ones - uses * (item(points, i) + item(points, j))
                )
                put(flows, i * size + j, max(regret, 0.0))
        first, last = _smallest_closed(flows, size)
        if last - first >= _LARGEST_SET:
            put(doubts, node, 1.0)
            continue
        total = _stationary(flows, size, first, last)
        margin, running, given = 4 * (last - first + 1) ** 3 * ROUNDING_SHARES, 0.0, 0.0
        for i in range(first, last + 1):
            running += item(flows, size * size + i)
            shares = running / total * SHARES
            reached = (shares + _WHOLE_FROM) - _WHOLE_FROM
            if not abs(shares - reached) < 0.5 - margin:
                put(doubts, node, 1.0)
            put(mixes, i * stride + node, (reached - given) / SHARES)
            given = reached


@inlined
def _smallest_closed(flows: Array, size: int) -> tuple[int, int]:
    """The ends of the smallest set that no regret leaves, the lowest of several.

    A forecast that regrets another regrets all between them, so what it can reach is an interval.
    """
    first, last = 0, size - 1
    for source in range(size):
        low, high, grown = source, source, True
        while grown:
            grown = False
            for i in range(low, high + 1):
                if low > 0 and item(flows, i * size + low - 1) > 0:
                    low, grown = low - 1, True
                if high + 1 < size and item(flows, i * size + high + 1) > 0:
                    high, grown = high + 1, True
        if high - low < last - first:
            first, last = low, high
    return first, last


@inlined
def _stationary(flows: Array, size: int, first: int, last: int) -> float:
    """Write weights that balance the flows to the row after them, and return their total.

    States are eliminated from the last on. Nothing is subtracted, so relative errors stay small.
    """
    for gone in range(last, first, -1):
        leaving = 0.0
        for j in range(first, gone):
            leaving += item(flows, gone * size + j)
        for i in range(first, gone):
            ratio = item(flows, i * size + gone) / leaving
            put(flows, i * size + gone, ratio)
            for j in range(first, gone):
                put(flows, i * size + j, item(flows, i * size + j) + ratio * item(flows, gone * size + j))
    put(flows, size * size + first, 1.0)
    total = 1.0
    for j in range(first + 1, last + 1):
        weight = 0.0
        for i in range(first, j):
            weight += item(flows, size * size + i) * item(flows, i * size + j)
        put(flows, size * size + j, weight)
        total += weight
    return total
