"""Runs the gallery. Each script asserts its published statement, and its docstring shows what it prints."""

import ast
import re
import runpy
import textwrap
from pathlib import Path

import pytest

import minimaxcal as mc

FOLDER = Path(__file__).resolve().parents[1] / "notebooks" / "gallery"
SCRIPTS = sorted(FOLDER.glob("*.py"))
TEMPLATE = re.compile(r"[^\n]+\n\nQuestion\n-+\n.+\n\nPublished\n-+\n.+\n\nOutput\n-+\n(.+)", re.DOTALL)
each_script = pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)


@each_script
def test_a_script_agrees_with_its_source_and_prints_what_it_shows(script, capsys):
    shown = TEMPLATE.fullmatch(runpy.run_path(str(script))["__doc__"])
    assert shown, "The docstring needs a title, and then Question, Published and Output."
    assert capsys.readouterr().out == textwrap.dedent(shown[1])


@each_script
def test_a_script_holds_at_other_horizons(script):
    source, changes = re.subn(r"^HORIZONS = .*", "HORIZONS = (1, 3)", script.read_text("utf-8"), flags=re.M)
    assert changes == 1
    exec(compile(source, script, "exec"), {})


@each_script
def test_a_script_asserts_something_and_uses_public_names(script):
    source = script.read_text("utf-8")
    assert any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(source)))
    assert re.findall(r"^.*import.*minimaxcal.*|^from minimaxcal.*", source, re.M) == [
        "import minimaxcal as mc"
    ]
    assert set(re.findall(r"\bmc\.(\w+)", source)) <= set(mc.__all__)
    assert not re.search(r"\._[a-z]", source)


def test_the_index_lists_every_script():
    listed = re.findall(r"\]\((\w+\.py)\)", (FOLDER / "README.md").read_text("utf-8"))
    assert sorted(listed) == [script.name for script in SCRIPTS]
