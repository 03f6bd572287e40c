"""Which games a sweep solves, and how."""

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import read_count
from minimaxcal.games.families import Variant
from minimaxcal.games.grid import GRID_NAMES, Grid, read_grid, require_listed_order
from minimaxcal.games.measures import MEASURES, read_measure
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.players.sides import Player
from minimaxcal.players.user_strategies import StateMachine
from minimaxcal.solvers.comparison import OPTIMAL
from minimaxcal.solvers.engines import METHODS
from minimaxcal.solvers.named import forecaster_names

MAX_ROWS = 100_000
MAX_LABEL_CHARACTERS = 60
VALUE = "value"
# What frames and files give as the grid of a game of experts.
NO_GRID = "none"
# The optimal forecaster's worst case is the value, so both names are answered by `solve`.
MINIMAX_NAMES = (VALUE, OPTIMAL)

Counts = int | str | Iterable[int]
# What a column of a sweep is about: a built-in name, or a user's forecaster.
Subject = str | StateMachine | Callable[[Any], object]
Quantities = str | Iterable[str] | Mapping[str, Subject]

_RANGE = re.compile(r"(\d{1,18})(?::(\d{1,18})(?::(\d{1,18}))?)?")
_TOO_MANY = f"A sweep holds at most {MAX_ROWS:,} games. Narrow the ranges, or give a step, as in 10:1000:10."
_MAPPING = "a mapping such as {'value': 'value', 'mine': build}, where build(game) returns your forecaster"


class Key(NamedTuple):
    """One row of a sweep."""

    size: int
    horizon: int
    quantity: str


class Limits(NamedTuple):
    """The memory and time that the user allows; None stands for the default."""

    memory: int | None
    seconds: float | None

    def may_exceed(self, earlier: "Limits") -> bool:
        pairs = zip(self, earlier, strict=True)
        return any(new != old and (new is None or old is None or new > old) for new, old in pairs)


@dataclass(frozen=True)
class Plan:
    """What all the games of a sweep share. `grid` is a name, or points as `--grid` takes them."""

    grid: str
    measure: str | UserMeasure
    adversary: str
    quantities: Mapping[str, Subject]
    method: str
    exact: bool
    tolerance: float | None
    variant: Variant = Variant()  # noqa: RUF009

    def __post_init__(self) -> None:
        for subject in self.quantities.values():
            if isinstance(subject, str):
                read_choice(subject, self.built_in_names, "quantity")
        has_value = any(subject in MINIMAX_NAMES for subject in self.quantities.values())
        if read_choice(self.method, METHODS, "method") == "lp" and not has_value:
            raise InputError("The method lp finds the value, and no worst case. Leave out the method.")

    @cached_property
    def built_in_names(self) -> tuple[str, ...]:
        """The quantities of this family of games. Any other name is free to be a user's label."""
        return (VALUE, *forecaster_names(self.variant.game("midpoints", 1, 1, "ece", self.adversary)))

    @property
    def measure_name(self) -> str:
        """A user's measure never has the name of one of ours, since pictures and files go by it."""
        if self.variant.regret:
            return f"{self.variant.regret} regret"
        measure = read_measure(self.measure, MEASURES)
        if callable(self.measure):
            measure = replace(measure, name=getattr(self.measure, "__name__", "custom"))
        return read_measure(measure, MEASURES).name + " over groups" * bool(self.variant.groups)

    @property
    def size_name(self) -> str:
        return "K" if self.variant.regret else "N"

    def game(self, size: int, horizon: int) -> RepeatedGame:
        return self.variant.game(self.grid, size, horizon, self.measure, self.adversary)

    def keys(self, sizes: Counts | None, horizons: Counts) -> list[Key]:
        """The rows asked for, in order. A game that does not exist is refused before any is solved."""
        name = "experts" if self.variant.regret else "N"
        ns = [len(read_grid(self.grid, None))] if sizes is None else read_counts(sizes, name)
        ts = read_counts(horizons, "T")
        if len(ns) * len(ts) * len(self.quantities) > MAX_ROWS:
            raise TooLargeError(_TOO_MANY)
        self.game(ns[0], ts[0])
        self.game(ns[-1], ts[-1])
        return [Key(*key) for key in product(ns, ts, self.quantities)]


def read_quantities(given: Quantities) -> dict[str, Subject]:
    """Each label with its subject. A name in a list is its own label."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(name, name) for name in names]
    if not pairs:
        raise InputError("A sweep needs a quantity: value, or a forecaster's name.")
    for label, subject in pairs:
        if not isinstance(label, str):
            raise InputError(f"A quantity needs a name, and {reprlib.repr(label)} is none. Give {_MAPPING}.")
        if isinstance(subject, Player) or not (isinstance(subject, str) or callable(subject)):
            raise InputError(f"The quantity {label!r} cannot be {reprlib.repr(subject)}. Give {_MAPPING}.")
        if not (0 < len(label) <= MAX_LABEL_CHARACTERS and label.isprintable() and label == label.strip()):
            raise InputError(
                f"The name {reprlib.repr(label)} cannot head a column. Use one line of 1 to "
                f"{MAX_LABEL_CHARACTERS} characters, with no space at either end."
            )
        if label in MINIMAX_NAMES and subject not in MINIMAX_NAMES:
            raise InputError(f"The name {label!r} is kept for the minimax value. Choose another.")
    return dict(pairs)


def grid_text(grid: str | Iterable[object], *, by_position: bool = False) -> str:
    """One spelling for each choice of grid, so that a file's can be compared with it.

    It forgets the order of the points, which matters if a user's function goes `by_position` on the grid.
    """
    if isinstance(grid, str) and grid.strip().lower() in GRID_NAMES:
        return grid.strip().lower()
    points = read_grid(grid, None) if isinstance(grid, str) else Grid(grid)
    if by_position:
        require_listed_order(points, "a forecaster or a measure of your own")
    return ",".join(map(str, points))


def read_counts(counts: Counts, name: str) -> list[int]:
    if isinstance(counts, str):
        counts = (count for part in counts.split(",") for count in _read_range(part, name))
    listed = list(islice(counts, MAX_ROWS + 1)) if isinstance(counts, Iterable) else [counts]
    if len(listed) > MAX_ROWS:
        raise TooLargeError(_TOO_MANY)
    if not listed:
        raise InputError(f"The range of {name} is empty. Give at least one value.")
    return sorted({read_count(count, name) for count in listed})


def _read_range(text: str, name: str) -> range:
    if match := _RANGE.fullmatch(re.sub(r"\s*:\s*", ":", text.strip())):
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if first <= last and step:
            return range(first, last + 1, step)
    raise InputError(
        f"{name} must be a whole number, a rising range such as 2:4 or 10:100:10 (both ends included), "
        f"or a list such as 8,27,64; not {reprlib.repr(text)}."
    )
