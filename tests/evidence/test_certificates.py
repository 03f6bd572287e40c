import json
import random
import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal import checker

WIDTH = Fraction(1, 10**12)
SMALL = mc.CalibrationGame(mc.Grid.midpoints(3), 3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "certificate.json"


def assert_proves(path, value):
    result = mc.read_certificate(path)
    assert result.lower <= value <= result.upper <= result.lower + WIDTH
    return result


@pytest.mark.parametrize("measure", checker.MEASURES)
@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_the_exact_value(path, measure, seed):
    draw = random.Random(seed)
    inner = [Fraction(k, 11) for k in draw.sample(range(1, 11), 2)]
    game = mc.CalibrationGame(mc.Grid(inner + [[], [0], [1], [0, 1]][seed]), 4, measure=measure)
    written = mc.write_certificate(game, path)
    result = assert_proves(path, mc.solve(game, exact=True).exact)
    assert (result.lower, result.upper) == (written.lower, written.upper)
    assert result.forecaster.game == result.adversary.game == game


@pytest.mark.parametrize("options", [{"method": "lp"}, {"exact": True}, {"tolerance": 0.1}], ids=str)
def test_any_method_gives_a_tight_certificate(path, options):
    mc.write_certificate(SMALL, path, result=mc.solve(SMALL, **options))
    assert_proves(path, Fraction(179, 498))


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda: mc.best_response(SMALL, "coin"), "would prove the game's value"),
        (lambda: mc.expected_error(SMALL, "foster", "coin"), "would prove the game's value"),
        (lambda: mc.worst_case(SMALL, "round-to-nearest"), "no forecaster that a file could hold"),
        (lambda: mc.solve(mc.CalibrationGame(SMALL.grid, 3, adversary="oblivious")), "another game"),
        (lambda: mc.solve(mc.CalibrationGame(SMALL.grid, 2), method="lp"), "another game"),
        (lambda: mc.worst_case(mc.CalibrationGame(SMALL.grid, 4), "foster"), "another game"),
        (lambda: mc.solve([[1]]), "another game"),
    ],
)
def test_a_result_that_the_file_would_not_prove_is_refused(path, result, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.write_certificate(SMALL, path, result=result())
    assert not path.exists()


def test_a_law_stands_in_for_too_many_states(cli, path):
    game = ["-N", 2, "-T", 5000, "--certificate", path]
    assert "--tolerance" in cli("solve", *game).err
    solved = cli("solve", *game, "--tolerance", 1e-4, "--json").json
    checked = cli("check", path, "-T", 5000, "--json").json
    assert (solved["lower"], solved["upper"]) == (checked["lower"], checked["upper"])
    lower, upper = mc.limit(mc.Grid.midpoints(2)).bounds(5000)
    assert checked["lower"] <= lower < upper <= checked["upper"] <= checked["lower"] + 1e-4


def test_a_law_that_misses_the_tolerance_is_refused_with_one_that_works(path):
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 5000)
    with pytest.raises(mc.TooLargeError, match="wider than 1e-13") as refusal:
        mc.write_certificate(game, path, tolerance=1e-13, max_memory="300kB")
    assert not path.exists()
    enough = float(re.search(r"--tolerance (\S+)", str(refusal.value))[1])
    lower, upper = mc.write_certificate(game, path, tolerance=enough, max_memory="300kB").bounds(5000)
    assert upper - lower <= enough


def test_a_law_gives_bounds_at_any_horizon(cli, capsys):
    sample = Path(__file__).with_name("certificate_v2.json")
    law = mc.read_certificate(sample)
    for horizon in (2, 40):
        checked = cli("check", sample, "-T", horizon, "--json").json
        assert checked["lower"] <= mc.solve(mc.CalibrationGame(law.grid, horizon)).value <= checked["upper"]
        assert checker.main([str(sample), "-T", str(horizon)]) == 0
        assert f"T = {horizon}, V is in {checker.interval(*law.bounds(horizon))}" in capsys.readouterr().out
    assert cli("check", sample, "-T", 0).status == checker.main([str(sample), "-T", "0"]) == 2


def test_a_games_certificate_is_about_its_own_horizon(cli, path):
    mc.write_certificate(SMALL, path)
    assert [cli("check", path, "-T", horizon).status for horizon in (3, 4)] == [0, 2]
    assert [checker.main([str(path), "-T", horizon]) for horizon in "34"] == [0, 2]


