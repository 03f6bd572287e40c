"""A law's two sides, improved by ever larger tables until their constants are near enough."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import islice

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.progress import task
from minimaxcal.files.checkpoints import Stage, State
from minimaxcal.games.grid import Grid
from minimaxcal.induction.laws.ceilings import Upper, UpperConstants, converge
from minimaxcal.induction.laws.floors import Lower, LowerConstants
from minimaxcal.induction.laws.table_layout import LARGEST_VALUE, UNIT
from minimaxcal.induction.laws.table_rounds import JOB, REMEDY, TableRounds, rounds_cost
from minimaxcal.induction.laws.table_sizing import DEPTHS, MOST_IN_BLOCK, Design, Designer
from minimaxcal.strategies.potential import potential_constant

# The first tables may take this long, and each later attempt this many times as long as the one before.
_FIRST_SECONDS = 0.008
_SECONDS_FACTOR = 5
# No table is tried that should take longer, even if checkpoints would let it finish.
_LONGEST_SECONDS = 1e7
# Windows stop growing when they could close no more than this share of the gap.
_WORTHWHILE_SHARE = 0.03
# The model of depths can fall short, so a few more may be tried.
_MOST_EXTRA_DEPTHS = 3
# Converging is given up after this many times the iterations that it should take.
_MOST_ITERATIONS_FACTOR = 10

Filter = Callable[[Design], bool]


class Sharpening:
    """The best `upper` and `lower` so far. They start as the potential and the worst coin, at no cost.

    They are judged at `horizon`, which by default is past the start of every law.
    """

    def __init__(
        self, grid: Grid, *, free: bool, allowed: Filter | None = None, horizon: int = sys.maxsize
    ) -> None:
        self.horizon = horizon
        self.designer = Designer(grid, free)
        self.upper = Upper((), UpperConstants((potential_constant(grid),)))
        self.lower = Lower()
        # Whether the budget kept a better design from being tried, or from finishing.
        self.cut_short = False
        # Whether the last attempt left out a design for the time that it would take.
        self._passed_over = False
        self._allowed = allowed
        self._tried: set[Design] = set()
        self._designs: dict[tuple[Callable[[float], Iterator[Design]], float], list[Design]] = {}

    @property
    def gap(self) -> Fraction:
        return self._constant(self.upper) - self._constant(self.lower)

    def close(self, gap: float, budget: Budget, most_seconds: float = _LONGEST_SECONDS) -> None:
        """Improve until the constants are within `gap`, or a side would take more than `most_seconds`."""
        seconds, deeper = _FIRST_SECONDS, 0
        while self.gap > gap:
            modelled = self.designer.depth_for(max(gap, _WORTHWHILE_SHARE * float(self.gap)))
            depth = DEPTHS[min(DEPTHS.index(modelled) + deeper, len(DEPTHS) - 1)]
            try:
                reached = self._improve(gap, depth, min(seconds, most_seconds), budget)
            except TooLargeError:
                self.cut_short = True
                return
            windows_matter = _WORTHWHILE_SHARE * self.gap < self.designer.window_gap(modelled)
            if reached == depth and windows_matter and deeper < _MOST_EXTRA_DEPTHS:
                deeper += 1
            elif seconds < most_seconds and budget.allows(seconds=seconds):
                seconds *= _SECONDS_FACTOR
            else:
                self.cut_short |= self._passed_over and not budget.allows(seconds=seconds)
                return

    def _improve(self, gap: float, depth: float, seconds: float, budget: Budget) -> float:
        """Try each side's best design within these limits. Return the lesser of their depths."""
        reached, self._passed_over = depth, False
        for side, run in ((self.designer.uppers, self.try_upper), (self.designer.lowers, self.try_lower)):
            designs = self._cheap_designs(side, depth, seconds)
            design = next((design for design in designs if self._fits(design, budget)), None)
            reached = min(reached, design.depth if design else 0)
            if design and design not in self._tried and self.gap > gap:
                self._tried.add(design)
                run(design, budget)
        return reached

    def has_whole_table(self, seconds: float) -> bool:
        """Whether one table of the whole grid should take no more than `seconds`."""
        designs = self.designer.uppers(DEPTHS[0]) if len(self.designer.grid) <= MOST_IN_BLOCK else ()
        allowed = filter(self._allowed, designs)
        return any(len(design.blocks) == 1 and design.cost.seconds <= seconds for design in allowed)

    def _cheap_designs(
        self, side: Callable[[float], Iterator[Design]], depth: float, seconds: float
    ) -> list[Design]:
        """One side's designs of at most this depth and cost, the best first."""
        found: list[Design] = []
        for own in DEPTHS[: DEPTHS.index(depth) + 1]:
            if (side, own) not in self._designs:
                self._designs[side, own] = list(filter(self._allowed, within_budget(side(own))))
            cheap = [design for design in self._designs[side, own] if design.cost.seconds <= seconds]
            self._passed_over |= len(cheap) < len(self._designs[side, own])
            if not cheap:
                break
            found += cheap
        return sorted(found, key=lambda design: design.loss)

    def _constant(self, side: Lower | Upper) -> Fraction:
        return side.constants.at(self.horizon)

    def _fits(self, design: Design, budget: Budget) -> bool:
        fits = design.cost.memory <= budget.memory_left and budget.allows(seconds=1.5 * design.cost.seconds)
        self.cut_short |= not fits and design not in self._tried
        return fits or design in self._tried

    def try_upper(self, design: Design, budget: Budget) -> None:
        if (upper := converged_upper(self.designer, design, budget)) is None:
            return
        if design.rounds[0]:
            constants = self._origin_values(upper.ceilings[0].descent(), design, 0, budget)
            upper = upper._replace(constants=UpperConstants(tuple(map(Fraction, constants))))
        self.upper = min(self.upper, upper, key=self._constant)

    def try_lower(self, design: Design, budget: Budget) -> None:
        floors = self.designer.floors(design)
        gains = (self._origin_values(floor.ascent(), design, i, budget) for i, floor in enumerate(floors))
        lower = Lower(floors, LowerConstants(tuple(map(tuple, gains))))
        self.lower = max(self.lower, lower, key=self._constant)

    def _origin_values(self, rounds: TableRounds, design: Design, i: int, budget: Budget) -> list[float]:
        """The origin's value after each round. Rounds that gain little are cut, as they delay `start`."""
        count, origin = min(design.rounds[i], self.horizon), design.blocks[i].origin
        negligible = 0.01 * self.designer.constant_scale * math.exp(-design.depth) / len(design.blocks)
        lookback = self.designer.rounds(design.blocks[i], 0.5)
        key = f"origins {rounds.update} {design.blocks} {design.depth} {design.rounds} {i}"
        stage = Stage(key, rounds.first.nbytes, rounds_cost(design.blocks[i], count).seconds)
        saved = stage.resumed()
        values: list[float] = saved.get("values", [])
        if "table" in saved:
            rounds = rounds._replace(first=saved.pop("table"))
        elif saved:
            return values

        def state() -> State:
            return {"values": values, "table": table}

        with task(f"Rounds at depth {design.depth:g}", count + 1) as advance:
            advance(len(values))
            for table in islice(rounds.tables(budget), count + 1 - len(values)):
                stage.offer(state)
                values.append(float(table[origin]))
                advance(1)
                if len(values) > lookback and abs(values[-1] - values[-1 - lookback]) <= negligible:
                    break
        # Tables move one way only, so the last one shows whether any left the range of the allowance.
        in_range = table.max() <= LARGEST_VALUE
        enough = next(k for k, value in enumerate(values) if abs(value - values[-1]) <= negligible)
        del values[enough + 1 if in_range else 1 :]
        stage.keep(lambda: {"values": values})
        return values


def within_budget(designs: Iterable[Design]) -> Iterator[Design]:
    for design in designs:
        check_budget(JOB, REMEDY)
        yield design


def converged_upper(designer: Designer, design: Design, budget: Budget) -> Upper | None:
    """The design's ceilings, with a slack that costs less than their windows do; None if one fails."""
    slack = max(float(designer.radius**2 / 32 * Fraction(3, 5) ** int(2 * design.depth)), 4 * UNIT)
    ceilings = []
    with task(f"Upper constant, depth {design.depth:g}", None if design.cost.seconds > 1 else 1):
        for block in design.blocks:
            iterations = _MOST_ITERATIONS_FACTOR * designer.rounds(block, design.depth + 1)
            if (ceiling := converge(block, designer.radius, slack, iterations, budget)) is None:
                return None
            ceilings.append(ceiling)
    constant = sum((Fraction(ceiling.table[ceiling.block.origin]) for ceiling in ceilings), Fraction(0))
    return Upper(tuple(ceilings), UpperConstants((constant,)))
