"""The general pass and the exact one, against a plain recursion that simplifies nothing."""

import pickle
import random
import re
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from operator import add, mul

import numpy as np
import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.files import checkpoints
from minimaxcal.induction.one_round.any_shape import matrix_values
from minimaxcal.induction.one_round.backups import MINIMAX
from minimaxcal.induction.states.census import census
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.induction.states.symmetries import symmetries_of


def l1(total):
    return sum(map(abs, total))


def pairs(total):
    return sum(max(total[i : i + 2]) for i in range(0, len(total), 2))


def lopsided(total):
    return total[0] ** 2 - abs(total[-1])


# What a game is told, and the same total with nothing declared.
MEASURES = [
    ("l1", l1),
    ("max-coordinate", max),
    ("max", lambda total: max(map(abs, total))),
    (mc.Measure(pairs, largest_of_blocks=2), pairs),
    (lopsided, lopsided),
]


def random_game(seed, horizon, size=1):
    """Some coordinates take one sign only, and some are 0 throughout or too large for two bytes."""
    rng = random.Random(seed)
    ranges = rng.choices([(-3, 3), (-1, 4), (0, 2), (-2, -1), (0, 0), (-9000, 200)], k=rng.choice([2, 4]))
    rows, columns, contexts = rng.randint(1, 3), rng.randint(1, 3), rng.choice(["", "", "a", "ab"])

    def table():
        cell = lambda: [Fraction(size * rng.randint(*ends), 600) for ends in ranges]  # noqa: E731
        return [[cell() for _ in range(columns)] for _ in range(rows)]

    measure, total = MEASURES[seed % len(MEASURES)]
    chances = dict(zip(contexts, ("1/3", "2/3"), strict=True)) if len(contexts) == 2 and seed % 2 else None
    payoffs = {name: table() for name in contexts} or table()
    return mc.VectorGame(payoffs, horizon, measure, chances=chances), total


def experts(count, horizon):
    losses = list(product((0, 1), repeat=count))
    return mc.VectorGame([[[y[x] - loss for loss in y] for y in losses] for x in range(count)], horizon)


def symmetric_game(seed, horizon):
    """A random table with all its images under a renaming of order 2 or 3, its actions shuffled."""
    rng = random.Random(seed)
    order, sign = rng.choice([((1, 0, 2), 1), ((1, 2, 0), 1), ((1, 0, 2), -1), ((0, 1, 2), -1)])
    period = 3 if order == (1, 2, 0) else 2
    first = [[rng.randint(-2, 2) for _ in order] for _ in range(period)]
    table = [first]
    while len(table) < period:
        images = [[sign * vector[i] for i in order] for vector in table[-1]]
        table.append(images[-1:] + images[:-1])
    rng.shuffle(table)
    measure, total = MEASURES[seed % 3]
    return mc.VectorGame(table, horizon, measure), total


def recursion(game, total, stage=matrix_value):
    tables = list(game.payoffs.values()) if hasattr(game.payoffs, "values") else [game.payoffs]

    @cache
    def value(left, sums):
        if not left:
            return total(sums) / game.horizon
        values = [
            stage([[value(left - 1, tuple(map(add, sums, u))) for u in row] for row in table])
            for table in tables
        ]
        return sum(map(mul, game.chances.values(), values)) if game.chances else max(values)

    return value(game.horizon, (Fraction(0),) * len(tables[0][0][0]))


def holds(result, value):
    return result.lower <= value <= result.upper <= result.lower + 1e-10


@pytest.mark.parametrize("make", [random_game, symmetric_game])
@pytest.mark.parametrize("seed", range(30))
def test_values(make, seed):
    game, total = make(seed, 3)
    value, pure = recursion(game, total), recursion(game, total, lambda rows: min(map(max, rows)))
    assert mc.solve(game, exact=True).exact == value
    assert holds(mc.solve(game, method="general"), value)
    assert holds(mc.worst_case(game, "deterministic", method="general"), pure)


@pytest.mark.parametrize("largest", [3, 10**12])
@pytest.mark.parametrize(("measure", "total"), MEASURES)
def test_numpy_alone_gives_the_compiled_bounds(largest, measure, total):
    """The larger payoffs need keys of several words."""
    table = np.random.default_rng(0).integers(-largest, largest, (3, 2, 4)).tolist()
    game = mc.VectorGame(
        [[[Fraction(u, largest) for u in cell] for cell in row] for row in table], 4, measure
    )
    plain, compiled = mc.solve(game, method="numpy"), mc.solve(game, method="general")
    assert (plain.lower, plain.upper) == (compiled.lower, compiled.upper)
    assert holds(plain, recursion(game, total))
    assert mc.worst_case(game, plain.forecaster, exact=True).exact <= plain.upper


