"""Checkpoints: a long job's progress in one file, so that the same job run again goes on where it stopped.

A public call opens `checkpointing`. Inside it, a loop that can run for minutes is a `Stage`::

    stage = Stage("what it computes", size=table.nbytes)
    saved = stage.resumed()                     # {} on a first run
    for t in range(saved.get("t", 0), rounds):
        ...
        stage.offer(lambda: {"t": t + 1, "table": table})

The job starts from the top each time. `Stage.keep` and `remembered` let it skip what it has finished.
With no checkpoint open, none of these does anything.
"""

import json
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from minimaxcal.core.budget import Budget, starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.core.quantities import size_text
from minimaxcal.files.writing import FileKind, PathLike, locked, require_writable, temporary

# Its values are NumPy arrays, or anything that JSON holds.
State = dict[str, Any]
_Value = TypeVar("_Value")

SECONDS_BETWEEN_SAVES = 15.0
SAVES_IN_A_LONG_JOB = 35
# However short the limit on time, a run saves this often, so that the next gets further.
_SAVES_IN_A_RUN = 4
# A state that is costly to save waits this many times as long, in the hope of a cheaper one.
_COSTLY_DELAY = 1.4
_MOST_LOST_SECONDS = 30
_INDEX = "index.json"

_open: ContextVar["_Checkpoint | None"] = ContextVar("checkpoint", default=None)


