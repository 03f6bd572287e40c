"""The compiled functions of the lattice, whose states `layout` ranks.

`value_cells` gathers the matrices of up to `BLOCK` states into `block`, where line `2 x + y` holds the
entries for the move (x, y), and then solves them side by side in vector registers. Kernels release the GIL
and allocate nothing, and a state's value does not depend on its neighbours in the block.

The *odometer* is the row being read: each level's label, as an `index`, and the `spare` rounds that the costs
of the levels before it leave.
"""

from typing import Any

from minimaxcal.core.arrays import Array
from minimaxcal.induction.one_round.two_columns_compiled import solve_block
from minimaxcal.induction.passes.lattice.layout import BLOCK, LANES, MISSING, LabelMoves, RoundLayout
from minimaxcal.runtime.jit import inlined, kernel
from minimaxcal.runtime.simd import copy_lanes, if_less, item, load, put, splat, store


@inlined
def _line(layout: RoundLayout, level: int, spare: int) -> int:
    """Where `layout.offsets`, taken flat, starts the line of a level that has `spare` rounds to spend."""
    return (level * (layout.rounds + 1) + spare - layout.rounds) * int(layout.offsets.shape[1])


@inlined
def _cost(layout: RoundLayout, level: int, index: int) -> int:
    """The cost of a level's label; more than can be spent if the label is missing."""
    return (
        layout.rounds + 1 if index == MISSING else item(layout.costs, level * layout.costs.shape[1] + index)
    )


@inlined
def _descend(
    layout: RoundLayout, level: int, index: int, cost: int, cell: int, spare: int
) -> tuple[int, int]:
    """Choose a level's label: the first cell and the spare rounds below it, negative if it is not stored."""
    if spare < max(cost, 0):
        return 0, -1
    return cell + item(layout.offsets, _line(layout, level, spare) + index), spare - cost


@inlined
def _extend(
    then: RoundLayout, level: int, index: int, cost: int, cells: Array, spares: Array, at: int, to: int
) -> None:
    cell, spare = _descend(then, level, index, cost, item(cells, at), item(spares, at))
    put(cells, to, cell)
    put(spares, to, spare)


@inlined
def _target(step: LabelMoves, index: Array, level: int, move: int) -> int:
    """A level's index after a move, which plays that level or leaves it alone."""
    column = move & 1 if move >> 1 == level else 2
    return int(item(step.targets, (level * step.targets.shape[1] + item(index, level)) * 3 + column))


@inlined
def _seek(now: RoundLayout, cell: int, index: Array, spare: Array) -> int:
    """Set the odometer to a cell's row, and return the cell's place in that row."""
    spare[0] = now.rounds
    for level in range(len(index)):
        line, i = _line(now, level, spare[level]), 0
        while item(now.offsets, line + i + 1) <= cell:
            i += 1
        cell -= item(now.offsets, line + i)
        index[level], spare[level + 1] = i, spare[level] - _cost(now, level, i)
    return cell


@inlined
def _next_row(now: RoundLayout, index: Array, spare: Array) -> int:
    """Turn the odometer to the next row that has cells, and return the first level that changed."""
    level = changed = len(index) - 1
    i = item(index, level) + 1
    while True:
        line = _line(now, level, item(spare, level))
        limit = item(now.lengths, level) - (index[0] if level == 1 and len(now.partners) else 0)
        before = item(now.offsets, line + i)
        if before == item(now.offsets, line + limit):
            level -= 1
            changed, i = min(changed, level), item(index, level) + 1
            continue
        while item(now.offsets, line + i + 1) == before:
            i += 1
        put(index, level, i)
        put(spare, level + 1, item(spare, level) - _cost(now, level, i))
        if level == len(index) - 1:
            return changed
        level, i = level + 1, 0


