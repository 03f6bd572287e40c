"""A Markov game's transition, one state at a time: the user's functions, with their answers checked."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatMix, Mix, Move
from minimaxcal.core.rationals import Rational
from minimaxcal.core.users_code import runs_users_code
from minimaxcal.games.markov_answers import (
    MOST_ROUNDS,
    Lottery,
    read_amount,
    read_lottery,
    require_state,
    shown,
)
from minimaxcal.games.transition import History, Successors, Transition

_REMEMBERED = 2**15

Actions = tuple[tuple[Any, ...], tuple[Any, ...]]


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
