"""What the general pass needs, estimated without loading numba. Seconds are on two cores."""

import math
from typing import NamedTuple

from minimaxcal.core.budget import Cost
from minimaxcal.core.quantities import capped_power
from minimaxcal.core.rationals import nearest_float
from minimaxcal.games.repeated import Rules
from minimaxcal.induction.states.census import Census, census, sure_share
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.keys import Packing
from minimaxcal.induction.states.simplifying import Simplifier

_ROUND_SECONDS = 3e-4
# Listing a successor and finding it again, and the work on each of its coordinates for each renaming.
_SUCCESSOR_SECONDS = 20e-9
_COORDINATE_SECONDS = 1e-9
_LONG_COORDINATE_SECONDS = 300e-9
# Finding the distinct steps, for each coordinate of each move.
_TABLE_SECONDS = 150e-9
_TABLE_BYTES = 30
# The simplex method, for each entry of a matrix and each pivot.
_PIVOT_SECONDS = 1.2e-9
# Listed rounds are kept while they take this little, or this many times the largest of them.
_LISTING_BYTES = 2**26
_LISTED_ROUNDS = 8
# What Python's objects take for a listed round, however few its states.
_ROUND_BYTES = 1000
# A state's value in two rounds, and its slots in a hash table that is being built.
_WORKING_BYTES = 48
# The arrays of the pieces of a round that the threads are working on.
_PIECES_BYTES = 2e7
# With a side fixed, this many positions show the growth.
_TREND_POSITIONS = 2e7
# With neither side fixed, this much work shows the growth.
_TREND_SECONDS = 1.0
# Growth slows, so it is extrapolated with this share of the degree so far.
_TREND_DEGREE_SHARE = 0.7
# While states still double in each round, a census is taken to be at most this many times too high.
_MOST_OVERCOUNT = 1e5
# The bounds are about this far apart, as a share of the largest total.
_WIDTH_SHARE = 2.0**-48
HUGE = 1e200


class Sizes(NamedTuple):
    """How many `rounds` are listed, and the positions in them all, in the last, and in the one before it."""

    rounds: int = 0
    total: int = 0
    last: int = 0
    previous: int = 0

    def with_round(self, positions: int) -> "Sizes":
        return Sizes(self.rounds + 1, self.total + positions, positions, self.last)

    def trend(self, rounds: float, degree_share: float) -> tuple[float, float]:
        """The positions of so many more rounds, and of the last of them, if they follow a power of the round.

        The power is this share of the one that fits the last two rounds.
        """
        size, listed = self.last, self.rounds
        degree = degree_share * max(math.log(size / self.previous), 0) / math.log(listed / (listed - 1))
        largest = size * capped_power(1 + rounds / listed, degree, HUGE)
        return (largest * (listed + rounds) - size * listed) / (degree + 1), largest


class PositionCost(NamedTuple):
    """What one position needs, in a pass that finds out how many there are as it lists them."""

    seconds: float
    bytes: float
    round_seconds: float = _ROUND_SECONDS
    # Growth is extrapolated once this many have been listed.
    trend_positions: float = _TREND_POSITIONS
    # Whether they are known to double in each round.
    doubles: bool = False
    # What was estimated before any was listed. Growth is extrapolated no further than that.
    census: Census | None = None


def fits_floats(rules: Rules) -> bool:
    return rules.horizon * rules.step_norm < HUGE


def likely_width(rules: Rules) -> float:
    return _WIDTH_SHARE * nearest_float(rules.horizon * rules.step_norm)


def of_free_game(simplifier: Simplifier) -> Cost:
    """The pass in which neither side is fixed."""
    rules, (states, largest, last) = simplifier.rules, census(simplifier.rules, simplifier.symmetries)
    key_bytes = 8 * Packing(*simplifier.bounds(), simplifier.dtype).words()
    seconds = max(states - last, 1) * _free_seconds(simplifier) + round_seconds(rules.horizon)
    seconds += simplifier.moves * simplifier.width * _TABLE_SECONDS
    if not simplifier.pays_all:
        seconds += last * FloatMeasure(rules).seconds
    memory = min(largest * held_bytes(key_bytes), states * (key_bytes + _WORKING_BYTES))
    memory += simplifier.moves * simplifier.width * _TABLE_BYTES
    memory += min(_PIECES_BYTES, states * simplifier.moves * 100)
    return Cost(memory, seconds, states, sure_share=sure_share(rules, simplifier.symmetries))


def of_free_position(simplifier: Simplifier, key_bytes: float) -> PositionCost:
    seconds, estimated = _free_seconds(simplifier), census(simplifier.rules, simplifier.symmetries)
    return PositionCost(
        seconds, key_bytes + _WORKING_BYTES, trend_positions=_TREND_SECONDS / seconds, census=estimated
    )


def of_fixed_position(
    simplifier: Simplifier, listed_bytes: float, strategy_seconds: float, *, doubles: bool
) -> PositionCost:
    """`strategy_seconds` go to asking the fixed sides. They play few of the moves."""
    moving = min(simplifier.moves, 4 * simplifier.rules.shape[1]) * _move_seconds(simplifier) * 1.5
    return PositionCost(strategy_seconds + moving, held_bytes(listed_bytes), doubles=doubles)


def round_seconds(rounds: int) -> float:
    return _ROUND_SECONDS * min(rounds, HUGE)


def still_to_come(sizes: Sizes, left: int, each: PositionCost) -> tuple[float, float]:
    """A low guess, from the rounds so far, at the positions of the `left` to come, and at the most in one."""
    size, played, rounds = sizes.last, sizes.rounds, min(left, HUGE)
    # Settled signs may thin out the later rounds, so only the first half of them is counted.
    states, largest = size * rounds / 2, float(size)
    if sizes.total > each.trend_positions and played > 2:
        trend, largest = sizes.trend(rounds / 2, _TREND_DEGREE_SHARE)
        states = max(states, trend)
        if each.census and size >= 2 * sizes.previous:  # the growth that the census foresaw has not let up
            states = max(states, each.census.total / _MOST_OVERCOUNT)
    if each.doubles:
        largest = max(
            largest,
            size * capped_power(2, (rounds - 1) / 2, HUGE),
            capped_power(2, rounds + played - 2, HUGE),
        )
    total, most, _ = each.census or (HUGE, HUGE, HUGE)
    return min(max(states, largest), total), min(largest, most)


def round_bytes(arrays: float) -> float:
    """For a listed round whose arrays take this many bytes."""
    return arrays + _ROUND_BYTES


def listing_bytes(largest: float, room: float) -> float:
    """How much the listed rounds may take, given the largest so far and the memory for the whole pass."""
    return room if math.isinf(room) else min(max(_LISTING_BYTES, _LISTED_ROUNDS * largest), room / 4)


def held_bytes(listed: float) -> float:
    """The least memory for each state of the largest round, if listing one takes this many bytes."""
    return 5 * listed + _WORKING_BYTES


def _free_seconds(simplifier: Simplifier) -> float:
    shape = simplifier.rules.shape
    pivots = min(shape) if shape[1] > 2 else 0
    each = _move_seconds(simplifier) * (0.5 if simplifier.blocks else 1) + pivots * _PIVOT_SECONDS
    return simplifier.moves * each


def _move_seconds(simplifier: Simplifier) -> float:
    coordinate = _LONG_COORDINATE_SECONDS if simplifier.dtype is object else _COORDINATE_SECONDS
    return _SUCCESSOR_SECONDS + simplifier.width * coordinate * (1 + len(simplifier.symmetries.renamings))
