"""Delayed feedback: changing who sees what

Question
--------
A learner follows one of two experts, but learns each round's losses a round late. What is its least regret?

Published
---------
With a delay of $d$ rounds it is optimal to run $d + 1$ copies of the optimal learner in turn, so the regret
is $(d + 1) R(T / (d + 1))$, where $R$ is the regret without delay. The result is Weinberger and
Ordentlich's, as given by Joulani, György and Szepesvári, *Online Learning under Delayed Feedback* (ICML
2013, PMLR 28), section 3.1. For an odd $T$ we round the quotient up, which gives only a bound.

Output
------
    T = 2: ours 1, two copies in turn 1, published 1
    T = 4: ours 1, two copies in turn 1, published 1
    T = 6: ours 3/2, two copies in turn 3/2, published 3/2
"""

import minimaxcal as mc

HORIZONS = (2, 4, 6)
# One expert errs in each round. PAYOFFS[followed][right] is the regret against each expert.
PAYOFFS = [[(0, -1), (0, 1)], [(1, 0), (-1, 0)]]


# A history has a pair (followed, right) for each round so far.
def seen_late(found):
    return [*found.history[:-1], *((followed, None) for followed, _ in found.history[-1:])]


def in_turns(learner):
    """Two copies of `learner`: one plays the odd rounds, and the other the even ones."""

    def strategy(found):
        return learner(found.history[len(found.history) % 2 :: 2])

    return strategy


for T in HORIZONS:
    delayed = mc.game_tree(mc.VectorGame(PAYOFFS, T)).coarsen(2, seen_late)
    each = (T + 1) // 2
    half = mc.solve(mc.VectorGame(PAYOFFS, each), exact=True)
    ours = T * mc.solve(delayed, exact=True).exact
    turns = T * mc.worst_case(delayed, in_turns(half.strategies[1])).exact
    published = 2 * each * half.exact
    print(f"T = {T}: ours {ours}, two copies in turn {turns}, published {published}")
    assert ours <= turns <= published and (ours == published or T % 2)
