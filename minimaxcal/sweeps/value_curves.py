"""Sweeps and comparisons, regrouped as curves against one parameter, with the lectures' bounds."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import float_above, float_below, nearest_float
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.games.experts import REGRETS
from minimaxcal.games.grid import Grid, read_grid
from minimaxcal.games.measures import MEASURES
from minimaxcal.games.repeated import read_choice
from minimaxcal.games.traits import NO_GRID, traits_of
from minimaxcal.induction.brackets import theorem_bracket
from minimaxcal.induction.one_round.backups import Nearest
from minimaxcal.result import is_open_ended
from minimaxcal.solvers.comparison import OPTIMAL, THEOREM, Comparison, bounds_of
from minimaxcal.sweeps.columns import FIGURES, TRAITS
from minimaxcal.sweeps.parameters import number_in, value_text
from minimaxcal.sweeps.request import VALUE
from minimaxcal.sweeps.rows import OPEN_ENDED
from minimaxcal.sweeps.tables import NO_TOTALS, largest_error

# Bounds this close are drawn as a point: no picture could tell them apart.
POINT_WIDTH = 1e-6
_NEEDED = ("lower", "upper", "quantity")
_REGRETS = [f"{regret} regret" for regret in REGRETS]
_EXPECTED = (
    "Give the frame of mc.sweep or mc.known_values, or a list of such frames or of mc.compare's results."
)


class Setting(NamedTuple):
    """What the games along a curve share."""

    # Each other parameter, as in "N = 3", and then what else is known of the games.
    phrases: tuple[str, ...]
    # Set only if the curve is shown to be ECE on this grid against T, which is what the theorems are about.
    ece_grid: Grid | None


# For each place on the axis, proven bounds. Both are NaN if the game was refused, and an upper one that says
# nothing is infinite.
Curve = dict[float, tuple[float, float]]


class Curves(NamedTuple):
    x: str
    # What stands at 0, 1, ... on the axis, if the parameter's values are not numbers.
    categories: list[str]
    # Whether all are games of calibration or of experts, over N and T.
    are_ours: bool
    by_setting: dict[Setting, dict[str, Curve]]


class _GameOptions(NamedTuple):
    """Which of our games a row is about, beside N and T."""

    grid: str
    measure: str
    adversary: str
    # In multicalibration, the groups and any chances.
    contexts: str
    # A calibration game on that grid. None for experts.
    plain: CalibrationGame | None
    largest_error: float


class _CurveRow(NamedTuple):
    """A row of a frame, or of a comparison."""

    parameters: Mapping[str, str]
    options: _GameOptions | None
    strategy: str
    lower: float
    upper: float
    is_open_ended: bool
    divisor: float

    @property
    def largest_error(self) -> float:
        if self.is_open_ended:
            return self.upper
        return self.options.largest_error if self.options else math.inf


def read_curves(results: Any, x: str | None, totals: bool) -> Curves:
    """Each setting's curves by strategy. Bounds that are given twice are intersected."""
    single = isinstance(results, Comparison | str) or hasattr(results, "columns")
    sources = results if isinstance(results, Iterable) and not single else [results]
    entries = [entry for source in sources for entry in _entries(source)]
    if not entries:
        raise InputError(f"There are no results to draw. {_EXPECTED}")
    shared = [name for name in entries[0].parameters if all(name in entry.parameters for entry in entries)]
    if not shared:
        raise InputError("These results share no parameter to draw them against. Draw each by itself.")
    x = read_choice(("T" if "T" in shared else shared[0]) if x is None else x, shared, "parameter")
    places, categories = _places([entry.parameters[x] for entry in entries])
    curves: dict[Setting, dict[str, Curve]] = defaultdict(lambda: defaultdict(dict))
    largest_errors: dict[tuple[Setting, str, float], float] = {}
    for entry in entries:
        if totals and math.isnan(entry.divisor) and not math.isnan(entry.lower):
            raise InputError(f"Totals need each row's `divisor`. {NO_TOTALS}")
        setting, place = _setting(entry, x), places[entry.parameters[x]]
        point, times = (setting, entry.strategy, place), entry.divisor if totals else 1
        largest_errors[point] = min(times * entry.largest_error, largest_errors.get(point, math.inf))
        curve, lower, upper = curves[setting][entry.strategy], times * entry.lower, times * entry.upper
        if not math.isnan((known := curve.get(place, (math.nan, math.nan)))[0]):
            lower, upper = max(known[0], lower), min(known[1], upper)
        if lower > upper:
            where = ", ".join(f"{name} = {text}" for name, text in entry.parameters.items())
            raise InputError(
                f"The results for {entry.strategy!r} at {where} contradict each other. "
                "Give different strategies or games different labels."
            )
        curve[place] = lower, upper
    for (setting, strategy, place), largest in largest_errors.items():
        lower, upper = curves[setting][strategy][place]
        if upper >= largest and upper - lower > POINT_WIDTH:
            curves[setting][strategy][place] = lower, math.inf
    return Curves(x, categories, all(entry.options for entry in entries), dict(curves))


