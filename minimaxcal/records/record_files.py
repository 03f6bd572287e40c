"""Reading a record from a table in text or JSON, as people, spreadsheets and weather services save it."""

import io
import re
import reprlib
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.quantities import size_text
from minimaxcal.files.table_reader import SUMMARY, Row, read_aligned, read_rows, reading_text
from minimaxcal.files.writing import PathLike
from minimaxcal.records.cells import read_ratio
from minimaxcal.records.record import Options, Record, RecordBuilder
from minimaxcal.records.record_arrays import cell_text

HEADER_LINES = 100
MAX_FILE_BYTES = 2 * 10**9
_JSON_MEMORY_PER_BYTE = 20
_SEPARATORS = ",;\t|"
_LINES_ALIGNED_AT_ONCE = 10_000
_DIGIT = re.compile(r"\d")
# Between spaces: a comment, or a ruled line. Spreadsheets write a missing value as #N/A.
_REMARK = re.compile(r"^ *#(?!N/A).*| # .*|^(?=[-=_+ ]*[-=_]{3})[-=_+ ]*$", re.MULTILINE)
_AS_ZEROS = str.maketrans("123456789", "0" * 9)


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    text: str


def read_file(path: PathLike, names: Sequence[str], encoding: str, options: Options) -> Record:
    """Read the columns with these `names`, which are in the order that `Options` gives."""
    path = Path(path)
    with reading_text(path, encoding, "Give the name of a CSV file.") as file, progress.task("Reading", None):
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise TooLargeError(
                f"{path} is larger than {size_text(MAX_FILE_BYTES)}. Save only the columns to score."
            )
        if (suffix := path.suffix.lower()) in (".json", ".jsonl", ".ndjson"):
            Budget.of().require(f"Reading {path}", "Save it as CSV.", memory=size * _JSON_MEMORY_PER_BYTE)
            keys, rows = _json_rows(file.read().removeprefix("\ufeff"), by_lines=suffix != ".json")
            return _collected(rows, _columns(keys, names, "each record"), RecordBuilder("Record", options))
        top = list(islice(file, HEADER_LINES))
        header = _find_header(top, names)
        apart = " The header's cells must be separated by commas, semicolons, tabs, bars or spaces."
        columns = _columns(header.cells, names, f"line {header.line}", apart)
        rows = _read_columns(chain(top[header.line :], file), header, columns)
        return _collected(rows, columns, RecordBuilder("Line", options, header.separator))


def _json_rows(text: str, *, by_lines: bool) -> tuple[list[str], Iterator[Row]]:
    """The keys, and each record's values as text."""
    try:
        frame = pd.read_json(io.StringIO(text), lines=by_lines, dtype=False, precise_float=True)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"The file is no table in JSON ({error}). A .json file holds a list of records such as "
            '{"forecast": 0.7, "outcome": 1}, and a .jsonl file has one on each line.'
        ) from None
    records = (list(map(cell_text, values)) for values in frame.itertuples(index=False, name=None))
    return list(map(str, frame.columns)), enumerate(records, 1)


def _columns(cells: list[str], names: Sequence[str], place: str, hint: str = "") -> list[int]:
    """Where each name stands among the header's `cells`."""

    def column(name: str) -> int:
        for form in (str.strip, _plain):
            matches = [at for at, cell in enumerate(cells) if form(cell) == form(name)]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise InputError(
                    f"{place.capitalize()}: columns {matches[0] + 1} and {matches[1] + 1} are both named "
                    f"{name!r}. Rename one of them."
                )
        found = ", ".join(map(reprlib.repr, cells[:30])) or "none"
        raise InputError(
            f"There is no column {name!r}; {place} has {found}. Name each column with its "
            f"option, such as --forecast or --outcome.{hint}"
        )

    if len(set(columns := list(map(column, names)))) < len(columns):
        raise InputError(f"Two options name the same column, among {names}. Give one column for each.")
    return columns


