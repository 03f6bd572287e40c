"""The Markov games that have reference values, for tests and benchmarks."""

from fractions import Fraction

import minimaxcal as mc


def switching(horizon, price=0.25):
    """Two experts. The state is the first one's loss less the second's, and the expert last followed."""

    def cost(state, expert, losses):
        return losses[expert] - losses[0] + (price if state[1] not in (None, expert) else 0)

    return mc.MarkovGame(
        (0, None),
        horizon,
        moves=lambda state: ((0, 1), ((0, 0), (0, 1), (1, 0), (1, 1))),
        advance=lambda state, expert, losses: (state[0] + losses[0] - losses[1], expert),
        cost=cost,
        final=lambda state: max(state[0], 0),
    )


def inspection(days, visits):
    def moves(state):
        if state == "violated":
            return None
        return ("rest", "visit") if state else ("rest",), ("comply", "violate")

    return mc.MarkovGame(
        visits,
        days,
        moves=moves,
        advance=lambda left, x, y: "violated" if y == "violate" else left - (x == "visit"),
        cost=lambda left, x, y: (y == "violate") * (-1 if x == "visit" else 1),
    )


def oshi_zumo(coins, rivals_coins, reach):
    """The wrestler's place counts towards the payer's side."""

    def moves(state):
        own, other, place = state
        if abs(place) > reach or not (own or other):
            return None
        return range(min(own, 1), own + 1), range(min(other, 1), other + 1)

    return mc.MarkovGame(
        (coins, rivals_coins, 0),
        None,
        moves=moves,
        advance=lambda state, x, y: (state[0] - x, state[1] - y, state[2] + (y > x) - (x > y)),
        final=lambda state: (state[2] > 0) - (state[2] < 0),
    )


def random_game(rng, horizon):
    """Any shapes, lotteries, endings and discount. With no horizon, play only moves to later states."""
    count, fraction = rng.randint(2, 6), lambda: Fraction(rng.randint(-9, 9), rng.randint(1, 4))
    shapes = {
        state: (rng.randint(1, 3), rng.randint(1, 3))
        for state in range(count)
        if not state or rng.random() < 0.8
    }
    following, costs = {}, {}
    for state, (rows, columns) in shapes.items():
        for cell in ((state, x, y) for x in "abc"[:rows] for y in range(columns)):
            drawn = rng.choices(range(0 if horizon else state + 1, count + 1), k=rng.choice((1, 1, 3)))
            weights = [rng.randint(k == 0, 3) for k in range(len(drawn))]
            lottery = mc.Lottery(
                (Fraction(w, sum(weights)), own) for w, own in zip(weights, drawn, strict=True)
            )
            following[cell], costs[cell] = lottery if drawn[1:] else drawn[0], fraction()
    finals = [fraction() for _ in range(count + 1)]
    return mc.MarkovGame(
        0,
        horizon,
        moves=lambda state: ("abc"[: shapes[state][0]], range(shapes[state][1])) if state in shapes else None,
        advance=lambda *cell: following[cell],
        cost=lambda *cell: costs[cell],
        final=finals.__getitem__,
        discount=rng.choice((1, 1, "9/10", 0.5)),
    )
