import csv
import re
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minimaxcal as mc
from minimaxcal.trees.formats import game_files

EFG = 'EFG 2 R "" { "A" "B" }\n'
NFG = 'NFG 1 R "" { "A" "B" }\n'
LABELS = st.text(st.sampled_from('"\\{}, \n') | st.characters(codec="utf-8", exclude_characters="\r"))


def lottery(*probabilities):
    actions = " ".join(f'"" {probability}' for probability in probabilities)
    return f'{EFG}c "" 1 "" {{ {actions} }} 0 t "" 1 "" {{ 1 -1 }}' + ' t "" 0' * (len(probabilities) - 1)


def assert_value(tree, value):
    assert mc.solve(tree, exact=True).exact == Fraction(value)
    result = mc.solve(tree)
    assert result.lower <= Fraction(value) <= result.upper <= result.lower + 1e-7
    for player, strategy in enumerate(result.strategies, 1):
        assert all(sum(strategy(found)) == 1 for found in tree.information_sets(player))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("chance_below_root.efg", "2/3"),
        ("inner_outcome.efg", "3/2"),
        ("commas.efg", "1/3"),
        ("off_path.efg", "5"),
        ("degenerate.nfg", "1"),
    ],
)
def test_cases(cases, read_text, tmp_path, name, value):
    tree = mc.read_game(cases / name)
    assert_value(tree, value)
    mc.write_game(tree, tmp_path / name)
    assert mc.read_game(tmp_path / name) == tree
    text = (cases / name).read_text()
    for ending in ("\r\n", "\r", " "):
        assert read_text("\ufeff" + text.replace("\n", ending)) == tree
    assert_value(read_text(text.replace('"A"', '"Zoé"')), value)


def test_refused_cases(cases):
    with pytest.raises(mc.InputError, match=r"line 3: .* sum to 0\.99"):
        mc.read_game(cases / "chance_sum.efg")
    with pytest.raises(mc.InputError, match=r"imperfect recall.* information set 2 of player 1"):
        mc.read_game(cases / "forgets_own_move.efg")


