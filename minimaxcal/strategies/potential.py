"""A potential that no round raises by more than the covering radius `rho`, and the forecaster that plays it.

A bias `x` has the potential `psi(x) = |x| + exp(-lam |x|) / lam`, with one rate `lam` for each forecast.
Hence `V <= R <= rho + C / T` at every `T`, where `C` is the sum of the `1 / lam`. docs/explanation/laws.md
has the proof.

Every step is in integers or is correctly rounded by MPFR, so the results are the same on every platform.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq

from minimaxcal.core.arrays import Array
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid
from minimaxcal.games.multicalibration import MulticalibrationGame
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.greedy import Greedy
from minimaxcal.strategies.wrappers import PerContext

_PRECISION_BITS = 128
# Each 1 / lam is a multiple of 2^-40, so that C is a short fraction.
_LENGTH_BITS = 40
# Only forecasts within about 1e-100 of each other could use a higher rate.
_HIGHEST_RATE = 512
# The forecaster rounds its potentials and its probabilities down to multiples of 2^-64.
_PLAY_BITS = 64
# The most that this rounding adds to the forecaster's expected potential in one round.
ROUNDING_PER_ROUND = Fraction(1, 2**60)
# The rows of all biases up to this size, times the grid's denominator, may be listed in a table.
_LONGEST_LISTED = 2**12
_LISTED_ROW_SECONDS = 6e-9

_NEAREST = gmpy2.context(precision=_PRECISION_BITS)
_UPWARD = gmpy2.context(precision=_PRECISION_BITS, round=gmpy2.RoundUp)


@lru_cache(maxsize=32)
def potential_rates(grid: Grid) -> tuple[Fraction, ...]:
    """Each forecast's `lam`: nearly the largest that is proven to keep `E h(a - d) <= rho` in its cell.

    Here `h(s) = (exp(lam |s|) - 1 - lam |s|) / lam` bounds what a step `s` adds beyond its linear part.
    """
    radius = mpq(grid.radius)
    # The worst coin of a cell favours the longer step. Forecasts above 1/2 are mirrored to make it outcome 1.
    cells = [
        (point, high) if 2 * point <= 1 else (1 - point, 1 - low)
        for point, (low, high) in zip(grid, pairwise(grid.edges), strict=True)
    ]
    rates = {cell: _rate(mpq(cell[0]), mpq(cell[1]), radius) for cell in set(cells)}
    return tuple(rates[cell] for cell in cells)


def potential_constant(grid: Grid) -> Fraction:
    """`C`, the potential of the start: `V <= R <= rho + C / T` for every `T`, under ECE.

    Examples
    --------
    >>> round(float(potential_constant(Grid.midpoints(3))), 6)
    2.89964
    """
    return sum((1 / rate for rate in potential_rates(grid)), Fraction(0))


def _rate(point: mpq, coin: mpq, radius: mpq) -> Fraction:
    steps = ((coin, 1 - point), (1 - coin, point))
    length = int(mpq(2**_LENGTH_BITS) / mpq(_estimated_rate(steps, radius))) + 1
    while not _is_safe(mpq(2**_LENGTH_BITS, length), steps, radius):
        length += 1
    return Fraction(2**_LENGTH_BITS, length)


def _estimated_rate(steps: Sequence[tuple[mpq, mpq]], radius: mpq) -> mpfr:
    """Newton's method from above, on `log E h`, which is convex in `log lam`. A step is (chance, size)."""
    with gmpy2.context(precision=_PRECISION_BITS):
        rate = mpfr(min(2 * radius / sum(chance * size**2 for chance, size in steps), _HIGHEST_RATE))
        rounded = [(mpfr(chance), mpfr(size)) for chance, size in steps]
        while True:
            excess = slope = 0
            for chance, size in rounded:
                grown = gmpy2.expm1(exponent := rate * size)
                excess += chance * (grown - exponent)
                slope += chance * grown * exponent
            move = max(gmpy2.log(excess / (rate * radius)), 0) / (slope / excess - 1)
            rate *= gmpy2.exp(-move)
            # The error that is left is about the square of the last move.
            if move < 2.0**-_LENGTH_BITS:
                return rate


def _is_safe(rate: mpq, steps: Sequence[tuple[mpq, mpq]], radius: mpq) -> bool:
    """Whether `E h <= rho` is proven: the exponentials are rounded up, and the rest is exact."""
    excess = 0
    for chance, size in steps:
        exponent = rate * size
        excess += chance * (mpq(_UPWARD.expm1(mpfr(exponent, 0, _UPWARD))) - exponent)
    return bool(excess <= rate * radius)


class Potential(Greedy):
    """Each forecast's row depends on its own bias alone."""

    bits = _PLAY_BITS

    def __init__(self, game: CalibrationGame) -> None:
        super().__init__(game)
        self._lengths = [mpq(1 / rate) for rate in potential_rates(game.grid)]
        self._radius, self._constant = game.grid.radius, potential_constant(game.grid)
        self.guarantee = game.rules.measure.bound_from_ece(self.guarantee_after(game.horizon), game.horizon)
        if game.rules.scale * game.horizon < _LONGEST_LISTED:
            self.row_seconds = _LISTED_ROW_SECONDS

    def guarantee_after(self, rounds: int) -> Fraction:
        """A proven bound on the expected ECE after any number of rounds, against every adversary."""
        return self._radius + self._constant / rounds + ROUNDING_PER_ROUND

    def terms(self, x: int, bias: int) -> tuple[int, ...]:
        after = bias - self.rules.points[x]
        dry = self._potential(x, after)
        return dry - self._potential(x, bias), self._potential(x, after + self.rules.scale) - dry

    def float_rows(self, biases: Array) -> tuple[Array, Array]:
        reach = 1 << int(max(biases.max(), -biases.min())).bit_length()
        if reach > _LONGEST_LISTED:
            return super().float_rows(biases)
        places = biases + (2 * np.arange(len(biases))[:, np.newaxis] + 1) * reach
        dry, rise = self._listed_rows(reach)
        return dry.take(places), rise.take(places)

    @cached_property
    def _listed_rows(self) -> Callable[[int], tuple[Array, Array]]:
        """`float_rows` of the biases from `-reach` to just below `reach`."""
        size, rows_of = self.rules.dimension, super().float_rows
        return cache(lambda reach: rows_of(np.tile(np.arange(-reach, reach), (size, 1))))

    def _potential(self, x: int, bias: int) -> int:
        """`psi`, in units of `2^-64 / scale`."""
        size, length, scale = abs(bias), self._lengths[x], self.rules.scale
        tail = _NEAREST.mul(_NEAREST.exp(-size / (scale * length)), length)
        return (size << _PLAY_BITS) + scale * int(_NEAREST.rint(_NEAREST.mul_2exp(tail, _PLAY_BITS)))


def potential(game: CalibrationGame | MulticalibrationGame) -> Machine:
    """With groups it runs apart in each context, and no group's ECE passes the contexts' total."""
    if not isinstance(game, MulticalibrationGame):
        return Potential(game)
    each, contexts = Potential(game.plain), len(game.contexts)
    bound = each.guarantee_after(game.horizon) + (contexts - 1) * potential_constant(game.grid) / game.horizon
    guarantee = game.plain.rules.measure.bound_from_ece(bound, game.horizon)
    return PerContext(each, contexts).with_guarantee(guarantee)
