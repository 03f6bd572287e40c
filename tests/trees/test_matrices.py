"""Matrices from Python and from CSV files."""

import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import minimaxcal as mc

PAYOFFS = [[4, -2, 0.5], [-1, 3, 1.5]]
NAMED = pd.DataFrame(PAYOFFS, ["high", "low"], ["left", "middle", "right"])
CELLS = pd.DataFrame({"ours": [1, 1, 2, 2], "theirs": [1, 2, 1, 2], "payoff": [3, -1, -2, 4]})


@pytest.fixture
def read_csv(tmp_path):
    def read(text, encoding="utf-8", names=None):
        (tmp_path / "matrix.csv").write_bytes(text.encode(encoding))
        return mc.read_game(tmp_path / "matrix.csv", names=names)

    return read


def names(tree):
    return [tree.information_sets(player)[0].actions for player in (1, 2)]


@pytest.mark.parametrize(
    "matrix",
    [
        PAYOFFS,
        ((4, "-2", "1/2"), (-1, 3, Fraction(3, 2))),
        np.array(PAYOFFS),
        list(np.array(PAYOFFS, dtype=np.float32)),
        NAMED,
        NAMED.convert_dtypes(),
    ],
)
def test_each_form_of_matrix(matrix):
    result = mc.solve(matrix, exact=True)
    assert result.exact == 1
    assert result.strategies[0](1) == (Fraction(2, 5), Fraction(3, 5))


def test_a_frame_keeps_its_names_and_its_large_integers():
    assert names(mc.game_tree(NAMED)) == [("high", "low"), ("left", "middle", "right")]
    assert mc.solve(pd.DataFrame({"a": [2**60 + 1], "b": [1e30]}), exact=True).exact == 2**60 + 1


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_float_means_its_shortest_decimal(kind):
    assert mc.solve(np.array([[0.1]], dtype=kind), exact=True).exact == Fraction(1, 10)


