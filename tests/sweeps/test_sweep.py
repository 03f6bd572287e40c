import csv
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest

import minimaxcal as mc
from minimaxcal.sweeps import rows

VERSION_1 = Path(__file__).with_name("sweep_version_1.csv")


def mark(path):
    """Gives each saved row a time that no row takes, so that `solved` can tell the new ones."""
    lines = read(path)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, lines[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(line | {"seconds": -1} for line in lines)


def solved(frame):
    return [(n, t) for n, t in frame[frame["seconds"] >= 0][["N", "T"]].values]


def answer(monkeypatch, lower, upper):
    found = mc.Result(
        Fraction(lower), Fraction(upper), Fraction(lower) if lower == upper else None, "induction"
    )
    monkeypatch.setattr(rows, "solve", lambda game, **options: found)


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_frame_and_file_hold_the_values_with_outward_bounds(out):
    frame = mc.sweep(range(2, 4), "1:4", exact=True, out=out)
    assert frame[["N", "T"]].values.tolist() == [[n, t] for n in (2, 3) for t in (1, 2, 3, 4)]
    assert frame["exact"][2] == Fraction(169, 432)
    pd.testing.assert_frame_equal(
        pd.read_csv(out)[["lower", "upper"]], frame[["lower", "upper"]], check_exact=True
    )
    for line in read(out):
        exact = mc.solve(
            mc.CalibrationGame(mc.Grid.midpoints(int(line["N"])), int(line["T"])), exact=True
        ).exact
        assert (Fraction(line["exact"]), float(line["value"])) == (exact, float(exact))
        for number in (Fraction, float):
            assert exact - 2e-15 < number(line["lower"]) <= exact <= number(line["upper"]) < exact + 2e-15


def test_game_options_reach_the_solver():
    game = mc.CalibrationGame(mc.Grid(["1/10", "2/3"]), 3, measure="k2")
    frame = mc.sweep(None, 3, grid=game.grid, measure="k2", exact=True)
    assert (frame["grid"][0], frame["exact"][0]) == ("1/10,2/3", mc.solve(game, exact=True).exact)
    assert mc.sweep(2, 8, quantity="round-to-nearest", exact=True)["exact"][0] == Fraction(327, 1024)


def test_a_file_cut_anywhere_resumes_with_nothing_lost_or_done_twice(out):
    expected = mc.sweep(2, "1:2", exact=True, out=out).drop(columns="seconds")
    mark(out)
    whole = out.read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == ord("\n")][1:]
    for length in {
        0,
        *range(whole.index(b",format"), len(whole), 7),
        *(end + shift for end in ends for shift in range(-2, 2)),
    }:
        out.write_bytes(whole[:length])
        frame = mc.sweep(2, "1:2", exact=True, out=out)
        assert frame.drop(columns="seconds").equals(expected)
        assert solved(frame) == [(2, t) for t, end in enumerate(ends, 1) if end > length]
        assert [line["T"] for line in read(out)] == ["1", "2"]


