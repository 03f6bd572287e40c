"""`score`, and the `Score` that it returns."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.rationals import decimal_text, short_fraction_text, to_fraction
from minimaxcal.core.tables import html_table
from minimaxcal.records.binning import Bins, binned, read_bins, repeat_rarely
from minimaxcal.records.ece_by_chance import ece_if_calibrated
from minimaxcal.records.levels import Levels
from minimaxcal.records.measuring import compute_figures, sparsity_warning
from minimaxcal.records.record import Options, Record
from minimaxcal.records.record_arrays import cell_text, read_sequences


@dataclass(frozen=True, repr=False)
class Score:
    """How well a record of forecasts is calibrated, from `score`. Its figures are exact fractions.

    Attributes
    ----------
    rows, skipped : int
        How many rows were used, and how many left out.
    weight : Fraction or None
        The total weight of the rows used, if they have weights.
    bins : int or None
        The number of bins that was used, or None if rows were grouped by forecast.
    binning : {"width", "mass"} or None
        How the bins were cut.
    ece, max, step, cutoff, smooth, k2, v_calibration, two_bin : Fraction
        The calibration measures. With bins, each forecast counts as its bin's mean forecast.
    brier : Fraction
        The mean squared error of the forecasts, without bins. It equals
        ``reliability - resolution + uncertainty + within_bins``; the last term is 0 without bins.
    notes : tuple of str
        What a reader should know before citing it.
    event : str
        What was forecast, in words: outcome 1, the positive class, or a right label.
    """

    _levels: Levels = field(compare=False)
    _unbinned: Levels = field(compare=False)
    # Under names such as `two-bin`. They are read as attributes, so a new measure needs no line here.
    _figures: dict[str, Fraction | float] = field(hash=False)
    rows: int
    skipped: int
    weight: Fraction | None
    bins: int | None
    binning: str | None
    notes: tuple[str, ...]
    event: str = field(compare=False)

    def __getattr__(self, attribute: str) -> Any:
        for name, value in vars(self).get("_figures", {}).items():
            if name.replace("-", "_") == attribute:
                return value
        raise AttributeError(f"'Score' object has no attribute {attribute!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name.replace("-", "_") for name in self._figures)]

    @cached_property
    def ece_if_calibrated(self) -> Fraction | float:
        """The expected `ece`, on the same groups, if each outcome had the chance that was forecast.

        For up to 500 rows without weights it is an exact `Fraction`. A `float` is an estimate.
        """
        return ece_if_calibrated(self._unbinned, self._levels)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A frame with a row for each forecast or bin in use: its `count`, `ones`, `frequency` and `bias`.

        The columns `exact_forecast` and `exact_bias` hold Fractions. With bins, `bin` counts from 0. With
        weights, `weight` is their total, `count` and `ones` still count rows, and the rest is weighted.
        """
        levels = self._levels
        bias_unit = mpq(levels.unit or 1) / levels.scale
        return pd.DataFrame(levels.columns()).assign(
            exact_forecast=[to_fraction(mpq(point, levels.scale)) for point in levels.points],
            exact_bias=[to_fraction(bias * bias_unit) for bias in levels.biases()],
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as floats, as `--json` prints them, under keys such as `two-bin`."""
        return {
            "rows": self.rows,
            "skipped": self.skipped,
            "weight": None if self.weight is None else float(self.weight),
            "bins": self.bins,
            "binning": self.binning,
            **{name: float(value) for name, value in self._figures.items()},
            "ece_if_calibrated": float(self.ece_if_calibrated),
            "ece_if_calibrated_is_estimate": isinstance(self.ece_if_calibrated, float),
            "notes": [*self.notes],
        }

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={float(getattr(self, name)):.6f}" for name in ("ece", "k2", "brier"))
        bins = f"bins={self.bins}, " if self.bins else ""
        return f"Score(rows={self.rows}, skipped={self.skipped}, {bins}{figures})"

    def _repr_html_(self) -> str:
        counts = [("rows", self.rows, ""), ("skipped", self.skipped, ""), ("grouping", grouping(self), "")]
        return html_table([*counts, *figure_lines(self), *(("note", note, "") for note in self.notes)])


def score(
    forecasts: Iterable[Any],
    outcomes: Iterable[Any],
    bins: int | str | None = "auto",
    binning: str = "width",
    weights: Iterable[Any] | None = None,
    positive: object = None,
    predicted: Iterable[Any] | None = None,
    *,
    percent: bool = False,
    skip_invalid: bool = False,
) -> Score:
    """Score a record of probability forecasts against what happened.

    Parameters
    ----------
    forecasts : list, array or Series
        Probabilities. The float 0.1 means 1/10, and ``1 / 3`` a third. Those within 1e-4 outside [0, 1] are
        clipped, and those that differ only in a float's last digits are merged; a note counts each repair.
        Here and below, an array or a frame of shape (n, 1) is a column too.
    outcomes : list, array or Series
        0 or 1, -1 or 1, or booleans; any labels with `positive` or `predicted`. A row with None, NaN or
        ``pd.NA`` for its forecast or a label is skipped and counted.
    bins : "auto", int or None
        Group the rows into this many bins, and take each bin's mean forecast. None groups them by forecast.
        So does "auto", unless forecasts repeat too rarely: it then takes ten bins, and a note says so.
    binning : {"width", "mass"}
        The bins [k/B, (k+1)/B), the last one closed; or bins between quantiles of the forecasts, which hold
        about equal weights and never split equal forecasts.
    weights : list, array or Series, optional
        Finite numbers from 0 up. Only their proportions matter.
    positive : label, optional
        Of two classes, the one whose probability is forecast.
    predicted : list, array or Series, optional
        Predicted labels, of any number of classes. Each forecast is then the confidence in its label, and
        the event is that the label equals the outcome.
    percent : bool
        The forecasts run from 0 to 100.
    skip_invalid : bool
        Skip and count rows such as a forecast of 30 or an outcome of 0.5, which are otherwise refused.

    Returns
    -------
    Score
        The calibration measures and the parts of the Brier score as fractions, and the per-forecast table.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> print(mc.score([0.8, 1.0], [1, 0], bins=2).ece)
    2/5
    >>> mc.score([0.8, 0.8], ["spam", "ham"], weights=[3, 1], positive="spam").ece
    Fraction(1, 20)
    """
    chosen = read_bins(bins, binning)
    optional = {"predicted labels": predicted, "weights": weights}
    columns = {"forecasts": forecasts, "outcomes": outcomes}
    columns |= {name: values for name, values in optional.items() if values is not None}
    label = None if positive is None else cell_text(positive)
    options = Options(percent, skip_invalid, label, predicted is not None, weights is not None)
    result, warning = score_record(read_sequences(columns, options), chosen)
    if warning:
        warnings.warn(warning, stacklevel=2)
    return result


def score_record(record: Record, bins: Bins | None) -> tuple[Score, str | None]:
    """The score, and the one of its notes that is a warning, if any."""
    given, notes = record.levels, list(record.notes)
    if bins and bins.automatic:
        if repeat_rarely(given):
            notes.append(
                f"Forecasts repeat too rarely to be grouped by value ({len(given.points):,} values in "
                f"{sum(given.counts):,} rows), so they were binned. --bins (bins=) chooses otherwise."
            )
        else:
            bins = None
    levels = binned(given, bins) if bins else given
    if bins and bins.binning == "mass" and len(levels.points) < bins.number:
        notes.append(
            f"Bins in use, as equal forecasts stay together: {len(levels.points):,} of {bins.number:,}."
        )
    if warning := sparsity_warning(levels):
        notes.append(warning)
    result = Score(
        levels,
        given,
        compute_figures(given, levels),
        rows=sum(levels.counts),
        skipped=record.skipped,
        weight=levels.unit and levels.unit * int(sum(levels.weights)),
        bins=bins.number if bins else None,
        binning=bins.binning if bins else None,
        notes=tuple(notes),
        event=record.event,
    )
    return result, warning


def levels_of(result: Score) -> Levels:
    """The sums behind a score's table, for those who print or draw it without pandas."""
    return result._levels


def grouping(result: Score) -> str:
    if result.bins is None:
        return "by forecast"
    return f"{result.bins:,} bins{' of equal mass' if result.binning == 'mass' else ''}"


def figure_lines(result: Score) -> list[tuple[str, str, str]]:
    """The name, the decimal and the fraction of each figure."""
    figures = {"ece": result.ece, "ece_if_calibrated": result.ece_if_calibrated} | result._figures
    return [
        (name, f"{value:.3g}", "(an estimate)")
        if isinstance(value, float)
        else (name, decimal_text(value), short_fraction_text(value))
        for name, value in figures.items()
        if result.bins or name != "within_bins"
    ]