def theorem_bound(grid: Grid, horizon: int) -> float | None:
    """1/N, if the theorem's hypotheses hold."""
    bounds = bounds_of(CalibrationGame(grid, horizon))
    return float(bounds[THEOREM]) if bounds else None


def proof_bracket(grid: Grid, horizon: int) -> tuple[float, float]:
    """The ends of the chain rho <= V <= R <= rho + sqrt(N/T)/2, which holds for ECE on any grid."""
    bracket = theorem_bracket(CalibrationGame(grid, horizon), Nearest(grid))
    return float(bracket.lower), float(bracket.upper)


def _places(texts: Sequence[str]) -> tuple[dict[str, float], list[str]]:
    """Where each value stands on the axis, and the values in order if they are not all different numbers."""
    numbers = {text: number_in(text) for text in texts}
    places = {text: nearest_float(number) for text, number in numbers.items() if number is not None}
    if len(set(places.values())) == len(numbers):
        return places, []
    return {text: place for place, text in enumerate(numbers)}, list(numbers)


def _setting(entry: _CurveRow, x: str) -> Setting:
    others = {name: f"{name} = {text}" for name, text in entry.parameters.items() if name != x}
    if not entry.options:
        return Setting(tuple(others.values()), None)
    grid, measure, adversary, contexts, plain, _ = entry.options
    if plain is None:
        others |= {"N": f"{entry.parameters['N']} experts"} if x != "N" else {}
        return Setting((*others.values(), measure, f"{adversary} adversary"), None)
    if x == "T":  # one spelling for each grid
        grid = traits_of(plain).grid
    phrases = *others.values(), f"grid {grid}", f"measure {measure}", contexts, f"{adversary} adversary"
    return Setting(tuple(filter(None, phrases)), plain.grid if x == "T" and measure == "ece" else None)


def _read_options(size: int, grid: str, measure: str, adversary: str, contexts: str) -> _GameOptions:
    if grid == NO_GRID:
        return _GameOptions(grid, measure, adversary, contexts, None, 1.0)
    plain = CalibrationGame(read_grid(grid, size), 1, measure=measure if measure in MEASURES else "ece")
    largest = largest_error(plain) if measure in MEASURES else math.inf
    return _GameOptions(grid, measure, adversary, contexts.replace('"', ""), plain, largest)


def _entries(source: Any) -> Iterator[_CurveRow]:
    if isinstance(source, Comparison):
        return _comparison_entries(source)
    if not hasattr(source, "columns"):
        raise InputError(f"Cannot draw values from {type(source).__name__}. {_EXPECTED}")
    if missing := [name for name in _NEEDED if name not in source.columns]:
        raise InputError(f"The frame has no column {', '.join(missing)}. {_EXPECTED}")
    return _frame_entries(source)


def _comparison_entries(table: Comparison) -> Iterator[_CurveRow]:
    game = require_calibration(table.game, "A picture of values against T")
    options = _GameOptions(*traits_of(game)[:3], "", game, largest_error(game))
    about = {"N": str(len(game.grid)), "T": str(game.horizon)}, options
    for name, result in table.items():
        bounds = float_below(result.lower), float_above(result.upper)
        yield _CurveRow(*about, name, *bounds, is_open_ended(result), game.horizon)
    for name in table.refused:
        yield _CurveRow(*about, name, math.nan, math.nan, False, game.horizon)


def _frame_entries(frame: Any) -> Iterator[_CurveRow]:
    """A frame of a user's own games has a `divisor`. Its parameters come first, and may mean anything."""
    columns = list(frame.columns)
    over_n_and_t = {"N", "T"} <= set(columns) and "divisor" not in columns
    shows_game = over_n_and_t and set(TRAITS) <= set(columns)
    # Of the games that have no grid, only those of experts are ours.
    shows_game = shows_game and ((frame["grid"] != NO_GRID) | frame["measure"].isin(_REGRETS)).all()
    if over_n_and_t:
        names = ["N", "T", *(name for name in TRAITS if name in columns and not shows_game)]
        frame = frame.astype({"N": int, "T": int}) if shows_game else frame
    else:
        names = [name for name in takewhile(lambda name: name not in FIGURES, columns) if name != "quantity"]
    divisors = frame["T"] if shows_game else frame.reindex(columns=["divisor"])["divisor"]
    read_options = cache(_read_options)
    for row, divisor in zip(frame.to_dict("records"), divisors.astype(float), strict=True):
        contexts = " ".join(c for c in map(row.get, ("groups", "chances")) if c and isinstance(c, str))
        traits = (str(row[name]) for name in TRAITS)
        yield _CurveRow(
            {str(name): value_text(row[name]) for name in names},
            read_options(row["N"], *traits, contexts) if shows_game else None,
            OPTIMAL if row["quantity"] == VALUE else row["quantity"],
            float(row["lower"]),
            float(row["upper"]),
            str(row.get("note")).startswith(OPEN_ENDED),
            divisor,
        )
