"""The calibration game with no grid, in which any number in [0, 1] may be forecast."""

import math
import numbers
import reprlib
from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational, read_number, simple_fraction, to_fraction
from minimaxcal.games.grid import grid_needed
from minimaxcal.games.measures.measure import Measure, Tally
from minimaxcal.games.repeated import Changes, Rules

# By a float's size in bytes, how far rounding alone may have moved it. Size 0 stands for an exact number.
_NOISE = {0: 0, 2: 2.0**-10, 4: 2.0**-22, 8: 1e-13}
_SIZES = max(_NOISE) + 1
_REMEMBERED = 2**16
# Past this, a final state's whole numbers are weighed against the limit on memory.
_SMALL_BYTES = 10**7


def numbered(forecast: Any) -> int:
    """A forecast as a move's `x`. The fractions are counted by denominator: 0/1, 1/1, 0/2, 1/2, 2/2, 0/3...

    A float stands for its `simple_fraction` if it has one, as in a grid. If not, `x` holds its size too.
    """
    if getattr(forecast, "ndim", None) == 0 and hasattr(forecast, "dtype"):
        forecast = forecast[()]
    size, point = 0, forecast
    if type(forecast) is not Fraction:
        is_float = isinstance(forecast, numbers.Real) and not isinstance(forecast, numbers.Rational)
        if is_float and 0 < forecast < 1 and simple_fraction(forecast) is None:
            size, point = min(getattr(forecast, "itemsize", 8), 8), Fraction(float(forecast))
        else:
            point = read_number(forecast, "A forecast")
    top, bottom = point.numerator, point.denominator
    if not 0 <= top <= bottom:
        raise InputError(f"A forecast must be from 0 to 1, not {reprlib.repr(str(forecast))[1:-1]}.")
    return int((bottom * (bottom + 1) // 2 + top - 1) * _SIZES + size)


def is_rounded(x: int) -> bool:
    """Whether it was given as a float that stands for no simple fraction."""
    return x % _SIZES > 0


@lru_cache(_REMEMBERED)
def forecast_of(x: int) -> Fraction:
    count = x // _SIZES + 1
    bottom = (math.isqrt(8 * count + 1) - 1) // 2
    return Fraction(count - bottom * (bottom + 1) // 2, bottom)


@lru_cache(_REMEMBERED)
def _point(x: int) -> Rational:
    return mpq(forecast_of(x))


class GridFreeRules(Rules):
    """A *level* is a forecast that has been used. A state has each one's `x`, rounds and ones, in order."""

    any_forecast = True
    # A forecaster's mix names its own forecasts, and no solver can list them.
    shape = (1, 2)

    def __init__(self, horizon: int, measure: Measure) -> None:
        self.horizon, self.measure, self.label = horizon, measure, f"no grid, T = {horizon}"

    @property
    def start(self) -> Any:
        return ()

    @property
    def running_sum(self) -> Any:
        return None

    def changes(self, x: int, y: int, c: int = 0) -> Changes:
        raise grid_needed("This")

    def action(self, x: int) -> Fraction:
        return forecast_of(x)

    def index(self, action: object) -> int:
        return numbered(action)

    def after(self, state: Any, move: Move) -> Any:
        x, y = move
        place = bisect_left(state, point := _point(x), key=lambda level: _point(level[0]))
        if place < len(state) and _point((level := state[place])[0]) == point:
            return (*state[:place], (level[0], level[1] + 1, level[2] + y), *state[place + 1 :])
        for near, _, _ in state[max(place - 1, 0) : place + 1]:
            if (size := near % _SIZES) or is_rounded(x):
                _require_apart(near, x, max(_NOISE[size], _NOISE[x % _SIZES]))
        return (*state[:place], (x, 1, y), *state[place:])

    def total(self, state: Any, rounds: int | None = None) -> Rational | float:
        check_budget("Computing the measure")
        if self.measure.settles_signs:  # which needs no common denominator
            return sum([abs(ones - uses * _point(x)) for x, uses, ones in state])
        forecasts = [forecast_of(x) for x, _, _ in state]
        scale = math.lcm(*(forecast.denominator for forecast in forecasts))
        if (size := len(state) * scale.bit_length() / 4) > _SMALL_BYTES:
            Budget.of().require(f"The measure of {len(state):,} distinct forecasts", "Lower T.", memory=size)
        points = [forecast.numerator * (scale // forecast.denominator) for forecast in forecasts]
        biases = [ones * scale - uses * point for point, (_, uses, ones) in zip(points, state, strict=True)]
        counts = [uses for _, uses, _ in state] * self.measure.counts
        return self.measure.evaluate(Tally(scale, points, biases, counts, rounds or self.horizon))

    def unscaled(self, state: Any) -> tuple[Fraction, ...]:
        return tuple(to_fraction(ones - uses * _point(x)) for x, uses, ones in state)


def _require_apart(earlier: int, later: int, noise: float) -> None:
    if abs(_point(earlier) - _point(later)) <= noise:
        raise InputError(
            f"The forecasts {_shown(earlier)} and {_shown(later)} differ by no more than rounding, and would "
            "count as two levels, each with its own bias. Compute forecasts as Fractions, or round them, as "
            "in round(forecast, 9)."
        )


def _shown(x: int) -> str:
    return repr(float(forecast_of(x))) + f" ({forecast_of(x)})" * (not is_rounded(x))
