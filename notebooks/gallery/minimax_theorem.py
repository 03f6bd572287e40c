r"""Calibration by the minimax theorem

Question
--------
With the $N$ midpoints as forecasts, how small an expected ECE can be guaranteed after $T \ge N^3$ rounds? And
how does a forecaster fare who is told the adversary's probability, and rounds it to the nearest forecast?

Published
---------
At most $1/N$, and the proof shows it for the forecaster who rounds. Haghtalab, *Predictions and
Calibration* (CS272, lecture 19), Theorems 2.2 and 2.3.

Output
------
    N = 2, T =  8: optimal 0.310240, rounding 0.319336, published at most 1/2
    N = 2, T = 27: optimal 0.269463, rounding 0.271842, published at most 1/2
    N = 3, T =  8: optimal 0.266390, rounding 0.302869, published from T = 27 on
    N = 3, T = 27: optimal 0.203109, rounding 0.215511, published at most 1/3
"""

from fractions import Fraction
from itertools import product

import minimaxcal as mc

HORIZONS = (8, 27)

for N, T in product((2, 3), HORIZONS):
    game = mc.CalibrationGame(mc.Grid.midpoints(N), T)
    optimal, rounding = mc.solve(game), mc.worst_case(game, "round-to-nearest")
    published = f"at most 1/{N}" if T >= N**3 else f"from T = {N**3} on"
    ours = f"optimal {optimal.value:.6f}, rounding {rounding.value:.6f}"
    print(f"N = {N}, T = {T:2}: {ours}, published {published}")
    # `lower` and `upper` are proven bounds, rounding errors included.
    assert T < N**3 or max(optimal.upper, rounding.upper) <= Fraction(1, N)
