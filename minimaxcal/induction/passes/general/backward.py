"""The whole pass: list the rounds forward, value them backward, and play from the values."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.core.errors import OutOfReachError, TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import Rational
from minimaxcal.files.checkpoints import is_checkpointing
from minimaxcal.games.repeated import FLOAT_NOTE, RepeatedGame, has_named_measure
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.fixed_sides import FixedSides
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.induction.passes.general.rounds import Layer, Rounds, Valued, bits_for
from minimaxcal.induction.passes.positions import (
    FIXED_REMEDY,
    GameSpace,
    Position,
    Valuation,
    players,
)
from minimaxcal.induction.states.keys import ABSENT
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result, proven

# An adversary whose states have doubled for this many rounds is expected to go on so.
_DOUBLINGS = 10


class Roots(NamedTuple):
    """Positions after `t` rounds. Each is a row of `states`, as `Rules.step` sums them, and `memories`."""

    t: int
    states: Array
    memories: Array | None = None


class GeneralPass(Valuation):
    """The sides that are None follow `backup`. `simplifier` has symmetries only if neither is fixed.

    `solve` holds few rounds. Reading `worth` or a strategy runs the pass again, and keeps them all.
    """

    def __init__(
        self,
        simplifier: Simplifier,
        game: RepeatedGame,
        backup: Backup,
        budget: Budget,
        forecaster: Machine | None = None,
        adversary: Machine | None = None,
        *,
        sides: FixedSides | None = None,
        roots: Roots | None = None,
        patience: float = math.inf,
        compiled: bool = True,
    ) -> None:
        """`roots` take the place of the game's start. Their memories are rows of `sides`.

        Against a fixed side it counts its `seconds` as it lists, and gives up if they would pass `patience`.
        Only a pass from the start, with neither side fixed, can do without being `compiled`.
        """
        super().__init__(game, backup, GameSpace(simplifier), forecaster, adversary)
        if forecaster or adversary:
            sides = sides or FixedSides(game.rules, forecaster, adversary)
        self._rounds, self._budget = Rounds(simplifier, backup, sides, compiled), budget
        memories = np.array([sides.start]) if sides else None
        self._roots = roots or Roots(0, np.array([game.rules.start]), memories)
        self._job = f"Backward induction for {game.rules.label}"
        self._remedy = FIXED_REMEDY if sides else "Choose a smaller game, or raise the limit."
        self._sizes = costs.Sizes()
        self._patience, self.seconds = patience, 0.0

    def solve(self) -> Result:
        for valued in self._sweep(self._budget):
            root = valued
        value, error, horizon = mpq(root.values[0]), mpq(root.error), self.game.horizon
        floats = not all(machine.exact for machine in (self.forecaster, self.adversary) if machine)
        result = proven(
            (value - error) / horizon,
            (value + error) / horizon,
            "induction",
            players=lambda: players(self, result.upper),
            notes=[FLOAT_NOTE] * floats,
        )
        return result

    def worth(self, positions: Roots) -> tuple[Array, float]:
        """T times the expected payment from each of these reachable positions, and a bound on the error."""
        states = positions.states.T.astype(self._rounds.simplifier.dtype, order="C")
        paid = self._rounds.in_floats(
            self._rounds.simplifier.simplify(states, self.game.horizon - positions.t)
        )
        table = self._tables[positions.t]
        values = table.find(states, positions.memories)
        return values + paid, table.valued.error + 2.0**-50 * float(abs(values).max() + abs(paid).max())

    def values(self, t: int, positions: list[Position]) -> list[Rational]:
        simplifier, sides, ended = self._rounds.simplifier, self._rounds.sides, t == self.game.horizon
        if ended and simplifier.pays_all:
            return [0] * len(positions)
        states = np.array([position[0] for position in positions], simplifier.dtype).T
        memories = np.array([sides.memory(*rest) for _, *rest in positions]) if sides and not ended else None
        values = self._tables[t].find(states, memories)
        return [mpq(value) * self.space.unit for value in values.tolist()]

    @cached_property
    def _tables(self) -> dict[int, "_Table"]:
        with spending_from(self._budget.renewed()) as budget:
            budget.require(
                f"The strategies for {self.game.rules.label}, which keep every round's values,",
                "Choose a smaller game, or raise the limit.",
                memory=costs.kept_bytes(self._sizes, self._rounds.packing.words()),
            )
            rounds = range(self.game.horizon, self._roots.t - 1, -1)
            tables = (_Table(self._rounds, valued) for valued in self._sweep(budget, keeping=True))
            return dict(zip(rounds, tables, strict=True))

    def _sweep(self, budget: Budget, *, keeping: bool = False) -> Iterator[Valued]:
        """Each round's values, from the last to the first."""
        rounds, horizon, first = self._rounds, self.game.horizon, self._roots.t
        saving = is_checkpointing() and not (keeping or rounds.sides)
        saved, room = SavedWork(rounds.simplifier if saving else None), math.inf if keeping else budget.memory
        self._sizes, self.seconds = saved.sizes, 0.0
        with progress.task("Backward induction", 2 * (horizon - first)) as advance:

            def following(layer: Layer) -> Layer:
                if layer.t - first == self._sizes.rounds:  # it is listed for the first time
                    self._sizes = saved.sizes = self._sizes.with_round(len(layer.keys))
                    self._require(layer, budget)
                    advance(1)
                return rounds.following(layer, saved)

            try:
                kept = [Layer(t, keys, None) for t, keys in saved.take_listed()] or [self._first_layer()]
                saved.add_listed(kept[0].t, kept[0].keys)
                if saved.valued:
                    t, valued = saved.valued[0], self._resumed_values(saved.valued[1], saved)
                    layers = _last_to_first(kept, t - 1, following, room)
                else:
                    layers = _last_to_first(kept, horizon, following, room)
                    t, valued = horizon, self._last_values(next(layers), saved)
                saved.valued = t, valued
                yield valued
                for layer in layers:
                    valued = rounds.values(layer, valued, saved)
                    saved.valued = layer.t, valued
                    yield valued
                    advance(1)
            except MemoryError:
                raise TooLargeError(f"{self._job} needs more memory than there is. {self._remedy}") from None

    def _last_values(self, layer: Layer, saved: SavedWork) -> Valued:
        """Totals under a measure with no name are not saved part way, since the measure may then change."""
        if has_named_measure(self.game):
            return self._rounds.last_values(layer, saved)
        valued = self._rounds.last_values(layer, SavedWork())
        saved.remember_totals(valued.keys, valued.values)
        return valued

    def _resumed_values(self, fields: Sequence[Any], saved: SavedWork) -> Valued:
        def totals_of(keys: Array) -> Array:
            return self._rounds.last_values(Layer(self.game.horizon, keys, None), SavedWork()).values

        if not has_named_measure(self.game):
            saved.require_same_totals(totals_of)
        return Valued(*fields)

    def _first_layer(self) -> Layer:
        (t, states, rows), simplifier = self._roots, self._rounds.simplifier
        states = states.T.astype(simplifier.dtype, order="C")
        simplifier.simplify(states, self.game.horizon - t)
        memories, tags = (None, None) if rows is None else distinct_rows(rows)
        keys = distinct_rows(self._rounds.packing.pack(states, tags, bits_for(memories)))[0]
        return self._rounds.layer(t, keys, memories)

    def _require(self, layer: Layer, budget: Budget) -> None:
        """Where a side is fixed, the sizes were not known beforehand: refuse once they point too far."""
        if not (sides := self._rounds.sides) or not layer.turn:
            return
        doubles = self._doubles(len(layer.turn.memories))
        states, largest = costs.still_to_come(self._sizes, self.game.horizon - layer.t, doubles=doubles)
        asking = sides.seconds * len(layer.turn.memories) / len(layer.keys)
        each = costs.fixed_seconds(self._rounds.simplifier, asking)
        self.seconds += len(layer.keys) * each + costs.round_seconds(1)
        if self.seconds + states * each > self._patience:
            raise OutOfReachError(f"{self._job} has too many states to visit. {self._remedy}")
        budget.require(
            f"{self._job}, with about {count_text(self._sizes.total + states)} states or more,",
            self._remedy,
            memory=largest * costs.held_bytes(layer.bytes / len(layer.keys)),
            seconds=states * each + costs.round_seconds(self.game.horizon - layer.t),
        )

    def _doubles(self, memories: int) -> bool:
        """Whether the one fixed side, which now has this many states, will double them in each round."""
        forecaster, adversary = self.forecaster, self.adversary
        if forecaster:
            return not adversary and forecaster.remembers_outcomes and self.game.rules.shape[1] > 1
        # An adversary chooses the outcomes that it remembers, so only the count shows whether they branch.
        has_doubled = memories.bit_length() > max(self._sizes.rounds - 1, _DOUBLINGS)
        return bool(adversary and adversary.remembers_outcomes and has_doubled)


