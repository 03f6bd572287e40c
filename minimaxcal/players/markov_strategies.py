"""Users' own strategies in a Markov game, checked and turned into machines."""

import reprlib
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.labels import in_order_of, is_series
from minimaxcal.core.mixes import Mix
from minimaxcal.core.users_code import runs_users_code, takes_arguments
from minimaxcal.games.markov_answers import shown
from minimaxcal.games.transition import Transition
from minimaxcal.players.machine import Machine
from minimaxcal.players.user_strategies import Role, StateMachine, read_mix, require_hashable


def markov_machine(rules: Transition, strategy: object, role: Role) -> Machine:
    if isinstance(strategy, StateMachine):
        if strategy.vectorized or not takes_arguments(strategy.mix, 2):
            raise InputError(
                f"In a Markov game the {role}'s StateMachine is not vectorized, and needs "
                "mix(summary, state) and advance(summary, state, x, y)."
            )
        return _WithSummary(rules, strategy, role)
    if callable(strategy) and takes_arguments(strategy, 2):
        return _ByRound(rules, strategy, role)
    raise InputError(
        f"In a Markov game the {role} is a StateMachine, or a function of the state and the rounds played, "
        f"not {reprlib.repr(strategy)}."
    )


class _WithSummary(Machine):
    """Between rounds its state is the user's summary. Once the game's state is shown, it is both."""

    expects_fraction = True

    def __init__(self, rules: Transition, strategy: StateMachine, role: Role) -> None:
        self.start, self._rules, self._strategy, self._role = strategy.start, rules, strategy, role

    def shown(self, state: Any, context: Any) -> Hashable:
        return state, context

    @runs_users_code
    def mix(self, state: Any) -> Mix:
        actions = self._rules.actions_at(state[1])[self._role == "adversary"]
        if len(actions) == 1:  # it is waiting
            return (1,)
        given = self._strategy.mix(*state)
        try:
            is_labelled = isinstance(given, Mapping) or is_series(given)
            return read_mix(in_order_of(actions, given) if is_labelled else given, len(actions))
        except InputError as fault:
            raise InputError(
                f"The {self._role}'s probabilities in the state {shown(state[1])}, where its moves are "
                f"{shown(actions)}, are not valid: {str(fault).rstrip('.')}."
            ) from None

    @runs_users_code
    def advance(self, state: Any, x: int, y: int) -> Hashable:
        rows, columns = self._rules.actions_at(state[1])
        seen = rows[x] if self._strategy.sees_forecasts else None
        return require_hashable(self._strategy.advance(*state, seen, columns[y]))


class _ByRound(_WithSummary):
    """A plain function. Its summary is the number of rounds played."""

    def __init__(self, rules: Transition, function: Callable[[Any, int], Any], role: Role) -> None:
        super().__init__(
            rules, StateMachine(0, lambda t, state: function(state, t), lambda t, *_: t + 1), role
        )

    def after_rounds(self, t: int) -> Hashable:
        return t