def test_a_killed_process_keeps_what_it_finished(out):
    script = (
        "import os, sys, contextlib, minimaxcal as mc\n"
        "from minimaxcal.core.progress import listening\n"
        "die = lambda amount: open(sys.argv[1]).read().count('\\n') == 3 and os._exit(9)\n"
        "with listening(lambda label, total: contextlib.nullcontext(die)):\n"
        "    mc.sweep(2, '1:4', exact=True, out=sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, out], check=False).returncode == 9
    mark(out)
    assert solved(mc.sweep(2, "1:4", exact=True, out=out)) == [(2, 3), (2, 4)]


def test_a_file_takes_one_sweep_at_a_time(out):
    link = out.with_name("link.csv")
    link.symlink_to(out)

    def meanwhile(game):
        with pytest.raises(mc.InputError, match="Another sweep is using"):
            mc.sweep(2, 2, exact=True, out=link)
        return "foster"

    mc.sweep(2, 1, quantity={"mine": meanwhile}, out=out)
    mc.sweep(2, 1, out=link)
    assert [line["quantity"] for line in read(out)] == ["mine", "value"]
    assert set(out.parent.iterdir()) == {out, link}


def test_rows_outside_the_ranges_are_kept(out):
    mc.sweep(3, [2, 3], out=out)
    mark(out)
    frame = mc.sweep([2, 3], 2, out=out)
    assert (len(frame), solved(frame)) == (2, [(2, 2)])
    assert [(line["N"], line["T"]) for line in read(out)] == [("2", "2"), ("3", "2"), ("3", "3")]


@pytest.mark.parametrize("bits", [20_000, 400_000])
def test_long_fractions_survive(out, monkeypatch, bits):
    mc.sweep(2, 1, exact=True, out=out)
    long = Fraction(3 ** (bits * 5 // 8), 2**bits)
    answer(monkeypatch, long, long)
    mc.sweep(2, "1:2", exact=True, out=out)
    answer(monkeypatch, 0, 0)
    frame = mc.sweep(2, "1:3", exact=True, out=out)
    assert frame["exact"].tolist() == [Fraction(1, 2), long, 0]
    assert "1/2" in frame.to_string() and "1/2" in frame._repr_html_()
    assert len(read(out)) == len(pd.read_csv(out)) == 3


@pytest.mark.parametrize(
    "option",
    [
        {"grid": "right"},
        {"measure": "max"},
        {"adversary": "oblivious"},
        {"method": "lp"},
        {"exact": True},
        {"tolerance": 0.01},
    ],
)
def test_a_file_made_with_other_options_is_refused(out, option):
    mc.sweep(2, 1, out=out)
    before = out.read_bytes()
    with pytest.raises(mc.InputError, match=f"was made with {next(iter(option))}"):
        mc.sweep(2, 2, out=out, **option)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: b"my notes", "a sweep file"),
        (lambda text: b"N,T,value,lower,upper\n2,1,0.5,0.5,0.5\n", "a sweep file"),
        (lambda text: b"\xff\xfe" + text, "a sweep file"),
        (lambda text: text.replace(b"format", b"format,mine"), "columns .* were changed"),
        (lambda text: text.replace(b"sweep-1", b"sweep-99"), "Upgrade"),
        (lambda text: text.replace(b"minimaxcal-sweep-1", b""), "Line 2 .* damaged"),
        (lambda text: text.replace(b"5/12", b"12-May"), "Line 3 .* damaged"),
        (lambda text: text.replace(b"5/12", b"9/16"), "Line 3 .* damaged"),
        (lambda text: text.replace(b"5/12,", b""), "Line 3 .* damaged"),
    ],
)
def test_other_files_are_never_overwritten(out, change, message):
    out.write_bytes(before := change(VERSION_1.read_bytes()))
    with pytest.raises(mc.InputError, match=message):
        mc.sweep(2, 1, exact=True, out=out)
    assert out.read_bytes() == before


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\n \n"])
def test_version_1_files_stay_readable(out, start, line_end):
    out.write_bytes(start + VERSION_1.read_text().encode().replace(b"\n", line_end))
    frame = mc.sweep(2, "1:3,40", exact=True, out=out)
    assert frame["exact"].tolist() == [Fraction(1, 2), Fraction(5, 12), Fraction(169, 432), None]
    assert (frame["status"][3], frame["seconds"].tolist()) == ("refused", [0.001, 0.001, 0.001, 0.117])


def test_a_refusal_is_a_row_and_is_retried_under_larger_limits(out):
    frame = mc.sweep(3, 6, exact=True, out=out, max_memory=100)
    assert frame["status"][0] == "refused" and "memory" in frame["note"][0] and pd.isna(frame["value"][0])
    for limit, again in [(100, False), (50, False), (200, True), (None, True), ("1GB", False)]:
        mark(out)
        assert bool(solved(mc.sweep(3, 6, exact=True, out=out, max_memory=limit))) == again
    assert [line["status"] for line in read(out)] == ["solved"]


def test_a_failure_is_always_retried(out, save):
    save(1, "", "", method="", status="failed")
    assert mc.sweep(2, 1, out=out)["status"][0] == "solved"


