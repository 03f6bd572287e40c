from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import print_json, print_table, showing_progress
from minimaxcal.cli.pictures import require_picture, save_picture
from minimaxcal.core.budget import spending
from minimaxcal.files.writing import require_distinct


def command(
    size: options.Size = None,
    grid: options.GridText = "midpoints",
    quantity: Annotated[str, typer.Option(help="value, or round-to-nearest.")] = "value",
    gap: Annotated[
        float | None,
        typer.Option(help="Work until the two constants are this near, or the limits are reached."),
    ] = None,
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    checkpoint: options.Checkpoint = None,
    certificate: Annotated[
        Path | None, typer.Option(help="Write the law's tables to this file, for `minimaxcal check`.")
    ] = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Bound the ECE value at every horizon: radius + constant_lower/T <= V <= rate + constant/T."""
    from minimaxcal.files.checkpoints import checkpointing
    from minimaxcal.games.grid import read_grid
    from minimaxcal.solvers.limit import SYMBOLS, describe_law, law_heading, law_job, limit

    points = read_grid(grid, size)
    require_picture(plot, certificate, overwrite=overwrite)
    require_distinct(certificate, plot, checkpoint)
    with showing_progress(), spending(max_memory, max_seconds):
        if certificate:
            from minimaxcal.evidence.law_certificates import certify_law

            with checkpointing(checkpoint, lambda: law_job(points, quantity, gap, "certificate")):
                law = certify_law(points, quantity, certificate, gap=gap, overwrite=overwrite)
        else:
            law = limit(points, quantity, gap=gap, checkpoint=checkpoint)
        if plot:
            laws = [law if name == quantity else limit(points, name) for name in SYMBOLS]
            save_picture(plot, mc.plot_limit, laws, overwrite=overwrite)
    if as_json:
        print_json(law.to_dict())
        return
    print(f"{law_heading(law)}\n{law}")
    files = [(label, str(path)) for label, path in (("certificate", certificate), ("plot", plot)) if path]
    print_table(describe_law(law) + files)
