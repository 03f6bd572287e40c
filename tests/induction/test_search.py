import random
from fractions import Fraction

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.core.arrays import distinct_rows
from minimaxcal.core.budget import Budget
from minimaxcal.solvers.named import worst_case_question
from minimaxcal.solvers.question import Effort
from minimaxcal.solvers.worst import answer_worst_case

GENERAL = ["approachability", "approachability-realized"]
NAMES = [*GENERAL, "foster", "foster-vohra", "forecast-hedging", "running-frequency"]


def random_case(seed):
    """A small game of any kind and one of its forecasters. Some grids are too fine for 64-bit states."""
    rng = random.Random(seed)
    adversary = rng.choice(["adaptive", "oblivious"])
    if seed % 4 == 3:
        rows, columns = rng.randint(1, 3), rng.randint(1, 3)
        table = [[[rng.randint(-3, 2) for _ in "ab"] for _ in range(columns)] for _ in range(rows)]
        measure = rng.choice(["l1", "max", "max-coordinate", [(1, -2), ("1/3", 1)]])
        return mc.VectorGame(table, 3, measure, adversary=adversary), rng.choice(GENERAL)
    unit = rng.choice([6, 10, 10**20])
    grid = mc.Grid({Fraction(rng.randint(0, unit), unit) for _ in range(3)})
    measures = ["ece"] * 4 + ["max", "step", "cutoff", "smooth", "k2", lambda g, n: g[0] * n[-1] - 1]
    game = mc.CalibrationGame(grid, rng.randint(1, 5), measure=rng.choice(measures), adversary=adversary)
    return game, rng.choice(NAMES)


def searched(game, forecaster, **options):
    return mc.worst_case(game, forecaster, method="search", **options)


def assert_all_agree(game, forecaster):
    truth, found = mc.worst_case(game, forecaster, exact=True).exact, searched(game, forecaster)
    assert (found.method, found.exact) == ("search", None)
    results = [found]
    if game.adversary == "adaptive" or not game.rules.chances:
        method = "general" if game.adversary == "adaptive" else "sequences"
        results.append(whole := mc.worst_case(game, forecaster, method=method))
        assert whole.upper - whole.lower < 1e-11 and found.lower > truth - Fraction(1, 10**8)
    for result in results:
        forced = mc.expected_error(game, forecaster, result.adversary, exact=True).exact
        assert result.lower <= forced <= truth <= result.upper


@pytest.mark.parametrize("seed", range(32))
def test_the_passes_and_the_search_agree_with_the_exact_pass(seed):
    assert_all_agree(*random_case(seed))


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
@pytest.mark.parametrize("chances", [None, {"a": "1/3", "b": "2/3"}])
def test_they_agree_in_a_game_with_contexts(adversary, chances):
    rng = random.Random(0)
    payoffs = {c: [[[rng.randint(-3, 3) for _ in "ab"] for _ in "01"] for _ in "01"] for c in "ab"}

    def mix(state, context):
        return (share := Fraction(1 + (state + (context == "a")) % 3, 5)), 1 - share

    mine = mc.StateMachine(0, mix, lambda state, context, x, y: (2 * state + x + y + (context == "b")) % 7)
    assert_all_agree(mc.VectorGame(payoffs, 3, "l1", adversary=adversary, chances=chances), mine)


@pytest.mark.parametrize("seed", range(20))
def test_a_state_machine_is_exact(seed):
    game, _ = random_case(seed)

    def mix(state):
        rng = random.Random(f"{seed} {state}")
        weights = [rng.randrange(3) + (x == 0) for x in range(game.rules.shape[0])]
        return [Fraction(weight, sum(weights)) for weight in weights]

    machine = mc.StateMachine(0, mix, lambda state, c, a: (2 * state + a + game.rules.index(c)) % 5)
    worst = mc.worst_case(game, machine)
    assert worst.exact == mc.worst_case(game, machine, exact=True).exact
    assert worst.exact == mc.expected_error(game, machine, worst.adversary).exact


@pytest.mark.parametrize("cause", ["float mix", "float measure"])
def test_a_state_machine_without_a_fraction_gets_tight_bounds(cause):
    def worst(half, number):
        game = mc.CalibrationGame(mc.Grid.midpoints(2), 4, measure=lambda biases: number(max(biases)))
        return mc.worst_case(game, mc.StateMachine(0, lambda state: (half, half), lambda *_: 0))

    truth = worst("1/2", Fraction).exact
    result = worst(0.5 if cause == "float mix" else "1/2", float if cause == "float measure" else Fraction)
    assert result.exact is None
    assert truth - 1e-12 < result.lower <= truth <= result.upper < truth + 1e-12


