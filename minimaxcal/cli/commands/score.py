"""`minimaxcal score`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli.options import AsJson, Overwrite, Plot
from minimaxcal.cli.output import print_json, print_table, showing_progress
from minimaxcal.cli.pictures import require_picture, save_picture

_TERMINAL_ROWS = 101  # every whole percentage
_JSON_ROWS = 10_000


def command(
    file: Annotated[
        Path,
        typer.Argument(
            help="CSV or columns between spaces, with a header line; or .json or .jsonl records.",
            show_default=False,
        ),
    ],
    forecast: Annotated[str, typer.Option(help="The column of probabilities.")] = "forecast",
    outcome: Annotated[
        str, typer.Option(help="The column of outcomes: 1 or 0, 1 or -1, yes or no, or labels.")
    ] = "outcome",
    positive: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Of two classes, the one whose probability is forecast."),
    ] = None,
    predicted: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column of predicted labels, for top-label calibration."),
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of weights.")] = None,
    bins: Annotated[
        str,
        typer.Option(
            metavar="auto|none|B",
            help="Group rows into B bins, or by forecast (none). auto bins only if forecasts rarely repeat.",
        ),
    ] = "auto",
    binning: Annotated[
        str, typer.Option(metavar="width|mass", help="Bins of equal width, or of equal mass.")
    ] = "width",
    percent: Annotated[bool, typer.Option("--percent", help="The forecasts run from 0 to 100.")] = False,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Skip rows such as a forecast of 30 or an outcome of 0.5.")
    ] = False,
    encoding: Annotated[
        str, typer.Option(help="The file's encoding, such as cp1252 or utf-16.")
    ] = "utf-8-sig",
    full_table: Annotated[
        bool, typer.Option("--full-table", help="Print the per-forecast table however long it is.")
    ] = False,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Score a record of real forecasts: calibration errors, and the Brier score with its parts."""
    from minimaxcal.records.binning import read_bins
    from minimaxcal.records.record import Options
    from minimaxcal.records.record_files import read_file
    from minimaxcal.records.scoring import score_record

    require_picture(plot, file, overwrite=overwrite)
    number = int(bins) if re.fullmatch(r"[-+]?\d{1,99}", bins) else bins
    chosen = read_bins(None if bins.lower() == "none" else number, binning)
    names = [name for name in (forecast, outcome, predicted, weight) if name is not None]
    options = Options(percent, skip_invalid, positive, predicted is not None, weight is not None)
    with showing_progress():
        result, warning = score_record(read_file(file, names, encoding, options), chosen)
    if warning:
        print(f"Warning: {warning}", file=sys.stderr)
    _print(result, [note for note in result.notes if note != warning], full_table, as_json)
    if plot:
        save_picture(plot, mc.plot_reliability, result, overwrite=overwrite)


def _print(result: "mc.Score", notes: list[str], full_table: bool, as_json: bool) -> None:
    from minimaxcal.records.scoring import figure_lines, grouping, levels_of

    levels = levels_of(result)
    length = len(levels.points)
    shown = full_table or length <= (_JSON_ROWS if as_json else _TERMINAL_ROWS)
    columns = levels.columns() if shown else {}
    rows = list(zip(*columns.values(), strict=True))
    if as_json:
        table = [dict(zip(columns, row, strict=True)) for row in rows] if shown else None
        print_json(result.to_dict() | {"table": table})
        return
    heading = f"Rows: {result.rows:,} used, {result.skipped:,} skipped"
    if result.weight is not None:
        heading += f"; total weight {float(result.weight):,.12g}"
    print(f"{heading}; {'' if result.bins else 'grouped '}{grouping(result)}", *notes, "", sep="\n")
    print_table(figure_lines(result), ("figure", "value", "exact"))
    print()
    if shown:
        print_table(([f"{x:.6f}" if isinstance(x, float) else x for x in row] for row in rows), list(columns))
    else:
        print(f"The per-forecast table has {length:,} rows. Add --full-table to print it.")
