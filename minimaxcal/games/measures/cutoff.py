"""The largest absolute sum of the biases over an interval of forecasts."""

from itertools import accumulate, combinations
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
    sums = list(accumulate(tally.biases, initial=0))
    return mpq(max(sums) - min(sums), tally.scale)


def _totals(biases: Any) -> Any:
    sums = running_sums(biases)
    return sums.max(axis=1, initial=0) - sums.min(axis=1, initial=0)


def _vertices(size: int) -> Corners:
    require_few_vertices(size * (size + 1), size)
    return indicators(list(combinations(range(size + 1), 2)), size)


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="cutoff",
    definition=(
        "add up the biases of a run of neighbouring forecasts, and take the largest size that any run's sum "
        "has"
    ),
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    distinguishers=_vertices,
)
