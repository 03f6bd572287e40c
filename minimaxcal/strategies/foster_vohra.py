"""Foster and Vohra's forecaster (1998, section 5), which has no internal regret for the squared loss.

The paper has the grid of endpoints only, and allows any mix that solves its equation 2. This takes any grid,
plays the solution on the smallest set that no regret leaves, the lowest of several, and rounds it.
"""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from minimaxcal.core.mixes import Mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.strategies.compiled.compiled_sums import CompiledSums, sums_are_exact_in_floats
from minimaxcal.strategies.counting import Counting
from minimaxcal.strategies.dyadic import Shares, as_mix, root_above, rounded_shares, rounding_distance
from minimaxcal.strategies.stationary import stationary

_CACHED_COORDINATES = 100_000


class FosterVohra(Counting):
    """Play the mix under which internal regret flows in and out of each forecast equally.

    Its counts are weighted by the mixes, not by the draws, so they depend on the outcomes alone.
    """

    sees_learner = False
    remembers_outcomes = True
    state_seconds = 3e-5

    def __init__(self, game: CalibrationGame) -> None:
        super().__init__(game)
        self._rules = game.rules

    @cached_property
    def _shares(self) -> Callable[[Sequence[int]], Shares]:
        return lru_cache(_CACHED_COORDINATES // self._size)(self._balanced)

    def mix(self, state: Any) -> Mix:
        return as_mix(self._shares(state), self._size)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        following = list(state)
        for action, share in self._shares(state):
            following[action] += share
            following[self._size + action] += share * y
        return tuple(following)

    def array_form(self) -> ArrayForm | None:
        if not sums_are_exact_in_floats(self._rules):
            return None
        gains = [[1] * self._size + [y] * self._size for y in (0, 1)]
        return CompiledSums(self, self._rules, gains, _compiled_mixes, 1.7e-8 * self._size)

    def _balanced(self, state: Sequence[int]) -> Shares:
        overshoots = self._overshoots(state)
        if 0 in overshoots:
            return rounded_shares([(overshoots.index(0), 1)])
        regrets = [self._regrets(state, i) for i in range(self._size)]
        closed = _smallest_closed(regrets)
        weights = stationary([[regrets[i].get(j, 0) for j in closed] for i in closed])
        return rounded_shares(zip(closed, weights, strict=True))

    def _regrets(self, state: Sequence[int], i: int) -> dict[int, int]:
        """The squared loss that saying `j` in place of `i` would have saved, where that is positive."""
        point, ones, regrets = self._points[i], self._one * state[self._size + i], {}
        for others in (range(i + 1, self._size), reversed(range(i))):
            for j in others:
                regret = (self._points[j] - point) * (ones - state[i] * (point + self._points[j]))
                if regret <= 0:
                    break
                regrets[j] = regret
        return regrets

    def _bound(self, game: CalibrationGame) -> Fraction:
        regret = self._size * (root_above(Fraction(1, game.horizon)) + rounding_distance(self._size))
        return root_above(game.grid.radius**2 + regret) + root_above(Fraction(self._size, game.horizon))


def _compiled_mixes(*arguments: Any) -> None:
    from minimaxcal.strategies.compiled.foster_vohra import balance

    balance(*arguments)


def _smallest_closed(regrets: list[dict[int, int]]) -> range:
    """The smallest set that no regret leaves, the lowest of several.

    A forecast that regrets another regrets all between them, so what it can reach is an interval.
    """
    lows, highs = ([end([i, *row]) for i, row in enumerate(regrets)] for end in (min, max))

    def reachable(source: int) -> range:
        low = high = source
        while (ends := (min(lows[low : high + 1]), max(highs[low : high + 1]))) != (low, high):
            low, high = ends
        return range(low, high + 1)

    return min(map(reachable, range(len(regrets))), key=len)
