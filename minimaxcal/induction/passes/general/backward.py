"""The whole pass: list the rounds forward, value them backward, and play from the values."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.core.errors import OutOfReachError, TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import Rational
from minimaxcal.files.checkpoints import is_checkpointing
from minimaxcal.games.repeated import FLOAT_NOTE
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.passes.general.resuming import SavedWork
from minimaxcal.induction.passes.general.rounds import Layer, Rounds, Valued
from minimaxcal.induction.passes.valuation import (
    FIXED_REMEDY,
    Valuation,
    players,
)
from minimaxcal.players.positions import Position
from minimaxcal.result import Result, proven

_REMEDY = "Choose a smaller game, or raise the limit."

_Rounds = TypeVar("_Rounds", bound=Rounds)


class GeneralPass(Valuation, Generic[_Rounds]):
    """`solve` holds few rounds. Reading a value or a strategy runs the pass again, and keeps them all."""

    def __init__(self, rounds: _Rounds, budget: Budget, *, most_seconds: float = math.inf) -> None:
        """Positions that nothing counted beforehand add to `seconds` as they are listed.

        It gives up if their projected time passes `most_seconds`.
        """
        super().__init__(rounds.game, rounds.backup, rounds.positions)
        self.rounds, self._budget, self._most_seconds = rounds, budget, most_seconds
        self._job = f"Backward induction for {self.transition.label}"
        self._remedy = FIXED_REMEDY if self.positions.forecaster or self.positions.adversary else _REMEDY
        self._sizes, self.seconds = costs.Sizes(), 0.0
        self._layers: dict[int, Any] = {}

    def solve(self) -> Result:
        (root,) = deque(self._valued_layers(self._budget), maxlen=1)
        value, error, payment = mpq(root.values[0]), mpq(root.error), self.game.rules.payment
        result = proven(
            payment(value - error),
            payment(value + error),
            "induction",
            players=lambda: players(self, guarantee),
            notes=[FLOAT_NOTE] * (not self.rounds.exact),
            exact=False,
        )
        guarantee = result.upper
        return result

    def values(self, t: int, positions: list[Position]) -> list[Rational]:
        return self.rounds.find(self.layers, t, positions)

    @property
    def layers(self) -> dict[int, Any]:
        """Every layer's values, by the rounds played. Once they are found, a pickle holds them too."""
        self._layers = self._layers or self._every_layer()
        return self._layers

    def _every_layer(self) -> dict[int, Any]:
        with spending_from(self._budget.renewed()) as budget:
            budget.require(
                f"The strategies for {self.transition.label}, which keep every round's values,",
                _REMEDY,
                memory=self._sizes.total * self.rounds.kept_bytes + self._sizes.rounds * costs.round_bytes(0),
            )
            kept = map(self.rounds.searchable, self._valued_layers(budget, keeping=True))
            return dict(zip(range(self.rounds.last, self.rounds.first - 1, -1), kept, strict=True))

    def _valued_layers(self, budget: Budget, *, keeping: bool = False) -> Iterator[Valued]:
        """Each round's values, from the last to the first."""
        rounds, first, last = self.rounds, self.rounds.first, self.rounds.last
        saved = rounds.saved_work() if is_checkpointing() and not keeping else SavedWork()
        room, self._sizes, self.seconds = math.inf if keeping else budget.memory, saved.sizes, 0.0
        with progress.task("Backward induction", 2 * min(last - first, costs.HUGE)) as advance:

            def following(layer: Layer) -> Layer:
                if layer.t - first == self._sizes.rounds:  # it is listed for the first time
                    self._sizes = saved.sizes = self._sizes.with_round(len(layer.keys))
                    self._require_affordable(layer, budget)
                    advance(1)
                return rounds.following(layer, saved)

            try:
                kept = [Layer(t, keys) for t, keys in saved.take_listed()] or [rounds.first_layer()]
                saved.add_listed(kept[0].t, kept[0].keys)
                if saved.valued:
                    t, valued = saved.valued[0], Valued(*saved.valued[1])
                    layers = _last_to_first(kept, t - 1, following, room)
                else:
                    layers = _last_to_first(kept, last, following, room)
                    t, valued = last, rounds.last_values(next(layers), saved)
                saved.valued = t, valued
                yield valued
                for layer in layers:
                    valued = rounds.values(layer, valued, saved)
                    saved.valued = layer.t, valued
                    yield valued
                    advance(1)
            except MemoryError:
                raise TooLargeError(f"{self._job} needs more memory than there is. {self._remedy}") from None

    def _require_affordable(self, layer: Layer, budget: Budget) -> None:
        """Refuse once the growth that has been measured, if it went on, would pass a limit."""
        if (each := self.rounds.position_cost(layer, self._sizes)) is None:
            return
        left = self.rounds.last - layer.t
        states, largest = costs.still_to_come(self._sizes, left, each)
        self.seconds += len(layer.keys) * each.seconds + each.round_seconds
        if self.seconds + states * each.seconds > self._most_seconds:
            raise OutOfReachError(f"{self._job} has too many states to visit. {self._remedy}")
        memory = largest * each.bytes
        seconds = states * each.seconds + min(left, costs.HUGE) * each.round_seconds
        if not budget.allows(memory=memory, seconds=seconds):
            job = f"{self._job}, with about {count_text(self._sizes.total + states)} states or more,"
            budget.require(job, self._remedy, memory=memory, seconds=seconds)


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
