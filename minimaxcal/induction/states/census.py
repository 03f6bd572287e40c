"""Estimates of how many merged states a game has, made without listing them."""

import copy
import math
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import check_budget
from minimaxcal.games.grid import Grid
from minimaxcal.games.repeated import RepeatedGame, Rules
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.induction.states.symmetries import NO_SYMMETRIES, Symmetries

_SAMPLED_ROUNDS = 16
_COUNT_BINS = 128
# With more forecasts, only a few rounds are in reach, and then hardly any states merge.
_MOST_CONVOLVED = 24
_SHORT_HORIZONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_TOO_SHORT_ROUNDS = 2
# Listing one short game may go through this many entries, which takes about a hundredth of a second.
_LISTING_WORK = 2e6
_LONG_ENTRY_WORK = 30
# Past this degree, the extrapolation is as good as geometric.
_MOST_DEGREE = 100
_MOST_GROWTHS = 8
_HUGE = 1e250

_growths: dict[Hashable, "_Growth"] = {}


class Census(NamedTuple):
    """The states of all rounds, of the largest, and of the last."""

    total: float
    largest: float
    last: float


def census(rules: Rules, symmetries: Symmetries = NO_SYMMETRIES) -> Census:
    rounds, count = (
        sorted({rules.horizon * i // _SAMPLED_ROUNDS for i in range(_SAMPLED_ROUNDS + 1)}),
        _counter(rules, symmetries),
    )
    sizes = [count(t) for t in rounds]
    spans = zip(pairwise(rounds), pairwise(sizes), strict=True)
    inner = sum(min(b - a, _HUGE) * (first + second) / 2 for (a, b), (first, second) in spans)
    return Census(min(inner + (sizes[0] + sizes[-1]) / 2, _HUGE), max(sizes), sizes[-1])


def sure_share(rules: Rules, symmetries: Symmetries) -> float:
    """The share of the census's total that is known to be there. Only that much may refuse a job."""
    if is_counted(rules):
        return 1
    return min(_growth(rules, symmetries).least(rules.horizon) / census(rules, symmetries).total, 1)


def is_counted(rules: Rules) -> bool:
    """Otherwise the census is extrapolated from short games, and can be far too high."""
    return rules.grid is not None and not rules.contexts


def total_states(game: RepeatedGame) -> float:
    """With no use made of symmetry."""
    return census(game.rules).total


def states_in_round(game: RepeatedGame, t: int) -> float:
    return _counter(game.rules, NO_SYMMETRIES)(t)


def _counter(rules: Rules, symmetries: Symmetries) -> Callable[[int], float]:
    if is_counted(rules):
        return lambda t: max(_biases_in_round(rules, t) / symmetries.size, 1)
    return partial(_growth(rules, symmetries).states, rules.horizon)


def _growth(rules: Rules, symmetries: Symmetries) -> "_Growth":
    short = copy.copy(rules)
    short.horizon = _SHORT_HORIZONS[-1]
    simplifier = Simplifier(short, symmetries)
    if (growth := _growths.get(identity := simplifier.identity)) is None:
        if len(_growths) >= _MOST_GROWTHS:
            _growths.clear()
        growth = _growths[identity] = _Growth(simplifier)
    return growth


class _Growth:
    """Any game's states are counted in short games, and the counts are extrapolated.

    The states of T rounds are lattice points of a body that grows with T in `degree` dimensions, so the root
    of their number is close to a line in T. While few sums coincide the number grows faster, and the degree
    is raised until the last three counts fit it.
    """

    def __init__(self, simplifier: Simplifier) -> None:
        self._simplifier, self._steps = simplifier, simplifier.distinct_steps.columns
        # The number of states in each round, by horizon; None if they are too many to list.
        self._counts: dict[int, Array | None] = {0: np.ones(1)}
        # How far apart each coordinate's steps lie, in multiples of their common divisor.
        offsets = self._steps - self._steps.min(axis=1, keepdims=True)
        self._spans = (offsets.max(axis=1) // np.maximum(np.gcd.reduce(offsets, axis=1), 1)).tolist()
        sample = self._steps[:, :: self._steps.shape[1] // _MOST_DEGREE + 1].astype(object)
        for block in simplifier.blocks:  # only the gaps count
            sample[block] = sample[block] - sample[block][0]
        sample = sample - sample[:, :1]
        scaled = (sample / np.maximum(abs(sample).max(axis=1, keepdims=True), 1)).astype(float)
        products = np.einsum("ki,kj->ij", scaled, scaled)  # of the same rank, which is far quicker to find
        self._degree = int(np.linalg.matrix_rank(products, hermitian=True)) + 1

    def least(self, horizon: int) -> float:
        """A lower bound on the states of all rounds.

        Some `degree` steps are affinely independent, so their multisets of one size have distinct sums.
        Early in the game, only symmetry merges those sums.
        """
        early = min(math.floor(horizon * self._simplifier.unclamped_share), 10**100)
        return multisets(early, self._degree + 1) / self._simplifier.symmetries.size

    def states(self, horizon: int, t: int) -> float:
        counts = {0: np.ones(1)}
        for short in _SHORT_HORIZONS:
            if (count := self._count(min(short, horizon))) is None:
                break
            if short >= horizon:
                return float(count[t])
            counts[short] = count
        longest = max(counts)
        # The rounds share the states as they do in the longest game that was listed.
        share = np.interp(t / horizon * longest, range(longest + 1), counts[longest]) / counts[longest].sum()
        logarithm = self._log_total(counts, horizon) + math.log(share * longest) - math.log(horizon)
        # There are no more sums than choices of steps, or than points in the box that holds them.
        box = _exp(sum(math.log(t * span + 1) for span in self._spans))
        most, simplifier = min(multisets(t, self._steps.shape[1]), box), self._simplifier
        if simplifier.blocks:
            most = min(most, _exp(simplifier.log_most_states(t, horizon - t)))
        states = min(_exp(max(logarithm, 0)), most)
        if longest > _TOO_SHORT_ROUNDS or not simplifier.blocks:
            return states
        # Such short games drop nearly every gap between coordinates, so they say little of longer ones.
        gaps = _exp(simplifier.log_gaps(min(t, horizon - t)))
        return max(states, min(most, gaps) / simplifier.symmetries.size)

    def _count(self, horizon: int) -> Array | None:
        if horizon not in self._counts:
            self._counts[horizon] = self._listed(horizon)
        return self._counts[horizon]

    def _listed(self, horizon: int) -> Array | None:
        simplifier, steps = self._simplifier, self._steps
        states, sizes = np.zeros_like(steps[:, :1]), [1]
        work = steps.size * (1 + len(simplifier.symmetries.renamings) / 4)
        work *= _LONG_ENTRY_WORK if simplifier.dtype is object else 1
        for left in reversed(range(horizon)):
            check_budget()
            if horizon > 1 and sum(sizes) * work > _LISTING_WORK:
                return None
            states = distinct_rows(simplifier.every_successor(states, left)[0].T)[0].T
            sizes.append(states.shape[1])
        return np.array(sizes)

    def _log_total(self, counts: dict[int, Array], horizon: int) -> float:
        horizons = list(counts)[-3:]
        totals, degree = np.array([counts[short].sum() for short in horizons]), float(self._degree)
        while True:
            roots = totals ** (1 / degree)
            slopes = np.diff(roots) / np.diff(horizons)
            if slopes[-1] <= slopes[0] or degree >= min(self._steps.shape[1], _MOST_DEGREE):
                return degree * math.log(roots[-1] + slopes[-1] * min(horizon - horizons[-1], _HUGE))
            degree *= 1.01


def _biases_in_round(rules: Rules, t: int) -> float:
    """In a calibration game, each forecast's biases are counted apart, and the counts are convolved."""
    rows, grid, settling = rules.shape[0], cast(Grid, rules.grid), rules.measure.settles_signs
    if settling and t == rules.horizon:
        return 1
    unmerged = multisets(t, 2 * rows)
    if rules.measure.counts or rows > _MOST_CONVOLVED or t > 10**9:
        return unmerged
    left = min(rules.horizon - t, 10**9) if settling else None
    width = t // _COUNT_BINS + 1
    # By the rounds used: the states in which no sign is settled, and all states.
    unsettled: Array = np.ones(1)
    every = unsettled
    for point in grid:
        inside, settled = _biases_by_count(point, t, left, width)
        unsettled = np.convolve(unsettled, inside)[: len(inside)]
        every = np.convolve(every, inside + settled)[: len(inside)]
    # While no sign is settled, the biases fix each count modulo its denominator, and the counts total t.
    residues = min(math.gcd(*(point.denominator for point in grid)), t + 1)
    return max(min(float(every.sum() - unsettled.sum() * (1 - 1 / residues)), unmerged), 1)


def _biases_by_count(
    point: Fraction, t: int, left: int | None, width: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How many unsettled and settled biases first become reachable with each count, in bins of `width`."""
    counts = np.arange(0, t + 1, width, dtype=float)
    d, q, c = float(point), point.denominator, point.numerator
    fewest, most = np.zeros_like(counts), counts.copy()
    settled = np.zeros_like(counts)
    if left is not None:
        fewest = np.maximum(fewest, np.floor(counts * d - left * (1 - d)) + 1)
        most = np.minimum(most, np.ceil((counts + left) * d) - 1)
        for distance, step in ((left * d, 1 - d), (left * (1 - d), d)):
            if distance <= t * step and step:
                settled[min(math.ceil(distance / step), t) // width] += 1
    # With c ones and q - c zeros to spare, a bias was already reachable q rounds earlier.
    repeats = np.minimum(most, counts - min(q - c, t + 1)) - np.maximum(fewest, min(c, t + 1)) + 1
    return (np.maximum(most - fewest + 1, 0) - np.maximum(repeats, 0)) * width, settled


def multisets(size: int, kinds: int) -> float:
    """The ways to share out `size` rounds among so many kinds of move."""
    small, large = sorted((size, kinds - 1))
    logarithm = sum(math.log(large + i) - math.log(i) for i in range(1, small + 1))
    return _exp(logarithm)


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, math.log(_HUGE)))
