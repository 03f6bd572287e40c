"""Version 4: vector games, groups and Markov games."""

import json
import pickle
import random
from fractions import Fraction
from pathlib import Path

import forgeries
import markov_games
import pytest

import minimaxcal as mc
from minimaxcal import checker

WIDTH = Fraction(1, 10**11)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "certificate.json"


def sample(kind):
    return Path(__file__).with_name(f"certificate_v4_{kind}.json")


# Every later release must still accept these files.
@pytest.mark.parametrize(("kind", "value"), [("vector", "1/4"), ("groups", "799/1920"), ("markov", "3/11")])
def test_a_stored_file_proves_its_known_value(kind, value):
    (lower, upper), _ = checker.check(*checker.read(sample(kind)))
    assert lower <= Fraction(value) <= upper < lower + WIDTH


@pytest.mark.parametrize("seed", range(24))
def test_the_bounds_hold_the_exact_value_of_the_game_that_is_read_back(path, seed):
    make = [forgeries.random_experts, forgeries.random_groups, *[forgeries.random_vector_game] * 4][seed % 6]
    game = make(random.Random(seed), 4)
    mc.write_certificate(game, path)
    result, value = mc.read_certificate(path), mc.solve(game, exact=True).exact
    assert result.lower <= value <= result.upper <= result.lower + WIDTH
    assert result.forecaster.game == game


@pytest.mark.parametrize("chances", [None, {"a": "1/3", "b": "1/6", "c": "1/2"}])
def test_the_loaded_strategies_earn_the_bounds(path, chances):
    game = mc.multicalibration_game(mc.Grid.midpoints(2), 3, {1: ["a", "b"], 2: ["b", "c"]}, chances=chances)
    result = pickle.loads(pickle.dumps(mc.write_certificate(game, path)))
    worst = mc.worst_case(game, result.forecaster, exact=True).exact
    best = mc.best_response(game, result.adversary, exact=True).exact
    assert result.lower <= best <= worst <= result.upper


@pytest.mark.parametrize("seed", range(24))
def test_a_markov_games_table_is_the_game_and_its_strategies_earn_the_bounds(path, seed):
    game = markov_games.random_game(random.Random(seed), seed % 4 or None)
    mc.write_certificate(game, path)
    result, value = mc.read_certificate(path), mc.solve(game, exact=True).exact
    assert result.lower <= value <= result.upper <= result.lower + WIDTH
    assert mc.solve(result.forecaster.game, exact=True).exact == value
    assert mc.worst_case(game, result.forecaster, exact=True).exact <= result.upper
    assert mc.best_response(game, result.adversary, exact=True).exact >= result.lower


def test_the_check_of_a_markov_game_says_that_it_is_about_the_table(cli, path):
    proof = mc.write_certificate(markov_games.switching(5), path)
    assert "about the file's table of 23 states, T = 5" in " ".join(cli("check", path).out.split())
    assert cli("check", path, "--json").json["value"] == pytest.approx(proof.value)
    assert proof.forecaster("(0, None)", 0) == (0.5, 0.5)
    with pytest.raises(mc.InputError, match="after 3 rounds"):
        proof.forecaster("(0, None)", 3)


@pytest.mark.parametrize(
    "game", [markov_games.switching(10**9), mc.experts_game(3, 10**4)], ids=["markov", "sum"]
)
def test_a_larger_game_is_refused(path, game):
    with pytest.raises(mc.TooLargeError, match="A certificate for"):
        mc.write_certificate(game, path, max_seconds=20)


def test_labels_stay_text_and_stay_apart(path):
    names = ['"]],[\n', (1, 2), "(1, 2)"]
    mc.write_certificate(mc.VectorGame({name: [[(n,)]] for n, name in enumerate(names)}, 2), path)
    assert json.loads(path.read_text())["contexts"] == ['0: "]],[\n', "1: (1, 2)", "2: (1, 2)"]
    assert mc.read_certificate(path).exact == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--experts", 3], "3 experts, T = 3, external regret"),
        (["--experts", 2, "--regret", "swap"], "measure swap regret"),
        (["-N", 2, "--group", "a,b", "--group", "b", "--chances", "a=1/3,b=2/3"], "'a+b': ['a', 'b']"),
    ],
)
def test_the_commands_write_and_check_one(cli, path, options, named):
    solved = cli("solve", *options, "-T", 3, "--certificate", path, "--json").json
    assert cli("check", path, "--json").json["value"] == pytest.approx(solved["value"], abs=1e-12)
    assert named in cli("check", path).out


def test_a_certificate_takes_no_checkpoint(cli, path):
    run = cli("solve", "-N", 3, "-T", 50, "--certificate", path, "--checkpoint", path.with_name("job"))
    assert (run.status, list(path.parent.iterdir())) == (2, [])
    assert "only one of --certificate and --checkpoint" in run.err


def test_no_altered_file_proves_a_false_claim(path):
    verdicts = forgeries.forge(path, 1500, seed=0)
    assert min(verdicts[verdict] for verdict in ("true", "rejected", "unreadable")) > 100
