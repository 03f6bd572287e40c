r"""One game, two rates: the excess and its positive part

Question
--------
With $N$ midpoints no forecaster can guarantee an ECE below $\rho = 1/(2N)$. How fast does the expectation of
$\max(\mathrm{ECE} - \rho, 0)$ fall, and how fast that of $\mathrm{ECE} - \rho$?

Published
---------
The first falls like $1/\sqrt{T}$, and no faster. Gupta and Ramdas, *Faster online calibration without
randomization* (COLT 2022, PMLR 178), Theorem 7. The second falls like $1/T$, as docs/explanation/laws.md
proves: plays that end below $\rho$ offset those above.

Output
------
    T =  16: the positive part is 0.2090 / sqrt(T), and the excess 0.5149 / T
    T =  64: the positive part is 0.1999 / sqrt(T), and the excess 0.5296 / T
    T = 128: the positive part is 0.1993 / sqrt(T), and the excess 0.5298 / T
"""

from math import sqrt

import minimaxcal as mc

HORIZONS = (16, 64, 128)
N = 2
GRID, RHO = mc.Grid.midpoints(N), 1 / (2 * N)


def positive_part(T):
    # A measure returns T times the payment.
    return mc.Measure(lambda biases: (abs(biases).sum(axis=1) - T * RHO).clip(min=0), vectorized=True)


for T in HORIZONS:
    slow = sqrt(T) * mc.solve(mc.CalibrationGame(GRID, T, measure=positive_part(T))).value
    fast = T * (mc.solve(mc.CalibrationGame(GRID, T)).value - RHO)
    print(f"T = {T:3}: the positive part is {slow:.4f} / sqrt(T), and the excess {fast:.4f} / T")
    # One horizon cannot contradict a rate. At each, the positive part and the law bound the excess.
    assert fast <= sqrt(T) * slow + 1e-9 and fast <= (N + 1) ** 2 / 2
