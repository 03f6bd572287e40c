"""Theorems 2.2 and 2.3 for every T >= N^3 at once, from a law that the integer checker proves again."""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING
from fractions import Fraction

from minimaxcal import checker
from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.rationals import decimal_text
from minimaxcal.evidence.law_certificates import is_certifiable, law_fields, within_work
from minimaxcal.evidence.theorems.report import ALL_ADVERSARIES, Finding
from minimaxcal.evidence.verdicts import decide, known
from minimaxcal.games.grid import Grid
from minimaxcal.induction.laws.sharpening import Sharpening
from minimaxcal.solvers.limit import SYMBOLS, quick_answer

_GAP = 0.05
_TABLE_SECONDS = 0.5
# Games shorter than the law needs are solved one by one, while each is this quick.
_GAME_SECONDS = 2.0


def theorem(grid: Grid, *, quantity: str) -> Iterator[Finding]:
    size, symbol, radius = len(grid), SYMBOLS[quantity], grid.radius
    bound, first, budget = Fraction(1, size), size**3, Budget.of()
    sides = Sharpening(grid, free=quantity == "value", allowed=within_work(_TABLE_SECONDS, budget))
    if is_certifiable(grid):
        sides.close(_GAP, budget, _TABLE_SECONDS)
    constant = sides.upper.constants.at(0)
    if fault := _fault(sides, quantity):
        yield Finding("faults in the law = 0", known(1), "==", known(0), "its tables", fault)
        return

    # The law's bound falls as T grows, so its value at N^3 covers every longer game.
    law = f"{symbol} <= {radius} + {decimal_text(constant, 4, ROUND_CEILING)}/T at every T"
    proof = "by tables that were checked in integers" if sides.upper.ceilings else "by the potential"
    largest = known(radius + sides.lower.constants.at(first) / first, radius + constant / first)
    scope = f"{ALL_ADVERSARIES}, every T >= N^3"
    yield Finding(f"{symbol} <= 1/N", largest, "<=", known(bound), scope, f"{law}, {proof}")

    earliest, latest = _first_for_good(grid, quantity, bound, math.ceil(constant / (bound - radius)))
    note = f"{symbol} <= 1/N is proven from T = {latest:,} on; it may hold sooner" * (earliest < latest)
    statement, scope = f"first T from which {symbol} <= 1/N for good", f"{ALL_ADVERSARIES}, every T"
    yield Finding(statement, known(earliest, latest), "<=", known(first), scope, note)


def _fault(sides: Sharpening, quantity: str) -> str:
    """Why the checker does not prove the constant that the tables claim; empty if it does."""
    if not sides.upper.ceilings:
        return ""
    fields = law_fields(sides, quantity) | {"descent": 0, "floors": []}
    try:
        (proven,) = checker.LawProof(list(sides.designer.grid), fields).upper(check_budget)
    except (checker.RejectedError, checker.UnreadableError) as fault:
        return f"the checker refuses the law: {fault}"
    return "the law's constant is below what its tables prove" * (sides.upper.constants.at(0) < proven)


def _first_for_good(grid: Grid, quantity: str, bound: Fraction, lawful: int) -> tuple[int, int]:
    """Bounds on the first horizon from which `bound` always holds. The law proves it from `lawful` on."""
    earliest = latest = 1
    for horizon in range(1, lawful):
        if (result := quick_answer(grid, quantity, horizon, _GAME_SECONDS)) is None:
            return earliest, lawful
        holds = decide(result, "<=", known(bound))
        if not holds:
            latest = horizon + 1
        if holds is False:
            earliest = latest
    return earliest, latest
