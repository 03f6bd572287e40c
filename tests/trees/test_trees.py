import math
from fractions import Fraction
from itertools import product

import networkx as nx
import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.trees.lp import simplex, solving


def pure_strategies(tree, player):
    sets = tree.information_sets(player)
    for choices in product(*(range(len(found.actions)) for found in sets)):
        chosen = {found.number: choice for found, choice in zip(sets, choices, strict=True)}
        yield lambda number, chosen=chosen: [action == chosen[number] for action in range(3)]


def expected(graph, strategies, node=0):
    details, edges = graph.nodes[node], graph.succ[node]
    if not edges:
        return details["payoff"]
    if details["player"]:
        mix = strategies[details["player"] - 1](details["information_set"])
    else:
        mix = [edge["probability"] for edge in edges.values()]
    return sum(p * expected(graph, strategies, child) for p, child in zip(mix, edges, strict=False) if p)


@pytest.mark.parametrize("exponent", [0, 30])
@pytest.mark.parametrize("seed", range(8))
def test_no_pure_strategy_beats_the_bounds(random_graph, seed, exponent):
    tree = mc.Tree.from_networkx(random_graph(seed, exponent=exponent))
    graph = tree.to_networkx()
    exact, rounded = mc.solve(tree, exact=True), mc.solve(tree)
    assert rounded.lower <= exact.exact <= rounded.upper
    # Bounds are floats, which are far apart around a large value.
    assert rounded.upper - rounded.lower <= 1e-7 + 2 * math.ulp(rounded.value)
    assert bool(rounded.notes) == (rounded.exact is None and rounded.upper - rounded.lower > 1e-7)
    for result in (exact, rounded):
        first, second = result.strategies
        assert min(expected(graph, (first, reply)) for reply in pure_strategies(tree, 2)) >= result.lower
        assert max(expected(graph, (reply, second)) for reply in pure_strategies(tree, 1)) <= result.upper


@pytest.mark.parametrize("seed", range(6))
def test_perfect_information_agrees_with_the_lp(random_graph, seed, monkeypatch):
    graph = random_graph(seed, exponent=30)
    nx.set_node_attributes(graph, None, "information_set")
    tree = mc.Tree.from_networkx(graph)
    with monkeypatch.context() as patch:
        patch.delattr(solving, "solve_form")
        value = mc.solve(tree).exact
    monkeypatch.setattr(solving, "has_perfect_information", lambda _: False)
    assert value == mc.solve(tree, exact=True).exact


@pytest.mark.parametrize("seed", range(8))
def test_the_normal_form_has_the_same_value(random_graph, seed, tmp_path):
    tree = mc.Tree.from_networkx(random_graph(seed))
    mc.write_game(tree, tmp_path / "game.nfg")
    graph = mc.read_game(tmp_path / "game.nfg").to_networkx()
    losses = [[-graph.nodes[leaf]["payoff"] for leaf in graph.succ[row]] for row in graph.succ[0]]
    assert -matrix_value(losses) == mc.solve(tree, exact=True).exact


@pytest.mark.parametrize("proposal", [lambda p, _: p.slack_basis, lambda p, _: [0] * p.height])
def test_the_exact_simplex_needs_no_help(monkeypatch, proposal):
    monkeypatch.setattr(simplex, "_proposed_basis", proposal)
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 3)
    assert mc.solve(game, method="lp", exact=True).exact == Fraction(169, 432)


@pytest.mark.parametrize(("factor", "shift"), [(10**400, 0), (Fraction(1, 10**400), 0), (1, 10**19), (0, 3)])
def test_the_scale_of_the_payoffs_does_not_matter(random_graph, factor, shift, tmp_path):
    graph = random_graph(1)
    value = mc.solve(mc.Tree.from_networkx(graph), exact=True).exact * factor + shift
    for node, payoff in nx.get_node_attributes(graph, "payoff").items():
        graph.nodes[node]["payoff"] = payoff * factor + shift
    mc.write_game(mc.Tree.from_networkx(graph), tmp_path / "game.nfg")
    for tree in (mc.Tree.from_networkx(graph), mc.read_game(tmp_path / "game.nfg")):
        assert mc.solve(tree, exact=True).exact == value
        result = mc.solve(tree)
        assert result.lower <= value <= result.upper


def test_strategies_take_a_set_or_its_number_or_label():
    tree = mc.game_tree(mc.CalibrationGame(mc.Grid.midpoints(2), 1))
    forecaster = mc.solve(tree, exact=True).forecaster
    assert forecaster(tree.information_sets(2)[0]) == forecaster(1) == forecaster("start") == (0.5, 0.5)
    for wrong in (tree.information_sets(1)[0], 2, "end", []):
        with pytest.raises(mc.InputError, match="no information sets"):
            forecaster(wrong)


def test_networkx_round_trip():
    tree = mc.game_tree(mc.CalibrationGame(mc.Grid.midpoints(3), 2))
    assert nx.is_arborescence(tree.to_networkx())
    assert mc.Tree.from_networkx(tree.to_networkx()) == tree


def pennies():
    graph = nx.DiGraph()
    graph.add_node("root", player=1)
    for first, replies in (("H", "HT"), ("T", "TH")):
        graph.add_node(first, player=2, information_set="blind")
        graph.add_edge("root", first, action=first)
        for second in replies:
            graph.add_node(first + second, payoff=1 if first == second else -1)
            graph.add_edge(first, first + second, action=second)
    return graph


def test_actions_are_matched_by_name():
    assert mc.solve(mc.Tree.from_networkx(pennies()), exact=True).exact == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda graph: graph.add_edge("H", "TT"), "not a tree"),
        (lambda graph: graph.clear(), "not a tree"),
        (lambda graph: graph.nodes["HH"].clear(), "Node 'HH'.*payoff"),
        (lambda graph: graph.add_node("H", payoff=1), "leaves only"),
        (lambda graph: graph.add_node("H", player=3), "player"),
        (lambda graph: graph.add_node("root", player="chance"), "probability"),
        (lambda graph: graph.add_node("root", player=2), "imperfect recall.*'blind'"),
        (lambda graph: graph.add_edge("T", "TT", action="edge"), "same actions"),
    ],
)
def test_a_bad_graph_is_refused(spoil, message):
    graph = pennies()
    spoil(graph)
    with pytest.raises(mc.InputError, match=message):
        mc.Tree.from_networkx(graph)


@pytest.mark.parametrize(
    ("heading", "root", "cause"),
    [
        ({"players": 2}, {}, "two names"),
        ({}, {"information_set": (1, [2])}, "a number or a name"),
        ({}, {"label": "\udc80"}, "not valid Unicode"),
    ],
)
def test_odd_attributes_are_refused(heading, root, cause, tmp_path):
    graph = nx.DiGraph([(0, 1)], **heading)
    nx.set_node_attributes(graph, {0: {"player": 1, **root}, 1: {"payoff": 1}})
    with pytest.raises(mc.InputError, match=cause):
        mc.write_game(mc.Tree.from_networkx(graph), tmp_path / "game.efg")
