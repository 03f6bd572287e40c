"""No output costs the user a file, and every command can be run again."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal.core.progress import listening

TESTS = Path(__file__).parents[1]
GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
# Each ends in its output.
COMMANDS = [
    "solve -N 2 -T 2 --certificate out.json",
    "solve matrix.csv --strategies out.csv",
    "limit -N 2 --certificate out.json",
    "limit -N 1 --plot out.png",
    "export -N 2 -T 2 out.efg",
    "export -N 2 -T 2 out.nfg",
    "sweep -N 2 -T 2 --out out.csv",
    "sweep -N 2 -T 2 --latex out.tex",
    "sweep -N 2 -T 2 --plot out.svg",
    "compare -N 2 -T 2 --forecaster foster --plot out.pdf",
    "score record.csv --plot out.png",
]
unix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix modes and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("matrix.csv").write_text("1,-1\n-1,1\n")
    Path("record.csv").write_text("forecast,outcome\n0.2,0\n0.8,1\n")
    return tmp_path


def assert_refused(cli, command):
    path, begun = Path(command.split()[-1]), []
    before = path.read_bytes()
    with listening(lambda label, total: begun.append(label) or nullcontext(lambda amount: None)):
        run = cli(*command.split())
    assert (run.status, run.out, begun, path.read_bytes()) == (2, "", [], before)
    assert "--overwrite" in run.err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_file_is_kept_unless_they_say_otherwise(cli, command):
    path = Path(command.split()[-1])
    path.write_text("N,T")
    assert_refused(cli, command)
    assert cli(*command.split(), "--overwrite").status == 0
    assert path.read_bytes() != b"N,T"
    assert cli(*command.split()).status == 0


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.efg", lambda path, **given: mc.write_game(GAME, path, **given)),
        ("a.nfg", lambda path, **given: mc.write_game([[1, 0], [0, 1]], path, **given)),
        ("a.json", lambda path, **given: mc.write_certificate(GAME, path, **given)),
        ("a.csv", lambda path, **given: mc.sweep(2, 2, out=path, **given)),
        ("a.tex", lambda path, **given: mc.sweep(2, 2, latex=path, **given)),
    ],
)
def test_the_same_holds_in_python(name, write):
    path = Path(name)
    path.touch()
    write(path)
    write(path)
    path.write_text("mine")
    with pytest.raises(mc.InputError, match="overwrite=True"):
        write(path)
    assert path.read_text() == "mine"
    write(path, overwrite=True)
    assert path.read_text() != "mine"


@pytest.mark.parametrize("command", [command for command in COMMANDS if "--out" not in command])
def test_an_output_that_was_edited_is_the_users(cli, command):
    cli(*command.split())
    path = Path(command.split()[-1])
    written = path.stat()
    path.write_bytes(path.read_bytes().replace(b"2", b"3", 1))
    assert_refused(cli, command)
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert_refused(cli, command)


def test_an_output_of_another_kind_is_kept(cli):
    cli("sweep", "-N", 2, "-T", 2, "--out", "out.csv")
    assert_refused(cli, "solve matrix.csv --strategies out.csv")
    assert_refused(cli, "solve -N 2 -T 2 --certificate out.csv")
    assert_refused(cli, "sweep -N 2 -T 2 --latex out.csv")


@pytest.mark.parametrize("name", ["out.png", "out.pdf", "out.svg"])
def test_a_users_own_figure_is_kept(cli, name):
    from matplotlib.figure import Figure

    Figure(figsize=(1, 1)).savefig(name)
    assert_refused(cli, f"score record.csv --plot {name}")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_certificate_that_a_release_wrote_is_ours_until_it_is_edited(cli, version):
    path = Path(shutil.copy(TESTS / f"evidence/certificate_v{version}.json", "."))
    content, command = path.read_bytes(), f"solve -N 2 -T 2 --certificate {path}"
    for edited in (content.replace(b"\n", b"\n  "), content[:-9], content.replace(b"1/4", b"1/5")):
        path.write_bytes(edited)
        assert_refused(cli, command)
    path.write_bytes(content)
    assert cli(*command.split()).status == 0


def test_a_paper_with_a_table_pasted_in_is_kept(cli):
    mc.compare(GAME, []).to_latex("table.tex")
    table = Path("table.tex").read_text()
    for paper in (f"Intro\n{table}", f"{table}Proof\n", f"{table}Proof\n{table}"):
        Path("paper.tex").write_text(paper)
        assert_refused(cli, "sweep -N 2 -T 2 --latex paper.tex")


@pytest.mark.parametrize(
    "command", ["solve matrix.csv --strategies ./matrix.csv", "sweep -N 2 -T 2 --out a.csv --latex a.csv"]
)
def test_overwrite_spares_the_commands_other_files(cli, command):
    run = cli(*command.split(), "--overwrite")
    assert (run.status, "would overwrite" in run.err) == (2, True)


def test_overwrite_spares_the_rows_of_a_sweep_file():
    mc.sweep(2, 1, out="a.csv")
    mc.sweep(2, 2, out="a.csv", overwrite=True)
    with pytest.raises(mc.InputError, match="was made with"):
        mc.sweep(2, 2, measure="max", out="a.csv", overwrite=True)
    assert len(Path("a.csv").read_text().splitlines()) == 3


@pytest.fixture
def write_table(monkeypatch):
    """Write a table to `path`, and call `meanwhile` with the new file before that takes its place."""

    def write(path, meanwhile, **options):
        with monkeypatch.context() as patch:
            patch.setattr(
                Path, "write_text", lambda file, *_, **__: (file.write_bytes(b"new"), meanwhile(file))
            )
            mc.compare(GAME, []).to_latex(path, **options)

    return write


def test_a_file_that_is_saved_during_the_write_is_kept(write_table):
    with pytest.raises(mc.InputError, match="--overwrite"):
        write_table("a.txt", lambda file: Path("a.txt").write_bytes(b"mine"))
    assert Path("a.txt").read_text() == "mine"


def test_a_failed_write_leaves_the_old_file(folder, write_table):
    before = {path: path.read_text() for path in folder.iterdir()}
    with pytest.raises(ZeroDivisionError):
        write_table("matrix.csv", lambda file: 1 / 0, overwrite=True)
    assert {path: path.read_text() for path in folder.iterdir()} == before


@unix
def test_replacing_a_file_keeps_its_mode_and_spares_a_read_only_one(write_table):
    path = Path("kept.efg")
    path.touch(0o600)
    modes = []
    write_table(path, lambda file: modes.append(file.stat().st_mode & 0o777))
    assert [*modes, path.stat().st_mode & 0o777] == [0o600, 0o600]
    path.chmod(0o444)
    with pytest.raises(mc.InputError, match="read-only"):
        mc.write_game(GAME, path, overwrite=True)
    assert path.read_text() == "new"


@unix
@pytest.mark.parametrize(
    ("call", "left"),
    [
        ("mc.write_game(mc.CalibrationGame([0.5], 1, measure=stop), 'a.efg')", set()),
        ("mc.sweep(2, 1, quantity={'mine': stop}, out='a.csv')", {"a.csv"}),
    ],
)
def test_sigterm_leaves_no_hidden_file(folder, call, left):
    script = f"""
import glob, signal, minimaxcal as mc
def stop(given):
    return signal.raise_signal(signal.SIGTERM) if glob.glob(".*") else 0
{call}
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert {path.name for path in folder.iterdir()} == {"matrix.csv", "record.csv", *left}


def test_a_write_leaves_the_signal_handlers_as_they_were():
    before = signal.getsignal(signal.SIGTERM)
    mc.write_game(GAME, "a.efg")
    assert signal.getsignal(signal.SIGTERM) == before
