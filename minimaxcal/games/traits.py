"""What a table of many games records of each one."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from minimaxcal.core.rationals import fraction_text

NO_GRID = "none"


class Traits(NamedTuple):
    """A game in a few words. They do not tell it from every other, as its fingerprint does."""

    grid: str = NO_GRID
    measure: str = ""
    adversary: str = ""
    # The value is the expected total divided by this. None if the game does not say.
    divisor: int | None = None


class Described(Protocol):
    """Each kind of game has these methods, which are not public names."""

    def _traits(self) -> Traits: ...

    def _definition(self) -> object:
        """Nested lists of rationals and texts that settle every figure; None if they cannot be listed.

        Sweep files store its hash, so it must not change between releases.
        """


def traits_of(game: Described) -> Traits:
    return game._traits()


def fingerprint(game: Described) -> str:
    """A hash of the game's data, or "" if a user's function is part of it."""
    if (definition := game._definition()) is None:
        return ""
    text = json.dumps(definition, separators=(",", ":"), default=_plain)
    # The prefix keeps a spreadsheet from reading a number.
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _plain(part: object) -> object:
    return list(part) if isinstance(part, Iterable) else fraction_text(part)
