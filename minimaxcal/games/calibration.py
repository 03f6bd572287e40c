"""The calibration game."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any, TypeGuard

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_count, to_fraction
from minimaxcal.games.grid import ANY, Grid, grid_name, grid_needed, require_listed_order
from minimaxcal.games.grid_free import GridFreeRules
from minimaxcal.games.measures import MEASURES, read_measure
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.measures.measure import Measure
from minimaxcal.games.repeated import (
    ADVERSARIES,
    Changes,
    Renaming,
    RepeatedGame,
    Rules,
    read_choice,
    require_listed_actions,
)
from minimaxcal.games.traits import Traits
from minimaxcal.games.transition import DynamicGame


@dataclass(frozen=True)
class CalibrationGame(RepeatedGame):
    """The calibration game, for a grid of forecasts and a number of rounds.

    In each round a forecaster picks `c` on the grid, while an adversary picks an outcome `a` in {0, 1}. The
    bias `G(d)` is the sum of `a - d` over the rounds with `c = d`. Under ECE, the expected calibration error,
    the forecaster pays `sum(abs(G(d))) / T`, which it minimises and the adversary maximises.

    Parameters
    ----------
    grid : Grid, a list of its points, or "any"
        The forecasts that are allowed. With ``"any"``, every number in [0, 1] is, the measure must be a named
        one, and a forecaster returns a forecast, or a mapping from forecasts to probabilities.
    horizon : int
        The number of rounds, T.
    measure : str, Measure or function
        A name in `MEASURES`, such as ``"ece"``, ``"max"`` or ``"k2"``; a `Measure`; or a function
        ``f(biases)`` or ``f(biases, counts)`` of the final state that returns T times the payment.
    adversary : str
        ``"adaptive"`` sees past forecasts; ``"oblivious"`` never does.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.CalibrationGame(mc.Grid(["2/5", "4/5"]), 3).error([(0.8, 1), (0.4, 0), (0.8, 1)])
    Fraction(4, 15)
    """

    grid: Grid
    horizon: int
    _: KW_ONLY
    measure: str | UserMeasure = "ece"
    adversary: str = "adaptive"

    def __post_init__(self) -> None:
        any_forecast = isinstance(self.grid, str) and self.grid == ANY
        if not (any_forecast or isinstance(self.grid, Grid)):
            object.__setattr__(self, "grid", Grid(self.grid))
        object.__setattr__(self, "horizon", read_count(self.horizon, "T, the number of rounds,"))
        read_choice(self.adversary, ADVERSARIES, "adversary")
        measure = read_measure(self.measure, MEASURES)
        if measure not in MEASURES.values():
            if any_forecast:
                raise grid_needed("A measure of your own")
            require_listed_order(self.grid, "a measure of your own")
        if any_forecast:
            object.__setattr__(self, "rules", GridFreeRules(self.horizon, measure))
            return
        object.__setattr__(self, "rules", _CalibrationRules(self.grid, self.horizon, measure))
        self.rules.check_measure()

    def biases(self, history: Iterable[Sequence[Any]]) -> tuple[Fraction, ...]:
        """`G(d)` after these (forecast, outcome) pairs, for each forecast on the grid, or else in use."""
        return self.rules.unscaled(self.rules.state(self.rules.moves(history)))

    def error(self, history: Iterable[Sequence[Any]]) -> Fraction:
        """The exact measure of a record of play, averaged over its own length."""
        return record_error(self.rules, history)

    def _traits(self) -> Traits:
        grid = ANY if self.rules.any_forecast else grid_name(self.grid) or ",".join(map(str, self.grid))
        return super()._traits()._replace(grid=grid, measure=self.rules.measure.name)

    def _definition(self) -> object:
        if (measure := self.rules.measure) not in MEASURES.values():
            return None
        return "calibration", self.grid, self.horizon, measure.name, self.adversary


def record_error(rules: Rules, history: Iterable[Sequence[Any]]) -> Fraction:
    moves = rules.moves(history)
    if not moves:
        raise InputError("An empty history has no calibration error. Give at least one round.")
    return to_fraction(mpq(rules.total(rules.state(moves), len(moves))) / len(moves))


class _CalibrationRules(Rules):
    grid: Grid
    step_norm = Fraction(1)

    def __init__(self, grid: Grid, horizon: int, measure: Measure) -> None:
        self.grid, self.horizon, self.measure = grid, horizon, measure
        self.shape, self.dimension = (len(grid), 2), len(grid)
        self.scale = math.lcm(*(point.denominator for point in grid))
        self.points = tuple(point.numerator * (self.scale // point.denominator) for point in grid)
        self.label = f"N = {len(grid)}, T = {horizon}"

    def changes(self, x: int, y: int, c: int = 0) -> Changes:
        bias = y * self.scale - self.points[x]
        return [(x, bias)] * (bias != 0) + [(self.dimension + x, 1)] * self.measure.counts

    def renamings(self) -> Iterable[Renaming]:
        if self.measure.mirror_symmetric:
            size, counted = self.dimension, self.measure.counts
            order = (*reversed(range(size)), *reversed(range(size, size + size * counted)))
            yield Renaming(order, (-1,) * size + (1,) * size * counted)


def require_calibration(game: object, purpose: str) -> CalibrationGame:
    if not isinstance(game, CalibrationGame):
        raise InputError(f"{purpose} takes a CalibrationGame, not {type(game).__name__}.")
    return require_listed_actions(game, purpose)


def settles_biases(game: DynamicGame) -> TypeGuard[CalibrationGame]:
    """Whether a grid's biases are paid by their l1 norm, which windows and the covering radius rest on."""
    rules = game.rules.running_sum
    return bool(rules and rules.grid and rules.measure.settles_signs)
