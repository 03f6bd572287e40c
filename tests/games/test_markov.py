import csv
import math
import pickle
import random
import runpy
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import markov_games
import pytest
from markov_games import inspection, oshi_zumo, random_game, switching
from oracle import matrix_value

import minimaxcal as mc


def plain_value(game, forecaster=None, adversary=None):
    """Shapley's recursion, which reads the game's own functions."""

    def entry(state, x, y, t):
        following = game.advance(state, x, y)
        pairs = following.pairs if isinstance(following, mc.Lottery) else [(1, following)]
        rest = sum(chance * value(own, t + 1) for chance, own in pairs if chance)
        return Fraction(game.cost(state, x, y) if game.cost else 0) + game.discount * rest

    def mean(mix, entries):
        return sum(Fraction(p) * own for p, own in zip(mix, entries, strict=True))

    @cache
    def value(state, t):
        if t == game.horizon or (moves := game.moves(state)) is None:
            return Fraction(game.final(state) if game.final else 0)
        matrix = [[entry(state, x, y, t) for y in moves[1]] for x in moves[0]]
        if forecaster:
            matrix = [[mean(forecaster(state, t), column) for column in zip(*matrix, strict=True)]]
        if adversary:
            matrix = [[mean(adversary(state, t), row)] for row in matrix]
        return matrix_value(matrix)

    return lambda state=game.start, t=0: value(state, t)


def seeded(seed):
    return random_game(random.Random(seed), [1, 2, 3, 4, None][seed % 5])


def uneven(game, side):
    def strategy(state, t):
        weights = [(t + state + k) % 3 + (k == 0) for k in range(len(game.moves(state)[side]))]
        return [Fraction(weight, sum(weights)) for weight in weights]

    return strategy


def holds(result, value):
    return result.lower <= value <= result.upper and result.upper - result.lower < 1e-10


def pennies(horizon=2, **changes):
    rules = {"moves": lambda state: ("HT", "HT"), "advance": lambda state, x, y: state + (x == y)}
    return mc.MarkovGame(7, horizon, **rules | changes)


@pytest.mark.parametrize("seed", range(30))
def test_every_method_gives_the_value_and_strategies_that_keep_it(seed):
    game = seeded(seed)
    value = plain_value(game)()
    exact, rounded = mc.solve(game, exact=True), mc.solve(game, method="general")
    assert exact.exact == value
    assert holds(rounded, value)
    assert plain_value(game, exact.forecaster)() == value == plain_value(game, None, exact.adversary)()
    assert plain_value(game, rounded.forecaster)() <= rounded.upper
    assert plain_value(game, None, rounded.adversary)() >= rounded.lower
    assert mc.worst_case(game, exact.forecaster, exact=True).exact == value


@pytest.mark.parametrize("seed", [0, 1, 4, 6, 9, 11, 14, 16])
def test_the_linear_program_agrees(seed):
    game = seeded(seed)
    value, by_lp = plain_value(game)(), mc.solve(game, method="lp", exact=True)
    assert by_lp.exact == value == mc.solve(mc.game_tree(game), exact=True).exact
    assert mc.worst_case(game, by_lp.forecaster, exact=True).exact == value
    program = mc.linear_program(game)
    assert program.problem.solve() == pytest.approx(value, abs=1e-6)
    assert mc.worst_case(game, program.strategy()).value == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("method", ["auto", "general"])
@pytest.mark.parametrize("seed", range(15))
def test_fixed_strategies(seed, method):
    game = seeded(seed)
    forecaster, adversary = uneven(game, 0), uneven(game, 1)
    worst, best = (
        mc.worst_case(game, forecaster, method=method),
        mc.best_response(game, adversary, method=method),
    )
    assert holds(worst, plain_value(game, forecaster)())
    assert holds(worst, plain_value(game, forecaster, worst.adversary)())
    assert holds(best, plain_value(game, None, adversary)())
    assert holds(best, plain_value(game, best.forecaster, adversary)())
    met = mc.expected_error(game, forecaster, adversary, method=method)
    assert holds(met, plain_value(game, forecaster, adversary)())
    assert (met.exact is None) == (method == "general")


