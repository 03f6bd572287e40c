"""Sweeps and comparisons, regrouped as curves against T, with the lectures' bounds beside them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import float_above, float_below
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.games.grid import Grid, grid_name, read_grid
from minimaxcal.games.measures import MEASURES
from minimaxcal.induction.brackets import theorem_bracket
from minimaxcal.induction.one_round.backups import Nearest
from minimaxcal.result import is_open_ended
from minimaxcal.solvers.comparison import OPTIMAL, THEOREM, Comparison, bounds_of
from minimaxcal.sweeps.plan import NO_GRID, VALUE
from minimaxcal.sweeps.rows import OPEN_ENDED
from minimaxcal.sweeps.tables import largest_error

# Bounds this close are drawn as a point: no picture could tell them apart.
POINT_WIDTH = 1e-6
# A frame with none of these columns, such as that of `known_values`, is about the usual game.
_USUAL = {"grid": "midpoints", "measure": "ece", "adversary": "adaptive"}
_COLUMNS = ("N", "T", "lower", "upper", *_USUAL, "quantity")
_EXPECTED = (
    "Give the frame of mc.sweep or mc.known_values, or a list of such frames or of mc.compare's results."
)


class Family(NamedTuple):
    """Games that differ in T alone."""

    size: int
    grid: str
    measure: str
    adversary: str
    # In multicalibration, the groups and any chances.
    contexts: str = ""


# For each T, proven bounds. Both are NaN if the game was refused, and an upper one that says nothing is inf.
Curve = dict[int, tuple[float, float]]
# A family, a strategy, T, the two bounds, and the largest possible error.
_Entry = tuple[Family, str, int, float, float, float]


def read_curves(results: Any) -> dict[Family, dict[str, Curve]]:
    """Each family's curves by strategy. Bounds that are given twice are intersected."""
    single = isinstance(results, Comparison | str) or hasattr(results, "columns")
    curves: dict[Family, dict[str, Curve]] = defaultdict(lambda: defaultdict(dict))
    largest_errors: dict[tuple[Family, str, int], float] = {}
    for source in results if isinstance(results, Iterable) and not single else [results]:
        rows = _comparison_rows(source) if isinstance(source, Comparison) else _frame_rows(source)
        for family, strategy, horizon, lower, upper, largest in rows:
            point = family, strategy, horizon
            largest_errors[point] = min(largest, largest_errors.get(point, math.inf))
            known = curves[family][strategy].get(horizon, (math.nan, math.nan))
            if not math.isnan(known[0]):
                lower, upper = max(known[0], lower), min(known[1], upper)
            if lower > upper:
                raise InputError(
                    f"The results for {strategy!r} at N = {family.size}, T = {horizon} contradict each "
                    "other. Give different strategies different labels."
                )
            curves[family][strategy][horizon] = lower, upper
    for (family, strategy, horizon), largest in largest_errors.items():
        lower, upper = curves[family][strategy][horizon]
        if upper >= largest and upper - lower > POINT_WIDTH:
            curves[family][strategy][horizon] = lower, math.inf
    if not curves:
        raise InputError(f"There are no results to draw. {_EXPECTED}")
    return dict(sorted(curves.items()))


def theorem_bounds(family: Family, horizons: Iterable[int]) -> dict[int, float]:
    """1/N, at those horizons where the theorem's hypotheses hold."""
    bounds = {game.horizon: bounds_of(game) for game in _ece_games(family, horizons)}
    return {horizon: float(found[THEOREM]) for horizon, found in bounds.items() if found}


def proof_brackets(family: Family, horizons: Iterable[int]) -> Curve:
    """The ends of the chain rho <= V <= R <= rho + sqrt(N/T)/2, which holds for ECE on any grid."""
    found = {game.horizon: theorem_bracket(game, Nearest(game.grid)) for game in _ece_games(family, horizons)}
    return {horizon: (float(bracket.lower), float(bracket.upper)) for horizon, bracket in found.items()}


def _ece_games(family: Family, horizons: Iterable[int]) -> list[CalibrationGame]:
    if family.measure != "ece":
        return []
    grid = read_grid(family.grid, family.size)
    return [CalibrationGame(grid, horizon) for horizon in horizons]


def _family(grid: Grid, measure: str, adversary: str) -> Family:
    return Family(len(grid), grid_name(grid) or ",".join(map(str, grid)), measure, adversary)


def _comparison_rows(table: Comparison) -> Iterator[_Entry]:
    game = require_calibration(table.game, "A picture of values against T")
    family = _family(game.grid, game.rules.measure.name, game.adversary)
    for name, result in table.items():
        lower, upper = float_below(result.lower), float_above(result.upper)
        largest = upper if is_open_ended(result) else largest_error(game)
        yield family, name, game.horizon, lower, upper, largest
    for name in table.refused:
        yield family, name, game.horizon, math.nan, math.nan, math.inf


def _frame_rows(frame: Any) -> Iterator[_Entry]:
    if not hasattr(frame, "columns"):
        raise InputError(f"Cannot draw values from {type(frame).__name__}. {_EXPECTED}")
    if not _USUAL.keys() & set(frame.columns):
        frame = frame.assign(**_USUAL)
    if missing := [name for name in _COLUMNS if name not in frame.columns]:
        raise InputError(f"The frame has no column {', '.join(missing)}. {_EXPECTED}")
    read_family = cache(_read_family)
    rows = frame.reindex(columns=[*_COLUMNS, "note", "groups", "chances"]).to_numpy(dtype=object)
    for size, horizon, lower, upper, *game, quantity, note, groups, chances in rows:
        family, largest = read_family(int(size), *map(str, game))
        family = family._replace(contexts=" ".join(c for c in (groups, chances) if c and isinstance(c, str)))
        largest = float(upper) if str(note).startswith(OPEN_ENDED) else largest
        strategy = OPTIMAL if quantity == VALUE else quantity
        yield family, strategy, int(horizon), float(lower), float(upper), largest


def _read_family(size: int, grid: str, measure: str, adversary: str) -> tuple[Family, float]:
    """The family, and its largest possible error."""
    if grid == NO_GRID:
        return Family(size, grid, measure, adversary), 1.0
    points = read_grid(grid, size)
    largest = largest_error(CalibrationGame(points, 1, measure=measure)) if measure in MEASURES else math.inf
    return _family(points, measure, adversary), largest
