"""The one reader of tables in text. pandas cuts lines into cells, and callers say what the cells mean."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import TextIO

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError

# The line on which a row starts, and its cells.
Row = tuple[int, list[str]]

# Names of a row or a column that sums up the others. An action may bear one of the second kind too.
TOTAL = re.compile(
    r"(grand |sub-?)?totals?:?|sum(me)?:?|gesamt|(row|col|column)[. _]*(min|max|mean|av|sum|total)\w*",
    re.IGNORECASE,
)
SUMMARY = re.compile(
    rf"{TOTAL.pattern}|((over)?all|average|avg|mean|(min|max)(im(um|a|in|ax))?|worst|best)( case)?[.:]?",
    re.IGNORECASE,
)
# 1,250 and 1.250, whose mark may be a decimal one or not.
LIKE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}")

# Files that hold tables in some other form than text, by suffix.
_OTHER_FORMATS = {
    suffix: name
    for name, suffixes in {
        "an Excel workbook": ".xlsx .xlsm .xlsb .xls",
        "an OpenDocument spreadsheet": ".ods",
        "a Numbers spreadsheet": ".numbers",
        "a Parquet file": ".parquet .pq",
        "an Arrow (Feather) file": ".feather .arrow",
        "a Python pickle": ".pkl .pickle",
        "a NumPy file": ".npy .npz",
        "an HDF5 file": ".h5 .hdf5",
        "a NetCDF file": ".nc",
        "a MATLAB file": ".mat",
        "an R data file": ".rds .rda .rdata",
        "a Stata file": ".dta",
        "an SPSS file": ".sav",
        "a SAS file": ".sas7bdat",
        "an SQLite database": ".sqlite .db",
        "an XML file": ".xml",
        "an HTML page": ".html .htm",
        "a PDF file": ".pdf",
        "a compressed file": ".zip .gz .bz2 .xz .zst",
    }.items()
    for suffix in suffixes.split()
}
# What Markdown puts around a table, and below its header.
_MARKDOWN = re.compile(r"^(?:```\w*|\|(?: *:?-{3,}:? *\|)+) *$", re.MULTILINE)
_BLOCK_CHARACTERS = 2**20
_MOST_QUOTED_CHARACTERS = 2**17
_BYTES_PER_CELL = 24
_BYTES_PER_COLUMN = 2000
_SECONDS_PER_COLUMN = 5e-5
_AS_TEXT = {"header": None, "dtype": object, "na_filter": False, "skip_blank_lines": False}


@contextmanager
def reading_text(path: Path, encoding: str, remedy: str) -> Iterator[TextIO]:
    """Open a user's file. If the block cannot read it, the error names the cause, such as its format."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"Unknown encoding {encoding!r}. Use one such as utf-8, cp1252 or utf-16.") from None
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (UnicodeError, InputError) as error:
        if other := _OTHER_FORMATS.get(suffix := path.suffix.lower()):
            raise InputError(
                f"Cannot read {path}, which is {other} ({suffix}). Save its table as plain CSV."
            ) from None
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{path} is not {encoding.upper().removesuffix('-SIG')} text. Save it in UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None


def read_rows(lines: Iterator[str], separator: str, *, line: int = 1, titles: int = 0) -> Iterator[Row]:
    """The rows that are not blank, stripped, and without the empty cells at their end.

    `line` is the number of the first line. Up to line `titles`, one with a stray quotation mark is left out.
    """
    inside = f"[^{separator}\n]"
    quoted = re.compile(rf'(?<!{inside}) *"[^"]*(?:""[^"]*)*" *?(?!{inside})')
    opening = re.compile(rf'(?<!{inside}) *"')
    rest = ""
    while text := rest + (more := _block(lines)):
        # pandas lets a stray quotation mark swallow the rows below it, so it gets only those above.
        masked, stray = text, None
        if '"' in text:
            masked = quoted.sub(lambda cell: "x" * len(cell[0]), text)
            stray = opening.search(masked)
        end = masked.rfind("\n", 0, stray.start()) + 1 if stray else len(text)
        yield from _split(text[:end], masked[:end], separator, line)
        line, rest = line + text.count("\n", 0, end), text[end:]
        if stray and (not more or len(text) - stray.start() > _MOST_QUOTED_CHARACTERS):
            if line > titles:
                raise InputError(f"Line {line} is not valid CSV. Look there for a stray quote.")
            line, rest = line + 1, rest.partition("\n")[2]


def read_aligned(lines: Sequence[str]) -> list[list[str]]:
    """The cells of each line, cut wherever all the lines have a space. A cell may be blank."""
    frame = pd.read_fwf(io.StringIO("".join(lines)), infer_nrows=len(lines), **_AS_TEXT)
    return list(frame.to_numpy().tolist())


def counts_up(cells: Sequence[str], starts: Sequence[int] = (0, 1)) -> bool:
    """Whether the cells count up in ones, as a saved index does."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts)


def _block(lines: Iterator[str]) -> str:
    block, size = [], 0
    for text in lines:
        block.append(text)
        if (size := size + len(text)) > _BLOCK_CHARACTERS:
            break
    # pandas would end a cell at a NUL. Files that were joined end to end have several byte-order marks.
    text = "".join(block).replace("\0", "\N{REPLACEMENT CHARACTER}").replace("\ufeff", "")
    return _MARKDOWN.sub("", text) if "```" in text or "---" in text else text


def _split(text: str, masked: str, separator: str, line: int) -> Iterator[Row]:
    """`masked` is `text` with its quoted cells blotted out."""
    if not text.strip():
        return
    rows = masked.split("\n")
    widths = [len(row.split()) if separator == " " else row.count(separator) for row in rows]
    width = max(widths) + 1
    # pandas pads every row to the widest one.
    Budget.of().require(
        f"Reading line {line + widths.index(width - 1)} and those around it, {width:,} cells wide,",
        "Use fewer columns.",
        memory=width * (_BYTES_PER_COLUMN + _BYTES_PER_CELL * len(rows)),
        seconds=width * _SECONDS_PER_COLUMN,
    )
    frame = pd.read_csv(
        io.StringIO(text), sep=separator, names=range(width), skipinitialspace=True, **_AS_TEXT
    )
    numbers: Iterable[int] = count(line)
    if text.count("\n") >= len(rows):  # some cell has a line break
        starts = accumulate((len(row) + 1 for row in rows), initial=0)
        numbers = accumulate((text.count("\n", *span) for span in pairwise(starts)), initial=line)
    columns = (map(str.strip, column) for column in frame.to_numpy().T.tolist())
    for number, cells in zip(numbers, map(list, zip(*columns, strict=True)), strict=False):
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells
