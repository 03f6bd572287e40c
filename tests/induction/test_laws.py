"""Laws for every horizon, against the shipped table, the passes, and their own strategies."""

import pickle
import random
from fractions import Fraction
from functools import cache

import pytest

import minimaxcal as mc
from minimaxcal.core.budget import Budget
from minimaxcal.induction.brackets import result_of
from minimaxcal.induction.laws.brackets import law_bracket
from minimaxcal.induction.laws.sharpening import converged_upper
from minimaxcal.induction.laws.table_sizing import Designer
from minimaxcal.solvers.limit import backup_for

V, R = QUANTITIES = "value", "round-to-nearest"


def midpoints(size, horizon, **options):
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, **options)


@cache
def midpoint_law(size, quantity):
    return mc.limit(mc.Grid.midpoints(size), quantity, max_memory=None if size < 4 else "300kB")


def random_grid(seed):
    draw = random.Random(seed)
    denominator = draw.choice([4, 5, 6, 8, 10, 12])
    return mc.Grid(
        sorted(Fraction(k, denominator) for k in draw.sample(range(denominator + 1), 1 + seed % 3))
    )


def computed(game, quantity, **options):
    return mc.solve(game, **options) if quantity == V else mc.worst_case(game, R, **options)


def by_law(game, quantity, gap):
    rule, budget = backup_for(game.grid, quantity), Budget.of()
    bracket = law_bracket(game, rule, gap / game.horizon, budget, 0.05)
    return result_of(game, rule, bracket, 1, budget)


@pytest.mark.parametrize(
    ("size", "quantity", "limit"), [(2, V, 0.529776), (3, V, 1.03955), (2, R, 0.5912), (3, R, 1.3795)]
)
def test_the_constants_close_on_the_limit(size, quantity, limit):
    law = midpoint_law(size, quantity)
    assert law.rate == law.radius == Fraction(1, 2 * size)
    assert limit - 2e-4 < law.constant_lower <= law.constant < limit + 2e-4
    for horizon in (law.start, 10**30):
        assert law.bounds(horizon) == tuple(
            law.radius + c / horizon for c in (law.constant_lower, law.constant)
        )


@pytest.mark.parametrize("points", [["1/6", "1/2", "5/6"], ["1/10", "1/2", "7/8"]])
def test_a_deeper_window_converges_lower(points):
    designer = Designer(mc.Grid(points), free=True)
    shallow, deep = (converged_upper(designer, next(designer.uppers(depth)), Budget.of()) for depth in (3, 6))
    assert len(shallow.ceilings) == len(deep.ceilings) == 1
    assert deep.constant < shallow.constant


def test_a_ceiling_of_five_midpoints_has_the_windows_that_are_known_to_converge():
    # Converging takes minutes. It fails if the outer forecasts' far sides reach only 20 labels.
    (block,) = next(Designer(mc.Grid.midpoints(5), free=True).uppers(1.5)).blocks
    windows = [(axis.bottom, axis.top) for axis in sorted(block.axes)]
    assert windows == [(-27, 9), (-22, 17), (-4, 4), (-17, 22), (-9, 27)]


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("size", range(2, 9))
def test_every_shipped_value_obeys_its_law(size, quantity):
    law = midpoint_law(size, quantity)
    for row in mc.known_values(size, quantity=quantity).itertuples():
        lower, upper = law.bounds(row.T)
        assert lower <= row.upper, row
        assert row.lower <= upper, row


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("seed", range(12))
def test_random_grids_obey_their_laws(seed, quantity):
    law = mc.limit(grid := random_grid(seed), quantity, max_memory="1MB")
    for horizon in (1, 2, 7, 20, 45):
        lower, upper = law.bounds(horizon)
        result = computed(mc.CalibrationGame(grid, horizon), quantity)
        assert result.method != "law"
        assert lower <= result.upper
        assert result.lower <= upper


GRIDS = [*map(mc.Grid.midpoints, (2, 3, 4)), mc.Grid.endpoints(3), mc.Grid(["1/5", "3/5", "4/5"])]


@pytest.mark.parametrize("gap", [0.01, 10])
@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_a_laws_strategies_attain_its_bounds(grid, gap):
    game = mc.CalibrationGame(grid, 18 - 3 * len(grid))
    result = by_law(game, V, gap)
    assert mc.worst_case(game, result.forecaster).lower <= result.upper == result.forecaster.guarantee
    assert mc.best_response(game, result.adversary).upper >= result.lower
    rounding = by_law(game, R, gap)
    played = mc.expected_error(game, rounding.forecaster, rounding.adversary)
    assert rounding.lower - Fraction(1, 10**12) <= played.upper <= rounding.upper
    if gap < 1 and grid == mc.Grid.midpoints(len(grid)):
        assert min(result.lower, rounding.lower) > grid.radius + Fraction(2, 5) / game.horizon


