"""One round of the general pass: the positions that follow it, and its values given theirs.

A position's key packs its simplified state and, where a side is fixed, its memory's number in that round.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import ROUNDING, float_above, nearest_float
from minimaxcal.files.checkpoints import State
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.one_round.in_floats import averaged, round_values
from minimaxcal.induction.passes.general.fixed_sides import FixedSides, Turn
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.induction.states.endings import Endings
from minimaxcal.induction.states.keys import ABSENT, Packing, table_kind
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.runtime.threads import in_parallel, thread_count

# The bytes of one piece's arrays: few enough for the cache, and enough to outweigh the calls from Python.
_PIECE_BYTES = 2**22
_LEAST_SHARED_BYTES = 2**19
# One of Python's integers, with the pointer to it.
_LONG_ENTRY_BYTES = 56
# Pieces are handed out in waves, so that few results wait to be merged.
_WAVE_PER_THREAD = 32
# An entry is a value plus two payments. Each of those is rounded three times, and each addition once.
_ENTRY_ROUNDINGS = 6
_UNDERFLOW = 1e-300

_Done = TypeVar("_Done")


class Layer(NamedTuple):
    """The positions after `t` rounds, and what the fixed sides do next."""

    t: int
    keys: Array
    turn: Turn | None

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (self.keys, *(self.turn or ())[:-1]) if array is not None)

    @property
    def tag_bits(self) -> int:
        return bits_for(self.turn.memories) if self.turn else 0


class Valued(NamedTuple):
    """A layer's values, each within `error` of what is still to be paid."""

    keys: Array
    memories: Array | None
    values: Array
    error: float


class _Successors(NamedTuple):
    keys: Array
    paid: Array
    # Where a side is fixed: each parent's memory, and each successor's place in `[move, parent]`.
    memories: Array
    places: Array | None


def bits_for(memories: Array | None) -> int:
    return 0 if memories is None else (len(memories) - 1).bit_length()


