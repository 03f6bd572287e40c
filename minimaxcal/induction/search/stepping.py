"""Play against a fixed forecaster, for counted work. A position is a row: the state, then the summary."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import OutOfReachError, TooLargeError
from minimaxcal.core.rationals import float_above
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.passes.general.fixed_sides import FixedSides
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.adversaries import FixedSequence

REMEDY = "Lower N or T, or estimate the error against a chosen adversary with simulate."
WORK_PER_SECOND = 3e7
# NumPy's overhead in one round.
ROUND_WORK = 20_000

_BYTES_PER_WORK = 16
_LARGEST_PAYMENT = 1e290


class Moves(NamedTuple):
    """For each possible move: the row that it leaves, the choice that allows it, its chance, and its row."""

    parents: Array
    choices: Array
    weights: Array
    children: Array


class Stepper:
    """Refuses once `work` has passed `limit` or the budget is used up.

    A *choice* of the adversary is an outcome `y`, or `context * outcomes + y` if it picks the contexts too.
    """

    def __init__(self, game: RepeatedGame, forecaster: Machine, budget: Budget, limit: float) -> None:
        self.game, self.forecaster, self.budget = game, forecaster, budget
        rules, self.work, self.limit = game.rules, 0.0, limit
        self.width, self._contexts = len(rules.start), len(rules.contexts) or 1
        self.choices = rules.shape[1] * (1 if rules.chances else self._contexts)
        self.spend(self._contexts * rules.shape[0] * rules.shape[1] * self.width * 8)
        self.simplifier, self.sides = Simplifier(rules), FixedSides(rules, forecaster, None)
        self._float_measure, is_long = FloatMeasure(rules), self.simplifier.dtype is object
        self.start = np.array([[*rules.start, *self.sides.start]], object if is_long else np.int64)

    def spend(self, work: float, *, to_come: float = 0) -> None:
        job = f"The worst case for {self.game.rules.label}"
        self.work += work
        if self.work + to_come > self.limit:
            raise OutOfReachError(f"{job} has too many states to visit. {REMEDY}")
        self.budget.require(job, REMEDY, memory=work * _BYTES_PER_WORK)
        self.budget.check(job, REMEDY)

    def moves(self, t: int, rows: Array, choices: Sequence[int]) -> Moves:
        """Play round `t` from each row. After the last round the forecaster's summary is dropped."""
        rules, (actions, outcomes), parts = self.game.rules, self.game.rules.shape, []
        summaries, last = rows[:, self.width :].astype(np.int64), t + 1 == rules.horizon
        for context in range(self._contexts):
            chance = rules.chances[context] if rules.chances else 1
            own = np.array([choice for choice in choices if rules.chances or choice // outcomes == context])
            if not (chance and len(own)):
                continue
            asked = self.sides.asked
            (mixes, _), xs, ys, parents, moved = self.sides.branches(
                summaries, context, last=last, outcomes=own % outcomes
            )
            strategy_work = (self.sides.asked - asked) * self.forecaster.state_seconds * WORK_PER_SECOND
            self.spend(ROUND_WORK + strategy_work + len(rows) * actions + len(parents) * (rows.shape[1] + 8))
            sums = self.simplifier.sums(
                rows[:, : self.width].T, parents, (context * actions + xs) * outcomes + ys
            )
            made, weights = ys + context * outcomes * (not rules.chances), cast(Array, mixes)[xs, parents]
            parts.append((parents, made, weights * float(chance), np.hstack([sums.T, moved])))
        if len(parts) == 1:  # joining would copy every array
            return Moves(*parts[0])
        return Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def payments(self, rows: Array) -> Array:
        """What the forecaster would pay if the game ended in each row."""
        states, places = distinct_rows(rows[:, : self.width])
        self.spend(len(states) * self._float_measure.seconds * WORK_PER_SECOND)
        payments: Array = self.game.rules.payment(self._float_measure.totals(states))
        if np.abs(payments).max() > _LARGEST_PAYMENT:
            raise TooLargeError("The payments are too large for floating point. Scale the payoffs down.")
        return payments[places]

    def rounding(self, largest: float) -> float:
        """A bound on the rounding error of an expectation over the game, of payments at most `largest`."""
        horizon, actions = self.game.horizon, self.game.rules.shape[0]
        total_error = float_above(self.game.rules.payment(self._float_measure.error))
        return (horizon + 1) * (actions + 16) * 2.0**-52 * largest + 2 * total_error + 1e-300

    def adversary(self, sequence: Sequence[int]) -> Machine:
        """The one that makes these choices in turn."""
        rules, outcomes = self.game.rules, self.game.rules.shape[1]
        if not rules.contexts or rules.chances:
            return FixedSequence(self.game, sequence)
        return FixedSequence(self.game, [(rules.contexts[k // outcomes], k % outcomes) for k in sequence])
