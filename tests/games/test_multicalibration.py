"""Multicalibration, against a plain recursion that keeps each context's own record."""

import csv
import pickle
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from oracle import matrix_value

import minimaxcal as mc

TWO = mc.Grid.midpoints(2)
GROUPS = {"young": ["a", "b"], "urban": ["b", "c"]}
UNEVEN = {"a": "1/6", "b": "1/3", "c": "1/2"}
either_picker = pytest.mark.parametrize("chances", [None, UNEVEN], ids=["adversary", "chance"])


def by_recursion(game, payment, round_value=matrix_value):
    """`payment` takes one group's (forecast, outcome) pairs. Only the order of the rounds is forgotten."""

    @cache
    def value(past):
        if len(past) == game.horizon:
            records = ([played[1:] for played in past if played[0] in own] for own in game.groups.values())
            return max(map(payment, records)) / game.horizon
        values = {
            c: round_value([[value(tuple(sorted([*past, (c, d, y)]))) for y in (0, 1)] for d in game.grid])
            for c in game.contexts
        }
        return sum(game.chances[c] * values[c] for c in values) if game.chances else max(values.values())

    return value(())


def plain_total(grid, measure):
    plain = mc.CalibrationGame(grid, 1, measure=measure)
    return lambda record: len(record) * plain.error(record) if record else Fraction(0)


def holds(result, value):
    return result.lower <= value <= result.upper <= result.lower + 1e-10


