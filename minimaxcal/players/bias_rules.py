"""A user's forecaster that reads only the biases and the round."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix, float_rows
from minimaxcal.core.rationals import nearest_float, read_number
from minimaxcal.core.users_code import runs_users_code, takes_arguments
from minimaxcal.games.calibration import require_calibration
from minimaxcal.games.grid import require_listed_order
from minimaxcal.players.array_forms import BiasForm
from minimaxcal.players.machine import Machine
from minimaxcal.players.mix_arrays import as_array, plain_mixes, spot_checked, wrong_shape
from minimaxcal.players.user_strategies import BadMixError, Role, read_mix

# Floats hold the whole numbers below this, so that dividing two of them rounds only once.
_LARGEST_WHOLE = 2**53
# NumPy adds up a row that is shorter than this in the same order, whichever way the array is stored.
_SHORTEST_REORDERED_SUM = 8


@dataclass(frozen=True)
class BiasRule:
    """A forecaster that reads only the biases and the round, so that its worst case reaches long games.

    A forecast's bias is the sum of outcome minus forecast, over the rounds in which it was announced.

    Parameters
    ----------
    mix : function
        ``mix(biases, t)`` takes an array with a row for each of many states, and the number of rounds
        played. A row holds each forecast's bias, as the nearest float. It returns a row of probabilities
        over the grid for each, also for biases that its own play never leads to.
    clip : number, optional
        `mix` is given each bias cut to ``[-clip, clip]``. A smaller one leaves fewer states to visit.

    Examples
    --------
    Announce the forecast whose bias is nearest to 0:

    >>> import numpy as np
    >>> import minimaxcal as mc
    >>> least = mc.BiasRule(lambda biases, t: np.eye(2)[abs(biases).argmin(axis=1)])
    >>> print(mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(2), 8), least))
    0.750000000000
    """

    mix: Callable[[Array, int], Any]
    _: KW_ONLY
    clip: float | Fraction | str | None = None

    def __post_init__(self) -> None:
        if not takes_arguments(self.mix, 2):
            raise InputError(
                "A BiasRule needs a function mix(biases, t), of the biases and the rounds played."
            )
        if self.clip is not None:
            clip = nearest_float(read_number(self.clip, "clip"))
            if not 0 < clip < math.inf:
                raise InputError(f"clip must be above 0, not {self.clip}. Leave it out to cut no bias.")
            object.__setattr__(self, "clip", clip)


class BiasRuleMachine(Machine):
    """Its state is the biases, times the grid's common denominator, and then the rounds played."""

    # NumPy's overhead on arrays of one row.
    state_seconds = 5e-5

    def __init__(self, game: object, rule: BiasRule, role: Role) -> None:
        if role != "forecaster":
            raise InputError("A BiasRule is a forecaster, and was given as the adversary.")
        self.rules = require_calibration(game, "A BiasRule").rules
        require_listed_order(self.rules.grid, "a BiasRule's biases and probabilities")
        self._mix, self.clip = rule.mix, None if rule.clip is None else float(rule.clip)
        self.start = (0,) * (self.rules.dimension + 1)
        self._fits_floats = self.rules.scale * self.rules.horizon < _LARGEST_WHOLE
        self._prepared: dict[Hashable, Array] = {}

    def bias_form(self) -> BiasForm | None:
        return _RuleForm(self) if self._fits_floats else None

    def prepare(self, states: Sequence[Any]) -> None:
        self._prepared = dict(zip(states, self._rows_for(states).copy(), strict=True))

    def mix(self, state: Any) -> Mix:
        row = self._prepared[state] if state in self._prepared else self._rows_for([state])[0]
        return self.checked(row, state[:-1], state[-1])

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        bias = state[x] + y * self.rules.scale - self.rules.points[x]
        return (*state[:x], bias, *state[x + 1 : -1], state[-1] + 1)

    def rows_at(self, biases: Array, t: int) -> Array:
        """What the rule returns for whole `biases[forecast, state]`. Only its shape is checked."""
        return spot_checked("mix", lambda part: self._ask(self._shown(biases[:, part]), t))

    def checked(self, row: Array, biases: Sequence[int], t: int) -> Mix:
        try:
            return read_mix(row, len(biases))
        except InputError as fault:
            shown = self._shown(np.array([biases], dtype=object).T)[0].tolist()
            raise BadMixError(
                "forecaster", str(fault).rstrip("."), f"at t = {t}, for the biases {shown},"
            ) from None

    def _rows_for(self, states: Sequence[Any]) -> Array:
        columns = np.array(states, dtype=np.int64 if self._fits_floats else object).T
        return self.rows_at(columns[:-1], states[0][-1])

    def _shown(self, biases: Array) -> Array:
        """The rule's own copy. Storing it by column is several times faster, where that changes no sum."""
        order: Any = "F" if len(biases) < _SHORTEST_REORDERED_SUM else "C"
        shown = np.asarray(biases.T / self.rules.scale, dtype=float, order=order)
        return shown if self.clip is None else np.clip(shown, -self.clip, self.clip, out=shown)

    @runs_users_code
    def _ask(self, shown: Array, t: int) -> Array:
        count, size = shown.shape
        given = as_array(self._mix(shown, t))
        if given.shape != (count, size):
            raise wrong_shape("forecaster", given, count, size)
        return given


class _RuleForm(BiasForm):
    seconds = 3e-7

    def __init__(self, machine: BiasRuleMachine) -> None:
        self._machine, self._points = machine, np.array(machine.rules.points)
        self.clip = None if machine.clip is None else Fraction(machine.clip)
        self.mix_seconds = 2e-8 * len(self._points)

    def mixes(self, rows: Array, context: int) -> Array:
        mixes = np.empty((len(rows), len(self._points)))
        for t in np.unique(rows[:, -1]).tolist():
            now = rows[:, -1] == t
            mixes[now] = self.mixes_at(rows[now, :-1].T, t).T
        return mixes

    def mixes_at(self, biases: Array, t: int) -> Array:
        given = self._machine.rows_at(biases, t)
        if (mixes := plain_mixes(given)) is not None:
            self.exact &= given.dtype.kind != "f"
            return mixes.T
        columns = np.empty(biases.shape)
        for j, (row, own) in enumerate(zip(given, biases.T.tolist(), strict=True)):
            check_budget("Asking the forecaster")
            (columns[:, j],) = self._noted(float_rows([self._machine.checked(row, own, t)]))
        return columns

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        following = rows.copy()
        following[np.arange(len(rows)), xs] += ys * self._machine.rules.scale - self._points[xs]
        following[:, -1] += 1
        return following
