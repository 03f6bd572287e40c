"""One position at a time, in fractions: its moves, its matrices, and the strategies that play from them.

A position is the game's simplified state, with the state of each side that is fixed. The exact pass values
positions by these rules, and the strategies of the general pass follow them too.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from operator import add, mul
from typing import Any, NamedTuple, Protocol

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.matrix_game import Equilibrium, Matrix
from minimaxcal.core.mixes import Mix, Move, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import FLOAT_NOTE, RepeatedGame, State
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine, Picklable
from minimaxcal.players.sides import Adversary, Forecaster
from minimaxcal.result import Result, proven

FIXED_REMEDY = (
    "Lower T, give the strategy as a StateMachine with few distinct states, or estimate with simulate."
)

_ENTRIES_AT_ONCE = 2**20
_MOVES_AT_ONCE = 2**12
_REMEMBERED = 2**16

Position = tuple[Any, Hashable, Hashable]
# A fixed side's probabilities of its possible actions; None for a side that chooses.
Weights = list[Rational] | None


class Space(Protocol):
    """Payments along a path and at its end add up to `unit` times the game's total."""

    start: Any
    unit: int
    exact: bool

    def successors(
        self, t: int, states: Sequence[Any], moves: Sequence[Move], *, renaming: bool = True
    ) -> tuple[list[Any], list[Rational]]:
        """After `t` rounds: where each state's own move leads, and what is paid on the way."""

    def final(self, state: Any) -> Rational:
        """What is left to pay after the last round."""

    def weight(self, states: Sequence[Any]) -> int:
        """How many of the game's own states these hold."""


class GameSpace:
    """The game's own states, as tuples, simplified."""

    exact = True

    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier, self._rules = simplifier, simplifier.rules
        self.start, self.unit = self._rules.start, self._rules.scale if simplifier.pays_all else 1
        self._numbers = {move: number for number, move in enumerate(self._rules.every_move)}

    def successors(
        self, t: int, states: Sequence[State], moves: Sequence[Move], *, renaming: bool = True
    ) -> tuple[list[State], list[int]]:
        simplifier, paid = self.simplifier, []
        children: list[State] = []
        size = _ENTRIES_AT_ONCE // simplifier.width + 1
        for first in range(0, len(states), size):
            # Many moves share a state, and converting it costs more than adding a step.
            places: dict[int, int] = {}
            parents = [
                places.setdefault(id(state), k) for k, state in enumerate(states[first : first + size])
            ]
            distinct = np.array([states[first + k] for k in places.values()], simplifier.dtype).T
            sums = simplifier.steps([self._numbers[move] for move in moves[first : first + size]])
            sums += (
                distinct[:, np.searchsorted(list(places.values()), parents)] if len(places) > 1 else distinct
            )
            paid += simplifier.simplify(sums, self._rules.horizon - t - 1, renaming=renaming).tolist()
            ended = simplifier.pays_all and t + 1 == self._rules.horizon
            children += [()] * len(parents) if ended else zip(*sums.tolist(), strict=True)
        return children, paid

    def final(self, state: State) -> Rational:
        if self.simplifier.pays_all:
            return 0
        total = self._rules.total(state)
        self.exact &= not isinstance(total, float)
        return mpq(total)

    def weight(self, states: Sequence[State]) -> int:
        return len(states)


class Stage(NamedTuple):
    """A position once its context is shown: the possible moves, row by row, and the sides' states."""

    moves: Sequence[Move]
    row_weights: Weights
    column_weights: Weights
    own: Hashable
    other: Hashable


class Node(NamedTuple):
    """A position's stages, one for each possible context."""

    stages: list[Stage]
    chances: Weights


