"""The value of a matrix with two columns, in floats, for many states side by side.

It is written once, and runs compiled or in NumPy. docs/explanation/kernels.md proves that a value is within
`backups.TWO_COLUMN_ERROR` times the largest entry, in size.
"""

from collections.abc import Callable, Iterable
from typing import Any

from minimaxcal.core.arrays import Array
from minimaxcal.induction.one_round.backups import Kind

_NEAREST, _SCHEDULED = int(Kind.NEAREST), int(Kind.SCHEDULED)

BlockSolver = Callable[[Array, int, int, Array, Array], None]


def block_solver(each: Callable[[int], Iterable[Any]], where: Any, least: Any, most: Any) -> BlockSolver:
    """`each(count)` gives the states' indices, singly or as one slice. The others work on what they pick."""

    def solve_block(block: Array, count: int, kind: int, chances: Array, best: Array) -> None:
        """Write to `best[j]`, for each `j` below `count`, the value of the matrix `block[2 x + y, j]`.

        `kind` is `int(backup.kind)`, and `chances` is `backup.chances` as two columns of floats.
        """
        # The block is only read: a write would fail the compiler's test for overlap, and run in scalars.
        for j in each(count):
            best[j] = -float("inf") if kind == _NEAREST else float("inf")
        for x in range(len(block) // 2):
            dry, wet = block[2 * x], block[2 * x + 1]
            if kind == _SCHEDULED:
                p = chances[x, 0]
                for j in each(count if p <= chances[x, 1] else 0):
                    best[j] = least(best[j], dry[j] + (wet[j] - dry[j]) * p)
                continue
            if kind == _NEAREST:
                left, right = chances[x, 0], chances[x, 1]
                for j in each(count):
                    slope = wet[j] - dry[j]
                    best[j] = most(best[j], dry[j] + slope * where(slope > 0, right, left))
                continue
            for j in each(count):
                best[j] = least(best[j], most(dry[j], wet[j]))
            for other in range(x):
                other_dry, other_wet = block[2 * other], block[2 * other + 1]
                for j in each(count):
                    slope, other_slope = wet[j] - dry[j], other_wet[j] - other_dry[j]
                    crossing = dry[j] + slope / (slope - other_slope) * (other_dry[j] - dry[j])
                    opposite = (slope > 0) != (other_slope > 0)
                    best[j] = where(opposite & (crossing < best[j]), crossing, best[j])

    return solve_block
