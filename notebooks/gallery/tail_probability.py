r"""The chance of being badly calibrated: a tail probability

Question
--------
What is the least probability, against the worst adversary, that `k2` ends above a threshold $\varepsilon$?
And how does the forecaster fare that minimises the expectation instead?

Published
---------
At most the least expected `k2`, divided by $\varepsilon$. Foster and Vohra, *Asymptotic Calibration*
(Biometrika, 1998), section 3.

Output
------
    T =  6: ours 0.4400, least expectation 0.5594, published at most 0.8883
    T =  9: ours 0.3427, least expectation 0.4640, published at most 0.7421
    T = 12: ours 0.2483, least expectation 0.3594, published at most 0.6602
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (6, 9, 12)
GRID, EPSILON = mc.Grid.midpoints(2), Fraction(1, 6)


def above_epsilon(biases, counts):
    """T times a payment of 1 or 0. The biases are fractions, so the comparison is exact."""
    T = sum(counts)
    k2 = sum(bias**2 / count for bias, count in zip(biases, counts, strict=True) if count) / T
    return T * (k2 > EPSILON)


for T in HORIZONS:
    tail = mc.CalibrationGame(GRID, T, measure=above_epsilon)
    mean = mc.solve(mc.CalibrationGame(GRID, T, measure="k2"))
    ours, published = mc.solve(tail).value, mean.value / EPSILON
    other = mc.worst_case(tail, mean.forecaster).value
    print(f"T = {T:2}: ours {ours:.4f}, least expectation {other:.4f}, published at most {published:.4f}")
    assert max(ours, other) <= published + 1e-9
