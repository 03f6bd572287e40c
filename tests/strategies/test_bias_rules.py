"""Forecasters that read only the biases: on the lattice, and wherever else a forecaster plays."""

import pickle
import time
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal import CalibrationGame, Grid, InputError

GAME = CalibrationGame(Grid.midpoints(2), 8)


def restless(biases, t):
    """It has no symmetry, and jumps wherever two biases tie."""
    size = biases.shape[1]
    weights = np.eye(size)[abs(biases).argmin(axis=1)] + (biases > 0.3) / (1 + biases**2)
    weights[:, t % size] += biases.sum(axis=1) > 0
    return weights / weights.sum(axis=1, keepdims=True)


def plain_worst_case(game, mix, clip):
    """The expected ECE against the best adversary, by a recursion that settles nothing."""
    points, scale = game.rules.points, game.rules.scale

    @cache
    def value(biases, t):
        if t == game.horizon:
            return sum(map(abs, biases)) / scale
        shown = np.clip([[bias / scale for bias in biases]], -clip, clip)
        played = [(x, share) for x, share in enumerate(mix(shown, t)[0]) if share]
        return max(
            sum(
                share * value((*biases[:x], biases[x] + y * scale - points[x], *biases[x + 1 :]), t + 1)
                for x, share in played
            )
            for y in (0, 1)
        )

    return value((0,) * len(points), 0) / game.horizon


def assert_agree(first, second):
    assert first.lower <= second.upper
    assert second.lower <= first.upper
    assert max(first.upper - first.lower, second.upper - second.lower) < 1e-11


@pytest.mark.parametrize("clip", [None, 0.35, 1, 2.1])
@pytest.mark.parametrize(
    ("grid", "horizon"),
    [(Grid.midpoints(2), 14), (Grid.midpoints(3), 8), (Grid.endpoints(3), 9), (Grid(["1/5", "2/3"]), 10)],
)
def test_the_lattice_matches_a_plain_recursion(grid, horizon, clip):
    game = CalibrationGame(grid, horizon)
    worst = mc.worst_case(game, mc.BiasRule(restless, clip=clip), method="lattice")
    assert worst.value == pytest.approx(plain_worst_case(game, restless, clip or np.inf), abs=1e-12)


@pytest.mark.parametrize(
    "game",
    [
        CalibrationGame(Grid.midpoints(4), 12),
        CalibrationGame(Grid.midpoints(10), 4),
        CalibrationGame(Grid.midpoints(1), 9),
        CalibrationGame(Grid.midpoints(3), 1),
        CalibrationGame(Grid.midpoints(3), 8, measure="k2"),
        CalibrationGame(Grid(["1/5", "1/2", "2/3"]), 8, measure="smooth"),
        CalibrationGame(Grid(["1/20011", "2/3"]), 9),
    ],
    ids=repr,
)
def test_the_lattice_matches_the_general_pass_and_its_adversary_attains_the_bound(game):
    rule = mc.BiasRule(restless, clip="3/2")
    worst = mc.worst_case(game, rule, method="lattice")
    assert_agree(worst, mc.worst_case(game, rule, method="general"))
    assert_agree(worst, mc.expected_error(game, rule, worst.adversary, method="general"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("potential", {}),
        ("anytime", {}),
        ("approachability-realized", {}),
        ("approachability-realized", {"ties": "lowest", "eta": 1}),
    ],
)
def test_built_in_forecasters_on_the_lattice_play_their_exact_mixes(name, options):
    game = CalibrationGame(Grid.midpoints(2 if name == "anytime" else 3), 8)
    forecaster = mc.forecaster(name, game, **options)
    worst = mc.worst_case(game, forecaster, method="lattice")
    assert_agree(worst, mc.worst_case(game, forecaster, exact=True))


def test_a_game_that_the_general_pass_cannot_hold_gets_a_number():
    game = CalibrationGame(Grid.midpoints(4), 24)
    assert str(mc.worst_case(game, "approachability-realized", max_memory="60MB")) == "0.278251149990"


@pytest.mark.parametrize("method", ["lattice", "general", "fractions"])
@pytest.mark.parametrize(("grid", "horizon"), [(Grid.midpoints(3), 6), (Grid.midpoints(10), 4)])
def test_ties_fall_alike_in_every_pass(grid, horizon, method):
    def by_the_sum(biases, t):
        return np.eye(len(grid))[(3 * t + (biases.sum(axis=1) > 0)) % len(grid)] / 2 + 0.5 / len(grid)

    game = CalibrationGame(grid, horizon - (len(grid) > 3))
    worst = mc.worst_case(game, mc.BiasRule(by_the_sum), method=method)
    assert worst.value == pytest.approx(plain_worst_case(game, by_the_sum, np.inf), abs=1e-12)


