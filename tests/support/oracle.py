"""The value of a matrix game for the tests' own recursions. It shares no code with the package."""

from operator import mul

from gmpy2 import mpq


def matrix_value(matrix):
    """The rows' player pays. The simplex method proposes both mixes, and they are seen to meet."""
    rows, columns = len(matrix), list(zip(*([mpq(entry) for entry in row] for row in matrix), strict=True))
    shift, size = 1 - min(map(min, columns)), len(columns)
    table = [
        [*(entry + shift for entry in column), *(mpq(k == y) for k in range(size)), mpq(1)]
        for y, column in enumerate(columns)
    ]
    costs, basis = [mpq(-1)] * rows + [mpq(0)] * (size + 1), list(range(rows, rows + size))
    while (j := next((j for j, cost in enumerate(costs[:-1]) if cost < 0), None)) is not None:
        *_, i = min((line[-1] / line[j], basis[i], i) for i, line in enumerate(table) if line[j] > 0)
        pivot = [entry / table[i][j] for entry in table[i]]
        *table, costs = (
            [a - line[j] * b for a, b in zip(line, pivot, strict=True)] for line in (*table, costs)
        )
        table[i], basis[i] = pivot, j
    p = [table[basis.index(x)][-1] / costs[-1] if x in basis else 0 for x in range(rows)]
    q = [cost / costs[-1] for cost in costs[rows:-1]]
    value = max(sum(map(mul, p, column)) for column in columns)
    assert sum(p) == sum(q) == 1 and min(*p, *q) >= 0
    assert value == min(sum(map(mul, q, row)) for row in zip(*columns, strict=True))
    return value
