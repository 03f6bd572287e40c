"""The sequence form of a tree.

A sequence is a player's own moves so far; number 0 is the empty one. A realization plan gives each
sequence the probability that the player makes those moves, and the expected payoff is bilinear in the plans.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, compress, product
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.builder import SMALLER_GAME
from minimaxcal.trees.matrices import is_matrix, matrix_rows
from minimaxcal.trees.nodes import CHANCE, NONE, Nodes

PROVING = "Proving the bounds"
_CHECK = partial(check_budget, "The sequence form", SMALLER_GAME)

# Payoffs that are this many times larger than their differences lose too many digits as floats.
_DROWNING_RATIO = 1000
# Payoffs up to this size, and down to its inverse, are well within the range of floats.
_FLOAT_RANGE = 10**100


@dataclass
class Decisions:
    """One player's information sets, each after those that lead to it.

    Set `i` extends any of the sequences `parents[i]` to those from `starts[i]` up to `starts[i + 1]`.
    In a tree each set has one parent; it has several where histories are merged.
    """

    parents: list[Sequence[int]] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [1])

    @property
    def size(self) -> int:
        """The number of sequences."""
        return self.starts[-1]

    def add(self, parents: Sequence[int], actions: int) -> int:
        """Add an information set, and return the first of its sequences."""
        self.parents.append(parents)
        self.starts.append(self.size + actions)
        return self.starts[-2]

    def sets(self) -> Iterator[tuple[Sequence[int], range]]:
        """Each set's parents, and its own sequences."""
        return zip(self.parents, map(range, self.starts, self.starts[1:]), strict=True)

    def constraints(self) -> Iterator[tuple[int, int, int]]:
        """The entries (row, sequence, sign) of E, where the plans are x >= 0 with E x = (1, 0, ..., 0)."""
        yield 0, 0, 1
        for row, parents in enumerate(self.parents, 1):
            yield from ((row, parent, -1) for parent in parents)
            yield from ((row, sequence, 1) for sequence in range(self.starts[row - 1], self.starts[row]))

    def plan(self, weights: Sequence[Rational], unit: int | None = None) -> list[Rational]:
        """The plan that shares out each set's probability in proportion to nonnegative weights.

        It meets the constraints exactly, whatever the weights. With a `unit`, the shares are whole multiples
        of `1 / unit`, given as integers, so that their length does not grow with the depth of the tree.
        """
        plan: list[Rational] = [unit or mpq(1)]
        for parents, start, end in zip(self.parents, self.starts, self.starts[1:], strict=False):
            check_budget(PROVING)
            reach = sum(plan[parent] for parent in parents)
            own = weights[start:end]
            total = sum(own) or 1
            shares = [reach * weight // total if unit else reach * weight / total for weight in own]
            shares[own.index(max(own))] += reach - sum(shares)
            plan += shares
        return plan


@dataclass
class SequenceForm:
    """Player 1 maximises `offset` plus the sum of `payoffs[s, t] * x[s] * y[t]`, for plans x and y."""

    players: tuple[Decisions, Decisions] = field(default_factory=lambda: (Decisions(), Decisions()))
    payoffs: dict[tuple[int, int], Rational] = field(default_factory=dict)
    offset: Rational = 0

    @property
    def size(self) -> int:
        """About how many entries its linear program has."""
        flows = sum(player.size + sum(map(len, player.parents)) for player in self.players)
        return len(self.payoffs) + flows

    @cached_property
    def scale(self) -> Rational:
        """The size of the largest payoff."""
        return max(map(abs, self.payoffs.values()), default=mpq(1))

    @cached_property
    def floats(self) -> Any:
        """The payoffs as a sparse array, divided by `scale`. It is read once a solver has been loaded."""
        if 1 / _FLOAT_RANGE < self.scale < _FLOAT_RANGE:
            return self.array(map(float, self.payoffs.values())) / float(self.scale)
        return self.array(float(payoff / self.scale) for payoff in self.payoffs.values())

    def array(self, entries: Iterable[float]) -> Any:
        """The sparse array that has one of these entries in the place of each payoff."""
        import numpy as np
        from scipy import sparse

        rows, columns = np.fromiter(chain.from_iterable(self.payoffs), dtype=np.int64).reshape(-1, 2).T
        shape = [player.size for player in self.players]
        return sparse.csr_array((np.fromiter(entries, dtype=float), (rows, columns)), shape)

    @property
    def is_matrix(self) -> bool:
        return all(len(player.parents) == 1 for player in self.players)


def sequence_form(nodes: Nodes, check: Callable[[], None] = _CHECK) -> SequenceForm:
    """Each player's sets keep the order of `nodes.information`. `check` raises once the budget is spent."""
    form = SequenceForm(offset=_common_part(nodes))
    if is_matrix(nodes):
        for player, found in zip(form.players, nodes.information, strict=True):
            player.add((0,), len(found.actions))
        columns = range(1, form.players[1].size)
        for first, row in enumerate(matrix_rows(nodes, nodes.payoffs), 1):
            check()
            shifted = [payoff - form.offset for payoff in row] if form.offset else row
            form.payoffs.update(compress(zip(product([first], columns), shifted, strict=True), shifted))
        return form
    chances = {
        at: tuple(map(mpq, own.probabilities)) for at, own in enumerate(nodes.information) if not own.player
    }
    payoffs = _folded_payoffs(nodes, chances, form.offset, check)
    first_sequences: dict[int, int] = {}
    # The inner nodes above the current one: the node, its set, both sequences, and chance's share.
    path: list[tuple[int, int, int, int, Rational]] = []
    rows = zip(nodes.parents, nodes.actions, nodes.sets, payoffs, strict=True)
    for node, (parent, action, position, payoff) in enumerate(rows):
        check()
        first, second, weight = 0, 0, 1
        if parent != NONE:
            while path[-1][0] != parent:
                path.pop()
            _, above, first, second, weight = path[-1]
            mover = nodes.information[above]
            if mover.player == CHANCE:
                weight = weight * chances[above][action]
            elif mover.player == 1:
                first = first_sequences[above] + action
            else:
                second = first_sequences[above] + action
            if action == len(mover.actions) - 1:
                path.pop()
        if payoff and (total := form.payoffs.pop((first, second), 0) + weight * payoff):
            form.payoffs[first, second] = total
        if position == NONE:
            continue
        found = nodes.information[position]
        if found.player != CHANCE and position not in first_sequences:
            own = (first, second)[found.player - 1]
            first_sequences[position] = form.players[found.player - 1].add((own,), len(found.actions))
        path.append((node, position, first, second, weight))
    return form


def _folded_payoffs(
    nodes: Nodes, chances: dict[int, tuple[Rational, ...]], offset: Rational, check: Callable[[], None]
) -> list[Rational | None]:
    """The payoffs less `offset`, each moved up past the chance moves just above it, as an expectation.

    Summed from the leaves up, a chain of chance moves never adds two long fractions, which is slow.
    """
    payoffs = list(nodes.payoffs)
    if offset:
        payoffs = [None if payoff is None else payoff - offset for payoff in payoffs]
    for node in range(len(nodes) - 1, 0, -1) if chances else ():
        if (payoff := payoffs[node]) and (above := nodes.sets[parent := nodes.parents[node]]) in chances:
            check()
            payoffs[parent] = (payoffs[parent] or 0) + chances[above][nodes.actions[node]] * payoff
            payoffs[node] = None
    return payoffs


def _common_part(nodes: Nodes) -> Rational:
    """The least payoff, if the payoffs share so large a part that floats would lose their differences."""
    payoffs = [payoff for payoff in nodes.payoffs if payoff is not None]
    # In most games the first and last payoffs already differ enough, which saves a pass over them all.
    if abs(payoffs[0]) < (_DROWNING_RATIO - 1) * abs(payoffs[0] - payoffs[-1]):
        return mpq(0)
    least = min(payoffs)
    return least if abs(least) > _DROWNING_RATIO * (max(payoffs) - least) else mpq(0)
