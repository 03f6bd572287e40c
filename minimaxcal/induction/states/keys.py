"""States as keys: rows of 64-bit words, in which each coordinate has some bits of its own."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array

# The number of a key that a table does not hold.
ABSENT = -1
_WORD_BITS = 63
# A coordinate that is too long for one word is cut into fields of this length.
_FIELD_BITS = 62


class _Field(NamedTuple):
    """These `bits` of a coordinate, less its least value, from bit `first` on."""

    coordinate: int
    first: int
    bits: int


class Packing:
    """Packs states whose coordinates lie between `lows` and `highs`. States are columns; keys are rows."""

    def __init__(self, lows: Sequence[int], highs: Sequence[int], dtype: Any) -> None:
        self._lows, self._dtype = np.array(lows, dtype=dtype)[:, np.newaxis], dtype
        self._words: list[list[_Field]] = [[]]
        for coordinate, (low, high) in enumerate(zip(lows, highs, strict=True)):
            length = (high - low).bit_length()
            for first in range(0, length, _FIELD_BITS):
                field = _Field(coordinate, first, min(length - first, _FIELD_BITS))
                if sum(other.bits for other in self._words[-1]) + field.bits > _WORD_BITS:
                    self._words.append([])
                self._words[-1].append(field)
        self._spare_bits = _WORD_BITS - sum(field.bits for field in self._words[-1])

    def words(self, tag_bits: int = 0) -> int:
        return len(self._words) + (tag_bits > self._spare_bits)

    def pack(self, states: Array, tags: Array | None = None, tag_bits: int = 0) -> Array:
        """A tag is a whole number of `tag_bits` bits that goes with its state."""
        digits = states - self._lows
        keys = np.empty((states.shape[1], self.words(tag_bits)), np.int64)
        for place in range(keys.shape[1]):
            word = np.zeros(len(keys), np.int64)
            for coordinate, first, bits in self._words[place] if place < len(self._words) else ():
                digit = digits[coordinate]
                word <<= bits
                word += (
                    (digit >> first & (1 << bits) - 1).astype(np.int64) if self._dtype is object else digit
                )
            if tags is not None and place + 1 == keys.shape[1]:
                word <<= tag_bits
                word += tags
            keys[:, place] = word
        return keys

    def unpack(self, keys: Array, tag_bits: int = 0) -> tuple[Array, Array]:
        """The states, and their tags."""
        states, words = self._lows.repeat(len(keys), axis=1), keys.T.copy()
        tags = words[-1] & (1 << tag_bits) - 1
        words[-1] >>= tag_bits
        for word, fields in zip(words, self._words, strict=False):
            for coordinate, first, bits in reversed(fields):
                states[coordinate] += (word & (1 << bits) - 1).astype(self._dtype) << first
                word >>= bits
        return states, tags


class SortedKeys:
    """A `KeyTable` that needs no compiler and is slower. It numbers keys in order, once all are added."""

    def __init__(self, words: int, expected: int) -> None:
        self.keys: Array = np.empty((0, words), np.int64)

    @classmethod
    def of(cls, keys: Array) -> "SortedKeys":
        """`keys` are those of such a table."""
        table = cls(keys.shape[1], 0)
        table.keys = keys
        return table

    def add(self, keys: Array) -> None:
        ordered = np.sort(_as_scalars(np.vstack([self.keys, keys])))
        self.keys = ordered[np.append(True, ordered[1:] != ordered[:-1]), np.newaxis].view(np.int64)

    def find(self, keys: Array) -> Array:
        known, sought = _as_scalars(self.keys), _as_scalars(keys)
        places = np.minimum(known.searchsorted(sought), len(known) - 1)
        return np.where(known[places] == sought, places, ABSENT)


def table_kind(*, compiled: bool) -> Any:
    """Only the compiled one loads numba."""
    return import_module("minimaxcal.induction.states.key_table").KeyTable if compiled else SortedKeys


def _as_scalars(keys: Array) -> Array:
    return (keys if keys.shape[1] == 1 else keys.view(f"V{8 * keys.shape[1]}"))[:, 0]