class _Checkpoint:
    """The file is a zip archive, whose checksums show damage. It holds data only, and nothing that runs."""

    def __init__(self, path: PathLike, job: str) -> None:
        self.name, self.path = path, Path(path).resolve()
        # With one name for every write, a kill leaves no scratch that the next run does not take over.
        self.scratch = self.path.with_name(f".{self.path.name}.minimaxcal-part")
        self.header = {"minimaxcal": import_module("minimaxcal").__version__, "job": job}
        self.finished: dict[str, State] = {}
        self.running: dict[str, State] = {}
        self._earlier_seconds = 0.0
        if self.path.exists() and self.path.stat().st_size:
            with starting_up():  # the arrays become the pass's own, whose estimate counts them
                self._read()
        self._opened = self._saved = time.monotonic()
        self._longest_interval = Budget.of().seconds / _SAVES_IN_A_RUN
        self.finished_on_disk, self.is_kept = len(self.finished), False

    @property
    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._opened

    def is_due(self, job_seconds: float, delay: float) -> bool:
        interval = max(SECONDS_BETWEEN_SAVES, max(self._seconds, job_seconds) / SAVES_IN_A_LONG_JOB)
        return time.monotonic() - self._saved >= delay * min(interval, self._longest_interval)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"Cannot resume from {self.name}: {cause}. Give another file, or delete this one.")

    def require_room(self, size: float) -> None:
        """The last checkpoint stays until the next is whole, so there must be room for two."""
        import numpy as np

        kept = [value for state in self.finished.values() for value in state.values()]
        needed = 2 * (size + sum(value.nbytes for value in kept if isinstance(value, np.ndarray)))
        ours = sum(file.stat().st_size for file in (self.path, self.scratch) if file.exists())
        if needed > (free := shutil.disk_usage(self.path.parent).free + ours):
            raise InputError(
                f"The checkpoint {self.name} would need about {size_text(needed)} of disk, and "
                f"{size_text(free)} is free. Put it on another disk, or make room."
            )

    def save(self, running: dict[str, State]) -> None:
        import numpy as np

        arrays: list[Any] = []

        def numbered(array: Any) -> State:
            arrays.append(array)
            return {"array in the archive": len(arrays) - 1}

        self.running = {}  # a stage that was saved and is not this one is no longer part of the plan
        index = self.header | {"seconds": self._seconds, "finished": self.finished, "running": running}
        try:
            with temporary(self.scratch), self.scratch.open("wb") as file:
                with zipfile.ZipFile(file, "w") as archive:
                    archive.writestr(_INDEX, json.dumps(index, default=numbered))
                    for number, array in enumerate(arrays):
                        with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                            np.lib.format.write_array(member, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                self.scratch.replace(self.path)
        except OSError as error:
            raise InputError(
                f"Cannot write the checkpoint {self.name}: {error.strerror}. Any earlier one is whole, so "
                "make room and run the command again."
            ) from error
        self._saved, self.finished_on_disk = time.monotonic(), len(self.finished)

    def _read(self) -> None:
        import numpy as np

        def loaded(entry: State) -> Any:
            if "array in the archive" not in entry:
                return entry
            with archive.open(f"{entry['array in the archive']}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        try:
            with zipfile.ZipFile(self.path) as archive:
                text = archive.read(_INDEX)
                version, job = (json.loads(text)[key] for key in self.header)
                if version != self.header["minimaxcal"]:
                    raise self.refusal(f"minimaxcal {version} wrote it, and only that version can go on")
                if job != self.header["job"]:
                    raise self.refusal(f"it belongs to another job ({job})")
                if archive.testzip():
                    raise self.refusal("it is damaged")
                index = json.loads(text, object_hook=loaded)
                self.finished, self.running = index["finished"], index["running"]
                self._earlier_seconds = index["seconds"]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # what a damaged archive raises depends on the byte that was hit
            raise self.refusal("it is damaged, or is not a checkpoint") from error


@contextmanager
def checkpointing(path: PathLike | None, job: Callable[[], str]) -> Iterator[None]:
    """Keep the block's progress in `path`, until the job is done. `job()` says what is asked."""
    if path is None:
        with _using(None):  # a call within another's block must not save to that one's file
            yield
        return
    require_writable(path, FileKind("checkpoint"), overwrite=True)  # reading checks what is there
    with locked(path, "job"):
        checkpoint = _Checkpoint(path, job())
        with _using(checkpoint):
            yield
        if not checkpoint.is_kept:
            checkpoint.path.unlink(missing_ok=True)
        elif len(checkpoint.finished) > checkpoint.finished_on_disk or not checkpoint.path.exists():
            checkpoint.save({})
        checkpoint.scratch.unlink(missing_ok=True)


@contextmanager
def _using(checkpoint: _Checkpoint | None) -> Iterator[None]:
    token = _open.set(checkpoint)
    try:
        yield
    finally:
        _open.reset(token)


def is_checkpointing() -> bool:
    return _open.get() is not None


def going_on(budget: Budget) -> Budget:
    """The budget for work that narrows a bracket, and that a checkpoint lets later runs finish."""
    return replace(budget, goes_on=is_checkpointing())


def keep_checkpoint() -> tuple[str, ...]:
    """The limits have cut the job short, so its checkpoint stays. Return the note that says so, if any."""
    if (checkpoint := _open.get()) is None:
        return ()
    checkpoint.is_kept = True
    return (f"The checkpoint {checkpoint.name} is kept: the same command can go on from it.",)


def without_saving(budget: Budget) -> Budget:
    """The budget for work that has no `Stage`: no longer than a kill may cost, if a checkpoint is open."""
    if not is_checkpointing():
        return budget
    budget = replace(budget, goes_on=False)
    return budget.shortened(_MOST_LOST_SECONDS, "the limit for a method that --checkpoint cannot save")


def require_room(size: float) -> None:
    """Refuse now a job whose checkpoints of `size` bytes would not fit on the disk."""
    if checkpoint := _open.get():
        checkpoint.require_room(size)


class Stage:
    """A long loop. Within a job, `key` tells it from every other; None turns saving off.

    `size` is about the most bytes that it saves, and `seconds` how long it should take.
    """

    def __init__(self, key: str | None, size: float = 0, seconds: float = 0) -> None:
        self._checkpoint, self._key, self._seconds = None if key is None else _open.get(), key or "", seconds
        if self._checkpoint and size and key not in self._checkpoint.finished:
            self._checkpoint.require_room(size)

    def resumed(self) -> State:
        """What an earlier run last offered or kept, or else nothing."""
        if not self._checkpoint:
            return {}
        return self._checkpoint.finished.get(self._key) or self._checkpoint.running.pop(self._key, {})

    def offer(self, state: Callable[[], State], *, costly: bool = False) -> None:
        """Save the state if a save is due. It is cheap enough to call many times a second."""
        # Estimates can be high, and a save that comes late loses work.
        if self._checkpoint and self._checkpoint.is_due(self._seconds / 2, _COSTLY_DELAY if costly else 1):
            self._checkpoint.save({self._key: state()})

    def keep(self, state: Callable[[], State]) -> None:
        """The stage is finished. Every later save holds this state too, so it must not change."""
        if self._checkpoint:
            self._checkpoint.finished[self._key] = state()


def remembered(key: str, compute: Callable[[], _Value]) -> _Value:
    """What `compute()` gave in an earlier run, or else gives now. JSON must hold it; None is not kept."""
    stage = Stage(key)
    state = stage.resumed() or {"value": compute()}
    if state["value"] is not None:
        stage.keep(lambda: state)
    value: _Value = state["value"]
    return value


def require_unchanged(key: str, value: object, what: str) -> None:
    """Refuse the checkpoint if an earlier run had another `value`."""
    if (checkpoint := _open.get()) and remembered(key, lambda: value) != value:
        raise checkpoint.refusal(f"it belongs to another job, since {what} has changed")
