"""The distance from calibration: the least l1 change that makes the forecasts perfectly calibrated.

Qiao and Zheng (2024), section 1. Some best change keeps the zeros in their order, and the ones in theirs, so
it deals both out in runs to frequencies that increase (docs/explanation/mathematics.md).
"""

import math
from itertools import accumulate, product
from operator import add, sub

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, require_quick

_RUN_SECONDS = 30e-9
# Setting up a row or a column of the table takes as long as this many of its entries.
_OVERHEAD_ENTRIES = 3
_DIGIT_ROUNDS = 300  # with this many rounds, long integers double the time


def _total(tally: Tally) -> Rational:
    records = tally.records()
    zero_count, one_count = sum(zeros for _, zeros, _ in records), sum(ones for _, _, ones in records)
    require_quick("distance", tally.rounds, _seconds_for(zero_count, one_count))
    # Every frequency is a multiple of 1 / unit, and lengths are in units of 1 / (unit * scale).
    unit = math.lcm(*range(1, zero_count + one_count + 1))
    zeros = [point * unit for point, count, _ in records for _ in range(count)]
    ones = [point * unit for point, _, count in records for _ in range(count)]
    to_one = _moved(ones, unit * tally.scale)
    # least[i][j] is the least cost so far of the lowest i zeros and the lowest j ones.
    least = [[to_zero + cost for cost in to_one] for to_zero in _moved(zeros, 0)]
    for a, b in _groups(zero_count, one_count):
        check_budget("The distance from calibration")
        frequency = b * tally.scale * unit // (a + b)
        moved_zeros, moved_ones = _moved(zeros, frequency), _moved(ones, frequency)
        runs = list(map(sub, moved_ones[b:], moved_ones))
        for i in range(a, zero_count + 1):
            run = moved_zeros[i] - moved_zeros[i - a]
            least[i][b:] = map(min, least[i][b:], [run + cost for cost in map(add, least[i - a], runs)])
    # The ones that are left go to the frequency 1.
    return mpq(min(map(sub, least[-1], to_one)) + to_one[-1], unit * tally.scale)


def _groups(zeros: int, ones: int) -> list[tuple[int, int]]:
    """The zeros and ones of the smallest group with each frequency in (0, 1), lowest frequency first."""
    groups = [group for group in product(range(1, zeros + 1), range(1, ones + 1)) if math.gcd(*group) == 1]
    return sorted(groups, key=lambda group: group[1] / group[0])


def _moved(forecasts: list[int], target: int) -> list[int]:
    """For each i, what it costs to move the first i forecasts to the target."""
    return list(accumulate([abs(forecast - target) for forecast in forecasts], initial=0))


def _seconds_for(zeros: float, ones: float) -> float:
    entries = (zeros + _OVERHEAD_ENTRIES) * (ones + _OVERHEAD_ENTRIES)
    return _RUN_SECONDS * entries**2 * (1 + (zeros + ones) / _DIGIT_ROUNDS)


def _seconds(size: int, rounds: int) -> float:
    half = min(rounds, 10**9) / 2
    return _seconds_for(half, half)


MEASURE = Measure.from_exact(
    _total,
    counts=True,
    name="distance",
    definition=(
        "move each day's forecast, to any number, so that no forecast is left with a bias, and take the "
        "least distance in all that they must move"
    ),
    mirror_symmetric=True,
    nonnegative=True,
    at_most_ece=True,
    seconds=_seconds,
)