@inlined
def _read_mirrored(
    then: RoundLayout,
    step: LabelMoves,
    index: Array,
    move: int,
    row: int,
    span: Any,
    values: Array,
    out: Array,
) -> None:
    """Copy to `out` the part `span` of a row that only its mirror image stands for: a column, as a rule."""
    first, head, tail, count = span
    last, size = len(index) - 1, item(then.sizes, row)
    paired = item(then.partners, last) > last  # the last level's partner is the inner coordinate
    cell, spare = 0, then.rounds
    for level in range(last + 1 - paired):
        i = item(then.lengths, level) - 1 - _target(step, index, item(then.partners, level), move)
        cell, spare = _descend(then, level, i, _cost(then, level, i), cell, spare)
    slot = -then.labels[last, _target(step, index, last, move)] // then.stride
    origin = -item(then.slots, row) * then.stride - item(then.residues, row) - then.lowest
    for j in range(count):
        position = 0 if j < head else size - 1 if j >= tail else first + j
        at, left, place = cell, spare, size - 1 - position
        if paired:
            i = item(then.indices, origin - position * then.stride)
            at, left = _descend(then, last, i, _cost(then, last, i), cell, spare)
            place = slot - item(then.slots, max(left, 0))
        stored = left >= 0 and 0 <= place < item(then.sizes, left)
        put(out, j, item(values, at + place) if stored else 0)


@inlined
def _answer_mixes(
    block: Array, count: int, mixes: Array, order: Array, first: int, best: Array, outcomes: Array
) -> None:
    """Write each matrix's value against the mix `mixes[:, first + j]`, and the outcome that attains it."""
    width, stride = block.shape[1], mixes.shape[1]
    for j in range(0, count, LANES):
        dry = wet = splat(0)
        for level in range(len(mixes)):
            copy_lanes(best, j, mixes, item(order, level) * stride + first + j, 0, count - j, 0.0, 0.0, 0.0)
            share = load(best, j)
            dry = dry + share * load(block, 2 * level * width + j)
            wet = wet + share * load(block, (2 * level + 1) * width + j)
        store(best, j, if_less(dry, wet, wet, dry))
        store(block, j, wet - dry)
    for j in range(count if len(outcomes) else 0):
        put(outcomes, first + j, item(block, j) > 0)


