"""The game against an adaptive adversary, in sequence form, and its plans as strategies."""

from collections.abc import Hashable, Sequence
from functools import partial

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix
from minimaxcal.games.transition import DynamicGame
from minimaxcal.players.machine import Machine
from minimaxcal.trees.lp.sequence_form import sequence_form
from minimaxcal.trees.nodes import InformationSet
from minimaxcal.trees.unfolding import Unfolding, View, picks_contexts


class UnfoldedGame:
    """The sequence form of a game's tree. It keeps no nodes, since a solver needs the memory."""

    def __init__(self, game: DynamicGame, budget: Budget, job: str, remedy: str) -> None:
        unfolding = Unfolding(game, budget)
        self.form = sequence_form(unfolding.tree.nodes, partial(budget.check, job, remedy))
        self.exact = unfolding.tree.nodes.exact
        self._sets, self._picks = unfolding.sets, picks_contexts(game.rules)

    def information_sets(self, player: int) -> Sequence[InformationSet]:
        return list(self._sets[player].values())

    def machine(self, player: int, mixes: Sequence[Mix]) -> Machine:
        return _ByView(self._sets[player], mixes, picks=player == 1 and self._picks)


class _ByView(Machine):
    """Plays one mix for each of a player's information sets. Its state is what it has seen."""

    start = (), ()
    remembers_outcomes = True

    def __init__(self, sets: dict[View, InformationSet], mixes: Sequence[Mix], *, picks: bool) -> None:
        self._sets, self._mixes, self._picks = sets, mixes, picks

    def mix(self, state: View) -> Mix:
        if (found := self._sets.get(state)) is None:
            raise InputError("No play of the game has this history, so this strategy has no mix for it.")
        return self._mixes[found.number - 1]

    def context_mix(self, state: View) -> Mix:
        return self.mix(state) if self._picks else super().context_mix(state)

    def shown(self, state: View, context: int) -> Hashable:
        return state[0], (context,)

    def advance(self, state: View, x: int, y: int) -> Hashable:
        moves, context = state
        return (*moves, (x, y, *context)), ()
