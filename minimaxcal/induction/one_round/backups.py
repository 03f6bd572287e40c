"""Backups: how one round's matrix of continuation values becomes a value and a pair of mixes.

Every backup is monotone and moves by at most the largest change in an entry, so rounding errors only add up.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from fractions import Fraction
from itertools import pairwise

from gmpy2 import mpq

from minimaxcal.core.matrix_game import Equilibrium, Matrix, matrix_value, solve_matrix
from minimaxcal.core.mixes import pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.grid import Grid

# `Nearest`'s adversary steps just inside a cell, which costs it at most 2**-40 a round.
_NUDGE_BITS = 40
# The error of `two_columns.py`, with that of adding a payment, as a share of the largest entry.
TWO_COLUMN_ERROR = Fraction(16, 2**53)


class Kind(IntEnum):
    """The backups, as compiled code knows them. With two columns, a row is a line over p, the chance of 1."""

    MINIMAX = 0
    NEAREST = 1  # the highest point of any row, within its interval of p
    SCHEDULED = 2  # the lowest row at the one p in its interval; a row whose interval is empty is not played
    PURE = 3
    NEIGHBOURS = 4


# The kinds that `solve_block`, in `two_columns.py`, applies.
BLOCK_KINDS = (Kind.MINIMAX, Kind.NEAREST, Kind.SCHEDULED)


class Backup(ABC):
    """Each property defaults to "not known", which turns its shortcut off."""

    # What the strategies that follow it are called.
    name: str
    # Its forecaster need not be told the adversary's mix, so the value is a guarantee.
    plays_alone = False
    # Its forecaster never randomises, so an oblivious adversary can work out every forecast.
    deterministic = False
    # Reversing the rows and the columns of a symmetric grid's matrix leaves the value as it is.
    mirror_symmetric = False
    # So does any other order of the rows and of the columns, in any game.
    symmetric = False
    # Under ECE its value is from the covering radius to round-to-nearest's worst case.
    within_theorem = False
    kind: Kind
    # For each row, the least and the largest p, as `kind` reads them. Minimax has none.
    chances: Sequence[tuple[Rational, Rational]] = ()

    @abstractmethod
    def play(self, matrix: Matrix) -> Equilibrium: ...

    def value(self, matrix: Matrix) -> Rational:
        return self.play(matrix).value

    def at(self, t: int) -> "Backup":
        """The backup after `t` rounds."""
        return self


class _Minimax(Backup):
    name = "optimal"
    plays_alone = symmetric = mirror_symmetric = within_theorem = True
    kind = Kind.MINIMAX

    def value(self, matrix: Matrix) -> Rational:
        return matrix_value(matrix)

    def play(self, matrix: Matrix) -> Equilibrium:
        return solve_matrix(matrix)

    def __reduce__(self) -> str:
        return "MINIMAX"


class _Pure(Backup):
    """The forecaster commits to one action. With a single row or column, this is a best response."""

    name = "deterministic"
    plays_alone = deterministic = symmetric = mirror_symmetric = True
    kind = Kind.PURE

    def value(self, matrix: Matrix) -> Rational:
        return min(map(max, matrix))

    def play(self, matrix: Matrix) -> Equilibrium:
        x = min(range(len(matrix)), key=lambda x: max(matrix[x]))
        row = matrix[x]
        y = max(range(len(row)), key=row.__getitem__)
        return Equilibrium(row[y], pure_mix(x, len(matrix)), pure_mix(y, len(row)))

    def __reduce__(self) -> str:
        return "PURE"


MINIMAX, PURE = _Minimax(), _Pure()


class Nearest(Backup):
    """The adversary picks p, knowing that the forecaster will round it. The best p is a cell's edge."""

    name = "round-to-nearest"
    deterministic = mirror_symmetric = within_theorem = True
    kind = Kind.NEAREST

    def __init__(self, grid: Grid) -> None:
        self.chances = [(mpq(left), mpq(right)) for left, right in pairwise(grid.edges)]

    def value(self, matrix: Matrix) -> Rational:
        return max(self._heights(matrix))

    def play(self, matrix: Matrix) -> Equilibrium:
        heights = self._heights(matrix)
        x = heights.index(max(heights))
        (dry, wet), (left, right) = matrix[x], self.chances[x]
        p = right if wet >= dry else left
        if wet < dry and x > 0:  # ties round down, so the left end itself belongs to the cell below
            p = min(left + mpq(1, 1 << (_NUDGE_BITS + int(dry - wet).bit_length())), right)
        return Equilibrium(heights[x], pure_mix(x, len(matrix)), (1 - p, p))

    def _heights(self, matrix: Matrix) -> list[Rational]:
        rows = zip(matrix, self.chances, strict=True)
        return [dry + (wet - dry) * cell[wet >= dry] for (dry, wet), cell in rows]


class Neighbours(Backup):
    """Minimax, for a forecaster that may mix only two neighbouring forecasts."""

    name = "neighbours"
    plays_alone = mirror_symmetric = True
    kind = Kind.NEIGHBOURS

    def value(self, matrix: Matrix) -> Rational:
        return min(self._pair_values(matrix))

    def play(self, matrix: Matrix) -> Equilibrium:
        values = self._pair_values(matrix)
        x = values.index(min(values))
        value, pair, columns = solve_matrix(matrix[x : x + 2])
        return Equilibrium(value, (*[0] * x, *pair, *[0] * (len(matrix) - x - len(pair))), columns)

    def _pair_values(self, matrix: Matrix) -> list[Rational]:
        return [matrix_value(matrix[x : x + 2]) for x in range(max(len(matrix) - 1, 1))]


class Scheduled(Backup):
    """Each round has its own chance of outcome 1, and a forecast that is fixed, or None for the best one.

    The rounds repeat when they run out.
    """

    name = "best response"
    kind = Kind.SCHEDULED

    def __init__(
        self, rounds: Sequence[tuple[Rational, int | None]], actions: int, *, exact: bool = True
    ) -> None:
        """`exact` is False if some chance stands for a float."""
        self.rounds, self._actions, self.exact = rounds, actions, exact
        self.mirror_symmetric = all(2 * p == 1 and x is None for p, x in rounds)
        self._p, fixed = rounds[0]
        self._allowed = range(actions) if fixed is None else [fixed]
        self.chances = [(self._p, self._p) if x in self._allowed else (1, 0) for x in range(actions)]

    def at(self, t: int) -> Backup:
        if len(self.rounds) == 1:
            return self
        return Scheduled([self.rounds[t % len(self.rounds)]], self._actions)

    def play(self, matrix: Matrix) -> Equilibrium:
        p = self._p
        value, x = min(((1 - p) * matrix[x][0] + p * matrix[x][1], x) for x in self._allowed)
        return Equilibrium(value, pure_mix(x, len(matrix)), (1 - p, p))
