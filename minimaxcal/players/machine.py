"""The strategy protocol that every solver works with."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatRows, Mix, Move, float_rows
from minimaxcal.core.rationals import Rational


class Picklable:
    """Pickles without its cached properties, which may hold closures and are rebuilt on first use."""

    def __getstate__(self) -> dict[str, Any]:
        kind = type(self)
        return {
            k: v for k, v in vars(self).items() if not isinstance(getattr(kind, k, None), cached_property)
        }


class Machine(Picklable, ABC):
    """Either player's strategy as a state machine. Equal states merge, which makes worst cases cheap.

    A round is `mix` and then `advance`. In a game with contexts it opens with `context_mix`, if the adversary
    picks them, and then `shown`, whose state is the one that `mix` and `advance` take.
    """

    start: Hashable = None

    # True if its author expects a fraction, wherever the exact pass can give one within about a minute.
    expects_fraction: bool = False
    # False if the state is known to depend on the adversary's actions alone.
    sees_learner: bool = True
    # True if different sequences of outcomes (nearly) never share a state, so that states double each round.
    remembers_outcomes: bool = False
    # True if it is meant to play past the game's horizon; otherwise live play restarts it in blocks.
    anytime: bool = False
    # True if a mix takes little and even time, so that the work on it can be counted in place of timed.
    is_predictable: bool = False
    # About how long one state's mix and moves take. It is declared, so plans are the same everywhere.
    state_seconds: float = 1e-5
    # A learner's proven bound on its expected payment against every adversary, in the game it was made for.
    guarantee: Fraction | None = None

    @abstractmethod
    def mix(self, state: Any) -> Mix:
        """The probabilities of this player's actions."""

    @abstractmethod
    def advance(self, state: Any, x: int, y: int) -> Hashable:
        """The state after the learner has played `x` and the adversary `y`."""

    def context_mix(self, state: Any) -> Mix:
        """An adversary's probabilities of the contexts, where it picks them."""
        raise InputError(
            "This adversary does not pick contexts, and the game has no chances for them. Give the game "
            "`chances`, or an adversary that returns the contexts' probabilities when its context is None."
        )

    def shown(self, state: Any, context: int) -> Hashable:
        """The state once this round's context is known. A strategy that ignores contexts keeps its own."""
        return state  # type: ignore[no-any-return]

    def value(self, state: Any, sums: tuple[int, ...]) -> Rational | None:
        """For a strategy that a pass made: T times the expected payment from here, the past included.

        `state` is one between rounds, and `sums` is the game's own. The figure is as precise as the pass.
        """
        return None

    def prepare(self, states: Sequence[Any]) -> None:
        """It is about to be asked about these states, which all stand before the same round."""

    def array_form(self) -> Any:
        """An `ArrayForm` that plays as this machine does, if that beats asking it state by state."""
        return self.bias_form()

    def bias_form(self) -> Any:
        """A `BiasForm`, if this is a forecaster whose mix depends only on the biases and the round."""
        return None

    def float_mixes(self, states: Sequence[Any]) -> FloatRows:
        """A row for each state: its mix, in which each probability has had at most N + 2 roundings."""
        return float_rows(map(self.mix, states))

    def after(self, state: Any, move: Move) -> Hashable:
        """The state after a whole round."""
        x, y, *context = move
        return self.advance(self.shown(state, *context) if context else state, x, y)

    def with_guarantee(self, bound: Fraction | None) -> Self:
        """A copy that plays as this machine does, and whose guarantee is `bound`."""
        twin = copy.copy(self)
        twin.guarantee = bound
        return twin

    def after_rounds(self, t: int) -> Hashable:
        """In a game that shows its state: this machine's, if the number of rounds played settles it."""
        if t:
            raise InputError(
                "This strategy depends on the history, and not only on the state and the round. "
                "Call its vector(history, state)."
            )
        return self.start

    def replay(self, moves: Iterable[Move]) -> Hashable:
        state = self.start
        for move in moves:
            state = self.after(state, move)
        return state
