"""The sweep file: a plain CSV that grows by a line for each game. See docs/reference/sweeps.md."""

import csv
import io
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import fraction_text, read_fraction_text
from minimaxcal.files.writing import FileKind, PathLike, locked, replacing
from minimaxcal.sweeps.plan import Key, Limits, Plan
from minimaxcal.sweeps.rows import SOLVED, STATUSES, WIDE, Row

# Version 2 is written only where version 1 will not do: with groups, with experts, or with a label that
# stands for another name.
FORMATS = ("minimaxcal-sweep-1", "minimaxcal-sweep-2")
# The csv module refuses cells of more than 131,072 characters, so longer fractions are split.
MAX_CELL = 100_000

_FIGURES = ("N", "T", "value", "lower", "upper", "exact", "method", "status", "note", "seconds")
_OPTIONS = ("grid", "measure", "adversary", "quantity", "asked_method", "asked_exact", "tolerance")
_COLUMNS = (*_FIGURES, *_OPTIONS, "max_memory", "max_seconds")
SWEEP_FILE = FileKind("sweep file", rb"(\xef\xbb\xbf)?" + ",".join(_COLUMNS).encode())
_SPLIT = "split"
_PART_MARK = "~"  # keeps readers from taking a part for a number
# A spreadsheet runs a cell that starts with one of these, unless the mark comes first.
_FORMULA_STARTS = ("=", "+", "-", "@")
_TEXT_MARK = "'"

_Value = TypeVar("_Value")


@contextmanager
def opened(path: PathLike, plan: Plan) -> Iterator["SweepFile"]:
    """The file, which no other sweep can open until the block ends."""
    with locked(path, "sweep"):
        file = SweepFile(path, plan)
        yield file
        file.rewrite()


class SweepFile:
    """A file opened for one plan. Nothing is written unless all that it holds has that plan's options."""

    def __init__(self, path: PathLike, plan: Plan) -> None:
        self._variant, self._built_in = plan.variant, plan.built_in_names
        longest = max(map(len, [plan.grid, *plan.variant.columns.values()]))
        if not isinstance(plan.measure, str) or longest > MAX_CELL:
            raise InputError(
                "A sweep file cannot record a measure that is a function, or a grid or groups this long. "
                "Leave out `out`, and save the frame."
            )
        for name in self._built_in:
            if plan.quantities.get(name, name) != name:
                raise InputError(f"In a sweep file, {name} means the built-in forecaster. Rename yours.")
        self._path, self._subjects = Path(path), plan.quantities
        self._options = {
            "grid": plan.grid,
            "measure": plan.measure_name,
            "adversary": plan.adversary,
            "asked_method": plan.method,
            "asked_exact": _cell(plan.exact),
            "tolerance": _cell(plan.tolerance),
        }
        self.rows = self._read()
        for row in self.rows.values():
            if row.stands_for and self._subjects.get(row.key.quantity, row.stands_for) != row.stands_for:
                raise InputError(
                    f"In {path}, {row.key.quantity!r} stands for {row.stands_for}. "
                    "Choose another label or file."
                )
        self.rewrite()

    def trusted(self) -> dict[Key, Row]:
        return {key: row for key, row in self.rows.items() if row.stands_for}

    def doubted(self) -> dict[Key, Row]:
        """No record could show that a function, and all that it reads, is what it was."""
        return {key: row for key, row in self.rows.items() if row.has_bounds and not row.stands_for}

    def add(self, row: Row) -> None:
        """Put the row on the disk before returning."""
        self.rows[row.key] = row
        fits = len(_parts(row)) <= self._part_count and _has_alias(row) <= self._aliases
        if not (fits and self._path.exists()):
            self.rewrite()
            return
        try:
            with self._path.open("a", encoding="utf-8", newline="") as file:
                file.write(_csv_text([self._cells(row)]))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"Cannot write {self._path}: {error.strerror}. Mend that, and run the sweep again to resume."
            ) from error

    def rewrite(self) -> None:
        """Write the whole file at once: in order, one line for each row."""
        self._part_count = max((len(_parts(row)) for row in self.rows.values()), default=0)
        self._aliases = any(map(_has_alias, self.rows.values()))
        header = _header(bool(self._variant.groups), self._aliases, self._part_count)
        lines = [header, *(self._cells(self.rows[key]) for key in sorted(self.rows))]
        content = _csv_text(lines).encode()
        if not (self._path.is_file() and self._path.read_bytes() == content):
            with replacing(self._path, SWEEP_FILE, overwrite=True) as scratch:
                scratch.write_bytes(content)

    def _cells(self, row: Row) -> list[str]:
        parts = _parts(row)
        named = row.to_dict() | self._options | ({"exact": _SPLIT} if parts else {})
        named |= {name: _marked(named[name]) for name in ("quantity", "note")}
        cells = [*(named[name] for name in (*_FIGURES, *_OPTIONS)), *row.limits]
        cells += [*self._variant.columns.values(), *[row.stands_for] * self._aliases, *parts]
        version = FORMATS[self._aliases or any(self._variant)]
        return [*map(_cell, cells), *[""] * (self._part_count - len(parts)), version]

    def _read(self) -> dict[Key, Row]:
        reader = csv.reader(self._whole_lines(), strict=True)
        rows = {}
        try:
            header = next(reader, _header(False, False, 0))
            parts = sum(name.startswith("exact_") for name in header)
            if header != _header("groups" in header, "stands_for" in header, parts):
                raise InputError(f"The columns of {self._path} were changed. Choose another file.")
            for cells in filter(lambda cells: "".join(cells).strip(), reader):
                named = dict(zip(header, map(str.strip, cells), strict=True))
                self._require_same_plan(named)
                row = _parse(named, self._built_in)
                rows[row.key] = row
        except InputError:
            raise
        except (csv.Error, ValueError):
            raise InputError(
                f"Line {reader.line_num} of {self._path} is damaged. Delete it, and its game is solved again."
            ) from None
        return rows

    def _whole_lines(self) -> list[str]:
        """The file's lines, without a last one that a killed sweep left unfinished."""
        try:
            # A file of another kind gets this far only if the user asked to overwrite it.
            if not self._path.is_file() or SWEEP_FILE.objection(self._path):
                return []
            # A cut may fall inside a character, so only the lines that are kept must be valid.
            with self._path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                *lines, last = file.read().split("\n")
        except OSError as error:
            raise InputError(f"Cannot read {self._path}: {error.strerror}. Choose another file.") from error
        return [*lines, last] if last.rpartition(",")[2] in FORMATS else lines

    def _require_same_plan(self, cells: dict[str, str]) -> None:
        if not cells["format"].startswith("minimaxcal-sweep-"):
            raise ValueError
        if cells["format"] not in FORMATS:
            raise InputError(
                f"{self._path} has a row in the format {cells['format']!r}, unknown to this version. "
                "Upgrade minimaxcal, or choose another file."
            )
        for name, asked in (self._options | self._variant.columns).items():
            made = cells.get(name, "")
            # A spreadsheet may turn True into TRUE, but leaves the names of contexts as they are.
            if made != asked and (name == "groups" or made.lower() != asked.lower()):
                raise InputError(
                    f"{self._path} was made with {name.removeprefix('asked_')} {made or 'unset'}, "
                    f"not {asked or 'unset'}. Resume it with the same options, or choose another file."
                )