def test_a_large_array_is_read_as_its_lists_are():
    """An array is sifted for simple fractions all at once, and a list cell by cell."""
    rng = np.random.default_rng(0)
    tops = np.floor(10 ** rng.uniform(0, 10, (30, 30)))
    ratios = tops / np.ceil(rng.random((30, 30)) * 2e10 / tops)
    matrix = np.vstack([ratios, -ratios, rng.normal(size=(5, 30)), [[0, 1e300, 5e-324] * 10]])
    assert mc.game_tree(matrix) == mc.game_tree(matrix.tolist())


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (7, 5), (60, 70)])
def test_against_scipy(shape):
    matrix = np.random.default_rng(0).normal(size=shape)
    # With positive payoffs, the value is 1 over the least total of x >= 0 with x A >= 1.
    value = 1 / linprog(np.ones(shape[0]), -(matrix + 10).T, -np.ones(shape[1])).fun - 10
    result = mc.solve(matrix)
    rows, columns = (np.array(strategy(1), dtype=float) for strategy in result.strategies)
    found = [float(result.lower), float(result.upper), (rows @ matrix).min(), (matrix @ columns).max()]
    assert found == pytest.approx([value] * 4, abs=1e-9)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [3]], "ragged: the length of row 2 is 1"),
        ([], "empty"),
        ([[], []], "empty"),
        (pd.DataFrame(), "empty"),
        ([1, 2], "list of rows"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ([[1, float("nan")]], "Row 1, column 2: .* finite .*nan"),
        (np.array([[1], [np.inf]]), "Row 2, column 1: .* finite"),
        (np.ma.masked_equal([[1, 2]], 2), "column 2: .*None"),
        ([[(1, -1)]], "must be a number"),
        (NAMED.reset_index(), "column 'index': .* make it the index"),
        ("matrix.csv", "read_game"),
    ],
)
def test_a_bad_matrix(matrix, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.solve(matrix)


def test_a_huge_matrix_is_refused_unread():
    with pytest.raises(mc.TooLargeError, match="5,000,000 nodes"):
        mc.solve(np.broadcast_to(1.0, (10**5, 10**5)))


def test_the_cases(cases):
    assert mc.read_game(cases / "matrix.csv") == mc.game_tree(PAYOFFS)
    result = mc.solve(mc.read_game(cases / "matrix_with_names.csv"), exact=True)
    assert result.exact == 1
    assert [list(map(str, own(1))) for own in result.strategies] == [["3/5", "2/5"], ["1/2", "1/2", "0"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff4,-2,0.5\r\n-1,3,1.5\r\n\r\n",
        "4,-2,0.5\r-1,3,1.5",
        "sep=;\n4;-2;0,5\n-1;3;1,5\n",
        "4\t\u22122\t1/2\n-1\t3\t3/2\n",
        "  4  -2  0.5\n -1   3  1.5\n",
        '"4", "-2", "0,5"\n"-1", "3", "1,5"\n',
        "My game,,,\n,,,\n,4,-2,.5\n,-1,+3,15e-1\n",
        "# by numpy\n4.0e+00,-2.0e+00,5.0e-01,\n-1.0e+00,3.0e+00,1.5e+00,\n",
    ],
)
def test_a_plain_matrix_as_people_save_it(read_csv, text):
    assert read_csv(text) == mc.game_tree(PAYOFFS)


@pytest.mark.parametrize(
    "text",
    [
        NAMED.to_csv(),
        NAMED.to_csv(sep=";", decimal=",", index_label="us \\ them"),
        NAMED.to_csv(index_label=False),
        NAMED.to_string(),
        f"```csv\n{NAMED.to_csv()}```\n",
        "| |left|middle|right|\n|---|---|---|---|\n|high|4|-2|0.5|\n|low|-1|3|1.5|\n",
        "Payoffs\n" + NAMED.to_csv(sep="\t"),
    ],
)
def test_a_named_matrix_as_people_save_it(read_csv, text):
    assert read_csv(text) == mc.game_tree(NAMED)


@pytest.mark.parametrize(
    ("name", "doubt", "remedy", "value"),
    [
        ("years_as_names.csv", "--names", "both", "85/4"),
        ("prices_as_names.csv", "--names", "both", "1795/76"),
        ("numbered_header.csv", "--names", "columns", "-5/2"),
        ("row_minima.csv", "'Row min' seems to sum up", (",Row min|,[12]$", ""), "3"),
        ("payoff_pairs.csv", "pair of payoffs", (r",\d", ""), "1/2"),
        ("thousands_points.csv", "decimals or thousands", (r"\.", ""), "13200/13"),
        ("size_line.txt", "size of the matrix", ("^2 2|-1 2\n3 -1", ""), "-5/7"),
        ("hash_names.csv", None, None, "1"),
        ("percentages.csv", None, None, "1/2"),
        ("spaces_and_decimal_commas.txt", None, None, "29/26"),
    ],
)
def test_a_case_is_read_or_refused_with_a_remedy_that_works(read_csv, cases, name, doubt, remedy, value):
    text = (cases / name).read_text()
    if doubt:
        with pytest.raises(mc.InputError, match=doubt):
            read_csv(text)
    if isinstance(remedy, tuple):
        text, remedy = re.sub(*remedy, text, flags=re.MULTILINE), None
    assert mc.solve(read_csv(text, names=remedy), exact=True).exact == Fraction(value)


@pytest.mark.parametrize(
    ("text", "payoffs"),
    [
        ("0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("1,2,3\n4,5,6\n7,8,9\n", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        ("H,-1,1\nT,1,-1\nX,0,0\n", [[-1, 1], [1, -1], [0, 0]]),
        ("1950,2000\n2010,1990\n1960,1970\n", [[1950, 2000], [2010, 1990], [1960, 1970]]),
        ("# 9,9\n3,1\n2,4\n", [[3, 1], [2, 4]]),
        ("3,,1\n2,,4\n", [[3, 1], [2, 4]]),
        (",Good,Poor,Average\nx,9,1,4\nAll,5,3,4\n", [[9, 1, 4], [5, 3, 4]]),
        ("1.200;0.125\n", [[1.2, 0.125]]),
        ('"1,200",2.5\n"-1,000,000.5",3\n', [[1200, 2.5], [-1000000.5, 3]]),
        ("1.200;2,5\n3;4\n", [[1200, 2.5], [3, 4]]),
        ("1,0,0\n0,1,0\n0,0,1\n", np.eye(3)),
        ("1.200,800\n", [[1.2, 800]]),
        ("0,5;1,5\n2,5;0,3\n", [[0.5, 1.5], [2.5, 0.3]]),
    ],
)
def test_plain_files_stay_plain(read_csv, text, payoffs):
    assert read_csv(text).nodes.payoffs == mc.game_tree(payoffs).nodes.payoffs


@pytest.mark.parametrize(
    ("given", "rows", "columns", "said"),
    [
        ("none", "123", "123", "3 by 3, with no names"),
        ("rows", "036", "12", "3 by 2, with names in the first column"),
        ("columns", "12", "012", "2 by 3, with names in the first row\n"),
        ("both", "36", "12", "2 by 2, with names in the first row and the first column"),
    ],
)
def test_names_says_which_edges_are_names(read_csv, cli, tmp_path, given, rows, columns, said):
    assert names(read_csv("0,1,2\n3,4,5\n6,7,8\n", names=given)) == [tuple(rows), tuple(columns)]
    assert said in cli("solve", tmp_path / "matrix.csv", "--names", given).out
    assert said.strip() in cli("solve", tmp_path / "matrix.csv", "--names", given, "--json").json["read"]


def test_with_names_all_other_cells_are_payoffs(read_csv):
    assert names(read_csv(",a,Sum\n# x,3,3\nTotal,3,3\n", names="both")) == [("# x", "Total"), ("a", "Sum")]
    assert names(read_csv("5 7\n2 3 1\n9 2 4\n", names="both")) == [("2", "9"), ("5", "7")]
    for saved in ("# a,b\n1,2\n3,4\n", "# a b\n1 2\n3 4\n"):
        assert names(read_csv(saved, names="columns")) == [("1", "2"), ("a", "b")]
    with pytest.raises(mc.InputError, match="Line 1, column 1"):
        read_csv("a,b\n1,2\n", names="none")


def test_names_is_for_a_csv_file(cli, cases):
    assert "rows, columns, both or none" in cli("solve", cases / "matrix.csv", "--names", "row").err
    assert "Leave out --names" in cli("solve", cases / "commas.efg", "--names", "rows").err
    assert "--names" in cli("solve", "-N", 2, "-T", 2, "--names", "rows").err
    assert "a tree of 5 nodes" in cli("solve", cases / "off_path.efg").out


def test_names_on_one_side(read_csv):
    assert names(read_csv(NAMED.to_csv(index=False))) == [("1", "2"), ("left", "middle", "right")]
    assert names(read_csv(NAMED.to_csv(header=False))) == [("high", "low"), ("1", "2", "3")]
    assert names(read_csv("only\n1\n2\n")) == [("1", "2"), ("only",)]


def test_the_default_labels_of_a_frame_get_a_note(read_csv):
    tree = read_csv(pd.DataFrame(PAYOFFS).to_csv())
    assert tree == mc.game_tree(pd.DataFrame(PAYOFFS))
    assert tree.notes == ("Line 1 and the first column were read as names.",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "empty"),
        ("1,2\n3\n4,5", "Line 2: The matrix is ragged"),
        (",a,b\nx,1,2,3\n", "ragged"),
        ("1,2\n3,NaN\n", "Line 2, column 2: .*'NaN'"),
        ("nan,2\n3,4\n", "Line 1, column 1: .*'nan'"),
        (",a,b\nx,,2\n", "Line 2, column 'a': The cell is empty"),
        (",Oak,Elm\nOak,,0.7\nElm,0.3,\n", "Line 2, column 'Oak': The cell is empty"),
        ("1\t2\t\r\n3\t4\t5\r\n", "Line 1, column 3: The cell is empty"),
        ('"1","2"\n"3",""\n', "Line 2, column 2: The cell is empty"),
        (",a,b,\nx,1,2,3\n", "Line 1: The last column's name is empty"),
        (",Home,,Away,\n,l,r,l,r\nx,1,2,3,4\n", "Line 2 seems to continue the header"),
        (",A,A,B\n,1,2,1\nx,1,2,3\n", "Line 2 seems to continue the header"),
        (CELLS.pivot(index="ours", columns="theirs").to_csv(), "Line 3 seems to continue the header"),
        (CELLS.to_csv(), "one cell.* Pivot .*--names"),
        (CELLS.to_csv(index=False), "one cell"),
        (CELLS.to_csv(index=False, header=False), "one cell"),
        (CELLS.iloc[:, ::-1].to_csv(index=False), "one cell"),
        (CELLS[1:].to_csv(index=False), "one cell"),
        (CELLS.assign(loss=-CELLS.payoff).to_csv(index=False), "one cell"),
        ("a,l,3\na,r,1\nb,l,2\nb,r,4\n", "one cell"),
        ("1,200;2.500\n3;4\n", "decimals or thousands"),
        ("1,25;2.5\n3;4\n", "decimals or thousands"),
        ("1,2\nl,4\n5,6\n", "Line 2, column 1"),
        ("1,b\n3,4\n", "could be names or numbers"),
        (",5,7\n1,2,3\n", "could be names or numbers"),
        ("bid,1,2\nx,3,4\ny,5,6\n", "could be names or numbers"),
        (pd.DataFrame(PAYOFFS).to_csv(index=False), "could be names or numbers"),
        ("id,a\n1,5\n2,6\n3,7\n", "first column, .* could be names or numbers"),
        ("1,000;2\n3;4\n", "Line 1: .*decimals or thousands"),
        (NAMED.to_csv() + "Total,3,1,2\n", "The row 'Total' seems to sum up"),
        (NAMED.assign(Sum=[2.5, 3.5]).to_csv(), "The column 'Sum' seems to sum up"),
        ('1,2\n"3,4\n', "Line 2 .*stray quote"),
        ("2023,2022\n3,1\n2,4\n", "first row, .* could be names"),
        ("0,3,1\n1,2,4\n", "first column, .* could be names"),
        ("price,a,b\n5.0,3,1\n10.0,2,4\n", "first column, .* could be names"),
        ("∞,∞\n1,2\n", "Line 1, column 1: .*finite"),
        ("10%,20%\n3,1\n2,4\n", "Line 2: '3' stands among percentages"),
        (",a,b\nx,3,1\n# old,0,9\ny,2,4\n", "Line 3: .*a comment or name a row"),
        (NAMED.assign(Average=[0.83, 1.17]).to_csv(), "column 'Average'"),
        (",a,b,All\nx,3,1,4\ny,2,4,6\nAll,5,5,10\n", "row 'All'"),
        (",a,b,Row min\nx,3,1,1\ny,2,4,2\nCol max,3,4,\n", "row 'Col max'"),
        ("3,3;0,5\n5,0;1,1\n", "pair of payoffs"),
        ("1,-1 -1,1\n-2,2 1,-1\n", "pair of payoffs"),
        ("1.200\t800\n600\t1.500\n", "decimals or thousands"),
        ("2,2\n1,-2\n-3,1\n", "Line 1 could be the size"),
        ("1 -2\n-3 1\n\n-1 2\n3 -1\n", "Line 4 could start player 2's matrix"),
    ],
)
def test_a_bad_file(read_csv, text, cause):
    with pytest.raises(mc.InputError, match=cause):
        read_csv(text)


