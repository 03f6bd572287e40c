"""A grid's forecaster, in the game with no grid."""

from collections.abc import Hashable, Sequence
from typing import Any

from minimaxcal.core.mixes import FloatMix, Mix, named_mix
from minimaxcal.games.grid import Grid
from minimaxcal.games.grid_free import forecast_of, numbered
from minimaxcal.players.machine import Machine


class OffTheGrid(Machine):
    def __init__(self, forecaster: Machine, grid: Grid) -> None:
        self._forecaster, self._grid, self._actions = forecaster, grid, list(map(numbered, grid))
        self.start, self.anytime, self.guarantee = forecaster.start, forecaster.anytime, forecaster.guarantee
        self.sees_learner, self.remembers_outcomes = forecaster.sees_learner, forecaster.remembers_outcomes
        self.state_seconds = forecaster.state_seconds

    def prepare(self, states: Sequence[Any]) -> None:
        self._forecaster.prepare(states)

    def mix(self, state: Any) -> Mix:
        mix = self._forecaster.mix(state)
        return named_mix(self._actions, mix, exact=not isinstance(mix, FloatMix))

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._forecaster.advance(state, self._grid.index(forecast_of(x)), y)
