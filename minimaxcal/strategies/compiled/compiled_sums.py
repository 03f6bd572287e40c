"""The form over arrays of a forecaster that hands over a compiled mix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array, distinct_rows, floats
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.games.repeated import Rules
from minimaxcal.players.array_forms import ArrayForm, LopsidedError
from minimaxcal.players.machine import Machine
from minimaxcal.runtime.vector_widths import LANES
from minimaxcal.strategies.dyadic import UNIT

# Up to this, floats hold a state exactly, and its products with the grid's points too.
_LARGEST_WHOLE = 2.0**52


def sums_are_exact_in_floats(rules: Rules) -> bool:
    return rules.grid is not None and UNIT * rules.scale * rules.horizon <= _LARGEST_WHOLE


@dataclass
class CompiledSums(ArrayForm):
    """For a forecaster whose mixes are in multiples of 2^-32, and whose state sums them.

    After outcome `y`, entry `c` of the state gains `gains[y][c]` for each 2^-32 of probability on forecast
    `c % N`. A row holds the bits of those whole numbers as floats, and arrays of rows are stored by column.
    """

    machine: Machine
    rules: Rules
    gains: Sequence[Sequence[int]]
    # `solve(states, points, scale, mixes, doubts)` fills the last two, as shares.py describes.
    solve: Callable[[Array, Array, float, Array, Array], None]
    seconds: float
    # Past this in size, only the sign of an entry matters to the mix.
    saturation: float = math.inf
    # Negating and reversing a state reverses its mix, except perhaps where `solve` is in doubt.
    mirrors: bool = False
    checks_mirror: bool = False

    thread_safe = True

    def __post_init__(self) -> None:
        self._points, self._gains = np.array(self.rules.points, float), np.array(self.gains, float) * UNIT

    def row(self, state: Any) -> tuple[int, ...]:
        return tuple(np.array(state, dtype=float).view(np.int64).tolist())

    def mixes(self, rows: Array, context: int) -> Array:
        count, states = (
            len(rows),
            _columns(rows if len(rows) >= LANES else rows[np.arange(LANES) % len(rows)]),
        )
        mixes, doubts = np.empty((len(self._points), states.shape[1])), np.empty(states.shape[1])
        self.solve(states, self._points, float(self.rules.scale), mixes, doubts)
        # Only a forecaster that plays past its own horizon can outgrow the floats.
        if self.machine.anytime and (largest := states.max()) * self.rules.scale > _LARGEST_WHOLE:
            if largest > _LARGEST_WHOLE:
                raise OutOfReachError("This forecaster's sums have grown too long for floats. Lower T.")
            doubts[:] = 1
        if len(doubtful := np.flatnonzero(doubts[:count] > 0)):
            distinct, places = distinct_rows(
                states[:, doubtful].T.clip(-self.saturation, self.saturation).astype(int)
            )
            mixes[:, doubtful] = np.array([self._exact(tuple(row)) for row in distinct.tolist()])[places].T
        return mixes.T[:count]

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        shares = np.tile(self.mixes(rows, context), rows.shape[1] // len(self._points))
        following: Array = rows.view(float) + shares * self._gains[ys]
        return following.view(np.int64)

    def branches(self, rows: Array, mixes: Array, chosen: Array) -> Array:
        from minimaxcal.strategies.compiled.shares import branch

        following = np.empty((rows.shape[1], 2 * len(chosen)))
        branch(_columns(rows), np.ascontiguousarray(mixes.T), chosen, self._gains, following)
        return following.view(np.int64).T

    def mirrored(self) -> ArrayForm | None:
        return replace(self, checks_mirror=True) if self.mirrors else None

    def _exact(self, state: tuple[int, ...]) -> list[float]:
        check_budget("Asking the forecaster")
        self.asked += 1
        mix = list(self.machine.mix(state))
        if self.checks_mirror and list(self.machine.mix(tuple(-entry for entry in state[::-1]))) != mix[::-1]:
            raise LopsidedError
        return floats(mix)


def _columns(rows: Array) -> Array:
    return np.ascontiguousarray(rows.T).view(float)
