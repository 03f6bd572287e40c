"""What every kind of certificate shares: the games that it can name, and how its file is laid out."""

import json
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from minimaxcal import checker
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.quantities import size_text
from minimaxcal.core.rationals import decimal_text, interval_text
from minimaxcal.files.writing import FileKind, PathLike, replacing
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.games.grid import Grid
from minimaxcal.games.measures import MEASURES
from minimaxcal.result import Result


def _is_intact(content: bytes) -> bool:
    """The checksum covers the fields. A program that lays them out anew changes the file's ends."""
    with suppress(ValueError, RecursionError):
        if content.startswith(b'{\n"format": "%b"' % checker.FORMAT.encode()) and content.endswith(b"\n}"):
            return bool((data := json.loads(content)).get("sha256") == checker.digest(data))
    return False


CERTIFICATE = FileKind("certificate", is_intact=_is_intact)
# Weights stay below 2^53, so that every JSON reader holds them exactly.
BITS = 48
# Rounding the strategies moves no bound by as much as this.
WIDTH = Fraction(1, 10**9)
REMEDY = "Lower N or T, or leave out the certificate."


def checker_game(game: object) -> checker.Game:
    """The game as the checker plays it. One that the format cannot hold, at any size, is refused."""
    game = require_calibration(game, "A certificate")
    name, known = game.rules.measure.name, ", ".join(checker.MEASURES)
    if name not in checker.MEASURES or game.rules.measure != MEASURES[name]:
        raise InputError(
            f"A certificate holds data only, and the checker does not know the measure {name}. "
            f"Use one of {known}."
        )
    if game.adversary != "adaptive":
        raise InputError(
            "A certificate covers the adaptive adversary only. The oblivious game's bounds are proven as "
            "they are found, so leave out the certificate."
        )
    if len(game.grid) > checker.MAX_POINTS or game.rules.scale > checker.MAX_SCALE:
        raise InputError(
            f"A certificate's grid has at most {checker.MAX_POINTS} points, with a common denominator of at "
            f"most {checker.MAX_SCALE:.0e}. Use a simpler grid, or leave out the certificate."
        )
    return checker.Game(list(game.grid), game.horizon, name)


def named_game(rules: checker.Game) -> CalibrationGame:
    """The inverse of `checker_game`."""
    return CalibrationGame(Grid(rules.grid), rules.horizon, measure=rules.measure)


def require_size(size: float, job: str, remedy: str = REMEDY) -> None:
    if size > checker.MAX_BYTES:
        limit = size_text(checker.MAX_BYTES)
        raise TooLargeError(f"{job} would take about {size_text(size)}, and the limit is {limit}. {remedy}")


def contradicts(result: Result, lower: Fraction, upper: Fraction) -> bool:
    """Whether the result is some other number than the one that these bounds hold."""
    return result.upper < lower - WIDTH or upper + WIDTH < result.lower


def require_value(result: Result | None, lower: Fraction, upper: Fraction) -> None:
    """Refuse a result that is not the game's value, which lies between these bounds."""
    if result is not None and contradicts(result, lower, upper):
        raise InputError(
            f"The result is {result}, and the file would prove the game's value, which is in "
            f"{interval_text(lower, upper)}. Only what solve and worst_case return has a certificate."
        )


def dyadic(mix: Mix) -> list[int]:
    """Weights over `2^BITS`. Rounding the running sums keeps the total, and keeps zeros at zero."""
    ratios = ((total.numerator, total.denominator) for total in accumulate(mix, initial=0))
    sums = [int(((top << BITS + 1) + bottom) // (2 * bottom)) for top, bottom in ratios]
    return [after - before for before, after in pairwise(sums)]


def game_fields(
    rules: checker.Game, version: int, lower: Fraction, upper: Fraction, rounds: list[Any], **more: int
) -> dict[str, Any]:
    return {
        "format": checker.FORMAT,
        "version": version,
        "grid": [str(point) for point in rules.grid],
        "horizon": rules.horizon,
        "measure": rules.measure,
        "lower": decimal_text(lower, 15, ROUND_FLOOR),
        "upper": decimal_text(upper, 15, ROUND_CEILING),
        **more,
        "sha256": "",
        "rounds": rounds,
    }


def write_fields(data: dict[str, Any], path: PathLike, overwrite: bool) -> None:
    """One line for each field and each state. The last byte is the closing brace, so no prefix is JSON."""
    data = data | {"sha256": checker.digest(data)}
    lines = ",\n".join(f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in data.items())
    content = f"{{\n{lines}\n}}".replace("]],[", "]],\n[").encode()
    require_size(len(content), "The certificate")
    with replacing(path, CERTIFICATE, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)
