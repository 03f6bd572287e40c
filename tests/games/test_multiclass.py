from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

import minimaxcal as mc
from minimaxcal.core.budget import Budget
from minimaxcal.induction.search.direct_bounds import direct_bounds
from minimaxcal.induction.search.interval import search
from minimaxcal.players.sides import machine_of
from minimaxcal.strategies.payoffs import payoffs_of


@pytest.mark.parametrize(
    ("size", "value"),
    [((2, 2, 3), 29 / 42), ((3, 2, 2), 7 / 6), ((3, 2, 3), 1.076337797900), ((3, 3, 2), 16 / 15)],
)
def test_reference_values(size, value):
    assert mc.solve(mc.multiclass_game(*size), exact=True).value == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize(("classes", "denominator"), [(2, 3), (3, 2), (4, 2)])
def test_payoffs_are_the_biases_in_the_documented_order(classes, denominator):
    shares = [Fraction(share, denominator) for share in range(denominator, -1, -1)]
    forecasts = [p for p in product(shares, repeat=classes) if sum(p) == 1]
    payoffs = [
        [[((k == y) - p[k]) * (p == made) for p in forecasts for k in range(classes)] for y in range(classes)]
        for made in forecasts
    ]
    assert mc.multiclass_game(classes, denominator, 2) == mc.VectorGame(payoffs, 2, "l1")


@pytest.mark.parametrize(("denominator", "horizon", "adversary"), [(3, 5, "adaptive"), (2, 4, "oblivious")])
def test_two_classes_pay_twice_the_ece(denominator, horizon, adversary):
    binary = mc.CalibrationGame(mc.Grid.endpoints(denominator + 1), horizon, adversary=adversary)
    game = mc.multiclass_game(2, denominator, horizon, adversary=adversary)
    assert mc.solve(game, exact=True).exact == 2 * mc.solve(binary, exact=True).exact


def test_other_payoffs_inherit_nothing():
    game = mc.multiclass_game(3, 2, 2)
    steps = replace(game, payoffs=game.payoffs[1:]).payoffs.steps
    assert steps.radius is None


@pytest.mark.parametrize(
    ("size", "error", "cause"),
    [
        ((1, 2, 3), mc.InputError, "classes must be at least 2"),
        ((2.5, 2, 3), mc.InputError, "classes must be a whole number"),
        ((3, 0, 3), mc.InputError, "denominator must be at least 1"),
        ((3, "2", 3), mc.InputError, "denominator must be a whole number"),
        ((3, 2, 0), mc.InputError, "rounds, must be at least 1"),
        ((3, 36, 1), mc.TooLargeError, "denominator of at most 35"),
        ((2, 10**5000, 1), mc.TooLargeError, "denominator of at most 999"),
        ((10**9, 10**9, 1), mc.TooLargeError, "Use fewer classes"),
    ],
    ids=range(8),
)
def test_refusals_name_their_cause(size, error, cause):
    with pytest.raises(error, match=cause):
        mc.multiclass_game(*size)


@pytest.mark.parametrize(("classes", "denominator"), [(2, 3), (3, 1), (3, 2), (4, 1), (4, 2), (5, 1)])
def test_the_threshold_is_the_distance_of_the_farthest_mix(classes, denominator):
    game, unit = mc.multiclass_game(classes, denominator, 2), classes * denominator
    mixes, forecasts = (
        [p for p in product(range(0, unit + 1, gap), repeat=classes) if sum(p) == unit]
        for gap in (1, classes)
    )
    farthest = max(min(sum(abs(a - b) for a, b in zip(p, q, strict=True)) for p in forecasts) for q in mixes)
    assert payoffs_of(game).threshold == Fraction(farthest, unit)
    coin = mc.adversary("coin", game, p=game.payoffs.steps.farthest)
    assert mc.best_response(game, coin).exact >= Fraction(farthest, unit)
    mix = [unit * share for share in game.payoffs.steps.farthest]
    assert min(sum(abs(a - b) for a, b in zip(p, mix, strict=True)) for p in forecasts) == farthest


@pytest.mark.parametrize(("size", "slack"), [((3, 3), 1.01), ((4, 2), 1.01), ((3, 8), 1.6)])
def test_a_large_game_that_declares_nothing_gets_a_close_threshold(size, slack):
    game = mc.multiclass_game(*size, 2)
    least = payoffs_of(game).threshold
    assert least <= payoffs_of(mc.VectorGame(list(game.payoffs), 2, "l1")).threshold <= slack * least


def test_approachability_keeps_a_guarantee_far_below_the_largest_error():
    game = mc.multiclass_game(3, 2, 1200)
    forecaster = mc.forecaster("approachability", game, rng=0, threshold=Fraction(2, 3))
    history = []
    for t in range(game.horizon):
        history.append((forecaster.predict(), t % 3))
        forecaster.update(t % 3)
    error = game.rules.total(game.rules.state(history)) / game.horizon
    assert Fraction(2, 3) - 0.1 < error < forecaster.guarantee < 1.2


@pytest.mark.parametrize(("name", "least"), [("approachability", 0.85), ("approachability-realized", 0.66)])
def test_a_long_game_gets_a_useful_interval(name, least):
    game = mc.multiclass_game(3, 2, 40)
    result = search(game, machine_of(mc.forecaster(name, game)), Budget.of(), work=1)
    played = mc.simulate(game, name, result.adversary, runs=20, rng=0)
    assert least < result.lower < played.mean + 0.05


@pytest.mark.parametrize("measure", ["l1", "max-coordinate"])
def test_floors_are_forced_by_their_adversaries(measure):
    game = replace(mc.multiclass_game(3, 1, 5), measure=measure)
    forecaster = mc.forecaster("approachability", game)
    found = direct_bounds(game, machine_of(forecaster), [2, 0, 1, 1, 0])
    assert len(found) == 1 + (measure == "l1")
    for error, adversary in found:
        assert 0 < error <= mc.expected_error(game, forecaster, mc.Adversary(game, adversary, "floor")).exact


def test_compare():
    table = mc.compare(mc.multiclass_game(3, 1, 5))
    assert not table.refused
    assert table["optimal"].upper < table["approachability"].lower < table["deterministic"].exact
