"""Reading a record from lists, NumPy arrays and pandas Series."""

import numbers
import reprlib
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import fraction_text, simple_fraction
from minimaxcal.records.record import Options, Record, RecordBuilder

_MOST_FRACTIONS = 1000


def read_sequences(columns: dict[str, Iterable[Any]], options: Options) -> Record:
    """Pair the sequences by position. They are in the order that `Options` gives, under their names."""
    rows = RecordBuilder("Position", options)
    lists = {name: _listed(values, name) for name, values in columns.items()}
    forecasts = lists["forecasts"]
    for name, values in lists.items():
        if len(values) != len(forecasts):
            raise InputError(
                f"There are {len(forecasts):,} forecasts and {len(values):,} {name}. "
                "Give one for each forecast."
            )
    for pair in combinations(columns, 2):
        _require_same_order(*(getattr(columns[name], "index", None) for name in pair), names=pair)
    texts = (
        _number_texts(values) if name in ("forecasts", "weights") else map(cell_text, values)
        for name, values in lists.items()
    )
    for position, cells in enumerate(zip(*texts, strict=True)):
        rows.add(position, cells)
    kinds = set(map(type, forecasts))
    return rows.finish(single=np.float32 in kinds and kinds.isdisjoint((float, np.float64, str)))


def cell_text(value: object) -> str:
    """A value as it prints: that is a float's shortest decimal, in the float's own precision."""
    if isinstance(value, float | str):
        return str(value)
    if isinstance(value, np.integer | np.bool_):
        value = int(value)
    if isinstance(value, int) and value in (0, 1):
        return "1" if value else "0"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None:
        return ""
    return fraction_text(value) if isinstance(value, numbers.Rational) else str(value)


def _number_texts(values: list[Any]) -> Iterable[str]:
    """A float such as 1 / 3 stands for its fraction, unless the column holds very many different values.

    Among those, some are that near a fraction by luck, and each would lengthen the common denominator.
    So are too many float32, even in a short column.
    """
    floats = {value for value in values if isinstance(value, float) and value == value}
    if len(floats) > _MOST_FRACTIONS:
        return map(cell_text, values)
    fractions = {
        str(x): str(simple) for x in floats if (simple := simple_fraction(x)) and simple != Fraction(str(x))
    }
    return (
        text if isinstance(value, str) else fractions.get(text, text)
        for value, text in zip(values, map(cell_text, values), strict=True)
    )


def _listed(values: Any, name: str) -> list[Any]:
    if hasattr(values, "__array__"):
        array = np.asanyarray(values)
        if array.shape[1:] == (1,):
            column = array if np.ma.isMaskedArray(array) else np.asarray(array)
            return _listed((values.iloc if hasattr(values, "iloc") else column)[:, 0], name)
        if array.ndim != 1:
            raise InputError(f"The {name} have shape {array.shape}. Give a single column.")
        # Nullable integers become floats in an array, and long labels would lose their last digits.
        if array.dtype.kind == "f" and getattr(getattr(values, "dtype", None), "kind", None) in ("i", "u"):
            return list(values)
        # `tolist` would widen a float32, and so turn its 0.1 into 0.10000000149011612.
        return list(array if array.dtype.kind == "f" and array.dtype != np.float64 else array.tolist())
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"The {name} must be a list, an array or a Series, not {reprlib.repr(values)}.")
    return list(values)


def _require_same_order(first: Any, second: Any, *, names: tuple[str, str]) -> None:
    """pandas pairs Series by label, so the same labels in another order are ambiguous."""
    labelled = hasattr(first, "equals") and hasattr(second, "equals")
    if labelled and not first.equals(second) and set(first) == set(second):
        raise InputError(
            f"The {names[0]} and the {names[1]} have the same index in different orders. "
            "Sort both by their index, or pass `.to_numpy()` to pair them by position."
        )
