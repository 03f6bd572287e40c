"""Forecasters' worst cases, side by side with the optimum."""

import html
import pickle
import reprlib
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from decimal import ROUND_FLOOR
from fractions import Fraction
from functools import partial
from types import MappingProxyType
from typing import Any

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core import progress
from minimaxcal.core.budget import Budget, spending, spending_from
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import decimal_text, interval_text
from minimaxcal.core.tables import html_table, proven_digits, text_table
from minimaxcal.files import latex
from minimaxcal.files.writing import PathLike
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.grid import Grid
from minimaxcal.games.headings import heading
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.induction.brackets import Unavailable
from minimaxcal.players.any_strategy import as_machine
from minimaxcal.players.sides import Forecaster
from minimaxcal.result import SEARCH, Result, is_open_ended, proven, table_text
from minimaxcal.solvers.dispatch import answer
from minimaxcal.solvers.named import backup_of, forecaster_names, worst_case_question
from minimaxcal.solvers.question import Effort, Question, read_tolerance
from minimaxcal.solvers.worst import answer_worst_case

OPTIMAL, THEOREM = "optimal", "theorem-bound"

# Less than `worst_case` spends, since a table has many rows.
_ROW_EFFORT = Effort(work=3e7, pass_seconds=40.0, fraction_seconds=0.15)
_HEADER = ("strategy", "worst case", "excess over optimal", "method")
_NOTE_COLUMNS = 100
_SEARCH_NOTE = (
    "search: only an interval is known. Its lower end is the proven error against the best adversary "
    "found. Its upper end is the forecaster's guarantee, and is left out if no error could pass it."
)
_THEOREM_NOTE = "T >= N^3, so optimal and round-to-nearest are at most 1/N (Haghtalab, Theorems 2.2 and 2.3)."
_THEOREM_LATEX = r"As $T \geq N^3$, optimal and round-to-nearest are at most $1/N$."


class Comparison(Mapping[str, Result]):
    """A mapping from each forecaster's name to its worst case, from `compare`. Print it for the table.

    Attributes
    ----------
    game : CalibrationGame or VectorGame
    bounds : mapping from str to Fraction
        The bounds of the theorems whose hypotheses hold.
    refused : mapping from str to str
        Why a forecaster has no result. That takes a measure of your own, whose largest error is unknown.
    """

    def __init__(self, game: RepeatedGame, rows: Mapping[str, Result | str]) -> None:
        self.game = game
        self.bounds = bounds_of(game)
        self._rows = dict(rows)
        self._results = {name: row for name, row in rows.items() if isinstance(row, Result)}

    @property
    def refused(self) -> Mapping[str, str]:
        return MappingProxyType({name: row for name, row in self._rows.items() if isinstance(row, str)})

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __getstate__(self) -> tuple[bytes, Any]:
        from minimaxcal.core.pickling import dumps  # the game's measure may be a lambda

        return dumps(self.game), self._rows

    def __setstate__(self, state: tuple[bytes, Any]) -> None:
        Comparison.__init__(self, pickle.loads(state[0]), state[1])

    def to_frame(self) -> "pd.DataFrame":
        """The table as a pandas frame, with the columns of `--json`."""
        return pd.DataFrame(records_of(self))

    def to_latex(self, path: PathLike | None = None, *, overwrite: bool = False) -> str:
        """The table for a paper, with proven digits only. It needs the package booktabs.

        Parameters
        ----------
        path : str or path, optional
            Also write it to this file, for ``\\input``.
        overwrite : bool
            Replace whatever is at `path`. By default, only a table that minimaxcal wrote is replaced.

        Returns
        -------
        str
        """
        least, most = _ends(self[OPTIMAL])
        worst, excess = dict.fromkeys(self._rows), dict.fromkeys(self._rows)
        for name, row in self.items():
            (lower, upper), open_ended = _ends(row), is_open_ended(row)
            worst[name] = proven_digits(lower, upper, latex.PLACES, open_ended=open_ended)
            above = max(lower - most, Fraction(0)), upper - least
            excess[name] = (
                "" if name == OPTIMAL else proven_digits(*above, latex.PLACES, open_ended=open_ended)
            )
        for name, bound in self.bounds.items():
            worst[name], excess[name] = str(bound), ""
        text = latex.latex_tables(
            f"Worst-case expected error: {heading_of(self)}",
            [latex.labels(_HEADER[0], list(worst))],
            [
                latex.numbers(_HEADER[1], list(worst.values())),
                latex.numbers(_HEADER[2], list(excess.values())),
            ],
            [_THEOREM_LATEX] * len(self.bounds),
        )
        if path is not None:
            latex.write_latex(text, path, overwrite=overwrite)
        return text

    def __str__(self) -> str:
        notes = (textwrap.fill(note, _NOTE_COLUMNS, subsequent_indent="  ") for note in self._notes())
        return "\n".join([text_table(self._cells(), _HEADER), "", *notes]).rstrip()

    def __repr__(self) -> str:
        return f"Comparison({len(self)} strategies for {self.game.rules.label}, optimal {self[OPTIMAL]})"

    def _repr_html_(self) -> str:
        notes = (f"<p>{html.escape(note)}</p>" for note in self._notes())
        return html_table(self._cells(), _HEADER) + "".join(notes)

    def _cells(self) -> list[tuple[str, ...]]:
        cells: list[tuple[str, ...]] = [
            (name, "", "", "refused")
            if isinstance(row, str)
            else (name, table_text(row), "" if name == OPTIMAL else _excess(row, self[OPTIMAL]), row.method)
            for name, row in self._rows.items()
        ]
        return cells + [(name, str(bound), "", "theorem") for name, bound in self.bounds.items()]

    def _notes(self) -> list[str]:
        notes = [_SEARCH_NOTE] * any(row.method == SEARCH for row in self.values())
        notes += [
            f"{name}: {note}" for name, row in self.items() if row.method != SEARCH for note in row.notes
        ]
        notes += [f"{name}: {reason}" for name, reason in self.refused.items()]
        return notes + [f"{name}: {_THEOREM_NOTE}" for name in self.bounds]


