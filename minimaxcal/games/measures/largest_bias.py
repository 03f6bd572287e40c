"""The largest absolute bias."""

from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Corners, Measure, Tally, indicators, require_few_vertices


def _total(tally: Tally) -> Rational:
    return mpq(max(map(abs, tally.biases)), tally.scale)


def _totals(biases: Any) -> Any:
    return abs(biases).max(axis=1)


def _vertices(size: int) -> Corners:
    require_few_vertices(2 * size, size)
    return indicators([(i, i + 1) for i in range(size)], size)


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="max",
    definition="take the size of the bias that is furthest from 0",
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    distinguishers=_vertices,
    symmetric=True,
    even=True,
)
