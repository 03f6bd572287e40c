"""A bracket on the value against an oblivious adversary, where the whole linear program is too large.

From above, the LP plays the first rounds, and is charged the adaptive value of the rest. From below, one
oblivious adversary meets its best response. docs/explanation/mathematics.md has the proof.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.errors import OutOfReachError, SolverError, TooLargeError
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import RepeatedGame, Rules
from minimaxcal.induction.brackets import farthest_coin
from minimaxcal.induction.one_round.backups import MINIMAX, PURE
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.fixed_sides import FixedSides
from minimaxcal.induction.passes.general.sum_rounds import Roots, SumRounds, expected_totals
from minimaxcal.induction.passes.valuation import Optimal
from minimaxcal.induction.states.census import total_states
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind, machine_of
from minimaxcal.result import Result, proven
from minimaxcal.solvers.question import SumEngine
from minimaxcal.strategies.adversaries import Coin
from minimaxcal.strategies.wrappers import Relay

# For each search in turn: how many recent outcomes the adversary recalls, and the steps of gradient ascent.
_SEARCHES = ((0, 500), (2, 1000), (4, 2000))
# The adversary counts the ones so far, which multiplies the states by about this much times the horizon.
_POSITIONS_PER_STATE_AND_ROUND = 0.12
# For one forecast in one position: the time of a step of gradient ascent, and the bytes of its tables.
_STEP_SECONDS = 3e-9
_SEARCH_BYTES = 80
# Where the whole LP fits, it takes over after this share of its own time.
_SHARE_OF_WHOLE_LP = 0.25
_REMEDY = "Choose a smaller game, or raise the limit."


def has_bracket(rules: Rules) -> bool:
    return rules.shape[1] == 2 and not rules.contexts and costs.fits_floats(rules)


class _Bound(NamedTuple):
    """A proven bound, and the strategy that secures it."""

    payoff: Rational
    machine: Machine


class _Attempt(NamedTuple):
    """A way to a better bound: the lower one (side 0) or the upper one (side 1)."""

    cost: Cost
    side: int
    run: Callable[[Budget], _Bound]


class ByBracket(SumEngine):
    method = "lp"
    name = "bracket"
    job = "The bracket on the oblivious value"
    uses_tolerance = True

    def declines(self) -> str | None:
        question = self.question
        if not (question.is_free and question.backup is MINIMAX and question.hides_forecasts):
            return "it bounds the minimax value against an oblivious adversary"
        if question.exact or question.tolerance is None:
            return "it gives only a bracket, and needs a tolerance"
        return None if has_bracket(self.game.rules) else "it needs two outcomes, and payoffs that fit floats"

    def cost(self) -> Cost:
        """Of the first bounds: the adaptive value, and the best responses to two coins."""
        cost = costs.of_free_game(Simplifier(self.game.rules))
        return cost._replace(seconds=3 * cost.seconds)

    def run(self, budget: Budget) -> Result:
        game, asked = self.game, self.question.tolerance or 0
        adaptive = GeneralPass(SumRounds(self.question.simplifier, game, MINIMAX), budget)
        adaptive_result = adaptive.solve()
        below = max((self._against(coin, budget) for coin in _coins(game)), key=lambda bound: bound.payoff)
        above = _Bound(adaptive_result.upper, machine_of(adaptive_result.forecaster))
        whole = _lp_cost(game)
        hands_over = self.question.method != self.name and budget.allows(
            memory=whole.memory, seconds=whole.seconds
        )
        # The attempts are chosen by their estimates, so that a busy machine gives the same result.
        seconds = budget.seconds if budget.timed else self.question.effort.pass_seconds
        seconds = min(seconds, _SHARE_OF_WHOLE_LP * whole.seconds) if hands_over else seconds
        attempts = [*self._searches(), *self._openings(adaptive, seconds)]
        for cost, side, run in sorted(attempts, key=lambda attempt: attempt.cost.seconds):
            if above.payoff - below.payoff <= asked or (seconds := seconds - cost.seconds) < 0:
                break
            if budget.renewed().allows(memory=cost.memory, seconds=cost.seconds):
                with suppress(SolverError, TooLargeError):  # the bounds so far still hold
                    found = run(budget)
                    if side and found.payoff < above.payoff:
                        above = found
                    elif not side and found.payoff > below.payoff:
                        below = found
        notes = adaptive_result.notes
        if above.payoff - below.payoff > asked:
            if hands_over:
                raise OutOfReachError(f"{self.job} is wider than {asked:g}. Ask for a wider one.")
            notes += (f"The bracket is wider than the {asked:g} asked for: no more fits the limits.",)
        result = proven(below.payoff, above.payoff, self.name, notes=notes, exact=False)
        return replace(
            result, _players=partial(bind, game, below.machine, above.machine.with_guarantee(result.upper))
        )

    def _searches(self) -> Iterator[_Attempt]:
        def run(recent: int, steps: int, budget: Budget) -> _Bound:
            from minimaxcal.induction.search.recent_outcomes import strong_adversary

            return self._against(strong_adversary(self.game.rules, recent, steps), budget)

        horizon, actions = self.game.horizon, self.game.rules.shape[0]
        positions = total_states(self.game) * max(1, _POSITIONS_PER_STATE_AND_ROUND * horizon) + horizon**2
        for recent, steps in _SEARCHES:
            size = positions * 2**recent * actions
            yield _Attempt(
                Cost(size * _SEARCH_BYTES, size * steps * _STEP_SECONDS), 0, partial(run, recent, steps)
            )

    def _against(self, adversary: Machine, budget: Budget) -> _Bound:
        rules = self.game.rules
        rounds = SumRounds(Simplifier(rules), self.game, PURE, FixedSides(rules, None, adversary))
        best = GeneralPass(rounds, budget).solve()
        return _Bound(best.lower, adversary)

    def _openings(self, adaptive: GeneralPass[SumRounds], seconds: float) -> Iterator[_Attempt]:
        """Upper bounds from LPs over ever more of the first rounds."""
        for rounds in range(2, self.game.horizon + 1):
            opening = replace(self.game, horizon=rounds)  # type: ignore[type-var]
            if (cost := _lp_cost(opening)).seconds > seconds:
                return
            yield _Attempt(cost, 1, partial(self._after_opening, opening, adaptive))

    def _after_opening(
        self, opening: RepeatedGame, adaptive: GeneralPass[SumRounds], budget: Budget
    ) -> _Bound:
        from minimaxcal.trees.lp.solving import solve_opening

        rules, rounds = opening.rules, opening.horizon
        states = list(set(map(rules.state, combinations_with_replacement(rules.every_move, rounds))))
        values, error = expected_totals(adaptive, Roots(rounds, np.array(states)))
        payments = [self.game.rules.payment(mpq(value) + mpq(error)) for value in values.tolist()]
        upper, first = solve_opening(opening, dict(zip(states, payments, strict=True)), budget, _REMEDY)
        return _Bound(upper, Relay(first, rounds, Optimal(adaptive, learner=True)))


def _coins(game: RepeatedGame) -> list[Machine]:
    """One that no forecast is near, and one that leaves the forecaster torn between two in the middle."""
    if not (grid := game.rules.grid):
        return [Coin([Fraction(1, 2)] * 2)]
    middle = grid.edges[len(grid.edges) // 2]
    return [farthest_coin(game), Coin([1 - middle, middle])]


def _lp_cost(game: RepeatedGame) -> Cost:
    from minimaxcal.trees.lp.costs import lp_cost

    return Cost(*lp_cost(game, exact=False))
