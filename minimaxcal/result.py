"""The one result type: a number, what is proven about it, and the strategies behind it."""

import math
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from decimal import ROUND_FLOOR
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self, cast

from minimaxcal.core.errors import InputError, SolverError
from minimaxcal.core.rationals import (
    Rational,
    decimal_text,
    float_above,
    float_below,
    fraction_text,
    interval_text,
    nearest_float,
    short_fraction_text,
    to_fraction,
)
from minimaxcal.core.tables import html_table
from minimaxcal.players.sides import Adversary, Forecaster

# From a history, or a tree's information set, to the probabilities of the player's actions.
Strategy = Callable[..., tuple[Fraction, ...]]
# Builds the adversary (player 1) and the forecaster (player 2). It must not refer to its own result, which
# would then be pickled inside itself, over and over.
Players = Callable[[], tuple[Strategy, Strategy]]

SEARCH, SPANS = "search", "spans"
# Past this width, twelve decimals of the midpoint would claim more than is proven.
_POINT_WIDTH = Fraction(1, 10**11)
# A search whose bounds are this near has found the worst case.
_CLOSED_WIDTH = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A value with proven bounds. The adversary (player 1) maximises it and the forecaster minimises it.

    Attributes
    ----------
    lower, upper : Fraction
        ``lower <= true value <= upper`` is proven, rounding included.
    exact : Fraction or None
        The true value, where the fraction is known.
    method : str
        How it was found. ``"search"`` means that only the interval is known, so that there is no `value`.
    notes : tuple of str
        What a reader should know before citing it.
    """

    lower: Fraction
    upper: Fraction
    exact: Fraction | None
    method: str
    notes: tuple[str, ...] = ()
    _players: Players | None = field(default=None)
    # True if `upper` is merely the largest possible error.
    _open_ended: bool = False
    # The width that the user has accepted.
    _tolerance: float | None = None

    @property
    def value(self) -> float:
        """The float nearest to `exact`, or to the bounds' midpoint. After a search, reading it raises."""
        if (value := known_value(self)) is None:
            raise InputError(
                f"This result has no value: only the interval {self} is known. Read `lower` and `upper`."
            )
        return value

    @property
    def adversary(self) -> Adversary:
        """Player 1's strategy, which gives the probability of outcome 1. For a tree, see `strategies`."""
        return cast(Adversary, self._built[0])

    @property
    def forecaster(self) -> Forecaster:
        """Player 2's strategy: the forecaster, or a vector game's learner. For a tree, see `strategies`."""
        return cast(Forecaster, self._built[1])

    @property
    def strategies(self) -> tuple[Strategy, Strategy]:
        """Both strategies in player order, each returning a vector. In a tree, each is a `TreeStrategy`."""
        first, second = self._built
        return first.vector if isinstance(first, Adversary) else first, second

    @cached_property
    def _built(self) -> tuple[Strategy, Strategy]:
        if self._players is None:
            raise InputError("This result holds a value only. Solve the game to get strategies.")
        return self._players()

    def to_dict(self) -> dict[str, float | str | list[str] | None]:
        """The result as `--json` prints it, with bounds rounded outward."""
        lower, upper = float_below(self.lower), float_above(self.upper)
        if math.isinf(lower) or math.isinf(upper):
            raise InputError(
                "This value is past the range of floats, which JSON's numbers need. "
                "Leave out --json (read `lower` and `upper` in Python), or scale the payoffs down."
            )
        return {
            "value": known_value(self),
            "lower": lower,
            "upper": upper,
            "exact": None if self.exact is None else fraction_text(self.exact),
            "method": self.method,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        """The value to twelve decimals, or the interval where less than that is known."""
        if self.exact is not None:
            return decimal_text(self.exact)
        if self.method == SEARCH or self.upper - self.lower > _POINT_WIDTH:
            places = 3 - math.floor(math.log10(max(nearest_float(self.upper - self.lower), 1e-9)))
            return interval_text(self.lower, self.upper, max(places, 6))
        return decimal_text((self.lower + self.upper) / 2)

    def __repr__(self) -> str:
        exact = "" if self.exact is None else f", exact={short_fraction_text(self.exact)}"
        return f"Result({self}{exact}, method={self.method!r})"

    def _repr_html_(self) -> str:
        return html_table(describe(self))

    def __copy__(self) -> Self:
        twin = replace(self)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        # It builds players of its own, so that live play with one copy leaves the other alone.
        return replace(self)

    def __getstate__(self) -> dict[str, Any]:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"_players": self._players and _packed(self._players)}


def _packed(players: Players) -> Players:
    """The players as bytes, closures and users' lambdas included. The numbers load without opening them."""
    from minimaxcal.core.pickling import dumps

    try:
        return partial(_unpacked, dumps(players))
    except Exception as cause:  # users' objects raise what they like, and that must not cost the numbers
        return partial(_left_behind, f"{type(cause).__name__}: {cause}")


def _unpacked(packed: bytes) -> tuple[Strategy, Strategy]:
    return cast(Players, pickle.loads(packed))()


def _left_behind(cause: str) -> tuple[Strategy, Strategy]:
    raise InputError(
        f"This result's strategies could not be pickled with it ({cause}). Keep such objects out of the "
        "forecaster and the measure, or solve the game in this process."
    )


def proven(
    lower: Rational,
    upper: Rational,
    method: str,
    *,
    players: Players | None = None,
    notes: Iterable[str] = (),
    exact: bool = True,
) -> Result:
    """Make a result from proven bounds. Equal bounds make it exact, unless `exact` is false."""
    if lower > upper:
        raise SolverError(f"Method {method} proved bounds that contradict each other. Please report this.")
    if exact and lower == upper:
        value = to_fraction(lower)
        return Result(value, value, value, method, tuple(notes), players)
    # Bounds that are floats are short, and always have a float between them.
    below, above = float_below(lower), float_above(upper)
    return Result(
        Fraction(below) if math.isfinite(below) else to_fraction(lower),
        Fraction(above) if math.isfinite(above) else to_fraction(upper),
        None,
        method,
        tuple(notes),
        players,
    )


def around_value(result: Result) -> Result:
    """Equal bounds moved out to the floats on either side, so that `value` lies between them."""
    rounded = proven(result.lower, result.upper, result.method, exact=False)
    return replace(result, lower=rounded.lower, upper=rounded.upper)


def known_value(result: Result) -> float | None:
    """None if the method gives only an interval, unless its ends meet, or are as near as was asked."""
    is_wide = result.upper - result.lower > max(result._tolerance or 0, _CLOSED_WIDTH)
    if is_wide and result.method in (SEARCH, SPANS):
        return None
    return nearest_float((result.lower + result.upper) / 2 if result.exact is None else result.exact)


def is_open_ended(result: Result) -> bool:
    """Whether the upper bound says nothing, so that tables and plots show the lower one alone."""
    return result._open_ended


def table_text(result: Result) -> str:
    return f">= {decimal_text(result.lower, 6, ROUND_FLOOR)}" if result._open_ended else str(result)


def describe(result: Result) -> list[tuple[str, str]]:
    """The labelled lines that the terminal and notebooks show."""
    lines = [("value", table_text(result))]
    if result.exact is None:
        lines.append(("proven", interval_text(result.lower, result.upper, 15)))
    else:
        lines.append(("exact", short_fraction_text(result.exact)))
    return [*lines, ("method", result.method), *(("note", note) for note in result.notes)]
