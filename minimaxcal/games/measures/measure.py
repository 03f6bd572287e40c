"""What a measure is, and what it may declare about itself."""

import inspect
import math
import numbers
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple

from gmpy2 import mpq

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import Rational, read_count, read_number
from minimaxcal.core.users_code import runs_users_code

Corners = Sequence[Sequence[Any]]
# Vectors of whole numbers, and their common denominator.
Vertices = tuple[list[tuple[int, ...]], int]

_MOST_VERTEX_ENTRIES = 10**7
_MOST_TOTAL_SECONDS = 10
_ROOT_BITS = 32


class Tally(NamedTuple):
    """For each forecast d, in increasing order: `scale * d`, `scale * G(d)`, and the count n(d).

    In a vector game `biases` is `scale` times the sum of the payoffs, and there are no points or counts.
    """

    scale: int
    points: Sequence[int]
    biases: Sequence[int]
    counts: Sequence[int]
    rounds: int

    def records(self) -> list[tuple[int, int, int]]:
        """For each forecast that was used: its point, and how many zeros and ones followed it."""
        rows = zip(self.points, self.biases, self.counts, strict=True)
        used = [(point, count, (bias + count * point) // self.scale) for point, bias, count in rows if count]
        return [(point, count - ones, ones) for point, count, ones in used]


class Distinguishers(NamedTuple):
    """A set Z such that the total is the largest `<z, G>` over `z` in Z.

    It is the cube [-1, 1]^n, its 1-Lipschitz part on the grid, or the hull of `vertices(n)`.
    """

    shape: Literal["cube", "lipschitz", "hull"]
    vertices: Callable[[int], Vertices] | None = None


@dataclass(frozen=True, repr=False)
class Measure:
    """What the forecaster pays in a final state, and what is known of that payment.

    Each property is "not known" unless declared, and a declared one turns a shortcut on. A game tries
    each on some of its final states, and refuses the measure if one fails. That is a check, not a proof.

    Parameters
    ----------
    total : function
        ``total(biases)`` is T times the payment. `biases` is a tuple of fractions, in the grid's order.
    counts : bool
        Call ``total(biases, counts)``, where `counts` says how often each forecast was used.
    vectorized : bool
        The arguments are NumPy arrays with a row for each state, the biases in floats, and `total` returns
        one number for each row. Unless `exact` is given, the game's payments are those numbers.
    name : str, optional
        What tables and pictures call the measure.
    definition : str, optional
        How to work out the total, in words for a player, such as "add up the sizes of the biases".
    grid : bool
        Also pass the keywords `grid`, the forecasts, and `rounds`, the length of the record.
    exact : function, optional
        The same total as a fraction, from whole numbers. Its argument has `scale`, `rounds`, `counts`, and
        `points` and `biases`, which are the forecasts and the biases times `scale`.
    well_conditioned : bool
        A vectorized total of n coordinates is off by at most 6 n + 24 roundings of the largest l1 norm that
        a final state can have. It may then stand in for `exact`, and is not searched for jumps.
    thread_safe : bool
        A vectorized total may be called from several threads at once.
    seconds : function, optional
        ``seconds(N, T)`` is about how long one total takes, for a slow measure.
    mirror_symmetric : bool
        On a grid symmetric about 1/2, negating and reversing the biases leaves the total as it is.
    symmetric : bool
        So does any renaming of the coordinates.
    even : bool
        So does changing the sign of any one coordinate.
    settles_signs : bool
        The total is the l1 norm of the biases, so one whose sign is settled can be paid at once.
    largest_of_blocks : int, optional
        The total is the sum, over consecutive blocks of this many coordinates, of each block's largest.
        0 stands for one block of all.
    sublinear : bool
        The total of a sum of states is at most the sum of their totals, and doubling a state doubles it.
    nonnegative : bool
        The total is never below 0.
    distinguishers : str or function, optional
        The total is the largest inner product of the biases with a member of a set: ``"cube"``,
        ``"lipschitz"`` (the cube's 1-Lipschitz part), or the hull of the vectors ``distinguishers(n)``.
    at_most_ece, at_most_k2 : bool
        The total never exceeds that of ECE, or of K2, so a guarantee for that measure carries over.
    within_ece : pair of numbers, optional
        ``(a, b)`` such that the total is at most `a` times that of ECE, plus `b` times the root of T.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.Measure(lambda biases: (biases**2).sum(axis=1) ** 0.5, vectorized=True, name="l2", even=True)
    Measure('l2')
    """

    total: Callable[..., Any]
    _: KW_ONLY
    counts: bool = False
    vectorized: bool = False
    name: str = None  # type: ignore[assignment]
    definition: str = ""
    grid: bool = False
    exact: Callable[[Tally], Rational] | None = None
    well_conditioned: bool = False
    thread_safe: bool = False
    seconds: Callable[[int, int], float] | None = None
    mirror_symmetric: bool = False
    symmetric: bool = False
    even: bool = False
    settles_signs: bool = False
    largest_of_blocks: int | None = None
    sublinear: bool = False
    nonnegative: bool = False
    # Given as the docstring says, and held as `Distinguishers`.
    distinguishers: Any = None
    at_most_ece: bool = False
    at_most_k2: bool = False
    within_ece: tuple[Fraction, Fraction] | None = None

    def __post_init__(self) -> None:
        read = partial(object.__setattr__, self)
        for field in fields(self):
            given = getattr(self, field.name)
            if field.type is bool and not (isinstance(given, numbers.Integral) and given in (0, 1)):
                raise InputError(f"A measure's {field.name} is True or False, not {reprlib.repr(given)}.")
        self._require_signature()
        read("name", "custom" if self.name is None else str(self.name))
        read("distinguishers", _read_distinguishers(self.distinguishers))
        if self.largest_of_blocks is not None:
            read("largest_of_blocks", read_count(self.largest_of_blocks, "largest_of_blocks", least=0))
        if self.within_ece is not None:
            read("within_ece", _read_factors(self.within_ece))

    def __repr__(self) -> str:
        return f"Measure({self.name!r})"

    @classmethod
    def from_exact(cls, exact: Callable[[Tally], Rational], **properties: Any) -> "Measure":
        """The measure whose total is given only in whole numbers, as the parameter `exact` describes."""
        return cls(partial(_from_fractions, exact), grid=True, exact=exact, **properties)

    @runs_users_code
    def evaluate(self, tally: Tally) -> Rational | float:
        """The total of one state; a float only if the measure has no exact form."""
        if self.exact:
            return self.exact(tally)
        if self.vectorized:
            from minimaxcal.games.measures.vectorized import VectorizedTotal

            vectorized = VectorizedTotal(self, tally.scale, tally.points, tally.rounds)
            return vectorized.of_one(tally.biases, tally.counts)
        biases = tuple(Fraction(bias, tally.scale) for bias in tally.biases)
        arguments = (biases, tuple(tally.counts)) if self.counts else (biases,)
        if self.grid:
            grid = tuple(Fraction(point, tally.scale) for point in tally.points)
            total = self.total(*arguments, grid=grid, rounds=tally.rounds)
        else:
            total = self.total(*arguments)
        if isinstance(total, numbers.Rational):
            return mpq(int(total.numerator), int(total.denominator))
        if isinstance(total, numbers.Real) and math.isfinite(total):
            return float(total)
        raise InputError(
            f"The measure returned {reprlib.repr(total)} for the biases ({', '.join(map(str, biases))}). "
            "It must return a finite number."
        )

    @property
    def pays_floats(self) -> bool:
        """Whether every total is known to be a float: the one that a vectorized `total` returns."""
        return self.vectorized and not self.exact

    def _require_signature(self) -> None:
        if not callable(self.total):
            raise InputError(f"A measure's total must be a function, not {reprlib.repr(self.total)}.")
        try:
            signature = inspect.signature(self.total)
        except ValueError:  # built-in functions such as max have none
            return
        arguments, keywords = ["biases", "counts"][: 1 + self.counts], ["grid", "rounds"] * self.grid
        try:
            signature.bind(*arguments, **dict.fromkeys(keywords))
        except TypeError:
            raise InputError(
                f"With counts={self.counts}, a measure must take ({', '.join(arguments + keywords)}), "
                f"not {signature}."
            ) from None

    def bound_from_ece(self, bound: Fraction, horizon: int) -> Fraction | None:
        """What a bound on the expected ECE proves of this measure's expected payment, if anything."""
        if self.at_most_ece:
            return bound
        if self.within_ece is None:
            return None
        multiple, roots = self.within_ece
        return multiple * bound + roots * Fraction(1 << _ROOT_BITS, math.isqrt(horizon << 2 * _ROOT_BITS))


def indicators(spans: Sequence[tuple[int, int]], size: int, signs: Sequence[int] = (1, -1)) -> Corners:
    """For each span and sign, the vector that has that sign from the span's start up to its stop."""
    return [tuple(sign * (a <= i < b) for i in range(size)) for a, b in spans for sign in signs]


def running_sums(rows: Any) -> Any:
    """`rows.cumsum(axis=1)`, a column at a time, which is several times faster on short rows."""
    sums = rows.copy(order="F")
    for column in range(1, sums.shape[1]):
        sums[:, column] += sums[:, column - 1]
    return sums


def require_few_vertices(count: int, size: int) -> None:
    if count * size > _MOST_VERTEX_ENTRIES:
        raise TooLargeError(
            f"This measure has too many distinguishers in {size:,} dimensions for Algorithm 1. "
            "Use a smaller game, or the forecaster that is made for ECE."
        )


def require_quick(name: str, rounds: int, seconds: float) -> None:
    """Refuse a single total whose estimated time is past the limit."""
    if seconds > _MOST_TOTAL_SECONDS:
        raise TooLargeError(
            f"The measure {name} is too slow to compute exactly on these {rounds:,} rounds. "
            "Use fewer rounds, or a measure such as smooth or step."
        )


def _from_fractions(
    exact: Callable[[Tally], Rational], biases: Any, counts: Any = (), *, grid: Any, rounds: int
) -> Rational:
    (points, scaled), scale = whole_vectors([grid, biases])
    return exact(Tally(scale, points, scaled, counts, rounds))


def whole_vectors(vectors: Corners) -> Vertices:
    if all(type(entry) is int for vector in vectors for entry in vector):
        return list(map(tuple, vectors)), 1
    rows = [[read_number(entry, "An entry of a vector") for entry in vector] for vector in vectors]
    unit = math.lcm(*(entry.denominator for row in rows for entry in row))
    return [tuple(int(entry * unit) for entry in row) for row in rows], unit


@runs_users_code
def _whole_vertices(listing: Callable[[int], Corners], size: int) -> Vertices:
    vertices, unit = whole_vectors(list(listing(size)))
    if {len(vertex) for vertex in vertices} != {size}:
        raise InputError(f"distinguishers({size}) must return vectors, each of {size} numbers.")
    return vertices, unit


def _read_distinguishers(given: Any) -> Distinguishers | None:
    if given is None or isinstance(given, Distinguishers):
        return given
    if callable(given):
        return Distinguishers("hull", partial(_whole_vertices, given))
    if isinstance(given, str) and given in ("cube", "lipschitz"):
        return Distinguishers(given)  # type: ignore[arg-type]
    raise InputError(
        "distinguishers must be 'cube', 'lipschitz' or a function from the number of coordinates to a list "
        f"of vectors, not {reprlib.repr(given)}."
    )


def _read_factors(given: Any) -> tuple[Fraction, ...]:
    factors = [read_number(x, "A factor of within_ece") for x in given] if isinstance(given, Sequence) else []
    if len(factors) != 2 or min(factors) < 0:
        raise InputError(f"within_ece must be two numbers that are at least 0, not {reprlib.repr(given)}.")
    return tuple(factors)
