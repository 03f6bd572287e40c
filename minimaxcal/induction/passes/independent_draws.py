"""The expected ECE on one fixed sequence of outcomes, of a forecaster that ignores its own draws.

Its mixes are then fixed too, and its draws independent. So `G(d)` is `(1 - d) A - d B`, where the counts `A`
and `B` of the draws of `d` on wet and on dry days are independent sums of coins. ECE needs only their
separate probability mass functions.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from gmpy2 import mpq, mpz

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import Cost, check_budget
from minimaxcal.core.rationals import Rational, to_fraction
from minimaxcal.games.calibration import CalibrationGame, settles_biases
from minimaxcal.games.transition import DynamicGame
from minimaxcal.players.machine import Machine
from minimaxcal.players.positions import Positions

_JOB = "The error on one sequence"
# In floats, a count that is less likely than this is dropped from the ends of its distribution.
_NEGLIGIBLE = 1e-30
_COINS_BETWEEN_DROPS = 32
# One product of long integers in an array, and what each of their bits adds to that.
_PRODUCT_SECONDS = 1.5e-7
_BIT_SECONDS = 3e-11


class IndependentDraws:
    """`coins[x][y]` lists the chances above 0 of the forecast `x`, in the rounds with the outcome `y`."""

    def __init__(self, game: CalibrationGame, coins: list[list[list[Rational]]], *, exact: bool) -> None:
        """`exact` is False if a strategy gave floats."""
        self._game, self._coins, self.exact = game, coins, exact

    @classmethod
    def of(cls, game: DynamicGame, forecaster: Machine, adversary: Machine) -> "IndependentDraws | None":
        """None unless the measure is ECE, the outcomes are sure, and no summary depends on the draws."""
        if not settles_biases(game) or game.rules.contexts:
            return None
        positions = Positions(game.rules, forecaster, adversary)
        position = positions.start
        coins: list[list[list[Rational]]] = [[[], []] for _ in game.grid]
        with progress.task(_JOB, game.horizon) as advance:
            for t in range(game.horizon):
                check_budget(_JOB)
                turn = positions.turn(position, ())
                if all(turn.columns):
                    return None
                position, *others = positions.successors(t, [(position, turn)]).states
                if any(other[1:] != position[1:] for other in others):
                    return None
                for x, y in turn.moves:
                    coins[x][y].append(mpq(turn.rows[x]))
                advance(1)
        return cls(game, coins, exact=positions.exact)

    def bounds(self) -> tuple[Fraction, Fraction]:
        """Proven bounds, from floats."""
        total = Fraction(0)
        for point, (dry_coins, wet_coins) in zip(self._game.grid, self._coins, strict=True):
            (dry_counts, dry), (wet_counts, wet) = _pmf_in_floats(dry_coins), _pmf_in_floats(wet_coins)
            means = _mean_distances(float(1 - point) * wet_counts, float(point) * dry_counts, dry)
            total += Fraction(math.fsum(wet * means))
        # Each coin rounds a probability three times, and a mean adds at most T + 1 terms: all in proportion
        # to the result. A bias errs by three roundings of its count. The rest covers what was dropped.
        error = self._game.rules.payment(total)
        rounding = (error * (self._game.horizon + 4) + 1) / 2**50
        return max(error - rounding, Fraction(0)), error + rounding

    def fraction(self) -> Fraction:
        rules, total = self._game.rules, mpq(0)
        for point, (dry_coins, wet_coins) in zip(rules.points, self._coins, strict=True):
            (dry_counts, dry), (wet_counts, wet) = (_pmf_in_integers(dry_coins), _pmf_in_integers(wet_coins))
            means = _mean_distances((rules.scale - point) * wet_counts, point * dry_counts, dry)
            total += mpq((wet * means).sum(), wet.sum() * dry.sum())
        return to_fraction(rules.payment(total / rules.scale))

    def fraction_cost(self) -> Cost:
        memory = seconds = 0.0
        for dry_coins, wet_coins in self._coins:
            bits = [chance.denominator.bit_length() for chance in dry_coins + wet_coins if chance != 1]
            memory = max(memory, len(bits) * sum(bits) / 2)  # four arrays of weights, at 8 bits to a byte
            seconds += len(bits) ** 2 * (_PRODUCT_SECONDS + sum(bits) * _BIT_SECONDS)
        return Cost(memory, seconds)


def _pmf_in_floats(coins: Sequence[Rational]) -> tuple[Array, Array]:
    """The numbers of heads that are not negligible, and their probabilities."""
    least, pmf = coins.count(1), np.ones(1)
    for tossed, chance in enumerate((chance for chance in coins if chance != 1), 1):
        pmf = _tossed(pmf, float(1 - chance), float(chance))
        if tossed % _COINS_BETWEEN_DROPS == 0:
            likely = np.flatnonzero(pmf >= _NEGLIGIBLE)
            least, pmf = least + likely[0], pmf[likely[0] : likely[-1] + 1]
    return least + np.arange(len(pmf)), pmf


def _pmf_in_integers(coins: Sequence[Rational]) -> tuple[Array, Array]:
    """The numbers of heads, and whole weights in proportion to their probabilities."""
    pmf = np.array([mpz(1)], dtype=object)
    for chance in (chance for chance in coins if chance != 1):
        pmf = _tossed(pmf, chance.denominator - chance.numerator, chance.numerator)
    return coins.count(1) + np.arange(len(pmf), dtype=object), pmf


def _tossed(pmf: Array, tails: Rational | float, heads: Rational | float) -> Array:
    """The distribution of the number of heads, after one more coin."""
    check_budget(_JOB)
    following = np.zeros(len(pmf) + 1, pmf.dtype)
    following[:-1] = pmf * tails
    following[1:] += pmf * heads
    return following


def _mean_distances(points: Array, values: Array, weights: Array) -> Array:
    """From each point to the values. A matrix product would round differently on each processor."""
    means = []
    for point in points:
        check_budget(_JOB)
        means.append((abs(values - point) * weights).sum())
    return np.array(means, weights.dtype)
