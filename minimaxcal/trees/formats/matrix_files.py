"""A matrix in a CSV file: which cells are names, and what the others mean."""

import io
import re
import reprlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational
from minimaxcal.files.table_reader import LIKE_THOUSANDS, SUMMARY, TOTAL, Row, counts_up, read_rows
from minimaxcal.trees.builder import SMALLER_GAME, require_few_nodes
from minimaxcal.trees.matrices import (
    cell_place,
    is_matrix,
    matrix_nodes,
    matrix_tree,
    numbered,
    read_row,
    require_room,
)
from minimaxcal.trees.tree import Tree

# Each value of `names`, and where the names then stand.
NAMES = {
    "none": "no names",
    "rows": "names in the first column",
    "columns": "names in the first row",
    "both": "names in the first row and the first column",
}

_SAY_NAMES = "say what has names with --names (names=): rows, columns, both or none."
# What is meant as a payoff, though it may be no valid one. Anything else is a name.
_PAYOFF = re.compile(
    r"[-+\u2212($€£\s]*\.?\d[\d\s.,'/]*(e[-+]?\d+|(?<=[,\s])[-\u2212][\d.]+)?[\s)%$€£-]*"
    r"|[-+\u2212]?(nan|inf|infinity|∞)|n/?a|null|#\S+[!?a]|[-?]",
    re.IGNORECASE,
)
_PAIR = re.compile(r"\(?(-?\d{1,9}), ?(-?\d{1,9})\)?")
_WHOLE = re.compile(r"-?\d{1,9}"), re.compile(r"-?\d{1,9}\.0+")
_YEARS = range(1900, 2100)


def read_matrix(text: str, names: str | None, budget: Budget, job: str) -> Tree:
    """An error that lies on one line starts with it."""
    separator, lines, count = _separator(text), [], 0
    for row in read_rows(io.StringIO(text), separator):
        budget.check(job, SMALLER_GAME)
        require_few_nodes(count := count + len(row[1]))
        lines.append(row)
    lines = _table(lines, names)
    _require_one_header(lines, names)
    if not names:
        _require_no_list_of_cells(lines)
    found = names or _find_names(lines)
    lines = _with_empty_ends(lines, text, separator)
    header = lines.pop(0) if found in ("columns", "both") else None
    start = int(found in ("rows", "both"))
    if not lines or not (width := len(lines[0][1]) - start):
        raise InputError("The matrix is empty: the file has names, but no payoffs.")
    rows = tuple(cells[0] for _, cells in lines) if start else numbered(len(lines))
    columns = tuple(header[1][start:]) if header else numbered(width)
    if not names:
        _require_no_margin(rows, columns, None)
    _require_rectangle([header, *lines] if header else lines)
    if header and not columns[-1]:
        raise InputError(f"Line {header[0]}: The last column's name is empty. Name it, or delete the column.")
    require_room(len(lines), width, budget)
    body = [(line, cells[start:]) for line, cells in lines]
    _require_no_empty_cell(body, columns)
    body = _without_thousands_marks(body)
    _require_clear_numbers(body, separator)
    payoffs = []
    hint = "" if names or start else f" If the first column holds names, {_SAY_NAMES}"
    for line, cells in body:
        budget.check(job, SMALLER_GAME)
        numbers = [cell.replace("\u2212", "-").replace(",", ".").removesuffix("%") for cell in cells]
        read = read_row(numbers, columns, f"Line {line}", hint * _is_name(cells[0]))
        payoffs.append([x / 100 if cell[-1] == "%" else x for x, cell in zip(read, cells, strict=True)])
    if not names:
        _require_no_margin(rows, columns, payoffs)
    if not names and found == "none":
        _require_one_matrix(body, payoffs)
    nodes = replace(matrix_nodes(rows, columns, payoffs), names=found)
    if header and not names and not any(map(_is_name, columns)):
        nodes = replace(nodes, notes=(f"Line {header[0]} and the first column were read as names.",))
    return matrix_tree(nodes)


def what_was_read(tree: Tree) -> str:
    """The size of a game from a file, and for a CSV file which edges were names."""
    nodes = tree.nodes
    if not is_matrix(nodes):
        return f"a tree of {len(nodes):,} nodes"
    size = "a matrix of {:,} by {:,}".format(*(len(found.actions) for found in nodes.information))
    return f"{size}, with {NAMES[nodes.names]}" if nodes.names else size


