"""The largest absolute sum of the biases up to some forecast. The mirror changes it."""

from itertools import accumulate
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import (
    Corners,
    Measure,
    Tally,
    indicators,
    require_few_vertices,
    running_sums,
)


def _total(tally: Tally) -> Rational:
    return mpq(max(map(abs, accumulate(tally.biases))), tally.scale)


def _totals(biases: Any) -> Any:
    return abs(running_sums(biases)).max(axis=1)


def _vertices(size: int) -> Corners:
    require_few_vertices(2 * size, size)
    return indicators([(0, i + 1) for i in range(size)], size)


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="step",
    definition=(
        "add up the biases from the lowest forecast upwards, and take the largest size that the sum reaches"
    ),
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    distinguishers=_vertices,
)
