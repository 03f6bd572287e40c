"""A record of forecasts and outcomes, read exactly from the ways in which people write them."""

import reprlib
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.records import outcome_labels, rounding_noise
from minimaxcal.records.cells import MISSING, Ratio, read_ratio
from minimaxcal.records.levels import Levels, common_scale, sum_rows
from minimaxcal.records.weights import Weights

_ROWS_BETWEEN_CHECKS = 2**18
_MOST_KNOWN_ROWS = 2**15
_SKIP = "skip such rows with --skip-invalid (skip_invalid=True)"
_PERCENT = "add --percent (percent=True)"
_SHORTER = "Round the forecasts to a few decimals, or score the record in parts."
_ONE_CLASS = "Only one class occurs. If the other is written as a missing value, such as NA or -, rename it."


class Options(NamedTuple):
    """How to read a row. Its cells are the forecast, the outcome, any predicted label, and any weight."""

    percent: bool
    skip_invalid: bool
    positive: str | None
    top_label: bool
    weighted: bool


class Record(NamedTuple):
    """What there is to score, and what was left out or repaired on the way. `event` is what was forecast."""

    levels: Levels
    skipped: int
    notes: list[str]
    event: str


class RecordBuilder:
    """Collects rows of text. `unit` is what a row's number counts in messages, such as "Line"."""

    def __init__(self, unit: str, options: Options, separator: str = ",") -> None:
        self._unit = unit
        self._percent, self._skip_invalid, positive, self._top_label, weighted = options
        self._positive = positive and positive.strip()
        if positive is not None and self._top_label:
            raise InputError(
                "Give --positive (positive=) if the forecasts are the probabilities of one class, or "
                "--predicted (predicted=) if they are those of the predicted labels, but not both."
            )
        self._missing_labels = MISSING
        if self._positive is not None or self._top_label:
            self._missing_labels = MISSING - outcome_labels.MARKS_OR_NAMES - {
                (self._positive or "").lower()
            } | {""}
        self._budget = Budget.of()
        self._numerators: list[int] = []
        self._denominators: list[int] = []
        self._weights = Weights(unit, separator) if weighted else None
        # A row's label is kept as the place of the first row that has it.
        self._labels = array("Q")
        self._first_places: dict[tuple[str, str], int] = {}
        # Rows that were read before, which saves most of the time where forecasts repeat.
        self._known: dict[tuple[str, ...], tuple[int, int, int]] = {}
        self._written_as_fractions: set[Ratio] = set()
        self._missing = self._missing_outcomes = self._invalid = self._like_percentages = 0
        self._first_fault: tuple[int, str] | None = None
        # What shows whether a bare 1 means 100% or 1%.
        self._has_percent_sign = self._has_bare_fraction = False
        self._bare_one_at: int | None = None

    def add(self, place: int, cells: tuple[str, ...], summary: str = "") -> None:
        """`summary` is the row's label, if that says that it sums up the others."""
        if row := (not summary and self._known.get(cells)) or self._read(place, cells, summary):
            self._numerators.append(row[0])
            self._denominators.append(row[1])
            self._labels.append(row[2])
            if not len(self._labels) % _ROWS_BETWEEN_CHECKS:
                self._budget.check("Reading this record", "Score it in parts.")

    def _read(self, place: int, cells: tuple[str, ...], summary: str) -> tuple[int, int, int] | None:
        """The forecast's numerator and denominator, and the label; or None for a row that is skipped."""
        forecast, outcome, predicted = cells[0].strip(), cells[1].strip(), ""
        missing = forecast.lower() in MISSING or outcome.lower() in self._missing_labels
        if self._top_label:
            predicted = cells[2].strip()
            missing = missing or predicted.lower() in self._missing_labels
        if missing:
            self._missing += 1
            if outcome.lower() in self._missing_labels and forecast.lower() not in MISSING:
                self._missing_outcomes += 1
            return None
        if summary:
            fault = f"{self._unit} {place}: the row {summary!r} seems to sum up the others."
            self._reject(place, fault, "Delete it, or rename it if it is a forecast")
            return None
        ratio = read_ratio(forecast, self._percent)
        if ratio is None or not (0 <= ratio[0] <= ratio[1] or _can_be_clipped(*ratio)):
            self._reject_forecast(place, forecast, ratio)
            return None
        if self._weights and not self._weights.add(place, weight := cells[-1].strip(), forecast):
            fault = (
                f"{self._unit} {place}: the weight {reprlib.repr(weight)} is not a finite number from 0 up."
            )
            self._reject(place, fault, "Write it as 2, 0.5 or 1/3")
            return None
        numerator, denominator = ratio
        if forecast[-1] == "%":
            self._has_percent_sign = True
        elif 0 < numerator < denominator:
            self._has_bare_fraction = True
        elif numerator > 0 and self._bare_one_at is None:
            self._bare_one_at = place
        if "/" in forecast:
            self._written_as_fractions.add(ratio)
        row = numerator, denominator, self._first_places.setdefault((outcome, predicted), place)
        if not self._weights and len(self._known) < _MOST_KNOWN_ROWS:
            self._known[cells] = row
        return row

    def finish(self, *, single: bool = False) -> Record:
        """Settle what depends on all the rows. `single` says that the forecasts were float32."""
        self._require_clear_unit()
        outcomes, label_notes = self._outcomes()
        kept = [outcome <= 1 for outcome in outcomes]
        if not any(kept):
            notes = self._skip_notes()
            raise InputError(
                " ".join(["There is no row to score.", *notes, "Give a forecast with its outcome."])
            )
        weights, unit = self._weights.whole(kept) if self._weights else (None, None)
        denominators = set(self._denominators)
        scale = common_scale(denominators, len(kept), _SHORTER)
        factors = {denominator: scale // denominator for denominator in denominators}
        ratios = compress(zip(self._numerators, self._denominators, strict=True), kept)
        points = (numerator * factors[denominator] for numerator, denominator in ratios)
        levels = sum_rows(scale, points, bytes(compress(outcomes, kept)), weights, unit)
        levels, clipped = rounding_noise.clip(levels)
        fixed = {numerator * factors[denominator] for numerator, denominator in self._written_as_fractions}
        levels, merged = rounding_noise.merge_close(levels._replace(fixed=fixed), single)
        weightless = weights.count(0) if weights else 0
        counts = {
            "Rows skipped for a weight of 0": weightless,
            "Forecasts just outside [0, 1] that were clipped": clipped,
            "Forecasts merged with one that differs only in a float's last digits": merged,
        }
        notes = [*self._skip_notes(), *(f"{what}: {rows:,}." for what, rows in counts.items() if rows)]
        event = "outcome 1" if self._positive is None else "the positive class"
        skipped = self._missing + self._invalid + weightless
        return Record(levels, skipped, [*notes, *label_notes], "a right label" if self._top_label else event)

    def _outcomes(self) -> tuple[bytes, Sequence[str]]:
        """Each row's outcome, as `outcome_labels` gives it, and notes on the labels."""
        rows = Counter(self._labels)
        labels = [
            outcome_labels.Label(*texts, place, rows[place]) for texts, place in self._first_places.items()
        ]
        if not labels:
            return b"", ()
        if self._top_label:
            found = outcome_labels.top_label_outcomes(labels, self._unit)
        elif self._positive is None:
            found = outcome_labels.binary_outcomes(labels, self._unit)
        else:
            found = outcome_labels.named_outcomes(labels, self._unit, self._positive)
        by_place = {label.place: value for label, value in zip(labels, found.values, strict=True)}
        outcomes = bytes(map(by_place.__getitem__, self._labels))
        self._missing += outcomes.count(outcome_labels.ABSENT)
        if found.fault:
            place = labels[found.values.index(outcome_labels.INVALID)].place
            self._reject(place, found.fault, found.remedy, outcomes.count(outcome_labels.INVALID))
        if self._missing_outcomes and not self._top_label and len({0, 1} & set(found.values)) == 1:
            if self._missing_outcomes > 1:
                raise InputError(
                    f"Only one class occurs, and {self._missing_outcomes:,} outcomes are missing. If those "
                    "are the other class, write it out, as 0 or no. If they are unknown, delete their rows."
                )
            return outcomes, [*found.notes, _ONE_CLASS]
        return outcomes, found.notes

    def _skip_notes(self) -> list[str]:
        notes = [f"Rows skipped for a missing value: {self._missing:,}."] if self._missing else []
        if self._first_fault:
            notes.append(f"Rows skipped as invalid: {self._invalid:,}. The first: {self._first_fault[1]}")
        return notes

    def _reject_forecast(self, place: int, forecast: str, ratio: Ratio | None) -> None:
        bare = forecast[-1] != "%" and not self._percent
        like_percentage = bare and ratio is not None and 0 < ratio[0] <= 100 * ratio[1]
        self._like_percentages += like_percentage
        self._reject(
            place,
            f"{self._unit} {place}: the forecast {reprlib.repr(forecast)} is not a probability.",
            f"If the forecasts are percentages, {_PERCENT}"
            if like_percentage
            else "Write it as 0.3, 3/10 or 30%",
        )

    def _reject(self, place: int, fault: str, remedy: str, rows: int = 1) -> None:
        if not self._skip_invalid:
            raise InputError(f"{fault} {remedy}; or {_SKIP}.")
        self._invalid += rows
        if self._first_fault is None or place < self._first_fault[0]:
            self._first_fault = place, fault

    def _require_clear_unit(self) -> None:
        # Skipping would keep only the forecasts of 1% or less, and read them a hundred times too large.
        if self._like_percentages > max(2, len(self._numerators) - self._numerators.count(0)):
            raise InputError(
                f"Most forecasts lie between 1 and 100, so they seem to be percentages: {_PERCENT}."
            )
        only_signs = self._has_percent_sign and not self._has_bare_fraction and not self._percent
        if only_signs and self._bare_one_at is not None:
            raise InputError(
                f"{self._unit} {self._bare_one_at}: among percentages, the forecast 1 may mean 1% or 100%. "
                f"Write its % sign; or, if every forecast is a percentage, {_PERCENT}."
            )


def _can_be_clipped(numerator: int, denominator: int) -> bool:
    return max(-numerator, numerator - denominator) * rounding_noise.CLIPPED_PARTS <= denominator
