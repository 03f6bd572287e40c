"""Whatever was given as a strategy, as a machine."""

import reprlib
from typing import cast

from minimaxcal.core.errors import InputError
from minimaxcal.games.repeated import RepeatedGame, require_repeated
from minimaxcal.games.transition import DynamicGame
from minimaxcal.players.bias_rules import BiasRule, BiasRuleMachine
from minimaxcal.players.machine import Machine
from minimaxcal.players.markov_strategies import markov_machine
from minimaxcal.players.off_the_grid import OffTheGrid
from minimaxcal.players.sides import Player, machine_of
from minimaxcal.players.user_strategies import HistoryMachine, Role, StateMachine, UserMachine


def as_machine(game: DynamicGame, strategy: object, role: Role) -> Machine:
    """The machine behind a strategy of ours, a `StateMachine`, a `BiasRule` or a function of the history."""
    owner = getattr(strategy, "__self__", None)
    if isinstance(owner, Player) and strategy == owner.vector:
        strategy = owner
    if isinstance(strategy, Player) and strategy.role != role:
        raise InputError(f"{strategy!r} was given as the {role}. Check the order of the arguments.")
    if not isinstance(game, RepeatedGame):
        # A strategy that was made for another Markov game is a function like any other.
        is_own = isinstance(strategy, Player) and strategy.game == game
        return machine_of(cast(Player, strategy)) if is_own else markov_machine(game.rules, strategy, role)
    if isinstance(strategy, Player):
        return _fitted(game, strategy)
    if isinstance(strategy, BiasRule):
        return BiasRuleMachine(game, strategy, role)
    if isinstance(strategy, StateMachine) and strategy.vectorized:
        from minimaxcal.players.vectorized_machines import VectorizedMachine

        return VectorizedMachine(require_repeated(game, "A vectorized StateMachine"), strategy, role)
    if isinstance(strategy, StateMachine):
        return UserMachine(game, strategy, role)
    if callable(strategy):
        return HistoryMachine(game, strategy, role)
    raise InputError(
        f"The {role} must be a function of the history, a StateMachine or a strategy's name, "
        f"not {reprlib.repr(strategy)}."
    )


def _fitted(game: RepeatedGame, player: Player) -> Machine:
    own, machine = player.game.rules, machine_of(player)
    if own.shows_state:
        raise InputError(f"{player!r} was made for another game. Make it for {game!r}.")
    if own.contexts != game.rules.contexts:
        raise InputError(f"{player!r} was made for a game with other contexts. Make it for {game!r}.")
    if own.horizon >= game.horizon or machine.anytime:
        if all(getattr(own, name) == getattr(game.rules, name) for name in ("shape", "grid", "any_forecast")):
            return machine
        if game.rules.any_forecast and own.grid and player.role == "forecaster":
            return OffTheGrid(machine, own.grid)
    raise InputError(f"{player!r} was made for another grid or a shorter game. Make it for {game!r}.")
