"""A search for a strong oblivious adversary, among those that recall only the last few outcomes.

There are two outcomes. Its chance of outcome 1 depends on the round, the number of ones so far, and those
last few. The best response to it is a backward pass, whose gradient in those chances is one forward pass
more. The search proves nothing: whoever uses the adversary values it again.
"""

from typing import Any

import numpy as np
from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import check_budget
from minimaxcal.core.mixes import Mix
from minimaxcal.games.repeated import Rules
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.runtime.jit import kernel

_JOB = "Searching for an oblivious adversary"
_CHANCE_UNIT = 2**24
# The method is Adam (Kingma and Ba), with a step that falls to 0.
_FIRST_STEP = 0.05
_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.99
# A symmetric start would stay symmetric, and a fair coin may be a stationary point.
_START_NOISE = 0.02


class RecentOutcomes(Machine):
    """Its summary indexes `chances`: the round, the number of ones, and the last outcomes as bits."""

    start = (0, 0, 0)
    sees_learner = False

    def __init__(self, chances: Array) -> None:
        self.chances = chances

    def mix(self, state: Any) -> Mix:
        chance = mpq(round(self.chances[state] * _CHANCE_UNIT), _CHANCE_UNIT)
        return 1 - chance, chance

    def advance(self, state: Any, x: int, y: Any) -> tuple[Any, ...]:
        t, ones, last = state
        return t + 1, ones + y, (2 * last + y) % self.chances.shape[2]


def strong_adversary(rules: Rules, recent: int, steps: int) -> RecentOutcomes:
    """The best adversary that `steps` of gradient ascent find, if it remembers the `recent` last outcomes."""
    shape = rules.horizon, rules.horizon, 2**recent
    chances = np.random.default_rng(0).normal(0.5, _START_NOISE, shape)
    best, found = -np.inf, RecentOutcomes(chances)
    chance_places, following, paid, values = _graph(rules, found)
    choices, reach = np.empty(len(chance_places), np.int32), np.empty(len(values))
    gradient, mean, square = np.zeros((3, *shape))
    with progress.task(_JOB, steps) as advance:
        for step in range(1, steps + 1):
            check_budget(_JOB)
            _respond(
                chances.ravel(), chance_places, following, paid, values, choices, reach, gradient.ravel()
            )
            if values[0] > best:
                best, found = values[0], RecentOutcomes(chances)
            mean += (1 - _MEAN_DECAY) * (gradient - mean)
            square += (1 - _SQUARE_DECAY) * (gradient**2 - square)
            typical_size = np.sqrt(square / (1 - _SQUARE_DECAY**step)) + np.finfo(float).tiny
            length = _FIRST_STEP * (1 - step / steps) ** 2 / (1 - _MEAN_DECAY**step)
            chances = np.clip(chances + length * mean / typical_size, 0, 1)
            advance(1)
    return found


def _graph(rules: Rules, adversary: RecentOutcomes) -> tuple[Array, Array, Array, Array]:
    """The positions of all rounds, in order, and then the final ones.

    For each that is not final: its place in the flat chances, and by move where it leads and what it
    pays. Last comes a value for every position, of which the final ones' are filled in.
    """
    simplifier = Simplifier(rules)
    actions = rules.shape[0]
    outcomes = np.tile((0, 1), actions)
    # A row is the number of ones, the last outcomes, and the state.
    rows, listed, rounds = np.array([(0, 0, *rules.start)]), 0, []
    for t in range(rules.horizon):
        check_budget(_JOB)
        (ones, last), listed = rows[:, :2].T.astype(np.intp), listed + len(rows)
        chance_places = np.ravel_multi_index((t, ones, last), adversary.chances.shape)
        parents, moves = np.divmod(np.arange(len(rows) * 2 * actions), 2 * actions)
        states = simplifier.sums(rows[:, 2:].T.astype(simplifier.dtype), parents, moves)
        paid = np.asarray(simplifier.simplify(states, rules.horizon - t - 1) / rules.scale, dtype=float)
        _, *recalled = adversary.advance((t, ones[:, None], last[:, None]), 0, outcomes)
        rows, places = distinct_rows(np.vstack([np.reshape(recalled, (2, -1)), states]).T)
        rounds.append((chance_places.astype(np.int32), (listed + places).astype(np.int32), paid))
    chance_places, following, paid = map(np.concatenate, zip(*rounds, strict=True))
    values = np.zeros(listed + len(rows))
    if not simplifier.pays_all:
        values[listed:] = FloatMeasure(rules).totals(rows[:, 2:])
    return chance_places, following.reshape(-1, actions, 2), paid.reshape(-1, actions, 2), values


@kernel
def _respond(
    chances: Array,
    chance_places: Array,
    following: Array,
    paid: Array,
    values: Array,
    choices: Array,
    reach: Array,
    gradient: Array,
) -> None:
    """Fill in the best response's `values` and `choices`, each position's `reach`, and the `gradient`."""
    for at in range(len(chance_places) - 1, -1, -1):
        chance = chances[chance_places[at]]
        least = np.inf
        choice = 0
        for x in range(following.shape[1]):
            dry = paid[at, x, 0] + values[following[at, x, 0]]
            wet = paid[at, x, 1] + values[following[at, x, 1]]
            value = dry + chance * (wet - dry)
            if value < least:
                least = value
                choice = x
        values[at], choices[at] = least, choice
    reach.fill(0)
    gradient.fill(0)
    reach[0] = 1
    for at in range(len(chance_places)):
        if reach[at] > 0:
            x, chance = choices[at], chances[chance_places[at]]
            after_dry, after_wet = following[at, x, 0], following[at, x, 1]
            slope = paid[at, x, 1] + values[after_wet] - paid[at, x, 0] - values[after_dry]
            gradient[chance_places[at]] += reach[at] * slope
            reach[after_dry] += reach[at] * (1 - chance)
            reach[after_wet] += reach[at] * chance
