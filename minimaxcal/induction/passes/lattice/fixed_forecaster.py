"""The lattice's pass against a forecaster that reads only the biases and the round: its worst case."""

import timeit
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array, Floats
from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.induction.passes.lattice.cell_states import labels_in, to_biases
from minimaxcal.induction.passes.lattice.lattice import NO_OUTCOMES, LatticePass, Prepared, RoundArrays
from minimaxcal.induction.passes.lattice.layout import RoundLayout, locate
from minimaxcal.induction.passes.lattice.ranking import CORES, Ranking
from minimaxcal.players.array_forms import BiasForm
from minimaxcal.players.machine import Machine

# The forecaster is asked about this many biases at once, so that its arrays stay in the cache.
_BIASES_AT_ONCE = 2**17
_LISTING_SECONDS = 1e-9  # for one bias
# Once glibc has freed a block this large, it keeps the pages of smaller ones. Otherwise each call of the
# forecaster gets fresh pages, which doubles the time of a pass.
_RECYCLED_BYTES = 2**24
_TIMED_STATES = 4096


@dataclass(frozen=True)
class FixedForecasterPass(LatticePass):
    """In each state the adversary takes the outcome that costs the forecaster's mix more."""

    form: BiasForm = field(kw_only=True)
    # Whether the forecaster may be far slower than it declares, as a user's loop over the rows is.
    timed: bool = False
    # Where the pass that builds the adversary writes each round's best outcomes.
    outcomes: dict[int, Array] | None = field(default=None, compare=False)

    # Even a forecaster that is symmetric in form need not break its ties so.
    mirrored = False
    # A window would hide from the forecaster the biases that it reads.
    may_approximate = False
    # No name says what a forecaster does, so a checkpoint could not know it again.
    _stage_key = None

    @property
    def _clip(self) -> Fraction:
        return Fraction(self.game.horizon) if self.form.clip is None else self.form.clip

    @property
    def _round_error(self) -> Fraction:
        return Fraction(2 * len(self.order) + 8, 2**53)

    @property
    def _backup_seconds(self) -> float:
        size, seconds = len(self.order), self.form.mix_seconds
        if self.timed:
            # Half the best time is taken, so that a busy machine refuses nothing that would fit.
            ask = partial(self.form.mixes_at, np.zeros((size, _TIMED_STATES), np.int64), 0)
            seconds = max(seconds, min(timeit.repeat(ask, number=1, repeat=3)) / _TIMED_STATES / 2)
        seconds += size * _LISTING_SECONDS
        return seconds if self.form.thread_safe else CORES * seconds

    @property
    def _threads(self) -> int:
        return super()._threads if self.form.thread_safe else 1

    def _value_cells(self, t: int, arrays: RoundArrays, start: int, stop: int) -> None:
        size, step = len(self.order), _BIASES_AT_ONCE // len(self.order)
        for first in range(start, stop, step):
            last = min(first + step, stop)
            columns = labels_in(arrays[0], self.order, first, last - first, costs=self.counted)
            to_biases(columns, self.game.rules, self._axes(t), self.order, self.counted)
            mixes = self.form.mixes_at(columns[:size], t)
            outcomes = NO_OUTCOMES if self.outcomes is None else self.outcomes[t][first:last]
            self._run_kernel(t, arrays, first, last, mixes, outcomes)

    def _fill(
        self, t: int, prepared: Callable[[int], Prepared], following: Floats, values: Floats, done: int
    ) -> Iterator[int]:
        np.empty(_RECYCLED_BYTES, np.uint8)  # freed at once, so that glibc keeps smaller blocks' pages
        if self.outcomes is not None:
            self.outcomes[t] = np.empty(len(values), np.uint8)
        return super()._fill(t, prepared, following, values, done)

    def adversary(self, budget: Budget) -> Machine:
        """The best response, from a second pass that keeps one bit for each state."""
        budget.require(
            f"The worst adversary for {self.game.rules.label}, which keeps an outcome for every state,",
            "Lower N or T.",
            memory=1.1 * self.cost.memory + self.cost.states / 8,
        )
        outcomes: dict[int, Array] = {}
        rounds = replace(self, outcomes=outcomes)._rounds(budget, "Building the adversary", {})
        tables = {t: (layout, np.packbits(outcomes.pop(t))) for t, layout, _ in rounds if t in outcomes}
        return StoredOutcomes(self, tables)


class StoredOutcomes(Machine):
    """An adversary that looks its outcome up. Its summary is the rounds played and the labels."""

    def __init__(self, ranking: Ranking, tables: dict[int, tuple[RoundLayout, Array]]) -> None:
        self._ranking, self._tables = ranking, tables
        self.start = 0, ranking.start

    def mix(self, state: Any) -> Mix:
        t, labels = state
        layout, bits = self._tables[t]
        byte, place = divmod(locate(layout, labels), 8)
        return pure_mix(bits.item(byte) >> (7 - place) & 1, 2)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        t, labels = state
        return t + 1, self._ranking.step(t, labels, x, y)
