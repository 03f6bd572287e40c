"""What the learners that follow experts share."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from operator import add
from typing import Any

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array
from minimaxcal.core.mixes import Mix
from minimaxcal.games.experts import regret_of
from minimaxcal.games.repeated import RepeatedGame, State
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine


class Follower(Machine):
    """Its state starts at 0, and each round adds `step(x, y)` to it."""

    is_predictable = True

    def __init__(self, game: RepeatedGame) -> None:
        self.losses, self.experts = game.rules.losses, game.rules.shape[0]
        self.regret = regret_of(game.rules)
        self.start = (0,) * len(self.step(0, 0))

    def step(self, x: int, y: int) -> State:
        """By default, the regret of expert `x` against each expert."""
        return tuple(self.losses[y][x] - loss for loss in self.losses[y])

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return tuple(map(add, state, self.step(x, y)))

    def steps(self) -> Array:
        """`[x, y, coordinate]`."""
        return np.array([[self.step(x, y) for y in range(len(self.losses))] for x in range(self.experts)])


class WeighingFollower(Follower):
    """Follows each expert in proportion to a whole weight."""

    @abstractmethod
    def weights(self, state: State) -> Sequence[int]: ...

    @abstractmethod
    def weights_of_rows(self, states: Array) -> Array:
        """The same for many states. A row's total is below 2^53, so a float holds it."""

    def mix(self, state: Any) -> Mix:
        total = sum(weights := self.weights(state))
        return [mpq(weight, total) for weight in weights]

    def array_form(self) -> ArrayForm:
        return _Weighing(self)


class _Weighing(ArrayForm):
    def __init__(self, machine: WeighingFollower) -> None:
        self._machine, self._steps = machine, machine.steps()

    def mixes(self, rows: Array, context: int) -> Array:
        weights = self._machine.weights_of_rows(rows)
        return weights / weights.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        return rows + self._steps[xs, ys]
