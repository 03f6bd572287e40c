"""Which rows have outcome 1. One label does not say: that depends on the other labels in its column."""

import reprlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from minimaxcal.core.errors import InputError
from minimaxcal.records.cells import read_ratio

# What a row is, if its outcome is neither 0 nor 1.
ABSENT = 2
INVALID = 3
# Marks for a missing value that people also name a class with, as in rain and none, or + and -.
MARKS_OR_NAMES = frozenset({"none", "null", "missing", "-"})

_WORDS = dict.fromkeys(("yes", "y", "t"), 1) | dict.fromkeys(("no", "n", "f"), 0)
_POSITIVE = "--positive LABEL (positive=LABEL)"
_PREDICTED = "--predicted COLUMN (predicted=LABELS)"
_LISTED_CLASSES = 6

# A class is a number, or else a name in lower case.
_Class = Fraction | int | str


class Label(NamedTuple):
    """An outcome and a predicted label as they are written, the first row that has them, and how many do."""

    outcome: str
    predicted: str
    place: int
    rows: int


class Outcomes(NamedTuple):
    """For each label: 0, 1, ABSENT or INVALID. `fault` and `remedy` speak of the first invalid one."""

    values: list[int]
    fault: str = ""
    remedy: str = ""
    notes: Sequence[str] = ()


def binary_outcomes(labels: list[Label], unit: str) -> Outcomes:
    """Outcomes that say themselves which class is 1."""
    classes = [_class(label.outcome) for label in labels]
    classes = [_WORDS.get(one, one) if isinstance(one, str) else one for one in classes]
    rows = _rows_by_class(classes, labels)
    # With no 1 beside it, -1 may mark rows that have no label.
    negative = -1 if rows[-1] and rows[1] and not rows[0] else 0
    values = [1 if one == 1 else 0 if one == negative else INVALID for one in classes]
    if INVALID not in values:
        return Outcomes(values)
    _require_events(classes, labels, values, unit)
    first = labels[values.index(INVALID)]
    fault = f"{unit} {first.place}: the outcome {reprlib.repr(first.outcome)} is not 0 or 1."
    # A half is a tie, and no class.
    unnamed = any(isinstance(one, str) or not (0 <= one <= 1 or one == negative) for one in rows)
    if (unnamed and not (rows[1] and rows[negative])) or rows[-1] >= rows[0] > 0:
        several = f", or for several classes give {_PREDICTED}" if len(rows) > 2 else ""
        raise InputError(
            f"{fault} The outcomes are {_listed(classes, labels)}, and skipping would drop a whole class. "
            f"Name the class whose probability is forecast with {_POSITIVE}{several}."
        )
    remedy = "Write every outcome as 1 or 0, yes or no, true or false"
    return Outcomes(values, fault, f"{remedy}; for several classes, give {_PREDICTED}" if unnamed else remedy)


def named_outcomes(labels: list[Label], unit: str, positive: str) -> Outcomes:
    """The class `positive` against the one other class."""
    wanted, classes = _class(positive), [_class(label.outcome) for label in labels]
    _require_clear_decimals([label.outcome for label in labels])
    others = _rows_by_class(classes, labels)
    plainly_opposite = len(others) == 1 and {wanted, *others} <= {-1, 0, 1}
    if not others.pop(wanted, 0) and not plainly_opposite:
        raise InputError(
            f"The positive class {reprlib.repr(positive)} never occurs: the outcomes are "
            f"{_listed(classes, labels)}. Name one of them; or, if it never happened, write them all as 0."
        )
    if not others:
        spellings = {label.outcome for label in labels}
        if isinstance(wanted, str) and len(spellings) > 1:
            raise InputError(_one_class_or_two(*sorted(spellings)[:2]))
        return Outcomes([1] * len(labels))
    marks = set() if others.keys() <= MARKS_OR_NAMES else others.keys() & MARKS_OR_NAMES
    others = Counter({one: rows for one, rows in others.items() if one not in marks})
    ((negative, negatives),) = others.most_common(1)
    meanings = {wanted: 1, negative: 0} | dict.fromkeys(marks, ABSENT)
    values = [meanings.get(one, INVALID) for one in classes]
    notes = _marks_as_classes({negative})
    if INVALID not in values:
        return Outcomes(values, notes=notes)
    _require_events(classes, labels, values, unit)
    first = labels[values.index(INVALID)]
    fault = (
        f"{unit} {first.place}: the outcome {reprlib.repr(first.outcome)} is a third class, "
        f"beside {reprlib.repr(positive)} and {reprlib.repr(labels[values.index(0)].outcome)}."
    )
    remedy = f"For one class against the rest, write the outcomes as 1 and 0; for several, give {_PREDICTED}"
    # Unless one class has most of the other rows, nothing shows which rows are the strays.
    if 2 * negatives <= others.total():
        raise InputError(f"{fault} {remedy}.")
    return Outcomes(values, fault, remedy, notes)


