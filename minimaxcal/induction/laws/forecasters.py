"""Forecasters that play the one-round game on a law's ceilings, in integers."""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Floats
from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import Mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.laws.ceilings import Ceiling, Upper
from minimaxcal.induction.laws.table_rounds import KeptRounds
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.greedy import Greedy, Row, lowest_mix
from minimaxcal.strategies.potential import ROUNDING_PER_ROUND

# Each part of the potential, and each mix, is rounded to a multiple of 2^-80.
_BITS = 80


class CeilingForecaster(Greedy):
    """Plays the converged tables, which hold at every round."""

    bits = _BITS

    def __init__(self, game: CalibrationGame, upper: Upper) -> None:
        super().__init__(game)
        self._ceilings = upper.ceilings
        self._axis_of = {
            axis.forecast: (ceiling, i)
            for ceiling in upper.ceilings
            for i, axis in enumerate(ceiling.block.axes)
        }
        ece = game.grid.radius + upper.constants.at(0) / game.horizon + ROUNDING_PER_ROUND
        self.guarantee = game.rules.measure.bound_from_ece(ece, game.horizon)

    def terms(self, x: int, bias: int) -> tuple[int, ...]:
        """This bias's part of the cell's flat index; then, by outcome, the index's shift and the gain."""
        ceiling, i = self._axis_of[x]
        axis, stride = ceiling.block.axes[i], math.prod(ceiling.block.shape[i + 1 :])
        label = bias * axis.point.denominator // self.rules.scale
        place, height = axis.place(label), _height(ceiling, i, label)
        found = [place * stride]
        for after in (label + axis.jump(0), label + axis.jump(1)):
            found += (axis.place(after) - place) * stride, _height(ceiling, i, after) - height
        return tuple(found)

    def rows(self, terms: Sequence[Any], tables: Sequence[Floats] = ()) -> Sequence[Row]:
        rows: list[Row] = [(0, 0)] * len(terms)
        for number, ceiling in enumerate(self._ceilings):
            table, forecasts = tables[number] if tables else ceiling.table, ceiling.block.forecasts
            cell = sum(terms[x][0] for x in forecasts)
            here = _units(table, cell)
            for x in forecasts:
                _, dry_shift, dry_gain, wet_shift, wet_gain = terms[x]
                dry = _units(table, cell + dry_shift) + dry_gain
                rows[x] = dry - here, _units(table, cell + wet_shift) + wet_gain - dry
        return rows


class DescentForecaster(Machine):
    """Knows the horizon, and so plays the lower tables of the descent. Its summary counts the rounds too."""

    is_predictable = True

    def __init__(self, game: CalibrationGame, upper: Upper, budget: Budget) -> None:
        self._plain, self._last = CeilingForecaster(game, upper), min(upper.constants.start, game.horizon - 1)
        self._tables = KeptRounds(upper.ceilings[0].descent(), self._last, budget)
        self.start, self.guarantee = (game.horizon, self._plain.start), self._plain.guarantee

    def mix(self, state: Any) -> Mix:
        left, biases = state
        terms = list(map(self._plain.known_terms, range(len(biases)), biases))
        return lowest_mix(self._plain.rows(terms, [self._tables[min(left - 1, self._last)]]), _BITS)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return state[0] - 1, self._plain.advance(state[1], x, y)


def _units(table: Floats, cell: Any) -> Any:
    """The entry of one cell, or those of an array of them, as Python's integers."""
    if isinstance(cell, int):
        return int(math.ldexp(table.item(cell), _BITS))
    return np.frompyfunc(int, 1, 1)(np.ldexp(table.take(cell.astype(np.intp)), _BITS))


def _height(ceiling: Ceiling, i: int, label: int) -> int:
    """A label's part of the potential outside the table: its bias's size, and its tail."""
    axis = ceiling.block.axes[i]
    height = math.floor(Fraction(abs(label) << _BITS, axis.point.denominator))
    for sign, tail in ceiling.tails[i].items():
        if (past := sign * (label - axis.edge(sign))) > 0:
            height += tail.units(past, _BITS)
    return height
