"""The form over arrays of a forecaster whose state is the sum of the payoffs so far."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal.core.arrays import SAFE_INTEGER, Array, distinct_rows, floats
from minimaxcal.core.budget import check_budget
from minimaxcal.games.repeated import Rules
from minimaxcal.players.array_forms import ArrayForm, BiasForm
from minimaxcal.players.machine import Machine

# Steps below this can be summed for a million rounds in 64 bits.
_LARGEST_STEP = 2**42
_MOST_ENTRIES = 10**7
# A shortcut repays its overhead from this many states on, and is at least this many times faster than asking.
_FEWEST_STATES = 50
_SHORTCUT_SPEED = 10

# `shortcut(biases, mixes, doubts)` fills the last two. The first two are `[forecast, state]`, and a state
# whose mix rounding may have changed gets a doubt of 1.
Shortcut = Callable[[Array, Array, Array], None]


def summing_form(
    machine: Machine, rules: Rules, *, unit: int = 1, saturation: int = 2**128
) -> "SummingForm | None":
    """The machine holds the sum times `unit`. Past `saturation`, it reads only an entry's sign."""
    size, shape = rules.dimension, (len(rules.contexts) or 1, *rules.shape)
    if rules.step_norm * rules.scale >= _LARGEST_STEP or size * np.prod(shape) > _MOST_ENTRIES:
        return None
    steps = np.array([rules.step(*move)[:size] for move in rules.every_move], dtype=np.int64)
    edge = min(saturation // unit + 1, SAFE_INTEGER)
    return SummingForm(machine, steps.reshape(*shape, size), unit, edge, bool(rules.contexts))


class SummingForm(ArrayForm):
    """`steps` is `[context, x, y, coordinate]`. Each sum, clipped to `edge`, is asked about once."""

    def __init__(self, machine: Machine, steps: Array, unit: int, edge: int, has_contexts: bool) -> None:
        self._machine, self._steps, self._unit, self.edge = machine, steps, unit, edge
        self._has_contexts = has_contexts
        self._known: list[dict[tuple[int, ...], list[float]]] = [{} for _ in steps]
        # A sum comes up again in later rounds, and all the more if it is clipped.
        self.seconds = machine.state_seconds / (4 if edge == SAFE_INTEGER else 20)

    def row(self, state: Any) -> tuple[int, ...]:
        return tuple(total // self._unit for total in state)

    def mixes(self, rows: Array, context: int) -> Array:
        distinct, places = distinct_rows(np.clip(rows, -self.edge, self.edge))
        known, wanted = self._known[context], list(map(tuple, distinct.tolist()))
        for sums in wanted:
            if sums not in known:
                check_budget("Asking the forecaster")
                self.asked += 1
                state = tuple(total * self._unit for total in sums)
                shown = self._machine.shown(state, context) if self._has_contexts else state
                known[sums] = floats(self._machine.mix(shown))
        return np.array([known[sums] for sums in wanted])[places]

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        return np.add(rows, self._steps[context, xs, ys])  # type: ignore[no-any-return]


class ShortcutForm(BiasForm):
    """For sums that are the biases. Floats find most mixes, and the doubtful ones are left to `exact`."""

    thread_safe = True

    def __init__(self, exact: SummingForm, scale: int, shortcut: Shortcut, mix_seconds: float) -> None:
        self._exact, self._shortcut, self._seen = exact, shortcut, 0
        self.seconds, self.mix_seconds = exact.seconds, mix_seconds
        self.clip = Fraction(exact.edge, scale) if exact.edge < SAFE_INTEGER else None

    def row(self, state: Any) -> tuple[int, ...]:
        return self._exact.row(state)

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        return self._exact.advance(rows, context, xs, ys)

    def mixes(self, rows: Array, context: int) -> Array:
        return self.mixes_at(np.ascontiguousarray(rows.T), 0).T

    def mixes_at(self, biases: Array, t: int) -> Array:
        mixes, doubts = np.empty(biases.shape), np.ones(biases.shape[1])
        if len(doubts) >= _FEWEST_STATES:
            self._shortcut(biases, mixes, doubts)
            self._seen += len(doubts) // _SHORTCUT_SPEED
        if len(doubtful := np.flatnonzero(doubts > 0)):
            mixes[:, doubtful] = self._exact.mixes(biases.take(doubtful, axis=1).T, 0).T
        self.asked = self._exact.asked + self._seen
        return mixes
