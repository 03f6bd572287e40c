"""OpenSpiel's policies, which number their actions and may cover both players, as strategies in a tree."""

import reprlib
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import simple_fraction
from minimaxcal.trees.formats.openspiel import replayed
from minimaxcal.trees.nodes import InformationSet, set_name
from minimaxcal.trees.tree import Tree


def as_tree_strategy(game: Any, tree: Tree, strategy: Any) -> object:
    """A function of an information set, for a policy or its table. Any other strategy stays as it is."""
    if hasattr(strategy, "policy_table"):
        strategy = strategy.policy_table()
    is_table = isinstance(strategy, Mapping) and any(map(_numbers_its_actions, strategy.values()))
    return _PolicyReader(game, tree, strategy) if is_table or is_policy(strategy) else strategy


def is_policy(strategy: object) -> bool:
    return hasattr(strategy, "action_probabilities")


def _numbers_its_actions(mix: Any) -> bool:
    """Whether it is {action: probability} or [(action, probability), ...], as OpenSpiel writes a mix."""
    if isinstance(mix, Mapping):
        return not any(isinstance(action, str) for action in mix)
    return isinstance(mix, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in mix
    )


class _PolicyReader:
    def __init__(self, game: Any, tree: Tree, policy: Any) -> None:
        self._game, self._nodes, self._policy = game, tree.nodes, policy

    def __call__(self, found: InformationSet) -> Any:
        state, actions = replayed(self._game, self._path(found))
        if len(actions) == 1:
            return [1]
        if not isinstance(self._policy, Mapping):
            # Of OpenSpiel's two kinds of policy, the compiled one takes a player in another method.
            ask: Callable[..., Any] = getattr(
                self._policy, "get_state_policy", self._policy.action_probabilities
            )
            given = ask(state, found.player - 1)
        elif (given := self._policy.get(found.label)) is None:
            raise InputError(f"The policy has no probabilities for {set_name(found)}. Add them.")
        if not _numbers_its_actions(given):
            return given
        chances = dict(given)
        if illegal := [action for action, chance in chances.items() if chance and action not in actions]:
            raise InputError(
                f"At {set_name(found)} the policy plays the action {illegal[0]}, and the legal ones are "
                f"{reprlib.repr(actions)}. Give a policy of this game."
            )
        return _as_meant([chances.get(action, 0) for action in actions])

    @cached_property
    def _some_node(self) -> dict[InformationSet, int]:
        nodes = {position: node for node, position in enumerate(self._nodes.sets)}
        return {found: nodes[position] for position, found in enumerate(self._nodes.information)}

    def _path(self, found: InformationSet) -> list[int]:
        path, node = [], self._some_node[found]
        while node:
            path.append(self._nodes.actions[node])
            node = self._nodes.parents[node]
        return path[::-1]


def _as_meant(chances: list[Any]) -> list[Any]:
    """OpenSpiel holds only floats, so its 0.333... is a third if all of the mix is that simple."""
    simple = [
        simple_fraction(float(x)) if isinstance(x, float | int) and 0 <= x <= 1 else None for x in chances
    ]
    return simple if None not in simple and sum(filter(None, simple), Fraction(0)) == 1 else chances
