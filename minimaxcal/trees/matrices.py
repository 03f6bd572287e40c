"""A matrix as a tree: player 1 picks a row, and player 2 picks a column without seeing it."""

import math
import re
import reprlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.labels import in_order_of, is_series
from minimaxcal.core.rationals import Rational, may_be_simple, read_number, simple_fraction
from minimaxcal.trees.builder import SMALLER_GAME, require_few_nodes
from minimaxcal.trees.nodes import NONE, InformationSet, Nodes
from minimaxcal.trees.tree import Tree

Names = tuple[str, ...]

_JOB = "Reading the matrix"
_BYTES_PER_CELL = 200
_FEW_CELLS = 200
_SHORT_DECIMAL = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?")


def numbered(count: int) -> Names:
    """The names of actions that have none."""
    return tuple(map(str, range(1, count + 1)))


def read_payoff(value: object, what: str) -> Rational:
    """`read_number` as a gmpy2 fraction. The usual forms take a tenth of the time."""
    if type(value) is float and math.isfinite(value):
        return mpq(simple_fraction(value) or repr(value))
    if type(value) in (int, mpq) or (type(value) is str and _SHORT_DECIMAL.fullmatch(value)):
        return mpq(value)
    return mpq(read_number(value, what))


def require_room(height: int, width: int, budget: Budget) -> None:
    require_few_nodes(1 + height * (1 + width))
    job = f"A matrix of {height:,} by {width:,}"
    budget.require(job, SMALLER_GAME, memory=height * width * _BYTES_PER_CELL)


def matrix_nodes(
    rows: Names, columns: Names, payoffs: Iterable[Sequence[Rational]], outcomes: Iterable[Sequence[str]] = ()
) -> Nodes:
    """`payoffs` and the names of their `outcomes` come row by row."""
    width, count = len(columns), 1 + len(rows) * (1 + len(columns))

    def preorder(root: Any, subtrees: Iterable[Iterable[Any]]) -> tuple[Any, ...]:
        return (root, *chain.from_iterable(subtrees))

    unnamed = ("",) * count
    return Nodes(
        parents=preorder(NONE, ([0, *[node] * width] for node in range(1, count, 1 + width))),
        actions=preorder(NONE, ([row, *range(width)] for row in range(len(rows)))),
        sets=preorder(0, [[1, *[NONE] * width]] * len(rows)),
        payoffs=preorder(None, ([None, *row] for row in payoffs)),
        labels=unnamed,
        outcomes=preorder("", (["", *row] for row in outcomes)) if outcomes else unnamed,
        information=(InformationSet(1, 1, "", rows), InformationSet(2, 1, "", columns)),
    )


def is_matrix(nodes: Nodes) -> bool:
    """Whether player 1 moves once and then player 2 moves once, always, without seeing that move."""
    if len(nodes.information) != 2 or [found.player for found in nodes.information] != [1, 2]:
        return False
    rows, columns = (len(found.actions) for found in nodes.information)
    return len(nodes) == 1 + rows * (1 + columns)


def matrix_rows(nodes: Nodes, entries: Sequence[Any]) -> list[Sequence[Any]]:
    """Of one entry for each node of a matrix, those of the leaves, row by row."""
    width = len(nodes.information[1].actions)
    return [entries[start : start + width] for start in range(2, len(nodes), 1 + width)]


def matrix_tree(nodes: Nodes) -> Tree:
    return Tree("", ("Rows", "Columns"), "", nodes)


def looks_like_matrix(value: object) -> bool:
    return hasattr(value, "__array__") or (
        isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)
    )


def from_matrix(matrix: Any, budget: Budget) -> Tree:
    """Nested lists, an array, or a frame, whose labels name the rows and columns."""
    if len(shape := getattr(matrix, "shape", (0, 0))) != 2:
        raise InputError(
            f"A matrix has two dimensions, and this one has the shape {shape}. Give player 1's payoffs "
            "alone, with a row for each of its actions."
        )
    require_room(shape[0], shape[1], budget)
    if is_frame := hasattr(matrix, "iloc"):
        # Each column of a frame has a type of its own, which an array of the whole would lose.
        lines: Sequence[Any] = list(zip(*(_listed(own.to_numpy()) for _, own in matrix.items()), strict=True))
    else:
        lines = _listed(matrix)
    width = _width(lines)
    require_room(len(lines), width, budget)
    rows, columns = numbered(len(lines)), numbered(width)
    if is_frame:
        rows, columns = tuple(map(str, matrix.index)), tuple(map(str, matrix.columns))
    elif is_series(lines[0]):
        columns = tuple(map(str, lines[0].index))
    hint = " If that column holds names, make it the index." * is_frame
    payoffs = []
    for row, line in zip(rows, lines, strict=True):
        budget.check(_JOB, SMALLER_GAME)
        place = f"Row {reprlib.repr(row) if is_frame else row}"
        try:
            cells = in_order_of(columns, line, missing=None) if is_series(line) else _listed(line)
        except InputError as fault:
            raise InputError(f"{place}: The payoffs are not valid: {fault}.") from None
        payoffs.append(read_row(cells, columns, place, hint))
    return matrix_tree(matrix_nodes(rows, columns, payoffs))


def read_row(cells: Sequence[object], columns: Names, place: str, hint: str = "") -> list[Rational]:
    """The payoffs in the cells. An error names `place` and the column, and gives the `hint` for text."""
    payoffs: list[Rational] = []
    try:
        for cell in cells:
            payoffs.append(read_payoff(cell, "A payoff"))
    except InputError as error:
        at = cell_place(place, columns[len(payoffs)])
        raise InputError(f"{at}: {error}{hint * isinstance(cell, str)}") from None
    return payoffs


def cell_place(row: str, column: str) -> str:
    return f"{row}, column {column if column.isdecimal() else reprlib.repr(column)}"


def _listed(values: Any) -> Any:
    if not hasattr(values, "__array__"):
        return values
    array = values if hasattr(values, "mask") else values.__array__()
    if not hasattr(array, "mask") and array.dtype == float and array.size > _FEW_CELLS:
        # A double that is no simple fraction stands for its shortest decimal.
        decimals, array = ~may_be_simple(array), array.astype(object)
        array[decimals] = [mpq(repr(cell)) for cell in array[decimals]]
    # A narrow float is read in its own precision, which `tolist` would widen.
    return list(array) if array.dtype.kind == "f" and array.itemsize != 8 and array.ndim else array.tolist()


def _width(lines: Sequence[Any]) -> int:
    for number, line in enumerate(lines, 1):
        if not looks_like_matrix(line) or getattr(line, "ndim", 1) != 1:
            raise InputError(
                f"A matrix is a list of rows, such as [[1, 0], [0, 1]], "
                f"and row {number} is {reprlib.repr(line)}."
            )
        if len(line) != len(lines[0]):
            raise InputError(
                f"The matrix is ragged: the length of row {number} is {len(line)}, and that of row 1 is "
                f"{len(lines[0])}. Give each row a payoff for every column."
            )
    if not lines or not len(lines[0]):
        raise InputError("The matrix is empty. Give it at least one row and one column.")
    return len(lines[0])
