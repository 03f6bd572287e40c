"""One deadline and one memory limit for each call, and the refusal when it would need more."""

import math
import numbers
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.memory import free_memory, resident
from minimaxcal.core.quantities import duration_text, read_size, size_text
from minimaxcal.core.users_code import StoppedError

DEFAULT_SECONDS = 3600.0
_USABLE_SHARE = 0.8
_SECONDS_BETWEEN_MEMORY_CHECKS = 0.005
# The allocator's own growth up to this size is not counted as something that a call holds.
_NOISE_BYTES = 2 * 10**7

_open_call: ContextVar["Budget | None"] = ContextVar("open_call", default=None)
# The seconds and bytes that loading libraries and compiling kernels have taken. No budget pays for them.
_start_up = {"seconds": 0.0, "bytes": 0.0}


def _now() -> float:
    return time.monotonic() - _start_up["seconds"]


def _held() -> float:
    return resident() - _start_up["bytes"]


class Cost(NamedTuple):
    """What a job expects to need: bytes, and seconds on two cores."""

    memory: float = 0
    seconds: float = 0
    states: float = 0
    # False for a guess, which refuses nothing. Such a job watches its budget while it runs.
    is_reliable: bool = True
    # What stands in the way whatever the limits, such as "would round by more than 1e-10 in all".
    obstacle: str = ""
    # The share of the bytes and seconds that is known to be needed. The rest is extrapolated.
    sure_share: float = 1

    @property
    def at_least(self) -> "Cost":
        return self._replace(memory=self.memory * self.sure_share, seconds=self.seconds * self.sure_share)


@dataclass
class Budget:
    """Bytes and seconds that a job may use, counted from the budget's creation."""

    memory: int
    seconds: float = DEFAULT_SECONDS
    # Whether the user chose `seconds`.
    timed: bool = False
    # What messages call the limit on time.
    limit: str = "the limit (--max-seconds)"
    # True if a later run can go on from a checkpoint. Work may then be begun that this run will not finish.
    goes_on: bool = False
    _started: float = field(default_factory=_now, repr=False)
    _held_at_start: float = field(default_factory=_held, repr=False)
    _next_memory_check: float = field(default=-math.inf, repr=False)

    @classmethod
    def of(cls, max_memory: int | str | None = None, max_seconds: float | None = None) -> "Budget":
        """The budget for a user's options. It never exceeds the free memory, or the open call's limits."""
        if not (max_seconds is None or (isinstance(max_seconds, numbers.Real) and float(max_seconds) > 0)):
            raise InputError(f"max_seconds must be a positive number, not {max_seconds!r}.")
        memory = int(_USABLE_SHARE * free_memory())
        if max_memory is not None:
            memory = min(memory, read_size(max_memory))
        own = cls(memory) if max_seconds is None else cls(memory, float(max_seconds), timed=True)
        if (call := _open_call.get()) is None:
            return own
        tighter = own if own.timed and (own.seconds < call.seconds_left or not call.timed) else call
        return replace(tighter, memory=min(memory, call.memory_left), _held_at_start=own._held_at_start)

    def renewed(self) -> "Budget":
        """For work that is done on demand: what the open call has left, or else the same limits afresh."""
        if call := _open_call.get():
            return replace(call, memory=call.memory_left, _held_at_start=_held())
        return replace(Budget.of(self.memory, self.seconds), timed=self.timed)

    def shortened(self, seconds: float, limit: str) -> "Budget":
        """This budget, ending `seconds` from now if that is sooner. Messages call that end `limit`."""
        if seconds >= self.seconds_left:
            return self
        return replace(self, seconds=seconds, limit=limit, _started=_now())

    @property
    def seconds_left(self) -> float:
        return self.seconds - (_now() - self._started)

    @property
    def memory_left(self) -> int:
        used = _held() - self._held_at_start
        return self.memory if used < _NOISE_BYTES else max(int(self.memory - used), 1)

    def allows(self, *, memory: float = 0, seconds: float = 0) -> bool:
        return memory <= self.memory and (seconds <= max(self.seconds_left, 0) or self._has_later_runs)

    @property
    def _has_later_runs(self) -> bool:
        return self.goes_on and self.seconds_left > 0

    def require(self, job: str, remedy: str, *, memory: float = 0, seconds: float = 0) -> None:
        """Refuse `job` if its estimated needs are past the budget. `remedy` is a whole sentence."""
        if memory > self.memory:
            raise TooLargeError(
                f"{job} would need about {size_text(memory)} of memory, "
                f"and {size_text(self.memory)} is available. {remedy}"
            )
        if seconds > max(left := self.seconds_left, 0) and not self._has_later_runs:
            if seconds > self.seconds:
                needed = f"{duration_text(seconds)}, and {self.limit} is {duration_text(self.seconds)}"
            else:
                self._require_time(job, remedy)
                needed = f"{duration_text(seconds)} more, and {duration_text(left)} is left of {self.limit}"
            raise TooLargeError(f"{job} would take about {needed}. {remedy}")

    def check(self, job: str, remedy: str) -> None:
        """Stop running work that has used up the budget. It is cheap enough for an inner loop."""
        if (now := _now()) >= self._next_memory_check:
            self._require_time(job, remedy)
            if _held() - self._held_at_start > max(self.memory, _NOISE_BYTES):
                raise TooLargeError(f"{job} needs more than the {size_text(self.memory)} available. {remedy}")
            self._next_memory_check = now + _SECONDS_BETWEEN_MEMORY_CHECKS

    def _require_time(self, job: str, remedy: str) -> None:
        if self.seconds_left < 0:
            raise TooLargeError(
                f"{job} did not finish within {self.limit} of {duration_text(self.seconds)}. {remedy}"
            )


def spending(
    max_memory: int | str | None = None, max_seconds: float | None = None
) -> AbstractContextManager[Budget]:
    """Open a public call. Whatever is built inside the block spends from the budget that it yields."""
    return spending_from(Budget.of(max_memory, max_seconds))


class spending_from(AbstractContextManager[Budget]):
    """This is no generator, since one cannot raise the user's `StopIteration`."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def __enter__(self) -> Budget:
        self._token = _open_call.set(self._budget)
        return self._budget

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _open_call.reset(self._token)
        if isinstance(error, StoppedError) and error.__cause__ and not _open_call.get():
            raise error.__cause__ from None


def check_budget(job: str = "The work", remedy: str = "Choose a smaller game, or raise the limit.") -> None:
    """`check` the open call's budget, if there is one: for loops that are handed none."""
    if call := _open_call.get():
        call.check(job, remedy)


@contextmanager
def starting_up() -> Iterator[None]:
    """Load a library or compile a kernel, at no cost to any budget."""
    now, held = _now(), _held()
    try:
        yield
    finally:
        _start_up["seconds"] += _now() - now
        _start_up["bytes"] += _held() - held
