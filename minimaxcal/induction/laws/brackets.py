"""A law's bounds on one game, with the strategies that attain them."""

import math
from dataclasses import dataclass
from typing import ClassVar

from minimaxcal.core.budget import Budget
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.brackets import Bracket, farthest_coin
from minimaxcal.induction.laws.adversary import FloorAdversary
from minimaxcal.induction.laws.ceilings import Upper
from minimaxcal.induction.laws.floors import Lower
from minimaxcal.induction.laws.forecasters import CeilingForecaster, DescentForecaster
from minimaxcal.induction.laws.sharpening import Sharpening
from minimaxcal.induction.laws.table_sizing import DEPTHS, Designer
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.potential import ROUNDING_PER_ROUND, Potential, potential_constant
from minimaxcal.strategies.round_to_nearest import RoundToNearest

# Rounding the bounds outward to floats widens them by less than this.
_FLOAT_WIDTH = 1e-15
# Tables of parts of a grid leave the constants about this share of `Designer.constant_scale` apart, or more.
_PARTS_GAP_SHARE = 0.6
# About how long such tables take. A law that is only a fallback gets no longer.
PARTS_SECONDS = 1.0


@dataclass(frozen=True)
class _LawWitness:
    method: ClassVar[str] = "law"
    game: CalibrationGame
    free: bool
    lower: Lower
    upper: Upper

    def machines(self, budget: Budget) -> tuple[Machine, Machine]:
        game, upper = self.game, self.upper
        adversary = (
            FloorAdversary(game, self.lower, budget, free=self.free)
            if self.lower.floors
            else farthest_coin(game)
        )
        if not self.free:
            return adversary, RoundToNearest(game.grid, adversary)
        if upper.constants.start:
            return adversary, DescentForecaster(game, upper, budget)
        return adversary, CeilingForecaster(game, upper) if upper.ceilings else Potential(game)


def law_bracket(
    game: CalibrationGame, backup: Backup, width: float, budget: Budget, seconds: float
) -> Bracket:
    """Bounds `width` apart, or the nearest that tables of about `seconds` each can give."""
    horizon, radius = game.horizon, game.grid.radius
    sides = Sharpening(game.grid, free=backup.plays_alone, horizon=horizon)
    sides.close(_gap(game, width), budget, seconds)
    lower = radius + sides.lower.constants.at(horizon) / horizon
    upper = radius + sides.upper.constants.at(horizon) / horizon + ROUNDING_PER_ROUND
    witness = _LawWitness(game, backup.plays_alone, sides.lower, sides.upper)
    return Bracket(lower, upper, witness, witness)


def likely_seconds(game: CalibrationGame, backup: Backup, width: float, factor: float = 0.5) -> float:
    """How long a law should take to give bounds `width` apart, or infinity if none is expected to.

    A table of the whole grid counts only if the game has `factor` times as many rounds as that table needs.
    """
    designer, gap = Designer(game.grid, backup.plays_alone), _gap(game, width)
    if gap >= designer.constant_scale and gap >= potential_constant(game.grid):
        return 0
    if gap >= _PARTS_GAP_SHARE * designer.constant_scale > 0:
        return PARTS_SECONDS
    if gap <= designer.window_gap(DEPTHS[-1]):
        return math.inf
    depth = designer.depth_for(gap)
    uppers = [design for design in designer.uppers(depth) if len(design.blocks) == 1 or not designer.free]
    if not uppers or game.horizon < factor * designer.rounds(uppers[0].blocks[0], depth):
        return math.inf
    return uppers[-1].cost.seconds + max(
        (design.cost.seconds for design in designer.lowers(depth)), default=0
    )


def _gap(game: CalibrationGame, width: float) -> float:
    """How far apart the law's constants may be, for this game's bounds to be `width` apart."""
    return (width - _FLOAT_WIDTH) * min(game.horizon, 10**100)
