from fractions import Fraction
from typing import Annotated

import typer

from minimaxcal.cli import options
from minimaxcal.cli.output import print_json, print_table


def command(
    sizes: Annotated[str | None, typer.Option("-N", help="Such as 3 or 2:4. Default: all.")] = None,
    horizons: Annotated[str | None, typer.Option("-T", help="Such as 27 or 1:30. Default: all.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Look up the shipped table of values: ECE on the midpoint grid."""
    from minimaxcal.result import proven
    from minimaxcal.sweeps.known_values import QUANTITIES, known_values

    records = known_values(sizes, horizons).loc[:, :"value"].to_dict("records")
    if as_json:
        print_json(records)
        return
    cells = {
        (row["N"], row["T"], row["quantity"]): proven(Fraction(row["lower"]), Fraction(row["upper"]), "table")
        for row in records
    }
    games = sorted({key[:2] for key in cells})
    rows = ([*game, *(cells.get((*game, name), "") for name in QUANTITIES)] for game in games)
    print_table(rows, ("N", "T", *QUANTITIES))
