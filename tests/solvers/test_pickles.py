"""Results come back whole from a pickle, and so from a process pool."""

import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import pytest

import minimaxcal as mc
from minimaxcal.core import pickling
from minimaxcal.core.pickling import dumps

GRID = mc.Grid.midpoints(2)
SMALL = mc.CalibrationGame(GRID, 4)
BLIND = mc.CalibrationGame(GRID, 4, adversary="oblivious")
HISTORIES = [(), [("1/4", 1)], [("3/4", 0), ("1/4", 0)]]


def copied(value):
    return pickle.loads(pickle.dumps(value))


def plays(result):
    return [strategy(history) for strategy in result.strategies for history in HISTORIES]


RESULTS = {
    "exact": lambda: mc.solve(SMALL, exact=True),
    "long": lambda: mc.solve(mc.CalibrationGame(mc.Grid.midpoints(2), 60)),
    "numpy": lambda: mc.solve(SMALL, method="numpy"),
    "general": lambda: mc.worst_case(SMALL, "foster", method="general"),
    "outcomes": lambda: mc.worst_case(SMALL, "approachability", method="outcomes"),
    "sequences": lambda: mc.worst_case(BLIND, "foster", method="sequences"),
    "bracket": lambda: mc.solve(mc.CalibrationGame(GRID, 90), tolerance=1e-3),
    "law": lambda: mc.solve(mc.CalibrationGame(GRID, 10**7), tolerance=1e-4),
    "lp": lambda: mc.solve(SMALL, method="lp"),
    "oblivious": lambda: mc.solve(BLIND),
    "own measure": lambda: mc.solve(mc.CalibrationGame(GRID, 4, measure=lambda biases: max(biases))),
    "own forecaster": lambda: mc.worst_case(SMALL, lambda history: (1, 0) if len(history) % 2 else (0, 1)),
    "optimal": lambda: mc.worst_case(mc.CalibrationGame(GRID, 20), "optimal"),
    "rounding": lambda: mc.worst_case(BLIND, "round-to-nearest"),
    "response": lambda: mc.best_response(SMALL, lambda history: "1/3"),
    "meeting": lambda: mc.expected_error(SMALL, "foster", "best-response"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_keeps_its_numbers_and_its_strategies(kind, monkeypatch):
    result = RESULTS[kind]()
    before = copied(copied(result))
    expected = plays(result)
    for twin in (before, copied(result)):
        assert (type(twin), twin.to_dict(), plays(twin)) == (type(result), result.to_dict(), expected)

    packed = []
    monkeypatch.setattr(pickling, "dumps", lambda players: packed.append(players) or dumps(players))
    pickle.dumps(result)
    assert 0 < len(packed) == len(set(packed)), "it is pickled inside itself"


def test_a_search_keeps_the_adversary_that_it_found():
    worst = mc.compare(mc.CalibrationGame(GRID, 60), ["approachability"])["approachability"]
    assert worst.method == "search"
    assert plays(copied(worst)) == plays(worst)


def test_a_comparison_keeps_every_row():
    table = mc.compare(mc.CalibrationGame(GRID, 3))
    twin = copied(table)
    assert str(twin) == str(table)
    for name in list(table)[1:]:
        assert (plays(twin[name]), twin[name].line) == (plays(table[name]), table[name].line)


def test_a_comparison_keeps_a_measure_that_is_a_lambda():
    game = mc.CalibrationGame(GRID, 3, measure=lambda biases: max(biases))
    table = mc.compare(game, ["foster"])
    assert str(copied(table)) == str(table)


def test_trees_and_laws():
    assert copied(mc.solve([[3, -1], [-2, 4]], exact=True)).strategies[0](1) == (
        Fraction(3, 5),
        Fraction(2, 5),
    )
    law = mc.limit(GRID)
    assert copied(law).bounds(3) == law.bounds(3)


def test_a_worst_case_comes_back_from_a_pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        worst = pool.submit(mc.worst_case, SMALL, "foster").result()
    assert worst.line == mc.worst_case(SMALL, "foster").line
    assert mc.expected_error(SMALL, "foster", worst.adversary).exact == worst.exact == Fraction(7, 12)


@pytest.mark.parametrize("method", ["fractions", "general", "outcomes"])
def test_opening_a_pickle_does_not_solve_the_game_again(method, monkeypatch):
    machine = mc.StateMachine(0, lambda t: (1, 0), lambda t, x, y: t + 1, sees_forecasts=False)
    worst = mc.worst_case(SMALL, machine, method=method)
    assert worst.adversary() == 1
    monkeypatch.setattr("minimaxcal.core.progress.task", None)  # with which every pass begins
    assert copied(worst).adversary() == 1


@pytest.mark.parametrize("name", ["approachability", "foster-vohra"])
def test_a_copy_of_a_walk_plays_on_where_its_choices_end(name, monkeypatch):
    monkeypatch.setattr("minimaxcal.induction.passes.outcomes.walk._SHARED_CELLS", 100)
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 7)
    worst = mc.worst_case(game, name, method="outcomes")
    assert mc.expected_error(game, name, copied(worst).adversary).value == pytest.approx(worst.value)


def test_another_python_gets_the_numbers_and_runs_none_of_the_code(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("minimaxcal.core.pickling._PYTHON", "cpython 3.9")
        result, table = pickle.dumps(RESULTS["own forecaster"]()), pickle.dumps(mc.compare(SMALL, []))
    assert pickle.loads(result).exact == Fraction(3, 4)
    for opening in (lambda: pickle.loads(result).adversary, lambda: pickle.loads(table)):
        with pytest.raises(mc.InputError, match=r"another Python \(cpython 3.9\)"):
            opening()


def test_the_numbers_survive_a_forecaster_that_cannot_be_pickled():
    lock = threading.Lock()
    twin = copied(mc.worst_case(SMALL, lambda history: (1, int(lock.locked()))))
    assert twin.exact == Fraction(3, 4)
    with pytest.raises(mc.InputError, match=r"could not be pickled.*lock"):
        twin.adversary()