def test_reference_values(shared):
    with (shared / "reference-values-general.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["game"] == "multicalibration"]
    assert len(rows) >= 8
    for row in rows:
        options = dict(part.split(" ", 1) for part in row["options"].split("; ")[1:])
        groups = {name: list(name) for name in options.pop("groups").split(", ")}
        if "chances" in options:
            options["chances"] = dict(zip("abc", options["chances"].split(", "), strict=True))
        game = mc.multicalibration_game(mc.Grid.midpoints(int(row["size"])), int(row["T"]), groups, **options)
        assert mc.solve(game).value == pytest.approx(float(row["value"]), abs=1e-12)


@either_picker
@pytest.mark.parametrize("measure", [name for name in mc.MEASURES if name != "two-bin"])
def test_every_measure_is_taken_group_by_group(measure, chances):
    game = mc.multicalibration_game(TWO, 3, GROUPS, measure=measure, chances=chances)
    truth = by_recursion(game, plain_total(TWO, measure))
    assert game.measure == measure
    assert mc.solve(game, exact=True).exact == truth
    assert holds(mc.solve(game, method="general"), truth)


def test_a_measure_that_reads_the_rounds_is_given_the_whole_games():
    game = mc.multicalibration_game(TWO, 2, GROUPS, measure="two-bin")
    assert game.error([("a", "1/4", 1), ("c", "1/4", 0)]) == Fraction(3, 4) ** 2 / 2**2


@pytest.mark.parametrize(
    "measure",
    [
        lambda biases, counts: max(biases[0], 0) * 2 + counts[1] - biases[1],
        mc.Measure(lambda b, n: b[:, 0].clip(0) * 2 + n[:, 1] - b[:, 1], counts=True, vectorized=True),
    ],
    ids=["scalar", "vectorized"],
)
@pytest.mark.parametrize("grid", [TWO, mc.Grid(["1/3", "2/3"])], ids=["quarters", "thirds"])
def test_a_lopsided_measure_of_your_own_gets_no_mirror(measure, grid):
    def payment(record):
        low, high = (sum(y - d for d, y in record if d == point) for point in grid)
        return Fraction(max(low, 0) * 2 + sum(d == grid[1] for d, _ in record) - high)

    game = mc.multicalibration_game(grid, 3, GROUPS, measure=measure)
    assert holds(mc.solve(game), truth := by_recursion(game, payment))
    assert holds(mc.solve(game, method="general"), truth)


@pytest.mark.parametrize("seed", range(12))
def test_symmetries_keep_the_value_of_random_groups(seed):
    rng = np.random.default_rng(seed)
    groups = {g: rng.choice(3, rng.integers(1, 3), replace=False).tolist() for g in range(rng.integers(2, 5))}
    contexts = sorted(set().union(*groups.values()))
    weights = rng.integers(1, 3, len(contexts)).tolist()
    chances = {c: Fraction(weight, sum(weights)) for c, weight in zip(contexts, weights, strict=True)}
    grid, measure = [TWO, mc.Grid.right(2), mc.Grid.endpoints(3)][seed % 3], ["ece", "k2"][seed // 6]
    game = mc.multicalibration_game(grid, 3, groups, measure=measure, chances=[None, chances][seed % 2])
    assert holds(mc.solve(game, method="general"), by_recursion(game, plain_total(grid, measure)))


def test_one_group_of_every_context_is_plain_calibration():
    game = mc.multicalibration_game(TWO, 5, {"all": ["a", "b"]})
    for name in ("optimal", "round-to-nearest", "approachability"):
        plain = mc.worst_case(mc.CalibrationGame(TWO, 5), name)
        assert mc.worst_case(game, name).value == pytest.approx(plain.value, abs=1e-12)


@either_picker
def test_round_to_nearest_meets_the_worst_end_of_a_cell(chances):
    def rounded(rows):
        cells = zip(rows, [(0, Fraction(1, 2)), (Fraction(1, 2), 1)], strict=True)
        return max(dry + p * (wet - dry) for (dry, wet), ends in cells for p in ends)

    game = mc.multicalibration_game(TWO, 4, GROUPS, chances=chances)
    truth = by_recursion(game, plain_total(TWO, "ece"), rounded)
    for method in ("fractions", "general"):
        result = mc.worst_case(game, "round-to-nearest", method=method)
        assert holds(result, truth)
        assert mc.expected_error(game, result.forecaster, result.adversary).value == pytest.approx(truth)


@either_picker
def test_the_lp_on_the_tree_agrees_with_the_pass(chances, tmp_path):
    game = mc.multicalibration_game(TWO, 2, GROUPS, chances=chances)
    mc.write_game(game, tmp_path / "game.efg")
    truth = mc.solve(mc.read_game(tmp_path / "game.efg"), exact=True).exact
    assert mc.solve(game, method="lp", exact=True).exact == truth
    assert holds(mc.solve(game, method="general"), truth)
    longer = replace(game, horizon=3)
    assert mc.solve(longer, method="lp").value == pytest.approx(mc.solve(longer).value, abs=1e-9)


@either_picker
def test_optimal_strategies_hold_the_value_in_every_reader(chances):
    game = mc.multicalibration_game(TWO, 4, GROUPS, chances=chances)
    result = mc.solve(game, method="general")
    value = pytest.approx(result.value, abs=1e-9)
    assert mc.worst_case(game, result.forecaster).value == value
    assert mc.best_response(game, result.adversary).value == value
    estimate = mc.simulate(game, result.forecaster, result.adversary, runs=300, rng=0)
    assert abs(estimate.mean - result.value) < 4 * estimate.standard_error
    table = mc.policy_table(game)
    assert {"context", "G(young, 1/4)", "G(urban, 3/4)"} <= set(table.columns)
    assert table.groupby("round")["reach"].sum().tolist() == pytest.approx([1] * 4)


def test_biases_and_error_of_a_record():
    game = mc.multicalibration_game(TWO, 8, GROUPS)
    history = [("a", 0.25, 1), ("b", 0.75, 0), ("c", 0.75, 1)]
    assert game.biases(history) == {"young": (0.75, -0.75), "urban": (0, -0.5)}
    assert game.error(history) == Fraction(1, 2)
    assert pickle.loads(pickle.dumps(game)) == game != replace(game, chances=UNEVEN)


def test_compare_prints_no_bound_of_one_group():
    table = mc.compare(mc.multicalibration_game(mc.Grid.midpoints(1), 2, GROUPS))
    assert {"round-to-nearest", "approachability", "potential"} <= set(table)
    assert not table.bounds
    assert "theorem" not in str(table)


@pytest.mark.parametrize(
    ("groups", "chances", "message"),
    [
        ({"young": ["a"], "old": []}, None, "'old' is empty"),
        ({}, None, "groups must map"),
        ([["a", "b"]], None, "groups must map"),
        ({"young": "ab"}, None, "must be a list"),
        ({"young": [["a"]]}, None, "must be a list"),
        (GROUPS, UNEVEN | {"d": 0}, "unknown context 'd'"),
        (GROUPS, {"a": "1/2", "b": "1/2"}, "no probability for the context 'c'"),
        (GROUPS, UNEVEN | {"c": "1/3"}, "total 5/6"),
    ],
)
def test_bad_groups_and_chances_name_their_cause(groups, chances, message):
    with pytest.raises(mc.InputError, match=message):
        mc.multicalibration_game(TWO, 2, groups, chances=chances)


def test_a_forecaster_must_take_the_context_and_know_it():
    game = mc.multicalibration_game(TWO, 2, GROUPS)
    blind = mc.StateMachine(0, lambda state: (1, 0), lambda state, forecast, outcome: 0)
    for forecaster in ("foster", lambda history: (1, 0), blind):
        with pytest.raises(mc.InputError, match="context"):
            mc.worst_case(game, forecaster)
    with pytest.raises(mc.InputError, match="Unknown context 'd'"):
        mc.forecaster("potential", game).predict("d")


def test_a_game_too_large_is_refused_before_its_payoffs_are_built():
    groups = {g: range(g, g + 100) for g in range(100)}
    with pytest.raises(mc.TooLargeError, match="too many payoffs"):
        mc.multicalibration_game(mc.Grid.midpoints(1000), 2, groups)
    with pytest.raises(mc.TooLargeError, match="2 groups, N = 4, T = 500"):
        mc.solve(mc.multicalibration_game(mc.Grid.midpoints(4), 500, GROUPS), max_seconds=0.5)


def test_a_set_of_contexts_has_one_order():
    names = ["".join(letters) for letters in product("abc", repeat=2)]
    assert mc.multicalibration_game(TWO, 1, {"all": set(names)}).contexts == tuple(names)


def test_a_context_of_chance_zero_is_not_counted():
    grid = mc.Grid.midpoints(2)
    groups = {"first": ["a", "b"], "second": ["b", "c"]}
    game = mc.multicalibration_game(grid, 40, groups, chances={"a": 0, "b": 1, "c": 0})
    alone = mc.solve(mc.CalibrationGame(grid, 40))
    assert mc.solve(game, max_memory="300MB").value == pytest.approx(alone.value, abs=1e-11)
