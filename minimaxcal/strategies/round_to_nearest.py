"""Round-to-nearest: the response that forecasts the grid point nearest to the adversary's probability."""

from bisect import bisect_left
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.mixes import FloatMix, Mix, pure_mix
from minimaxcal.core.rationals import nearest_float
from minimaxcal.games.grid import Grid
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.wrappers import Shadow


class RoundToNearest(Shadow):
    """Follows the adversary's own machine to learn its probability. Ties round down."""

    def __init__(self, grid: Grid, adversary: Machine) -> None:
        super().__init__(adversary)
        self._borders = [mpq(edge) for edge in grid.edges[1:-1]]
        self._float_borders = [nearest_float(border) for border in self._borders]

    def mix(self, state: Any) -> Mix:
        mix = self.followed.mix(state)
        # A float such as 0.4 means the border 2/5 that it stands for, though it lies just above it.
        floats = isinstance(mix, FloatMix)
        cell = (
            bisect_left(self._float_borders, float(mix[1])) if floats else bisect_left(self._borders, mix[1])
        )
        nearest = pure_mix(cell, len(self._borders) + 1)
        return FloatMix(nearest) if floats else nearest
