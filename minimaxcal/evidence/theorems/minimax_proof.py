"""The statements of Haghtalab's lecture: the examples, the theorems and the steps of the minimax proof."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import sqrt_bounds
from minimaxcal.evidence.theorems.report import ALL_ADVERSARIES, FINITE_ONLY, Finding
from minimaxcal.evidence.theorems.residuals import Lattice
from minimaxcal.evidence.theorems.worst_paths import largest_rounding_gap, nearest_cells
from minimaxcal.evidence.verdicts import decide, known
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Forecaster, machine_of
from minimaxcal.result import Result, proven
from minimaxcal.solvers.evaluate import best_response
from minimaxcal.solvers.value import solve
from minimaxcal.solvers.worst import worst_case

RAIN = (1, 0, 1, 1, 0, 1)
VARIANCE = Fraction(1, 4)
# Restarted play is followed through every block up to this many (forecasts ** 2 * rounds).
_RESTART_REACH = 200
# The exact LP takes seconds on a tree with this many leaves.
_LP_LEAVES = 2000
# All residuals are optimised together up to this much work; past it, each by itself.
_JOINT_WORK = 10**8


def table(game: CalibrationGame, *, error: Fraction) -> Iterator[Finding]:
    """Both tables forecast the higher of two points on the first and third days and on the last two."""
    forecasts = [game.grid[position] for position in (1, 0, 1, 0, 1, 1)]
    computed = game.error(zip(forecasts, RAIN, strict=True))
    yield Finding(f"K = {error}", known(computed), "==", known(error), "the lecture's record")


class Restarting(Machine):
    """A forecaster that starts afresh after every `block` rounds."""

    def __init__(self, inner: Machine, block: int) -> None:
        self.start = (0, inner.start)
        self._inner, self._block = inner, block

    def mix(self, state: Any) -> Mix:
        return self._inner.mix(state[1])

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        played, inner = state
        return self.start if played + 1 == self._block else (played + 1, self._inner.advance(inner, x, y))


def theorem_2_1(game: CalibrationGame) -> Iterator[Finding]:
    """With epsilon = 1/N: find a block that is long enough, then restart its optimal forecaster."""
    size, horizon = len(game.grid), game.horizon
    epsilon = Fraction(1, size)
    for block in (2**k for k in range((size**3).bit_length() + 1)):
        optimum = _decisive(solve, replace(game, horizon=block), known(epsilon))
        if optimum.upper <= epsilon:
            break
    note = f"epsilon = {epsilon}, blocks of {block}; {FINITE_ONLY}"
    yield Finding("V of one block <= epsilon", optimum, "<=", known(epsilon), ALL_ADVERSARIES, note)
    if block < horizon <= _RESTART_REACH // size**2:
        # Each round of an unfinished block may cost up to 1.
        bound = known(epsilon + (1 - epsilon) * (horizon % block) / horizon)
        forecaster = Forecaster(game, Restarting(machine_of(optimum.forecaster), block), "restarting")
        worst = _decisive(partial(worst_case, forecaster=forecaster), game, bound)
        yield Finding("restarted E K <= epsilon + leftover", worst, "<=", bound, ALL_ADVERSARIES, note)


def theorem_2_2(game: CalibrationGame) -> Iterator[Finding]:
    bound = known(Fraction(1, len(game.grid)))
    yield Finding("V <= 1/N", _decisive(solve, game, bound), "<=", bound, ALL_ADVERSARIES)


def theorem_2_3(game: CalibrationGame) -> Iterator[Finding]:
    bound = known(Fraction(1, len(game.grid)))
    worst = _decisive(partial(worst_case, forecaster="round-to-nearest"), game, bound)
    yield Finding("R <= 1/N", worst, "<=", bound, ALL_ADVERSARIES)


def minimax(game: CalibrationGame) -> Iterator[Finding]:
    """Each LP's solution is priced by an exact best response, which induction finds without the LP."""
    by_lp = game.horizon * math.log(2 * len(game.grid)) <= math.log(_LP_LEAVES)
    try:
        solution = solve(game, method="lp" if by_lp else "induction", exact=True)
        pays = worst_case(game, solution.forecaster, exact=True)
        earns = best_response(game, solution.adversary, exact=True)
    except TooLargeError:
        raise TooLargeError(
            f"An equality needs exact fractions, and those of {game.rules.label} would pass the limits "
            "on memory or time. Choose a smaller N or T."
        ) from None
    note = "" if by_lp else "both LPs' solutions were found by induction"
    yield Finding("min max E K = max min E K", pays, "==", earns, f"{ALL_ADVERSARIES} and forecasters", note)


