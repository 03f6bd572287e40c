"""Tries what a measure declares on some final states, before any solver relies on it."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from operator import add, mul

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational
from minimaxcal.games.measures import MEASURES, VECTOR_MEASURES
from minimaxcal.games.measures.measure import Measure, Tally

_STATES = 40
_MOST_MOVES = 12
# How far floats may be from a declared equality, as a share of the numbers compared.
_FLOAT_SLACK = mpq(1, 2**40)
_UNCHECKED = ("total", "counts", "name", "grid", "seconds", "thread_safe")
_SHIPPED = (*MEASURES.values(), *VECTOR_MEASURES.values())  # the tests check these far more often

# What is declared, and two numbers of which the first must not exceed the second.
Claim = tuple[str, Rational, Rational]


def spot_check(measure: Measure, horizon: int, random_round: Callable[[random.Random], Tally]) -> None:
    """Raise unless the measure is as declared, on records that repeat some of the game's rounds."""
    if measure in _SHIPPED or measure == Measure(**{key: getattr(measure, key) for key in _UNCHECKED}):
        return
    rng = random.Random(0)
    tallies = [_final_state(horizon, random_round, rng) for _ in range(_STATES)]
    if measure.vectorized:
        _check_rows(measure, tallies)
    for tally, other in pairwise(tallies):
        slack = _FLOAT_SLACK if isinstance(measure.evaluate(tally), float) else 0
        for name, low, high in _claims(measure, tally, other, rng):
            if low - high > slack * (abs(low) + abs(high) + _norm(tally)):
                raise _false(name, tally)


def _final_state(horizon: int, random_round: Callable[[random.Random], Tally], rng: random.Random) -> Tally:
    cuts = sorted(rng.randint(0, horizon) for _ in range(rng.randrange(_MOST_MOVES)))
    first, *others = (_times(random_round(rng), b - a) for a, b in pairwise([0, *cuts, horizon]))
    for other in others:
        first = _sum(first, other)
    return first


def _claims(measure: Measure, tally: Tally, other: Tally, rng: random.Random) -> Iterator[Claim]:
    def total(state: Tally) -> Rational:
        return mpq(measure.evaluate(state))

    def equal(name: str, number: Rational) -> list[Claim]:
        return [(name, paid, number), (name, number, paid)]

    paid, biases, size = total(tally), tally.biases, len(tally.biases)
    if measure.nonnegative:
        yield "nonnegative", 0, paid
    if measure.mirror_symmetric and list(tally.points) == [tally.scale - p for p in tally.points[::-1]]:
        mirrored = tally._replace(biases=[-bias for bias in biases[::-1]], counts=tally.counts[::-1])
        yield from equal("mirror_symmetric", total(mirrored))
    if measure.symmetric:
        order = rng.sample(range(size), size)
        counts = [tally.counts[i] for i in order] if tally.counts else ()
        yield from equal("symmetric", total(tally._replace(biases=[biases[i] for i in order], counts=counts)))
    if measure.even:
        yield from equal("even", total(tally._replace(biases=[b * rng.choice((1, -1)) for b in biases])))
    if measure.settles_signs:
        yield from equal("settles_signs", _norm(tally))
    if measure.largest_of_blocks is not None:
        block = measure.largest_of_blocks or size
        if size % block:
            raise InputError(f"The game's {size} coordinates do not fall into blocks of {block}.")
        largest = sum(max(biases[start : start + block]) for start in range(0, size, block))
        yield from equal("largest_of_blocks", mpq(largest, tally.scale))
    if measure.sublinear:
        yield from equal("sublinear", total(_times(tally, 2)) / 2)
        yield "sublinear", total(_sum(tally, other)), paid + total(other)
    if measure.distinguishers:
        yield from equal("distinguishers", _support(measure, tally))
    if measure.at_most_ece:
        yield "at_most_ece", paid, _norm(tally)
    if measure.at_most_k2 and tally.counts:
        yield "at_most_k2", paid, MEASURES["k2"].evaluate(tally)
    if measure.within_ece:
        bound = replace(measure, at_most_ece=False).bound_from_ece(_norm(tally) / tally.rounds, tally.rounds)
        yield "within_ece", paid, mpq(bound) * tally.rounds


def _check_rows(measure: Measure, tallies: Sequence[Tally]) -> None:
    """A row's total must not depend on the other rows, and must agree with the exact form."""
    import numpy as np

    from minimaxcal.games.measures.vectorized import VectorizedTotal

    scale, points, _, _, rounds = tallies[0]
    if rounds >= 2**63:
        return  # no pass takes so many rounds, and their counts fit no array
    biases, counts = (
        np.array([t.biases for t in tallies], dtype=object),
        np.array([t.counts for t in tallies]),
    )
    norm = max(map(_norm, tallies))
    # The search for jumps also tries the declaration that there are none.
    wary = replace(measure, well_conditioned=False)
    totals = VectorizedTotal(wary, scale, points, rounds).of_many(biases, counts)
    for tally, total in zip(tallies, map(mpq, totals.tolist()), strict=True):
        if abs(total - mpq(measure.evaluate(tally))) > _FLOAT_SLACK * (abs(total) + norm):
            if measure.exact:
                raise _false("exact", tally)
            raise InputError(
                f"The measure's total for the biases {_shown(tally)} changes with the other rows, or from "
                "call to call. Each row's total must depend on that row alone."
            )


def _support(measure: Measure, tally: Tally) -> Rational:
    shape, listing = measure.distinguishers
    if shape == "lipschitz" and not tally.points:
        raise InputError("Lipschitz distinguishers need a grid, and a vector game has none.")
    if listing is None:
        return MEASURES["ece" if shape == "cube" else "smooth"].evaluate(tally)
    vertices, unit = listing(len(tally.biases))
    return mpq(max(sum(map(mul, vertex, tally.biases)) for vertex in vertices), tally.scale * unit)


def _norm(tally: Tally) -> Rational:
    return mpq(sum(map(abs, tally.biases)), tally.scale)


def _times(tally: Tally, times: int) -> Tally:
    biases, counts = [times * bias for bias in tally.biases], [times * count for count in tally.counts]
    return tally._replace(biases=biases, counts=counts, rounds=times * tally.rounds)


def _sum(tally: Tally, other: Tally) -> Tally:
    biases, counts = list(map(add, tally.biases, other.biases)), list(map(add, tally.counts, other.counts))
    return tally._replace(biases=biases, counts=counts, rounds=tally.rounds + other.rounds)


def _false(name: str, tally: Tally) -> InputError:
    return InputError(
        f"The measure declares {name}, which does not hold at the biases {_shown(tally)}. "
        f"Correct the total, or leave {name} out."
    )


def _shown(tally: Tally) -> str:
    return f"({', '.join(str(Fraction(bias, tally.scale)) for bias in tally.biases)})"
