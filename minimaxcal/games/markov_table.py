"""A Markov game's rules in arrays. They do not read the round, so each state and move is asked about once."""

from array import array
from collections import deque
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, cast

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError, OutOfReachError, TooLargeError
from minimaxcal.core.memory import collecting_rarely
from minimaxcal.core.mixes import FloatMix
from minimaxcal.core.rationals import Rational
from minimaxcal.core.users_code import runs_users_code
from minimaxcal.games.markov_answers import MOST_ROUNDS, Lottery, read_amount, read_lottery, shown


class _Numbering(dict[Hashable, int]):
    """Numbers its keys as they come. `listed[number]` is what `read` made of each."""

    def __init__(self, read: Callable[[Any], Any] | None = None) -> None:
        self.listed: list[Any] = []
        self._read = read

    def __missing__(self, key: Hashable) -> int:
        self.listed.append(self._read(key) if self._read else key)
        number = self[key] = len(self.listed) - 1
        return number


class MarkovTable:
    """A *node* is a state or a lottery, and has some *cells*. Node 0 is the start.

    A state has a cell for each pair of moves, row by row, with the node that follows and the cost. A lottery
    has no rows, and a cell for each state that it draws, with the chance. Where play always ends, at the
    horizon or before, a state has no cells.

    Attributes
    ----------
    states : each node's state. A lottery has None.
    numbers : each state's node.
    rows, columns, first_cell : by node.
    earliest : by node, the fewest rounds that lead to it. It is only that in a game with a horizon.
    targets, amount_of : by cell, a node and a place among the `amounts`, which are fractions.
    exact : False if some lottery's floats had to be rescaled.
    """

    def __init__(self, rules: Any) -> None:
        """`rules` are the `MarkovRules` that keep this table."""
        self.horizon, self.exact = rules.given_horizon, True
        with collecting_rarely(), progress.task("Listing states", None) as advance:
            self._ask(rules, advance)
        if self.horizon is None and self.latest is None:
            raise InputError(
                f"The state {shown(self.states[self._recurring()])} can recur, so this game may never end. "
                "Give it a horizon."
            )

    @runs_users_code
    def _ask(self, rules: Any, advanced: progress.Advance) -> None:
        nodes, amounts = _Numbering(), _Numbering(lambda given: read_amount(given, "The cost"))
        node_of, place_of, advance, cost = nodes.__getitem__, amounts.__getitem__, rules.advance, rules.cost
        # Four entries for each node that has cells: its number, rows, columns and first cell.
        shapes, targets, amount_of, earliest = array("q"), array("i"), array("i"), array("q", [0])
        free, pending = array("i", [place_of(0)]), deque([node_of(rules.start)])
        # With no horizon the newest state goes first, which soon shows a line of play that has no end.
        take = pending.popleft if self.horizon else pending.pop
        while pending:
            state, t, known = nodes.listed[node := take()], earliest[node], len(nodes.listed)
            if t == self.horizon:
                break
            _require_end(state, t if self.horizon is None else 0)
            xs, ys = rules.read_actions(state)
            shapes.extend((node, len(xs), len(ys), len(targets)))
            following = [advance(state, x, y) for x in xs for y in ys]
            costs = [cost(state, x, y) for x in xs for y in ys] if cost else None
            try:
                targets.extend(map(node_of, following))
                amount_of.extend(map(place_of, costs) if costs else free * len(following))
                for new, lottery in enumerate(nodes.listed[known:], known):
                    if isinstance(lottery, Lottery):
                        chances, drawn = read_lottery(lottery)
                        shapes.extend((new, 0, len(drawn), len(targets)))
                        targets.extend(map(node_of, drawn))
                        amount_of.extend(map(place_of, chances))
                        self.exact &= not isinstance(chances, FloatMix)
                        del nodes[lottery]
                        nodes.listed[new] = _DRAWN
            except (TypeError, InputError):
                for move in np.ndindex(len(xs), len(ys)):
                    rules.read_result(state, *move)  # which names the move that is at fault
                raise
            if found := len(nodes.listed) - known:
                pending.extend(
                    [new for new in range(known, known + found) if nodes.listed[new] is not _DRAWN]
                )
                earliest.extend([t + 1] * found)
                advanced(found)
        self.states = [None if state is _DRAWN else state for state in nodes.listed]
        self.numbers: dict[Hashable, int] = dict(nodes)
        self.amounts: list[Rational] = amounts.listed
        self.targets, self.amount_of, self.earliest = map(np.asarray, (targets, amount_of, earliest))
        listed, by_node = np.asarray(shapes).reshape(-1, 4), np.zeros((3, len(self.states)), np.int64)
        by_node[:, listed[:, 0]] = listed[:, 1:].T
        self.rows, self.columns, self.first_cell = by_node

    @property
    def graph(self) -> tuple[Array, ...]:
        """What the kernels take."""
        return self.rows, self.columns, self.first_cell, self.targets

    @cached_property
    def latest(self) -> Array | None:
        """By node, the most rounds that lead to it. None if a state can recur, or the horizon cuts play."""
        latest, unvisited = self._longest_lines()
        is_cut_off = self.horizon and int(latest[self.rows > 0].max(initial=0)) >= self.horizon
        return None if unvisited.any() or is_cut_off else latest

    def most_moves_played(self) -> float:
        """A bound on the cells of all rounds, where a state counts again in each round in which it occurs."""
        if self.horizon is None:
            rounds = cast(Array, self.latest) + 1.0
        else:
            rounds = float(min(self.horizon, 10**100)) - self.earliest
        return float((np.maximum(self.rows, 1) * self.columns) @ (rounds + (self.rows == 0)))

    def positions(self, most: float) -> float:
        """How many pairs of a round and a state can occur, counted until they are known to pass `most`."""
        nodes, scratch, count, t = np.zeros(1, np.int32), self.scratch(), 0, 0
        # If play can last to the horizon, each round that is left has a state.
        sure_rounds = min(self.horizon, 10**100) if self.horizon and self.latest is None else 0
        while len(nodes) and t != self.horizon and count + sure_rounds - t <= most:
            check_budget()
            count, nodes, t = count + len(nodes), self.following(nodes, scratch), t + 1
        return count + max(sure_rounds - t, 0)

    def following(self, nodes: Array, room: tuple[Array, Array]) -> Array:
        """The distinct states one round after these. `room` is from `scratch`."""
        from minimaxcal.games.markov_kernels import list_following

        return room[1][: list_following(*self.graph, nodes, *room)].copy()

    def final_nodes(self) -> Array:
        """The states in which some line of play ends."""
        is_final, nodes, scratch = self.columns == 0, np.zeros(1, np.int32), self.scratch()
        if self.horizon and self.latest is None:
            for _ in range(self.horizon):
                check_budget()
                nodes = self.following(nodes, scratch)
            is_final[nodes] = True
        return np.flatnonzero(is_final)

    def scratch(self) -> tuple[Array, Array]:
        return np.zeros(len(self.states), bool), np.empty(len(self.states), np.int32)

    def _longest_lines(self) -> tuple[Array, Array]:
        """By node, the most rounds that lead to it, and how many cells into it follow a cycle."""
        from minimaxcal.games.markov_kernels import longest_lines

        count = len(self.states)
        latest, waiting = np.zeros(count, np.int64), np.zeros(count, np.int64)
        longest_lines(*self.graph, latest, waiting, np.empty(count, np.int32))
        return latest, waiting

    def _recurring(self) -> int:
        """Each state that a cycle holds up follows another such, so going back from one comes round."""
        held, earlier = self._longest_lines()[1] > 0, np.zeros(len(self.states), np.int64)
        for node in np.flatnonzero(held).tolist():
            earlier[self.targets[self.cells(node)]] = node
        node, seen = int(held.argmax()), set()
        while node not in seen or not self.rows[node]:
            seen.add(node)
            node = int(earlier[node])
        return node

    def cells(self, node: int) -> slice:
        first = self.first_cell[node]
        return slice(first, first + max(self.rows[node], 1) * self.columns[node])


_DRAWN = object()


def _require_end(state: Hashable, rounds: int) -> None:
    try:
        check_budget("Listing the game's states", "Choose a smaller game, or raise the limit.")
    except TooLargeError as refusal:
        raise TooLargeError(f"{refusal} It had come to the state {shown(state)}.") from None
    if rounds >= MOST_ROUNDS:
        raise OutOfReachError(
            f"Play comes to the state {shown(state)} after {MOST_ROUNDS:,} rounds, which is the limit for "
            "a game with no horizon. Its states seem to have no end. Give it a horizon."
        )
