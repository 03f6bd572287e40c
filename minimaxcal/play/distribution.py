"""The exact distribution of the error when two given strategies meet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate

import numpy as np
from gmpy2 import mpq

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational, decimal_text, nearest_float, read_number, to_fraction
from minimaxcal.core.tables import html_table, text_table
from minimaxcal.games.repeated import RepeatedGame, require_repeated
from minimaxcal.solvers.named import resolve_both
from minimaxcal.solvers.walk import Walk

_REMEDY = "Lower T, give the strategies as StateMachines with few distinct states, or estimate with simulate."
_HEADER = ("error", "probability", "at least this error")


class Distribution(Mapping[Fraction, Fraction]):
    """The probability of each error that can occur, in increasing order of error.

    Attributes
    ----------
    exact : bool
        False if a strategy or the measure gave floats. The fractions then refer to those floats.
    """

    def __init__(self, probabilities: Mapping[Rational, Rational], *, exact: bool) -> None:
        self._probabilities = {to_fraction(error): mpq(p) for error, p in sorted(probabilities.items())}
        self.exact = exact

    def __getitem__(self, error: Fraction) -> Fraction:
        return to_fraction(self._probabilities[error])

    def __iter__(self) -> Iterator[Fraction]:
        return iter(self._probabilities)

    def __len__(self) -> int:
        return len(self._probabilities)

    @property
    def mean(self) -> Fraction:
        """The expected error."""
        return to_fraction(sum(p * mpq(error) for error, p in self._probabilities.items()))

    def tail(self, threshold: object) -> Fraction:
        """The probability of an error of at least `threshold`, which may be a float such as `5 / 12`."""
        least = _meant(threshold, "The threshold", self)
        return to_fraction(sum(p for error, p in self._probabilities.items() if error >= least))

    def quantile(self, level: object) -> Fraction:
        """The least error that is not exceeded with a probability of at least `level`."""
        totals = list(accumulate(self._probabilities.values()))
        share = _meant(level, "The level", totals)
        if not 0 <= share <= 1:
            raise InputError(f"A quantile's level must be from 0 to 1, such as 0.95; not {level}.")
        return next(error for error, total in zip(self, totals, strict=True) if total >= mpq(share))

    def __str__(self) -> str:
        return text_table(self._cells(), _HEADER)

    def __repr__(self) -> str:
        return f"Distribution({len(self):,} errors, mean {decimal_text(self.mean)})"

    def _repr_html_(self) -> str:
        return html_table(self._cells(), _HEADER)

    def _cells(self) -> list[tuple[str, str, str]]:
        below = accumulate(self._probabilities.values(), initial=mpq(0))
        return [
            (decimal_text(error, 6), f"{nearest_float(p):.6g}", f"{nearest_float(1 - less):.6g}")
            for (error, p), less in zip(self._probabilities.items(), below, strict=False)
        ]


def _meant(number: object, name: str, steps: Iterable[Rational]) -> Rational:
    """The number, or the first of `steps` that it is the float of: `5 / 12` lies just above 5/12."""
    read = read_number(number, name)
    # A probability that is merely near 1 is not what 1.0 means.
    if not isinstance(number, float) or read == number:
        return read
    return next((step for step in steps if nearest_float(step) == number), read)


def error_distribution(
    game: RepeatedGame,
    forecaster: object,
    adversary: object,
    *,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Distribution:
    """The distribution of the error over every line of play, in fractions.

    Parameters
    ----------
    game : CalibrationGame or VectorGame
    forecaster, adversary : function of the history, StateMachine or name
    max_memory, max_seconds
        As for `solve`.

    Returns
    -------
    Distribution
        A read-only mapping from each error to its probability, with `mean`, `tail` and `quantile`.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
    >>> errors = mc.error_distribution(game, lambda history: (1, 0), "coin")
    >>> errors.mean, errors.tail(0.5)
    (Fraction(3, 8), Fraction(1, 4))
    """
    with spending(max_memory, max_seconds) as budget:
        game = require_repeated(game, "error_distribution")
        job = f"The distribution of the error for {game.rules.label}"
        machines = resolve_both(game, forecaster, adversary)
        walk, reach = Walk(game.rules, *machines, job, _REMEDY), np.array([mpq(1)])
        for now in walk:
            reach = now.spread(reach, object)
        probabilities: dict[Rational, Rational] = defaultdict(mpq)
        exact = True
        for state, probability in zip(walk.reached(), reach, strict=True):
            budget.check(job, _REMEDY)
            total, is_exact = game.rules.final(state)
            exact &= is_exact
            probabilities[game.rules.payment(total)] += probability
        return Distribution(probabilities, exact=exact and walk.positions.exact)
