"""The sum of G(d)^2 / n(d) over the forecasts that were used."""

from collections import defaultdict
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally


def _total(tally: Tally) -> Rational:
    squares: dict[int, int] = defaultdict(int)
    for bias, count in zip(tally.biases, tally.counts, strict=True):
        if count:
            squares[count] += bias * bias
    return sum(mpq(square, count) for count, square in squares.items()) / mpq(tally.scale**2)


def _totals(biases: Any, counts: Any) -> Any:
    return (biases**2 / counts.clip(1)).sum(axis=1)


MEASURE = Measure(
    _totals,
    counts=True,
    vectorized=True,
    name="k2",
    definition=(
        "square the bias of each forecast that was used, divide by the number of days on which it was used, "
        "and add these up"
    ),
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    at_most_k2=True,
)
