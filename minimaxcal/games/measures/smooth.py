"""The largest sum of w(d) G(d), over 1-Lipschitz w into [-1, 1]."""

import heapq
from itertools import accumulate
from operator import neg, sub
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures.measure import Measure, Tally, running_sums


def _total(tally: Tally) -> Rational:
    """By duality, the total bias plus an isotonic regression of the running sums (see the docs)."""
    total = sum(tally.biases)
    # The sums are negated to run from 0 down to `end`, since a heap keeps its least entry on top.
    sums, end = accumulate(map(neg, tally.biases) if total > 0 else tally.biases), -abs(total)
    cost = -end * tally.scale
    # The breakpoints of the regression's cost, and how much its slope changes at each.
    breakpoints: list[int] = []
    changes: dict[int, int] = {}
    for target, gap in zip(sums, map(sub, tally.points[1:], tally.points), strict=False):
        if target > 0:
            cost, target = cost + gap * target, 0
        elif target < end:
            cost, target = cost + gap * (end - target), end
        if target not in changes:
            heapq.heappush(breakpoints, target)
        changes[target] = changes.get(target, 0) + 2 * gap
        while (change := changes[top := breakpoints[0]]) < gap:
            cost += change * (target - top)
            gap -= change
            del changes[heapq.heappop(breakpoints)]
        cost += gap * (target - top)
        changes[top] = change - gap
    return mpq(cost, tally.scale**2)


def _totals(biases: Any, *, grid: Any, rounds: int) -> Any:
    """The same regression, by a table over its possible levels: the running sums, cut to [0, total]."""
    import numpy as np

    sums = running_sums(biases).T
    sums *= np.where(sums[-1] < 0, -1, 1)
    total = sums[-1]
    if len(grid) == 1:
        return total
    levels = np.sort(sums[:-1].clip(0, total), axis=0)
    # The least cost so far of a fit that ends at or below each level.
    costs = np.zeros(levels.shape)
    for gap, target in zip(np.diff(grid), sums, strict=False):
        costs += gap * abs(levels - target)
        np.minimum.accumulate(costs, axis=0, out=costs)
    return total + costs[-1]


MEASURE = Measure(
    _totals,
    vectorized=True,
    name="smooth",
    definition=(
        "give each forecast a weight from -1 to 1, no two further apart than their forecasts, and take the "
        "largest sum of weight times bias that you can get"
    ),
    grid=True,
    exact=_total,
    well_conditioned=True,
    thread_safe=True,
    mirror_symmetric=True,
    sublinear=True,
    nonnegative=True,
    at_most_ece=True,
    distinguishers="lipschitz",
)
