"""Kernels for mixes in multiples of 2^-32. States and mixes have a column for each of at least `LANES` nodes.

A mix is computed in floats. Where rounding could have changed it, `doubts` is set to 1 and the mix is left
to the forecaster itself. docs/explanation/kernels.md shows that the margins are wide enough.
"""

from typing import Any

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import if_less, item, magnitude, nearest_whole, put, splat, store

SHARES = 2.0**32
# The most by which one floating-point rounding moves a number of shares.
ROUNDING_SHARES = SHARES * 2.0**-53


@kernel
def branch(states: Array, mixes: Array, nodes: Array, gains: Array, following: Array) -> None:
    """Write the states of `nodes` after outcome 0, and then their states after outcome 1."""
    count = len(nodes)
    for column in range(len(states)):
        sums, shares, after = states[column], mixes[column % len(mixes)], following[column]
        dry, wet = item(gains, column), item(gains, len(states) + column)
        for j in range(count):
            total, share = item(sums, item(nodes, j)), item(shares, item(nodes, j))
            put(after, j, total + share * dry)
            put(after, count + j, total + share * wet)


@inlined
def write_pair(mixes: Array, at: int, low: Any, high: Any, share: Any) -> Any:
    """Put `share`, rounded, on forecast `low` and the rest on `high`. Return 1 where that is in doubt."""
    (size, stride), zero, one = mixes.shape, splat(0), splat(1)
    rounded = nearest_whole(share * splat(SHARES))
    running, given = rounded * splat(1 / SHARES), zero
    for i in range(size):
        reached = if_less(splat(i), low, zero, if_less(splat(i), high, running, one))
        store(mixes, i * stride + at, reached - given)
        given = reached
    return if_less(magnitude(share * splat(SHARES) - rounded), splat(0.5 - 8 * ROUNDING_SHARES), zero, one)
