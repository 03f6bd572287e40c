"""The one thread pool. Kernels release the GIL, so plain threads share their work."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from typing import TypeVar

_Piece = TypeVar("_Piece")
_Done = TypeVar("_Done")

_NAME = "minimaxcal"


class PicklableLock:
    """A lock that a pickle's copy gets afresh."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PicklableLock, ()


def thread_count() -> int:
    from minimaxcal.runtime import jit

    return jit.threads()


def in_parallel(work: Callable[[_Piece], _Done], pieces: Sequence[_Piece]) -> Generator[_Done, None, None]:
    """The results of `work` on each piece, in order. One of the pool's own threads takes them in turn.

    Once a piece fails or the caller stops, no other is begun, and those under way are waited for.
    """
    threads = thread_count() if len(pieces) > 1 else 1
    if threads == 1 or threading.current_thread().name.startswith(_NAME):
        yield from map(work, pieces)
        return
    futures = [_pool(threads).submit(copy_context().run, work, piece) for piece in pieces][::-1]
    try:
        while futures:
            yield futures[-1].result()
            futures.pop()
    finally:
        wait([future for future in futures if not future.cancel()])


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _NAME)


if hasattr(os, "register_at_fork"):  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
