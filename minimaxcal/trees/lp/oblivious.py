"""The game against an oblivious adversary, with the learner's histories merged by outcomes and state.

The adversary cannot tell such histories apart and they have the same future, so merging them changes
neither player's guarantee. docs/explanation/linear-program.md has the proof.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from gmpy2 import mpq

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import RepeatedGame, Rules, State
from minimaxcal.players.machine import Machine
from minimaxcal.trees.lp.sequence_form import SequenceForm
from minimaxcal.trees.nodes import InformationSet, set_label
from minimaxcal.trees.unfolding import (
    FinalPayments,
    action_names,
    count_contexts,
    count_histories,
    picks_contexts,
)


class _Pasts:
    """The contexts and outcomes so far are a *past*. Pasts are numbered as in a heap.

    The adversary has a set for each past and context, and one before those if it picks the context.
    A *position* is a place in that list; between rounds, it is the first of the past's own.
    """

    def __init__(self, rules: Rules) -> None:
        self.picks, self.contexts = picks_contexts(rules), count_contexts(rules)
        self.outcomes = rules.shape[1]
        self.sets_each = self.picks + self.contexts

    def shown(self, position: int, c: int) -> int:
        return position + self.picks + c

    def after(self, position: int, y: int) -> int:
        past, c = divmod(position - self.picks, self.sets_each)
        return ((past * self.contexts + c) * self.outcomes + 1 + y) * self.sets_each


class MergedGame:
    """The sequence form, and where each of the learner's information sets is in it."""

    def __init__(
        self,
        game: RepeatedGame,
        budget: Budget,
        job: str,
        remedy: str,
        endings: Mapping[State, Rational] | None = None,
    ) -> None:
        """`endings` take the place of the game's own payments in its final states."""
        self.form = SequenceForm()
        self._rules, self._pasts = game.rules, _Pasts(game.rules)
        # From the adversary's position and the state to the learner's set.
        self._sets: dict[tuple[int, State], int] = {}
        (actions, outcomes), (adversary, learner) = game.rules.shape, self.form.players
        chances = [mpq(chance) for chance in game.rules.chances or [1] * self._pasts.contexts]
        own = FinalPayments(game.rules)
        payments = own if endings is None else endings
        # For each past of one length: the adversary's sequence, chance's share, and for each state the
        # learner's sequences into it.
        layer: list[tuple[int, Rational, dict[State, list[int]]]] = [(0, 1, {game.rules.start: [0]})]
        for left in range(game.horizon, 0, -1):
            following = []
            for entered, weight, states in layer:
                picked = adversary.add((entered,), len(chances)) if self._pasts.picks else None
                for c, chance in enumerate(chances):
                    position, share = len(adversary.parents), weight * chance
                    first = adversary.add((entered if picked is None else picked + c,), outcomes)
                    reached: list[dict[State, list[int]]] = [defaultdict(list) for _ in range(outcomes)]
                    for state, parents in states.items():
                        budget.check(job, remedy)
                        self._sets[position, state] = len(learner.parents)
                        for sequence, x in enumerate(range(actions), learner.add(parents, actions)):
                            for y in range(outcomes):
                                after = game.rules.after(state, (x, y, c))
                                if left > 1:
                                    reached[y][after].append(sequence)
                                elif share and (payment := payments[after]):
                                    paid = payment if share == 1 else share * payment
                                    self.form.payoffs[first + y, sequence] = paid
                    following += [(first + y, share, reached[y]) for y in range(outcomes)]
            layer = following
        self.exact = own.exact

    def information_sets(self, player: int) -> Sequence[InformationSet]:
        """The learner's labels end with the state: the biases, and then any counts."""
        seen = list(self._adversary_sets())
        if player == 1:
            return [InformationSet(1, number, *own) for number, own in enumerate(seen, 1)]
        rules, (_, forecasts, _) = self._rules, action_names(self._rules)
        found = []
        for number, (position, state) in enumerate(self._sets, 1):
            check_budget()
            sums = ", ".join(map(str, (*rules.unscaled(state), *state[rules.dimension :])))
            found.append(InformationSet(2, number, f"{seen[position][0]} ({sums})", forecasts))
        return found

    def _adversary_sets(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        contexts, _, outcomes = action_names(self._rules)
        rounds = [f"{c}:{y}" if self._rules.contexts else y for c in contexts for y in outcomes]
        pasts = [""]
        for past in range(len(self.form.players[0].parents) // self._pasts.sets_each):
            pasts += [f"{pasts[past]} {played}" for played in rounds]
            if self._pasts.picks:
                yield set_label(pasts[past], ""), contexts
            yield from ((set_label(pasts[past], context), outcomes) for context in contexts)

    def machine(self, player: int, mixes: Sequence[Mix]) -> Machine:
        if player == 1:
            return _PastMachine(self._pasts, mixes)
        return _MergedMachine(self._rules, self._pasts, self._sets, mixes)


def most_states(game: RepeatedGame) -> float:
    """A bound on the states that one past of T - 1 rounds can lead to.

    The k rounds with one context and outcome are shared among X actions in C(k + X - 1, k) ways, and the
    product of these is largest when all such pairs are equally frequent.
    """
    actions, pairs = game.rules.shape[0], count_contexts(game.rules) * game.rules.shape[1]
    if game.horizon > 10**15:
        return math.inf
    even, extra = divmod(game.horizon - 1, pairs)
    logarithm = sum(
        count * (math.lgamma(k + actions) - math.lgamma(k + 1) - math.lgamma(actions))
        for k, count in ((even + 1, extra), (even, pairs - extra))
    )
    return math.exp(logarithm) if logarithm < 700 else math.inf


def most_entries(game: RepeatedGame) -> float:
    """A bound on the size of the merged sequence form."""
    (actions, outcomes), contexts = game.rules.shape, count_contexts(game.rules)
    sets = contexts * count_histories(contexts * outcomes, game.horizon)
    return sets * (most_states(game) * actions + 1) * (outcomes + 1)


class _PastMachine(Machine):
    """The oblivious adversary. Its state is its position."""

    start = 0
    sees_learner = False
    remembers_outcomes = True

    def __init__(self, pasts: _Pasts, mixes: Sequence[Mix]) -> None:
        self._pasts, self._mixes = pasts, mixes

    def mix(self, state: int) -> Mix:
        return self._mixes[state]

    def context_mix(self, state: int) -> Mix:
        return self.mix(state) if self._pasts.picks else super().context_mix(state)

    def shown(self, state: int, context: int) -> Hashable:
        return self._pasts.shown(state, context)

    def advance(self, state: int, x: int, y: int) -> Hashable:
        return self._pasts.after(state, y)


class _MergedMachine(Machine):
    """The learner. Its state is the adversary's position, and the game's state."""

    remembers_outcomes = True

    def __init__(
        self, rules: Rules, pasts: _Pasts, sets: dict[tuple[int, State], int], mixes: Sequence[Mix]
    ) -> None:
        self.start = 0, rules.start
        self._rules, self._pasts, self._sets, self._mixes = rules, pasts, sets, mixes

    def mix(self, state: tuple[int, State]) -> Mix:
        return self._mixes[self._sets[state]]

    def shown(self, state: tuple[int, State], context: int) -> Hashable:
        return self._pasts.shown(state[0], context), state[1]

    def advance(self, state: tuple[int, State], x: int, y: int) -> Hashable:
        position, sums = state
        c = position % self._pasts.sets_each - self._pasts.picks
        return self._pasts.after(position, y), self._rules.after(sums, (x, y, c))
