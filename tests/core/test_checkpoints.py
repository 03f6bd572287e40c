"""A job that is killed goes on from its checkpoint, and proves what an unbroken one does."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.core.progress import listening
from minimaxcal.files import checkpoints


class Stop(BaseException):
    pass


def midpoints(size, horizon, **options):
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, **options)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """The checkpoint's name. Every chance to save it is taken."""
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "SAVES_IN_A_LONG_JOB", 10**12)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return tmp_path / "job.checkpoint"


def watched(job, stop_after=None):
    """The job's result, or None if it was stopped, and how many steps of progress it reported."""
    steps, result = [], None

    def advance(amount):
        steps.append(amount)
        if len(steps) == stop_after:
            raise Stop

    with suppress(Stop), listening(lambda label, total: nullcontext(advance)):
        result = job()
    return result, len(steps)


def weighted(factor):
    return mc.Measure(lambda b: abs(b).sum(axis=1) + factor * (abs(b[:, 0] - 20) < 0.01), vectorized=True)


PAYOFFS = np.random.default_rng(0).integers(-3, 4, (3, 3, 3)).tolist()
JOBS = {
    "ece": partial(mc.solve, midpoints(4, 12), method="lattice"),
    "windows": partial(mc.solve, midpoints(5, 30), tolerance=5e-2),
    "k2": partial(mc.solve, midpoints(3, 16, measure="k2"), method="lattice"),
    "own measure": partial(mc.solve, midpoints(3, 24, measure=weighted(1))),
    "general": partial(mc.solve, mc.VectorGame(PAYOFFS, 12, "max"), method="general"),
    "general, own measure": partial(mc.solve, midpoints(3, 12, measure=weighted(1)), method="general"),
    "exact": partial(mc.solve, midpoints(2, 6, measure="k2"), exact=True),
    "rounded fractions": partial(mc.solve, midpoints(2, 9), method="fractions"),
    "fractions, own measure": partial(mc.solve, midpoints(2, 6, measure=weighted(1)), method="fractions"),
    "law": partial(mc.limit, mc.Grid.midpoints(2), gap=0.05),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_stopped_anywhere_goes_on_to_the_same_bounds(path, name):
    whole, steps = watched(JOBS[name])
    job = partial(JOBS[name], checkpoint=path)
    for stop_after in (2, steps // 3, steps // 3):
        assert watched(job, stop_after)[0] is None
    result, left = watched(job)
    assert result.to_dict() == whole.to_dict()
    assert left < 0.6 * steps
    assert not any(path.parent.iterdir())


@pytest.mark.parametrize("name", ["k2", "general", "exact", "rounded fractions", "fractions, own measure"])
def test_a_job_stopped_after_every_third_save_ends_with_the_same_bounds(path, monkeypatch, name):
    """Saves fall inside rounds too."""
    job, stops, replace = JOBS[name], [], type(path).replace

    def replace_and_stop(source, target):
        replace(source, target)
        stops.append(target)
        if len(stops) % 3 == 0:
            raise Stop

    monkeypatch.setattr(type(path), "replace", replace_and_stop)
    results = (watched(partial(job, checkpoint=path))[0] for _ in range(200))
    assert next(filter(None, results)).to_dict() == job().to_dict()
    assert len(stops) > 20


@pytest.mark.parametrize("name", ["windows", "law"])
def test_a_job_that_runs_out_of_time_keeps_its_checkpoint_until_it_is_done(path, monkeypatch, name):
    job = JOBS[name]
    clock = SimpleNamespace(now=0.0)

    def tick(amount):
        clock.now += 0.001

    with listening(lambda label, total: nullcontext(tick)):
        monkeypatch.setattr("minimaxcal.core.budget.time", SimpleNamespace(monotonic=lambda: clock.now))
        assert not job().notes
        third, runs = clock.now / 3, 1
        while (result := job(checkpoint=path, max_seconds=third)).notes:
            assert "the same command can go on" in " ".join(result.notes) and path.exists()
            assert (runs := runs + 1) < 10
    assert runs > 2
    assert not any(path.parent.iterdir())


def test_the_shorter_horizons_of_a_pass_survive_too(path):
    from minimaxcal.core.budget import Budget
    from minimaxcal.induction.one_round.backups import MINIMAX
    from minimaxcal.induction.passes.lattice.lattice import LatticePass

    def job(checkpoint=None):
        with checkpoints.checkpointing(checkpoint, lambda: "horizons"):
            return LatticePass(midpoints(3, 12), MINIMAX).horizons(Budget.of())

    assert watched(partial(job, path), 7)[0] is None
    assert watched(partial(job, path)) == (job(), 6)


def test_a_job_survives_sigkill_even_during_a_write(tmp_path):
    script = """
import sys
from minimaxcal.files import checkpoints
from minimaxcal.cli import main
checkpoints.SECONDS_BETWEEN_SAVES, checkpoints.SAVES_IN_A_LONG_JOB = 0, 10**12
main()
"""
    path, part = tmp_path / "job", tmp_path / ".job.minimaxcal-part"
    command = [sys.executable, "-c", script, "solve", "-N", "4", "-T", "36", "--checkpoint", path]
    with subprocess.Popen(command) as process:
        # Frozen in the middle of a write, it cannot finish that write before it is killed.
        while not (path.exists() and part.exists()):
            process.send_signal(signal.SIGCONT)
            time.sleep(0.003)
            process.send_signal(signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        process.kill()
    assert process.returncode == -signal.SIGKILL
    job = partial(mc.solve, midpoints(4, 36))
    (whole, steps), (result, left) = watched(job), watched(partial(job, checkpoint=path))
    assert (result.lower, result.upper) == (whole.lower, whole.upper)
    assert left < steps
    assert not any(tmp_path.iterdir())


def refused(path, job, cause):
    before = path.read_bytes()
    with pytest.raises(mc.InputError, match=cause):
        job(checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "other",
    [
        partial(mc.solve, midpoints(4, 13), method="lattice"),
        partial(mc.solve, midpoints(4, 12), method="lattice", tolerance=0.1),
        partial(mc.solve, midpoints(4, 12, measure="max"), method="lattice"),
        partial(mc.solve, mc.CalibrationGame(mc.Grid.right(4), 12), method="lattice"),
        partial(mc.solve, [[0, 1], [1, 0]]),
        JOBS["law"],
    ],
)
def test_another_jobs_file_is_refused(path, other):
    watched(partial(JOBS["ece"], checkpoint=path), 5)
    refused(path, other, "belongs to another job")


@pytest.mark.parametrize(("method", "steps"), [("lattice", 9), ("general", 30)])
def test_a_measure_that_has_changed_in_one_state_is_another_job(path, method, steps):
    watched(partial(JOBS["own measure"], method=method, checkpoint=path), steps)
    other = mc.Measure(lambda b: weighted(1).total(b) + (abs(b[:, 0] - 20) < 0.01) / 2, vectorized=True)
    refused(
        path, partial(mc.solve, midpoints(3, 24, measure=other), method=method), "the measure has changed"
    )


def test_the_time_of_resuming_is_not_taken_for_that_of_one_state(path, monkeypatch):
    job = partial(mc.solve, midpoints(3, 12), method="fractions", checkpoint=path, max_seconds=60)
    watched(job, 7)
    monkeypatch.setattr(time, "process_time", partial(next, iter([0]), 2))
    assert str(job()) == "0.239144547637"


def test_the_exact_pass_knows_a_measure_by_its_totals_too(path):
    watched(partial(JOBS["fractions, own measure"], checkpoint=path), 9)
    other = mc.Measure(lambda b: abs(b).sum(axis=1) + (abs(b[:, 0] - 4.5) < 0.01), vectorized=True)
    refused(path, partial(mc.solve, midpoints(2, 6, measure=other), method="fractions"), "has changed")


def test_another_version_or_any_damage_is_refused(path, monkeypatch):
    watched(partial(JOBS["ece"], checkpoint=path), 5)
    whole = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(mc, "__version__", "9.9")
        refused(path, JOBS["ece"], "only that version")
    middle = len(whole) // 2
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in (60, middle)]
    for damaged in (*flipped, whole[:middle], b"My notes.\n"):
        path.write_bytes(damaged)
        refused(path, JOBS["ece"], "damaged")


@pytest.mark.parametrize("name", ["ece", "windows", "exact", "law"])
def test_a_full_disk_is_refused_before_the_work(path, monkeypatch, name):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10))
    with pytest.raises(mc.InputError, match="of disk"):
        watched(partial(JOBS[name], checkpoint=path), 1)


def test_a_second_run_is_refused_while_the_first_holds_the_file(path):
    job, refusals = partial(JOBS["ece"], checkpoint=path), []

    def run_again(amount):
        with listening(None), pytest.raises(mc.InputError, match="Another job is using") as refusal:
            job()
        refusals.append(refusal)

    with listening(lambda label, total: nullcontext(run_again)):
        result = job()
    assert result.to_dict() == JOBS["ece"]().to_dict()
    assert refusals
    assert not any(path.parent.iterdir())


def test_a_method_that_cannot_be_saved_gets_only_a_short_time(path):
    assert mc.solve(midpoints(2, 3), method="lp", exact=True, checkpoint=path).exact == Fraction(169, 432)
    with pytest.raises(mc.TooLargeError, match="--checkpoint cannot save"):
        mc.solve(midpoints(2, 13, adversary="oblivious"), checkpoint=path)


def test_the_commands_take_it(cli, path):
    watched(partial(JOBS["law"], checkpoint=path), 5)
    assert "another job" in cli("solve", "-N", 2, "-T", 3, "--checkpoint", path).err
    assert cli("limit", "-N", 2, "--gap", 0.05, "--checkpoint", path).status == 0
    assert not path.exists()