@pytest.mark.parametrize(
    ("size", "horizon", "tolerance"),
    [(3, 10**6, 1e-7), (3, 10**40, 1e-7), (12, 10**7, 1e-5), (3, 10**7, None)],
)
def test_long_games_are_answered_by_a_law(size, horizon, tolerance):
    game = midpoints(size, horizon)
    result = mc.solve(game, tolerance=tolerance, max_seconds=60)
    assert (result.method, result.notes) == ("law", ())
    assert result.upper - result.lower <= (tolerance or 1e-10)
    if size == 3:
        assert result.lower <= Fraction(1, 6) + Fraction("1.03955") / horizon <= result.upper
    history = [(game.grid[1], 1), (game.grid[0], 0)]
    assert sum(result.forecaster(history)) == 1
    assert 0 <= result.adversary(history) <= 1


def test_a_law_tightens_a_bracket_that_the_limits_leave_wide():
    result = mc.solve(midpoints(12, 2000), tolerance=1e-6, max_memory="200MB")
    assert 1 / 24 + 1 / 2000 < result.lower < result.upper < 1 / 24 + 30 / 2000
    assert "wider than" in result.notes[0]


@pytest.mark.parametrize("options", [{"measure": "k2"}, {"adversary": "oblivious"}])
def test_no_law_answers_another_game(options):
    with pytest.raises(mc.TooLargeError):
        mc.solve(midpoints(3, 10**6, **options), tolerance=0.01)


def test_where_no_table_fits_the_potential_answers():
    law = mc.limit([0.1, "0.3333333333333333", 0.9])
    assert (law.method, law.rate, law.start) == ("potential", law.grid.radius, 1)
    assert mc.solve(mc.CalibrationGame(law.grid, 9)).upper < law.bounds(9)[1] < 0.6


def test_anytime_keeps_its_guarantee_at_every_round():
    for horizon in (6, 13, 27):
        game = midpoints(3, horizon)
        forecaster = mc.forecaster("anytime", game)
        worst = mc.worst_case(game, forecaster)
        assert worst.upper <= forecaster.guarantee <= Fraction(1, 6) + Fraction("1.043") / horizon
    assert worst.upper - mc.solve(game).lower < 0.003


@pytest.mark.parametrize("grid", [*map(random_grid, range(4)), mc.Grid.midpoints(5)], ids=str)
def test_anytime_on_other_grids(grid):
    game = mc.CalibrationGame(grid, 8)
    forecaster = mc.forecaster("anytime", game)
    assert mc.worst_case(game, forecaster).lower <= forecaster.guarantee < 1


def test_anytime_needs_no_horizon_and_its_mixes_are_pinned():
    short, long = (mc.forecaster("anytime", midpoints(3, horizon)) for horizon in (1, 500))
    history = [("1/6", 1)] * 40 + [("1/2", 0), ("5/6", 0), ("1/2", 0)]
    assert short(history) == long(history) == pickle.loads(pickle.dumps(short))(history)
    assert short(history) == (
        Fraction(127970668835675100230603, 302231454903657293676544),
        Fraction(174260786067982193445941, 302231454903657293676544),
        Fraction(0, 1),
    )


def test_anytime_without_a_table_points_to_the_potential():
    with pytest.raises(mc.TooLargeError, match="potential needs no table"):
        mc.forecaster("anytime", mc.CalibrationGame([0.1, "0.3333333333333333"], 5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"quantity": "foster"}, "quantity"), ({"gap": 0}, "above 0"), ({"gap": "wide"}, "gap")],
)
def test_bad_input(options, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.limit(mc.Grid.midpoints(2), **options)


def test_the_command(cli, tmp_path):
    law = midpoint_law(2, V)
    printed = cli("limit", "-N", 2, "--json", "--plot", tmp_path / "law.pdf").json
    assert printed["constant_lower"] <= law.constant_lower < law.constant <= printed["constant"] < 0.5299
    assert (printed["radius"], printed["rate"], printed["start"]) == (0.25, 0.25, law.start)
    assert (tmp_path / "law.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("size", "cause"), [(90, "do not fit the limits"), (200, "too large for tables")])
def test_a_note_says_why_no_table_was_used(size, cause):
    assert cause in mc.limit(mc.Grid.midpoints(size), gap=0.1, max_seconds=2).notes[0]
