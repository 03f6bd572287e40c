"""A sweep's rows as tables that hold proven digits only, for the terminal and for LaTeX."""

import math
import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import decimal_text, short_fraction_text
from minimaxcal.core.tables import proven_digits, text_table
from minimaxcal.files import latex
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.sweeps.request import MINIMAX_NAMES, SweepRequest
from minimaxcal.sweeps.rows import OPEN_ENDED, Row

NO_TOTALS = "A matrix or a tree of your own does not say whether its payoffs are means. Leave out `totals`."

_TERMINAL_PLACES = 12
_NUMBER = re.compile(r"-?[0-9]+([./][0-9]+)?")
_LETTER = re.compile(r"[A-Za-z]")


class TableLayout(NamedTuple):
    """The parameter whose values head the columns, if any, and whether cells are totals."""

    across: str | None
    totals: bool

    @classmethod
    def of(cls, request: SweepRequest, across: str | None, totals: bool) -> "TableLayout":
        """By default several quantities head the columns, or else the parameter that makes the fewest."""
        counts = {name: len(values) for name, values in request.parameters.items()}
        if across is not None:
            return cls(read_choice(across, counts, "parameter"), totals)
        if len(request.quantities) > 1 or len(counts) == 1:
            return cls(None, totals)
        if request.family:
            return cls("N", totals)
        varying = [name for name in counts if counts[name] > 1]
        return cls(min(reversed(varying if len(varying) > 1 else counts), key=counts.__getitem__), totals)


def terminal_table(request: SweepRequest, rows: list[Row], totals: bool) -> str:
    several, symbols = len(request.quantities) > 1, request.symbols
    points = [row.key.point for row in rows[:: len(request.quantities)]]
    columns = list(zip(symbols, map(list, zip(*points, strict=True)), strict=True))
    for label in request.quantities:
        own = [row for row in rows if row.key.quantity == label]
        texts = [_text(request, row, totals, _TERMINAL_PLACES) or row.status for row in own]
        columns.append((label if several else "total" if totals else "value", texts))
        fractions = [
            "" if row.exact is None else short_fraction_text(row.exact * multiplier(row, totals))
            for row in own
        ]
        if request.exact and any(fractions):
            columns.append((f"{label}, exact" if several else "exact", fractions))
    # Rows that have the same note, and differ in the last parameter alone, share a line.
    noted = defaultdict(list)
    for row in rows:
        if row.note:
            noted[row.key.quantity, row.key.point[:-1], row.note].append(row.key.point[-1])
    notes = (
        f"{f'{label}, ' * several}{request.place((*first, ', '.join(last)))}: {note}"
        for (label, first, note), last in noted.items()
    )
    header, cells = zip(*columns, strict=True)
    return "\n".join([_heading(request, totals), text_table(zip(*cells, strict=True), header), *notes])


def latex_tables(request: SweepRequest, rows: list[Row], layout: TableLayout) -> str:
    """A column for each quantity and each value of `across`, and a line for each choice of the others."""
    symbols = dict(zip(request.parameters, request.symbols, strict=True))
    across = symbols.pop(layout.across or "", None)
    lines, cells = {}, defaultdict(list)
    for row in rows:
        texts = dict(zip(request.parameters, row.key.point, strict=True))
        header = [row.key.quantity] * (len(request.quantities) > 1 or not across)
        if layout.across:
            header.append(f"{across} = {texts.pop(layout.across)}")
        lines[tuple(texts.values())] = texts
        cells[tuple(header)].append(_text(request, row, layout.totals, latex.PLACES))
    stubs = [_stub(symbol, [texts[name] for texts in lines.values()]) for name, symbol in symbols.items()]
    columns = [
        latex.numbers(", ".join(header), texts, formula=len(header) == 1 and _is_formula(header[0]))
        for header, texts in cells.items()
    ]
    return latex.latex_tables(_heading(request, layout.totals), stubs or [latex.labels("", [""])], columns)


def multiplier(row: Row, totals: bool) -> int:
    """What a table multiplies the row's figures by."""
    if totals and row.has_bounds and row.traits.divisor is None:
        raise InputError(NO_TOTALS)
    return (totals and row.traits.divisor) or 1


def largest_error(game: RepeatedGame) -> float:
    """An upper bound from here on says nothing. It is infinite where the measure does not tell."""
    largest = game.rules.largest_payment
    return math.inf if largest is None else float(largest)


def _stub(symbol: str, texts: list[str]) -> latex.Column:
    if all(map(_NUMBER.fullmatch, texts)):
        return latex.numbers(symbol, texts, formula=bool(_LETTER.fullmatch(symbol)))
    return latex.labels(symbol, texts)


def _is_formula(header: str) -> bool:
    """Whether it is such as N = 2. Any other is set as text, and so is escaped."""
    return bool(re.fullmatch(f"{_LETTER.pattern} = {_NUMBER.pattern}", header))


def _heading(request: SweepRequest, totals: bool) -> str:
    (label, subject), *others = request.quantities.items()
    if others:
        what = "Worst-case expected error" if request.family else "Worst-case expected payment"
    elif subject in MINIMAX_NAMES:
        what = "Minimax value"
    else:
        what = f"{label.capitalize() if label == subject else label}'s worst case"
    return (
        what + ", total over the rounds" * totals + (f": {request.family.heading}" if request.family else "")
    )


def _text(request: SweepRequest, row: Row, totals: bool, most_places: int) -> str | None:
    times = multiplier(row, totals)
    if row.exact is not None:
        return decimal_text(times * row.exact, most_places)
    if row.lower is None or row.upper is None:
        return None
    open_ended = row.note.startswith(OPEN_ENDED)
    if request.family and not open_ended:  # the earliest files have no such note
        open_ended = row.upper >= largest_error(request.family(*map(int, row.key.point)))
    lower, upper = times * Fraction(row.lower), times * Fraction(row.upper)
    return proven_digits(lower, upper, most_places, open_ended=open_ended)
