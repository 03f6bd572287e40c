"""Step 1 of Algorithm 1: no-regret learners that choose a distinguisher `z` in `Z`."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from operator import mul
from typing import Any, cast

import gmpy2
from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational, nearest_float, read_number
from minimaxcal.core.users_code import runs_users_code
from minimaxcal.games.experts import regret_of
from minimaxcal.games.grid import require_listed_order
from minimaxcal.games.measures.measure import Vertices
from minimaxcal.players.user_strategies import require_hashable
from minimaxcal.strategies.dyadic import UNIT, Shares, log_above, root_above, rounded_root
from minimaxcal.strategies.payoffs import Payoffs

# Whole coordinates and their common denominator.
Point = tuple[tuple[int, ...], int]

_MPFR = gmpy2.context(precision=64)


class Learner(ABC):
    """Chooses `z` from a state that it updates with each round's payoff."""

    # Whether the state is the sum of the payoffs so far, times `unit`.
    keeps_sum = True
    # A proven bound on the average regret after T rounds, and on the squared length of every z in Z.
    regret: Fraction | None = None
    square_radius = Fraction(0)
    # Once a coordinate of the state is past this in size, only its sign matters.
    saturation = 2**128
    # Set if z is the state divided by this, and then clipped to [-1, 1].
    clips_at: Fraction | None = None

    def __init__(self, payoffs: Payoffs) -> None:
        self.payoffs = payoffs
        self.unit = UNIT * payoffs.scale
        self.start: Hashable = (0,) * payoffs.dimension

    @abstractmethod
    def choose(self, state: Any) -> Point:
        """This round's distinguisher."""

    def update(self, state: Any, shares: Shares, y: int) -> Hashable:
        return self.payoffs.added(state, shares, y)

    @property
    def sampling_error(self) -> Fraction:
        """How far the drawn actions' payment can be above the mixes', in expectation."""
        return root_above(self.payoffs.square_length * self.square_radius / self.payoffs.game.horizon)


class CubeLearner(Learner):
    """FTRL with the regulariser `|z|^2 / 2` on the cube: `z = clip(eta * sum of payoffs)`."""

    def __init__(self, payoffs: Payoffs, eta: object = None) -> None:
        super().__init__(payoffs)
        size, horizon = payoffs.dimension, payoffs.game.horizon
        rate = rounded_rate(eta, Fraction(size, horizon), payoffs.length)
        self.regret = size / (2 * rate * horizon) + rate * payoffs.square_length / 2
        self.square_radius = Fraction(size)
        self._rate, self._one = (rate / self.unit).as_integer_ratio()
        self.saturation = self._one // self._rate
        self.clips_at = self.unit / rate

    def choose(self, state: Any) -> Point:
        rate, one, inside = self._rate, self._one, self.saturation
        z = [one if total > inside else -one if total < -inside else rate * total for total in state]
        return tuple(z), one


class LipschitzLearner(CubeLearner):
    """The same FTRL on the 1-Lipschitz functions from the grid to [-1, 1]: the measure `smooth`."""

    def __init__(self, payoffs: Payoffs, eta: object = None) -> None:
        super().__init__(payoffs, eta)
        self.saturation, self.clips_at = Learner.saturation, None
        self._gaps = [mpq(right - left, payoffs.scale) for left, right in pairwise(payoffs.game.rules.points)]

    def choose(self, state: Any) -> Point:
        return _point(nearest_lipschitz([mpq(self._rate * total, self._one) for total in state], self._gaps))