@pytest.mark.parametrize("seed", [2, 3, 4, 7, 8, 9])
def test_simulation_and_the_policy_table(seed):
    game = seeded(seed)
    forecaster, adversary, value = uneven(game, 0), uneven(game, 1), plain_value(game)
    low, high = mc.simulate(game, forecaster, adversary, runs=400, confidence=0.9999, rng=0).interval
    assert low - 1e-9 <= plain_value(game, forecaster, adversary)() <= high + 1e-9
    table = mc.policy_table(game)
    assert list(table.value) == pytest.approx(list(map(value, table.state, table["round"] - 1)))
    assert list(table.filter(regex=r"^P\(").sum(axis=1)) == pytest.approx([1] * len(table))
    losses = mc.policy_table(game, forecaster=forecaster)
    assert losses.reach @ losses.gives_away == pytest.approx(plain_value(game, forecaster)() - value())


def test_reference_values(shared):
    with (shared / "reference-values-markov.csv").open() as file:
        rows = list(csv.DictReader(file))
    games, gallery = dict(vars(markov_games)), Path(__file__).parents[2] / "notebooks" / "gallery"
    for script in ("robots.py", "sign_preservation.py"):
        games |= runpy.run_path(gallery / script)
    assert len(rows) >= 10
    for row in rows:
        game = games[row["game"]](*map(int, row["arguments"].split()))
        assert mc.solve(game).value == pytest.approx(float(row["value"]), abs=2e-10)


def test_the_inspection_game_meets_its_formula():
    published = Fraction(math.comb(11, 4), sum(math.comb(12, i) for i in range(5)))
    assert mc.solve(inspection(12, 4), exact=True).exact == published


@pytest.mark.parametrize("method", ["fractions", "general"])
@pytest.mark.parametrize("game", [switching(4), oshi_zumo(3, 4, 1), replace(oshi_zumo(4, 4, 1), horizon=9)])
def test_a_strategy_is_optimal_where_no_play_leads(game, method):
    forecaster = mc.solve(game, method=method).forecaster
    for state, t in (
        [((3, 0), 1), ((-1, 1), 0)] if game.cost else [((5, 6, 0), 0), ((2, 3, 1), 3), ((3, 3, 0), 7)]
    ):
        assert plain_value(game, forecaster)(state, t) == pytest.approx(
            plain_value(game)(state, t), abs=1e-12
        )


def test_a_state_machine_is_shown_the_state():
    # It calls the adversary's last move, which the adversary then avoids: it is paid 1 for each miss.
    game = pennies(4, cost=lambda state, x, y: x != y)
    echo = mc.StateMachine("H", lambda last, state: {last: 1}, lambda last, state, x, y: y)
    for method in ("fractions", "general"):
        worst = mc.worst_case(game, echo, method=method)
        assert holds(worst, 4)
        assert worst.adversary.vector([(7, "H", "T")], 7) == (1, 0)
    with pytest.raises(mc.InputError, match="history"):
        worst.adversary(7, 1)


def test_rules_are_asked_once_and_only_where_play_leads():
    asked = []
    game = switching(40)
    counted = replace(game, advance=lambda *cell: asked.append(cell) or game.advance(*cell))
    mc.solve(counted, method="general")
    assert len(asked) == len(set(asked))
    ends_only = replace(
        inspection(3, 0), horizon=None, moves=lambda state: None if state else (["rest"], ["violate"])
    )
    assert mc.solve(
        replace(ends_only, final={"violated": 5}.__getitem__), method="general"
    ).value == pytest.approx(6)


def test_a_later_call_sees_a_changed_global():
    price = [1]
    game = pennies(cost=lambda state, x, y: price[0] * (x == y))
    assert mc.solve(game).exact == 1
    price[0] = 3
    assert mc.solve(game).exact == 3


def test_a_game_that_ends_early_ignores_a_long_horizon():
    long = replace(oshi_zumo(3, 4, 1), horizon=10**12)
    value = plain_value(long)()
    assert mc.solve(long, exact=True).exact == value
    assert holds(mc.solve(long, method="general"), value)
    assert holds(mc.worst_case(long, "optimal"), value)
    assert mc.simulate(long, "optimal", "optimal", runs=2, rng=0).errors[0] in (-1, 0, 1)
    over = pennies(moves=lambda state: None, final=lambda state: state)
    assert [mc.solve(over, method=method).value for method in ("auto", "general", "lp")] == pytest.approx(
        [7] * 3
    )
    assert mc.policy_table(over).empty


