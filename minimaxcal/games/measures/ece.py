"""The expected calibration error: the sum of the absolute biases."""

from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally


def _total(tally: Tally) -> Rational:
    return mpq(sum(map(abs, tally.biases)), tally.scale)


def _totals(biases: Any) -> Any:
    return abs(biases).sum(axis=1)


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="ece",
    definition="add up the sizes of the biases, as the expected calibration error (ECE) does",
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    settles_signs=True,
    distinguishers="cube",
    symmetric=True,
    even=True,
)
