"""The adversary that attains a law's lower bound."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.budget import Budget
from minimaxcal.core.matrix_game import solve_matrix
from minimaxcal.core.mixes import Mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.laws.floors import Lower
from minimaxcal.induction.laws.table_layout import Cell
from minimaxcal.induction.laws.table_rounds import KeptRounds
from minimaxcal.players.machine import Machine

# Ties round down, so a coin that is meant for the cell above an edge steps this far inside it.
_NUDGE = mpq(1, 2**50)


class _Playing(NamedTuple):
    floor: int
    rounds: int
    cell: Cell


class FloorAdversary(Machine):
    """Plays each floor for as long as that gains, and then tosses one coin. Its summary is then that coin.

    Unless the forecaster is `free`, it is round-to-nearest, and each floor has one forecast.
    """

    def __init__(self, game: CalibrationGame, lower: Lower, budget: Budget, *, free: bool) -> None:
        self._grid, self._floors, self._free = game.grid, lower.floors, free
        self._rounds = lower.constants.rounds(game.horizon)
        pairs = zip(lower.floors, self._rounds, strict=True)
        self._tables = [KeptRounds(floor.ascent(), rounds, budget) for floor, rounds in pairs]
        self.start = self._starting(0)

    def mix(self, state: Any) -> Mix:
        if not isinstance(state, _Playing):
            return 1 - state, state
        block = self._floors[state.floor].block
        rows = [[max(self._options(state, i, y))[0] for y in (0, 1)] for i in range(len(block.axes))]
        if self._free:
            return solve_matrix(rows).columns
        ((dry, wet),) = rows
        coin = self._inside(block.forecasts[0], mpq(block.coins[wet >= dry]))
        return 1 - coin, coin

    def advance(self, state: Any, x: int, y: int) -> Any:
        if not isinstance(state, _Playing):
            return state
        cell = state.cell
        for i, axis in enumerate(self._floors[state.floor].block.axes):
            if axis.forecast == x:
                cell = max(self._options(state, i, y))[1]
        return self._continuing(state.floor, state.rounds - 1, cell)

    def _options(self, state: _Playing, i: int, y: int) -> Iterator[tuple[mpq, Cell]]:
        """Where outcome `y` may lead along axis `i`, and what that is worth."""
        moves, table = self._floors[state.floor].moves[i], self._tables[state.floor][state.rounds - 1]
        chosen = (moves.sources == state.cell[i]) & (moves.outcomes == y)
        for target, gain in zip(moves.targets[chosen].tolist(), moves.gains[chosen].tolist(), strict=True):
            cell = (*state.cell[:i], target, *state.cell[i + 1 :])
            yield mpq(gain) + mpq(table.item(cell)), cell

    def _starting(self, number: int) -> Any:
        return self._continuing(number, self._rounds[number], self._floors[number].block.origin)

    def _continuing(self, number: int, rounds: int, cell: Cell) -> Any:
        """The summary at this cell. Rounds that would gain nothing are skipped."""
        floor, tables = self._floors[number], self._tables[number]
        while rounds and tables[rounds][cell] == tables[rounds - 1][cell]:
            rounds -= 1
        if rounds:
            return _Playing(number, rounds, cell)
        if number + 1 < len(self._floors):
            return self._starting(number + 1)
        coin = mpq(floor.best_ending(cell))
        return coin if self._free else self._inside(floor.block.forecasts[0], coin)

    def _inside(self, x: int, coin: mpq) -> mpq:
        low, high = map(mpq, self._grid.edges[x : x + 2])
        return min(coin + _NUDGE, high) if x and coin == low else coin