@pytest.mark.parametrize("seed", range(12))
def test_the_best_deterministic_forecaster(seed):
    game, _ = random_case(seed)
    worst = mc.worst_case(game, "deterministic")
    assert worst.exact == mc.worst_case(game, "deterministic", exact=True).exact
    assert worst.exact == mc.worst_case(game, worst.forecaster).exact


def narrow_search(game, forecaster):
    """The work is counted, and this allows the least."""
    question = worst_case_question(game, forecaster, method="search", effort=Effort(work=0))
    return answer_worst_case(question, Budget.of())


@pytest.mark.parametrize(
    ("name", "horizon"), [("approachability", 16), ("approachability-realized", 28), ("forecast-hedging", 20)]
)
def test_a_search_that_is_cut_short_still_holds_the_worst_case(name, horizon):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), horizon)
    truth, found = mc.worst_case(game, name), narrow_search(game, name)
    assert mc.solve(game).value < found.lower <= truth.upper < found.upper
    assert found.lower <= mc.expected_error(game, name, found.adversary).upper
    assert str(found).startswith("[") and game.error(found.line.history) >= found.lower


def test_lines_that_are_dropped_count_as_no_error():
    game, coin = mc.CalibrationGame(mc.Grid.midpoints(3), 12), [Fraction(1, 3)] * 3
    forgetful = mc.StateMachine(0, lambda state: coin, lambda *_: 0)
    found = narrow_search(game, lambda history: coin)
    assert 0.1666 < found.lower <= mc.worst_case(game, forgetful).upper <= found.upper


@pytest.mark.parametrize("name", ["approachability", "foster-vohra", "running-frequency"])
def test_the_error_on_the_sequence_found_is_tight(name):
    game = mc.CalibrationGame(mc.Grid([0, "1/3", "9/10"]), 9, adversary="oblivious")
    found = narrow_search(game, name)
    assert 0 <= mc.expected_error(game, name, found.adversary, exact=True).exact - found.lower < 1e-13


def test_an_interval_has_no_value_unless_it_is_as_narrow_as_asked(cli):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 4)
    for found in (searched(game, "foster"), searched(game, "foster", tolerance=1e-3)):
        with pytest.raises(mc.InputError, match="`lower` and `upper`"):
            print(found.value)
    assert searched(game, "foster", tolerance=1).value == float((found.lower + found.upper) / 2)
    shown = cli("worst", "foster", "-N", 2, "-T", 4, "--method", "search", "--json").json
    assert (shown["method"], shown["value"], shown["lower"]) == ("search", None, float(found.lower))


def test_a_search_that_cannot_finish_is_refused():
    with pytest.raises(mc.TooLargeError, match="simulate"):
        mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(2), 10**9), "foster")


def test_rows_merge_even_when_their_keys_would_wrap():
    rows = np.random.default_rng(0).choice([-(2**61), 0, 1, 2**40, 2**61], (500, 4))
    distinct, places = distinct_rows(rows)
    assert (distinct[places] == rows).all()
    assert len(distinct) == len(set(map(tuple, rows.tolist())))


@pytest.mark.parametrize(
    "payoffs", [[[(0, 3), (0, -1)], [(-1, 0), (2, 0)]], [[(3,), (-1,)], [(-1,), (2,)]]], ids=["two", "one"]
)
def test_a_forecaster_made_for_other_payoffs_keeps_its_own_sums(payoffs):
    experts = mc.VectorGame([[(0, 1), (0, -1)], [(-1, 0), (1, 0)]], 5)
    forecaster, game = mc.forecaster("approachability-realized", experts), mc.VectorGame(payoffs, 5)
    result = mc.worst_case(game, forecaster, method="general")
    assert result.lower <= mc.worst_case(game, lambda history: forecaster(history)).exact <= result.upper


@pytest.mark.parametrize("name", ["round-to-nearest", "deterministic"])
@pytest.mark.parametrize("measure", ["ece", "step"])
def test_the_worst_adversary_of_an_oblivious_game_is_oblivious(name, measure):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 4, measure=measure, adversary="oblivious")
    worst = mc.worst_case(game, name)
    assert 0 <= worst.exact - mc.expected_error(game, name, worst.adversary).exact < 1e-9
    assert mc.best_response(game, worst.adversary).exact <= worst.exact