def _separator(text: str) -> str:
    """That of the last row. A comma may be a decimal one, so it comes late."""
    rows = [row for row in text.split("\n") if re.search(r"\d", row)]
    last = next((row for row in reversed(rows) if row[0] != "#"), rows[-1] if rows else text)
    last = re.sub(r'"[^"]*"', "", last.strip())
    # A space stands between two payoffs, as in 0,5 1,5, unless it could group thousands.
    spaced = any(re.fullmatch(r"-?\d+( +[-+\u2212]?\d+)+", cell) for cell in last.split(",")[1:])
    order = "\t;| " if spaced and not re.search(r"\d \d{3}\b", last) else "\t;|, "
    return next((separator for separator in order if separator in last), ",")


def _table(lines: list[Row], names: str | None) -> list[Row]:
    """The rows without comments, a title or empty columns, and with a corner above the rows' names."""
    plain = [cells for _, cells in lines if not _is_comment(cells)] or [[""]]
    first = next((at for at, (_, cells) in enumerate(lines) if not _is_comment(cells)), 0)
    if names in ("columns", "both") and first and not any(map(_is_name, plain[0][1:])):
        # NumPy writes the names as a comment, and the first payoffs must not be taken for them.
        line, (corner, *rest) = lines[first - 1]
        top = rest if corner == "#" and len(rest) == len(plain[0]) else [corner[1:].strip(), *rest]
        if corner[0] == "#" and len(top) == len(plain[0]) and all(map(_is_name, rest)):
            lines[first - 1] = line, top
    width = max(map(len, plain[-2:]))
    has_row_names = names in ("rows", "both") if names else _is_name(plain[-1][0]) or not plain[-1][0]
    lines = [
        row for row in lines if not _is_comment(row[1]) or (has_row_names and _is_row(row, width, names))
    ]
    if not lines:
        raise InputError("The matrix is empty: the file has no rows.")
    # A title is text that fills one cell. Above a single column of payoffs, that is the column's name.
    filled, start = [sum(map(bool, cells)) for _, cells in lines], 0
    while start + 1 < len(lines) and filled[start] == 1 and _is_name(lines[start][1][-1]):
        has_one_named_payoff = filled[-1] == filled[start + 1] == 2 and has_row_names
        if filled[-1] == 1 or has_one_named_payoff:
            break
        start += 1
    used = {at for _, cells in lines[start:] for at, cell in enumerate(cells) if cell}
    lines = [(line, [cell for at, cell in enumerate(cells) if at in used]) for line, cells in lines[start:]]
    (_, top), side = lines[0], [cells[0] for _, cells in lines[1:]]
    # R leaves the corner out, and most other programs leave it empty.
    is_named = all(map(_is_name, top)) and (all(map(_is_name, side)) or counts_up(side))
    if side and top[0] and len(top) == len(lines[1][1]) - 1 and (names == "both" if names else is_named):
        top.insert(0, "")
    return lines


def _is_comment(cells: list[str]) -> bool:
    return cells[0] == "#" or cells[0].startswith(("# ", "sep="))


def _is_row(comment: Row, width: int, names: str | None) -> bool:
    """Whether a line that starts with #, among rows with names, is one of them."""
    line, (name, *cells) = comment
    is_full = name != "#" and len(cells) == width - 1 > 0 and all(map(_PAYOFF.fullmatch, cells))
    if is_full and not names and not name[2:].isdecimal():
        raise InputError(
            f"Line {line}: {reprlib.repr(name)} could start a comment or name a row. Delete the line if it "
            f"is a comment. Otherwise, {_SAY_NAMES}"
        )
    return is_full


def _is_name(cell: str) -> bool:
    return bool(cell) and not _PAYOFF.fullmatch(cell)


def _find_names(lines: list[Row]) -> str:
    """Text is names. An edge of numbers is payoffs, and is refused if it could well be names."""
    (line, top), below = lines[0], [cells for _, cells in lines[1:]]
    corner, rest, side = top[0], top[1:], [cells[0] for cells in below]
    has_top, has_side = all(map(_is_name, rest or top)), all(map(_is_name, side))
    if not corner:
        # The corner may also be a payoff that was forgotten.
        if any(map(_is_name, rest + side)) or (counts_up(rest) and counts_up(side)):
            return "both"
        raise _doubt(line, "row", top)
    if not _is_name(corner):
        has_top = has_side = False
    if not has_top and any(map(_is_name, rest if has_side else top)):
        raise _doubt(line, "row", top)
    row, column, payoff = top[has_side:], side if has_top else [corner, *side], lines[-1][1][-1]
    if not has_top and len(below) > 1 and _could_be_names(row, has_side, payoff):
        raise _doubt(line, "row", top)
    is_index = has_top and rest and len(side) > 2 and counts_up(side)
    if is_index or (len(rest) > 1 and _could_be_names(column, has_top, payoff)):
        raise _doubt(lines[has_top][0], "column", column)
    return ("both" if has_side else "columns") if has_top else ("rows" if has_side else "none")


