"""Trees in which both players see every move. They need no solver, however deep or badly scaled."""

from collections.abc import Callable
from operator import mul
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.nodes import CHANCE, NONE, Nodes


class _Prospect(NamedTuple):
    """A subtree's value, and the best payoff for each player that a blunder of the other could give it."""

    value: Rational
    most: Rational
    least: Rational


def has_perfect_information(nodes: Nodes) -> bool:
    moves = [at for at in nodes.sets if at != NONE and nodes.information[at].player != CHANCE]
    return len(moves) == len(set(moves))


def best_actions(nodes: Nodes, check: Callable[[], None]) -> tuple[Rational, list[list[Mix]]]:
    """The exact value, and each player's best action at each of its sets, found from the leaves up.

    Among actions of equal value, a player takes the one that can gain most from a blunder. That is
    undominated: the opponent can hold every other action to the value while it blunders after this one, so
    they could dominate it only if it never gained, and in that case none of them gains either.
    """
    choices: dict[int, int] = {}
    # The subtrees whose parent is still to come, a node's first child on top.
    waiting: list[_Prospect] = []
    for payoff, position in zip(reversed(nodes.payoffs), reversed(nodes.sets), strict=True):
        check()
        if payoff is not None:
            waiting.append(_Prospect(payoff, payoff, payoff))
            continue
        found = nodes.information[position]
        options = [waiting.pop() for _ in found.actions]
        values, mosts, leasts = zip(*options, strict=True)
        if found.player == CHANCE:
            chances = [mpq(chance) for chance in found.probabilities]
            waiting.append(_Prospect(*(sum(map(mul, chances, own)) for own in (values, mosts, leasts))))
        elif found.player == 1:
            choices[position] = best = max(range(len(options)), key=lambda at: (values[at], mosts[at]))
            waiting.append(_Prospect(values[best], mosts[best], min(leasts)))
        else:
            choices[position] = best = min(range(len(options)), key=lambda at: (values[at], leasts[at]))
            waiting.append(_Prospect(values[best], max(mosts), leasts[best]))
    mixes: list[list[Mix]] = [[], []]
    for position, choice in sorted(choices.items()):
        found = nodes.information[position]
        mixes[found.player - 1].append(pure_mix(choice, len(found.actions)))
    return waiting[0].value, mixes
