import random
import subprocess
import sys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.trees.lp import equilibrium

THREE_OUTCOMES = [[(0, 1), (0, -1), (1, "1/2")], [(-1, 0), (1, 0), (0, -2)]]


def calibration(size, horizon, grid="midpoints", **options):
    return mc.CalibrationGame(getattr(mc.Grid, grid)(size), horizon, **options)


def assert_brackets(result, value):
    assert result.lower <= value <= result.upper
    assert result.upper - result.lower <= 1e-7


@pytest.mark.parametrize(
    ("game", "value"),
    [
        (calibration(2, 1), "1/2"),
        (calibration(2, 2), "5/12"),
        (calibration(2, 3), "169/432"),
        (calibration(2, 4), "127/351"),
        (calibration(2, 5), "1004199/2944240"),
        (calibration(3, 4), "71029/216599"),
        (calibration(4, 3), "73031/201196"),
        (calibration(5, 3), "53/150"),
        (calibration(3, 3, "right"), "1139/2988"),
        (calibration(3, 3, "endpoints"), "29/84"),
        (calibration(3, 4, measure="max"), "11687581/58322928"),
        (calibration(3, 4, measure="step"), "1/4"),
        (calibration(3, 4, measure="cutoff"), "437/1636"),
        (calibration(2, 3, adversary="oblivious"), "13/36"),
    ],
)
def test_reference_fractions(game, value):
    assert mc.solve(game, method="lp", exact=True).exact == Fraction(value)
    assert_brackets(mc.solve(game, method="lp"), Fraction(value))


def test_six_rounds_exactly():
    exact = mc.solve(calibration(2, 6), method="lp", exact=True).exact
    assert exact == Fraction(44042105425725, 134665468394566)


