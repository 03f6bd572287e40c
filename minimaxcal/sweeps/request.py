"""Which games a sweep solves, and how."""

import inspect
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from minimaxcal.core.budget import starting_up
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.games.families import Family
from minimaxcal.games.repeated import read_choice
from minimaxcal.games.traits import Described, Traits, fingerprint, traits_of
from minimaxcal.games.transition import DynamicGame
from minimaxcal.players.bias_rules import BiasRule
from minimaxcal.players.sides import Player
from minimaxcal.players.user_strategies import StateMachine
from minimaxcal.solvers.comparison import OPTIMAL
from minimaxcal.solvers.engines import METHODS
from minimaxcal.solvers.named import forecaster_names
from minimaxcal.sweeps.parameters import MAX_ROWS, TOO_MANY, Parameters, Point, require_label

VALUE = "value"
# The optimal forecaster's worst case is the value, so both names are answered by `solve`.
MINIMAX_NAMES = (VALUE, OPTIMAL)

# What a column of a sweep is about: a built-in name, or a user's forecaster.
Subject = str | StateMachine | BiasRule | Callable[[Any], object]
Quantities = str | Iterable[str] | Mapping[str, Subject]

_MAPPING = "a mapping such as {'value': 'value', 'mine': build}, where build(game) returns your forecaster"


class Key(NamedTuple):
    """One row of a sweep."""

    point: Point
    quantity: str


class Limits(NamedTuple):
    """The memory and time that the user allows; None stands for the default."""

    memory: int | None
    seconds: float | None

    def may_exceed(self, earlier: "Limits") -> bool:
        pairs = zip(self, earlier, strict=True)
        return any(new != old and (new is None or old is None or new > old) for new, old in pairs)


class MadeGame(NamedTuple):
    """A game as the sweep's function returned it, and what its rows record of it."""

    game: object
    traits: Traits
    fingerprint: str


@dataclass(frozen=True)
class SweepRequest:
    """Each of the `quantities` of the game that `make` returns, for each combination of the `parameters`."""

    make: Callable[..., object]
    parameters: Parameters
    quantities: Mapping[str, Subject]
    method: str
    exact: bool
    tolerance: float | None
    # Whether to take the games' fingerprints, which only a file needs.
    fingerprinted: bool = False

    def check(self) -> None:
        """Refuse what is seen to be wrong before any game is solved."""
        if len(self.quantities) * math.prod(map(len, self.parameters.values())) > MAX_ROWS:
            raise TooLargeError(TOO_MANY)
        _require_keywords(self.make, self.parameters)
        for subject in self.quantities.values():
            if isinstance(subject, str):
                read_choice(subject, self.built_in_names, "quantity")
        has_value = any(subject in MINIMAX_NAMES for subject in self.quantities.values())
        if read_choice(self.method, METHODS, "method") == "lp" and not has_value:
            raise InputError("The method lp finds the value, and no worst case. Leave out the method.")

    @property
    def family(self) -> Family | None:
        """Set if the games are ours, so that a few options and the parameters say all about them."""
        return self.make if isinstance(self.make, Family) else None

    @cached_property
    def built_in_names(self) -> tuple[str, ...]:
        """The quantities that these games may have. Any other name is free to be a user's label."""
        return (VALUE, *forecaster_names(self.family.smallest if self.family else None))

    @property
    def keys(self) -> list[Key]:
        return [Key(*key) for key in product(product(*self.parameters.values()), self.quantities)]

    def arguments(self, point: Point) -> dict[str, object]:
        return {name: self.parameters[name][text] for name, text in zip(self.parameters, point, strict=True)}

    def only(self, point: Point) -> "SweepRequest":
        """The request for one game, which is all that its worker needs."""
        pairs = zip(self.arguments(point).items(), point, strict=True)
        return replace(self, parameters={name: {text: value} for (name, value), text in pairs})

    @property
    def symbols(self) -> list[str]:
        """What tables and messages call the parameters."""
        return list(self.family.symbols if self.family else self.parameters)

    def place(self, point: Point) -> str:
        return ", ".join(f"{symbol} = {text}" for symbol, text in zip(self.symbols, point, strict=True))

    def game(self, point: Point) -> object:
        try:
            return self.make(**self.arguments(point))
        except Exception as error:
            error.add_note(f"The sweep was making the game at {self.place(point)}.")
            raise

    def made(self, point: Point) -> MadeGame:
        game = self.game(point)
        try:
            described = game if isinstance(game, DynamicGame) else _tree(game)
            identity = fingerprint(described) if self.fingerprinted else ""
        except InputError as error:
            raise InputError(f"At {self.place(point)}: {error}") from error
        return MadeGame(game, traits_of(described), identity)


def _tree(game: object) -> Described:
    with starting_up():
        from minimaxcal.trees.formats.any_game import game_tree

    return game_tree(game)


def _require_keywords(make: object, names: Iterable[str]) -> None:
    if not callable(make):
        raise InputError(
            "`game` must be a function that takes the parameters and returns a game, "
            f"not {reprlib.repr(make)}."
        )
    try:
        inspect.signature(make).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise InputError(
            f"`game` is called with the keywords {', '.join(names)}, and cannot take them: {error}."
        ) from None
    except ValueError:  # built-in functions have no signature
        return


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
        if isinstance(subject, Player) or not (isinstance(subject, str | BiasRule) or callable(subject)):
            raise InputError(f"The quantity {label!r} cannot be {reprlib.repr(subject)}. Give {_MAPPING}.")
        require_label(label)
        if label in MINIMAX_NAMES and subject not in MINIMAX_NAMES:
            raise InputError(f"The name {label!r} is kept for the minimax value. Choose another.")
    return dict(pairs)
