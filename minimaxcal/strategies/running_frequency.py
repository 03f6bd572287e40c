"""The running frequency: a natural forecaster that is not calibrated."""

from bisect import bisect_left
from collections.abc import Hashable
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.players.machine import Machine


class RunningFrequency(Machine):
    """Forecast the share of ones so far (1/2 at first), rounded to the grid with ties down."""

    anytime = True
    is_predictable = True
    sees_learner = False
    start = (0, 0)

    def __init__(self, game: CalibrationGame) -> None:
        self._size = len(game.grid)
        self._edges = [mpq(edge) for edge in game.grid.edges[1:-1]]

    def mix(self, state: Any) -> Mix:
        rounds, ones = state
        return pure_mix(bisect_left(self._edges, mpq(ones, rounds) if rounds else mpq(1, 2)), self._size)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return state[0] + 1, state[1] + y
