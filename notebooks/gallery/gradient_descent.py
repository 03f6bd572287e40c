r"""Calibration by gradient descent, and a misprinted sign

Question
--------
Abernethy, Bartlett and Hazan's forecaster keeps a weight in $[-1, 1]$ for each of the forecasts
$0, 1/m, \ldots, 1$. It mixes two neighbours whose weights change sign, and moves the weights by a gradient
step. Does it keep its bound?

Published
---------
The ECE of its mixes is at most $1/(2m) + \sqrt{2m / T}$. *Blackwell Approachability and No-Regret Learning
are Equivalent* (COLT 2011, PMLR 19), Algorithms 3 to 5 and equation 14. Algorithm 4 subtracts the payoff,
where the reduction of section 5.2 calls for adding it. As printed, it says 0 for ever. We also give the
ECE of the drawn forecasts, which is no smaller, and which the bound is not about.

Output
------
    T = 12, adding: mixes 0.4252, published at most 0.8274, drawn 0.4405
    T = 12, subtracting it: drawn 1.0000
"""

from math import sqrt

import numpy as np

import minimaxcal as mc

HORIZONS = (12,)
m = 2
POINTS = np.arange(m + 1) / m


def mix(weights):
    """Algorithm 3, with a row for each state."""
    rows, mixes = np.arange(len(weights)), np.zeros(weights.shape)
    i = (weights <= 0).argmax(axis=1)  # the first weight that is not positive
    above, below = weights[rows, i - 1], -weights[rows, i]
    first = weights[:, 0] <= 0
    last = ~first & (weights[:, m] >= 0)
    pair = ~first & ~last
    mixes[first, 0] = mixes[last, m] = 1
    mixes[pair, i[pair]] = above[pair] / (above + below)[pair]
    mixes[pair, i[pair] - 1] = 1 - mixes[pair, i[pair]]
    return mixes


def forecaster(step):
    def advance(weights, forecasts, outcomes):
        return (weights + step * mix(weights) * (outcomes[:, None] - POINTS)).clip(-1, 1)

    # The weights depend on the outcomes alone.
    return mc.StateMachine(np.zeros(m + 1), mix, advance, sees_forecasts=False, vectorized=True)


def worst_ece_of_mixes(step, T):
    """A row for each sequence of outcomes."""
    weights = biases = np.zeros((1, m + 1))
    for _ in range(T):
        payoffs = np.array([mix(weights) * (outcome - POINTS) for outcome in (0, 1)])
        weights, biases = np.vstack(weights + step * payoffs).clip(-1, 1), np.vstack(biases + payoffs)
    return abs(biases).sum(axis=1).max() / T


for T in HORIZONS:
    game, step = mc.CalibrationGame(mc.Grid.endpoints(m + 1), T), sqrt(m / (2 * T))
    adding, printed = (mc.worst_case(game, forecaster(sign * step)).value for sign in (1, -1))
    mixes, published = worst_ece_of_mixes(step, T), 1 / (2 * m) + sqrt(2 * m / T)
    print(f"T = {T}, adding: mixes {mixes:.4f}, published at most {published:.4f}, drawn {adding:.4f}")
    print(f"T = {T}, subtracting it: drawn {printed:.4f}")
    assert mixes <= published
