"""List the reachable positions, then value them from the last round back."""

from collections import defaultdict
from itertools import islice, takewhile

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.memory import collecting_rarely
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational
from minimaxcal.files.checkpoints import is_checkpointing
from minimaxcal.games.repeated import FLOAT_NOTE, Rules, has_named_measure
from minimaxcal.games.transition import DynamicGame, History, Transition
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.beliefs import Beliefs, StandIn
from minimaxcal.induction.passes.exact.guard import Guard
from minimaxcal.induction.passes.exact.listing import ListedRound, Listing, SavedListing, Values
from minimaxcal.induction.passes.valuation import Valuation, players
from minimaxcal.induction.states.simplifying import Simplified, Simplifier
from minimaxcal.players.machine import Machine
from minimaxcal.players.positions import Position, Positions
from minimaxcal.players.sides import Adversary, Forecaster, player
from minimaxcal.players.user_strategies import BadMixError
from minimaxcal.result import Result, proven

_ROUNDING_BITS = 96
_MOVES_AT_ONCE = 2000


def can_save(rules: Rules) -> bool:
    """Whether Python writes the states as text, which it refuses past 4,300 digits."""
    return bool(rules.scale * rules.step_norm * rules.horizon < 10**4000)


@collecting_rarely()
def solve(
    simplifier: Simplifier | None,
    game: DynamicGame,
    backup: Backup,
    guard: Guard,
    forecaster: Machine | None,
    adversary: Machine | None,
) -> Result:
    """The expected payment when the sides that are None follow `backup`. A running sum has a `simplifier`."""
    transition: Transition = Simplified(simplifier) if simplifier else game.rules
    blind = forecaster if game.adversary == "oblivious" and not adversary else None
    if blind:
        transition, forecaster = Beliefs(transition, blind), StandIn(transition.shape_at(transition.start)[0])
    positions = Positions(transition, forecaster, adversary)
    induction = Induction(game, backup, positions, guard)
    if is_checkpointing() and simplifier and can_save(simplifier.rules) and not (forecaster or adversary):
        induction.solve_saving(simplifier)
    total = mpq(induction.values(0, [positions.start])[0])
    lost = mpq(transition.horizon if induction.rounded else 0, 1 << _ROUNDING_BITS)
    lower, upper, exact = transition.payment(total), transition.payment(total + lost), positions.exact

    def built() -> tuple[Adversary, Forecaster]:
        first, second = players(induction, guarantee)
        return first, player(game, blind, "forecaster", second.name) if blind else second

    result = proven(lower, upper, "induction", players=built, exact=exact, notes=[FLOAT_NOTE] * (not exact))
    guarantee = result.upper
    return result


class Induction(Valuation):
    """Positions that the first pass did not reach are valued when asked for.

    A value whose fraction grows too long is rounded down to `_ROUNDING_BITS` binary places. No more than one
    such step is lost in each round.
    """

    def __init__(self, game: DynamicGame, backup: Backup, positions: Positions, guard: Guard) -> None:
        super().__init__(game, backup, positions)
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
        listing = SavedListing(simplifier, self._values, self.positions.turns)
        self._guard.begin([len(layer.positions) for layer in listing.layers])
        self.rounded = listing.rounded
        if not listing.is_whole:
            self._forward(listing)
        if not has_named_measure(self.game):
            self._values.pop(self.horizon, None)
            listing.require_same_totals(self._final)
        self._backward(listing)

    def _forward(self, listing: Listing) -> None:
        first, rounds, layers = listing.first, listing.rounds, listing.layers
        size, begun = _MOVES_AT_ONCE // self._guard.moves + 1, first + max(len(layers) - 1, 0)
        with progress.task("Listing states", self.horizon - begun) as advance:
            for t in range(begun, self.horizon):
                if not rounds[-1]:  # every line of play has ended
                    break
                if t - first == len(layers):
                    count = self.transition.weight([state for state, _, _ in rounds[-1]])
                    self._guard.before_listing(t, count, is_exact=self.positions.exact)
                    layers.append(
                        ListedRound([new for new in rounds[-1] if new not in self._values[t]], [], [], [], [])
                    )
                    rounds.append([])
                layer, places = layers[-1], {child: place for place, child in enumerate(rounds[-1])}
                for start in range(len(layer.turns), len(layer.positions), size):
                    turns = []
                    for position in layer.positions[start : start + size]:
                        self._guard.check()
                        try:
                            layer.turns.append(self.positions.turns(position))
                        except BadMixError as error:
                            raise (error if first else error.after(self._trace(layers))) from None
                        turns += [(position, turn) for turn in layer.turns[-1]]
                    children, paid, lotteries, _ = self.positions.successors(t, turns)
                    rounds[-1] += [child for child in dict.fromkeys(children) if child not in places]
                    layer.children.extend([places.setdefault(child, len(places)) for child in children])
                    layer.paid.extend(paid)
                    layer.lotteries.extend(lotteries)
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
                moves = sum(len(turn.moves) for turns in layer.turns[:done] for turn in turns)
                child_values = map(following.__getitem__, layer.children[moves:])
                entries = self.transition.entries(layer.paid[moves:], layer.lotteries, child_values)
                for position, turns in zip(layer.positions[done:], layer.turns[done:], strict=True):
                    self._guard.check()
                    value = self.value(turns, entries) if turns else self.positions.final(position)
                    if value.denominator.bit_length() > longest:
                        units = (value.numerator << _ROUNDING_BITS) // value.denominator
                        value, self.rounded = mpq(units, 1 << _ROUNDING_BITS), True
                    known[position] = value
                    listing.offer(self.rounded)
                del rounds[-1], layers[-1]

    def _final(self, position: Position) -> Rational:
        if position not in (known := self._values[self.horizon]):
            self._guard.check()
            known[position] = self.positions.final(position)
        return known[position]

    def _trace(self, layers: list[ListedRound]) -> History:
        """A history that leads to the position that is being listed."""
        history: list[Move] = []
        target = len(layers[-1].turns)
        for layer in reversed(layers[:-1]):
            moves = (
                (k, move) for k, turns in enumerate(layer.turns) for turn in turns for move in turn.moves
            )
            target, move = next(islice(moves, layer.children.index(target), None))
            history.append(move)
        return self.game.rules.history(reversed(history))
