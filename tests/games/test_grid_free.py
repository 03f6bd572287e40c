"""The game in which any number in [0, 1] may be forecast."""

import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal import InputError, TooLargeError


def free(horizon, **options):
    return mc.CalibrationGame("any", horizon, **options)


def laplace(history):
    return Fraction(sum(y for _, y in history) + 1, len(history) + 2)


def wavering(history):
    """It randomises, and reads its own draws."""
    last, outcome = history[-1] if history else (Fraction(1, 2), 0)
    return {(last + outcome) / 2: "1/3", "1/2": "2/3"} if last + outcome != 1 else "1/4"


def on_a_grid(forecaster, grid):
    def listed(history):
        said = forecaster(history)
        mix = {Fraction(d): p for d, p in said.items()} if isinstance(said, dict) else {Fraction(said): 1}
        return [mix.get(d, 0) for d in grid]

    return listed


@pytest.mark.parametrize(("horizon", "error"), [(4, Fraction(17, 30)), (8, Fraction(173, 315))])
def test_laplace_has_its_worst_case_and_bad_line(horizon, error):
    in_floats = mc.StateMachine(
        (0, 0), lambda s: (s[0] + 1) / (s[1] + 2), lambda s, d, y: (s[0] + y, s[1] + 1)
    )
    for forecaster in (laplace, in_floats):
        worst = mc.worst_case(free(horizon), forecaster)
        assert worst.exact == error == worst.line.error == free(horizon).error(worst.line.history)
        assert all(d == laplace(worst.line.history[:t]) for t, (d, _) in enumerate(worst.line.history))
    assert "forecast  outcome" in str(worst.line)


@pytest.mark.parametrize("adversary", ["adaptive", "oblivious"])
@pytest.mark.parametrize("measure", mc.MEASURES)
def test_every_measure_agrees_with_a_grid_that_holds_the_forecasts(measure, adversary):
    grid = mc.Grid.endpoints(17)
    game, listed = (mc.CalibrationGame(g, 3, measure=measure, adversary=adversary) for g in ("any", grid))
    same = on_a_grid(wavering, grid)
    assert mc.worst_case(game, wavering).exact == mc.worst_case(listed, same, exact=True).exact
    for rival in ("coin", [1, "1/3", 0], lambda history: Fraction(1, 2 + sum(y for _, y in history))):
        expected = mc.expected_error(listed, same, rival, exact=True).exact
        assert mc.expected_error(game, wavering, rival).exact == expected


def test_simulation_and_live_play_draw_the_named_forecasts():
    low, high = mc.simulate(free(5), wavering, "contrarian", runs=400, rng=0, confidence=0.999).interval
    assert low < mc.expected_error(free(5), wavering, "contrarian").value < high
    live = pickle.loads(pickle.dumps(mc.worst_case(free(3), wavering))).forecaster
    assert live([("1/2", 1)]) == {Fraction(3, 4): Fraction(1, 3), Fraction(1, 2): Fraction(2, 3)}
    assert live.predict() in (Fraction(1, 4), Fraction(1, 2))


def test_a_forecaster_that_was_made_for_a_grid_keeps_its_worst_case():
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 5)
    foster = mc.forecaster("foster", game)
    assert mc.worst_case(free(5), foster).exact == mc.worst_case(game, foster).exact


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        (0.3, 0.1 + 0.2, r"0.3 \(3/10\) and 0.30000000000000004"),
        (2**-0.5, np.nextafter(2**-0.5, 1), "0.7071067811865476 and 0.7071067811865477"),
        (2**-0.5, np.float32(2**-0.5), "0.7071067811865476 and 0.707106"),
    ],
)
def test_forecasts_that_differ_by_rounding_are_refused(first, second, shown):
    def forecaster(history):
        return second if history else first

    for ask in (mc.worst_case, lambda *given: mc.simulate(*given, "coin")):
        with pytest.raises(InputError, match=shown):
            ask(free(2), forecaster)


def test_a_float_that_is_repeated_is_one_level_and_exact_neighbours_are_two():
    echo = mc.worst_case(free(2), lambda history: history[0][0] if history else 2**-0.5)
    assert echo.exact is None and echo.value == pytest.approx(2**-0.5) and echo.notes
    near = Fraction(1, 2) + Fraction(1, 10**20)
    assert free(2).error([("1/2", 1), (near, 0)]) == (near + Fraction(1, 2)) / 2


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (1.5, "from 0 to 1, not 1.5"),
        (float("nan"), "nan"),
        (None, "None"),
        ((0.5, 0.5), "return a forecast or a mapping"),
        ({0.5: 0.5}, "sum to 0.5"),
        ({}, "sum to 0"),
    ],
)
def test_a_bad_forecast_is_named_with_its_history(said, message):
    with pytest.raises(InputError, match=rf"after the history \(\(1/2, [01]\)\) are not valid: .*{message}"):
        mc.worst_case(free(3), lambda history: said if history else 0.5)


