"""The sweep file: a plain CSV that grows by a line for each game. See docs/reference/sweeps.md."""

import csv
import io
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import fraction_text, read_fraction_text
from minimaxcal.core.tables import printable
from minimaxcal.files.writing import FileKind, PathLike, locked, replacing
from minimaxcal.games.traits import Traits
from minimaxcal.result import SEARCH
from minimaxcal.sweeps.columns import ASKED, FIGURES, OWN, PART, TRAITS
from minimaxcal.sweeps.parameters import number_in
from minimaxcal.sweeps.request import Key, Limits, SweepRequest
from minimaxcal.sweeps.rows import SOLVED, STATUSES, WIDE, Row

# A file has the lowest version that will do. Version 2 is for groups, for experts, and for a label that
# stands for another name. Version 3 is for a user's own games.
FORMATS = ("minimaxcal-sweep-1", "minimaxcal-sweep-2", "minimaxcal-sweep-3")
# The csv module refuses cells of more than 131,072 characters, so longer fractions are split.
MAX_CELL = 100_000

SWEEP_FILE = FileKind(
    "sweep file", rf"[^\n\xff]*,{','.join(FIGURES)},(\w+,){{0,3}}{','.join(ASKED)}".encode()
)
_CONTEXTS = ("groups", "chances")
_SPLIT = "split"
_PART_MARK = "~"  # keeps readers from taking a part for a number
# A spreadsheet runs a cell that starts with one of these, unless the mark comes first.
_FORMULA_STARTS = ("=", "+", "-", "@")
_TEXT_MARK = "'"
_NEGATIVE_DECIMAL = re.compile(r"-[0-9.]+(e[-+]?[0-9]+)?")

_Value = TypeVar("_Value")


@contextmanager
def opened(path: PathLike, request: SweepRequest) -> Iterator["SweepFile"]:
    """The file, which no other sweep can open until the block ends."""
    with locked(path, "sweep"):
        file = SweepFile(path, request)
        yield file
        file.rewrite()


class SweepFile:
    """A file opened for one request. Nothing is written unless all that it holds has the same options."""

    def __init__(self, path: PathLike, request: SweepRequest) -> None:
        self._path, self._names, self._family = Path(path), list(request.parameters), request.family
        self._options = {
            "asked_method": request.method,
            "asked_exact": _cell(request.exact),
            "tolerance": _cell(request.tolerance),
        }
        # The labels that stand for themselves, with no need for the file to say so.
        self._built_in: tuple[str, ...] = ()
        if self._family:
            self._options, self._built_in = self._family.columns | self._options, request.built_in_names
            if not isinstance(self._family.measure, str) or max(map(len, self._options.values())) > MAX_CELL:
                raise InputError(
                    "A sweep over N and T cannot record a measure that is a function, or a grid or groups "
                    "this long. Leave out `out`, or give `game` and `over`."
                )
        subjects = request.quantities
        for name in self._built_in:
            if subjects.get(name, name) != name:
                raise InputError(f"In a sweep file, {name} means the built-in forecaster. Rename yours.")
        self.rows = self._read()
        for row in self.rows.values():
            if row.stands_for and subjects.get(row.key.quantity, row.stands_for) != row.stands_for:
                raise InputError(
                    f"In {path}, {row.key.quantity!r} stands for {row.stands_for}. "
                    "Choose another label or file."
                )
        self.rewrite()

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
        header = self._header(self._names, self._optional_columns(), self._part_count)
        lines = [list(map(_marked, header))]
        lines += (self._cells(self.rows[key]) for key in sorted(self.rows, key=_order))
        content = _csv_text(lines).encode()
        if not (self._path.is_file() and self._path.read_bytes() == content):
            with replacing(self._path, SWEEP_FILE, overwrite=True) as scratch:
                scratch.write_bytes(content)

    def _optional_columns(self) -> list[str]:
        if not self._family:
            return list(OWN)
        return [*(name for name in _CONTEXTS if name in self._options), *["stands_for"] * self._aliases]

    @staticmethod
    def _header(names: list[str], optional: list[str], part_count: int) -> list[str]:
        traits = (name for name in TRAITS if name not in names)
        return [*names, *FIGURES, *traits, *ASKED, *optional, *map(_part_name, range(part_count)), "format"]

    def _cells(self, row: Row) -> list[str]:
        named = {name: printable(getattr(row.traits, name))[:MAX_CELL] for name in TRAITS}
        named |= dict(zip(self._names, row.key.point, strict=True), quantity=row.key.quantity, note=row.note)
        cells = row.figures() | {name: _marked(text) for name, text in named.items()} | self._options
        cells |= {"max_memory": row.limits.memory, "max_seconds": row.limits.seconds}
        cells |= dict(zip(OWN, (row.traits.divisor, row.fingerprint, row.stands_for), strict=True))
        if parts := _parts(row):
            cells |= {"exact": _SPLIT} | {_part_name(number): part for number, part in enumerate(parts)}
        cells["format"] = FORMATS[self._aliases or any(self._family.variant) if self._family else 2]
        header = self._header(self._names, self._optional_columns(), self._part_count)
        return [_cell(cells.get(name)) for name in header]

    def _read(self) -> dict[Key, Row]:
        reader = csv.reader(self._whole_lines(), strict=True)
        rows: dict[Key, Row] = {}
        try:
            if not (header := list(map(_unmarked, next(reader, [])))):
                return rows
            names = header[: header.index("value")]
            optional = [name for name in (*_CONTEXTS, *OWN) if name in header[len(names) :]]
            if header != self._header(names, optional, sum(bool(PART.fullmatch(name)) for name in header)):
                raise InputError(f"The columns of {self._path} were changed. Choose another file.")
            for cells in filter(lambda cells: "".join(cells).strip(), reader):
                named = {name: _unmarked(cell.strip()) for name, cell in zip(header, cells, strict=True)}
                self._require_same_request(names, named)
                row = _parse(named, self._names, self._built_in)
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

    def _require_same_request(self, names: list[str], cells: dict[str, str]) -> None:
        if not cells["format"].startswith("minimaxcal-sweep-"):
            raise ValueError
        if cells["format"] not in FORMATS:
            raise InputError(
                f"{self._path} has a row in the format {cells['format']!r}, unknown to this version. "
                "Upgrade minimaxcal, or choose another file."
            )
        if (is_own := cells["format"] == FORMATS[2]) == bool(self._family):
            raise InputError(
                f"{self._path} was made {'with' if is_own else 'without'} `game` and `over`. "
                "Resume it in the same way, or choose another file."
            )
        if sorted(names) != sorted(self._names):
            raise InputError(
                f"{self._path} was made with the parameters {printable(', '.join(names))}, "
                f"not {', '.join(self._names)}. Resume it with the same ones, or choose another file."
            )
        for name, asked in self._options.items():
            made = cells.get(name, "")
            # A spreadsheet may turn True into TRUE, but leaves the names of contexts as they are.
            if made != asked and (name == "groups" or made.lower() != asked.lower()):
                raise InputError(
                    f"{self._path} was made with {name.removeprefix('asked_')} {made or 'unset'}, "
                    f"not {asked or 'unset'}. Resume it with the same options, or choose another file."
                )


