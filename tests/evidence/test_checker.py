import ast
import json
import os
import random
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal import checker

# Every later release must still accept this file. Its game's value is 169/432.
VERSION_1 = Path(__file__).with_name("certificate_v1.json")
WHOLE = 2**48


@pytest.fixture
def status(tmp_path):
    def of(content):
        path = tmp_path / "certificate.json"
        path.write_bytes(content)
        return checker.main([str(path)])

    return of


def forged(change):
    """The fixture after a change, with a checksum to match, so that only the proof can reject it."""
    data = json.loads(VERSION_1.read_text())
    change(data)
    return json.dumps(data | {"sha256": checker.digest(data)}).encode()


def set_part(round_index, part, value):
    return lambda data: data["rounds"][round_index][0].__setitem__(part, value)


def test_version_1_proves_the_known_value():
    (lower, upper), _ = checker.check(*checker.read(VERSION_1))
    assert lower <= Fraction(169, 432) <= upper < lower + Fraction(1, 10**13)


def test_it_runs_alone_and_names_the_game(tmp_path):
    script = shutil.copy(checker.__file__, tmp_path)
    (tmp_path / "false.json").write_bytes(forged(lambda data: data.update(upper="0.39")))
    runs = [
        subprocess.run(
            [sys.executable, "-I", "-S", script, file], capture_output=True, text=True, cwd=tmp_path
        )
        for file in (VERSION_1, "false.json", "absent.json")
    ]
    assert [run.returncode for run in runs] == [0, 1, 2]
    assert "N = 2, T = 3, grid 1/4, 3/4, measure ece" in runs[0].stdout
    assert "[0.3912037037037" in runs[0].stdout


def test_it_imports_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names


@pytest.mark.parametrize("measure", checker.MEASURES)
def test_payments_along_a_path_add_up_to_the_measure(measure):
    draw = random.Random(1)
    for _ in range(200):
        grid = mc.Grid(Fraction(k, 12) for k in draw.sample(range(13), draw.randint(1, 6)))
        horizon = draw.randint(1, 20)
        game = checker.CalibrationSums(list(map(str, grid)), horizon, measure)
        state, total, history = game.start, 0, []
        for left in reversed(range(horizon)):
            x, a = draw.randrange(len(grid)), draw.randrange(2)
            state, paid = game.play(state, x, a, left)
            total += paid
            history.append((grid[x], a))
        error = Fraction(total + game.payment(state), game.scale * horizon)
        assert error == mc.CalibrationGame(grid, horizon, measure=measure).error(history)


def test_no_prefix_passes(status):
    content = VERSION_1.read_bytes().rstrip()
    assert {status(content[:length]) for length in range(len(content))} == {2}


def test_no_changed_byte_passes(status):
    content = VERSION_1.read_bytes()
    changed = (content[:at] + bytes([byte ^ 1]) + content[at + 1 :] for at, byte in enumerate(content))
    assert set(map(status, changed)) == {1, 2}


def test_a_change_too_small_to_break_the_proof_is_still_caught(status, capsys):
    data = json.loads(VERSION_1.read_text())
    assert status(json.dumps(data | {"upper": "0.5"}).encode()) == 1
    assert "altered" in capsys.readouterr().out


@pytest.mark.parametrize(
    "layout",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (text + "\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode(),
    ],
)
def test_layout_does_not_matter(status, layout):
    assert status(layout(VERSION_1.read_text())) == 0


def test_every_state_is_needed(status, capsys):
    for t, rows in enumerate(json.loads(VERSION_1.read_text())["rounds"][1:], 1):
        for i, row in enumerate(rows):
            assert status(forged(lambda data, t=t, i=i: data["rounds"][t].pop(i))) == 1
            assert f"state {row[0]} is missing from round {t + 1}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda data: data.update(upper="0.3912037"), "it claims"),
        (lambda data: data.update(lower="0.3912038"), "it claims"),
        (lambda data: data.update(lower="1/2", upper="1/3"), "it claims"),
        (set_part(0, 1, [WHOLE, 0]), "it claims"),
        (set_part(0, 2, [0, WHOLE]), "it claims"),
        (set_part(0, 0, [1, 1]), "missing from round"),
        (set_part(1, 1, [WHOLE + 1, -1]), "weights >= 0"),
        (set_part(1, 2, [-1, WHOLE + 1]), "weights >= 0"),
        (set_part(1, 1, [0, 0]), "total 2^48"),
        (set_part(1, 2, [WHOLE, 1]), "total 2^48"),
        (set_part(1, 1, [float(WHOLE), 0]), "not lists of integers"),
        (set_part(1, 1, [WHOLE, False]), "not lists of integers"),
        (set_part(1, 2, [float("nan"), 0]), "not lists of integers"),
        (set_part(1, 0, [[0], 0]), "not lists of integers"),
        (set_part(1, 1, [WHOLE]), "a weight for each of its moves"),
        (set_part(1, 2, "ab"), "not lists of integers"),
        (lambda data: data["rounds"][1].append(data["rounds"][1][0]), "listed twice"),
        (lambda data: data["rounds"][1].clear(), "missing from round 2"),
        (lambda data: data["rounds"].pop(), "lists 2 rounds"),
        (lambda data: data.update(horizon=10**100), "lists 3 rounds"),
        (lambda data: data.update(grid=["1/4", "1/2"]), "missing from round"),
        (lambda data: data.update(measure="max"), "missing from round"),
    ],
)
def test_a_forgery_does_not_hold(status, capsys, change, fault):
    assert status(forged(change)) == 1
    assert fault in capsys.readouterr().out


@pytest.mark.parametrize(
    "fields",
    [
        {"version": 2},
        {"version": True},
        {"format": "other"},
        {"adversary": "oblivious"},
        {"bits": 10**12},
        {"bits": -1},
        {"horizon": 0, "rounds": []},
        {"horizon": 3.0},
        {"measure": ["ece"]},
        {"rounds": {}},
        {"grid": []},
        {"grid": ["3/4", "1/4"]},
        {"grid": ["1/4", "2/8"]},
        {"grid": ["1/4", "5/4"]},
        {"grid": ["1/0", "1"]},
        {"grid": [0.25, 0.75]},
        {"grid": ["1e-999999999", "1"]},
        {"grid": [f"1/{10**200}", "1"]},
        {"grid": [f"{k}/9999" for k in range(9999)]},
        {"upper": "1e999999999"},
        {"lower": None},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_bad_header_is_unreadable(status, fields):
    assert status(forged(lambda data: data.update(fields))) == 2


@pytest.mark.parametrize(
    "content",
    [b"[]", b"\x80\x04\x95", b"[" * 10**5, b"9" * 10**5, VERSION_1.read_bytes().replace(b"{", b'{"bits":1,')],
    ids=["list", "binary", "deep", "long", "repeated field"],
)
def test_other_files_are_unreadable(status, content):
    assert status(content) == 2


def test_a_file_past_the_limit_is_refused(tmp_path, capsys):
    os.truncate(path := shutil.copy(VERSION_1, tmp_path), checker.MAX_BYTES + 1)
    assert checker.main([path]) == 2
    assert "larger than 200,000,000 bytes" in capsys.readouterr().err
