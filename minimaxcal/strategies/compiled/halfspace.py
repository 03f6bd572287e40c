"""Step 2 of Algorithm 1 in a calibration game, where a state is `z` before it is clipped."""

from typing import Any

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import if_less, item, load, magnitude, splat, store
from minimaxcal.runtime.vector_widths import LANES
from minimaxcal.strategies.compiled.shares import write_pair

_INFINITY = float("inf")
# Two payments this close, as a share of their size, may be a tie.
_TIE_SHARE = 2.0**-46


@inlined
def _clipped(z: Any, limit: float) -> Any:
    z = if_less(z, splat(limit), z, splat(limit))
    return if_less(splat(-limit), z, z, splat(-limit))


@kernel
def halfspace(states: Array, points: Array, scale: float, limit: float, mixes: Array, doubts: Array) -> None:
    """Algorithm 1's mix: the forecast, or the pair with `z` of opposite signs, that pays least."""
    size, stride = states.shape
    zero, one, never = splat(0), splat(1), splat(_INFINITY)
    for tile in range(0, stride, LANES):
        at = min(tile, stride - LANES)
        # The best candidate so far puts `part / whole` on forecast `low`, and the rest on `high`.
        least, second, low, high, part, whole = never, never, zero, zero, one, one
        for i in range(size):
            z, point = _clipped(load(states, i * stride + at), limit), item(points, i)
            for j in range(i + 1):
                if j == i:
                    pays, share, total = z * if_less(z, zero, splat(-point), splat(scale - point)), one, one
                else:
                    other = _clipped(load(states, j * stride + at), limit)
                    product, share, total = z * other, z, z - other
                    pays = if_less(product, zero, splat(point - item(points, j)) * product / total, never)
                low, high = if_less(pays, least, splat(j), low), if_less(pays, least, splat(i), high)
                part, whole = if_less(pays, least, share, part), if_less(pays, least, total, whole)
                loser = if_less(pays, least, least, pays)
                least, second = if_less(pays, least, pays, least), if_less(loser, second, loser, second)
        close = write_pair(mixes, at, low, high, part / whole)
        store(doubts, at, if_less(magnitude(least) * splat(_TIE_SHARE), second - least, close, one))
