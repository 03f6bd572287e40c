"""One round: a matrix game in exact arithmetic. The row player pays `matrix[x][y]` and minimises."""

from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.core.rationals import Rational

Matrix = Sequence[Sequence[Rational]]


class Equilibrium(NamedTuple):
    value: Rational
    rows: Mix
    columns: Mix


def matrix_value(matrix: Matrix) -> Rational:
    """The value alone, which is cheaper than `solve_matrix` with two columns."""
    if len(matrix[0]) != 2:
        return _simplex(matrix).value
    height, _, unit, _, _ = peak([(dry, wet - dry) for dry, wet in matrix])
    return mpq(height) / unit


def solve_matrix(matrix: Matrix) -> Equilibrium:
    """The value and an optimal mix for each player. With two columns, at most two rows are mixed."""
    if len(matrix[0]) != 2:
        return _simplex(matrix)
    height, ones, unit, rising, falling = peak([(dry, wet - dry) for dry, wet in matrix])
    rows = list(pure_mix(rising, len(matrix)))
    if rising != falling:
        up, down = matrix[rising][1] - matrix[rising][0], matrix[falling][0] - matrix[falling][1]
        rows[rising] = mpq(down) / (up + down)
        rows[falling] = 1 - rows[rising]
    p = mpq(ones) / unit
    return Equilibrium(mpq(height) / unit, tuple(rows), (1 - p, p))


def peak(lines: Sequence[tuple[Rational, Rational]]) -> tuple[Rational, Rational, Rational, int, int]:
    """The top of the lower envelope of lines over p in [0, 1], each given by its height at 0 and its slope.

    Returns the top's height and its p, both times a unit; that unit; and the places of a rising line and a
    falling one that meet there, which may be the same. Nothing is divided, so whole numbers stay whole.
    """
    rising = lines.index(min(lines))
    if lines[rising][1] <= 0:
        return lines[rising][0], 0, 1, rising, rising
    end, line = min(zip([start + slope for start, slope in lines], lines, strict=True))
    falling = lines.index(line)
    if line[1] >= 0:
        return end, 1, 1, falling, falling
    while True:
        (low, up), (high, down) = lines[rising], lines[falling]
        gap, unit = high - low, up - down  # the two cross at p = gap / unit
        height, lowest = low * unit + up * gap, rising
        for x, (start, slope) in enumerate(lines):
            if x != rising and x != falling and (other := start * unit + slope * gap) < height:
                height, lowest = other, x
        if lowest == rising:
            return height, gap, unit, rising, falling
        if lines[lowest][1] >= 0:
            rising = lowest
        else:
            falling = lowest


def _simplex(matrix: Matrix) -> Equilibrium:
    """Maximise sum(u) subject to u (matrix + shift) <= 1 and u >= 0, by Bland's rule, which cannot cycle."""
    rows, columns = len(matrix), len(matrix[0])
    shift = 1 - min(min(row) for row in matrix)
    table = [[mpq(matrix[x][y] + shift) for x in range(rows)] + [mpq(1)] for y in range(columns)]
    table.append([mpq(-1)] * rows + [mpq(0)])
    outside, basis = list(range(rows)), list(range(rows, rows + columns))
    while improving := [j for j in range(rows) if table[-1][j] < 0]:
        j = min(improving, key=outside.__getitem__)
        i = min((table[i][-1] / table[i][j], basis[i], i) for i in range(columns) if table[i][j] > 0)[2]
        pivot, table[i][j] = table[i][j], mpq(1)
        table[i] = [entry / pivot for entry in table[i]]
        for k, line in enumerate(table):
            if k != i and (factor := line[j]):
                line[j] = mpq(0)
                table[k] = [entry - factor * other for entry, other in zip(line, table[i], strict=True)]
        outside[j], basis[i] = basis[i], outside[j]
    total = table[-1][-1]
    primal = {variable: table[i][-1] / total for i, variable in enumerate(basis)}
    dual = {variable: table[-1][j] / total for j, variable in enumerate(outside)}
    return Equilibrium(
        1 / total - shift,
        tuple(primal.get(x, 0) for x in range(rows)),
        tuple(dual.get(rows + y, 0) for y in range(columns)),
    )
