"""A strategy's form over arrays, in which a state is a row of 64-bit words and many states move at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.mixes import FloatRows, float_rows
from minimaxcal.players.machine import Machine

# The budget is checked after this many of a machine's own calls.
_CALLS_AT_ONCE = 256


class LopsidedError(Exception):
    """The forecaster was taken to treat mirror images alike, and does not."""


class ArrayForm(ABC):
    """Plays as its machine does. Equal rows are equal states. `context` is 0 in a game without contexts."""

    # About what one state's mix and moves cost. It is declared, so that plans are the same on any computer.
    seconds: float = 2e-7
    # True if several threads may call it at once.
    thread_safe = False
    # How many mixes it has had to ask its machine for, one by one.
    asked = 0
    # False once it has met a mix that was given in floats. A form serves one pass.
    exact = True

    def row(self, state: Any) -> tuple[int, ...]:
        """The row of one of the machine's states between rounds. By default a state is its own row."""
        return tuple(state)

    @abstractmethod
    def mixes(self, rows: Array, context: int) -> Array:
        """Each row's mix over n actions, in which each probability has had at most n + 2 roundings."""

    @abstractmethod
    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        """The rows after each one's own move. `rows` is left as it is."""

    def context_mixes(self, rows: Array) -> Array:
        """Each row's probabilities of the contexts, for an adversary that picks them."""
        raise NotImplementedError

    def _noted(self, given: FloatRows) -> Array:
        self.exact &= given.exact
        return np.asarray(given.rows, dtype=float)

    def branches(self, rows: Array, mixes: Array, chosen: Array) -> Array:
        """The `chosen` rows after outcome 0, and then after outcome 1, if the machine ignores the draws.

        `mixes` are those of `rows`, for a form whose moves depend on them.
        """
        both, ys = rows.take(np.tile(chosen, 2), axis=0), np.arange(2).repeat(len(chosen))
        return self.advance(both, 0, np.zeros_like(ys), ys)

    def mirrored(self) -> "ArrayForm | None":
        """A form that plays alike, and raises `LopsidedError` unless flipped outcomes get reversed mixes."""
        return None


class BiasForm(ArrayForm):
    """The form of a forecaster that reads only the biases and the round, which the lattice can follow."""

    # From this size on, only a bias's sign matters to the mix.
    clip: Fraction | None = None
    # About what `mixes_at` takes for one state.
    mix_seconds: float

    @abstractmethod
    def mixes_at(self, biases: Array, t: int) -> Array:
        """The mixes after `t` rounds. Both arrays are `[forecast, state]`; biases are times `rules.scale`.

        The errors of a mix's n probabilities add up to at most n + 2 roundings of 1.
        """


class Numbered(ArrayForm):
    """The form of any machine: a row is the number of a state, and the machine is asked once about each."""

    def __init__(self, machine: Machine, shape: tuple[int, int], contexts: int) -> None:
        """`shape` counts the learner's actions and the adversary's. `contexts` is 0 if there are none."""
        self._machine, self._contexts = machine, contexts
        self.seconds = machine.state_seconds
        self._states: list[Hashable] = [machine.start]
        self._numbers = {machine.start: 0}
        # A machine that never sees x needs one line for it. NaN and -1 mark what has not been asked yet.
        self._moves = shape[0] if machine.sees_learner else 1, shape[1]
        self._mixes: dict[int | None, Array] = {}
        self._following: dict[int, Array] = {}

    def row(self, state: Hashable) -> tuple[int, ...]:
        return (self._numbers.get(state, -1),)

    def mixes(self, rows: Array, context: int) -> Array:
        return self._remembered(
            rows[:, 0], context, lambda numbers: self._machine.float_mixes(self._shown(numbers, context))
        )

    def context_mixes(self, rows: Array) -> Array:
        def ask(numbers: list[int]) -> FloatRows:
            return float_rows(self._machine.context_mix(self._states[n]) for n in numbers)

        return self._remembered(rows[:, 0], None, ask)

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        actions, outcomes = self._moves
        known = self._following.get(context, np.empty((0, actions * outcomes), np.int32))
        self._following[context] = known = self._grown(known, -1)
        table, places = known.ravel(), (rows[:, 0] * actions + xs % actions) * outcomes + ys
        for new in _batches(places[table[places] < 0]):
            numbers, *moves = (part.tolist() for part in np.unravel_index(new, (len(known), *self._moves)))
            arguments = zip(self._shown(numbers, context), *moves, strict=True)
            table[new] = [self._number(self._machine.advance(*move)) for move in arguments]
        return table[places, np.newaxis].astype(np.int64)

    def _remembered(self, numbers: Array, key: int | None, ask: Callable[[list[int]], FloatRows]) -> Array:
        if key not in self._mixes:  # the first answer gives the table its width
            first = self._noted(ask(numbers[:1].tolist()))
            self._mixes[key] = self._grown(first[:0], np.nan)
            self._mixes[key][numbers[:1]] = first
        self._mixes[key] = table = self._grown(self._mixes[key], np.nan)
        for new in _batches(numbers[np.isnan(table[numbers, 0])]):
            table[new] = self._noted(ask(new.tolist()))
            self.asked += len(new)
        return table[numbers]

    def _grown(self, table: Array, blank: float) -> Array:
        if (missing := len(self._states) - len(table)) <= 0:
            return table
        return np.pad(table, [(0, max(missing, len(table))), (0, 0)], constant_values=blank)

    def _shown(self, numbers: Sequence[int], context: int) -> list[Hashable]:
        states = [self._states[number] for number in numbers]
        return [self._machine.shown(state, context) for state in states] if self._contexts else states

    def _number(self, state: Hashable) -> int:
        number = self._numbers.setdefault(state, len(self._states))
        if number == len(self._states):
            self._states.append(state)
        return number


def array_form(machine: Machine, shape: tuple[int, int], contexts: int) -> ArrayForm:
    """The form that the machine brings, or else its states numbered."""
    return machine.array_form() or Numbered(machine, shape, contexts)


def _batches(wanted: Array) -> Iterator[Array]:
    distinct = np.unique(wanted)
    for first in range(0, len(distinct), _CALLS_AT_ONCE):
        check_budget("Asking the strategy")
        yield distinct[first : first + _CALLS_AT_ONCE]
