"""A move of both players, and one player's mix of its actions."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

from minimaxcal.core.rationals import Rational

# The learner's action and then the adversary's, as indices. In a game with contexts, the context's follows.
Move = tuple[int, ...]
# Exact probabilities over one player's actions, with a total of exactly 1.
Mix = Sequence[Rational]


class FloatMix(tuple[Rational, ...]):
    """A mix that stands for probabilities that were given in floats."""

    __slots__ = ()


class FloatRows(NamedTuple):
    """Some mixes, in floats. `exact` is False if a strategy gave any of them in floats."""

    rows: Any
    exact: bool


def float_rows(mixes: Iterable[Mix]) -> FloatRows:
    listed = list(mixes)
    exact = not any(isinstance(mix, FloatMix) for mix in listed)
    return FloatRows([list(map(float, mix)) for mix in listed], exact)


def pure_mix(action: int, actions: int) -> Mix:
    return tuple(int(other == action) for other in range(actions))


class NamedMix(tuple[Rational, ...]):
    """Where the actions are too many to list: the probabilities of `actions`, which are all above 0."""

    actions: tuple[int, ...]


class _NamedFloatMix(NamedMix, FloatMix):
    pass


def named_mix(actions: Iterable[int], mix: Mix, *, exact: bool) -> NamedMix:
    named = (NamedMix if exact else _NamedFloatMix)(filter(None, mix))
    named.actions = tuple(compress(actions, mix))
    return named


def support(mix: Mix) -> tuple[int, ...]:
    """The actions that it plays."""
    return mix.actions if isinstance(mix, NamedMix) else tuple(compress(range(len(mix)), mix))


def played(mix: Mix) -> list[tuple[int, Rational]]:
    """Each action that it plays, with its probability."""
    return list(zip(support(mix), filter(None, mix), strict=True))
