"""A Markov game, round by round. A position's key is its node in the game's table.

If every line of play ends by itself, a state's value does not depend on the round. Each state is then valued
once, in the layer of the last round in which it can occur.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, cast

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.core.rationals import ROUNDING, Rational, nearest_float
from minimaxcal.games.markov_answers import Lottery
from minimaxcal.games.markov_kernels import fill_matrices
from minimaxcal.games.markov_rules import MarkovRules
from minimaxcal.games.transition import ENDED, DynamicGame
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.one_round.in_floats import round_values
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.costs import PositionCost, Sizes
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.induction.passes.general.rounds import Layer, Rounds, Valued
from minimaxcal.players.positions import Position, Positions
from minimaxcal.runtime.threads import in_parallel

# The entries of the matrices that are solved in one piece.
_PIECE_ENTRIES = 2**17
_LARGEST_TOTAL = 1e290
_UNDERFLOW = 1e-300
# Both are on the low side, so that a job that would fit is not refused.
_CELL_SECONDS = 3e-9
_ROUND_SECONDS = 1e-5


class MarkovRounds(Rounds):
    # A node and its value.
    kept_bytes = 12

    def __init__(
        self, game: DynamicGame, backup: Backup, positions: Positions, rules: MarkovRules | None = None
    ) -> None:
        """`rules` take the place of the game of `positions`, to start it from another state."""
        self.game, self.backup, self.positions = game, backup, positions
        self._is_fixed = bool(positions.forecaster or positions.adversary)
        self._rules = rules or (_with_sides(positions) if self._is_fixed else cast(MarkovRules, game.rules))
        self._table = table = self._rules.tabulated()
        self.exact = table.exact and positions.exact
        self._amounts = np.array(list(map(nearest_float, table.amounts)))
        # An entry adds up a cost and a lottery's products, whose factors and whose discount are each rounded.
        self._roundings = 2 * int(table.columns[table.rows == 0].max(initial=1)) + 6
        self._shapes = table.rows * (table.columns.max() + 1) + table.columns
        # The values of the states of the layer last valued, and of any later one that is valued once.
        self._values, self._scratch = np.zeros(len(table.states)), table.scratch()
        self._finals: dict[int, float] = {}
        self._unreached_values: dict[tuple[int, Any], Rational] = {}
        # Where each state is valued once: the nodes, by the last round in which they can occur. Else empty.
        self._by_latest: list[Array] = []
        if table.latest is not None:
            states = np.flatnonzero((table.rows > 0) | (table.columns == 0)).astype(np.int32)
            order = states[np.argsort(table.latest[states], kind="stable")]
            self._by_latest = np.split(order, np.flatnonzero(np.diff(table.latest[order])) + 1)
        self.last = len(self._by_latest) - 1 if self._by_latest else self._rules.horizon

    def first_layer(self) -> Layer:
        return Layer(0, np.zeros(1, np.int32))

    def following(self, layer: Layer, saved: SavedWork) -> Layer:
        check_budget()
        t = layer.t + 1
        return Layer(
            t, self._by_latest[t] if self._by_latest else self._table.following(layer.keys, self._scratch)
        )

    def last_values(self, layer: Layer, saved: SavedWork) -> Valued:
        return Valued(layer.keys, None, *self._final_values(layer.keys))

    def values(self, layer: Layer, after: Valued, saved: SavedWork) -> Valued:
        self._values[after.keys] = after.values
        shapes = self._shapes.take(keys := layer.keys)
        ends = [0, len(keys)]
        if (shapes != shapes[0]).any():
            order = shapes.argsort(kind="stable")
            keys, ends[1:1] = keys[order], (np.flatnonzero(np.diff(shapes[order])) + 1).tolist()
        pieces = []
        for first, stop in pairwise(ends):
            size = (
                _PIECE_ENTRIES
                // max(int(self._table.rows[keys[first]] * self._table.columns[keys[first]]), 1)
                + 1
            )
            pieces += [keys[start : min(start + size, stop)] for start in range(first, stop, size)]
        # The user's `final` is called in this thread alone.
        solved = [self._final_values(piece) for piece in pieces if not self._table.rows[piece[0]]]
        solved += in_parallel(self._solve, pieces[len(solved) :])
        values, errors = zip(*solved, strict=True)
        # A state that is valued once may read any later layer, so that error is not discounted.
        carried = after.error * (
            1 if self._by_latest else min(float(self._rules.discount) * (1 + 2.0**-50), 1)
        )
        return Valued(keys, None, np.concatenate(values), math.nextafter(carried + max(errors), math.inf))

    def position_cost(self, layer: Layer, sizes: Sizes) -> PositionCost | None:
        cells = len(self._table.targets) / len(self._table.numbers)
        return None if self._by_latest else PositionCost(cells * _CELL_SECONDS, 0, _ROUND_SECONDS)

    def searchable(self, valued: Valued) -> tuple[Array, Array]:
        order = valued.keys.argsort()
        return valued.keys[order], valued.values[order]

    def find(self, layers: Mapping[int, Any], t: int, positions: list[Position]) -> list[Rational]:
        return [self._value(layers, t, position) for position in positions]

    def _value(self, layers: Mapping[int, Any], t: int, position: Position) -> Rational:
        table, state = self._table, position if self._is_fixed else position[0]
        if t == table.horizon or self.game.rules.shape_at(position[0]) == ENDED:
            return self.game.rules.final(position[0])[0]
        if (node := table.numbers.get(state)) is not None:
            is_within = not table.horizon or (
                self._by_latest and table.earliest[node] <= t <= table.latest[node]
            )
            nodes, values = layers[table.latest[node] if is_within else min(t, self.last)]
            if (place := nodes.searchsorted(node)) < len(nodes) and nodes[place] == node:
                return mpq(values[place])
        if (t, state) not in self._unreached_values:  # no play reaches it, so it starts a game of its own
            rules = replace(self._rules, start=state, given_horizon=table.horizon and table.horizon - t)
            rest = GeneralPass(
                MarkovRounds(self.game, self.backup, self.positions, rules), Budget.of()
            ).solve()
            self._unreached_values[t, state] = mpq(rest.lower + rest.upper) / 2
        return self._unreached_values[t, state]

    def _final_values(self, nodes: Array) -> tuple[Array, float]:
        for node in nodes.tolist():
            if node not in self._finals:
                check_budget()
                self._finals[node] = nearest_float(self._rules.final(self._table.states[node])[0])
        values = np.array([self._finals[node] for node in nodes.tolist()])
        return values, ROUNDING * _in_range(float(abs(values).max())) + _UNDERFLOW

    def _solve(self, nodes: Array) -> tuple[Array, float]:
        """The values of states that have one shape, and the error that this round adds."""
        check_budget()
        table = self._table
        rows, columns = int(table.rows[nodes[0]]), int(table.columns[nodes[0]])
        entries, discount = np.empty((rows * columns, len(nodes))), float(self._rules.discount)
        size = fill_matrices(
            *table.graph, table.amount_of, self._amounts, discount, self._values, nodes, entries
        )
        size = _in_range(size) * (1 + 2 * self._roundings * ROUNDING)
        values, error = round_values(self.backup, entries.reshape(rows, columns, -1), size, compiled=True)
        return values, error + self._roundings * ROUNDING * size + _UNDERFLOW


def _in_range(size: float) -> float:
    if not size < _LARGEST_TOTAL:
        raise OutOfReachError("The payments are too large for floating point. Scale them down.")
    return size


def _with_sides(positions: Positions) -> MarkovRules:
    """The game whose states are the positions. A fixed side waits, and its mix is a part of each lottery."""
    rules = positions.transition

    @lru_cache(maxsize=1)
    def cells(position: Position) -> dict[tuple[int, int], tuple[list[Rational], list[Any]]]:
        """For each pair of moves that is left to choose: the terms of its cost, and its lottery."""
        (turn,), found = positions.turns(position), defaultdict[Any, Any](lambda: ([], []))
        # The table serves every round, so it is built as if none were the last.
        results = positions.successors(-1, [(position, turn)]).by_move()
        for (x, y), (paid, lottery) in zip(turn.moves, results, strict=True):
            share = (turn.rows[x] if turn.rows else 1) * (turn.columns[y] if turn.columns else 1)
            terms, pairs = found[0 if turn.rows else x, 0 if turn.columns else y]
            terms.append(share * paid)
            pairs += [(share * chance, child) for chance, child in lottery]
        return found

    def moves(position: Position) -> tuple[range, range] | None:
        rows, columns = shape = rules.shape_at(position[0])
        if shape == ENDED:
            return None
        return range(1 if positions.forecaster else rows), range(1 if positions.adversary else columns)

    return replace(
        cast(MarkovRules, rules),
        start=positions.start,
        given_moves=moves,
        advance=lambda position, x, y: Lottery(cells(position)[x, y][1]),
        cost=lambda position, x, y: sum(cells(position)[x, y][0]),
        given_final=positions.final,
    )
