"""A running sum's transition over arrays, which merges states by settled signs, shifts and symmetries.

docs/explanation/mathematics.md proves each case. States are the columns of an array, so that NumPy works
along its rows.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import Rules, State
from minimaxcal.games.transition import Derived, Successors
from minimaxcal.induction.states.symmetries import NO_SYMMETRIES, Symmetries

_ENTRIES_AT_ONCE = 2**20


class DistinctSteps(NamedTuple):
    """Each move's step, less the part that is `always_paid`. Moves with equal steps then share a column."""

    columns: Array
    column_of_move: Array
    always_paid: Array


class Simplifier:
    """Payments are in units of one over `rules.scale`.

    Attributes
    ----------
    pays_all : whether the last round leaves the state 0, with nothing more to pay.
    blocks : the runs of coordinates whose largest is paid, if the measure is a sum of such.
    dtype : the narrowest type that holds the states, or `object` for Python's integers.
    """

    def __init__(
        self, rules: Rules, symmetries: Symmetries = NO_SYMMETRIES, *, any_state: bool = False
    ) -> None:
        """With `any_state` it takes states that no play reaches, however large."""
        self.rules, self.symmetries, self.width = rules, symmetries, len(rules.start)
        changes = [rules.changes(*move) for move in rules.every_move]
        # It is at least 1, since the type must hold the number of rounds too.
        largest = max((abs(entry) for step in changes for _, entry in step), default=1)
        # A gap between two coordinates is up to twice as large as either, and an image is subtracted from it.
        reach = 4 * largest * (rules.horizon + 1)
        fitting = [kind for kind in (np.int16, np.int32, np.int64) if reach * self.width < np.iinfo(kind).max]
        self.dtype: Any = fitting[0] if fitting and not any_state else object
        # Steps are kept without their zeros. Shorter ones are filled up with a spare coordinate.
        most = max(map(len, changes))
        padded = [step + [(self.width, 0)] * (most - len(step)) for step in changes]
        pairs = np.array(padded, dtype=object).reshape(len(changes), most, 2).T
        self._coordinates, self._entries = pairs[0].astype(np.intp), pairs[1].astype(self.dtype)
        extremes = np.zeros((2, self.width + 1, 1), self.dtype)
        np.maximum.at(extremes[0, :, 0], self._coordinates, self._entries)
        np.maximum.at(extremes[1, :, 0], self._coordinates, -self._entries)
        self._rises, self._falls = extremes[:, :-1]
        block = None if rules.measure.counts else rules.measure.largest_of_blocks
        size = block or self.width
        self.blocks = [slice(i, i + size) for i in range(0, self.width, size) if block is not None]
        self._settles = rules.measure.settles_signs and not rules.measure.counts and not self.blocks
        self.pays_all = self._settles or bool(self.blocks)

    @property
    def moves(self) -> int:
        return int(self._entries.shape[1])

    @property
    def identity(self) -> Hashable:
        """Equal for two simplifiers that merge the same states, whatever their horizons."""
        steps = self._coordinates.tobytes(), tuple(self._entries.ravel().tolist())
        return (
            steps,
            self.width,
            self.moves,
            self.rules.chances,
            self._settles,
            len(self.blocks),
            self.symmetries,
        )

    def steps(self, moves: Array | Sequence[int] | slice = slice(None)) -> Array:
        """A column for each of these moves, numbered as in `rules.every_move`."""
        entries = self._entries[:, moves]
        steps = np.zeros((self.width + 1, entries.shape[1]), self.dtype)
        steps[self._coordinates[:, moves], np.arange(entries.shape[1])] = entries
        return steps[:-1]

    def numbers(self, moves: Iterable[Move]) -> Array:
        return np.array(list(map(self._number_of_move.__getitem__, moves)))

    def sums(self, states: Array, parents: Array, moves: Array) -> Array:
        """The column `parents[i]` of `states` after the move `moves[i]`, for each `i`. None is simplified."""
        is_small = self.width * self.moves <= _ENTRIES_AT_ONCE
        steps = self._every_step.take(moves, axis=1) if is_small else self.steps(moves)
        return states.take(parents, axis=1) + steps

    def every_successor(self, states: Array, left: int) -> tuple[Array, Array]:
        """Each state after each of the `distinct_steps`, step by step, simplified; and what that pays."""
        sums = (states[:, np.newaxis] + self.distinct_steps.columns[:, :, np.newaxis]).reshape(self.width, -1)
        return sums, self.simplify(sums, left)

    @cached_property
    def distinct_steps(self) -> DistinctSteps:
        steps = self.steps()
        always_paid = self.simplify(steps, None, renaming=False)
        if chances := self.rules.chances:
            # A context of chance 0 counts for nothing, so its moves need lead to no state of their own.
            is_possible = np.repeat(list(map(bool, chances)), self.moves // len(chances))
            steps[:, ~is_possible] = steps[:, [is_possible.argmax()]]
        distinct, column_of_move = distinct_rows(steps.T)
        return DistinctSteps(np.ascontiguousarray(distinct.T), column_of_move, always_paid)

    @cached_property
    def _number_of_move(self) -> dict[Move, int]:
        return {move: number for number, move in enumerate(self.rules.every_move)}

    @cached_property
    def _every_step(self) -> Array:
        return self.steps()

    def simplify(self, states: Array, left: int | None, *, renaming: bool = True) -> Array:
        """Turn each column into an equivalent one, in place, and return what is paid for that now.

        `left` counts the rounds still to play. With None, only what holds however many are left is done, so
        steps can be simplified too. Without `renaming`, the coordinates and the actions keep their names.
        """
        paid = np.zeros(states.shape[1], self.dtype)
        if self._settles:
            paid += self._settle(states, left)
        for block in self.blocks:
            paid += self._shift(states[block], self._catch_up[block], left)
        if renaming:
            self._rename(states)
        return paid

    def bounds(self) -> tuple[list[int], list[int]]:
        """The least and the largest value of each coordinate, in any simplified state."""
        horizon = self.rules.horizon
        rises, falls = self._rises[:, 0].tolist(), self._falls[:, 0].tolist()
        if self.blocks:
            return [-horizon * rate for rate in self._lags[:, 0].tolist()], [0] * self.width
        if self._settles:  # it must be reached in the rounds so far, and be undone in those left
            reaches = [
                horizon * up * down // max(up + down, 1) for up, down in zip(rises, falls, strict=True)
            ]
            return [-reach for reach in reaches], reaches
        return [-horizon * fall for fall in falls], [horizon * rise for rise in rises]

    @property
    def unclamped_share(self) -> Fraction:
        """For this share of the rounds, no sign is settled and no gap is too wide to close."""
        away, back = (self._lags, self._catch_up) if self.blocks else (self._rises, self._falls)
        rates = [pair for pair in zip(away[:, 0].tolist(), back[:, 0].tolist(), strict=True) if all(pair)]
        return min((Fraction(min(pair), sum(pair)) for pair in rates if self.pays_all), default=Fraction(1))

    def log_gaps(self, rounds: int) -> float:
        """With `blocks`: the logarithm of the number of states whose gaps this many rounds can close."""
        return sum(math.log(rounds * rate + 1) for rate in self._catch_up[:, 0].tolist())

    def log_most_states(self, played: int, left: int) -> float:
        """With `blocks`: the logarithm of a bound on the states. A sorted class's gaps form a multiset."""
        rates = zip(self._lags[:, 0].tolist(), self._catch_up[:, 0].tolist(), strict=True)
        widest = [min(played * lag, left * catch_up) for lag, catch_up in rates]
        places = {i: place for members in self.symmetries.classes for place, i in enumerate(members, 1)}
        return sum(
            math.log(gap + places.get(i, 1)) - math.log(places.get(i, 1)) for i, gap in enumerate(widest)
        )

    def _settle(self, states: Array, left: int | None) -> Array:
        """A coordinate that can no longer come back to 0 pays its excess, and moves to that edge."""
        if left is None:
            kept = states * ((self._rises > 0) & (self._falls > 0))
        else:
            kept = np.maximum(states, -left * self._rises)
            np.minimum(kept, left * self._falls, out=kept)
        states -= kept
        excess: Array = np.abs(states, out=states).sum(axis=0, dtype=self.dtype)
        states[:] = kept
        return excess

    @staticmethod
    def _shift(block: Array, catch_up: Array, left: int | None) -> Array:
        """The leader is paid and the gaps are kept. A gap is cut to the most that `left` rounds can close."""
        leader: Array = block.max(axis=0)
        block -= leader
        if left is not None:
            np.maximum(block, -left * catch_up, out=block)
        return leader

    @cached_property
    def _catch_up(self) -> Array:
        """The most that one round gains each coordinate on another of its block."""
        return self._largest_by_block(lambda steps: steps - steps.min(axis=0))

    @property
    def _lags(self) -> Array:
        """The most that one round puts each coordinate behind another of its block."""
        return self._largest_by_block(lambda steps: steps.max(axis=0) - steps)

    def _largest_by_block(self, gaps: Callable[[Array], Array]) -> Array:
        steps = self.steps()
        return np.vstack([gaps(steps[block]).max(axis=1, keepdims=True) for block in self.blocks])

    def _rename(self, states: Array) -> None:
        """Of a state's images, keep the first in dictionary order."""
        self._sort(states)
        given = states.copy() if self.symmetries.renamings else states
        for order, signs in self.symmetries.renamings:
            image = given[list(order)]
            if min(signs) < 0:
                image *= np.array(signs, self.dtype)[:, np.newaxis]
                self._sort(image)
            image -= states
            below, equal = image < 0, image == 0
            earlier = below[-1]
            for i in range(self.width - 2, -1, -1):
                earlier &= equal[i]
                earlier |= below[i]
            image *= earlier.astype(self.dtype)
            states += image

    def _sort(self, states: Array) -> None:
        """Sort each class of interchangeable coordinates, by insertion, which needs no branches."""
        for members in self.symmetries.classes:
            for last in range(1, len(members)):
                for k in range(last, 0, -1):
                    first, second = states[members[k - 1]], states[members[k]]
                    least = np.minimum(first, second)
                    np.maximum(first, second, out=second)
                    first[:] = least


class Simplified(Derived):
    """The same transition on tuples. Its totals are in the simplifier's unit, where that pays them all."""

    def __init__(self, simplifier: Simplifier) -> None:
        super().__init__(rules := simplifier.rules, rules.start)
        self._simplifier, self._rules = simplifier, rules
        self._divisor *= rules.scale if simplifier.pays_all else 1

    def successors(
        self, t: int, states: Sequence[State], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        simplifier, left, found = self._simplifier, self.horizon - t - 1, Successors([], [])
        size = _ENTRIES_AT_ONCE // simplifier.width + 1
        for first in range(0, len(states), size):
            # Many moves share a state, and converting it costs more than adding a step.
            places: dict[int, int] = {}
            parents = [
                places.setdefault(id(state), k) for k, state in enumerate(states[first : first + size])
            ]
            distinct = np.array([states[first + k] for k in places.values()], simplifier.dtype).T
            numbers = simplifier.numbers(moves[first : first + size])
            sums = simplifier.sums(distinct, np.searchsorted(list(places.values()), parents), numbers)
            found.paid.extend(simplifier.simplify(sums, left, renaming=renaming).tolist())
            is_over = simplifier.pays_all and not left
            found.states.extend([()] * len(parents) if is_over else zip(*sums.tolist(), strict=True))
        return found

    def final(self, state: State) -> tuple[Rational, bool]:
        return (0, True) if self._simplifier.pays_all else self._rules.final(state)

    def standing_for(self, t: int, state: State) -> tuple[State, Rational]:
        column = np.array([state], self._simplifier.dtype).T
        (paid,) = self._simplifier.simplify(column, self.horizon - t).tolist()
        return tuple(column[:, 0].tolist()), paid
