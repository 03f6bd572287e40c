"""Choosing tables: their windows, what they cost, and how good they should be.

The models here were fitted to the midpoint grids, and prove nothing: every design gives valid bounds.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from minimaxcal.core.budget import Cost
from minimaxcal.games.grid import Grid
from minimaxcal.induction.laws.floors import Floor
from minimaxcal.induction.laws.table_layout import LARGEST_VALUE, Block, TableAxis
from minimaxcal.induction.laws.table_rounds import rounds_cost

# A window's depth is its reach, counted in lengths over which the chance of a return falls by a factor e.
DEPTHS = (1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 12, 14, 16)
_MOST_FORECASTS = 100
MOST_IN_BLOCK = 8
# Where forecasts are this many and this close, a ceiling with even windows has tails too steep to converge.
# Each side then gets room by the length of a step inward from it.
_LOPSIDED_FROM_FORECASTS = 5
_LOPSIDED_UP_TO_RADIUS = Fraction(1, 10)
_LARGEST_DENOMINATOR = 2**14
_LABEL_SECONDS = 5e-6  # to list the moves of one label


class Design(NamedTuple):
    """One side's tables. `loss` ranks them: it is less where the model expects a better constant."""

    blocks: tuple[Block, ...]
    depth: float
    rounds: tuple[int, ...]  # for each block: of the ascent, or of the descent
    loss: float
    cost: Cost


