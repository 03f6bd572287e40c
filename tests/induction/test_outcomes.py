"""The walk over outcomes, against the other passes and the forecasters' own exact mixes."""

import csv
import pickle
import random
import time
from contextlib import nullcontext
from fractions import Fraction
from itertools import count

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.induction.passes.outcomes.costs import cost_of_walk
from minimaxcal.players.any_strategy import as_machine
from minimaxcal.players.sides import machine_of
from minimaxcal.solvers.question import Question
from minimaxcal.strategies.dyadic import UNIT

ADVERSARIES = ["adaptive", "oblivious"]


def midpoints(size, horizon, **options):
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, **options)


def random_grid(rng, most=5):
    size, scale = rng.randint(1, most), rng.choice([6, 10, 12, 97])
    usual = [mc.Grid.midpoints(size), mc.Grid.endpoints(max(size, 2))]
    return rng.choice(
        [*usual, *[[Fraction(k, scale) for k in rng.sample(range(scale + 1), min(size, scale))]] * 2]
    )


def walked(game, forecaster, **options):
    return mc.worst_case(game, forecaster, method="outcomes", **options)


def assert_right(game, forecaster, result):
    """The bounds hold the exact pass's fraction, and the adversary forces the lower one."""
    truth = mc.worst_case(game, forecaster, exact=True)
    forced = mc.expected_error(game, forecaster, result.adversary, exact=True)
    assert result.lower <= forced.lower <= truth.upper and truth.lower <= result.upper
    assert result.upper - result.lower < 1e-11


def remember(state, forecast, outcome):
    return 2 * state + outcome


