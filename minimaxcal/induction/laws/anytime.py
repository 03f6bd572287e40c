"""The `anytime` forecaster: which tables it plays from. The choice is the same on every platform."""

from functools import lru_cache

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid
from minimaxcal.induction.laws.ceilings import Upper
from minimaxcal.induction.laws.forecasters import CeilingForecaster
from minimaxcal.induction.laws.sharpening import converged_upper, within_budget
from minimaxcal.induction.laws.table_rounds import JOB
from minimaxcal.induction.laws.table_sizing import DEPTHS, Design, Designer
from minimaxcal.players.machine import Machine

# The limits for one table of the whole grid. The seconds are modelled, and not measured.
_WHOLE_DEPTH = 10
_WHOLE_SECONDS = 5.0
# Where there is none within those, the limits for tables of the grid's parts.
_PARTS_DEPTH = 3
_PARTS_SECONDS = 0.5
# A deeper window may converge a little higher, so a few are tried.
_TRIES = 3
_REMEDY = "The forecaster potential needs no table."


def anytime(game: CalibrationGame) -> Machine:
    return CeilingForecaster(game, _tables(game.grid))


@lru_cache(maxsize=8)
def _tables(grid: Grid) -> Upper:
    designer, budget = Designer(grid, free=True), Budget.of()
    whole = [design for design in _within(designer, _WHOLE_DEPTH, _WHOLE_SECONDS) if len(design.blocks) == 1]
    designs = whole or _within(designer, _PARTS_DEPTH, _PARTS_SECONDS)
    uppers: list[Upper] = []
    seconds = 0.0
    for design in designs:
        if len(uppers) == _TRIES or (uppers and seconds + design.cost.seconds > _PARTS_SECONDS * _TRIES):
            break
        budget.require(JOB, _REMEDY, memory=design.cost.memory)
        seconds += design.cost.seconds
        uppers += filter(None, [converged_upper(designer, design, budget)])
    if not uppers:
        raise OutOfReachError(
            f"No table fits this grid: its points are too many, or their denominators too large. {_REMEDY}"
        )
    return min(uppers, key=lambda upper: upper.constant)


def _within(designer: Designer, depth: float, seconds: float) -> list[Design]:
    """The designs within these limits, those with the fewest and deepest tables first."""
    designs = (design for own in DEPTHS if own <= depth for design in within_budget(designer.uppers(own)))
    cheap = (design for design in designs if design.cost.seconds <= seconds and not design.rounds[0])
    return sorted(cheap, key=lambda design: (len(design.blocks), -design.depth))
