"""Compiled walks over a `MarkovTable`. The first four arrays of each are its `graph`."""

from minimaxcal.core.arrays import Array
from minimaxcal.runtime.jit import kernel


@kernel
def longest_lines(
    rows: Array,
    columns: Array,
    first_cell: Array,
    targets: Array,
    latest: Array,
    waiting: Array,
    order: Array,
) -> None:
    """Visit each node once all cells into it have been met (Kahn). `waiting` counts those that never are."""
    for target in targets:
        waiting[target] += 1
    order[0], visited, listed = 0, 0, int(waiting[0] == 0)
    while visited < listed:
        node = order[visited]
        visited += 1
        after = latest[node] + (rows[node] > 0)  # a lottery takes no round
        for cell in range(first_cell[node], first_cell[node] + max(rows[node], 1) * columns[node]):
            target = targets[cell]
            latest[target] = max(latest[target], after)
            waiting[target] -= 1
            if not waiting[target]:
                order[listed] = target
                listed += 1


@kernel
def list_following(
    rows: Array, columns: Array, first_cell: Array, targets: Array, nodes: Array, seen: Array, found: Array
) -> int:
    """Write to `found` the distinct states that follow `nodes`, and count them. `seen` is left all False."""
    count = 0
    for node in nodes:
        for cell in range(first_cell[node], first_cell[node] + rows[node] * columns[node]):
            target = targets[cell]
            if seen[target]:
                continue
            is_lottery = rows[target] == 0 and columns[target] > 0
            first = first_cell[target] if is_lottery else cell
            for draw in range(first, first + (columns[target] if is_lottery else 1)):
                state = targets[draw]
                if not seen[state]:
                    seen[state], found[count] = True, state
                    count += 1
    for k in range(count):
        seen[found[k]] = False
    return count


@kernel
def fill_matrices(
    rows: Array,
    columns: Array,
    first_cell: Array,
    targets: Array,
    amount_of: Array,
    amounts: Array,
    discount: float,
    values: Array,
    nodes: Array,
    entries: Array,
) -> float:
    """Write to `entries[cell, k]` the cost of that cell of `nodes[k]`, plus the discounted next value.

    Returns the largest size of a cost plus that of a value.
    """
    largest_cost = largest_value = 0.0
    for k, node in enumerate(nodes):
        for place in range(len(entries)):
            cell = first_cell[node] + place
            target, cost, rest = targets[cell], amounts[amount_of[cell]], 0.0
            if rows[target] == 0 and columns[target] > 0:
                for draw in range(first_cell[target], first_cell[target] + columns[target]):
                    rest += amounts[amount_of[draw]] * values[targets[draw]]
                    largest_value = max(largest_value, abs(values[targets[draw]]))
            else:
                rest = values[target]
                largest_value = max(largest_value, abs(rest))
            largest_cost = max(largest_cost, abs(cost))
            entries[place, k] = cost + discount * rest
    return largest_cost + largest_value
