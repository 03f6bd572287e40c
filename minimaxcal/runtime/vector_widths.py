"""The width of compiled code's vectors, and room for them. Planning needs these without loading numba."""

import numpy as np

from minimaxcal.core.arrays import Array

LANES = 8  # doubles that are moved at once
QUAD = 4


def aligned(size: int) -> Array:
    """Room for floats that starts on a cache line, so that no vector straddles two."""
    room = np.empty(size + LANES)
    return room[-room.ctypes.data // 8 % LANES :][:size]
