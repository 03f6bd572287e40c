"""Loads numba, and declares kernels. Import numba from here, so that its settings are checked first."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from minimaxcal.core.budget import starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.core.libraries import loading

__all__ = ["inlined", "kernel", "numba", "threads"]

_PACKAGE_FOLDER = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from minimaxcal([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

if not re.fullmatch(r"\s*\+?0*[1-9]\d*\s*", _threads := os.environ.get("NUMBA_NUM_THREADS", "1")):
    raise InputError(f"NUMBA_NUM_THREADS must be a whole number of at least 1, not {_threads!r}. Unset it.")
with loading("numba"):
    import numba
    import numba.core.caching
    import numba.core.event
    import numba.extending
if numba.config.DISABLE_JIT:
    raise InputError("This game needs compiled kernels, and NUMBA_DISABLE_JIT turns them off. Unset it.")

# Without reference counts (_nrt), handing an array to a callee is free.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, releasing the GIL. The cache is keyed on every source that the kernel uses."""
    # numba watches the function's own file alone, but it names the cache's files after the function.
    function.__qualname__ += f"_{sources_digest(Path(function.__code__.co_filename))}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return compiled


def threads() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


@cache
def sources_digest(source: Path) -> str:
    """A hash of a file, and of every file of the package that it imports, directly or not."""
    files, digest = [source], hashlib.sha256()
    for file in files:
        digest.update(content := file.read_bytes())
        for module, names in _IMPORT.findall(content.decode()):
            base = _PACKAGE_FOLDER.joinpath(*module.split("."))
            stems = [base, base / "__init__", *(base / name for name in re.findall(r"\w+", names))]
            found = (stem.with_suffix(".py") for stem in stems)
            files += [other for other in found if other.is_file() and other not in files]
    return digest.hexdigest()[:16]


class _Cache(numba.core.caching.FunctionCache):  # type: ignore[misc]
    """numba's own loads its whole library first, and SciPy's with it. A kernel calls none of that."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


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
