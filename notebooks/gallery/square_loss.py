r"""Square loss: the exact regret to a constant

Question
--------
A forecaster pays $(\text{outcome} - \text{forecast})^2$ in each round. What is its least regret to the best
constant forecast?

Published
---------
Let $c_T = 1/T$ and $c_{t-1} = c_t + c_t^2$. The regret is a quarter of the sum of the $c_t$, and the optimal
forecast in round $t$ is $1/2 + c_t (\text{ones} - \text{zeros}) / 2$. Bartlett, Koolen, Malek, Takimoto and
Warmuth, *Minimax Fixed-Design Linear Regression* (COLT 2015, PMLR 40), Theorem 2, where every covariate is 1
and $B$ is 1/2. Our grid holds those forecasts, and the quarters as rivals.

Output
------
    T = 1: ours 1/4, published 1/4
    T = 2: ours 5/16, published 5/16
    T = 3: ours 115/324, published 115/324
    T = 4: ours 101649/262144, published 101649/262144
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (1, 2, 3, 4)


def regret_game(forecasts, T):
    # The state is the forecaster's loss, and the number of ones.
    payoffs = [[((outcome - forecast) ** 2, outcome) for outcome in (0, 1)] for forecast in sorted(forecasts)]
    return mc.VectorGame(payoffs, T, lambda sums: sums[0] - sums[1] * (T - sums[1]) / T)


for T in HORIZONS:
    c = [Fraction(1, T)]
    while len(c) < T:
        c.insert(0, c[0] + c[0] ** 2)
    forecasts = {(1 + c[t] * lead) / 2 for t in range(T) for lead in range(-t, t + 1, 2)}
    forecasts |= {Fraction(quarters, 4) for quarters in range(5)}
    ours, published = T * mc.solve(regret_game(forecasts, T), exact=True).exact, sum(c) / 4
    print(f"T = {T}: ours {ours}, published {published}")
    assert ours == published
