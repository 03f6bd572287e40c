"""What a Markov game's functions return: states, lotteries and amounts, and how each is checked."""

import reprlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatMix, Mix
from minimaxcal.core.rationals import Rational, nearest_float, read_number
from minimaxcal.core.users_code import is_hashable

# A game with no horizon is refused once a line of play is this long.
MOST_ROUNDS = 200_000
_REMEMBERED = 2**15
# Floats such as 1 - 0.9 miss the fraction that is meant by far less than this.
_FLOAT_SLACK = 1e-12


@dataclass(frozen=True, eq=False)
class Lottery:
    """A next state that chance picks. `advance` of a `MarkovGame` may return one.

    Parameters
    ----------
    pairs : iterable of (probability, state)
        The probabilities total 1, and are read as in `Grid`. A state may be repeated.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.Lottery([("1/3", "wet"), ("2/3", "dry")])
    Lottery(pairs=(('1/3', 'wet'), ('2/3', 'dry')))
    """

    pairs: Any

    def __post_init__(self) -> None:
        if isinstance(self.pairs, Iterable):
            object.__setattr__(self, "pairs", tuple(self.pairs))


def read_lottery(lottery: Lottery) -> tuple[Mix, list[Hashable]]:
    """Its chances that are not 0, and their states. Chances that had to be rescaled are a `FloatMix`."""
    try:
        given, drawn = zip(*lottery.pairs, strict=True)
        chances = _read_chances(*given)
    except (TypeError, ValueError) as fault:
        if isinstance(fault, InputError):
            raise
        raise InputError(
            f"A Lottery takes pairs of a probability and a state, not {shown(lottery.pairs)}."
        ) from None
    states = [require_state(state, "A lottery's state") for state in drawn]
    if all(chances):
        return chances, states
    return type(chances)(filter(None, chances)), list(compress(states, chances))


@lru_cache(_REMEMBERED, typed=True)
def _read_chances(*given: Any) -> tuple[Rational, ...]:
    chances = tuple(read_amount(chance, "A lottery's probability") for chance in given)
    if min(chances) < 0:
        raise InputError(f"A lottery has the negative probability {nearest_float(min(chances)):g}.")
    if (total := sum(chances)) == 1:
        return chances
    if abs(total - 1) > _FLOAT_SLACK or not any(isinstance(chance, float) for chance in given):
        raise InputError(f"A lottery's probabilities total {nearest_float(total)!r}, not 1.")
    return FloatMix(chance / total for chance in chances)


def read_amount(given: Any, what: str) -> Rational:
    if type(given) in (int, Fraction, mpq):
        return mpq(given)
    return _read_other(given, what) if is_hashable(given) else read_number(given, what)


@lru_cache(_REMEMBERED, typed=True)
def _read_other(given: Any, what: str) -> Rational:
    return mpq(read_number(given, what))


def require_state(state: Any, what: str) -> Hashable:
    if isinstance(state, Lottery):
        raise InputError(f"{what} cannot be a Lottery. Only advance returns one, and its pairs hold states.")
    if not is_hashable(state):
        raise InputError(f"{what}, {shown(state)}, is not hashable. Use tuples in place of lists.")
    return state  # type: ignore[no-any-return]


def shown(value: object) -> str:
    """For a message."""
    short = reprlib.Repr()
    short.maxtuple = short.maxlist = 24
    short.maxstring = short.maxother = 100
    try:
        return short.repr(value)
    except ValueError:  # Python prints no integer of over 4,300 digits
        return f"<a very long {type(value).__name__}>"
