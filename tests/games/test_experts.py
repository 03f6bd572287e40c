"""Regret against experts."""

import csv
import math
from fractions import Fraction
from functools import cache
from itertools import product

import pytest
from oracle import matrix_value

import minimaxcal as mc


def by_recursion(experts, horizon, swaps):
    """Regret as defined: the loss, less that under the best function from experts to experts."""
    replacements = [f for f in product(range(experts), repeat=experts) if swaps or len(set(f)) == 1]
    losses = list(product((0, 1), repeat=experts))

    @cache
    def value(past):
        if len(past) == horizon:
            return Fraction(max(sum(loss[x] - loss[f[x]] for x, loss in past) for f in replacements), horizon)
        return matrix_value(
            [[value(tuple(sorted([*past, (x, loss)]))) for loss in losses] for x in range(experts)]
        )

    return value(())


@pytest.mark.parametrize("regret", ["external", "swap"])
@pytest.mark.parametrize(("experts", "horizon"), [(1, 2), (2, 5), (3, 3)])
def test_the_value_is_that_of_the_definition(experts, horizon, regret):
    game, truth = (
        mc.experts_game(experts, horizon, regret=regret),
        by_recursion(experts, horizon, regret == "swap"),
    )
    result = mc.solve(game, method="general")
    assert result.lower <= truth == mc.solve(game, exact=True).exact <= result.upper
    assert mc.worst_case(game, result.forecaster).value == pytest.approx(truth, abs=1e-9)


def test_the_lp_agrees():
    game = mc.experts_game(3, 2, regret="swap")
    assert mc.solve(game, method="lp", exact=True).exact == mc.solve(game, exact=True).exact


def test_two_experts_have_covers_regret():
    assert mc.solve(mc.experts_game(2, 30), exact=True).exact == Fraction(math.comb(29, 14), 2**30)


def test_reference_values(shared):
    with (shared / "reference-values-general.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["game"] == "experts"]
    quick = [row for row in rows if int(row["T"]) <= 20 or row["options"] == "swap"]
    assert len(quick) >= 6  # the general pass is tested on the rest
    for row in quick:
        game = mc.experts_game(int(row["size"]), int(row["T"]), regret=row["options"])
        assert mc.solve(game, method="general").value == pytest.approx(float(row["value"]), abs=1e-12)


def test_the_adversarys_digits_list_the_losses():
    assert mc.experts_game(3, 1).payoffs[0][0b110] == (0, 0, 1)
    assert mc.experts_game(2, 1, regret="swap").payoffs[1][0b01] == (0, 0, 1, 0)


@pytest.mark.parametrize(("experts", "regret", "most"), [(14, "external", 13), (10**30, "swap", 10)])
def test_too_many_experts_are_refused_at_once(experts, regret, most):
    with pytest.raises(mc.TooLargeError, match=f"at most {most} experts"):
        mc.experts_game(experts, 5, regret=regret)


def test_a_long_game_of_many_experts_is_refused_by_its_estimate():
    with pytest.raises(mc.TooLargeError, match=r"T = [2-7] is estimated to fit"):
        mc.solve(mc.experts_game(6, 12, regret="swap"))


def test_bad_input_names_its_cause():
    with pytest.raises(mc.InputError, match="number of experts"):
        mc.experts_game(0, 5)
    with pytest.raises(mc.InputError, match="external, swap"):
        mc.experts_game(2, 5, regret="internal")