def _could_be_names(edge: list[str], beside_names: bool, payoff: str) -> bool:
    """Whether numbers run as an index, years or prices do. `payoff` is a cell that lies on no edge."""
    if len(edge) < 2 or not any(all(map(whole.fullmatch, edge)) for whole in _WHOLE):
        return False
    numbers = [int(cell.partition(".")[0]) for cell in edge]
    steps = [second - first for first, second in pairwise(numbers)]
    in_order = min(steps) > 0 or max(steps) < 0
    if in_order and all(number in _YEARS for number in numbers) and not re.fullmatch(r"(19|20)\d\d", payoff):
        return True
    # -1 and 1 are far likelier to be payoffs.
    return counts_up(edge, [0]) or (beside_names and min(steps) > 0 and (numbers[0] >= 0 or len(edge) > 2))


def _doubt(line: int, edge: str, cells: list[str]) -> InputError:
    return InputError(
        f"Line {line}: The first {edge}, {reprlib.repr(cells)}, could be names or numbers, so {_SAY_NAMES}"
    )


def _require_one_header(lines: list[Row], names: str | None) -> None:
    """Merged cells of a spreadsheet, and pandas' pivots, put more names below the first row."""
    if not any(map(_is_name, lines[0][1])) or names in ("none", "rows"):
        return
    for line, cells in lines[1:-1][:2]:
        lacks_name = line == lines[1][0] and not (names or cells[0] or lines[0][1][0]) and lines[-1][1][0]
        if lacks_name or not any(map(_PAYOFF.fullmatch, cells)):
            raise InputError(
                f"Line {line} seems to continue the header of line {lines[0][0]}. Keep one row of names. "
                "If it is a row of the matrix, fill its empty cells."
            )


def _require_no_list_of_cells(lines: list[Row]) -> None:
    """Refuse lines of (row, column, payoff): each of two columns repeats, and no pair of them does."""
    has_header = _is_name(lines[0][1][-1])
    rows = [cells for _, cells in lines[has_header:]]
    if has_header and counts_up([cells[0] for cells in rows]):  # a saved index
        rows = [cells[1:] for cells in rows]
    if (width := min(map(len, rows), default=0)) < 3:
        return
    for first, second in combinations(range(3), 2):
        pairs = {(row[first], row[second]) for row in rows}
        sizes = [len(set(side)) for side in zip(*pairs, strict=True)]
        # Many matrices of small numbers pass such a test, as the identity does, so a list's shape is needed.
        is_usual = (width, second) == (3, 1) and (has_header or len(rows) > 3)
        is_complete = has_header and sizes[0] * sizes[1] == len(pairs)
        if max(sizes) < len(pairs) == len(rows) and (is_usual or is_complete):
            raise InputError(
                "Each line seems to hold one cell, as (row, column, payoff). Pivot the table into a matrix, "
                "as pandas' frame.pivot(index=ROW, columns=COLUMN, values=PAYOFF) does. If it is a matrix "
                f"already, {_SAY_NAMES}"
            )


def _with_empty_ends(lines: list[Row], text: str, separator: str) -> list[Row]:
    """Give back the empty cells at the end of a row that has separators for them."""
    width, typed = max(len(cells) for _, cells in lines), text.split("\n")
    return [
        (line, cells + [""] * (width - len(cells)) * typed[line - 1].rstrip(' "\r').endswith(separator))
        for line, cells in lines
    ]


def _require_no_empty_cell(body: list[Row], columns: Sequence[str]) -> None:
    for line, cells in body:
        if "" in cells:
            raise InputError(
                f"{cell_place(f'Line {line}', columns[cells.index('')])}: The cell is empty. Give every cell "
                "a payoff, on the diagonal too."
            )


def _without_thousands_marks(body: list[Row]) -> list[Row]:
    """A payoff such as 2.5 shows that a comma marks thousands, and one such as 2,5 that a point does."""
    cells = [cell.removesuffix("%") for _, row in body for cell in row]
    for mark, decimal in (",.", ".,"):
        grouped = re.compile(rf"[-+\u2212]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d+)?")
        marked = [cell for cell in cells if mark in cell]
        deciding = (cell for cell in cells if cell.count(decimal) == 1 and not LIKE_THOUSANDS.fullmatch(cell))
        if marked and all(map(grouped.fullmatch, marked)) and any(deciding):
            return [(line, [cell.replace(mark, "") for cell in row]) for line, row in body]
    return body


