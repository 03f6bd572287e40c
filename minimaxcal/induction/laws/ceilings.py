"""Upper bounds: a potential that no round raises by more than the radius, as a table joined to tails.

The potential of biases `G` is `sum |G|`, plus the table's entry for them, plus a tail for each bias that is
past its window. A tail shrinks geometrically with the distance from the window.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Floats
from minimaxcal.core.budget import Budget
from minimaxcal.files.checkpoints import Stage, State
from minimaxcal.induction.laws.table_layout import (
    ALLOWANCE,
    DESCEND,
    LARGEST_VALUE,
    NEVER,
    RAISE,
    UNIT,
    AxisMoves,
    Block,
    BlockLayout,
    TableAxis,
)
from minimaxcal.induction.laws.table_rounds import TableRounds, play_round

_RATIO_BITS = 24
# No tail shrinks faster than by a factor of about exp(-4) for each unit of bias.
_STEEPEST = 4
# A tail that is too low is raised to this many times what the table asks for so far.
_TAIL_HEADROOM = 1.2
# To *join* is to raise the tails until they meet the table at the edges of its windows.
_ITERATIONS_BETWEEN_JOINS = 4
_SHARE_BEFORE_JOINING = 1 / 32
_PRECISION_BITS = 160
_PRECISE = gmpy2.context(precision=_PRECISION_BITS)


class Tail(NamedTuple):
    """Adds `height * ratio^j` to the potential of a label that is `j` past its window."""

    height: Fraction
    ratio: Fraction

    def units(self, distance: int, bits: int) -> int:
        """The tail in whole units of `2^-bits`. MPFR rounds alike on every platform."""
        power = _PRECISE.pow(gmpy2.mpfr(mpq(self.ratio), _PRECISION_BITS, _PRECISE), distance)
        return int(_PRECISE.rint(_PRECISE.mul(power, mpq(self.height * 2**bits))))

    def between(self, first: int, last: int) -> Floats:
        return float(self.height) * _powers(self.ratio, first, last)


# One axis's tails, by sign. An axis of fixed sign has none.
Tails = dict[int, Tail]


@dataclass(frozen=True, eq=False)
class Ceiling:
    """A block's converged table, with each axis's tails. The potential is at least `sum |G|`."""

    block: Block
    radius: Fraction
    tails: tuple[Tails, ...]
    table: Floats

    def descent(self) -> TableRounds:
        """Tables for an adversary that cannot stop in the next 0, 1, 2, ... rounds, with the same tails.

        They hold only if the block is the whole grid.
        """
        moves = [_moves(*pair, converging=False) for pair in zip(self.block.axes, self.tails, strict=True)]
        return TableRounds(self.table, BlockLayout.of(self.block, moves, self.radius), DESCEND)


def converge(block: Block, radius: Fraction, slack: float, iterations: int, budget: Budget) -> Ceiling | None:
    """Raise a table from 0, and its tails with it, until no round gains more than the radius.

    A larger `slack` ends sooner, at a higher table. Return None if the windows are too narrow to converge,
    or if that takes more than `iterations`.
    """
    # Converging may take many times the iterations that it should, so its cost says little of its time.
    stage = Stage(f"ceiling {block} {slack} {iterations}", 8 * block.cells)
    saved = stage.resumed()
    if "failed" in saved:
        return None
    tails = [
        {} if axis.sign else {sign: Tail(Fraction(0), _ratio(axis, sign, radius)) for sign in (-1, 1)}
        for axis in block.axes
    ]
    for i, sign, height in saved.get("heights", ()):
        tails[i][sign] = tails[i][sign]._replace(height=Fraction(height))
    if saved.get("converged"):
        return Ceiling(block, radius, tuple(tails), saved["table"])
    table = saved.pop("table") if saved else np.zeros(block.shape)
    layout = _raising_layout(block, radius, tails)
    # Tails never come down, so they wait until the table's first, uneven rise is over.
    next_join = saved.get("next join", int(iterations * _SHARE_BEFORE_JOINING))

    def state() -> State:
        heights = [(i, sign, str(tail.height)) for i, own in enumerate(tails) for sign, tail in own.items()]
        return {"table": table, "heights": heights, "iteration": iteration, "next join": next_join}

    for iteration in range(saved.get("iteration", 0), iterations):
        if layout is None:
            break
        stage.offer(state)
        changed = play_round(table, table, layout, RAISE, budget, slack)
        if changed and iteration < next_join:
            continue
        next_join = iteration + _ITERATIONS_BETWEEN_JOINS + iteration // 16
        if table.max() > LARGEST_VALUE:
            break
        joined = [_joined(table, i, block.axes[i], own) for i, own in enumerate(tails)]
        if joined != tails:
            tails, layout = joined, _raising_layout(block, radius, joined)
        elif not changed:
            stage.keep(lambda: state() | {"converged": True})
            return Ceiling(block, radius, tuple(tails), table)
    stage.keep(lambda: {"failed": True})
    return None


def _steps(axis: TableAxis, sign: int) -> tuple[int, int]:
    """How many labels a bias of this sign moves outward with one outcome, and inward with the other."""
    return abs(axis.jump(sign > 0)), abs(axis.jump(sign < 0))


def _ratio(axis: TableAxis, sign: int, radius: Fraction) -> Fraction:
    """Nearly the least ratio whose tail does not grow on average, under the last coin that it covers."""
    outward, inward = _steps(axis, sign)
    labels = outward + inward
    chance = min(mpq(inward, labels) + mpq(radius), 1)
    unit = 1 << _RATIO_BITS
    low, high = unit * labels // (labels + _STEEPEST), unit
    while high - low > 1:
        ratio = mpq(middle := (low + high) // 2, unit)
        holds = chance * ratio**labels + 1 - chance <= ratio**inward
        low, high = (low, middle) if holds else (middle, high)
    return Fraction(high, unit)


@lru_cache(maxsize=256)
def _powers(ratio: Fraction, first: int, last: int) -> Floats:
    base = gmpy2.mpfr(mpq(ratio), _PRECISION_BITS, _PRECISE)
    return np.array([float(mpq(_PRECISE.pow(base, distance))) for distance in range(first, last + 1)])


def _joined(table: Floats, i: int, axis: TableAxis, tails: Tails) -> Tails:
    """The tails, raised where a step back into the window finds more than the tail, continued, would."""
    joined = dict(tails)
    along = np.moveaxis(table, i, 0)
    for sign, tail in tails.items():
        inward = _steps(axis, sign)[1]
        places = axis.place(axis.edge(sign)) + sign * np.arange(1 - inward, 1)
        rises = (along[places] - along[axis.outside[sign]]).reshape(inward, -1).max(axis=1)
        needed = float(np.max(rises / _powers(tail.ratio, 1 - inward, 0)))
        if needed > 0 and needed + ALLOWANCE > tail.height:
            joined[sign] = tail._replace(
                height=math.ceil(_TAIL_HEADROOM * needed / UNIT + 1) * Fraction(UNIT)
            )
    return joined


def _raising_layout(block: Block, radius: Fraction, tails: list[Tails]) -> BlockLayout | None:
    """A bias past its window covers the coins on one side, so the table need only answer the others."""
    moves = [_moves(*pair, converging=True) for pair in zip(block.axes, tails, strict=True)]
    layout = BlockLayout.of(block, moves, radius)
    coins = {Fraction(0), Fraction(1), *block.coins}
    for axis, own, offset in zip(block.axes, tails, layout.offsets, strict=False):
        for sign, place in axis.outside.items():
            coins.add(coin := min(max(axis.point + sign * radius, block.coins[0]), block.coins[1]))
            (layout.lows if sign > 0 else layout.highs)[offset + place] = coin
        for sign, tail in own.items():
            inward = _steps(axis, sign)[1]
            highest, *_, first = tail.between(1 - inward, 1).tolist()
            too_steep = highest - first + ALLOWANCE > radius + Fraction(inward, axis.point.denominator)
            if too_steep or highest > LARGEST_VALUE:
                return None
    # The kernel compares coins as floats, which must therefore tell them apart.
    return layout if len(set(map(float, coins))) == len(coins) else None


def _moves(axis: TableAxis, tails: Tails, *, converging: bool) -> AxisMoves:
    labels, q = axis.labels, axis.point.denominator
    parts: list[tuple[object, object, object, object]] = []
    for outcome, sign in enumerate((-1, 1)):
        after = labels + axis.jump(outcome)
        gains = (abs(after) - abs(labels)) / q
        if tails:
            past = sign * (after - axis.edge(sign))
            gains[past > 0] += tails[sign].between(1, _steps(axis, sign)[0])[past[past > 0] - 1]
        parts.append((axis.places(labels), outcome, axis.places(after), gains))
    for sign, place in axis.outside.items():
        outward, inward = _steps(axis, sign)
        if converging:
            parts.append((place, [0, 1], place, NEVER))
            continue
        # The place stands for many labels, so take the most that any of them can gain.
        parts.append((place, int(sign > 0), place, outward / q))
        heights = tails[sign].between(1, inward + 1) if tails else np.zeros(1)
        parts.append((place, int(sign < 0), place, heights[0] - heights[-1] - inward / q))
        landings = axis.edge(sign) + sign * np.arange(1 - inward, 1)
        parts.append((place, int(sign < 0), axis.places(landings), -heights[:-1] - inward / q))
    return AxisMoves.of(parts)


class UpperConstants(NamedTuple):
    """`T (value - radius)` is at most `by_round[k]` for every `T >= k`."""

    by_round: tuple[Fraction, ...]

    @property
    def start(self) -> int:
        return len(self.by_round) - 1

    def at(self, horizon: int) -> Fraction:
        return self.by_round[min(horizon, self.start)]


class Upper(NamedTuple):
    """Ceilings whose blocks share out the grid. With none, the bound is that of `strategies.potential`."""

    ceilings: tuple[Ceiling, ...]
    constants: UpperConstants

    @property
    def constant(self) -> Fraction:
        return self.constants.by_round[-1]
