"""A Markov game's transition, one state at a time: the user's functions, with their answers checked."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatMix, Mix, Move
from minimaxcal.core.rationals import Rational, nearest_float, read_number
from minimaxcal.core.users_code import is_hashable, runs_users_code
from minimaxcal.games.transition import History, Successors, Transition

# A game with no horizon is refused once a line of play is this long.
MOST_ROUNDS = 200_000
_REMEMBERED = 2**15
# Floats such as 1 - 0.9 miss the fraction that is meant by far less than this.
_FLOAT_SLACK = 1e-12

Actions = tuple[tuple[Any, ...], tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Lottery:
    """A next state that chance picks. `advance` of a `MarkovGame` may return one.

    Parameters
    ----------
    pairs : iterable of (probability, state)
        The probabilities total 1, and are read as in `Grid`. A state may be repeated.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.Lottery([("1/3", "wet"), ("2/3", "dry")])
    Lottery(pairs=(('1/3', 'wet'), ('2/3', 'dry')))
    """

    pairs: Any

    def __post_init__(self) -> None:
        if isinstance(self.pairs, Iterable):
            object.__setattr__(self, "pairs", tuple(self.pairs))


@dataclass(eq=False)
class MarkovRules(Transition):
    """The fields are those of a `MarkovGame`. A move is `(x, y, state)`, with the actions as indices."""

    start: Hashable
    given_horizon: int | None
    given_moves: Callable[[Any], Any]
    advance: Callable[[Any, Any, Any], Any]
    cost: Callable[[Any, Any, Any], Any] | None
    given_final: Callable[[Any], Any] | None
    discount: Rational

    shows_state = True

    def __post_init__(self) -> None:
        self.discount = mpq(self.discount)
        rounds = "no horizon" if self.given_horizon is None else f"T = {self.given_horizon}"
        self.label = f"a Markov game with {rounds}"

    @cached_property
    def horizon(self) -> int:  # type: ignore[override]
        if self.given_horizon is None:
            self.tabulated()  # which refuses a game that may never end
        return self.given_horizon or MOST_ROUNDS

    def tabulated(self) -> Any:
        return self._table

    def actions_at(self, state: Hashable) -> Actions:
        return self._remembered_actions(state)

    def shape_at(self, state: Hashable) -> tuple[int, int]:
        rows, columns = self._remembered_actions(state)
        return len(rows), len(columns)

    def successors(
        self, t: int, states: Sequence[Hashable], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        following: list[Hashable] = []
        paid, lotteries = [], []
        for state, move in zip(states, moves, strict=True):
            cost, chances, drawn = self._remembered_result(state, move[0], move[1])
            following += drawn
            paid.append(cost)
            lotteries.append(chances)
        return Successors(following, paid, lotteries, FloatMix not in map(type, lotteries))

    @runs_users_code
    def final(self, state: Hashable) -> tuple[Rational, bool]:
        given = self.given_final(state) if self.given_final else 0
        try:
            return read_amount(given, "The final payment"), True
        except InputError as fault:
            raise InputError(f"In the state {shown(state)}: {fault}") from None

    def history(self, moves: Iterable[Move]) -> History:
        return tuple(
            (state, self.actions_at(state)[0][x], self.actions_at(state)[1][y]) for x, y, state in moves
        )

    def moves(self, history: Iterable[Sequence[Any]]) -> tuple[Move, ...]:
        """The inverse of `history`."""
        try:
            return tuple(
                (self.actions_at(state)[0].index(x), self.actions_at(state)[1].index(y), state)
                for state, x, y in history
            )
        except (TypeError, ValueError):
            raise InputError(
                f"A history lists (state, x, y), where x and y are moves in that state; not {shown(history)}."
            ) from None

    @runs_users_code
    def read_actions(self, state: Hashable) -> Actions:
        """Neither player has any where the game has ended."""
        if (given := self.given_moves(state)) is None:
            return (), ()
        try:
            first, second = given
            rows, columns = tuple(first), tuple(second)
        except (TypeError, ValueError):
            raise InputError(
                f"In the state {shown(state)}: moves gave {shown(given)}. Return the forecaster's moves and "
                "the adversary's, as two sequences, or None if the game has ended."
            ) from None
        if isinstance(first, Set) or isinstance(second, Set):
            raise InputError(f"In the state {shown(state)}: a set of moves has no order. Return lists.")
        if not (rows and columns):
            raise InputError(
                f"In the state {shown(state)}: the {'adversary' if rows else 'forecaster'} has no move. "
                "Give a player who waits one move, or return None if the game has ended."
            )
        return rows, columns

    @runs_users_code
    def read_result(self, state: Hashable, x: int, y: int) -> tuple[Rational, Mix, Sequence[Hashable]]:
        """A move's cost, and the chances and states that it leads to."""
        rows, columns = self.actions_at(state)
        arguments = state, rows[x], columns[y]
        following, cost = self.advance(*arguments), self.cost(*arguments) if self.cost else 0
        try:
            if isinstance(following, Lottery):
                return read_amount(cost, "The cost"), *read_lottery(following)
            return read_amount(cost, "The cost"), (1,), [require_state(following, "The next state")]
        except InputError as fault:
            moves = f"the moves {shown(rows[x])} and {shown(columns[y])}"
            raise InputError(f"In the state {shown(state)}, after {moves}: {fault}") from None

    @cached_property
    def _table(self) -> Any:
        from minimaxcal.games.markov_table import MarkovTable

        return MarkovTable(self)

    @cached_property
    def _remembered_actions(self) -> Callable[[Hashable], Actions]:
        return lru_cache(_REMEMBERED)(self.read_actions)

    @cached_property
    def _remembered_result(self) -> Callable[..., tuple[Rational, Mix, Sequence[Hashable]]]:
        return lru_cache(_REMEMBERED)(self.read_result)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def read_lottery(lottery: Lottery) -> tuple[Mix, list[Hashable]]:
    """Its chances that are not 0, and their states. Chances that had to be rescaled are a `FloatMix`."""
    try:
        given, drawn = zip(*lottery.pairs, strict=True)
        chances = _read_chances(*given)
    except (TypeError, ValueError) as fault:
        if isinstance(fault, InputError):
            raise
        raise InputError(
            f"A Lottery takes pairs of a probability and a state, not {shown(lottery.pairs)}."
        ) from None
    states = [require_state(state, "A lottery's state") for state in drawn]
    if all(chances):
        return chances, states
    return type(chances)(filter(None, chances)), list(compress(states, chances))


