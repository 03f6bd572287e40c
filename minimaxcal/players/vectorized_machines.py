"""A user's `StateMachine(..., vectorized=True)`, checked, as a form over arrays."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatRows, float_rows
from minimaxcal.core.users_code import runs_users_code
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.mix_arrays import as_array, fits_words, plain_mixes, spot_checked, wrong_shape
from minimaxcal.players.user_strategies import Role, StateMachine, UserMachine

# In this many of the first calls, a row is asked about again by itself.
_SPOT_CHECKS = 24


class VectorizedMachine(UserMachine):
    """Its state is its row: a word for each entry of the user's state, which for a float holds its bits."""

    # NumPy's overhead on arrays of one row.
    state_seconds = 1e-4
    expects_fraction = False

    def __init__(self, game: RepeatedGame, strategy: StateMachine, role: Role) -> None:
        super().__init__(game, strategy, role)
        start, self._spot_checks = strategy.start, _SPOT_CHECKS
        # A start such as [0, 0] takes the type that advance gives it, as it would in the user's own loop.
        self._dtype = start.dtype
        likeliest = np.argmax(self.checked_mixes(self._words(start[np.newaxis]), 0).rows, axis=1)
        other = np.zeros_like(likeliest)
        move = (likeliest, other) if role == "forecaster" else (other, likeliest)
        returned = self._following(start[np.newaxis].copy(), 0, *move).dtype
        # With a float or unsigned start, the common type would be a float, which rounds long integers.
        is_long = returned.kind in "iu" and returned.itemsize == 8 and _holds(returned, start)
        self._dtype = returned if is_long else np.result_type(start, returned)
        if not _holds(self._dtype, start):
            raise InputError(
                f"advance returns {returned} states, which would round start. Use one type for both."
            )
        self.start = tuple(self._words(start[np.newaxis])[0].tolist())

    def array_form(self) -> ArrayForm:
        return _Form(self)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        own, context = self._parts(state)
        return tuple(self.checked_advance(_rows(own), context, _rows(x), _rows(y))[0].tolist())

    def _given(self, own: Any, context: int | None) -> Any:
        return self._given_mixes(self._states(_rows(own)), context)[0]

    def _place(self, own: Any) -> str:
        return super()._place(self._states(_rows(own))[0].tolist())

    def checked_mixes(self, rows: Array, context: int | None) -> FloatRows:
        """Plain numbers are checked all at once, and anything unusual or doubtful row by row."""
        given = self._row_by_row("mix", lambda part: self._given_mixes(self._states(rows[part]), context))
        if (mixes := plain_mixes(given)) is not None:
            return FloatRows(mixes, given.dtype.kind != "f")
        pairs = zip(given, rows.tolist(), strict=True)
        return float_rows(self._checked(mix, own, context) for mix, own in pairs)

    def checked_advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        given = self._row_by_row(
            "advance", lambda part: self._following(self._states(rows[part]), context, xs[part], ys[part])
        )
        if given.dtype.kind == "f" and np.isnan(given.min()):
            own = rows[np.isnan(given).any(axis=1).argmax()].tolist()
            raise InputError(f"advance returned a NaN {self._place(own)}. A state must hold numbers.")
        if not _holds(self._dtype, given):
            raise InputError(
                f"advance returned {given.dtype} states that {self._dtype}, the type of the earlier ones, "
                f"cannot hold. Give start the type {given.dtype}, and return it in every round."
            )
        return self._words(given)

    @runs_users_code
    def _given_mixes(self, states: Array, context: int | None) -> Array:
        given = self._strategy.mix(states, *self._named(context))
        count, size = len(states), self._size(context)
        mixes = as_array(given)
        if mixes.shape != (count, size) and not (mixes.shape == (count,) and self._takes_scalar(context)):
            raise wrong_shape(self._role, mixes, count, size)
        return mixes

    @runs_users_code
    def _following(self, states: Array, context: int, xs: Array, ys: Array) -> Array:
        shape, forecasts = states.shape, xs.astype(np.int64) if self.sees_learner else None
        given = as_array(
            self._strategy.advance(states, *self._named(context), forecasts, ys.astype(np.int64))
        )
        if given.shape != shape or not fits_words(given):
            raise InputError(
                f"advance returned an array of shape {given.shape} and type {given.dtype}. Return whole "
                f"numbers or floats in the shape of its states, {shape}."
            )
        return given

    def _row_by_row(self, name: str, ask: Callable[[slice], Array]) -> Array:
        if self._spot_checks <= 0:
            return ask(slice(None))
        given = spot_checked(name, ask)
        self._spot_checks -= len(given) > 1
        return given

    def _words(self, states: Array) -> Array:
        if self._dtype.kind == "f":
            return np.add(states, 0.0, dtype=float, order="C").view(np.int64)  # the sum turns -0.0 into 0.0
        return states.astype(np.int64, order="C")

    def _states(self, rows: Array) -> Array:
        """A copy, to which the user's function may write."""
        return (rows.view(float) if self._dtype.kind == "f" else rows).astype(self._dtype)


class _Form(ArrayForm):
    seconds = 3e-7

    def __init__(self, machine: VectorizedMachine) -> None:
        self._machine = machine

    def mixes(self, rows: Array, context: int) -> Array:
        return self._noted(self._machine.checked_mixes(rows, context))

    def context_mixes(self, rows: Array) -> Array:
        return self._noted(self._machine.checked_mixes(rows, None))

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        return self._machine.checked_advance(rows, context, xs, ys)


def _rows(only: Any) -> Array:
    return np.array([only], dtype=np.int64)


def _holds(dtype: np.dtype[Any], states: Array) -> bool:
    """Whether that type keeps these states as they are."""
    if dtype == states.dtype:
        return True
    with np.errstate(all="ignore"):
        kept = states.astype(dtype)
        if dtype.kind == "f" and states.dtype.kind in "iu":  # NumPy would compare these in floats
            return bool(abs(kept).max() < 2.0 ** (np.finfo(dtype).nmant + 1))
    return bool((kept == states).all())
