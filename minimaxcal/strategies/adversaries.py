"""Adversaries that need no solver."""

import reprlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from fractions import Fraction
from operator import sub
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatMix, Mix, played, pure_mix
from minimaxcal.core.rationals import Rational, read_number
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.repeated import RepeatedGame, Rules
from minimaxcal.players.any_strategy import as_machine
from minimaxcal.players.machine import Machine
from minimaxcal.players.user_strategies import StateMachine, read_mix
from minimaxcal.strategies.wrappers import Shadow

_FLOAT_SLACK = 1e-9


class Repeating(Machine):
    """Plays the given mixes in turn, whatever happens, and starts again when they run out."""

    anytime = True
    sees_learner = False
    start = 0

    def __init__(self, mixes: Sequence[Mix], context_mixes: Sequence[Mix] = ()) -> None:
        self.mixes, self._context_mixes = mixes, context_mixes

    def mix(self, state: Any) -> Mix:
        return self.mixes[int(state)]

    def context_mix(self, state: Any) -> Mix:
        return self._context_mixes[int(state)] if self._context_mixes else super().context_mix(state)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return (int(state) + 1) % len(self.mixes)


class Coin(Repeating):
    """Draws each action afresh from one distribution. If it picks among contexts, it does so uniformly."""

    def __init__(self, probabilities: Mix, contexts: int = 0) -> None:
        super().__init__([probabilities], [_uniform(contexts)] if contexts else ())


class FixedSequence(Repeating):
    """Each entry is a round's outcome. In a calibration game it may be the probability of outcome 1.

    Where the adversary picks contexts, an entry may be a (context, outcome) pair. If not, all are as likely.
    """

    def __init__(self, game: RepeatedGame, outcomes: object) -> None:
        rules = game.rules
        if not (entries := _entries(rules, outcomes)):
            raise InputError(
                f"The sequence adversary needs outcomes such as [1, 1, 0] or '110', or probabilities such as "
                f"[0.2, '1/3'], not {reprlib.repr(outcomes)}."
            )
        certain = [pure_mix(y, rules.shape[1]) for y in range(rules.shape[1])]

        def mix(entry: Any) -> Mix:
            if not rules.is_calibration or (getattr(entry, "ndim", 0) == 0 and entry in (0, 1)):
                return certain[rules.outcome(entry)]
            return _chances(entry, "Each entry of a sequence (an outcome, 0 or 1, or its probability)")

        count, context_mixes = len(rules.contexts), []
        for t, entry in enumerate(entries if count else ()):
            if not (isinstance(entry, tuple | list) and len(entry) == 2):
                context_mixes.append(_uniform(count))
            elif rules.chances:
                raise InputError(
                    "In this game chance picks the contexts. Give the sequence's outcomes alone."
                )
            else:
                context_mixes.append(pure_mix(rules.context(entry[0]), count))
                entries[t] = entry[1]
        super().__init__(list(map(mix, entries)), context_mixes)


