r"""Two experts: Cover's exact regret

Question
--------
In each of $T$ rounds a learner follows one of two experts, and an adversary gives each a loss of 0 or 1. What
is the least expected regret, the learner's loss less the better expert's, that can be guaranteed?

Published
---------
Half the expected number of visits to 0 of a fair random walk of $T - 1$ steps, which is at most
$\sqrt{T / (2 \pi)} + 1/2$. The result is Cover's, as given by Greenstreet, Harvey and Portella, *Efficient
and Optimal Fixed-Time Regret with Two Experts* (ALT 2022, PMLR 167), Theorems 2 and 17.

Output
------
    T =  1: ours 1/2, published 1/2
    T =  2: ours 1/2, published 1/2
    T =  5: ours 15/16, published 15/16
    T = 10: ours 315/256, published 315/256
    T = 20: ours 230945/131072, published 230945/131072
"""

from fractions import Fraction
from math import comb, pi, sqrt

import minimaxcal as mc

HORIZONS = (1, 2, 5, 10, 20)

for T in HORIZONS:
    # A game's value is per round.
    ours = T * mc.solve(mc.experts_game(2, T), exact=True).exact
    published = sum(Fraction(comb(steps, steps // 2), 2**steps) for steps in range(0, T, 2)) / 2
    print(f"T = {T:2}: ours {ours}, published {published}")
    assert ours == published <= sqrt(T / (2 * pi)) + 1 / 2
