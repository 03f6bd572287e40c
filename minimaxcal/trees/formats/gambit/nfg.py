"""The strategic-form format: one pair of payoffs for each cell, player 1's strategy varying fastest."""

from collections.abc import Iterator

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.builder import SMALLER_GAME
from minimaxcal.trees.constant_sum import ConstantSum
from minimaxcal.trees.formats.gambit.tokens import (
    END,
    GAME_FILE,
    Tokens,
    braced,
    heading,
    payoff_text,
    quoted,
)
from minimaxcal.trees.formats.normal_form import Outcome, normal_form
from minimaxcal.trees.matrices import matrix_nodes, numbered, require_room
from minimaxcal.trees.tree import Tree

# An outcome, and the total of both players' payoffs.
_Cell = tuple[Outcome, Rational]


def read_nfg(tokens: Tokens) -> Tree:
    title, players = tokens.heading("1")
    title = GAME_FILE.without_stamp(title)
    rows, columns = _read_strategies(tokens)
    comment = tokens.optional_label() or ""
    count = len(rows) * len(columns)
    names, payoffs, constant_sum = [], [], ConstantSum()
    for (name, payoff), total in (_listed_cells if tokens.next == "{" else _plain_cells)(tokens, count):
        tokens.budget.check(tokens.job, SMALLER_GAME)
        constant_sum.add(payoff, total)
        names.append(name)
        payoffs.append(payoff)
    tokens.expect(END, f"the end of the file, after {len(rows)} by {len(columns)} cells")
    by_rows = ([own[row :: len(rows)] for row in range(len(rows))] for own in (payoffs, names))
    return Tree(title, players, comment, constant_sum.applied(matrix_nodes(rows, columns, *by_rows)))


def _read_strategies(tokens: Tokens) -> list[tuple[str, ...]]:
    def names_or_count() -> list[str] | int:
        if tokens.next == "{":
            return tokens.braced(lambda: tokens.label("a strategy's name"), "the strategies")
        return tokens.index("the number of a player's strategies")

    given = tokens.braced(names_or_count, "each player's strategies")
    counts = [own if isinstance(own, int) else len(own) for own in given]
    if len(counts) != 2 or 0 in counts:
        raise InputError("Each of the two players needs at least one strategy, as in { 2 3 }.")
    require_room(counts[0], counts[1], tokens.budget)
    return [numbered(own) if isinstance(own, int) else tuple(own) for own in given]


def _plain_cells(tokens: Tokens, count: int) -> Iterator[_Cell]:
    for _ in range(count):
        first, second = tokens.number("Player 1's payoff"), tokens.number("Player 2's payoff")
        yield ("", first), first + second


def _listed_cells(tokens: Tokens, count: int) -> Iterator[_Cell]:
    def cell() -> _Cell:
        tokens.expect("{", "'{' and an outcome")
        label = tokens.label("the outcome's name")
        first, second = tokens.payoffs()
        return (label, first), first + second

    listed = [(("", mpq(0)), 0), *tokens.braced(cell, "the outcomes")]
    for _ in range(count):
        number = tokens.index("a cell's outcome")
        if number >= len(listed):
            raise InputError(f"There is no outcome {number}. Use a number from 0 to {len(listed) - 1}.")
        yield listed[number]


def nfg_lines(tree: Tree, *, keep_names: bool) -> Iterator[str]:
    """Counts and plain payoffs, the only form that OpenSpiel reads, unless there are names to keep."""
    names, cells = normal_form(tree.nodes)
    yield heading("NFG 1", GAME_FILE.with_stamp(tree.title), tree)  # OpenSpiel reads no comment here
    if not keep_names or all(own == numbered(len(own)) for own in names):
        yield braced(str(len(own)) for own in names)
    else:
        yield braced(braced(map(quoted, own)) for own in names)
    if tree.comment:
        yield quoted(tree.comment)
    yield ""
    columns = list(zip(*cells, strict=True))
    if not any(name for column in columns for name, _ in column):
        for column in columns:
            yield " ".join(payoff_text(tree, payoff) for _, payoff in column)
        return
    numbers: dict[Outcome, int] = {}
    body = [
        " ".join(str(numbers.setdefault(cell, len(numbers) + 1)) for cell in column) for column in columns
    ]
    yield "{"
    yield from (braced([quoted(name), payoff_text(tree, payoff)]) for name, payoff in numbers)
    yield "}"
    yield from body
