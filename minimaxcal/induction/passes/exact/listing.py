"""The positions that the exact pass has listed and valued, and how a checkpoint holds them."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.rationals import Rational
from minimaxcal.files.checkpoints import Stage, State, require_unchanged
from minimaxcal.induction.states.census import census
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.positions import Position, Turn

# A child and a payment, as text.
_SAVED_MOVE_BYTES = 20

Values = dict[int, dict[Position, Rational]]


class ListedRound(NamedTuple):
    """The positions of one round that have no value yet, their turns, and the `Successors` of their moves.

    A child is a place among the next round's positions. Listing is finished once each position has its turns.
    """

    positions: list[Position]
    turns: list[list[Turn]]
    children: list[int]
    paid: list[Rational]
    lotteries: list[Sequence[Rational]]


class Listing:
    """The positions of the rounds from `first` on, and a layer for each round but the last.

    Going back, the last round and the last layer are let go once that layer is valued.
    """

    def __init__(self, first: int, roots: list[Position]) -> None:
        self.first, self.rounds = first, [roots]
        self.layers: list[ListedRound] = []
        # Whether the listing has ended, and the valuing begun.
        self.is_whole = False

    def offer(self, rounded: bool) -> None:
        """A chance to save the progress. `rounded` says whether any value has been."""


class SavedListing(Listing):
    """That of a whole game with neither side fixed, where a position is its state alone."""

    def __init__(self, simplifier: Simplifier, values: Values, turns: Any) -> None:
        rules = simplifier.rules
        super().__init__(0, _positions([rules.start]))
        self._key, self._values = f"fractions {rules.label}", values
        self._stage = Stage(self._key, census(rules).total * simplifier.moves * _SAVED_MOVE_BYTES)
        require_unchanged(f"{self._key}, symmetries", repr(simplifier.symmetries), "the measure")
        saved = self._stage.resumed()
        self.rounded, self.is_whole = saved.get("rounded", False), saved.get("whole", False)
        self.rounds = list(map(_positions, saved.get("rounds", []))) or self.rounds
        for positions, (listed, children, paid) in zip(self.rounds, saved.get("layers", []), strict=False):
            self.layers.append(ListedRound(positions, [turns(positions[0])] * listed, children, paid, []))
        for t, texts in saved.get("values", []):
            values[t] = dict(zip(self.rounds[t], (mpq(text, 0) for text in texts), strict=False))

    def offer(self, rounded: bool) -> None:
        def state() -> State:
            latest = range(len(self.rounds))[-2:]
            return {
                "rounds": [[state for state, _, _ in positions] for positions in self.rounds],
                "layers": [(len(layer.turns), layer.children, layer.paid) for layer in self.layers],
                "values": [(t, _texts(self._values[t].values())) for t in latest],
                "rounded": rounded,
                "whole": self.is_whole,
            }

        self._stage.offer(state)

    def require_same_totals(self, total: Callable[[Position], Rational]) -> None:
        """A measure with no name is known by its totals in the final states, which are kept for that."""
        stage = Stage(f"{self._key}, final states")
        kept = stage.resumed() or {"states": [state for state, _, _ in self.rounds[-1]]}
        digest = hashlib.sha256(" ".join(_texts(map(total, _positions(kept["states"])))).encode())
        require_unchanged(f"{self._key}, final totals", digest.hexdigest(), "the measure")
        stage.keep(lambda: kept)


def _positions(states: Iterable[Iterable[int]]) -> list[Position]:
    return [(tuple(state), None, None) for state in states]


def _texts(values: Iterable[Rational]) -> list[str]:
    """In base 16, which is written and read in linear time."""
    return [mpq(value).digits(16) for value in values]
