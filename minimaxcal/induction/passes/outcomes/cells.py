"""The game's states, numbered round by round as play reaches them, and the moves between them."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.rationals import nearest_float
from minimaxcal.games.repeated import Rules
from minimaxcal.games.vector import Steps, VectorRules
from minimaxcal.induction.passes.outcomes.costs import splits_by_forecast
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.key_table import KeyTable
from minimaxcal.induction.states.keys import Packing
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.runtime.threads import PicklableLock

_LARGEST_PAYMENT = 1e290
_MOVES_AT_ONCE = 1 << 15


class CellTables(NamedTuple):
    """For `[cell, x, y]`: the cell that follows, or -1 if nobody has asked, and what is paid on the way."""

    moves: Array
    pays: Array


class RoundCells:
    """One round's cells. The tables have room to spare."""

    def __init__(self, actions: int, words: int) -> None:
        self.known, self.count, self.largest_payment = KeyTable(words, 0), 0, 0.0
        self.tables = CellTables(np.empty((0, actions, 2), dtype=np.int32), np.empty((0, actions, 2)))

    def number(self, keys: Array) -> Array:
        """The cells of these states, which are added if they are new."""
        cells, (moves, pays) = self.known.add(keys), self.tables
        if (count := len(self.known.keys)) > len(moves):
            more = [(0, max(count - len(moves), len(moves) // 2)), (0, 0), (0, 0)]
            self.tables = CellTables(np.pad(moves, more, constant_values=-1), np.pad(pays, more))
        self.count = count
        return cells


class Cells:
    """The cells of every round. Before the first round and after the last there is only cell 0.

    A move pays what simplifying its state does, and the last move pays the rest of the total.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.simplifier, self._lock = rules, Simplifier(rules), PicklableLock()
        self._packing = Packing(*self.simplifier.bounds(), self.simplifier.dtype)
        self._actions = rules.shape[0]
        self._measure, self._finals, self._totals = (
            FloatMeasure(rules),
            KeyTable(self._packing.words(), 0),
            np.empty(0),
        )
        self.rounds = [RoundCells(self._actions, self._packing.words()) for _ in range(rules.horizon + 1)]
        for end in (self.rounds[0], self.rounds[-1]):
            end.number(self._packing.pack(0 * self.simplifier.steps([0])))

    def fill(self, t: int, wanted: Array) -> None:
        """Enter these moves of round `t`, each given as `cell * actions + x`, in its tables."""
        wanted = np.unique(wanted)
        for first in range(0, len(wanted), _MOVES_AT_ONCE):
            check_budget()
            with self._lock:
                self._fill(t, *np.divmod(wanted[first : first + _MOVES_AT_ONCE], self._actions))

    def fill_round(self, t: int, actions: Array) -> CellTables:
        """Enter these actions from every cell that round `t` has so far."""
        count = self.rounds[t].count
        self.fill(t, (np.arange(count)[:, np.newaxis] * self._actions + actions).ravel())
        return CellTables(*(table[:count] for table in self.rounds[t].tables))

    def error(self, roundings: int) -> Fraction:
        """A bound on the error of an expected total, if none of its terms is rounded more often than this."""
        # The small terms cover probabilities that are too small for a float.
        largest = max(sum(each.largest_payment for each in self.rounds), 2.0**-900)
        return (Fraction(roundings, 2**52) + Fraction(1, 2**900)) * Fraction(largest) + self._measure.error

    def _fill(self, t: int, cells: Array, actions: Array) -> None:
        now, left = self.rounds[t], self.rules.horizon - t - 1
        moves = (2 * actions[:, np.newaxis] + [0, 1]).ravel()
        after = self.simplifier.sums(
            self._packing.unpack(now.known.keys[cells])[0], np.arange(len(moves)) // 2, moves
        )
        paid = self.simplifier.simplify(after, left)
        if paid.dtype == object or self.rules.scale >= 2**53:
            pays = np.array([nearest_float(Fraction(amount, self.rules.scale)) for amount in paid.tolist()])
        else:
            pays = paid / self.rules.scale
        if not left and not self.simplifier.pays_all:
            pays, after = self._final_totals(after), 0 * after
        now.largest_payment = max(now.largest_payment, float(abs(pays).max()))
        if now.largest_payment > _LARGEST_PAYMENT:
            raise TooLargeError("The payments are too large for floating point. Scale the payoffs down.")
        following = self.rounds[t + 1].number(self._packing.pack(after))
        # Other threads take a move's entry as the sign that its payment is there.
        now.tables.pays[cells, actions] = pays.reshape(-1, 2)
        now.tables.moves[cells, actions] = following.reshape(-1, 2)

    def _final_totals(self, states: Array) -> Array:
        numbers = self._finals.add(self._packing.pack(states))
        new = self._packing.unpack(self._finals.keys[len(self._totals) :])[0].T
        totals = self._measure.totals(new if new.dtype == object else new.astype(np.int64))
        self._totals = np.append(self._totals, totals)
        return self._totals[numbers]


def parts_of(rules: Rules) -> list[tuple[int, Rules]]:
    """Games whose expected payments add up to this one's, each with the forecast that it is about, or -1.

    Under ECE a part is one bias. Its first action stands for all other forecasts.
    """
    if not splits_by_forecast(rules):
        return [(-1, rules)]
    tables = ([[(0,), (0,)], [(-point,), (rules.scale - point,)]] for point in rules.points)
    return list(enumerate(VectorRules(Steps(t, rules.scale), rules.horizon, rules.measure) for t in tables))
