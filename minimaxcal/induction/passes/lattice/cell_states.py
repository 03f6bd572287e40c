"""From a round's cells back to the states that they hold."""

from collections.abc import Sequence

import numpy as np

from minimaxcal.core.arrays import Integers
from minimaxcal.games.repeated import Rules
from minimaxcal.induction.passes.lattice.axes import BiasAxis
from minimaxcal.induction.passes.lattice.layout import RoundLayout


def labels_in(layout: RoundLayout, order: Sequence[int], start: int, count: int, *, costs: bool) -> Integers:
    """A column for each of `count` cells: each forecast's label and then, if asked for, each one's cost."""
    from minimaxcal.induction.passes.lattice.kernels import list_states

    size = len(order)
    columns = np.empty(((1 + costs) * size, count), dtype=np.int64)
    list_states(layout, start, np.array(order), columns, np.zeros((2, size + 1), dtype=np.int64))
    return columns


def to_biases(
    columns: Integers, rules: Rules, axes: Sequence[BiasAxis], order: Sequence[int], counted: bool
) -> None:
    """Turn the labels in `columns` into biases, times `rules.scale`. `counted` labels need their costs."""
    for axis, x in zip(axes, order, strict=True):
        labels = columns[x]
        if counted:
            counts = columns[len(order) + x]
            labels[:] = (labels + axis.p * counts) // axis.q * rules.scale - counts * rules.points[x]
        elif rules.scale != axis.q:
            labels *= rules.scale // axis.q
