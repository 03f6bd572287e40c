r"""Hedge: a learner of your own, against its guarantee

Question
--------
Hedge follows each of $K$ experts with a probability proportional to $\exp(-\eta L)$, where $L$ is its loss
so far. With $\eta = \sqrt{8 \ln(K) / T}$, how much regret can an adversary really force on it?

Published
---------
With a step size tuned to $T$, at most $\sqrt{T \ln(K) / 2}$; and for a few experts other learners do better.
Greenstreet, Harvey and Portella, *Efficient and Optimal Fixed-Time Regret with Two Experts* (ALT 2022, PMLR
167), section 1.

Output
------
    K = 2, T =  4: optimal 0.7500, Hedge 1.0000, published at most 1.1774
    K = 2, T =  8: optimal 1.0938, Hedge 1.4320, published at most 1.6651
    K = 2, T = 12: optimal 1.3535, Hedge 1.8105, published at most 2.0393
    K = 3, T =  4: optimal 1.1250, Hedge 1.3333, published at most 1.4823
    K = 3, T =  8: optimal 1.5495, Hedge 1.8806, published at most 2.0963
    K = 3, T = 12: optimal 1.8799, Hedge 2.3534, published at most 2.5674
"""

from itertools import product
from math import log, sqrt

import numpy as np

import minimaxcal as mc

HORIZONS = (4, 8, 12)


def hedge(K, T):
    eta = sqrt(8 * log(K) / T)
    losses = np.array(list(product((0, 1), repeat=K)))  # a row for each of the adversary's actions

    # A vectorized machine gets many states at once, a row each. Equal rows merge.
    def mix(gaps):
        weights = np.exp(-eta * gaps)
        return weights / weights.sum(axis=1, keepdims=True)

    def advance(gaps, followed, actions):
        totals = gaps + losses[actions]
        return totals - totals.min(axis=1, keepdims=True)

    return mc.StateMachine(np.zeros(K, dtype=int), mix, advance, vectorized=True)


for K, T in product((2, 3), HORIZONS):
    game = mc.experts_game(K, T)
    ours, optimal = T * mc.worst_case(game, hedge(K, T)).value, T * mc.solve(game).value
    published = sqrt(T * log(K) / 2)
    print(f"K = {K}, T = {T:2}: optimal {optimal:.4f}, Hedge {ours:.4f}, published at most {published:.4f}")
    assert ours <= published
