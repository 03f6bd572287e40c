"""Optimal play in any position that a history reaches, likely or not, read from the strategies of `solve`."""

import re
from functools import cached_property
from operator import add
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix, Move
from minimaxcal.core.rationals import nearest_float
from minimaxcal.games.repeated import RepeatedGame, Rules, State
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import machine_of
from minimaxcal.result import Result
from minimaxcal.solvers.value import solve
from minimaxcal.solvers.walk import Memory, Turn


def require_adaptive(game: RepeatedGame) -> None:
    if game.adversary != "adaptive":
        raise InputError(
            "An oblivious adversary does not see the biases, so a position has no value or policy of "
            "its own. Use the adaptive adversary."
        )


def solve_fully(game: RepeatedGame) -> Result:
    """Strategies that are optimal after every history, which those of a formula or a bracket need not be."""
    require_adaptive(game)
    try:
        return solve(game, method="induction")
    except TooLargeError as refusal:
        raise TooLargeError(re.sub(r", or [^.]*--tolerance", "", str(refusal))) from None


class _Solution(NamedTuple):
    rules: Rules
    forecaster: Machine
    adversary: Machine
    # By the rounds played and the state, so that histories which merge share their work.
    positions: dict[tuple[int, State], "Position"]


class Position:
    """The game's `state` after so many rounds have been `played`."""

    def __init__(self, solution: _Solution, played: int, state: State, memory: Memory) -> None:
        self._solution, self.played, self.state, self._memory = solution, played, state, memory

    @classmethod
    def opening(cls, game: RepeatedGame) -> "Position":
        """Solve the game, within the open call's budget."""
        result = solve_fully(game)
        forecaster, adversary = machine_of(result.forecaster), machine_of(result.adversary)
        solution = _Solution(game.rules, forecaster, adversary, {})
        return cls(solution, 0, game.rules.start, (forecaster.start, adversary.start))

    def after(self, move: Move) -> "Position":
        rules, forecaster, adversary, known = self._solution
        key = played, state = self.played + 1, tuple(map(add, self.state, rules.step(*move)))
        if key not in known:
            own, other = self._memory
            over = played == rules.horizon
            memory = (None, None) if over else (forecaster.after(own, move), adversary.after(other, move))
            known[key] = Position(self._solution, played, state, memory)
        return known[key]

    @cached_property
    def value(self) -> float:
        """The expected final error if both sides play optimally from here."""
        rules, forecaster, *_ = self._solution
        over = self.played == rules.horizon
        total = rules.total(self.state) if over else forecaster.value(self._memory[0], self.state)
        if total is None:
            raise TooLargeError(f"A game with {rules.label} is too long to value each position. Lower T.")
        return nearest_float(mpq(total) / rules.horizon)

    def forecaster_mix(self, *context: int) -> Mix:
        machine, state = self._solution.forecaster, self._memory[0]
        return machine.mix(machine.shown(state, *context) if context else state)

    def adversary_mix(self, *context: int) -> Mix:
        machine, state = self._solution.adversary, self._memory[1]
        return machine.mix(machine.shown(state, *context) if context else state)

    def value_after(self, rows: Mix, columns: Mix, *context: int) -> float:
        """The expected value after one round of these mixes."""
        moves = Turn(context, 1, self._memory, rows, columns).moves()
        return sum(float(chance) * self.after(move).value for move, chance in moves)

    def value_in(self, *context: int) -> float:
        """The value once chance has picked the context. An adversary's pick is a part of its move."""
        if self._solution.rules.chances is None:
            return self.value
        return self.value_after(self.forecaster_mix(*context), self.adversary_mix(*context), *context)
