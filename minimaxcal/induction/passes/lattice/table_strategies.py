"""Both players' strategies, from the exact matrices of the values that a pass has stored."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.arrays import Floats
from minimaxcal.core.matrix_game import Equilibrium
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import State
from minimaxcal.induction.one_round.backups import Kind
from minimaxcal.induction.passes.lattice.axes import Window
from minimaxcal.induction.passes.lattice.layout import RoundLayout, locate
from minimaxcal.induction.passes.lattice.ranking import Labels, Ranking
from minimaxcal.players.machine import Machine, Picklable

_MIX_BITS = 56


class StoredValues(Picklable):
    """Every round's values, and the play that follows from them, which both sides share."""

    def __init__(self, ranking: Ranking, tables: dict[int, tuple[RoundLayout, Floats]]) -> None:
        self.ranking, self._tables = ranking, tables

    @cached_property
    def play(self) -> Callable[[int, Labels], Equilibrium]:
        return lru_cache(maxsize=2**16)(self._play)

    def _play(self, t: int, labels: Labels) -> Equilibrium:
        backup = self.ranking.backup
        matrix = [[self._entry(t, labels, x, y) for y in (0, 1)] for x in range(len(labels))]
        played = backup.at(t).play(matrix)
        if backup.kind is not Kind.MINIMAX:  # its probabilities are the backup's own, and short already
            return played
        return Equilibrium(played.value, _dyadic(played.rows), _dyadic(played.columns))

    def _entry(self, t: int, labels: Labels, x: int, y: int) -> Rational:
        paid = self.ranking.payment(t, labels, x, y)
        if t + 1 not in self._tables:  # a pass that settles stores no final round
            return paid
        return paid + self._stored(t + 1, self.ranking.step(t, labels, x, y))

    @cached_property
    def _stored(self) -> Callable[[int, Labels], Rational]:
        @lru_cache(maxsize=2**16)  # most states follow several others
        def stored(t: int, labels: Labels) -> Rational:
            layout, values = self._tables[t]
            return mpq(values.item(locate(layout, labels)))

        return stored


class TableMachine(Machine):
    """One side's best play. Its summary is the rounds played and the labels."""

    def __init__(self, stored: StoredValues, *, learner: bool) -> None:
        self._stored, self._ranking, self._learner = stored, stored.ranking, learner
        self.start = 0, stored.ranking.start

    def mix(self, state: Any) -> Mix:
        played = self._stored.play(*state)
        return played.rows if self._learner else played.columns

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        t, labels = state
        return t + 1, self._ranking.step(t, labels, x, y)

    def value(self, state: Any, sums: State) -> Rational | None:
        rules = self._ranking.game.rules
        if state[0] == rules.horizon:
            return mpq(rules.total(sums))
        if self._ranking.window != Window():  # with a window, the stored values are mere bounds
            return None
        return self._stored.play(*state).value + (mpq(rules.total(sums)) if self._ranking.settles else 0)


def _dyadic(mix: Mix) -> Mix:
    """A mix of at most two actions, rounded to multiples of 2**-56."""
    rounded = [mpq(int(probability * 2**_MIX_BITS), 2**_MIX_BITS) for probability in mix]
    rounded[rounded.index(max(rounded))] += 1 - sum(rounded)
    return tuple(rounded)
