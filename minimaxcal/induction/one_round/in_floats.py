"""Any backup on many matrices at once, in floats, with a bound on the error. Matrices are `[x, y, state]`."""

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.rationals import ROUNDING, nearest_float
from minimaxcal.induction.one_round.backups import MINIMAX, TWO_COLUMN_ERROR, Backup, Kind
from minimaxcal.induction.one_round.two_columns import block_solver

# How far a value may be from the simplex method's bounds. It keeps a game's bounds within twelve decimals.
_ALLOWED_GAP = 2e-12
# Trying every pair of rows beats the simplex method up to about this many.
MOST_PAIRED_ROWS = 20
# Rows of equal slope divide by 0, and their crossing is not used.
_in_numpy = np.errstate(all="ignore")(block_solver(lambda n: [slice(n)], np.where, np.minimum, np.maximum))


def round_values(backup: Backup, matrices: Array, size: float, *, compiled: bool) -> tuple[Array, float]:
    """Each matrix's value under the backup, and a bound on its error if no entry is over `size`."""
    rows, columns, _ = matrices.shape
    if backup.kind is Kind.PURE or (backup.kind is Kind.MINIMAX and min(rows, columns) == 1):
        return matrices.max(axis=1).min(axis=0), 0
    if backup.kind is Kind.MINIMAX and rows == 2 < columns <= MOST_PAIRED_ROWS:  # the players swap seats
        swapped = np.negative(matrices.transpose(1, 0, 2), order="C")
        return -_two_columns(swapped, backup, compiled), float(TWO_COLUMN_ERROR) * size
    if backup.kind is Kind.MINIMAX and (columns > 2 or rows > MOST_PAIRED_ROWS):
        from minimaxcal.induction.one_round.any_shape import matrix_values

        values, error = matrix_values(matrices, _ALLOWED_GAP)
        return values, error + 2 * ROUNDING * size
    if backup.kind is Kind.NEIGHBOURS:
        pairs = [_two_columns(matrices[x : x + 2], MINIMAX, compiled) for x in range(max(rows - 1, 1))]
        return np.min(pairs, axis=0), float(TWO_COLUMN_ERROR) * size
    return _two_columns(matrices, backup, compiled), float(TWO_COLUMN_ERROR) * size


def averaged(entries: Array, weights: Array, axis: int, size: float) -> tuple[Array, float]:
    """The mean of n entries, whose weights have had n + 2 roundings, and a bound on its error."""
    return (entries * weights).sum(axis=axis, keepdims=True), (2 * entries.shape[axis] + 4) * ROUNDING * size


def _two_columns(matrices: Array, backup: Backup, compiled: bool) -> Array:
    solve, values = _in_numpy, np.empty(matrices.shape[2])
    if compiled:
        from minimaxcal.induction.one_round.two_columns_compiled import solve_alone as solve
    ends = np.array([list(map(nearest_float, pair)) for pair in backup.chances]).reshape(-1, 2)
    solve(matrices.reshape(-1, len(values)), len(values), int(backup.kind), ends, values)
    return values
