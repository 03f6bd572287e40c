"""Judging a strategy in a tree, and changing who sees what."""

from fractions import Fraction

import pandas as pd
import pytest

import minimaxcal as mc

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 3)
TREE = mc.game_tree(GAME)
MATRIX = [[4, -2, 0], [-1, 3, 1]]


@pytest.mark.parametrize("seed", range(12))
def test_optimal_strategies_earn_the_value(random_graph, seed):
    tree = mc.Tree.from_networkx(random_graph(seed))
    result = mc.solve(tree, exact=True)
    first, second = result.strategies
    assert mc.worst_case(tree, second).exact == mc.best_response(tree, first).exact == result.exact
    assert mc.expected_error(tree, second, first).exact == result.exact


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
@pytest.mark.parametrize("name", ["foster", "running-frequency"])
def test_the_tree_agrees_with_induction(name, adversary):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 4, adversary=adversary)
    tree, forecaster = mc.game_tree(game), mc.forecaster(name, game)
    worst = mc.worst_case(tree, lambda found: forecaster(found.history))
    assert worst.exact == mc.worst_case(game, name, exact=True).exact
    assert mc.expected_error(tree, *reversed(worst.strategies)).exact == worst.exact


def test_a_best_response_agrees_with_induction():
    best = mc.best_response(TREE, lambda found: ("2/3", "1/3"))
    assert best.exact == mc.best_response(GAME, ["1/3"] * 3).exact


@pytest.mark.parametrize("strategy", [("1/2", 0, "1/2"), {1: ["1/2", 0, "1/2"]}])
def test_a_matrix_takes_plain_probabilities(strategy):
    worst = mc.worst_case(MATRIX, strategy)
    assert (worst.exact, worst.strategies[0](1)) == (2, (1, 0))
    assert mc.best_response(MATRIX, ["1/4", "3/4"]).exact == Fraction(1, 4)


@pytest.mark.parametrize(
    "form", [pd.Series, dict, lambda mix: {1: pd.Series(mix)}, lambda mix: lambda _: mix]
)
def test_labels_are_matched(form):
    frame = pd.DataFrame([[3, -1], [0, 2]], ["x", "y"], ["a", "b"])
    assert mc.worst_case(frame, form({"b": 0.25, "a": 0.75})).value == 2
    assert mc.best_response(frame, form({"y": 1})).exact == 0
    assert mc.expected_error(frame, form({"b": 1, "a": 0}), form({"y": 1, "x": 0})).exact == 2
    with pytest.raises(mc.InputError, match=r"labels \['b', 'c'\] do not pair off with \['a', 'b'\]"):
        mc.worst_case(frame, form({"b": 0.25, "c": 0.75}))


def test_positions_count_only_where_a_side_has_no_labels():
    rows, mix = [[3, -1], [0, 2]], pd.Series({"b": 0.25, "a": 0.75})
    assert mc.worst_case(rows, mix).value == mc.worst_case(pd.DataFrame(rows), mix).value == 1.5
    assert mc.worst_case(pd.DataFrame(rows, columns=["a", "b"]), pd.Series([0.25, 0.75])).value == 1.5
    assert mc.worst_case(pd.DataFrame(rows), pd.Series([0.75, 0.25]).sort_values()).value == 2
    assert mc.worst_case([pd.Series({"a": 3, "b": -1}), pd.Series({"b": 2, "a": 0})], mix).value == 2
    low = pd.Series({0.75: 0, 0.25: 1})
    assert mc.worst_case(TREE, lambda found: low).exact == Fraction(3, 4)
    assert mc.best_response(TREE, lambda found: pd.Series({1: 1})).exact == Fraction(1, 4)


def test_a_series_is_matched_in_a_repeated_game_too():
    assert mc.worst_case(GAME, lambda history: pd.Series({0.75: 1, 0.25: 0})).line.history[0][0] == 0.75
    lopsided = mc.VectorGame({"a": [[[1], [0]]], "b": [[[2], [4]]]}, 1)
    choices = {None: pd.Series({"b": 1, "a": 0}), "b": pd.Series({1: 1, 0: 0})}
    assert mc.best_response(lopsided, lambda history, context: choices[context]).exact == 4
    with pytest.raises(mc.InputError, match="do not pair off"):
        mc.worst_case(GAME, lambda history: pd.Series({0.7: 1, 0.25: 0}))


def test_floats_are_never_exact():
    worst = mc.worst_case(MATRIX, [0.1, 0.2, 0.7])
    assert (worst.exact, worst.value) == (None, pytest.approx(1.2))
    assert "floats" in worst.notes[0]


def test_a_mapping_needs_only_the_sets_that_it_reaches():
    low = {found.label: (1, 0) for found in TREE.information_sets(2) if "3/4" not in found.label}
    assert mc.worst_case(TREE, low).exact == Fraction(3, 4)


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ({"start": (1, 0)}, r"no probabilities for information set 2 \('1/4:0'\)"),
        ({"start": (1, 0), 1: (0, 1)}, "twice"),
        ({"nowhere": (1, 0)}, "no information sets that match"),
        (lambda found: (1, 1), r"'start'.* sum to 2"),
        (lambda found: (1, 0, 0), "length is 3"),
        ((1, 0), "21 information sets"),
        ("foster", "plays a repeated game"),
        (mc.forecaster("foster", GAME), "plays a repeated game"),
    ],
)
def test_a_bad_strategy_is_named(strategy, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.worst_case(TREE, strategy)


def test_a_strategy_belongs_to_its_player_and_tree():
    first, second = mc.solve(MATRIX).strategies
    with pytest.raises(mc.InputError, match="strategy of player 1"):
        mc.worst_case(MATRIX, first)
    with pytest.raises(mc.InputError, match="another tree"):
        mc.worst_case(TREE, second)
    with pytest.raises(mc.InputError, match="no line"):
        _ = mc.worst_case(MATRIX, second).line


def test_hiding_the_forecasts_makes_the_adversary_oblivious():
    blind = TREE.coarsen(1, lambda found: [outcome for _, outcome in found.history])
    assert mc.solve(blind, exact=True).exact == Fraction(13, 36)


def test_a_player_cannot_be_made_to_forget():
    with pytest.raises(mc.InputError, match="imperfect recall"):
        TREE.coarsen(2, lambda found: found.label[-1])
    for seen in (None, ([],)):
        with pytest.raises(mc.InputError, match="as text or as a tuple"):
            TREE.coarsen(2, lambda found, seen=seen: seen)
    contexts = mc.game_tree(mc.VectorGame({"a": [[[0], [1]]], "b": [[[1], [0]]]}, 1))
    with pytest.raises(mc.InputError, match="other actions"):
        contexts.coarsen(1, lambda found: "")
