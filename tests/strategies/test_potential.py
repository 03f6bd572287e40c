import pickle
import random
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import pairwise

import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.strategies.potential import (
    ROUNDING_PER_ROUND,
    Potential,
    potential_constant,
    potential_rates,
)

GRIDS = [
    *map(mc.Grid.midpoints, (1, 2, 3, 10)),
    mc.Grid.right(3),
    mc.Grid.endpoints(4),
    *map(mc.Grid, ([0], [1], [0, 1], ["1/100", "1/50", "2/3"], [0, Fraction(1, 10**30), "9/10"])),
]


def exp(x):
    """By the decimal module, which shares nothing with the code under test."""
    with localcontext(prec=60):
        return Fraction((Decimal(x.numerator) / x.denominator).exp())


def expected_excess(rate, point, coin):
    steps = ((coin, 1 - point), (1 - coin, point))
    return sum(chance * (exp(rate * size) - 1 - rate * size) / rate for chance, size in steps)


def psi(rate, bias):
    return abs(bias) + exp(-min(rate * abs(bias), 200)) / rate


def playing(game):
    return mc.forecaster("potential", game, rng=0)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
def test_each_rate_is_safe_in_its_cell_and_nearly_the_largest(grid):
    for point, cell, rate in zip(grid, pairwise(grid.edges), potential_rates(grid), strict=True):
        assert max(expected_excess(rate, point, coin) for coin in cell) <= grid.radius
        higher = rate * (1 + Fraction(1, 10**9))
        assert max(expected_excess(higher, point, coin) for coin in cell) > grid.radius


def test_forecasts_too_close_for_floats_get_a_rate():
    assert potential_rates(mc.Grid([0, Fraction(1, 10**400), 1]))[0] == pytest.approx(512)


def test_the_constant_of_the_midpoint_grid_approaches_a_sixth_of_n_squared():
    constants = [float(potential_constant(mc.Grid.midpoints(size))) for size in (2, 3, 4, 5, 10, 600)]
    assert constants[:-1] == pytest.approx([1.686459, 2.899640, 4.630569, 6.548523, 21.456177], abs=1e-6)
    assert constants[-1] == pytest.approx(600**2 / 6, rel=0.01)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
def test_each_mix_solves_its_round_and_raises_the_potential_by_at_most_the_radius(grid):
    game, rng = mc.CalibrationGame(grid, 1), random.Random(0)
    machine, rates = Potential(game), potential_rates(grid)
    for spread in (0, 2, 5, 30, 10**15) * 3:
        # Biases that fall from left to right are those at which the bound is tight.
        biases = [rng.randint(-spread, spread) * point - rng.randint(-spread, spread) for point in grid]
        biases.sort(reverse=rng.random() < 0.7)
        matrix = [
            [psi(rate, bias + outcome - point) - psi(rate, bias) for outcome in (0, 1)]
            for point, rate, bias in zip(grid, rates, biases, strict=True)
        ]
        scale = machine.advance(machine.start, 0, 1)[0] - machine.advance(machine.start, 0, 0)[0]
        mix = machine.mix(tuple(int(bias * scale) for bias in biases))
        assert min(mix) >= 0 and sum(mix) == 1
        rise = max(sum(p * row[outcome] for p, row in zip(mix, matrix, strict=True)) for outcome in (0, 1))
        assert rise <= min(matrix_value(matrix), grid.radius) + ROUNDING_PER_ROUND


@pytest.mark.parametrize("grid", [mc.Grid.midpoints(2), mc.Grid(["1/5", "3/5", 1])], ids=repr)
def test_the_bounds_hold_where_they_say_something(grid):
    game = mc.CalibrationGame(grid, 8)
    bound = grid.radius + potential_constant(grid) / 8
    assert mc.worst_case(game, "round-to-nearest").upper <= bound < 0.6
    assert mc.worst_case(game, playing(game)).upper <= playing(game).guarantee == bound + ROUNDING_PER_ROUND


def test_the_worst_case_at_two_forecasts_and_eight_rounds():
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 8)
    assert mc.worst_case(game, playing(game)).value == pytest.approx(0.343160682007, abs=1e-11)


def test_a_measure_of_ones_own_gets_no_guarantee():
    assert playing(mc.CalibrationGame(mc.Grid.midpoints(2), 8, measure=max)).guarantee is None


def test_a_stream_ignores_the_horizon_and_survives_pickling():
    short, long = (playing(mc.CalibrationGame(mc.Grid.midpoints(4), horizon)) for horizon in (3, 1000))
    for outcome in random.Random(1).choices((0, 1), k=60):
        short = pickle.loads(pickle.dumps(short))
        assert short.predict() == long.predict()
        short.update(outcome)
        long.update(outcome)
