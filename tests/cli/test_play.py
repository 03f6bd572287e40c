import io
import re
import sys
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import minimaxcal as mc
from minimaxcal.play.match import Match
from minimaxcal.players.sides import machine_of
from minimaxcal.solvers.solved_states import SolvedState


@pytest.fixture
def play(cli, monkeypatch):
    def run(typed, *arguments):
        raw = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8"))
        return cli("play", *arguments)

    return run


def brute_force(game):
    """A history's value over the unmerged tree: the best p is an end of [0, 1] or a crossing of two rows."""

    @cache
    def value(history):
        if len(history) == game.horizon:
            return game.error(history)
        rows = [[value((*history, (point, outcome))) for outcome in (0, 1)] for point in game.grid]
        crossings = [(c - a) / (b - a - d + c) for (a, b), (c, d) in combinations(rows, 2) if b - a != d - c]
        return max(min(a + (b - a) * p for a, b in rows) for p in [0, 1, *crossings] if 0 <= p <= 1)

    return value


GAMES = [mc.CalibrationGame(["1/10", "1/2", "7/8"], 3, measure=measure) for measure in mc.MEASURES]
GAMES += [mc.CalibrationGame(grid, 4) for grid in ([0, 1], ["1/4", "3/4"], ["1/3"], ["1/2", 1])]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: f"{game.measure} {game.grid}")
def test_every_history_has_its_true_value(game):
    expected, positions = brute_force(game), {(): SolvedState.opening(game)}
    for _ in range(game.horizon + 1):
        assert {h: position.value for h, position in positions.items()} == pytest.approx(
            {history: expected(history) for history in positions}, abs=1e-10
        )
        positions = {
            (*history, (point, outcome)): position.after((x, outcome))
            for history, position in positions.items()
            for (x, point), outcome in product(enumerate(game.grid), (0, 1))
            if len(history) < game.horizon
        }


@pytest.mark.parametrize("method", ["fractions", "lattice", "general"])
@pytest.mark.parametrize("measure", ["ece", "max", "k2"])
def test_each_pass_knows_the_value_of_every_history(method, measure):
    game = mc.CalibrationGame(["1/4", "3/4"], 4, measure=measure)
    machine, expected = machine_of(mc.solve(game, method=method).forecaster), brute_force(game)
    for t in range(game.horizon + 1):
        for moves in product(game.rules.every_move, repeat=t):
            total = machine.value(machine.replay(moves), game.rules.state(moves))
            assert total / game.horizon == pytest.approx(expected(game.rules.history(moves)), abs=1e-10)


@pytest.mark.parametrize(
    ("side", "opponent"),
    [
        ("forecaster", "optimal"),
        ("adversary", "optimal"),
        ("forecaster", "coin"),
        ("adversary", "approachability"),
    ],
)
def test_the_split_is_as_defined_and_adds_up(side, opponent):
    game, rng = mc.CalibrationGame(["1/4", "3/4"], 4), np.random.default_rng(0)
    value, best, splits = brute_force(game), mc.solve(game), []
    forecasts = side == "forecaster"
    sign, theirs, yours = (1, *best.strategies) if forecasts else (-1, *best.strategies[::-1])
    rival = (mc.adversary if forecasts else mc.forecaster)(opponent, game)
    for seed in range(12):
        match, history = Match(game, side, opponent, rng=seed), ()
        for action in rng.choice([0, 1, None], size=game.horizon):
            after = np.array([[value((*history, (d, a))) for a in (0, 1)] for d in game.grid])
            after, played = after if forecasts else after.T, match.play(action)
            assert tuple(played.mix) == rival.vector(history)
            own = np.array(yours(history) if action is None else [1 - action, action])
            reply = played.outcome if forecasts else game.grid.index(played.forecast)
            expected, against_optimal = own @ after @ played.mix, own @ after @ theirs(history)
            spared = sign * min(sign * (expected - against_optimal), 0)
            parts = expected - spared - value(history), spared, own @ after[:, reply] - expected
            assert (*played.split[:2], played.split[3]) == pytest.approx(parts, abs=1e-10)
            assert sign * played.split.your_mistakes >= -1e-10
            assert abs(played.split.your_mistakes if action is None else played.split.your_luck) < 1e-10
            history = (*history, played[:2])
        assert value(()) + sum(match.split) == pytest.approx(game.error(history), abs=1e-10)
        splits.append(match.split)
    assert (abs(np.array(splits)).max(axis=0) > 1e-6).tolist() == [True, opponent != "optimal", True, True]


