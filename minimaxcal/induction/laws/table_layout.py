"""A table's layout: a window on each bias of some neighbouring forecasts, and the moves inside it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Floats, Integers

# One place on each axis.
Cell = tuple[int, ...]

# While values and gains stay within LARGEST_VALUE, a round's rounding error is below half of ALLOWANCE.
LARGEST_VALUE = 256.0
ALLOWANCE = 2.0**-36
# A value so large that a player who is offered anything else never takes it.
NEVER = 2.0**30
# A converged table holds whole multiples of this.
UNIT_BITS = 32
UNIT = 2.0**-UNIT_BITS

# A round's `update`: what it does to a cell, given the value of its game less the radius.
RAISE = 0  # if the cell is below that value, raise it a little past it
DESCEND = 1  # keep the smaller, rounding up
ASCEND = 2  # keep the larger, rounding down


class TableAxis(NamedTuple):
    """The bias of forecast number `forecast`, which is p/q. A label is q times the bias.

    Place 0 stands for every label below `bottom`, the last place for every label above `top`, and each place
    between for one label. If the bias has a fixed `sign`, there is one place only.
    """

    forecast: int
    point: Fraction
    bottom: int = 0
    top: int = 0
    sign: int = 0

    @property
    def size(self) -> int:
        return 1 if self.sign else self.top - self.bottom + 3

    @property
    def labels(self) -> Integers:
        """The labels in the window. They are at places 1, 2 and so on."""
        return np.arange(0) if self.sign else np.arange(self.bottom, self.top + 1)

    @property
    def outside(self) -> dict[int, int]:
        """For each sign, the place that stands for the labels past the window."""
        return {self.sign: 0} if self.sign else {-1: 0, 1: self.size - 1}

    def place(self, label: int) -> int:
        return min(max(label - self.bottom + 1, 0), self.size - 1)

    def places(self, labels: Integers) -> Integers:
        return np.clip(labels - self.bottom + 1, 0, self.size - 1)

    def jump(self, outcome: int) -> int:
        return outcome * self.point.denominator - self.point.numerator

    def edge(self, sign: int) -> int:
        return self.top if sign > 0 else self.bottom


class Block(NamedTuple):
    """One table: its own forecasts, its axes, and the least and the greatest coin that it considers."""

    forecasts: range
    axes: tuple[TableAxis, ...]
    coins: tuple[Fraction, Fraction]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def origin(self) -> Cell:
        return tuple(axis.place(0) for axis in self.axes)


class AxisMoves(NamedTuple):
    """Where a forecast's outcomes may lead along its axis, and what each move gains.

    If an outcome has several moves from one place, the adversary chooses among them.
    """

    sources: Integers
    outcomes: Integers
    targets: Integers
    gains: Floats

    @classmethod
    def of(cls, parts: Sequence[tuple[object, object, object, object]]) -> "AxisMoves":
        """Join parts, each of arrays or single numbers, in order of source and then of outcome."""
        spread = [np.broadcast_arrays(*map(np.atleast_1d, part)) for part in parts]  # type: ignore[arg-type]
        sources, outcomes, targets, gains = map(np.concatenate, zip(*spread, strict=True))
        order = np.argsort(2 * sources + outcomes, kind="stable")
        return cls(sources[order], outcomes[order], targets[order], gains[order].astype(float))

    def starts(self, size: int) -> Integers:
        """The moves of place `s` and outcome `a` run from entry `2 s + a` of this to the next."""
        return np.searchsorted(2 * self.sources + self.outcomes, np.arange(2 * size + 1))


class BlockLayout(NamedTuple):
    """A block's moves as the kernel reads them. Axis `i` has one entry a place, from `offsets[i]` on."""

    shape: Integers
    offsets: Integers
    visits: Integers  # the places, farthest from 0 first: play drifts outward, so values flow inward
    starts: Integers  # two entries a place, as in `AxisMoves.starts`
    sources: Integers
    outcomes: Integers
    targets: Integers
    gains: Floats
    lows: Floats  # the lowest coin that a place leaves open
    highs: Floats
    radius: float

    @classmethod
    def of(cls, block: Block, moves: Sequence[AxisMoves], radius: Fraction) -> "BlockLayout":
        """With the block's whole range of coins open at every place."""
        offsets = np.array([0, *accumulate(block.shape)])
        joined = AxisMoves(*map(np.concatenate, zip(*moves, strict=True)))
        sources = np.concatenate([own.sources + first for own, first in zip(moves, offsets, strict=False)])
        starts = joined._replace(sources=sources).starts(offsets[-1])
        visits = [
            np.argsort(-abs(np.arange(axis.size) - axis.place(0)), kind="stable") for axis in block.axes
        ]
        lows, highs = (np.full(offsets[-1], float(coin)) for coin in block.coins)
        return cls(
            np.array(block.shape),
            offsets,
            np.concatenate(visits),
            starts,
            *joined,
            lows,
            highs,
            float(radius),
        )
