"""Measures that users write: what they are handed, what they may declare, and what is refused."""

import pickle
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.induction.states.float_measure import FloatMeasure


def game_of(measure, size=3, horizon=5):
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, measure=measure)


def k2(biases, counts, power=2):
    return sum(bias**power / (count or 1) for bias, count in zip(biases, counts or (1, 1), strict=True))


def weighted(biases, discounts=(1, 2)):
    return sum(weight * abs(bias) for weight, bias in zip(discounts, biases, strict=True))


def k2_of_rows(biases, counts):
    return np.where(counts > 0, biases**2 / counts, 0).sum(axis=1)


@pytest.mark.parametrize(
    "measure",
    [
        k2,
        lambda biases, n: k2(biases, n),
        lambda biases, counts=None: k2(biases, counts),
        lambda biases, *, counts=(): k2(biases, counts),
        mc.Measure(lambda biases, n=None: k2(biases, n), counts=True),
        mc.MEASURES["k2"],
    ],
)
def test_the_counts_go_to_a_parameter_that_asks_for_them(measure):
    assert mc.solve(game_of(measure, 2, 2)).exact == Fraction(11, 48)


@pytest.mark.parametrize(
    "measure",
    [weighted, lambda b, n=None: 0, lambda b, *, power=2: 0, lambda b, power=2, counts=None: 0],
)
def test_any_other_optional_parameter_is_refused(measure):
    with pytest.raises(mc.InputError, match=r"Measure\(function, counts=True\).*Measure\(function\)"):
        game_of(measure)


@pytest.mark.parametrize("measure", [mc.Measure(weighted), partial(weighted, discounts=(1, 2))])
def test_an_optional_parameter_can_keep_its_value(measure):
    assert mc.solve(game_of(measure, 2, 3)).value == pytest.approx(0.570461, abs=1e-6)


@pytest.mark.parametrize("name", mc.MEASURES)
def test_a_named_measure_is_one_that_a_user_could_write(name):
    assert game_of(name).measure == name
    mine = game_of(replace(mc.MEASURES[name], name="mine"))  # which is spot-checked, as users' are
    history = [("1/6", 1), ("1/2", 0), ("5/6", 0), ("1/6", 0)]
    assert pickle.loads(pickle.dumps(mine)).error(history) == game_of(name).error(history)
    without_exact_form = game_of(replace(mc.MEASURES[name], exact=None))
    assert without_exact_form.error(history) == pytest.approx(mine.error(history), abs=1e-15)


@pytest.mark.parametrize("horizon", [3, 12])
def test_a_vectorized_measure_has_the_value_of_its_named_twin(horizon):
    result = mc.solve(game_of(mc.Measure(k2_of_rows, counts=True, vectorized=True), 3, horizon))
    named = mc.solve(game_of("k2", 3, horizon))
    assert result.exact is None
    assert result.lower <= named.value <= result.upper < result.lower + 1e-10


@pytest.mark.parametrize("grid", [mc.Grid.midpoints(3), ["1/7", Fraction(2**60, 2**61 + 1)]])
def test_the_payments_are_the_floats_that_a_vectorized_measure_returns(grid):
    def noisy(first, last):
        return 1e3 * ((first + 1) - 1 - first) + abs(first + last) ** 0.5 + first

    scalar = mc.Measure(lambda b: noisy(*np.array([[float(b[0])], [float(b[-1])]]))[0])
    vectorized = mc.Measure(lambda b: noisy(b[:, 0], b[:, -1]), vectorized=True)
    truth = mc.solve(mc.CalibrationGame(grid, 3, measure=scalar), method="fractions")
    for method in ("fractions", "general", "lattice", "lp"):
        result = mc.solve(mc.CalibrationGame(grid, 3, measure=vectorized), method=method)
        assert result.lower <= truth.lower <= result.upper < result.lower + 1e-12
        assert (result.exact, result.notes) == (None, truth.notes)


@pytest.mark.parametrize("total", [lambda b: abs(b).sum(axis=1), lambda b: b @ np.sqrt(np.arange(11))])
def test_a_state_has_one_float_alone_and_among_others(total):
    rules = game_of(mc.Measure(total, vectorized=True), 11, 30).rules
    states = np.random.default_rng(0).integers(-99, 99, (203, 11))
    assert FloatMeasure(rules).totals(states).tolist() == [rules.total(tuple(row)) for row in states.tolist()]


def test_floats_stand_in_for_an_exact_form_only_if_they_are_declared_near():
    def coarse(biases):
        return abs(biases).sum(axis=1) * (1 + 2**-42)

    measure = mc.Measure(coarse, vectorized=True, exact=mc.MEASURES["ece"].exact)
    result = mc.solve(game_of(measure), method="lattice")
    assert result.lower <= mc.solve(game_of("ece"), exact=True).exact <= result.upper


def test_a_name_does_not_make_a_measure_ours(tmp_path):
    with pytest.raises(mc.InputError, match="certificate"):
        mc.write_certificate(game_of(mc.Measure(max, name="ece"), 2, 2), tmp_path / "proof.json")