class Valuation(Picklable, ABC):
    """What positions are worth when the sides that are not fixed follow `backup`."""

    def __init__(
        self,
        game: RepeatedGame,
        backup: Backup,
        space: Space,
        forecaster: Machine | None,
        adversary: Machine | None,
    ) -> None:
        self.game, self.backup, self.space = game, backup, space
        self.forecaster, self.adversary = forecaster, adversary
        self.start: Position = (space.start, forecaster and forecaster.start, adversary and adversary.start)
        self._rows, self._columns = (tuple(range(count)) for count in game.rules.shape)

    @abstractmethod
    def values(self, t: int, positions: list[Position]) -> list[Rational]:
        """What is still to be paid from each position after `t` rounds, in the space's unit."""

    def node(self, position: Position) -> Node:
        rules = self.game.rules
        if not rules.contexts:
            return Node([self._stage(position, ())], None)
        chances = rules.chances or (self.adversary.context_mix(position[2]) if self.adversary else None)
        contexts, weights = _support(chances, tuple(range(len(rules.contexts))))
        return Node([self._stage(position, (c,)) for c in contexts], weights)

    def children(
        self, t: int, stages: Sequence[tuple[Position, Stage]], *, renaming: bool = True
    ) -> tuple[list[Position], list[Rational]]:
        """Where each move of each stage leads, and what it pays."""
        parents = [position[0] for position, stage in stages for _ in stage.moves]
        moves = [move for _, stage in stages for move in stage.moves]
        states, paid = self.space.successors(t, parents, moves, renaming=renaming)
        forecaster, adversary = self.forecaster, self.adversary
        if t + 1 == self.game.horizon or not (forecaster or adversary):
            return [(state, None, None) for state in states], paid
        following = iter(states)
        return [
            (
                next(following),
                forecaster and forecaster.advance(stage.own, move[0], move[1]),
                adversary and adversary.advance(stage.other, move[0], move[1]),
            )
            for _, stage in stages
            for move in stage.moves
        ], paid

    def value(self, node: Node, entries: Iterator[Rational]) -> Rational:
        """It takes from `entries` the payment plus the following value of each of the node's moves."""
        values = [self.backup.value(self._matrix(stage, entries)) for stage in node.stages]
        return sum(map(mul, node.chances, values)) if node.chances else max(values)

    def play(self, t: int, position: Position, context: tuple[int, ...]) -> Equilibrium:
        """How the sides that are not fixed play. Their actions keep their names, as the position's do."""
        if (t, position, context) not in self._plays:
            if len(self._plays) >= _REMEMBERED:
                self._plays.clear()
            self._solve(t, [(position, self._stage(position, context))])
        return self._plays[t, position, context]

    def step(self, t: int, position: Position, move: Move) -> Position:
        if (t, position, move) not in self._steps:
            if len(self._steps) >= _REMEMBERED:
                self._steps.clear()
            self._follow(t, [(position, Stage([move], None, None, *self._shown(position, move[2:])))])
        return self._steps[t, position, move]

    def prepare(self, t: int, positions: list[Position]) -> None:
        """Find the play and the steps of many positions together, which saves most of NumPy's overhead."""
        if (t, positions) != self._prepared:
            self._plays.clear()
            self._steps.clear()
            size = _MOVES_AT_ONCE // (len(self._rows) * len(self._columns)) + 1
            for first in range(0, len(positions), size):
                check_budget()
                stages = [
                    (own, stage) for own in positions[first : first + size] for stage in self.node(own).stages
                ]
                self._solve(t, stages)
                self._follow(t, stages)
            self._prepared = t, positions

    def _solve(self, t: int, stages: list[tuple[Position, Stage]]) -> None:
        children, paid = self.children(t, stages)
        entries = map(add, paid, self.values(t + 1, children))
        for position, stage in stages:
            self._plays[t, position, stage.moves[0][2:]] = self.backup.play(self._matrix(stage, entries))

    def _follow(self, t: int, stages: list[tuple[Position, Stage]]) -> None:
        asked = ((t, position, move) for position, stage in stages for move in stage.moves)
        self._steps.update(zip(asked, self.children(t, stages, renaming=False)[0], strict=True))

    @cached_property
    def _plays(self) -> dict[Hashable, Equilibrium]:
        return {}

    @cached_property
    def _steps(self) -> dict[Hashable, Position]:
        return {}

    @cached_property
    def _prepared(self) -> tuple[int, list[Position]]:
        return 0, []

    def _stage(self, position: Position, context: tuple[int, ...]) -> Stage:
        own, other = self._shown(position, context)
        rows, row_weights = _support(self.forecaster.mix(own) if self.forecaster else None, self._rows)
        columns, column_weights = _support(
            self.adversary.mix(other) if self.adversary else None, self._columns
        )
        return Stage(_moves(rows, columns, context), row_weights, column_weights, own, other)

    def _shown(self, position: Position, context: tuple[int, ...]) -> tuple[Hashable, Hashable]:
        _, own, other = position
        for c in context:
            own = self.forecaster and self.forecaster.shown(own, c)
            other = self.adversary and self.adversary.shown(other, c)
        return own, other

    def _matrix(self, stage: Stage, entries: Iterator[Rational]) -> Matrix:
        """The round's matrix, in which a fixed side is averaged into a single row or column."""
        cells, width = list(islice(entries, len(stage.moves))), len(stage.column_weights or self._columns)
        if stage.row_weights:
            matrix = [[sum(map(mul, stage.row_weights, cells[y::width])) for y in range(width)]]
        else:
            matrix = [cells[i : i + width] for i in range(0, len(cells), width)]
        if stage.column_weights:
            return [[sum(map(mul, stage.column_weights, row))] for row in matrix]
        return matrix


