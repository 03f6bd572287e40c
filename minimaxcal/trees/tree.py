"""The explicit game: a finite two-player constant-sum tree with chance moves and perfect recall."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import fraction_text
from minimaxcal.games.traits import Traits
from minimaxcal.trees.builder import coarsened
from minimaxcal.trees.graphs import from_graph, to_graph
from minimaxcal.trees.nodes import CHANCE, InformationSet, Nodes


@dataclass(frozen=True, repr=False)
class Tree:
    """A game tree in which player 1 maximises the payoff and player 2 minimises it.

    Get one from `read_game`, `game_tree` or `Tree.from_networkx`. `len(tree)` counts its nodes.

    Attributes
    ----------
    title : str
    players : pair of str
    comment : str
    notes : tuple of str
        What was repaired or rounded on the way in. Results repeat these notes.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> tree = mc.game_tree(mc.CalibrationGame(mc.Grid.midpoints(2), 1))
    >>> len(tree), tree.information_sets(2)
    (7, (InformationSet(player=2, number=1, label='start', actions=('1/4', '3/4'), probabilities=()),))
    """

    title: str
    players: tuple[str, str]
    comment: str
    # Solvers read a tree through `nodes`, which is not a public name.
    nodes: Nodes
    # In the tree of a game of rounds, each payoff is a total divided by this.
    divisor: int | None = field(default=None, compare=False)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.nodes.notes

    def information_sets(self, player: int) -> tuple[InformationSet, ...]:
        """The information sets of player 1 or 2, or of chance (0), in order of first appearance."""
        if player not in (CHANCE, 1, 2):
            raise InputError(f"The player must be 1, 2, or 0 for chance, not {reprlib.repr(player)}.")
        return tuple(found for found in self.nodes.information if found.player == player)

    def coarsen(self, player: int, seen: Callable[[InformationSet], Any]) -> "Tree":
        """The same game, but for a player who sees less.

        Parameters
        ----------
        player : int
            1 or 2.
        seen : function
            It takes each of that player's information sets, and returns what the player now sees there: a
            new `history`, as a tuple or list of moves, or else a new label. Sets that look alike merge.

        Raises
        ------
        InputError
            If sets with different actions would merge, or the player would forget what it knew or did.

        Examples
        --------
        >>> import minimaxcal as mc
        >>> tree = mc.game_tree(mc.CalibrationGame(mc.Grid.midpoints(2), 2))
        >>> blind = tree.coarsen(2, lambda found: [forecast for forecast, _ in found.history])
        >>> [found.label for found in blind.information_sets(2)]
        ['start', '1/4', '3/4']
        """
        if player not in (1, 2) or not callable(seen):
            raise InputError("coarsen takes a player, 1 or 2, and a function of an information set.")
        with spending() as budget:
            return replace(self, nodes=coarsened(self.nodes, player, seen, budget))

    def to_networkx(self) -> Any:
        """A new `networkx.DiGraph` whose nodes are 0, 1, ... in preorder, so that the root is 0.

        An inner node has `player`, `information_set` (its number) and `information_set_label`; a leaf has
        `payoff` (to player 1) and `outcome`; each has a `label`. An edge has `action`, and below a chance
        node `probability`.
        """
        with spending():
            return to_graph(self.title, self.players, self.comment, self.nodes)

    @classmethod
    def from_networkx(cls, graph: Any) -> "Tree":
        """The tree of a `networkx.DiGraph` that has the attributes that `to_networkx` gives.

        Only `player`, `payoff` and `probability` are required. A node without an `information_set` is alone
        in its own, and an edge without an `action` is named by its position.

        Examples
        --------
        >>> import networkx as nx
        >>> import minimaxcal as mc
        >>> graph = nx.DiGraph([("choose", "win"), ("choose", "lose")])
        >>> graph.add_nodes_from([("choose", {"player": 1}), ("win", {"payoff": 1}), ("lose", {"payoff": 0})])
        >>> mc.Tree.from_networkx(graph)
        <Tree '': 3 nodes, 1 and 0 information sets>
        """
        with spending():
            return cls(*from_graph(graph))

    def _traits(self) -> Traits:
        return Traits(divisor=self.divisor)

    def _definition(self) -> object:
        # Names change no figure, and are left out.
        nodes = self.nodes
        sets = [(found.player, found.probabilities) for found in nodes.information]
        payoffs = [None if payoff is None else fraction_text(payoff) for payoff in nodes.payoffs]
        rounding = fraction_text(nodes.margin), nodes.exact
        return "tree", nodes.parents, nodes.actions, nodes.sets, sets, payoffs, rounding, self.divisor

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        first, second = (len(self.information_sets(player)) for player in (1, 2))
        title = self.title if len(self.title) <= 80 else f"{self.title[:77]}..."
        return f"<Tree {title!r}: {len(self):,} nodes, {first:,} and {second:,} information sets>"
