"""The table of statements, their hypotheses and their usual instances; and `verify`, which runs them."""

import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from minimaxcal.core.budget import Budget, check_budget, spending, spending_from
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.progress import task
from minimaxcal.core.rationals import read_count
from minimaxcal.evidence.theorems import approachability_proof, every_horizon, minimax_proof
from minimaxcal.evidence.theorems.report import Check, Finding, Verification
from minimaxcal.evidence.verdicts import grid_label
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.families import grid_text
from minimaxcal.games.grid import GRID_NAMES, Grid, read_grid
from minimaxcal.games.repeated import read_choice

_SECONDS_PER_CHECK = 120.0

# Returns what a game lacks, or None if it meets the hypothesis.
Hypothesis = Callable[[CalibrationGame], str | None]


def _midpoints(game: CalibrationGame) -> str | None:
    return None if game.grid == Grid.midpoints(len(game.grid)) else "it assumes the midpoints grid"


def _long_enough(game: CalibrationGame) -> str | None:
    size = len(game.grid)
    return None if game.horizon >= size**3 else f"it assumes T >= N^3, so N = {size} needs T >= {size**3}"


def _covering(game: CalibrationGame) -> str | None:
    radius = game.grid.radius
    return None if radius * len(game.grid) <= 1 else f"it assumes a covering radius <= 1/N, not {radius}"


@dataclass(frozen=True)
class Statement:
    """`instances` holds (grid, N, T), where T is None for a statement about one round."""

    check: Callable[[CalibrationGame], Iterator[Finding]]
    instances: tuple[tuple[str, int, int | None], ...]
    hypotheses: tuple[Hypothesis, ...] = ()
    fixed: bool = False
    # Checks a grid at every horizon at once. It runs unless the user names a horizon.
    for_every_horizon: Callable[[Grid], Iterator[Finding]] | None = None


class _Job(NamedTuple):
    name: str
    instance: str
    findings: Callable[[], Iterator[Finding]]


def _on(grid: str, *sizes: tuple[int, int | None]) -> tuple[tuple[str, int, int | None], ...]:
    return tuple((grid, size, horizon) for size, horizon in sizes)


_THEOREM = _on("midpoints", (1, 1), (2, 8), (2, 40), (3, 27), (4, 64))
_PROOF = _on("midpoints", (1, 1), (2, 8), (3, 10), (3, 27), (4, 64))
_ONE_ROUND = _on("right", (2, None), (4, None)) + _on("midpoints", (3, None)) + _on("endpoints", (4, None))
_SEQUENCES = _on("right", (2, 10), (3, 27), (4, 64)) + _on("midpoints", (3, 9)) + _on("endpoints", (4, 8))
_ADAPTIVE = _on("right", (2, 8), (3, 6), (3, 27), (4, 64), (8, 512)) + _on("midpoints", (3, 6))

STATEMENTS = {
    "table-1": Statement(partial(minimax_proof.table, error=Fraction(0)), _on("1/2,3/4", (2, 6)), fixed=True),
    "table-2": Statement(
        partial(minimax_proof.table, error=Fraction(1, 15)), _on("2/5,4/5", (2, 6)), fixed=True
    ),
    "theorem-2.1": Statement(
        minimax_proof.theorem_2_1, _on("midpoints", (2, 12), (3, 12), (3, 13), (3, 20)), (_midpoints,)
    ),
    "theorem-2.2": Statement(
        minimax_proof.theorem_2_2,
        _THEOREM,
        (_midpoints, _long_enough),
        for_every_horizon=partial(every_horizon.theorem, quantity="value"),
    ),
    "theorem-2.3": Statement(
        minimax_proof.theorem_2_3,
        _THEOREM,
        (_midpoints, _long_enough),
        for_every_horizon=partial(every_horizon.theorem, quantity="round-to-nearest"),
    ),
    "minimax": Statement(minimax_proof.minimax, _on("midpoints", (2, 4), (3, 3), (4, 2))),
    "claim-2.4": Statement(minimax_proof.claim_2_4, _PROOF, (_midpoints,)),
    "claim-2.5": Statement(
        minimax_proof.claim_2_5, _on("midpoints", (2, 8), (3, 27), (4, 64)), (_midpoints,)
    ),
    "claim-2.6": Statement(minimax_proof.claim_2_6, _PROOF, (_midpoints,)),
    "algorithm-1": Statement(approachability_proof.algorithm_1, _SEQUENCES),
    "remark-1": Statement(approachability_proof.remark_1, _ONE_ROUND),
    "claim-1": Statement(approachability_proof.claim_1, _ONE_ROUND, (_covering,)),
    "claim-2": Statement(approachability_proof.claim_2, _SEQUENCES),
    "concentration": Statement(approachability_proof.concentration, _ADAPTIVE),
    "rate": Statement(approachability_proof.rate, _ADAPTIVE, (_covering,)),
}


