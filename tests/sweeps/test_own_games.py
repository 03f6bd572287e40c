"""Sweeps of any function that returns a game."""

import csv
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minimaxcal as mc

GRID = mc.Grid.midpoints(2)
TABLE = [[(0, 1), (0, -1)], [(-1, 0), (1, 0)]]
GROUPS = {"young": ["a", "b"], "urban": ["b", "c"]}
AWKWARD = ["=1+1", "-1/4", "'quoted", '@a, "b"', r"50% & $x_1^2$ #\end{", "[η] 中", "two\nlines", ""]


def priced(T, price):
    """Two experts, of whom the first charges for its advice."""
    price = Fraction(price)
    return mc.VectorGame([[(0, 1 + price), (0, price - 1)], [(-1 - price, 0), (1 - price, 0)]], T)


def matrix(a):
    """Its value is a / (1 + a)."""
    return [[a, 0], [0, 1]]


def lines(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_frame_has_each_combination_and_then_the_usual_columns():
    calls = []

    def make(**keywords):
        calls.append(keywords)
        return priced(**keywords)

    over = {"T": range(1, 4), "price": ["1/4", 0]}
    frame = mc.sweep(game=make, over=over, quantity=["value", "approachability"], exact=True)
    assert list(frame.columns) == ["T", "price", *mc.sweep(2, 1).columns[2:], "divisor"]
    assert calls == [{"T": T, "price": price} for T in (1, 2, 3) for price in ("1/4", 0)]
    assert frame[["T", "price"]][::2].to_dict("records") == calls
    games = [priced(**call) for call in calls]
    assert frame["exact"][::2].tolist() == [mc.solve(game, exact=True).exact for game in games]
    assert frame["exact"][1::2].tolist() == [mc.worst_case(game, "approachability").exact for game in games]
    assert frame["divisor"].equals(frame["T"].astype("Int64"))


def test_a_family_gives_the_same_frame_either_way():
    def make(N, T):
        return mc.CalibrationGame(mc.Grid.midpoints(N), T, measure="k2")

    own, ours = mc.sweep(game=make, over={"N": [2, 3], "T": [1, 2]}), mc.sweep("2:3", "1:2", measure="k2")
    pd.testing.assert_frame_equal(own.drop(columns=["seconds", "divisor"]), ours.drop(columns="seconds"))


@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame, mc.game_tree])
def test_matrices_and_trees(form, out):
    quantity = {"value": "value", "even": lambda game: ["1/2", "1/2"]}
    frame = mc.sweep(
        game=lambda a: form(matrix(a)), over={"a": [2, 3]}, quantity=quantity, exact=True, out=out
    )
    assert frame["exact"].tolist() == [Fraction(2, 3), 1, Fraction(3, 4), Fraction(3, 2)]
    again = mc.sweep(game=matrix, over={"a": [2, 3]}, exact=True, out=out, max_memory=1)
    assert again["exact"].tolist() == [Fraction(2, 3), Fraction(3, 4)]


def coin(chance):
    graph = mc.game_tree([[1, 0]]).to_networkx()
    graph.nodes[1]["player"] = 0
    graph.edges[1, 2]["probability"], graph.edges[1, 3]["probability"] = chance, 1 - chance
    return mc.Tree.from_networkx(graph)


def stored_games():
    """Each differs from all the others, and most from a neighbour in one thing alone."""
    return [
        mc.CalibrationGame(GRID, 2),
        mc.CalibrationGame(GRID, 1),
        mc.CalibrationGame(["1/4", "2/3"], 2),
        mc.CalibrationGame(GRID, 2, measure="max"),
        mc.CalibrationGame(GRID, 2, adversary="oblivious"),
        mc.multicalibration_game(GRID, 2, GROUPS),
        mc.multicalibration_game(GRID, 2, {"young": ["a", "b"], "urban": ["c"]}),
        mc.multicalibration_game(GRID, 2, GROUPS, chances={"a": "1/6", "b": "1/3", "c": "1/2"}),
        mc.VectorGame(TABLE, 2),
        mc.VectorGame(np.array(TABLE) / 2, 2),
        mc.VectorGame(TABLE, 2, "l1"),
        mc.VectorGame(TABLE, 2, [(1, 0), (0, 1)]),
        mc.VectorGame(TABLE, 2, [(1, 0), (0, "1/2")]),
        mc.VectorGame({"a": TABLE[:1], "b": TABLE[1:]}, 2),
        mc.VectorGame({"a": TABLE[:1], "b": TABLE[1:]}, 2, chances={"a": "1/2", "b": "1/2"}),
        mc.experts_game(2, 2, regret="swap"),
        matrix(2),
        matrix(3),
        coin(Fraction(1, 2)),
        coin(Fraction(1, 3)),
    ]