@dataclass(frozen=True)
class Designer:
    """The designs for a grid. Where the forecaster's mix is `free`, forecasts may share a table."""

    grid: Grid
    free: bool

    @cached_property
    def radius(self) -> Fraction:
        return self.grid.radius

    @cached_property
    def constant_scale(self) -> float:
        """About how large the law's constants are."""
        return self._scale_of(range(len(self.grid)))

    def depth_for(self, gap: float) -> float:
        """The least depth that should bring the constants within `gap` of the best that their blocks give."""
        return next((depth for depth in DEPTHS if self.window_gap(depth) <= gap), DEPTHS[-1])

    def window_gap(self, depth: float) -> float:
        """About how much windows of this depth add to the gap between the constants."""
        return 0.5 * self.constant_scale * math.exp(-depth)

    def uppers(self, depth: float) -> Iterator[Design]:
        """For each way to cut the grid into even blocks, the ceilings; for a single one, its descent too."""
        size = len(self.grid)
        for count in sorted({-(-size // width) for width in self._widths}):
            runs = [range(size * i // count, size * (i + 1) // count) for i in range(count)]
            blocks = tuple(self.ceiling_block(run, depth) for run in runs)
            if not all(map(_is_in_range, blocks)):
                continue
            loss = sum(
                self._scale_of(run) * (0.9 * len(run) ** -0.27 + 0.2 * math.exp(-depth)) for run in runs
            )
            iterations = [self.rounds(block, depth + 1) for block in blocks]
            yield Design(blocks, depth, (0,) * count, loss, self._cost(blocks, iterations))
            if self.free and count == 1:
                rounds = self.rounds(blocks[0], depth) // 2
                cost = self._cost(blocks, [iterations[0] + rounds])
                yield Design(blocks, depth, (rounds,), loss - 0.002 * self.constant_scale, cost)

    def lowers(self, depth: float) -> Iterator[Design]:
        for runs in self._floor_runs:
            blocks = tuple(self._floor_block(run, depth) for run in runs)
            if all(map(_is_in_range, blocks)):
                rounds = tuple(self.rounds(block, depth) for block in blocks)
                gain = sum(self._scale_of(run) * len(run) ** -0.27 for run in runs)
                cost = self._cost(blocks, rounds)
                yield Design(blocks, depth, rounds, -gain * (1 - 0.5 * math.exp(-depth)), cost)

    def floors(self, design: Design) -> tuple[Floor, ...]:
        """The last floor must end on a coin that is a whole radius from the grid. The others may stop."""
        *others, last = design.blocks
        endings = tuple(coin for coin in self._worst_coins if last.coins[0] <= coin <= last.coins[1])
        if self.free:
            last = last._replace(coins=(Fraction(0), Fraction(1)))
        stopping = (Floor(block, self.radius, block.coins) for block in others)
        return *stopping, Floor(last, self.radius, endings)

    def rounds(self, block: Block, depth: float) -> int:
        """About how long the biases take to leave their windows."""
        variance = max(float(axis.point * (1 - axis.point)) for axis in block.axes)
        radius = float(self.radius)
        return math.ceil((depth + 0.5) * max(8 * variance / 3 / radius, 1) / radius)

    def ceiling_block(self, run: range, depth: float) -> Block:
        least = 1 + len(run) / 6 + depth / 10
        tracked = sum(self.grid[i].denominator > 1 for i in run)

        def sides(i: int) -> list[float]:
            if tracked < _LOPSIDED_FROM_FORECASTS or self.radius > _LOPSIDED_UP_TO_RADIUS:
                return [least, least]
            return [least * (0.15 + 0.26 * len(run) * step) for step, _ in self._sides[i]]

        return self._block([self._axis(i, depth, sides(i)) for i in run], run)

    def _cost(self, blocks: Sequence[Block], rounds: Sequence[int]) -> Cost:
        costs = list(map(rounds_cost, blocks, rounds))
        listing = _LABEL_SECONDS * sum(sum(block.shape) for block in blocks)
        return Cost(sum(cost.memory for cost in costs), listing + sum(cost.seconds for cost in costs))

    def _floor_block(self, run: range, depth: float) -> Block:
        axes = [self._axis(i, depth, [0.5 + depth / 10] * 2) for i in run]
        if self.free:
            # The forecaster may also use the other forecasts, of which the nearest two serve it best.
            sides = ((run.start - 1, 1), (run.stop, -1))
            axes += [TableAxis(i, self.grid[i], sign=sign) for i, sign in sides if 0 <= i < len(self.grid)]
        return self._block(axes, run)

    def _block(self, axes: Sequence[TableAxis], run: range) -> Block:
        # The kernel is quickest when the last axis is long.
        ordered = tuple(sorted(axes, key=lambda axis: axis.size))
        return Block(run, ordered, (self.grid.edges[run.start], self.grid.edges[run.stop]))

    def _axis(self, i: int, depth: float, least: Sequence[float]) -> TableAxis:
        """`least` is the least reach of the negative and of the positive side.

        Only sums, products and quotients of floats are used, so it is the same on every platform.
        """
        point = self.grid[i]
        if point.denominator == 1:
            return TableAxis(i, point, sign=1 if point == 0 else -1)
        sides = zip(self._sides[i], least, strict=True)
        below, above = (max(depth * length, reach, step) for (step, length), reach in sides)
        return TableAxis(
            i, point, -math.ceil(below * point.denominator), math.ceil(above * point.denominator)
        )

    @cached_property
    def _sides(self) -> list[list[tuple[float, float]]]:
        """For each forecast's negative and positive side: a step inward, and the unit of depth."""
        radius = float(self.radius)

        def side(step: float) -> tuple[float, float]:
            chance = step + radius / 3
            return step, chance * (1 - chance) / (2 * radius) if step + radius < 1 - 1e-9 else 0

        return [[side(float(1 - point)), side(float(point))] for point in self.grid]

    @cached_property
    def _scales(self) -> list[float]:
        """Each forecast's part of `constant_scale`: its outcome's variance, over twice the radius."""
        return [float(point) * (1 - float(point)) / (2 * float(self.radius)) for point in self.grid]

    def _scale_of(self, run: Iterable[int]) -> float:
        return sum(self._scales[i] for i in run)

    @cached_property
    def _widths(self) -> range:
        """The numbers of forecasts that a block may have."""
        if len(self.grid) > _MOST_FORECASTS:
            return range(0)
        return range(1, min(len(self.grid), MOST_IN_BLOCK if self.free else 1) + 1)

    @cached_property
    def _worst_coins(self) -> dict[Fraction, None]:
        """The coins that are a whole radius from the grid, in order."""
        cells = zip(self.grid, pairwise(self.grid.edges), strict=True)
        return dict.fromkeys(end for point, cell in cells for end in cell if abs(end - point) == self.radius)

    @cached_property
    def _floor_runs(self) -> list[list[range]]:
        """For each choice of floors, their forecasts. A floor gains only if it has two endings."""
        size = len(self.grid)
        if not self._widths:
            return []
        is_worst = [edge in self._worst_coins for edge in self.grid.edges]
        usable = [point.denominator <= _LARGEST_DENOMINATOR for point in self.grid]
        if not self.free:
            last = max(range(size), key=lambda i: (is_worst[i] + is_worst[i + 1], -self._scales[i]))
            return [[range(i, i + 1) for i in [*(i for i in range(size) if i != last and usable[i]), last]]]
        choices = []
        for width in self._widths:
            runs = [range(first, first + width) for first in range(size - width + 1)]
            runs = [run for run in runs if sum(is_worst[run.start : run.stop + 1]) > 1]
            if runs := [run for run in runs if all(usable[run.start : run.stop])]:
                choices.append([max(runs, key=self._scale_of)])
        return choices


def _is_in_range(block: Block) -> bool:
    """Whether the allowance for rounding covers the block's values, and its tails' powers are short."""
    tracked = [axis for axis in block.axes if not axis.sign]
    if any(axis.point.denominator > _LARGEST_DENOMINATOR for axis in tracked):
        return False
    return 2 * sum(max(axis.top, -axis.bottom) / axis.point.denominator for axis in tracked) <= LARGEST_VALUE
