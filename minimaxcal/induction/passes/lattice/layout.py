"""Where each state of a round is stored: arithmetic on small tables, with no keys and no search.

One coordinate is *inner*: its labels lie side by side in a row, so a row's successors are shifted rows. The
others are *levels*. A row is stored if its levels' costs fit in the rounds played, and the rounds left over
give the row's extent. Rows are in lexicographic order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array, Floats, Integers
from minimaxcal.induction.passes.lattice.axes import BiasAxis
from minimaxcal.runtime.vector_widths import LANES as LANES

BLOCK = 128  # states solved side by side
MISSING = -1


class RoundLayout(NamedTuple):
    rounds: int  # to spend on costs
    stride: int
    cells: int
    lengths: Integers  # [level]
    labels: Integers  # [level, index]
    costs: Integers  # [level, index]
    offsets: Integers  # [line for (level, spare rounds), index]: the cells under smaller indices
    residues: Integers  # [spare rounds], as are slots and sizes: see BiasAxis.rows
    slots: Integers
    sizes: Integers
    partners: Integers  # [level]: the level of the forecast 1 - d; empty if mirror images are stored too
    lowest: int
    indices: Integers  # [label - lowest]: the last level's index, or MISSING


class LabelMoves(NamedTuple):
    targets: Integers  # [level, index, outcome 0 or 1, or 2 if not played]: the next index, or MISSING
    gains: Floats  # [level, index, outcome]: the change in the absolute bias
    # The rest concerns the inner coordinate.
    shifts: Integers  # [spare rounds, outcome]: the change in the slot
    jumps: Floats  # [outcome]: the change in the label
    unit: float  # what one label pays: 1/q, or 0 if nothing is paid on the way
    low: int  # labels from here down, and from `high` up, are committed
    high: int
    ramp: Floats  # multiples of the stride


def rounds_to_spend(axes: Sequence[BiasAxis], t: int) -> int:
    """Once every label is within reach, only `t` modulo the stride matters."""
    enough = sum(axis.most_cost for axis in axes)
    return min(t, enough + (t - enough) % axes[0].stride)


def lay_out(axes: Sequence[BiasAxis], partners: Sequence[int], rounds: int) -> RoundLayout:
    *levels, inner = axes
    listed = [axis.labels(rounds) for axis in levels]
    lengths = np.array([len(labels) for labels, _ in listed], dtype=np.int64)
    labels, costs = np.zeros((2, len(levels), lengths.max(initial=0)), dtype=np.int64)
    offsets = np.zeros((max(len(levels) - 1, 0) * (rounds + 1) + 1, labels.shape[1] + 1), dtype=np.int64)
    residues, slots, sizes = inner.rows(rounds)
    below = sizes
    for level in reversed(range(len(levels))):
        length = lengths[level]
        labels[level, :length], costs[level, :length] = listed[level]
        spare = np.arange(0 if level else rounds, rounds + 1)[:, None] - costs[level, :length]
        # With mirror images left out, the first two indices add up to less than the length.
        halved = level == 0 and len(partners) > 0
        under = offsets[1 + spare.clip(0), length - np.arange(length)] if halved else below[spare.clip(0)]
        last = level * (rounds + 1)
        lines = offsets[last + 1 - len(spare) : last + 1]
        lines[:, 1 : length + 1] = np.cumsum(under * (spare >= 0), axis=1)
        below = lines[:, length]
    lowest, indices = 0, np.zeros(0, dtype=np.int64)
    if len(partners):
        lowest, highest = levels[-1].extent(rounds)
        indices = _indices_of(listed[-1][0], np.arange(lowest, highest + 1))
    return RoundLayout(
        *(rounds, inner.stride, int(below[-1]), lengths, labels, costs, offsets, residues, slots, sizes),
        *(np.array(partners, dtype=np.int64), lowest, indices),
    )


def connect(
    axes: Sequence[BiasAxis],
    now: RoundLayout,
    next_axes: Sequence[BiasAxis],
    then: RoundLayout,
    *,
    pays: bool,
) -> LabelMoves:
    """If it `pays`, a move gains the change in the absolute bias; otherwise nothing."""
    targets = np.full((*now.labels.shape, 3), MISSING)
    gains = np.zeros((*now.labels.shape, 2))
    for level, length in enumerate(now.lengths):
        axis, labels = axes[level], now.labels[level, :length, None]
        jumps = np.array([axis.jump(0), axis.jump(1), 0])
        reached = axis.follow(labels, jumps, next_axes[level])
        targets[level, :length] = _indices_of(then.labels[level, : then.lengths[level]], reached)
        gains[level, :length] = pays * (abs(labels + jumps[:2]) - abs(labels)) / axis.q
    inner = axes[-1]
    jumps = np.array([inner.jump(0), inner.jump(1)])
    shifts = (now.residues[:, None] + jumps) // inner.stride
    low, high = (inner.low, inner.high) if inner.commits else (inner.lowest - 1, inner.highest + 1)
    ramp = np.arange(BLOCK + LANES, dtype=np.float64) * inner.stride
    return LabelMoves(targets, gains, shifts, jumps * 1.0, pays / inner.q, low, high, ramp)


def locate(layout: RoundLayout, labels: Sequence[int]) -> int:
    """The cell of a state that some play reaches."""
    if len(layout.partners) and labels[0] + labels[1] > 0:
        partners = layout.partners.tolist()
        inner = partners.index(len(partners)) if len(partners) in partners else len(partners)
        labels = [-labels[partner] for partner in (*partners, inner)]
    cell, spare = 0, layout.rounds
    for level, length in enumerate(layout.lengths.tolist()):
        index = layout.labels[level, :length].searchsorted(labels[level])
        cell += layout.offsets.item(level * (layout.rounds + 1) + spare - layout.rounds, index)
        spare -= layout.costs.item(level, index)
    return int(cell + labels[-1] // layout.stride - layout.slots.item(spare))


def count_cells(axes: Sequence[BiasAxis], rounds: int) -> tuple[float, float, float]:
    """The rows and cells of a layout that stores mirror images too, and the entries of its tables."""
    *levels, inner = axes
    ways: Array = np.ones(1)
    longest = 0
    for axis in levels:
        costs = axis.labels(rounds)[1]
        ways, longest = np.convolve(ways, np.bincount(costs))[: rounds + 1], max(longest, len(costs))
    sizes = inner.rows(rounds)[2][::-1][: len(ways)]
    tables = (max(len(levels) - 1, 0) * rounds + 8) * longest + rounds
    return float(ways.sum()), float((ways * sizes).sum()), tables


def _indices_of(labels: Integers, sought: Integers) -> Integers:
    found = labels.searchsorted(sought).clip(max=len(labels) - 1)
    return np.where(labels[found] == sought, found, MISSING)
