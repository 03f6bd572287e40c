"""Positions step forward one at a time, in fractions.

A *position* is the game's state, with the *summary* of each side that is fixed: its machine's own state.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import mul
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.mixes import FloatMix, Mix, Move, played, support
from minimaxcal.core.rationals import Rational
from minimaxcal.games.transition import ENDED, Successors, Transition
from minimaxcal.players.machine import Machine

Position = tuple[Any, Any, Any]
Summaries = tuple[Any, Any]


class Turn(NamedTuple):
    """A position once its context is shown. A side that is not fixed has an empty mix."""

    # The context alone in a tuple, or nothing in a game without contexts.
    context: tuple[Any, ...]
    # The context's probability; None if an adversary that is not fixed picks it.
    chance: Rational | None
    summaries: Summaries
    rows: Mix
    columns: Mix
    # Those that can be played, row by row.
    moves: Sequence[Move]

    def matrix(self, every_entry: Iterator[Rational]) -> list[list[Rational]]:
        """The next entries, which are its moves'. A fixed side is averaged into a single row or column."""
        entries = list(islice(every_entry, len(self.moves)))
        width = sum(map(bool, self.columns)) or self.moves[-1][1] + 1
        if not self.rows:
            matrix = [entries[i : i + width] for i in range(0, len(entries), width)]
        else:
            matrix = [_means(self.rows, [entries[y::width] for y in range(width)])]
        return [[mean] for mean in _means(self.columns, matrix)] if self.columns else matrix


class Positions:
    """Those of one game and its fixed sides. `exact` says whether all that it has met was a fraction."""

    def __init__(self, transition: Transition, forecaster: Machine | None, adversary: Machine | None) -> None:
        self.transition, self.forecaster, self.adversary = transition, forecaster, adversary
        self.start: Position = (
            transition.start,
            forecaster and forecaster.start,
            adversary and adversary.start,
        )
        self.exact = True

    def turns(self, position: Position) -> list[Turn]:
        """One for each context that can come up, and none if the game has ended."""
        transition, (state, _, other) = self.transition, position
        if transition.shows_state:
            return [] if transition.shape_at(state) == ENDED else [self.turn(position, (state,))]
        if not transition.contexts:
            return [self.turn(position, ())]
        if not (transition.chances or self.adversary):
            return [self.turn(position, (c,), None) for c in range(len(transition.contexts))]
        chances = transition.chances or self.adversary.context_mix(other)  # type: ignore[union-attr]
        self.exact &= not isinstance(chances, FloatMix)
        return [self.turn(position, (c,), mpq(chance)) for c, chance in enumerate(chances) if chance]

    def turn(self, position: Position, context: tuple[Any, ...], chance: Rational | None = 1) -> Turn:
        own, other = summaries = self.shown(position, context)
        rows = self.forecaster.mix(own) if self.forecaster else ()
        columns = self.adversary.mix(other) if self.adversary else ()
        self.exact &= not (isinstance(rows, FloatMix) or isinstance(columns, FloatMix))
        height, width = self.transition.shape_at(position[0])
        xs, ys = support(rows) or range(height), support(columns) or range(width)
        moves = _moves(xs, ys, context if self.transition.contexts else ())
        return Turn(context, chance, summaries, rows, columns, moves)

    def shown(self, position: Position, context: tuple[Any, ...]) -> Summaries:
        _, own, other = position
        for c in context:
            own = self.forecaster and self.forecaster.shown(own, c)
            other = self.adversary and self.adversary.shown(other, c)
        return own, other

    def successors(
        self, t: int, turns: Sequence[tuple[Position, Turn]], *, renaming: bool = True
    ) -> Successors:
        """The positions to which each move of each turn leads. After the last round no summary is kept."""
        parents = [position[0] for position, turn in turns for _ in turn.moves]
        moves = [move for _, turn in turns for move in turn.moves]
        states, paid, lotteries, exact = self.transition.successors(t, parents, moves, renaming=renaming)
        self.exact &= exact
        forecaster, adversary = self.forecaster, self.adversary
        if t + 1 == self.transition.horizon or not (forecaster or adversary):
            return Successors([(state, None, None) for state in states], paid, lotteries)
        summaries = [
            (
                forecaster and forecaster.advance(turn.summaries[0], move[0], move[1]),
                adversary and adversary.advance(turn.summaries[1], move[0], move[1]),
            )
            for _, turn in turns
            for move in turn.moves
        ]
        if lotteries:
            summaries = [pair for pair, chances in zip(summaries, lotteries, strict=True) for _ in chances]
        positions = [(state, own, other) for state, (own, other) in zip(states, summaries, strict=True)]
        return Successors(positions, paid, lotteries)

    def final(self, position: Position) -> Rational:
        total, exact = self.transition.final(position[0])
        self.exact &= exact
        return total


def weighted_moves(rows: Mix, columns: Mix, context: tuple[Any, ...]) -> list[tuple[Move, Rational]]:
    """The moves that these mixes play, row by row, each with its probability."""
    outcomes = played(columns)
    return [((x, y, *context), p * q) for x, p in played(rows) for y, q in outcomes]


def _means(mix: Mix, lines: list[list[Rational]]) -> list[Rational]:
    """Each line has an entry for each action that the mix plays."""
    weights = list(map(mpq, filter(None, mix)))
    return [sum(map(mul, weights, line)) for line in lines]


@lru_cache(maxsize=4096)
def _moves(rows: Sequence[int], columns: Sequence[int], context: tuple[Any, ...]) -> list[Move]:
    return [(x, y, *context) for x in rows for y in columns]
