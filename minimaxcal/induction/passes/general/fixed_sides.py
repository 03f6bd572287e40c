"""The strategies that are fixed, played one round at a time on all their states at once.

Their states, here called memories, do not depend on the game's own, so each is asked about once a round.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.games.repeated import Rules
from minimaxcal.induction.states.keys import ABSENT, table_kind
from minimaxcal.players.array_forms import ArrayForm, array_form
from minimaxcal.players.machine import Machine

_MOVES_AT_ONCE = 2**17


class Turn(NamedTuple):
    """One round. Each array's last axis runs over the `memories`, and a side that is not fixed has None."""

    memories: Array
    context_mixes: Array | None  # [context, memory]
    row_mixes: Array | None  # [context, x, memory]
    column_mixes: Array | None  # [context, y, memory]
    following: Array  # [move, memory]: a place among `next_memories`, or ABSENT if the move is never made
    next_memories: Array


class FixedSides:
    """A memory is the forecaster's row, followed by the adversary's."""

    def __init__(
        self,
        rules: Rules,
        forecaster: Machine | None,
        adversary: Machine | None,
        forms: Sequence[ArrayForm | None] = (),
    ) -> None:
        """`forms` are the two sides' own, if rows of them are in use already."""
        self._rules, self._machines = rules, (forecaster, adversary)
        self._forms = forms or [
            array_form(side, rules.shape, len(rules.contexts)) if side else None for side in self._machines
        ]
        self.start = self.memory(*(machine and machine.start for machine in self._machines))
        self._split = len(self._forms[0].row(forecaster.start)) if forecaster and self._forms[0] else 0
        self.seconds = sum(form.seconds for form in self._forms if form)
        self._shape = len(rules.contexts) or 1, *rules.shape

    def memory(self, *states: object) -> tuple[int, ...]:
        pairs = zip(self._forms, states, strict=True)
        return tuple(word for form, state in pairs if form for word in form.row(state))

    def turn(self, t: int, memories: Array) -> Turn:
        """After the last round nothing is remembered."""
        last = t + 1 == self._rules.horizon
        table = None if last else table_kind(compiled=True)(memories.shape[1], len(memories))
        size = _MOVES_AT_ONCE // int(np.prod(self._shape)) + 1
        parts = [self._play(memories[first : first + size], table) for first in range(0, len(memories), size)]
        *mixes, following = zip(*parts, strict=True)
        contexts, rows, columns = (None if own[0] is None else np.concatenate(own, axis=-1) for own in mixes)
        next_memories = table.keys.copy() if table else memories[:1]
        return Turn(memories, contexts, rows, columns, np.concatenate(following, axis=-1), next_memories)

    def _play(self, memories: Array, table: Any) -> tuple[Array | None, ...]:
        """For these memories, a `Turn`'s three mixes and its `following`, which are numbers in `table`."""
        check_budget("Asking the strategy")
        rules, count, (contexts, actions, outcomes) = self._rules, len(memories), self._shape
        sides = list(zip(self._forms, np.hsplit(memories, [self._split]), strict=True))
        picker, picking = sides[1]
        picked = picker.context_mixes(picking).T if picker and rules.contexts and not rules.chances else None
        mixes = [
            np.zeros((contexts, n, count)) if form else None
            for form, n in zip(self._forms, rules.shape, strict=True)
        ]
        following = np.full((contexts, actions, outcomes, count), ABSENT, np.int32)
        for c in range(contexts):
            shown = np.arange(count) if picked is None else np.flatnonzero(picked[c])
            if not len(shown) or (rules.chances and not rules.chances[c]):
                continue
            possible = np.ones((actions, outcomes, len(shown)), bool)
            for (form, rows), mix, axis in zip(sides, mixes, (1, 0), strict=True):
                if form and mix is not None:
                    mix[c][:, shown] = own = form.mixes(rows[shown], c).T
                    possible &= np.expand_dims(own > 0, axis)
            xs, ys, parents = np.nonzero(possible)
            parents = shown[parents]
            if table:
                moved = [form.advance(rows.take(parents, axis=0), c, xs, ys) for form, rows in sides if form]
                following[c, xs, ys, parents] = table.add(np.ascontiguousarray(np.hstack(moved)))
            else:
                following[c, xs, ys, parents] = 0
        return picked, *mixes, following.reshape(-1, count)
