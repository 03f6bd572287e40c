"""The averaged two-bin error: the squared biases of the two sides of a uniformly random threshold.

Hartline, Hu and Wu (2026), Definition 1.
"""

from itertools import accumulate
from operator import sub
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, running_sums


def _total(tally: Tally) -> Rational:
    # The sides' squares add up to the whole's square less twice their product, which is 0 outside the grid.
    whole = sum(tally.biases)
    sides = zip(map(sub, tally.points[1:], tally.points), accumulate(tally.biases), strict=False)
    products = sum(gap * below * (whole - below) for gap, below in sides)
    return mpq(whole * whole * tally.scale - 2 * products, tally.scale**3 * tally.rounds)


def _totals(biases: Any, *, grid: Any, rounds: int) -> Any:
    import numpy as np

    # Each side is summed from its own end, so that its error is in proportion to its own biases.
    below, above = running_sums(biases), running_sums(biases[:, ::-1])
    gaps = np.diff(grid, prepend=0, append=1)
    return (below**2 * gaps[1:] + above**2 * gaps[-2::-1]).sum(axis=1) / rounds


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="two-bin",
    definition=(
        "cut the forecasts at a threshold, add up the biases on each side, and add the squares of the two "
        "sums; average over all thresholds from 0 to 1, and divide by the number of days"
    ),
    grid=True,
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    nonnegative=True,
    at_most_ece=True,
    at_most_k2=True,
)