def test_a_small_game_and_its_strategies_load_no_compiler():
    script = """
import sys, minimaxcal as mc
game = mc.CalibrationGame(mc.Grid.midpoints(3), 27)
result = mc.solve(game)
print(result, mc.worst_case(game, "round-to-nearest"), sum(result.forecaster()), "numba" in sys.modules)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert output.stdout.split() == ["0.203109337841", "0.215511355199", "1", "False"]


@pytest.mark.parametrize("make", [random_game, symmetric_game])
@pytest.mark.parametrize("seed", range(10))
def test_strategies_play_alike_in_a_walk_and_one_state_at_a_time(make, seed):
    game, _ = make(seed, 3)
    together, singly = (mc.solve(game, method="general") for _ in range(2))
    walked = mc.error_distribution(game, together.forecaster, together.adversary).mean
    assert walked == mc.expected_error(game, singly.forecaster, singly.adversary, exact=True).exact
    assert holds(together, walked)


@pytest.mark.parametrize("make", [random_game, symmetric_game])
@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("method", ["general", "fractions"])
def test_strategies_attain_the_bounds(make, seed, method):
    game, total = make(seed, 3)
    result, plain = mc.solve(game, method=method), replace(game, measure=lambda sums: total(sums))
    assert mc.worst_case(plain, result.forecaster, exact=True).exact <= result.upper
    assert result.forecaster.guarantee <= result.upper
    assert mc.best_response(plain, result.adversary, exact=True).exact >= result.lower


def moody(actions, seed, contexts=()):
    """A machine with five states, some of which rule an action out. It picks contexts too."""
    rng = random.Random(seed)

    def mix(size):
        weights = [rng.randint(0, 2) for _ in range(size - 1)] + [1]
        return [Fraction(weight, sum(weights)) for weight in weights]

    mixes = {(state, name): mix(actions) for state in range(5) for name in contexts or "-"}
    if not contexts:
        return mc.StateMachine(
            0, lambda state: mixes[state, "-"], lambda state, x, y: (2 * state + x + 3 * y) % 5
        )
    mixes |= {(state, None): mix(len(contexts)) for state in range(5)}
    return mc.StateMachine(
        0,
        lambda state, name: mixes[state, name],
        lambda state, name, x, y: (state + x + 2 * y + ord(name)) % 5,
    )


@pytest.mark.parametrize("seed", range(20))
def test_fixed_sides(seed):
    game, total = random_game(seed, 3)
    plain, names = replace(game, measure=lambda sums: total(sums)), game.rules.contexts
    forecaster, adversary = (moody(actions, seed, names) for actions in game.rules.shape)
    worst, best = (
        mc.worst_case(game, forecaster, method="general"),
        mc.best_response(game, adversary, method="general"),
    )
    assert holds(worst, mc.worst_case(plain, forecaster, exact=True).exact)
    assert holds(best, mc.best_response(plain, adversary, exact=True).exact)
    assert holds(worst, mc.expected_error(plain, forecaster, worst.adversary, exact=True).exact)
    assert holds(best, mc.expected_error(plain, best.forecaster, adversary, exact=True).exact)
    both = mc.expected_error(game, forecaster, adversary, method="general")
    assert holds(both, mc.expected_error(plain, forecaster, adversary, exact=True).exact)


@pytest.mark.parametrize("seed", range(10))
def test_the_exact_pass_against_fixed_sides(seed):
    game, total = random_game(seed, 3)
    rows, columns = ([Fraction(1, count)] * count for count in game.rules.shape)
    worst = recursion(
        game, total, lambda matrix: max(sum(map(mul, rows, c)) for c in zip(*matrix, strict=True))
    )
    assert mc.worst_case(game, lambda *_: rows, exact=True).exact == worst
    if game.chances or not game.rules.contexts:
        best = recursion(game, total, lambda matrix: min(sum(map(mul, columns, row)) for row in matrix))
        assert mc.best_response(game, lambda *_: columns, exact=True).exact == best


@pytest.mark.parametrize("measure", ["ece", "k2", "step", "smooth"])
@pytest.mark.parametrize("points", [["1/6", "1/2", "5/6"], [0, "1/3", "3/4"], ["0.1234567890123456789", 0.7]])
def test_calibration_under_each_rule(measure, points):
    game = mc.CalibrationGame(mc.Grid(points), 4, measure=measure)
    plain = replace(
        game, measure=mc.Measure(lambda *state: game.rules.total(scaled(game, *state)), counts=True)
    )
    assert holds(mc.solve(game, method="general"), mc.solve(plain, exact=True).exact)
    for name in ("round-to-nearest", "deterministic", "foster"):
        assert holds(
            mc.worst_case(game, name, method="general"), mc.worst_case(plain, name, exact=True).exact
        )


def scaled(game, biases, counts):
    return (*(int(bias * game.rules.scale) for bias in biases), *counts)


def test_neighbours_in_floats():
    game = mc.CalibrationGame(mc.Grid.midpoints(4), 9)
    exact, rounded = mc.neighbour_value(game, exact=True), mc.neighbour_value(game)
    assert rounded.exact is None
    assert holds(rounded, exact.exact)


def test_reference_values_for_experts(shared):
    lines = [line.split(",") for line in (shared / "reference-values-general.csv").read_text().splitlines()]
    rows = [line for line in lines if line[0] == "experts" and line[3] == "external"]
    assert len(rows) > 5
    for _, count, horizon, _, value in rows:
        assert str(mc.solve(experts(int(count), int(horizon)))) == value


def test_ten_rounds_of_three_classes():
    result = mc.solve(mc.multiclass_game(3, 2, 10), method="general")
    # The exact pass, without symmetry, gives these twelve decimals.
    assert result.value == pytest.approx(0.859353607521, abs=1e-12)
    unlikely = [(0, 2), (1, 2), (4, 0)] * 3
    strategies = pickle.loads(pickle.dumps(result.strategies[::-1]))
    assert [sum(strategy(unlikely)) for strategy in strategies] == [1, 1]


def typed(game):
    return mc.VectorGame([[list(vector) for vector in row] for row in game.payoffs], 2, game.measure)


ROCK = [
    [(0, 0, 0), (1, 0, 0), (0, -1, 0)],
    [(0, 0, -1), (0, 0, 0), (0, 1, 0)],
    [(0, 0, 1), (-1, 0, 0), (0, 0, 0)],
]


@pytest.mark.parametrize(
    ("game", "size"),
    [
        (experts(6, 2), 720),
        (replace(experts(3, 2), measure=[(1, 0, 0), (0, 1, 0), (0, 0, 2)]), 2),
        (replace(experts(3, 2), measure=lambda sums: max(sums)), 1),
        (typed(mc.multiclass_game(3, 3, 2)), 6),
        (typed(mc.multiclass_game(4, 2, 2)), 24),
        (mc.VectorGame(ROCK, 2), 3),
        (mc.VectorGame({"a": [[(1, 0)]], "b": [[(0, 1)]]}, 2), 2),
        (mc.VectorGame({"a": [[(1, 0)]], "b": [[(0, 1)]]}, 2, chances={"a": "1/3", "b": "2/3"}), 1),
        (mc.CalibrationGame(mc.Grid.midpoints(3), 2, measure="k2"), 2),
        (mc.CalibrationGame(mc.Grid.midpoints(3), 2, measure="step"), 1),
        (mc.CalibrationGame(mc.Grid.right(3), 2), 1),
    ],
)
def test_symmetries_are_found_from_the_table(game, size):
    assert symmetries_of(game.rules, MINIMAX).size == size


@pytest.mark.parametrize("shape", [(2, 3), (6, 3), (5, 5), (4, 16)])
@pytest.mark.parametrize("allowed", [0, 1e-12, 10])
def test_matrix_values_are_within_their_error(shape, allowed):
    rng = np.random.default_rng(0)
    matrices = rng.integers(-1, 2, (*shape, 200)) + rng.random((*shape, 200)) * np.logspace(-16, 0, 200)
    values, error = matrix_values(matrices, allowed)
    assert error <= allowed + 1e-13
    for matrix, value in zip(matrices.transpose(2, 0, 1), values, strict=True):
        exact = matrix_value([list(map(Fraction, row)) for row in matrix.tolist()])
        assert abs(Fraction(value) - exact) <= error + 2.0**-51


def test_two_nearly_equal_columns_need_no_fractions(monkeypatch):
    """The first path of the simplex method pivots on their difference."""
    monkeypatch.delattr("minimaxcal.induction.one_round.any_shape.matrix_value")
    matrices = np.array([[3.0, 0, 3], [3, 2, 4], [1, 3, 1]])[:, :, np.newaxis].repeat(50, axis=2)
    matrices[2, 2] += np.logspace(-9, -5, 50)
    assert matrix_values(matrices, 2e-12)[1] < 3e-12


def wide_game(largest, horizon, measure):
    return mc.VectorGame(np.random.default_rng(0).integers(-largest, largest, (3, 2, 2)), horizon, measure)


@pytest.mark.parametrize(
    ("game", "states"), [(wide_game(10**6, 20, "max"), 230_230), (experts(2, 1000), 501_001)]
)
def test_estimates_of_states(game, states):
    """No two sums of six random steps coincide. Two experts' gap is at most the rounds played, or left."""
    assert census(game.rules).total == pytest.approx(states, rel=0.25)


