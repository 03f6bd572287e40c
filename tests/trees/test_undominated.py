"""No strategy of a tree or a matrix is dominated: checked by a second LP, over the normal form."""

import random
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

import minimaxcal as mc
from minimaxcal.trees.lp import solving, undominated


@pytest.fixture(params=["exact", "floats", "floats throughout"])
def exact(request, monkeypatch):
    """Small games are finished in fractions. The third case treats them as large ones are treated."""
    if request.param == "floats throughout":
        monkeypatch.setattr(undominated, "_MOST_ENTRIES_ALWAYS_EXACT", 0)
    return request.param == "exact"


def tied_matrix(seed):
    rng = np.random.default_rng(seed)
    core = rng.integers(0, 3, rng.integers(2, 4, 2))
    # Copies of the rows tie with them, except against some columns that are blunders; and the reverse.
    rows = np.vstack([core, core])
    matrix = np.hstack([rows, rng.integers(2, 6, (len(rows), 2))])
    matrix = matrix[rng.permutation(len(matrix))]
    return -matrix.T if seed % 2 else matrix


def tied_tree(random_graph, seed, *, public=False):
    graph, rng = random_graph(seed), random.Random(seed)
    for details in graph.nodes.values():
        if "payoff" in details:
            details["payoff"] = rng.choice([-2, 0, 0, 0, 1, 3])
        elif public:
            details["information_set"] = None
    return mc.Tree.from_networkx(graph)


def leaves(tree):
    """For each leaf: its payoff times chance's share, and each player's moves as (set's number, action)."""
    graph = tree.to_networkx()
    for leaf, payoff in nx.get_node_attributes(graph, "payoff").items():
        moves = {0: [], 1: [], 2: []}
        for above, below in nx.utils.pairwise(nx.shortest_path(graph, 0, leaf)):
            node = graph.nodes[above]
            payoff *= graph.edges[above, below].get("probability", 1)
            moves[node["player"]].append((node["information_set"], list(graph[above]).index(below)))
        yield float(payoff), moves


def pure_reaches(tree, player, paths):
    """For each pure strategy, the leaves that it allows."""
    sets = tree.information_sets(player)
    strategies = map(set, product(*([(own.number, a) for a in range(len(own.actions))] for own in sets)))
    return np.unique([[chosen.issuperset(moves[player]) for moves in paths] for chosen in strategies], axis=0)


def gain_from_dominating(tree, result, player):
    """The most that a mix can gain against all pure replies together, while it loses against none."""
    payoffs, paths = zip(*leaves(tree), strict=True)
    own, replies = (pure_reaches(tree, mover, paths) for mover in (player, 3 - player))
    earned = replies * np.array(payoffs) * (1 if player == 1 else -1)
    strategy = result.strategies[player - 1]
    reach = [float(np.prod([strategy(number)[a] for number, a in moves[player]])) for moves in paths]
    matrix, now = earned @ own.T, earned @ reach
    best = linprog(-matrix.sum(0), -matrix, 1e-12 - now, np.ones((1, len(own))), [1])
    return (-best.fun - now.sum()) / len(replies)


def dominated_players(tree, exact):
    result = mc.solve(tree, exact=exact)
    assert result.upper - result.lower <= (0 if exact else 1e-7)
    assert not result.notes + result.strategies[0].notes
    assert result.lower <= mc.best_response(tree, result.strategies[0], exact=True).exact
    assert result.upper >= mc.worst_case(tree, result.strategies[1], exact=True).exact
    return [player for player in (1, 2) if gain_from_dominating(tree, result, player) > 1e-6]


def test_a_blunder_is_punished(cases, exact):
    result = mc.solve(mc.read_game(cases / "dominated_off_path.efg"), exact=exact)
    assert result.value == pytest.approx(-5, abs=1e-9)
    assert result.strategies[0]("reply") == (0, 1)


def test_random_matrices(exact):
    assert [seed for seed in range(30) if dominated_players(mc.game_tree(tied_matrix(seed)), exact)] == []


def test_random_trees(random_graph, exact):
    assert [seed for seed in range(40) if dominated_players(tied_tree(random_graph, seed), exact)] == []


def test_random_trees_of_perfect_information(random_graph):
    trees = {seed: tied_tree(random_graph, seed, public=True) for seed in range(40)}
    small = {seed: tree for seed, tree in trees.items() if len(tree) < 30}
    assert len(small) > 10
    assert [seed for seed, tree in small.items() if dominated_players(tree, True)] == []


def test_the_plain_solutions_of_these_games_are_dominated(random_graph, monkeypatch):
    monkeypatch.setattr(solving, "undominated", lambda solution, work: (solution, ()))
    matrices = [mc.game_tree(tied_matrix(seed)) for seed in range(10)]
    for trees in (matrices, [tied_tree(random_graph, seed) for seed in range(20)]):
        assert {player for tree in trees for player in dominated_players(tree, True)} == {1, 2}


@pytest.mark.parametrize("order", [1, -1])
def test_a_gain_below_the_solvers_tolerance_counts(exact, order):
    rows = [[1, 0, 5], [1, 0, 5 + Fraction(1, 10**14)]][::order]
    mix = mc.solve([*rows, [0, 1, 5]], exact=exact).strategies[0](1)
    assert mix[:2][::order] == (0, pytest.approx(0.5))


def test_a_large_bonus_does_not_buy_a_loss_of_value(exact):
    """The second row gains much from a blunder, but is not quite optimal."""
    result = mc.solve([[1, 0, 2], [1 - Fraction(1, 10**5), 0, 1000], [0, 1, 2]], exact=exact)
    assert result.strategies[0](1)[1] == 0


def test_running_out_of_time_leaves_the_value_and_a_note(cli, cases, monkeypatch):
    def too_slow(solution, work):
        raise mc.TooLargeError("The choice did not finish.")

    monkeypatch.setattr(undominated, "_improved", too_slow)
    result = mc.solve(mc.read_game(cases / "dominated_off_path.efg"), exact=True)
    assert result.exact == -5
    assert "may be dominated" in result.strategies[0].notes[0]
    assert "may be dominated" in cli("solve", cases / "dominated_off_path.efg").out
    assert "may be dominated" in cli("solve", cases / "dominated_off_path.efg", "--json").json["notes"][0]


def test_they_are_chosen_only_when_they_are_read(cli, tmp_path, monkeypatch):
    chosen = []
    monkeypatch.setattr(undominated, "_improved", lambda solution, work: chosen.append(1) or solution)
    mc.write_game(mc.CalibrationGame(mc.Grid.midpoints(2), 4), path := tmp_path / "game.efg")
    assert (cli("solve", path).status, chosen) == (0, [])
    result = mc.solve(mc.read_game(path))
    assert not chosen
    assert (result.strategies == result.strategies, chosen) == (True, [1])