def test_a_wide_bracket_is_only_ever_narrowed(out, monkeypatch):
    for seconds, upper, kept in [(1, 0.5, 0.5), (2, 0.75, 0.5), (3, 0.375, 0.375)]:
        answer(monkeypatch, 0.25, upper)
        frame = mc.sweep(2, 1, tolerance=0.01, out=out, max_seconds=seconds)
        assert (frame["status"][0], frame["upper"][0]) == ("wide", kept)


@pytest.mark.parametrize(
    ("lower", "upper", "cell"),
    [
        (0.666666666, 0.666666667, "0.666667"),
        (0.1234561, 0.1234564, "0.123456"),
        (0.123412, 0.123438, "0.1234"),
        (0.118187, 0.120651, "[0.11818, 0.12066]"),
    ],
)
def test_latex_prints_proven_digits(out, save, lower, upper, cell):
    save(7, lower, upper)
    mc.sweep(2, 7, out=out, latex=out.with_suffix(".tex"))
    assert rf"7 & ${cell}$ \\" in out.with_suffix(".tex").read_text()


def test_a_users_measure_is_named_but_never_taken_for_ours(out):
    def my_measure(biases):
        return max(biases)

    def ece(biases):
        return 0

    mc.sweep(2, 1, measure=my_measure, latex=out.with_suffix(".tex"))
    assert r"my\_measure" in out.with_suffix(".tex").read_text()
    mc.sweep(2, 1, out=out)
    for measure in (ece, mc.Measure(ece, name="ece")):
        assert mc.sweep(2, 1, measure=measure)["measure"][0] == "custom ece"
        with pytest.raises(mc.InputError, match="cannot record"):
            mc.sweep(2, 1, measure=measure, out=out)


def test_the_command(cli, out):
    found = cli("sweep", "-N", "2:3", "-T", "1:5:2", "--exact", "--out", out, "--json").json
    assert [(row["N"], row["T"]) for row in found] == [(n, t) for n in (2, 3) for t in (1, 3, 5)]
    assert found[1]["exact"] == "169/432"
    shutil.copy(VERSION_1, out)
    text = cli("sweep", "-N", 2, "-T", "3,40", "--exact", "--out", out).out
    assert "0.391203703704  169/432" in text and "refused" in text


def test_totals_come_from_an_earlier_file_too(cli, out):
    shutil.copy(VERSION_1, out)
    run = cli("sweep", "-N", 2, "-T", 3, "--exact", "--out", out, "--totals")
    assert "2  3  1.173611111111  169/144" in run.out
    assert out.read_bytes() == VERSION_1.read_bytes()


def test_a_sweep_fails_only_if_no_game_has_a_value(cli):
    assert cli("sweep", "-N", 2, "-T", "3,40", "--exact").status == 0
    run = cli("sweep", "-N", 2, "-T", "40:41", "--exact", "--json")
    assert (run.status, [row["status"] for row in run.json]) == (2, ["refused"] * 2)
    assert "No game" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-N 4:2 -T 3", "rising range"),
        ("-N 2-4 -T 3", "rising range"),
        ("-N 2 -T 1:9:0", "rising range"),
        ("-N 0:2 -T 3", "at least 1"),
        ("-N 2", "give -T"),
        ("-T 2", "give -N"),
        ("-N 1:3 -T 2 --grid endpoints", "at least 2"),
        ("-N 2:3 -T 2 --grid 1/4,3/4", "has 2 points"),
        ("-N 2 -T 1:99999999999999", "at most 100,000 games"),
        ("-N 2 -T 2 --quantity regret", "Unknown quantity"),
        ("-N 2 -T 2 --log", "Give --plot"),
        ("-N 2 -T 2 --totals --json", "prints means"),
        ("-N 2 -T 2 --workers 0", "at least 1"),
        ("-N 2 -T 2 --workers 2 --scheduler tcp://127.0.0.1:1", "only one"),
        ("-N 2 -T 2 --latex values.csv", "would overwrite"),
        ("-N 2 -T 2 --latex absent/table.tex", "folder that exists"),
    ],
)
def test_bad_arguments_are_refused_before_any_file_is_made(cli, out, monkeypatch, arguments, message):
    monkeypatch.chdir(out.parent)
    run = cli("sweep", *arguments.split(), "--out", out)
    assert (run.status, out.exists()) == (2, False)
    assert message in run.err
