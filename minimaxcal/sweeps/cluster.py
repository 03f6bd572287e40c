"""Joining a Dask cluster, or starting a local one."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError

try:
    import dask.config
    import distributed
    from dask.system import CPU_COUNT
except ImportError as error:
    raise InputError(
        'A cluster needs Dask. In a clone of minimaxcal, run `pip install ".[cluster]"` '
        "or `uv sync --extra cluster`; or leave out --workers and --scheduler."
    ) from error

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_BYTES_PER_WORKER = 300 * 10**6


class _WorkersDidNotStartError(InputError, SystemExit):
    """As a SystemExit too, it ends the script that lacks its guard with the message and no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.code = message


@contextmanager
def connected(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    """A client of the cluster at `scheduler`, or of a new local one that listens on loopback alone."""
    with ExitStack() as stack:
        cluster = scheduler
        if workers:
            stack.enter_context(_environment_restored())
            # A worker inside one long computation sends no heartbeat, and must not be taken for dead.
            stack.enter_context(dask.config.set({"distributed.scheduler.worker-ttl": None}))
            with _interrupt_postponed():
                cluster = stack.enter_context(_local_cluster(workers))
        # Dask logs a traceback for a lost scheduler, which is reported here in a sentence.
        log = logging.getLogger("distributed.client")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            if isinstance(cluster, str):  # a client that is given a malformed address cannot be closed
                distributed.comm.get_address_host_port(cluster)
            with warnings.catch_warnings():  # another Python gets a sentence, in place of Dask's table
                warnings.filterwarnings("ignore", r"(?s)Mismatched versions.*\| python ")
                client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r}. Give its address, as in tcp://HOST:8786."
            ) from error
        stack.callback(client.close)
        require_same_python("The scheduler", client.sync(client.scheduler.versions))
        yield client


def require_same_python(who: str, versions: Any) -> None:
    """`versions` is Dask's report. Code that is pickled for another Python hangs it, or crashes it."""
    theirs, ours = ".".join(versions["host"]["python"].split(".")[:2]), "{}.{}".format(*sys.version_info)
    if theirs != ours:
        raise InputError(
            f"{who} runs Python {theirs}, and this sweep runs {ours}. Use one Python on the whole cluster."
        )


def _local_cluster(workers: int) -> Any:
    Budget.of().require(f"{workers:,} workers", "Use fewer.", memory=workers * _BYTES_PER_WORKER)
    try:
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=max(CPU_COUNT // workers, 1),
            memory_limit=0,  # they share the machine's memory, so that one large game can have it all
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            preload=[__name__],
        )
    except RuntimeError as error:
        raise _WorkersDidNotStartError(
            "The workers did not start. Each of them imports your script, so call sweep under "
            '`if __name__ == "__main__":`, or leave out the workers.'
        ) from error


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask sets its workers' variables, such as OMP_NUM_THREADS, in the process that starts them."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _interrupt_postponed() -> Iterator[None]:
    """Hold Ctrl-C until the block ends. Processes that start inside it inherit the mask, and never get it."""
    if not hasattr(signal, "pthread_sigmask") or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    with ExitStack() as stack:
        # Another thread may take the signal in spite of this one's mask. It is then raised again at the end.
        last = stack.enter_context(ExitStack())
        handler = signal.signal(signal.SIGINT, lambda number, _: last.callback(signal.raise_signal, number))
        stack.callback(signal.signal, signal.SIGINT, handler or signal.SIG_DFL)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def dask_setup(worker: object) -> None:
    """Dask runs this in each local worker. Ctrl-C reaches them all, and is left to the sweep to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
