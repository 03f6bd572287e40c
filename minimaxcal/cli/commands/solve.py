"""`minimaxcal solve`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import game_heading, print_json, print_table, showing_progress
from minimaxcal.core.budget import spending, starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.files.writing import require_distinct, require_writable


def command(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A Gambit .efg or .nfg file, or a matrix in CSV, in place of -N and -T.", show_default=False
        ),
    ] = None,
    names: Annotated[
        str | None,
        typer.Option(metavar="rows|columns|both|none", help="What a CSV matrix has names for."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The file's encoding, if not UTF-8: cp1252, utf-16.")
    ] = None,
    *,
    chosen: options.Game,
    method: options.Method = "auto",
    exact: options.Exact = False,
    tolerance: options.Tolerance = None,
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    checkpoint: options.Checkpoint = None,
    certificate: Annotated[
        Path | None, typer.Option(help="Write a proof of the bounds to this file, for `minimaxcal check`.")
    ] = None,
    strategies: Annotated[Path | None, typer.Option(help="Write both strategies to this CSV file.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Find the minimax value of a calibration game, a game of experts or a game file, with proven bounds."""
    from minimaxcal.result import describe, proven
    from minimaxcal.trees.formats.strategy_tables import (
        STRATEGIES,
        choices,
        may_fit_screen,
        screen_table,
        write_strategies,
    )

    if file and chosen != options.Game():
        raise InputError("A game file is a whole game. Give either the file, or -N, -T and the game options.")
    if names and not file:
        raise InputError("--names is for a matrix in a CSV file. Give the file, or leave it out.")
    if encoding and not file:
        raise InputError("--encoding is for a game file. Give the file, or leave it out.")
    if certificate and checkpoint:
        raise InputError(
            "A certificate is made in one go, so --checkpoint could not save that work. Give only one of "
            "--certificate and --checkpoint."
        )
    require_distinct(file, strategies, certificate, checkpoint)
    if strategies:
        require_writable(strategies, STRATEGIES, overwrite=overwrite)
        if strategies.suffix.lower() != ".csv":
            raise InputError(f"The strategies are written as CSV. End the name {strategies} in .csv.")
    # Loading the solvers is start-up, so it comes before the limits start to count.
    solve = mc.solve
    with spending(max_memory, max_seconds), showing_progress():
        game = mc.read_game(file, names, encoding=encoding or "utf-8") if file else chosen.build()
        if certificate:
            with starting_up():
                from minimaxcal.evidence.certificate_files import CERTIFICATE
                from minimaxcal.evidence.certificates import needs_law

            needs_law(game, tolerance)
            require_writable(certificate, CERTIFICATE, overwrite=overwrite)
        if strategies and not isinstance(game, mc.Tree):
            from minimaxcal.play.strategy_files import repeated_choices, require_listable

            require_listable(game, by_state=game.adversary == "adaptive" and method != "lp")
        result = solve(game, method=method, exact=exact, tolerance=tolerance, checkpoint=checkpoint)
        shown = result
        if certificate and not isinstance(game, mc.Tree):
            proof = mc.write_certificate(
                game, certificate, result=result, tolerance=tolerance, overwrite=overwrite
            )
            if isinstance(proof, mc.Law):  # what is printed beside a certificate is what it proves
                note = (
                    f"The states are too many, so the certificate is a law. Check it with -T {game.horizon}."
                )
                shown = proven(*proof.bounds(game.horizon), "law", notes=[note], exact=False)
        if isinstance(game, mc.Tree) and (strategies or as_json or may_fit_screen(game)):
            shown = replace(result, notes=result.notes + cast(mc.TreeStrategy, result.strategies[0]).notes)
        written = {"certificate": certificate, "strategies": strategies}
        lines = describe(shown) + [(name, str(path)) for name, path in written.items() if path]
        details: dict[str, object] = {**shown.to_dict()} if as_json else {}
        table = None
        if strategies:
            rows = choices(game, result) if isinstance(game, mc.Tree) else repeated_choices(result)
            write_strategies(rows, strategies, overwrite=overwrite)
        if isinstance(game, mc.Tree):
            from minimaxcal.trees.formats.matrix_files import what_was_read

            lines.append(("read", read := what_was_read(game)))
            details["read"] = read
            if as_json:
                details["strategies"] = [choice._asdict() for choice in choices(game, result)]
            elif not (table := screen_table(game, result)) and not strategies:
                lines.append(("strategies", "too long for the screen; write them with --strategies FILE.csv"))
    if as_json:
        print_json(details)
        return
    print(f"{file}, value to player 1" if isinstance(game, mc.Tree) else game_heading(game))
    print_table(lines)
    if table:
        print()
        print_table(table[1:], table[0])
