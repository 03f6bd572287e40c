from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import game_heading, print_json, print_table, showing_progress
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_count


def command(
    file: Annotated[Path, typer.Argument(help="A file that --certificate wrote.", show_default=False)],
    horizon: Annotated[
        int | None,
        typer.Option("-T", help="For a law: give its bounds at this number of rounds.", show_default=False),
    ] = None,
    lean: Annotated[
        Path | None,
        typer.Option(help="For a value under ECE: also write a file that Lean checks.", show_default=False),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Prove a certificate's bounds again, in integer arithmetic."""
    from minimaxcal.result import describe, proven
    from minimaxcal.solvers.limit import describe_law, law_heading

    if horizon is not None:
        read_count(horizon, "T, the number of rounds,")
        if lean:
            raise InputError("--lean is for the certificate of one game, which names its T. Leave out -T.")
    try:
        with showing_progress():
            proof = (
                mc.write_lean_value(file, lean, overwrite=overwrite) if lean else mc.read_certificate(file)
            )
    except mc.CertificateError as fault:
        if as_json:
            unproven = dict.fromkeys(("value", "lower", "upper", "exact"))
            print_json({"holds": False, **unproven, "method": "certificate", "notes": [str(fault)]})
        else:
            print(fault)
        raise typer.Exit(1) from None
    if not isinstance(proof, mc.Law):
        result, game = proof, proof.forecaster.game
        quantity = "worst-case" if isinstance(proof, mc.WorstCase) else "value"
        if horizon not in (None, game.horizon):
            raise InputError(f"This certificate is about T = {game.horizon} alone. Leave out -T.")
    elif horizon:
        result = proven(*proof.bounds(horizon), "certificate", exact=False)
        game, quantity = mc.CalibrationGame(proof.grid, horizon), proof.quantity
    else:
        if as_json:
            print_json({"holds": True, **proof.to_dict()})
        else:
            print(f"The certificate holds for {law_heading(proof)}\n{proof}")
            print_table(describe_law(proof))
        return
    if as_json:
        grid = (rules := game.rules.running_sum) and rules.grid
        described = {"N": grid and len(grid), "T": game.horizon, "grid": grid and list(map(str, grid))}
        measure = rules and rules.measure.name
        print_json({"holds": True, **result.to_dict(), **described, "measure": measure, "quantity": quantity})
    else:
        subject = "" if quantity == "value" else f", quantity {quantity}"
        print(f"The certificate holds for {game_heading(game)}{subject}")
        print_table(describe(result))