def _order(key: Key) -> tuple[list[tuple[bool, Fraction, str]], str]:
    """Numbers by size, and then other texts."""
    numbers = ((number_in(text), text) for text in key.point)
    return [(number is None, number or Fraction(0), text) for number, text in numbers], key.quantity


def _part_name(number: int) -> str:
    return f"exact_{number + 1}"


def _has_alias(row: Row) -> bool:
    return row.stands_for not in (None, row.key.quantity)


def _parts(row: Row) -> list[str]:
    text = "" if row.exact is None else fraction_text(row.exact)
    starts = range(0, len(text), MAX_CELL) if len(text) > MAX_CELL else ()
    return [_PART_MARK + text[start : start + MAX_CELL] for start in starts]


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _marked(text: str) -> str:
    is_risky = text.startswith((*_FORMULA_STARTS, _TEXT_MARK)) and not _NEGATIVE_DECIMAL.fullmatch(text)
    return _TEXT_MARK * is_risky + text


def _unmarked(text: str) -> str:
    return text.removeprefix(_TEXT_MARK)


def _csv_text(lines: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def _parse(cells: dict[str, str], names: list[str], built_in: tuple[str, ...]) -> Row:
    """Raises a plain ValueError if the cells make no sense."""

    def optional(name: str, read: Callable[[str], _Value]) -> _Value | None:
        return read(cells[name]) if cells[name] else None

    if cells["exact"] == _SPLIT:
        cells["exact"] = "".join(cell[1:] for name, cell in cells.items() if PART.fullmatch(name))
    value, lower, upper = (optional(name, float) for name in ("value", "lower", "upper"))
    try:
        exact = optional("exact", read_fraction_text)
    except InputError:
        raise ValueError from None
    status, quantity, method = cells["status"], cells["quantity"], optional("method", str)
    if method == SEARCH and status == WIDE:
        value = None  # before 0.4.0 the cell held the lower bound
    if lower is None or upper is None:
        sound = status not in (SOLVED, WIDE)
    else:
        sound = math.isfinite((value or 0) + lower + upper) and (value is not None or status == WIDE)
        sound &= lower <= (upper if exact is None else exact) <= upper
    if not (sound and status in STATUSES and quantity):
        raise ValueError
    "".join(cells.values()).encode()  # raises on the bytes that were not UTF-8
    key = Key(tuple(cells[name] for name in names), quantity)
    limits = Limits(optional("max_memory", int), optional("max_seconds", float))
    stands_for = cells.get("stands_for") or (quantity if quantity in built_in else None)
    divisor = optional("divisor", int) if "divisor" in cells else int(cells["T"])
    traits = Traits(cells["grid"], cells["measure"], cells["adversary"], divisor)
    found = value, lower, upper, exact, method, stands_for, traits, cells.get("fingerprint", "")
    return Row(key, status, cells["note"], limits, float(cells["seconds"]), *found)
