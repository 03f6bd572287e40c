"""OpenSpiel's own games. These tests skip without the group `peers`."""

from fractions import Fraction

import pytest

import minimaxcal as mc

pyspiel = pytest.importorskip("pyspiel")
pytestmark = pytest.mark.filterwarnings("ignore")  # OpenSpiel's own


def test_kuhn_poker_has_its_published_value_and_its_labels():
    result = mc.solve(pyspiel.load_game("kuhn_poker"), exact=True)
    assert result.exact == Fraction(-1, 18)  # Kuhn (1950)
    assert result.strategies[1]("2b") == (0, 1)  # a king calls a bet


@pytest.mark.parametrize("name", ["kuhn_poker", "liars_dice(dice_sides=3)", "leduc_poker"])
def test_openspiel_cannot_exploit_the_strategies(name):
    game = pyspiel.load_game(name)
    tree = mc.game_tree(game)
    result = mc.solve(tree)
    legal = pyspiel.UniformRandomPolicy(game).policy_table()
    policy = {
        found.label: [
            (action, float(chance))
            for (action, _), chance in zip(legal[found.label], strategy(found), strict=True)
        ]
        for player, strategy in enumerate(result.strategies, 1)
        for found in tree.information_sets(player)
    }
    assert pyspiel.nash_conv(game, policy) == pytest.approx(0, abs=1e-7)


def test_simultaneous_moves_stay_hidden():
    result = mc.solve(pyspiel.create_matrix_game([[3, -1], [-2, 4]], [[-3, 1], [2, -4]]), exact=True)
    assert (result.exact, result.strategies[0](1)) == (1, (Fraction(3, 5), Fraction(2, 5)))


@pytest.mark.parametrize("hidden", [False, True])
def test_a_symmetric_game_of_simultaneous_moves_is_fair(hidden):
    game = pyspiel.load_game("goofspiel", {"num_cards": 3, "imp_info": hidden})
    assert mc.solve(game, exact=True).exact == 0


def test_a_board_that_is_reached_in_two_ways_is_no_lapse_of_memory():
    # The piles' exclusive or is 0, so whoever moves first loses (Bouton).
    assert mc.solve(pyspiel.load_game("nim(pile_sizes=1;2;3)")).exact == -1


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("matrix_pd", mc.InputError, "general-sum"),
        ("kuhn_poker(players=3)", mc.InputError, "3 players"),
        ("liars_dice_ir(dice_sides=3)", mc.InputError, "imperfect recall"),
        ("chess", mc.TooLargeError, "estimated .* nodes"),
    ],
)
def test_refusals(name, error, cause):
    with pytest.raises(error, match=cause):
        mc.solve(pyspiel.load_game(name))


def test_computed_floats_give_bounds_around_the_true_value():
    result = mc.solve(pyspiel.load_game("normal_form_extensive_game(game=kuhn_poker())"), exact=True)
    assert result.exact is None
    assert result.lower <= Fraction(-1, 18) <= result.upper < result.lower + Fraction(1, 10**11)
    assert "no simple fraction" in result.notes[0]


def test_the_uniform_policy_in_each_of_its_forms():
    from open_spiel.python import policy

    game = pyspiel.load_game("kuhn_poker")
    table = policy.TabularPolicy(game)
    for given in (
        *(
            table,
            policy.UniformRandomPolicy(game),
            pyspiel.UniformRandomPolicy(game),
            pyspiel.UniformPolicy(),
        ),
        table.to_dict(),
        {label: dict(pairs) for label, pairs in table.to_dict().items()},
        dict.fromkeys(table.state_lookup, ("1/2", "1/2")),
    ):
        assert mc.worst_case(game, given).exact == Fraction(1, 2)
        assert mc.best_response(game, given).exact == Fraction(-5, 12)
    with pytest.raises(mc.InputError, match="that game itself"):
        mc.worst_case(mc.game_tree(game), table)
    with pytest.raises(mc.InputError, match="plays the action 7"):
        mc.worst_case(game, {label: {7: 1.0} for label in table.state_lookup})


@pytest.mark.parametrize("name", ["liars_dice(dice_sides=3)", "goofspiel(num_cards=3,imp_info=True)"])
def test_a_random_policy_earns_what_openspiel_says(name):
    import numpy as np
    from open_spiel.python import policy
    from open_spiel.python.algorithms.expected_game_score import policy_value

    game = pyspiel.load_game(name)
    noisy = policy.TabularPolicy(game).copy_with_noise(
        alpha=0.9, beta=1, random_state=np.random.RandomState(0)
    )
    expected = policy_value(game.new_initial_state(), noisy if "goof" in name else [noisy, noisy])[0]
    for given in (noisy, noisy.to_dict()):
        assert mc.expected_error(game, given, given).value == pytest.approx(expected, abs=1e-12)
