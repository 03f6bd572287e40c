from fractions import Fraction

import pytest

import minimaxcal as mc
from minimaxcal.solvers import comparison

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 8)
GENERAL = ["approachability", "approachability-realized", "deterministic"]
FIELD = ["foster", "foster-vohra", "forecast-hedging", "running-frequency", "potential", "anytime"]


def _spent(budget):
    return budget.shortened(-1, "its share")


def test_the_reference_values_at_the_theorems_horizon(cli):
    names = ["round-to-nearest", "deterministic", "running-frequency"]
    run = cli("compare", "-N", 3, "-T", 27, *(f"--forecaster={name}" for name in names))
    rows = {line.split()[0]: line.split()[1:] for line in run.out.split("\n\n")[1].splitlines()}
    assert rows["optimal"] == ["0.203109337841", "induction"]
    assert rows["round-to-nearest"] == ["0.215511355199", "0.012402", "induction"]
    assert rows["deterministic"][0] == "0.500000000000"
    assert rows["theorem-bound"] == ["1/3", "theorem"]
    assert max(map(len, run.out.splitlines())) <= 100


def test_a_trivial_upper_end_is_left_out_of_the_table_and_kept_in_the_frame():
    table = mc.compare(mc.CalibrationGame(mc.Grid.midpoints(3), 36), ["foster-vohra"])
    row = next(line for line in str(table).splitlines() if line.startswith("foster-vohra"))
    assert row.split()[1::2] == [">=", ">=", "search"]
    assert table.to_frame()["upper"].iloc[1] == pytest.approx(5 / 6)


def test_json(cli):
    rows = {row.pop("strategy"): row for row in cli("compare", "-N", 2, "-T", 8, "--json").json}
    expected = ["optimal", "round-to-nearest", *GENERAL, *FIELD, "theorem-bound"]
    assert [name for name in rows if name in expected] == expected
    assert all(row.keys() == mc.solve(GAME).to_dict().keys() for row in rows.values())
    assert rows["optimal"]["value"] == pytest.approx(0.310240300985, abs=1e-12)
    assert [rows[name]["exact"] for name in ("round-to-nearest", "deterministic")] == ["327/1024", "3/4"]
    assert (rows["theorem-bound"]["exact"], rows["theorem-bound"]["method"]) == ("1/2", "theorem")


@pytest.mark.parametrize(
    "game",
    [
        mc.CalibrationGame(mc.Grid.endpoints(3), 3),
        mc.CalibrationGame(mc.Grid.right(2), 3, measure="k2"),
        mc.CalibrationGame(mc.Grid.midpoints(2), 3, adversary="oblivious"),
        mc.VectorGame([[(0, 1), (0, -1), (0, 0)], [(-1, 0), (1, 0), (0, 0)]], 3),
    ],
    ids=["endpoints", "k2", "oblivious", "vector"],
)
def test_every_row_is_the_exact_worst_case_and_none_beats_the_optimum(game):
    table = mc.compare(game)
    assert {"optimal", *GENERAL} <= set(table)
    assert {"round-to-nearest", *FIELD} <= set(table) or isinstance(game, mc.VectorGame)
    for name in list(table)[1:]:
        assert table["optimal"].lower <= table[name].exact == mc.worst_case(game, name, exact=True).exact


@pytest.mark.parametrize(
    ("grid", "horizon", "measure"),
    [(mc.Grid.midpoints(2), 7, "ece"), (mc.Grid.right(2), 8, "ece"), (mc.Grid.midpoints(2), 8, "max")],
)
def test_the_bound_needs_every_hypothesis(grid, horizon, measure):
    table = mc.compare(mc.CalibrationGame(grid, horizon, measure=measure), [])
    assert not table.bounds
    assert "theorem" not in str(table)


