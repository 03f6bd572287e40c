"""A search for a long sequence of outcomes that hurts a forecaster under ECE.

A *spell* is a run of rounds in which it rains at a constant rate, as evenly as whole days allow. A population
of sequences, each of a few spells, is bred for its error. That is a heuristic; nothing proven rests on it.
"""

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.search.stepping import WORK_PER_SECOND
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.players.machine import Machine

_JOB = "Searching for bad spells"
_SPELLS = 6
_POPULATION = 512
_PARENTS = 24
_MOST_GENERATIONS = 100
# What a round takes for the whole population, beside the forecaster's own time.
_ROUND_SECONDS = 4e-5
_ENTRY_SECONDS = 1e-8


def bad_spells(game: CalibrationGame, forecaster: Machine, form: ArrayForm, work: float) -> list[int]:
    """The worst sequence that about this much work finds, for a forecaster who ignores its draws."""
    rng, edges = np.random.default_rng(0), np.array(game.grid.edges, float)
    round_seconds = _ROUND_SECONDS + _POPULATION * (form.seconds + len(game.grid) * _ENTRY_SECONDS)
    affordable = int(work / WORK_PER_SECOND / round_seconds / game.horizon)
    generations = max(1, min(affordable, game.horizon, _MOST_GENERATIONS))  # a short game has few spells

    def drawn(count: int) -> Array:
        """By sequence and spell: when it begins, as a share of the game, and its rate of rain."""
        starts, rates, uniforms = rng.random((3, count, _SPELLS))
        starts[np.arange(_SPELLS) > rng.integers(_SPELLS, size=(count, 1))] = 1  # so that some have fewer
        # A forecaster is worst off at the edge between two forecasts' cells.
        return np.stack([starts, np.where(uniforms < 0.7, rng.choice(edges, rates.shape), rates)], axis=2)

    population, parents, errors = drawn(_POPULATION), drawn(0), np.empty(0)
    with progress.task(_JOB, generations) as advance:
        for _ in range(generations):
            errors = np.concatenate(
                [errors, _errors(game, forecaster, form, _rain(population, game.horizon))]
            )
            kept = np.unique(-errors, return_index=True)[1][:_PARENTS]
            parents, errors = np.concatenate([parents, population])[kept], errors[kept]
            population = _mutated(rng.choice(parents, _POPULATION), drawn(_POPULATION), rng)
            advance(1)
    return _rain(parents[:1], game.horizon)[:, 0].astype(int).tolist()  # type: ignore[no-any-return]


def single_spells(game: CalibrationGame) -> list[list[int]]:
    """No rain and constant rain, and then rain at the rates of the two cell edges nearest to 1/2."""
    inner = sorted(game.grid.edges[1:-1], key=lambda edge: abs(2 * edge - 1))[:2]
    outcomes = _rain(np.array([[(0, rate)] for rate in (0, 1, *inner)], float), game.horizon)
    return outcomes.T.astype(int).tolist()  # type: ignore[no-any-return]


def _mutated(sequences: Array, fresh: Array, rng: np.random.Generator) -> Array:
    """A few numbers of each are moved, by steps of any size, and a few are drawn afresh."""
    uniforms = rng.random(sequences.shape)
    steps = rng.normal(size=sequences.shape) * 10 ** rng.uniform(-3, -0.7, sequences.shape)
    return np.where(uniforms < 0.05, fresh, np.clip(sequences + steps * (uniforms > 0.88), 0, 1))


def _rain(sequences: Array, horizon: int) -> Array:
    """The outcomes, by round and sequence. The earliest spell begins with the game."""
    outcomes = np.empty((horizon, len(sequences)), bool)
    for column, spells in zip(outcomes.T, sequences, strict=True):
        starts, rates = spells[spells[:, 0].argsort()].T
        lengths = np.diff(np.rint(horizon * starts[1:]).astype(int), prepend=0, append=horizon)
        column[:] = np.diff(np.floor(rates.repeat(lengths).cumsum() + 0.499), prepend=0)
    return outcomes


def _errors(game: CalibrationGame, forecaster: Machine, form: ArrayForm, outcomes: Array) -> Array:
    """About T times each sequence's expected ECE, with each bias taken for a normal variable."""
    from scipy.special import erf

    count, points = outcomes.shape[1], np.array(game.grid, float)[:, np.newaxis]
    rows, every = np.array([form.row(forecaster.start)] * count, np.int64), np.arange(count)
    means, variances = np.zeros((2, len(points), count))
    for wet in outcomes:
        check_budget(_JOB)
        mixes, steps = form.mixes(rows, 0), wet - points
        expected = mixes.T * steps
        means += expected
        variances += expected * (steps - expected)
        rows = form.branches(rows, mixes, every)[every + count * wet]
    widths = np.sqrt(2 * np.maximum(variances, 1e-18))
    sizes = widths * np.exp(-((means / widths) ** 2)) / np.sqrt(np.pi) + means * erf(means / widths)
    return sizes.sum(axis=0)  # type: ignore[no-any-return]