class VertexLearner(Learner):
    """FTRL with the entropy on the weights of Z's vertices, which is exponential weights."""

    def __init__(self, payoffs: Payoffs, eta: object = None) -> None:
        super().__init__(payoffs)
        self._vertices, self._denominator = cast(Vertices, payoffs.vertices)
        self._coordinates = list(zip(*self._vertices, strict=True))
        count, horizon, reach = len(self._vertices), payoffs.game.horizon, payoffs.reach
        rate = rounded_rate(eta, 2 * log_above(count) / horizon, reach)
        rounding = Fraction(2 * count, UNIT) * reach
        self.regret = log_above(count) / (rate * horizon) + rate * reach**2 / 2 + rounding
        self.square_radius = Fraction(max(sum(map(mul, v, v)) for v in self._vertices), self._denominator**2)
        self._rate, self._one = (rate / (self.unit * self._denominator)).as_integer_ratio()

    def choose(self, state: Any) -> Point:
        scores = [sum(map(mul, vertex, state)) for vertex in self._vertices]
        best = max(scores)
        # MPFR rounds correctly, so the weights are the same on every platform.
        exponentials = (_MPFR.exp(_MPFR.div(self._rate * (score - best), self._one)) for score in scores)
        weights = list(map(_whole, exponentials))
        z = tuple(sum(map(mul, weights, row)) for row in self._coordinates)
        return z, sum(weights) * self._denominator


class RegretLearner(VertexLearner):
    """Only the gaps within a block of regrets decide the weights. Keeping just those merges more states."""

    keeps_sum = False

    def update(self, state: Any, shares: Shares, y: int) -> Hashable:
        regrets, size = self.payoffs.added(state, shares, y), self.payoffs.actions
        return tuple(regret - regrets[i - i % size] for i, regret in enumerate(regrets))


