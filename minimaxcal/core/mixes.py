"""A move of both players, and one player's mix of its actions."""

from collections.abc import Sequence

from minimaxcal.core.rationals import Rational

# The learner's action and then the adversary's, as indices. In a game with contexts, the context's follows.
Move = tuple[int, ...]
# Exact probabilities over one player's actions, with a total of exactly 1.
Mix = Sequence[Rational]


class FloatMix(tuple[Rational, ...]):
    """A mix that stands for probabilities that were given in floats."""


def pure_mix(action: int, actions: int) -> Mix:
    return tuple(int(other == action) for other in range(actions))
