"""Print the constants of V that docs/reference/values.md gives, and their local exponents.

    uv run python scripts/tabulate_constants.py

`minimaxcal limit` grows its tables step by step, and this fills only the largest. Nothing is kept.
"""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import minimaxcal as mc
from minimaxcal.core.budget import Budget
from minimaxcal.core.rationals import interval_text
from minimaxcal.induction.laws.sharpening import Sharpening


class Tables(NamedTuple):
    """One grid's floor and ceiling. Each holds every forecast."""

    size: int
    floor_depth: float
    ceiling_depth: float
    descends: bool = True  # a shallow ceiling loses far more to its windows than a descent gains


PLAN = [Tables(2, 16, 16), Tables(3, 12, 12), Tables(4, 6, 5), Tables(5, 3, 2, descends=False)]


def constants(tables: Tables) -> tuple[Fraction, Fraction, int]:
    """The two constants, and the horizon from which both hold."""
    sides, budget = Sharpening(mc.Grid.midpoints(tables.size), free=True), Budget.of(max_seconds=math.inf)
    for design in sides.designer.lowers(tables.floor_depth):
        if len(design.blocks[0].forecasts) == tables.size:
            sides.try_lower(design, budget)
    for design in sides.designer.uppers(tables.ceiling_depth):
        if len(design.blocks) == 1 and bool(design.rounds[0]) == tables.descends:
            sides.try_upper(design, budget)
    start = max(sides.lower.constants.start, sides.upper.constants.start)
    return sides.lower.constants.at(start), sides.upper.constant, start


def main() -> None:
    found = {}
    for tables in PLAN:
        *found[tables.size], start = constants(tables)
        print(f"N = {tables.size}: {interval_text(*found[tables.size], 6)} from T = {start}", flush=True)
    for (size, (lower, upper)), (finer, (finer_lower, finer_upper)) in pairwise(found.items()):
        ends = (
            Fraction(math.log(ratio, finer / size)) for ratio in (finer_lower / upper, finer_upper / lower)
        )
        print(f"Exponent from N = {size} to {finer}: {interval_text(*ends, 3)}")


if __name__ == "__main__":
    main()
