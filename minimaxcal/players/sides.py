"""Strategies as users hold them: a machine, tied to its game and called with a history."""

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, cast

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix, played
from minimaxcal.core.rationals import read_count, to_fraction
from minimaxcal.games.markov_answers import require_state, shown
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.games.transition import ENDED, DynamicGame, Transition
from minimaxcal.players.machine import Machine
from minimaxcal.players.sequences import sequence_distribution
from minimaxcal.players.user_strategies import Role


class Player:
    """What the forecaster's and the adversary's strategies share."""

    role: Role

    def __init__(self, game: RepeatedGame, machine: Machine, name: str) -> None:
        self.game = game
        self.name = name
        self._machine = machine

    def vector(self, history: Iterable[Sequence[Any]] = (), context: object = None) -> tuple[Fraction, ...]:
        """The exact probabilities of this player's actions after any history, likely or not."""
        state = self._shown(self._replayed(history), context)
        return tuple(map(to_fraction, self._machine.mix(state)))

    def _shown(self, state: Hashable, context: object) -> Hashable:
        rules = self.game.rules
        if context is not None:
            return self._machine.shown(state, rules.context(context))
        if rules.contexts:
            raise InputError(
                "This game has contexts, so give this round's after the history, "
                f"as in strategy([], {rules.contexts[0]!r})."
            )
        return state

    def _replayed(self, history: Iterable[Sequence[Any]]) -> Hashable:
        moves = self.game.rules.moves(history)
        if len(moves) >= self.game.horizon and not self._machine.anytime:
            raise InputError(
                f"The game ends after {self.game.horizon} rounds, and this history has {len(moves)}. "
                "Give a shorter history, or make a game with a longer horizon."
            )
        return self._machine.replay(moves)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} for {self.game.rules.label}>"


class Adversary(Player):
    """An adversary, from `minimaxcal.adversary` or a `Result`.

    Call it with a history for the probability of outcome 1; in a vector game, for a vector.

    In a game with contexts, give the round's context too. Without one, it returns a mapping from each context
    to the probability that it comes next.
    """

    role = "adversary"

    def __call__(self, history: Iterable[Sequence[Any]] = (), context: object = None) -> Any:
        rules = self.game.rules
        if rules.contexts and context is None:
            state = self._replayed(history)
            chances = map(to_fraction, rules.chances or self._machine.context_mix(state))
            return dict(zip(rules.contexts, chances, strict=True))
        vector = self.vector(history, context)
        return vector[1] if rules.is_calibration else vector

    def distribution(
        self, *, max_memory: int | str | None = None, max_seconds: float | None = None
    ) -> dict[Any, Fraction]:
        """The probability of each whole sequence of outcomes that an oblivious adversary may play.

        Returns
        -------
        dict
            `best_response` takes it as an adversary. A sequence is text such as ``"110"``; a tuple, with more
            than ten outcomes; or a tuple of (context, outcome) pairs, in a game with contexts.

        Raises
        ------
        InputError
            If the adversary reacts to the forecasts.
        TooLargeError
            Past 2**20 sequences, or the limits, which are as in `solve`.
        """
        with spending(max_memory, max_seconds):
            return sequence_distribution(self.game.rules, self._machine)


