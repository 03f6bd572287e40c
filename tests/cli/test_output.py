"""Help, output files, and output that cannot be delivered."""

import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

import minimaxcal as mc
from minimaxcal.core.progress import listening
from minimaxcal.evidence.theorems.statements import STATEMENTS


def test_help_is_whole_in_a_narrow_terminal(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    for page in (cli("--help").out, cli("sweep", "--help").out):
        assert page.isascii() and "...\n  " not in page
    assert "10:100:10" in page


def test_help_lists_the_statements(cli):
    assert ",".join(STATEMENTS) in "".join(cli("verify", "--help").out.split())


@pytest.mark.parametrize("command", ["solve --certificate", "sweep --out", "sweep --latex", "export"])
@pytest.mark.parametrize("name", ["missing/a.efg", ".", "a" * 300], ids=["missing", "folder", "long"])
def test_a_bad_output_is_refused_before_the_work(cli, tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    begun = []
    # Every solver and writer reports its progress, so a task that was opened is work that was begun.
    with listening(lambda label, total: begun.append(label) or nullcontext(lambda amount: None)):
        run = cli(*command.split(), name, "-N", 2, "-T", 3)
    assert begun == []
    assert (run.status, run.out, list(tmp_path.iterdir())) == (2, "", [])
    assert "Cannot write" in run.err


def verify_into(output, unbuffered):
    command = [sys.executable, "-m", "minimaxcal", "verify", "table-1"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=environment, check=False)
    return run.returncode, run.stderr.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_lost_output_is_not_a_false_statement(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        assert verify_into(closed, unbuffered) == (141, "")
    with os.fdopen(os.open("/dev/full", os.O_WRONLY), "w") as full:
        status, message = verify_into(full, unbuffered)
    assert (status, message.count("\n")) == (2, 1)


@pytest.mark.parametrize("name", ["missing/a.efg", ".", "a" * 300 + ".efg", "a\0.efg"], ids=range(4))
def test_a_bad_output_is_an_input_error_in_python(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 1)
    for write in (
        lambda: mc.write_game(game, name),
        lambda: mc.write_certificate(game, name),
        lambda: mc.sweep(2, 1, out=name),
        lambda: mc.sweep(2, 1, latex=name),
    ):
        with pytest.raises(mc.InputError):
            write()


def test_a_mistyped_forecaster_gets_every_name(cli):
    assert "round-to-nearest" in cli("worst", "nearest", "-N", 2, "-T", 2).err
