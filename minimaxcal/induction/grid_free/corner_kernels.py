"""The lower bound's search, depth first, over every line of spans and outcomes.

A *level* is a number that has been forecast, and only the span that holds it is known. The levels' spans make
a box, and bit j of a corner's number is its end of level j's span. A position's *bound* is a value at each
corner and a sag for each level. A move uses a level again, or opens one in a span, as the last of them.

A *sag* c says that the bound is c s (1 - s) below its chord, a share s of the way across the span. A *coin*
is a probability of outcome 1; *dry* and *wet* mean after outcome 0 and after outcome 1.
"""

import math
from typing import NamedTuple

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import inlined, kernel

# Slopes within this of 0 count as flat, and the centre's coin is the middle of that stretch.
_TIE = 1e-9
# A corner's coin leaves the centre's only while the value rises faster than this, since unequal coins sag.
_FLAT_SLOPE = 0.07
_MOST_CUTTING_PLANES = 12


class Stack(NamedTuple):
    """The line of play that is being searched. From `cuts` to `sags`, the first index is the round."""

    # The ends of the spans in which a level may open, times a common denominator, and how many spans.
    cuts: Array
    spans: Array
    # Each level's left end, right end, uses and ones, and how many levels there are.
    levels: Array
    sizes: Array
    # How many children have their bounds, which are by move, outcome, and corner or level.
    finished: Array
    values: Array
    sags: Array
    # The chance of outcome 1 at each corner of the position that was last bounded.
    coins: Array
    # In its one entry, the largest size of any value or sag that a round has given.
    largest: Array
    # Room to work in: two rows with an entry for each end of each move, and two arrays by move and level.
    lines: Array
    needs: Array


@kernel
def search(stack: Stack, first: int, t: int, positions: int) -> int:
    """Go on from round `t`, for this many positions at most, and return the round at which it stopped.

    It is below `first` once the position in that round has its bound, as the first child of the round before.
    """
    levels, sizes, finished, horizon = stack.levels, stack.sizes, stack.finished, len(stack.spans)
    while t >= first and positions:
        size = sizes[t]
        if t < horizon and finished[t] < 2 * (size + stack.spans[t]):
            move, outcome = divmod(finished[t], 2)
            for j in range(size):
                for field in range(4):
                    levels[t + 1, j, field] = levels[t, j, field]
            level = levels[t + 1, min(move, size)]
            if move >= size:
                level[0], level[1] = stack.cuts[t, move - size], stack.cuts[t, move - size + 1]
                level[2] = level[3] = 0
            level[2] += 1
            level[3] += outcome
            t += 1
            sizes[t], finished[t] = size + (move >= size), 0
            continue
        move, outcome = divmod(finished[t - 1], 2)
        values, sags = stack.values[t - 1, move, outcome], stack.sags[t - 1, move, outcome]
        if t == horizon:
            _bound_final(levels[t], size, stack.cuts[0, stack.spans[0]], values, sags)
        else:
            moves = size + stack.spans[t]
            _choose_coins(stack.values[t], moves, size, stack.lines[0], stack.lines[1], stack.coins)
            _toss(stack.values[t], stack.sags[t], moves, size, stack.coins, stack.needs[0])
            _take_least(stack.values[t], moves, size, stack.needs[0], stack.needs[1], values, sags)
            stack.largest[0] = _largest(values, 1 << size, _largest(sags, size, stack.largest[0]))
            positions -= 1
        t -= 1
        finished[t] += 1
    return t


@inlined
def _largest(numbers: Array, count: int, largest: float) -> float:
    for i in range(count):
        largest = math.inf if math.isnan(numbers[i]) else max(largest, abs(numbers[i]))
    return largest


@inlined
def _bound_final(levels: Array, size: int, scale: int, values: Array, sags: Array) -> None:
    values[0], unit = 0.0, 1 / scale
    for j in range(size):
        left = levels[j, 3] * scale - levels[j, 2] * levels[j, 0]
        right = levels[j, 3] * scale - levels[j, 2] * levels[j, 1]
        # An absolute value sags below its chord only if it changes sign.
        sags[j] = 2 * (left - right) * unit if left > 0 > right else 0.0
        for corner in range(1 << j):
            values[corner + (1 << j)] = values[corner] + abs(right) * unit
            values[corner] += abs(left) * unit


@inlined
def _choose_coins(
    children: Array, moves: int, size: int, heights: Array, slopes: Array, coins: Array
) -> None:
    """At each corner the best coin, as if new levels lay at the spans' ends, or a good one near the centre's.

    Any coins in [0, 1] would be sound.
    """
    corners, count = 1 << size, 2 * moves - size
    for line in range(count):
        move, offset = _line(line, moves, size)
        dry = wet = 0.0
        for corner in range(offset, offset + corners):
            dry, wet = dry + children[move, 0, corner], wet + children[move, 1, corner]
        heights[line], slopes[line] = dry / corners, (wet - dry) / corners
    central = (_peak(heights, slopes, count, _TIE, 0, 1) + _peak(heights, slopes, count, -_TIE, 0, 1)) / 2
    for corner in range(corners):
        for line in range(count):
            move, offset = _line(line, moves, size)
            heights[line] = children[move, 0, corner + offset]
            slopes[line] = children[move, 1, corner + offset] - heights[line]
        slope = _lowest(heights, slopes, count, central)[1]
        if slope > _FLAT_SLOPE:
            coins[corner] = _peak(heights, slopes, count, _FLAT_SLOPE, central, 1)
        elif slope < -_FLAT_SLOPE:
            coins[corner] = _peak(heights, slopes, count, -_FLAT_SLOPE, 0, central)
        else:
            coins[corner] = central


