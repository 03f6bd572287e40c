"""What Python's own tools expect of a library."""

import copy
import gc
import inspect
import os
import pickle
import re
import subprocess
import sys
import typing
from collections import Counter
from fractions import Fraction
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.solvers.named import forecaster_names

GAME = mc.CalibrationGame(mc.Grid.midpoints(3), 4)


def public_functions():
    for name in mc.__all__:
        found = getattr(mc, name)
        members = vars(found).items() if inspect.isclass(found) else [("", found)]
        for member, value in members:
            function = getattr(value, "fget", None) or getattr(value, "func", value)
            if inspect.isfunction(function) and not member.startswith("_"):
                yield f"{name}.{member}".rstrip("."), function


def types_in(hint):
    yield hint
    for argument in typing.get_args(hint):
        yield from types_in(argument)


def test_every_returned_type_resolves_and_is_exported():
    for name, function in public_functions():
        returned = list(types_in(typing.get_type_hints(function)["return"]))
        ours = [
            kind for kind in returned if inspect.isclass(kind) and kind.__module__.startswith("minimaxcal")
        ]
        assert all(getattr(mc, kind.__name__, None) is kind for kind in ours), name
        assert not (name.startswith("Result.") and typing.Any in returned), name
        if "." not in name and returned != [type(None)]:
            assert "Returns\n" in function.__doc__, name


@pytest.mark.parametrize(
    ("names", "page"),
    [
        (mc.MEASURES, "reference/games.md"),
        (mc.MEASURES, "explanation/mathematics.md"),
        (forecaster_names(), "reference/strategies.md"),
    ],
)
def test_the_docs_tables_have_a_row_for_every_name(names, page):
    lines = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8").splitlines()
    first_cells = " ".join(line.split("|")[1] for line in lines if line.startswith("|"))
    assert [name for name in names if f"`{name}`" not in first_cells] == []


def test_the_docstring_of_forecaster_lists_every_name():
    # Round-to-nearest cannot play alone, and has a function of its own.
    missing = [name for name in forecaster_names() if f'"{name}"' not in mc.forecaster.__doc__]
    assert missing == ["round-to-nearest"]


def test_the_version(cli):
    assert cli("--version").out == f"minimaxcal {mc.__version__}\n"
    assert f"version: {mc.__version__}\n" in (Path(__file__).parents[1] / "CITATION.cff").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "horizon"), [*((name, 4) for name in forecaster_names(GAME)), ("optimal", 27)]
)
def test_every_forecaster_pickles_in_the_middle_of_a_stream(name, horizon):
    game = mc.CalibrationGame(GAME.grid, horizon)
    options = {"adversary": "optimal"} if name == "round-to-nearest" else {}

    def play(forecaster, outcomes):
        return [(forecaster.predict(), forecaster.update(outcome)) for outcome in outcomes]

    forecaster = mc.forecaster(name, game, rng=1, **options)
    play(forecaster, [1, 0])
    twin = pickle.loads(pickle.dumps(forecaster))
    assert twin.guarantee == forecaster.guarantee
    assert twin([("1/6", 1), ("5/6", 1)]) == forecaster([("1/6", 1), ("5/6", 1)])
    assert play(twin, [1, 1, 0] * 3) == play(forecaster, [1, 1, 0] * 3)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_result_keeps_its_strategies(duplicate):
    for result in (mc.solve(GAME), mc.worst_case(GAME, "foster")):
        twin = duplicate(result)
        assert (type(twin), twin.to_dict()) == (type(result), result.to_dict())
        assert (twin.forecaster(), twin.adversary()) == (result.forecaster(), result.adversary())


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_short_floats_are_accepted_to_their_own_precision(kind):
    truth = mc.worst_case(GAME, lambda history: ("1/10", "1/5", "7/10")).exact
    result = mc.worst_case(GAME, lambda history: np.array([0.1, 0.2, 0.7], dtype=kind))
    assert result.exact is None
    assert abs(result.value - truth) < np.finfo(kind).eps
    with pytest.raises(mc.InputError, match="sum to"):
        mc.worst_case(GAME, lambda history: np.array([0.1, 0.2, 0.69], dtype=kind))


@pytest.mark.parametrize(
    "ask",
    [
        lambda **options: mc.solve(GAME, **options),
        lambda **options: mc.worst_case(GAME, "foster", **options),
        lambda **options: mc.best_response(GAME, "coin", **options),
        lambda **options: mc.expected_error(GAME, "foster", "contrarian", **options),
    ],
)
def test_the_value_lies_between_the_bounds_unless_the_fraction_was_asked_for(ask):
    plain, exact = ask(), ask(exact=True)
    assert plain.lower <= plain.value <= plain.upper
    assert plain.lower <= plain.exact == exact.lower == exact.upper == exact.exact <= plain.upper


def test_round_to_nearest_is_a_function_of_the_history_alone():
    """Just above a border, a fraction rounds up, whether or not another history has given a float."""
    above = Fraction(1, 3) + Fraction(1, 10**30)
    forecaster = mc.round_to_nearest(GAME, lambda history: 0.5 if history else above)
    assert [forecaster(history) for history in ([], [("1/2", 1)], [])] == [(0, 1, 0)] * 3


def test_output_to_a_stream_that_is_not_utf_8(tmp_path):
    command = [
        sys.executable,
        "-m",
        "minimaxcal",
        "export",
        str(tmp_path / "jeu-é-雨.efg"),
        "-N",
        "1",
        "-T",
        "1",
    ]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize("crash", [TypeError, EOFError, BaseException, SystemExit(1), SystemExit("stop")])
def test_a_fault_of_ours_is_not_a_false_statement(cli, monkeypatch, crash):
    monkeypatch.setattr(mc, "solve", Mock(side_effect=crash))
    run = cli("solve", "-N", 2, "-T", 2)
    assert run.status == 2
    assert "fault in minimaxcal" in run.err


def test_a_library_that_does_not_load_is_not_a_false_statement(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "typer", None)
    assert cli("--version").status == 2


@pytest.mark.parametrize("threshold", [0, 700])
def test_the_collector_is_left_as_it_was_found(threshold):
    before = gc.get_threshold()
    gc.set_threshold(threshold)
    try:
        mc.solve(GAME, method="fractions")
        with pytest.raises(ZeroDivisionError):
            mc.worst_case(GAME, lambda history: [1 / (2 - len(history)) * 0, 1, 0], exact=True)
        assert gc.get_threshold() == (threshold, *before[1:])
    finally:
        gc.set_threshold(*before)


def test_a_class_name_occurs_once():
    sources = (path.read_text("utf-8") for path in Path(mc.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class _?(\w+)", source, re.M))
    assert [name for name, count in names.items() if count > 1] == []
