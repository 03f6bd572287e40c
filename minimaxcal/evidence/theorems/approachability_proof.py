"""The statements of Hu's lecture: the halfspace response, FTRL's regret, and Algorithm 1's error."""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from operator import mul
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.matrix_game import Matrix, matrix_value, solve_matrix
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import Rational, sqrt_bounds
from minimaxcal.evidence.theorems.report import ALL_ADVERSARIES, EVERY_SEQUENCE, FINITE_ONLY, Finding
from minimaxcal.evidence.theorems.worst_paths import largest_regret
from minimaxcal.evidence.verdicts import known
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid
from minimaxcal.players.sides import Forecaster
from minimaxcal.result import Result
from minimaxcal.solvers.worst import worst_case
from minimaxcal.strategies.approachability import Approachability
from minimaxcal.strategies.dyadic import rounded_root

FAMILY = "family: 7 outcome sequences"
_REMEDY = "Choose a smaller N or T."
# Past these sizes a check covers a family instead: outcome sequences, joint states, and distinguishers.
_MOST_SEQUENCES, _MOST_STATES, _MOST_DISTINGUISHERS = 2**13, 2 * 10**5, 5**5


class Run(NamedTuple):
    """Algorithm 1 after some outcomes. Sums run over the rounds so far, and `u` is that of the mix."""

    state: Hashable
    payoffs: tuple[Rational, ...]  # the sum of u
    variances: tuple[Rational, ...]  # of each G(d), which is `payoffs` on average
    gain: Rational  # the sum of <u, z>

    @property
    def loss(self) -> Rational:
        """T times the distinguisher loss L."""
        return sum(map(abs, self.payoffs))

    @property
    def spread(self) -> Rational:
        """At least T E|ECE - L| on these outcomes, by the triangle inequality and Jensen's."""
        return sum(sqrt_bounds(variance)[1] for variance in self.variances)


class Algorithm:
    """Plays the `approachability` forecaster, and keeps the lecture's accounts beside it."""

    def __init__(self, game: CalibrationGame) -> None:
        self.game = game
        self._job = f"Algorithm 1 at {game.rules.label}"
        self.points = [mpq(point) for point in game.grid]
        self.machine = Approachability(game)
        zeros = (mpq(0),) * len(self.points)
        self.start = Run(self.machine.start, zeros, zeros, mpq(0))

    def after(self, run: Run, mix: Mix, outcome: int) -> Run:
        check_budget(self._job, _REMEDY)
        u = [(outcome - d) * x for d, x in zip(self.points, mix, strict=True)]
        spreads = [(outcome - d) ** 2 * x * (1 - x) for d, x in zip(self.points, mix, strict=True)]
        return Run(
            self.machine.advance(run.state, 0, outcome),
            tuple(map(sum, zip(run.payoffs, u, strict=True))),
            tuple(map(sum, zip(run.variances, spreads, strict=True))),
            run.gain + sum(map(mul, u, self.machine.distinguisher(run.state))),
        )

    def runs(self) -> tuple[list[Run], str]:
        """The ends of every outcome sequence, or of the family if there are too many; and which it is."""
        if self.game.horizon >= _MOST_SEQUENCES.bit_length():
            return self.family(), FAMILY
        runs = [self.start]
        for _ in range(self.game.horizon):
            mixes = (self.machine.mix(run.state) for run in runs)
            runs = [self.after(run, mix, a) for run, mix in zip(runs, mixes, strict=True) for a in (0, 1)]
        return runs, EVERY_SEQUENCE

    def family(self) -> list[Run]:
        seconds = self.game.horizon * len(self.points) // 10**4
        Budget.of().require(self._job, _REMEDY, seconds=seconds)
        coin = random.Random(0)
        rules: list[Callable[[int, Run, Mix], int]] = [
            lambda t, run, mix: 0,
            lambda t, run, mix: 1,
            lambda t, run, mix: t % 2,
            lambda t, run, mix: int(coin.random() < 1 / 2),
            lambda t, run, mix: int(coin.random() < 1 / 3),
            lambda t, run, mix: int(2 * sum(map(mul, mix, self.points)) < 1),
            lambda t, run, mix: max((0, 1), key=lambda a: self.after(run, mix, a).loss),
        ]
        runs = [self.start] * len(rules)
        for t in range(self.game.horizon):
            for i, (rule, run) in enumerate(zip(rules, runs, strict=True)):
                mix = self.machine.mix(run.state)
                runs[i] = self.after(run, mix, rule(t, run, mix))
        return runs

    def largest_deviation(self) -> Rational:
        """The largest E|ECE - L| that an adversary who sees the forecasts can cause."""
        game = self.game

        @cache
        def branch(outcomes: tuple[int, ...]) -> tuple[Run, Mix]:
            run = self.start
            if outcomes:
                run, mix = branch(outcomes[:-1])
                run = self.after(run, mix, outcomes[-1])
            return run, self.machine.mix(run.state) if len(outcomes) < game.horizon else ()

        @cache
        def worst(outcomes: tuple[int, ...], biases: tuple[int, ...]) -> Rational:
            check_budget(self._job, _REMEDY)
            run, mix = branch(outcomes)
            if not mix:
                return abs(game.rules.total(biases) - run.loss)
            return max(
                sum(p * worst((*outcomes, a), moved(biases, x, a)) for x, p in enumerate(mix) if p)
                for a in (0, 1)
            )

        def moved(biases: tuple[int, ...], x: int, a: int) -> tuple[int, ...]:
            return (*biases[:x], biases[x] + a * game.rules.scale - game.rules.points[x], *biases[x + 1 :])

        return worst((), game.rules.start) / game.horizon


