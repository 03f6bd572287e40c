"""The lattice against the exact pass. Only windows and layouts, which no user chooses, are named directly."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal import CalibrationGame, Grid, TooLargeError
from minimaxcal.core.budget import Budget
from minimaxcal.core.progress import listening
from minimaxcal.induction.one_round.backups import MINIMAX, Nearest
from minimaxcal.induction.passes.lattice.axes import Window
from minimaxcal.induction.passes.lattice.growing_windows import Windows
from minimaxcal.induction.passes.lattice.lattice import LatticePass

RULES = ("value", "round-to-nearest")
MEASURES = [
    *("max", "step", "cutoff", "smooth", "two-bin", "k2", "v-calibration"),
    lambda g: g[0] - g[-1] ** 3,
    lambda g, n: float(g[-1] * n[0]),
    mc.Measure(lambda g: (g**2).sum(axis=1) - g[:, 0], vectorized=True),
    mc.Measure(lambda g, n: (abs(g) * n).max(axis=1), vectorized=True, counts=True),
]


def midpoints(size, horizon, **options):
    return CalibrationGame(Grid.midpoints(size), horizon, **options)


def solve(game, rule="value", tolerance=None, method="lattice", **limits):
    if rule == "value":
        return mc.solve(game, method=method, tolerance=tolerance, **limits)
    return mc.worst_case(game, rule, method=method, tolerance=tolerance, **limits)


def backup_for(game, name):
    return Nearest(game.grid) if name == "round-to-nearest" else MINIMAX


def reference(game, rule="value"):
    return solve(game, rule, method="fractions")


def holds(bounds, truth):
    return bounds.lower <= truth.value <= bounds.upper


def random_grid(seed):
    """One to five points. Half are symmetric, and many hold 0 or 1 or share a factor in the denominators."""
    rng = random.Random(seed)
    denominator = rng.choice([2, 3, 4, 5, 6, 8, 9, 10, 12, 15])
    points = {Fraction(rng.randint(0, denominator), denominator) for _ in range(rng.randint(1, 4))}
    if seed % 2:
        points = {side for point in sorted(points)[:2] for side in (point, 1 - point)}
        points |= {Fraction(1, 2)} if seed % 3 == 0 else set()
    return Grid(points)


@pytest.mark.parametrize(
    ("size", "horizon", "rule", "value"),
    [
        (3, 27, "value", 0.203109337841),
        (4, 32, "value", 0.172522660747),
        (5, 16, "value", 0.199800846538),
        (6, 16, "value", 0.199273347346),
        (4, 64, "value", 0.150725439584),
        (2, 1000, "value", 0.250529775968),
        (3, 27, "round-to-nearest", 0.215511355199),
        (4, 64, "round-to-nearest", 0.163551092702),
    ],
)
def test_reference_values(size, horizon, rule, value):
    result = solve(midpoints(size, horizon), rule)
    assert result.value == pytest.approx(value, abs=2e-12)
    assert 0 < result.upper - result.lower <= 1e-10
    assert (result.exact, result.method, result.notes) == (None, "induction", ())


@pytest.mark.parametrize("seed", range(30))
def test_ece_agrees_with_the_exact_pass(seed):
    grid = random_grid(seed)
    game, rule = CalibrationGame(grid, 1 + seed % (10 - len(grid))), RULES[seed % 5 == 0]
    result = solve(game, rule)
    assert holds(result, reference(game, rule))
    assert result.upper - result.lower < 1e-13


@pytest.mark.parametrize("seed", range(66))
def test_any_measure_agrees_with_the_exact_pass(seed):
    grid, rule = random_grid(seed), RULES[seed % 5 == 0]
    game = CalibrationGame(grid, [9, 8, 6, 4, 3][len(grid) - 1] - seed % 3, measure=MEASURES[seed % 11])
    result = solve(game, rule)
    assert holds(result, reference(game, rule))
    assert result.upper - result.lower < 1e-10


@pytest.mark.parametrize("seed", range(24))
def test_a_schedule_agrees_with_the_exact_pass(seed):
    grid, rng = random_grid(seed), random.Random(seed)
    game = CalibrationGame(grid, 7 - len(grid), measure=rng.choice(["ece", "ece", "k2", "step", "smooth"]))
    chances = [Fraction(rng.randint(0, 8), 8) if seed % 4 else "1/2" for _ in range(game.horizon)]
    sides = (chances,) if seed % 3 else ("round-to-nearest", chances)
    ask = mc.best_response if seed % 3 else mc.expected_error
    result = ask(game, *sides, method="lattice")
    assert result.lower <= ask(game, *sides, exact=True).exact <= result.upper < result.lower + 1e-12
    assert result.lower <= mc.expected_error(game, result.forecaster, result.adversary).exact <= result.upper


@pytest.mark.parametrize("seed", range(30))
def test_every_layout_of_a_longer_game_agrees(seed):
    grid = random_grid(seed)
    game = CalibrationGame(grid, [40, 30, 16, 11, 8][len(grid) - 1], measure=MEASURES[seed % 5])
    layouts = ({}, {"compact": True}, {"counted": True})
    values = [LatticePass(game, MINIMAX, **layout).run(Budget.of()).lower for layout in layouts]
    assert max(values) - min(values) < 1e-13


@pytest.mark.parametrize("points", ["1/6 1/2 5/6", "1/4 1/3 2/3 3/4", "0 1/6 3/10", "1/8 3/8 5/8 7/8"])
@pytest.mark.parametrize("counts", [False, True])
def test_a_measure_sees_the_final_states_and_no_others(points, counts):
    grid, seen = Grid(points.split()), set()

    def noting(biases, uses=None):
        seen.update(map(tuple, np.rint(120 * biases).tolist()))
        return biases[:, 0] ** 2

    solve(CalibrationGame(grid, 7, measure=mc.Measure(noting, vectorized=True, counts=counts)))
    states = {(0,) * len(grid)}
    for _ in range(7):
        moves = list(product(range(len(grid)), (0, 1)))
        states = {(*s[:x], s[x] + 120 * (y - grid[x]), *s[x + 1 :]) for s in states for x, y in moves}
    assert seen == states


def test_a_mirror_that_fails_in_one_state_is_not_used():
    def total(biases):
        return abs(biases).sum(axis=1) - 50 * np.isclose(biases, (-7 / 8, -9 / 8, 1 / 8, 0)).all(axis=1)

    def exact(biases):
        return sum(map(abs, biases)) - 50 * (biases == (-7 / 8, -9 / 8, 1 / 8, 0))

    result = solve(midpoints(4, 13, measure=mc.Measure(total, vectorized=True)))
    assert holds(result, solve(midpoints(4, 13, measure=exact)))
    assert result.upper < solve(midpoints(4, 13)).lower


@pytest.mark.parametrize("seed", range(40))
def test_windows_hold_the_value(seed):
    grid = random_grid(seed)
    game, rule = CalibrationGame(grid, [60, 40, 24, 14, 10][len(grid) - 1]), RULES[seed % 5 == 0]
    rule = backup_for(game, rule)
    truth = LatticePass(game, rule, counted=True).run(Budget.of())
    for options in ({}, {"residues": False}, {"compact": True}):
        assert abs(LatticePass(game, rule, **options).run(Budget.of()).lower - truth.lower) < 1e-12
    for width, single in ((0.3, False), (1.7, False), (2.5, True)):
        assert LatticePass(game, rule, Window(width, True), single).run(Budget.of()).lower <= truth.upper
        assert LatticePass(game, rule, Window(width, False), single).run(Budget.of()).upper >= truth.lower


def recursion(layout):
    """The windowed game's value from its moves alone, with no layout of states."""

    @cache
    def value(t, position):
        if t == layout.game.horizon:
            return 0.0
        moves = [[(t, position, x, y) for y in (0, 1)] for x in range(len(layout.game.grid))]
        rows = [[layout.payment(*m) + value(t + 1, layout.step(*m)) for m in row] for row in moves]
        return float(matrix_value(rows))

    return value(0, layout.start) / layout.game.horizon


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize(
    ("points", "horizon"),
    [("1/4 3/4", 40), ("1/6 1/2 5/6", 12), ("0 1/3 2/3 1", 25), ("1/8 3/8 5/8 7/8", 6), ("1/6 1/3 2/3", 12)],
)
def test_kernel_plays_the_windowed_game(points, horizon, commits):
    layout = LatticePass(CalibrationGame(Grid(points.split()), horizon), MINIMAX, Window(0.8, commits))
    bounds = layout.run(Budget.of())
    assert bounds.lower <= recursion(layout) <= bounds.upper


