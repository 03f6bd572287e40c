"""What an oblivious adversary knows against a fixed forecaster: a distribution over positions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.mixes import Mix, Move, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.transition import Derived, Successors, Transition
from minimaxcal.players.machine import Machine
from minimaxcal.players.positions import Position, Positions

Belief = frozenset[tuple[Position, Rational]]


class Beliefs(Derived):
    """The forecaster's draws are averaged in, so a move's `x` is ignored."""

    def __init__(self, source: Transition, forecaster: Machine) -> None:
        self._positions = Positions(source, forecaster, None)
        super().__init__(source, frozenset({(self._positions.start, mpq(1))}))

    def successors(
        self, t: int, states: Sequence[Belief], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        turns, draws = [], []
        for k, (belief, (_, y, *context)) in enumerate(zip(states, moves, strict=True)):
            for position, weight in belief:
                turn = self._positions.turn(position, tuple(context))
                turns.append((position, turn._replace(moves=[move for move in turn.moves if move[1] == y])))
                draws += [(k, weight * p) for p in turn.rows if p]
        children, costs, *_ = self._positions.successors(t, turns)
        beliefs: list[dict[Position, Rational]] = [defaultdict(mpq) for _ in moves]
        paid = [mpq(0)] * len(moves)
        for child, cost, (k, reach) in zip(children, costs, draws, strict=True):
            beliefs[k][child] += reach
            paid[k] += reach * cost
        return Successors([frozenset(belief.items()) for belief in beliefs], paid)

    def final(self, state: Belief) -> tuple[Rational, bool]:
        total = sum(weight * self._positions.final(position) for position, weight in state)
        return total, self._positions.exact

    def weight(self, states: Sequence[Belief]) -> int:
        return sum(map(len, states))


class StandIn(Machine):
    """Takes the forecaster's seat where beliefs hold its draws, so that each round has a single row."""

    def __init__(self, actions: int) -> None:
        self._mix = pure_mix(0, actions)

    def mix(self, state: Any) -> Mix:
        return self._mix

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return None