@pytest.mark.parametrize(("size", "horizon", "value"), [(2, 8, 0.2940789474), (3, 4, 0.3122837370)])
def test_oblivious_reference_values(size, horizon, value):
    assert mc.solve(calibration(size, horizon, adversary="oblivious")).value == pytest.approx(value, abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_induction_on_random_grids(seed):
    rng = random.Random(seed)
    grid = {Fraction(rng.randint(0, 12), 12) for _ in range(2)} | {Fraction(seed % 3, 2)}
    game = mc.CalibrationGame(grid, 3, measure=("ece", "k2", "smooth", "step")[seed % 4])
    value = mc.solve(game, method="induction", exact=True).exact
    assert mc.solve(game, method="lp", exact=True).exact == value


@pytest.mark.parametrize(
    "measure",
    [*mc.MEASURES, lambda biases: biases[0] - biases[1] ** 3, lambda biases, n: abs(biases[0]) * n[1]],
)
@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
def test_agrees_with_the_whole_normal_form(adversary, measure):
    game = mc.CalibrationGame(["1/5", "2/3"], 2, measure=measure, adversary=adversary)
    # A pure strategy is a first move, and a second one for each first move of the opponent.
    forecasters = list(product(game.grid, repeat=3))
    adversaries = [
        plan for plan in product((0, 1), repeat=3) if adversary == "adaptive" or plan[1] == plan[2]
    ]
    matrix = [
        [game.error([(f[0], a[0]), (f[1 + a[0]], a[1 + game.grid.index(f[0])])]) for a in adversaries]
        for f in forecasters
    ]
    assert mc.solve(game, method="lp", exact=True).exact == matrix_value(matrix)
    assert mc.solve(game, exact=True).exact == matrix_value(matrix)


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_induction_on_random_vector_games(seed):
    rng = np.random.default_rng(seed)
    vertices = {tuple(vertex) for vertex in rng.integers(-3, 4, (4, 2)) / 2}
    z = ("l1", "max", "max-coordinate", vertices)[seed]
    game = mc.VectorGame(rng.integers(-9, 10, (3, 3, 2)) / 10, 2, z)
    assert mc.solve(game, method="lp", exact=True).exact == mc.solve(game, exact=True).exact


@pytest.mark.parametrize("vector", [{0: 5, 1: 7}, {5, 3}, b"ab", np.array(3)])
def test_a_payoff_vector_is_a_list(vector):
    with pytest.raises(mc.InputError, match=r"payoffs\[0\]\[0\] must be a list"):
        mc.VectorGame([[vector]], 1)


@pytest.mark.parametrize(
    "game",
    [
        calibration(3, 3, adversary="oblivious"),
        calibration(2, 4, "endpoints", measure="k2", adversary="oblivious"),
        mc.VectorGame(THREE_OUTCOMES, 3, "l1", adversary="oblivious"),
    ],
)
def test_merging_keeps_the_oblivious_value(game):
    assert mc.solve(game, exact=True).exact == mc.solve(mc.game_tree(game), exact=True).exact


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("game", [calibration(3, 3), mc.VectorGame(THREE_OUTCOMES, 3)])
def test_strategies_earn_their_bounds(game, exact):
    result = mc.solve(game, method="lp", exact=exact)
    assert mc.worst_case(game, result.forecaster, exact=True).exact <= result.forecaster.guarantee
    assert result.forecaster.guarantee == result.upper
    assert mc.best_response(game, result.adversary, exact=True).exact >= result.lower


def test_oblivious_strategies_earn_the_value():
    game = calibration(2, 4, adversary="oblivious")
    result, adaptive = mc.solve(game, exact=True), calibration(2, 4)
    errors = [
        mc.expected_error(adaptive, result.forecaster, lambda past, plan=plan: plan[len(past)], exact=True)
        for plan in product((0, 1), repeat=4)
    ]
    assert max(error.exact for error in errors) == result.exact
    assert mc.best_response(adaptive, result.adversary.distribution(), exact=True).exact == result.exact


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
def test_every_history_has_a_mix(adversary):
    game = calibration(3, 3, adversary=adversary)
    strategies = mc.solve(game, method="lp").strategies
    for history, strategy in product(product(product(game.grid, (0, 1)), repeat=2), strategies):
        assert sum(strategy(history)) == 1
        assert min(strategy(history)) >= 0


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
def test_a_float_measure_is_never_exact(adversary):
    game = calibration(2, 2, measure=lambda biases: float(sum(map(abs, biases))), adversary=adversary)
    result = mc.solve(game, method="lp", exact=True)
    assert result.exact is None
    assert "floats" in result.notes[0]


def test_a_poor_first_solution_is_refined(monkeypatch):
    in_floats = equilibrium.Work.in_floats
    monkeypatch.setattr(equilibrium.Work, "in_floats", lambda work, *_: in_floats(work, "CLARABEL", 1e-2))
    assert mc.solve(calibration(2, 3), method="lp").exact == Fraction(169, 432)
    monkeypatch.setattr(equilibrium, "_IMPROVING_SECONDS", 0)
    monkeypatch.setattr(equilibrium, "_IMPROVING_MULTIPLE", 0)
    wide = mc.solve(calibration(2, 3), method="lp")
    assert wide.lower < Fraction(169, 432) < wide.upper
    assert "wider than 1e-7" in wide.notes[0]


@pytest.mark.parametrize("horizon", [27, 390, 10**6, 10**400])
def test_a_large_game_is_refused(horizon):
    with pytest.raises(mc.TooLargeError, match=r"would need about .* induction.* T = \d"):
        mc.solve(calibration(3, horizon), method="lp")
    with pytest.raises(mc.TooLargeError, match=r"T = \d+ is estimated to fit.* adaptive"):
        mc.solve(calibration(3, horizon, adversary="oblivious"))
    with pytest.raises(mc.TooLargeError, match="5,000,000"):
        mc.game_tree(calibration(3, horizon))


def test_the_estimate_fits_two_gigabytes_and_loads_no_solver():
    code = (
        "import sys, minimaxcal as mc; from minimaxcal.trees.lp.costs import lp_cost;"
        "memory, _ = lp_cost(mc.CalibrationGame(mc.Grid.midpoints(3), 7), exact=False);"
        "print(7e8 < memory < 1.4e9, 'cvxpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]
