"""What `verify` returns: one row for each check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR
from fractions import Fraction
from typing import Any, NamedTuple, overload

from minimaxcal.core.rationals import decimal_text, float_below
from minimaxcal.core.tables import html_table, text_table
from minimaxcal.evidence.verdicts import Verdict, brief, decide
from minimaxcal.result import Result

ALL_ADVERSARIES = "all adversaries"
EVERY_SEQUENCE = "every outcome sequence"
FINITE_ONLY = "a statement about limits, checked on finite instances only"

_HEADER = ("id", "verdict", "instance", "statement", "quantity", "bound", "slack", "scope", "note")
_VERDICTS = {True: "holds", False: "FAILS", None: "undecided"}


class Finding(NamedTuple):
    """What a check computes, before it is filed under an id and an instance."""

    statement: str
    quantity: Result
    relation: str
    bound: Result
    scope: str
    note: str = ""


@dataclass(frozen=True, repr=False)
class Check(Verdict):
    """One of the lectures' statements, checked in one game: a row of a `Verification`.

    Attributes
    ----------
    id, instance, statement : str
        What was checked, such as ``"theorem-2.2"``, in which game, and the statement as a formula.
    quantity, bound : Result or None
        The statement's two sides. They are None if the game was refused as too large.
    relation : {"<=", "=="}
        How the statement relates them.
    scope : str
        What the quantity was maximised over, such as all adversaries.
    note : str
        What else a reader should know, such as why the game was refused.
    """

    id: str
    instance: str
    statement: str
    quantity: Result | None
    relation: str
    bound: Result | None
    scope: str
    note: str = ""

    @property
    def holds(self) -> bool | None:
        """True or False if the proven bounds decide it, and None if they do not."""
        if self.quantity is None or self.bound is None:
            return None
        return decide(self.quantity, self.relation, self.bound)

    @property
    def slack(self) -> Fraction | None:
        """A proven lower bound on `bound - quantity`."""
        if self.quantity is None or self.bound is None:
            return None
        return self.bound.lower - self.quantity.upper

    def to_dict(self) -> dict[str, Any]:
        """The row as `--json` prints it. `lower`, `upper` and `exact` are those of the quantity."""
        quantity = self.quantity.to_dict() if self.quantity else {}
        return {
            "id": self.id,
            "holds": self.holds,
            "instance": self.instance,
            "statement": self.statement,
            "quantity": quantity.get("value"),
            **{key: quantity.get(key) for key in ("lower", "upper", "exact")},
            "relation": self.relation,
            "bound": self.bound.value if self.bound else None,
            "slack": None if self.slack is None else float_below(self.slack),
            "scope": self.scope,
            "note": self.note,
        }

    def __repr__(self) -> str:
        return f"<Check {self.id} on {self.instance}: {_VERDICTS[self.holds]}>"


@dataclass(frozen=True, repr=False)
class Verification(Verdict, Sequence[Check]):
    """What `verify` found: a sequence with a `Check` for each statement and game. Print it for the table.

    Attributes
    ----------
    skipped : dict
        Each statement whose hypotheses the game misses, with the reason.
    """

    _checks: tuple[Check, ...]
    skipped: dict[str, str]

    @property
    def holds(self) -> bool | None:
        """False if a check fails; otherwise None if one is undecided; otherwise True."""
        verdicts = {check.holds for check in self}
        return False if False in verdicts else None if None in verdicts else True

    @overload
    def __getitem__(self, position: int) -> Check: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Check]: ...
    def __getitem__(self, position: int | slice) -> Check | Sequence[Check]:
        return self._checks[position]

    def __len__(self) -> int:
        return len(self._checks)

    def __repr__(self) -> str:
        return f"<Verification: {self._summary}>"

    def __str__(self) -> str:
        return "\n".join([text_table(self._rows(), _HEADER), "", *self._footnotes()])

    def _repr_html_(self) -> str:
        return html_table(self._rows(), _HEADER) + html_table([line] for line in self._footnotes())

    @property
    def _summary(self) -> str:
        verdicts = [check.holds for check in self]
        return f"{verdicts.count(True)} hold, {verdicts.count(False)} fail, {verdicts.count(None)} undecided"

    @property
    def _marks(self) -> dict[str, str]:
        notes = dict.fromkeys(check.note for check in self if check.note)
        return {note: f"[{number}]" for number, note in enumerate(notes, 1)}

    def _rows(self) -> Iterator[tuple[str, ...]]:
        marks = self._marks
        for check in self:
            numbers = [brief(result) if result else "" for result in (check.quantity, check.bound)]
            slack = "" if check.slack is None else decimal_text(check.slack, 6, ROUND_FLOOR)
            first = check.id, _VERDICTS[check.holds], check.instance, check.statement
            yield *first, *numbers, slack, check.scope, marks.get(check.note, "")

    def _footnotes(self) -> Iterator[str]:
        yield from (f"{mark} {note}" for note, mark in self._marks.items())
        yield from (f"{name} was not checked: {reason}." for name, reason in self.skipped.items())
        yield f"Checks: {self._summary}."