def test_version_3_files_resume_without_solving_and_tell_every_game_apart(out):
    shutil.copy(Path(__file__).with_name("sweep_version_3.csv"), out)
    saved, games = out.read_bytes(), stored_games()
    frame = mc.sweep(game=lambda i: games[i], over={"i": range(len(games))}, out=out, max_memory=1)
    assert set(frame["status"]) == {"solved"} and out.read_bytes() == saved
    assert frame["exact"][[0, 1, 8]].tolist() == [Fraction(5, 12), Fraction(1, 2), Fraction(1, 4)]
    assert len({line["fingerprint"] for line in lines(out)}) == len(games)
    for changed in range(1, len(games)):
        with pytest.raises(mc.InputError, match=f"game at i = {changed} has changed"):
            mc.sweep(game=lambda i: games[i - 1], over={"i": [changed]}, out=out)
    assert out.read_bytes() == saved


def test_a_file_grows_and_its_parameters_may_come_in_another_order(out):
    first = mc.sweep(game=priced, over={"T": [10, 2], "price": ["1/4"]}, out=out)
    frame = mc.sweep(game=priced, over={"price": [Fraction(1, 4), 0], "T": [2]}, out=out, max_memory=1)
    assert (frame["value"][0], frame["status"].tolist()) == (first["value"][1], ["solved", "refused"])
    assert [(line["price"], line["T"]) for line in lines(out)] == [("0", "2"), ("1/4", "2"), ("1/4", "10")]


def test_a_file_of_other_parameters_or_of_a_family_is_refused_and_kept(tmp_path):
    def make(T, N=2):
        return mc.CalibrationGame(mc.Grid.midpoints(N), T)

    ways = [{"N": 2, "T": 1}, {"game": make, "over": {"N": 2, "T": 1}}, {"game": make, "over": {"T": 1}}]
    for number, made in enumerate(ways):
        mc.sweep(out=(out := tmp_path / f"{number}.csv"), **made)
        saved = out.read_bytes()
        for asked in (other for other in ways if other is not made):
            with pytest.raises(mc.InputError, match="was made with"):
                mc.sweep(out=out, **asked)
        assert out.read_bytes() == saved


@pytest.mark.parametrize(
    "build",
    [
        lambda measure: mc.VectorGame(TABLE, 2, measure),
        lambda measure: mc.CalibrationGame(GRID, 2, measure=mc.Measure(measure, name="max")),
        lambda measure: mc.multicalibration_game(GRID, 2, GROUPS, measure=measure),
    ],
)
def test_the_row_of_a_users_measure_is_never_taken_on_trust(out, build):
    weight = [1]
    options = {"game": lambda i: build(lambda biases: weight[0] * max(map(abs, biases))), "over": {"i": 0}}
    value = mc.sweep(**options, out=out)["value"][0]
    assert mc.sweep(**options, out=out)["value"][0] == value > 0
    saved, weight[0] = out.read_bytes(), 2
    assert mc.sweep(**options, out=out, max_memory=1)["status"][0] == "refused"
    with pytest.raises(mc.InputError, match="another game"):
        mc.sweep(**options, out=out)
    assert out.read_bytes() == saved


def test_a_game_too_large_to_make_is_a_row_and_a_changed_one_is_tried_again(out):
    frame = mc.sweep(game=lambda K: mc.experts_game(K, 1), over={"K": [2, 99]}, out=out, exact=True)
    assert frame["status"].tolist() == ["solved", "refused"]
    options = {"over": {"K": [3]}, "out": out, "exact": True}
    assert mc.sweep(game=lambda K: mc.CalibrationGame(GRID, 40), **options)["status"][0] == "refused"
    assert mc.sweep(game=lambda K: mc.CalibrationGame(GRID, 2), **options)["exact"][0] == Fraction(5, 12)