class Forecaster(Player):
    """A forecaster, from `minimaxcal.forecaster` or a `Result`.

    Call it with a history for its probabilities over the grid, or feed it a live stream, on which `predict`
    and `update` take turns. A forecaster that is tuned to the horizon T starts afresh every T rounds. After
    any whole number of such blocks, its expected error under a named measure is at most its worst case in
    one game. In a game with contexts, the call and `predict` take the round's context. With no grid, the
    call returns a mapping from forecasts to probabilities.
    """

    role = "forecaster"

    def __init__(self, game: RepeatedGame, machine: Machine, name: str, *, rng: Any = None) -> None:
        super().__init__(game, machine, name)
        self.reset(rng=rng)

    def __call__(self, history: Iterable[Sequence[Any]] = (), context: object = None) -> Any:
        if not self.game.rules.any_forecast:
            return self.vector(history, context)
        mix = self._machine.mix(self._shown(self._replayed(history), context))
        return {self.game.rules.action(x): to_fraction(p) for x, p in played(mix)}

    @property
    def guarantee(self) -> Fraction | None:
        """A proven bound on the expected error after T rounds, against every adversary, if one is known."""
        return self._machine.guarantee

    def reset(self, *, rng: Any = None) -> None:
        """Begin a new stream. `rng` is a seed or a NumPy generator."""
        self._rng = rng
        self._state = self._machine.start
        self._round = 0
        self._announced: int | None = None
        self._context: object = None

    def predict(self, context: object = None) -> Fraction | int:
        """Draw and return this round's forecast. Asking again before `update` gives the same one."""
        if self._announced is None:
            self._rng, state = generator(self._rng), self._shown(self._state, context)
            self._announced = draw(self._machine.mix(state), self._rng.random())
            self._state, self._context = state, context
        elif context != self._context:
            raise InputError(
                f"This round was predicted in the context {self._context!r}, not {context!r}. "
                "Call update() before the next predict()."
            )
        forecast: Fraction | int = self.game.rules.action(self._announced)
        return forecast

    def update(self, outcome: object) -> None:
        """Learn the outcome of the round that was predicted."""
        if self._announced is None:
            raise InputError("There is no forecast for this outcome. Call predict() before each update().")
        y = self.game.rules.outcome(outcome)
        if (self._round + 1) % self.game.horizon == 0 and not self._machine.anytime:
            self._state = self._machine.start
        else:
            self._state = self._machine.advance(self._state, self._announced, y)
        self._round += 1
        self._announced = None


class MarkovStrategy(Player):
    """Either player's strategy in a `MarkovGame`, from a `Result`.

    Call it with a state and the number of rounds played, for the probability of each of its moves there.
    """

    def __init__(self, game: Any, machine: Machine, name: str, role: Role) -> None:
        super().__init__(game, machine, name)
        self.role = role

    def __call__(self, state: Hashable, t: int) -> tuple[Fraction, ...]:
        return self._mix(
            self._machine.after_rounds(t := read_count(t, "t, the rounds played,", least=0)), state, t
        )

    def vector(self, history: Iterable[Sequence[Any]] = (), context: object = None) -> tuple[Fraction, ...]:
        """The same in the state `context`, after a history of ``(state, x, y)`` triples.

        A best response to a `StateMachine` needs the history, and so does a strategy from the linear program.
        """
        moves = self.game.rules.moves(history)
        return self._mix(self._machine.replay(moves), context, len(moves))

    def _mix(self, summary: Hashable, state: Any, t: int) -> tuple[Fraction, ...]:
        rules: Transition = self.game.rules
        if t >= rules.horizon or rules.shape_at(require_state(state, "The state")) == ENDED:
            raise InputError(
                f"The game has ended in the state {shown(state)} after {t} rounds, so nobody moves."
            )
        return tuple(map(to_fraction, self._machine.mix(self._machine.shown(summary, state))))


def machine_of(player: Player) -> Machine:
    return player._machine


def player(game: DynamicGame, machine: Machine, role: Role, name: str, rng: Any = None) -> Any:
    """A machine in the form in which users call this game's strategies."""
    if game.rules.shows_state:
        return MarkovStrategy(game, machine, name, role)
    own = cast(RepeatedGame, game), machine, name
    return Forecaster(*own, rng=rng) if role == "forecaster" else Adversary(*own)


def bind(
    game: DynamicGame, adversary: Machine, forecaster: Machine, name: str = "optimal"
) -> tuple[Adversary, Forecaster]:
    """A pair of machines as the players of a result."""
    return player(game, adversary, "adversary", name), player(game, forecaster, "forecaster", name)


def generator(rng: Any) -> Any:
    import numpy as np

    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"A seed must be a whole number >= 0 or a NumPy generator, not {rng!r}.") from None


def draw(mix: Mix, uniform: float) -> int:
    """The action that a uniform number in [0, 1) selects; never one of probability 0."""
    for action, probability in played(mix):  # noqa: B007
        uniform -= float(probability)
        if uniform < 0:
            break
    return action
