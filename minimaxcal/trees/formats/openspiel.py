"""OpenSpiel's games as trees. Whoever holds one has loaded the library, so it is never imported here."""

import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import read_number, simple_fraction
from minimaxcal.trees.builder import SMALLER_GAME, TreeBuilder, two_players
from minimaxcal.trees.nodes import CHANCE, MAX_NODES, InformationSet, Nodes, set_name
from minimaxcal.trees.tree import Tree

# A state, and the action that player 1 has chosen there if both players move at once.
_Position = tuple[Any, int | None]

_SAMPLED_POSITIONS = 500
# An estimate refuses a game only if it is past the limit by this factor. Building the tree decides the rest.
_ESTIMATE_MARGIN = 1.5
# A computed payoff is taken to be off by at most this share of the largest: some hundreds of roundings.
_ROUNDING_SHARE = 1e-13


def is_openspiel_game(game: object) -> bool:
    return "pyspiel" in sys.modules and isinstance(game, sys.modules["pyspiel"].Game)


def from_openspiel(game: Any, budget: Budget) -> Tree:
    job = f"The tree of {game}"
    try:
        players = two_players([f"Player {number}" for number in range(1, game.num_players() + 1)])
        _require_solvable(game.get_type())
        _require_small(game, budget, job)
        with progress.task("Building the tree", None):
            return Tree(str(game), players, "", _nodes(game, TreeBuilder(budget, job)))
    except sys.modules["pyspiel"].SpielError as error:
        raise InputError(f"OpenSpiel cannot list the states of {game}: {error}") from None


def replayed(game: Any, path: Sequence[int]) -> tuple[Any, list[int]]:
    """The state and the legal actions after these moves, each given by its place among the legal ones."""
    position: _Position = game.new_initial_state(), None
    for place in path:
        position = _child(position, _actions(position)[place])
    return position[0], _actions(position)


def _require_solvable(kind: Any) -> None:
    if kind.utility.name not in ("ZERO_SUM", "CONSTANT_SUM"):
        raise InputError(
            f"{kind.short_name} is general-sum. Only zero-sum and constant-sum games have a value."
        )
    if kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        raise InputError(
            f"{kind.short_name} samples its chance moves, so it has no tree. Use a game that lists them."
        )
    if kind.information.name == "IMPERFECT_INFORMATION" and not kind.provides_information_state_string:
        raise InputError(
            f"{kind.short_name} hides information but gives no information-state strings, so what its "
            "players know is unknown. Use a game that gives them."
        )


def _require_small(game: Any, budget: Budget, job: str) -> None:
    """Estimate the nodes level by level, from how many children a random sample of each level has."""
    generator = random.Random(0)
    sample: list[_Position] = [(game.new_initial_state(), None)]
    level = total = 1.0
    while sample:
        budget.check(job, SMALLER_GAME)
        moves = [(position, action) for position in sample for action in _actions(position)]
        level *= len(moves) / len(sample)
        if (total := total + level) > _ESTIMATE_MARGIN * MAX_NODES:
            raise TooLargeError(
                f"{job} has an estimated {count_text(total)} nodes or more, and the limit is {MAX_NODES:,}. "
                "Choose smaller parameters, or another game."
            )
        sample = [_child(*move) for move in generator.sample(moves, min(len(moves), _SAMPLED_POSITIONS))]


def _mover(position: _Position) -> int:
    """OpenSpiel's number of the player, from 0. Chance and the end of the game are negative."""
    state, chosen = position
    return int(chosen is not None) if state.is_simultaneous_node() else int(state.current_player())


def _actions(position: _Position) -> list[int]:
    state, mover = position[0], _mover(position)
    if mover < 0:
        return [action for action, _ in state.chance_outcomes()] if state.is_chance_node() else []
    # When both move at once, a player with no action passes.
    return state.legal_actions(mover) or [sys.modules["pyspiel"].INVALID_ACTION]


