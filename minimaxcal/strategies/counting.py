"""What the forecasters that count share: cells, their overshoots, and hedging between two of them."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine

# Below this, a count times the unit is a whole number that a float holds.
_LARGEST_UNIT = 2**33


class Counting(Machine):
    """The state is the uses of each forecast, followed by the ones of each."""

    anytime = True
    is_predictable = True

    def __init__(self, game: CalibrationGame) -> None:
        self._size = len(game.grid)
        self._points = game.rules.points
        # The cell of forecast i runs from _lows[i] to _highs[i], in units of 1 / _one.
        self._one = 2 * game.rules.scale
        borders = [left + right for left, right in pairwise(self._points)]
        self._lows, self._highs = [0, *borders], [*borders, self._one]
        self.start = (0,) * (2 * self._size)
        self.guarantee = game.rules.measure.bound_from_ece(self._bound(game), game.horizon)

    @abstractmethod
    def _bound(self, game: CalibrationGame) -> Fraction:
        """A bound on the expected ECE."""

    def _overshoots(self, state: Sequence[int]) -> list[int]:
        """For each cell, its excess, or minus its deficit, or 0 if its frequency of ones lies inside it."""
        overshoots = []
        for uses, ones, low, high in zip(state, state[self._size :], self._lows, self._highs, strict=False):
            excess, deficit = self._one * ones - uses * high, uses * low - self._one * ones
            overshoots.append(excess if excess > 0 else -deficit if deficit > 0 else 0)
        return overshoots


class Hedging(Counting):
    """Play the lowest cell that holds its own frequency, or else hedge across the lowest change of sign."""

    # Whether an overshoot is divided by its cell's count before two are weighed against each other.
    _per_use = False
    state_seconds = 6e-6

    def mix(self, state: Any) -> Mix:
        overshoots = self._overshoots(state)
        if 0 in overshoots:
            return pure_mix(overshoots.index(0), self._size)
        upper = next((i for i, overshoot in enumerate(overshoots) if overshoot < 0), self._size)
        if upper in (0, self._size):
            return pure_mix(max(upper - 1, 0), self._size)
        excess, deficit = overshoots[upper - 1], -overshoots[upper]
        if self._per_use:
            excess, deficit = excess * state[upper], deficit * state[upper - 1]
        mix = [0] * self._size
        mix[upper - 1], mix[upper] = mpq(deficit, excess + deficit), mpq(excess, excess + deficit)
        return mix

    def array_form(self) -> ArrayForm | None:
        fits = self._one < _LARGEST_UNIT
        return _HedgingForm(self._one, self._lows, self._highs, self._per_use) if fits else None

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        following = list(state)
        following[x] += 1
        following[self._size + x] += y
        return tuple(following)


class _HedgingForm(ArrayForm):
    def __init__(self, one: int, lows: list[int], highs: list[int], per_use: bool) -> None:
        self._one, self._lows, self._highs, self._per_use = one, lows, highs, per_use
        self._size = len(lows)
        self.seconds = 1e-7 * self._size

    def mixes(self, rows: Array, context: int) -> Array:
        uses, ones, every = rows[:, : self._size], self._one * rows[:, self._size :], np.arange(len(rows))
        overshoots = ones - np.clip(ones, uses * self._lows, uses * self._highs)
        inside, short = overshoots == 0, overshoots < 0
        upper = np.where(short.any(axis=1), short.argmax(axis=1), self._size)
        lower, upper = np.maximum(upper - 1, 0), np.minimum(upper, self._size - 1)
        lower, upper = np.where(inside.any(axis=1), inside.argmax(axis=1), [lower, upper])
        sizes = np.maximum(np.abs(overshoots), 1) / (np.maximum(uses, 1) if self._per_use else 1)
        excess, deficit = sizes[every, lower], sizes[every, upper]
        mixes = np.zeros(uses.shape)
        mixes[every, lower] = deficit / (excess + deficit)
        mixes[every, upper] += excess / (excess + deficit)
        return mixes

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        following, every = rows.copy(), np.arange(len(rows))
        following[every, xs] += 1
        following[every, self._size + xs] += ys
        return following
