"""Exact best responses in a sequence form, which prove every bound."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.budget import check_budget
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.lp.sequence_form import PROVING, Decisions, SequenceForm

_ENTRIES_PER_CHECKPOINT = 16


class Guarantee(NamedTuple):
    """A plan, the payoff that it secures, and how the opponent best responds to it."""

    plan: Sequence[Rational]
    payoff: Rational
    # The opponent's best action at each of its sets.
    replies: Sequence[int]
    # For each of the opponent's sequences: what it pays with the best replies after it, times `plan[0]`.
    worth: Sequence[Rational]


def earnings(form: SequenceForm, side: int, plan: Sequence[Rational]) -> list[Rational]:
    """What each of the opponent's sequences pays player 1 against a plan: x' A for side 0, A y for side 1."""
    other = 1 - side
    earned: list[Rational] = [0] * form.players[other].size
    for count, (pair, payoff) in enumerate(form.payoffs.items()):
        if not count % _ENTRIES_PER_CHECKPOINT:
            check_budget(PROVING)
        if share := plan[pair[side]]:
            earned[pair[other]] += payoff * share
    return earned


def guarantee(form: SequenceForm, side: int, plan: Sequence[Rational]) -> Guarantee:
    """Compute an exact best response to a plan of player 1 (side 0) or player 2 (side 1)."""
    opponent, best = form.players[1 - side], (min, max)[side]
    worth = earnings(form, side, plan)
    replies = [0] * len(opponent.parents)
    for index in reversed(range(len(replies))):
        check_budget(PROVING)
        options = worth[opponent.starts[index] : opponent.starts[index + 1]]
        value = best(options)
        replies[index] = options.index(value)
        for parent in opponent.parents[index]:
            worth[parent] += value
    return Guarantee(plan, form.offset + mpq(worth[0]) / plan[0], replies, worth)


class Behaviour(Sequence[Mix]):
    """A plan as one mix for each information set. Where the plan never goes, it plays `fallback`."""

    def __init__(self, player: Decisions, plan: Sequence[Rational], fallback: Sequence[int]) -> None:
        self._starts = player.starts
        self._plan = plan
        self._fallback = fallback

    def __len__(self) -> int:
        return len(self._fallback)

    def __getitem__(self, index: Any) -> Any:
        shares = self._plan[self._starts[index] : self._starts[index + 1]]
        if reach := sum(shares):
            return tuple(mpq(share) / reach for share in shares)
        return pure_mix(self._fallback[index], len(shares))
