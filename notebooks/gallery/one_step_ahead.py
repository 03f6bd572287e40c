r"""Distance to calibration, with no randomness

Question
--------
"Almost one step ahead" picks two neighbours on the grid $0, 1/m, \ldots, 1$ whose biases bracket 0, and says
the lower. It then books the round to whichever was nearer to the outcome. How far, in total, can its
forecasts be from perfectly calibrated ones?

Published
---------
With $m = \sqrt{T}$, at most $2 \sqrt{T} + 1$. Arunachaleswaran, Collina, Roth and Shi, *An Elementary
Predictor Obtaining $2 \sqrt{T} + 1$ Distance to Calibration* (arXiv 2402.11410), abstract. The rule is from
a summary of that paper; we take the lowest such pair, and say its lower point. We round the root up.

Output
------
    T =  4: ours 5/2, published at most 5
    T =  9: ours 4, published at most 7
    T = 16: ours 11/2, published at most 9
"""

from math import ceil, sqrt

import minimaxcal as mc

HORIZONS = (4, 9, 16)


def almost_one_step_ahead(m):
    # The state is m times the booked biases: the sums of outcome less forecast.
    def lower(booked):
        return next(i for i in range(m) if booked[i] >= 0 >= booked[i + 1])

    def mix(booked):
        return [int(i == lower(booked)) for i in range(m + 1)]

    def advance(booked, forecast, outcome):
        nearer = lower(booked) + outcome
        return tuple(bias + (m * outcome - i) * (i == nearer) for i, bias in enumerate(booked))

    return mc.StateMachine((0,) * (m + 1), mix, advance)


for T in HORIZONS:
    m = ceil(sqrt(T))
    game = mc.CalibrationGame(mc.Grid.endpoints(m + 1), T, measure="distance")
    ours, published = T * mc.worst_case(game, almost_one_step_ahead(m), exact=True).exact, 2 * m + 1
    print(f"T = {T:2}: ours {ours}, published at most {published}")
    assert ours <= published
