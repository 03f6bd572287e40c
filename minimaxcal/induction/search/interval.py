"""An interval that holds a worst case, for a counted amount of work."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.rationals import to_fraction
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.one_round.backups import PURE
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.sum_rounds import Roots, SumRounds, expected_totals
from minimaxcal.induction.passes.independent_draws import IndependentDraws
from minimaxcal.induction.passes.valuation import Optimal
from minimaxcal.induction.search.direct_bounds import direct_bounds
from minimaxcal.induction.search.sequences import Reached, bad_sequences, follow
from minimaxcal.induction.search.spells import bad_spells, single_spells
from minimaxcal.induction.search.stepping import REMEDY, ROUND_WORK, WORK_PER_SECOND, Stepper
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Adversary, Forecaster
from minimaxcal.result import SEARCH, Result, proven
from minimaxcal.strategies.wrappers import Relay

# Work is counted for two outcomes. With more, a mix takes the simplex method, and about this much longer.
_SIMPLEX_SLOWDOWN = 30
# The positions that the beam search keeps for each sequence.
_PARTICLES = 100
_FEWEST_PARTICLES = 4
# So many of its best sequences are evaluated with proven bounds.
_FINALISTS = 6
_MOST_ENDGAME_ROUNDS = 64
# The general pass counts seconds on two cores, and a search's are on one.
_ENDGAME_TIME_SHARE = 0.4
_NOTE = (
    "The worst case is out of reach, and lies in this interval: from the proven error against the best "
    "adversary found, to {}."
)


class _Found(NamedTuple):
    error: Fraction
    adversary: Machine


def least_work(game: RepeatedGame) -> float:
    """The work of the narrowest search."""
    return 12 * ROUND_WORK * min(game.horizon, 10**15) * (len(game.rules.contexts) or 1)


def search(game: RepeatedGame, forecaster: Machine, budget: Budget, work: float) -> Result:
    """An interval that holds the worst case. The result's adversary forces at least its lower end.

    A beam search and a search among spells propose sequences of outcomes, which are evaluated.
    An adaptive adversary then leaves the best one for a best response, as many rounds
    before the end as the work allows.
    """
    particles = _PARTICLES
    if game.rules.shape[1] > 2:
        work = min(work, budget.seconds_left * WORK_PER_SECOND / _SIMPLEX_SLOWDOWN)
        particles = int(np.clip(_FEWEST_PARTICLES * work / least_work(game), _FEWEST_PARTICLES, _PARTICLES))
    # The search of a long game is as narrow as it can be, and costs what it must.
    work = max(work, least_work(game))
    budget.require(f"A search for {game.rules.label}", REMEDY, seconds=work / WORK_PER_SECOND)
    stepper = Stepper(game, forecaster, budget, 4 * work)
    least, most = _payment_range(stepper)
    sequences = bad_sequences(stepper, work / 3, particles)
    evaluated = _evaluated(stepper, sequences[:_FINALISTS], least, work, work / 6)
    if settles_biases(game) and not game.rules.contexts:
        # The beam ranks by the error so far, and so misses what hurts only in the long run.
        form = not forecaster.sees_learner and forecaster.array_form()
        stepper.limit += 4 * work
        with suppress(TooLargeError):
            spells = [bad_spells(game, forecaster, form, work)] if form else single_spells(game)
            evaluated += _evaluated(stepper, spells, least, work, 2 * work)
    error, sequence = max(evaluated, key=lambda pair: pair[0])
    found = _Found(error, stepper.adversary(sequence))
    if game.adversary == "adaptive" and costs.fits_floats(game.rules):
        found = _with_endgame(stepper, found, sequence, least, work)
    error, adversary = max([found, *direct_bounds(game, forecaster, sequences[0])], key=lambda pair: pair[0])
    guarantee = most if forecaster.guarantee is None else min(most, forecaster.guarantee)
    note = _NOTE.format("the forecaster's guarantee" if guarantee < most else "the largest possible error")
    players = Adversary(game, adversary, "found by search"), Forecaster(game, forecaster, "given")
    result = proven(error, guarantee, SEARCH, players=lambda: players, notes=[note], exact=False)
    return replace(result, _open_ended=guarantee == most)


def _evaluated(
    stepper: Stepper, sequences: list[list[int]], least: Fraction, work: float, enough: float
) -> list[tuple[Fraction, list[int]]]:
    """Each one's proven error, for `work` at most. None is begun once they have taken `enough`."""
    game, forecaster, end = stepper.game, stepper.forecaster, stepper.work + enough
    evaluated = []
    for sequence in sequences:
        if draws := IndependentDraws.of(game, forecaster, stepper.adversary(sequence)):
            error = draws.bounds()[0]
        else:
            (reached,) = deque(follow(stepper, sequence, work), maxlen=1)
            error = _lower_mean(stepper, reached, stepper.payments(reached.rows), least)
        evaluated.append((error, sequence))
        if stepper.work > end:
            break
    return evaluated