def test_a_parameter_may_take_the_place_of_a_column_that_describes_the_game(out):
    def make(measure):
        return mc.CalibrationGame(GRID, 2, measure=measure.lower())

    for limit in (None, 1):
        frame = mc.sweep(game=make, over={"measure": ["ECE", "MAX"]}, out=out, max_memory=limit)
        assert frame[["measure", "grid"]].values.tolist() == [["ECE", "midpoints"], ["MAX", "midpoints"]]
        assert frame["exact"].tolist() == [mc.solve(make(name)).exact for name in ("ece", "max")]


def test_names_and_values_stay_text(out):
    over, table = {"=a_b, %": AWKWARD, "$": [-1, "+x"]}, out.with_suffix(".tex")
    for limit in (None, 1):
        frame = mc.sweep(game=lambda **_: priced(1, 0), over=over, out=out, latex=table, max_memory=limit)
        assert frame["=a_b, %"][::2].tolist() == AWKWARD and set(frame["value"]) == {0.5}
    marked = {*(f"'{text}" for text in AWKWARD[:4]), *AWKWARD[4:6], r"two\nlines", ""}
    assert {line["'=a_b, %"] for line in lines(out)} == marked
    assert {line["$"] for line in lines(out)} == {"-1", "'+x"}
    assert r"=a\_b, \% & \$ = -1 & \$ = +x \\" in table.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [r"$T$ & price = 0 & price = 1 \\", r"3 & $0.250000$ & $0.000000$ \\"]),
        ({"totals": True}, [r"3 & $0.750000$ & $0.000000$ \\", "total over the rounds"]),
        (
            {"across": "T"},
            [r"price & $T = 1$ & $T = 2$ & $T = 3$ \\", r"0 & $0.500000$ & $0.250000$ & $0.25"],
        ),
        (
            {"quantity": {"A": "value", "B": "value"}},
            [r"$T$ & price & A & B \\", r"3 & 0 & $0.250000$ & $0.25"],
        ),
    ],
)
def test_a_table_takes_any_two_parameters(tmp_path, options, expected):
    mc.sweep(game=priced, over={"T": [1, 2, 3], "price": [0, 1]}, latex=tmp_path / "a.tex", **options)
    assert all(text in (tmp_path / "a.tex").read_text() for text in expected)


def test_totals_go_by_the_game_and_not_by_a_parameters_name(tmp_path):
    options = {"over": {"T": [1]}, "latex": tmp_path / "a.tex", "totals": True}
    for form in (lambda game: game, mc.game_tree):
        mc.sweep(game=lambda T, form=form: form(priced(3 * T, 0)), **options)
        assert r"1 & $0.750000$ \\" in (tmp_path / "a.tex").read_text()
    with pytest.raises(mc.InputError, match="does not say whether its payoffs are means"):
        mc.sweep(game=lambda T: matrix(T), **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"over": {name: [1]}}, "one of a sweep's columns") for name in ("value", "format", "exact_1")),
        ({"over": None}, "`over` must map"),
        ({"game": None}, "must be a function"),
        ({"game": matrix(1)}, "must be a function"),
        ({"over": {"b": [1]}}, "cannot take them"),
        ({"over": {"a": []}}, "is empty"),
        ({"over": {"a": "1:8"}}, "Give a list"),
        ({"over": {"a": [1, "1"]}}, "both written '1'"),
        ({"over": {"a": [lambda: 1, lambda: 2]}}, "both written '<lambda>'"),
        ({"over": {"a": ["x" * 2000]}}, "too long"),
        ({"over": {"a": range(400), "b": range(400)}}, "at most 100,000"),
        ({"T": 3}, "your function sets T"),
        ({"adversary": "oblivious"}, "your function sets adversary"),
        ({"totals": True}, "give `latex` too"),
        ({"across": "b", "latex": "a.tex"}, "Unknown parameter 'b'"),
    ],
)
def test_bad_arguments_are_refused_before_any_file_is_made(out, options, cause):
    with pytest.raises(mc.MinimaxcalError, match=cause):
        mc.sweep(**{"game": matrix, "over": {"a": [1]}} | options, out=out)
    assert not out.exists()


def test_a_fault_in_the_function_names_its_game_and_loses_no_row(out):
    with pytest.raises(ZeroDivisionError) as raised:
        mc.sweep(game=lambda a: priced(1, Fraction(1, a)), over={"a": [1, 0]}, out=out)
    assert "a = 0" in raised.value.__notes__[0] and len(lines(out)) == 1
    with pytest.raises(mc.InputError, match=r"At a = 2: A game is .* not NoneType"):
        mc.sweep(game=lambda a: None, over={"a": [2]})
