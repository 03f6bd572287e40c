"""What the subsampled measures share: each round is kept with probability 1/2."""

import math
from collections import defaultdict

from minimaxcal.games.measures.measure import Measure, Tally, require_quick

_SUBSET_SECONDS = 1e-6


def kept_biases(name: str, tally: Tally) -> dict[int, dict[int, int]]:
    """For each forecast that was used, in order: how many subsets of its rounds have each bias."""
    records = tally.records()
    # The binomial coefficients grow by a digit of 30 bits every 30 rounds.
    subsets = sum((zeros + 1) * (ones + 1) * (1 + (zeros + ones) // 30) for _, zeros, ones in records)
    require_quick(name, tally.rounds, _SUBSET_SECONDS * subsets)
    kept: dict[int, dict[int, int]] = {}
    for point, zeros, ones in records:
        kept[point] = defaultdict(int)
        of_ones = [(j * (tally.scale - point), math.comb(ones, j)) for j in range(ones + 1)]
        for i in range(zeros + 1):
            of_zeros = math.comb(zeros, i)
            for bias, ways in of_ones:
                kept[point][bias - i * point] += ways * of_zeros
    return kept


def mean_subsamples(size: int, rounds: int) -> float:
    """The mean number of ways to keep some of a final state's zeros and ones at each forecast."""
    kinds, rounds = 2 * size, min(rounds, 10**9)
    logarithm = math.lgamma(rounds + 2 * kinds) - math.lgamma(2 * kinds)
    return math.exp(min(logarithm - math.lgamma(rounds + kinds) + math.lgamma(kinds), 50))


def subsampled_definition(measure: Measure) -> str:
    return (
        f"keep each day on the toss of a coin; from those days, {measure.definition}; average over the tosses"
    )
