import random
from fractions import Fraction

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.core.budget import Budget
from minimaxcal.induction.passes.independent_draws import IndependentDraws
from minimaxcal.induction.search.interval import search
from minimaxcal.induction.search.spells import bad_spells
from minimaxcal.players.sides import machine_of
from minimaxcal.solvers.named import resolve, resolve_both


def rain(horizon, seed=0):
    rng = random.Random(seed)
    return [int(rng.random() < 0.4) for _ in range(horizon)]


def leaning(ones):
    return Fraction(1, 2 + ones % 3), 0, 1 - Fraction(1, 2 + ones % 3)


COUNTS_RAIN = mc.StateMachine(0, leaning, lambda ones, forecast, outcome: ones + outcome)
COUNTS_HIGH_FORECASTS = mc.StateMachine(0, leaning, lambda highs, forecast, outcome: highs + (forecast > 0.5))


@pytest.mark.parametrize("grid", [mc.Grid.midpoints(3), [0, "1/3", 1], [Fraction(1, 10**30), "1/7", "9/10"]])
@pytest.mark.parametrize(
    "forecaster", ["approachability", "foster-vohra", "foster", COUNTS_RAIN, COUNTS_HIGH_FORECASTS]
)
def test_it_agrees_with_the_exact_pass_whether_or_not_the_draws_are_ignored(grid, forecaster):
    game = mc.CalibrationGame(grid, 9)
    truth = mc.expected_error(game, forecaster, rain(9), exact=True, method="fractions").exact
    assert mc.expected_error(game, forecaster, rain(9)).exact == truth


@pytest.mark.parametrize("forecaster", ["approachability", COUNTS_RAIN])
def test_bounds_hold_the_fraction_when_tails_are_dropped(forecaster):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 400)
    draws = IndependentDraws.of(game, *resolve_both(game, forecaster, rain(400)))
    lower, upper = draws.bounds()
    assert lower < draws.fraction() < upper < lower + 1e-12


def test_a_long_sequence_gives_the_binomial_mean():
    game = mc.CalibrationGame([0, 1], 4000)
    tossing = mc.StateMachine(0, lambda state: (0.25, 0.75), lambda *_: 0)
    result = mc.expected_error(game, tossing, np.arange(4000) % 4 == 0)
    assert result.lower <= Fraction(1 * 1 + 3 * 3, 16) <= result.upper < result.lower + 1e-11
    assert result.exact is None and result.notes


@pytest.mark.parametrize("name", ["approachability", "approachability-realized"])
def test_a_search_of_a_long_game_finds_what_constant_rain_is_proven_to_force(name):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 300)
    found = search(game, machine_of(mc.forecaster(name, game)), Budget.of(), work=1)
    assert 300 * found.lower - 50 > 86 / 225 * 100**0.5
    assert found.lower <= mc.expected_error(game, name, found.adversary).upper


def test_spells_beat_constant_rain_in_a_game_of_middling_length():
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 256)
    machine = resolve(game, "approachability", "forecaster")
    spells = bad_spells(game, machine, machine.array_form(), work=2e7)
    assert 256 * (mc.expected_error(game, "approachability", spells).lower - Fraction(1, 6)) > 4.9
