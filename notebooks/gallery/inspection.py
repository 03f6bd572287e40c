r"""The inspection game: Dresher's formula

Question
--------
On each of $n$ days a firm may break a treaty, which ends the game, while an inspector may use one of its $m$
visits. The inspector pays 1 if it misses the violation, gains 1 if it catches it, and pays 0 if there is
none. What does it pay?

Published
---------
$\binom{n-1}{m} / \sum_{i \le m} \binom{n}{i}$. The game and its solution are Dresher's (1962), as von Stengel
reports them in *Recursive Inspection Games* (Mathematics of Operations Research 41, 2016; arXiv 1412.0129).

Output
------
    n = 5, m = 2: ours 3/8, published 3/8
    n = 12, m = 2: ours 55/79, published 55/79
    n = 30, m = 2: ours 203/233, published 203/233
"""

from fractions import Fraction
from math import comb

import minimaxcal as mc

HORIZONS = (5, 12, 30)
VISITS = 2


def moves(visits):
    if visits == "violated":
        return None
    return ["rest", "visit"] if visits else ["rest"], ["comply", "violate"]


def advance(visits, inspector, firm):
    return "violated" if firm == "violate" else visits - (inspector == "visit")


def cost(visits, inspector, firm):
    return 0 if firm == "comply" else -1 if inspector == "visit" else 1


for n in HORIZONS:
    ours = mc.solve(mc.MarkovGame(VISITS, n, moves=moves, advance=advance, cost=cost), exact=True).exact
    published = Fraction(comb(n - 1, VISITS), sum(comb(n, i) for i in range(VISITS + 1)))
    print(f"n = {n}, m = {VISITS}: ours {ours}, published {published}")
    assert ours == published
