r"""Three experts: the constant of the regret

Question
--------
How does the least regret against three experts grow with the horizon $T$?

Published
---------
It is $\sqrt{8 T / (9 \pi)}$, up to a multiple of $\ln(T)^2$. Abbasi-Yadkori, Bartlett and Gabillon, *Near
Minimax Optimal Players for the Finite-Time 3-Expert Prediction Problem* (NeurIPS 2017), abstract. At these
horizons the difference is far smaller than that, and it shrinks.

Output
------
    T =  5: ours 1.2500, published 1.1894
    T = 20: ours 2.4080, published 2.3788
    T = 80: ours 4.7725, published 4.7577
"""

from math import log, pi, sqrt

import minimaxcal as mc

HORIZONS = (5, 20, 80)

for T in HORIZONS:
    ours = T * mc.solve(mc.experts_game(3, T)).value
    published = sqrt(8 * T / (9 * pi))
    print(f"T = {T:2}: ours {ours:.4f}, published {published:.4f}")
    # One horizon cannot contradict a rate. At each, two experts are no harder, and Hedge's bound holds.
    assert T * mc.solve(mc.experts_game(2, T)).lower <= ours <= sqrt(T * log(3) / 2)