def _with_endgame(
    stepper: Stepper, found: _Found, sequence: list[int], least: Fraction, work: float
) -> _Found:
    """Improve on a sequence by ever longer best responses at its end, until the work is spent."""
    game, forecaster, opening = stepper.game, stepper.forecaster, found.adversary
    stepper.limit, horizon = stepper.work + work, game.horizon
    with suppress(TooLargeError):
        by_round = deque(follow(stepper, sequence[:-1], work / 2), maxlen=_MOST_ENDGAME_ROUNDS)
        rounds, seconds = 0, (stepper.limit - stepper.work) / WORK_PER_SECOND * _ENDGAME_TIME_SHARE
        while rounds < len(by_round):
            rounds = min(rounds + 1 + rounds // (8 if forecaster.remembers_outcomes else 3), len(by_round))
            reached, t = by_round[-rounds], horizon - rounds
            states, summaries = np.hsplit(reached.rows, [stepper.width])
            roots = Roots(t, states, summaries.astype(np.int64))
            endgame = GeneralPass(
                SumRounds(stepper.simplifier, game, PURE, stepper.sides, roots=roots),
                stepper.budget,
                most_seconds=seconds,
            )
            totals, rounding = expected_totals(endgame, roots)
            error = _lower_mean(stepper, reached, game.rules.payment(totals), least)
            error -= game.rules.payment(Fraction(rounding))
            if error > found.error:
                found = _Found(error, Relay(opening, t, Optimal(endgame, learner=False)))
            seconds -= endgame.seconds
    return found


def _lower_mean(stepper: Stepper, reached: Reached, values: Array, least: Fraction) -> Fraction:
    """A proven lower bound on the expected value: the positions that were dropped pay the least."""
    largest = float(np.abs(values).max() + abs(least))
    # Merging adds up to all the moves of a round into one weight, so it is rounded at most that often.
    rounding = Fraction(stepper.rounding(largest) + stepper.work * 2.0**-56 * largest)
    above = math.fsum(reached.weights * values)
    return max(Fraction(above) + Fraction(reached.dropped) * least - rounding, least)


def _payment_range(stepper: Stepper) -> tuple[Fraction, Fraction]:
    """Bounds on what any game can end with."""
    rules, steps = stepper.game.rules, stepper.simplifier.steps().T
    measure, most = rules.measure, rules.largest_payment
    if most is None or (measure.counts and not measure.nonnegative):
        states = stepper.start[:, : stepper.width]
        for _ in range(rules.horizon):
            stepper.spend(ROUND_WORK + len(states) * steps.size)
            parents, moves = np.divmod(np.arange(len(states) * len(steps)), len(steps))
            states = distinct_rows(stepper.simplifier.sums(states.T, parents, moves).T)[0]
        payments = stepper.payments(states)
        rounding = Fraction(stepper.rounding(float(np.abs(payments).max())))
        return Fraction(payments.min()) - rounding, Fraction(payments.max()) + rounding
    if measure.nonnegative:
        return Fraction(0), most
    return -to_fraction(max(rules.total(tuple(step), 1) for step in (-steps).tolist())), most
