"""Optimal play in any position that a history reaches, likely or not, read from the strategies of `solve`."""

from functools import cached_property
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix, Move
from minimaxcal.core.rationals import nearest_float
from minimaxcal.games.transition import ENDED, DynamicGame, Transition
from minimaxcal.players.machine import Machine
from minimaxcal.players.positions import Summaries, weighted_moves
from minimaxcal.players.sides import machine_of
from minimaxcal.result import Result
from minimaxcal.solvers.dispatch import answer
from minimaxcal.solvers.question import Question


def require_adaptive(game: DynamicGame) -> None:
    if game.adversary != "adaptive":
        raise InputError(
            "An oblivious adversary does not see the biases, so a position has no value or policy of "
            "its own. Use the adaptive adversary."
        )


def solve_fully(game: DynamicGame) -> Result:
    """Strategies that are optimal after every history, which those of a formula or a bracket need not be."""
    require_adaptive(game)
    with spending() as budget:
        return answer(Question(game, method="induction", offers_tolerance=False), budget)


class _OptimalPlay(NamedTuple):
    rules: Transition
    forecaster: Machine
    adversary: Machine
    # By the rounds played and the state, so that histories which merge share their work.
    positions: dict[tuple[int, Any], "SolvedState"]


class SolvedState:
    """The game's `state` after so many rounds have been `played`."""

    def __init__(self, play: _OptimalPlay, played: int, state: Any, summaries: Summaries) -> None:
        self._play, self.played, self.state, self._summaries = play, played, state, summaries

    @classmethod
    def opening(cls, game: DynamicGame) -> "SolvedState":
        """Solve the game, within the open call's budget."""
        result = solve_fully(game)
        forecaster, adversary = machine_of(result.forecaster), machine_of(result.adversary)
        play = _OptimalPlay(game.rules, forecaster, adversary, {})
        return cls(play, 0, game.rules.start, (forecaster.start, adversary.start))

    def after(self, move: Move) -> "SolvedState":
        """In a running sum, where the move settles the next state."""
        return self.reaching(self._play.rules.running_sum.after(self.state, move), move)

    def reaching(self, state: Any, move: Move) -> "SolvedState":
        rules, forecaster, adversary, known = self._play
        played = self.played + 1
        if (key := (played, state)) not in known:
            own, other = self._summaries
            over = played == rules.horizon
            summaries = (None, None) if over else (forecaster.after(own, move), adversary.after(other, move))
            known[key] = SolvedState(self._play, played, state, summaries)
        return known[key]

    @cached_property
    def value(self) -> float:
        """The expected final error if both sides play optimally from here."""
        rules, forecaster, *_ = self._play
        over = self.played == rules.horizon or rules.shape_at(self.state) == ENDED
        total = rules.final(self.state)[0] if over else forecaster.value(self._summaries[0], self.state)
        if total is None:
            raise TooLargeError(f"A game with {rules.label} is too long to value each position. Lower T.")
        return nearest_float(rules.payment(mpq(total)))

    def forecaster_mix(self, *context: int) -> Mix:
        machine, summary = self._play.forecaster, self._summaries[0]
        return machine.mix(machine.shown(summary, *context) if context else summary)

    def adversary_mix(self, *context: int) -> Mix:
        machine, summary = self._play.adversary, self._summaries[1]
        return machine.mix(machine.shown(summary, *context) if context else summary)

    def value_after(self, rows: Mix, columns: Mix, *context: int) -> float:
        """The expected value after one round of these mixes."""
        moves = weighted_moves(rows, columns, context)
        return sum(float(chance) * self.after(move).value for move, chance in moves)

    def value_in(self, *context: int) -> float:
        """The value once chance has picked the context. An adversary's pick is a part of its move."""
        if self._play.rules.chances is None:
            return self.value
        return self.value_after(self.forecaster_mix(*context), self.adversary_mix(*context), *context)