@pytest.mark.parametrize("side", ["forecaster", "adversary"])
def test_the_opponent_does_not_see_the_current_move(side):
    game, replies = mc.CalibrationGame(mc.Grid.midpoints(2), 2), set()
    for seed in range(12):
        rounds = [Match(game, side, rng=seed).play(action) for action in (0, 1)]
        (reply,) = {played.outcome if side == "forecaster" else played.forecast for played in rounds}
        replies.add(reply)
    assert len(replies) == 2


def test_the_printed_split_adds_up(play):
    for seed in range(5):
        run = play("1\nd\n0\nD\n0\n", "-T", 5, "--opponent", "foster", "--seed", seed)
        *parts, error = map(Fraction, re.findall(r"\s([+-]?\d\.\d{6})", run.out.partition("is over")[2]))
        assert (len(parts), sum(parts)) == (5, error)
        assert "You are the adversary" in run.out


def test_the_final_error_is_that_of_the_rounds_shown(play):
    run = play("1\n1\n0\n1\n", "-N", 2, "-T", 4, "--as", "adversary", "--seed", 3, "--measure", "k2")
    history = zip(re.findall(r"^  forecast  (\S+)", run.out, re.MULTILINE), (1, 1, 0, 1), strict=True)
    error = mc.CalibrationGame(mc.Grid.midpoints(2), 4, measure="k2").error(history)
    assert (run.status, Fraction(re.search(r"final error .* = (\S+)", run.out)[1])) == (0, error)


def test_bad_input_is_asked_again_and_costs_no_draw(play):
    clean = play("1/4\n3/4\n1/4\n", "-N", 2, "-T", 3, "--seed", 5)
    messy = play(b"\n 0.25\r\nrain\n1/2\n\xff\n1/0\n3/4\n1e999999\n1/4", "-N", 2, "-T", 3, "--seed", 5)
    assert messy.out.count("Type one of 1/4, 3/4") == 6
    assert re.findall("  (?:outcome|biases|value).*", messy.out) == re.findall(
        "  (?:outcome|biases|value).*", clean.out
    )
    assert "The game is over." in messy.out


@pytest.mark.parametrize("typed", ["1/2\n", "1/2\nQ\n1/2\n"])
def test_the_default_game_stops_cleanly(play, typed):
    run = play(typed)
    assert (run.status, run.err) == (0, "")
    assert run.out.startswith("N = 3, T = 10")
    assert "Stopped after 1 of 10 rounds." in run.out
    assert play(typed, "--seed", re.search(r"--seed (\d+)", run.out)[1]).out == run.out


def test_an_interrupt_ends_with_the_summary(cli, monkeypatch):
    class Interrupted(io.StringIO):
        def readline(self):
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stdin", Interrupted())
    run = cli("play", "--grid", "0,1", "-T", 2)
    assert (run.status, run.err) == (0, "")
    assert "Stopped after 0 of 2 rounds." in run.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--as", "referee"], "Choose from: forecaster, adversary"),
        (["-T", 0], "at least 1"),
        (["-N", 9, "-T", 500], "would"),
        (["-N", 2, "-T", 3000], "too long to value each position"),
        (["--opponent", "nobody"], "Choose from: optimal, coin"),
        (["--opponent", "foster", "--as", "forecaster"], "Leave out --as"),
    ],
)
def test_refusals(play, arguments, cause):
    run = play("", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert "--tolerance" not in run.err


def test_the_transcript_in_the_docs(play):
    page = (Path(__file__).parents[2] / "docs" / "how-to" / "play.md").read_text("utf-8")
    arguments, transcript = re.search(
        r"```text\n\$ minimaxcal play (.*?)\n(.*?)```", page, re.DOTALL
    ).groups()
    typed = re.findall(r"^Round .*: (.*)", transcript, re.MULTILINE)
    assert play("\n".join(typed), *arguments.split()).out == transcript
