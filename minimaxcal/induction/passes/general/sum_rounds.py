"""A running sum, round by round: the positions that follow a layer, and its values given theirs.

A position's key packs its simplified state and, where a side is fixed, its summary's number in that round.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import ROUNDING, Rational, float_above, nearest_float
from minimaxcal.files.checkpoints import State
from minimaxcal.games.repeated import RepeatedGame, has_named_measure
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.one_round.in_floats import averaged, round_values
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.backward import GeneralPass
from minimaxcal.induction.passes.general.fixed_sides import FixedSides, SidesRound
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.induction.passes.general.rounds import Layer, Rounds, Valued
from minimaxcal.induction.states.census import is_counted
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.keys import ABSENT, Packing, table_kind
from minimaxcal.induction.states.simplifying import Simplified, Simplifier
from minimaxcal.players.positions import Position, Positions
from minimaxcal.runtime.threads import in_parallel, thread_count

# The bytes of one piece's arrays: few enough for the cache, and enough to outweigh the calls from Python.
_PIECE_BYTES = 2**22
# A smaller piece is not worth handing to a thread.
_LEAST_SHARED_BYTES = 2**21
# One of Python's integers, with the pointer to it.
_LONG_ENTRY_BYTES = 56
# Pieces are handed out in waves, so that few results wait to be merged.
_WAVE_PER_THREAD = 32
# An entry is a value plus two payments. Each of those is rounded three times, and each addition once.
_ENTRY_ROUNDINGS = 6
_UNDERFLOW = 1e-300
# An adversary whose summaries have doubled for this many rounds is expected to go on so.
_DOUBLINGS = 10

_Done = TypeVar("_Done")


class Roots(NamedTuple):
    """Positions after `t` rounds. Each is a row of `states`, as `Rules.step` sums them, and `summaries`."""

    t: int
    states: Array
    summaries: Array | None = None


class _KeyedSuccessors(NamedTuple):
    keys: Array
    paid: Array
    # Where a side is fixed: each parent's summary, and each successor's place in `[move, parent]`.
    summaries: Array
    places: Array | None


def _summary_bits(summaries: Array | None) -> int:
    return 0 if summaries is None else (len(summaries) - 1).bit_length()


class SumRounds(Rounds):
    game: RepeatedGame

    def __init__(
        self,
        simplifier: Simplifier,
        game: RepeatedGame,
        backup: Backup,
        sides: FixedSides | None = None,
        *,
        roots: Roots | None = None,
        compiled: bool = True,
    ) -> None:
        """`simplifier` has symmetries only if no side is fixed. `roots` take the place of the game's start.

        Only a pass from the start, with no side fixed, can do without being `compiled`.
        """
        self.simplifier, self.rules, self.sides = simplifier, simplifier.rules, sides
        self.game, self.backup = game, backup
        self.positions = Positions(Simplified(simplifier), *(sides.machines if sides else (None, None)))
        self._roots = roots or Roots(
            0, np.array([self.rules.start]), np.array([sides.start]) if sides else None
        )
        self.first, self.last = self._roots.t, game.horizon
        self._compiled, self.table_kind = compiled, table_kind(compiled=compiled)
        self.packing = Packing(*simplifier.bounds(), simplifier.dtype)
        self.kept_bytes = 8 * self.packing.words() + 24  # a key, its value, and its slots in a hash table
        entry_bytes = _LONG_ENTRY_BYTES if simplifier.dtype is object else np.dtype(simplifier.dtype).itemsize
        successor_bytes = 2 * simplifier.width * entry_bytes + 8 * self.packing.words() + 16
        successors = simplifier.moves if sides else simplifier.distinct_steps.columns.shape[1]
        self._state_bytes = successors * successor_bytes + 8 * simplifier.moves
        self._always_paid = (
            np.zeros((1, 1))
            if sides
            else self.in_floats(simplifier.distinct_steps.always_paid)[:, np.newaxis]
        )

    @property
    def exact(self) -> bool:  # type: ignore[override]
        return not self.sides or self.sides.exact

    def in_floats(self, paid: Array) -> Array:
        if paid.dtype == object:
            return np.asarray(paid / self.rules.scale, dtype=float)
        return paid * nearest_float(Fraction(1, self.rules.scale))

    def first_layer(self) -> Layer:
        t, states, rows = self._roots
        states = states.T.astype(self.simplifier.dtype, order="C")
        self.simplifier.simplify(states, self.last - t)
        summaries, tags = (None, None) if rows is None else distinct_rows(rows)
        return self._layer(
            t, distinct_rows(self.packing.pack(states, tags, _summary_bits(summaries)))[0], summaries
        )

    def _layer(self, t: int, keys: Array, summaries: Array | None) -> Layer:
        if self.sides and summaries is not None and t < self.rules.horizon:
            return Layer(t, keys, self.sides.play_round(t, summaries))
        return Layer(t, keys)

    def following(self, layer: Layer, saved: SavedWork) -> Layer:
        def distinct(piece: slice) -> Array:
            keys = self._successors(layer, piece).keys
            own = self.table_kind(keys.shape[1], min(len(keys), 4 * (piece.stop - piece.start)))
            own.add(keys)
            return np.asarray(own.keys)

        summaries = layer.sides and layer.sides.next_summaries
        table = self.table_kind(self.packing.words(_summary_bits(summaries)), len(layer.keys) * 3 // 2)
        if resumed := saved.take_step(step := f"listing {layer.t}"):
            table.add(resumed.pop("keys"))
        for done, keys in self._in_pieces(distinct, len(layer.keys), resumed):
            table.add(keys)
            saved.offer(step, done, lambda: {"keys": table.keys})
        # Neighbours in this order have their successors near one another too, which suits the cache.
        keys = np.sort(table.keys, axis=0) if table.keys.shape[1] == 1 else table.keys.copy()
        saved.add_listed(layer.t + 1, keys)
        return self._layer(layer.t + 1, keys, summaries)

    def last_values(self, layer: Layer, saved: SavedWork) -> Valued:
        """Totals under a measure with no name are not saved part way, since the measure may then change."""
        if has_named_measure(self.game):
            return self._totals(layer, saved)
        valued = self._totals(layer, SavedWork())
        saved.remember_totals(valued.keys, valued.values)
        return valued

    def saved_work(self) -> SavedWork:
        saved = SavedWork(None if self.sides else self.simplifier)
        if saved.valued and not has_named_measure(self.game):
            saved.require_same_totals(lambda keys: self._totals(Layer(self.last, keys), SavedWork()).values)
        return saved

    def position_cost(self, layer: Layer, sizes: costs.Sizes) -> costs.PositionCost | None:
        if not (self.sides and layer.sides):
            return self._free_position
        (forecaster, adversary), summaries = self.sides.machines, len(layer.sides.summaries)
        if forecaster:
            doubles = not adversary and forecaster.remembers_outcomes and self.rules.shape[1] > 1
        else:  # an adversary chooses the outcomes that it remembers, so only the count shows if they branch
            has_doubled = summaries.bit_length() > max(sizes.rounds - 1, _DOUBLINGS)
            doubles = bool(adversary and adversary.remembers_outcomes and has_doubled)
        strategy_seconds = self.sides.seconds * summaries / len(layer.keys)
        listed_bytes = layer.bytes / len(layer.keys)
        return costs.of_fixed_position(self.simplifier, listed_bytes, strategy_seconds, doubles=doubles)

    @cached_property
    def _free_position(self) -> costs.PositionCost | None:
        key_bytes = 8 * self.packing.words()
        return None if is_counted(self.rules) else costs.of_free_position(self.simplifier, key_bytes)

    def searchable(self, valued: Valued) -> "_Searchable":
        return _Searchable(self, valued)

    def find(self, layers: Mapping[int, Any], t: int, positions: list[Position]) -> list[Rational]:
        sides, ended = self.sides, t == self.last
        if ended and self.simplifier.pays_all:
            return [0] * len(positions)
        states = np.array([position[0] for position in positions], self.simplifier.dtype).T
        summaries = (
            np.array([sides.summary(*rest) for _, *rest in positions]) if sides and not ended else None
        )
        unit = self.positions.transition.divisor // self.rules.divisor
        return [mpq(value) * unit for value in layers[t].find(states, summaries).tolist()]

    def _totals(self, layer: Layer, saved: SavedWork) -> Valued:
        resumed = saved.take_step("totals")
        values = resumed["values"] if resumed else np.zeros(len(layer.keys))
        if self.simplifier.pays_all:
            return Valued(layer.keys, None, values, 0)
        measure, dtype = (FloatMeasure(self.rules), object if self.simplifier.dtype is object else np.int64)

        def fill(piece: slice) -> None:
            values[piece] = measure.totals(self.packing.unpack(layer.keys[piece])[0].T.astype(dtype))

        measure.error = Fraction(resumed.get("error", 0))
        for done, _ in self._in_pieces(fill, len(values), resumed, serial=not measure.thread_safe):
            saved.offer("totals", done, lambda: {"values": values, "error": str(measure.error)})
        return Valued(layer.keys, None, values, float_above(measure.error))

    def values(self, layer: Layer, after: Valued, saved: SavedWork) -> Valued:
        resumed = saved.take_step(step := f"values {layer.t}")
        table, values = (
            self.table_kind.of(after.keys),
            resumed["values"] if resumed else np.empty(len(layer.keys)),
        )
        largest = max(after.values.max(), -after.values.min()) + abs(self._always_paid).max()

        def fill(piece: slice) -> float:
            successors, size = self._successors(layer, piece), largest
            found = table.find(successors.keys)
            if found.min() == ABSENT:
                raise InputError("A strategy gave two answers in one state. It must be a pure function.")
            entries = after.values.take(found)
            if self.simplifier.pays_all:
                entries += (paid := self.in_floats(successors.paid))
                size += max(paid.max(), -paid.min())
            values[piece], error = self._solve(layer.sides, successors, entries, size)
            return float(error + _ENTRY_ROUNDINGS * ROUNDING * size + _UNDERFLOW)

        errors = resumed.get("errors", [])
        for done, own in self._in_pieces(fill, len(values), resumed):
            errors.append(own)
            saved.offer(step, done, lambda: {"values": values, "errors": errors})
        error = math.nextafter(after.error + max(errors), math.inf)
        return Valued(layer.keys, layer.sides and layer.sides.summaries, values, error)

    def _solve(
        self, sides: SidesRound | None, successors: _KeyedSuccessors, following: Array, size: float
    ) -> tuple[Array, float]:
        """The parents' values, and a bound on the error that solving adds, if no entry is over `size`."""
        rules, summaries = self.rules, successors.summaries
        if successors.places is None:
            entries = following.reshape(-1, len(summaries)).take(
                self.simplifier.distinct_steps.column_of_move, axis=0
            )
        else:
            entries = np.zeros((self.simplifier.moves, len(summaries)))
            entries.ravel()[successors.places] = following
        if self._always_paid.any():
            entries += self._always_paid
        matrices, error = entries.reshape(-1, *rules.shape, len(summaries)), 0.0
        chances, *mixes = (
            [mix if mix is None else mix.take(summaries, axis=-1) for mix in sides[1:4]] if sides else [None]
        )
        for axis, mix in enumerate(mixes, start=1):
            if mix is not None:
                matrices, rounding = averaged(matrices, np.expand_dims(mix, 3 - axis), axis, size)
                error += rounding
        solved = [round_values(self.backup, stage, size, compiled=self._compiled) for stage in matrices]
        by_context, error = np.array([values for values, _ in solved]), error + max(own for _, own in solved)
        if rules.chances:
            chances = np.array([[nearest_float(chance)] for chance in rules.chances])
        if chances is None:
            return by_context.max(axis=0), error
        values, rounding = averaged(by_context, chances, 0, size)
        return values[0], error + rounding

    def _successors(self, layer: Layer, piece: slice) -> _KeyedSuccessors:
        states, summaries = self.packing.unpack(
            layer.keys[piece], _summary_bits(layer.sides and layer.sides.summaries)
        )
        places, tags, left = None, None, self.last - layer.t - 1
        if layer.sides:
            following = layer.sides.following.take(summaries, axis=1)
            possible = following != ABSENT
            places = np.flatnonzero(possible)
            moves, tags = np.arange(len(possible)).repeat(possible.sum(axis=1)), following.take(places)
            sums = self.simplifier.sums(states, places - moves * len(summaries), moves)
            paid = self.simplifier.simplify(sums, left)
        else:
            sums, paid = self.simplifier.every_successor(states, left)
        keys = self.packing.pack(sums, tags, _summary_bits(layer.sides and layer.sides.next_summaries))
        return _KeyedSuccessors(keys, paid, summaries, places)

    def _in_pieces(
        self, work: Callable[[slice], _Done], states: int, resumed: State, *, serial: bool = False
    ) -> Iterator[tuple[int, _Done]]:
        """Where each piece ends, and its result. Pieces that the `resumed` step has done are left out."""
        threads, total = thread_count() if self._compiled else 1, states * self._state_bytes
        count = min(threads * math.ceil(total / threads / _PIECE_BYTES), total // _LEAST_SHARED_BYTES)
        size = math.ceil(states / max(count, 1))
        pieces = [
            slice(first, min(first + size, states)) for first in range(resumed.get("done", 0), states, size)
        ]
        wave = 1 if serial or threads == 1 else threads * _WAVE_PER_THREAD
        for first in range(0, len(pieces), wave):
            for place, done in enumerate(in_parallel(work, pieces[first : first + wave]), first):
                check_budget(f"Backward induction for {self.rules.label}", "Choose a smaller game.")
                yield pieces[place].stop, done


class _Searchable:
    def __init__(self, rounds: SumRounds, valued: Valued) -> None:
        self._rounds, self.valued = rounds, valued

    def find(self, states: Array, summaries: Array | None) -> Array:
        """A position that the fixed sides never reach counts as 0: any play from there is a best response."""
        (keys, known), bits = self._indexed, _summary_bits(self.valued.summaries)
        tags = known.find(summaries) if known and summaries is not None else None
        places = keys.find(self._rounds.packing.pack(states, tags if tags is None else tags.clip(0), bits))
        found = (places != ABSENT) & (tags is None or tags != ABSENT)
        return np.where(found, self.valued.values[places], 0)

    @cached_property
    def _indexed(self) -> list[Any]:
        """The tables of the keys and of the summaries."""
        return [rows if rows is None else self._rounds.table_kind.of(rows) for rows in self.valued[:2]]


def expected_totals(general: GeneralPass[SumRounds], positions: Roots) -> tuple[Array, float]:
    """The expected total from each of these reachable positions, and a bound on the error."""
    rounds, layer = general.rounds, general.layers[positions.t]
    states = positions.states.T.astype(rounds.simplifier.dtype, order="C")
    paid = rounds.in_floats(rounds.simplifier.simplify(states, rounds.last - positions.t))
    values = layer.find(states, positions.summaries)
    return values + paid, layer.valued.error + 2.0**-50 * float(abs(values).max() + abs(paid).max())
