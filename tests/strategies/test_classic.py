import random
from fractions import Fraction

import numpy as np
import pytest

import minimaxcal as mc

GRIDS = [mc.Grid.midpoints(3), mc.Grid.endpoints(4), mc.Grid(["1/10", "1/3", "2/5", "7/8"]), mc.Grid([0.3])]
GUARANTEED = ["approachability", "approachability-realized", "foster", "foster-vohra", "forecast-hedging"]


def stream(name, grid, rounds=40):
    """Before each round: the mix, and each forecast's uses and ones, by draws or weighted by the mixes."""
    forecaster, rng = mc.forecaster(name, mc.CalibrationGame(grid, 1)), random.Random(name)
    history, uses, ones = [], [Fraction(0)] * len(grid), [Fraction(0)] * len(grid)
    for _ in range(rounds):
        mix = forecaster(history)
        yield mix, list(zip(grid, uses, ones, strict=True))
        c = rng.choices(grid, mix)[0]
        a = int(c < 0.5) if rng.random() < 0.7 else rng.randrange(2)
        for i, d in enumerate(grid):
            weight = mix[i] if name == "foster-vohra" else d == c
            uses[i], ones[i] = uses[i] + weight, ones[i] + weight * a
        history.append((c, a))


def expected_rise(potential, mix, cells, a):
    terms = enumerate(zip(mix, cells, strict=True))
    return sum(p * (potential(i, n + 1, s + a) - potential(i, n, s)) for i, (p, (_, n, s)) in terms)


@pytest.mark.parametrize("grid", GRIDS)
def test_fosters_squared_overshoots_rise_by_at_most_one(grid):
    def square(i, n, s):
        return max(n * grid.edges[i] - s, s - n * grid.edges[i + 1], 0) ** 2

    for mix, cells in stream("foster", grid):
        assert max(expected_rise(square, mix, cells, a) for a in (0, 1)) <= 1


@pytest.mark.parametrize("grid", GRIDS)
def test_hedging_keeps_the_squared_error_from_rising(grid):
    def square(i, n, s):
        return (s - n * grid[i]) ** 2 / n if n else 0

    for mix, cells in stream("forecast-hedging", grid):
        allowed = grid.radius**2 + sum(p / (n + 1) for p, (_, n, _) in zip(mix, cells, strict=True))
        assert max(expected_rise(square, mix, cells, a) for a in (0, 1)) <= allowed


@pytest.mark.parametrize("grid", GRIDS)
def test_foster_and_vohras_regret_flows_balance(grid):
    for mix, cells in stream("foster-vohra", grid):
        regrets = [[max((e - d) * (2 * s - n * (d + e)), 0) for e in grid] for d, n, s in cells]
        flows = np.array(mix)[:, np.newaxis] * np.array(regrets)
        assert max(abs(flows.sum(axis=0) - flows.sum(axis=1))) < 1e-7


def test_the_running_frequency_rounds_ties_down():
    forecaster = mc.forecaster("running-frequency", mc.CalibrationGame(mc.Grid.midpoints(2), 3))
    histories = [[(0.25, a) for a in outcomes] for outcomes in ([], [1], [1, 0], [1, 0, 1])]
    assert [forecaster(history)[1] for history in histories] == [0, 1, 0, 1]
    assert forecaster.guarantee is None


@pytest.mark.parametrize(
    "name", ["foster", "forecast-hedging", "potential", "anytime", "approachability-realized"]
)
@pytest.mark.parametrize("grid", [*GRIDS[:2], mc.Grid(["1/4", "2/3"]), mc.Grid([0.3])], ids=repr)
def test_mixes_over_arrays_equal_the_exact_ones(name, grid):
    """The general pass asks over arrays and the exact one state by state. A coin reaches every state."""
    game = mc.CalibrationGame(grid, 17 - 2 * len(grid), measure="k2")
    exact = mc.expected_error(game, name, "coin", exact=True).exact
    rounded = mc.expected_error(game, name, "coin", method="general")
    assert rounded.lower <= exact <= rounded.upper < exact + 1e-13


@pytest.mark.parametrize("name", GUARANTEED)
@pytest.mark.parametrize("measure", ["ece", "max", "step", "cutoff", "smooth", "k2"])
def test_guarantees_hold_where_a_bad_forecaster_would_break_them(name, measure):
    """The error of a long run is near its mean, and every guarantee here is far below what is possible."""
    game = mc.CalibrationGame(mc.Grid([0, "2/5", "7/8"]), 400, measure=measure)
    guarantee = mc.forecaster(name, game).guarantee
    adversaries = ["contrarian", *(mc.adversary("sequence", game, outcomes=bit) for bit in "01")]

    def worst(forecaster):
        return max(mc.simulate(game, forecaster, adversary, runs=1, rng=0).mean for adversary in adversaries)

    assert worst(name) <= guarantee < worst(mc.StateMachine(0, lambda state: (0, 0, 1), lambda *_: 0))


@pytest.mark.parametrize("name", ["approachability-realized", "foster", "forecast-hedging"])
def test_guarantees_hold_where_they_are_far_below_the_largest_error(name):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 28)
    worst = mc.compare(game, [name])[name]
    assert worst.method == "induction"
    assert worst.upper <= mc.forecaster(name, game).guarantee < 0.58


@pytest.mark.parametrize("name", GUARANTEED)
def test_a_users_measure_has_no_guarantee(name):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 4, measure=lambda biases: 100 * abs(biases[0]))
    assert mc.forecaster(name, game).guarantee is None


@pytest.mark.parametrize(
    "measure", ["v-calibration", "two-bin", "distance", "subsampled-step", "subsampled-smooth"]
)
def test_a_guarantee_under_ece_gives_one_under_a_papers_measure(measure):
    horizon = 25 if measure.startswith("subsampled") else 8
    game, plain = (mc.CalibrationGame(["1/4", "3/4"], horizon, measure=m) for m in (measure, "ece"))
    multiple, extra = {"v": (2, 0), "s": (0.5, 0.2)}.get(measure[0], (1, 0))
    for name in ["approachability", "foster", "foster-vohra", "potential", "anytime"]:
        expected = multiple * mc.forecaster(name, plain).guarantee + extra
        assert float(mc.forecaster(name, game).guarantee) == pytest.approx(expected)
    stubborn = game.error([("1/4", 1)] * horizon)
    assert mc.worst_case(game, "anytime").upper <= mc.forecaster("anytime", game).guarantee < stubborn
