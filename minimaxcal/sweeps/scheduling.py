"""Which worker of a Dask cluster takes each game, and with how much memory. Each has one at a time."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import distributed

from minimaxcal.core.budget import DEFAULT_SECONDS, Budget, spending
from minimaxcal.core.errors import InputError, SolverError, TooLargeError
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.solvers.dispatch import estimate
from minimaxcal.solvers.named import backup_of
from minimaxcal.solvers.question import Question
from minimaxcal.sweeps.cluster import require_same_python
from minimaxcal.sweeps.parameters import Point
from minimaxcal.sweeps.request import MINIMAX_NAMES, Key, Limits, SweepRequest
from minimaxcal.sweeps.rows import FAILED, REFUSED, WIDE, Row
from minimaxcal.sweeps.worker_jobs import Jobs

_WAIT_FOR_WORKERS_SECONDS = 120
_WAIT_FOR_PAUSED_SECONDS = 20
# A worker reports what it runs about twice a second, so a shorter pause may be old news.
_SHORTEST_PAUSE_SECONDS = 2
_POLL_SECONDS = 0.5
_FETCH_SECONDS = 10
_MOST_DEATHS = 3
_ESTIMATE_MARGIN = 1.25
# Dask pauses a worker at 80% of its limit, and the interpreter needs some of that.
_USABLE_SHARE = 0.7
_RESUME = "Run the sweep again to resume it."


class Worker(NamedTuple):
    host: str
    memory_limit: int  # 0 if it has none
    threads: int


class Claim(NamedTuple):
    """The memory that a running game may use, and where."""

    address: str
    host: str
    memory: int


class Placement:
    """The workers on one host share `max_memory`, or `default_memory` if they have no limits of their own."""

    def __init__(self, workers: Mapping[str, Worker], max_memory: int | None, default_memory: int) -> None:
        self._workers = workers
        hosts: dict[str, list[int]] = {}
        for worker in workers.values():
            hosts.setdefault(worker.host, []).append(int(_USABLE_SHARE * worker.memory_limit))
        pools = {host: sum(limits) if all(limits) else default_memory for host, limits in hosts.items()}
        self._pools = {host: min(pool, max_memory or pool) for host, pool in pools.items()}
        self._shares = {host: max(pool // len(hosts[host]), 1) for host, pool in self._pools.items()}
        self._ceilings = {
            address: min(self._pools[host], int(_USABLE_SHARE * limit) or self._pools[host])
            for address, (host, limit, _) in workers.items()
        }

    @property
    def most(self) -> int:
        """The most memory that any one game can have."""
        return max(self._ceilings.values(), default=0)

    def claim(self, need: float, running: Iterable[Claim]) -> Claim | None:
        """The smallest idle worker with room for `need` bytes, or with the most there is; None to wait."""
        claims, needed = list(running), int(min(need, self.most))
        busy = {claim.address for claim in claims}
        for address in sorted(self._workers.keys() - busy, key=self._ceilings.__getitem__):
            host = self._workers[address].host
            free = self._pools[host] - sum(claim.memory for claim in claims if claim.host == host)
            room = min(free, self._ceilings[address])
            if max(needed, 1) <= room:
                return Claim(address, host, min(max(needed, self._shares[host]), room))
        return None


class Dispatcher:
    """Hands each game's row to `save` as it arrives.

    Games are pinned to workers, and it is this class that moves those of a dead or paused one. Dask
    would move them without regard to their memory, and would strand them if every worker died at once.
    """

    def __init__(
        self, client: Any, request: SweepRequest, limits: Limits, save: Callable[[Row], None]
    ) -> None:
        self._client, self._request, self._limits, self._save = client, request, limits, save
        self._jobs, self._roster = Jobs(request), _Roster(client)
        self._default_memory = Budget.of().memory
        self._waiting: deque[tuple[float, Key]] = deque()
        self._running: dict[Any, tuple[Key, Claim]] = {}
        self._first_attempts: dict[Key, Row] = {}
        self._deaths: Counter[Key] = Counter()
        self._arrived = threading.Event()

    def solve(self, keys: list[Key]) -> None:
        make = lru_cache(maxsize=1)(self._request.game)
        self._waiting.extend(sorted((_need(self._request, key, self._limits, make), key) for key in keys))
        while self._waiting or self._running:
            workers = self._roster.available()
            placement = Placement(workers, self._limits.memory, self._default_memory)
            self._arrived.clear()
            for future, (key, claim) in list(self._running.items()):
                row = _fetch(future) if future.done() else None
                if row is not None:
                    self._jobs.checked.add(claim.address)
                    self._finish(row, had_most=claim.memory >= placement.most)
                elif claim.address not in workers:
                    future.cancel()
                    self._recover(key, claim)
                else:
                    continue
                del self._running[future]
            self._start_games(workers, placement)
            if self._waiting or self._running:
                self._arrived.wait(_POLL_SECONDS)  # on a timeout, look for workers that came or went

    def _start_games(self, workers: dict[str, Worker], placement: Placement) -> None:
        while self._waiting:
            claim = placement.claim(self._waiting[0][0], (held for _, held in self._running.values()))
            if claim is None:
                return
            if claim.address not in self._jobs.checked:
                self._roster.check_python(claim.address)
            _, key = self._waiting.popleft()
            granted, threads = self._limits._replace(memory=claim.memory), workers[claim.address].threads
            job = self._jobs.job(claim.address, key, granted, threads)
            future = self._client.submit(job, workers=[claim.address], pure=False)
            future.add_done_callback(lambda _: self._arrived.set())
            self._running[future] = key, claim

    def _finish(self, row: Row, *, had_most: bool) -> None:
        row = replace(row, limits=self._limits)
        in_time = row.seconds < 0.9 * (self._limits.seconds or DEFAULT_SECONDS)
        if row.status in (REFUSED, WIDE) and in_time and not had_most and row.key not in self._first_attempts:
            # The estimate may have been too low, so the game gets all the memory before it is given up.
            self._first_attempts[row.key] = row
            self._waiting.append((math.inf, row.key))
        else:
            self._save(row.or_better(self._first_attempts.get(row.key)))

    def _recover(self, key: Key, claim: Claim) -> None:
        self._deaths[key] += claim.address not in self._roster.paused
        if self._deaths[key] < _MOST_DEATHS:
            self._waiting.appendleft((claim.memory, key))
        else:
            note = "Each worker that took this game died. Set --max-memory lower, or use fewer workers."
            self._finish(Row(key, FAILED, note, self._limits), had_most=True)


class _Roster:
    """The workers that can take a game. Dask pauses one that is short of memory, and it then starts none."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._last_available = time.monotonic()
        # Since when each worker has been paused with nothing running.
        self.paused: dict[str, float] = {}

    def available(self) -> dict[str, Worker]:
        """Raises if there has been none for too long."""
        listed, now = self._ask("identity")["workers"], time.monotonic()
        self.paused = {
            address: self.paused.get(address, now)
            for address, info in listed.items()
            if info["status"] == "paused" and not info["metrics"].get("task_counts", {}).get("executing")
        }
        found = {
            address: Worker(info["host"], info["memory_limit"] or 0, info["nthreads"])
            for address, info in listed.items()
            if now - self.paused.get(address, now) < _SHORTEST_PAUSE_SECONDS
        }
        if found:
            self._last_available = now
        elif listed and now - max(self._last_available, *self.paused.values()) > _WAIT_FOR_PAUSED_SECONDS:
            raise SolverError(
                "Every worker has paused, because its memory is nearly full. "
                f"Restart the workers, or give them a higher --memory-limit. {_RESUME}"
            )
        elif now - self._last_available > _WAIT_FOR_WORKERS_SECONDS:
            raise SolverError(f"The cluster has had no worker for two minutes. Start one. {_RESUME}")
        return found

    def check_python(self, address: str) -> None:
        """Dask's own message carries no code, so any Python can answer it. A dead worker gives no answer."""
        answers = self._ask("broadcast", msg={"op": "versions"}, workers=[address], on_error="ignore")
        for versions in answers.values():
            require_same_python(f"The worker at {address}", versions)

    def _ask(self, request: str, **arguments: Any) -> Any:
        try:
            if self._client.status != "running":
                raise ConnectionError
            return self._client.sync(getattr(self._client.scheduler, request), **arguments)
        except OSError as error:
            raise SolverError(f"The connection to the Dask scheduler was lost. {_RESUME}") from error


