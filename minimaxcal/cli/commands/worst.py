from decimal import ROUND_CEILING
from pathlib import Path
from typing import Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import game_heading, print_json, print_table, showing_progress, strategy_heading
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import decimal_text, float_above
from minimaxcal.files.writing import require_writable

# Without --max-seconds, the bad line waits no longer than this for the game to be solved.
_SOLVING_SECONDS = 60


def command(
    forecaster: Annotated[str, typer.Argument(help="A forecaster's name, as `compare` lists it.")],
    chosen: options.Game,
    tuning: options.Tuning,
    method: Annotated[
        str, typer.Option(help="auto, or one of: fractions, general, lattice, outcomes, sequences, search.")
    ] = "auto",
    exact: options.Exact = False,
    tolerance: options.Tolerance = None,
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    line: Annotated[
        bool, typer.Option("--line", help="Show the most likely bad line, and what each round gives away.")
    ] = False,
    certificate: Annotated[
        Path | None,
        typer.Option(help="Write the forecaster and its bounds to this file, for `minimaxcal check`."),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Find one forecaster's worst case over all adversaries."""
    from minimaxcal.result import describe

    game = chosen.build()
    choices = options.given(**vars(tuning))
    if certificate:
        from minimaxcal.evidence.certificate_files import CERTIFICATE
        from minimaxcal.evidence.worst_certificates import (
            certify_worst_case,
            prove_worst_case,
            worst_case_fields,
        )

        worst_case_fields(game, forecaster)
        require_writable(certificate, CERTIFICATE, overwrite=overwrite)
    with showing_progress(), spending(max_memory, max_seconds):
        built = mc.forecaster(forecaster, game, **choices) if choices else None
        # The proof comes first, since it soon finds a forecaster that is too large for a file.
        player = built or (mc.forecaster(forecaster, game) if certificate else None)
        proof = prove_worst_case(player) if certificate and player else None
        result = mc.worst_case(game, player or forecaster, method=method, exact=exact, tolerance=tolerance)
        if certificate and proof:
            certify_worst_case(proof, result, certificate, overwrite)
        bad, caveat = _explained(result.line, max_seconds) if line else (None, "")
    guarantee = built.guarantee if built else None
    if as_json:
        promised = {} if guarantee is None else {"guarantee": float_above(guarantee)}
        history = bad and [[*context, str(forecast), outcome] for *context, forecast, outcome in bad.history]
        played = {"line": history, "gives_away": bad and bad.gives_away}
        print_json({"strategy": forecaster, **choices, **promised, **result.to_dict(), **played})
        return
    print(f"{strategy_heading(forecaster, choices)}: {game_heading(game)}")
    rows = [] if guarantee is None else [("guarantee", decimal_text(guarantee, 6, ROUND_CEILING))]
    print_table([*describe(result), *rows, *[("certificate", str(certificate))] * bool(certificate)])
    if bad:
        print(f"\n{bad}\n{caveat}")


def _explained(line: "mc.Line", max_seconds: float | None) -> tuple["mc.Line", str]:
    """The line with what each round gives away, if the game can be solved, and a sentence on that."""
    try:
        explained = line.explained(max_seconds=max_seconds or _SOLVING_SECONDS)
    except (InputError, TooLargeError) as refusal:
        return line, f"What each round gives away is left out. {refusal}"
    return explained, "gives_away is what both sides' mixes in that round add to the position's value."