@pytest.mark.parametrize(("horizon", "width"), [(1, 2e-8), (2, 2e-8), (3, 2e-8), (4, 3e-4)])
def test_the_bracket_lies_below_a_fine_grid(horizon, width):
    found = mc.solve(free(horizon), tolerance=width)
    assert found.upper - width <= found.lower <= found.value
    assert found.lower <= mc.solve(mc.CalibrationGame([*mc.Grid.farey(6), 0.24075, 0.75925], horizon)).upper
    assert mc.worst_case(free(horizon), found.forecaster).lower <= found.upper


def test_the_adversary_forces_the_lower_end_on_forecasts_inside_the_spans():
    found = mc.solve(free(4))
    points = [0, 0.07, 0.24075, 0.2617, "1/3", "1/2", 0.6, 0.74, 0.75925, 1]
    best = mc.best_response(mc.CalibrationGame(points, 4), lambda history: found.adversary(history))
    assert found.lower <= best.upper


def test_without_a_tolerance_the_bracket_has_no_value():
    with pytest.raises(InputError, match="`lower` and `upper`"):
        _ = mc.solve(free(4)).value


def test_an_adversary_that_sees_no_forecast_is_answered_exactly():
    found = mc.solve(game := free(3, adversary="oblivious"), exact=True)
    assert found.exact == Fraction(17, 54) == mc.worst_case(game, found.forecaster).exact
    assert mc.expected_error(game, found.forecaster, found.adversary).exact == found.exact
    assert mc.best_response(free(3), [1, 0, 0]).exact == 0


@pytest.mark.parametrize(("horizon", "measure"), [(3, "ece"), (3, "k2")])
def test_compare_has_an_optimal_row_under_any_measure(horizon, measure):
    game = free(horizon, measure=measure)
    table = mc.compare(game, {"laplace": laplace})
    lines = (
        [(laplace([(0, y) for y in ys[:t]]), ys[t]) for t in range(3)] for ys in product((0, 1), repeat=3)
    )
    assert table["laplace"].exact == max(map(game.error, lines)) > table["optimal"].upper
    assert "laplace" in table.to_latex() and "no grid" in table.to_latex()
    assert mc.plot_comparison(table).get_yticklabels()[1].get_text() == "laplace"


@pytest.mark.parametrize(
    "ask",
    [
        lambda: mc.solve(free(13)),
        lambda: mc.solve(free(9), tolerance=1e-2),
        lambda: mc.solve(free(10**9)),
        lambda: mc.solve(free(3), exact=True),
        lambda: mc.solve(free(3, measure="k2")),
        lambda: mc.best_response(free(3), lambda history: 1),
    ],
)
def test_a_refusal_says_that_any_grid_gives_an_upper_bound(ask):
    with pytest.raises((InputError, TooLargeError), match="Any grid gives an upper bound"):
        ask()


@pytest.mark.parametrize(
    "ask",
    [
        mc.game_tree,
        mc.linear_program,
        mc.policy_table,
        mc.neighbour_value,
        mc.plot_policy,
        lambda game: mc.error_distribution(game, laplace, "coin"),
        lambda game: mc.worst_case(game, "foster"),
        lambda game: mc.worst_case(game, "deterministic"),
        lambda game: mc.worst_case(game, laplace, method="general"),
        lambda game: mc.worst_case(game, laplace).line.explained(),
        lambda game: mc.worst_case(game, mc.BiasRule(lambda biases, t: biases)),
        lambda game: mc.write_certificate(game, "unwritten.json"),
        lambda game: mc.write_certificate(game, "unwritten.json", result=mc.worst_case(game, laplace)),
        lambda game: free(2, measure=lambda biases: sum(biases)),
    ],
)
def test_what_needs_a_grid_says_so(ask):
    with pytest.raises(InputError, match=r"\bgrid\b"):
        ask(free(2))


def test_the_command_line_takes_no_grid(cli):
    found = cli("solve", "--grid", "any", "-T", 3, "--tolerance", 1e-2, "--json").json
    assert found["lower"] <= 29 / 84 <= found["upper"]
    assert "Leave out -N" in cli("solve", "--grid", "any", "-N", 2, "-T", 3).err
