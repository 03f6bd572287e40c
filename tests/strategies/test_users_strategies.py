"""Users' own strategies: vectorized machines, contexts, and errors in their code."""

import pickle
from fractions import Fraction
from itertools import count

import numpy as np
import pytest

import minimaxcal as mc

GAME = mc.CalibrationGame(mc.Grid.midpoints(3), 5)
SIXTHS = np.array([1, 3, 5])
RAIN = {
    "wet": [[(0, 1), (0, -1)], [(-1, 0), (1, 0)]],
    "dry": [[(1, 1), (0, -2)], [(-1, 0), (2, 0)]],
}


def lean(biases):
    weights = 1 / (1 + np.abs(np.asarray(biases, dtype=float)))
    return weights / weights.sum(axis=-1, keepdims=True)


def add_biases(states, forecasts, outcomes):
    assert forecasts.dtype == outcomes.dtype == np.int64
    states[np.arange(len(states)), forecasts] += 6 * outcomes - SIXTHS[forecasts]
    forecasts[:] = outcomes[:] = 0
    return states


def lean_on_history(history):
    return lean([float(6 * bias) for bias in GAME.biases(history)])


def vectorized(start=(0, 0, 0), mix=lean, advance=add_biases, **options):
    return mc.StateMachine(start, mix, advance, vectorized=True, **options)


def assert_same(result, truth):
    assert result.upper - result.lower < 1e-10 and abs(result.value - truth.value) < 1e-12


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int8, np.int64])
def test_a_vectorized_forecaster_plays_as_its_function_of_the_history(kind):
    def spoiling(states):
        mixes = lean(states)
        states[:] = 77
        return mixes

    mine = vectorized(np.zeros(3, kind), spoiling)
    assert_same(mc.worst_case(GAME, mine), mc.worst_case(GAME, lean_on_history))
    assert_same(mc.expected_error(GAME, mine, "coin"), mc.expected_error(GAME, lean_on_history, "coin"))


def test_a_vectorized_adversary_gives_the_chance_of_outcome_1():
    mine = vectorized(mix=lambda states: lean(states)[:, 0])
    truth = mc.best_response(GAME, lambda history: lean_on_history(history)[0])
    assert_same(mc.best_response(GAME, mine), truth)


def test_whole_numbers_keep_a_result_exact():
    echo = vectorized([0], lambda last: np.eye(3, dtype=int)[2 * last[:, 0]], lambda _, __, ys: ys[:, None])
    assert mc.worst_case(GAME, echo, exact=True).exact == Fraction(5, 6)


def test_a_start_in_whole_numbers_takes_the_type_that_advance_returns():
    def fading(start):
        return vectorized(start, advance=lambda states, _, ys: states / 2 + ys[:, None] * SIXTHS)

    assert mc.worst_case(GAME, fading([0, 0, 0])).value == mc.worst_case(GAME, fading(np.zeros(3))).value


def test_both_zeros_are_one_state_and_a_blind_machine_gets_no_forecasts():
    def mix(states):
        assert not np.signbit(states).any()
        return np.full((len(states), 3), 1 / 3)

    def advance(states, forecasts, outcomes):
        assert forecasts is None
        return states * (2 * outcomes[:, None] - 1)

    uniform = mc.worst_case(GAME, lambda history: ["1/3"] * 3)
    assert_same(mc.worst_case(GAME, vectorized([-0.0], mix, advance, sees_forecasts=False)), uniform)


@pytest.mark.parametrize("dtype", [float, np.uint64, np.uint8])
def test_long_integers_are_kept_whatever_the_type_of_start(dtype):
    """Its state's last bit is the last outcome, which it repeats."""
    machine = mc.StateMachine(
        np.zeros(1, dtype),
        lambda states: np.eye(2)[states[:, 0].astype(np.int64) % 2],
        lambda states, x, y: 2**60 + y[:, np.newaxis],
        vectorized=True,
    )
    forecaster = mc.worst_case(mc.CalibrationGame([0, 1], 3), machine).forecaster
    assert [forecaster([(0, y)]) for y in (0, 1)] == [(1, 0), (0, 1)]


def test_a_vectorized_machine_is_a_value():
    start = np.zeros(3)
    mine = vectorized(start)
    start[0] = 1
    assert mine == pickle.loads(pickle.dumps(mine)) != vectorized(start)
    assert hash(mine) == hash(vectorized(np.zeros(3)))


def late(change):
    """Goes wrong only in a state that takes three rounds to reach."""
    return lambda states: np.where(states[:, :1] == 15, change(lean(states)), lean(states))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"start": [[0, 0, 0]]}, "one-dimensional"),
        ({"start": [0, np.nan, 0]}, "one-dimensional array of whole numbers or floats"),
        ({"start": [2**53 + 1, 0.5, 0]}, "without rounding"),
        ({"start": [2**53 + 1, 0, 0], "advance": lambda states, *_: states / 2}, "would round start"),
        (
            {"start": [0.5, 0, 0], "advance": lambda states, *_: np.full(states.shape, 2**53 + 1)},
            "cannot hold",
        ),
        ({"mix": lambda states: lean(states).T}, r"shape is \(3, 1\); return \(1, 3\)"),
        ({"mix": lambda states: lean(states)[0]}, r"shape is \(3,\)"),
        ({"mix": late(lambda mixes: mixes * np.nan)}, "one is NaN"),
        ({"mix": late(lambda mixes: mixes * 2)}, "sum to 2"),
        ({"mix": late(lambda mixes: np.array([-1, 1, 1]))}, "is negative"),
        ({"advance": lambda states, *_: states[:, :2]}, r"shape \(1, 2\)"),
        ({"advance": lambda states, *_: None}, "type object"),
        ({"advance": lambda states, *_: states * np.nan}, "NaN in state"),
        ({"advance": lambda states, *_: states + 0.5 if states.any() else states + 1}, "cannot hold"),
    ],
)
def test_a_faulty_vectorized_machine_is_named(parts, message):
    with pytest.raises(mc.InputError, match=message):
        mc.worst_case(GAME, vectorized(**parts))


