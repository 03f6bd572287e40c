"""Pairing a pandas Series with what it speaks of: by label, wherever both sides have labels."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_number


def is_series(given: object) -> bool:
    return hasattr(given, "iloc") and getattr(given, "ndim", 0) == 1


def in_order_of(labels: Sequence[Hashable], given: Any, *, missing: object = 0) -> list[Any]:
    """The values of a Series or a mapping, one for each label. An error is a clause on "them"."""
    pairs = list(given.items())
    keys, values = [key for key, _ in pairs], [value for _, value in pairs]
    own, wanted = list(map(str, keys)), list(map(str, labels))
    if not set(own) <= set(wanted):  # 0.25 is the label 1/4
        own, wanted = list(map(_number_text, keys)), list(map(_number_text, labels))
    if own == wanted:
        return values
    if not isinstance(given, Mapping) and set(own) != set(wanted):
        # An index that pandas made, or numbers in place of names, say nothing of the other side's labels.
        is_numbered = any(_counts_from(start, side) for start in (0, 1) for side in (own, wanted))
        if _counts_from(0, own) or (is_numbered and set(own).isdisjoint(wanted)):
            return values
    if not set(own) <= set(wanted) or len(set(own)) < len(own) or len(set(wanted)) < len(wanted):
        raise InputError(
            f"their labels {reprlib.repr(keys)} do not pair off with {reprlib.repr(list(map(str, labels)))}; "
            "use those labels, or give a plain list in that order"
        )
    found = dict(zip(own, values, strict=True))
    return [found.get(label, missing) for label in wanted]


def _number_text(label: object) -> str:
    try:
        return str(read_number(label, "A label"))
    except InputError:
        return str(label)


def _counts_from(start: int, labels: list[str]) -> bool:
    return labels == list(map(str, range(start, start + len(labels))))
