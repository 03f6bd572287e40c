"""A Markov game as the table of a certificate, and the game that such a table is."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal import checker
from minimaxcal.core.budget import check_budget
from minimaxcal.core.quantities import count_text
from minimaxcal.evidence import certificate_files as files
from minimaxcal.evidence.certificate_files import Fields, Layers, labels, number_texts
from minimaxcal.games.markov import MarkovGame
from minimaxcal.games.markov_answers import Lottery
from minimaxcal.games.markov_table import MarkovTable
from minimaxcal.games.transition import afresh

# A long game is first tried at horizons that grow by this factor, so that a refusal costs little.
_HORIZON_FACTOR = 4
# About what a file takes for a cell of the table, and for a row of a round.
_CELL_BYTES = 14
_ROW_BYTES = 50
_REMEDY = "Choose a smaller game, or leave out the certificate."


def markov_fields(game: MarkovGame) -> tuple[Fields, Layers]:
    """The game's fields, and the states of each round. A game that no file could hold is refused."""
    horizon = 1
    while game.horizon and (horizon := _HORIZON_FACTOR * horizon) < game.horizon // 2:
        _nodes_by_round(replace(game, horizon=horizon).rules.tabulated(), game.rules.label)
    rules = afresh(game).rules
    table = rules.tabulated()
    rounds = _nodes_by_round(table, rules.label)
    numbers = {node: number for number, node in enumerate(table.numbers.values())}
    ends, amounts = set(table.final_nodes().tolist()), number_texts(table.amounts)

    def cells(node: int) -> list[tuple[str, int]]:
        own = table.cells(node)
        pairs = zip(table.amount_of[own].tolist(), table.targets[own].tolist(), strict=True)
        return [(amounts[place], target) for place, target in pairs]

    def result(cost: str, target: int) -> list[Any]:
        lottery = [("1", target)] if target in numbers else cells(target)
        return [cost, *(part for chance, node in lottery for part in (chance, numbers[node]))]

    states = []
    for label, (state, node) in zip(labels(table.numbers), table.numbers.items(), strict=True):
        check_budget("Writing the table")
        final = number_texts([rules.final(state)[0]])[0] if node in ends else None
        moves = map(labels, rules.actions_at(state) if table.rows[node] else ((), ()))
        states.append([label, final, *moves, [result(*cell) for cell in cells(node)]])
    (discount,) = number_texts([game.discount])
    fields = {"version": 4, "game": "markov", "states": states, "discount": discount, "horizon": game.horizon}
    return fields, [[(numbers[node],) for node in nodes.tolist()] for nodes in rounds]


def _nodes_by_round(table: MarkovTable, label: str) -> list[Any]:
    """Those in which play goes on. With no horizon there is one round, which has the latest first."""
    # The checker's work on a state is the number of states that its moves may lead to.
    is_lottery = (table.rows == 0) & (table.columns > 0)
    before = np.concatenate([[0], np.where(is_lottery, table.columns, 1)[table.targets].cumsum()])
    branches = before[table.first_cell + table.rows * table.columns] - before[table.first_cell]
    rounds, nodes, scratch = [], np.zeros(1, np.int32), table.scratch()
    listed = work = 0
    for _ in range(table.horizon or 1):
        going = nodes if table.horizon else np.argsort(-np.asarray(table.latest), kind="stable")
        rounds.append(going := going[table.rows[going] > 0])
        listed, work = listed + max(len(going), 1), work + checker.MOVE_WORK * int(branches[going].sum())
        job = f"A certificate for {label}, with {count_text(listed)} states or more,"
        files.require_checkable(job, _CELL_BYTES * len(table.targets) + _ROW_BYTES * listed, work, _REMEDY)
        nodes = table.following(nodes, scratch)
    return rounds


def table_game(fields: Fields) -> MarkovGame:
    """The game whose states and moves are the labels of a table that the checker has read."""
    rows = fields["states"]
    by_label = {label: own for label, *own in rows}

    def moves(state: Any) -> Any:
        _, xs, ys, _ = by_label[state]
        return (xs, ys) if xs else None

    def result(state: Any, x: Any, y: Any) -> Any:
        _, xs, ys, results = by_label[state]
        return results[xs.index(x) * len(ys) + ys.index(y)]

    def advance(*move: Any) -> Lottery:
        _, *parts = result(*move)
        return Lottery((Fraction(p), rows[n][0]) for p, n in zip(parts[::2], parts[1::2], strict=True))

    return MarkovGame(
        rows[0][0],
        fields["horizon"],
        moves=moves,
        advance=advance,
        cost=lambda *move: Fraction(result(*move)[0]),
        final=lambda state: Fraction(by_label[state][0]),
        discount=Fraction(fields["discount"]),
    )