def test_users_rows_and_labels():
    low = mc.StateMachine(0, lambda state: (1, 0), lambda *_: 0)
    table = mc.compare(GAME, {"<b>low</b>": low, "floats": lambda history: (0.0, 1.0), "again": "optimal"})
    assert list(table) == ["optimal", "<b>low</b>", "floats", "again"]
    assert table["<b>low</b>"].exact == Fraction(3, 4)
    assert "floats: A strategy or the measure gave floats" in str(table)
    assert "&lt;b&gt;low" in table._repr_html_()
    assert "<b>" not in table._repr_html_()
    assert table.to_frame().set_index("strategy").loc["<b>low</b>", "value"] == 0.75
    assert repr(table) == "Comparison(4 strategies for N = 2, T = 8, optimal 0.310240300985)"


@pytest.mark.parametrize(("horizon", "max_seconds"), [(10**8, None), (10**8, 5), (300, 0.05)])
def test_a_row_that_is_out_of_reach_runs_from_the_value_to_the_guarantee(horizon, max_seconds):
    game = mc.CalibrationGame(GAME.grid, horizon)
    table = mc.compare(game, tolerance=0.01, max_seconds=max_seconds)
    assert not table.refused
    for name in (*GENERAL[:2], *FIELD):
        assert table["optimal"].lower <= table[name].lower <= table[name].upper <= 0.75
    for name in ("approachability", "foster", "potential"):
        assert float(table[name].upper) == pytest.approx(mc.forecaster(name, game).guarantee)
    assert table["foster"].to_dict()["value"] is None


@pytest.mark.parametrize("measure", ["ece", "k2", "two-bin"])
def test_with_no_time_left_every_row_still_holds_its_worst_case(monkeypatch, measure):
    game = mc.CalibrationGame(GAME.grid, 4, measure=measure)
    truth = mc.compare(game)
    monkeypatch.setattr(comparison, "_share", _spent)
    table = mc.compare(game)
    assert list(table) == list(truth)
    assert table["round-to-nearest"].method == table["foster"].method == "search"
    for name, row in table.items():
        assert truth["optimal"].lower <= row.lower <= truth[name].upper and truth[name].lower <= row.upper
    assert mc.expected_error(game, "foster", table["foster"].adversary).upper >= table["foster"].lower


def test_a_row_is_refused_only_if_no_error_is_known_to_be_the_largest(monkeypatch):
    monkeypatch.setattr(comparison, "_share", _spent)
    game = mc.CalibrationGame(GAME.grid, 4, measure=lambda biases: biases[0] ** 2)
    table = mc.compare(game, ["foster", "potential"])
    assert (list(table), list(table.refused)) == (["optimal", "potential"], ["foster"])
    assert "foster: " in str(table)
    assert table.to_frame().method.tolist() == ["induction", "refused", "induction"]


def test_no_interval_starts_below_the_optimum(monkeypatch):
    weak = mc.Result(Fraction(1, 4), Fraction(3, 4), None, "search")
    monkeypatch.setattr("minimaxcal.solvers.engines.by_search.search", lambda *_: weak)
    table = mc.compare(mc.CalibrationGame(GAME.grid, 60), "approachability")
    assert (table["approachability"].lower, table["approachability"].upper) == (table["optimal"].lower, 0.75)


def test_a_game_that_is_too_large_is_refused(cli):
    run = cli("compare", "-N", 9, "-T", 500)
    assert (run.status, run.out) == (2, "")
    assert "--tolerance" in run.err


@pytest.mark.parametrize(
    ("forecasters", "cause"),
    [
        (["fosters"], "Choose from"),
        ([len], "needs a name"),
        (3, "needs a name"),
        ({1: "foster"}, "needs a name"),
        ({"mine": 3}, "function of the history"),
        ({"optimal": "foster"}, "keeps the label"),
        ({"theorem-bound": "foster"}, "keeps the label"),
    ],
)
def test_bad_rows_are_refused_before_any_work(forecasters, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.compare(mc.CalibrationGame(mc.Grid.midpoints(9), 500), forecasters)
