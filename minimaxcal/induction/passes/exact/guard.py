"""Keeps the exact pass within its budget, by projecting its cost while it runs."""

import math
import time
from collections.abc import Callable, Sequence

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.core.quantities import capped_power, count_text
from minimaxcal.core.rationals import Rational
from minimaxcal.games.transition import DynamicGame
from minimaxcal.induction.passes.valuation import FIXED_REMEDY
from minimaxcal.players.machine import Machine

# Projections from fewer positions, or from shorter fractions, than these would be noise.
_TRUSTED_POSITIONS = 20_000
_TREND_POSITIONS = 200
_TRUSTED_BITS = 4096
# A fraction's length that grows by a smaller factor is taken to grow by a constant, and is not compounded.
_GEOMETRIC_GROWTH = 1.5
# With no grid, growth by this factor shows that the forecaster keeps naming new numbers.
_NEARLY_DOUBLE = 1.75
# Without `exact`, a denominator up to this length is never rounded.
_SHORT_BITS = 256
# Against a fixed strategy, it is kept up to this length, while one round's denominators total little.
_LONG_BITS = 2**17
_BITS_PER_ROUND = 3 * 10**8
_HUGE = 1e250


def position_cost(game: DynamicGame, moves: float) -> tuple[float, float]:
    """Bytes and seconds for one position with this many moves."""
    width = len(game.rules.start) if game.rules.running_sum else 0
    return 700 + 40 * moves + 16 * width, 6e-6 + moves * (2e-6 + 3e-8 * width)


class Guard:
    """Refuses a pass that would not fit. Without `exact`, it also says how long a fraction may grow.

    It gives up if the projected time passes `most_seconds(is_exact)`. `is_exact` says that no float was met.
    The growth so far is extrapolated only as far as a `census` of the states agrees.
    """

    def __init__(
        self,
        game: DynamicGame,
        budget: Budget,
        forecaster: Machine | None = None,
        adversary: Machine | None = None,
        *,
        exact: bool = False,
        most_seconds: Callable[[bool], float] = lambda is_exact: math.inf,
        census: float = 0,
    ) -> None:
        self._game, self._budget, self._exact, self._most_seconds = game, budget, exact, most_seconds
        sides = [machine for machine in (forecaster, adversary) if machine]
        self._fixed_side, self._side_seconds = bool(sides), sum(side.state_seconds for side in sides)
        self._remedy = FIXED_REMEDY if sides else "Choose a smaller game."
        self._job = f"Backward induction for {game.rules.label}"
        (rows, columns), contexts = game.rules.shape_at(game.rules.start), len(game.rules.contexts) or 1
        self.moves = contexts * (2 * columns if sides else rows * columns) or 1
        # A factor by which each round is known to multiply the positions.
        self._branching = 1
        if forecaster and not adversary and forecaster.remembers_outcomes:
            self._branching = columns
        elif adversary and not forecaster and _keeps_history(adversary):
            self._branching = rows
        # Where positions are whole histories, their growth so far is likely to go on.
        self._blind = forecaster and not adversary and game.adversary == "oblivious"
        self._unmerged = self._blind or any(map(_keeps_history, sides))
        self._census, self._begun = census, False

    def begin(self, listed: Sequence[int] = ()) -> None:
        """`listed` are the sizes of the rounds that a checkpoint has given back."""
        if self._begun:
            self._budget = self._budget.renewed()
        self._begun = True
        self._started = time.process_time()
        self._listed, self._previous_size = sum(listed), listed[-1] if listed else 1
        self._lengths: list[float] = []

    def check(self) -> None:
        self._budget.check(self._job, self._remedy)

    def before_listing(self, t: int, size: int, *, is_exact: bool) -> None:
        """Refuse if the `size` positions of round `t` suggest a pass that would not fit the budget."""
        rules = self._game.rules
        # A game that shows its state may end in any round.
        left = 1 if rules.shows_state else min(rules.horizon - t, _HUGE)
        growth: float = self._branching
        opens_levels = rules.any_forecast and size >= _NEARLY_DOUBLE * self._previous_size
        if (self._unmerged or opens_levels) and size >= _TRUSTED_POSITIONS:
            growth = max(growth, size / self._previous_size)
        # Settled signs may thin out the later rounds, so only half of them are counted.
        to_come = size * max(capped_power(growth, left - 1, _HUGE), left / 2)
        memory, seconds = position_cost(self._game, self.moves)
        trend = 0.0
        if size >= _TREND_POSITIONS and t > 1:
            # The rounds' sizes are taken to be a power of t, and summed over half of the rounds left.
            degree = math.log(max(size / self._previous_size, 1)) / math.log(1 + 1 / t)
            trend = size * capped_power(1 + left / 2 / (t + 1), degree, _HUGE) * left / 2 / (degree + 1)
            if self._blind and (widening := size / self._previous_size / 2) >= 1:
                # Each sequence has a belief of its own, and the beliefs widen ever more slowly.
                trend = max(trend, size * capped_power(2 * widening ** (1 / 3), left, _HUGE))
        to_come = max(to_come, min(trend, self._census - self._listed))
        projected_seconds = (self._listed + max(to_come, trend)) * (seconds + self._side_seconds)
        if projected_seconds > self._most_seconds(is_exact):
            raise OutOfReachError(f"{self._job} has too many states for a fraction. {self._remedy}")
        if (elapsed := time.process_time() - self._started) > 1:
            seconds = max(seconds, elapsed / max(self._listed, 1))
        self._budget.require(
            f"{self._job}, with about {count_text(self._listed + to_come)} states or more,",
            self._remedy,
            memory=(self._listed + to_come) * memory,
            seconds=to_come * seconds,
        )
        self._listed += size
        self._previous_size = size

    def longest_fraction(self, values: Sequence[Rational], sizes: Sequence[int], rounded: bool) -> float:
        """The bits that a denominator may have in the next round back; `sizes` are the rounds still to do."""
        if self._exact:
            self._project_fractions(values, sizes)
            return math.inf
        if rounded or not self._fixed_side:
            return _SHORT_BITS
        return min(max(_BITS_PER_ROUND // max(sizes[-1], 1), _SHORT_BITS), _LONG_BITS)

    def _project_fractions(self, values: Sequence[Rational], sizes: Sequence[int]) -> None:
        seen = [value.denominator.bit_length() for value in values] or [1]
        self._lengths.append(sum(seen) / len(seen))
        if max(seen) < _TRUSTED_BITS or len(self._lengths) < 3:
            return
        before, last, bits = self._lengths[-3:]
        growth = min(bits / last, last / before, 3)
        if growth < _GEOMETRIC_GROWTH:
            growth = 1
        lengths = [min(bits * capped_power(growth, i + 1, _HUGE), _HUGE**0.5) for i in range(len(sizes))]
        rounds = list(zip(reversed(sizes), lengths, strict=True))
        self._budget.require(
            f"The exact value for {self._game.rules.label}, a fraction of about "
            f"{count_text(lengths[-1] * math.log10(2))} digits,",
            "Leave out --exact (exact=False) for proven bounds at most 1e-10 apart, or lower T.",
            # Numerators are as long as denominators, and a round's arithmetic needs several copies.
            memory=sum(size * length / 4 for size, length in rounds) + 4 * lengths[-1],
            seconds=sum(size * self.moves * 4e-10 * length**1.25 for size, length in rounds),
        )


def _keeps_history(machine: Machine) -> bool:
    return machine.remembers_outcomes and machine.sees_learner
