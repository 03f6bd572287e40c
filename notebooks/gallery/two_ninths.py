"""A little randomness beats 1/4: a forecaster of your own

Question
--------
After rain, say 2/3 with probability 2/3, and otherwise 1/3. After a dry day, do the mirror image. How large
can an adversary make this forecaster's expected `k2`?

Published
---------
$2/9 + o(1)$, which is below the 1/4 of every deterministic forecaster. Foster and Vohra, *Asymptotic
Calibration* (Biometrika, 1998), section 3. They leave the first round open; here a fair coin decides it.

Output
------
    T =  2: ours 2/9 + 1/36, published 2/9 + o(1)
    T =  4: ours 2/9 + 1/72, published 2/9 + o(1)
    T =  8: ours 2/9 + 1/144, published 2/9 + o(1)
    T = 16: ours 2/9 + 1/288, published 2/9 + o(1)
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (2, 4, 8, 16)
# The state is the last outcome, and each mix is over the grid 1/3, 2/3.
MIXES = {None: ("1/2", "1/2"), 0: ("2/3", "1/3"), 1: ("1/3", "2/3")}
forecaster = mc.StateMachine(
    start=None,
    mix=lambda last: MIXES[last],
    advance=lambda last, forecast, outcome: outcome,
)

for T in HORIZONS:
    game = mc.CalibrationGame(["1/3", "2/3"], T, measure="k2")
    excess = mc.worst_case(game, forecaster, exact=True).exact - Fraction(2, 9)
    print(f"T = {T:2}: ours 2/9 + {excess}, published 2/9 + o(1)")
    # One horizon cannot contradict a limit. At each, rain every day forces this much.
    assert excess >= Fraction(1, 18 * T)
