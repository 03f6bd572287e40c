from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import game_heading, print_json, showing_progress
from minimaxcal.cli.pictures import require_picture, save_picture
from minimaxcal.files.writing import require_writable


def command(
    chosen: options.Game,
    forecasters: Annotated[
        list[str] | None,
        typer.Option("--forecaster", help="Show only this forecaster beside the optimum. Repeat for more."),
    ] = None,
    tolerance: options.Tolerance = None,
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    latex: Annotated[Path | None, typer.Option(help="Write a LaTeX (booktabs) table to this file.")] = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Set each forecaster's worst case beside the minimax value."""
    from minimaxcal.files.latex import LATEX
    from minimaxcal.solvers.comparison import records_of

    game = chosen.build()
    require_writable(latex, LATEX, overwrite=overwrite)
    require_picture(plot, latex, overwrite=overwrite)
    with showing_progress():
        comparison = mc.compare(
            game, forecasters or None, tolerance=tolerance, max_memory=max_memory, max_seconds=max_seconds
        )
    if as_json:
        print_json(records_of(comparison))
    else:
        print(f"{game_heading(game)}\n\n{comparison}")
    if latex:
        comparison.to_latex(latex, overwrite=overwrite)
    if plot:
        save_picture(plot, mc.plot_comparison, comparison, overwrite=overwrite)
