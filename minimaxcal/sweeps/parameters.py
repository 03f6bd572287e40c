"""The parameters of a sweep: their names, their values, and the text that stands for each value."""

import re
import reprlib
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import read_count, read_number
from minimaxcal.core.tables import printable
from minimaxcal.sweeps.columns import is_ours

MAX_ROWS = 100_000
TOO_MANY = f"A sweep holds at most {MAX_ROWS:,} games. Narrow the ranges, or give a step, as in 10:1000:10."

Counts = int | str | Iterable[int]
# Each parameter's values, by their texts.
Parameters = Mapping[str, Mapping[str, object]]
# One game of a sweep: the text of each parameter's value.
Point = tuple[str, ...]

_MAX_LABEL_CHARACTERS = 60
_MAX_VALUE_CHARACTERS = 1000
_RANGE = re.compile(r"(\d{1,18})(?::(\d{1,18})(?::(\d{1,18}))?)?")
_BY_NAME = "Sweep over short names instead, and look each one up in your function."


def read_parameters(over: object) -> Parameters:
    if not (isinstance(over, Mapping) and over and all(isinstance(name, str) for name in over)):
        raise InputError(
            "`over` must map each parameter's name to its values, as in {'T': range(1, 9)}; "
            f"not {reprlib.repr(over)}."
        )
    for name in over:
        require_label(name)
        if is_ours(name):
            raise InputError(f"The parameter {name!r} has the name of one of a sweep's columns. Rename it.")
    return {name: _read_values(name, values) for name, values in over.items()}


def require_label(label: str) -> None:
    if not (0 < len(label) <= _MAX_LABEL_CHARACTERS and label.isprintable() and label == label.strip()):
        raise InputError(
            f"The name {reprlib.repr(label)} cannot head a column. Use one line of 1 to "
            f"{_MAX_LABEL_CHARACTERS} characters, with no space at either end."
        )


def value_text(value: object) -> str:
    """One line for a file or a table, without the address that some objects print."""
    text = printable(getattr(value, "__name__", value))
    return (text if isinstance(value, str) else re.sub(r" at 0x[0-9a-fA-F]+", "", text)).strip()


@lru_cache(maxsize=1024)
def number_in(text: str) -> Fraction | None:
    """The number that a value's text spells, if it does."""
    try:
        return read_number(text, "A value")
    except InputError:
        return None


def _read_values(name: str, values: object) -> dict[str, object]:
    if isinstance(values, str | bytes):
        raise InputError(
            f"The values of {name} are the text {reprlib.repr(values)}. Give a list, such as ['1/4'], "
            "or a range, such as range(1, 9)."
        )
    found: dict[str, object] = {}
    for value in _listed(values, name):
        if len(text := value_text(value)) > _MAX_VALUE_CHARACTERS:
            raise InputError(f"A value of {name} is too long for a table: {reprlib.repr(text)}. {_BY_NAME}")
        earlier = found.setdefault(text, value)
        if not (earlier is value or (isinstance(value, Hashable) and value in [earlier])):
            raise InputError(f"Two values of {name} are both written {reprlib.repr(text)}. {_BY_NAME}")
    return found


def read_counts(counts: Counts, name: str) -> list[int]:
    if isinstance(counts, str):
        counts = (count for part in counts.split(",") for count in _read_range(part, name))
    return sorted({read_count(count, name) for count in _listed(counts, name)})


def _listed(values: object, name: str) -> list[object]:
    listed = list(islice(values, MAX_ROWS + 1)) if isinstance(values, Iterable) else [values]
    if len(listed) > MAX_ROWS:
        raise TooLargeError(TOO_MANY)
    if not listed:
        raise InputError(f"The range of {name} is empty. Give at least one value.")
    return listed


def _read_range(text: str, name: str) -> range:
    if match := _RANGE.fullmatch(re.sub(r"\s*:\s*", ":", text.strip())):
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if first <= last and step:
            return range(first, last + 1, step)
    raise InputError(
        f"{name} must be a whole number, a rising range such as 2:4 or 10:100:10 (both ends included), "
        f"or a list such as 8,27,64; not {reprlib.repr(text)}."
    )
