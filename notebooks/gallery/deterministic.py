"""No deterministic forecaster is calibrated

Question
--------
How well can a forecaster do that never randomises? The measure is `k2`: the mean, over the rounds, of the
squared distance from the forecast to the frequency of ones that followed it.

Published
---------
Its `k2` is at least 1/4 on the sequence that has rain just when the forecast is at most 1/2, and always
saying 1/2 attains that. The result is Oakes's and Dawid's, as given by Foster and Vohra, *Asymptotic
Calibration* (Biometrika, 1998), section 3.

Output
------
    T = 8, always 1/2: ours 1/4, published at least 1/4
    T = 8, like yesterday: ours 25/36, published at least 1/4
    T = 8, frequency: ours 5/12, published at least 1/4
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (8,)


# A forecaster takes the (forecast, outcome) pairs so far, and gives its probabilities of 1/6, 1/2 and 5/6.
def always_half(history):
    return (0, 1, 0)


def like_yesterday(history):
    return (0, 0, 1) if history and history[-1][1] else (1, 0, 0)


forecasters = {"always 1/2": always_half, "like yesterday": like_yesterday, "frequency": "running-frequency"}
for T in HORIZONS:
    game = mc.CalibrationGame(mc.Grid.midpoints(3), T, measure="k2")
    for name, forecaster in forecasters.items():
        ours = mc.worst_case(game, forecaster, exact=True).exact
        print(f"T = {T}, {name}: ours {ours}, published at least 1/4")
        assert ours == Fraction(1, 4) if forecaster is always_half else ours >= Fraction(1, 4)