def test_floats_in_a_lottery():
    def game(*chances):
        return pennies(
            1, advance=lambda *_: mc.Lottery(zip(chances, (0, 1), strict=True)), final=lambda state: state
        )

    assert mc.solve(game(0.9, 0.1)).exact == Fraction(1, 10)
    rescaled = mc.solve(game(0.9, 1 - 0.9))
    assert rescaled.exact is None
    assert rescaled.value == pytest.approx(0.1)
    assert "floats" in rescaled.notes[0]


@pytest.mark.parametrize("method", ["fractions", "general", "lp"])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"advance": lambda *_: [1]}, r"\[1\], is not hashable"),
        ({"advance": lambda *_: mc.Lottery([(1, [1])])}, r"\[1\], is not hashable"),
        ({"advance": lambda *_: mc.Lottery([(0.5, 1), (0.4, 2)])}, "total 0.9, not 1"),
        ({"advance": lambda *_: mc.Lottery([(1.5, 1), (-0.5, 2)])}, "negative"),
        ({"advance": lambda *_: mc.Lottery([0.5, 0.5])}, "pairs"),
        ({"moves": lambda state: ("HT", [])}, "adversary has no move"),
        ({"moves": lambda state: ({1, 2}, "HT")}, "no order"),
        ({"moves": lambda state: [1, 2, 3]}, "two sequences"),
        ({"cost": lambda *_: math.inf}, "finite"),
        ({"cost": lambda *_: math.nan}, "finite"),
        ({"cost": lambda *_: None}, "must be a number"),
        ({"advance": lambda *_: 7, "final": lambda state: math.nan}, "final payment"),
        ({"horizon": None}, "seem to have no end|can recur"),
    ],
)
def test_bad_rules_are_refused_with_the_state(changes, message, method):
    if "horizon" in changes:
        changes = {
            "horizon": None,
            "advance": lambda state, x, y: {7: 8, 8: 9 if x == y else 7, 9: 10}[state],
        }
        changes["moves"] = lambda state: None if state == 10 else ("HT", "HT")
    with pytest.raises(mc.InputError, match=message) as error:
        mc.solve(pennies(**changes), method=method)
    assert "state 7" in str(error.value) or "state 8" in str(error.value)


def test_states_with_no_end_and_limits():
    with pytest.raises(mc.TooLargeError, match=r"state 200007 .* no end"):
        mc.solve(pennies(None, moves=lambda state: ("H", "H")))
    with pytest.raises(mc.TooLargeError, match="max-seconds"):
        mc.solve(replace(pennies(60), start=(), advance=lambda state, x, y: (*state, x, y)), max_seconds=0.2)
    with pytest.raises(mc.TooLargeError, match="would take"):
        mc.solve(pennies(10**12, advance=lambda state, x, y: x))
    with pytest.raises(mc.TooLargeError, match="nodes or more"):
        mc.game_tree(switching(50))
    assert mc.solve(pennies(300, cost=lambda state, x, y: 10**305 * (x == y))).lower <= 150 * 10**305


def test_bad_strategies_and_questions():
    game = pennies()
    for wrong, message in [
        (lambda state, t: [1], "state 7.*length is 1"),
        (lambda history: [1, 0], "function of the state and the rounds"),
        ("approachability", "choose from: optimal, deterministic"),
        (mc.solve(game).adversary, "order of the arguments"),
    ]:
        with pytest.raises(mc.InputError, match=message):
            mc.worst_case(game, wrong)
    with pytest.raises(mc.InputError, match="has ended"):
        mc.solve(game).forecaster(7, 2)
    with pytest.raises(mc.InputError, match="running sum"):
        mc.solve(game, method="lattice")
    with pytest.raises(mc.InputError, match="policy_table"):
        _ = mc.worst_case(game, "optimal").line


@pytest.mark.parametrize("method", ["fractions", "general"])
def test_results_pickle_with_their_strategies(method):
    game = switching(5)
    for result in mc.solve(game, method=method), mc.worst_case(game, lambda state, t: (1, 0), method=method):
        assert pickle.loads(pickle.dumps(result)).adversary((1, 0), 3) == result.adversary((1, 0), 3)


def test_a_sweep_never_returns_the_row_of_a_changed_game(tmp_path):
    def values(price):
        frame = mc.sweep(game=lambda T: switching(T, price), over={"T": [2, 3]}, out=tmp_path / "rows.csv")
        return list(frame.value)

    for _ in range(2):
        assert values(0.25) == pytest.approx([plain_value(switching(T))() for T in (2, 3)])
    with pytest.raises(mc.InputError, match="has changed"):
        values(0)