class SequenceDistribution(Machine):
    """Draws a whole sequence before the game. Its state is the node of the past, in the tree of prefixes.

    A sequence lists outcomes or, in a game with contexts, (context, outcome) pairs. A path in the tree has a
    step for each context and each outcome. After a past of probability 0, the state is None.
    """

    sees_learner = False
    start = 0

    def __init__(self, game: RepeatedGame, distribution: Mapping[Any, Any]) -> None:
        self._rules = game.rules
        try:
            chances = read_mix(list(distribution.values()) or [0], len(distribution) or 1)
        except InputError as fault:
            reason = str(fault).rstrip(".")
            raise InputError(f"The probabilities of the sequences are not valid: {reason}.") from None
        self._has_floats = isinstance(chances, FloatMix)
        self._children: dict[tuple[int | None, int], int] = {}
        self._reach: dict[int | None, Rational] = defaultdict(int)
        before_contexts: set[int] = set()
        for given, chance in zip(distribution, chances, strict=True):
            check_budget("Reading the distribution")
            node, path = 0, self._path(given)
            for depth, choice in enumerate(path if chance else ()):
                if game.rules.chances and depth % 2 == 0:
                    before_contexts.add(node)
                node = self._children.setdefault((node, choice), len(self._children) + 1)
                self._reach[node] += chance
        for node in before_contexts:
            gaps = map(sub, self.context_mix(node), game.rules.chances or ())
            if max(map(abs, gaps)) > _FLOAT_SLACK * self._has_floats:
                raise InputError(
                    "In this game chance picks the contexts, and the distribution does not follow the game's "
                    "chances. After every past, give each context its chance."
                )

    def _path(self, given: Any) -> list[int]:
        rules = self._rules
        if not (rounds := _entries(rules, given)):
            raise InputError(
                f"{reprlib.repr(given)} is not a sequence of outcomes. Write '110' or (1, 1, 0)."
            )
        if len(rounds) != rules.horizon:
            raise InputError(
                f"The sequence {reprlib.repr(given)} has length {len(rounds):,}, and the game has "
                f"{rules.horizon:,} rounds. Give each sequence an outcome for every round."
            )
        if not rules.contexts:
            return list(map(rules.outcome, rounds))
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in rounds):
            raise InputError(
                f"This game has contexts, so a sequence is a tuple of (context, outcome) pairs, "
                f"not {reprlib.repr(given)}."
            )
        return [choice for context, y in rounds for choice in (rules.context(context), rules.outcome(y))]

    def _shares(self, state: int | None, choices: int) -> Mix:
        reach = [self._reach.get(self._children.get((state, choice)), 0) for choice in range(choices)]
        mix = [share / total for share in reach] if (total := sum(reach)) else pure_mix(0, choices)
        return FloatMix(mix) if self._has_floats else mix

    def mix(self, state: Any) -> Mix:
        return self._shares(state, self._rules.shape[1])

    def context_mix(self, state: Any) -> Mix:
        return self._shares(state, len(self._rules.contexts))

    def shown(self, state: Any, context: int) -> Hashable:
        return self._children.get((state, context))

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self._children.get((state, y))


def _entries(rules: Rules, outcomes: object) -> list[Any]:
    """A sequence's entry for each round; none, if it is no sequence."""
    if isinstance(outcomes, str):
        words = outcomes.replace(",", " ").split()
        # Digits may run together, as in 110, while every outcome is a single one.
        split = rules.shape[1] <= 10 and "".join(words).isdecimal()
        return [int(word) if word.isdecimal() else word for word in ("".join(words) if split else words)]
    listed = not isinstance(outcomes, Mapping | Set) and getattr(outcomes, "ndim", 1) != 0
    return list(outcomes) if listed and isinstance(outcomes, Iterable) else []


def sequence(game: RepeatedGame, *, outcomes: object = None) -> Machine:
    if outcomes is None:
        raise InputError("The sequence needs its outcomes: adversary('sequence', game, outcomes='110').")
    return FixedSequence(game, outcomes)


def coin(game: RepeatedGame, *, p: object = None) -> Machine:
    contexts = len(game.rules.contexts)
    if p is None:
        return Coin(_uniform(game.rules.shape[1]), contexts)
    if isinstance(p, str) or not isinstance(p, Iterable):
        p = _chances(p, "The coin's probability p")[1]
    checked = as_machine(game, StateMachine("coin", lambda *_: p, lambda *_: "coin"), "adversary")
    return Coin(checked.mix(checked.shown("coin", 0) if contexts else "coin"), contexts)


def _uniform(choices: int) -> Mix:
    return [Fraction(1, choices)] * choices


def _chances(p: object, what: str) -> Mix:
    if not 0 <= (chance := read_number(p, what)) <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {chance}.")
    return 1 - chance, chance


class Contrarian(Shadow):
    """Rains when the forecaster's mean forecast for this round is below 1/2."""

    def __init__(self, game: CalibrationGame, forecaster: Machine) -> None:
        super().__init__(forecaster)
        self._contexts, self._forecast = len(game.rules.contexts), game.rules.action

    def mix(self, state: Any) -> Mix:
        mean = sum(chance * mpq(self._forecast(x)) for x, chance in played(self.followed.mix(state)))
        return pure_mix(2 * mean < 1, 2)

    def context_mix(self, state: Any) -> Mix:
        return _uniform(self._contexts)


class LateContrarian(Machine):
    """Knows no forecaster, so it rains in the first round and after each forecast below 1/2."""

    anytime = True
    start = True

    def __init__(self, game: CalibrationGame) -> None:
        self._contexts, self._forecast = len(game.rules.contexts), game.rules.action

    def context_mix(self, state: Any) -> Mix:
        return _uniform(self._contexts)

    def mix(self, state: Any) -> Mix:
        return pure_mix(state, 2)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return bool(2 * self._forecast(x) < 1)
