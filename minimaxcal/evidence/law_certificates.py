"""A law's certificate: tables small enough for `minimaxcal.checker` to prove the law again."""

import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from minimaxcal import checker
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, SolverError, TooLargeError
from minimaxcal.core.progress import watched_task
from minimaxcal.core.rationals import decimal_text, interval_text, nearest_float
from minimaxcal.evidence.certificate_files import CERTIFICATE, require_value, write_fields
from minimaxcal.files.writing import PathLike, require_writable
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid
from minimaxcal.induction.laws.ceilings import Ceiling, UpperConstants
from minimaxcal.induction.laws.floors import Floor, LowerConstants
from minimaxcal.induction.laws.sharpening import Filter, Sharpening
from minimaxcal.induction.laws.table_sizing import Design
from minimaxcal.result import Result
from minimaxcal.solvers.limit import Law, sharpened

_JOB = "A law's certificate"
_REMEDY = "Allow more memory and time, use a smaller grid, or leave out the certificate."
# The checker may spend this long on each side of the law.
_SIDE_SECONDS = 8
_WORK_PER_SECOND = 1e7
_BYTES_PER_ENTRY = 150
_FILE_UNITS = 2**checker.LAW_BITS


def is_certifiable(grid: Grid) -> bool:
    return len(grid) <= checker.MAX_POINTS and all(d.denominator <= checker.MAX_DENOMINATOR for d in grid)


def within_work(seconds: float, budget: Budget) -> Filter:
    """Allows the designs that the checker proves in about `seconds`, and within the budget's memory."""

    def checkable(design: Design) -> bool:
        blocks = zip(design.blocks, design.rounds, strict=True)
        work = sum(checker.law_work(list(block.shape), rounds + 1) for block, rounds in blocks)
        entries = sum(block.cells * (len(block.axes) + 2) for block in design.blocks)
        return work <= _WORK_PER_SECOND * seconds and entries * _BYTES_PER_ENTRY <= budget.memory

    return checkable


def certify_law(grid: Grid, quantity: str, path: PathLike, *, gap: float | None, overwrite: bool) -> Law:
    """Find a law that the checker can prove, prove it, write it, and return it. It spends the open budget."""
    require_writable(path, CERTIFICATE, overwrite=overwrite)
    return _written(*_proved(grid, quantity, gap), path, overwrite)


def certify_bracket(
    game: CalibrationGame, result: Result | None, tolerance: float, path: PathLike, overwrite: bool
) -> Law:
    """As `certify_law`, for a law whose bounds on this game's value are at most `tolerance` apart."""
    gap = tolerance * min(game.horizon, 10**100)
    rules, constants = _proved(game.grid, "value", gap, game.horizon)
    lower, upper = checker.law_bounds(rules.radius, constants, game.horizon)
    require_value(result, lower, upper)
    if result is not None and result.forecaster.name != "optimal":
        raise InputError("A law bounds the game's value, and this result is not what solve returned.")
    if upper - lower > tolerance:
        # Two digits, rounded up, so that the remedy works as it is printed.
        enough = Context(prec=2, rounding=ROUND_CEILING).create_decimal(nearest_float(upper - lower) * 1.001)
        raise TooLargeError(
            f"The states of {game.rules.label} are too many for a certificate, and the best law that the "
            f"checker can prove gives {interval_text(lower, upper)}, which is wider than {tolerance:.2g}. "
            f"Allow it with --tolerance {enough:g} (tolerance=), or leave out the certificate."
        )
    return _written(rules, constants, path, overwrite)


def _proved(
    grid: Grid, quantity: str, gap: float | None, horizon: int = sys.maxsize
) -> tuple[checker.LawProof, checker.Constants]:
    if not is_certifiable(grid):
        raise InputError(
            f"A law's certificate takes at most {checker.MAX_POINTS} forecasts, with denominators of at most "
            f"{checker.MAX_DENOMINATOR}. Use a simpler grid, or leave out the certificate."
        )
    budget = Budget.of()
    checkable = within_work(min(_SIDE_SECONDS, budget.seconds_left / 6), budget)
    sides, _ = sharpened(grid, quantity, gap, budget, checkable, horizon=horizon)
    if not sides.upper.ceilings:  # the checker knows tables alone, so they are worth more time here
        sides.close(float(sides.gap) / 2, budget, _SIDE_SECONDS)
    if not sides.upper.ceilings:
        raise TooLargeError(f"{_JOB} needs tables, and none for this grid fits the limits. {_REMEDY}")
    try:
        rules = checker.LawProof(list(grid), law_fields(sides, quantity))
        with watched_task("Proving the law", rules.rounds) as tick:
            constants = rules.prove(tick)
    except (checker.RejectedError, checker.UnreadableError) as fault:
        raise SolverError(f"The checker refuses this law: {fault}. Please report this.") from None
    return rules, constants


def _written(rules: checker.LawProof, constants: checker.Constants, path: PathLike, overwrite: bool) -> Law:
    lower, upper, start = checker.law_summary(constants)
    claims = {
        "constant_lower": decimal_text(lower, 15, ROUND_FLOOR),
        "constant": decimal_text(upper, 15, ROUND_CEILING),
    }
    write_fields(rules.data | claims | {"start": start}, path, overwrite)
    return proven_law(rules, constants)


def proven_law(rules: checker.LawProof, constants: checker.Constants) -> Law:
    lower, upper = LowerConstants(tuple(map(tuple, constants[0]))), UpperConstants(tuple(constants[1]))
    return Law(Grid(rules.grid), rules.quantity, "certificate", (), lower, upper)


def law_fields(sides: Sharpening, quantity: str) -> dict[str, Any]:
    """In the file's order. The claims are filled in once they are proven."""
    lower = sides.lower
    return {
        "format": checker.FORMAT,
        "version": 2,
        "grid": [str(point) for point in sides.designer.grid],
        "quantity": quantity,
        **dict.fromkeys(("constant_lower", "constant", "start", "sha256"), 0),
        "descent": sides.upper.constants.start,
        "floors": list(map(_floor, lower.floors, lower.constants.rounds(lower.constants.start))),
        "ceilings": list(map(_ceiling, sides.upper.ceilings)),
    }


def _floor(floor: Floor, rounds: int) -> dict[str, Any]:
    """The checker adds the two neighbours of fixed sign itself."""
    own = (axis for axis in floor.block.axes if axis.forecast in floor.block.forecasts)
    return {"axes": [[axis.forecast, axis.bottom, axis.top] for axis in own], "rounds": rounds}


def _ceiling(ceiling: Ceiling) -> dict[str, Any]:
    axes = []
    for axis, tails in zip(ceiling.block.axes, ceiling.tails, strict=True):
        numbers = [int(number * _FILE_UNITS) for sign in sorted(tails) for number in tails[sign]]
        axes.append([axis.forecast, axis.bottom, axis.top, *(numbers or [0] * 4)])
    return {"axes": axes, "table": (ceiling.table.ravel() * _FILE_UNITS).astype("int64").tolist()}
