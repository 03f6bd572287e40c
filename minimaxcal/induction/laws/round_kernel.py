"""The compiled round: one matrix game with two columns for each cell of a table."""

import numpy as np

from minimaxcal.core.arrays import Floats, Integers
from minimaxcal.induction.laws.table_layout import (
    ALLOWANCE,
    DESCEND,
    LARGEST_VALUE,
    RAISE,
    UNIT,
)
from minimaxcal.induction.one_round.backups import Kind
from minimaxcal.induction.one_round.two_columns_compiled import solve_block
from minimaxcal.runtime.jit import kernel

_MINIMAX = int(Kind.MINIMAX)


@kernel
def step_lines(
    old: Floats,
    new: Floats,
    update: int,
    slack: float,
    first_line: int,
    last_line: int,
    rows: Floats,
    bases: Integers,
    places: Integers,
    shape: Integers,
    offsets: Integers,
    visits: Integers,
    starts: Integers,
    sources: Integers,
    outcomes: Integers,
    targets: Integers,
    gains: Floats,
    lows: Floats,
    highs: Floats,
    radius: float,
) -> int:
    """Update some lines of a flat table, and count the cells that converging raises.

    A line runs along the last axis. Lines are solved in batches, so that the loops are long enough for vector
    instructions. `rows`, `bases` and `places` are scratch, and the later arguments are a `BlockLayout`'s.
    """
    last = len(shape) - 1
    length, own = shape[last], offsets[last]
    entries, values, low, high = rows[:-3], rows[-3], rows[-2], rows[-1]
    line, changed = first_line, 0
    while line < last_line:
        for i in range(len(entries)):
            for k in range(len(values)):
                entries[i, k] = -np.inf
        taken = 0
        while line < last_line and taken < len(bases):
            rest, base, stride, line_low, line_high = line, 0, length, 0.0, 1.0
            for i in range(last - 1, -1, -1):
                places[i] = visits[offsets[i] + rest % shape[i]]
                line_low = max(line_low, lows[offsets[i] + places[i]])
                line_high = min(line_high, highs[offsets[i] + places[i]])
                rest, base, stride = rest // shape[i], base + places[i] * stride, stride * shape[i]
            line += 1
            if line_low >= line_high:
                continue
            at, bases[taken], taken = taken * length, base, taken + 1
            for i in range(last):
                key, stride = 2 * (offsets[i] + places[i]), stride // shape[i]
                for move in range(starts[key], starts[key + 2]):
                    there = old[base + (targets[move] - places[i]) * stride :]
                    row, gain = entries[2 * i + outcomes[move], at:], gains[move]
                    for k in range(length):
                        row[k] = max(row[k], there[k] + gain)
            for move in range(np.uint64(starts[2 * own]), np.uint64(len(gains))):
                row, cell = entries[np.uint64(2 * last + outcomes[move])], np.uint64(at + sources[move])
                row[cell] = max(row[cell], old[np.uint64(base + targets[move])] + gains[move])
            for k in range(length):
                low[np.uint64(at + k)] = max(line_low, lows[np.uint64(own + k)])
                high[np.uint64(at + k)] = min(line_high, highs[np.uint64(own + k)])

        for i in range(last + 1):
            left, right = entries[2 * i], entries[2 * i + 1]
            for k in range(taken * length):
                # The row becomes its heights at the lowest and the highest coin that the adversary may toss.
                dry, rise = left[k], right[k] - left[k]
                left[k], right[k] = dry + low[k] * rise, dry + high[k] * rise
        solve_block(entries, taken * length, _MINIMAX, entries[:0], values)
        for slot in range(taken):
            at = slot * length
            here, written, found = old[bases[slot] :], new[bases[slot] :], values[at:]
            if update == RAISE:
                for k in range(length):
                    value, cell = found[k] - radius, np.uint64(at + k)
                    short = (low[cell] < high[cell]) & (value + ALLOWANCE > written[k])
                    written[k] = np.ceil((value + slack) / UNIT) * UNIT if short else written[k]
                    changed += short
            elif update == DESCEND:
                for k in range(length):
                    written[k] = min(here[k], max(found[k] - radius + ALLOWANCE, -LARGEST_VALUE))
            else:
                for k in range(length):
                    written[k] = max(here[k], found[k] - radius - ALLOWANCE)
    return changed