class GroupLearner(Learner):
    """Exponential weights on the corners of all the groups' cubes, in time linear in the coordinates.

    With sums `S`, a group's corners together weigh the product of `cosh(eta S)`, and average `tanh(eta S)`.
    """

    def __init__(self, payoffs: Payoffs, eta: object = None) -> None:
        super().__init__(payoffs)
        self._entropy = log_above(payoffs.cubes << payoffs.actions) / payoffs.game.horizon
        rate = rounded_rate(eta, 2 * self._entropy)
        self.regret = self._entropy / rate + rate / 2 + Fraction(2 * payoffs.cubes + 2, UNIT)
        self.square_radius = Fraction(payoffs.actions)
        self._rate, self._one = (rate / self.unit).as_integer_ratio()

    @property
    def sampling_error(self) -> Fraction:
        return min(super().sampling_error, root_above(2 * self._entropy))

    def choose(self, state: Any) -> Point:
        size = self.payoffs.actions
        groups = [state[start : start + size] for start in range(0, len(state), size)]
        largest = max(norms := [sum(map(abs, sums)) for sums in groups])
        # The leading factor of each cosh is taken out, so that nothing overflows.
        weights = [self._exp(norm - largest) for norm in norms]
        for g, sums in enumerate(groups):
            for total in sums:
                weights[g] = _MPFR.mul(weights[g], _MPFR.add(1, self._exp(-2 * abs(total))))
        heaviest = max(weights)
        shares = [_whole(_MPFR.div(weight, heaviest)) for weight in weights]
        means = (_whole(_MPFR.tanh(_MPFR.div(self._rate * total, self._one))) for total in state)
        return tuple(shares[i // size] * mean for i, mean in enumerate(means)), sum(shares) * UNIT

    def _exp(self, total: int) -> Any:
        return _MPFR.exp(_MPFR.div(self._rate * total, self._one))


class LeaderFunction(Learner):
    """A user's function from the sum of the payoffs so far to `z`."""

    def __init__(self, payoffs: Payoffs, given: Any) -> None:
        super().__init__(payoffs)
        require_listed_order(payoffs.game.rules.grid, "a learner of your own")
        self._given = given

    @runs_users_code
    def choose(self, state: Any) -> Point:
        return self._read(self._given(self._vector(state)))

    def _vector(self, total: Iterable[int]) -> tuple[Fraction, ...]:
        return tuple(Fraction(entry, self.unit) for entry in total)

    def _read(self, z: Any) -> Point:
        entries = list(z) if isinstance(z, Iterable) else []
        if len(entries) != self.payoffs.dimension:
            raise InputError(
                f"The learner chose z = {reprlib.repr(z)}. "
                f"It must return {self.payoffs.dimension} numbers, one for each coordinate of the payoffs."
            )
        return _point([read_number(entry, "Each coordinate of the learner's z") for entry in entries])


class LearnerObject(LeaderFunction):
    """A user's object with a hashable `start`, `choose(state)` and `update(state, payoff)`."""

    keeps_sum = False

    def __init__(self, payoffs: Payoffs, given: Any) -> None:
        super().__init__(payoffs, given)
        self._zero = (0,) * payoffs.dimension
        self.start = require_hashable(given.start, "learner")

    @runs_users_code
    def choose(self, state: Any) -> Point:
        return self._read(self._given.choose(state))

    @runs_users_code
    def update(self, state: Any, shares: Shares, y: int) -> Hashable:
        payoff = self._vector(self.payoffs.added(self._zero, shares, y))
        return require_hashable(self._given.update(state, payoff), "learner")


def learner_for(payoffs: Payoffs, given: object = None, eta: object = None) -> Learner:
    """The user's learner if there is one, and otherwise the FTRL that suits `Z`, with the step size `eta`."""
    if given is not None and eta is not None:
        raise InputError(
            "eta is the step size of the built-in learner. Give eta or your own learner, not both."
        )
    if all(hasattr(given, name) for name in ("start", "choose", "update")):
        return LearnerObject(payoffs, given)
    if callable(given):
        return LeaderFunction(payoffs, given)
    if given is not None:
        raise InputError(
            "A learner is a function from the sum of the payoffs to z, or an object with start, "
            f"choose(state) and update(state, payoff); not {reprlib.repr(given)}."
        )
    if payoffs.cubes > 1:
        return GroupLearner(payoffs, eta)
    kind = RegretLearner if regret_of(payoffs.game.rules) else _FTRL[payoffs.distinguishers.shape]
    return kind(payoffs, eta)


_FTRL = {"cube": CubeLearner, "lipschitz": LipschitzLearner, "hull": VertexLearner}


def rounded_rate(given: object, usual_square: Fraction, size: Fraction = Fraction(1)) -> Fraction:
    """The step size for payoffs of this `size`. Their product is rounded, and is the usual one by default."""
    if given is None:
        return rounded_root(usual_square) / size
    eta = read_number(given, "The step size eta")
    if not Fraction(1, UNIT) <= eta * size <= UNIT:
        least, most = (f"{nearest_float(end / size):.3g}" for end in (Fraction(1, UNIT), UNIT))
        raise InputError(
            f"The step size eta must be positive, from about {least} to {most}, not {nearest_float(eta):g}. "
            "Leave it out for the one with the best guarantee."
        )
    return rounded_root((eta * size) ** 2) / size


def nearest_lipschitz(targets: Sequence[Rational], gaps: Sequence[Rational]) -> list[Rational]:
    """The nearest `z` to `targets` in [-1, 1]^n with `abs(z[i + 1] - z[i]) <= gaps[i]`."""
    # The least cost of z[0..i], given z[i], has the derivative a z[i] + b on each piece (low, high, a, b).
    pieces: list[tuple[Rational, ...]] = [(-1, 1, 0, 0)]
    minima = []
    for target, gap in zip(targets, [*gaps, 0], strict=True):
        pieces = [(max(low, -1), min(high, 1), a + 1, b - target) for low, high, a, b in pieces]
        pieces = [piece for piece in pieces if piece[0] < piece[1]]
        best = next((max(low, -b / a) for low, high, a, b in pieces if a * high + b >= 0), 1)
        minima.append(best)
        pieces = [
            *((low - gap, min(high, best) - gap, a, b + a * gap) for low, high, a, b in pieces),
            (best - gap, best + gap, 0, 0),
            *((max(low, best) + gap, high + gap, a, b - a * gap) for low, high, a, b in pieces),
        ]
    for i in reversed(range(len(gaps))):
        minima[i] = min(max(minima[i], minima[i + 1] - gaps[i]), minima[i + 1] + gaps[i])
    return minima


def _whole(number: Any) -> int:
    """In units of `1 / UNIT`."""
    return int(_MPFR.rint(_MPFR.mul(number, UNIT)))


def _point(z: Sequence[Rational]) -> Point:
    denominator = math.lcm(*(int(entry.denominator) for entry in z))
    return tuple(int(entry * denominator) for entry in z), denominator
