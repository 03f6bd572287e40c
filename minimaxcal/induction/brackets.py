"""Proven bounds on a value, what proves each side, and the result that they make."""

from collections.abc import Hashable
from fractions import Fraction
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Protocol

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import sqrt_bounds
from minimaxcal.files.checkpoints import keep_checkpoint
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind
from minimaxcal.result import Result, proven
from minimaxcal.strategies.adversaries import Coin

# Bounds are at most this far apart unless a tolerance is given.
DEFAULT_WIDTH = 1e-10
_LIMITS = "no more fits the limits on memory and time"
_ONLY_PROMISED = (
    "This bracket rests on the lectures' theorem, which gives no strategy for the forecaster. "
    "Allow more memory and time, give a narrower tolerance, or use the forecaster potential."
)


class Witness(Protocol):
    """What proves a bound, and can play to it."""

    method: ClassVar[str]

    def machines(self, budget: Budget) -> tuple[Machine, Machine]:
        """The adversary and the forecaster."""


class Bracket(NamedTuple):
    """Proven bounds, with the witnesses whose adversary attains `lower` and forecaster `upper`."""

    lower: Fraction
    upper: Fraction
    below: Witness | None
    above: Witness | None

    @property
    def width(self) -> Fraction:
        return self.upper - self.lower

    def tightened(self, other: "Bracket") -> "Bracket":
        low = other if other.lower > self.lower else self
        high = other if other.upper < self.upper else self
        return Bracket(low.lower, high.upper, low.below, high.above)


def result_of(
    game: RepeatedGame, backup: Backup, bracket: Bracket, asked: float, budget: Budget, cause: str = _LIMITS
) -> Result:
    """`cause` says why the bracket is wider than `asked`, if it is."""
    notes = []
    if bracket.width > asked:
        notes.append(f"The bracket is wider than the {asked:g} asked for: {cause}.")
        notes += keep_checkpoint() if cause == _LIMITS else ()
    if bracket.above is None:
        notes.append("The upper bound is the lectures' own, and was not computed from this game.")

    def players() -> tuple[Any, Any]:
        adversary, forecaster = _machines(game, backup, bracket, budget)
        return bind(
            game,
            adversary,
            forecaster.with_guarantee(guarantee if backup.plays_alone else None),
            backup.name,
        )

    method = next((side.method for side in (bracket.above, bracket.below) if side), "theorem")
    result = proven(bracket.lower, bracket.upper, method, players=players, notes=notes, exact=False)
    guarantee = result.upper
    return result


def _machines(
    game: RepeatedGame, backup: Backup, bracket: Bracket, budget: Budget
) -> tuple[Machine, Machine]:
    below, above = bracket.below, bracket.above
    # Round-to-nearest answers the adversary that it meets, so both come from the same pass.
    if below and (below is above or backup.deterministic):
        return below.machines(budget.renewed())
    adversary = below.machines(budget.renewed())[0] if below else farthest_coin(game)
    if above and not backup.deterministic:
        return adversary, above.machines(budget.renewed())[1]
    return adversary, Unavailable(_ONLY_PROMISED)


def theorem_bracket(game: CalibrationGame, backup: Backup) -> Bracket:
    """The worst coin gives the covering radius, and rounding to the nearest adds at most sqrt(N/T)/2."""
    radius = game.grid.radius
    upper = radius + sqrt_bounds(Fraction(len(game.grid), game.horizon))[1] / 2
    constant = min(max(point, 1 - point) for point in game.grid) if backup.plays_alone else Fraction(1)
    return Bracket(radius, min(upper, constant), None, None)


def farthest_coin(game: RepeatedGame) -> Machine:
    """The adversary whose probability is always a point of [0, 1] farthest from the grid."""
    grid = require_calibration(game, "The worst coin").grid
    cells = zip(grid, pairwise(grid.edges), strict=True)
    p = max((abs(edge - point), edge) for point, cell in cells for edge in cell)[1]
    return Coin((1 - p, p))


class Unavailable(Machine):
    """Stands for a forecaster that could not be built. Asking it to play raises the `reason`."""

    sees_learner = False

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return None

    def mix(self, state: Any) -> Mix:
        raise TooLargeError(self._reason)