def verify(
    ids: str | Iterable[str] | None = None,
    *,
    N: int | None = None,
    T: int | None = None,
    grid: str | Grid | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Verification:
    """Check the lectures' statements by computing each quantity and comparing it with its bound.

    Parameters
    ----------
    ids : str or list of str, optional
        Which statements, such as ``"theorem-2.2"``. All by default.
    N, T, grid : optional
        These take the place of those in each statement's usual instances. A statement whose hypotheses
        they miss is listed in `skipped`; if that leaves nothing to check, it is an error. Without `T`,
        Theorems 2.2 and 2.3 are also checked for every ``T >= N^3`` at once.
    max_memory, max_seconds : optional
        For the whole call. By default each check has two minutes. One that would pass them is undecided.

    Returns
    -------
    Verification
        A sequence of checks, each with `id`, `holds`, `instance`, `quantity`, `bound`, `slack` and `scope`.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.verify("theorem-2.2", N=2, T=8)[0].holds
    True
    """
    names = _read_ids(ids)
    size = None if N is None else read_count(N, "N, the number of forecasts,")
    horizon = None if T is None else read_count(T, "T, the number of rounds,")
    grid = None if grid is None else grid_text(grid)

    checks: list[Check] = []
    with spending(max_memory, max_seconds) as budget:
        jobs, skipped = _plan(names, grid, size, horizon)
        with task("Checking statements", len(jobs)) as advance:
            for job in jobs:
                own = budget if budget.timed else Budget.of(max_seconds=_SECONDS_PER_CHECK)
                with spending_from(own):
                    checks += _run(job)
                advance(1)
    if all(check.quantity is None for check in checks):
        raise TooLargeError(checks[0].note)
    return Verification(tuple(checks), skipped)


def _read_ids(ids: object) -> list[str]:
    given = [] if ids is None else [ids] if isinstance(ids, str) else ids
    if not isinstance(given, Iterable):
        raise InputError(f"ids must be a statement's id or a list of them, not {reprlib.repr(ids)}.")
    names = [read_choice(str(name).strip().lower(), STATEMENTS, "statement") for name in given]
    return list(dict.fromkeys(names or STATEMENTS))


def _plan(
    names: list[str], grid: str | None, size: int | None, horizon: int | None
) -> tuple[list[_Job], dict[str, str]]:
    """The checks to run, and why each statement that has none was skipped."""
    jobs: list[_Job] = []
    skipped = {}
    for name in names:
        games = _games(STATEMENTS[name], grid, size, horizon)
        faults = {game: _fault(STATEMENTS[name], game) for game in games}
        jobs += _jobs(name, [game for game in games if faults[game] is None], every_horizon=horizon is None)
        if all(faults.values()):
            skipped[name] = str(faults[games[0]])
    if not jobs:
        reasons = "; ".join(f"{name} does not apply: {reason}" for name, reason in skipped.items())
        raise InputError(f"Nothing was checked. {reasons}. Choose an instance that meets the hypotheses.")
    return jobs, skipped


def _games(
    statement: Statement, grid: str | None, size: int | None, horizon: int | None
) -> list[CalibrationGame]:
    """The usual instances, with the user's choices put in."""
    if statement.fixed:
        grid = size = horizon = None
    games = []
    for usual_grid, usual_size, usual_horizon in statement.instances:
        if grid is None and usual_grid == "endpoints" and size == 1:
            continue
        text = usual_grid if grid is None else grid
        count = size or (usual_size if text in GRID_NAMES else None)
        points = read_grid(text, 2 if size is None and (text, count) == ("endpoints", 1) else count)
        least = len(points) ** 3 if _long_enough in statement.hypotheses else 1
        games.append(CalibrationGame(points, (horizon or max(usual_horizon, least)) if usual_horizon else 1))
    return list(dict.fromkeys(games))


def _fault(statement: Statement, game: CalibrationGame) -> str | None:
    return next((fault for hypothesis in statement.hypotheses if (fault := hypothesis(game))), None)


def _jobs(name: str, games: list[CalibrationGame], *, every_horizon: bool) -> Iterator[_Job]:
    statement = STATEMENTS[name]
    for game in games:
        size = game.rules.label if statement.instances[0][2] else f"N = {len(game.grid)}"
        yield _Job(name, f"{size}, {grid_label(game.grid)}", partial(statement.check, game))
    if every_horizon and (check := statement.for_every_horizon):
        for grid in dict.fromkeys(game.grid for game in games):
            yield _Job(name, f"N = {len(grid)}, every T, {grid_label(grid)}", partial(check, grid))


def _run(job: _Job) -> Iterator[Check]:
    try:
        check_budget(f"The check of {job.name}", "Raise the limit, or check fewer statements.")
        for finding in job.findings():
            yield Check(job.name, job.instance, *finding)
    except TooLargeError as refusal:
        yield Check(job.name, job.instance, "", None, "", None, "not computed", str(refusal))
