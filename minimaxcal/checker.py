"""Check a minimaxcal certificate: `python -I checker.py FILE [-T 64]`. It needs the standard library alone.

The calibration game. In each of T rounds a forecaster picks d on a grid while an adversary picks a in {0, 1}.
Then both see both, and a - d is added to the bias G(d). In the end the forecaster pays measure(G) / T.

Version 1 is about one such game, and gives a strategy for each player. The best response to the forecaster's
is an upper bound on the game's value, and the best response to the adversary's is a lower bound. Both are
found by backward induction in integers, rounding up for the upper bound and down for the lower.

Version 2 is a law about every T, under ECE. Its ceilings are tables of a potential that no round raises by
more than the grid's covering radius. Its floors are windows in which the adversary's play is worked out, in
integers again. The page "Laws" of minimaxcal's manual proves that the conditions checked here are enough.

Version 3 is about one forecaster, which the file holds as states with mixes. Induction finds the best
response to it, rounded both ways, which bounds its worst case over all adversaries. Nothing shows that this
forecaster is the one that some paper or program describes.

Version 4 is like version 1, for three more kinds of game. In a vector game each round adds a listed vector to
a sum, of which the forecaster pays a measure, over T. With groups, it pays the largest ECE of any group. Both
may open each round with a context that the players see. A Markov game is a table of states, with each move's
cost and next states. Nothing shows that a file's payoffs or table are those of some paper or program.

Exit status: 0 the certificate holds; 1 it does not hold; 2 the file cannot be read as a certificate.
"""

import hashlib
import json
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, combinations, pairwise, product
from operator import add, mul
from pathlib import Path
from typing import Any

FORMAT = "minimaxcal-certificate"
VALUE_FIELDS = "horizon lower upper rounds"
FIELDS = {  # by version, or in version 4 by kind of game
    1: f"grid measure bits {VALUE_FIELDS}",
    2: "grid quantity constant_lower constant start ceilings descent floors",
    3: f"grid measure {VALUE_FIELDS}",
    "vector": f"game payoffs measure contexts chances bits {VALUE_FIELDS}",
    "groups": f"game grid groups chances bits {VALUE_FIELDS}",
    "markov": f"game states discount bits {VALUE_FIELDS}",
}
MEASURES = ("ece", "max", "step", "cutoff", "smooth", "k2")
VECTOR_MEASURES = ("l1", "max", "max-coordinate", "swap regret")
# With these limits, the work on version 1 is proportional to the size of the file, whatever game it names.
MAX_BYTES, MAX_POINTS, MAX_SCALE, MAX_BITS = 200_000_000, 64, 10**100, 64
MAX_CHARACTERS = 400  # of a number
ONE = 2**80  # values are whole multiples of 1 / (ONE * scale)

QUANTITIES = {"value": "V", "round-to-nearest": "R"}
# In later versions a short file can ask for long work, so that is limited too.
MAX_DENOMINATOR, MAX_CELLS, MAX_WORK = 1024, 4_000_000, 10**9
LAW_BITS = 32  # a law's file counts in units of 2^-32
UNIT = 2**48  # and its check in units of 1 / UNIT
ROUNDING_UNITS = 3  # a round rounds down three times: the gains, the rows at the coins, and their crossing
NEVER = 2**100  # a player who is offered anything else never takes this
ENDING_ROUNDS = 64

MAX_POSITIONS = 6_000_000  # of a forecaster's state with the game's
MOVE_WORK = 30  # a move's share of MAX_WORK, beside one for each number in a state

State = tuple[int, ...]
Bounds = tuple[Fraction, Fraction]
Range = tuple[int, int]  # a value, rounded down and up
Weights = tuple[list[int], int]  # some numbers as integers, and their common denominator
Worth = Callable[[Any], Range]  # the value of a state after this round
Replies = list[dict[Any, int]]  # by round and state, the context that the adversary picks, if not 0
Constants = tuple[list[list[Fraction]], list[Fraction]]  # what LawProof.lower and LawProof.upper return
Tick = Callable[[], None]  # called after each round, for a progress bar


class UnreadableError(Exception):
    """The file cannot be read as a certificate."""


class RejectedError(Exception):
    """The certificate does not prove what it claims."""


class CheckedGame:
    """What `induction` needs to know of a game. Its value is that of `start`, over `unit`."""

    horizon: int
    start: Any
    unit: int
    chances: Weights | None = None  # of the contexts; without them, the adversary picks
    timeless = False  # with no horizon, one list has each state after all those that it can lead to

    def shapes(self, state: Any) -> list[int]:
        """For each context, how many moves the forecaster has, and the adversary. Empty if play is over."""
        raise NotImplementedError

    def entry(self, state: Any, x: int, y: int, context: int, left: int, worth: Worth) -> Range:
        """What two moves pay now and in the rounds that are `left` after this one."""
        raise NotImplementedError

    def ending(self, state: Any) -> Range:
        """What is paid if play ends here."""
        raise NotImplementedError

    def work(self, state: Any, left: int) -> int:
        """A state's share of MAX_WORK."""
        raise NotImplementedError