def scrambled(size):
    """Mixes with every kind of support."""

    def mix(state):
        rng = random.Random(state)
        weights = [rng.choice([0, 0, 1, 2, 7]) for _ in range(size)]
        weights[rng.randrange(size)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    return mix


@pytest.mark.parametrize("seed", range(48))
def test_built_in_forecasters_agree_with_the_exact_pass(seed):
    rng = random.Random(seed)
    measure = rng.choice(["ece"] * 6 + ["max", "k2", "smooth", "step"])
    game = mc.CalibrationGame(
        random_grid(rng), rng.randint(1, 6), measure=measure, adversary=ADVERSARIES[seed % 2]
    )
    options = {"ties": rng.choice(["average", "lowest"]), "eta": rng.choice([None, None, 1, 3, 1e-9, 4e9])}
    name, options = ("foster-vohra", {}) if rng.random() < 0.3 else ("approachability", options)
    forecaster = mc.forecaster(name, game, **options)
    assert_right(game, forecaster, walked(game, forecaster))


@pytest.mark.parametrize("seed", range(16))
def test_users_machines_agree_with_the_exact_pass(seed):
    rng, kind = random.Random(seed), ADVERSARIES[seed % 2]
    horizon, size = rng.randint(1, 7), rng.randint(1, 3)
    if seed % 4 < 2:
        grid = (
            [Fraction(rng.randrange(10**25), 10**25) for _ in range(size)]
            if seed < 4
            else random_grid(rng, 3)
        )
        game = mc.CalibrationGame(sorted(grid), horizon, adversary=kind)
    else:
        table = [[[rng.randint(-2, 2) for _ in "ab"] for _ in "01"] for _ in range(size)]
        game = mc.VectorGame(table, horizon, rng.choice(["l1", "max-coordinate"]), adversary=kind)
    mine = mc.StateMachine(1, scrambled(game.rules.shape[0]), remember, sees_forecasts=False)
    assert_right(game, mine, walked(game, mine))


def drifting(sharpness):
    """A vectorized forecaster in floats whose states never merge. It leaves out its least likely forecast."""
    grid = np.array([1, 3, 5]) / 6

    def mix(states):
        weights = np.exp(-sharpness * np.abs(states))
        weights[np.arange(len(states)), weights.argmin(axis=1)] = 0
        return weights / weights.sum(axis=1, keepdims=True)

    def advance(states, _, outcomes):
        return 0.9 * states + mix(states) * (outcomes[:, np.newaxis] - grid)

    return mc.StateMachine([0.1, 0.2, 0.4], mix, advance, sees_forecasts=False, vectorized=True)


@pytest.mark.parametrize(
    ("game", "forecaster", "other"),
    [
        (midpoints(2, 18), "approachability", "general"),
        (midpoints(3, 13, measure="max"), drifting(3), "general"),
        (midpoints(1, 19, adversary="oblivious"), "foster-vohra", "sequences"),
        (midpoints(3, 10, adversary="oblivious"), drifting(1), "sequences"),
    ],
)
def test_games_that_are_cut_into_pieces_agree_with_another_pass(game, forecaster, other):
    result, truth = walked(game, forecaster), mc.worst_case(game, forecaster, method=other)
    assert max(result.lower, truth.lower) <= min(result.upper, truth.upper)
    assert result.upper - result.lower < 1e-11 and truth.upper - truth.lower < 1e-9


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_the_adversary_of_a_long_game_forces_the_value(adversary):
    """Its later choices are not kept, and are worked out again on demand."""
    game = midpoints(2, 20, adversary=adversary)
    result = walked(game, "approachability")
    assert abs(mc.expected_error(game, "approachability", result.adversary).value - result.value) < 1e-12


def test_a_vectorized_forecaster_is_walked_by_default_and_called_by_one_thread_at_a_time():
    inside, base = [], drifting(2)

    def mix(states):
        inside.append(len(states))
        mixes = base.mix(states)
        assert len(inside) == 1
        inside.pop()
        return mixes

    mine = mc.StateMachine(base.start, mix, base.advance, sees_forecasts=False, vectorized=True)
    result = mc.worst_case(midpoints(3, 18), mine, max_seconds=60)
    assert result.method == "induction" and result.upper - result.lower < 1e-12


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_states_that_merge_are_walked_on_request(adversary):
    mine = mc.StateMachine(1, scrambled(3), lambda state, _, y: (2 * state + y) % 5, sees_forecasts=False)
    game = midpoints(3, 7, adversary=adversary)
    assert_right(game, mine, walked(game, mine))


@pytest.mark.parametrize(
    ("advance", "doubles"),
    [
        (lambda t, memory, y: 2 * memory + y if t > 4 else 0, True),
        (lambda t, memory, y: memory if memory % 2 and y else 2 * memory + y, True),
        (lambda t, memory, y: (2 * memory + y) % 64, False),
        (lambda t, memory, y: memory + t * y, False),
    ],
)
def test_states_double_even_if_some_sequences_share_one(advance, doubles):
    game = midpoints(3, 27)
    mine = mc.StateMachine(
        (0, 0), scrambled(3), lambda state, _, y: (state[0] + 1, advance(*state, y)), False
    )
    assert Question(game, forecaster=as_machine(game, mine, "forecaster")).summaries_double == doubles


@pytest.mark.parametrize("method", ["auto", "outcomes"])
def test_a_grid_with_a_long_denominator(method):
    game = mc.CalibrationGame([1e-20, 0.5], 4, adversary="oblivious")
    assert_right(game, "approachability", mc.worst_case(game, "approachability", method=method))


def test_a_forecaster_that_outlives_its_horizon_keeps_its_exact_mixes():
    grid = ["1/70001", "1/2", "9/10"]
    forecaster, game = mc.forecaster("foster-vohra", mc.CalibrationGame(grid, 1)), mc.CalibrationGame(grid, 6)
    assert_right(game, forecaster, walked(game, forecaster))


@pytest.mark.parametrize("name", ["approachability", "foster-vohra"])
def test_compiled_mixes_are_the_machines_own(name):
    rng = random.Random(0)
    for _ in range(25):
        game = mc.CalibrationGame(random_grid(rng, 9), 30)
        machine, size = machine_of(mc.forecaster(name, game)), len(game.grid)
        states = [machine.start]
        while len(states) < 32:
            states.append(machine.advance(states[-1], 0, rng.getrandbits(1)))
        # Small whole numbers tie often, and with a total of 2^33 a share is exactly half way.
        while len(states) < 64:
            uses = [rng.choice([1, 2, 3, UNIT - 1, UNIT + 1]) for _ in range(size)]
            signed = [rng.choice([-1, 0, 1]) * use for use in uses]
            states.append(
                tuple(uses + [rng.randint(0, use) for use in uses] if name == "foster-vohra" else signed)
            )
        form, states = machine.array_form(), states[: rng.choice([3, 61, 64])]
        rows, ys = np.array([form.row(state) for state in states]), np.arange(len(states)) % 2
        assert form.mixes(rows, 0).tolist() == [list(map(float, machine.mix(state))) for state in states]
        following = [list(form.row(machine.advance(state, 0, i % 2))) for i, state in enumerate(states)]
        assert form.advance(rows, 0, 0 * ys, ys).tolist() == following


def test_reference_values(shared):
    with (shared / "reference-values.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["quantity"] == "approachability"]
    rows = [row for row in rows if int(row["T"]) <= 20]
    assert rows
    for row in rows:
        game = midpoints(int(row["N"]), int(row["T"]), adversary=row["adversary"])
        result = mc.worst_case(game, "approachability")
        assert abs(result.value - float(row["value"])) < 1e-12
        assert result.upper - result.lower < 1e-10


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_small_games_keep_their_fractions(adversary):
    game = midpoints(3, 7, adversary=adversary)
    mine = mc.StateMachine(1, scrambled(3), remember, sees_forecasts=False)
    for forecaster in ("approachability", "foster-vohra", mine):
        assert mc.worst_case(game, forecaster).exact is not None


def test_a_machine_whose_states_merge_is_asked_little():
    calls = count()

    def mix(last_three):
        next(calls)
        return [(0.5, 0.25, 0.25), (0.125, 0.375, 0.5)][last_three.bit_count() > 1]

    mine = mc.StateMachine(0, mix, lambda state, _, y: (2 * state + y) % 8, sees_forecasts=False)
    result = mc.worst_case(midpoints(3, 36), mine)
    assert result.method == "induction" and result.upper - result.lower < 1e-10
    assert "floats" in result.notes[0] and next(calls) < 1000


@pytest.mark.parametrize("measure", ["ece", "max"])
def test_states_whose_keys_pass_64_bits(measure):
    game = midpoints(12, 3, measure=measure)
    forecaster = mc.forecaster("approachability", game)
    assert_right(game, forecaster, walked(game, forecaster))


def test_a_late_bad_mix_is_named():
    mine = mc.StateMachine(
        1, lambda state: (0.5, 0.6 if state == 40_000 else 0.5), remember, sees_forecasts=False
    )
    with pytest.raises(mc.InputError, match=r"in state 40000 .* sum to 1\.1"):
        walked(midpoints(2, 16), mine)


def test_the_adversary_pickles_and_gives_a_bad_line():
    result = walked(midpoints(2, 15), "approachability")
    history, copy = result.line.history, pickle.loads(pickle.dumps(result.adversary))
    assert result.line.error >= result.lower
    assert [copy(history[:t]) for t in range(15)] == [outcome for _, outcome in history]


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_an_interrupt_stops_every_thread(adversary):
    calls, base = count(), drifting(2)

    def mix(states):
        next(calls)
        return base.mix(states)

    def advance(amount):
        raise KeyboardInterrupt

    def listener(label, total):
        return nullcontext(advance if label == "Walking the outcomes" else lambda amount: None)

    mine = mc.StateMachine(base.start, mix, base.advance, sees_forecasts=False, vectorized=True)
    with progress.listening(listener), pytest.raises(KeyboardInterrupt):
        walked(midpoints(3, 21, adversary=adversary), mine)
    stopped_at = next(calls)
    time.sleep(0.1)
    assert next(calls) == stopped_at + 1


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_a_walk_ends_at_the_deadline(adversary):
    base = drifting(2)

    def slow(states):
        time.sleep(len(states) * 1e-5)
        return base.mix(states)

    mine = mc.StateMachine(base.start, slow, base.advance, sees_forecasts=False, vectorized=True)
    with pytest.raises(mc.TooLargeError, match="did not finish"):
        walked(midpoints(3, 18, adversary=adversary), mine, max_seconds=0.7)


def test_a_walk_that_could_never_fit_says_so_even_after_the_deadline():
    with pytest.raises(mc.TooLargeError, match="would take about 20 h"):
        Budget.of(max_seconds=1e-9).require("The walk", "", seconds=72_000)


def test_the_estimate_lets_a_table_take_the_headline_game_and_no_longer_one():
    def seconds(horizon):
        game = midpoints(3, horizon)
        return cost_of_walk(game, machine_of(mc.forecaster("approachability", game))).seconds

    assert seconds(27) < 40 < seconds(30)
