"""Pickling what the standard library will not: closures, lambdas and cached functions."""

import io
import pickle
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cloudpickle

from minimaxcal.core.errors import InputError

_PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"
_CACHED_FUNCTION = type(lru_cache(abs))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and _is_made_at_run_time(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class _Stamped(bytes):
    """A pickle that holds bytecode, which would crash any other Python."""

    def __reduce__(self) -> Any:
        return _opened, (_PYTHON, bytes(self))


def dumps(value: object) -> bytes:
    """What `pickle.loads` reads, in the same Python. A cache comes back empty."""
    _Pickler(file := io.BytesIO()).dump(value)
    return pickle.dumps(_Stamped(file.getvalue()))


def _opened(python: str, pickled: bytes) -> Any:
    if python != _PYTHON:
        raise InputError(
            f"This was pickled by another Python ({python}), whose code cannot run in this one ({_PYTHON}). "
            "Open it there, or solve the game again here."
        )
    return pickle.loads(pickled)


def _is_made_at_run_time(function: Any) -> bool:
    """Whether another process could not find its cached form by name."""
    name = getattr(function, "__qualname__", "<unnamed>")
    return hasattr(function, "__self__") or "<" in name or function.__module__ == "__main__"


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
