"""A worst case's certificate: the forecaster's states and mixes, from which the checker proves bounds."""

import math
from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal import checker
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.memory import collecting_rarely
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.core.progress import watched_task
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import fraction_text, interval_text
from minimaxcal.evidence import certificate_files as files
from minimaxcal.evidence.certificate_files import BITS, REMEDY, Fields
from minimaxcal.evidence.certified_games import game_fields, named_game
from minimaxcal.files.writing import PathLike
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.repeated import Rules
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Forecaster, bind, machine_of
from minimaxcal.result import proven
from minimaxcal.solvers.walk import Walk
from minimaxcal.solvers.worst import WorstCase, as_worst_case
from minimaxcal.strategies.wrappers import Shadow

_ABOUT_THE_FILE = "This is the worst case of the forecaster that the file holds, whoever wrote it."
# A mix whose common denominator is larger is rounded.
_LARGEST_DENOMINATOR = 2**128
_MOST_STATES = 2_000_000
_BYTES_PER_STATE = 600
_BYTES_PER_POSITION = 250
# With fewer states than this in a round, their growth is no guide to later rounds.
_TREND_STATES = 5000

# A state's mix, and the number of its next state after each forecast and outcome.
_Row = tuple[Mix, tuple[int, ...]]


def worst_case_fields(game: object, forecaster: str) -> Fields:
    """The game's. A worst case that the format cannot hold, at any horizon, is refused."""
    if not isinstance(game, CalibrationGame):
        raise InputError(
            "A worst case has a certificate in the plain calibration game only. Leave out the certificate, "
            "or certify the game's value."
        )
    if forecaster == "round-to-nearest":
        raise InputError(
            "Round-to-nearest is told the adversary's probability, so it is no forecaster that a file could "
            "hold. Leave out the certificate. Under ECE its law has one: limit --quantity round-to-nearest."
        )
    return game_fields(game) | {"version": 3}


class WorstCaseProof(NamedTuple):
    rules: checker.CalibrationSums
    data: Fields
    bounds: checker.Bounds
    replies: checker.Replies


@collecting_rarely()
def prove_worst_case(forecaster: Forecaster) -> WorstCaseProof:
    """All that a file would hold. It needs no solver, so a file's limits can be met before one runs."""
    rules = files.checked_game(fields := worst_case_fields(forecaster.game, forecaster.name))
    data = fields | {"rounds": _merged(_listed(forecaster.game.rules, machine_of(forecaster)))}
    job, layers, sizes = "The pairs of the forecaster's state and the game's, in a certificate,", [], []
    try:
        with watched_task("Proving the bounds", 2 * rules.horizon) as tick:
            listed = checker.ListedForecaster(rules, data["rounds"])
            for layer in listed.positions(tick):
                layers.append(layer)
                sizes.append(len(layer))
                _require_few(
                    job, sizes, rules.horizon + 1 - len(sizes), checker.MAX_POSITIONS, _BYTES_PER_POSITION
                )
            return WorstCaseProof(rules, data, *listed.worst_case(layers, tick))
    except checker.UnreadableError as fault:
        raise TooLargeError(f"This worst case is too large for a certificate: {fault}. {REMEDY}") from None


def certify_worst_case(
    proof: WorstCaseProof, result: WorstCase, path: PathLike, overwrite: bool
) -> WorstCase:
    bounds = proof.bounds
    if files.contradicts(result, *bounds):
        raise InputError(
            f"The result is {result}, and its forecaster's worst case is in {interval_text(*bounds)}. "
            "Its mixes must depend on its state alone, and must not have changed since."
        )
    files.write_fields(files.claiming(proof.data, *bounds), path, overwrite)
    return proven_worst_case(*proof)


def _listed(rules: Rules, forecaster: Machine) -> list[list[_Row]]:
    """Each round's states, as far as the forecaster's own mixes lead."""
    job, rounded = "The forecaster's states, in a certificate,", _Rounded(forecaster)
    walk = Walk(rules, rounded, None, job, REMEDY, sums=False)
    rounds: list[list[_Row]] = []
    for left, now in zip(reversed(range(rules.horizon)), walk, strict=True):
        children = iter(now.children.tolist() if left else ())
        mixes = (turn.rows for turn in now.turns)
        rounds.append([(mix, tuple(islice(children, 2 * sum(map(bool, mix))))) for mix in mixes])
        _require_few(job, [*map(len, rounds), len(now.arrivals)], left, _MOST_STATES, _BYTES_PER_STATE)
    return rounds


