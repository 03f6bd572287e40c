"""What all code on arrays shares: their type, mixes as floats, and merging equal rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

SAFE_INTEGER = 2**62


def floats(mix: Sequence[Any]) -> list[float]:
    """A probability too small for a float still keeps its move possible."""
    return [(float(p) or math.ulp(0)) if p else 0.0 for p in mix]


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and the place of each given row among them."""
    keys, span = np.zeros(len(rows), dtype=np.int64), 1
    for column in np.ascontiguousarray(rows.T):
        low, high = int(column.min()), int(column.max())
        if rows.dtype == object or (high - low + 1) * len(rows) > SAFE_INTEGER:
            column, low, high = np.unique(column, return_inverse=True)[1], 0, len(rows)
        if span * (high - low + 1) > SAFE_INTEGER:
            keys, span = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, span = keys * (high - low + 1) + (column - low), span * (high - low + 1)
    distinct, places = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[places] = np.arange(len(rows))
    return rows.take(examples, axis=0), places
