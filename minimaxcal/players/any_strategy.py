"""Whatever was given as a strategy, as a machine."""

import reprlib

from minimaxcal.core.errors import InputError
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.players.bias_rules import BiasRule, BiasRuleMachine
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Adversary, Forecaster, Player, machine_of
from minimaxcal.players.user_strategies import HistoryMachine, Role, StateMachine, UserMachine


def as_machine(game: RepeatedGame, strategy: object, role: Role) -> Machine:
    """The machine behind a strategy of ours, a `StateMachine`, a `BiasRule` or a function of the history."""
    owner = getattr(strategy, "__self__", None)
    if isinstance(owner, Player) and strategy == owner.vector:
        strategy = owner
    if isinstance(strategy, Player):
        _require_fit(game, strategy, role)
        return machine_of(strategy)
    if isinstance(strategy, BiasRule):
        return BiasRuleMachine(game, strategy, role)
    if isinstance(strategy, StateMachine) and strategy.vectorized:
        from minimaxcal.players.vectorized_machines import VectorizedMachine

        return VectorizedMachine(game, strategy, role)
    if isinstance(strategy, StateMachine):
        return UserMachine(game, strategy, role)
    if callable(strategy):
        return HistoryMachine(game, strategy, role)
    raise InputError(
        f"The {role} must be a function of the history, a StateMachine or a strategy's name, "
        f"not {reprlib.repr(strategy)}."
    )


def _require_fit(game: RepeatedGame, player: Player, role: Role) -> None:
    if not isinstance(player, Forecaster if role == "forecaster" else Adversary):
        raise InputError(f"{player!r} was given as the {role}. Check the order of the arguments.")
    own = player.game
    same_actions = own.rules.shape == game.rules.shape and own.rules.grid == game.rules.grid
    if own.rules.contexts != game.rules.contexts:
        raise InputError(f"{player!r} was made for a game with other contexts. Make it for {game!r}.")
    if not same_actions or (own.horizon < game.horizon and not machine_of(player).anytime):
        raise InputError(f"{player!r} was made for another grid or a shorter game. Make it for {game!r}.")
