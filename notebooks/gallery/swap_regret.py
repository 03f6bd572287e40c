r"""Calibration is swap regret under the square loss

Question
--------
A forecaster on the grid $0, 1/k, \ldots, 1$ pays the square loss. Its swap regret is what it would have saved
by replacing each forecast with the best one on the grid. How near is the least swap regret to the least
`k2`?

Published
---------
Per round, `k2` is at least the swap regret, and exceeds it by at most $1/(4 k^2)$. Foster and Vohra,
*Asymptotic Calibration* (Biometrika, 1998), Theorem 3. They weight the rounds by the mixes; their algebra
holds for the drawn forecasts too.

Output
------
    k = 1, T = 4: swap regret 0.2549, k2 0.3649, published at most 0.5049
    k = 1, T = 8: swap regret 0.1871, k2 0.3115, published at most 0.4371
    k = 2, T = 4: swap regret 0.1522, k2 0.1645, published at most 0.2147
    k = 2, T = 8: swap regret 0.1049, k2 0.1263, published at most 0.1674
    k = 3, T = 4: swap regret 0.1481, k2 0.1514, published at most 0.1759
    k = 3, T = 8: swap regret 0.0983, k2 0.1071, published at most 0.1261
"""

from itertools import product

import numpy as np

import minimaxcal as mc

HORIZONS = (4, 8)


def swap_regret(biases, counts, *, grid, rounds):
    # Moving a forecast's rounds up by `shift` saves `2 shift bias - shift^2 count`.
    shifts = np.subtract.outer(grid, grid).T
    return (2 * shifts * biases[:, :, None] - shifts**2 * counts[:, :, None]).max(axis=2).sum(axis=1)


MEASURE = mc.Measure(swap_regret, counts=True, grid=True, vectorized=True)
for k, T in product((1, 2, 3), HORIZONS):
    grid = mc.Grid.endpoints(k + 1)
    swap, k2 = (mc.solve(mc.CalibrationGame(grid, T, measure=each)).value for each in (MEASURE, "k2"))
    published = swap + 1 / (4 * k**2)
    print(f"k = {k}, T = {T}: swap regret {swap:.4f}, k2 {k2:.4f}, published at most {published:.4f}")
    assert swap - 1e-9 <= k2 <= published + 1e-9