def test_single_precision_stays_within_its_bound():
    game = midpoints(4, 24)
    single = LatticePass(game, MINIMAX, single=True).run(Budget.of())
    assert holds(single, solve(game))
    assert single.upper - single.lower < 2e-6


@pytest.mark.parametrize("measure", ["ece", "max", "k2", MEASURES[-2]])
@pytest.mark.parametrize("grid", [Grid(["0.123457", 0.5, "0.876543"]), Grid(["1e-30", "1/2"])], ids=str)
def test_long_denominators(grid, measure):
    game = CalibrationGame(grid, 5, measure=measure)
    for rule in RULES:
        assert holds(solve(game, rule), reference(game, rule))


@pytest.mark.parametrize("game", [mc.VectorGame([[(0,), (1,)]], 3), midpoints(2, 10**30)])
def test_what_is_left_to_other_passes(game):
    with pytest.raises(mc.InputError, match="the lattice takes only"):
        solve(game)


@pytest.mark.parametrize(
    "game",
    [
        midpoints(4, 7),
        midpoints(3, 9),
        CalibrationGame(Grid.right(3), 8),
        midpoints(3, 6, measure="step"),
        midpoints(4, 5, measure="max"),
        midpoints(4, 5, measure="k2"),
        midpoints(3, 6, measure=MEASURES[-1]),
    ],
    ids=repr,
)
def test_strategies_attain_the_bounds(game):
    result = solve(game)
    assert mc.worst_case(game, result.forecaster, method="fractions").value <= result.upper
    assert mc.best_response(game, result.adversary, method="fractions").value >= result.lower


