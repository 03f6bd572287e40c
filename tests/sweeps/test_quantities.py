import csv
import math
import re
import shutil
import subprocess
import typing
from fractions import Fraction
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal.sweeps import rows

AWKWARD = ["=1+1", "'quoted", '@a, "b"', r"50% & $x_1^2$ #\end{", "Föster η--λ 中", "W" * 60]


def constant(game):
    """Its worst case is the distance from the lowest forecast to 1."""
    mix = [1] + [0] * (len(game.grid) - 1)
    return mc.StateMachine(0, lambda _: mix, lambda *_: 0, sees_forecasts=False)


def search_finds(monkeypatch, lower, upper):
    found = mc.Result(Fraction(lower), Fraction(upper), None, "search")
    monkeypatch.setattr(rows, "worst_case", lambda game, forecaster, **options: found)


def test_each_game_has_a_row_for_each_quantity():
    frame = mc.sweep("2:3", 3, quantity={"V": "value", "Foster": "foster", "mine": constant}, exact=True)
    assert frame[["N", "quantity"]].values.tolist() == [
        [n, q] for n in (2, 3) for q in ("V", "Foster", "mine")
    ]
    foster = mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(2), 3), "foster").exact
    assert frame["exact"][[0, 1, 2, 5]].tolist() == [Fraction(169, 432), foster, 0.75, Fraction(5, 6)]


def test_a_version_1_file_gains_quantities_and_keeps_its_lines(out):
    shutil.copy(Path(__file__).with_name("sweep_version_1.csv"), out)
    before = out.read_text().splitlines()
    frame = mc.sweep(2, "2:3", quantity=["value", "deterministic"], exact=True, out=out)
    assert frame["exact"].tolist() == [Fraction(5, 12), 0.75, Fraction(169, 432), 0.75]
    assert [line for line in out.read_text().splitlines() if "deterministic" not in line] == before


def test_names_stay_text_in_the_file_and_resume(out):
    first = mc.sweep(2, 1, quantity=dict.fromkeys(AWKWARD, constant), out=out)
    with out.open(newline="", encoding="utf-8") as file:
        cells = {line["quantity"] for line in csv.DictReader(file)}
    assert cells == {*(f"'{name}" for name in AWKWARD[:3]), *AWKWARD[3:]}
    again = mc.sweep(2, 1, quantity=dict.fromkeys(AWKWARD, constant), out=out)
    assert again["quantity"].equals(first["quantity"])
    assert len(out.read_text("utf-8").splitlines()) == 1 + len(AWKWARD)


@pytest.mark.parametrize("before", ["foster", lambda game: "foster"], ids=["name", "function"])
@pytest.mark.parametrize("after", ["deterministic", lambda game: "deterministic"], ids=["name", "function"])
def test_a_label_that_now_stands_for_another_forecaster_is_refused(out, before, after):
    old, new = (mc.sweep(2, "1:4", quantity=name)["value"] for name in ("foster", "deterministic"))
    assert old[0] == new[0] and old[3] != new[3]
    mc.sweep(2, "1:4", quantity={"mine": before}, out=out)
    saved = out.read_bytes()
    with pytest.raises(mc.InputError, match="'mine' stands for"):
        mc.sweep(2, "1:5", quantity={"mine": after}, out=out)
    assert out.read_bytes() == saved
    assert mc.sweep(2, "1:4", quantity={"mine": before}, out=out)["value"].equals(old)


def test_a_function_is_not_trusted_to_read_what_it_read_before(out, tmp_path):
    def from_disk(game):
        return (tmp_path / "choice").read_text()

    (tmp_path / "choice").write_text("foster")
    mc.sweep(2, 4, quantity={"mine": from_disk}, out=out)
    (tmp_path / "choice").write_text("deterministic")
    with pytest.raises(mc.InputError, match="another forecaster"):
        mc.sweep(2, 4, quantity={"mine": from_disk}, out=out)


def test_a_saved_row_that_cannot_be_confirmed_is_kept_and_not_returned(out):
    quantity = {"mine": lambda game: mc.solve(game).forecaster}
    mc.sweep(3, 6, quantity=quantity, out=out)
    saved = out.read_bytes()
    assert mc.sweep(3, 6, quantity=quantity, out=out, max_memory=100)["status"][0] == "refused"
    assert out.read_bytes() == saved


def test_version_2_files_resume_labels_for_names_without_solving(out):
    shutil.copy(Path(__file__).with_name("sweep_version_2.csv"), out)
    frame = mc.sweep(2, "1:2", quantity={"V": "value", "foster": "foster"}, out=out, max_memory=1)
    assert frame["exact"].tolist() == [0.5, 0.75, Fraction(5, 12), 0.75]


def test_a_label_in_a_version_1_file_is_confirmed_once(out):
    out.write_text(Path(__file__).with_name("sweep_version_1.csv").read_text().replace("ive,value", "ive,V"))
    with pytest.raises(mc.InputError, match="another forecaster"):
        mc.sweep(2, "1:3", quantity={"V": "foster"}, exact=True, out=out)
    for limit in (None, 1):
        frame = mc.sweep(2, "1:3", quantity={"V": "value"}, exact=True, out=out, max_memory=limit)
        assert frame["exact"].tolist() == [0.5, Fraction(5, 12), Fraction(169, 432)]
    assert len(out.read_text().splitlines()) == 5