def test_both_remedies_for_a_list_of_cells_work(read_csv):
    pivoted = CELLS.pivot(index="ours", columns="theirs", values="payoff")
    assert mc.solve(read_csv(pivoted.to_csv(), names="both"), exact=True).exact == 1
    assert names(read_csv(CELLS.to_csv(index=False), names="columns"))[1] == ("ours", "theirs", "payoff")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_asked_for_and_read(read_csv, cli, tmp_path, encoding):
    with pytest.raises(mc.InputError, match=r"not UTF-8.*--encoding"):
        read_csv("été,hiver\n1,2\n", encoding)
    found = cli("solve", tmp_path / "matrix.csv", "--encoding", encoding, "--json").json
    assert (found["value"], found["strategies"][1]["action"]) == (1, "été")
    assert "Unknown encoding" in cli("solve", tmp_path / "matrix.csv", "--encoding", "hex").err


@pytest.mark.parametrize("suffix", ["efg", "nfg"])
def test_a_matrix_is_written_with_its_names(tmp_path, suffix):
    frame = NAMED.rename(index={"low": 'a "quoted" } name'})
    mc.write_game(frame, tmp_path / f"game.{suffix}")
    assert mc.read_game(tmp_path / f"game.{suffix}") == mc.game_tree(frame)
