"""What a tree is made of: information sets, and parallel arrays with one entry for each node."""

import reprlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from minimaxcal.core.rationals import Rational

CHANCE = 0
# In `Nodes.parents` for the root, and in `Nodes.sets` for a leaf.
NONE = -1
MAX_NODES = 5_000_000


@dataclass(frozen=True, slots=True)
class InformationSet:
    """Nodes that a player cannot tell apart.

    Attributes
    ----------
    player : int
        1 or 2; 0 is chance.
    number : int
        Its number among that player's sets, as in a Gambit file.
    label : str
    actions : tuple of str
        A strategy's probabilities come in this order.
    probabilities : tuple of Fraction
        Chance's probabilities; empty for a player.
    history : tuple or None
        In the tree of a game of rounds, what the player has seen of each past round: ``(x, y)``, or
        ``(context, x, y)``. Under partial feedback the signal stands for `y`, and an oblivious adversary has
        None for `x`. Any other tree, such as one from a file, has only labels, and None here.
    context : hashable or None
        This round's context, once it is shown. In a Markov game, the state.
    """

    player: int
    number: int
    label: str
    actions: tuple[str, ...]
    probabilities: tuple[Fraction, ...] = ()
    # A game file holds neither, and must read back as an equal tree.
    history: tuple[Any, ...] | None = field(default=None, compare=False, repr=False)
    context: Hashable = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, repr=False)
class Nodes:
    """A tree's nodes in preorder."""

    # For each node: its parent, the parent's action that leads to it, and its position in `information`.
    parents: tuple[int, ...]
    actions: tuple[int, ...]
    sets: tuple[int, ...]
    # Player 1's payoff at a leaf, as a gmpy2 fraction. An inner node has None.
    payoffs: tuple[Rational | None, ...]
    # The names of each node, and of its outcome.
    labels: tuple[str, ...]
    outcomes: tuple[str, ...]
    # In order of first appearance, so that a set comes after those that lead to it.
    information: tuple[InformationSet, ...]
    # The sum of the two payoffs at every leaf.
    constant: Fraction = Fraction(0)
    # How far the sum at some leaf is from that constant, through rounding.
    margin: Rational = field(default=0, compare=False)
    # What was repaired or rounded on the way in.
    notes: tuple[str, ...] = field(default=(), compare=False)
    # For a matrix from a CSV file, what had names there: "rows", "columns", "both" or "none".
    names: str | None = field(default=None, compare=False)
    # False if some number stands for a float whose meaning is unknown.
    exact: bool = field(default=True, compare=False)

    def __len__(self) -> int:
        return len(self.parents)


def round_text(played: object) -> str:
    """One round of a history in a label, such as 1/4:0. What is hidden is None, and reads ?."""
    parts = played if isinstance(played, tuple) else (played,)
    return ":".join("?" if part is None else str(part) for part in parts)


def set_label(seen: str, context: str) -> str:
    return f"{seen} {context}".strip() or "start"


def set_name(found: InformationSet) -> str:
    """An information set in a message."""
    owner = "chance" if found.player == CHANCE else f"player {found.player}"
    label = f" ({reprlib.repr(found.label)})" if found.label else ""
    return f"information set {found.number}{label} of {owner}"