def _need(request: SweepRequest, key: Key, limits: Limits, make: Callable[[Point], object]) -> float:
    """The bytes to set aside. Without an estimate, a game starts with an equal share of its machine."""
    subject = request.quantities[key.quantity]
    precision: dict[str, Any] = {"exact": request.exact, "tolerance": request.tolerance}
    try:
        with spending(*limits):
            game = make(key.point)
        if not isinstance(game, DynamicGame):  # the linear program has no estimate
            return 0
        game = afresh(game)
        if subject in MINIMAX_NAMES:
            question = Question(game, method=request.method, **precision)
        elif backup := backup_of(game, subject):
            question = Question(game, backup, **precision)
        else:  # an estimate would need the forecaster, whose building is the worker's job
            return 0
        memory, _ = estimate(question)
        return _ESTIMATE_MARGIN * memory
    except (TooLargeError, OverflowError):
        return math.inf


def _fetch(future: Any) -> Row | None:
    """None if the worker died, or did not hand the row over in time."""
    gather = partial(future.client.gather, future, asynchronous=True)
    try:
        row: Row | str = future.client.sync(gather, callback_timeout=_FETCH_SECONDS)
    except (distributed.KilledWorker, TimeoutError):
        return None
    except CancelledError as error:
        raise SolverError(f"The cluster cancelled the sweep. {_RESUME}") from error
    if isinstance(row, str):
        raise InputError(row)
    return row
