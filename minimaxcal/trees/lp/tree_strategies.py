"""Strategies in a tree: ours, those that users give, and what they are worth."""

import numbers
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from operator import mul
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.labels import in_order_of, is_series
from minimaxcal.core.mixes import FloatMix, Mix, pure_mix
from minimaxcal.core.rationals import Rational, to_fraction
from minimaxcal.players.bias_rules import BiasRule
from minimaxcal.players.sides import Player
from minimaxcal.players.user_strategies import StateMachine, read_mix
from minimaxcal.result import Result, proven
from minimaxcal.trees.lp.guarantees import earnings, guarantee
from minimaxcal.trees.lp.sequence_form import Decisions, sequence_form
from minimaxcal.trees.nodes import InformationSet, set_name
from minimaxcal.trees.tree import Tree

_FLOATS = "The strategy gave floats. The bounds refer to those floats, and no value is called exact."


class TreeStrategy:
    """A player's strategy in a tree, from `Result.strategies` or `LinearProgram.strategy`.

    Call it with an `InformationSet`, or with that set's number or label. It returns the probabilities of
    the set's actions, as a tuple of Fractions.

    Attributes
    ----------
    notes : tuple of str
        What a reader should know before using it, such as that it may be dominated.
    """

    def __init__(self, tree: Tree, player: int, mixes: Sequence[Mix], notes: tuple[str, ...] = ()) -> None:
        self.notes = notes
        self._sets = _Sets(tree, player)
        self._mixes = mixes

    def __call__(self, information_set: InformationSet | int | str) -> tuple[Fraction, ...]:
        return tuple(map(to_fraction, self._mixes[self._sets.position(information_set)]))

    def __repr__(self) -> str:
        return f"<TreeStrategy of player {self._sets.player} at {len(self._mixes):,} information sets>"


Strategies = tuple[TreeStrategy, TreeStrategy]


def tree_strategies(tree: Tree, mixes: Sequence[Sequence[Mix]], notes: tuple[str, ...] = ()) -> Strategies:
    return TreeStrategy(tree, 1, mixes[0], notes), TreeStrategy(tree, 2, mixes[1], notes)


class _Sets:
    """A player's information sets, each found by itself, its number or its label."""

    def __init__(self, tree: Tree, player: int) -> None:
        self.player, self.listed = player, tree.information_sets(player)
        self._positions: dict[object, list[int]] = defaultdict(list)
        for position, found in enumerate(self.listed):
            for key in (found, found.number, found.label):
                self._positions[key].append(position)

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def position(self, key: object) -> int:
        is_key = isinstance(key, InformationSet | numbers.Integral | str)
        positions = self._positions.get(key, []) if is_key else []
        if len(positions) == 1:
            return positions[0]
        if isinstance(key, InformationSet):
            raise InputError(
                f"Player {self.player} has no information sets that match {set_name(key)}: "
                "this strategy was made for another tree or player."
            )
        raise InputError(
            f"Player {self.player} has {len(positions) or 'no'} information sets that match "
            f"{reprlib.repr(key)}. Give one of tree.information_sets({self.player}), or its number."
        )