class Rounds:
    def __init__(
        self, simplifier: Simplifier, backup: Backup, sides: FixedSides | None, compiled: bool
    ) -> None:
        self.simplifier, self.rules, self._backup, self.sides = simplifier, simplifier.rules, backup, sides
        self._compiled, self.table_kind = compiled, table_kind(compiled=compiled)
        self.packing = Packing(*simplifier.bounds(), simplifier.dtype)
        # What a move always pays comes off first. Moves that then add the same are followed once.
        steps = simplifier.steps()
        self._outright = self.in_floats(simplifier.simplify(steps, None, renaming=False))[:, np.newaxis]
        distinct, self._step_of_move = distinct_rows(steps.T)
        self._steps = steps if sides else np.ascontiguousarray(distinct.T)
        entry_bytes = _LONG_ENTRY_BYTES if simplifier.dtype is object else steps.itemsize
        successor_bytes = 2 * len(steps) * entry_bytes + 8 * self.packing.words() + 16
        self._state_bytes = self._steps.shape[1] * successor_bytes + 8 * simplifier.moves

    def in_floats(self, paid: Array) -> Array:
        if paid.dtype == object:
            return np.asarray(paid / self.rules.scale, dtype=float)
        return paid * nearest_float(Fraction(1, self.rules.scale))

    def layer(self, t: int, keys: Array, memories: Array | None) -> Layer:
        if self.sides and memories is not None and t < self.rules.horizon:
            return Layer(t, keys, self.sides.turn(t, memories))
        return Layer(t, keys, None)

    def following(self, layer: Layer, saved: SavedWork) -> Layer:
        def distinct(piece: slice) -> Array:
            keys = self._successors(layer, piece).keys
            own = self.table_kind(keys.shape[1], min(len(keys), 4 * (piece.stop - piece.start)))
            own.add(keys)
            return np.asarray(own.keys)

        memories = layer.turn and layer.turn.next_memories
        table = self.table_kind(self.packing.words(bits_for(memories)), len(layer.keys) * 3 // 2)
        if begun := saved.take_step(step := f"listing {layer.t}"):
            table.add(begun.pop("keys"))
        for done, keys in self._each(distinct, len(layer.keys), begun):
            table.add(keys)
            saved.offer(step, done, lambda: {"keys": table.keys})
        # Neighbours in this order have their successors near one another too, which suits the cache.
        keys = np.sort(table.keys, axis=0) if table.keys.shape[1] == 1 else table.keys.copy()
        saved.add_listed(layer.t + 1, keys)
        return self.layer(layer.t + 1, keys, memories)

    def last_values(self, layer: Layer, saved: SavedWork) -> Valued:
        begun = saved.take_step("totals")
        values = begun["values"] if begun else np.zeros(len(layer.keys))
        if self.simplifier.pays_all:
            return Valued(layer.keys, None, values, 0)
        endings, dtype = Endings(self.rules), object if self.simplifier.dtype is object else np.int64

        def fill(piece: slice) -> None:
            values[piece] = endings.totals(self.packing.unpack(layer.keys[piece])[0].T.astype(dtype))

        endings.error = Fraction(begun.get("error", 0))
        for done, _ in self._each(fill, len(values), begun, in_turn=not endings.thread_safe):
            saved.offer("totals", done, lambda: {"values": values, "error": str(endings.error)})
        return Valued(layer.keys, None, values, float_above(endings.error))

    def values(self, layer: Layer, after: Valued, saved: SavedWork) -> Valued:
        begun = saved.take_step(step := f"values {layer.t}")
        table, values = (
            self.table_kind.of(after.keys),
            begun["values"] if begun else np.empty(len(layer.keys)),
        )
        largest = max(after.values.max(), -after.values.min()) + abs(self._outright).max()

        def fill(piece: slice) -> float:
            successors, size = self._successors(layer, piece), largest
            found = table.find(successors.keys)
            if found.min() == ABSENT:
                raise InputError("A strategy gave two answers in one state. It must be a pure function.")
            worth = after.values.take(found)
            if self.simplifier.pays_all:
                worth += (paid := self.in_floats(successors.paid))
                size += max(paid.max(), -paid.min())
            values[piece], error = self._solve(layer.turn, successors, worth, size)
            return float(error + _ENTRY_ROUNDINGS * ROUNDING * size + _UNDERFLOW)

        errors = begun.get("errors", [])
        for done, own in self._each(fill, len(values), begun):
            errors.append(own)
            saved.offer(step, done, lambda: {"values": values, "errors": errors})
        error = math.nextafter(after.error + max(errors), math.inf)
        return Valued(layer.keys, layer.turn and layer.turn.memories, values, error)

    def _solve(
        self, turn: Turn | None, successors: _Successors, worth: Array, size: float
    ) -> tuple[Array, float]:
        """The parents' values, and a bound on the error that solving adds, if no entry is over `size`."""
        rules, memories = self.rules, successors.memories
        if successors.places is None:
            entries = worth.reshape(-1, len(memories)).take(self._step_of_move, axis=0)
        else:
            entries = np.zeros((self.simplifier.moves, len(memories)))
            entries.ravel()[successors.places] = worth
        if self._outright.any():
            entries += self._outright
        matrices, error = entries.reshape(-1, *rules.shape, len(memories)), 0.0
        chances, *mixes = (
            [mix if mix is None else mix.take(memories, axis=-1) for mix in turn[1:4]] if turn else [None]
        )
        for axis, mix in enumerate(mixes, start=1):
            if mix is not None:
                matrices, rounding = averaged(matrices, np.expand_dims(mix, 3 - axis), axis, size)
                error += rounding
        solved = [round_values(self._backup, stage, size, compiled=self._compiled) for stage in matrices]
        by_context, error = np.array([values for values, _ in solved]), error + max(own for _, own in solved)
        if rules.chances:
            chances = np.array([[nearest_float(chance)] for chance in rules.chances])
        if chances is None:
            return by_context.max(axis=0), error
        values, rounding = averaged(by_context, chances, 0, size)
        return values[0], error + rounding

    def _successors(self, layer: Layer, piece: slice) -> _Successors:
        states, memories = self.packing.unpack(layer.keys[piece], layer.tag_bits)
        places = tags = None
        if layer.turn:
            following = layer.turn.following.take(memories, axis=1)
            possible = following != ABSENT
            places = np.flatnonzero(possible)
            counts, tags = possible.sum(axis=1), following.take(places)
            parents = places - np.repeat(np.arange(len(counts)) * len(memories), counts)
            sums = states.take(parents, axis=1) + self._steps.repeat(counts, axis=1)
        else:
            sums = (states[:, np.newaxis] + self._steps[:, :, np.newaxis]).reshape(len(states), -1)
        paid = self.simplifier.simplify(sums, self.rules.horizon - layer.t - 1)
        keys = self.packing.pack(sums, tags, bits_for(layer.turn and layer.turn.next_memories))
        return _Successors(keys, paid, memories, places)

    def _each(
        self, work: Callable[[slice], _Done], states: int, begun: State, *, in_turn: bool = False
    ) -> Iterator[tuple[int, _Done]]:
        """Where each piece ends, and its result. Those that an earlier run has `begun` with are left out."""
        threads, total = thread_count() if self._compiled else 1, states * self._state_bytes
        count = min(threads * math.ceil(total / threads / _PIECE_BYTES), total // _LEAST_SHARED_BYTES)
        size = math.ceil(states / max(count, 1))
        pieces = [
            slice(first, min(first + size, states)) for first in range(begun.get("done", 0), states, size)
        ]
        wave = 1 if in_turn or threads == 1 else threads * _WAVE_PER_THREAD
        for first in range(0, len(pieces), wave):
            for place, done in enumerate(in_parallel(work, pieces[first : first + wave]), first):
                check_budget(f"Backward induction for {self.rules.label}", "Choose a smaller game.")
                yield pieces[place].stop, done