def test_it_plays_as_the_same_function_of_the_history_does():
    def spelled_out(history):
        biases = [float(sum(y - d for said, y in history if said == d)) for d in game.grid]
        return restless(np.clip([biases], -1, 1), len(history))[0]

    game, rule = CalibrationGame(Grid.midpoints(2), 5), mc.BiasRule(restless, clip=1)
    blind = CalibrationGame(game.grid, 5, adversary="oblivious")
    questions = [
        lambda f: mc.worst_case(game, f, exact=True).value,
        lambda f: mc.worst_case(game, f).line.error,
        lambda f: mc.worst_case(blind, f).value,
        lambda f: mc.compare(game, {"mine": f})["mine"].value,
        lambda f: mc.expected_error(game, f, "coin").value,
        lambda f: mc.error_distribution(game, f, "coin").tail("1/3"),
        lambda f: mc.simulate(game, f, "coin", runs=30, rng=1).mean,
        lambda f: (table := mc.policy_table(game, forecaster=f)).reach @ table.gives_away,
    ]
    for ask in questions:
        assert float(ask(rule)) == pytest.approx(float(ask(spelled_out)), abs=1e-12)


def test_a_result_from_the_lattice_is_pickled_and_certified(tmp_path):
    worst = mc.worst_case(GAME, mc.BiasRule(lambda biases, t: restless(biases, t), clip=1), method="lattice")
    loaded = pickle.loads(pickle.dumps(worst))
    assert loaded.line == worst.line
    assert any("floats" in note for note in worst.notes)
    mc.write_certificate(GAME, tmp_path / "worst.json", result=loaded)
    assert mc.read_certificate(tmp_path / "worst.json").value == pytest.approx(worst.value, abs=1e-9)


def test_a_sweep_takes_a_rule_as_it_is():
    rule = mc.BiasRule(restless)
    frame = mc.sweep(2, 8, quantity={"given": rule, "built": lambda game: rule})
    assert frame["value"].tolist() == pytest.approx([plain_worst_case(GAME, restless, np.inf)] * 2)


def test_whole_numbers_and_fractions_stay_exact_on_any_grid():
    game = CalibrationGame(Grid([Fraction(1, 10**30), "3/4"]), 4)
    rule = mc.BiasRule(lambda biases, t: [["1/3", "2/3"] if row[1] > 0 else [0, 1] for row in biases])
    same = mc.StateMachine(
        0, lambda g: ("1/3", "2/3") if g > 0 else (0, 1), lambda g, d, y: g + (y - d) * (d > 0.5)
    )
    assert mc.worst_case(game, rule, exact=True).exact == mc.worst_case(game, same, exact=True).upper


def test_a_rule_may_overwrite_its_biases():
    def scribbling(biases, t):
        biases[:] = restless(biases, t)
        return biases

    assert_agree(*(mc.worst_case(GAME, mc.BiasRule(f), method="lattice") for f in (scribbling, restless)))


@pytest.mark.parametrize("method", ["lattice", "general", "fractions"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda mixes: mixes * 0.9,
            r"(at t = 3, for the biases \[.*\],|history .*) are not valid: they sum to 0.9",
        ),
        (lambda mixes: mixes - [1, -1], "-0.5 is negative"),
        (lambda mixes: mixes * np.nan, "one is NaN"),
        (lambda mixes: mixes[0], r"shape is \(2,\)"),
        (lambda mixes: None, r"shape is \(\)"),
        (lambda mixes: np.full(mixes.shape, None), "None is not a number"),
    ],
)
def test_bad_mixes_are_named(spoil, message, method):
    rule = mc.BiasRule(lambda biases, t: (spoil if t == 3 else np.copy)(np.full(biases.shape, 0.5)))
    with pytest.raises(InputError, match=message):
        mc.worst_case(GAME, rule, method=method)


def test_rows_that_depend_on_each_other_are_refused():
    rule = mc.BiasRule(lambda biases, t: np.eye(2)[(biases[:, 0] > biases.mean()) * 1])
    with pytest.raises(InputError, match="that row's state alone"):
        mc.worst_case(GAME, rule, method="lattice")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda rule: mc.BiasRule(lambda biases: biases), r"mix\(biases, t\)"),
        (lambda rule: mc.BiasRule(restless, clip=0), "above 0"),
        (lambda rule: mc.BiasRule(restless, clip=float("nan")), "finite number"),
        (lambda rule: mc.best_response(GAME, rule), "is a forecaster"),
        (lambda rule: mc.worst_case(mc.experts_game(2, 3), rule), "takes a CalibrationGame"),
        (lambda rule: mc.worst_case(mc.game_tree(CalibrationGame(GAME.grid, 1)), rule), "this is a tree"),
        (lambda rule: mc.worst_case(CalibrationGame(Grid([1, 0]), 2), rule), "increasing order"),
    ],
)
def test_a_rule_out_of_place_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(mc.BiasRule(restless))


def test_a_slow_rule_is_refused_before_a_long_pass_begins():
    rounds = set()

    def slow(biases, t):
        rounds.add(t)
        time.sleep(1e-5 * len(biases))
        return np.full(biases.shape, 0.25)

    game = CalibrationGame(Grid.midpoints(4), 50)
    with pytest.raises(mc.TooLargeError, match="would take about"):
        mc.worst_case(game, mc.BiasRule(slow, clip=4), method="lattice", max_seconds=300)
    assert rounds == {0}
