"""The mix that adds least to a potential, for many states side by side."""

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import kernel
from minimaxcal.runtime.simd import if_less, load, magnitude, splat, store
from minimaxcal.runtime.vector_widths import LANES

_INFINITY = float("inf")
# Two payments this close, as a share of the largest row, may be a tie.
_TIE_SHARE = 2.0**-46
# The forecaster itself may round a smaller probability to 0.
_LEAST_PROBABILITY = 2.0**-60


@kernel
def lowest_mixes(dry: Array, rise: Array, mixes: Array, doubts: Array) -> None:
    """`greedy.lowest_mix` in floats: the forecast, or the pair of opposite slopes, that pays least.

    Arrays have a column for each of at least `LANES` states. `doubts` is 1 where another may pay as little.
    """
    size, stride = dry.shape
    zero, one, never = splat(0), splat(1), splat(_INFINITY)
    for tile in range(0, stride, LANES):
        at = min(tile, stride - LANES)
        # The best candidate so far plays `low` and `high` at the odds `on_low` to `on_high`.
        least, second, low, high, on_low, on_high, largest = never, never, zero, zero, one, one, zero
        for i in range(size):
            start, slope = load(dry, i * stride + at), load(rise, i * stride + at)
            extent = magnitude(start) + magnitude(slope)
            largest = if_less(largest, extent, extent, largest)
            for j in range(i + 1):
                if j == i:
                    pays, first, last = if_less(zero, slope, start + slope, start), one, one
                else:
                    other = load(rise, j * stride + at)
                    crossing = start + slope / (slope - other) * (load(dry, j * stride + at) - start)
                    pays = if_less(slope * other, zero, crossing, never)
                    first, last = magnitude(slope), magnitude(other)
                low, high = if_less(pays, least, splat(j), low), if_less(pays, least, splat(i), high)
                on_low, on_high = if_less(pays, least, first, on_low), if_less(pays, least, last, on_high)
                loser = if_less(pays, least, least, pays)
                least, second = if_less(pays, least, pays, least), if_less(loser, second, loser, second)
        on_low, on_high = on_low / (on_low + on_high), on_high / (on_low + on_high)
        for i in range(size):
            lower = if_less(magnitude(low - splat(i)), one, on_low, zero)
            store(mixes, i * stride + at, lower + if_less(magnitude(high - splat(i)), one, on_high, zero))
        slight = if_less(on_low * on_high, splat(_LEAST_PROBABILITY), one, zero)
        store(doubts, at, if_less(largest * splat(_TIE_SHARE), second - least, slight, one))
