import sys
from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import print_json, showing_progress
from minimaxcal.core.errors import InputError

_STATUSES = {True: 0, False: 1, None: 3}


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID",
            help="Any of table-1, table-2, theorem-2.1, theorem-2.2, theorem-2.3, minimax, claim-2.4, "
            "claim-2.5, claim-2.6, algorithm-1, remark-1, claim-1, claim-2, concentration, rate. "
            "Default: all.",
            show_default=False,
        ),
    ] = None,
    size: options.Size = None,
    horizon: options.Horizon = None,
    grid: Annotated[
        str | None, typer.Option(help="A grid's name or points. Default: those of each statement.")
    ] = None,
    max_memory: options.MaxMemory = None,
    max_seconds: Annotated[
        float | None, typer.Option(help="Time limit for the whole command. Default: 120 for each check.")
    ] = None,
    lean: Annotated[
        Path | None,
        typer.Option(help="Instead, write a Lean proof of theorem 2.2 and of the law, for every N and T."),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Check the lectures' statements by machine. Exit status 1: one fails; 3: one is undecided."""
    if lean is not None:
        if ids or (size, horizon, grid) != (None, None, None):
            raise InputError(
                "--lean writes one proof, for midpoints and every N and T. Leave out ID, -N, -T and --grid."
            )
        mc.write_lean_law(lean, overwrite=overwrite)
        if as_json:
            print_json({"file": str(lean), "theorems": ["haghtalab", "law"]})
        else:
            print(f"Wrote {lean}: theorems haghtalab and law, not yet checked. Run Lean 4.33 on it.")
            print("They rest on Lean's kernel and its three standard axioms alone.")
        return
    with showing_progress():
        checks = mc.verify(ids, N=size, T=horizon, grid=grid, max_memory=max_memory, max_seconds=max_seconds)
    if as_json:
        print_json([check.to_dict() for check in checks])
        for name, reason in checks.skipped.items():
            print(f"{name} was not checked: {reason}.", file=sys.stderr)
    else:
        print(checks)
    raise typer.Exit(_STATUSES[checks.holds])
