r"""Two robots on a board: a figure of PRISM-games

Question
--------
A runner and a blocker cross a board of 5 by 5 squares from opposite corners. Each steps forward, straight or
diagonally, and slips to either neighbouring direction with chance 1/20. What is the chance that the runner
arrives within $T$ steps, without having met the blocker?

Published
---------
0.7670817482829999 at $T = 5$, in the tests of the model checker PRISM-games: `robot_coordination2`, in
`prism-tests/functionality/verify/csgs/zerosum` of the repository prismmodelchecker/prism-games.

Output
------
    T = 4: ours 0.121542525000
    T = 5: ours 0.767081748283, published 0.767081748283
"""

from fractions import Fraction

import minimaxcal as mc

HORIZONS = (4, 5)
PUBLISHED = {5: 0.7670817482829999}
SLIP = Fraction(1, 20)
# Each heading, and the two to which it may slip.
SLIPS = {(0, 1): [(-1, 1), (1, 1)], (1, 0): [(1, -1), (1, 1)], (1, 1): [(0, 1), (1, 0)], (0, 0): [(0, 0)] * 2}


def robots(side, T):
    # Each robot counts the squares from its own corner, so both follow the same rules.
    far = side - 1

    def headings(square):
        ahead = [step for step in SLIPS if any(step) and max(square[0] + step[0], square[1] + step[1]) <= far]
        return ahead or [(0, 0)]

    def landings(square, heading):
        for chance, step in zip((1 - 2 * SLIP, SLIP, SLIP), (heading, *SLIPS[heading]), strict=True):
            yield chance, tuple(min(max(at + by, 0), far) for at, by in zip(square, step, strict=True))

    def moves(state):
        blocker, runner = state
        if runner in ((far, far), (far - blocker[0], far - blocker[1])):
            return None
        return headings(blocker), headings(runner)

    def advance(state, x, y):
        return mc.Lottery((p * q, (a, b)) for p, a in landings(state[0], x) for q, b in landings(state[1], y))

    return mc.MarkovGame(
        ((0, 0), (0, 0)), T, moves=moves, advance=advance, final=lambda s: s[1] == (far, far)
    )


for T in HORIZONS:
    ours = mc.solve(robots(5, T))
    print(f"T = {T}: ours {ours}" + (f", published {PUBLISHED[T]:.12f}" if T in PUBLISHED else ""))
    if T in PUBLISHED:
        assert abs(ours.value - PUBLISHED[T]) < 1e-12
