import logging
import math
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, nullcontext
from unittest import mock

import pandas as pd
import psutil
import pytest

import minimaxcal as mc
from minimaxcal import sweeps
from minimaxcal.core.progress import listening
from minimaxcal.sweeps.scheduling import Claim, Placement, Worker

distributed = pytest.importorskip("distributed")

FIGURES = ["N", "T", "value", "lower", "upper", "exact", "status"]


@pytest.fixture(scope="module")
def scheduler():
    # Dask sets thread limits in the environment of the process that starts its workers.
    with (
        mock.patch.dict(os.environ),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="2GB",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster.scheduler_address


def test_games_share_a_host_by_their_estimates():
    placement = Placement({"a": Worker("here", 0, 1), "b": Worker("here", 0, 1)}, None, 100)
    small, large = placement.claim(1, []), placement.claim(80, [])
    assert (small.memory, large.memory, placement.claim(math.inf, []).memory) == (50, 80, 100)
    assert placement.claim(80, [small]) is None
    assert placement.claim(10, [large]).memory == 20
    assert placement.claim(1, [small, placement.claim(1, [small])]) is None


def test_a_large_game_waits_for_a_large_worker():
    workers = {"small": Worker("x", 1000, 1), "large": Worker("y", 10_000, 1)}
    placement = Placement(workers, None, 1)
    assert placement.claim(500, []) == Claim("small", "x", 700)
    assert placement.claim(5000, []) == Claim("large", "y", 7000)
    assert placement.claim(5000, [Claim("large", "y", 7000)]) is None
    assert Placement(workers, 2000, 1).most == 2000


def test_a_local_cluster_listens_on_loopback_and_agrees_with_one_process(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    addresses, environment = set(), dict(os.environ)

    def look(amount):
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            addresses.update(link.laddr.ip for link in process.net_connections() if link.status == "LISTEN")

    def foster_if_ctrl_c_is_left_to_the_sweep(game):
        return signal.getsignal(signal.SIGINT) == signal.SIG_IGN and "foster"

    quantity = {"value": "value", "mine": foster_if_ctrl_c_is_left_to_the_sweep}
    with listening(lambda label, total: nullcontext(look)):
        frame = mc.sweep(2, "1:4", exact=True, quantity=quantity, workers=2, out=tmp_path / "values.csv")
    assert addresses == {"127.0.0.1"}
    assert os.environ == environment
    assert frame[FIGURES].equals(mc.sweep(2, "1:4", exact=True, quantity=["value", "foster"])[FIGURES])
    assert pd.read_csv(tmp_path / "values.csv")["status"].tolist() == ["solved"] * 8


def test_a_worker_uses_no_more_threads_than_it_has(scheduler):
    def threads(biases):
        import numba

        return numba.config.NUMBA_NUM_THREADS

    assert mc.sweep(1, 1, measure=threads, exact=True, scheduler=scheduler)["exact"][0] == 1


def test_users_forecasters_run_on_a_cluster(scheduler):
    quantity = {"value": "value", "constant": lambda game: lambda history: (1, 0)}
    frame = mc.sweep(2, "1:2", quantity=quantity, scheduler=scheduler)
    assert frame["value"].tolist() == [1 / 2, 3 / 4, 5 / 12, 3 / 4]
    lock = threading.Lock()
    with pytest.raises(mc.InputError, match="cannot be sent"):
        mc.sweep(2, 1, quantity={"mine": lambda game: lock}, scheduler=scheduler)


def test_own_games_run_on_a_cluster_and_resume_without_it(scheduler, out):
    def make(T):
        return mc.experts_game(2 if T < 4 else 99, T)

    frame = mc.sweep(game=make, over={"T": [1, 3, 4]}, out=out, scheduler=scheduler)
    assert frame["value"][:2].tolist() == [1 / 2, 1 / 4] and frame["status"][2] == "refused"
    assert mc.sweep(game=make, over={"T": [1, 3]}, out=out, max_memory=1)["value"].tolist() == [1 / 2, 1 / 4]


@pytest.fixture
def client(scheduler):
    with distributed.Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


def test_a_paused_worker_is_passed_over_and_a_paused_cluster_stops_the_sweep(client, scheduler, monkeypatch):
    def pause_above(share, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = share
        dask_worker.memory_manager._maybe_pause_or_unpause(dask_worker, psutil.Process().memory_info().rss)

    monkeypatch.setattr("minimaxcal.sweeps.scheduling._SHORTEST_PAUSE_SECONDS", 0.1)
    monkeypatch.setattr("minimaxcal.sweeps.scheduling._WAIT_FOR_PAUSED_SECONDS", 0.2)
    try:
        client.run(pause_above, 0.001, workers=[min(client.nthreads())])
        assert mc.sweep(2, "1:4", exact=True, scheduler=scheduler)["status"].tolist() == ["solved"] * 4
        client.run(pause_above, 0.001)
        with pytest.raises(mc.MinimaxcalError, match="Every worker has paused"):
            mc.sweep(2, 1, scheduler=scheduler)
    finally:
        client.run(pause_above, 0.8)


def test_a_worker_with_another_version_or_none_is_named(client, scheduler, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(mc, "__version__", "99", raising=False)
        with pytest.raises(mc.InputError, match=r"worker at tcp.* this sweep has 99"):
            mc.sweep(2, 1, scheduler=scheduler)

    def hide(dask_worker):
        dask_worker.hidden = sys.modules.get("minimaxcal") or __import__("minimaxcal")
        sys.modules["minimaxcal"] = None

    client.run(hide)
    try:
        with pytest.raises(mc.InputError, match="Install minimaxcal"):
            mc.sweep(2, 1, scheduler=scheduler)
    finally:
        client.run(lambda dask_worker: sys.modules.update(minimaxcal=dask_worker.hidden))


@pytest.mark.parametrize("who", ["scheduler", "worker"])
def test_a_cluster_that_runs_another_python_is_refused(client, scheduler, who):
    def claim_python(version, dask_worker=None, dask_scheduler=None):
        server = dask_worker or dask_scheduler
        server.handlers["versions"] = (lambda: {"host": {"python": version}}) if version else server.versions

    run = client.run if who == "worker" else client.run_on_scheduler
    run(claim_python, "3.99.1.final.0")
    try:
        with pytest.raises(mc.InputError, match=rf"The {who} .*runs Python 3\.99, and this sweep runs 3\."):
            mc.sweep(2, 1, scheduler=scheduler)
    finally:
        run(claim_python, None)


def test_a_script_without_its_guard_gets_one_sentence(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import minimaxcal as mc\nmc.sweep(2, 1, workers=1, out='values.csv')")
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert '__name__ == "__main__"' in run.stderr


def test_ctrl_c_waits_until_the_cluster_has_started_and_then_closes_it(monkeypatch):
    events = []

    @contextmanager
    def starting(**options):
        os.kill(os.getpid(), signal.SIGINT)
        events.append(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
        try:
            yield
        finally:
            events.append("closed")

    monkeypatch.setattr(distributed, "LocalCluster", starting)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        mc.sweep(2, 1, workers=1)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    assert events == [True, "closed"]


def test_a_worker_killed_in_mid_game_loses_nothing(scheduler, tmp_path):
    alive, tester = tmp_path / "alive", os.getpid()
    alive.touch()

    def ece_that_kills_one_worker(biases, counts):
        if sum(counts) == 3 and os.getpid() != tester and alive.exists():
            alive.unlink()
            psutil.Process().kill()
        return sum(map(abs, biases))

    frame = mc.sweep(2, "1:6", measure=ece_that_kills_one_worker, exact=True, scheduler=scheduler)
    assert not alive.exists()
    assert frame[FIGURES].equals(mc.sweep(2, "1:6", exact=True)[FIGURES])


def test_a_game_that_kills_every_worker_is_a_row(scheduler, monkeypatch):
    monkeypatch.setattr("minimaxcal.sweeps.scheduling._MOST_DEATHS", 2)
    tester = os.getpid()

    def deadly(biases, counts):
        if sum(counts) == 2 and os.getpid() != tester:
            psutil.Process().kill()
        return 0

    row = mc.sweep(2, 2, measure=deadly, exact=True, scheduler=scheduler).iloc[0]
    assert row["status"] == "failed" and "died" in row["note"]


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("minimaxcal.sweeps.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(mc.InputError, match="No Dask scheduler answers"):
            mc.sweep(2, 1, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("address", ["pigeon://127.0.0.1:1", "tcp://127.0.0.1:port", "tcp://127.0.0.1"])
def test_a_malformed_address(address):
    with pytest.raises(mc.InputError, match="Give its address"):
        mc.sweep(2, 1, scheduler=address)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "minimaxcal.sweeps.cluster", raising=False)
    monkeypatch.delattr(sweeps, "cluster", raising=False)
    with pytest.raises(mc.InputError, match=r'pip install "\.\[cluster\]"'):
        mc.sweep(2, 1, workers=2)
