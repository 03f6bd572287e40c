"""The forecasters for games with contexts and for experts, against plain versions in floats."""

import math
import pickle
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.players.sides import machine_of

TWO = mc.Grid.midpoints(2)
GROUPS = {"young": ["a", "b"], "urban": ["b", "c"]}
UNEVEN = {"a": "1/6", "b": "1/3", "c": "1/2"}
LOSSES = np.array(list(product((0, 1), repeat=3)))
FOLLOWERS = ["hedge", "regret-matching", "blum-mansour", "blum-mansour-realized"]


def softmax(gains):
    weights = np.exp(gains - gains.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def plain_mixes(name, history, horizon):
    """Each round's mix, for three experts."""
    regrets, mixes = np.zeros((3, 3)), []
    for x, y in history:
        external = regrets.sum(axis=0)
        if name == "hedge":
            mix = softmax(math.sqrt(8 * math.log(3) / horizon) * external)
        elif name == "regret-matching":
            mix = external.clip(0) / external.clip(0).sum() if external.max() > 0 else np.full(3, 1 / 3)
        else:
            chain = softmax(math.sqrt(8 * 3 * math.log(3) / horizon) * regrets)
            mix = np.linalg.lstsq(np.vstack([chain.T - np.eye(3), np.ones(3)]), [0, 0, 0, 1], rcond=None)[0]
        fed = mix if name == "blum-mansour" else np.eye(3)[x]
        regrets += fed[:, np.newaxis] * np.subtract.outer(LOSSES[y], LOSSES[y])
        mixes.append(mix)
    return mixes


@pytest.mark.parametrize("name", FOLLOWERS)
@pytest.mark.parametrize("regret", ["external", "swap"])
def test_followers_play_as_published(name, regret):
    history = np.random.default_rng(1).integers((3, 8), size=(25, 2)).tolist()
    follower = pickle.loads(pickle.dumps(mc.forecaster(name, mc.experts_game(3, 25, regret=regret))))
    for t, mix in enumerate(plain_mixes(name, history, 25)):
        assert list(map(float, follower(history[:t]))) == pytest.approx(mix, abs=1e-6)


def contexts_game(chances):
    tables = np.random.default_rng(3).integers(-2, 3, (3, 2, 3, 2)).tolist()
    return mc.VectorGame(dict(zip("abc", tables, strict=True)), 3, "l1", chances=chances)


@pytest.mark.parametrize(
    ("game", "name"),
    [
        *product(
            [mc.experts_game(2, 5), mc.experts_game(3, 3, regret="swap")], [*FOLLOWERS, "approachability"]
        ),
        *product(
            [mc.multicalibration_game(TWO, 3, GROUPS, chances=chances) for chances in (None, UNEVEN)],
            ["approachability", "approachability-realized", "potential"],
        ),
        *product(map(contexts_game, (None, UNEVEN)), ["approachability", "approachability-realized"]),
    ],
)
def test_the_form_over_arrays_plays_as_the_forecaster_does(game, name):
    truth, result = mc.worst_case(game, name, exact=True), mc.worst_case(game, name, method="general")
    assert result.lower <= truth.exact <= result.upper <= result.lower + 1e-10
    assert mc.expected_error(game, name, result.adversary).value == pytest.approx(truth.value, abs=1e-9)


@pytest.mark.parametrize(
    ("game", "name", "formula"),
    [
        (mc.experts_game(3, 30), "hedge", math.sqrt(math.log(3) / 60)),
        (mc.experts_game(2, 30), "regret-matching", math.sqrt(1 / 30)),
        (mc.experts_game(2, 8), "blum-mansour", math.sqrt(math.log(2) / 8)),
        (mc.experts_game(2, 8, regret="swap"), "blum-mansour", 3 * math.sqrt(math.log(2) / 8)),
        (mc.experts_game(2, 30, regret="swap"), "blum-mansour-realized", math.sqrt(math.log(2) / 30)),
        (mc.experts_game(2, 16, regret="swap"), "approachability-realized", math.sqrt(2 * math.log(4) / 16)),
        (
            mc.multicalibration_game(TWO, 4, GROUPS),
            "approachability-realized",
            0.25 + math.sqrt(math.log(8) / 2),
        ),
        (mc.multicalibration_game(TWO, 8, GROUPS), "potential", 0.25 + 3 * 1.686459 / 8),
    ],
)
def test_guarantees_are_as_stated_and_hold(game, name, formula):
    guarantee = mc.forecaster(name, game).guarantee
    assert float(guarantee) == pytest.approx(formula, abs=1e-6)
    assert mc.worst_case(game, name, method="general").upper <= guarantee


def test_no_guarantee_is_given_for_another_payment():
    swap = mc.experts_game(2, 5, regret="swap")
    assert mc.forecaster("hedge", swap).guarantee is mc.forecaster("regret-matching", swap).guarantee is None
    assert mc.forecaster("blum-mansour", replace(swap, measure="l1")).guarantee is None
    doubled = mc.multicalibration_game(TWO, 5, GROUPS, measure=lambda biases: 2 * sum(map(abs, biases)))
    assert mc.forecaster("potential", doubled).guarantee is None
    assert mc.forecaster("approachability", doubled).guarantee is None


def test_the_groups_learner_is_exponential_weights_on_every_corner():
    grid, groups = mc.Grid.midpoints(3), GROUPS | {"all": ["a", "b", "c"]}
    game = mc.multicalibration_game(grid, 40, groups)
    corners = np.array([np.kron(own, signs) for own in np.eye(3) for signs in product((-1, 1), repeat=3)])
    machine, rng = machine_of(mc.forecaster("approachability-realized", game)), np.random.default_rng(0)
    history = [("abc"[c], grid[x], y) for c, x, y in rng.integers((3, 3, 2), size=(30, 3)).tolist()]
    sums = np.array(list(game.biases(history).values()), dtype=float).ravel()
    z = softmax(math.sqrt(2 * math.log(24) / 40) * corners @ sums) @ corners
    chosen = machine.distinguisher(machine.replay(game.rules.moves(history)))
    assert list(map(float, chosen)) == pytest.approx(z, abs=1e-8)


@pytest.mark.parametrize("measure", ["ece", "step", "k2"])
@pytest.mark.parametrize("name", ["approachability", "approachability-realized", "potential"])
def test_live_forecasts_are_calibrated_on_every_group(name, measure):
    """It rains in c and never in a, so ignoring the contexts would cost some group about 1/4."""
    game = mc.multicalibration_game(mc.Grid.midpoints(4), 300, GROUPS, measure=measure)
    live, history = mc.forecaster(name, game, rng=0), []
    for context in np.random.default_rng(0).choice(["a", "c"], 300).tolist():
        history.append((context, live.predict(context), int(context == "c")))
        live.update(history[-1][2])
    assert replace(game, measure="ece").error(history) < 0.2
    assert game.error(history) < live.guarantee


def test_potential_runs_apart_in_each_context():
    game = mc.multicalibration_game(TWO, 9, GROUPS)
    history = [("a", "1/4", 1), ("b", "3/4", 0), ("a", "3/4", 1), ("b", "1/4", 0)]
    for context in game.contexts:
        own = [played[1:] for played in history if played[0] == context]
        assert mc.forecaster("potential", game)(history, context) == mc.forecaster("potential", game.plain)(
            own
        )


def test_the_threshold_is_the_worst_contexts():
    game = mc.VectorGame({"calm": [[[0]], [[1]]], "rough": [[[3]], [[2]]]}, 10**8)
    assert 2 < mc.forecaster("approachability", game).guarantee < 2 + Fraction(1, 100)


def test_each_game_lists_the_forecasters_that_play_it():
    assert {*FOLLOWERS, "approachability"} <= set(mc.compare(mc.experts_game(2, 2)))
    with pytest.raises(mc.InputError, match="takes an experts_game"):
        mc.forecaster("hedge", mc.CalibrationGame(TWO, 2))