def _child(position: _Position, action: int) -> _Position:
    state, chosen = position
    if not state.is_simultaneous_node():
        return state.child(action), None
    if chosen is None:
        return state, action
    following = state.clone()
    following.apply_actions([chosen, action])
    return following, None


def _nodes(game: Any, builder: TreeBuilder) -> Nodes:
    sets = _OpenSpielSets(game.get_type(), builder)
    pending: list[Iterator[_Position]] = [iter([(game.new_initial_state(), None)])]
    returns: set[float] = set()
    while pending:
        if (position := next(pending[-1], None)) is None:
            pending.pop()
        elif position[0].is_terminal():
            builder.add_leaf(*_payoffs(*(pair := position[0].returns())))
            returns.update(pair)
        else:
            actions = _actions(position)
            builder.add_move(sets.at(position, actions))
            pending.append(map(partial(_child, position), actions))
    nodes = builder.build()
    is_rounded = sets.has_rounded_chances or any(map(_is_rounded, returns))
    return _allowing_for_rounding(nodes, max(map(abs, returns))) if is_rounded else nodes


class _OpenSpielSets:
    def __init__(self, kind: Any, builder: TreeBuilder) -> None:
        self._builder = builder
        self._has_strings = kind.provides_information_state_string
        self._sees_all = kind.information.name != "IMPERFECT_INFORMATION"
        self._known: list[dict[object, tuple[InformationSet, list[int]]]] = [{}, {}, {}]
        self.has_rounded_chances = False

    def at(self, position: _Position, actions: list[int]) -> InformationSet:
        state, mover = position[0], _mover(position)
        key: object
        if mover < 0:
            player, label, chances = CHANCE, "", [chance for _, chance in state.chance_outcomes()]
            key = (*chances, *_names(state, mover, actions))
        else:
            player, chances = mover + 1, []
            label = state.information_state_string(mover) if self._has_strings else state.history_str()
            # Where all is seen, a string may describe the board alone, and forget how play got there.
            key = state.history_str() if self._sees_all else label
        known = self._known[player]
        if key not in known:
            given = self._builder.distribution([_fraction_meant(chance) for chance in chances])
            self.has_rounded_chances |= any(map(_is_rounded, chances))
            names = _names(state, mover, actions)
            known[key] = InformationSet(player, len(known) + 1, label, names, given), actions
        found, first_actions = known[key]
        if player != CHANCE and actions != first_actions:
            raise InputError(
                f"The legal actions differ within {set_name(found)}, so the player knows more than its "
                "information-state string says. Use a game whose strings tell such states apart."
            )
        return found


def _names(state: Any, mover: int, actions: list[int]) -> tuple[str, ...]:
    return tuple(state.action_to_string(mover, action) if action >= 0 else "pass" for action in actions)


@lru_cache(maxsize=4096)
def _payoffs(first: float, second: float) -> tuple[Any, Any]:
    """Player 1's payoff, and the total of both."""
    payoff = mpq(_fraction_meant(first))
    return payoff, payoff + mpq(_fraction_meant(second))


@lru_cache(maxsize=4096)
def _fraction_meant(number: float) -> Fraction:
    return read_number(number, "A payoff or a probability")


@lru_cache(maxsize=4096)
def _is_rounded(number: float) -> bool:
    """Whether OpenSpiel's arithmetic has left a float that stands for no simple fraction."""
    return simple_fraction(number) is None


def _allowing_for_rounding(nodes: Nodes, largest: float) -> Nodes:
    """The value moves by no more than the payoffs do, so their rounding is a margin on the bounds."""
    margin = mpq(_ROUNDING_SHARE * largest)
    note = (
        "OpenSpiel gave floats that stand for no simple fraction, so no value is called exact. The bounds "
        f"hold for any payoffs within {float(margin):.1e} of those floats."
    )
    return replace(nodes, margin=nodes.margin + margin, notes=(*nodes.notes, note), exact=False)
