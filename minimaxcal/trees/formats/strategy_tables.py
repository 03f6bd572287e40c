"""A solved tree's strategies as a table, for the screen, JSON and CSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import fraction_text, nearest_float, read_fraction_text, short_fraction_text
from minimaxcal.core.tables import printable
from minimaxcal.files.writing import FileKind, PathLike, replacing
from minimaxcal.result import Result
from minimaxcal.trees.tree import Tree

_SCREEN_LINES = 40
_SCREEN_LABEL_LENGTH = 32
# How a spreadsheet's formula starts, or the apostrophe that guards one. A negative number is no formula.
_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)(\s*[-+=@]|['\t\r])")


class Choice(NamedTuple):
    """One action of one information set. `exact` is its probability as a fraction, if the value is exact."""

    player: int
    information_set: int
    label: str
    action: str
    probability: float
    exact: str | None


STRATEGIES = FileKind("table of strategies")


def choices(tree: Tree, result: Result) -> Iterator[Choice]:
    for player, strategy in enumerate(result.strategies, 1):
        for found in tree.information_sets(player):
            check_budget("Listing the strategies")
            for action, chance in zip(found.actions, strategy(found), strict=True):
                exact = None if result.exact is None else fraction_text(chance)
                yield Choice(player, found.number, found.label, action, nearest_float(chance), exact)


def write_strategies(rows: Iterable[Choice], path: PathLike, *, overwrite: bool) -> None:
    with (
        replacing(path, STRATEGIES, overwrite=overwrite) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(Choice._fields)
        for choice in rows:
            writer.writerow(choice._replace(label=_as_text(choice.label), action=_as_text(choice.action)))


def may_fit_screen(tree: Tree) -> bool:
    """Whether `screen_table` reads the strategies, which can take longer than finding the value."""
    return len(tree.information_sets(1)) + len(tree.information_sets(2)) <= _SCREEN_LINES


def screen_table(tree: Tree, result: Result) -> list[list[str]] | None:
    """The header and a row for each action that is played, or None if they would not fit a screen."""
    if not may_fit_screen(tree):
        return None
    rows = [["player", "information set", "action", "probability"]]
    for choice in choices(tree, result):
        if choice.probability or choice.exact not in (None, "0"):
            chance = choice.exact and short_fraction_text(read_fraction_text(choice.exact))
            rows.append(
                [
                    f"{choice.player} {_one_line(tree.players[choice.player - 1])}",
                    f"{choice.information_set} {_one_line(choice.label)}",
                    _one_line(choice.action),
                    chance or f"{choice.probability:.6g}",
                ]
            )
    if all(len(tree.information_sets(player)) <= 1 for player in (1, 2)):
        rows = [[player, *rest] for player, _, *rest in rows]
    return rows if len(rows) <= 1 + _SCREEN_LINES else None


def _as_text(label: str) -> str:
    return f"'{label}" if _FORMULA.match(label) else label


def _one_line(label: str) -> str:
    text = printable(label)
    return text if len(text) <= _SCREEN_LABEL_LENGTH else f"{text[: _SCREEN_LABEL_LENGTH - 3]}..."