def top_label_outcomes(labels: list[Label], unit: str) -> Outcomes:
    """The outcome is 1 where the predicted label is the true one."""
    pairs = [(_class(label.outcome), _class(label.predicted)) for label in labels]
    true, predicted = ({pair[side] for pair in pairs} for side in (0, 1))
    marks = (true ^ predicted) & MARKS_OR_NAMES
    true, predicted = true - marks, predicted - marks
    _require_clear_case(labels, pairs, unit)
    _require_clear_decimals([label.outcome for label in labels])
    _require_clear_decimals([label.predicted for label in labels])
    if true and predicted and set(map(type, true)).isdisjoint(map(type, predicted)):
        raise InputError(
            f"The outcomes are {_some(true)}, and the predicted labels are {_some(predicted)}. "
            "Each class must be written alike in both."
        )
    values = [int(pair[0] == pair[1]) if marks.isdisjoint(pair) else INVALID for pair in pairs]
    notes = _marks_as_classes(true)
    # A misspelt label would otherwise count as a wrong one unseen.
    unmatched = predicted - true
    if strays := [label for label, pair in zip(labels, pairs, strict=True) if pair[1] in unmatched]:
        notes.append(
            f"Rows whose predicted label is never an outcome: {sum(label.rows for label in strays):,}. "
            f"The first: {unit} {strays[0].place}, {reprlib.repr(strays[0].predicted)}."
        )
    if INVALID not in values:
        return Outcomes(values, notes=notes)
    # Each of these rows would be a mistake, so to skip them unasked would flatter the forecaster.
    at = values.index(INVALID)
    mark = min(map(str, marks.intersection(pairs[at])))
    fault = f"{unit} {labels[at].place}: the label {mark!r} could be a class or a missing value."
    return Outcomes(values, fault, "Rename it if it is a class, or leave its cells empty", notes)


@lru_cache(maxsize=2**16)
def _class(text: str) -> _Class:
    name = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if name in ("false", "true"):
        return int(name == "true")
    # Python would read the name 1_0 as ten.
    ratio = None if "_" in name else read_ratio(name)
    if ratio is None:
        return name
    return Fraction(*ratio) if ratio[0] % ratio[1] else ratio[0] // ratio[1]


def _require_events(classes: list[_Class], labels: list[Label], values: list[int], unit: str) -> None:
    """Refuse amounts. A half is a tie, and one whole number, or negative ones, may mark unknown outcomes."""
    amounts = {
        one: label
        for one, label, value in zip(classes, labels, values, strict=True)
        if value == INVALID and not isinstance(one, str) and 2 * one != 1 and (one > 1 or one % 1)
    }
    are_whole = all(isinstance(one, int) for one in amounts)
    if len(amounts) > are_whole:
        first = next(iter(amounts.values()))
        several = f" For several classes, give {_PREDICTED}." * are_whole
        raise InputError(
            f"{unit} {first.place}: the outcome {reprlib.repr(first.outcome)} seems to be an amount, among "
            f"{_listed(classes, labels)}. An outcome is an event, such as more than 0.2 mm of rain: write 1 "
            f"where it happened, and 0 where it did not.{several}"
        )


def _require_clear_case(labels: list[Label], pairs: list[tuple[_Class, _Class]], unit: str) -> None:
    """Where one column has both `a` and `A`, they may be two classes, as among handwritten letters."""
    columns = {label.outcome for label in labels}, {label.predicted for label in labels}
    for label, (true, predicted) in zip(labels, pairs, strict=True):
        spellings = {label.outcome, label.predicted}
        respelled = isinstance(true, str) and true == predicted and len(spellings) == 2
        if respelled and any(spellings <= column for column in columns):
            raise InputError(f"{unit} {label.place}: {_one_class_or_two(label.outcome, label.predicted)}")


def _require_clear_decimals(column: list[str]) -> None:
    """Where one column has both `1.1` and `1.10`, they may be two classes, as among numbered sections."""
    spellings: dict[_Class, str] = {}
    for text in column:
        if isinstance(one := _class(text), Fraction) and spellings.setdefault(one, text) != text:
            raise InputError(_one_class_or_two(spellings[one], text))


def _one_class_or_two(first: str, second: str) -> str:
    return (
        f"The labels {reprlib.repr(first)} and {reprlib.repr(second)} may be one class or two. "
        "Spell them alike if they are one, and rename either if they are two."
    )


def _marks_as_classes(classes: set[_Class]) -> list[str]:
    marks = sorted(MARKS_OR_NAMES & classes)
    return [f"The label {mark!r} is read as a class, not as a missing value." for mark in marks]


def _rows_by_class(classes: list[_Class], labels: list[Label]) -> Counter[_Class]:
    rows: Counter[_Class] = Counter()
    for one, label in zip(classes, labels, strict=True):
        rows[one] += label.rows
    return rows


def _listed(classes: list[_Class], labels: list[Label]) -> str:
    """One spelling of each class."""
    return _some({one: label.outcome for one, label in zip(classes, labels, strict=True)}.values())


def _some(classes: Collection[_Class]) -> str:
    names = list(map(reprlib.repr, islice(sorted(map(str, classes)), _LISTED_CLASSES)))
    if len(classes) > len(names):
        names.append(f"{len(classes) - len(names):,} more")
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
