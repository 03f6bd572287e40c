"""The Lean proof of the law on midpoints."""

import re
from fractions import Fraction
from importlib.resources import files

import pytest

import minimaxcal as mc

STATEMENTS = {
    "haghtalab": """theorem haghtalab (n horizon : Nat) (hn : 0 < n) (ht : n ^ 3 ≤ horizon) :
    ValueAtMost (midpoints n) horizon (1 / n) := by""",
    "law": """theorem law (n horizon : Nat) (hn : 0 < n) (ht : 0 < horizon) :
    ValueAtLeast (midpoints n) horizon (1 / (2 * n)) ∧
    ValueAtMost (midpoints n) horizon (1 / (2 * n) + (n + 1) ^ 2 / (2 * horizon)) := by""",
}
# A theorem, and a change that makes it false. At N = 2 the value is 1/2 at T = 1, and falls to 1/4.
FALSEHOODS = {
    "higher_floor": ("law", "horizon (1 / (2 * n)) ∧", "horizon (1 / n) ∧"),
    "lower_ceiling": ("law", "(n + 1) ^ 2 / (2 * horizon)", "1 / (8 * horizon)"),
    "no_excess": ("haghtalab", "horizon (1 / n) :=", "horizon (1 / (2 * n)) :="),
}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("law") / "Law.lean"
    mc.write_lean_law(path)
    return path.read_text("utf-8")


def falsified(text, name):
    """A copy of a theorem and its proof, with the statement changed."""
    theorem, true, false = FALSEHOODS[name]
    copy = text[text.index(STATEMENTS[theorem]) :].split("\n\n")[0]
    assert true in copy
    return copy.replace(f"theorem {theorem}", f"theorem {name}").replace(true, false, 1)


@pytest.fixture(scope="module")
def report(lean, text):
    """What Lean says of the file with false copies after it. One run serves all, since each is slow."""
    copies = "".join(f"{falsified(text, name)}\n#print axioms {name}\n" for name in FALSEHOODS)
    return lean(f"{text}namespace Minimaxcal\n{copies}").stdout


def axioms(report, theorem):
    return set(re.search(rf"'Minimaxcal\.{theorem}' depends on axioms: \[([^]]*)\]", report)[1].split(", "))


def test_lean_has_no_complaint_about_the_file(report, text):
    lines = [int(line) for line in re.findall(r"\.lean:(\d+):\d+: (?:error|warning)", report)]
    assert min(lines) > text.count("\n")


@pytest.mark.parametrize("theorem", STATEMENTS)
def test_a_theorem_rests_on_the_standard_axioms(report, theorem):
    assert axioms(report, theorem) == {"propext", "Classical.choice", "Quot.sound"}


@pytest.mark.parametrize("name", FALSEHOODS)
def test_a_false_law_is_rejected(report, name):
    assert "sorryAx" in axioms(report, name)


def test_the_file_begins_with_the_definitions_and_ends_with_the_theorems(text):
    definitions = files("minimaxcal.evidence.lean").joinpath("Statement.lean").read_text("utf-8")
    assert re.sub(r"\A(--.*\n)+\n", "", text).startswith(definitions)
    assert re.findall(r"^theorem (\S+)", text, re.MULTILINE)[-2:] == list(STATEMENTS)
    assert all(statement in text for statement in STATEMENTS.values())
    assert not re.search(r"sorry|native_decide|implemented_by|^(import|axiom) ", text, re.MULTILINE)


def test_the_computed_values_obey_both_theorems():
    values = mc.known_values().query("quantity == 'value'")
    assert len(values) > 100
    for row in values.itertuples():
        radius = Fraction(1, 2 * row.N)
        assert radius <= row.upper
        assert row.lower <= radius + Fraction((row.N + 1) ** 2, 2 * row.T)
        assert row.N**3 > row.T or row.lower <= 2 * radius


def test_the_command_writes_the_file_without_lean(cli, text, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = tmp_path / "Law.lean"
    run = cli("verify", "--lean", path)
    assert (run.status, path.read_text("utf-8")) == (0, text)
    assert "not yet checked" in run.out
    assert cli("verify", "--lean", path, "--json").json == {"file": str(path), "theorems": list(STATEMENTS)}


def test_an_edited_file_is_replaced_only_on_request(cli, text, tmp_path):
    path = tmp_path / "Law.lean"
    path.write_text(f"{text}-- mine\n", "utf-8")
    assert cli("verify", "--lean", path).status == 2
    assert path.read_text("utf-8").endswith("-- mine\n")
    assert cli("verify", "--lean", path, "--overwrite").status == 0
    assert path.read_text("utf-8") == text


@pytest.mark.parametrize("instance", [["theorem-2.2"], ["-N", 3], ["-T", 0], ["--grid", "right"]])
def test_an_instance_is_refused_since_the_proof_covers_all(cli, tmp_path, instance):
    run = cli("verify", *instance, "--lean", tmp_path / "Law.lean")
    assert run.status == 2
    assert "every N and T" in run.err
    assert not list(tmp_path.iterdir())