def induction(
    game: CheckedGame, rounds: Iterable[Iterable[Any]], bits: int, tick: Tick
) -> tuple[Bounds, Replies]:
    """What the adversary's strategy earns at least, and what the forecaster's pays at most.

    The last round comes first. A row is a state, and then each player's weights in each context.
    """
    later: dict[Any, Range] = {}
    left, replies = 0, Replies()

    def worth(state: Any) -> Range:
        if state in later:
            return later[state]
        if (left or game.timeless) and game.shapes(state):
            raise RejectedError(f"state {list(state)} is missing from round {game.horizon - left + 1}")
        return game.ending(state)

    for rows in rounds:
        now, picks = later if game.timeless else {}, {}
        for listed, *mixes in rows:
            state, lows, highs = tuple(listed), [], []
            if state in now:
                raise RejectedError(f"state {listed} is listed twice in round {game.horizon - left}")
            for context, (forecaster, adversary) in enumerate(zip(mixes[::2], mixes[1::2], strict=True)):
                by_row, by_column = [0] * len(forecaster), [0] * len(adversary)
                for x, p in enumerate(forecaster):
                    for y, q in enumerate(adversary):
                        low, high = game.entry(state, x, y, context, left, worth)
                        by_row[x] += q * low
                        by_column[y] += p * high
                lows.append(min(by_row) >> bits)
                highs.append(-(-max(by_column) >> bits))
            if game.chances:
                now[state] = mean(game.chances, zip(lows, highs, strict=True))
            else:
                now[state] = max(lows), max(highs)
                if pick := lows.index(max(lows)):
                    picks[state] = pick
        later, left = now, left + 1
        replies.append(picks)
        tick()
    low, high = worth(game.start)
    return (Fraction(low, game.unit), Fraction(high, game.unit)), replies[::-1]


def mean(chances: Weights, values: Iterable[Range]) -> Range:
    low = high = 0
    for weight, value in zip(chances[0], values, strict=True):
        low, high = low + weight * value[0], high + weight * value[1]
    return low // chances[1], -(-high // chances[1])


def rounded(payment: Fraction | int) -> Range:
    return math.floor(payment * ONE), math.ceil(payment * ONE)


def require_rows(game: CheckedGame, rounds: list[Any], bits: int) -> None:
    work = 0
    for t, rows in enumerate(rounds, 1):
        holds(type(rows) is list, f"round {t} is not a list")
        for row in rows:
            if not (is_list(row, list) and row and all(is_list(part, int) for part in row)):
                raise RejectedError(f"a row of round {t} is not lists of integers")
            state, *mixes = row
            if len(state) != len(game.start) or not mixes or list(map(len, mixes)) != game.shapes(state):
                raise RejectedError(f"a row of round {t} is not a state and a weight for each of its moves")
            if any(min(mix) < 0 or sum(mix) != 1 << bits for mix in mixes):
                raise RejectedError(f"state {state} of round {t} needs weights >= 0 that total 2^{bits}")
            work += game.work(state, game.horizon - t)
        require(work <= MAX_WORK, "its states would take too long to check")


class VectorSums(CheckedGame):
    """A state is `scale` times the sum of the payoffs so far, and `steps[context][x][y]` is added to it.

    The measure is a name, or lists the vectors z of which the largest <z, sum> is paid.
    """

    def __init__(self, steps: list[list[list[State]]], scale: int, horizon: int, measure: Any) -> None:
        self.steps, self.scale, self.horizon, self.measure = steps, scale, horizon, measure
        every = [step for table in steps for row in table for step in row]
        self.start, self.unit, self.moves = (0,) * len(every[0]), ONE * scale * horizon, len(every)
        self.shape = [len(steps[0]), len(steps[0][0])]
        self.settles = measure in ("ece", "l1")
        # The most that one round adds to each coordinate, and takes from it.
        self.rises = [max(0, *entries) for entries in zip(*every, strict=True)]
        self.falls = [-min(0, *entries) for entries in zip(*every, strict=True)]
        # These two measures add up the largest coordinate of each block.
        self.blocks = []
        if measure in ("max-coordinate", "swap regret"):
            size = len(self.start) if measure == "max-coordinate" else math.isqrt(len(self.start))
            require(len(self.start) in (size, size * size), "swap regret needs K * K coordinates")
            self.blocks = [slice(first, first + size) for first in range(0, len(self.start), size)]
        # The most that one round gains each coordinate on another of its block.
        self.gains = [0] * len(self.start)
        for step, block in product(every, self.blocks):
            least = min(step[block])
            self.gains[block] = map(max, self.gains[block], [entry - least for entry in step[block]])
        self.vertices = [] if type(measure) is str else [scaled(vertex, signed=True) for vertex in measure]

    def __str__(self) -> str:
        measure = f"the largest of {len(self.vertices)} inner products" if self.vertices else self.measure
        size = "{} by {} actions".format(*self.shape) + f", {len(self.start)} coordinates, T = {self.horizon}"
        return f"the file's payoffs, {size}, measure {measure}, adaptive adversary{self.contexts()}"

    def contexts(self) -> str:
        source = "by the file's chances" if self.chances else "that the adversary picks"
        return f", {len(self.steps)} contexts {source}" * (len(self.steps) > 1)

    def shapes(self, state: State) -> list[int]:
        return self.shape * len(self.steps)

    def work(self, state: State, left: int) -> int:
        return self.moves * (MOVE_WORK + len(state) * (1 if left else 1 + len(self.vertices)))

    def entry(self, state: State, x: int, y: int, context: int, left: int, worth: Worth) -> Range:
        after, paid = self.play(state, x, y, left, context)
        low, high = worth(after)
        return low + paid * ONE, high + paid * ONE

    def play(self, state: State, x: int, y: int, left: int, context: int = 0) -> tuple[State, int]:
        """The state after two moves, with `left` rounds to go, and what is paid now."""
        after, paid = list(map(add, state, self.steps[context][x][y])), 0
        if self.settles:
            # A coordinate that can no longer come back to 0 keeps its sign, so its excess is paid now.
            for i, entry in enumerate(after):
                after[i] = kept = clamp(entry, -left * self.rises[i], left * self.falls[i])
                paid += abs(entry - kept)
        for block in self.blocks:
            # The lead is paid now. A coordinate that can never pass the leader is raised until it could tie.
            paid += (leader := max(after[block]))
            for i in range(block.start, block.stop):
                after[i] = max(after[i] - leader, -left * self.gains[i])
        return tuple(after), paid

    def ending(self, state: State) -> Range:
        return rounded(self.payment(state))

    def payment(self, state: State) -> Fraction | int:
        """`scale` times the measure of a final state."""
        if self.vertices:
            return max(Fraction(sum(map(mul, vertex, state)), whole) for vertex, whole in self.vertices)
        if self.blocks:
            return sum(max(state[block]) for block in self.blocks)
        return max(map(abs, state)) if self.measure == "max" else sum(map(abs, state))


