"""The transition's fast case: a running sum, to which each move adds a fixed vector."""

import random
import reprlib
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, NamedTuple, TypeGuard, TypeVar

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational, read_number, to_fraction
from minimaxcal.games.grid import Grid, grid_needed
from minimaxcal.games.measures.measure import Measure, Tally
from minimaxcal.games.measures.spot_checks import spot_check
from minimaxcal.games.transition import DynamicGame, History, Successors, Transition

ADVERSARIES = ("adaptive", "oblivious")
FLOAT_NOTE = "A strategy or the measure gave floats; the bounds refer to those floats, taken exactly."

State = tuple[int, ...]
# The coordinates of a step that are not 0, each with its entry.
Changes = list[tuple[int, int]]


_Entry = TypeVar("_Entry")
_Game = TypeVar("_Game", bound=DynamicGame)


class Renaming(NamedTuple):
    """Coordinate `i` of a renamed state is `signs[i]` times coordinate `order[i]` of the given one."""

    order: tuple[int, ...]
    signs: tuple[int, ...]


class NamedEntries(Mapping[Hashable, _Entry]):
    """A mapping that a frozen game can hold: it is hashable, and its order is part of its identity."""

    def __init__(self, entries: Mapping[Hashable, _Entry]) -> None:
        self._entries = dict(entries)

    def __getitem__(self, name: Hashable) -> _Entry:
        return self._entries[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and list(self.items()) == list(other.items())

    def __hash__(self) -> int:
        return hash(tuple(self.items()))

    def __repr__(self) -> str:
        return repr(self._entries)


class Rules(Transition):
    """The state sums the integer vectors `step(x, y, c)`, and the learner pays `total(state) / horizon`.

    Both players first see the round's context `c`, which is always 0 in a game without contexts.
    """

    measure: Measure
    # How many actions the learner and the adversary have.
    shape: tuple[int, int]
    # A state's first `dimension` entries are the biases times `scale`. The counts follow, if they are read.
    dimension: int
    scale: int
    # A bound on the l1 norm of what one round adds to the biases.
    step_norm: Fraction
    # The forecasts of a calibration game, and each of them times `scale`.
    grid: Grid | None = None
    points: tuple[int, ...] = ()
    # In a game of regret, `losses[y][x]` is 0 or 1: what expert `x` loses when the adversary plays `y`.
    losses: Sequence[Sequence[int]] = ()

    @abstractmethod
    def changes(self, x: int, y: int, c: int = 0) -> Changes:
        """What one round adds to the state, without the zeros."""

    @property
    def is_calibration(self) -> bool:
        """Whether the learner forecasts an outcome that is 0 or 1."""
        return self.grid is not None or self.any_forecast

    def step(self, x: int, y: int, c: int = 0) -> State:
        return self.after(self.start, (x, y, c))

    def shape_at(self, state: State) -> tuple[int, int]:
        return self.shape

    def successors(
        self, t: int, states: Sequence[State], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        return Successors(list(map(self.after, states, moves)), [0] * len(moves))

    def after(self, state: State, move: Move) -> State:
        following = list(state)
        for coordinate, entry in self.changes(*move):
            following[coordinate] += entry
        return tuple(following)

    def final(self, state: State) -> tuple[Rational, bool]:
        total = self.total(state)
        return mpq(total), not isinstance(total, float)

    @property
    def divisor(self) -> int:
        return self.horizon

    @property
    def running_sum(self) -> "Rules":
        return self

    def renamings(self) -> Iterable[Renaming]:
        """In a game with a grid: renamings that keep the total, and keep the forecasts' order or reverse it.

        Solvers use those that keep the steps too. Without a grid, they search the steps by themselves.
        """
        return ()

    @property
    def every_move(self) -> Iterator[Move]:
        """In order of context, then of the learner's action, and then of the adversary's."""
        pairs = product(*map(range, self.shape))
        if not self.contexts:
            return pairs
        return ((*pair, c) for c, pair in product(range(len(self.contexts)), pairs))

    def action(self, x: int) -> Any:
        """The learner's action as users write it in a history."""
        return self.grid[x] if self.grid else x

    def actions_at(self, state: State) -> tuple[Sequence[Any], ...]:
        return list(map(self.action, range(self.shape[0]))), range(self.shape[1])

    def index(self, action: object) -> int:
        """The inverse of `action`."""
        return (
            self.grid.index(action)
            if self.grid
            else read_index(action, self.shape[0], "The learner's action")
        )

    @property
    def start(self) -> State:
        return (0,) * self.dimension * (1 + self.measure.counts)

    def total(self, state: State, rounds: int | None = None) -> Rational | float:
        """The rounds times the payment in a final state; a float only if a user's measure gives one."""
        check_budget("Computing the measure")  # which may take any time, and is called in many loops
        biases, counts = state[: self.dimension], state[self.dimension :]
        return self.measure.evaluate(Tally(self.scale, self.points, biases, counts, rounds or self.horizon))

    def check_measure(self) -> None:
        """Refuse a measure that is seen not to be as it declares."""

        def random_round(rng: random.Random) -> Tally:
            x, y, c = map(rng.randrange, (*self.shape, len(self.contexts) or 1))
            counts = [int(i == x) for i in range(len(self.points))]
            state = self.step(x, y, c)
            return Tally(
                self.scale, self.points, state[: self.dimension], state[self.dimension :] or counts, 1
            )

        spot_check(self.measure, self.horizon, random_round)

    @property
    def largest_payment(self) -> Fraction | None:
        """Under a sublinear measure, no game is worse than its worst round repeated. Otherwise None."""
        if not self.measure.sublinear:
            return None
        return to_fraction(max(self.total(self.step(*move), 1) for move in self.every_move))

    @property
    def coordinate_names(self) -> list[str]:
        """What tables call each bias: its forecast, or else its index."""
        return list(map(str, self.grid or range(self.dimension)))

    def unscaled(self, state: State) -> tuple[Fraction, ...]:
        """The biases in a state."""
        return tuple(Fraction(bias, self.scale) for bias in state[: self.dimension])

    def state(self, moves: Iterable[Move]) -> State:
        return reduce(self.after, moves, self.start)

    def moves(self, history: Iterable[Sequence[Any]]) -> tuple[Move, ...]:
        """Read a user's history as action indices."""
        try:
            rounds = [tuple(played) for played in history]
        except TypeError:
            rounds = [()]
        if any(len(played) != 2 + bool(self.contexts) for played in rounds):
            kind = "(context, forecast, outcome) triples" if self.contexts else "(forecast, outcome) pairs"
            raise InputError(f"A history is a sequence of {kind}, not {reprlib.repr(history)}.")
        return tuple(
            (self.index(action), self.outcome(response), *map(self.context, context))
            for *context, action, response in rounds
        )

    def history(self, moves: Iterable[Move]) -> History:
        """The inverse of `moves`."""
        return tuple((*(self.contexts[c] for c in context), self.action(x), y) for x, y, *context in moves)

    def context(self, name: object) -> int:
        if not self.contexts:
            raise InputError(f"This game has no contexts, so leave out the context {reprlib.repr(name)}.")
        if not isinstance(name, Hashable) or name not in self.contexts:
            raise InputError(f"Unknown context {reprlib.repr(name)}. Choose from: {_listed(self.contexts)}.")
        return self.contexts.index(name)

    def outcome(self, response: object) -> int:
        return read_index(response, self.shape[1], "An outcome")


class RepeatedGame(DynamicGame):
    """A game whose state is a running sum."""

    horizon: int
    rules: Rules


def has_named_measure(game: DynamicGame) -> bool:
    """Whether the game was given its measure by name, so that the name says what every total is."""
    return isinstance(getattr(game, "measure", None), str)


def read_index(value: object, count: int, what: str) -> int:
    if getattr(value, "ndim", 0) == 0 and value in range(count):
        return range(count).index(value)  # type: ignore[arg-type]
    allowed = "0 or 1" if count == 2 else f"a whole number from 0 to {count - 1}"
    raise InputError(f"{what} must be {allowed}, not {reprlib.repr(value)}.")


def read_choice(value: object, choices: Iterable[str], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {reprlib.repr(value)}. Choose from: {', '.join(choices)}.")
    return value


def read_contexts(names: Iterable[Hashable]) -> tuple[Hashable, ...]:
    contexts = tuple(names)
    if not contexts or None in contexts:
        raise InputError("A game with contexts needs at least one, and none of them may be named None.")
    return contexts


def read_chances(chances: object, contexts: tuple[Hashable, ...]) -> NamedEntries[Fraction] | None:
    """Each context's probability, in the contexts' order."""
    if chances is None:
        return None
    if not contexts:
        raise InputError("This game has no contexts, so it takes no chances.")
    if not isinstance(chances, Mapping):
        raise InputError(f"chances must map each context to its probability, not {reprlib.repr(chances)}.")
    if unknown := [name for name in chances if name not in contexts]:
        raise InputError(f"chances has the unknown context {unknown[0]!r}. Choose from: {_listed(contexts)}.")
    if missing := [name for name in contexts if name not in chances]:
        raise InputError(f"chances has no probability for the context {missing[0]!r}.")
    read = {name: read_number(chances[name], f"The chance of the context {name!r}") for name in contexts}
    if negative := [name for name in contexts if read[name] < 0]:
        raise InputError(f"The chance of the context {negative[0]!r} is negative: {read[negative[0]]}.")
    if (total := sum(read.values())) != 1:
        raise InputError(f"The chances total {total}, not 1. Give them as fractions, such as '1/3'.")
    return NamedEntries(read)


def _listed(contexts: tuple[Hashable, ...]) -> str:
    return ", ".join(map(repr, contexts[:20])) + ", ..." * (len(contexts) > 20)


def is_oblivious(game: DynamicGame) -> TypeGuard[RepeatedGame]:
    """Only a running sum has such an adversary, since it would see the learner's moves in any other state."""
    return game.adversary == "oblivious"


def require_repeated(game: object, purpose: str) -> RepeatedGame:
    if not isinstance(game, RepeatedGame):
        raise InputError(f"{purpose} takes a CalibrationGame or a VectorGame, not {type(game).__name__}.")
    return require_listed_actions(game, purpose)


def require_listed_actions(game: _Game, purpose: str) -> _Game:
    if game.rules.any_forecast:
        raise grid_needed(purpose)
    return game
