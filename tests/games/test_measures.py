"""Each measure against its source's definition, written out naively, and against what it declares."""

from fractions import Fraction
from functools import cache
from itertools import compress, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minimaxcal as mc
from minimaxcal import MEASURES
from minimaxcal.induction.states.float_measure import FloatMeasure

rounds = st.tuples(st.fractions(0, 1, max_denominator=6), st.integers(0, 1))
histories = st.lists(rounds, min_size=1, max_size=7)
FAREY = mc.Grid.farey(6)
quick = settings(max_examples=40)


@cache
def scorer(measure):
    return mc.CalibrationGame(FAREY, 1, measure=measure)


def total(measure, history):
    return len(history) * scorer(measure).error(history) if history else 0


def v_calibration(history):
    """Qiao and Zhao's equation 3, with each threshold at a forecast or just to one side of it."""

    def loss(threshold, side, forecast, outcome):
        return (threshold - outcome) * (np.sign(forecast - threshold) or side)

    return max(
        sum(loss(threshold, side, c, a) - loss(threshold, side, constant, a) for c, a in history)
        for threshold in {0, 1, *(c for c, _ in history)}
        for side in {0, int(threshold > 0), -int(threshold < 1)}
        for constant in (0, threshold, 1)
    )


def two_bin(history):
    def squares(q):
        return sum(c - a for c, a in history if c < q) ** 2 + sum(c - a for c, a in history if c >= q) ** 2

    return sum((right - left) * squares((left + right) / 2) for left, right in pairwise(FAREY)) / len(history)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for i, group in enumerate(rest):
            yield [*rest[:i], [items[0], *group], *rest[i + 1 :]]


def distance(history):
    @cache
    def moved(*group):
        frequency = Fraction(sum(a for _, a in group), len(group))
        return sum(abs(c - frequency) for c, _ in group)

    return min(sum(moved(*group) for group in groups) for groups in partitions(history))


def subsampled(measure):
    def mean(history):
        subsets = product((0, 1), repeat=len(history))
        return sum(total(measure, list(compress(history, kept))) for kept in subsets) / 2 ** len(history)

    return mean


DEFINITIONS = {
    "v-calibration": v_calibration,
    "two-bin": two_bin,
    "distance": distance,
    "subsampled-step": subsampled("step"),
    "subsampled-smooth": subsampled("smooth"),
}


@pytest.mark.parametrize("measure", DEFINITIONS)
@quick
@given(histories)
def test_a_measure_equals_its_definition(measure, history):
    assert total(measure, history) == DEFINITIONS[measure](history)


@quick
@given(histories, histories)
def test_what_the_measures_declare(history, more):
    mirrored = [(1 - c, 1 - a) for c, a in history]
    ece, k2 = total("ece", history), total("k2", history)
    for name, measure in MEASURES.items():
        paid = total(name, history)
        assert paid >= 0 or not measure.nonnegative
        assert paid == total(name, mirrored) or not measure.mirror_symmetric
        assert paid <= k2 or not measure.at_most_k2
        bound = measure.bound_from_ece(ece / len(history), len(history))
        assert bound is not None, f"{name} must declare at_most_ece or within_ece, to carry guarantees"
        assert paid <= len(history) * bound
        assert total(name, history * 2) == 2 * paid or not measure.sublinear
        # A forecaster that restarts on a stream relies on this.
        assert total(name, history + more) <= paid + total(name, more)


@pytest.mark.parametrize("measure", [name for name in MEASURES if MEASURES[name].vectorized])
@pytest.mark.parametrize("points", [["1/7"], ["0", "1/3", "999/1000", "1"], FAREY])
def test_totals_in_floats_are_within_their_stated_error(measure, points):
    game = mc.CalibrationGame(points, 1000, measure=measure)
    steps = np.array([game.rules.step(x, y) for x in range(len(game.grid)) for y in (0, 1)])
    rng, float_measure = np.random.default_rng(0), FloatMeasure(game.rules)
    states = rng.multinomial(1000, rng.dirichlet([0.2] * len(steps), 50)) @ steps
    floats, exact = float_measure.totals(states), map(game.rules.total, states.tolist())
    assert (
        max(abs(Fraction(a) - b) for a, b in zip(floats, exact, strict=True)) <= float_measure.error < 1e-10
    )


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ("v-calibration", "113/196"),
        ("two-bin", "7/72"),
        ("distance", "1/3"),
        ("subsampled-step", "3624371151/19282641400"),
        ("subsampled-smooth", None),
    ],
)
def test_both_methods_give_the_value_of_the_definition(measure, value):
    def naive(biases, counts):
        ones = [int(bias + count * d) for d, bias, count in zip(game.grid, biases, counts, strict=True)]
        history = [(d, int(i < s)) for d, s, n in zip(game.grid, ones, counts, strict=True) for i in range(n)]
        return DEFINITIONS[measure](history)

    game = mc.CalibrationGame(mc.Grid.midpoints(2), 3, measure=measure)
    expected = mc.solve(mc.CalibrationGame(game.grid, 3, measure=naive), exact=True).exact
    assert value is None or expected == Fraction(value)
    assert mc.solve(game, method="lp", exact=True).exact == expected
    result = mc.solve(game, method="induction", exact=True)
    assert result.exact == mc.worst_case(game, result.forecaster, exact=True).exact == expected


@pytest.mark.parametrize("measure", ["distance", "subsampled-step", "subsampled-smooth"])
def test_a_total_that_would_take_too_long_is_refused(measure):
    game = mc.CalibrationGame(["1/7", "5/11", "9/13"], 1, measure=measure)
    with pytest.raises(mc.TooLargeError, match="too slow to compute exactly on these 12,000 rounds"):
        game.error(list(product(game.grid, (0, 1))) * 2000)


def test_the_estimate_of_a_pass_counts_slow_totals():
    with pytest.raises(mc.TooLargeError, match="would take about"):
        mc.solve(mc.CalibrationGame(mc.Grid.midpoints(3), 22, measure="subsampled-smooth"), max_seconds=30)