@inlined
def _line(line: int, moves: int, size: int) -> tuple[int, int]:
    """A line's move and first corner. A move that opens a level has a second line, for its right end."""
    return (line, 0) if line < moves else (line - moves + size, 1 << size)


@inlined
def _peak(heights: Array, slopes: Array, count: int, tilt: float, low: float, high: float) -> float:
    """Where from `low` to `high` the least of the lines comes to have the slope `tilt`, by cutting planes."""
    left, right = _lowest(heights, slopes, count, low), _lowest(heights, slopes, count, high)
    if left[1] <= tilt or right[1] > tilt:
        return low if left[1] <= tilt else high
    coin = low
    for _ in range(_MOST_CUTTING_PLANES):
        coin = min(max((right[0] - left[0]) / (left[1] - right[1]), low), high)
        line = _lowest(heights, slopes, count, coin)
        if line[1] == left[1] or line[1] == right[1]:
            break
        left, right = (line, right) if line[1] > tilt else (left, line)
    return coin


@inlined
def _lowest(heights: Array, slopes: Array, count: int, coin: float) -> tuple[float, float]:
    """The height and the slope of the line that is lowest at a coin."""
    least, found = math.inf, 0
    for line in range(count):
        here = heights[line] + coin * slopes[line]
        found, least = line if here < least else found, min(here, least)
    return heights[found], slopes[found]


@inlined
def _toss(children: Array, sags: Array, moves: int, size: int, coins: Array, needs: Array) -> None:
    """Each move's bound under the coins: its values replace outcome 0's, and its sags go to `needs`."""
    corners, low, high = 1 << size, 1.0, 0.0
    for corner in range(corners):
        low, high = min(low, coins[corner]), max(high, coins[corner])
    for move in range(moves):
        dry, slopes = children[move, 0], children[move, 1]
        for corner in range(corners << (move >= size)):
            slopes[corner] -= dry[corner]
            dry[corner] += coins[corner & (corners - 1)] * slopes[corner]
        for j in range(size + (move >= size)):
            change = sags[move, 1, j] - sags[move, 0, j]
            needs[move, j] = sags[move, 0, j] + max(low * change, high * change)
        if move >= size:  # the forecaster puts a new level at the lowest point of its parabola
            sag = needs[move, size]
            for corner in range(corners):
                left, right = dry[corner], dry[corner + corners]
                dip = sag - abs(right - left)
                dry[corner] = min(left, right) - (dip * dip / (4 * sag) if dip > 0 else 0.0)
    for j in range(size):  # the covariance of the coin and the slope
        a, b = _rises(coins, corners, j)
        for move in range(moves if a or b else 0):
            c, d = _rises(children[move, 1], corners << (move >= size), j)
            needs[move, j] += max(a * c, a * d, b * c, b * d)


@inlined
def _take_least(
    children: Array, moves: int, size: int, needs: Array, spares: Array, values: Array, sags: Array
) -> None:
    """Each corner takes its least move. What a move costs above that is spare, and comes off its sags."""
    corners = 1 << size
    for corner in range(corners):
        values[corner] = math.inf
        for move in range(moves):
            values[corner] = min(values[corner], children[move, 0, corner])
    for j in range(size):
        sags[j] = -math.inf
        for move in range(moves):
            left = right = math.inf
            for edge in range(corners >> 1):
                near = _left_end(edge, j)
                far = near + (1 << j)
                left = min(left, children[move, 0, near] - values[near])
                right = min(right, children[move, 0, far] - values[far])
            spares[move, j] = (math.sqrt(left) + math.sqrt(right)) ** 2
            sags[j] = max(sags[j], needs[move, j] - spares[move, j])
    for move in range(moves):
        wanted = 0.0
        for j in range(size):
            wanted += _share(needs[move, j] - sags[j], spares[move, j])
        for j in range(size):
            share = _share(needs[move, j] - sags[j], spares[move, j]) / max(wanted, 1.0)
            needs[move, j] -= share * spares[move, j]
    for j in range(size):
        for move in range(moves):
            sags[j] = max(sags[j], needs[move, j])


@inlined
def _share(excess: float, spare: float) -> float:
    return min(excess / spare, 1.0) if excess > 0 and spare > 0 else 0.0


@inlined
def _rises(values: Array, corners: int, j: int) -> tuple[float, float]:
    """The least and the largest change along an edge that crosses level `j`'s span."""
    least, most = math.inf, -math.inf
    for edge in range(corners >> 1):
        near = _left_end(edge, j)
        rise = values[near + (1 << j)] - values[near]
        least, most = min(least, rise), max(most, rise)
    return least, most


@inlined
def _left_end(edge: int, j: int) -> int:
    """The corner whose bits are the edge's, with a 0 put in at place `j`."""
    return edge + (edge >> j << j)
