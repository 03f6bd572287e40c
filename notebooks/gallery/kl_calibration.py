"""KL-calibration: a measure of your own

Question
--------
KL-calibration is the mean, over the rounds, of the Kullback-Leibler divergence from a forecast's frequency
of ones to the forecast. What is the game's value under it?

Published
---------
It is the swap regret of the log loss: what is saved by replacing each forecast with the best number in
hindsight. It is a stronger demand than `k2`; by Pinsker's inequality it is at least twice as large. Luo,
Senapati and Sharan, *Simultaneous Swap Regret Minimization via KL-Calibration* (arXiv 2502.16387),
abstract.

Output
------
    T =  3: KL 0.481806777, swap regret 0.481806777, twice k2 0.338160435
    T =  9: KL 0.276708226, swap regret 0.276708226, twice k2 0.190797393
    T = 18: KL 0.221540322, swap regret 0.221540322, twice k2 0.133062479
"""

from math import isclose

import numpy as np
from scipy.special import rel_entr, xlogy

import minimaxcal as mc

HORIZONS = (3, 9, 18)
GRID = mc.Grid.midpoints(3)
FORECASTS = np.array(GRID, dtype=float)


# A vectorized measure gets a row for each final state, and a column for each forecast.
def kl(biases, counts):
    ones = np.rint(biases + counts * FORECASTS)
    divergences = rel_entr(ones, counts * FORECASTS) + rel_entr(counts - ones, counts * (1 - FORECASTS))
    return divergences.sum(axis=1)


def swap_regret(biases, counts):
    ones = np.rint(biases + counts * FORECASTS)

    def loss(forecasts):
        return -(xlogy(ones, forecasts) + xlogy(counts - ones, 1 - forecasts)).sum(axis=1)

    return loss(FORECASTS) - loss(ones / counts.clip(1))


for T in HORIZONS:
    own = [mc.Measure(total, counts=True, vectorized=True) for total in (kl, swap_regret)]
    ours, swap, k2 = (mc.solve(mc.CalibrationGame(GRID, T, measure=each)).value for each in (*own, "k2"))
    print(f"T = {T:2}: KL {ours:.9f}, swap regret {swap:.9f}, twice k2 {2 * k2:.9f}")
    assert isclose(ours, swap, abs_tol=1e-9) and ours >= 2 * k2
