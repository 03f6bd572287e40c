"""The mean of `smooth`'s total over all subsets of the rounds: Qiao and Zhao (2025), equation 5."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import product

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, require_quick
from minimaxcal.games.measures.smooth import MEASURE as SMOOTH
from minimaxcal.games.measures.subsampling import kept_biases, mean_subsamples, subsampled_definition

_NAME = "subsampled-smooth"
_START_SECONDS = 30e-6
_SUBSAMPLE_SECONDS = 0.7e-6  # per forecast
_REMEMBERED_TOTALS = 2**15


def _total(tally: Tally) -> Rational:
    kept = kept_biases(_NAME, tally)
    subsamples = min(math.prod(map(len, kept.values())), 2**100)
    require_quick(_NAME, tally.rounds, _SUBSAMPLE_SECONDS * len(kept) * subsamples)
    check_budget("The subsampled smooth error")
    points, total = tuple(kept), mpq(0)
    counts = map(math.prod, product(*(biases.values() for biases in kept.values())))
    for biases, count in zip(product(*kept.values()), counts, strict=True):
        total += count * _smooth(tally.scale, points, biases)
    return total / (1 << sum(tally.counts))


# Neighbouring final states share most of their subsamples.
@lru_cache(_REMEMBERED_TOTALS)
def _smooth(scale: int, points: tuple[int, ...], biases: tuple[int, ...]) -> Rational:
    check_budget("The subsampled smooth error")
    return mpq(SMOOTH.evaluate(Tally(scale, points, biases, (), 1)))


def _seconds(size: int, rounds: int) -> float:
    return _START_SECONDS + _SUBSAMPLE_SECONDS * min(size, rounds) * mean_subsamples(size, rounds)


MEASURE = Measure.from_exact(
    _total,
    counts=True,
    name=_NAME,
    definition=subsampled_definition(SMOOTH),
    mirror_symmetric=True,
    nonnegative=True,
    within_ece=(Fraction(1, 2), Fraction(1)),
    seconds=_seconds,
)
