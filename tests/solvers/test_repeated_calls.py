"""No call's result depends on an earlier call with the same objects."""

import random

import markov_games
import numpy as np
import pytest

import minimaxcal as mc

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 4)
UNREACHED = [("3/4", 1)]


def floats_off_its_path(history):
    return (0.1, 0.9) if any(forecast > 0.5 for forecast, _ in history) else (1, 0)


def floats_after_rain(history):
    return (0.1, 0.9) if any(y for _, y in history) else ("1/3", "2/3")


def many_at_once(ones):
    return np.where(ones > 0, [0.1, 0.9], [1.0, 0]) if ones.any() else np.array([[1, 0]] * len(ones))


FORECASTERS = {
    "off its path": lambda: floats_off_its_path,
    "after rain": lambda: floats_after_rain,
    "vectorized": lambda: mc.StateMachine(
        [0], many_at_once, lambda ones, x, y: ones + y[:, None], vectorized=True
    ),
    "rule": lambda: mc.BiasRule(lambda biases, t: many_at_once((biases[:, :1] > 0) * 1)),
    "approachability": lambda: "approachability",
    "optimal": lambda: "optimal",
}
CALLS = [
    lambda f: f(UNREACHED),
    lambda f: f.guarantee,
    lambda f: mc.worst_case(GAME, f).to_dict(),
    lambda f: mc.worst_case(GAME, f, method="general").to_dict(),
    lambda f: mc.worst_case(GAME, f, method="search").to_dict(),
    lambda f: mc.expected_error(GAME, f, [0] * 4).to_dict(),
    lambda f: mc.expected_error(GAME, f, [0] * 4, method="general").to_dict(),
    lambda f: str(mc.compare(GAME, {"mine": f})),
    lambda f: mc.simulate(GAME, f, "coin", runs=3, rng=0).errors,
]


@pytest.mark.parametrize("kind", FORECASTERS)
def test_calls_on_one_forecaster_agree_in_any_order(kind):
    def fresh():
        return mc.expected_error(GAME, FORECASTERS[kind](), [0] * 4).forecaster

    alone, shared = [call(fresh()) for call in CALLS], fresh()
    for k in random.Random(0).sample(2 * list(range(len(CALLS))), 2 * len(CALLS)):
        assert CALLS[k](shared) == alone[k], k


def test_a_markov_game_is_asked_afresh_in_each_call():
    prices = [0]
    game = mc.MarkovGame(
        0, 3, moves=lambda s: ("a", "b"), advance=lambda s, x, y: s, cost=lambda *_: prices[0]
    )
    assert mc.solve(game).exact == 0
    prices[0] = 2
    assert mc.solve(game).exact == 6


def test_a_result_is_the_same_after_its_strategies_have_played():
    game = markov_games.switching(4)
    first = mc.solve(game, method="general")
    before = first.to_dict()
    worst = mc.worst_case(game, first.forecaster).to_dict()
    first.forecaster((7, 0), 1)
    assert (first.to_dict(), mc.solve(game, method="general").to_dict()) == (before, before)
    assert mc.worst_case(game, first.forecaster).to_dict() == worst