def test_a_file_cut_inside_a_character_resumes(out):
    mc.sweep(2, "1:2", quantity={"η": constant}, out=out)
    whole = out.read_bytes()
    out.write_bytes(whole[: whole.rindex("η".encode()) + 1])
    assert mc.sweep(2, "1:2", quantity={"η": constant}, out=out)["value"].tolist() == [0.75, 0.75]
    out.write_bytes(whole.replace("η".encode(), b"\xe7"))
    with pytest.raises(mc.InputError, match="Line 2"):
        mc.sweep(2, 1, out=out)


@pytest.mark.parametrize(
    ("upper", "shown", "cell"),
    [(0.75, ">= 0.333333", r"$\geq 0.333333$"), (0.5, "[0.33333, 0.50000]", "$[0.33333, 0.50000]$")],
)
def test_a_search_is_an_interval_in_every_output(cli, out, save, upper, shown, cell):
    save(3, 1 / 3, upper, quantity="foster", method="search", status="wide")
    command = "sweep", "-N", 2, "-T", 3, "--quantity", "value", "--quantity", "foster", "--out", out
    row = cli(*command, "--json").json[1]
    assert [row[key] for key in ("status", "method", "value", "upper")] == ["wide", "search", None, upper]
    assert out.read_text().splitlines()[1].startswith("2,3,,0.333")
    assert f"2  3  0.391203703704  {shown}\n" in cli(*command, "--latex", out.with_suffix(".tex")).out
    assert rf"2 & 3 & $0.391204$ & {cell} \\" in out.with_suffix(".tex").read_text()


def test_an_interval_from_a_search_has_no_value(out, monkeypatch):
    search_finds(monkeypatch, 0.25, 0.5)
    for _ in ("solved", "resumed"):
        row = mc.sweep(2, 3, quantity="foster", out=out).iloc[0]
        assert math.isnan(row["value"]) and (row["lower"], row["upper"]) == (0.25, 0.5)
        assert out.read_text().splitlines()[1].startswith("2,3,,0.25,0.5,")


def test_a_search_is_repeated_only_under_larger_limits(out, monkeypatch):
    for seconds, lower, kept in [(10, 0.25, 0.25), (10, 0.5, 0.25), (20, 0.375, 0.375), (30, 0.25, 0.375)]:
        search_finds(monkeypatch, lower, 0.75)
        assert mc.sweep(2, 3, quantity="foster", out=out, max_seconds=seconds)["lower"][0] == kept


def test_what_a_builder_solves_spends_from_its_rows_limits():
    row = mc.sweep(5, 50, quantity={"mine": lambda game: mc.solve(game).forecaster}, max_memory="1MB").iloc[0]
    assert row["status"] == "refused" and "1 MB" in row["note"]


@pytest.mark.parametrize(
    ("quantity", "cause"),
    [
        ([], "needs a quantity"),
        ([constant], "needs a name"),
        ({"mine": 3}, "cannot be 3"),
        ({"mine": "fostre"}, "Unknown quantity"),
        ({"two\nlines": constant}, "one line"),
        ({"value": constant}, "kept for the minimax value"),
        ({"foster": constant}, "built-in forecaster"),
        ({"mine": lambda history: (1, 0)}, "For mine at N = 2, T = 1: .*lambda game: f"),
    ],
)
def test_bad_quantities(out, quantity, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.sweep(2, 1, quantity=quantity, out=out)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass[12pt]{article}\usepackage{booktabs}",
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}",
    ],
    ids=["page", "column"],
)
def test_a_wide_and_long_table_compiles_and_fits(tmp_path, monkeypatch, preamble):
    search_finds(monkeypatch, "1/3", 0.5)
    names = [*AWKWARD, "approachability-realized", "approachability", "round-to-nearest"]
    mc.sweep(2, "1:64", quantity=dict.fromkeys(names, constant), latex=tmp_path / "several.tex")
    mc.sweep("2:12", 1, quantity={AWKWARD[3]: constant}, latex=tmp_path / "one.tex")
    labels = dict.fromkeys([*names[:-3], "[a]", "*", "two\nlines", "nul\0"], "foster")
    mc.compare(mc.CalibrationGame(mc.Grid.midpoints(2), 8), labels).to_latex(tmp_path / "compared.tex")
    (tmp_path / "paper.tex").write_text(
        preamble + r"\begin{document}\input{several}\input{one}\input{compared}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert (run.returncode, re.findall("Overfull.*", run.stdout)) == (0, [])
    text = (tmp_path / "several.tex").read_text("utf-8")
    assert text.count("0.33333") == 64 * len(names)
    assert r"F\"{o}ster $\eta$-{}-$\lambda$ [U+4E2D]" in text


@pytest.mark.parametrize(
    "name", ["sweep", "known_values", "policy_table", "plot_values", "plot_comparison", "plot_policy"]
)
def test_type_hints_resolve(name):
    assert typing.get_type_hints(getattr(mc, name))["return"].__name__ in ("DataFrame", "Axes")
