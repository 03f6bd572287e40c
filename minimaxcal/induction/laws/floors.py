"""Lower bounds: what the adversary can gain, above the radius a round, before it keeps to one coin."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Floats
from minimaxcal.induction.laws.table_layout import (
    ALLOWANCE,
    ASCEND,
    NEVER,
    AxisMoves,
    Block,
    BlockLayout,
    Cell,
    TableAxis,
)
from minimaxcal.induction.laws.table_rounds import TableRounds

# How many rounds of an ending are played out. Any number gives a valid bound, and more a better one.
_ENDING_ROUNDS = 64


@dataclass(frozen=True)
class Floor:
    """A block's game that may stop at any time, and then pays for the best of the coins `endings`.

    An ending counts the biases of the forecasts below it as positive, and the others as negative.
    """

    block: Block
    radius: Fraction
    endings: tuple[Fraction, ...]

    @cached_property
    def moves(self) -> tuple[AxisMoves, ...]:
        return tuple(map(_moves, self.block.axes))

    def ascent(self) -> TableRounds:
        """The tables for at most 0, 1, 2, ... rounds."""
        table = np.full(self.block.shape, -NEVER)
        for coin in self.endings:
            np.maximum(table, reduce(np.add.outer, self._losses(coin)), out=table)
        return TableRounds(table, BlockLayout.of(self.block, self.moves, self.radius), ASCEND)

    def best_ending(self, cell: Cell) -> Fraction:
        return max(self.endings, key=lambda coin: sum(map(np.take, self._losses(coin), cell)))

    def _losses(self, coin: Fraction) -> list[Floats]:
        return [_ending(axis, coin, self.radius) for axis in self.block.axes]


@lru_cache(maxsize=256)
def _ending(axis: TableAxis, coin: Fraction, radius: Fraction) -> Floats:
    """For each place, minus the most that the forecaster can take off this bias if `coin` is tossed for ever.

    A bias whose sign is against the coin's drift may be undone. But a forecast that is farther from the coin
    than the radius pays a surplus each time that it is used, so some of that bias is kept.
    """
    sign, labels = 1 if axis.point < coin else -1, axis.labels
    against = (abs(labels) - sign * labels) / axis.point.denominator
    surplus = float(abs(coin - axis.point) - radius) - ALLOWANCE
    dry, wet = (np.clip(labels + axis.jump(y), axis.bottom, axis.top) - axis.bottom for y in (0, 1))
    kept = np.zeros(len(labels))
    for _ in range(_ENDING_ROUNDS if surplus > 0 else 0):
        kept = np.minimum(against, surplus + kept[dry] + float(coin) * (kept[wet] - kept[dry]))
    losses = np.full(axis.size, -NEVER)
    losses[axis.places(labels)] = kept - against
    if sign in axis.outside:
        losses[axis.outside[sign]] = 0
    return losses


def _moves(axis: TableAxis) -> AxisMoves:
    """A bias that leaves its window keeps its sign for good, or is put back at the cost of the distance."""
    labels, q = axis.labels, axis.point.denominator
    parts: list[tuple[object, object, object, object]] = []
    for outcome in (0, 1):
        after = labels + axis.jump(outcome)
        parts.append((axis.places(labels), outcome, axis.places(after), (abs(after) - abs(labels)) / q))
        kept = np.clip(after, axis.bottom, axis.top)
        gains, left = (abs(kept) - abs(after - kept) - abs(labels)) / q, kept != after
        parts.append((axis.places(labels[left]), outcome, axis.places(kept[left]), gains[left]))
        parts += [
            (place, outcome, place, sign * axis.jump(outcome) / q) for sign, place in axis.outside.items()
        ]
    return AxisMoves.of(parts)


class LowerConstants(NamedTuple):
    """The adversary gains `by_floor[i][k]`, above the radius a round, if it gives floor `i` `k` rounds."""

    by_floor: tuple[tuple[float | Fraction, ...], ...]

    @property
    def start(self) -> int:
        return sum(len(gains) - 1 for gains in self.by_floor)

    def rounds(self, horizon: int) -> list[int]:
        """Each floor's rounds, shortened alike if the game is too short for them all."""
        start = max(self.start, 1)
        return [(len(gains) - 1) * min(horizon, start) // start for gains in self.by_floor]

    def at(self, horizon: int) -> Fraction:
        shares = zip(self.by_floor, self.rounds(horizon), strict=True)
        return sum((Fraction(gains[rounds]) for gains, rounds in shares), Fraction(0))


class Lower(NamedTuple):
    """Floors to play in turn, and then the last one's ending. With none, the worst coin is tossed."""

    floors: tuple[Floor, ...] = ()
    constants: LowerConstants = LowerConstants(())