def _collected(rows: Iterator[Row], columns: list[int], record: RecordBuilder) -> Record:
    pick = itemgetter(*columns)
    summaries: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
    for line, cells in rows:
        label, picked = cells[0] or next(filter(None, cells), ""), pick(cells)
        if label not in picked and SUMMARY.fullmatch(label):
            summaries.setdefault(label, []).append((line, picked))
        else:
            record.add(line, picked)
    for label, found in summaries.items():
        for line, picked in found:
            # A label that recurs is a kind of row, as Total is among bets.
            record.add(line, picked, summary=label if len(found) == 1 else "")
    return record.finish()


def _find_header(top: list[str], names: Sequence[str]) -> Header:
    """Of the lines `top`, the first that holds the most names, under whichever separator."""
    # NumPy starts a header with #. Where columns are two spaces apart, a name may have several words.
    words = [re.sub(r"^\s*#+", lambda hashes: " " * len(hashes[0]), _visible(text)) for text in top]
    phrases = [re.sub(r"(?<=\S) (?=\S)", "_", text) for text in words]
    body = [(line, text.split()) for line, text in enumerate(_spaced(top), 1) if text.strip()]
    sizes = {line: len(row) * any(map(read_ratio, row)) for line, row in body}

    def merit(header: Header) -> tuple[int, ...]:
        width, is_spaced = len(header.cells), header.separator == " "
        following = next((line for line in sizes if line > header.line), len(top) + 1)
        # Any title splits at its spaces, but no row of numbers follows it.
        rows = [line for line in sizes if line > header.line and 2 * sizes[line] > width]
        is_table = width > 1 and bool(rows or not is_spaced)
        held = len(set(map(_plain, header.cells)) & set(map(_plain, names)))
        is_next = not is_spaced or following in rows
        is_bare = not top[header.line - 1].startswith("# ")
        is_even = sizes.get(following) == width
        return is_table, held, width > 1, not is_spaced, is_next, is_bare, -following, header.line, is_even

    headers = [
        Header(line, separator, cells, lines[line - 1])
        for separator, lines in [
            *((separator, top) for separator in _SEPARATORS),
            (" ", words),
            (" ", phrases),
        ]
        for line, cells in read_rows(iter(lines), separator, titles=len(top))
    ]
    if not headers:
        raise InputError("The file holds no table. It needs a header line, and a row for each forecast.")
    line, separator, cells, text = best = max(headers, key=merit)
    # R quotes the name of each row, and gives their column none. Unquoted decimal commas look like that too.
    below = [row for row in headers if row.separator == separator and row.line > line and row.cells[1:]]
    is_named = re.compile(r'"\d+",' if separator == "," else '"').match
    if below and all(len(row.cells) == len(cells) + 1 and is_named(row.text) for row in below):
        return best._replace(cells=["", *cells])
    unnamed = text[len(text.rstrip(f"{separator} \n")) :].count(separator) if separator != " " else 0
    return best._replace(cells=cells + [""] * unnamed)


def _read_columns(lines: Iterator[str], header: Header, columns: list[int]) -> Iterator[Row]:
    """Each row of `lines`, which follow the header's first line, with a cell for every column."""
    if header.separator == " ":
        rows = _spaced_rows(lines, header, columns)
    else:
        rows = islice(read_rows(chain([header.text], lines), header.separator, line=header.line), 1, None)
    width, names = len(header.cells), {_plain(header.cells[at]) for at in columns}
    forecast = columns[0]
    for line, cells in rows:
        is_ordinary = len(cells) == width and cells[forecast][:1].isdigit()
        if not is_ordinary or cells[forecast] == header.cells[forecast]:
            if _plain("".join(cells)) == _plain("".join(header.cells)):
                continue  # files that were joined end to end repeat their header
            if names <= set(map(_plain, cells)):
                raise InputError(
                    f"Line {line} is a header unlike that of line {header.line}. Keep one table in a file."
                )
            cells = _fitted(line, cells, header)
        yield line, cells