def _header(groups: bool, aliases: bool, part_count: int) -> list[str]:
    parts = (f"exact_{number + 1}" for number in range(part_count))
    return [*_COLUMNS, *["groups", "chances"] * groups, *["stands_for"] * aliases, *parts, "format"]


def _has_alias(row: Row) -> bool:
    return row.stands_for not in (None, row.key.quantity)


def _parts(row: Row) -> list[str]:
    text = "" if row.exact is None else fraction_text(row.exact)
    starts = range(0, len(text), MAX_CELL) if len(text) > MAX_CELL else ()
    return [_PART_MARK + text[start : start + MAX_CELL] for start in starts]


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _marked(text: str) -> str:
    return _TEXT_MARK + text if text.startswith((*_FORMULA_STARTS, _TEXT_MARK)) else text


def _csv_text(lines: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def _parse(cells: dict[str, str], built_in: tuple[str, ...]) -> Row:
    """Raises a plain ValueError if the cells make no sense."""

    def optional(name: str, read: Callable[[str], _Value]) -> _Value | None:
        return read(cells[name]) if cells[name] else None

    if cells["exact"] == _SPLIT:
        cells["exact"] = "".join(cell[1:] for name, cell in cells.items() if name.startswith("exact_"))
    value, lower, upper = (optional(name, float) for name in ("value", "lower", "upper"))
    try:
        exact = optional("exact", read_fraction_text)
    except InputError:
        raise ValueError from None
    if value is None or lower is None or upper is None:
        sound = cells["status"] not in (SOLVED, WIDE)
    else:
        sound = math.isfinite(value + lower + upper) and lower <= (upper if exact is None else exact) <= upper
    quantity, note = (cells[name].removeprefix(_TEXT_MARK) for name in ("quantity", "note"))
    if not (sound and cells["status"] in STATUSES and quantity):
        raise ValueError
    (quantity + note).encode()  # raises on the bytes that were not UTF-8
    key = Key(int(cells["N"]), int(cells["T"]), quantity)
    limits = Limits(optional("max_memory", int), optional("max_seconds", float))
    figures = value, lower, upper, exact, optional("method", str)
    stands_for = cells.get("stands_for") or (quantity if quantity in built_in else None)
    return Row(key, cells["status"], note, limits, float(cells["seconds"]), *figures, stands_for)
