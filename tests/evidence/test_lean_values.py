"""A value's certificate as a Lean file. Lean takes seconds over the soundness proof, so cases share a run."""

import json
import re
from fractions import Fraction
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal import checker

SAMPLES = Path(__file__).parent
SAMPLE = SAMPLES / "certificate_v1.json"
SOURCES = Path(mc.__file__).parent / "evidence" / "lean"
STATEMENT = (SOURCES / "Statement.lean").read_text("utf-8")
STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
HALF = 2**47  # as a weight


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lean_text(certificate):
    mc.write_lean_value(certificate, "Value.lean")
    return Path("Value.lean").read_text("utf-8")


def certified(grid, horizon, **rules):
    mc.write_certificate(mc.CalibrationGame(grid, horizon, **rules), "value.json")
    return "value.json"


def edited(**fields):
    data = json.loads(SAMPLE.read_text()) | fields
    Path("edited.json").write_text(json.dumps(data | {"sha256": checker.digest(data)}))
    return "edited.json"


def altered(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def ending(text):
    return text[text.rindex("namespace Minimaxcal") :]


def axioms(output):
    """What each theorem rests on, by its name."""
    found = re.findall(r"'Minimaxcal\.(\S+)' depends on axioms: \[(.*?)\]", output, re.DOTALL)
    return {name: set(re.split(r",\s+", listed)) for name, listed in found}


def test_a_small_game_rests_on_the_kernel_alone(cli, lean):
    run = cli("check", certified(mc.Grid.midpoints(2), 8), "--lean", "Value.lean")
    assert (run.status, "kernel alone" in run.out) == (0, True)
    checked = lean(Path("Value.lean").read_text("utf-8"))
    assert (checked.returncode, axioms(checked.stdout)) == (0, {"value": STANDARD_AXIOMS}), checked.stdout


def test_lean_proves_true_claims_and_no_others(lean):
    small, large = ending(lean_text(SAMPLE)), lean_text(certified(mc.Grid.midpoints(3), 8))
    rounds = json.loads(SAMPLE.read_text())["rounds"]
    true = {
        "released": small,
        "uneven": ending(lean_text(certified(mc.Grid(["0", "2/7", "1"]), 3))),
        "single": ending(lean_text(certified(mc.Grid(["1/3"]), 4))),
        "unsorted": ending(lean_text(edited(rounds=[rows[::-1] for rows in rounds]))),
    }
    # The value is 169/432 exactly, and the first round's weights are halves.
    near = Fraction(169, 432), Fraction(1, 10**13)
    false = {
        "upper": re.sub(r"\(\S+\) :=", f"({near[0] - near[1]}) :=", small),
        "lower": re.sub(r"\(\S+\) ∧", f"({near[0] + near[1]}) ∧", small),
        "forecaster_total": altered(small, f"[{HALF}, {HALF}]", f"[{HALF}, {HALF - 1}]"),
        "adversary_total": altered(small, f"{HALF}, {HALF}⟩", f"{HALF}, {HALF + 1}⟩"),
        "forecaster_mix": altered(small, f"[{HALF}, {HALF}]", f"[{HALF + 10**6}, {HALF - 10**6}]"),
        "adversary_mix": altered(small, f"{HALF}, {HALF}⟩", f"{HALF + 10**6}, {HALF - 10**6}⟩"),
        "missing_row": re.sub(r"  \(\[-2, 0\].*\n", "", small),
        "other_grid": small.replace("[1/4, 3/4]", "[1/3, 2/3]"),
        "other_horizon": small.replace("] 3 (", "] 4 ("),
        "compiled_upper": re.sub(r"\(\S+\) :=", "(1/5) :=", ending(large)),
        "compiled_weight": altered(ending(large), "\n0 0 0 | ", "\n0 0 0 | 1"),
    }
    cases = (text.replace("Minimaxcal", f"Minimaxcal.{name}") for name, text in (true | false).items())
    output = lean("\n".join([large, *cases])).stdout
    found = axioms(output)
    assert [found[f"{name}.value"] <= STANDARD_AXIOMS for name in true] == [True] * len(true), output
    assert ["sorryAx" in found[f"{name}.value"] for name in false] == [True] * len(false), output
    # Each is stopped by the check, and not by a slip in its text.
    assert len(re.findall(r"error: Tactic `\w*decide`", output)) == output.count("error") == len(false), (
        output
    )
    (compiler,) = found["value"] - STANDARD_AXIOMS
    assert "native_decide" in compiler


def test_the_statement_is_about_our_game(lean):
    def repeats_outcome(history):
        return ("1/6", "1/3", "1/2") if history and history[-1][1] else ("3/4", "1/4", "0")

    def opposes_forecast(history):
        return "4/5" if history and history[-1][0] < 0.5 else "1/3"

    fair = mc.expected_error(
        mc.CalibrationGame(mc.Grid.midpoints(2), 3), lambda _: ("1/2", "1/2"), lambda _: "1/2"
    )
    uneven = mc.CalibrationGame(mc.Grid(["0", "2/7", "9/10"]), 4)
    adaptive = mc.expected_error(uneven, repeats_outcome, opposes_forecast)
    run = lean(f"""{STATEMENT}
open Minimaxcal
def fair : Forecaster (midpoints 2) := ⟨fun _ _ => 1/2, by grind, fun _ => by decide +kernel⟩
def coin : Adversary := ⟨fun _ => 1/2, by grind⟩
def repeatsOutcome : Forecaster [0, 2/7, 9/10] where
  mix history i := if history.head?.any (·.2) then (if i = 0 then 1/6 else if i = 1 then 1/3 else 1/2)
    else (if i = 0 then 3/4 else if i = 1 then 1/4 else 0)
  nonneg _ _ := by (repeat' split) <;> decide +kernel
  total history := by cases history.head?.any (·.2) <;> decide +kernel
def opposesForecast : Adversary :=
  ⟨fun history => if history.head?.any (·.1 < 2) then 4/5 else 1/3, fun _ => by split <;> decide +kernel⟩
#eval IO.println (expected fair coin 3 [] / 3)
#eval IO.println (expected repeatsOutcome opposesForecast 4 [] / 4)
""")
    assert run.stdout.split() == ["25/64", str(adaptive.exact)]
    assert fair.exact == Fraction(25, 64)


@pytest.mark.parametrize(("size", "horizon", "tactic"), [(2, 3, "decide +kernel"), (1, 65, "native_decide")])
def test_the_file_and_the_command_say_what_is_proved_and_how(cli, monkeypatch, size, horizon, tactic):
    monkeypatch.setenv("PATH", "")  # writing needs no Lean
    grid = mc.Grid.midpoints(size)
    claim = json.loads(Path(certified(grid, horizon)).read_text())
    (note,) = cli("check", "value.json", "--lean", "Value.lean", "--json").json["notes"]
    text = Path("Value.lean").read_text("utf-8")
    heading, _, body = text.partition("\n\n")
    assert tactic in note and tactic in heading and f"(by {tactic})" in body
    assert ("native_decide" in text) == (tactic == "native_decide")
    assert body.startswith(STATEMENT)
    game, lower, upper = f"[{', '.join(map(str, grid))}] {horizon}", claim["lower"], claim["upper"]
    assert f"value : ValueAtLeast {game} ({Fraction(lower)}) ∧ ValueAtMost {game} ({Fraction(upper)})" in body


def test_no_source_assumes_anything_or_changes_how_a_theorem_reads():
    assumes = "sorry|axiom|implemented_by|extern|csimp|unsafe|set_option"
    rereads = "instance|notation|infix[lr]?|macro|macro_rules|syntax"
    for source in SOURCES.glob("*.lean"):
        assert not re.findall(rf"\b(?:{assumes}|{rereads})\b", source.read_text("utf-8")), source.name


@pytest.mark.parametrize(
    ("certificate", "status", "reason"),
    [
        (lambda: SAMPLES / "certificate_v2.json", 2, "a law about every T"),
        (lambda: SAMPLES / "certificate_v3.json", 2, "a forecaster's worst case"),
        (lambda: certified(mc.Grid.midpoints(2), 2, measure="max"), 2, "the measure max"),
        (lambda: edited(upper="0.39"), 1, "does not hold"),
        (lambda: edited(upper="1) := sorry --"), 2, "is not a number"),
        (lambda: edited(grid=["1/4", "3/4] #exit"]), 2, "is not a number"),
        (lambda: edited(rounds=[[[[0, '"'], [HALF, HALF], [HALF, HALF]]]] * 3), 1, "not lists of integers"),
    ],
)
def test_other_certificates_are_refused_with_the_reason(cli, certificate, status, reason):
    run = cli("check", certificate(), "--lean", "Value.lean")
    assert (run.status, reason in " ".join((run.out + run.err).split())) == (status, True)
    assert not Path("Value.lean").exists()


def test_no_file_of_the_users_is_lost(cli):
    command = "check", certified(mc.Grid.midpoints(2), 2), "--lean"
    assert "would overwrite" in cli(*command, "value.json", "--overwrite").err
    assert [cli(*command, "Value.lean").status for _ in range(2)] == [0, 0]
    with Path("Value.lean").open("a") as file:
        file.write("-- My remark.\n")
    assert cli(*command, "Value.lean").status == 2
    assert "My remark" in Path("Value.lean").read_text("utf-8")
    assert cli(*command, "Value.lean", "--overwrite").status == 0