class GivenMixes(Sequence[Mix]):
    """A user's strategy as one mix for each set. It is asked only about the sets that are looked up."""

    def __init__(self, tree: Tree, player: int, strategy: Any) -> None:
        self.exact = True
        self._sets, self._strategy = _Sets(tree, player), strategy
        if isinstance(strategy, TreeStrategy) and strategy._sets.player != player:
            raise InputError(
                f"This is a strategy of player {3 - player}, and one of player {player} is needed: "
                "worst_case takes strategies[1], and best_response takes strategies[0]."
            )
        if isinstance(getattr(strategy, "__self__", strategy), Player | StateMachine | BiasRule | str):
            raise InputError(
                f"{reprlib.repr(strategy)} plays a repeated game, and this is a tree. Give the repeated game "
                "itself, or a function that takes an information set and returns its probabilities."
            )
        if _lists_mixes(strategy, len(self)):
            # One table may serve both players.
            theirs = {key for found in tree.information_sets(3 - player) for key in (found, found.label)}
            own = [(key, mix) for key, mix in strategy.items() if key in self._sets or key not in theirs]
            self._listed = {self._sets.position(key): mix for key, mix in own}
            if len(self._listed) < len(own):
                raise InputError("The strategy names one information set twice. Give each one once.")
        elif not callable(strategy):
            if not isinstance(strategy, Iterable) or len(self) != 1:
                raise InputError(
                    f"Player {player} has {len(self):,} information sets. Its strategy is a function of a "
                    "set, or a mapping from their numbers or labels to probabilities, "
                    f"not {reprlib.repr(strategy)}."
                )
            self._listed = {0: strategy}

    def __len__(self) -> int:
        return len(self._sets.listed)

    def __getitem__(self, position: Any) -> Any:
        found = self._sets.listed[position]
        if not (callable(self._strategy) or position in self._listed):
            raise InputError(f"The strategy has no probabilities for {set_name(found)}. Add them.")
        given = self._strategy(found) if callable(self._strategy) else self._listed[position]
        try:
            if is_series(given) or isinstance(given, Mapping):
                given = in_order_of(found.actions, given)
            mix = read_mix(given, len(found.actions))
        except InputError as fault:
            reason = str(fault).rstrip(".")
            raise InputError(f"The probabilities at {set_name(found)} are not valid: {reason}.") from None
        self.exact &= not isinstance(mix, FloatMix)
        return mix

    def plan(self, player: Decisions) -> list[Rational]:
        plan = [mpq(1)]
        for position, ((parent,), own) in enumerate(player.sets()):
            check_budget("Reading the strategy")
            reach = plan[parent]
            plan += [reach * chance for chance in self[position]] if reach else [reach] * len(own)
        return plan


def _lists_mixes(strategy: Any, sets: int) -> bool:
    """Whether it maps sets to mixes, and not the actions of the player's one set to their probabilities."""
    return (isinstance(strategy, Mapping) or is_series(strategy)) and (
        sets != 1
        or any(isinstance(mix, Iterable) and not isinstance(mix, str) for _, mix in strategy.items())
    )


def judge(tree: Tree, given: Mapping[int, object]) -> Result:
    """Player 1's payoff when the players in `given` follow those strategies, and any other best responds."""
    fixed = {player - 1: GivenMixes(tree, player, strategy) for player, strategy in given.items()}
    form = sequence_form(tree.nodes)
    plans = {side: own.plan(form.players[side]) for side, own in fixed.items()}
    mixes: dict[int, Sequence[Mix]] = dict(fixed)
    if len(plans) == 2:
        payoff = form.offset + sum(map(mul, earnings(form, 0, plans[0]), plans[1]))
    else:
        ((side, plan),) = plans.items()
        _, payoff, replies, _ = guarantee(form, side, plan)
        sets = form.players[1 - side].sets()
        mixes[1 - side] = [pure_mix(reply, len(own)) for reply, (_, own) in zip(replies, sets, strict=True)]
    exact = all(own.exact for own in fixed.values())
    players = partial(tree_strategies, tree, (mixes[0], mixes[1]))
    return tree_result(tree, payoff, payoff, "tree", players, () if exact else (_FLOATS,), exact)


def tree_result(
    tree: Tree,
    lower: Rational,
    upper: Rational,
    method: str,
    players: Callable[[], Strategies],
    notes: tuple[str, ...],
    exact: bool = True,
) -> Result:
    """The result for these bounds, allowing for what was rounded in the tree."""
    margin, exact = tree.nodes.margin, exact and tree.nodes.exact
    return proven(
        lower - margin, upper + margin, method, players=players, notes=tree.notes + notes, exact=exact
    )
