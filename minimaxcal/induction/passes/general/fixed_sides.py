"""The strategies that are fixed, played one round at a time on all their summaries at once.

Their summaries do not depend on the game's state, so each is asked about once a round.
"""

from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.games.repeated import Rules
from minimaxcal.induction.states.keys import ABSENT, table_kind
from minimaxcal.players.array_forms import array_form
from minimaxcal.players.machine import Machine

_MOVES_AT_ONCE = 2**17


class SidesRound(NamedTuple):
    """One round. Each array's last axis runs over the `summaries`, and a side that is not fixed has None."""

    summaries: Array
    context_mixes: Array | None  # [context, summary]
    row_mixes: Array | None  # [context, x, summary]
    column_mixes: Array | None  # [context, y, summary]
    following: Array  # [move, summary]: a place among `next_summaries`, or ABSENT if the move is never made
    next_summaries: Array


class Branches(NamedTuple):
    """Each side's mixes, as `[action, summary]`. The other arrays run over the moves that can be played."""

    mixes: list[Array | None]
    xs: Array
    ys: Array
    parents: Array
    # The summaries after those moves. They are empty after the last round.
    summaries: Array


class FixedSides:
    """Here a summary is a row of integers: the forecaster's `ArrayForm.row`, and then the adversary's."""

    def __init__(self, rules: Rules, forecaster: Machine | None, adversary: Machine | None) -> None:
        self._rules, self.machines = rules, (forecaster, adversary)
        self._forms = [
            array_form(side, rules.shape, len(rules.contexts)) if side else None for side in self.machines
        ]
        self.start = self.summary(*(machine and machine.start for machine in self.machines))
        self._split = len(self._forms[0].row(forecaster.start)) if forecaster and self._forms[0] else 0
        self.seconds = sum(form.seconds for form in self._forms if form)
        self._shape = len(rules.contexts) or 1, *rules.shape

    @property
    def exact(self) -> bool:
        """False if a side has given floats."""
        return all(form.exact for form in self._forms if form)

    @property
    def asked(self) -> int:
        """How many mixes the machines have been asked for, one by one."""
        return sum(form.asked for form in self._forms if form)

    def summary(self, *states: object) -> tuple[int, ...]:
        pairs = zip(self._forms, states, strict=True)
        return tuple(word for form, state in pairs if form for word in form.row(state))

    def play_round(self, t: int, summaries: Array) -> SidesRound:
        """After the last round nothing is remembered."""
        last = t + 1 == self._rules.horizon
        table = None if last else table_kind(compiled=True)(summaries.shape[1], len(summaries))
        size = _MOVES_AT_ONCE // int(np.prod(self._shape)) + 1
        parts = [
            self._play(summaries[first : first + size], table) for first in range(0, len(summaries), size)
        ]
        *mixes, following = zip(*parts, strict=True)
        contexts, rows, columns = (None if own[0] is None else np.concatenate(own, axis=-1) for own in mixes)
        next_summaries = table.keys.copy() if table else summaries[:1]
        return SidesRound(
            summaries, contexts, rows, columns, np.concatenate(following, axis=-1), next_summaries
        )

    def branches(self, summaries: Array, c: int, *, last: bool, outcomes: Array | None = None) -> Branches:
        """In the context `c`. `outcomes` limits an adversary that is not fixed."""
        sides = list(zip(self._forms, np.hsplit(summaries, [self._split]), strict=True))
        mixes = [form.mixes(rows, c).T if form else None for form, rows in sides]
        possible = np.full((*self._rules.shape, len(summaries)), outcomes is None)
        if outcomes is not None:
            possible[:, outcomes] = True
        for mix, axis in zip(mixes, (1, 0), strict=True):
            if mix is not None:
                possible &= np.expand_dims(mix > 0, axis)
        xs, ys, parents = np.nonzero(possible)
        if last:
            return Branches(mixes, xs, ys, parents, np.empty((len(parents), 0), np.int64))
        moved = [form.advance(rows.take(parents, axis=0), c, xs, ys) for form, rows in sides if form]
        return Branches(mixes, xs, ys, parents, np.ascontiguousarray(np.hstack(moved)))

    def _play(self, summaries: Array, table: Any) -> tuple[Array | None, ...]:
        """For these summaries, a `SidesRound`'s three mixes and its `following`, as numbers in `table`."""
        check_budget("Asking the strategy")
        rules, count, picker = self._rules, len(summaries), self._forms[1]
        picks = picker and rules.contexts and not rules.chances
        picked = picker.context_mixes(summaries[:, self._split :]).T if picker and picks else None
        mixes = [
            np.zeros((self._shape[0], n, count)) if form else None
            for form, n in zip(self._forms, rules.shape, strict=True)
        ]
        following = np.full((*self._shape, count), ABSENT, np.int32)
        for c in range(self._shape[0]):
            shown = np.arange(count) if picked is None else np.flatnonzero(picked[c])
            if not len(shown) or (rules.chances and not rules.chances[c]):
                continue
            played, xs, ys, parents, moved = self.branches(summaries[shown], c, last=not table)
            for mix, own in zip(mixes, played, strict=True):
                if mix is not None:
                    mix[c][:, shown] = own
            following[c, xs, ys, shown[parents]] = table.add(moved) if table else 0
        return picked, *mixes, following.reshape(-1, count)


def fixed_sides(rules: Rules, forecaster: Machine | None, adversary: Machine | None) -> FixedSides | None:
    return FixedSides(rules, forecaster, adversary) if forecaster or adversary else None
