"""Spans of forecasts, made finer where the bound is lowest, and the adversary that secures that bound."""

import math
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import SolverError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.games.grid import Grid
from minimaxcal.games.grid_free import forecast_of
from minimaxcal.players.machine import Machine
from minimaxcal.runtime.threads import in_parallel

Span = tuple[Fraction, Fraction]
# A level's span, and how many rounds and how many ones it has had.
Level = tuple[Span, int, int]

# A *grade* is a fineness of spans. For each one, how many of its widest spans would fill [0, 1].
_SPANS_PER_UNIT = (1, 8, 12, 18, 27, 40)
# A first span is halved until it is this many times narrower than the widest of the next grade.
_FIRST_SPAN_FINER = 2
# Finer spans gain nothing in so many rounds at the end.
_COARSE_ROUNDS = 1
# The proof's allowance for rounding, and the size of the numbers up to which it holds.
_ROUNDING_ALLOWANCE = Fraction(1, 10**8)
_LARGEST_NUMBER = 2**10
# On two cores, for each corner of a position in the last round.
_CORNER_SECONDS = 5e-8
_QUICK_SECONDS = 1
_POSITIONS_AT_ONCE = 10_000
_HALF = Fraction(1, 2)


class Opening(NamedTuple):
    """If the first forecast is in `span`, the spans of this `grade` force an expected error of `bound`."""

    bound: Fraction
    span: Span
    grade: int


def least_seconds(horizon: int) -> float:
    """About how long the coarsest spans take."""
    return len(_first_spans(horizon)) * _seconds(horizon, 0)


def bound_openings(horizon: int, goal: Fraction, seconds: float) -> list[Opening]:
    """Openings that cover [0, 1/2]. Their least bound is raised towards `goal`, for `seconds` at most.

    It is raised past the goal while that is quick. Times are estimated, so that the
    result is the same on every machine, unless a limit cuts it short.
    """
    best = openings = _bounded(horizon, _first_spans(horizon), 0)
    spent = least_seconds(horizon)
    while (lowest := min(openings)).grade + 1 < len(_SPANS_PER_UNIT):
        (left, right), grade = lowest.span, lowest.grade
        if (right - left) * _FIRST_SPAN_FINER * _SPANS_PER_UNIT[grade + 1] > 1:
            spans = list(pairwise((left, (left + right) / 2, right)))
        else:
            spans, grade = [lowest.span], grade + 1
        spent += len(spans) * _seconds(horizon, grade)
        if spent > seconds or (lowest.bound >= goal and spent >= _QUICK_SECONDS):
            break
        try:
            openings = [kept for kept in openings if kept is not lowest] + _bounded(horizon, spans, grade)
        except TooLargeError:
            break
        # Finer spans are not always better.
        best = max(best, openings, key=min)
    return best


def _first_spans(horizon: int) -> list[Span]:
    """The first coin is fair, so a first forecast above 1/2 is the mirror image of one below."""
    return list(pairwise(sorted({min(cut, _HALF) for cut in _cuts(horizon, 0)})))


@cache
def _cuts(rounds_left: int, grade: int) -> list[Fraction]:
    """The ends of a new level's spans. They include each frequency in its reach, where |bias| has a kink."""
    per_unit = _SPANS_PER_UNIT[grade if rounds_left > _COARSE_ROUNDS else 0]
    cuts = [Fraction(0)]
    for left, right in pairwise(Grid.farey(rounds_left)):
        parts = math.ceil((right - left) * per_unit)
        cuts += [left + (right - left) * (part + 1) / parts for part in range(parts)]
    return cuts


def _count_positions(horizon: int, grade: int) -> int:
    """How many follow one first span, before the end of the game."""
    by_levels, total = [0, 2], 0
    for rounds_left in range(horizon - 1, 0, -1):
        total += sum(by_levels)
        opened = [0, *(count * (len(_cuts(rounds_left, grade)) - 1) for count in by_levels)]
        by_levels = [2 * (size * count + opened[size]) for size, count in enumerate([*by_levels, 0])]
    return total


def _seconds(horizon: int, grade: int) -> float:
    return _count_positions(horizon, grade) * _CORNER_SECONDS * (1 << horizon - 1)


def _bounded(horizon: int, spans: Sequence[Span], grade: int) -> list[Opening]:
    searches = [_SpanSearch(horizon, grade, [(span, 1, outcome)]) for span in spans for outcome in (0, 1)]
    with progress.task("Bounding from below", len(spans) * _count_positions(horizon, grade)) as advance:
        while going := [search for search in searches if not search.is_done]:
            for _ in in_parallel(_SpanSearch.go_on, going):
                advance(_POSITIONS_AT_ONCE)
    openings = []
    for span, dry, wet in zip(spans, searches[::2], searches[1::2], strict=True):
        left, right, sag = ((a + b) / 2 for a, b in zip(dry.bound(), wet.bound(), strict=True))
        dip = sag - abs(right - left)
        total = min(left, right) - (dip * dip / (4 * sag) if dip > 0 else 0)
        openings.append(Opening(total / horizon - _ROUNDING_ALLOWANCE, span, grade))
    return openings