class CalibrationSums(VectorSums):
    """A state is `scale * G(d)` for each d. Under k2, the counts n(d) follow."""

    def __init__(self, grid: Any, horizon: int, measure: str) -> None:
        self.grid, (self.points, scale) = read_grid(grid), scaled(grid)
        units = [[int(i == x) for i in range(len(grid))] for x in range(len(grid))]
        steps = [
            [(*(entry * (a * scale - d) for entry in unit), *unit * (measure == "k2")) for a in (0, 1)]
            for d, unit in zip(self.points, units, strict=True)
        ]
        super().__init__([steps], scale, horizon, measure)

    def __str__(self) -> str:
        size = f"N = {len(self.grid)}, T = {self.horizon}"
        return f"{size}, grid {', '.join(map(str, self.grid))}, measure {self.measure}, adaptive adversary"

    def work(self, state: State, left: int) -> int:
        return 0  # the file's size limits it

    def payment(self, state: State) -> Fraction | int:
        biases, counts = state[: len(self.points)], state[len(self.points) :]
        sums = list(accumulate(biases, initial=0))
        match self.measure:
            case "step":
                return max(map(abs, sums))
            case "cutoff":
                return max(sums) - min(sums)
            case "k2":
                return sum(Fraction(g * g, n * self.scale) for g, n in zip(biases, counts, strict=True) if n)
            case "smooth":
                return Fraction(self.smooth(biases), self.scale)
        return super().payment(state)

    def smooth(self, biases: State) -> int:
        """The largest sum of w(d) G(d) over 1-Lipschitz w into [-1, 1], with w scaled too.

        The best sum so far is concave in the latest w: it is `first` at w = -1, then (slope, length) pieces.
        """
        width, gaps = 2 * self.scale, [0, *(b - a for a, b in pairwise(self.points))]
        first, pieces = 0, [(0, width)]
        for gap, bias in zip(gaps, biases, strict=True):
            # w may move by `gap`: flatten the top, cut the result back to [-1, 1], and add w * bias.
            widened, pieces, at = sorted([*pieces, (0, 2 * gap)], reverse=True), [], -gap
            for slope, length in widened:
                first += slope * (min(at + length, 0) - min(at, 0))
                pieces.append((slope + bias, clamp(at + length, 0, width) - clamp(at, 0, width)))
                at += length
            first -= self.scale * bias
        return first + sum(max(slope, 0) * length for slope, length in pieces)


class GroupSums(VectorSums):
    """A state is each group's biases in turn. The contexts are in the order in which groups list them."""

    def __init__(self, grid: Any, horizon: int, groups: Any) -> None:
        require(is_list(groups, list) and set(map(len, groups)) == {2}, "a group is a label and its contexts")
        require(labels([g[0] for g in groups]) and all(labels(g[1]) for g in groups), "a group is empty")
        self.plain, self.groups = CalibrationSums(grid, horizon, "ece"), groups
        contexts, sets = dict.fromkeys(c for _, own in groups for c in own), [set(own) for _, own in groups]
        entries = 2 * len(grid) ** 2 * len(groups) * len(contexts)
        require(MOVE_WORK * entries <= MAX_WORK, "its groups are too many")
        rows, steps = self.plain.steps[0], []
        for within in ([context in own for own in sets] for context in contexts):
            steps.append([[tuple(g * e for g in within for e in step) for step in row] for row in rows])
        super().__init__(steps, self.plain.scale, horizon, "the largest ece")

    def __str__(self) -> str:
        return f"{self.plain}{self.contexts()}, groups {dict(self.groups)!a}"

    def payment(self, state: State) -> int:
        size = len(self.plain.grid)
        return max(sum(map(abs, state[first : first + size])) for first in range(0, len(state), size))


class MarkovRows(CheckedGame):
    """A state is a row's number. A row is a label, the final payment, each side's moves, and the results."""

    def __init__(self, rows: Any, discount: Fraction, horizon: int | None) -> None:
        self.horizon, self.timeless = horizon or 1, horizon is None
        self.discount, self.start, self.unit = discount, (0,), ONE
        require(discount <= 1, "the discount is above 1")
        require(is_list(rows, list) and set(map(len, rows)) == {5}, "a state is a list of five parts")
        labels([row[0] for row in rows])
        self.finals, self.sizes, self.results, self.branches = [], [], [], []
        for _, final, xs, ys, results in rows:
            valid = bool(labels(xs)) == bool(labels(ys)) and is_list(results, list)
            require(valid and len(results) == len(xs) * len(ys), "each pair of moves needs one result")
            self.finals.append(None if final is None else rounded(number(final, signed=True)))
            self.sizes.append([len(xs), len(ys)] if xs else [])
            self.results.append([self.result(result, len(rows)) for result in results])
            self.branches.append(sum(len(states) for *_, states in self.results[-1]))

    def result(self, parts: list[Any], count: int) -> tuple[Range, Weights, list[State]]:
        """The cost, the chances times the discount, and the next states."""
        valid = len(parts) % 2 == 1 and all(type(n) is int and 0 <= n < count for n in parts[2::2])
        require(valid, "a result is a cost, and then a chance and a state's number in turn")
        weights, whole = probabilities(parts[1::2], require)
        chances = [weight * self.discount.numerator for weight in weights], whole * self.discount.denominator
        return rounded(number(parts[0], signed=True)), chances, [(n,) for n in parts[2::2]]

    def __str__(self) -> str:
        rounds = "no horizon" if self.timeless else f"T = {self.horizon}"
        return f"the file's table of {len(self.sizes):,} states, {rounds}, discount {self.discount}"

    def shapes(self, state: State) -> list[int]:
        return self.sizes[state[0]] if 0 <= state[0] < len(self.sizes) else []

    def work(self, state: State, left: int) -> int:
        return MOVE_WORK * self.branches[state[0]]

    def entry(self, state: State, x: int, y: int, context: int, left: int, worth: Worth) -> Range:
        cost, chances, following = self.results[state[0]][x * self.sizes[state[0]][1] + y]
        low, high = mean(chances, map(worth, following))
        return cost[0] + low, cost[1] + high

    def ending(self, state: State) -> Range:
        if (final := self.finals[state[0]]) is None:
            raise RejectedError(f"play can end in state {list(state)}, which has no final payment")
        return final