class _Table:
    def __init__(self, rounds: Rounds, valued: Valued) -> None:
        self._rounds, self.valued = rounds, valued

    def find(self, states: Array, memories: Array | None) -> Array:
        """A position that the fixed sides never reach counts as 0: any play from there is a best response."""
        (keys, known), bits = self._indexed, bits_for(self.valued.memories)
        tags = known.find(memories) if known and memories is not None else None
        places = keys.find(self._rounds.packing.pack(states, tags if tags is None else tags.clip(0), bits))
        found = (places != ABSENT) & (tags is None or tags != ABSENT)
        return np.where(found, self.valued.values[places], 0)

    @cached_property
    def _indexed(self) -> list[Any]:
        """The tables of the keys and of the memories."""
        return [rows if rows is None else self._rounds.table_kind.of(rows) for rows in self.valued[:2]]


def _last_to_first(
    kept: list[Layer], last: int, following: Callable[[Layer], Layer], room: float
) -> Iterator[Layer]:
    """The layers from round `last` back to the first of those `kept`, which are listed already.

    While they fit, all are kept. After that every other one is let go, and listed again when its turn comes.
    """
    start, layer, stride, largest = kept[0].t, kept[-1], 1, 0
    held = sum(costs.round_bytes(other.bytes) for other in kept[1:])
    while layer.t < last:
        layer = following(layer)
        if (layer.t - start) % stride == 0 or layer.t == last:
            kept.append(layer)
            held, largest = held + costs.round_bytes(layer.bytes), max(largest, layer.bytes)
        if held > costs.listing_bytes(largest, room) and len(kept) > 4 and layer.t < last:
            kept[:], stride = kept[::2], 2 * stride
            held = sum(costs.round_bytes(other.bytes) for other in kept[1:])
    while kept:
        layer = kept.pop()
        yield from _last_to_first([layer], last, following, room) if layer.t < last else [layer]
        last = layer.t - 1
