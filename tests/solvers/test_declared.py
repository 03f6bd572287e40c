"""A measure, forecaster or engine gets what it declares, and never another's shortcuts."""

from fractions import Fraction
from functools import cache
from itertools import pairwise

import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.core.budget import Cost
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.result import proven
from minimaxcal.solvers import dispatch
from minimaxcal.solvers.engines import Place
from minimaxcal.solvers.named import forecaster_names, resolve
from minimaxcal.solvers.question import Engine, Question


def toy(biases, counts):
    """Neither symmetric nor sublinear, sometimes negative, and above ECE."""
    return 5 * biases[0] ** 2 - biases[-1] * counts[0]


@pytest.fixture
def game():
    return mc.CalibrationGame(mc.Grid.midpoints(3), 3, measure=mc.Measure(toy, counts=True, name="toy"))


def by_definition(game, stage):
    @cache
    def value(history):
        if len(history) < game.horizon:
            return stage([[value((*history, (d, a))) for a in (0, 1)] for d in game.grid])
        biases = [sum(a - c for c, a in history if c == d) for d in game.grid]
        return toy(biases, [sum(c == d for c, _ in history) for d in game.grid]) / Fraction(game.horizon)

    return value(())


def test_a_measure_that_declares_only_its_total_is_solved_correctly(game):
    truth = by_definition(game, matrix_value)
    assert mc.solve(game, exact=True).exact == mc.solve(game, method="lp", exact=True).exact == truth
    compiled = mc.solve(game, method="lattice")
    assert compiled.lower <= truth <= compiled.upper < truth + 1e-10
    assert mc.worst_case(game, "deterministic").exact == by_definition(game, lambda rows: min(map(max, rows)))
    cells = list(pairwise(game.grid.edges))

    def rounding(rows):
        return max(dry + p * (wet - dry) for (dry, wet), cell in zip(rows, cells, strict=True) for p in cell)

    assert mc.worst_case(game, "round-to-nearest").exact == by_definition(game, rounding)


def test_it_gets_no_guarantee_certificate_or_bracket(game, tmp_path):
    for name in set(forecaster_names(game)) - {"optimal", "deterministic", "round-to-nearest"}:
        assert mc.forecaster(name, game).guarantee is None, name
    with pytest.raises(mc.InputError, match="does not know the measure toy"):
        mc.write_certificate(game, tmp_path / "proof.json")
    with pytest.raises(mc.TooLargeError):
        mc.solve(mc.CalibrationGame(game.grid, 10**6, measure=game.measure), tolerance=0.1)
    assert not mc.compare(mc.CalibrationGame(["1/2"], 1, measure=game.measure), []).bounds


def test_algorithm_1_plays_it_as_ece(game):
    history, ece = [("1/6", 1), ("5/6", 0)], mc.CalibrationGame(game.grid, game.horizon)
    assert mc.forecaster("approachability", game)(history) == mc.forecaster("approachability", ece)(history)


def engine(number, *, seconds=1.0, memory=0, last_resort=False, gives_up=False):
    def run(self, budget):
        if gives_up:
            raise OutOfReachError("It gave up.")
        return proven(number, number, "toy")

    members = {"declines": lambda _: None, "cost": lambda _: Cost(memory, seconds), "run": run}
    return type("Toy", (Engine,), members | {"last_resort": last_resort})


SLOW = engine(1, seconds=9)


@pytest.mark.parametrize(
    ("order", "chosen"),
    [
        ([Place(SLOW), Place(engine(2, seconds=0))], 1),
        ([Place(engine(2, memory=1e30)), Place(engine(2, gives_up=True)), Place(SLOW)], 1),
        ([Place(SLOW, within_seconds=8), Place(engine(2, seconds=20)), Place(SLOW)], 2),
        ([Place(SLOW, lambda question: question.exact), Place(engine(2))], 2),
        ([Place(SLOW, within_seconds=8), Place(engine(2, gives_up=True)), Place(SLOW)], 1),
        ([Place(engine(1, seconds=1e30)), Place(engine(3, last_resort=True))], 3),
    ],
)
def test_the_first_engine_that_fits_answers(monkeypatch, order, chosen):
    monkeypatch.setattr(dispatch, "ORDER", order)
    assert mc.solve(mc.CalibrationGame(["1/2"], 1)).exact == chosen


def test_only_an_adversary_that_follows_the_round_alone_is_a_schedule():
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 3)

    def schedule(adversary):
        found = Question(game, adversary=resolve(game, adversary, "adversary")).schedule
        return found and [p for p, _ in found.rounds]

    by_round = mc.StateMachine(0, lambda t: Fraction(t, 4), lambda t, forecast, outcome: t + 1)
    assert schedule(by_round) == schedule([0, 0.25, "1/2"]) == [0, Fraction(1, 4), Fraction(1, 2)]
    assert schedule("coin") == [Fraction(1, 2)]
    assert schedule("contrarian") is None
    assert schedule(mc.StateMachine(1, lambda last: Fraction(1 + last, 3), lambda _, c, a: a)) is None


@pytest.mark.parametrize(
    ("chances", "cause"), [([0.5, 0.5], "has 2 rounds"), ([0.5, 2, 0], "from 0 to 1"), ([], "needs outcomes")]
)
def test_a_bad_list_of_probabilities(chances, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.best_response(mc.CalibrationGame(["1/2"], 3), chances)
