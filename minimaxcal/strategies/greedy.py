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
from minimaxcal.players.array_forms import ArrayForm, BiasForm
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.summing_form import ShortcutForm, summing_form

_CACHED_BIASES = 100_000
# Trying every pair of forecasts over arrays pays up to about this many.
_MOST_PAIRED_FORECASTS = 16

# What a forecast adds to the potential after outcome 0, and how much more it adds after outcome 1.
Row = tuple[Any, Any]


class Greedy(Machine):
    """Plays the mix that adds least to the potential against the worse outcome, in multiples of `2^-bits`.

    The state is the biases, times the grid's common denominator.
    """

    anytime = is_predictable = True
    bits: int
    # About what `float_rows` takes for one forecast in one state.
    row_seconds = 3e-7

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

    def float_rows(self, biases: Array) -> tuple[Array, Array]:
        """Both entries of many states' rows, each rounded once. All three arrays are `[forecast, state]`."""
        columns = (np.unique(own, return_inverse=True) for own in biases)
        terms = [
            np.array([self.known_terms(x, bias) for bias in distinct.tolist()], dtype=object)[places].T
            for x, (distinct, places) in enumerate(columns)
        ]
        dry, rise = np.array(self.rows(terms)).transpose(1, 0, 2).astype(float, order="C")
        return dry, rise

    def array_form(self) -> ArrayForm | None:
        return self.bias_form() or summing_form(self, self.rules)

    def bias_form(self) -> BiasForm | None:
        size = self.rules.dimension
        exact = summing_form(self, self.rules) if size <= _MOST_PAIRED_FORECASTS else None
        if exact is None:
            return None
        return ShortcutForm(exact, self.rules.scale, self._float_mixes, size * self.row_seconds)

    def _float_mixes(self, biases: Array, mixes: Array, doubts: Array) -> None:
        from minimaxcal.strategies.compiled.lowest_mixes import lowest_mixes

        lowest_mixes(*self.float_rows(biases), mixes, doubts)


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
