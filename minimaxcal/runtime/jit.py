"""Loads numba, and declares kernels. Import numba from here, so that its settings are checked first."""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from minimaxcal.core.budget import starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.core.libraries import loading
from minimaxcal.runtime.sources import sources_digest

__all__ = ["inlined", "kernel", "numba", "threads"]

if not re.fullmatch(r"\s*\+?0*[1-9]\d*\s*", _threads := os.environ.get("NUMBA_NUM_THREADS", "1")):
    raise InputError(f"NUMBA_NUM_THREADS must be a whole number of at least 1, not {_threads!r}. Unset it.")
with loading("numba"):
    import numba
    import numba.core.event
    import numba.extending
if numba.config.DISABLE_JIT:
    raise InputError("This game needs compiled kernels, and NUMBA_DISABLE_JIT turns them off. Unset it.")

# Without reference counts (_nrt), handing an array to a callee is free.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


_digest_of = cache(sources_digest)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, releasing the GIL. The cache is keyed on every source that the kernel uses."""
    if digest := _digest_of(Path(function.__code__.co_filename)):
        # numba watches the function's own file alone, but it names the cache's files after the function.
        function.__qualname__ += f"_{digest}"
        with suppress(RuntimeError, OSError):  # no cache folder is writable
            return _CachedKernel(function)
    return numba.njit(**_OPTIONS)(function)


def threads() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


class _CachedKernel:
    """numba runs whatever its cache files hold, so they must first match a checksum beside them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._compiled = function, numba.njit(cache=True, **_OPTIONS)(function)
        self._seal = Path(self._compiled.stats.cache_path, f"{function.__qualname__}.sha256")
        self._lock, self._is_open = threading.Lock(), False

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if not self._is_open:
            self._open()
        versions = len(self._compiled.overloads)
        try:
            returned = self._compiled(*arguments, **named)
        except OSError:  # no kernel raises this: the cache could not be read or written
            if len(self._compiled.overloads) == versions:
                self._compiled = numba.njit(**_OPTIONS)(self._function)
            return self._compiled(*arguments, **named)
        if len(self._compiled.overloads) > versions and self._compiled.stats.cache_misses:
            with self._lock, suppress(OSError):
                self._seal.write_bytes(self._checksum())
        return returned

    def _open(self) -> None:
        with self._lock:
            try:
                if not (
                    self._is_open or (self._seal.exists() and self._seal.read_bytes() == self._checksum())
                ):
                    for file in self._files():
                        file.unlink(missing_ok=True)
            except OSError:
                self._compiled = numba.njit(**_OPTIONS)(self._function)
            self._is_open = True

    def _files(self) -> list[Path]:
        return sorted(self._seal.parent.glob(f"*.{self._function.__qualname__}-*.nb[ic]"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(map(Path.read_bytes, self._files()))).digest()


class _Compiling(numba.core.event.Listener):  # type: ignore[misc]
    """Counts the time in which any thread compiles a kernel, or loads one, as start-up."""

    def __init__(self) -> None:
        self._waiting: list[object] = []
        self._open = ExitStack()

    def on_start(self, event: object) -> None:
        self._waiting.append(event)
        if self._waiting[0] is event:
            self._open.enter_context(starting_up())

    def on_end(self, event: object) -> None:
        self._waiting.pop()
        if not self._waiting:
            self._open.close()


numba.core.event.register("numba:compiler_lock", _Compiling())
