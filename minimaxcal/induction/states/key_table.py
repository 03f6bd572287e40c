"""Merging equal keys: a compiled hash table that numbers the distinct ones as they come."""

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.induction.states.keys import ABSENT
from minimaxcal.runtime.jit import inlined, kernel

_MOST_KEYS = 2**31 - 1
_MULTIPLIER = 0x5851F42D4C957F2D
# The first slots of this many keys are read before any is looked at, so that their cache misses overlap.
_LOOK_AHEAD = 256
_NEIGHBOUR_BITS = 3


class KeyTable:
    """Keys are rows of `int64`. At most half of the slots are ever in use."""

    def __init__(self, words: int, expected: int) -> None:
        self._stored, self._count = np.empty((0, words), np.int64), 0
        self._grow(max(expected, 8))

    @classmethod
    def of(cls, keys: Array) -> "KeyTable":
        """The table that numbers these distinct keys by their places. It shares their memory."""
        table = cls(keys.shape[1], 0)
        table._stored, table._count = keys, len(keys)
        table._index()
        return table

    @property
    def keys(self) -> Array:
        return self._stored[: self._count]

    def add(self, keys: Array) -> Array:
        """Each key's number, which is new if the key is."""
        numbers, done = np.empty(len(keys), np.int32), 0
        while True:
            done, self._count = _number(self._slots, self._stored, self._count, keys, done, numbers, True)
            if done == len(keys):
                return numbers
            self._grow(2 * self._count)

    def find(self, keys: Array) -> Array:
        """Each key's number, or `ABSENT`. Several threads may look at once."""
        numbers = np.empty(len(keys), np.int32)
        _number(self._slots, self._stored, self._count, keys, 0, numbers, False)
        return numbers

    def _grow(self, room: int) -> None:
        if self._count >= _MOST_KEYS:
            raise OutOfReachError(f"A round has more than {_MOST_KEYS:,} states. Choose a smaller game.")
        stored = np.empty((min(room, _MOST_KEYS), self._stored.shape[1]), np.int64)
        stored[: self._count] = self.keys
        self._stored = stored
        self._index()

    def _index(self) -> None:
        self._slots = np.full(1 << (2 * len(self._stored)).bit_length(), ABSENT, np.int32)
        _number(self._slots, self._stored, 0, self.keys, 0, np.empty(self._count, np.int32), True)


@kernel
def _number(
    slots: Array, stored: Array, count: int, keys: Array, first: int, numbers: Array, adding: bool
) -> tuple[int, int]:
    """Number the keys from `first` on, until `stored` is full. Returns the next key's place and the count."""
    mask, words = np.uint64(len(slots) - 1), keys.shape[1]
    for start in range(first, len(keys), _LOOK_AHEAD):
        stop = min(start + _LOOK_AHEAD, len(keys))
        for k in range(start, stop):
            numbers[k] = slots[_hash(keys, k) & mask]
        for k in range(start, stop):
            number = numbers[k]
            if words == 1 and number != ABSENT and stored[np.uint64(number), 0] == keys[k, 0]:
                continue
            slot = _hash(keys, k) & mask
            while slots[slot] != ABSENT and not _equal(stored, slots[slot], keys, k):
                slot = (slot + np.uint64(1)) & mask
            number = slots[slot]
            if adding and number == ABSENT:
                if count == len(stored):
                    return k, count
                for word in range(words):
                    stored[count, word] = keys[k, word]
                number = slots[slot] = count
                count += 1
            numbers[k] = number
    return len(keys), count


@inlined
def _hash(keys: Array, k: int) -> np.uint64:
    """Keys that differ in their last few bits alone get neighbouring slots, which share a cache line."""
    mixed, last = np.uint64(0), keys.shape[1] - 1
    for word in range(last + 1):
        mixed ^= np.uint64(keys[k, word] >> (_NEIGHBOUR_BITS if word == last else 0))
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(_MULTIPLIER)
        mixed ^= mixed >> np.uint64(32)
    return mixed ^ np.uint64(2 * (keys[k, last] & (1 << _NEIGHBOUR_BITS) - 1))


@inlined
def _equal(stored: Array, number: int, keys: Array, k: int) -> bool:
    same = True
    for word in range(keys.shape[1]):
        same &= stored[number, word] == keys[k, word]
    return same
