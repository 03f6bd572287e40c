"""How a pass ranks one game's states: its axes, what it will cost, how it rounds, and where moves lead."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.budget import Cost
from minimaxcal.core.rationals import Rational
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.one_round.backups import TWO_COLUMN_ERROR, Backup, Kind
from minimaxcal.induction.passes.lattice.axes import BiasAxis, Window
from minimaxcal.induction.passes.lattice.layout import (
    count_cells,
    rounds_to_spend,
)
from minimaxcal.induction.states.census import multisets
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.players.machine import Picklable

_SINGLE_ERROR = Fraction(1, 2**24)
_SINGLE_FROM_BYTES = 2e8  # smaller passes do not repay compiling the kernel for single precision
CORES = 2  # that a `Cost` is for
_PAIR_SECONDS = 0.4e-9  # to try one row of a matrix, or one pair of rows
_ENTRY_SECONDS = 0.5e-9  # to gather one entry of a matrix
_LOOKUP_SECONDS = 12e-9  # to find one successor of a row
_TABLE_SECONDS = 15e-9
_ROUND_SECONDS = 60e-6
_SAMPLED_ROUNDS = 20
# Past these, counting states would itself be slow, and a bound on their number serves as the estimate.
_COUNTABLE_CELLS = 1e24
_COUNTABLE_LABELS = 2e5
_COUNTABLE_ROUNDS = 5000

_NO_WINDOW = Window()

Axes = tuple[BiasAxis, ...]
Labels = tuple[int, ...]


@dataclass(frozen=True)
class Ranking(Picklable):
    game: CalibrationGame
    backup: Backup
    window: Window = _NO_WINDOW
    single: bool = False  # store values in single precision
    residues: bool = True  # leave out the states whose counts cannot add up to the round
    compact: bool = False  # prefer short rows, which are slower but hold fewer cells that no play reaches
    counted: bool = False  # a label tells its forecast's zeros and ones, whatever the denominator
    seems_mirrored: bool = False  # the measure does not declare the mirror, so every final state is checked

    @property
    def settles(self) -> bool:
        """Whether the biases are paid for on the way, so that no final state is stored."""
        return self.game.rules.measure.settles_signs and not self.counted

    @property
    def may_approximate(self) -> bool:
        """Whether windows and single precision give bounds too."""
        return self.settles

    @property
    def _clip(self) -> Fraction:
        """The size up to which more than a bias's sign matters to the play."""
        return Fraction(0)

    @property
    def _last_round(self) -> int:
        return self.game.horizon - self.settles

    @cached_property
    def _stride(self) -> int:
        if self.counted:
            return self.game.horizon // 2 * 2 + 2  # even, and above every count
        return math.gcd(*(point.denominator for point in self.game.grid)) if self.residues else 1

    @cached_property
    def mirrored(self) -> bool:
        points = self.game.grid.points
        symmetric = all(a + b == 1 for a, b in zip(points, reversed(points), strict=True))
        allowed = self.game.rules.measure.mirror_symmetric or self.seems_mirrored
        return len(points) > 2 and symmetric and allowed and self.backup.mirror_symmetric

    @cached_property
    def order(self) -> list[int]:
        """The forecasts by level, and last the inner one. A mirrored pair leads, as the kernel expects."""
        points = self.game.grid.points
        last = len(points) - 1
        # Long rows are fast, but far beyond the horizon they would be mostly cells that no play reaches.
        longest = 0 if self.compact else self._stride * max(16, self.game.horizon // 2)

        def merit(x: int) -> tuple[int, Fraction]:
            q = 0 if self.counted else points[x].denominator
            return q if q <= longest else -q, points[x] * (1 - points[x])

        if not self.mirrored:
            inner = max(range(last + 1), key=merit)
            return [*(x for x in range(last + 1) if x != inner), inner]
        inner = max(range(last + 1), key=merit) if last > 2 else 1
        lead = max((x for x in range(last + 1) if x not in (inner, last - inner, last - x)), key=merit)
        ends = [last - inner, inner] if 2 * inner != last else [inner]
        others = (x for x in range(last + 1) if x not in (lead, last - lead, *ends))
        return [lead, last - lead, *others, *ends]

    @cached_property
    def _partners(self) -> list[int]:
        order = self.order
        return [order.index(len(order) - 1 - x) for x in order[:-1]] if self.mirrored else []

    @cached_property
    def _axes(self) -> Callable[[int], Axes]:
        grid, horizon, stride = self.game.grid, self.game.horizon, self._stride
        if not self.settles:
            ratios = [point.as_integer_ratio() for point in grid]
            if self.counted:
                # Each forecast stands as p/q with q above every count, and mirror images still add up to 1.
                sides = {-1: 1, 0: stride // 2, 1: stride - 1} if self.mirrored else {}
                ratios = [(sides.get((2 * d > 1) - (2 * d < 1), 1), stride) for d in grid]
            whole = tuple(BiasAxis.without_edges(*ratios[x], stride, horizon) for x in self.order)
            return lambda t: whole
        reaches = self.window.reaches(grid, horizon)

        @lru_cache(maxsize=1024)
        def axes(t: int) -> Axes:
            left = max(horizon - t, 1)
            return tuple(
                BiasAxis.of(grid[x], stride, reaches[x], self.window.commits, left, self._clip)
                for x in self.order
            )

        return axes

    def _key(self, t: int) -> tuple[Axes, int]:
        """All that a round's layout depends on."""
        return self._axes(t), rounds_to_spend(self._axes(t), t)

    # What it costs, and how it rounds.

    @cached_property
    def _float_measure(self) -> FloatMeasure:
        return FloatMeasure(self.game.rules)

    @property
    def error(self) -> Fraction:
        """A bound on the rounding error in the value, or a guess at it if final states are yet to be seen."""
        largest = 0 if self.settles else self._float_measure.largest
        return self._total_error(self.game.horizon, largest) / self.game.rules.divisor

    @property
    def _round_error(self) -> Fraction:
        """The most that one round adds to the error, as a share of its largest entry."""
        return TWO_COLUMN_ERROR + self.single * _SINGLE_ERROR

    def _total_error(self, horizon: int, largest_total: float = 0) -> Fraction:
        share = self._round_error
        mean_entry = Fraction(horizon + 1, 2) if self.settles else Fraction(largest_total)
        if 2 * share * horizon >= 1:
            return Fraction(horizon)
        return horizon * share * mean_entry / (1 - share * horizon)

    def for_tolerance(self, tolerance: float | None) -> Self:
        """This pass, in single precision if that matters and rounds by little of the tolerance."""
        single = replace(self, single=True)
        allowed = self.may_approximate and 16 * single.error <= (tolerance or 0)
        return single if allowed and self.cost.memory > _SINGLE_FROM_BYTES else self

    @property
    def cost(self) -> Cost:
        return self._estimates[0]

    @property
    def _backup_seconds(self) -> float:
        """One core's seconds to value a state, once its matrix is gathered."""
        size = len(self.order)
        return (size * (size + 1) / 2 if self.backup.kind is Kind.MINIMAX else size) * _PAIR_SECONDS

    @cached_property
    def _estimates(self) -> tuple[Cost, float, float]:
        """The cost, the bytes of all rounds together, and one core's seconds for a state."""
        size, samples = len(self.order), range(_SAMPLED_ROUNDS + 1)
        rounds = sorted(
            {(self.game.horizon - 1) * i // _SAMPLED_ROUNDS for i in samples} | {self._last_round}
        )
        rows, cells, tables = np.array([self._count(t) for t in rounds]).T
        if self.mirrored:
            rows, cells = rows / 2, cells / 2

        def in_all(amounts: Any) -> float:
            return float(
                np.trapezoid(amounts, np.array(rounds, dtype=float)) + (amounts[0] + amounts[-1]) / 2
            )

        held = cells * (4 if self.single else 8) + 8 * tables
        # In a game of few rounds, most rows differ from the one before at an early level.
        lookups = 2 * size * (1 + size / 2 / self.game.horizon)
        work = cells * (self._backup_seconds + 2 * size * _ENTRY_SECONDS) + rows * lookups * _LOOKUP_SECONDS
        by_round = work / CORES + tables * _TABLE_SECONDS + size * _ROUND_SECONDS
        states, seconds = in_all(cells), in_all(by_round)
        state_seconds = CORES * seconds / states
        if not self.settles:
            final = cells[-1] * self._float_measure.seconds * (1 + (self.mirrored and self.seems_mirrored))
            seconds += float(final / (CORES if self._float_measure.thread_safe else 1) - work[-1] / CORES)
        return (
            Cost(float(2.05 * held.max() + 40 * tables.max()), seconds, states),
            in_all(held),
            state_seconds,
        )

    def _count(self, t: int) -> tuple[float, float, float]:
        """The rows and cells of a round, mirror images included, and the entries of its tables."""
        axes, rounds = self._key(t)
        moves = 2 * len(axes)
        if self.counted:  # the ways to share out t rounds among the moves
            tables = (max(len(axes) - 2, 0) * t + 8) * t**2 / 2 + t * self._stride
            return multisets(t, moves - 1), multisets(t, moves), tables if len(axes) > 1 else t + 1
        spans = [most - least + 1 for least, most in (axis.extent(t) for axis in axes)]
        box = math.exp(min(sum(map(math.log, spans)) - math.log(self._stride), 600))
        bound = min(box, multisets(t, moves + 1))
        slow = max(spans) > _COUNTABLE_LABELS or (len(axes) > 2 and rounds > _COUNTABLE_ROUNDS)
        if slow or bound > _COUNTABLE_CELLS:
            bound = bound if self.settles else box
            return bound / spans[-1], bound, max(spans)
        return count_cells(axes, rounds)

    # Moves, one at a time.

    @property
    def start(self) -> Labels:
        return (0,) * len(self.order)

    def step(self, t: int, labels: Labels, x: int, y: int) -> Labels:
        return self._successors(t, labels)[2 * x + y] if t < self._last_round else ()

    def payment(self, t: int, labels: Labels, x: int, y: int) -> Rational:
        level = self.order.index(x)
        axis, label = self._axes(t)[level], labels[level]
        return mpq(self.settles * (abs(label + axis.jump(y)) - abs(label)), axis.q)

    @cached_property
    def _successors(self) -> Callable[[int, Labels], list[Labels]]:
        levels = [self.order.index(x) for x in range(len(self.order))]

        @lru_cache(maxsize=1024)
        def successors(t: int, labels: Labels) -> list[Labels]:
            axes, then = self._axes(t), self._axes(t + 1)
            idle = [axis.follow(label, 0, to) for axis, label, to in zip(axes, labels, then, strict=True)]
            return [
                (*idle[:i], axes[i].follow(labels[i], axes[i].jump(y), then[i]), *idle[i + 1 :])
                for i in levels
                for y in (0, 1)
            ]

        return successors