@kernel
def value_cells(
    now: RoundLayout,
    then: RoundLayout,
    step: LabelMoves,
    following: Array,
    values: Array,
    start: int,
    stop: int,
    kind: int,
    chances: Array,
    mixes: Array,
    order: Array,
    outcomes: Array,
    block: Array,
    best: Array,
    scratch: Array,
    column: Array,
) -> None:
    """Fill `values[start:stop]` of the round `now` from the values of the round `then`.

    `kind` and `chances` are the backup, unless `mixes` has a column for each of these cells: a fixed
    forecaster's mix. Then `order` gives each level's forecast, and `outcomes`, if it is not empty, gets the
    adversary's best answers.
    """
    levels, width = len(now.lengths), block.shape[1]
    inner, moves = 2 * levels, 2 * levels + 2  # the moves from `inner` on play the inner coordinate
    index, spare, mirrored = scratch[0, :levels], scratch[0, moves:], scratch[1]
    # At `level * moves + move`: the successor's first cell and spare rounds, by the levels before. Moves
    # that have not played one of those levels share the place of `inner`.
    cells, spares = scratch[2], scratch[3]
    cells[inner], spares[inner] = 0, then.rounds
    position = _seek(now, start, index, spare)
    changed = filled = solved = 0
    while start < stop:
        if position == item(now.sizes, item(spare, levels)):
            changed, position = _next_row(now, index, spare), 0
        for level in range(changed, levels):
            above, below = level * moves, (level + 1) * moves
            for move in range(2 * level, 2 * level + 2):
                i = _target(step, index, level, move)
                _extend(then, level, i, _cost(then, level, i), cells, spares, above + inner, below + move)
            i = _target(step, index, level, inner)
            cost = _cost(then, level, i)
            for move in range(2 * level):
                _extend(then, level, i, cost, cells, spares, above + move, below + move)
            _extend(then, level, i, cost, cells, spares, above + inner, below + inner)
        if changed <= 1 and len(now.partners):
            for move in range(moves):
                pair = _target(step, index, 0, move) + _target(step, index, 1, move)
                put(mirrored, move, pair >= then.lengths[0])
        changed, own = levels, item(spare, levels)  # the rounds left for the inner coordinate
        count = min(item(now.sizes, own) - position, BLOCK - filled, stop - start - filled)
        slot = item(now.slots, own) + position
        label = slot * now.stride + item(now.residues, own)
        for j in range(0, count, LANES):
            copy_lanes(best, filled + j, step.ramp, j, 0, LANES, 0.0, 0.0, label)  # labels, until solved
        for move in range(moves):
            cell = item(cells, levels * moves + min(move, inner))
            row = item(spares, levels * moves + min(move, inner))
            # Entry j reads position first + j, except that a head and a tail read the row's two ends.
            first, head, tail, lowest, highest, paid = 0, 0, 0, 0.0, 0.0, 0.0
            if move < inner:
                paid = item(
                    step.gains, ((move >> 1) * step.gains.shape[1] + item(index, move >> 1)) * 2 + (move & 1)
                )
            source = following
            if row >= 0:  # otherwise the game is over, or no play reaches this row
                size = item(then.sizes, row)
                first = slot - item(then.slots, row)
                head, tail = -first, size - first
                if move >= inner:
                    shift = item(step.shifts, 2 * own + (move & 1))
                    first, head, tail = first + shift, head - shift, tail - shift
                    if label <= step.low:
                        head = max(head, 1)
                    if label + (count - 1) * now.stride >= step.high:
                        tail = min(tail, count - 1)
                if item(mirrored, move):
                    _read_mirrored(
                        then, step, index, move, row, (first, head, tail, count), following, column
                    )
                    source, first, head, tail = column, 0, 0, count
                else:
                    first, lowest, highest = (
                        cell + first,
                        item(following, cell),
                        item(following, cell + size - 1),
                    )
            for j in range(0, count, LANES):
                at = move * width + filled + j
                copy_lanes(block, at, source, first + j, head - j, tail - j, lowest, highest, paid)
        position += count
        filled += count
        if filled == BLOCK or start + filled == stop:
            for y in range(2):
                entries, jump = block[inner + y], step.jumps[y]
                for j in range(filled):
                    entries[j] += (abs(best[j] + jump) - abs(best[j])) * step.unit
            if len(mixes):
                _answer_mixes(block, filled, mixes, order, solved, best, outcomes)
            else:
                solve_block(block, filled, kind, chances, best)
            for j in range(filled):
                put(values, start + j, best[j])
            start, solved, filled = start + filled, solved + filled, 0


@kernel
def list_states(layout: RoundLayout, start: int, order: Array, columns: Array, scratch: Array) -> None:
    """Write to `columns[:, j]` the state in cell `start + j`: the labels and, if there is room, their costs.

    `order` gives each level's forecast, and last the inner one, whose cost is all the rounds left over.
    """
    levels, count = len(layout.lengths), columns.shape[1]
    index, spare, costs = scratch[0, :levels], scratch[1], len(columns) > len(order)
    position, done = _seek(layout, start, index, spare), 0
    while done < count:
        if position == item(layout.sizes, item(spare, levels)):
            _next_row(layout, index, spare)
            position = 0
        own = item(spare, levels)
        run = min(item(layout.sizes, own) - position, count - done)
        for level in range(levels + 1):
            if level < levels:
                at = level * layout.labels.shape[1] + item(index, level)
                label, rise, cost = item(layout.labels, at), 0, item(layout.costs, at)
            else:
                label = (item(layout.slots, own) + position) * layout.stride + item(layout.residues, own)
                rise, cost = layout.stride, own
            first = item(order, level) * count + done
            for j in range(run):
                put(columns, first + j, label + j * rise)
            for j in range(run if costs else 0):
                put(columns, first + len(order) * count + j, cost)
        position, done = position + run, done + run
