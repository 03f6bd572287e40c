"""Log loss: Shtarkov's sum

Question
--------
A forecaster pays minus the logarithm of the probability that it gave to the outcome. What is its least
regret to the best constant forecast?

Published
---------
Give each sequence the largest likelihood that any coin gives it, and normalise. Forecasting by that
distribution is optimal, and so the regret is the logarithm of the normalising sum. The result is
Shtarkov's, as given by Bartlett, Grünwald, Harremoës, Hedayati and Kotłowski, *Horizon-Independent Optimal
Prediction with Log-Loss in Exponential Families* (COLT 2013, PMLR 30), sections 1 and 2. Our grid holds
those forecasts, and 1/4 and 3/4 as rivals.

Output
------
    T = 2: ours ln(2.500000000), published ln(5/2)
    T = 3: ours ln(2.888888889), published ln(26/9)
    T = 4: ours ln(3.218750000), published ln(103/32)
"""

from fractions import Fraction
from math import comb, exp, isclose, log

import minimaxcal as mc

HORIZONS = (2, 3, 4)


def best_likelihood(ones, T):
    return Fraction(ones, T) ** ones * Fraction(T - ones, T) ** (T - ones)


def weight(ones, rounds, T):
    """The sum of the best likelihoods of all sequences that begin with these rounds."""
    return sum(comb(T - rounds, more) * best_likelihood(ones + more, T) for more in range(T - rounds + 1))


def regret(biases, counts, *, grid, rounds):
    # A forecast's bias is its ones less its count times itself.
    ones = [bias + count * d for bias, count, d in zip(biases, counts, grid, strict=True)]
    loss = -sum(s * log(d) + (n - s) * log(1 - d) for s, n, d in zip(ones, counts, grid, strict=True))
    return loss + log(best_likelihood(int(sum(ones)), rounds))


for T in HORIZONS:
    forecasts = {weight(s + 1, t + 1, T) / weight(s, t, T) for t in range(T) for s in range(t + 1)}
    grid = sorted(forecasts | {Fraction(1, 4), Fraction(3, 4)})
    game = mc.CalibrationGame(grid, T, measure=mc.Measure(regret, counts=True, grid=True))
    ours, published = T * mc.solve(game).value, weight(0, 0, T)
    print(f"T = {T}: ours ln({exp(ours):.9f}), published ln({published})")
    assert isclose(ours, log(published), abs_tol=1e-9)
