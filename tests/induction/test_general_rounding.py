"""Games and matrices on which floats do badly, so that too small an allowance for rounding would show."""

from fractions import Fraction

import numpy as np
import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.induction.one_round.backups import MINIMAX
from minimaxcal.induction.one_round.in_floats import averaged, round_values

# The numerator, one over the denominator, and their product each lie just above a power of two, and just
# short of halfway to the next float. So each is rounded down, by nearly the most that a rounding can lose.
NUMERATOR = 2**58 + 2**32 + 31
DENOMINATOR = int(2**58 / (1 + Fraction(63, 2**33) + Fraction(30, 2**58)))
ROUNDING = Fraction(1, 2**53)


def nearly_constant(rows, columns):
    """One round, in which matching the other side costs a little more. Both sides have to mix."""
    payoffs = [
        [[Fraction(NUMERATOR + 2**12 * (x == y), DENOMINATOR)] for y in range(columns)] for x in range(rows)
    ]
    return mc.VectorGame(payoffs, 1, "l1")


def uniform(history):
    return ["1/2", "1/2"]


@pytest.mark.parametrize(
    ("function", "shape", "sides"),
    [
        (mc.solve, (2, 2), []),
        (mc.solve, (3, 3), []),
        (mc.worst_case, (2, 2), ["deterministic"]),
        (mc.worst_case, (2, 3), [uniform]),
        (mc.expected_error, (2, 2), [uniform, uniform]),
    ],
)
def test_payments_that_are_rounded_down_three_times(function, shape, sides):
    game = nearly_constant(*shape)
    value, result = function(game, *sides, exact=True).exact, function(game, *sides, method="general")
    assert value - (result.lower + result.upper) / 2 > 2 * ROUNDING
    assert result.lower <= value <= result.upper


def test_a_total_that_loses_a_little_in_every_round():
    """Once the total passes 128, no float holds the payment's last bit."""
    payment = 1 + Fraction(1, 2**46)
    result = mc.solve(mc.VectorGame([[[payment], [0]]] * 2, 256, "l1"), method="general")
    assert payment - (result.lower + result.upper) / 2 > 50 * ROUNDING
    assert result.lower <= payment <= result.upper


@pytest.mark.parametrize("compiled", [False, True])
def test_two_rows_that_cross_steeply(compiled):
    signs = np.array([[1, -1], [-1, 1]])[:, :, np.newaxis]
    matrices = signs * (1 + np.random.default_rng(0).random((2, 2, 500)) / 64)
    values, allowed = round_values(MINIMAX, matrices, abs(matrices).max(), compiled=compiled)
    exact = [matrix_value([list(map(Fraction, row)) for row in own]) for own in matrices.T.swapaxes(1, 2)]
    assert allowed / 10 < max(abs(Fraction(a) - b) for a, b in zip(values, exact, strict=True)) <= allowed


def test_a_mean_under_weights_that_are_rounded():
    entries = 1 + np.random.default_rng(0).random((2, 500)) / 64
    (means,), allowed = averaged(entries, np.array([[1 / 3], [2 / 3]]), 0, entries.max())
    exact = [(Fraction(first) + 2 * Fraction(second)) / 3 for first, second in entries.T]
    assert allowed / 10 < max(abs(Fraction(a) - b) for a, b in zip(means, exact, strict=True)) <= allowed
