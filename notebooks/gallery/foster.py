"""Foster's rule, written out from the paper

Question
--------
Foster's forecaster says a midpoint whose frequency of ones lies in its own cell. If there is none, it mixes
a cell with too many ones and the next, which has too few. Is the built-in `foster` that rule, and how fast
does its worst case fall?

Published
---------
With $N$ midpoints, its ECE is in the limit at most $1/(2N)$. Foster, *A Proof of Calibration via Blackwell's
Approachability Theorem* (Games and Economic Behavior, 1999), page 5. The paper allows any such cell or
pair; we take the lowest, and mix the pair that its proof does.

Output
------
    T =  4: ours 1/4 + 0.3333, published 1/4 + o(1)
    T =  8: ours 1/4 + 0.2332, published 1/4 + o(1)
    T = 16: ours 1/4 + 0.1663, published 1/4 + o(1)
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (4, 8, 16)
N = 2
GRID = mc.Grid.midpoints(N)


def mix(cells):
    deficits = [uses * Fraction(i, N) - ones for i, (uses, ones) in enumerate(cells)]
    excesses = [ones - uses * Fraction(i + 1, N) for i, (uses, ones) in enumerate(cells)]
    inside = [i for i in range(N) if deficits[i] <= 0 and excesses[i] <= 0]
    if inside:
        weights = {inside[0]: Fraction(1)}
    else:
        i = next(i for i in range(1, N) if deficits[i] > 0 and excesses[i - 1] > 0)
        weights = {i - 1: deficits[i], i: excesses[i - 1]}
    return [weights.get(i, 0) / sum(weights.values()) for i in range(N)]


def advance(cells, forecast, outcome):
    return tuple(
        (uses + 1, ones + outcome) if point == forecast else (uses, ones)
        for point, (uses, ones) in zip(GRID, cells, strict=True)
    )


limit = Fraction(1, 2 * N)
for T in HORIZONS:
    game = mc.CalibrationGame(GRID, T)
    ours = mc.worst_case(game, mc.StateMachine(((0, 0),) * N, mix, advance), exact=True).exact
    print(f"T = {T:2}: ours {limit} + {float(ours - limit):.4f}, published {limit} + o(1)")
    # One horizon cannot contradict a limit. At each, the two rules agree, and rain every day forces 1/(2N).
    assert limit <= ours == mc.worst_case(game, "foster", exact=True).exact
