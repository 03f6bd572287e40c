"""One forecast's bias: the labels that it can take in a round, and where a move leads.

A *label* is the bias as a whole number. Its *cost* is a number of rounds: the fewest in which the forecast
must have been used to reach it.
"""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Integers
from minimaxcal.games.grid import Grid

# The window's shape was fitted to the midpoint grids. Every shape gives valid bounds.
# A side's room follows the variance at this share of the way from the forecast to its cell's edge.
_SHARE_TOWARDS_EDGE = Fraction(3, 10)
_VARIANCE_EXPONENT = 1.25


class Window(NamedTuple):
    """How far a bias may stray from 0, and what becomes of one that strays further.

    If `commits`, it keeps its sign for ever, which gives a lower bound. Otherwise it is moved back to the
    edge, which gives an upper bound. The default commits only signs that are settled, which loses nothing.
    """

    width: float = math.inf
    commits: bool = True

    def reaches(self, grid: Grid, horizon: int) -> list[tuple[int, int]]:
        """How far down and up each forecast's label may go.

        A bias needs room in proportion to the variance of the outcomes that push it, so forecasts near 0
        and 1 get less, and least on their outer side. Mirror images get exactly the same room.
        """
        sides = zip(grid, pairwise(grid.edges), strict=True)
        chances = [[point + (edge - point) * _SHARE_TOWARDS_EDGE for edge in cell] for point, cell in sides]
        needs = [[float(p * (1 - p)) ** _VARIANCE_EXPONENT for p in pair] for pair in chances]
        most = max(map(max, needs))

        def reach(need: float, point: Fraction) -> int:
            return math.ceil(min(self.width * need / most, horizon) * point.denominator) if need else 0

        return [(reach(down, point), reach(up, point)) for point, (down, up) in zip(grid, needs, strict=True)]


class BiasAxis(NamedTuple):
    """The forecast p/q in one round. A label is q times the bias, so an outcome y adds `y q - p`.

    The `stride` labels from `high` up, and those from `low` down, are the edges. A label that passes an edge
    returns to it by a multiple of `stride`, so that it still tells the forecast's count modulo `stride`.
    """

    p: int
    q: int
    stride: int
    low: int
    high: int
    bottom: int  # the window's own sides, which the edges follow until settled signs are nearer
    top: int
    commits: bool

    @classmethod
    def of(
        cls, point: Fraction, stride: int, reach: tuple[int, int], commits: bool, left: int, clip: Fraction
    ) -> "BiasAxis":
        """With `left` rounds to go: within `reach`, but a step wide, and never past settled labels.

        A label is settled if its bias ends with the same sign, and is at least `clip` in size until then.
        """
        p, q = point.numerator, point.denominator
        bottom, top = -max(reach[0], q - p), max(reach[1], p)
        low, high = ((left - 1) * step + max(step, math.ceil(clip * q)) for step in (q - p, p))
        return cls(p, q, stride, max(bottom, -low), min(top, high), bottom, top, commits)

    @classmethod
    def without_edges(cls, p: int, q: int, stride: int, horizon: int) -> "BiasAxis":
        """Its edges are just past what any play can reach, so no label is ever moved."""
        low, high = -p * horizon - 1, (q - p) * horizon + 1
        return cls(p, q, stride, low, high, low, high, commits=True)

    @property
    def lowest(self) -> int:
        return self.low - self.stride + 1

    @property
    def highest(self) -> int:
        return self.high + self.stride - 1

    def extent(self, t: int) -> tuple[int, int]:
        """Bounds on the labels after `t` rounds."""
        return max(self.lowest, -self.p * t), min(self.highest, (self.q - self.p) * t)

    def labels(self, t: int) -> tuple[Integers, Integers]:
        """The labels after `t` rounds, and for each a cost: at most its count, and equal modulo `stride`."""
        least, most = self.extent(t)
        labels = np.arange(least, most + 1)
        up, down = max(self.q - self.p, 1), max(self.p, 1)
        fewest = np.maximum(-(-labels // up), -(labels // down))
        # A label that was never moved tells the count modulo q, and one that was, modulo the stride.
        counts = -labels % self.q * pow(self.p, -1, self.q)
        costs = fewest + (counts - fewest) % self.q
        # Between the edges, a label was moved only if it went to a side of the window and came back.
        from_top = self.top // up + (self.top - labels) // down
        from_bottom = -self.bottom // down + (labels - self.bottom) // up
        returned = costs if self.commits else np.minimum(from_top, from_bottom)
        moved = np.maximum(fewest, returned * ((self.low < labels) & (labels < self.high)))
        costs = np.minimum(costs, moved + (counts - moved) % self.stride)
        return labels[costs <= t], costs[costs <= t]

    def rows(self, rounds: int) -> tuple[Integers, Integers, Integers]:
        """For each count up to `rounds`: the residue, first slot and size of the row of its labels.

        A label is `slot * stride + residue`.
        """
        counts = np.arange(rounds + 1)
        residues = -self.p * counts % self.stride
        first = -((residues - np.maximum(self.lowest, -self.p * counts)) // self.stride)
        last = (np.minimum(self.highest, (self.q - self.p) * counts) - residues) // self.stride
        return residues, first, last - first + 1

    @property
    def most_cost(self) -> int:
        """A count from which on every label is within reach."""
        rising = -(-self.highest // (self.q - self.p)) if self.p < self.q else 0
        return max(rising, -(self.lowest // self.p) if self.p else 0) + self.q

    def jump(self, y: int) -> int:
        return y * self.q - self.p

    def follow(self, label: Any, jump: Any, then: "BiasAxis") -> Any:
        """The next round's label, or labels, after adding `jump`."""
        moved = label + jump
        committed_up = self.commits & (label >= self.high)
        committed_down = self.commits & (label <= self.low)
        up, down = committed_up | (moved >= then.high), committed_down | (moved <= then.low)
        top = then.high + (moved - then.high) % self.stride
        bottom = then.low - (then.low - moved) % self.stride
        return moved + up * (top - moved) + down * (bottom - moved)
