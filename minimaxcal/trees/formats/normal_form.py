"""A tree as a matrix, with one row or column for each reduced pure strategy."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from gmpy2 import mpq

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.lp.sequence_form import Decisions, sequence_form
from minimaxcal.trees.matrices import is_matrix, matrix_rows, numbered
from minimaxcal.trees.nodes import Nodes

MAX_CELLS = 1_000_000

# An outcome's name, and its payoff to player 1.
Outcome = tuple[str, Rational]

_REMEDY = "Write an .efg file, which holds the same game as a tree."


def normal_form(nodes: Nodes) -> tuple[list[tuple[str, ...]], list[Sequence[Outcome]]]:
    """Both players' strategies by name, and the expected outcome of each pair.

    A tree that is a matrix already keeps its names. Otherwise strategies are numbered, with earlier
    information sets varying more slowly, and choices that the player's own moves rule out are left out.
    """
    if is_matrix(nodes):
        cells = list(zip(nodes.outcomes, nodes.payoffs, strict=True))
        return [found.actions for found in nodes.information], matrix_rows(nodes, cells)
    budget = Budget.of()
    check = partial(budget.check, "The normal form", _REMEDY)
    form = sequence_form(nodes, check)
    counts = [_count_strategies(player) for player in form.players]
    if counts[0] * counts[1] > MAX_CELLS:
        raise TooLargeError(f"The normal form of this game has more than {MAX_CELLS:,} cells. {_REMEDY}")
    by_sequence: list[list[tuple[int, Rational]]] = [[] for _ in range(form.players[0].size)]
    for (first, second), payoff in form.payoffs.items():
        by_sequence[first].append((second, payoff))
    budget.require("The normal form", _REMEDY, memory=8 * counts[1] * len(form.players[1].starts))
    replies = list(_strategies(form.players[1], check))
    rows: list[Sequence[Outcome]] = []
    for strategy in _strategies(form.players[0], check):
        worth = [mpq(0)] * form.players[1].size
        worth[0] += form.offset
        for first in strategy:
            for second, payoff in by_sequence[first]:
                worth[second] += payoff
        rows.append([("", sum(map(worth.__getitem__, reply))) for reply in replies])
    return [numbered(count) for count in counts], rows


def _count_strategies(player: Decisions) -> int:
    """Counted up to just past the limit."""
    counts = [1] * player.size
    for index in reversed(range(len(player.parents))):
        (parent,) = player.parents[index]
        choices = sum(counts[player.starts[index] : player.starts[index + 1]])
        counts[parent] = min(counts[parent] * choices, MAX_CELLS + 1)
    return counts[0]


def _strategies(player: Decisions, check: Callable[[], None]) -> Iterator[list[int]]:
    """Each strategy as the sequences that it plays, in the order of an odometer."""
    played = [0]
    resume = 0
    while True:
        check()
        chosen = set(played)
        for index in range(resume, len(player.parents)):
            if player.parents[index][0] in chosen:
                played.append(player.starts[index])
                chosen.add(player.starts[index])
        yield list(played)
        # Move on the latest choice that is not the last of its set, and forget those after it.
        while played:
            following = played.pop() + 1
            resume = bisect_left(player.starts, following)
            if player.starts[resume] != following:
                played.append(following)
                break
        else:
            return
