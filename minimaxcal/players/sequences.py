"""An oblivious adversary as a distribution over whole sequences."""

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError, OutOfReachError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import Rational, to_fraction
from minimaxcal.games.repeated import Rules
from minimaxcal.players.machine import Machine

MAX_SEQUENCES = 2**20

_JOB = "Listing the adversary's sequences"
_REMEDY = "Call the adversary with a history instead, or choose fewer rounds."

# The rounds so far, their probability, and every state that the forecasts could have left the adversary in.
_Prefix = tuple[tuple[Any, ...], Rational, set[Hashable]]


def sequence_distribution(rules: Rules, adversary: Machine) -> dict[Any, Fraction]:
    """The sequences of positive probability, in order. `Adversary.distribution` says how they are written."""
    prefixes: list[_Prefix] = [((), mpq(1), {adversary.start})]
    for left in reversed(range(rules.horizon)):
        longer: list[_Prefix] = []
        for prefix in prefixes:
            longer += _extended(rules, adversary, prefix, left)
            if len(longer) > MAX_SEQUENCES:
                raise OutOfReachError(f"This adversary has more than {MAX_SEQUENCES:,} sequences. {_REMEDY}")
        prefixes = longer
    as_text = not rules.contexts and rules.shape[1] <= 10
    return {"".join(map(str, past)) if as_text else past: to_fraction(reach) for past, reach, _ in prefixes}


def _extended(rules: Rules, adversary: Machine, prefix: _Prefix, left: int) -> Iterator[_Prefix]:
    past, reach, states = prefix
    actions = range(rules.shape[0] if adversary.sees_learner else 1) if left else ()
    chances = (rules.chances or _agreed(adversary.context_mix, states)) if rules.contexts else (1,)
    for c, chance in enumerate(chances):
        if not chance:
            continue
        shown = {adversary.shown(state, c) for state in states} if rules.contexts else states
        for y, probability in enumerate(_agreed(adversary.mix, shown)):
            if probability:
                following = {adversary.advance(state, x, y) for state in shown for x in actions}
                played = (rules.contexts[c], y) if rules.contexts else y
                yield (*past, played), reach * chance * probability, following


def _agreed(mix: Callable[[Any], Mix], states: set[Hashable]) -> Mix:
    mixes = set()
    for state in states:
        check_budget(_JOB, _REMEDY)
        mixes.add(tuple(mix(state)))
    if len(mixes) > 1:
        raise InputError(
            "This adversary reacts to the forecasts, so it is no distribution over sequences. "
            "Solve the game with adversary='oblivious' for one that is."
        )
    return mixes.pop()