def _require_few(job: str, sizes: list[int], left: int, most: int, bytes_each: int) -> None:
    """The last of the `sizes` is that of the first of the rounds that are `left`."""
    if (count := sum(sizes[:-1]) + _projected(sizes[-3:], left)) > most:
        raise TooLargeError(
            f"{job} would number about {count_text(count)} or more, and the limit is {most:,}. {REMEDY}"
        )
    Budget.of().require(job, REMEDY, memory=count * bytes_each)


def _projected(sizes: list[int], left: int) -> float:
    """A low estimate of the states in the rounds that are `left`. The first has the last of `sizes`."""
    if sizes[-1] < _TREND_STATES or len(sizes) < 3:
        return sizes[-1]
    before, last, size = sizes
    # Growth that has not slowed is taken to go on. Otherwise settled signs may thin out the later rounds.
    growth = size / last if size * before >= last * last > before * before else 1
    return size * max(growth ** min(left - 1, 100), left / 2)


class _Rounded(Shadow):
    """The forecaster, with mixes that a file can hold."""

    def mix(self, state: Any) -> Mix:
        return _short(tuple(self.followed.mix(state)))


@lru_cache(maxsize=2**16)
def _short(mix: Mix) -> Mix:
    if math.lcm(*(int(chance.denominator) for chance in mix)) > _LARGEST_DENOMINATOR:
        return tuple(mpq(weight, 1 << BITS) for weight in files.dyadic(mix))
    return mix


def _merged(rounds: list[list[_Row]]) -> list[Any]:
    """As the file has them: states that play alike to the end become one, which is less to check."""
    merged: list[Any] = []
    numbers: list[int] = []
    while rounds:
        distinct: dict[_Row, int] = {}
        numbers = [
            distinct.setdefault((mix, tuple(numbers[after] for after in successors)), len(distinct))
            for mix, successors in rounds.pop()
        ]
        merged.append([[list(map(fraction_text, mix)), list(successors)] for mix, successors in distinct])
    return merged[::-1]


class _Held(Machine):
    """The forecaster in a file. Its state is the rounds played, and its number among that round's rows."""

    def __init__(self, rounds: list[Any]) -> None:
        self.start, self._rounds = (0, 0), rounds

    def mix(self, state: Any) -> Mix:
        return [Fraction(chance) for chance in self._rounds[state[0]][state[1]][0]]

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        successors, mix = self._rounds[state[0]][state[1]][1], self.mix(state)
        # After a forecast that it never makes, any state will do.
        return state[0] + 1, successors[2 * sum(map(bool, mix[:x])) + y] if successors and mix[x] else 0


class _Replying(Machine):
    """The checker's best response. Its state is the forecaster's and the game's."""

    def __init__(self, rules: checker.CalibrationSums, forecaster: _Held, replies: checker.Replies) -> None:
        self.start = forecaster.start, rules.start
        self._rules, self._forecaster, self._replies = rules, forecaster, replies

    def mix(self, state: Any) -> Mix:
        (played, own), biases = state
        return pure_mix(self._replies[played].get((own, biases), 0), 2)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        own, biases = state
        after, _ = self._rules.play(biases, x, y, self._rules.horizon - own[0] - 1)
        return self._forecaster.advance(own, x, y), after


def proven_worst_case(
    rules: checker.CalibrationSums, data: Fields, bounds: checker.Bounds, replies: checker.Replies
) -> WorstCase:
    def players() -> tuple[Any, Any]:
        forecaster = _Held(data["rounds"]).with_guarantee(bounds[1])
        return bind(named_game(data), _Replying(rules, forecaster, replies), forecaster, "certified")

    # The file may hold a rounding of the forecaster that was meant, so no fraction is called exact.
    return as_worst_case(
        proven(*bounds, "certificate", players=players, notes=[_ABOUT_THE_FILE], exact=False)
    )
