"""Lower bounds on a worst case that list no positions, and so lose nothing when play spreads widely."""

import math
from collections.abc import Sequence
from fractions import Fraction

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import to_fraction
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.games.vector import VectorGame
from minimaxcal.induction.brackets import farthest_coin
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.adversaries import Coin, FixedSequence


def direct_bounds(
    game: RepeatedGame, forecaster: Machine, sequence: Sequence[int]
) -> list[tuple[Fraction, Machine]]:
    """Errors that are proven for the forecaster, each with the adversary that forces it."""
    found: list[tuple[Fraction, Machine]] = []
    if game.rules.contexts:
        return found
    if settles_biases(game):
        found.append((game.grid.radius, farthest_coin(game)))
    if isinstance(game, VectorGame):
        steps, measure = game.payoffs.steps, game.rules.measure
        if measure.sublinear and not forecaster.sees_learner:
            found.append((_payment_of_mean(game, forecaster, sequence), FixedSequence(game, sequence)))
        if measure.settles_signs and steps.farthest:
            found.append((steps.radius, Coin(steps.farthest)))
    return found


def _payment_of_mean(game: VectorGame, forecaster: Machine, sequence: Sequence[int]) -> Fraction:
    """A sublinear payment is convex, so its expectation is no less than that of the expected sum."""
    rules, state = game.rules, forecaster.start
    uses = [[mpq(0)] * rules.shape[0] for _ in range(rules.shape[1])]
    for t, y in enumerate(sequence):
        check_budget()
        uses[y] = [used + p for used, p in zip(uses[y], forecaster.mix(state), strict=True)]
        if t + 1 < len(sequence):
            state = forecaster.advance(state, 0, y)
    unit = math.lcm(*(int(used.denominator) for column in uses for used in column))
    total = [0] * rules.dimension
    for x, row in enumerate(game.payoffs.steps.changes):
        for y, changes in enumerate(row):
            for i, entry in changes:
                total[i] += int(uses[y][x] * unit) * entry
    return to_fraction(rules.payment(rules.final(tuple(total))[0] / unit))
