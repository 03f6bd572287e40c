"""The mean of `step`'s total over all subsets of the rounds: Qiao and Zhao (2025), section 1.1."""

from collections import defaultdict
from fractions import Fraction

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, require_quick
from minimaxcal.games.measures.step import MEASURE as STEP
from minimaxcal.games.measures.subsampling import kept_biases, mean_subsamples, subsampled_definition

_NAME = "subsampled-step"
_START_SECONDS = 30e-6
_SPAN_SECONDS = 0.6e-6


def _total(tally: Tally) -> Rational:
    # From the highest forecast down: how many subsets give each least and largest running sum of biases.
    spans, work = {(0, 0): 1}, 0
    for biases in reversed(kept_biases(_NAME, tally).values()):
        work += len(spans) * len(biases)
        require_quick(_NAME, tally.rounds, _SPAN_SECONDS * work)
        longer: dict[tuple[int, int], int] = defaultdict(int)
        for bias, ways in biases.items():
            check_budget("The subsampled step error")
            for (least, largest), others in spans.items():
                longer[min(0, least + bias), max(0, largest + bias)] += ways * others
        spans = longer
    total = sum(ways * max(-least, largest) for (least, largest), ways in spans.items())
    return mpq(total, tally.scale << sum(tally.counts))


def _seconds(size: int, rounds: int) -> float:
    return _START_SECONDS + _SPAN_SECONDS * mean_subsamples(size, rounds)


MEASURE = Measure.from_exact(
    _total,
    counts=True,
    name=_NAME,
    definition=subsampled_definition(STEP),
    nonnegative=True,
    within_ece=(Fraction(1, 2), Fraction(1)),
    seconds=_seconds,
)