@lru_cache(_REMEMBERED, typed=True)
def _read_chances(*given: Any) -> tuple[Rational, ...]:
    chances = tuple(read_amount(chance, "A lottery's probability") for chance in given)
    if min(chances) < 0:
        raise InputError(f"A lottery has the negative probability {nearest_float(min(chances)):g}.")
    if (total := sum(chances)) == 1:
        return chances
    if abs(total - 1) > _FLOAT_SLACK or not any(isinstance(chance, float) for chance in given):
        raise InputError(f"A lottery's probabilities total {nearest_float(total)!r}, not 1.")
    return FloatMix(chance / total for chance in chances)


def read_amount(given: Any, what: str) -> Rational:
    if type(given) in (int, Fraction, mpq):
        return mpq(given)
    return _read_other(given, what) if is_hashable(given) else read_number(given, what)


@lru_cache(_REMEMBERED, typed=True)
def _read_other(given: Any, what: str) -> Rational:
    return mpq(read_number(given, what))


def require_state(state: Any, what: str) -> Hashable:
    if isinstance(state, Lottery):
        raise InputError(f"{what} cannot be a Lottery. Only advance returns one, and its pairs hold states.")
    if not is_hashable(state):
        raise InputError(f"{what}, {shown(state)}, is not hashable. Use tuples in place of lists.")
    return state  # type: ignore[no-any-return]


def shown(value: object) -> str:
    """For a message."""
    short = reprlib.Repr()
    short.maxtuple = short.maxlist = 24
    short.maxstring = short.maxother = 100
    try:
        return short.repr(value)
    except ValueError:  # Python prints no integer of over 4,300 digits
        return f"<a very long {type(value).__name__}>"