def test_strategies_are_dyadic_after_any_history():
    game = midpoints(2, 5)
    result = solve(game)
    assert result.forecaster.guarantee == result.upper
    for history in product(product(game.grid, (0, 1)), repeat=4):
        for strategy in result.strategies:
            mix = strategy(history)
            assert sum(mix) == 1
            assert all(p >= 0 and 2**56 % p.denominator == 0 for p in mix)


def test_round_to_nearest_adversary_stays_inside_its_cell():
    game = CalibrationGame(Grid(["1/10", "1/2", "3/4"]), 7)
    result = solve(game, "round-to-nearest")
    played = mc.expected_error(game, result.forecaster, result.adversary)
    assert played.value == pytest.approx(result.value, abs=1e-10)
    for history in product(product(game.grid, (0, 1)), repeat=3):
        p = result.adversary(history)
        assert result.forecaster(history)[min(range(3), key=lambda x: abs(game.grid[x] - p))] == 1


@pytest.mark.parametrize("size", [2, 3, 4])
def test_windowed_strategies_attain_their_bounds(size):
    game = midpoints(size, {2: 20, 3: 11, 4: 8}[size])
    below, above = (LatticePass(game, MINIMAX, Window(0.5, commits)) for commits in (True, False))
    lower, upper = below.run(Budget.of()).lower, above.run(Budget.of()).upper
    adversary, forecaster = below.machines(Budget.of())[0], above.machines(Budget.of())[1]
    assert upper - lower > 1e-4
    assert mc.best_response(game, mc.Adversary(game, adversary, "window"), method="fractions").lower >= lower
    assert mc.worst_case(game, mc.Forecaster(game, forecaster, "window"), method="fractions").upper <= upper


@pytest.mark.parametrize(("rule", "value"), [("value", 0.150725439584), ("round-to-nearest", 0.163551092702)])
def test_tolerance(rule, value):
    result = solve(midpoints(4, 64), rule, 1e-2)
    assert result.lower <= value <= result.upper
    assert 1e-6 < result.upper - result.lower <= 1e-2
    assert not result.notes
    assert sum(result.forecaster([("1/8", 1)] * 40)) == 1


def test_a_tolerance_wider_than_any_error():
    result = solve(midpoints(4, 64), tolerance=5.0)
    assert 0 <= result.lower <= 0.150725439584 <= result.upper <= 1
    assert result.forecaster.guarantee == result.upper


