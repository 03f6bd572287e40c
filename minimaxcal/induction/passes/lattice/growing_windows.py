"""Brackets on an ECE value from pairs of windows, which grow until the bracket is narrow enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.errors import TooLargeError
from minimaxcal.files.checkpoints import remembered
from minimaxcal.induction.brackets import Bracket
from minimaxcal.induction.passes.lattice.axes import Window
from minimaxcal.induction.passes.lattice.lattice import LatticePass

# A pass this quick is not worth shortening.
QUICK_SECONDS = 0.5

_NARROWEST_WIDTH = 0.5
# Each pair of windows takes about this many times as long as the one before.
_SECONDS_FACTOR = 10
# Windows aim at this share of the tolerance, so that a near miss does not cost another pair.
_TOLERANCE_SHARE = 0.6

_NO_BOUNDS = Bracket(Fraction(-1), Fraction(2), None, None)


@dataclass(frozen=True)
class Windows:
    """The windowed passes that bound the value of `unwindowed` to about `tolerance`."""

    unwindowed: LatticePass
    tolerance: float

    def passes(self, width: float) -> tuple[LatticePass, LatticePass]:
        above = replace(self.unwindowed, window=Window(width, commits=False)).for_tolerance(self.tolerance)
        return replace(above, window=Window(width, commits=True)), above

    def cost(self, width: float) -> Cost:
        below, above = (side.cost for side in self.passes(width))
        memory = max(below.memory, above.memory)
        return Cost(memory, below.seconds + above.seconds, below.states + above.states)

    def decay(self, width: float) -> float:
        """A model of minus the logarithm of the bracket's width. It chooses windows and proves nothing.

        A bias has to cross the window against its drift, and has only so many rounds to do it in.
        """
        game = self.unwindowed.game
        return (
            math.log(max(game.horizon / 20, 9))
            + 8 * float(game.grid.radius) * width
            + 12 * width**2 / game.horizon
        )

    def width_for(self, gap: float, seen: list[tuple[float, float]]) -> float:
        """The window that should give `gap`, by the model fitted to the last windows and gaps seen."""
        points = [(self.decay(width), -math.log(reached)) for width, reached in seen[-2:]]
        modelled, measured = points[-1] if points else (0, 0)
        slope = 1.0
        if len(points) == 2:
            slope = min(max((measured - points[0][1]) / (modelled - points[0][0]), 0.5), 2)
        needed = modelled + (-math.log(gap) - measured) / slope
        return _largest(
            lambda width: self.decay(width) <= needed, _NARROWEST_WIDTH, self.unwindowed.game.horizon
        )

    @property
    def likely_cost(self) -> Cost:
        cost = self.cost(self.width_for(_TOLERANCE_SHARE * self.tolerance, []))
        return cost._replace(seconds=1.2 * cost.seconds)

    def narrow(self, budget: Budget, plain: Cost) -> Bracket:
        """Grow the windows until they meet the tolerance, or pass the budget or the `plain` pass's cost."""
        best = _NO_BOUNDS
        seen: list[tuple[float, float]] = []
        slowdown, spent = 1.0, QUICK_SECONDS / _SECONDS_FACTOR
        while best.width > self.tolerance:
            # The choice depends on the measured time and the limits, so a checkpoint holds it.
            choose = partial(self._next_width, seen, spent, slowdown, budget, plain)
            if (width := remembered(f"window {len(seen)}", choose)) is None:
                break
            spent, started = self.cost(width).seconds, budget.seconds_left
            below, above = self.passes(width)
            try:
                lower = _bound(below, budget)
                best = best.tightened(_NO_BOUNDS._replace(lower=lower, below=below))
                if best.width <= self.tolerance:
                    break
                upper = _bound(above, budget)
                best = best.tightened(_NO_BOUNDS._replace(upper=upper, above=above))
            except TooLargeError:
                break
            # The first pair may include compiling, and a quick one says little.
            if seen and spent > QUICK_SECONDS:
                slowdown = (started - budget.seconds_left) / self.cost(width).seconds
            seen.append((width, float(upper - lower)))
            if upper - lower < 1.05 * (below.error + above.error) or width >= self.unwindowed.game.horizon:
                break
        return best

    def _next_width(
        self, seen: list[tuple[float, float]], spent: float, slowdown: float, budget: Budget, plain: Cost
    ) -> float | None:
        """None if no wider window fits, or if the next costs more than the `plain` pass, with no window."""
        least = 1.03 * seen[-1][0] if seen else _NARROWEST_WIDTH
        if not _fits(self.cost(least), slowdown, budget):
            return None
        wanted = max(self.width_for(_TOLERANCE_SHARE * self.tolerance, seen), least)
        chosen = _largest(lambda width: _fits(self.cost(width), slowdown, budget), least, wanted)
        # Each step leaves a bracket in hand and refits the model, and costs a fraction of the next.
        seconds = self.cost(chosen).seconds
        if seconds > 2 * _SECONDS_FACTOR * spent:
            seconds /= _SECONDS_FACTOR ** math.floor(math.log(seconds / spent / 2, _SECONDS_FACTOR))
            chosen = _largest(lambda width: self.cost(width).seconds <= seconds, least, chosen)
        return (
            None if _fits(plain, slowdown, budget) and self.cost(chosen).seconds > plain.seconds else chosen
        )


def _bound(side: LatticePass, budget: Budget) -> Fraction:
    """The bound that a windowed pass proves."""
    width, commits = side.window
    title = f"{'Lower' if commits else 'Upper'} bound, window {width:.2f}"
    return Fraction(remembered(str(side.window), lambda: str(side.run(budget, title=title)[not commits])))


def _fits(cost: Cost, slowdown: float, budget: Budget) -> bool:
    return budget.allows(memory=cost.memory, seconds=1.15 * slowdown * cost.seconds)


def _largest(allowed: Callable[[float], bool], low: float, high: float) -> float:
    """The largest allowed width from `low` to `high`, to within 1%; `low` if there is none."""
    if allowed(high):
        return high
    while high > 1.01 * low:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if allowed(middle) else (low, middle)
    return low
