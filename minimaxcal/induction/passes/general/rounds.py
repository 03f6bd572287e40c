"""A game's transition over arrays, as the general pass reads it: a whole round of positions at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from minimaxcal.core.arrays import Array
from minimaxcal.core.rationals import Rational
from minimaxcal.games.transition import DynamicGame
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.general.costs import PositionCost, Sizes
from minimaxcal.induction.passes.general.fixed_sides import SidesRound
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.players.positions import Position, Positions


class Layer(NamedTuple):
    """The positions after `t` rounds, and what the fixed sides do next."""

    t: int
    keys: Array
    sides: SidesRound | None = None

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (self.keys, *(self.sides or ())[:-1]) if array is not None)


class Valued(NamedTuple):
    """A layer's values, each within `error` of what is still to be paid."""

    keys: Array
    summaries: Array | None
    values: Array
    error: float


class Rounds(ABC):
    """The sides that are not fixed follow `backup`."""

    game: DynamicGame
    backup: Backup
    # The same positions one at a time, from which the strategies play.
    positions: Positions
    # The rounds played in the first layer, and in the last.
    first: int = 0
    last: int
    # For each position, once it is kept with its value.
    kept_bytes: int
    # False once a float has been given in place of a fraction.
    exact: bool

    @abstractmethod
    def first_layer(self) -> Layer: ...

    @abstractmethod
    def following(self, layer: Layer, saved: SavedWork) -> Layer: ...

    @abstractmethod
    def last_values(self, layer: Layer, saved: SavedWork) -> Valued: ...

    @abstractmethod
    def values(self, layer: Layer, after: Valued, saved: SavedWork) -> Valued: ...

    @abstractmethod
    def position_cost(self, layer: Layer, sizes: Sizes) -> PositionCost | None:
        """That of one like this layer's. None if the positions were counted beforehand."""

    @abstractmethod
    def searchable(self, valued: Valued) -> Any:
        """A layer's values in the form that `find` takes."""

    @abstractmethod
    def find(self, layers: Mapping[int, Any], t: int, positions: list[Position]) -> list[Rational]:
        """The values of these positions after `t` rounds, given those of every layer."""

    def saved_work(self) -> SavedWork:
        """What the open checkpoint holds. By default nothing is saved."""
        return SavedWork()
