"""The power of two choices

Question
--------
Without randomising, the forecaster names one midpoint or two neighbouring ones, and is scored on the one
nearer to the outcome. By how much must its total ECE exceed $T / (2N)$?

Published
---------
By at most $N$. Whether any excess is forced is left open. Gupta and Ramdas, *Faster online calibration
without randomization: interval forecasts and the power of two choices* (COLT 2022, PMLR 178), Theorem 2 and
section 5.

Output
------
    N = 2, T =  4: ours 0, published at most 2
    N = 2, T =  8: ours 0, published at most 2
    N = 2, T = 12: ours 0, published at most 2
    N = 3, T =  4: ours 1/3, published at most 3
    N = 3, T =  8: ours 1/3, published at most 3
    N = 3, T = 12: ours 1/3, published at most 3
"""

from fractions import Fraction
from itertools import product

import minimaxcal as mc

HORIZONS = (4, 8, 12)


def two_choices(N, T):
    grid = mc.Grid.midpoints(N)
    pairs = [(i, j) for i in range(N) for j in (i, i + 1) if j < N]
    # Outcome 0 is scored on the pair's lower forecast, and outcome 1 on its upper.
    payoffs = [
        [[(outcome - d) * (i == pair[outcome]) for i, d in enumerate(grid)] for outcome in (0, 1)]
        for pair in pairs
    ]
    return mc.VectorGame(payoffs, T, "l1")


for N, T in product((2, 3), HORIZONS):
    best = mc.worst_case(two_choices(N, T), "deterministic", exact=True)  # the best that never randomises
    ours = T * (best.exact - Fraction(1, 2 * N))
    print(f"N = {N}, T = {T:2}: ours {ours}, published at most {N}")
    assert ours <= N