class ListedForecaster(CheckedGame):
    """The game against version 3's forecaster. The adversary picks the outcome as it would a context.

    A position is the number of the forecaster's state in its round, and the game's state.
    """

    def __init__(self, game: CalibrationSums, rounds: list[Any]) -> None:
        self.game, self.horizon, self.unit, self.start = game, game.horizon, game.unit, (0, game.start)
        self.play = lru_cache(2**18)(game.play)
        holds(all(type(rows) is list and rows for rows in rounds), "a round lists no states")
        counts = [*map(len, rounds[1:]), 0]
        self.machine = [[self.row(row, counts[t], t + 1) for row in rows] for t, rows in enumerate(rounds)]

    def row(self, row: Any, count: int, t: int) -> tuple[Weights, list[int], list[list[int]]]:
        """The chances of the forecasts that are made, those forecasts, and by outcome their next states."""
        holds(is_list(row, list) and len(row) == 2, f"a row of round {t} is not two lists")
        mix, successors = row
        valid = is_list(mix, str) and len(mix) == len(self.game.grid)
        holds(valid, f"a row of round {t} does not have one string for each forecast")
        weights, whole = probabilities(mix, holds)
        made = [x for x, weight in enumerate(weights) if weight]
        length = 2 * len(made) if count else 0
        valid = integers(successors, 0) and len(successors) == length and max(successors, default=-1) < count
        holds(valid, f"a row of round {t} must name {length} rows of the next round")
        by_outcome = [successors[a::2] or [0] * len(made) for a in (0, 1)]
        return ([weights[x] for x in made], whole), made, by_outcome

    def positions(self, tick: Tick) -> Iterator[set[tuple[int, State]]]:
        """Those before each round."""
        layer, listed, work = {self.start}, 1, 0
        too_many = f"its forecaster's states and the game's make over {MAX_POSITIONS:,} pairs"
        for left, rows in zip(reversed(range(self.horizon)), self.machine, strict=True):
            work += (MOVE_WORK + len(self.game.start)) * sum(2 * len(rows[own][1]) for own, _ in layer)
            require(work <= MAX_WORK, "its forecaster would take too long to check")
            yield layer
            before, layer = layer, set()
            for own, state in before if left else ():
                _, made, by_outcome = rows[own]
                for a, successors in enumerate(by_outcome):
                    for x, successor in zip(made, successors, strict=True):
                        layer.add((successor, self.play(state, x, a, left)[0]))
                require(listed + len(layer) <= MAX_POSITIONS, too_many)
            listed += len(layer)
            tick()

    def worst_case(self, layers: list[set[tuple[int, State]]], tick: Tick) -> tuple[Bounds, Replies]:
        """It uses up the `layers` of positions. With the forecaster's mix fixed, each side has one move."""
        rounds = (((position, [1], [1], [1], [1]) for position in layers.pop()) for _ in self.machine)
        return induction(self, rounds, 0, tick)

    def entry(self, state: Any, x: int, y: int, context: int, left: int, worth: Worth) -> Range:
        chances, made, successors = self.machine[-1 - left][state[0]]
        values = []
        for forecast, successor in zip(made, successors[context], strict=True):
            after, paid = self.play(state[1], forecast, context, left)
            low, high = worth((successor, after))
            values.append((low + paid * ONE, high + paid * ONE))
        return mean(chances, values)

    def ending(self, state: Any) -> Range:
        return self.game.ending(state[1])


