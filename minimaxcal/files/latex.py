"""Booktabs tables for a paper, each small enough for a page of the article class."""

import math
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.files.writing import FileKind, PathLike, replacing

LATEX = FileKind("LaTeX table")

PLACES = 6

# What fits a page in small type, whether the article's own is 10, 11 or 12 points.
_PAGE_WIDTH_EM = 35.5
_MOST_LINES = 32
_LONGEST_WORD_CHARACTERS = 16
_SHORTEST_LINE_EM = 5.2
_LONGEST_LINE_EM = 17.0  # room for the longest word
# The options of pandas that a user may have set, and that would change a table or cut it short.
_PLAIN_STYLER = (
    *("styler.format.escape", None, "styler.format.formatter", None, "styler.latex.environment", None),
    *("styler.render.max_rows", None, "styler.render.max_columns", None, "styler.render.max_elements", 2**18),
)
_MISSING = "--"
_LEGEND = {
    r"\geq": r"$\geq$: only a lower bound is known.",
    "$[": "Brackets: only this interval is known.",
    _MISSING: "A dash: no value was found.",
}
# Around a table. In a line that is too short for it, such as one of two columns, graphicx can shrink it.
_FITTED = (
    "\\leavevmode\\setbox0\\hbox{%%\n%s}%%\n"
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\setbox2\box0\setbox0\hbox{\resizebox{\linewidth}{!}{\box2}}"
    r"\fi\fi\box0"
)

# About the widths of Computer Modern's characters, and never less.
_WIDEST_EM = 1.05
_WIDTHS_EM = (
    dict.fromkeys("il.,:'[]", 0.28)
    | dict.fromkeys("fjrst()- ", 0.4)
    | dict.fromkeys("0123456789acegoz", 0.5)
    | dict.fromkeys("bdhknpquvxy", 0.56)
)

_ESCAPES = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": "{}`"}
)
# Beyond ASCII, what pdflatex sets with no package: these, and a Latin letter with one of these accents.
_SIGNS = "ßæÆœŒøØłŁ±°\N{MULTIPLICATION SIGN}\N{EN DASH}\N{EM DASH}\N{RIGHT SINGLE QUOTATION MARK}"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True)
)
_GREEK = re.compile(
    r"GREEK SMALL LETTER (?!OMICRON)(\w+)"
    r"|GREEK CAPITAL LETTER (GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|PHI|PSI|OMEGA)"
)


class Column(NamedTuple):
    """A header and its cells, in LaTeX, and about how wide they are."""

    header: str
    cells: list[str]
    width_em: float


def numbers(header: str, texts: Sequence[str | None], *, formula: bool = False) -> Column:
    """Numbers as the terminal shows them, or None for a dash. The header is text, or else a `formula`."""
    cells = [_MISSING if text is None else text and _formula(text) for text in texts]
    # A minus sign is wider than a hyphen.
    widths = (_width_em(str(text).replace("-", "--").replace(">=", "00")) for text in texts)
    words = [header] if formula else re.findall(rf"[^ -]{{1,{_LONGEST_WORD_CHARACTERS}}}-?", header)
    width = max([*widths, *map(_width_em, words), min(_width_em(header), _SHORTEST_LINE_EM)])
    return Column(f"${header}$" if formula else _wrapped(header, width), cells, width)


def labels(header: str, texts: Sequence[str]) -> Column:
    width = min(max(map(_width_em, [header, *texts])), _LONGEST_LINE_EM)
    # The braces keep a label that starts with [ or * from being read as part of the row before.
    return Column(_wrapped(header, width), [f"{{{_wrapped(text, width)}}}" for text in texts], width)


def latex_tables(heading: str, stubs: list[Column], columns: list[Column], notes: Sequence[str] = ()) -> str:
    """As many tables as it takes, each starting with the `stubs`. The `notes` are in LaTeX."""
    count = len(stubs[0].cells)
    length = math.ceil(count / math.ceil(count / _MOST_LINES))
    tables = (
        _tabular(group, slice(start, start + length))
        for group in _side_by_side(stubs, columns)
        for start in range(0, count, length)
    )
    cells = "".join(cell for column in columns for cell in column.cells)
    legend = " ".join([*(meaning for mark, meaning in _LEGEND.items() if mark in cells), *notes])
    lines = [
        r"\begingroup\small\raggedright\setlength{\tabcolsep}{0.5em}",
        _escaped(heading) + r"\par\nopagebreak\vspace{3pt}",
        "\n\\par\\bigskip\n".join(tables),
        *([r"\par\nopagebreak\vspace{3pt}", legend] if legend else []),
        r"\par\endgroup",
    ]
    return "\n".join(lines) + "\n"


def write_latex(tables: str, path: PathLike, *, overwrite: bool) -> None:
    with replacing(path, LATEX, overwrite=overwrite) as scratch:
        scratch.write_text(f"% Needs \\usepackage{{booktabs}}. A {LATEX.stamp}\n{tables}", encoding="utf-8")


def _side_by_side(stubs: list[Column], columns: list[Column]) -> Iterator[list[Column]]:
    group = stubs
    for column in columns:
        if group is not stubs and sum(other.width_em + 1 for other in [*group, column]) > _PAGE_WIDTH_EM:
            yield group
            group = stubs
        group = [*group, column]
    yield group


def _tabular(columns: list[Column], part: slice) -> str:
    sides = "".join("r" if all(map(str.isdigit, column.cells)) else "l" for column in columns)
    with pd.option_context(*_PLAIN_STYLER):
        table = pd.DataFrame([column.cells[part] for column in columns]).T.style.hide()
        table.format_index(lambda position: columns[position].header, axis="columns")
        return _FITTED % str(table.to_latex(column_format=sides, hrules=True)).rstrip()


def _formula(text: str) -> str:
    return text if text.isdigit() else f"${text}$".replace(">=", r"\geq")


def _wrapped(text: str, room_em: float) -> str:
    """A long name takes several lines, which break at its spaces and hyphens."""
    if _width_em(text) <= room_em:
        return _escaped(text)
    return rf"\parbox[b]{{{room_em:.2f}em}}{{\raggedright\strut {_escaped(text)}\strut}}"


def _width_em(text: str) -> float:
    return sum(
        _WIDTHS_EM.get(character, 5 * _WIDEST_EM if "[U+" in _character(character) else _WIDEST_EM)
        for character in text
    )


def _escaped(text: str) -> str:
    """A user's text as itself. Two hyphens or quotes stay two, and a long word may break."""
    pieces = re.findall(rf".*?(?:[^ -]{{{_LONGEST_WORD_CHARACTERS}}}(?=[^ -])|\Z)", text, re.DOTALL)
    escaped = r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces if piece)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def _character(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    if " " <= character <= "~" or character in _SIGNS:
        return _ESCAPES.get(character, character)
    if parts[0] in string.ascii_letters and (accent := _ACCENTS.get(parts[1:])):
        return rf"\{accent}{{{parts[0]}}}"
    if "\u0391" <= character <= "\u03c9" and (greek := _GREEK.fullmatch(unicodedata.name(character, ""))):
        name = greek[1].lower() if greek[1] else greek[2].capitalize()
        return f"$\\{name.replace('amda', 'ambda')}$"
    return f"[U+{ord(character):04X}]"
