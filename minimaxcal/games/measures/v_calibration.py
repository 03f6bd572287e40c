"""V-calibration: the largest regret to a constant forecast, under a V-shaped scoring rule.

Qiao and Zhao (2025), Proposition 3. Their supremum over thresholds is approached at a forecast.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain
from operator import mul, sub
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, running_sums


def _excesses(points: Sequence[int], biases: Sequence[int], counts: Sequence[int]) -> Iterator[int]:
    """For each forecast x in the order given, the sum of `a - x` over its rounds and those before it."""
    # Moving x on by a gap takes that much from each round that is already in the sum.
    drifts = map(mul, map(sub, points[1:], points), accumulate(counts))
    return accumulate(map(sub, biases, chain([0], drifts)))


def _total(tally: Tally) -> Rational:
    below = max(_excesses(tally.points, tally.biases, tally.counts))
    above = min(_excesses(tally.points[::-1], tally.biases[::-1], tally.counts[::-1]))
    return mpq(2 * max(0, below, -above), tally.scale)


def _largest_excess(gaps: Any, biases: Any, counts: Any) -> Any:
    earlier = running_sums(counts) - counts
    return running_sums(biases - gaps[:-1] * earlier).max(axis=1, initial=0)


def _totals(biases: Any, counts: Any, *, grid: Any, rounds: int) -> Any:
    import numpy as np

    gaps = np.diff(grid, prepend=0, append=1)
    below = _largest_excess(gaps, biases, counts)
    above = _largest_excess(gaps[::-1], -biases[:, ::-1], counts[:, ::-1])
    return 2 * below.clip(min=above)


MEASURE = Measure(
    _totals,
    counts=True,
    vectorized=True,
    name="v-calibration",
    definition=(
        "count rain as 1 and a dry day as 0, choose one of the forecasts, x, and add up either the weather "
        "less x over the days with a forecast of at most x, or x less the weather over those with at least "
        "x; take twice the largest sum that you can get, or 0 if none is positive"
    ),
    grid=True,
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    within_ece=(Fraction(2), Fraction(0)),
)
