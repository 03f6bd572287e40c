"""List the reachable positions, then value them from the last round back."""

from collections import defaultdict
from itertools import islice, takewhile
from operator import add
from typing import Any

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.memory import collecting_rarely
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational
from minimaxcal.files.checkpoints import is_checkpointing
from minimaxcal.games.repeated import FLOAT_NOTE, History, RepeatedGame, Rules, has_named_measure
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.exact.beliefs import BeliefSpace, StandIn
from minimaxcal.induction.passes.exact.guard import Guard
from minimaxcal.induction.passes.exact.listing import Layer, Listing, SavedListing, Values
from minimaxcal.induction.passes.positions import (
    GameSpace,
    Position,
    Space,
    Valuation,
    players,
)
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Adversary, Forecaster, machine_of
from minimaxcal.players.user_strategies import BadMixError
from minimaxcal.result import Result, proven

_ROUNDING_BITS = 96
_MOVES_AT_ONCE = 2000


def can_save(rules: Rules) -> bool:
    """Whether Python writes the states as text, which it refuses past 4,300 digits."""
    return bool(rules.scale * rules.step_norm * rules.horizon < 10**4000)


@collecting_rarely()
def solve(
    simplifier: Simplifier,
    game: RepeatedGame,
    backup: Backup,
    guard: Guard,
    forecaster: Machine | None,
    adversary: Machine | None,
) -> Result:
    """The expected payment when the sides that are None follow `backup`."""
    space: Space = GameSpace(simplifier)
    blind = forecaster if game.adversary == "oblivious" and not adversary else None
    if blind:
        space, forecaster = BeliefSpace(space, blind), StandIn(game.rules.shape[0])
    induction = Induction(game, backup, space, forecaster, adversary, guard)
    if is_checkpointing() and can_save(game.rules) and not (forecaster or adversary):
        induction.solve_saving(simplifier)
    lower = mpq(induction.values(0, [induction.start])[0]) / (space.unit * game.horizon)
    upper = lower + (mpq(1, space.unit << _ROUNDING_BITS) if induction.rounded else 0)
    exact = space.exact and all(machine.exact for machine in (forecaster, adversary) if machine)

    def built() -> tuple[Adversary, Forecaster]:
        first, second = players(induction, result.upper)
        if blind:
            machine_of(first).sees_learner = False
        return first, Forecaster(game, blind, second.name) if blind else second

    result = proven(lower, upper, "induction", players=built, exact=exact, notes=[FLOAT_NOTE] * (not exact))
    return result


class Induction(Valuation):
    """Positions off the first pass are valued when asked for.

    A value whose fraction grows too long is rounded down to `_ROUNDING_BITS` binary places. No more than one
    such step is lost in each round.
    """

    def __init__(
        self,
        game: RepeatedGame,
        backup: Backup,
        space: Space,
        forecaster: Machine | None,
        adversary: Machine | None,
        guard: Guard,
    ) -> None:
        super().__init__(game, backup, space, forecaster, adversary)
        self.rounded, self._guard = False, guard
        self._values: Values = defaultdict(dict)

    def values(self, t: int, positions: list[Position]) -> list[Rational]:
        if missing := [position for position in dict.fromkeys(positions) if position not in self._values[t]]:
            self._guard.begin()
            self._forward(listing := Listing(t, missing))
            self._backward(listing)
        return [self._values[t][position] for position in positions]

    def solve_saving(self, simplifier: Simplifier) -> None:
        """Value the start, from where the open checkpoint has got to."""
        listing = SavedListing(simplifier, self.game, self._values, self.node)
        self._guard.begin([len(layer.positions) for layer in listing.layers])
        self.rounded = listing.rounded
        if not listing.is_whole:
            self._forward(listing)
        if not has_named_measure(self.game):
            self._values.pop(self.game.horizon, None)
            listing.require_same_totals(self._final)
        self._backward(listing)

    def _forward(self, listing: Listing) -> None:
        first, rounds, layers = listing.first, listing.rounds, listing.layers
        size, begun = _MOVES_AT_ONCE // self._guard.moves + 1, first + max(len(layers) - 1, 0)
        with progress.task("Listing states", self.game.horizon - begun) as advance:
            for t in range(begun, self.game.horizon):
                if t - first == len(layers):
                    self._guard.listing(t, self.space.weight([state for state, _, _ in rounds[-1]]))
                    layers.append(
                        Layer([new for new in rounds[-1] if new not in self._values[t]], [], [], [])
                    )
                    rounds.append([])
                layer, places = layers[-1], {child: place for place, child in enumerate(rounds[-1])}
                for start in range(len(layer.nodes), len(layer.positions), size):
                    stages = []
                    for position in layer.positions[start : start + size]:
                        self._guard.tick()
                        try:
                            layer.nodes.append(self.node(position))
                        except BadMixError as error:
                            raise (error if first else error.after(self._trace(layers))) from None
                        stages += [(position, stage) for stage in layer.nodes[-1].stages]
                    children, paid = self.children(t, stages)
                    rounds[-1] += [child for child in dict.fromkeys(children) if child not in places]
                    layer.children.extend([places.setdefault(child, len(places)) for child in children])
                    layer.paid.extend(paid)
                    listing.offer(self.rounded)
                advance(1)
        listing.is_whole = True

    def _backward(self, listing: Listing) -> None:
        rounds, layers = listing.rounds, listing.layers
        sizes = [len(positions) for positions in rounds]
        with progress.task("Valuing states", sum(sizes)) as advance:
            for position in rounds[-1]:
                if position not in self._values[listing.first + len(layers)]:  # which only final ones can be
                    self._final(position)
                    listing.offer(self.rounded)
            while layers:
                t, layer = listing.first + len(layers) - 1, layers[-1]
                following, known = list(map(self._values[t + 1].__getitem__, rounds[-1])), self._values[t]
                advance(sizes.pop())
                longest = self._guard.longest_fraction(following, sizes, self.rounded)
                # Only a run that resumes finds some valued already: the first ones.
                done = sum(1 for _ in takewhile(known.__contains__, layer.positions))
                moves = sum(len(stage.moves) for node in layer.nodes[:done] for stage in node.stages)
                entries = map(add, layer.paid[moves:], map(following.__getitem__, layer.children[moves:]))
                for position, node in zip(layer.positions[done:], layer.nodes[done:], strict=True):
                    self._guard.tick()
                    value = self.value(node, entries)
                    if value.denominator.bit_length() > longest:
                        units = (value.numerator << _ROUNDING_BITS) // value.denominator
                        value, self.rounded = mpq(units, 1 << _ROUNDING_BITS), True
                    known[position] = value
                    listing.offer(self.rounded)
                del rounds[-1], layers[-1]

    def _final(self, position: Position) -> Rational:
        if position not in (known := self._values[self.game.horizon]):
            self._guard.tick()
            known[position] = self.space.final(position[0])
        return known[position]

    def _trace(self, layers: list[Layer]) -> History:
        """A history that leads to the position that is being listed."""
        history: list[Move] = []
        target = len(layers[-1].nodes)
        for layer in reversed(layers[:-1]):
            moves: Any = (
                (k, move)
                for k, node in enumerate(layer.nodes)
                for stage in node.stages
                for move in stage.moves
            )
            target, move = next(islice(moves, layer.children.index(target), None))
            history.append(move)
        return self.game.rules.history(reversed(history))
