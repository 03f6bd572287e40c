"""What an oblivious adversary knows against a fixed forecaster: a distribution over positions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.mixes import Mix, Move, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.induction.passes.positions import Space
from minimaxcal.players.machine import Machine

Belief = frozenset[tuple[tuple[Any, Hashable], Rational]]


class BeliefSpace:
    """The forecaster's draws are averaged in, so a move's `x` is ignored."""

    def __init__(self, space: Space, forecaster: Machine) -> None:
        self.start = frozenset({((space.start, forecaster.start), mpq(1))})
        self.unit, self.exact = space.unit, True
        self._space, self._forecaster = space, forecaster

    def successors(
        self, t: int, states: Sequence[Belief], moves: Sequence[Move], *, renaming: bool = True
    ) -> tuple[list[Belief], list[Rational]]:
        machine, draws = self._forecaster, []
        for k, (belief, (_, y, *context)) in enumerate(zip(states, moves, strict=True)):
            for (state, before), weight in belief:
                memory = machine.shown(before, *context) if context else before
                draws += [
                    (state, (x, y, *context), k, weight * p, machine.advance(memory, x, y))
                    for x, p in enumerate(machine.mix(memory))
                    if p
                ]
        parents, drawn, *rest = zip(*draws, strict=True)
        beliefs: list[dict[Any, Rational]] = [defaultdict(mpq) for _ in moves]
        paid = [mpq(0)] * len(moves)
        for state, cost, k, reach, memory in zip(
            *self._space.successors(t, parents, drawn), *rest, strict=True
        ):
            beliefs[k][state, memory] += reach
            paid[k] += reach * cost
        return [frozenset(belief.items()) for belief in beliefs], paid

    def final(self, state: Belief) -> Rational:
        total = sum(weight * self._space.final(position) for (position, _), weight in state)
        self.exact = self._space.exact and self._forecaster.exact
        return total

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
