"""Partial feedback: a user's function says what the learner is told in place of the adversary's move."""

import reprlib
from collections.abc import Callable, Hashable
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.users_code import is_hashable, runs_users_code, takes_arguments


class Signals(dict[tuple[Any, ...], Hashable]):
    """The signal after each round, which is written as in a history. The function is asked once for each."""

    def __init__(self, feedback: Callable[..., Hashable], *, has_contexts: bool) -> None:
        counts = [count for count in (2, 3)[: 1 + has_contexts] if takes_arguments(feedback, count)]
        if not counts:
            raise InputError(
                f"feedback must be a function of the two moves, feedback(x, y), not {reprlib.repr(feedback)}."
                + " It may also be feedback(context, x, y)." * has_contexts
            )
        self._feedback, self._arguments = feedback, counts[0]

    @runs_users_code
    def __missing__(self, played: tuple[Any, ...]) -> Hashable:
        signal = self._feedback(*played[-self._arguments :])
        if not is_hashable(signal):
            raise InputError(
                f"A signal must be hashable, and feedback gave {reprlib.repr(signal)}. Return a tuple."
            )
        self[played] = signal
        return signal
