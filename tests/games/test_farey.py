from fractions import Fraction
from functools import cache

import pytest

import minimaxcal as mc


def test_a_farey_grid_is_named_by_its_order(cli):
    grid = mc.Grid.farey(4)
    assert " ".join(map(str, grid)) == "0 1/4 1/3 1/2 2/3 3/4 1"
    assert repr(grid) == "Grid.farey(4)"
    for given in (["--grid", " Farey: 4"], ["--grid", "farey:4", "-N", 7]):
        assert cli("solve", *given, "-T", 1).out.startswith("N = 7, T = 1, grid farey:4,")
    assert repr(mc.Grid.farey(2)) == "Grid.endpoints(3)"
    assert repr(mc.Grid(grid.points[1:])).startswith("Grid(['1/4', ")


def test_the_largest_order_is_the_last_that_fits():
    # 181 is prime, so it adds 180 fractions.
    assert 10_000 - 180 < len(mc.Grid.farey(180)) <= 10_000


@pytest.mark.parametrize(
    ("text", "size", "cause"),
    [
        ("farey", 5, "as in farey:5"),
        ("farey:2.5", None, "whole number"),
        ("farey:0", None, "at least 1"),
        ("farey:-3", None, "at least 1"),
        ("farey:181", None, "at most 180"),
        ("farey:" + "9" * 40, None, "at most 180"),
        ("farey:5", 5, "has 11 points"),
        ("fary:5", None, "Unknown grid"),
    ],
)
def test_a_bad_order_names_its_cause(text, size, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.sweep(size, 1, grid=text)


def test_a_sweep_takes_a_farey_grid():
    row = mc.sweep(None, 3, grid="farey:3", exact=True).iloc[0]
    assert (row.N, str(row.exact)) == (5, "29/84")


def test_finer_grids_do_not_help_against_an_oblivious_adversary():
    games = [mc.CalibrationGame(mc.Grid.farey(order), 3, adversary="oblivious") for order in (2, 3, 4)]
    coarse, enough, fine = (mc.solve(game, exact=True).exact for game in games)
    assert coarse > enough == fine == Fraction(17, 54)


def test_a_finer_grid_helps_against_an_adaptive_adversary():
    def plain_value(points, horizon):
        """The adversary's best coin is an end of [0, 1], or a crossing of two forecasts' lines."""

        @cache
        def value(history):
            if len(history) == horizon:
                return sum(abs(sum(a - c for c, a in history if c == d)) for d in dict(history)) / horizon
            rows = [[value(tuple(sorted((*history, (c, a))))) for a in (0, 1)] for c in points]
            lines = [(dry, wet - dry) for dry, wet in rows]
            coins = [(b - a) / (s - t) for a, s in lines for b, t in lines if s > 0 > t]
            return max(min(a + s * p for a, s in lines) for p in (0, 1, *coins) if 0 <= p <= 1)

        return value(())

    farey, finer = mc.Grid.farey(4), mc.Grid([*mc.Grid.farey(4), "3/13"])
    values = [mc.solve(mc.CalibrationGame(grid, 4), exact=True).exact for grid in (farey, finer)]
    assert values[0] == Fraction(4089, 12808) > values[1] == plain_value(finer, 4)
