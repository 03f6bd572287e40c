"""What the site's copy button takes from an example must work when it is pasted at a prompt.

test_docs.py runs the same examples as doctests, which forgive more than a prompt does.
"""

import ast
import builtins
import doctest
import re
import subprocess
import symtable
import sys
from pathlib import Path

import pytest

import minimaxcal as mc

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROMPT = re.search(r'^copybutton_prompt_text = r"(.*)"', (ROOT / "docs/conf.py").read_text("utf-8"), re.M)[1]
# Makes a prompt read each statement as usual, and then drop it without running it.
READ_ONLY = """
import sys

def drop(event, arguments):
    if event == "exec" and arguments[0].co_filename.startswith("<stdin"):
        raise InterruptedError

sys.excepthook = lambda kind, error, _: kind is InterruptedError or print(repr(error))
sys.addaudithook(drop)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def docstring_blocks(name):
    """The examples on a public name's page of the reference, a list for each docstring."""
    public = getattr(mc, name)
    members = [getattr(public, member) for member in dir(public) if isinstance(public, type)]
    texts = [thing.__doc__ or "" for thing in [public, *members] if is_ours(thing)]
    return [re.findall(r"^ *>>> .*\n(?: *\S.*\n)*", text, re.MULTILINE) for text in texts]


def is_ours(thing):
    return isinstance(thing, property) or str(getattr(thing, "__module__", "")).startswith("minimaxcal")


def copied(block):
    """The button keeps the lines that have a prompt, without it."""
    return "".join(f"{line}\n" for line in re.findall(rf"^ *(?:{PROMPT})(.*)", block, re.MULTILINE))


def paste(text, *options, folder=None):
    command = [sys.executable, "-q", "-i", *options]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", cwd=folder, check=True)


def errors_at_the_old_prompt(block):
    """Up to Python 3.12, a prompt reads line by line, and only a blank line closes a `def` or a loop."""
    return paste(copied(block) + "print('the next thing typed')\n", "-I", "-S", "-c", READ_ONLY).stdout


def lost_at_the_new_prompt(block):
    """From Python 3.13, a pasted block shows only its last value, and stops at an error."""
    *earlier, _ = doctest.DocTestParser().get_examples(block)
    return [each.source for each in earlier if each.exc_msg or (each.want and "print(" not in each.source)]


def undefined_names(code):
    def global_names(scope):
        yield from (symbol for symbol in scope.get_symbols() if symbol.is_global())
        for inner in scope.get_children():
            yield from global_names(inner)

    symbols = list(global_names(symtable.symtable(code, "example", "exec")))
    defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return {symbol.get_name() for symbol in symbols} - defined - set(dir(builtins))


def check_in_turn(examples):
    for block in examples:
        sources = "".join(each.source for each in doctest.DocTestParser().get_examples(block))
        assert ast.dump(ast.parse(copied(block))) == ast.dump(ast.parse(sources)), block
        assert not lost_at_the_new_prompt(block), f"Use print(...), or end the block there:\n{block}"
        if re.search(r"^ *\.\.\. ", block, re.MULTILINE):
            assert not errors_at_the_old_prompt(block), f"Close it with a bare `...` line:\n{block}"
    assert not undefined_names("".join(map(copied, examples)))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "generated" not in page.parts], ids=lambda p: p.name
)
def test_a_page_can_be_pasted(page):
    check_in_turn(blocks(page, "python"))
    for block in blocks(page, "console"):
        assert copied(block).split() == " ".join(re.findall(r"^\$ (.*)", block, re.MULTILINE)).split()


@pytest.mark.parametrize("name", mc.__all__)
def test_a_docstring_can_be_pasted(name):
    for examples in docstring_blocks(name):
        check_in_turn(examples)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    examples = blocks(ROOT / "docs" / "tutorial.md", "python")
    shown = "".join(each.want for each in doctest.DocTestParser().get_examples("".join(examples)))
    run = paste("".join(map(copied, examples)), folder=tmp_path)
    assert "Error" not in run.stderr
    assert doctest.OutputChecker().check_output(shown, run.stdout, doctest.ELLIPSIS)


def test_faulty_examples_are_found():
    assert "SyntaxError" in errors_at_the_old_prompt(">>> def one():\n...     return 1\n>>> one()\n1\n")
    assert lost_at_the_new_prompt(">>> 1\n1\n>>> print(2)\n2\n>>> 3\n3\n") == ["1\n"]
    assert undefined_names("import math\nf = lambda n: [Grid(k) for k in range(n)], math.pi") == {"Grid"}
