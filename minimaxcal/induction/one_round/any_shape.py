"""The compiled value of a matrix of any shape. The rows' player minimises.

Nothing rests on the simplex method. Whatever mixes it ends with bound the value from both sides, and a matrix
whose bounds stay apart is solved again in fractions. docs/explanation/general-pass.md has the proof.
The *table* is the simplex tableau, and a *line* is one of its rows, for an action of the player with fewer.
"""

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.matrix_game import matrix_value
from minimaxcal.core.rationals import ROUNDING, nearest_float
from minimaxcal.induction.one_round.side_by_side import first_attempt
from minimaxcal.runtime.jit import inlined, kernel

# Entries are scaled to lie between 1 and 2. A smaller gain is taken for the rounding error of a zero.
_LEAST_GAIN = 2.0**-50
# So is a smaller pivot. If the bounds stay apart, the next threshold is tried.
_LEAST_PIVOTS = (1e-7, 1e-11, 1e-4)
_MOST_FRESH_STARTS = 8
_PIVOTS_PER_ACTION = 8
_TINY = 1e-300
# Up to this shape, several matrices' tables fit the fastest cache together.
_MOST_LINES_SIDE_BY_SIDE = 8
_MOST_COLUMNS_SIDE_BY_SIDE = 64


def matrix_values(matrices: Array, allowed: float) -> tuple[Array, float]:
    """The value of each `matrices[:, :, k]`, and a bound on the error of them all, but for one rounding.

    A matrix is solved in fractions if its bounds are more than `allowed` from their middle.
    """
    rows, columns, count = matrices.shape
    short, long = sorted((rows, columns))
    if short <= _MOST_LINES_SIDE_BY_SIDE and long <= _MOST_COLUMNS_SIDE_BY_SIDE:
        values, errors = first_attempt(matrices, allowed)
    else:
        values, errors = np.empty(count), np.full(count, np.inf)
    if errors.max() == np.inf:
        work = np.empty((2 * short + 3, long + 1))
        _solve(matrices, allowed, values, errors, work, np.empty(short + long, np.int64))
    for k in np.flatnonzero(np.isinf(errors)):
        check_budget()
        values[k] = nearest_float(
            mpq(matrix_value([list(map(mpq, row)) for row in matrices[:, :, k].tolist()]))
        )
        errors[k] = 0
    return values, float(errors.max())


@kernel
def _solve(matrices: Array, allowed: float, values: Array, errors: Array, work: Array, labels: Array) -> None:
    """The player with more actions is made the minimiser, and its actions are the columns of `entries`."""
    rows, columns, count = matrices.shape
    short, long = min(rows, columns), max(rows, columns)
    entries, table, mixes = work[:short], work[short : 2 * short + 1], work[2 * short + 1 :]
    for k in range(count):
        if errors[k] < np.inf:
            continue
        least, largest = np.inf, -np.inf
        for i in range(short):
            for j in range(long):
                entry = entries[i, j] = matrices[j, i, k] if rows >= columns else -matrices[i, j, k]
                least, largest = min(least, entry), max(largest, entry)
        spread = largest - least
        for i in range(short):
            for j in range(long):
                entries[i, j] -= least
        rounding = (2 * long + 8) * ROUNDING * spread + _TINY
        for attempt in range(len(_LEAST_PIVOTS) + min(long, _MOST_FRESH_STARTS)):
            # A small pivot on the way spoils the mixes, and a path from another first action may avoid it.
            first = attempt - len(_LEAST_PIVOTS)
            least_pivot = _LEAST_PIVOTS[attempt if first < 0 else 0]
            first = _best_pure(entries) if first < 0 else first
            _simplex(entries, 1 / (spread + _TINY), least_pivot, first, table, labels)
            lower, upper = _bounds(entries, table, labels, mixes)
            if upper - lower <= 2 * max(allowed, rounding):
                value = least + (lower + upper) / 2
                values[k] = value if rows >= columns else -value
                errors[k] = max(upper - lower, 0) / 2 + rounding
                break


@inlined
def _best_pure(entries: Array) -> int:
    column, best = 0, np.inf
    for j in range(entries.shape[1] - 1):
        worst = 0.0
        for i in range(len(entries)):
            worst = max(worst, entries[i, j])
        if worst < best:
            column, best = j, worst
    return column


@inlined
def _simplex(
    entries: Array, factor: float, least_pivot: float, column: int, table: Array, labels: Array
) -> None:
    """Maximise the total of u >= 0, such that no line of `1 + factor * entries` has more than 1 against u.

    `labels` names the variable of each column of the table and then of each line: below `long` an entry of u,
    and from there on a line's slack. The entry `column` of u goes in first.
    """
    short, long = len(entries), entries.shape[1] - 1
    for i in range(short):
        for j in range(long):
            table[i, j] = 1 + factor * entries[i, j]
        table[i, long] = 1
    for j in range(long):
        table[short, j] = -1
    table[short, long] = 0
    for j in range(short + long):
        labels[j] = j
    for _ in range(_PIVOTS_PER_ACTION * (short + long)):
        line, ratio, pivot = -1, np.inf, 0.0
        for i in range(short):
            entry = table[i, column]
            # The small excess breaks ties, which are common, in favour of the larger pivot.
            line_ratio = (max(table[i, long], 0) + _LEAST_GAIN) / entry
            if entry > least_pivot and line_ratio < ratio:
                line, ratio, pivot = i, line_ratio, entry
        if line < 0:
            return
        chosen, inverse = table[line], 1 / pivot
        chosen[column] = 1
        for j in range(long + 1):
            chosen[j] *= inverse
        for i in range(short + 1):
            if i != line:
                other = table[i]
                multiple, other[column] = other[column], 0
                for j in range(long + 1):
                    other[j] -= multiple * chosen[j]
        labels[column], labels[long + line] = labels[long + line], labels[column]
        best = -_LEAST_GAIN
        for j in range(long):
            if table[short, j] < best:
                column, best = j, table[short, j]
        if best == -_LEAST_GAIN:
            return


@inlined
def _bounds(entries: Array, table: Array, labels: Array, mixes: Array) -> tuple[float, float]:
    """What the table's two mixes guarantee. Weights far from a mix give NaN, which passes no test."""
    short, long = len(entries), entries.shape[1] - 1
    against_columns, against_lines = mixes[0], mixes[1]
    for j in range(long):
        against_columns[j] = against_lines[j] = 0
    column_total = line_total = 0.0
    for j in range(long):
        weight = table[short, j]
        if labels[j] >= long and 0 < weight < 2:
            line_total += weight
            line = entries[labels[j] - long]
            for column in range(long):
                against_columns[column] += weight * line[column]
    for i in range(short):
        column, weight = labels[long + i], table[i, long]
        if column < long and 0 < weight < 2:
            column_total += weight
            for other in range(short):
                against_lines[other] += weight * entries[other, column]
    lower, upper = np.inf, 0.0
    for j in range(long):
        lower, upper = min(lower, against_columns[j]), max(upper, against_lines[j])
    usable = min(line_total, column_total) > 0.25
    return (lower / line_total, upper / column_total) if usable else (np.nan, np.nan)
