"""Machines that are made of other machines."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine


class Shadow(Machine):
    """Keeps another machine's state, and works out its own mix from that one's."""

    def __init__(self, followed: Machine) -> None:
        self.followed, self.start, self.anytime = followed, followed.start, followed.anytime
        self.sees_learner, self.remembers_outcomes = followed.sees_learner, followed.remembers_outcomes
        self.state_seconds = followed.state_seconds

    def prepare(self, states: Sequence[Any]) -> None:
        self.followed.prepare(states)

    def shown(self, state: Any, context: int) -> Hashable:
        return self.followed.shown(state, context)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self.followed.advance(state, x, y)


class Relay(Machine):
    """Plays `first` for some rounds and then `second`, which has followed the game from its start."""

    def __init__(self, first: Machine, rounds: int, second: Machine) -> None:
        self._first, self._second = first, second
        self.start = rounds, first.start, second.start
        self.state_seconds, self.remembers_outcomes = second.state_seconds, second.remembers_outcomes

    def mix(self, state: Any) -> Mix:
        left, early, late = state
        return self._first.mix(early) if left else self._second.mix(late)

    def context_mix(self, state: Any) -> Mix:
        left, early, late = state
        return self._first.context_mix(early) if left else self._second.context_mix(late)

    def shown(self, state: Any, context: int) -> Hashable:
        left, early, late = state
        return left, self._first.shown(early, context) if left else None, self._second.shown(late, context)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        left, early, late = state
        late = self._second.advance(late, x, y)
        return (left - 1, self._first.advance(early, x, y), late) if left > 1 else (0, None, late)


class Foreseeing(Machine):
    """Plays an adaptive adversary blind, by working out the moves of a forecaster that never randomises."""

    sees_learner = False

    def __init__(self, adversary: Machine, forecaster: Machine) -> None:
        self._adversary, self._forecaster = adversary, forecaster
        self.start = adversary.start, forecaster.start
        self.state_seconds = adversary.state_seconds + forecaster.state_seconds

    def mix(self, state: Any) -> Mix:
        return self._adversary.mix(state[0])

    def context_mix(self, state: Any) -> Mix:
        return self._adversary.context_mix(state[0])

    def shown(self, state: Any, context: int) -> Hashable:
        return self._adversary.shown(state[0], context), self._forecaster.shown(state[1], context)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        own, other = state
        foreseen = self._forecaster.mix(other).index(1)
        return self._adversary.advance(own, foreseen, y), self._forecaster.advance(other, foreseen, y)


class Blindfolded(Shadow):
    """An adversary that ignores the forecasts, in a game that has other ones."""

    def mix(self, state: Any) -> Mix:
        return self.followed.mix(state)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self.followed.advance(state, 0, y)


class CheckedOblivious(Machine):
    """Runs an adversary on the real history and on one with constant forecasts: the two must agree."""

    def __init__(self, adversary: Machine) -> None:
        self.start = (adversary.start, adversary.start)
        self.remembers_outcomes = adversary.remembers_outcomes
        self.state_seconds = 2 * adversary.state_seconds
        self._adversary = adversary

    def mix(self, state: Any) -> Mix:
        return self._agreed(self._adversary.mix(state[0]), self._adversary.mix(state[1]))

    def context_mix(self, state: Any) -> Mix:
        return self._agreed(self._adversary.context_mix(state[0]), self._adversary.context_mix(state[1]))

    def shown(self, state: Any, context: int) -> Hashable:
        return self._adversary.shown(state[0], context), self._adversary.shown(state[1], context)

    def _agreed(self, seeing: Mix, blind: Mix) -> Mix:
        if tuple(seeing) != tuple(blind):
            raise InputError(
                "This adversary reacts to the forecasts, which an oblivious one never sees. "
                "Make it depend on the outcomes alone, or use adversary='adaptive'."
            )
        return seeing

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._adversary.advance(state[0], x, y), self._adversary.advance(state[1], 0, y)


class PerContext(Machine):
    """A forecaster of the plain game, run apart in each context. The state holds one for each."""

    def __init__(self, forecaster: Machine, contexts: int) -> None:
        self._forecaster, self.start = forecaster, (forecaster.start,) * contexts
        self._contexts = contexts
        self.sees_learner, self.remembers_outcomes = forecaster.sees_learner, forecaster.remembers_outcomes
        self.anytime, self.is_predictable = forecaster.anytime, forecaster.is_predictable

    def shown(self, state: Any, context: int) -> Hashable:
        return state, context

    def mix(self, state: Any) -> Mix:
        states, c = state
        return self._forecaster.mix(states[c])

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        states, c = state
        return (*states[:c], self._forecaster.advance(states[c], x, y), *states[c + 1 :])

    def array_form(self) -> ArrayForm | None:
        form = self._forecaster.array_form()
        return form and _SideBySide(form, self._contexts)


class _SideBySide(ArrayForm):
    def __init__(self, form: ArrayForm, contexts: int) -> None:
        self._form, self._contexts = form, contexts

    def row(self, state: Any) -> tuple[int, ...]:
        return tuple(word for own in state for word in self._form.row(own))

    def mixes(self, rows: Array, context: int) -> Array:
        return self._form.mixes(np.hsplit(rows, self._contexts)[context], 0)

    def advance(self, rows: Array, context: int, xs: Array, ys: Array) -> Array:
        parts = np.hsplit(rows, self._contexts)
        parts[context] = self._form.advance(parts[context], 0, xs, ys)
        return np.hstack(parts)
