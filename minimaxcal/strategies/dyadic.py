"""Rounding to multiples of 2^-32, which keeps a forecaster's state short and the same on every platform."""

import math
from collections.abc import Iterable
from fractions import Fraction

import gmpy2
from gmpy2 import mpq

from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import Rational, sqrt_bounds

UNIT = 1 << 32

# The actions of positive weight, in increasing order, each with its weight.
Shares = tuple[tuple[int, int], ...]


def rounded_shares(weights: Iterable[tuple[int, int]]) -> Shares:
    """Scale whole weights to a total of `UNIT` by rounding their running sums to the nearest."""
    ordered = sorted(weights)
    total = sum(weight for _, weight in ordered)
    shares, running, given = [], 0, 0
    for action, weight in ordered:
        running += weight
        reached = (2 * UNIT * running + total) // (2 * total)
        if reached > given:
            shares.append((action, reached - given))
            given = reached
    return tuple(shares)


def rounding_distance(actions: int) -> Fraction:
    """The most that `rounded_shares` moves a mix, in the l1 norm."""
    return Fraction(actions - 1, UNIT)


def as_mix(shares: Shares, actions: int) -> Mix:
    mix = [0] * actions
    for action, share in shares:
        mix[action] = mpq(share, UNIT)
    return mix


def rounded_root(value: Rational) -> Fraction:
    """The positive multiple of 2^-32 that is nearest to a square root."""
    doubled = math.isqrt(math.floor(4 * UNIT**2 * value))
    return Fraction(max((doubled + 1) // 2, 1), UNIT)


def root_above(value: Rational) -> Fraction:
    return sqrt_bounds(value)[1]


def log_above(value: Rational) -> Fraction:
    upward = gmpy2.context(round=gmpy2.RoundUp)
    logarithm = upward.log(upward.div(value.numerator, value.denominator))
    return Fraction(*map(int, logarithm.as_integer_ratio()))
