"""Checks on what a user's function returns for many states at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.errors import InputError
from minimaxcal.players.user_strategies import TOTAL_TOLERANCE, BadMixError

# A spot check asks again about the last state, and about half this many of the first ones.
_SAMPLED_ROWS = 64


def as_array(given: Any) -> Array:
    try:
        return np.asarray(given)
    except ValueError:  # rows of different lengths
        return np.asarray(given, dtype=object)


def fits_words(array: Array) -> bool:
    return array.dtype.kind in "biuf" and array.itemsize <= 8


def wrong_shape(role: str, given: Array, count: int, size: int) -> BadMixError:
    fault = f"their shape is {given.shape}; return {(count, size)}, a row for each state"
    return BadMixError(role, fault, f"for {count:,} state{'s' * (count > 1)}")


def plain_mixes(given: Array) -> Array | None:
    """The rows as floats that sum to 1, stored by column; None unless all are plainly valid.

    One number for a state is its probability of outcome 1.
    """
    if not fits_words(given):
        return None
    columns = given.T.astype(float, order="C")
    if given.ndim == 1:
        columns = np.array([1 - columns, columns])
    with np.errstate(all="ignore"):
        totals = columns.sum(axis=0)
        gap = max(totals.max() - 1, 1 - totals.min())
    if not (columns.min() >= 0 and gap < max(TOTAL_TOLERANCE / 2, _epsilon(given) * 2)):
        return None
    if gap:
        columns /= totals
    return columns.T


def spot_checked(name: str, ask: Callable[[slice], Array]) -> Array:
    """The answer for all rows. A slip such as a sum with no axis lets one row change another's."""
    given = ask(slice(None))
    if len(given) > 1 and fits_words(given):
        given, slack = given.copy(order="K"), max(1e-9, 16 * _epsilon(given))
        for part in slice(-1, None), slice(0, len(given) // 2, len(given) // _SAMPLED_ROWS + 1):
            again = ask(part).astype(float)
            same = np.isclose(again, given[part], rtol=slack, atol=slack, equal_nan=True)
            if not same.all():
                row = np.argwhere(~same)[0, 0]
                raise InputError(
                    f"{name} gave {given[part][row].tolist()} for a state among others, and "
                    f"{again[row].tolist()} for the same state among fewer. Each row of its answer must "
                    "depend on that row's state alone."
                )
    return given


def _epsilon(array: Array) -> float:
    return float(np.finfo(array.dtype).eps) if array.dtype.kind == "f" else 0.0
