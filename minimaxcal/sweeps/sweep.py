"""`sweep`: read its arguments, run it, and return its rows as a frame."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.quantities import read_size
from minimaxcal.core.rationals import fraction_text, short_fraction_text
from minimaxcal.files.writing import PathLike
from minimaxcal.games.families import Family, grid_text, read_variant
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.multicalibration import Groups
from minimaxcal.solvers.question import read_tolerance
from minimaxcal.sweeps.columns import TRAITS
from minimaxcal.sweeps.parameters import Counts, read_counts, read_parameters
from minimaxcal.sweeps.request import Limits, Quantities, SweepRequest, read_quantities
from minimaxcal.sweeps.rows import Row
from minimaxcal.sweeps.running import run
from minimaxcal.sweeps.tables import TableLayout


def sweep(
    N: Counts | None = None,
    T: Counts | None = None,
    *,
    game: Callable[..., object] | None = None,
    over: Mapping[str, Any] | None = None,
    grid: str | Iterable[object] = "midpoints",
    measure: str | UserMeasure = "ece",
    adversary: str = "adaptive",
    groups: Groups | None = None,
    chances: Mapping[Any, Any] | None = None,
    experts: Counts | None = None,
    regret: str | None = None,
    quantity: Quantities = "value",
    method: str = "auto",
    exact: bool = False,
    tolerance: float | None = None,
    out: PathLike | None = None,
    latex: PathLike | None = None,
    across: str | None = None,
    totals: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> "pd.DataFrame":
    """Find the minimax value, or forecasters' worst cases, of many games.

    Give `game` and `over` for any games, or `N` and `T` for those of calibration or of experts.

    Parameters
    ----------
    N, T : int, iterable of int, or str
        A string such as ``"2:4"`` includes both ends. N may be None if `grid` lists its points.
    game : function
        It takes the parameters as keywords, and returns anything that `solve` takes. The same
        arguments must give the same game.
    over : mapping
        From each parameter's name to a list of its values. Every combination is solved.
    grid : str or Grid
        ``"midpoints"``, ``"right"``, ``"endpoints"``, or one grid.
    measure, adversary
        As for `CalibrationGame`.
    groups, chances : mapping, optional
        Sweep `multicalibration_game` with these.
    experts, regret : optional
        Sweep `experts_game`. `experts` is written as `N` is, and takes its place: pass None for `N`. The
        frame's column `N` then counts the experts.
    quantity : str, list of str, or mapping
        ``"value"`` for the minimax value V, or any built-in forecaster's name for its worst case. A mapping
        takes your own labels to such names, or to functions that are given a game and return a forecaster.
    method, exact, tolerance
        As for `solve` and `worst_case`. The method applies to the value alone.
    out : path, optional
        A CSV file that gets each row as it arrives. If it exists, the sweep resumes from it, unless one of
        its games has changed. Rows that rest on a measure or a forecaster of your own are solved again, and
        the file is refused if they now come out otherwise.
    latex : path, optional
        A file for a booktabs table of the proven digits.
    across : str, optional
        The parameter whose values head that table's columns.
    totals : bool
        That table shows totals over the rounds, in place of means. The frame and `out` keep the values.
    overwrite : bool
        Let `out` and `latex` replace files that minimaxcal did not write. A sweep file is still resumed.
    workers : int, optional
        Start a local Dask cluster of this size. A script then needs ``if __name__ == "__main__":``.
    scheduler : str, optional
        The address of a Dask cluster to join.
    max_memory, max_seconds
        The memory that the games on one machine share, and the time for each row.

    Returns
    -------
    pandas.DataFrame
        A row for each game and `quantity`: the parameters, the floats `value`, `lower` and `upper`, the
        Fraction `exact` where it is known, and a `status`. A refused row's `note` says why. After a search
        that leaves an interval, `value` is empty.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> print(*mc.sweep(2, "1:3", exact=True)["exact"])
    1/2 5/12 169/432
    >>> print(*mc.sweep(game=lambda a: [[a, 0], [0, 1]], over={"a": [1, 2, 3]}, exact=True)["exact"])
    1/2 2/3 3/4
    """
    quantity = read_quantities(quantity)
    if game is None and over is None:
        game, over = read_family(N, T, grid, measure, adversary, groups, chances, experts, regret, quantity)
    else:
        unset = {"N": N, "T": T, "groups": groups, "chances": chances, "experts": experts, "regret": regret}
        usual = {
            "grid": (grid, "midpoints"),
            "measure": (measure, "ece"),
            "adversary": (adversary, "adaptive"),
        }
        given = [name for name, option in unset.items() if option is not None]
        given += [
            name for name, (option, text) in usual.items() if not isinstance(option, str) or option != text
        ]
        if given:
            raise InputError(f"With `game`, your function sets {given[0]}. To vary it, put it in `over`.")
    request = read_request(game, over, quantity, method, exact, tolerance)
    if latex is None and (totals or across is not None):
        raise InputError(
            "`across` and `totals` shape the LaTeX table, so give `latex` too. "
            "For a picture of totals, use plot_values(frame, totals=True)."
        )
    layout, limits = TableLayout.of(request, across, totals), read_limits(max_memory, max_seconds)
    return frame(request, run(request, limits, out, latex, layout, overwrite, workers, scheduler))


def read_family(
    sizes: Counts | None,
    horizons: Counts | None,
    grid: str | Iterable[object],
    measure: str | UserMeasure,
    adversary: str,
    groups: Groups | None,
    chances: Mapping[Any, Any] | None,
    experts: Counts | None,
    regret: str | None,
    quantity: Quantities,
) -> tuple[Family, dict[str, list[int]]]:
    """The `game` and `over` that these options stand for. A game that does not exist is refused at once."""
    if horizons is None:
        raise InputError("A sweep needs numbers of rounds: give -T, as in -T 1:30; or `game` and `over`.")
    variant = read_variant(sizes, grid, measure, groups, chances, experts, regret)
    has_own = not all(isinstance(given, str) for given in (measure, *read_quantities(quantity).values()))
    family = Family(variant, grid_text(grid, by_position=has_own), measure, adversary)
    if experts is None:
        ns = read_counts(family.listed_size if sizes is None else sizes, "N")
    else:
        ns = read_counts(experts, "experts")
    ts = read_counts(horizons, "T")
    family(ns[0], ts[0])
    family(ns[-1], ts[-1])
    return family, {"N": ns, "T": ts}


def read_request(
    make: Any, over: object, quantity: Quantities, method: str, exact: bool, tolerance: float | None
) -> SweepRequest:
    asked = read_quantities(quantity), method, bool(exact), read_tolerance(tolerance)
    request = SweepRequest(make, read_parameters(over), *asked)
    request.check()
    return request


def read_limits(max_memory: int | str | None, max_seconds: float | None) -> Limits:
    seconds = Budget.of(max_memory, max_seconds).seconds
    return Limits(None if max_memory is None else read_size(max_memory), max_seconds and seconds)


def frame(request: SweepRequest, rows: list[Row]) -> "pd.DataFrame":
    columns: dict[str, Any] = {}
    for i, (name, values) in enumerate(request.parameters.items()):
        is_mixed = len(set(map(type, values.values()))) > 1
        columns[name] = pd.Series(
            [values[row.key.point[i]] for row in rows], dtype=object if is_mixed else None
        )
    figures = pd.DataFrame([row.figures() for row in rows])
    columns |= figures.astype(dict.fromkeys(("value", "lower", "upper"), float)).items()
    columns["exact"] = pd.Series([_printable(row.exact) for row in rows], dtype=object)
    for name in TRAITS:
        columns.setdefault(name, [getattr(row.traits, name) for row in rows])
    columns["quantity"] = [row.key.quantity for row in rows]
    if request.family:
        return pd.DataFrame(columns | request.family.columns)
    return pd.DataFrame(columns | {"divisor": pd.Series([row.traits.divisor for row in rows], dtype="Int64")})


class _LongFraction(Fraction):
    """Python prints no integer of more than 4,300 digits, so a frame could not show a plain Fraction."""

    def __str__(self) -> str:
        return fraction_text(Fraction(self))

    def __repr__(self) -> str:
        return f"Fraction({short_fraction_text(Fraction(self))})"


def _printable(exact: Fraction | None) -> Fraction | None:
    long = exact is not None and max(abs(exact.numerator), exact.denominator).bit_length() > 2000
    return _LongFraction(exact) if exact is not None and long else exact
