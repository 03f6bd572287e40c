"""`sweep`: solve the rows that are still to do, save each as it arrives, and return them as a frame."""

import multiprocessing
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from fractions import Fraction
from typing import Any

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.quantities import read_size
from minimaxcal.core.rationals import fraction_text, read_count, short_fraction_text
from minimaxcal.files.latex import LATEX, write_latex
from minimaxcal.files.writing import PathLike, require_distinct, require_writable
from minimaxcal.games.families import Variant, read_variant
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.multicalibration import Groups
from minimaxcal.solvers.question import read_tolerance
from minimaxcal.sweeps.plan import (
    NO_GRID,
    Counts,
    Key,
    Limits,
    Plan,
    Quantities,
    grid_text,
    read_quantities,
)
from minimaxcal.sweeps.rows import Row, solve_row
from minimaxcal.sweeps.sweep_file import SWEEP_FILE, opened
from minimaxcal.sweeps.tables import latex_tables


def sweep(
    N: Counts | None,
    T: Counts,
    *,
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
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> "pd.DataFrame":
    """Find the minimax value, or forecasters' worst cases, for every pair of N and T.

    Parameters
    ----------
    N, T : int, iterable of int, or str
        A string such as ``"2:4"`` includes both ends. N may be None if `grid` lists its points.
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
        A CSV file that gets each row as it arrives. If it exists, the sweep resumes from it. Rows for
        your own functions are solved again, and the file is refused if they now come out otherwise.
    latex : path, optional
        A file for a booktabs table of the proven digits.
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
        A row for each game and `quantity`: the floats `value`, `lower` and `upper`, the Fraction `exact`
        where it is known, and a `status`. A refused row's `note` says why. Where `method` is ``"search"``,
        only the interval is known, and `value` is its lower end.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.sweep(2, "1:3", exact=True)["exact"].tolist()
    [Fraction(1, 2), Fraction(5, 12), Fraction(169, 432)]
    """
    variant = read_variant(N, grid, measure, groups, chances, experts, regret)
    plan = read_plan(grid, measure, adversary, quantity, method, exact, tolerance, variant)
    keys, limits = plan.keys(N if experts is None else experts, T), read_limits(max_memory, max_seconds)
    return frame(plan, run(plan, keys, limits, out, latex, overwrite, workers, scheduler))


def read_plan(
    grid: str | Iterable[object],
    measure: str | UserMeasure,
    adversary: str,
    quantity: Quantities,
    method: str,
    exact: bool,
    tolerance: float | None,
    variant: Variant,
) -> Plan:
    quantities, width = read_quantities(quantity), read_tolerance(tolerance)
    has_own = not all(isinstance(given, str) for given in (measure, *quantities.values()))
    points = NO_GRID if variant.regret else grid_text(grid, by_position=has_own)
    return Plan(points, measure, adversary, quantities, method, bool(exact), width, variant)


def read_limits(max_memory: int | str | None, max_seconds: float | None) -> Limits:
    seconds = Budget.of(max_memory, max_seconds).seconds
    return Limits(None if max_memory is None else read_size(max_memory), max_seconds and seconds)


def run(
    plan: Plan,
    keys: list[Key],
    limits: Limits,
    out: PathLike | None,
    latex: PathLike | None,
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
) -> list[Row]:
    """The rows of the games in `keys`."""
    if workers is not None:
        workers = read_count(workers, "The number of workers")
        if scheduler is not None:
            raise InputError("--workers starts a cluster and --scheduler joins one. Give only one of them.")
        if getattr(multiprocessing.current_process(), "_inheriting", False):
            # This is a worker, importing a script that has no guard. The sweep that started it says so.
            raise SystemExit(1)
    require_writable(out, SWEEP_FILE, overwrite=overwrite)
    require_writable(latex, LATEX, overwrite=overwrite)
    require_distinct(out, latex)
    with ExitStack() as stack:
        file = None if out is None else stack.enter_context(opened(out, plan))
        rows, doubted = (file.trusted(), file.doubted()) if file else ({}, {})
        again = [key for key in keys if key in doubted]
        new = [key for key in keys if key not in doubted and not (key in rows and rows[key].is_final(limits))]
        advance = stack.enter_context(progress.task("Sweep", count := len(again) + len(new)))
        solve = _solver(stack, plan, limits, workers and min(workers, count), scheduler if count else None)

        def confirm(row: Row) -> None:
            if row.contradicts(doubted[row.key]):
                raise InputError(
                    f"In {out}, {row.key.quantity!r} stands for another forecaster: its worst case at "
                    f"{plan.size_name} = {row.key.size}, T = {row.key.horizon} differs. "
                    "Choose another label or file."
                )
            rows[row.key] = row
            advance(1)

        def save(row: Row) -> None:
            rows[row.key] = row.or_better(rows.get(row.key))
            if file:
                file.add(rows[row.key])
            advance(1)

        if file and again:
            # Nothing is written until all agree, so a file that is refused is left as it is.
            solve(again, confirm)
            file.rows |= {key: rows[key] for key in again if rows[key].has_bounds}
            file.rewrite()
        if new:
            solve(new, save)
    found = [rows[key] for key in keys]
    if latex is not None:
        write_latex(latex_tables(plan, found), latex, overwrite=overwrite)
    return found


def _solver(
    stack: ExitStack, plan: Plan, limits: Limits, workers: int | None, scheduler: str | None
) -> Callable[[list[Key], Callable[[Row], None]], None]:
    """A function that hands over each game's row as it arrives. A cluster lasts as long as `stack`."""
    if workers or scheduler:
        from minimaxcal.sweeps import cluster, scheduling

        client = stack.enter_context(cluster.connected(workers, scheduler))
        return lambda keys, save: scheduling.Dispatcher(client, plan, limits, save).solve(keys)

    def solve(keys: list[Key], save: Callable[[Row], None]) -> None:
        for key in keys:
            save(solve_row(plan, key, limits))

    return solve


def frame(plan: Plan, rows: list[Row]) -> "pd.DataFrame":
    table = pd.DataFrame([row.to_dict() for row in rows])
    quantity = table.pop("quantity")
    return table.astype(dict.fromkeys(("value", "lower", "upper"), float)).assign(
        exact=pd.Series([_printable(row.exact) for row in rows], dtype=object),
        grid=plan.grid,
        measure=plan.measure_name,
        adversary=plan.adversary,
        quantity=quantity,
        **plan.variant.columns,
    )


class _LongFraction(Fraction):
    """Python prints no integer of more than 4,300 digits, so a frame could not show a plain Fraction."""

    def __str__(self) -> str:
        return fraction_text(Fraction(self))

    def __repr__(self) -> str:
        return f"Fraction({short_fraction_text(Fraction(self))})"


def _printable(exact: Fraction | None) -> Fraction | None:
    long = exact is not None and max(abs(exact.numerator), exact.denominator).bit_length() > 2000
    return _LongFraction(exact) if exact is not None and long else exact
