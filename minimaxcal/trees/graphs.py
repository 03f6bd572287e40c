"""Trees as networkx graphs, in both directions."""

import reprlib
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.libraries import loading
from minimaxcal.core.rationals import read_number, to_fraction
from minimaxcal.games.repeated import read_index
from minimaxcal.trees.builder import TreeBuilder, require_few_nodes, two_players
from minimaxcal.trees.nodes import CHANCE, NONE, InformationSet, Nodes

_LARGEST_NUMBER = 10**18 - 1


def to_graph(title: str, players: tuple[str, str], comment: str, nodes: Nodes) -> Any:
    graph = _networkx().DiGraph(title=title, players=players, comment=comment, constant=nodes.constant)
    for node, (parent, action) in enumerate(zip(nodes.parents, nodes.actions, strict=True)):
        check_budget("The graph", "Use a smaller game.")
        if (payoff := nodes.payoffs[node]) is not None:
            details: dict[str, object] = {"payoff": to_fraction(payoff), "outcome": nodes.outcomes[node]}
        else:
            own = nodes.information[nodes.sets[node]]
            details = {
                "player": own.player,
                "information_set": own.number,
                "information_set_label": own.label,
            }
        graph.add_node(node, label=nodes.labels[node], **details)
        if parent != NONE:
            mover = nodes.information[nodes.sets[parent]]
            chance = {"probability": mover.probabilities[action]} if mover.player == CHANCE else {}
            graph.add_edge(parent, node, action=mover.actions[action], **chance)
    return graph


def from_graph(graph: Any) -> tuple[str, tuple[str, str], str, Nodes]:
    """The title, the players, the comment and the nodes."""
    root = _root(graph)
    players = graph.graph.get("players", ("Player 1", "Player 2"))
    if isinstance(players, str) or not isinstance(players, Iterable):
        raise InputError(f"The graph's 'players' must be a list of two names, not {reprlib.repr(players)}.")
    names = two_players([str(name) for name in players])
    builder = TreeBuilder(Budget.of(), "Reading the graph")
    constant = read_number(graph.graph.get("constant", 0), "The graph's constant")
    sets = _GraphSets(graph, builder)
    pending = [root]
    while pending:
        node = pending.pop()
        details = graph.nodes[node]
        label = str(details.get("label", ""))
        try:
            if graph.succ[node]:
                found, children = sets.read(node)
                builder.add_move(found, label)
                pending += reversed(children)
            else:
                payoff = read_number(details.get("payoff"), "A leaf's 'payoff' (to player 1)")
                builder.add_leaf(mpq(payoff), constant, label, str(details.get("outcome", "")))
        except InputError as error:
            raise InputError(f"Node {reprlib.repr(node)}: {error}") from None
    return str(graph.graph.get("title", "")), names, str(graph.graph.get("comment", "")), builder.build()


def _networkx() -> Any:
    with loading("networkx"):
        import networkx

    return networkx


def _root(graph: Any) -> Hashable:
    nx = _networkx()
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise InputError(f"A tree is built from a networkx.DiGraph, not {type(graph).__name__}.")
    require_few_nodes(len(graph))
    if not len(graph) or not nx.is_arborescence(graph):
        raise InputError(
            "The graph is not a tree. It needs one root, and exactly one path from the root to each node."
        )
    return next(node for node, degree in graph.in_degree if degree == 0)  # type: ignore[no-any-return]


class _GraphSets:
    """A set keeps the number that the graph gives it. One with a name, or nothing, gets a free number."""

    def __init__(self, graph: Any, builder: TreeBuilder) -> None:
        self._graph = graph
        self._builder = builder
        self._known: dict[tuple[int, object], InformationSet] = {}
        numbers = [key for _, key in graph.nodes(data="information_set") if _is_number(key)]
        self._latest = dict.fromkeys((CHANCE, 1, 2), max(numbers, default=0))

    def read(self, node: Hashable) -> tuple[InformationSet, list[Hashable]]:
        """An inner node's set, and its children in the order of that set's actions."""
        details, edges = self._graph.nodes[node], self._graph.succ[node]
        if "payoff" in details:
            raise InputError("It has both children and a 'payoff'. Put payoffs on leaves only.")
        given = details.get("player")
        is_chance = isinstance(given, str) and given == "chance"
        player = CHANCE if is_chance else read_index(given, 3, "Its 'player' (0 for chance)")
        children = list(edges)
        names = tuple(str(edge.get("action", position)) for position, edge in enumerate(edges.values(), 1))
        key = details.get("information_set")
        try:
            known = self._known.get((player, key))
        except TypeError:
            raise InputError(
                f"Its 'information_set' must be a number or a name, not {reprlib.repr(key)}."
            ) from None
        if known and names != known.actions:
            by_name = dict(zip(names, children, strict=True))
            if len(by_name) != len(names) or sorted(names) != sorted(known.actions):
                raise InputError(
                    f"Its actions {reprlib.repr(names)} differ from {reprlib.repr(known.actions)}, at an "
                    f"earlier node of information set {reprlib.repr(key)}. Give them the same actions."
                )
            children = [by_name[name] for name in known.actions]
        chances = self._probabilities([edges[child] for child in children]) if player == CHANCE else ()
        if known:
            if chances != known.probabilities:
                raise InputError("Its probabilities differ from those of its information set. Split the set.")
            return known, children
        if _is_number(key):
            number, label = int(key), ""
        else:
            self._latest[player] += 1
            number, label = self._latest[player], str(node if key is None else key)
        found = InformationSet(
            player, number, str(details.get("information_set_label", label)), names, chances
        )
        if key is not None:
            self._known[player, key] = found
        return found, children

    def _probabilities(self, edges: list[Any]) -> tuple[Fraction, ...]:
        what = "The 'probability' of each edge below a chance node"
        return self._builder.distribution([read_number(edge.get("probability"), what) for edge in edges])


def _is_number(key: object) -> bool:
    return isinstance(key, int) and 0 <= key <= _LARGEST_NUMBER
