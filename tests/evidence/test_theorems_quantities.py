"""Each optimised quantity against a brute force that follows the lectures' definitions."""

from fractions import Fraction
from itertools import product

import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.evidence.theorems.approachability_proof import Algorithm, one_round
from minimaxcal.evidence.theorems.residuals import Lattice
from minimaxcal.evidence.theorems.worst_paths import Cell, largest_regret, largest_rounding_gap, nearest_cells

UNEVEN = mc.Grid(["1/5", "1/2"])


def choices(cells, steps):
    every = [Fraction(k, steps) for k in range(steps + 1)]
    return [(i, p) for i, cell in enumerate(cells) for p in every if cell.left <= p <= cell.right]


def moved(vector, i, by):
    return (*vector[:i], vector[i] + by, *vector[i + 1 :])


@pytest.mark.parametrize(
    "cells",
    [nearest_cells(UNEVEN), [Cell(Fraction(1, 2), Fraction(0), Fraction(1, 5))]],
    ids=["nearest", "off"],
)
def test_rounding_gap(cells):
    ends = [
        (i, p) for i, cell in enumerate(cells) for p in (cell.left, (cell.left + cell.right) / 2, cell.right)
    ]
    gaps = []
    for path in product(product(ends, (0, 1)), repeat=3):
        biases = residuals = (0,) * len(cells)
        for (i, p), a in path:
            biases, residuals = moved(biases, i, a - cells[i].point), moved(residuals, i, a - p)
        gaps.append(abs(sum(map(abs, biases)) - sum(map(abs, residuals))) / 3)
    assert largest_rounding_gap(cells, 3) == max(gaps)


def best_residuals(options, residuals, rounds):
    if not rounds:
        return sum(map(abs, residuals))
    return max(
        p * best_residuals(options, moved(residuals, i, 1 - p), rounds - 1)
        + (1 - p) * best_residuals(options, moved(residuals, i, -p), rounds - 1)
        for i, p in options
    )


def test_the_lattice_bounds_adversaries_on_it_and_between_its_points():
    cells = nearest_cells(mc.Grid.midpoints(3))
    lower, upper = Lattice(cells, 3, 3).supremum(1, between=True)
    on_it, finer = (best_residuals(choices(cells, steps), (0, 0, 0), 3) for steps in (3, 12))
    assert on_it - Fraction(1, 10**12) < lower <= on_it < finer <= upper


def test_optimising_each_forecast_alone_still_bounds_the_residuals():
    (apart,) = mc.verify("claim-2.6", N=7, T=2)
    assert "by itself" in apart.note
    joint = best_residuals(choices(nearest_cells(mc.Grid.midpoints(7)), 56), (0,) * 7, 2) / 2
    assert apart.quantity.lower < joint <= apart.quantity.upper


def regret(points, rate, plays):
    """The average regret and the loss L of FTRL over (mix, outcome) pairs."""
    totals, gain = [0] * len(points), 0
    for mix, a in plays:
        u = [(a - d) * x for d, x in zip(points, mix, strict=True)]
        gain += sum(entry * max(-1, min(1, rate * total)) for entry, total in zip(u, totals, strict=True))
        totals = [total + entry for total, entry in zip(totals, u, strict=True)]
    loss = sum(map(abs, totals))
    return (loss - gain) / len(plays), loss / len(plays)


def test_regret_over_pure_forecasts():
    paths = product(product([(1, 0), (0, 1)], (0, 1)), repeat=5)
    rate = Fraction(4, 5)
    assert largest_regret(UNEVEN, 5, rate) == max(regret(UNEVEN, rate, path)[0] for path in paths)


def test_algorithm_1_on_every_outcome_sequence():
    game = mc.CalibrationGame(UNEVEN, 8)  # its rate is exactly 1/2
    forecaster, ends = mc.forecaster("approachability", game), []
    for outcomes in product((0, 1), repeat=8):
        history = [(UNEVEN[0], a) for a in outcomes]
        ends.append(
            regret(UNEVEN, Fraction(1, 2), [(forecaster(history[:t]), outcomes[t]) for t in range(8)])
        )
    excess, own_regret, _ = mc.verify(["algorithm-1", "claim-2"], T=8, grid=UNEVEN)
    assert excess.quantity.exact == max(loss - lost for lost, loss in ends)
    assert own_regret.quantity.exact == max(lost for lost, _ in ends)


def test_concentration():
    game = mc.CalibrationGame(mc.Grid.right(3), 4)
    forecaster = mc.forecaster("approachability", game)

    def worst(history, plays):
        if len(history) == game.horizon:
            return abs(game.error(history) - regret(game.grid, 0, plays)[1])
        mix = forecaster(history)
        return max(
            sum(
                p * worst((*history, (d, a)), (*plays, (mix, a))) for d, p in zip(game.grid, mix, strict=True)
            )
            for a in (0, 1)
        )

    assert mc.verify("concentration", T=4, grid=game.grid)[0].quantity.exact == worst((), ())


def test_the_family_s_intervals_hold_the_exact_errors():
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 10)
    for run, outcomes in zip(Algorithm(game).family(), ("0", "1", "01"), strict=False):
        error = mc.expected_error(game, "approachability", mc.adversary("sequence", game, outcomes=outcomes))
        assert run.loss <= 10 * error.exact <= run.loss + run.spread


@pytest.mark.parametrize("grid", [mc.Grid(["1/5", "1/2", "7/8"]), mc.Grid.right(3), mc.Grid.endpoints(3)])
def test_no_distinguisher_beats_the_thresholds(grid):
    levels = [Fraction(k, 3) for k in range(-3, 4)]
    best = max(matrix_value(one_round(grid, z)) for z in product(levels, repeat=3))
    assert mc.verify("claim-1", grid=grid)[0].quantity.exact == best