def test_gambits_samples(shared):
    folder = shared / "games" / "gambit"
    rows = list(csv.DictReader((folder / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        if row["value_p1"]:
            assert_value(mc.read_game(folder / row["file"]), row["value_p1"])
        else:
            with pytest.raises(mc.InputError, match=row["note"]):
                mc.read_game(folder / row["file"])


def test_poker(shared):
    assert_value(mc.read_game(shared / "games" / "poker" / "kuhn_poker.efg"), "-1/18")
    leduc = mc.solve(mc.read_game(shared / "games" / "poker" / "leduc_poker.efg"), exact=True)
    assert float(leduc.exact) == pytest.approx(-0.085606424078, abs=1e-12)
    assert "1/6" in leduc.notes[0]


@pytest.mark.parametrize(
    ("probabilities", "value", "notes"),
    [
        (["0.3333333333333333"] * 3, "1/3", 1),
        (["0.142857", "0.285714", "0.571428"], "1/7", 1),
        (["0.3333333", "2/3"], "1/3", 1),
        (["0.333333", "0.666667"], "333333/1000000", 0),
        (["1e-3", ".999"], "1/1000", 0),
    ],
)
def test_printed_probabilities(read_text, probabilities, value, notes):
    result = mc.solve(read_text(lottery(*probabilities)), exact=True)
    assert (result.exact, len(result.notes)) == (Fraction(value), notes)


@pytest.mark.parametrize(
    "probabilities",
    [
        ("0.7310585786300049", "0.2689414213699950"),
        ("1e-20", "1.0"),
        (f"{10**20}/{3 * 10**20 + 1}", "0.6666666666666666"),
    ],
)
def test_rescaled_probabilities_are_not_exact(read_text, probabilities):
    result = mc.solve(read_text(lottery(*probabilities)), exact=True)
    assert result.exact is None
    assert result.lower <= Fraction(probabilities[0]) / sum(map(Fraction, probabilities)) <= result.upper
    assert "rescaled" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: Expected EFG or NFG"),
        ('EFG 2 R "" { "A" "B" "C" }', "3 players"),
        (EFG + '\nt "open 0', "line 3: .* never closed"),
        (EFG + 'p "" 1 1 "" { "a" "b" } 0\nt "" 0\n', "line 3: .* end of the file"),
        (EFG + 't "" 0\nt "" 0', "line 3: .* tree is complete"),
        (EFG + 'p "" 3 1 "" { "a" } 0', "no player 3"),
        (EFG + 'p "" 1 1 "" { } 0', "no action"),
        (EFG + 'p "" 1 1 0', "actions of information set 1"),
        (EFG + 'p "" 1 1 "" { "a" } 0\np "" 1 1 0', "line 3: .* imperfect recall"),
        (EFG + 'p "" 1 1 "" { "a" } 0\np "" 1 1 "" { "b" } 0', "line 3: .* differs"),
        (EFG + 'p "" 1 1 "" { "a" } 1 "" { 1 -1 }\nt "" 1 "" { 2 -2 }', "line 3: .* differs"),
        (EFG + 't "" 0 "" { 1 -1 }', "Outcome 0"),
        (EFG + 't "" 1 "" { 0,5 -0,5 }', "no comma"),
        (EFG + 't "" 1 "" { 1e999999999 0 }', "line 2: .* too long"),
        (EFG + 't "" 1 "" { 1/0 nan }', "finite"),
        (lottery(2, -1), "negative"),
        (lottery("0.5", "0.499999"), "sum to 0.999999"),
        (lottery("0.5", "0.5", "0.000001"), "sum to 1.000001"),
        (NFG + "{ 1 2 }\n1 1\n2 2", "line 4: .* general-sum"),
        (NFG + "{ 0 2 }", "at least one strategy"),
        (NFG + "{ 1 2 } 1 -1 2", "end of the file"),
        (NFG + '{ 1 1 } { { "" 1 -1 } } 2', "no outcome 2"),
        (NFG + "{ 99999999999 99999999999 }", "5,000,000 nodes"),
    ],
)
def test_refusals(read_text, text, message):
    with pytest.raises(mc.MinimaxcalError, match=message):
        read_text(text)


def test_files_that_cannot_be_read_or_written(tmp_path, monkeypatch):
    path = tmp_path / "game.efg"
    with pytest.raises(mc.InputError, match="Cannot read"):
        mc.read_game(path)
    path.write_text(EFG, encoding="utf-16")
    with pytest.raises(mc.InputError, match="UTF-8"):
        mc.read_game(path)
    monkeypatch.setattr(game_files, "MAX_FILE_BYTES", 20)
    with pytest.raises(mc.TooLargeError, match="limit for a game file"):
        mc.read_game(path)
    with pytest.raises(mc.TooLargeError, match="limit for a game file"):
        mc.write_game(mc.CalibrationGame([0.5], 1), path, overwrite=True)
    assert path.read_text(encoding="utf-16") == EFG


def deep_game(moves, padding):
    """Each move is followed by levels that repeat one chance move, which is the quickest node to read."""
    levels = (f'p "" {i % 2 + 1} {i} "" {{ "on" }} 0\n' + 'c "" 1 0\n' * padding for i in range(moves))
    return f'{EFG}c "" 1 "" {{ "on" 1 }} 0\n{"".join(levels)}t "" 1 "" {{ 2 -2 }}'


def test_a_deep_tree(read_text):
    tree = read_text(deep_game(2500, 39))
    assert len(tree) == 100_002
    assert mc.solve(tree).exact == 2


@pytest.mark.parametrize("name", ["deep.efg", "deep.nfg"])
def test_a_deep_tree_is_written(read_text, tmp_path, name):
    mc.write_game(read_text(deep_game(2500, 0)), tmp_path / name)
    assert mc.solve(mc.read_game(tmp_path / name)).exact == 2


@settings(max_examples=20)
@given(st.integers(0, 999), LABELS, st.fractions())
def test_round_trip(random_graph, tmp_path_factory, seed, label, constant):
    graph = random_graph(seed, exponent=20)
    graph.graph.update(title=label, players=(label, "B"), comment=label, constant=constant)
    for node, details in graph.nodes(data=True):
        details.update(label=label, outcome=label, information_set_label=label)
        for child, edge in graph.succ[node].items():
            edge["action"] = f"{child[-1]}{label}"
    tree, path = mc.Tree.from_networkx(graph), tmp_path_factory.getbasetemp() / "trip.efg"
    mc.write_game(tree, path)
    assert mc.read_game(path) == tree


def test_a_matrix_keeps_its_names(read_text, tmp_path):
    tree = read_text(NFG + '{ { "\\"up\\"" "down" } { "x" } } "note" { { "win" 1, -1 } } 1 0')
    assert tree.information_sets(1)[0].actions == ('"up"', "down")
    mc.write_game(tree, tmp_path / "named.nfg")
    assert mc.read_game(tmp_path / "named.nfg") == tree


@settings(max_examples=100)
@given(st.sampled_from(["chance_below_root.efg", "inner_outcome.efg", "degenerate.nfg"]), st.data())
def test_a_mutated_file_is_solved_or_refused(cases, read_text, name, data):
    words = re.split(r"(\s+)", (cases / name).read_text())
    pieces = st.sampled_from(["", '"', "{", "}", ",", "0", "1", "2", "-1", "1/2", "1e99", "²", "t", '""'])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(pieces)
    with suppress(mc.InputError):
        assert mc.solve(read_text("".join(words)), exact=True).exact is not None


@pytest.mark.parametrize("name", ["game.efg", "game.NFG"])
def test_export_then_solve(cli, tmp_path, name):
    assert cli("export", "-N", 2, "-T", 2, tmp_path / name).status == 0
    assert cli("solve", tmp_path / name, "--exact", "--json").json["exact"] == "5/12"


def test_a_value_past_the_range_of_floats(cli, tmp_path):
    (tmp_path / "game.nfg").write_text(NFG + "{ 2 2 } 3e400 -3e400 0 0 0 0 1e400 -1e400")
    assert f" {75 * 10**398}.0" in cli("solve", tmp_path / "game.nfg").out
    run = cli("solve", tmp_path / "game.nfg", "--json")
    assert (run.status, run.out, "range of floats" in run.err) == (2, "", True)


@pytest.mark.parametrize(("horizon", "name"), [(2, "game.txt"), (27, "game.efg"), (4, "game.nfg")])
def test_a_refused_export_leaves_no_file(cli, tmp_path, horizon, name):
    assert cli("export", "-N", 3, "-T", horizon, tmp_path / name).status == 2
    assert not list(tmp_path.iterdir())