def _fitted(line: int, cells: list[str], header: Header) -> list[str]:
    width, separator = len(header.cells), header.separator
    if separator == " " and len(cells) != width and not (cells[1:] and _DIGIT.search("".join(cells))):
        return [""] * width  # wherever its words belong, the row lacks a forecast or an outcome
    if len(cells) > width or (separator == " " and len(cells) < width):
        spaced = " Write NA for a missing cell, and start a remark with #." * (separator == " ")
        raise InputError(
            f"Line {line} has {len(cells)} cells and the header has {width}, so its columns are ambiguous. "
            f"Name every column, and put quotes around cells that hold {separator!r}.{spaced}"
        )
    if len(cells) == 1 and any(cells[0].count(other) >= width - 1 for other in _SEPARATORS):
        raise InputError(
            f"Line {line} is not separated by {separator!r}, as the header is. "
            "Use one separator throughout, and remove lines that are not rows."
        )
    return cells + [""] * (width - len(cells))


def _spaced_rows(lines: Iterator[str], header: Header, columns: list[int]) -> Iterator[Row]:
    """A row's words; but in an aligned table what stands under each name, which may be blank."""
    for first in count(header.line + 1, _LINES_ALIGNED_AT_ONCE):
        if not (texts := _spaced(list(islice(lines, _LINES_ALIGNED_AT_ONCE)))):
            return
        # Cutting is slow, and needless if each layout of a row has its words in order under the names.
        layouts = list(set("".join(texts).translate(_AS_ZEROS).splitlines(keepends=True)))
        tried = _aligned(layouts, header, columns)
        is_plain = all(
            len(words := layouts[at].split()) == len(cells) and all(words[x] == cells[x] for x in columns)
            for at, cells in tried.items()
        )
        aligned = {} if is_plain else _aligned(texts, header, columns)
        for line, words in read_rows(iter(texts), " ", line=first):
            yield line, aligned.get(line - first, words)


def _aligned(texts: list[str], header: Header, columns: list[int]) -> dict[int, list[str]]:
    """By position in `texts`, the cells under the names. It is empty if those of `columns` do not line up."""
    width = len(header.cells)
    padded = {
        at: x for at, x in enumerate(texts) if _DIGIT.search(x) and ("  " in x or len(x.split()) < width)
    }
    titles, *rows = ([x.strip('"') for x in row] for row in read_aligned([header.text, *padded.values()]))
    if not {header.cells[at] for at in columns} <= set(titles):
        return {}
    places = {at: titles.index(header.cells[at]) for at in columns}
    for at in places.values():
        # A word that stands beside a blank, under no name, may be its cell.
        beside = [near for near in (at - 1, at + 1) if 0 < near < len(titles) and not titles[near]]
        if any(" " in row[at] or (not row[at] and any(row[x] for x in beside)) for row in rows):
            return {}
    if not any(all(row[at] for at in places.values()) for row in rows):
        return {}
    sources, start = {0: 0} | places, min(places.values())
    return {
        position: [row[sources[at]] if at in sources else "" for at in range(width)]
        for (position, text), row in zip(padded.items(), rows, strict=True)
        # A row that was typed without regard to the names crowds under the first ones.
        if ("  " in text or " " not in "".join(row)) and (any(row[start:]) or len(text.split()) != width)
    }


def _spaced(lines: list[str]) -> list[str]:
    """Lines between spaces without their remarks, and with each % next to its number."""
    text = re.sub(r" %(?<=\d %)(?!\S)", "% ", _REMARK.sub("", _visible("".join(lines))))
    return [line.rstrip() + "\n" for line in text.split("\n")[: len(lines)]]


def _visible(text: str) -> str:
    """The line without what would shift its columns: tabs, separate accents and invisible marks."""
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\f", "").expandtabs()


def _plain(name: str) -> str:
    """A name without what does not matter in it."""
    return re.sub(r"^\s*#|[\s_-]", "", unicodedata.normalize("NFC", name)).casefold()