def one_round(grid: Grid, z: Sequence[Rational]) -> Matrix:
    """The payoffs <u(d, a), z>."""
    check_budget(f"The one-round game of N = {len(grid)}", _REMEDY)
    return [(-mpq(d) * weight, (1 - mpq(d)) * weight) for d, weight in zip(grid, z, strict=True)]


def remark_1(game: CalibrationGame) -> Iterator[Finding]:
    """Each side's mix is priced against the other's best reply; equal prices prove min-max = max-min."""
    size, levels = len(game.grid), [mpq(k, 2) for k in range(-2, 3)]
    family: Iterator[tuple[Rational, ...]]
    if len(levels) ** size <= _MOST_DISTINGUISHERS:
        family, scope = product(levels, repeat=size), "family: z in steps of 1/2"
    else:
        draw = random.Random(0)
        family = (tuple(levels[int(5 * draw.random())] for _ in range(size)) for _ in range(200))
        scope = "family: 200 seeded z"
    gaps = []
    for z in family:
        matrix = one_round(game.grid, z)
        _, rows, columns = solve_matrix(matrix)
        pays = max(sum(map(mul, rows, column)) for column in zip(*matrix, strict=True))
        gaps.append(pays - min(sum(map(mul, columns, row)) for row in matrix))
    yield Finding("min max - max min = 0", known(max(gaps, key=abs)), "==", known(0), scope)


def claim_1(game: CalibrationGame) -> Iterator[Finding]:
    """Against probability p the best z is sign(p - d), so one of N + 1 threshold vectors is the worst z."""
    size = len(game.grid)
    Budget.of().require(f"Every threshold of N = {size}", _REMEDY, seconds=size**2 // 10**5)
    thresholds = ([1] * below + [-1] * (size - below) for below in range(size + 1))
    sharp = known(max(matrix_value(one_round(game.grid, z)) for z in thresholds))
    scope = f"{ALL_ADVERSARIES}, every z"
    yield Finding("w <= 1/N", sharp, "<=", known(Fraction(1, size)), scope)
    yield Finding("w = rho", sharp, "==", known(game.grid.radius), scope)


def algorithm_1(game: CalibrationGame) -> Iterator[Finding]:
    """The regret is L less the average of <u, z>, so L - regret is that average."""
    runs, scope = Algorithm(game).runs()
    excess = max(run.gain for run in runs) / game.horizon
    yield Finding("L - regret <= w = rho", known(excess), "<=", known(game.grid.radius), scope)


def claim_2(game: CalibrationGame) -> Iterator[Finding]:
    size, horizon = len(game.grid), game.horizon
    bound = known(*sqrt_bounds(Fraction(size, horizon)))
    runs, scope = Algorithm(game).runs()
    regret = max(run.loss - run.gain for run in runs) / horizon
    yield Finding("regret (own mixes) <= sqrt(N/T)", known(regret), "<=", bound, scope)
    Budget.of().require(f"Every path of {game.rules.label}", _REMEDY, seconds=size * horizon**2 // 10**5)
    regret = largest_regret(game.grid, horizon, mpq(rounded_root(Fraction(size, horizon))))
    yield Finding("regret (any pure x) <= sqrt(N/T)", known(regret), "<=", bound, EVERY_SEQUENCE)


def concentration(game: CalibrationGame) -> Iterator[Finding]:
    algorithm = Algorithm(game)
    if _all_adversaries_in_reach(game):
        deviation, scope = known(algorithm.largest_deviation()), ALL_ADVERSARIES
    else:
        deviation, scope = known(0, max(run.spread for run in algorithm.family()) / game.horizon), FAMILY
    bound = known(*sqrt_bounds(Fraction(len(game.grid), game.horizon)))
    yield Finding("E|ECE - L| <= sqrt(N/T)", deviation, "<=", bound, scope)


def rate(game: CalibrationGame) -> Iterator[Finding]:
    """A search's upper bound is this very statement, so large games are checked on the family instead."""
    size, horizon = len(game.grid), game.horizon
    error: Result
    if _all_adversaries_in_reach(game):
        played = Forecaster(game, Approachability(game), "approachability")
        error, scope = worst_case(game, played, exact=True), ALL_ADVERSARIES
    else:
        runs = Algorithm(game).family()
        lower, upper = max(run.loss for run in runs), max(run.loss + run.spread for run in runs)
        error, scope = known(lower / horizon, upper / horizon), FAMILY
    bound = known(*(Fraction(1, size) + 2 * root for root in sqrt_bounds(Fraction(size, horizon))))
    note = FINITE_ONLY + ("; a bound of 1 or more is met by any forecaster" if bound.lower >= 1 else "")
    yield Finding("E ECE <= 1/N + 2 sqrt(N/T)", error, "<=", bound, scope, note)


def _all_adversaries_in_reach(game: CalibrationGame) -> bool:
    """Each outcome sequence has its own mixes, and its zeros and its ones are shared among the forecasts."""
    size, horizon = len(game.grid), game.horizon
    if horizon > _MOST_STATES.bit_length():
        return False
    shares = math.prod(math.comb(half + size - 1, half) for half in (horizon // 2, (horizon + 1) // 2))
    return shares << horizon <= _MOST_STATES
