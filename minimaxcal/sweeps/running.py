"""Solve the rows of a sweep that are still to do, and save each as it arrives."""

import multiprocessing
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache

from minimaxcal.core import progress
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import read_count
from minimaxcal.files.latex import LATEX, write_latex
from minimaxcal.files.writing import PathLike, require_distinct, require_writable
from minimaxcal.sweeps.request import Key, Limits, SweepRequest
from minimaxcal.sweeps.rows import Row, solve_row
from minimaxcal.sweeps.sweep_file import SWEEP_FILE, opened
from minimaxcal.sweeps.tables import TableLayout, latex_tables, multiplier


def run(
    request: SweepRequest,
    limits: Limits,
    out: PathLike | None,
    latex: PathLike | None,
    layout: TableLayout,
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
) -> list[Row]:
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
    request, keys = replace(request, fingerprinted=out is not None and not request.family), request.keys
    with ExitStack() as stack:
        file = None if out is None else stack.enter_context(opened(out, request))
        rows, doubted = _sort_saved(request, file.rows, out) if file else ({}, {})
        new = [key for key in keys if key not in doubted and not (key in rows and rows[key].is_final(limits))]
        advance = stack.enter_context(progress.task("Sweep", count := len(doubted) + len(new)))
        solve = _solver(stack, request, limits, workers and min(workers, count), scheduler if count else None)

        def confirm(row: Row) -> None:
            if row.contradicts(doubted[row.key]):
                label, place = row.key.quantity, request.place(row.key.point)
                raise InputError(
                    f"In {out}, {label!r} stands for another forecaster or another game: at {place} it now "
                    "comes out otherwise. Choose another label or file."
                )
            rows[row.key] = row
            advance(1)

        def save(row: Row) -> None:
            rows[row.key] = row.or_better(rows.get(row.key))
            if file:
                file.add(rows[row.key])
            multiplier(row, layout.totals)  # which refuses now, and not after the last game
            advance(1)

        if file and doubted:
            # Nothing is written until all agree, so a file that is refused is left as it is.
            solve(list(doubted), confirm)
            file.rows |= {key: rows[key] for key in doubted if rows[key].has_bounds}
            file.rewrite()
        if new:
            solve(new, save)
    found = [rows[key] for key in keys]
    if latex is not None:
        write_latex(latex_tables(request, found, layout), latex, overwrite=overwrite)
    return found


def _sort_saved(
    request: SweepRequest, saved: Mapping[Key, Row], out: PathLike | None
) -> tuple[dict[Key, Row], dict[Key, Row]]:
    """Of the rows asked for: those that are shown to be about the same game and forecaster, and the doubted.

    No record could show that a function, and all that it reads, is what it was.
    """
    trusted, doubted, made = {}, {}, lru_cache(maxsize=1)(request.made)
    for row in (saved[key] for key in request.keys if key in saved):
        is_same_game = bool(request.family)
        if row.fingerprint:
            # Today's limits are for solving. This game was once made within those of its row.
            with suppress(TooLargeError), spending(row.limits.memory):
                fingerprint = made(row.key.point).fingerprint
                is_same_game = fingerprint == row.fingerprint
                if fingerprint and not is_same_game and row.has_bounds:
                    raise InputError(
                        f"The game at {request.place(row.key.point)} has changed since {out} was written. "
                        "Choose another file, or delete the lines of the games that have changed."
                    )
        if is_same_game and row.stands_for:
            trusted[row.key] = row
        elif row.has_bounds:
            doubted[row.key] = row
    return trusted, doubted


def _solver(
    stack: ExitStack, request: SweepRequest, limits: Limits, workers: int | None, scheduler: str | None
) -> Callable[[list[Key], Callable[[Row], None]], None]:
    """A function that hands over each game's row as it arrives. A cluster lasts as long as `stack`."""
    if workers or scheduler:
        from minimaxcal.sweeps import cluster, scheduling

        client = stack.enter_context(cluster.connected(workers, scheduler))
        return lambda keys, save: scheduling.Dispatcher(client, request, limits, save).solve(keys)

    def solve(keys: list[Key], save: Callable[[Row], None]) -> None:
        made = lru_cache(maxsize=1)(request.made)  # a game's quantities come one after another
        for key in keys:
            save(solve_row(request, key, limits, made))

    return solve
