"""A sweep's rows as tables that hold proven digits only, for the terminal and for LaTeX."""

import math
from collections import defaultdict

from minimaxcal.core.rationals import decimal_text, short_fraction_text
from minimaxcal.core.tables import proven_digits, text_table
from minimaxcal.files import latex
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.sweeps.plan import MINIMAX_NAMES, Plan
from minimaxcal.sweeps.rows import OPEN_ENDED, Row

_TERMINAL_PLACES = 12
_LONGEST_GRID_CHARACTERS = 60


def terminal_table(plan: Plan, rows: list[Row]) -> str:
    several, games = len(plan.quantities) > 1, _games(plan, rows)
    columns = list(games.items())
    for label in plan.quantities:
        own = [row for row in rows if row.key.quantity == label]
        texts = [_text(plan, row, _TERMINAL_PLACES) or row.status for row in own]
        columns.append((label if several else "value", texts))
        fractions = ["" if row.exact is None else short_fraction_text(row.exact) for row in own]
        if plan.exact and any(fractions):
            columns.append((f"{label}, exact" if several else "exact", fractions))
    noted = defaultdict(list)
    for row in rows:
        if row.note:
            noted[row.key.quantity, row.key.size, row.note].append(str(row.key.horizon))
    notes = (
        f"{f'{label}, ' * several}{plan.size_name} = {size}, T = {', '.join(horizons)}: {note}"
        for (label, size, note), horizons in noted.items()
    )
    header, cells = zip(*columns, strict=True)
    return "\n".join([_heading(plan), text_table(zip(*cells, strict=True), header), *notes])


def latex_tables(plan: Plan, rows: list[Row]) -> str:
    """With several quantities, a column for each; with one, a column for each N."""
    several, games = len(plan.quantities) > 1, _games(plan, rows)
    texts = defaultdict(list)
    for row in rows:
        texts[row.key.quantity if several else f"{plan.size_name} = {row.key.size}"].append(
            _text(plan, row, latex.PLACES)
        )
    stubs = games if several else {"T": list(dict.fromkeys(games["T"]))}
    return latex.latex_tables(
        _heading(plan),
        [latex.numbers(name, counts, formula=True) for name, counts in stubs.items()],
        [latex.numbers(name, cells, formula=not several) for name, cells in texts.items()],
    )


def largest_error(game: RepeatedGame) -> float:
    """An upper bound from here on says nothing. It is infinite where the measure does not tell."""
    largest = game.rules.largest_payment
    return math.inf if largest is None else float(largest)


def _games(plan: Plan, rows: list[Row]) -> dict[str, list[str]]:
    keys = [row.key for row in rows[:: len(plan.quantities)]]
    return {plan.size_name: [str(key.size) for key in keys], "T": [str(key.horizon) for key in keys]}


def _heading(plan: Plan) -> str:
    (label, subject), *others = plan.quantities.items()
    if others:
        what = "Worst-case expected error"
    elif subject in MINIMAX_NAMES:
        what = "Minimax value"
    else:
        what = f"{label.capitalize() if label == subject else label}'s worst case"
    if plan.variant.regret:
        return f"{what}: K experts, {plan.measure_name}, {plan.adversary} adversary"
    grid = (
        plan.grid if len(plan.grid) <= _LONGEST_GRID_CHARACTERS else f"of {plan.grid.count(',') + 1} points"
    )
    contexts = ", contexts by chance" * bool(plan.variant.chances)
    return f"{what}: grid {grid}, measure {plan.measure_name}, {plan.adversary} adversary{contexts}"


def _text(plan: Plan, row: Row, most_places: int) -> str | None:
    if row.exact is not None:
        return decimal_text(row.exact, most_places)
    if row.lower is None or row.upper is None:
        return None
    game = plan.game(row.key.size, row.key.horizon)
    open_ended = row.note.startswith(OPEN_ENDED) or row.upper >= largest_error(game)
    return proven_digits(row.lower, row.upper, most_places, open_ended=open_ended)
