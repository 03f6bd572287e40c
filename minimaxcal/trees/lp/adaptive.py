"""The game against an adaptive adversary, in sequence form, and its plans as strategies."""

import math
from collections.abc import Hashable, Sequence
from functools import partial

from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import Mix
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.players.machine import Machine
from minimaxcal.trees.lp.sequence_form import sequence_form
from minimaxcal.trees.nodes import InformationSet
from minimaxcal.trees.unfolding import build_tree, count_contexts, count_histories, picks_contexts


class UnfoldedGame:
    """The sequence form of a repeated game's tree. It keeps no nodes, since a solver needs the memory."""

    def __init__(self, game: RepeatedGame, budget: Budget, job: str, remedy: str) -> None:
        tree = build_tree(game, budget)
        self.form = sequence_form(tree.nodes, partial(budget.check, job, remedy))
        self.exact = tree.nodes.exact
        self._game, self._sets = game, {player: tree.information_sets(player) for player in (1, 2)}

    def information_sets(self, player: int) -> Sequence[InformationSet]:
        return self._sets[player]

    def machine(self, player: int, mixes: Sequence[Mix]) -> Machine:
        return _HistoryMachine(self._game, player, mixes)


class _HistoryMachine(Machine):
    """Plays one mix for each of a player's sets, in the tree's order. Its state is (rounds left, position).

    A history has a set for each context, and one before them if this player picks the context. Each of those
    sets is followed by all that come after it.
    """

    remembers_outcomes = True

    def __init__(self, game: RepeatedGame, player: int, mixes: Sequence[Mix]) -> None:
        self.start = game.horizon, 0
        self._actions, self._pairs = game.rules.shape[0], math.prod(game.rules.shape)
        self._contexts = count_contexts(game.rules)
        self._picks = player == 1 and picks_contexts(game.rules)
        self._mixes = mixes

    def mix(self, state: tuple[int, int]) -> Mix:
        return self._mixes[state[1]]

    def context_mix(self, state: tuple[int, int]) -> Mix:
        return self.mix(state) if self._picks else super().context_mix(state)

    def shown(self, state: tuple[int, int], context: int) -> Hashable:
        left, position = state
        return left, position + self._picks + context * (1 + self._pairs * self._count_sets(left - 1))

    def advance(self, state: tuple[int, int], x: int, y: int) -> Hashable:
        left, position = state
        if left == 1:
            return None
        return left - 1, position + 1 + (y * self._actions + x) * self._count_sets(left - 1)

    def _count_sets(self, rounds: int) -> int:
        return (self._picks + self._contexts) * int(count_histories(self._contexts * self._pairs, rounds))