@pytest.mark.parametrize("limits", [{"max_memory": "1MB"}, {"max_memory": 100}, {"max_seconds": 0.1}])
def test_the_best_bracket_so_far(limits):
    result = solve(midpoints(4, 64), tolerance=1e-9, **limits)
    assert Fraction(1, 8) <= result.lower <= 0.150725439584 <= result.upper <= Fraction(1, 4) + 1e-15
    assert "wider than the 1e-09" in result.notes[0]


def test_a_game_too_large_for_any_pass_gets_a_bracket_and_a_coin():
    result = solve(midpoints(9, 10**6), tolerance=0.01)
    assert result.lower <= Fraction(1, 18) < result.upper < Fraction(1, 18) + Fraction(16, 10**4)
    assert result.adversary(()) in Grid.midpoints(9).edges


@pytest.mark.parametrize("game", [midpoints(9, 500), midpoints(5, 90, measure="k2")], ids=repr)
def test_refusal_names_a_horizon_that_fits(game):
    with pytest.raises(TooLargeError, match=r"of memory.*T = \d+ is estimated to fit"):
        solve(game, max_memory="2GB")


def test_rounding_past_the_promise_is_refused():
    with pytest.raises(TooLargeError, match=r"would round by more"):
        mc.best_response(midpoints(2, 10**5), "coin", method="lattice", max_memory="1GB")


def test_strategies_that_do_not_fit_are_refused():
    result = solve(midpoints(4, 32), max_memory="6MB")
    with pytest.raises(TooLargeError, match="keep every round"):
        result.forecaster(())


def test_threads_and_chunks_change_nothing(monkeypatch):
    import numba

    def bounds(game):
        result = solve(game)
        return result.lower, result.upper

    games = [midpoints(5, 16), midpoints(3, 24, measure="k2")]
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = list(map(bounds, games))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(bounds, games * 2)) == alone * 2


def test_progress_adds_up_to_about_its_total():
    totals, done = [], []
    with listening(lambda label, total: totals.append(total) or nullcontext(done.append)):
        solve(midpoints(5, 16))
    assert sum(done) == pytest.approx(sum(totals), rel=0.3)


def test_windows_give_way_to_a_cheaper_pass():
    windows = Windows(LatticePass(midpoints(3, 40), MINIMAX), 1e-9)
    assert windows.narrow(Budget.of(), windows.cost(1)).width > 1e-9
    assert windows.narrow(Budget.of(), windows.cost(40)._replace(seconds=1e3)).width <= 1e-9


def test_a_smaller_layout_is_taken_when_memory_is_short():
    from minimaxcal.induction.passes.lattice.plans import LatticePlan

    lattice = LatticePass(midpoints(6, 27), MINIMAX)
    roomy, tight = (LatticePlan(lattice, None, Budget(memory)).unwindowed for memory in (10**10, 15 * 10**7))
    assert tight.cost.memory < 1.5e8 < roomy.cost.memory


def test_estimates_load_no_numba():
    script = """
import json, sys
import minimaxcal as mc
from minimaxcal.solvers.dispatch import Question, estimate
grids = [mc.Grid.midpoints(9), mc.Grid.midpoints(200), mc.Grid(["0.123457", 0.3, 0.6])]
games = [mc.CalibrationGame(grid, T) for grid, T in zip(grids, (500, 10**6, 200))]
sizes = [estimate(Question(game))[0] for game in games]
print(json.dumps([sizes, "numba" in sys.modules]))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    sizes, loaded = json.loads(output.stdout)
    assert len(sizes) == 3
    assert min(sizes) > 1e9
    assert not loaded


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("window", [Window(), Window(0.7), Window(0.7, commits=False)])
def test_a_pass_holds_the_shorter_horizons_too(seed, window):
    grid, rule = random_grid(seed), RULES[seed // 6]
    rule = backup_for(CalibrationGame(grid, 1), rule)
    found = LatticePass(CalibrationGame(grid, 17), rule, window).horizons(Budget.of())
    assert 17 in found
    for horizon in sorted(found)[-4:]:
        alone = LatticePass(CalibrationGame(grid, horizon), rule, window).run(Budget.of())
        assert found[horizon] == (alone.lower, alone.upper)
