"""Partial feedback, and what a player has seen as a tuple of moves."""

import random
from fractions import Fraction

import pytest

import minimaxcal as mc

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 3)


def arms_loss(arm, losses):
    return int(f"{losses:02b}"[arm])


def histories(tree, player):
    return [(found.history, found.context) for found in tree.information_sets(player)]


def test_two_arms_against_an_oblivious_adversary():
    games = {T: mc.experts_game(2, T, adversary="oblivious") for T in (1, 2, 3, 4)}
    totals = [
        T * mc.solve(mc.game_tree(game, feedback=arms_loss), exact=True).exact for T, game in games.items()
    ]
    assert list(map(str, totals)) == ["1/2", "1/2", "3/4", "33/40"]


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
@pytest.mark.parametrize("contexts", ["none", "picked", "drawn"])
def test_it_is_the_tree_that_coarsen_gives(adversary, contexts):
    rng = random.Random(f"{adversary} {contexts}")
    tables = {name: [[rng.choices(range(-3, 4), k=2) for _ in range(3)] for _ in range(2)] for name in "ab"}
    chances = {"a": "1/3", "b": "2/3"} if contexts == "drawn" else None
    game = mc.VectorGame(
        tables["a"] if contexts == "none" else tables, 2, adversary=adversary, chances=chances
    )

    def signal(*played):
        return None if played[-2] == (played[0] == "a") else min(played[-1], 1)

    # A function that can take the two moves alone is given no context.
    feedback, reads = (lambda c, x, y: signal(c, x, y), slice(3)) if chances else (signal, slice(-2, None))
    direct = mc.game_tree(game, feedback=feedback)
    whole = mc.game_tree(game)
    merged = whole.coarsen(2, lambda found: [(*one[:-1], signal(*one[reads])) for one in found.history])
    assert len(direct.information_sets(2)) < len(whole.information_sets(2))
    assert direct.nodes == merged.nodes
    assert histories(direct, 2) == histories(merged, 2)


def test_the_outcome_as_a_signal_hides_nothing_and_none_hides_all():
    assert mc.game_tree(GAME, feedback=lambda x, y: y).nodes == mc.game_tree(GAME).nodes
    # A learner who is told nothing can only guess which of two experts will always be right.
    assert mc.solve(
        mc.game_tree(mc.experts_game(2, 3), feedback=lambda x, y: None), exact=True
    ).exact == Fraction(1, 2)


def test_signals_that_print_alike_stay_apart():
    tree = mc.game_tree(GAME, feedback=lambda x, y: (1, "1")[y])
    assert mc.solve(tree, exact=True).exact == mc.solve(GAME, exact=True).exact


def test_a_history_holds_only_what_its_player_has_seen():
    low, high = GAME.grid
    game = mc.CalibrationGame(GAME.grid, 2, adversary="oblivious")
    tasting = mc.game_tree(game, feedback=lambda x, y: y if x == high else None)
    assert [found.history for found in tasting.information_sets(1)] == [(), ((None, 0),), ((None, 1),)]
    assert {found.label: found.history for found in tasting.information_sets(2)} == {
        "start": (),
        "1/4:?": ((low, None),),
        "3/4:0": ((high, 0),),
        "3/4:1": ((high, 1),),
    }
    by_text = tasting.coarsen(2, lambda found: found.label.partition(":")[0])
    assert histories(by_text, 2) == [(None, None)] * 3


def test_a_history_with_contexts_is_what_a_solvers_strategy_takes():
    game = mc.multicalibration_game(GAME.grid, 2, {"young": ["a", "b"], "urban": ["b", "c"]})
    best = mc.solve(game, exact=True)
    worst = mc.worst_case(mc.game_tree(game), lambda found: best.forecaster(found.history, found.context))
    assert worst.exact == best.exact


@pytest.mark.parametrize(
    ("game", "feedback", "cause"),
    [
        (GAME, "bandit", r"feedback\(x, y\)"),
        (GAME, lambda context, x, y: y, r"feedback\(x, y\)"),
        (GAME, lambda x, y: [y], "hashable"),
        ([[1, 0], [0, 1]], lambda x, y: y, "played in rounds"),
        (mc.game_tree(GAME), lambda x, y: y, "coarsen"),
    ],
)
def test_refusals(game, feedback, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.game_tree(game, feedback=feedback)
