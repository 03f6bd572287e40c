"""What is sent to a worker. It unpickles anywhere, and says in a sentence why a worker cannot run it."""

import hashlib
import importlib
import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cloudpickle

from minimaxcal.core.errors import InputError
from minimaxcal.sweeps.request import Key, Limits, SweepRequest
from minimaxcal.sweeps.rows import Row, solve_row


class Jobs:
    """Jobs are nested functions, which are pickled whole, so that opening one imports nothing of ours."""

    def __init__(self, request: SweepRequest) -> None:
        def installed() -> str:
            """The version, and a hash of the sources, since clones at different commits share a version."""
            package = importlib.import_module("minimaxcal")
            sources = sorted(path.read_text("utf-8") for path in Path(package.__path__[0]).rglob("*.py"))
            digest = hashlib.sha256("".join(sources).encode()).hexdigest()
            version = getattr(package, "__version__", "0.1.0")  # the first release did not say
            return f"{version} (sources {digest[:8]})"

        self._request, self._installed, self._version = request, installed, installed()
        # The workers that are known to have this version.
        self.checked: set[str] = set()

    def job(self, address: str, key: Key, limits: Limits, threads: int) -> Callable[[], Row | str]:
        """A function that returns the row, or the reason why this worker cannot find it."""
        request = self._request.only(key.point)
        try:
            work = cloudpickle.dumps(partial(_solve_on_worker, request, key, limits, threads))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"Your game, measure or forecaster cannot be sent to a worker: {error}. "
                "Create that object inside your function, or leave out the cluster."
            ) from error
        installed, version, checked = self._installed, self._version, address in self.checked

        def run() -> "Row | str":  # in quotes, or the class would be pickled with it
            try:
                if not checked and (found := installed()) != version:
                    return (
                        f"The worker at {address} has minimaxcal {found}, and this sweep has {version}. "
                        "Install the same version on every worker, and restart them."
                    )
                row: Row = pickle.loads(work)()
            except ImportError as error:
                return (
                    f"The worker at {address} lacks a package ({error}). "
                    "Install minimaxcal, and whatever your own functions import, on every worker."
                )
            return row

        return run


def _solve_on_worker(request: SweepRequest, key: Key, limits: Limits, threads: int) -> Row:
    from numba import config

    # The compiled pass sizes its own pool by this setting, which by default counts every core of the host.
    usual = config.NUMBA_NUM_THREADS
    config.NUMBA_NUM_THREADS = min(threads, usual)
    try:
        return solve_row(request, key, limits, request.made)
    finally:
        config.NUMBA_NUM_THREADS = usual
