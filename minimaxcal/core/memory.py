"""How much memory this process holds, and how much more it may take."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _GroupFiles(NamedTuple):
    limits: tuple[str, ...]
    usage: str
    # The counters in memory.stat of what can be reclaimed.
    cache: tuple[str, ...]


_VERSION_1 = _GroupFiles(
    ("memory.limit_in_bytes",), "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")
)
# Past memory.high, a group is throttled almost to a halt.
_VERSION_2 = _GroupFiles(("memory.max", "memory.high"), "memory.current", ("inactive_file", "active_file"))


def resident() -> int:
    return int(_process(os.getpid()).memory_info().rss)


def free_memory() -> int:
    """The least of what the machine, the process's control groups and `ulimit -v` leave."""
    free = min(int(psutil.virtual_memory().available), free_addresses())
    return max(min([free, *_free_in_groups()]), 1)


def free_addresses() -> int:
    """What `ulimit -v` leaves. Libraries and threads take far more of this than of memory."""
    if sys.platform == "linux":
        process = _process(os.getpid())
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return int(limit - process.memory_info().vms)
    return sys.maxsize


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work that keeps millions of small objects, which Python would search for cycles again and again."""
    usual = gc.get_threshold()[0]
    # 0 means that the user has turned collection off. A threshold that is raised already is another call's.
    if raised := 0 < usual < OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(usual)


@cache
def _process(pid: int) -> Any:
    return psutil.Process(pid)


def _free_in_groups() -> Iterator[int]:
    """Slurm and systemd set the limit on a nested group, so every group above this process counts."""
    lines = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.is_file() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 has a tree for each controller, and version 2 one for all.
        names, own = _VERSION_1 if controllers else _VERSION_2, Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = _CGROUP_ROOT / controllers / group
            for limit in names.limits:
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((folder / limit).read_text()) - _used(folder, names)


def _used(folder: Path, names: _GroupFiles) -> int:
    """What all the group's processes hold, less the cache of files that the kernel would give up."""
    used = resident()  # where a sandbox shows the limit alone
    with suppress(OSError, ValueError):
        used = int((folder / names.usage).read_text())
        counters = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        used -= sum(int(counters.get(name, 0)) for name in names.cache)
    return max(used, 0)