def claim_2_4(game: CalibrationGame) -> Iterator[Finding]:
    size = len(game.grid)
    Budget.of().require(
        f"Every path of {game.rules.label}", "Choose a smaller T.", seconds=size * game.horizon**2 // 10**5
    )
    gap = largest_rounding_gap(nearest_cells(game.grid), game.horizon)
    scope = f"{ALL_ADVERSARIES}, every path"
    yield Finding("|K - K~| <= 1/2N", known(gap), "<=", known(Fraction(1, 2 * size)), scope)


def claim_2_5(game: CalibrationGame) -> Iterator[Finding]:
    cells = nearest_cells(game.grid)
    # The terms a - p are orthogonal, so the best ratio is the largest variance of one round in a cell.
    peaks = [min(max(Fraction(1, 2), cell.left), cell.right) for cell in cells]
    ratio = known(max(p * (1 - p) for p in peaks))
    note = "optimised one round at a time, since the rounds are uncorrelated"
    yield Finding(f"E G~(d)^2 / E n(d) <= {VARIANCE}", ratio, "<=", known(VARIANCE), ALL_ADVERSARIES, note)

    steps = 8 * len(cells)
    ends = [Lattice([cell], game.horizon, steps).supremum(2, price=VARIANCE, between=False) for cell in cells]
    excess = proven(max(low for low, _ in ends), max(high for _, high in ends), "induction")
    scope = f"family: p in steps of 1/{steps}"
    yield Finding(f"E G~(d)^2 - {VARIANCE} E n(d) <= 0", excess, "<=", known(0), scope)


def claim_2_6(game: CalibrationGame) -> Iterator[Finding]:
    cells, horizon = nearest_cells(game.grid), game.horizon
    low, high = sqrt_bounds(Fraction(len(cells), 4 * horizon))
    # Any price for a round gives a bound, since the adversary has T rounds to share among the cells.
    price, apart = low / 2, [Lattice([cell], horizon, 8 * len(cells)) for cell in cells]
    upper = price * horizon + sum(one.supremum(1, price=price, between=True)[1] for one in apart)
    lattices = (Lattice(cells, horizon, fineness * len(cells)) for fineness in (8, 4, 2, 1))
    if joint := next((lattice for lattice in lattices if lattice.work <= _JOINT_WORK), None):
        lower, together = joint.supremum(1, between=True)
        upper, note = min(upper, together), ""
    else:
        lower = apart[len(cells) // 2].supremum(1, between=False)[0]
        note = "each forecast is optimised by itself, so the interval is wide"
    worst = proven(lower / horizon, upper / horizon, "induction")
    yield Finding("E K~ <= sqrt(N/T)/2", worst, "<=", known(low, high), ALL_ADVERSARIES, note)


def _decisive(compute: Callable[..., Result], game: CalibrationGame, bound: Result) -> Result:
    """Settle for a bracket if the game is too large, and go on to fractions if the bound is tight."""
    try:
        result = compute(game)
    except TooLargeError:
        check_budget(f"The check for {game.rules.label}", "Raise the limit, or choose a smaller N or T.")
        # This is narrower than the lecture's own bound, which must not pass for a check of itself.
        noise = sqrt_bounds(Fraction(len(game.grid), 4 * game.horizon))[0]
        result = compute(game, tolerance=noise / 2)
        if result.upper >= game.grid.radius + noise:
            raise TooLargeError(
                f"No bound for {game.rules.label} can be computed within the limits on memory and time. "
                "Choose a smaller N or T."
            ) from None
    if decide(result, "<=", bound) is None:
        with suppress(TooLargeError):
            return compute(game, exact=True)
    return result
