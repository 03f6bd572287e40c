"""Blum and Mansour's reduction from swap regret to external regret.

Each expert has a copy of Hedge that says whom to follow in its place. The mix is the one that these
replacements leave as it is.
"""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from minimaxcal.core.arrays import SAFE_INTEGER
from minimaxcal.core.mixes import Mix
from minimaxcal.games.repeated import RepeatedGame, State
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.strategies.dyadic import (
    UNIT,
    Shares,
    as_mix,
    log_above,
    root_above,
    rounded_shares,
    rounding_distance,
)
from minimaxcal.strategies.expert_followers import Follower
from minimaxcal.strategies.hedge import exponential_weights, hedge_regret
from minimaxcal.strategies.learners import rounded_rate
from minimaxcal.strategies.stationary import stationary
from minimaxcal.strategies.summing_form import SummingForm

_CACHED_STATES = 4096


class BlumMansour(Follower):
    """Each copy is fed the losses times its expert's probability. The state is their regrets times `UNIT`."""

    sees_learner = False
    remembers_outcomes = True
    state_seconds = 6e-5

    def __init__(self, game: RepeatedGame, *, eta: object = None) -> None:
        super().__init__(game)
        entropy = self.experts * log_above(self.experts) / game.horizon
        self._rate = rounded_rate(eta, 8 * entropy)
        if self.regret:
            bound = hedge_regret(entropy, self._rate, self.experts) + rounding_distance(self.experts)
            self.guarantee = bound + self._sampling_error(entropy)

    def step(self, x: int, y: int) -> State:
        untouched = (0,) * self.experts
        return untouched * x + super().step(x, y) + untouched * (self.experts - 1 - x)

    def mix(self, state: Any) -> Mix:
        return as_mix(self._shares(state), self.experts)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._fed(state, self._shares(state), y)

    def _fed(self, state: State, shares: Shares, y: int) -> State:
        following, losses = list(state), self.losses[y]
        for i, share in shares:
            for j, loss in enumerate(losses):
                following[i * self.experts + j] += share * (losses[i] - loss)
        return tuple(following)

    @cached_property
    def _shares(self) -> Callable[[State], Shares]:
        return lru_cache(_CACHED_STATES)(self._fixed_point)

    def _fixed_point(self, state: State) -> Shares:
        size, rate = self.experts, self._rate / UNIT
        rows = [exponential_weights(state[i * size : (i + 1) * size], rate) for i in range(size)]
        # With whole weights as flows, a balanced weight is an expert's probability over its row's total.
        balanced = stationary(rows)
        return rounded_shares((i, int(weight) * sum(rows[i])) for i, weight in enumerate(balanced))

    def _sampling_error(self, entropy: Fraction) -> Fraction:
        """How far the drawn experts' regret can be above the mixes', in expectation."""
        return root_above(2 * entropy) if self.regret == "swap" else Fraction(0)


class RealizedBlumMansour(BlumMansour):
    """Only the copy of the expert that was drawn is fed, so equal regrets share a state."""

    sees_learner = True
    remembers_outcomes = False

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._fed(state, ((x, UNIT),), y)

    def array_form(self) -> ArrayForm:
        return SummingForm(self, self.steps()[None], UNIT, SAFE_INTEGER, has_contexts=False)

    def _sampling_error(self, entropy: Fraction) -> Fraction:
        return Fraction(0)
