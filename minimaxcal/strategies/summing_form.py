"""The form over arrays of a forecaster whose state is the sum of the payoffs so far."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minimaxcal.core.arrays import SAFE_INTEGER, Array, distinct_rows, floats
from minimaxcal.core.budget import check_budget
from minimaxcal.games.repeated import Rules
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine

# Steps below this can be summed for a million rounds in 64 bits.
_LARGEST_STEP = 2**42
_MOST_ENTRIES = 10**7
# A shortcut repays NumPy's overhead from this many rows on, and is about this many times faster than asking.
_FEWEST_ROWS = 50
_SHORTCUT_SPEED = 10

# The mixes of many sums at once, with NaN for those that the machine must be asked about.
Shortcut = Callable[[Array], Array]


def summing_form(
    machine: Machine,
    rules: Rules,
    *,
    unit: int = 1,
    saturation: int = 2**128,
    shortcut: Shortcut | None = None,
) -> ArrayForm | None:
    """The machine holds the sum times `unit`. Past `saturation`, it reads only an entry's sign."""
    size, shape = rules.dimension, (len(rules.contexts) or 1, *rules.shape)
    if rules.step_norm * rules.scale >= _LARGEST_STEP or size * np.prod(shape) > _MOST_ENTRIES:
        return None
    steps = np.array([rules.step(*move)[:size] for move in rules.every_move], dtype=np.int64)
    edge = min(saturation // unit + 1, SAFE_INTEGER)
    return SummingForm(machine, steps.reshape(*shape, size), unit, edge, bool(rules.contexts), shortcut)


class SummingForm(ArrayForm):
    """`steps` is `[context, x, y, coordinate]`. Each sum, clipped to `edge`, is asked about once."""

    def __init__(
        self,
        machine: Machine,
        steps: Array,
        unit: int,
        edge: int,
        has_contexts: bool,
        shortcut: Shortcut | None = None,
    ) -> None:
        self._machine, self._steps, self._unit, self._edge = machine, steps, unit, edge
        self._has_contexts, self._shortcut = has_contexts, shortcut
        self._known: list[dict[tuple[int, ...], list[float]]] = [{} for _ in steps]
        # A sum comes up again in later rounds, and all the more if it is clipped.
        self.seconds = machine.state_seconds / (4 if edge == SAFE_INTEGER else 20)

    def row(self, state: Any) -> tuple[int, ...]:
        return tuple(total // self._unit for total in state)

    def mixes(self, rows: Array, context: int) -> Array:
        if not self._shortcut or len(rows) < _FEWEST_ROWS:
            return self._asked_mixes(rows, context)
        mixes = self._shortcut(rows)
        self.asked += len(rows) // _SHORTCUT_SPEED
        if (unclear := np.isnan(mixes[:, 0])).any():
            mixes[unclear] = self._asked_mixes(rows[unclear], context)
        return mixes

    def _asked_mixes(self, rows: Array, context: int) -> Array:
        distinct, places = distinct_rows(np.clip(rows, -self._edge, self._edge))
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
