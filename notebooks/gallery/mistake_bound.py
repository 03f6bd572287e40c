r"""Two experts, of whom one errs at most k times: a game of your own

Question
--------
Two experts predict a bit, and then the learner does. The adversary picks the advice and the bits, but must
leave one expert with at most $k$ mistakes. How many mistakes can it force, in expectation?

Published
---------
With no limit on the rounds, $k + (k + 1/2) \binom{2k}{k} / 4^k$. Filmus, Hanneke, Mehalel and Moran, *Optimal
Prediction Using Expert Advice and Randomized Littlestone Dimension* (COLT 2023, PMLR 195), Theorem 65. A
game of $T$ rounds approaches that from below.

Output
------
    k = 0: ours 0.500000 in 24 rounds, published 0.500000
    k = 1: ours 1.750000 in 24 rounds, published 1.750000
    k = 2: ours 2.937497 in 24 rounds, published 2.937500
"""

from itertools import product
from math import comb

import numpy as np

import minimaxcal as mc

HORIZONS = (24,)
# The advice is a context, shown before both move.
# A payoff counts the mistakes: the learner's, and then each expert's.
PAYOFFS = {
    name: [[[int(guess != bit) for guess in (own, *advice)] for bit in (0, 1)] for own in (0, 1)]
    for name, advice in {"agree": (0, 0), "differ": (0, 1)}.items()
}


def mistakes(k):
    """The learner's mistakes, or nothing if the adversary has broken its promise."""
    limit = k + 1 / 2  # between two counts, so that rounding cannot decide the comparison
    return mc.Measure(lambda sums: np.where(sums[:, 1:].min(axis=1) < limit, sums[:, 0], 0), vectorized=True)


for T, k in product(HORIZONS, (0, 1, 2)):
    ours = T * mc.solve(mc.VectorGame(PAYOFFS, T, mistakes(k))).value
    published = k + (k + 1 / 2) * comb(2 * k, k) / 4**k
    print(f"k = {k}: ours {ours:.6f} in {T} rounds, published {published:.6f}")
    assert ours <= published + 1e-9