def test_dyadic_optima_give_the_exact_value(path):
    assert mc.write_certificate(mc.CalibrationGame(mc.Grid.midpoints(2), 1), path).exact == Fraction(1, 2)


def test_the_loaded_strategies_earn_the_bounds_from_any_history(path):
    game = mc.CalibrationGame(mc.Grid.endpoints(3), 4)
    mc.write_certificate(game, path)
    result = mc.read_certificate(path)
    # As plain functions, they are priced without any merging of their states.
    worst = mc.worst_case(game, lambda history: result.forecaster(history)).exact
    best = mc.best_response(game, lambda history: result.adversary(history)).exact
    assert result.lower <= best <= worst <= result.forecaster.guarantee <= result.upper
    for history in product(product(game.grid, (0, 1)), repeat=3):
        assert sum(result.forecaster(history)) == 1
        assert 0 <= result.adversary(history) <= 1


def test_the_headline_game(cli, path):
    assert cli("solve", "-N", 3, "-T", 27, "--certificate", path).status == 0
    run = cli("check", path, "--json")
    assert run.status == 0
    assert run.json["value"] == pytest.approx(0.203109337841, abs=1e-12)
    assert run.json["upper"] - run.json["lower"] <= 1e-9
    assert {key: run.json[key] for key in ("holds", "exact", "method", "N", "T", "grid", "measure")} == {
        "holds": True,
        "exact": None,
        "method": "certificate",
        "N": 3,
        "T": 27,
        "grid": ["1/6", "1/2", "5/6"],
        "measure": "ece",
    }


def test_check_tells_a_false_certificate_from_an_unreadable_one(cli, path):
    mc.write_certificate(SMALL, path)
    assert "N = 3, T = 3, grid midpoints" in cli("check", path).out
    text = path.read_text()

    path.write_text(json.dumps(json.loads(text) | {"upper": "0.35"}))
    run = cli("check", path, "--json")
    assert (run.status, run.json["holds"], run.json["upper"]) == (1, False, None)
    with pytest.raises(mc.CertificateError, match=r"N = 3, T = 3.* it claims"):
        mc.read_certificate(path)

    path.write_text(text[:-1])
    run = cli("check", path, "--json")
    assert (run.status, run.out) == (2, "")
    assert "cut short" in run.err


@pytest.mark.parametrize(
    ("game", "error", "cause"),
    [
        (mc.CalibrationGame(SMALL.grid, 3, measure=max), mc.InputError, "data only"),
        (mc.CalibrationGame(SMALL.grid, 3, adversary="oblivious"), mc.InputError, "adaptive"),
        (
            mc.VectorGame([[(0, 1)]], 2, measure=lambda total: sum(total)),
            mc.InputError,
            "or a list of vectors",
        ),
        (mc.VectorGame([[(1e200,)]], 2), mc.InputError, "above 1e100"),
        (mc.MulticalibrationGame(SMALL.grid, 2, {"all": ["a"]}, measure="max"), mc.InputError, "Use ece"),
        (mc.experts_game(2, 3, adversary="oblivious"), mc.InputError, "adaptive"),
        (mc.experts_game(5, 100), mc.TooLargeError, "the limit is 200 MB"),
        ([[1, 0], [0, 1]], mc.InputError, "played in rounds"),
        (mc.CalibrationGame(mc.Grid.midpoints(65), 1), mc.InputError, "64 points"),
        (mc.CalibrationGame(mc.Grid([1e-200]), 1), mc.InputError, "denominator"),
        (mc.CalibrationGame(mc.Grid.midpoints(4), 64), mc.TooLargeError, "Lower N or T"),
        (mc.CalibrationGame(mc.Grid.midpoints(9), 10**30), mc.TooLargeError, "Lower N or T"),
    ],
)
def test_what_cannot_be_certified_is_refused(path, game, error, cause):
    with pytest.raises(error, match=cause):
        mc.write_certificate(game, path)
    assert not path.exists()


def test_a_failed_write_keeps_the_old_file(path):
    path.write_text("old")
    with pytest.raises(mc.InputError, match="another game"):
        mc.write_certificate(SMALL, path, result=mc.solve(mc.CalibrationGame(SMALL.grid, 2)), overwrite=True)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
