"""Multicalibration is harder than calibration

Question
--------
Each round concerns a person of type a, b or c, whom the adversary picks. The forecaster pays the larger of
its ECEs on the groups {a, b} and {b, c}. Does that cost more than calibration on everyone?

Published
---------
With enough groups, yes: the total error must grow like $T^{2/3}$ up to logarithms, which plain calibration
beats. Collina, Lu, Noarov and Roth, *Optimal Lower Bounds for Online Multicalibration* (arXiv 2601.05245),
abstract. Short games show no rate. They do show that two overlapping groups already cost more, and that one
group costs nothing.

Output
------
    T = 2: calibration 0.416667, one group 0.416667, two groups 0.458333
    T = 4: calibration 0.361823, one group 0.361823, two groups 0.380786
    T = 8: calibration 0.310240, one group 0.310240, two groups 0.323987
"""

from math import isclose

import minimaxcal as mc

HORIZONS = (2, 4, 8)
GRID = mc.Grid.midpoints(2)

for T in HORIZONS:
    plain = mc.solve(mc.CalibrationGame(GRID, T))
    one = mc.solve(mc.multicalibration_game(GRID, T, {"all": ["a", "b", "c"]}))
    two = mc.solve(mc.multicalibration_game(GRID, T, {"young": ["a", "b"], "urban": ["b", "c"]}))
    print(f"T = {T}: calibration {plain.value:.6f}, one group {one.value:.6f}, two groups {two.value:.6f}")
    # One horizon cannot contradict a rate. At each, the adversary may show only b, who is in every group.
    assert isclose(one.value, plain.value, abs_tol=1e-9) and two.upper >= plain.lower
