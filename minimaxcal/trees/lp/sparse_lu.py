"""Exact solves with a sparse square matrix whose columns are replaced one at a time.

The dense exact solvers of gmpy2 and FLINT are cubic in a size that is many thousands here.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational

# The nonzero entries of a vector.
Sparse = dict[int, Rational]


class Factors:
    """An LU factorisation by Gaussian elimination, then one elementary factor for each replaced column.

    Raises `ZeroDivisionError` if the matrix is singular. `check` is called often, and may raise to stop it.
    """

    def __init__(self, columns: Sequence[Sparse], check: Callable[[], None]) -> None:
        # Each step: its row, its column, the pivot, the rest of the row, and the multiples taken from others.
        self._steps: list[tuple[int, int, Rational, Sparse, Sparse]] = []
        self.replacements: list[tuple[int, Sparse]] = []
        rows: list[Sparse] = [{} for _ in columns]
        for j, column in enumerate(columns):
            for i, entry in column.items():
                rows[i][j] = mpq(entry)
        holders = {j: set(column) for j, column in enumerate(columns)}
        # The shortest column and its shortest row come first, which keeps the factors sparse.
        queue = sorted((len(column), j) for j, column in enumerate(columns))
        while queue:
            length, j = heapq.heappop(queue)
            if j not in holders or length != len(holders[j]):
                continue
            if not length:
                raise ZeroDivisionError("singular matrix")
            check()
            others = holders.pop(j)
            i = min(others, key=lambda row: len(rows[row]))
            others.remove(i)
            rest, pivot = rows[i], rows[i].pop(j)
            multiples = {other: rows[other].pop(j) / pivot for other in others}
            for other, multiple in multiples.items():
                check()
                subtract(rows[other], multiple, rest.items())
            for k in rest:
                holders[k] -= others | {i}
                holders[k].update(other for other in others if k in rows[other])
                heapq.heappush(queue, (len(holders[k]), k))
            self._steps.append((i, j, pivot, rest, multiples))

    def solve(self, vector: Sparse) -> Sparse:
        """The x with B x = vector."""
        vector = dict(vector)
        for i, _, _, _, multiples in self._steps:
            if multiples and i in vector:
                subtract(vector, vector[i], multiples.items())
        solution: Sparse = {}
        for i, j, pivot, rest, _ in reversed(self._steps):
            if entry := vector.get(i, 0) - dot(rest, solution):
                solution[j] = entry / pivot
        for j, direction in self.replacements:
            if j in solution:
                step = solution[j] / direction[j]
                subtract(solution, step, direction.items())
                solution[j] = step
        return solution

    def solve_transposed(self, vector: Sparse) -> Sparse:
        """The y with y B = vector."""
        vector = dict(vector)
        for j, direction in reversed(self.replacements):
            if entry := vector.pop(j, 0) - dot(direction, vector):
                vector[j] = entry / direction[j]
        solution: Sparse = {}
        for i, j, pivot, rest, _ in self._steps:
            if j in vector:
                solution[i] = vector[j] / pivot
                subtract(vector, solution[i], rest.items())
        for i, _, _, _, multiples in reversed(self._steps):
            if multiples and (entry := solution.pop(i, 0) - dot(multiples, solution)):
                solution[i] = entry
        return solution

    def replace(self, j: int, direction: Sparse) -> None:
        """Put a column in the place of column `j`, given as `direction = solve(column)`."""
        self.replacements.append((j, direction))


def dot(first: Sparse, second: Sparse) -> Rational:
    total = 0
    for index in first.keys() & second.keys():
        total += first[index] * second[index]
    return total


def subtract(vector: Sparse, multiple: Rational, entries: Iterable[tuple[int, Rational]]) -> None:
    """Take a multiple of the entries from `vector`, in place."""
    for index, entry in entries:
        if difference := vector.get(index, 0) - multiple * entry:
            vector[index] = difference
        else:
            vector.pop(index, None)
