"""The COMB adversary: an adversary of your own

Question
--------
COMB ranks the experts by their losses so far. A fair coin then gives a loss either to the first, third and
fifth, or to the second and fourth. How much regret does it force on the learner who answers it best? With
five experts, does the team of the first and third force more?

Published
---------
With four experts COMB is optimal as $T$ grows: Bayraktar, Ekren and Zhang, *Finite-Time 4-Expert Prediction
Problem* (2020), abstract. With five it is not, and the first and third are, in the limit of a game that
stops at a random time: Calder and Drenska, arXiv 2609.14892, Theorems 2.1 and 2.2.
docs/explanation/evidence.md has longer horizons.

Output
------
    four experts, T =  5: COMB forces 94.8% of the optimal adversary's regret
    five experts, T =  5: COMB forces 49/32, and the first and third 25/16
    four experts, T = 10: COMB forces 96.0% of the optimal adversary's regret
    five experts, T = 10: COMB forces 275/128, and the first and third 555/256
"""

from fractions import Fraction
from itertools import product

import minimaxcal as mc

HORIZONS = (5, 10)


def forced_regret(K, T, team):
    """The regret of the best response, when a coin gives the loss to the ranks in `team` or to the rest."""
    actions = list(product((0, 1), repeat=K))

    def mix(gaps):
        ranked = sorted(range(K), key=gaps.__getitem__)
        heads = tuple(int(ranked.index(expert) + 1 in team) for expert in range(K))
        tails = tuple(1 - loss for loss in heads)
        return [Fraction(losses in (heads, tails), 2) for losses in actions]

    def advance(gaps, followed, action):
        totals = [gap + loss for gap, loss in zip(gaps, actions[action], strict=True)]
        return tuple(total - min(totals) for total in totals)

    adversary = mc.StateMachine((0,) * K, mix, advance)
    return T * mc.best_response(mc.experts_game(K, T), adversary, exact=True).exact


for T in HORIZONS:
    four, five = (mc.solve(mc.experts_game(K, T)) for K in (4, 5))
    comb = forced_regret(4, T, {1, 3})
    print(
        f"four experts, T = {T:2}: COMB forces {comb / T / four.value:.1%} of the optimal adversary's regret"
    )
    # One horizon cannot contradict a limit. At each, no adversary forces more than the optimal one.
    assert comb <= T * four.upper

    comb, rival = forced_regret(5, T, {1, 3, 5}), forced_regret(5, T, {1, 3})
    print(f"five experts, T = {T:2}: COMB forces {comb}, and the first and third {rival}")
    assert max(comb, rival) <= T * five.upper