class Optimal(Machine):
    """One side's best play. Its state is the round, the position, and the context once it is shown."""

    def __init__(self, valuation: Valuation, *, learner: bool) -> None:
        self._valuation, self._learner = valuation, learner
        self.start = (0, valuation.start, ())
        opponent = valuation.adversary if learner else valuation.forecaster
        self.remembers_outcomes = bool(opponent and opponent.remembers_outcomes)
        self.state_seconds = 2e-4

    def prepare(self, states: Sequence[Any]) -> None:
        self._valuation.prepare(states[0][0], list(dict.fromkeys(position for _, position, _ in states)))

    def mix(self, state: Any) -> Mix:
        played = self._valuation.play(*state)
        return played.rows if self._learner else played.columns

    def context_mix(self, state: Any) -> Mix:
        (t, position, _), valuation = state, self._valuation
        values = [valuation.play(t, position, (c,)).value for c in range(len(valuation.game.rules.contexts))]
        return pure_mix(values.index(max(values)), len(values))

    def shown(self, state: Any, context: int) -> Hashable:
        return *state[:2], (context,)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        t, position, context = state
        return t + 1, self._valuation.step(t, position, (x, y, *context)), ()

    def value(self, state: Any, sums: State) -> Rational | None:
        (t, (_, own, other), _), valuation = state, self._valuation
        if not isinstance(space := valuation.space, GameSpace):
            return None
        if t == valuation.game.horizon:
            return mpq(valuation.game.rules.total(sums))
        column = np.array([sums], space.simplifier.dtype).T
        (paid,) = space.simplifier.simplify(column, valuation.game.horizon - t).tolist()
        (rest,) = valuation.values(t, [(tuple(column[:, 0].tolist()), own, other)])
        return mpq(paid + rest) / space.unit


def players(valuation: Valuation, upper: Any) -> tuple[Adversary, Forecaster]:
    """The sides that were given, and the best play of the others. `upper` bounds the value."""
    game, forecaster, adversary = valuation.game, valuation.forecaster, valuation.adversary
    name = "best response" if forecaster or adversary else valuation.backup.name
    rows, columns = Optimal(valuation, learner=True), Optimal(valuation, learner=False)
    if valuation.backup.plays_alone and not (forecaster or adversary):
        rows.guarantee = upper
    return (
        Adversary(game, adversary or columns, "given" if adversary else name),
        Forecaster(game, forecaster or rows, "given" if forecaster else name),
    )


def worst_case_result(
    game: RepeatedGame, forecaster: Machine, adversary: Machine, value: Rational, error: Rational
) -> Result:
    """For a pass that has found the best response, and its value to within `error`."""
    pair = Adversary(game, adversary, "best response"), Forecaster(game, forecaster, "given")
    notes = [FLOAT_NOTE] * (not forecaster.exact)
    return proven(value - error, value + error, "induction", players=lambda: pair, notes=notes)


def _support(mix: Mix | None, every: tuple[int, ...]) -> tuple[tuple[int, ...], Weights]:
    if mix is None:
        return every, None
    actions = tuple([action for action in every if mix[action]])
    return actions, [mpq(mix[action]) for action in actions]


@lru_cache(maxsize=4096)
def _moves(rows: tuple[int, ...], columns: tuple[int, ...], context: tuple[int, ...]) -> list[Move]:
    return [(x, y, *context) for x in rows for y in columns]
