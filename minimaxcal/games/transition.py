"""The contract between games and solvers: which moves a state has, where they lead, and what they cost."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from operator import add, mul
from typing import Any, NamedTuple, Self, TypeVar

from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Move
from minimaxcal.core.rationals import Rational
from minimaxcal.games.traits import Traits

# Each round's moves as users write them, after its context if the game has any.
History = tuple[tuple[Any, ...], ...]
# The shape of a state in which the game has ended before its horizon.
ENDED = (0, 0)

_Game = TypeVar("_Game", bound="DynamicGame")


class Successors(NamedTuple):
    """Where some moves lead, and what each pays in its round.

    Without `lotteries`, each move has one of the `states`. With them, it has one for each of its chances.
    """

    states: list[Any]
    paid: list[Rational]
    lotteries: Sequence[Sequence[Rational]] = ()
    # False if some chance stands for a float.
    exact: bool = True

    def by_move(self) -> Iterator[tuple[Rational, list[tuple[Rational, Any]]]]:
        """What each move pays, and its pairs of a chance and a state."""
        states, lotteries = iter(self.states), self.lotteries or [(1,)] * len(self.paid)
        return zip(self.paid, (list(zip(own, states, strict=False)) for own in lotteries), strict=True)


class Transition(ABC):
    """For up to `horizon` rounds, a learner picks `x` while an adversary picks `y`, and the state moves on.

    The *total* is what the moves and the final state pay. The learner pays `payment(total)`.
    """

    horizon: int
    start: Any
    # The game's size for a message, such as "N = 3, T = 27".
    label: str
    # The contexts' names, if there are any, and their probabilities; None if the adversary picks them.
    contexts: tuple[Hashable, ...] = ()
    chances: tuple[Fraction, ...] | None = None
    # True if each round's context is the state itself.
    shows_state = False
    # True if the learner may name any number in [0, 1], so that its actions cannot be listed.
    any_forecast = False
    # What the next round's payments count for. A game with a discount gives every move a lottery.
    discount: Rational = 1

    @abstractmethod
    def shape_at(self, state: Any) -> tuple[int, int]:
        """How many actions the learner and the adversary have, or `ENDED`."""

    @abstractmethod
    def successors(
        self, t: int, states: Sequence[Any], moves: Sequence[Move], *, renaming: bool = True
    ) -> Successors:
        """After `t` rounds, of each state's own move. `renaming` allows a symmetric state in its place."""

    @abstractmethod
    def final(self, state: Any) -> tuple[Rational, bool]:
        """What is paid if play ends here, and whether that is exact: False if it stands for a float."""

    def actions_at(self, state: Any) -> tuple[Sequence[Any], ...]:
        """The learner's actions and the adversary's, as users write them."""
        return tuple(map(range, self.shape_at(state)))

    def history(self, moves: Iterable[Move]) -> History:
        return tuple(moves)

    @property
    def divisor(self) -> int:
        return 1

    @property
    def running_sum(self) -> Any:
        """These rules as a `Rules`, if each move adds a fixed vector to the state. Otherwise None."""
        return None

    def tabulated(self) -> Any:
        """Every state and move, as a `MarkovTable`. None for a running sum, whose steps say it all."""
        return None

    def standing_for(self, t: int, state: Any) -> tuple[Any, Rational]:
        """The state that stands here for one of the game's own, and what is paid for the difference."""
        return state, 0

    def weight(self, states: Sequence[Any]) -> int:
        """How many of the game's own states these hold."""
        return len(states)

    def payment(self, total: Any) -> Any:
        """What is paid for a total, which is a fraction, a float or an array."""
        return total / self.divisor

    def entries(
        self, paid: Iterable[Rational], lotteries: Sequence[Sequence[Rational]], values: Iterator[Rational]
    ) -> Iterator[Rational]:
        """Each move's payment plus the expected value of its successors, whose `values` come in order."""
        if not lotteries:
            return map(add, paid, values)
        return map(add, paid, (self.discount * sum(map(mul, chances, values)) for chances in lotteries))


class DynamicGame:
    """Any game that is played in rounds. Solvers read it through `rules`, which is not a public name."""

    adversary: str
    rules: Transition

    def _afresh(self) -> Self:
        return self

    def _traits(self) -> Traits:
        return Traits(adversary=self.adversary, divisor=self.rules.divisor)

    def _definition(self) -> object:
        """See `Described`. Without one, a sweep solves this game's saved rows again."""
        return None


class Derived(Transition):
    """Has the rounds and the contexts of another transition, and states of its own."""

    def __init__(self, source: Transition, start: Any) -> None:
        self.start, self.horizon, self.label = start, source.horizon, source.label
        self.contexts, self.chances = source.contexts, source.chances
        self._shape, self._divisor = source.shape_at(source.start), source.divisor

    def shape_at(self, state: Any) -> tuple[int, int]:
        return self._shape

    @property
    def divisor(self) -> int:
        return self._divisor


def afresh(game: _Game) -> _Game:
    """The game for one call, with nothing that an earlier call has found out about it."""
    return game._afresh()


def require_dynamic(game: object, purpose: str) -> DynamicGame:
    if not isinstance(game, DynamicGame):
        raise InputError(
            f"{purpose} takes a CalibrationGame, a VectorGame or a MarkovGame, not {type(game).__name__}."
        )
    return afresh(game)
