"""Algorithm 1 of Hu's lecture, for every game whose payment is `max over z in Z of <z, average u>`.

A no-regret learner picks `z`, and the forecaster plays the mix that minimises `max over y of <u(x, y), z>`.
If that minimum never passes `w`, the loss is at most `w` plus the learner's average regret. With contexts,
the learner picks `z` first, and the mix answers it in the context that is shown.
"""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import nearest_float, read_number, to_fraction
from minimaxcal.games.experts import regret_of
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.players.array_forms import ArrayForm, BiasForm
from minimaxcal.players.machine import Machine
from minimaxcal.strategies.compiled.compiled_sums import CompiledSums, sums_are_exact_in_floats
from minimaxcal.strategies.dyadic import UNIT, Shares, as_mix, rounding_distance
from minimaxcal.strategies.halfspace import TIES, respond
from minimaxcal.strategies.learners import Point, RegretLearner, learner_for
from minimaxcal.strategies.payoffs import payoffs_of
from minimaxcal.strategies.summing_form import ShortcutForm, SummingForm, summing_form

_CACHED_COORDINATES = 100_000


class Approachability(Machine):
    """The learner is fed the payoff of each round's mix, so the state depends on the outcomes alone."""

    sees_learner = False
    remembers_outcomes = True
    is_predictable = True
    state_seconds = 4e-5

    def __init__(
        self,
        game: RepeatedGame,
        *,
        learner: object = None,
        threshold: object = None,
        ties: object = "average",
        eta: object = None,
    ) -> None:
        self.payoffs = payoffs_of(game)
        self._ties = read_choice(ties, TIES, "rule for ties")
        if self._ties != "average" and self.payoffs.outcomes != 2:
            raise InputError(
                f"ties={ties!r} needs an adversary with two actions, and this one has "
                f"{self.payoffs.outcomes}. Leave it out: the simplex method then picks the mix."
            )
        self.learner = learner_for(self.payoffs, learner, eta)
        self.start = self.learner.start
        if isinstance(self.learner, RegretLearner) and regret_of(game.rules) == "external":
            self.remembers_outcomes = False  # the gaps between the experts' losses are all that it keeps
        self._threshold = None if threshold is None else read_number(threshold, "The threshold w")
        self._guess = [0]
        self.guarantee = self._guarantee()

    @cached_property
    def shares(self) -> Callable[[Hashable], Shares]:
        """The mix in a state. Many states share one z once it is clipped, so both steps are remembered."""
        remembered = lru_cache(_CACHED_COORDINATES // self.payoffs.dimension + 1)
        respond_to = remembered(self._respond)
        if self.payoffs.game.rules.contexts:
            choose = remembered(self.learner.choose)
            return remembered(lambda shown: respond_to(choose(shown[0]), shown[1]))
        return remembered(lambda state: respond_to(self.learner.choose(state)))

    def shown(self, state: Any, context: int) -> Hashable:
        return state, context

    def mix(self, state: Any) -> Mix:
        return as_mix(self.shares(state), self.payoffs.actions)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._fed(state, self.shares(state), y)

    def _fed(self, state: Any, shares: Shares, y: int) -> Hashable:
        if self.payoffs.game.rules.contexts:
            state, context = state
            shares = tuple((context * self.payoffs.actions + x, share) for x, share in shares)
        return self.learner.update(state, shares, y)

    def distinguisher(self, state: Any) -> tuple[Fraction, ...]:
        """The `z` that the learner chooses in this state."""
        return _fractions(self.learner.choose(state))

    def _guarantee(self) -> Fraction | None:
        payoffs = self.payoffs
        if self.learner.regret is None:
            return None
        rounding = rounding_distance(payoffs.actions) * payoffs.reach
        return payoffs.carried_over(
            payoffs.threshold + self.learner.regret + rounding + self._sampling_error()
        )

    @property
    def _compiled_limit(self) -> float | None:
        """Where the state is clipped, if compiled code can play: in a calibration game, with no threshold."""
        rules, limit = self.payoffs.game.rules, self.learner.clips_at
        plain = sums_are_exact_in_floats(rules) and not rules.contexts and self._threshold is None
        # States are whole numbers, so a limit below 1 leaves their signs alone, as a limit of 1 does.
        return max(float(limit), 1.0) if plain and limit is not None else None

    def array_form(self) -> ArrayForm | None:
        rules, limit = self.payoffs.game.rules, self._compiled_limit
        if limit is None:
            return None
        gains = [[y * rules.scale - point for point in rules.points] for y in (0, 1)]
        solve, seconds = partial(_compiled_mixes, limit), 1e-8 * len(rules.points)
        mirrors = gains[1] == list(rules.points[::-1])
        return CompiledSums(self, rules, gains, solve, seconds, float(self.learner.saturation + 1), mirrors)

    def _sampling_error(self) -> Fraction:
        return self.learner.sampling_error

    def _respond(self, z: Point, context: int = 0) -> Shares:
        value, shares = respond(self.payoffs.columns(z[0], context), self._guess, self._ties)
        if self._threshold is not None:
            least = to_fraction(value) / (z[1] * self.payoffs.scale)
            if least > self._threshold:
                raise InputError(
                    f"Algorithm 1's assumption fails at z = ({', '.join(map(_text, _fractions(z)))}): "
                    f"every mix pays at least {_text(least)} against some outcome, which is above the "
                    f"threshold w = {_text(self._threshold)}. Raise the threshold, or leave it out."
                )
        self._guess = [shares[0][0], shares[-1][0]]
        return shares


class RealizedApproachability(Approachability):
    """The learner is fed the payoff of the action that was drawn, so the state is the game's own."""

    sees_learner = True
    remembers_outcomes = False

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._fed(state, ((x, UNIT),), y)

    def array_form(self) -> ArrayForm | None:
        return self.bias_form() or self._summing_form()

    def bias_form(self) -> BiasForm | None:
        rules, limit = self.payoffs.game.rules, self._compiled_limit
        if limit is None or not (exact := self._summing_form()):
            return None
        shortcut = partial(_mixes_of_biases, limit / UNIT, np.array(rules.points, float), float(rules.scale))
        return ShortcutForm(exact, rules.scale, shortcut, 1e-8 * len(rules.points))

    def _summing_form(self) -> SummingForm | None:
        rules, learner = self.payoffs.game.rules, self.learner
        return (
            summing_form(self, rules, unit=UNIT, saturation=learner.saturation) if learner.keeps_sum else None
        )

    def _sampling_error(self) -> Fraction:
        return Fraction(0)


def _compiled_mixes(limit: float, states: Array, points: Array, scale: float, *answers: Array) -> None:
    from minimaxcal.strategies.compiled.halfspace import halfspace

    halfspace(states, points, scale, limit, *answers)


def _mixes_of_biases(limit: float, points: Array, scale: float, biases: Array, *answers: Array) -> None:
    _compiled_mixes(limit, biases.astype(float), points, scale, *answers)


def _fractions(z: Point) -> tuple[Fraction, ...]:
    return tuple(Fraction(entry, z[1]) for entry in z[0])


def _text(number: Fraction) -> str:
    return str(number) if number.denominator <= 10_000 else f"{nearest_float(number):.12g}"
