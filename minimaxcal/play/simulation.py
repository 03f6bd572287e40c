"""Seeded play of two given strategies, for horizons that exact work cannot reach."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import nearest_float, read_count, read_number
from minimaxcal.core.tables import html_table
from minimaxcal.games.transition import ENDED, DynamicGame, require_dynamic
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import draw, generator
from minimaxcal.players.user_strategies import BadMixError
from minimaxcal.solvers.named import resolve_both

_BATCH = 256
# A projection from less play than this would be noise.
_TREND_SECONDS = 2
# One more round than a message shows of a history.
_RECENT = 31


@dataclass(frozen=True, repr=False)
class Estimate:
    """A sample mean with a confidence interval. Unlike a `Result`, it proves nothing.

    Attributes
    ----------
    errors : tuple of float
        The error of each run.
    confidence : float
        The level of `interval`.
    """

    errors: tuple[float, ...]
    confidence: float

    @property
    def mean(self) -> float:
        """The mean error of the runs."""
        return statistics.mean(self.errors)

    @property
    def standard_error(self) -> float:
        """The standard error of the mean. It is infinite after a single run."""
        runs = len(self.errors)
        return statistics.stdev(self.errors) / math.sqrt(runs) if runs > 1 else math.inf

    @property
    def interval(self) -> tuple[float, float]:
        """Student's t interval for the expected error. Its level is approximate."""
        from scipy.special import stdtrit

        quantile = -float(stdtrit(max(len(self.errors) - 1, 1), (1 - self.confidence) / 2))
        mean, margin = self.mean, quantile * self.standard_error
        return mean - margin, mean + margin

    def to_dict(self) -> dict[str, Any]:
        """The estimate as `--json` prints it. What one run cannot tell is None."""
        known = len(self.errors) > 1
        return {
            "mean": self.mean,
            "standard_error": self.standard_error if known else None,
            "interval": list(self.interval) if known else None,
            "confidence": self.confidence,
            "runs": len(self.errors),
            "method": "simulation",
        }

    def __str__(self) -> str:
        if len(self.errors) == 1:
            return f"{self.mean:.6f} in a single run"
        low, high = self.interval
        return (
            f"about {self.mean:.6f} ({100 * self.confidence:.10g}% confidence: {low:.6f} to {high:.6f}; "
            f"{len(self.errors):,} runs)"
        )

    def __repr__(self) -> str:
        return f"<Estimate {self}>"

    def _repr_html_(self) -> str:
        return html_table([("estimate", self)])


def simulate(
    game: DynamicGame,
    forecaster: object,
    adversary: object,
    *,
    runs: int = 100,
    confidence: float = 0.95,
    rng: Any = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Estimate:
    """Estimate the expected error when two given strategies meet, by playing the game many times.

    Parameters
    ----------
    game : CalibrationGame, VectorGame or MarkovGame
    forecaster, adversary : function of the history, StateMachine or name
    runs : int
        The number of independent games.
    confidence : float
        The level of the confidence interval.
    rng : int or numpy.random.Generator, optional
        The same seed gives the same runs.
    max_memory, max_seconds
        As for `solve`. They cover strategies that are built by name too.

    Returns
    -------
    Estimate
        With `mean`, `interval`, `standard_error`, and the `errors` of the runs.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 8)
    >>> low, high = mc.simulate(game, "foster", "coin", rng=1).interval
    >>> low < mc.expected_error(game, "foster", "coin").value < high
    True
    """
    game = require_dynamic(game, "simulate")
    runs, rng = read_count(runs, "The number of runs"), generator(rng)
    level = nearest_float(read_number(confidence, "The confidence"))
    if not 1e-9 < level < 1:
        raise InputError(f"The confidence must lie between 0 and 1, such as 0.95; not {confidence}.")
    job, remedy = f"Simulating {game.rules.label}", "Lower T or the number of runs."
    done = 0
    with (
        spending(max_memory, max_seconds) as budget,
        progress.task("Playing", total := min(runs * game.rules.horizon, 10**300)) as advance,
    ):
        machines = resolve_both(game, forecaster, adversary)
        started = time.process_time()

        def played(rounds: int) -> None:
            nonlocal done
            done += rounds
            advance(rounds)
            if (elapsed := time.process_time() - started) > _TREND_SECONDS and game.rules.running_sum:
                budget.require(job, remedy, seconds=elapsed / done * (total - done))

        check = partial(budget.check, job, remedy)
        return Estimate(tuple(_play(game, *machines, rng, check, played) for _ in range(runs)), level)


def _play(
    game: DynamicGame,
    forecaster: Machine,
    adversary: Machine,
    rng: Any,
    check: Callable[[], None],
    played: Callable[[int], None],
) -> float:
    """What is paid in one game."""
    rules, own, other = game.rules, forecaster.start, adversary.start
    state, total, weight, discount = rules.start, 0.0, 1.0, float(rules.discount)
    recent: deque[Move] = deque(maxlen=_RECENT)
    has_chance = bool(rules.contexts) or rules.shows_state
    for first in range(0, rules.horizon, _BATCH):
        if rules.shape_at(state) == ENDED:
            played(min(rules.horizon - first, 10**300))
            break
        uniforms = rng.random((min(_BATCH, rules.horizon - first), 2 + has_chance)).tolist()
        for t, (u, v, *luck) in enumerate(uniforms, first):
            check()
            if rules.shape_at(state) == ENDED:
                break
            if recent:
                x, y = recent[-1][:2]
                own, other = forecaster.advance(own, x, y), adversary.advance(other, x, y)
            try:
                context = [state] * rules.shows_state
                if rules.contexts:
                    context = [draw(rules.chances or adversary.context_mix(other), *luck)]
                if context:
                    own, other = forecaster.shown(own, *context), adversary.shown(other, *context)
                move = draw(forecaster.mix(own), u), draw(adversary.mix(other), v), *context
            except BadMixError as error:
                raise error.after(rules.history(recent)) from None
            recent.append(move)
            states, (cost,), lotteries, _ = rules.successors(t, [state], [move])
            state = states[draw(lotteries[0], *luck) if lotteries else 0]
            total, weight = total + weight * float(cost), weight * discount
        played(len(uniforms))
    return nearest_float(rules.payment(mpq(total) + mpq(weight) * rules.final(state)[0]))