def _require_rectangle(lines: list[Row]) -> None:
    first, top = lines[0]
    for line, cells in lines:
        if len(cells) != len(top):
            raise InputError(
                f"Line {line}: The matrix is ragged: this row has {len(cells)} cells, and line {first} has "
                f"{len(top)}. Give each row a cell for every column, and delete any line that is not a row."
            )


def _require_clear_numbers(body: list[Row], separator: str) -> None:
    """Refuse marks that have two readings."""
    cells = [(line, cell) for line, row in body for cell in row]
    commas, points, percentages = ([one for one in cells if mark in one[1]] for mark in ",.%")

    def refusal(place: tuple[int, str], doubt: str) -> InputError:
        return InputError(f"Line {place[0]}: {reprlib.repr(place[1])} {doubt}")

    if len(commas) == len(cells) and _are_pairs([cell for _, cell in cells]):
        raise refusal(
            cells[0],
            "could be a pair of payoffs or a decimal. Give player 1's payoffs alone, with decimal points.",
        )
    # Where decimal commas are usual, so are semicolons, and points between thousands.
    hundreds = separator != "," and any(re.fullmatch(r"-?\d{3}", cell) for _, cell in cells)
    marked = commas or (points if separator == ";" or hundreds else [])
    if marked and ((commas and points) or all(LIKE_THOUSANDS.fullmatch(cell) for _, cell in marked)):
        raise refusal(
            marked[0],
            "could have a mark for decimals or thousands. Write payoffs with no mark for thousands, and "
            "decimals with a point and not three digits: 1250 or 1.2500.",
        )
    if percentages and (bare := [one for one in cells if re.fullmatch(r"-?0*[1-9][\d.,]*", one[1])]):
        raise refusal(bare[0], f"stands among percentages. Write its % sign. If it is a name, {_SAY_NAMES}")


def _are_pairs(cells: list[str]) -> bool:
    """Whether cells such as 1,0 read as both players' payoffs, in a constant-sum or a symmetric game."""
    pairs = {(int(match[1]), int(match[2])) if (match := _PAIR.fullmatch(x)) else () for x in cells}
    is_game = len(set(map(sum, pairs))) == 1 or pairs == {pair[::-1] for pair in pairs}
    return len(pairs) > 1 and all(pairs) and (is_game or any("-" in cell[2:] for cell in cells))


def _require_no_margin(
    rows: Sequence[str], columns: Sequence[str], payoffs: list[list[Rational]] | None
) -> None:
    """Refuse last rows or columns that sum up the others: by their name, or with `payoffs` by both."""
    height, width = (
        max((at for at, name in enumerate(edge, 1) if not SUMMARY.fullmatch(name)), default=len(edge))
        for edge in (rows, columns)
    )
    for kind, edge, size in (("row", rows, height), ("column", columns, width)):
        for at in range(min(size, len(edge) - 1), len(edge)):
            is_margin = bool(TOTAL.fullmatch(edge[at]))
            if payoffs and at >= size:
                across = payoffs[:height] if kind == "column" else list(zip(*payoffs, strict=True))[:width]
                is_margin = bool(set.intersection(*(_summaries(one[at], one[:size]) for one in across)))
            if is_margin:
                raise InputError(
                    f"The {kind} {edge[at]!r} seems to sum up the others. Delete it. "
                    f"If it is an action, {_SAY_NAMES}"
                )


def _summaries(cell: Rational, others: Sequence[Rational]) -> set[str]:
    """What `cell` is of the others, as far as its own decimals go."""
    places = next((places for places in range(9) if 10**places % cell.denominator == 0), 9)
    found = {"sum": sum(others), "mean": sum(others) / len(others), "min": min(others), "max": max(others)}
    return {name for name, value in found.items() if 2 * abs(value - cell) * 10**places <= 1}


def _require_one_matrix(body: list[Row], payoffs: list[list[Rational]]) -> None:
    """Some solvers' files start with the size, and give player 2's matrix below a blank line."""
    (line, top), half = body[0], len(body) // 2
    heights = {
        str(height) for height in (len(body) - 1, half) if height > 1 and (len(body) - 1) % height == 0
    }
    if top[0] in heights and top[1:] == ["2"]:
        raise InputError(
            f"Line {line} could be the size of the matrix. Delete it, and any second matrix. "
            f"If it holds payoffs, {_SAY_NAMES}"
        )
    gaps = [at for at in range(1, len(body)) if body[at][0] > body[at - 1][0] + 1]
    if gaps == [half] and len(body) == 2 * half > 2:
        rows = zip(payoffs[:half], payoffs[half:], strict=True)
        if len({x + y for first, second in rows for x, y in zip(first, second, strict=True)}) == 1:
            raise InputError(
                f"Line {body[half][0]} could start player 2's matrix. Delete it, or the gap above it."
            )
