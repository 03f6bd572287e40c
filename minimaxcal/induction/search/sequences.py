"""Fixed sequences of the adversary's choices: the worst one, a beam search for bad ones, and play on one.

A *prefix* is the first rounds of a sequence. `owners[i]` is the prefix that leads to the position `rows[i]`.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array, distinct_rows
from minimaxcal.induction.passes.valuation import worst_case_result
from minimaxcal.induction.search.stepping import Stepper
from minimaxcal.result import Result

# What is this much less likely than the likeliest is always dropped.
NEGLIGIBLE = 1e-18


class Reached(NamedTuple):
    """Where play may be after some rounds, with what probability, and the probability left out."""

    rows: Array
    weights: Array
    dropped: float


def worst_sequence(stepper: Stepper) -> Result:
    """The worst case against an oblivious adversary, by trying every sequence."""
    horizon, choices = stepper.game.horizon, stepper.choices
    rows, owners = stepper.start, np.zeros(1, dtype=np.intp)
    weights: Array = np.ones(1)
    kept_by_round, additions = [], 0
    with progress.task("Trying every sequence", horizon) as advance:
        for t in range(horizon):
            extensions, rows, weights = _extended(stepper, t, owners, rows, weights)
            kept = np.arange(extensions.max() + 1)
            if len(extensions) == len(kept):
                # Nothing has been left to chance, so prefixes that reach the same position are alike.
                chosen = np.unique(distinct_rows(rows)[1], return_index=True)[1]
                kept, extensions = extensions[chosen], np.arange(len(chosen))
                rows, weights = rows[chosen], weights[chosen]
            else:
                stepper.spend(0, to_come=rows.size * (choices ** min(horizon - t - 1, 64) - 1))
            kept_by_round.append(kept)
            merged, places = distinct_rows(np.column_stack([extensions, rows]))
            owners, rows, weights = (
                merged[:, 0].astype(np.intp),
                merged[:, 1:],
                np.bincount(places, weights),
            )
            additions += int(np.bincount(places).max())
            advance(1)
    payments = stepper.payments(rows)
    errors, largest = np.bincount(owners, weights * payments), float(np.abs(payments).max())
    additions += int(np.bincount(owners).max())
    (sequence,) = _traced(kept_by_round, np.array([errors.argmax()]), choices)
    game, error = stepper.game, Fraction(stepper.rounding(largest) + additions * 2.0**-52 * largest)
    totals = Fraction(errors.max()) * game.rules.divisor, error * game.rules.divisor
    return worst_case_result(
        game, stepper.forecaster, stepper.adversary(sequence), *totals, exact=stepper.sides.exact
    )


def bad_sequences(stepper: Stepper, work: float, particles: int) -> list[list[int]]:
    """Sequences that seem to hurt the forecaster, the worst first, for about `work`.

    Each prefix carries about `particles` of its positions, thinned at random with a fixed seed, and is
    ranked by its mean payment so far. The ranking is a heuristic; nothing proven rests on it.
    """
    horizon, choices = stepper.game.horizon, stepper.choices
    rng, end = np.random.default_rng(0), stepper.work + work
    rows, owners = stepper.start, np.zeros(1, dtype=np.intp)
    weights: Array = np.ones(1)
    kept_by_round = []
    with progress.task("Searching for a bad sequence", horizon) as advance:
        for t in range(horizon):
            spent, count = stepper.work, int(owners.max()) + 1
            extensions, rows, weights = _extended(stepper, t, owners, rows, weights)
            weights /= np.bincount(extensions, weights)[extensions]
            scores = np.bincount(extensions, weights * stepper.payments(rows))
            affordable = (end - stepper.work) / max(horizon - t - 1, 1) / (stepper.work - spent) * count
            kept = np.argsort(-scores, kind="stable")[: max(int(affordable), 2)]
            kept_by_round.append(kept)
            ranks = np.full(len(scores), -1)
            ranks[kept] = np.arange(len(kept))
            alive = ranks[extensions] >= 0
            merged, places = distinct_rows(np.column_stack([ranks[extensions[alive]], rows[alive]]))
            weights = np.bincount(places, weights[alive])
            owners, rows = merged[:, 0].astype(np.intp), merged[:, 1:]
            # Systematic sampling: each prefix keeps a row, and the expected weight of each row is unchanged.
            chances = np.minimum(weights * particles, 1)
            drawn = np.diff(np.floor(np.cumsum(chances) + rng.random()), prepend=0) > 0
            rows, weights, owners = rows[drawn], np.maximum(weights, 1 / particles)[drawn], owners[drawn]
            advance(1)
    return _traced(kept_by_round, np.arange(len(kept_by_round[-1])), choices)


def _extended(
    stepper: Stepper, t: int, owners: Array, rows: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Extend each row's prefix by every choice. The new prefix is number `owner * choices + choice`."""
    moves = stepper.moves(t, rows, range(stepper.choices))
    extensions = owners[moves.parents] * stepper.choices + moves.choices
    return extensions, moves.children, weights[moves.parents] * moves.weights


def _traced(kept_by_round: list[Array], finalists: Array, choices: int) -> list[list[int]]:
    """The sequences behind some of the last round's prefixes."""
    backward = []
    for kept in reversed(kept_by_round):
        finalists, last = np.divmod(kept[finalists], choices)
        backward.append(last)
    return np.array(backward[::-1]).T.tolist()  # type: ignore[no-any-return]


def follow(stepper: Stepper, sequence: Sequence[int], work: float) -> Iterator[Reached]:
    """The positions after each round of a sequence, from round 0 on. Rare ones go if `work` requires it."""
    reached, end = Reached(stepper.start, np.ones(1), 0.0), stepper.work + work
    yield reached
    for t, choice in enumerate(sequence):
        spent = stepper.work
        moves = stepper.moves(t, reached.rows, [choice])
        rows, places = distinct_rows(moves.children)
        weights = np.bincount(places, reached.weights[moves.parents] * moves.weights)
        per_row = (stepper.work - spent) / len(reached.rows)
        affordable = max(int((end - stepper.work) / max(len(sequence) - t - 1, 1) / per_row), 200)
        kept = weights >= NEGLIGIBLE * weights.max()
        if len(rows) > affordable and t + 1 < len(sequence):
            kept[np.argsort(weights, kind="stable")[:-affordable]] = False
        reached = Reached(rows[kept], weights[kept], reached.dropped + float(weights[~kept].sum()))
        yield reached
