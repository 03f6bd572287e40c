"""Building a tree node by node, refusing whatever the sequence form cannot solve."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import Rational, nearest_float, short_fraction_text
from minimaxcal.core.users_code import is_hashable
from minimaxcal.trees.constant_sum import ConstantSum
from minimaxcal.trees.nodes import MAX_NODES, NONE, InformationSet, Nodes, round_text, set_label, set_name

SMALLER_GAME = "Use a smaller game, or raise the limit."

# A player's latest move, as (position of the information set, action); None before the first.
_LastMove = tuple[int, int] | None

_FEWEST_PRINTED_PLACES = 6
_MOST_FLOAT_PLACES = 15
_RESCALING_TOLERANCE = Fraction(1, 10**9)
_RECOVERED = (
    "Chance probabilities printed as decimals that miss a total of 1 were read as the fractions meant"
)
_RESCALED = (
    "Chance probabilities within 1e-9 of a total of 1 were rescaled. "
    "The bounds refer to the rescaled game, and no value is called exact."
)


class TreeBuilder:
    """Takes the nodes in preorder. Callers add the place, such as a file's line, to its errors."""

    def __init__(self, budget: Budget, job: str, remedy: str = SMALLER_GAME) -> None:
        self._budget, self._job, self._remedy = budget, job, remedy
        self._parents: list[int] = []
        self._actions: list[int] = []
        self._sets: list[int] = []
        self._payoffs: list[Rational | None] = []
        self._labels: list[str] = []
        self._outcomes: list[str] = []
        self._information: list[InformationSet] = []
        self._known: dict[tuple[int, int], tuple[int, _LastMove]] = {}
        self._sum = ConstantSum()
        self._notes: dict[str, str] = {}
        self._exact = True
        # The nodes still to come, the next one last: parent, action, and each player's latest move.
        self._pending: list[tuple[int, int, _LastMove, _LastMove]] = [(NONE, NONE, None, None)]

    def add_move(self, found: InformationSet, label: str = "") -> None:
        """Add an inner node. Sets with the same player and number are taken to be the same."""
        if not found.actions:
            raise InputError(f"There is no action at {set_name(found)}. Give it one, or make it a leaf.")
        node = len(self._parents)
        _, _, first, second = self._pending[-1]
        recalled = (None, first, second)[found.player]
        position, recalled_before = self._known.setdefault(
            (found.player, found.number), (len(self._information), recalled)
        )
        if position == len(self._information):
            self._information.append(found)
        elif recalled != recalled_before:
            raise InputError(
                f"The game has imperfect recall: at {set_name(found)}, the player has forgotten an earlier "
                "move or something that it knew. Only games with perfect recall are solved; split that set."
            )
        self._add(position, None, label, "")
        for action in reversed(range(len(found.actions))):
            if found.player == 1:
                first = position, action
            elif found.player == 2:
                second = position, action
            self._pending.append((node, action, first, second))

    def add_leaf(self, payoff: Rational, total: Rational, label: str = "", outcome: str = "") -> None:
        """Add a leaf with player 1's `payoff`, at which the two payoffs add up to `total`."""
        self._sum.add(payoff, total)
        self._add(NONE, payoff, label, outcome)

    def distribution(self, given: Sequence[Fraction]) -> tuple[Fraction, ...]:
        """Chance's probabilities with a total of exactly 1. Printed floats are repaired, with a note."""
        if min(given, default=0) < 0:
            raise InputError(
                f"Chance probability {short_fraction_text(min(given))} is negative. Use numbers from 0 to 1."
            )
        total = sum(given, Fraction(0))
        if total == 1 or not given:
            return tuple(given)
        if meant := _fractions_meant(given):
            printed, fraction = next(pair for pair in zip(given, meant, strict=True) if pair[0] != pair[1])
            self._notes.setdefault(_RECOVERED, f"{_RECOVERED}, such as {fraction} for {float(printed)}.")
            return meant
        if abs(total - 1) > _RESCALING_TOLERANCE:
            raise InputError(
                f"The chance probabilities sum to {nearest_float(total)}, not 1. "
                "Write them as fractions, such as 1/3."
            )
        self.mark_inexact(_RESCALED)
        return tuple(probability / total for probability in given)

    def mark_inexact(self, note: str) -> None:
        self._exact = False
        self._notes[note] = note

    def build(self) -> Nodes:
        nodes = Nodes(
            tuple(self._parents),
            tuple(self._actions),
            tuple(self._sets),
            tuple(self._payoffs),
            tuple(self._labels),
            tuple(self._outcomes),
            tuple(self._information),
            notes=tuple(self._notes.values()),
            exact=self._exact,
        )
        return self._sum.applied(nodes)

    def _add(self, position: int, payoff: Rational | None, label: str, outcome: str) -> None:
        self._budget.check(self._job, self._remedy)
        require_few_nodes(len(self._parents) + len(self._pending))
        parent, action, _, _ = self._pending.pop()
        self._parents.append(parent)
        self._actions.append(action)
        self._sets.append(position)
        self._payoffs.append(payoff)
        self._outcomes.append(outcome)
        self._labels.append(label)


