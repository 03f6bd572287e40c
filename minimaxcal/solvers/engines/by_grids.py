"""The best forecaster of the game with no grid, found through games that have one."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid
from minimaxcal.induction.grid_free.lower_bound import SpanAdversary, bound_openings, least_seconds
from minimaxcal.players.any_strategy import as_machine
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind, machine_of
from minimaxcal.result import SEARCH, SPANS, Players, Result, proven
from minimaxcal.solvers.question import Engine
from minimaxcal.strategies.adversaries import coin
from minimaxcal.strategies.wrappers import Blindfolded

_ANY_GRID_REMEDY = "Any grid gives an upper bound, such as Grid.farey(4) or --grid farey:4."
# Past this, a Farey grid or the spans would take years.
_MOST_ROUNDS = 12
# The bracket's upper end comes from the Farey grid of this order, and these points, which a search found.
_FAREY_ORDER = 4
_MORE_POINTS = ("0.24", "0.262", "0.738", "0.76")
# Without a tolerance, the bracket is narrowed until it has this width.
_USUAL_WIDTH = Fraction(1, 100)
# Where only an upper bound is sought, grids of up to this many midpoints are solved, in this time together.
_MOST_MIDPOINTS = 5
_GRID_SECONDS = 10


class _ThroughGrid(Engine):
    takes_any_forecast = uses_tolerance = True
    job = "The best forecaster"
    game: CalibrationGame

    def declines(self) -> str | None:
        if self.question.forecaster or not self.game.rules.any_forecast:
            return "it finds the best forecaster in a game with no grid"
        if not self.game.rules.measure.settles_signs:
            return self._decline_or_raise("the best forecaster is known under ECE alone")
        return None

    def cost(self) -> Cost:
        return Cost(obstacle="is out of reach" * (self.game.horizon > _MOST_ROUNDS))

    def remedy(self, advice: str) -> str:
        return _ANY_GRID_REMEDY

    @property
    def _is_blind(self) -> bool:
        adversary = self.question.adversary
        return not adversary.sees_learner if adversary else self.question.hides_forecasts

    def _decline_or_raise(self, reason: str) -> str:
        """Raises unless an interval will do, since no other engine could take the question either."""
        if self.question.accepts_interval:
            return reason
        raise InputError(f"With no grid, {reason}. {_ANY_GRID_REMEDY}")

    def _answer_on(self, grid: Grid, budget: Budget, kind: str = "", **changes: Any) -> Result:
        """The same question on a grid, against this `kind` of adversary or else the game's own."""
        game = replace(self.game, grid=grid, adversary=kind or self.game.adversary)
        return self.answer(replace(self.question, game=game, **changes), budget)

    def _players(self, adversary: Machine, found: Result) -> Players:
        def players() -> tuple[Any, Any]:
            own = found.forecaster
            return bind(self.game, adversary, as_machine(self.game, own, "forecaster"), own.name)

        return players


class ByFarey(_ThroughGrid):
    """Against an adversary that never sees the forecasts, the Farey grid of order T loses nothing."""

    def declines(self) -> str | None:
        return super().declines() or (None if self._is_blind else "the adversary may see the forecasts")

    def run(self, budget: Budget) -> Result:
        try:
            found = self._answer_on(Grid.farey(self.game.horizon), budget)
        except TooLargeError as refusal:
            raise type(refusal)(
                f"With no grid, this is answered on Grid.farey({self.game.horizon}). "
                f"{refusal} {_ANY_GRID_REMEDY}"
            ) from None
        blind = self.question.adversary or Blindfolded(machine_of(found.adversary))
        return replace(found, _players=self._players(blind, found))


class BySpans(_ThroughGrid):
    """From above a small grid, and from below an adversary that knows each forecast only by its span."""

    name = SPANS

    def declines(self) -> str | None:
        if reason := super().declines() or "the adversary never sees the forecasts" * self._is_blind:
            return reason
        if self.question.adversary:
            return self._decline_or_raise(
                "a best response is known only to an adversary that cannot see the forecasts: "
                "a coin, a list, or a StateMachine with sees_forecasts=False"
            )
        return (
            self._decline_or_raise("the value has a bracket, and no known fraction")
            if self.question.exact
            else None
        )

    def cost(self) -> Cost:
        if (cost := super().cost()).obstacle:
            return cost
        seconds = least_seconds(self.game.horizon)
        is_wanted = self.budget.timed or self.question.tolerance or seconds <= self._seconds(self.budget)
        return Cost(seconds=seconds, obstacle="" if is_wanted else "would take too long")

    def run(self, budget: Budget) -> Result:
        horizon, tolerance = self.game.horizon, self.question.tolerance
        points = [*Grid.farey(min(horizon, _FAREY_ORDER)), *_MORE_POINTS * (horizon >= _FAREY_ORDER)]
        above = self._answer_on(Grid(points), budget, method="auto", tolerance=None)
        goal = above.upper - Fraction(tolerance or _USUAL_WIDTH)
        openings = bound_openings(horizon, goal, self._seconds(budget))
        lower, notes = min(openings).bound, []
        if tolerance and lower < goal:
            notes = [
                f"The bracket is wider than the {tolerance:g} asked for: the time allowed no finer spans."
            ]
        players = self._players(SpanAdversary(horizon, openings), above)
        found = proven(lower, above.upper, SPANS, players=players, notes=notes, exact=False)
        return replace(found, _tolerance=tolerance)

    def _seconds(self, budget: Budget) -> float:
        return budget.seconds_left if budget.timed else self.question.effort.pass_seconds


class ByAnyGrid(_ThroughGrid):
    """From 0, below which no named measure goes, up to the value of some grid."""

    last_resort = True

    def declines(self) -> str | None:
        is_wanted = self.game.rules.any_forecast and self.question.is_free and self.question.accepts_interval
        return None if is_wanted else "it gives only an upper bound, in a game with no grid"

    def cost(self) -> Cost:
        return Cost()

    def run(self, budget: Budget) -> Result:
        def on(size: int, own: Budget) -> Result:
            return self._answer_on(Grid.midpoints(size), own, "adaptive", tolerance=float(_USUAL_WIDTH) / 10)

        found = [on(1, Budget(budget.memory))]
        own = budget.shortened(min(_GRID_SECONDS, budget.seconds_left), "the time for an upper bound")
        with suppress(TooLargeError):
            for size in range(2, _MOST_MIDPOINTS + 1):
                found.append(on(size, own))
        best = min(found, key=lambda result: result.upper)
        players = self._players(coin(self.game), best)
        return proven(0, best.upper, SEARCH, players=players, notes=[_ANY_GRID_REMEDY], exact=False)