def test_a_row_may_not_depend_on_the_others():
    mine = vectorized(mix=lambda states: lean(states - states.mean()))
    with pytest.raises(mc.InputError, match="for the same state among fewer"):
        mc.worst_case(mc.CalibrationGame(GAME.grid, 16), mine)


def stopping(function, calls):
    counter = count()

    def stopped(*arguments):
        if next(counter) >= calls:
            raise StopIteration("mine")
        return function(*arguments)

    return stopped


OBLIVIOUS = mc.CalibrationGame(GAME.grid, 4, adversary="oblivious")
UNIFORM = ["1/3"] * 3


@pytest.mark.parametrize("calls", [0, 3, 9])
@pytest.mark.parametrize(
    "ask",
    [
        lambda stop: mc.worst_case(GAME, stop(lambda history: UNIFORM)),
        lambda stop: mc.worst_case(
            GAME, mc.StateMachine(1, stop(lambda s: UNIFORM), lambda s, x, y: 2 * s + y)
        ),
        lambda stop: mc.worst_case(
            GAME, mc.StateMachine(1, lambda s: UNIFORM, stop(lambda s, x, y: 2 * s + y), False)
        ),
        lambda stop: mc.worst_case(GAME, vectorized(advance=stop(add_biases))),
        lambda stop: mc.expected_error(OBLIVIOUS, "foster", stop(lambda history: "1/2")),
        lambda stop: mc.simulate(GAME, stop(lambda history: UNIFORM), "coin", rng=0),
        lambda stop: mc.worst_case(GAME, mc.forecaster("approachability", GAME, learner=stop(tuple))),
        lambda stop: mc.solve(mc.CalibrationGame(GAME.grid, 4, measure=mc.Measure(stop(max)))),
    ],
)
def test_a_stop_iteration_reaches_the_user(ask, calls):
    with pytest.raises(StopIteration, match="mine"):
        ask(lambda function: stopping(function, calls))


def in_context(history, context):
    wet = sum(shown == context and y for shown, _, y in history) + sum(x for _, x, _ in history)
    return (share := Fraction(1 + wet % 2 + (context == "dry"), 4)), 1 - share


def counted(state, context):
    share = Fraction(1 + (state[context == "dry"] + state[2]) % 2 + (context == "dry"), 4)
    return share, 1 - share


def count_ones(state, context, x, y):
    return state[0] + y * (context == "wet"), state[1] + y * (context == "dry"), state[2] + x


def counted_rows(states, context):
    shares = (1 + (states[:, int(context == "dry")] + states[:, 2]) % 2 + (context == "dry")) / 4
    return np.column_stack([shares, 1 - shares])


def count_rows(states, context, xs, ys):
    return states + np.column_stack([ys * (context == "wet"), ys * (context == "dry"), xs])


@pytest.mark.parametrize("method", ["fractions", "general"])
@pytest.mark.parametrize("chances", [None, {"wet": "1/4", "dry": "3/4"}])
def test_the_three_forms_of_a_forecaster_agree_with_contexts(chances, method):
    game = mc.VectorGame(RAIN, 3, chances=chances)
    truth, machine = (
        mc.worst_case(game, in_context, exact=True),
        mc.StateMachine((0, 0, 0), counted, count_ones),
    )
    for mine in (in_context, machine, vectorized(mix=counted_rows, advance=count_rows)):
        assert_same(mc.worst_case(game, mine, method=method), truth)
    assert machine([("wet", 1, 1), ("dry", 0, 1)], "dry") == in_context([("wet", 1, 1), ("dry", 0, 1)], "dry")


@pytest.mark.parametrize(
    "adversary",
    [
        lambda history, context: {"dry": 1} if context is None else (1, 0),
        mc.StateMachine(0, lambda _, context: (0, 1) if context is None else (1, 0), lambda *_: 0),
        vectorized([0], lambda s, context: s * 0 + ((0, 1) if context is None else (1, 0)), lambda s, *_: s),
        [("dry", 0)] * 3,
    ],
)
def test_an_adversary_picks_the_contexts(adversary):
    """Action 0 pays (1, 1) in each dry round."""
    assert mc.expected_error(mc.VectorGame(RAIN, 3), lambda history, context: (1, 0), adversary).value == 1


def test_a_coin_picks_contexts_uniformly():
    uniform = mc.VectorGame(RAIN, 3, chances={"wet": "1/2", "dry": "1/2"})
    picked, drawn = (
        mc.expected_error(game, in_context, "coin") for game in (mc.VectorGame(RAIN, 3), uniform)
    )
    assert picked.exact == drawn.exact is not None


@pytest.mark.parametrize(
    ("forecaster", "adversary", "message"),
    [
        (lambda history: (1, 0), "coin", "must take two arguments"),
        (mc.StateMachine(0, lambda state: (1, 0), lambda state, x, y: 0), "coin", r"mix\(state, context\)"),
        (in_context, lambda history, context: {"snow": 1}, "'snow' is not a context"),
        (in_context, lambda history, context: (1, 0, 0), "one for each context"),
        (lambda history, context: (1, len(history)), "coin", r"\(wet, 0, 0\).*the context was 'wet'"),
    ],
)
def test_a_strategy_that_does_not_fit_the_contexts_is_named(forecaster, adversary, message):
    with pytest.raises(mc.InputError, match=message):
        mc.expected_error(mc.VectorGame(RAIN, 3), forecaster, adversary)
