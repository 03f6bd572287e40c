import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import print_json, showing_progress
from minimaxcal.cli.pictures import require_picture, save_picture
from minimaxcal.core.errors import InputError, TooLargeError

_INTERRUPTED = 130  # what a shell reports for SIGINT


def command(
    sizes: Annotated[
        str | None, typer.Option("-N", help="Numbers of forecasts, such as 2:4 or 2,5.", show_default=False)
    ] = None,
    horizons: Annotated[
        str | None,
        typer.Option("-T", help="Numbers of rounds, such as 1:30 or 10:100:10.", show_default=False),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Save each row to this CSV file, and resume from it if it exists.")
    ] = None,
    latex: Annotated[Path | None, typer.Option(help="Write a LaTeX (booktabs) table to this file.")] = None,
    plot: options.Plot = None,
    totals: Annotated[
        bool, typer.Option("--totals", help="Tables and the plot show totals over the rounds, not means.")
    ] = False,
    log: Annotated[bool, typer.Option("--log", help="Give the plot two logarithmic axes.")] = False,
    grid: options.GridText = "midpoints",
    measure: options.Measure = "ece",
    adversary: options.AdversaryKind = "adaptive",
    groups: options.Groups = None,
    chances: options.Chances = None,
    experts: Annotated[
        str | None, typer.Option(help="Numbers of experts, such as 2:4, in place of -N.", show_default=False)
    ] = None,
    regret: options.Regret = None,
    quantity: Annotated[
        list[str] | None,
        typer.Option(
            help="value, or a forecaster's name for its worst case. Repeat it for several.",
            show_default="value",
        ),
    ] = None,
    method: options.Method = "auto",
    exact: options.Exact = False,
    tolerance: options.Tolerance = None,
    workers: Annotated[int | None, typer.Option(help="Start a local Dask cluster of this size.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="Join the Dask cluster at this address.")] = None,
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Solve every game in ranges of N and T, both ends included."""
    from minimaxcal.sweeps.running import run
    from minimaxcal.sweeps.sweep import frame, read_family, read_limits, read_request
    from minimaxcal.sweeps.tables import TableLayout, terminal_table

    if horizons is None:
        raise InputError("A sweep needs numbers of rounds: give -T, as in -T 1:30.")
    if log and not plot:
        raise InputError("--log is for the picture. Give --plot, or leave it out.")
    if totals and as_json and not (latex or plot):
        raise InputError("--totals is for tables and the picture, and --json prints means. Leave one out.")
    contexts, names = (options.read_groups(groups), options.read_chances(chances)), quantity or "value"
    family, over = read_family(sizes, horizons, grid, measure, adversary, *contexts, experts, regret, names)
    request = read_request(family, over, names, method, exact, tolerance)
    layout, limits = TableLayout.of(request, None, totals), read_limits(max_memory, max_seconds)
    require_picture(plot, out, latex, overwrite=overwrite)
    try:
        with showing_progress():
            rows = run(request, limits, out, latex, layout, overwrite, workers, scheduler)
    except KeyboardInterrupt:
        remedy = "Run the same command to resume it." if out else "With --out, a sweep can be resumed."
        print(f"The sweep was interrupted. {remedy}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        print_json(
            [
                request.arguments(row.key.point) | row.figures() | {"quantity": row.key.quantity}
                for row in rows
            ]
        )
    else:
        print(terminal_table(request, rows, totals))
    if not any(row.has_bounds for row in rows):
        raise TooLargeError("No game of this sweep has a value. Each row's note says why.")
    if plot:
        draw = partial(mc.plot_values, totals=totals, logx=log or None, logy=log)
        save_picture(plot, draw, frame(request, rows), overwrite=overwrite)
