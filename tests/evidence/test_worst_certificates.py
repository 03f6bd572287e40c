import json
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal import checker

# Every later release must still accept this file. It holds Foster's forecaster at N = 2, T = 4.
VERSION_3 = Path(__file__).with_name("certificate_v3.json")
WIDTH = Fraction(1, 10**12)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "certificate.json"


def test_version_3_proves_the_known_worst_case_with_the_standard_library_alone():
    run = subprocess.run([sys.executable, "-IS", checker.__file__, VERSION_3], capture_output=True, text=True)
    assert run.returncode == 0
    assert "forecaster in this file is in [0.583333333333333, 0.583333333333334]" in run.stdout


@pytest.mark.parametrize("measure", checker.MEASURES)
@pytest.mark.parametrize("seed", range(2))
def test_a_random_forecaster_gets_its_exact_worst_case_and_a_reply_that_attains_it(path, measure, seed):
    def forecaster(history):
        draw = random.Random(f"{seed} {history}")
        weights = draw.sample([0, 1, 2, 4], 3)
        return [Fraction(weight, sum(weights)) for weight in weights]

    game = mc.CalibrationGame([[0, "2/7", "5/6"], ["1/9", "1/2", 1]][seed], 4, measure=measure)
    worst = mc.worst_case(game, forecaster, exact=True)
    written, proof = mc.write_certificate(game, path, result=worst), mc.read_certificate(path)
    assert written.to_dict() == proof.to_dict()
    assert proof.lower <= worst.exact <= proof.upper <= proof.lower + WIDTH
    assert mc.expected_error(game, forecaster, proof.adversary, exact=True).exact >= proof.lower
    assert mc.worst_case(game, proof.forecaster, exact=True).exact == worst.exact
    history = proof.line.history
    assert all(list(proof.forecaster(history[:t])) == forecaster(history[:t]) for t in range(4))


@pytest.mark.parametrize(
    "name", ["optimal", "deterministic", "approachability", "foster-vohra", "forecast-hedging", "potential"]
)
def test_the_command(cli, path, name):
    worst = cli("worst", name, "-N", 3, "-T", 6, "--certificate", path, "--json").json
    checked = cli("check", path, "--json").json
    assert (checked["holds"], checked["quantity"], checked["T"]) == (True, "worst-case", 6)
    assert [checked["lower"], checked["upper"]] == pytest.approx([worst["value"]] * 2, abs=1e-10)


def test_long_mixes_are_rounded_and_states_that_play_alike_are_merged(path):
    game, chance = mc.CalibrationGame(mc.Grid.midpoints(2), 5), Fraction(3**400, 7**226)
    worst = mc.worst_case(game, lambda history: (chance, 1 - chance))
    assert abs(mc.write_certificate(game, path, result=worst).lower - worst.lower) < WIDTH
    assert list(map(len, json.loads(path.read_text())["rounds"])) == [1] * 5


def test_a_forecaster_that_has_changed_is_refused(path):
    game, mix = mc.CalibrationGame(mc.Grid.midpoints(2), 3), [1, 0]
    worst = mc.worst_case(game, lambda history: mix)
    mix[:] = ["1/2", "1/2"]
    with pytest.raises(mc.InputError, match="changed since"):
        mc.write_certificate(game, path, result=worst)


def test_states_that_double_are_refused_early(path):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 40)
    extra = []
    machine = mc.StateMachine((), lambda past: (1, 0), lambda past, d, a: (*past, a) * len(extra))
    worst = mc.worst_case(game, machine)
    extra.append("from now on it remembers")
    with pytest.raises(mc.TooLargeError, match="limit is 2,000,000"):
        mc.write_certificate(game, path, result=worst)


def test_the_command_finds_that_a_file_is_too_large_before_it_solves(cli, path, monkeypatch):
    monkeypatch.setattr(mc, "worst_case", None)
    run = cli("worst", "foster", "-N", 3, "-T", 3000, "--certificate", path)
    assert "limit is 2,000,000" in run.err


def row(t, part, value):
    return lambda data: data["rounds"][t][0].__setitem__(part, value)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda data: None, 0),
        (lambda data: data.update(upper="0.58"), 1),
        (lambda data: data.update(lower="0.584", upper="1"), 1),
        (lambda data: data.update(measure="max"), 1),
        (lambda data: data.update(grid=["1/5", "3/4"]), 1),
        (lambda data: data.update(horizon=10**12), 1),
        (lambda data: data["rounds"][2].pop(), 1),
        (lambda data: data["rounds"][3].clear(), 1),
        (row(0, 0, ["1/2", "0"]), 1),
        (row(0, 0, [1, 0]), 1),
        (row(0, 0, ["1"]), 1),
        (row(0, 0, ["1/2", "1/2"]), 1),
        (row(0, 1, [0, 0]), 1),
        (row(0, 1, [0, -1]), 1),
        (row(0, 1, [0, True]), 1),
        (row(3, 1, [0, 0]), 1),
        (row(0, 0, ["2", "-1"]), 2),
        (lambda data: data.update(version=1), 2),
        (lambda data: data.update(version=4), 2),
    ],
)
def test_an_altered_file_fails_even_with_a_checksum_to_match(path, change, status):
    data = json.loads(VERSION_3.read_text())
    change(data)
    path.write_text(json.dumps(data | {"sha256": checker.digest(data)}))
    assert checker.main([str(path)]) == status


def test_a_change_that_leaves_the_claim_true_fails_by_the_checksum(path):
    path.write_text(json.dumps(json.loads(VERSION_3.read_text()) | {"upper": "1"}))
    assert checker.main([str(path)]) == 1


def test_a_short_file_cannot_ask_for_endless_work(monkeypatch):
    monkeypatch.setattr(checker, "MAX_POSITIONS", 1000)
    game = checker.CalibrationSums([f"{k}/101" for k in (7, 30, 61, 90)], 500, "max")
    rounds = [[[["1/4"] * 4, [0] * 8 * (t < 499)]] for t in range(500)]
    with pytest.raises(checker.UnreadableError, match="over 1,000 pairs"):
        checker.prove(game, {"version": 3, "rounds": rounds})
