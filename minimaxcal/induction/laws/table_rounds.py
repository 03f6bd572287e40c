"""Rounds on a whole table, within a budget."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Floats
from minimaxcal.core.budget import Budget, Cost
from minimaxcal.induction.laws.table_layout import RAISE, Block, BlockLayout
from minimaxcal.runtime.threads import in_parallel

JOB = "A law's table"
REMEDY = "Allow more memory and time, or use a coarser grid."

# The best ceiling so far, and the first, current and spare tables of `TableRounds`.
_TABLES_AT_ONCE = 4

_ROUND_SECONDS = 2e-5
# A thread takes a chunk at a time, and the kernel solves a batch side by side.
_CHUNK_CELLS = 250_000
_BATCH_CELLS = 320
# A strategy keeps every round's table if they take no more than this.
_KEPT_BYTES = 2e8


def rounds_cost(block: Block, rounds: int) -> Cost:
    cell_seconds = (8 + 1.2 * len(block.axes) ** 2) * 1e-9
    seconds = rounds * (block.cells * cell_seconds + _ROUND_SECONDS)
    return Cost(memory=8 * _TABLES_AT_ONCE * block.cells, seconds=seconds)


def play_round(
    old: Floats, new: Floats, layout: BlockLayout, update: int, budget: Budget, slack: float = 0
) -> bool:
    """Write one round's table to `new`, which is `old` when converging. Return whether that raised a cell."""
    from minimaxcal.induction.laws.round_kernel import step_lines

    length = old.shape[-1]
    lines, chunk = old.size // length, max(_CHUNK_CELLS // length, 1)
    batch = min(max(_BATCH_CELLS // length, 1), lines)

    def run(first: int) -> int:
        budget.check(JOB, REMEDY)
        rows = np.empty((2 * old.ndim + 3, batch * length))
        scratch = rows, np.empty(batch, np.int64), np.empty(old.ndim, np.int64)
        span = first, min(first + chunk, lines)
        return int(step_lines(old.ravel(), new.ravel(), update, float(slack), *span, *scratch, *layout))

    # Converging reads what it has just written, so threads would make its result depend on their timing.
    firsts = range(0, lines, chunk)
    return sum(map(run, firsts) if update == RAISE else in_parallel(run, firsts)) > 0


class TableRounds(NamedTuple):
    """The tables that follow from `first`, one round after another."""

    first: Floats
    layout: BlockLayout
    update: int

    def tables(self, budget: Budget) -> Iterator[Floats]:
        """Starting with `first`. Two arrays take turns, so copy a table to keep it."""
        table, spare = self.first.copy(), np.empty_like(self.first)
        while True:
            yield table
            play_round(table, spare, self.layout, self.update, budget)
            table, spare = spare, table


class KeptRounds:
    """The tables after 0 to `count` rounds. Of large ones few are kept, and the others found again."""

    def __init__(self, rounds: TableRounds, count: int, budget: Budget) -> None:
        self._rounds, self._budget = rounds, budget
        size = rounds.first.nbytes
        self._stride = 1 if count * size <= min(_KEPT_BYTES, budget.memory / 2) else math.isqrt(count) + 1
        kept = count // self._stride + self._stride + 4
        budget.require("The strategy that attains this bound", "Allow more memory.", memory=kept * size)
        self._kept = [table.copy() for table in islice(rounds.tables(budget), 0, count + 1, self._stride)]
        # The tables that follow one that is kept, up to the next.
        self._stretch: dict[int, Floats] = {}

    def __getitem__(self, count: int) -> Floats:
        kept_index, past = divmod(count, self._stride)
        if past == 0:
            return self._kept[kept_index]
        if count not in self._stretch:
            self._stretch = {}
            tables = self._rounds._replace(first=self._kept[kept_index]).tables(self._budget.renewed())
            following = enumerate(islice(tables, 1, self._stride), count - past + 1)
            self._stretch = {number: table.copy() for number, table in following}
        return self._stretch[count]