def clamp(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value


def prove(game: Any, data: dict[str, Any], tick: Tick = lambda: None) -> tuple[Bounds, Replies]:
    """What a file's rounds prove of a game's value, or in version 3 of a worst case."""
    rounds = data["rounds"]
    holds(len(rounds) == game.horizon, f"it lists {len(rounds)} rounds of a game of {game.horizon}")
    if data["version"] == 3:
        forecaster = ListedForecaster(game, rounds)
        return forecaster.worst_case(list(forecaster.positions(tick)), tick)
    require_rows(game, rounds, data["bits"])
    return induction(game, reversed(rounds), data["bits"], tick)


def check(game: CheckedGame, data: dict[str, Any], tick: Tick = lambda: None) -> tuple[Bounds, Replies]:
    """The proven bounds, which are at least as tight as the claimed ones, and the adversary's replies."""
    claimed_lower, claimed_upper = number(data["lower"], signed=True), number(data["upper"], signed=True)
    (lower, upper), replies = prove(game, data, tick)
    if not claimed_lower <= lower <= upper <= claimed_upper:
        claimed = f"[{data['lower']}, {data['upper']}]"
        raise RejectedError(f"it claims {claimed}, and its strategies prove {interval(lower, upper)}")
    require_checksum(data)
    return (lower, upper), replies


class LawAxis:
    """The bias of forecast d = p/q in a table. A label is q times the bias.

    The first and last place stand for all the labels past the window. A bias of fixed sign has one place.
    """

    def __init__(self, d: Fraction, bottom: int = 0, top: int = 0, sign: int = 0) -> None:
        self.d, self.q, self.bottom, self.top = d, d.denominator, bottom, top
        self.jumps = -d.numerator, d.denominator - d.numerator
        sign = sign or (d == 0) - (d == 1)
        self.labels = range(0) if sign else range(bottom, top + 1)
        self.outside = {sign: 0} if sign else {-1: 0, 1: len(self.labels) + 1}
        self.size = len(self.labels) + len(self.outside)
        self.tails = {-1: (Fraction(0), Fraction(1)), 1: (Fraction(0), Fraction(1))}

    def place(self, label: int) -> int:
        return clamp(label - self.bottom + 1, 0, self.size - 1)

    def tail(self, sign: int, distance: int) -> Fraction:
        return self.tails[sign][0] * self.tails[sign][1] ** distance

    def landings(self, sign: int) -> list[tuple[int, int]]:
        """The places that a step back into the window can reach, with their distances past its edge."""
        edge, inward = self.top if sign > 0 else self.bottom, abs(self.jumps[sign < 0])
        return [(self.place(edge + sign * distance), distance) for distance in range(1 - inward, 1)]

    def moves(self, a: int, task: str) -> Iterator[tuple[int, int, Fraction | int]]:
        """Outcome a's moves: a place, a place that it may lead to, and the gain. The adversary chooses."""
        for label in self.labels:
            after = label + self.jumps[a]
            kept, gain = clamp(after, self.bottom, self.top), Fraction(abs(after) - abs(label), self.q)
            past = abs(after - kept)
            yield self.place(label), self.place(after), gain + (past and self.tail(2 * a - 1, past))
            if past and task == "floor":
                yield self.place(label), self.place(kept), gain - Fraction(2 * past, self.q)
        for sign, place in self.outside.items():
            gain, inward = sign * (a - self.d), abs(self.jumps[sign < 0])
            if task == "descent" and gain < 0:
                yield from ((place, to, gain - self.tail(sign, j + inward)) for to, j in self.landings(sign))
                gain += self.tail(sign, 1) - self.tail(sign, 1 + inward)
            yield place, place, NEVER if task == "ceiling" else gain

    def ending(self, coin: Fraction, radius: Fraction) -> list[int]:
        """For each place, minus the most that the forecaster can take off if `coin` is tossed for ever."""
        sign, surplus = 1 if self.d < coin else -1, math.floor((abs(coin - self.d) - radius) * UNIT)
        against = {label: (abs(label) - sign * label) * UNIT // self.q for label in self.labels}
        kept = dict.fromkeys(self.labels, 0)
        for _ in range(ENDING_ROUNDS if surplus > 0 else 0):
            for label in self.labels:
                dry, wet = (kept[clamp(label + jump, self.bottom, self.top)] for jump in self.jumps)
                mean = dry + (wet - dry) * coin.numerator // coin.denominator
                kept[label] = min(against[label], surplus + mean)
        losses = [0 if self.outside.get(sign) == place else -NEVER for place in range(self.size)]
        for label in self.labels:
            losses[self.place(label)] = kept[label] + (sign * label - abs(label)) * UNIT // self.q
        return losses


class LawCells:
    """The cells of some axes in one list, the last axis varying fastest, and one round on such a list."""

    def __init__(self, axes: list[LawAxis], task: str) -> None:
        self.axes, self.cells = axes, math.prod(axis.size for axis in axes)
        self.strides = [math.prod(axis.size for axis in axes[i + 1 :]) for i in range(len(axes))]
        self.origin = sum(map(mul, self.strides, [axis.place(0) for axis in axes]))
        self.moves = [
            [
                [(place, to, math.floor(gain * UNIT)) for place, to, gain in axis.moves(a, task)]
                for a in (0, 1)
            ]
            for axis in axes
        ]

    def slices(self, i: int, place: int) -> list[slice]:
        """The cells that have this place on axis i, in as few slices as will do."""
        stride, period = self.strides[i], self.strides[i] * self.axes[i].size
        if stride * period >= self.cells:
            return [slice(first, first + stride) for first in range(place * stride, self.cells, period)]
        return [slice(first, self.cells, period) for first in range(place * stride, (place + 1) * stride)]

    def column(self, table: list[int], i: int, a: int) -> list[int]:
        """What each cell is worth after forecast i and outcome a."""
        worth = [-NEVER * NEVER] * self.cells
        for place, to, gain in self.moves[i][a]:
            for here, there in zip(self.slices(i, place), self.slices(i, to), strict=True):
                pairs = zip(worth[here], table[there], strict=True)
                worth[here] = [old if old > (new := value + gain) else new for old, value in pairs]
        return worth

    def round(self, table: list[int], coins: list[list[int]] | None = None, whole: int = 1) -> list[int]:
        """Each cell's value, less under ROUNDING_UNITS, between its two `coins` (over `whole`) or 0 and 1."""
        best, rows = [NEVER * NEVER] * self.cells, []
        for i in range(len(self.axes)):
            row = [self.column(table, i, 0), self.column(table, i, 1)]
            if coins:
                row = [[a + (b - a) * p // whole for a, b, p in zip(*row, end, strict=True)] for end in coins]
            best = [v if v < a or v < b else a if a > b else b for v, a, b in zip(best, *row, strict=True)]
            rows.append(row)
        # A best mix is one row, or two that cross. The rows are (a, b) and (c, d).
        for first, second in combinations(rows, 2):
            best = [
                x if (a < b) != (c < d) and (x := (a * d - b * c) // (a - b - c + d)) < v else v
                for v, a, b, c, d in zip(best, *first, *second, strict=True)
            ]
        return best


class LawProof:
    """For every T >= start: radius + constant_lower / T <= the quantity <= radius + constant / T."""

    def __init__(self, grid: list[Fraction], data: dict[str, Any]) -> None:
        require(data["quantity"] in list(QUANTITIES), f"the quantity must be {' or '.join(QUANTITIES)}")
        self.grid, self.quantity, self.data = grid, data["quantity"], data
        self.edges = [Fraction(0), *((a + b) / 2 for a, b in pairwise(grid)), Fraction(1)]
        self.radius = max(map(self.distance, self.edges))
        self.whole = 2 * math.lcm(*(d.denominator for d in grid))  # every coin is a multiple of 1 / whole
        self.work = 0
        require(integers([data["start"], data["descent"]], 0), '"start" and "descent" must be whole numbers')
        self.ceilings = self.parts("ceilings", "table", 7)
        self.floors = self.parts("floors", "rounds", 3)
        self.rounds = len(self.ceilings) + data["descent"] + sum(rounds for *_, rounds in self.floors)

    def __str__(self) -> str:
        grid = f"N = {len(self.grid)}, every T, grid {', '.join(map(str, self.grid))}"
        return f"{grid}, measure ece, adaptive adversary, quantity {self.quantity}"

    def distance(self, coin: Fraction) -> Fraction:
        return min(abs(coin - d) for d in self.grid)

    def parts(self, field: str, key: str, length: int) -> list[tuple[range, list[LawAxis], Any]]:
        """Read the ceilings or the floors: each one's forecasts, its axes, and its table or rounds."""
        parts, found = self.data[field], []
        require(type(parts) is list and len(parts) <= len(self.grid), f'"{field}" must be a short list')
        for part in parts:
            require(type(part) is dict and set(part) == {"axes", key}, f'"{field}" hold "axes" and "{key}"')
            rows = part["axes"] if type(part["axes"]) is list else []
            valid = all(integers(row, -MAX_CELLS) and len(row) == length for row in rows)
            require(valid and 0 < len(rows) <= len(self.grid), f"an axis of the {field} is {length} integers")
            run = range(first := min(row[0] for row in rows), first + len(rows))
            valid = sorted(row[0] for row in rows) == list(run) and 0 <= first < run.stop <= len(self.grid)
            require(valid, "a table's forecasts must be neighbours on the grid, each named once")
            axes = [self.axis(*row) for row in rows]
            cells, content = math.prod(axis.size for axis in axes), part[key]
            if key == "table":
                require(integers(content, 0) and len(content) == cells, "a table is one integer >= 0 a cell")
            else:
                require(integers([content], 0), '"rounds" must be a whole number')
            rounds = self.data["descent"] + 1 if key == "table" else content + 1
            self.work += law_work([axis.size for axis in axes], rounds)
            require(cells <= MAX_CELLS and self.work <= MAX_WORK, "its tables would take too long to check")
            found.append((run, axes, content))
        return found

    def axis(self, forecast: int, bottom: int, top: int, *tails: int) -> LawAxis:
        axis = LawAxis(self.grid[forecast], bottom, top)
        if axis.q > 1:
            require(axis.q <= MAX_DENOMINATOR, f"a table's denominators are at most {MAX_DENOMINATOR}")
            require(-bottom >= axis.jumps[1] and top >= -axis.jumps[0], "a window must reach a step each way")
            for sign, height, ratio in zip((-1, 1), tails[::2], tails[1::2], strict=False):
                require(height >= 0 < ratio <= 1 << LAW_BITS, "a tail needs height >= 0 and 0 < ratio <= 1")
                axis.tails[sign] = Fraction(height, 1 << LAW_BITS), Fraction(ratio, 1 << LAW_BITS)
        return axis

    def upper(self, tick: Tick) -> list[Fraction]:
        """The upper constant for T >= 0, 1, 2, ..."""
        if sorted(i for run, *_ in self.ceilings for i in run) != list(range(len(self.grid))):
            raise RejectedError("its ceilings do not hold each forecast once")
        if self.data["descent"] and (len(self.ceilings) > 1 or self.quantity != "value"):
            raise RejectedError("a descent needs the quantity value, and one ceiling for the whole grid")
        rise, totals = ROUNDING_UNITS - math.floor(self.radius * UNIT), [0]
        for run, axes, entries in self.ceilings:
            table, cells = [entry * (UNIT >> LAW_BITS) for entry in entries], LawCells(axes, "ceiling")
            lows, highs = self.open_coins(run, cells, table)
            values = cells.round(table, [lows, highs], self.whole)
            for cell, (low, high, value) in enumerate(zip(lows, highs, values, strict=True)):
                if low < high and value + rise > table[cell]:
                    raise RejectedError(f"a round from cell {cell} of a ceiling gains more than the radius")
            totals[0] += table[cells.origin]
            tick()
        cells = LawCells(axes, "descent")
        for _ in range(self.data["descent"]):
            table = [min(old, new + rise) for old, new in zip(table, cells.round(table), strict=True)]
            totals.append(table[cells.origin])
            tick()
        return [Fraction(total, UNIT) for total in totals]

    def open_coins(self, run: range, cells: LawCells, table: list[int]) -> tuple[list[int], list[int]]:
        """Check a ceiling's tails. Return each cell's least and greatest coin that no tail covers."""
        lows, highs = [], []
        for i, axis in enumerate(cells.axes):
            ends = {1: [self.edges[run.start]] * axis.size, -1: [self.edges[run.stop]] * axis.size}
            for sign, place in axis.outside.items():
                ends[sign][place] = axis.d + sign * self.radius
                inward = abs(axis.jumps[sign < 0])
                step, ratio = Fraction(inward, axis.q), axis.tails[sign][1]
                chance = min(step + self.radius, Fraction(1))
                grows = chance * ratio**axis.q + 1 - chance > ratio**inward
                if grows or axis.tail(sign, 1 - inward) - axis.tail(sign, 1) > self.radius + step:
                    raise RejectedError(f"a tail of forecast {axis.d} is too steep")
                for landing, distance in axis.landings(sign):
                    room = math.floor(axis.tail(sign, distance) * UNIT)
                    for inner, outer in zip(cells.slices(i, landing), cells.slices(i, place), strict=True):
                        if any(a > b + room for a, b in zip(table[inner], table[outer], strict=True)):
                            raise RejectedError(f"a tail of forecast {axis.d} is too low for its table")
            lows.append([int(max(coin, self.edges[run.start]) * self.whole) for coin in ends[1]])
            highs.append([int(min(coin, self.edges[run.stop]) * self.whole) for coin in ends[-1]])
        return list(map(max, product(*lows))), list(map(min, product(*highs)))

    def lower(self, tick: Tick) -> list[list[Fraction]]:
        """For each floor, what the adversary gains above the radius in at most 0, 1, 2, ... rounds."""
        used, gains = [i for run, *_ in self.floors for i in run], []
        if len(set(used)) < len(used) or (self.quantity == "value" and len(self.floors) > 1):
            raise RejectedError("its floors overlap, or there are several for the quantity value")
        for number, (run, axes, rounds) in enumerate(self.floors, 1):
            endings = self.edges[run.start : run.stop + 1]
            if number == len(self.floors):
                endings = [coin for coin in endings if self.distance(coin) == self.radius]
            if not endings:
                raise RejectedError("its last floor has no coin that is a whole radius from the grid")
            if self.quantity == "value":
                others = [(run.start - 1, 1), (run.stop, -1)]
                axes = [
                    LawAxis(self.grid[i], sign=sign) for i, sign in others if 0 <= i < len(self.grid)
                ] + axes
            cells = LawCells(axes, "floor")
            coins = [[int(self.edges[i] * self.whole)] * cells.cells for i in (run.start, run.stop)]
            table, cost = [-NEVER] * cells.cells, math.ceil(self.radius * UNIT)
            for coin in endings:
                losses = map(sum, product(*(axis.ending(coin, self.radius) for axis in axes)))
                table = list(map(max, table, losses))
            gains.append([Fraction(table[cells.origin], UNIT)])
            for _ in range(rounds):
                values = cells.round(table, None if self.quantity == "value" else coins, self.whole)
                table = [
                    old if old > new - cost else new - cost for old, new in zip(table, values, strict=True)
                ]
                gains[-1].append(Fraction(table[cells.origin], UNIT))
                tick()
        return gains

    def prove(self, tick: Tick = lambda: None) -> Constants:
        if self.quantity != "value" and any(len(run) > 1 for run, *_ in self.ceilings + self.floors):
            raise RejectedError("round-to-nearest cannot choose among forecasts, so each needs its own table")
        upper = self.upper(tick)
        return self.lower(tick), upper

    def check(self, tick: Tick = lambda: None) -> Constants:
        """The proven constants, which are at least as good as the claimed ones."""
        claimed = number(self.data["constant_lower"]), number(self.data["constant"]), self.data["start"]
        constants = self.prove(tick)
        lower, upper, start = law_summary(constants)
        if not (claimed[0] <= lower <= upper <= claimed[1] and start <= claimed[2]):
            claim = f"[{self.data['constant_lower']}, {self.data['constant']}] from T = {claimed[2]}"
            raise RejectedError(f"it claims {claim}, and proves {interval(lower, upper)} from T = {start}")
        require_checksum(self.data)
        return constants


def law_summary(constants: Constants) -> tuple[Fraction, Fraction, int]:
    """A law's constant_lower, constant and start."""
    gains, upper = constants
    start = max(sum(len(own) - 1 for own in gains), len(upper) - 1, 1)
    return sum((own[-1] for own in gains), Fraction(0)), upper[-1], start


def law_bounds(radius: Fraction, constants: Constants, horizon: int) -> Bounds:
    """What a law proves of one game. One that is shorter than `start` uses fewer of the tables' rounds."""
    gains, upper = constants
    rounds = max(sum(len(own) - 1 for own in gains), 1)
    gain = sum((own[(len(own) - 1) * min(horizon, rounds) // rounds] for own in gains), Fraction(0))
    return radius + gain / horizon, min(radius + upper[min(horizon, len(upper) - 1)] / horizon, Fraction(1))


def law_work(sizes: list[int], rounds: int) -> int:
    """About how many tenths of a microsecond it takes to check a table with axes of these sizes."""
    return rounds * (math.prod(sizes) * (len(sizes) + 1) ** 2 + 40 * sum(sizes)) + 2000 * sum(sizes)


def integers(values: Any, least: int) -> bool:
    return type(values) is list and all(type(value) is int and least <= value < 2**53 for value in values)


def require_checksum(data: dict[str, Any]) -> None:
    if data["sha256"] != digest(data):
        raise RejectedError("its checksum does not match, so it was altered after it was written")


def digest(data: dict[str, Any]) -> str:
    """A checksum of the content, whatever its layout. It shows damage; the proof does not rest on it."""
    content = {key: value for key, value in data.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def read(path: Path) -> tuple[CheckedGame | LawProof, dict[str, Any]]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        require(len(content) <= MAX_BYTES, f"it is larger than {MAX_BYTES:,} bytes")
        data = json.loads(content, object_pairs_hook=unique_keys)
    except OSError as error:
        raise UnreadableError(error.strerror) from None
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"it is cut short, or is not JSON ({error})") from None
    require(type(data) is dict and data.get("format") == FORMAT, f'its "format" is not "{FORMAT}"')
    version, kinds = data.get("version"), ("vector", "groups", "markov")
    require(type(version) is int and 1 <= version <= 4, "this checker reads versions 1 to 4 only")
    require(version < 4 or data.get("game") in kinds, f'its "game" is not one of {", ".join(kinds)}')
    fields = FIELDS[data["game"] if version == 4 else version]
    odd = sorted(set(data) ^ {"format", "version", "sha256", *fields.split()})
    require(not odd, f"these fields are missing or unknown: {odd}")
    if version == 2:
        return LawProof(read_grid(data["grid"]), data), data
    bits = data.get("bits", 0)
    require(type(bits) is int and 0 <= bits <= MAX_BITS, f'"bits" must be a whole number up to {MAX_BITS}')
    require(type(data["rounds"]) is list, '"rounds" must be a list')
    return read_game(data), data


def read_game(data: dict[str, Any]) -> CheckedGame:
    kind, horizon = data.get("game"), data["horizon"]
    valid = (type(horizon) is int and horizon >= 1) or (kind == "markov" and horizon is None)
    require(valid, "the horizon must be a whole number of at least 1")
    if kind is None:
        require(data["measure"] in MEASURES, f"the measure must be one of {', '.join(MEASURES)}")
        return CalibrationSums(data["grid"], horizon, data["measure"])
    if kind == "markov":
        return MarkovRows(data["states"], number(data["discount"]), horizon)
    game = read_vectors(data) if kind == "vector" else GroupSums(data["grid"], horizon, data["groups"])
    if data["chances"] is not None:
        game.chances = probabilities(data["chances"], require)
        valid = len(data["chances"]) == len(game.steps) and data.get("contexts") != []
        require(valid, "the chances do not match the contexts")
    return game


def read_vectors(data: dict[str, Any]) -> VectorSums:
    level, lengths, measure = [data["payoffs"]], [], data["measure"]
    for _ in range(4):
        valid = is_list(level, list) and len(set(map(len, level))) == 1 and len(level[0]) > 0
        require(valid, "payoffs[context][x][y] must be vectors, with one length at each level")
        lengths.append(len(level[0]))
        level = [part for whole in level for part in whole]
    require(lengths[0] == (len(labels(data["contexts"])) or 1), "each context needs one table of payoffs")
    valid = measure in VECTOR_MEASURES or (is_list(measure, list) and set(map(len, measure)) == {lengths[3]})
    require(valid, f"the measure must be one of {', '.join(VECTOR_MEASURES)}, or vectors as long as a payoff")
    steps: Any
    steps, scale = scaled(level, signed=True)
    for length in lengths[:0:-1]:
        steps = [tuple(steps[first : first + length]) for first in range(0, len(steps), length)]
    return VectorSums(steps, scale, data["horizon"], measure)


def labels(values: Any) -> Any:
    valid = type(values) is list and set(map(type, values)) <= {str, int} and len(set(values)) == len(values)
    require(valid, "labels must be listed as distinct strings or integers")
    return values


def read_grid(points: Any) -> list[Fraction]:
    require(type(points) is list and 0 < len(points) <= MAX_POINTS, f"a grid has 1 to {MAX_POINTS} points")
    numerators, scale = scaled(points)
    valid = numerators == sorted(set(numerators)) and numerators[-1] <= scale
    require(valid, "the grid must increase in [0, 1]")
    return [Fraction(numerator, scale) for numerator in numerators]


def probabilities(texts: Any, demand: Callable[[bool, str], None]) -> Weights:
    weights, whole = scaled(texts)
    demand(sum(weights) == whole, "some probabilities do not total 1")
    return weights, whole


def scaled(texts: Any, signed: bool = False) -> Weights:
    require(is_list(texts, str), 'numbers must be listed as strings, such as "1/6"')
    numbers, whole = {text: number(text, signed) for text in set(texts)}, 1
    for value in numbers.values():
        whole = math.lcm(whole, value.denominator)
        require(whole <= MAX_SCALE, "some numbers have a common denominator above 1e100")
    return [numbers[text].numerator * (whole // numbers[text].denominator) for text in texts], whole


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "a field is given twice")
    return dict(pairs)


def number(text: Any, signed: bool = False) -> Fraction:
    value = parsed(text) if type(text) is str and len(text) <= MAX_CHARACTERS else None
    if value is None or (text[0] == "-" and not signed):
        raise UnreadableError(f'{text!a:.40} is not a number such as "1/6" or "0.25"')
    return value


@lru_cache(2**16)
def parsed(text: str) -> Fraction | None:
    return Fraction(text) if re.fullmatch(r"-?[0-9]+(\.[0-9]+|/[1-9][0-9]*)?", text) else None


def is_list(values: Any, kind: type) -> bool:
    return type(values) is list and set(map(type, values)) <= {kind}


def require(condition: object, fault: str) -> None:
    if not condition:
        raise UnreadableError(fault)


def holds(condition: object, fault: str) -> None:
    if not condition:
        raise RejectedError(fault)


def interval(lower: Fraction, upper: Fraction) -> str:
    """The bounds in 15 decimals, rounded outward."""
    ends = math.floor(lower * 10**15), math.ceil(upper * 10**15)
    return "[{}, {}]".format(*(f"{Decimal(f'{end}e-15'):f}" for end in ends))


def main(arguments: list[str]) -> int:
    try:
        option = re.fullmatch(r"(?:-T ?([1-9][0-9]{0,99}))?", " ".join(arguments[1:]))
        if not (arguments and option):
            raise UnreadableError("give one file, as in: python -I checker.py FILE, or FILE -T 64")
        (game, data), horizon = read(Path(arguments[0])), int(option[1] or 0)
        print(f"Game: {game}")
        if isinstance(game, LawProof):
            lower, upper, start = law_summary(constants := game.check())
            symbol = QUANTITIES[game.quantity]
            excess = f"T ({symbol} - {game.radius})"
            print(f"The certificate holds. For every T >= {start}, {excess} is in {interval(lower, upper)}.")
            if horizon:
                bounds = law_bounds(game.radius, constants, horizon)
                print(f"At T = {horizon}, {symbol} is in {interval(*bounds)}.")
        else:
            require(horizon in (0, data["horizon"]), "it is about that game alone, so leave out -T")
            subject = "value" if data["version"] != 3 else "worst case of the forecaster in this file"
            print(f"The certificate holds. The {subject} is in {interval(*check(game, data)[0])}.")
    except RejectedError as fault:
        print(f"The certificate does not hold: {fault}.")
        return 1
    except (UnreadableError, MemoryError) as fault:
        print(f"Cannot read the certificate: {str(fault) or 'memory ran out'}.", file=sys.stderr)
        return 2
    except Exception:  # Python's own status would be 1
        traceback.print_exc()
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
