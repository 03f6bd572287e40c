"""Lower bounds on a worst case that list no positions, and so lose nothing when play spreads widely."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import to_fraction
from minimaxcal.games.calibration import CalibrationGame, settles_biases
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.games.vector import VectorGame
from minimaxcal.induction.brackets import farthest_coin
from minimaxcal.induction.search.sequences import NEGLIGIBLE
from minimaxcal.induction.search.stepping import REMEDY
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.adversaries import Coin, FixedSequence


def floors(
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


def split_ece(game: CalibrationGame, forecaster: Machine, sequence: Sequence[int]) -> Fraction:
    """A proven lower bound, tight but for rounding, on the ECE of a forecaster that ignores its own draws.

    Its draws are then independent. So `G(d)` is `(1 - d) A - d B`, where `A` and `B` count the draws of `d`
    on wet and on dry days, and are independent sums of coins.
    """
    size, state = len(game.grid), forecaster.start
    # For each outcome and forecast: the least count that is kept, and the probabilities from there on.
    counts = [[(0, np.ones(1))] * size for _ in range(2)]
    for t, y in enumerate(sequence):
        for x, p in enumerate(forecaster.mix(state)):
            if p:
                least, chances = counts[y][x]
                chances = np.append(chances * float(1 - p), 0) + np.append(0, chances * float(p))
                likely = np.flatnonzero(chances >= NEGLIGIBLE * chances.max())
                counts[y][x] = least + likely[0], chances[likely[0] : likely[-1] + 1]
        if t + 1 < len(sequence):
            state = forecaster.advance(state, 0, y)
        check_budget(f"The error on one sequence for {game.rules.label}", REMEDY)
    total = Fraction(0)
    for point, (least_dry, dry), (least_wet, wet) in zip(game.grid, *counts, strict=True):
        wet_sums = float(1 - point) * (least_wet + np.arange(len(wet)))
        dry_sums = float(point) * (least_dry + np.arange(len(dry)))
        # Matrix products would round differently from one processor to another.
        total += Fraction(math.fsum(wet * (np.abs(np.subtract.outer(wet_sums, dry_sums)) * dry).sum(axis=1)))
    # A probability takes four roundings a round and the two sums T each, on a result of at most 1.
    return Fraction(game.rules.payment(total)) - Fraction(8 * (game.horizon + 1), 2**52)