def heading_of(table: Comparison) -> str:
    return heading(table.game, brief=True)


def _ends(result: Result) -> tuple[Fraction, Fraction]:
    return (result.lower, result.upper) if result.exact is None else (result.exact, result.exact)


def records_of(table: Comparison) -> list[dict[str, Any]]:
    """What `--json` prints. A refused row has the same keys, with no numbers."""
    theorems = {name: proven(b, b, "theorem", notes=[_THEOREM_NOTE]) for name, b in table.bounds.items()}
    blank = dict.fromkeys(table[OPTIMAL].to_dict())
    return [
        {"strategy": name, **blank, "method": "refused", "notes": [row]}
        if isinstance(row, str)
        else {"strategy": name, **row.to_dict()}
        for name, row in (table._rows | theorems).items()
    ]


def compare(
    game: RepeatedGame,
    forecasters: Iterable[str] | Mapping[str, object] | None = None,
    *,
    tolerance: float | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Comparison:
    """The minimax value of a game, and each forecaster's worst case beside it.

    A built-in forecaster gets a fixed amount of work, less than `worst_case` gives it. Where that is not
    enough, its row is an interval with the method ``"search"``: from the best lower end known, which is
    at least the minimax value, to the forecaster's guarantee.

    Parameters
    ----------
    game : CalibrationGame or VectorGame
    forecasters : list of names, or mapping, optional
        By default, every built-in forecaster of the game. A mapping takes labels to names, functions of
        the history or state machines. ``"optimal"`` is always the first row.
    tolerance : float, optional
        As for `solve`; it applies to the optimum and to round-to-nearest.
    max_memory, max_seconds
        As for `solve`, for the whole table. With less time, the intervals are wider.

    Returns
    -------
    Comparison
        A read-only mapping from each name to its `Result`, with `bounds`, `refused`, `to_frame` and
        `to_latex`.

    Raises
    ------
    TooLargeError
        If the minimax value itself is out of reach.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> table = mc.compare(mc.CalibrationGame(mc.Grid.midpoints(2), 8), ["round-to-nearest"])
    >>> table["round-to-nearest"].exact, table.bounds["theorem-bound"]
    (Fraction(327, 1024), Fraction(1, 2))
    """
    if not isinstance(game, RepeatedGame):
        raise InputError(f"compare takes a CalibrationGame or a VectorGame, not {type(game).__name__}.")
    width = read_tolerance(tolerance)
    chosen = _read_forecasters(game, forecasters)
    with spending(max_memory, max_seconds) as budget:
        # A bracket narrows for as long as it may, and must leave time for the other rows.
        is_bracket = game.rules.any_forecast or (width and settles_biases(game))
        with spending_from(_share(budget) if chosen and is_bracket else budget) as own:
            optimum = answer(Question(game, tolerance=width, accepts_interval=True), own)
        # All are built before any is judged, so that a row that finds no time left still has its guarantee.
        questions = {
            label: _question(game, forecaster, optimum, width, budget) for label, forecaster in chosen.items()
        }
        rows: dict[str, Result | str] = {OPTIMAL: optimum}
        with progress.task("Comparing forecasters", len(chosen)) as advance:
            for label, question in questions.items():
                with spending_from(budget if len(rows) == len(chosen) else _share(budget)) as own:
                    try:
                        rows[label] = answer_worst_case(question, own) if question else optimum
                    except TooLargeError as refusal:
                        rows[label] = str(refusal)
                advance(1)
    return Comparison(game, rows)


def _share(budget: Budget) -> Budget:
    """Half the time that is left, so that one slow row does not cost all the others."""
    if not budget.timed:
        return budget
    return budget.shortened(max(budget.seconds_left, 0) / 2, "this row's share of the limit (--max-seconds)")


def _read_forecasters(game: RepeatedGame, given: object) -> dict[str, object]:
    """Each row after the first, checked before any work is done."""
    names = forecaster_names(game)
    if not isinstance(given, Mapping):
        listed = names if given is None else [given] if isinstance(given, str) else given
        entries = list(listed) if isinstance(listed, Iterable) else [listed]
        given = dict(zip(map(_read_label, entries), entries, strict=True))
    for label, forecaster in given.items():
        if isinstance(forecaster, str):
            read_choice(forecaster, names, "forecaster")
        else:
            as_machine(game, forecaster, "forecaster")
        if _read_label(label) == THEOREM or (label == OPTIMAL and forecaster != OPTIMAL):
            raise InputError(f"The table keeps the label {label!r} for a row of its own. Choose another.")
    return {label: forecaster for label, forecaster in given.items() if label != OPTIMAL}


def _read_label(label: object) -> str:
    if not isinstance(label, str):
        raise InputError(
            f"Each row needs a name, and {reprlib.repr(label)} is none. Give a list of built-in names, "
            "or a mapping such as {'mine': forecaster}."
        )
    return label


def _question(
    game: RepeatedGame, forecaster: object, optimum: Result, tolerance: float | None, budget: Budget
) -> Question | None:
    """What a row asks; None if it repeats the optimum."""
    if isinstance(forecaster, str) and forecaster == OPTIMAL:
        return None
    backup = backup_of(game, forecaster)
    tolerance = tolerance if backup and backup.within_theorem else None
    ask = partial(worst_case_question, game, tolerance=tolerance, effort=_ROW_EFFORT, optimum=optimum)
    try:
        with spending_from(_share(budget)):
            return ask(forecaster)
    except TooLargeError as refusal:
        return ask(Forecaster(game, Unavailable(str(refusal)), str(forecaster)))


def bounds_of(game: RepeatedGame) -> Mapping[str, Fraction]:
    if settles_biases(game):
        size = len(game.grid)
        if game.grid == Grid.midpoints(size) and game.horizon >= size**3:
            return {THEOREM: Fraction(1, size)}
    return {}


def _excess(row: Result, optimum: Result) -> str:
    """No forecaster beats the optimum. An interval is shown unless six decimals are known."""
    lower, upper = max(row.lower - optimum.upper, Fraction(0)), row.upper - optimum.lower
    if row.method != SEARCH and upper - lower < Fraction(1, 10**6):
        return decimal_text((lower + upper) / 2, 6)
    return (
        f">= {decimal_text(lower, 6, ROUND_FLOOR)}" if is_open_ended(row) else interval_text(lower, upper, 6)
    )