def coarsened(nodes: Nodes, player: int, seen: Callable[[InformationSet], Any], budget: Budget) -> Nodes:
    """The same nodes, with those of the player's sets merged at which `seen` returns the same."""
    merged: dict[tuple[object, ...], InformationSet] = {}
    sets = list(nodes.information)
    for position, found in enumerate(nodes.information):
        if found.player == player:
            coarse = _as_seen(found, seen(found), len(merged) + 1)
            key = (coarse.label,) if coarse.history is None else (coarse.history, coarse.context)
            sets[position] = merged.setdefault(key, coarse)
            if sets[position].actions != found.actions:
                raise InputError(
                    f"The label {reprlib.repr(coarse.label)} is given to {set_name(found)} and to a set "
                    "with other actions. A player sees its own actions, so give them different labels."
                )
    builder = TreeBuilder(budget, "Merging information sets")
    for position in nodes.sets:
        if position == NONE:
            builder.add_leaf(0, 0)
        else:
            builder.add_move(sets[position])
    built = builder.build()
    return replace(nodes, sets=built.sets, information=built.information)


def _as_seen(found: InformationSet, seen: object, number: int) -> InformationSet:
    """The set with a new label, or with a new history and the label that goes with it."""
    if isinstance(seen, str):
        return replace(found, number=number, label=seen, history=None, context=None)
    if not (isinstance(seen, tuple | list) and is_hashable(history := tuple(seen))):
        raise InputError(
            f"Return what is seen at {set_name(found)} as text or as a tuple of hashable moves, "
            f"not {reprlib.repr(seen)}."
        )
    label = set_label(" ".join(map(round_text, history)), "" if found.context is None else str(found.context))
    return replace(found, number=number, label=label, history=history)


def two_players(names: Sequence[str]) -> tuple[str, str]:
    if (count := len(names)) != 2:
        raise InputError(
            f"The game has {count} player{'s' * (count != 1)}. Only two-player games have a minimax value."
        )
    return names[0], names[1]


def require_few_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise TooLargeError(f"The game has more than {MAX_NODES:,} nodes, the limit. Use a smaller game.")


def _fractions_meant(given: Sequence[Fraction]) -> tuple[Fraction, ...] | None:
    """Simple fractions that agree with every printed digit and total 1, if there are any."""
    places = max(map(_decimal_places, given))
    if places < _FEWEST_PRINTED_PLACES:
        return None
    # Fractions with denominators this small lie far more than one last digit apart, so a match is no luck.
    largest = math.floor(10 ** (0.4 * places))
    meant = tuple(probability.limit_denominator(largest) for probability in given)
    for old, new in zip(given, meant, strict=True):
        # A fraction such as 2/3 is meant as it stands, and a tiny probability never stands for 0.
        if old != new and not (new and _decimal_places(old) and abs(old - new) * 10**places < 1):
            return None
    return meant if sum(meant) == 1 else None


def _decimal_places(number: Fraction) -> int:
    """How many decimals it has, counting those that a float can hold; 0 if they never end."""
    if pow(10, number.denominator.bit_length(), number.denominator):
        return 0
    ends = (places for places in range(_MOST_FLOAT_PLACES) if 10**places % number.denominator == 0)
    return next(ends, _MOST_FLOAT_PLACES)
