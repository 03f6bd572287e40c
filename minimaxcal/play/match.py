"""A person plays one side of a calibration game. web/match.js keeps the same accounts in the browser."""

from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.play.opponents import OPTIMAL, OTHER_SIDE
from minimaxcal.players.sides import draw, generator
from minimaxcal.players.user_strategies import Role
from minimaxcal.solvers.named import resolve
from minimaxcal.solvers.solved_states import SolvedState


class Split(NamedTuple):
    """What four causes add to the expected final error. docs/how-to/play.md defines them."""

    your_mistakes: float
    opponents_mistakes: float
    your_luck: float
    opponents_luck: float


class PlayedRound(NamedTuple):
    """`mix` is the opponent's."""

    forecast: Fraction
    outcome: int
    mix: Mix
    split: Split


class Match:
    """The game's value and the four parts of `split` add up to the `position`'s value."""

    def __init__(self, game: CalibrationGame, side: Role, opponent: str = OPTIMAL, *, rng: Any) -> None:
        self.game, self.forecasts = game, side == "forecaster"
        self.rounds: list[PlayedRound] = []
        self.position = SolvedState.opening(game)
        self.opening_value = self.position.value
        self._machine = None if opponent == OPTIMAL else resolve(game, opponent, OTHER_SIDE[side])
        self._summary = self._machine and self._machine.start
        self._rng = generator(rng)
        (self._own_rng,) = self._rng.spawn(1)

    @property
    def split(self) -> Split:
        return Split(*(sum(played.split[part] for played in self.rounds) for part in range(4)))

    def play(self, action: int | None) -> PlayedRound:
        """Play a round; with None, by a draw from the optimal mix.

        The opponent's move depends on the seed and on earlier rounds, never on `action`.
        """
        position = self.position
        optimal = position.forecaster_mix(), position.adversary_mix()
        best_own, best_other = optimal if self.forecasts else optimal[::-1]
        own = best_own if action is None else pure_mix(action, len(best_own))
        other = self._machine.mix(self._summary) if self._machine else best_other
        action, reply = draw(own, self._own_rng.random()), draw(other, self._rng.random())
        x, y = (action, reply) if self.forecasts else (reply, action)

        def value(yours: Mix, theirs: Mix) -> float:
            return position.value_after(*((yours, theirs) if self.forecasts else (theirs, yours)))

        self.position = position.after((x, y))
        expected = value(own, other)
        punished = (max if self.forecasts else min)(expected, value(own, best_other))
        expectations = (
            position.value,
            punished,
            expected,
            value(own, pure_mix(reply, len(other))),
            self.position.value,
        )
        mistake, their_mistake, their_luck, luck = (
            after - before for before, after in pairwise(expectations)
        )
        if self._machine:
            self._summary = self._machine.advance(self._summary, x, y)
        self.rounds.append(
            PlayedRound(self.game.grid[x], y, other, Split(mistake, their_mistake, luck, their_luck))
        )
        return self.rounds[-1]
