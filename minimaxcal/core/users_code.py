"""Users' own functions: what they take, what they return, and the `StopIteration` that they may raise."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class StoppedError(RuntimeError):
    """Stands for the `StopIteration` that is its cause. The public call raises that again as it closes."""


def runs_users_code(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """Carry a `StopIteration` past our loops, which would take it for their own end."""

    @wraps(function)
    def guarded(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        try:
            return function(*arguments, **keywords)
        except StopIteration as stop:
            raise StoppedError("A function of your own raised StopIteration.") from stop

    return guarded


def takes_arguments(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # some built-in functions have no signature
        pass
    return True


def is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