class _SpanSearch:
    """For the bound of the position with these levels."""

    def __init__(self, horizon: int, grade: int, levels: Sequence[Level]) -> None:
        from minimaxcal.induction.grid_free.corner_kernels import Stack

        cuts = [_cuts(horizon - t, grade) for t in range(horizon)]
        scale = math.lcm(*(end.denominator for ends in (*cuts, levels[0][0]) for end in ends))
        self._first = self._t = t = sum(uses for _, uses, _ in levels)
        moves = horizon + max(map(len, cuts))
        self._stack = stack = Stack(
            cuts=np.zeros((horizon, moves), np.int64),
            spans=np.array([len(ends) - 1 for ends in cuts], np.int64),
            levels=np.zeros((horizon + 1, horizon, 4), np.int64),
            sizes=np.zeros(horizon + 1, np.int64),
            finished=np.zeros(horizon + 1, np.int64),
            values=np.zeros((horizon, moves, 2, 2**horizon)),
            sags=np.zeros((horizon, moves, 2, horizon)),
            coins=np.zeros(2**horizon),
            largest=np.zeros(1),
            lines=np.zeros((2, 2 * moves)),
            needs=np.zeros((2, moves, horizon)),
        )
        for row, ends in zip(stack.cuts, cuts, strict=True):
            row[: len(ends)] = [int(end * scale) for end in ends]
        stack.sizes[t] = len(levels)
        for j, ((left, right), uses, ones) in enumerate(levels):
            stack.levels[t, j] = int(left * scale), int(right * scale), uses, ones

    @property
    def is_done(self) -> bool:
        return self._t < self._first

    def go_on(self) -> None:
        from minimaxcal.induction.grid_free.corner_kernels import search

        check_budget("The lower bound with no grid", "Raise the limit. Any grid gives an upper bound.")
        self._t = search(self._stack, self._first, self._t, _POSITIONS_AT_ONCE)
        if not self._stack.largest[0] <= _LARGEST_NUMBER:
            raise SolverError(
                "The spans' bounds have outgrown the allowance for rounding. Please report this."
            )

    def bound(self) -> list[Fraction]:
        """With one level: the values at its span's ends, and its sag."""
        values, sags = self._stack.values[self._t, 0, 0], self._stack.sags[self._t, 0, 0]
        return list(map(Fraction, (values[0], values[1], sags[0])))

    def coins(self) -> Array:
        while not self.is_done:
            self.go_on()
        return self._stack.coins


@lru_cache(maxsize=2**14)
def _coins(horizon: int, grade: int, levels: tuple[Level, ...]) -> list[float]:
    return _SpanSearch(horizon, grade, levels).coins()[: 2 ** len(levels)].tolist()  # type: ignore[no-any-return]


class _SeenLevels(NamedTuple):
    """What the adversary has seen, in a mirror if the first forecast was above 1/2."""

    is_mirrored: bool
    grade: int
    forecasts: tuple[Fraction, ...]
    levels: tuple[Level, ...]


class SpanAdversary(Machine):
    """Forces the least bound of the openings on every forecaster. It searches again for each coin."""

    state_seconds = 5e-4

    def __init__(self, horizon: int, openings: Sequence[Opening]) -> None:
        self._horizon, self._openings = horizon, openings

    def mix(self, state: _SeenLevels | None) -> Mix:
        if state is None:
            return _HALF, _HALF
        coins = list(map(Fraction, _coins(self._horizon, state.grade, state.levels)))
        for forecast, ((left, right), _, _) in zip(state.forecasts, state.levels, strict=True):
            share = (forecast - left) / (right - left)
            coins = [near + share * (far - near) for near, far in zip(coins[::2], coins[1::2], strict=True)]
        return (coins[0], 1 - coins[0]) if state.is_mirrored else (1 - coins[0], coins[0])

    def advance(self, state: _SeenLevels | None, x: int, y: int) -> Hashable:
        forecast = forecast_of(x)
        if is_mirrored := state.is_mirrored if state else forecast > _HALF:
            forecast, y = 1 - forecast, 1 - y
        if state is None:
            _, span, grade = next(own for own in self._openings if own.span[0] <= forecast <= own.span[1])
            return _SeenLevels(is_mirrored, grade, (forecast,), ((span, 1, y),))
        levels = dict(zip(state.forecasts, state.levels, strict=True))
        cuts = _cuts(self._horizon - sum(uses for _, uses, _ in state.levels), state.grade)
        place = bisect_right(cuts, forecast, hi=len(cuts) - 1)
        span, uses, ones = levels.get(forecast, ((cuts[place - 1], cuts[place]), 0, 0))
        levels[forecast] = span, uses + 1, ones + y
        return state._replace(forecasts=tuple(levels), levels=tuple(levels.values()))
