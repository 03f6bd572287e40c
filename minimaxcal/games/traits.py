"""What a table of many games records of each one."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from minimaxcal.core.rationals import fraction_text

NO_GRID = "none"


class Traits(NamedTuple):
    """A game in a few words. They do not tell it from every other, as its `definition` does."""

    grid: str = NO_GRID
    measure: str = ""
    adversary: str = ""
    # The value is the expected total divided by this. None if the game does not say.
    divisor: int | None = None


def fingerprint(definition: object) -> str:
    """A hash of nested lists of rationals and texts, or "" for None.

    Sweep files store it, so neither it nor any game's definition may change between releases.
    """
    if definition is None:
        return ""
    text = json.dumps(definition, separators=(",", ":"), default=_plain)
    # The prefix keeps a spreadsheet from reading a number.
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _plain(part: object) -> object:
    return list(part) if isinstance(part, Iterable) else fraction_text(part)
