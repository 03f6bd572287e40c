"""What positions are worth, and the strategies that play from those values.

The exact pass and the general pass each supply the values. Play is worked out from them in fractions.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.matrix_game import Equilibrium
from minimaxcal.core.mixes import Mix, Move, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import FLOAT_NOTE, RepeatedGame
from minimaxcal.games.transition import DynamicGame
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.beliefs import StandIn
from minimaxcal.players.machine import Machine, Picklable
from minimaxcal.players.positions import Position, Positions, Turn
from minimaxcal.players.sides import Adversary, Forecaster, player
from minimaxcal.result import Result, proven

FIXED_REMEDY = (
    "Lower T, give the strategy as a StateMachine with few distinct states, or estimate with simulate."
)

_MOVES_AT_ONCE = 2**12
_MOST_CACHED = 2**16


class Valuation(Picklable, ABC):
    """What positions are worth when the sides that are not fixed follow `backup`."""

    def __init__(self, game: DynamicGame, backup: Backup, positions: Positions) -> None:
        """The transition of `positions` is the game's own, or one that is derived from it."""
        self.game, self.backup, self.positions = game, backup, positions
        self.transition, self.horizon = positions.transition, positions.transition.horizon

    @abstractmethod
    def values(self, t: int, positions: list[Position]) -> list[Rational]:
        """The total that is still to be paid from each position after `t` rounds."""

    def value(self, turns: list[Turn], entries: Iterator[Rational]) -> Rational:
        """A position's value. It takes the entry of each of the turns' moves from `entries`."""
        values = [self.backup.value(turn.matrix(entries)) for turn in turns]
        if turns[0].chance is None or len(turns) == 1:
            return max(values)
        return sum(turn.chance * value for turn, value in zip(turns, values, strict=True))

    def play(self, t: int, position: Position, context: tuple[Any, ...]) -> Equilibrium:
        """How the sides that are not fixed play. Their actions keep their names, as the position's do."""
        if (t, position, context) not in self._plays:
            if len(self._plays) >= _MOST_CACHED:
                self._plays.clear()
            self._solve(t, [(position, self.positions.turn(position, context))])
        return self._plays[t, position, context]

    def step(self, t: int, position: Position, move: Move) -> Position:
        """The next position. In a Markov game its state is None, since a lottery may still pick it."""
        if (t, position, move) not in self._steps:
            if len(self._steps) >= _MOST_CACHED:
                self._steps.clear()
            turn = Turn(move[2:], 1, self.positions.shown(position, move[2:]), (), (), [move])
            state, own, other = self.positions.successors(t, [(position, turn)], renaming=False).states[0]
            self._steps[t, position, move] = None if self.transition.shows_state else state, own, other
        return self._steps[t, position, move]

    def prepare(self, t: int, positions: list[Position]) -> None:
        """Find the play and the steps of many positions together, which saves most of NumPy's overhead."""
        if (t, positions) == self._prepared or self.transition.shows_state:
            return
        self._plays.clear()
        self._steps.clear()
        size = _MOVES_AT_ONCE // math.prod(self.transition.shape_at(self.transition.start)) + 1
        for first in range(0, len(positions), size):
            check_budget()
            turns = [
                (own, turn) for own in positions[first : first + size] for turn in self.positions.turns(own)
            ]
            self._solve(t, turns)
            asked = ((t, position, move) for position, turn in turns for move in turn.moves)
            following = self.positions.successors(t, turns, renaming=False).states
            self._steps.update(zip(asked, following, strict=True))
        self._prepared = t, positions

    def _solve(self, t: int, turns: list[tuple[Position, Turn]]) -> None:
        children, paid, lotteries, _ = self.positions.successors(t, turns)
        entries = self.transition.entries(paid, lotteries, iter(self.values(t + 1, children)))
        for position, turn in turns:
            self._plays[t, position, turn.context] = self.backup.play(turn.matrix(entries))

    @cached_property
    def _plays(self) -> dict[Hashable, Equilibrium]:
        return {}

    @cached_property
    def _steps(self) -> dict[Hashable, Position]:
        return {}

    @cached_property
    def _prepared(self) -> tuple[int, list[Position]]:
        return 0, []


class Optimal(Machine):
    """One side's best play. Its summary is the round, the position, and the context once it is shown."""

    state_seconds = 2e-4

    def __init__(self, valuation: Valuation, *, learner: bool, guarantee: Fraction | None = None) -> None:
        self._valuation, self._learner, self.guarantee = valuation, learner, guarantee
        self.start = (0, valuation.positions.start, ())
        opponent = valuation.positions.adversary if learner else valuation.positions.forecaster
        self.remembers_outcomes = bool(opponent and opponent.remembers_outcomes)
        self.sees_learner = learner or not isinstance(opponent, StandIn)

    def prepare(self, states: Sequence[Any]) -> None:
        self._valuation.prepare(states[0][0], list(dict.fromkeys(position for _, position, _ in states)))

    def mix(self, state: Any) -> Mix:
        played = self._valuation.play(*state)
        return played.rows if self._learner else played.columns

    def context_mix(self, state: Any) -> Mix:
        (t, position, _), valuation = state, self._valuation
        values = [valuation.play(t, position, (c,)).value for c in range(len(valuation.transition.contexts))]
        return pure_mix(values.index(max(values)), len(values))

    def shown(self, state: Any, context: Any) -> Hashable:
        t, position, _ = state
        return t, (context, *position[1:]) if self._valuation.transition.shows_state else position, (context,)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        t, position, context = state
        return t + 1, self._valuation.step(t, position, (x, y, *context)), ()

    def after_rounds(self, t: int) -> Hashable:
        sides = self._valuation.positions.forecaster, self._valuation.positions.adversary
        return t, (None, *(side and side.after_rounds(t) for side in sides)), ()

    def value(self, state: Any, game_state: Any) -> Rational | None:
        (t, (_, own, other), _), valuation = state, self._valuation
        standing, paid = valuation.transition.standing_for(t, game_state)
        (rest,) = valuation.values(t, [(standing, own, other)])
        return valuation.transition.payment(mpq(paid + rest)) * valuation.game.rules.divisor


def players(valuation: Valuation, upper: Fraction) -> tuple[Adversary, Forecaster]:
    """The sides that were given, and the best play of the others. `upper` bounds the value."""
    game, forecaster, adversary = (
        valuation.game,
        valuation.positions.forecaster,
        valuation.positions.adversary,
    )
    name = "best response" if forecaster or adversary else valuation.backup.name
    guarantee = upper if valuation.backup.plays_alone and not adversary else None
    rows, columns = Optimal(valuation, learner=True, guarantee=guarantee), Optimal(valuation, learner=False)
    return (
        player(game, adversary or columns, "adversary", "given" if adversary else name),
        player(game, forecaster or rows, "forecaster", "given" if forecaster else name),
    )


def worst_case_result(
    game: RepeatedGame,
    forecaster: Machine,
    adversary: Machine,
    total: Rational,
    error: Rational,
    *,
    exact: bool,
) -> Result:
    """For a pass that has found the best response, and its total to within `error`.

    `exact` is False if the forecaster gave floats.
    """
    pair = Adversary(game, adversary, "best response"), Forecaster(game, forecaster, "given")
    lower, upper = game.rules.payment(total - error), game.rules.payment(total + error)
    return proven(lower, upper, "induction", players=lambda: pair, notes=[FLOAT_NOTE] * (not exact))
