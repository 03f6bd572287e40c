"""Questions as a researcher asks them, with a game, a measure or a forecaster of their own.

`python own_questions.py NAME` asks one, once a short game has loaded the kernels, and prints JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

import minimaxcal as mc

GROUPS = {"ab": ["a", "b"], "bc": ["b", "c"]}
POINTS = np.array([1, 3, 5]) / 6


def typed_experts(experts: int, horizon: int) -> mc.Result:
    losses = list(product((0, 1), repeat=experts))
    payoffs = [[[y[x] - loss for loss in y] for y in losses] for x in range(experts)]
    return mc.solve(mc.VectorGame(payoffs, horizon))


def random_game(horizon: int) -> mc.VectorGame:
    return mc.VectorGame(np.random.default_rng(0).integers(-3, 4, (4, 3, 3)), horizon, "max")


def random_states(horizon: int) -> int:
    """The sums that the random game can reach, over all its rounds."""
    steps = np.array(random_game(1).payoffs, dtype=int).reshape(-1, 3)
    reached, count = np.ones((1, 1, 1), bool), 1
    for _ in range(horizon):
        reached = np.any([np.pad(reached, [(3 + by, 3 - by) for by in step]) for step in steps], axis=0)
        count += int(reached.sum())
    return count


def calibration(size: int, measure: object, horizon: int) -> mc.Result:
    return mc.solve(mc.CalibrationGame(mc.Grid.midpoints(size), horizon, measure=measure))


OWN_MAX = mc.Measure(lambda biases: abs(biases).max(axis=1), vectorized=True)
OWN_K2 = mc.Measure(
    lambda biases, counts: (biases**2 / np.maximum(counts, 1)).sum(axis=1), counts=True, vectorized=True
)


def hedged(biases: np.ndarray) -> np.ndarray:
    """Mix the first two neighbours between which the biases change sign, or else play an end of the grid."""
    z = np.tanh(biases / 3) + 1e-3 * (0.4 - POINTS)
    low, high = z[:, 0] <= 0, (z > 0).all(axis=1)
    first = ~low & (z[:, 1] <= 0)
    second = ~(low | high | first)
    mixes = np.stack(
        [low - first * z[:, 1], first * z[:, 0] - second * z[:, 2], high + second * z[:, 1]], axis=1
    )
    return mixes / mixes.sum(axis=1, keepdims=True)


def never_merging(horizon: int) -> mc.Result:
    """It sums the expected biases, as Hu's forecaster does."""

    def advance(sums: np.ndarray, forecasts: None, outcomes: np.ndarray) -> np.ndarray:
        return sums + hedged(sums) * (outcomes[:, np.newaxis] - POINTS)

    machine = mc.StateMachine(np.zeros(3), hedged, advance, sees_forecasts=False, vectorized=True)
    return mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(3), horizon), machine)


def keeping_biases(horizon: int) -> mc.Result:
    """Its state is six times the biases."""

    def advance(biases: np.ndarray, forecasts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return biases + np.eye(3, dtype=int)[forecasts] * (6 * outcomes - 2 * forecasts - 1)[:, np.newaxis]

    machine = mc.StateMachine(np.zeros(3, int), lambda biases: hedged(biases / 6), advance, vectorized=True)
    return mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(3), horizon), machine)


def hedge(biases: np.ndarray, t: int) -> np.ndarray:
    """Mix the first forecast whose bias is not above 0 with the one below it, so that the biases cancel."""
    rows, size = np.arange(len(biases)), biases.shape[1]
    high = np.where((biases > 0).all(axis=1), size - 1, (biases <= 0).argmax(axis=1))
    low = np.maximum(high - 1, 0)
    down, up = np.maximum(-biases[rows, high], 0), abs(biases[rows, low])
    mixes = np.zeros(biases.shape)
    mixes[rows, low] = share = down / (down + up + (low == high))
    mixes[rows, high] += 1 - share
    return mixes


def reading_biases(forecaster: object, horizon: int) -> mc.Result:
    return mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(4), horizon), forecaster)


def groups(size: int, horizon: int) -> mc.Result:
    return mc.solve(mc.multicalibration_game(mc.Grid.midpoints(size), horizon, GROUPS))


def experts(count: int, regret: str, horizon: int) -> mc.Result:
    return mc.solve(mc.experts_game(count, horizon, regret=regret))


# A question of the horizon, its horizon, and a short one that takes the same pass.
QUESTIONS: dict[str, tuple[Callable[[int], mc.Result], int, int]] = {
    **{
        f"{count} experts, typed by hand": (partial(typed_experts, count), horizon, horizon // 3)
        for count, horizon in ((3, 300), (4, 100), (5, 50), (6, 30))
    },
    "a random game of 4 by 3 actions and 3 coordinates": (lambda t: mc.solve(random_game(t)), 30, 14),
    **{
        f"`{name}`, N = 4": (partial(calibration, 4, name), 64, 16)
        for name in ("max", "step", "cutoff", "two-bin")
    },
    "`max` as a user's vectorized measure, N = 4": (partial(calibration, 4, OWN_MAX), 64, 16),
    "`k2`, N = 4": (partial(calibration, 4, "k2"), 48, 14),
    "`k2` as a user's vectorized measure, N = 4": (partial(calibration, 4, OWN_K2), 48, 14),
    "a user's forecaster that never merges, N = 3": (never_merging, 27, 16),
    "a user's forecaster that keeps its biases, N = 3": (keeping_biases, 40, 24),
    "a user's `BiasRule` with `clip=4`, N = 4": (partial(reading_biases, mc.BiasRule(hedge, clip=4)), 64, 20),
    **{
        f"`{name}`, N = 4": (partial(reading_biases, name), 64, 20)
        for name in ("approachability-realized", "potential")
    },
    "approachability with 3 experts": (
        lambda t: mc.worst_case(mc.experts_game(3, t), "approachability"),
        8,
        5,
    ),
    "groups `ab` and `bc`, N = 2": (partial(groups, 2), 27, 10),
    "groups `ab` and `bc`, N = 3": (partial(groups, 3), 14, 7),
    "swap regret, 3 experts": (partial(experts, 3, "swap"), 16, 9),
    "external regret, 5 experts": (partial(experts, 5, "external"), 100, 16),
}


def main(name: str) -> None:
    ask, horizon, short = QUESTIONS[name]
    ask(short)
    started = time.perf_counter()
    result = ask(horizon)
    seconds, width = time.perf_counter() - started, float(result.upper - result.lower)
    print(json.dumps({"value": str(result), "width": width, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
