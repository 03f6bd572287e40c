"""Forecasters that play the one-round game on a potential, in whole numbers."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array
from minimaxcal.core.matrix_game import peak
from minimaxcal.core.mixes import Mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.summing_form import summing_form

_CACHED_BIASES = 100_000
# Trying every pair of forecasts over arrays pays up to about this many.
_MOST_PAIRED_FORECASTS = 16
# Two mixes whose payments in floats are this close, as a share of the entries, are told apart exactly.
_TIE_SHARE = 2.0**-46

# What a forecast adds to the potential after outcome 0, and how much more it adds after outcome 1.
Row = tuple[Any, Any]


class Greedy(Machine):
    """Plays the mix that adds least to the potential against the worse outcome, in multiples of `2^-bits`.

    The state is the biases, times the grid's common denominator.
    """

    anytime = is_predictable = True
    bits: int

    def __init__(self, game: CalibrationGame) -> None:
        self.rules, self.start = game.rules, (0,) * len(game.grid)

    @abstractmethod
    def terms(self, x: int, bias: int) -> tuple[int, ...]:
        """What the rows need to know of one forecast's bias."""

    def rows(self, terms: Sequence[Any]) -> Sequence[Row]:
        """From each forecast's terms: whole numbers, or arrays of them. By default those are its row."""
        return terms

    @cached_property
    def known_terms(self) -> Callable[[int, int], tuple[int, ...]]:
        return lru_cache(_CACHED_BIASES)(self.terms)

    def mix(self, state: Any) -> Mix:
        return lowest_mix(self.rows(list(map(self.known_terms, range(len(state)), state))), self.bits)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return (*state[:x], state[x] + y * self.rules.scale - self.rules.points[x], *state[x + 1 :])

    def array_form(self) -> ArrayForm | None:
        few = self.rules.dimension <= _MOST_PAIRED_FORECASTS
        return summing_form(self, self.rules, shortcut=self._clear_mixes if few else None)

    def _clear_mixes(self, states: Array) -> Array:
        """`mix` of many states. Floats pick the forecast or the pair, and leave NaN where it is close."""
        columns = (np.unique(biases, return_inverse=True) for biases in states.T)
        terms = [
            np.array([self.known_terms(x, bias) for bias in distinct.tolist()], dtype=object)[places].T
            for x, (distinct, places) in enumerate(columns)
        ]
        dry, rise = np.array(self.rows(terms)).transpose(1, 0, 2)
        a, b = dry.astype(float), rise.astype(float)
        (lows, highs), every = np.triu_indices(len(dry)), np.arange(len(states))
        with np.errstate(all="ignore"):
            crossings = a[lows] + b[lows] / (b[lows] - b[highs]) * (a[highs] - a[lows])
        payments = np.where(b[lows] * b[highs] < 0, crossings, np.inf)
        payments[lows == highs] = np.maximum(a, a + b)
        best = payments.argmin(axis=0)
        pair = np.array([lows[best], highs[best]])
        rising, falling = np.where(b[pair[0], every] > 0, pair, pair[::-1])
        # A lone forecast is paired with itself, at any odds.
        up, down = (np.where(rising == falling, 1, abs(rise[x, every])) for x in (rising, falling))
        mixes, share = np.zeros(states.shape), (down << self.bits) // (up + down)
        mixes[every, rising] = share.astype(float)
        mixes[every, falling] += ((1 << self.bits) - share).astype(float)
        close = payments <= payments[best, every] + _TIE_SHARE * (abs(a) + abs(b)).max(axis=0)
        mixes[close.sum(axis=0) > 1] = np.nan
        return np.ldexp(mixes, -self.bits)


def lowest_mix(rows: Sequence[Row], bits: int) -> Mix:
    """The mix that adds least against the worse outcome, in multiples of `2^-bits`."""
    *_, rising, falling = peak(rows)
    mix = [0] * len(rows)
    if rising == falling:
        mix[rising] = 1
    else:
        up, down = rows[rising][1], -rows[falling][1]
        mix[rising] = mpq((down << bits) // (up + down), 1 << bits)
        mix[falling] = 1 - mix[rising]
    return mix