@pytest.mark.parametrize(
    "declared",
    [
        {"nonnegative": True},
        {"mirror_symmetric": True},
        {"symmetric": True},
        {"even": True},
        {"settles_signs": True},
        {"largest_of_blocks": 0},
        {"sublinear": True},
        {"at_most_ece": True},
        {"at_most_k2": True},
        {"within_ece": (1, "1/10")},
        {"distinguishers": "cube"},
        {"distinguishers": "lipschitz"},
        {"distinguishers": lambda size: np.eye(size)},
    ],
    ids=lambda declared: " ".join(declared),
)
@pytest.mark.parametrize("vectorized", [False, True])
def test_a_false_declaration_is_refused(declared, vectorized):
    def total(biases):
        first, _, last = np.transpose(biases)
        return 5 * first**2 + last

    with pytest.raises(mc.InputError, match=f"declares {next(iter(declared))}, which does not hold"):
        game_of(mc.Measure(total, vectorized=vectorized, **declared))


def test_an_exact_form_must_agree():
    with pytest.raises(mc.InputError, match="declares exact"):
        game_of(replace(mc.MEASURES["max"], exact=mc.MEASURES["ece"].exact))


@pytest.mark.parametrize(
    ("total", "message"),
    [
        (lambda b: abs(b).sum(), "one real number for each row"),
        (lambda b: abs(b).sum(axis=0), "one real number for each row"),
        (lambda b: abs(b).sum(axis=1, keepdims=True), "one real number for each row"),
        (lambda b: abs(b).sum(axis=1).astype("float32"), "too coarse"),
        (lambda b: abs(b).sum(axis=1) / abs(b).max(), "depend on that row alone"),
        (lambda b: np.log(b[:, 0]), "must return finite"),
        (lambda b: np.where(b[:, 0] > 4, np.nan, 0), "returned nan"),
        (lambda b: abs(b).sum(axis=1) > 1.5, "jumps"),
        (lambda b: b.sum(axis=1) >= 0.5, "jumps"),
        (lambda b: b.sum(axis=1) == 0.5, "jumps"),
    ],
)
@pytest.mark.parametrize("horizon", [5, 15])
def test_a_bad_vectorized_total_gives_no_number(total, message, horizon):
    with pytest.raises(mc.InputError, match=message):
        mc.solve(game_of(mc.Measure(total, vectorized=True), 3, horizon))


@pytest.mark.parametrize(("size", "threshold"), [(3, Fraction(21, 10)), (2, Fraction(25, 8))])
def test_a_tail_probability_is_solved_where_rounding_cannot_change_it(size, threshold):
    tail = mc.Measure(lambda b: 9 * (abs(b).sum(axis=1) > float(threshold)), vectorized=True)
    truth = mc.solve(game_of(lambda b: 9 * (sum(map(abs, b)) > threshold), size, 9))
    assert 0.01 < truth.value < 0.99
    assert mc.solve(game_of(tail, size, 9)).value == pytest.approx(truth.value, abs=1e-12)


@pytest.mark.parametrize("method", ["fractions", "general", "lattice"])
@pytest.mark.parametrize(
    "total",
    [
        lambda b: 6 * (abs(b / 6).sum(axis=1) > 1 / 3),
        lambda b: abs(b).sum(axis=1) >= 4.5,
        lambda b: b[:, 0] > 0,
        lambda b: 1000 * abs(b).sum(axis=1) + (b[:, 0] == 4.5) / 1000,
    ],
)
def test_a_jump_is_refused_where_the_biases_are_exact_floats_too(total, method):
    with pytest.raises(mc.InputError, match="jumps"):
        mc.solve(game_of(mc.Measure(total, vectorized=True), 2, 6), method=method)


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("power", [1 / 2, 1 / 4])
def test_a_cusp_is_no_jump(size, power):
    cusps = mc.Measure(lambda b: abs(b.sum(axis=1) - 0.5) ** power + abs(b[:, 0]) ** power, vectorized=True)
    twin = mc.Measure(lambda b: abs(sum(map(float, b)) - 0.5) ** power + abs(b[0]) ** power)
    assert mc.solve(game_of(cusps, size)).value == pytest.approx(
        mc.solve(game_of(twin, size)).value, abs=1e-4
    )


def test_the_edge_of_a_measures_domain_is_no_jump():
    roots = mc.Measure(lambda sums: np.sqrt(sums).sum(axis=1), vectorized=True)
    assert mc.solve(mc.VectorGame([[(0, 1), (1, 0)]], 2, roots)).value == pytest.approx(1)


def test_a_steep_slope_is_no_jump():
    steep = mc.Measure(lambda b: 1e4 * (abs(b).sum(axis=1) - 1.5).clip(0, 1e-4), vectorized=True)
    truth = mc.solve(game_of(lambda b: int(sum(map(abs, b)) > 1.5)), exact=True).exact
    result = mc.solve(game_of(steep))
    assert result.value == pytest.approx(truth, abs=1e-10)