def test_a_value_holds_few_rounds():
    game = mc.VectorGame([[(1, 0), (0, 1)], [(-1, 0), (0, -1)]], 300, "max")
    game = replace(game, measure=mc.Measure(lambda sums: abs(sums + 1).max(axis=1), vectorized=True))
    mc.solve(replace(game, horizon=50), method="general")
    roomy = mc.solve(game, method="general")
    tracemalloc.start()
    tight = mc.solve(game, method="general", max_memory="30MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (tight.lower, tight.upper) == (roomy.lower, roomy.upper)
    assert peak < 4 * census(game.rules).total


def test_a_refusal_names_a_horizon_that_fits():
    with pytest.raises(mc.TooLargeError, match="is estimated to fit") as refusal:
        mc.solve(mc.multiclass_game(3, 2, 10**6), max_memory="30MB")
    horizon = int(re.search(r"T = (\d+) is estimated to fit", str(refusal.value))[1])
    assert horizon >= 12
    assert mc.solve(mc.multiclass_game(3, 2, horizon), max_memory="30MB").upper < 0.84


@pytest.mark.parametrize("size", [10**30, 10**300])
def test_huge_payoffs(size):
    game, total = random_game(5, 3, size)
    value, result = recursion(game, total), mc.solve(game)
    assert mc.solve(game, exact=True).exact == value
    assert result.lower <= value <= result.upper


def test_long_integers_in_floats():
    game, total = random_game(5, 3, Fraction(10**30 + 1, 10**30))
    assert holds(mc.solve(game, method="general"), recursion(game, total))


def test_a_function_as_the_measure():
    game, _ = random_game(4, 3)
    game = mc.VectorGame(game.payoffs["a"] if game.rules.contexts else game.payoffs, 3, lopsided)
    value, table = recursion(game, lopsided), mc.compare(game)
    assert mc.solve(game, method="lp").value == pytest.approx(float(value), abs=1e-6)
    assert value <= table["approachability"].exact == mc.worst_case(game, "approachability", exact=True).exact
    assert mc.forecaster("approachability", game).guarantee is None


@pytest.mark.parametrize("measure", ["l1", "max-coordinate"])
def test_zero_payoffs_for_more_rounds_than_two_bytes_count(measure):
    simplifier = Simplifier(mc.VectorGame([[(0, 0)]], 40_000, measure).rules)
    assert simplifier.simplify(simplifier.steps(), 39_999).tolist() == [0]


def alternating(history):
    return [len(history) % 2, 1 - len(history) % 2]


def test_a_strategy_whose_histories_do_not_branch_is_not_refused():
    one_column = mc.VectorGame([[(0, 1)], [(1, 0)]], 100)
    one_row = mc.VectorGame([[(0, 1), (1, 0)]], 100)
    assert holds(mc.worst_case(one_column, alternating, method="general"), Fraction(1, 2))
    assert holds(mc.best_response(one_row, alternating, method="general"), Fraction(1, 2))
    with pytest.raises(mc.TooLargeError, match="states or more"):
        mc.best_response(one_row, lambda history: [0.5, 0.5], method="general")


def test_many_small_rounds_count_towards_the_memory():
    game = mc.VectorGame([[(1,), (0,)]], 600, "l1")
    mc.solve(replace(game, horizon=5), method="general")
    tracemalloc.start()
    result = mc.solve(game, method="general", max_memory="160KB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert holds(result, 1)
    assert peak < 160_000


def test_a_checkpoint_knows_the_symmetries_that_its_states_were_listed_with(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "SAVES_IN_A_LONG_JOB", 10**12)

    def solve(weight, total):
        measure = mc.Measure(lambda sums: total(sums), distinguishers=lambda size: [(1, 0), (0, weight)])
        games.append(replace(experts(2, 6), measure=measure))
        return mc.solve(games[-1], method="general", checkpoint=tmp_path / "job")

    def failing_in_the_pass(sums):
        return max(sums) / (not games)

    games = []
    with pytest.raises(ZeroDivisionError):
        solve(1, failing_in_the_pass)
    with pytest.raises(mc.InputError, match="the measure has changed"):
        solve(2, lambda sums: max(sums[0], 2 * sums[1]))


@pytest.mark.parametrize("copies", [1, 2])
def test_an_extrapolated_census_refuses_no_game_that_fits(copies):
    # Short games of these 101 forecasts grow so fast that they point to far more states than there are.
    payoffs = [[(y, *[(y - Fraction(k, 100)) ** 2] * copies) for y in (0, 1)] for k in range(101)]
    regret = mc.Measure(lambda sums: sums[:, 1] - sums[:, 0] * (5 - sums[:, 0]) / 5, vectorized=True)
    total = 5 * mc.solve(mc.VectorGame(payoffs, 5, regret), max_memory="300MB").value
    assert total == pytest.approx(0.41479788)
