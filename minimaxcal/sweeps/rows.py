"""One game of a sweep: solving it, and the row that records what came of it."""

import math
import reprlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import Any

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, SolverError, TooLargeError
from minimaxcal.core.rationals import decimal_text, float_above, float_below, fraction_text
from minimaxcal.games.traits import Traits
from minimaxcal.players.bias_rules import BiasRule
from minimaxcal.players.user_strategies import StateMachine
from minimaxcal.result import Result, is_open_ended, known_value
from minimaxcal.solvers.value import solve
from minimaxcal.solvers.worst import worst_case
from minimaxcal.sweeps.parameters import Point
from minimaxcal.sweeps.request import MINIMAX_NAMES, Key, Limits, MadeGame, SweepRequest

STATUSES = SOLVED, WIDE, REFUSED, FAILED = ("solved", "wide", "refused", "failed")
# Every reader of CSV, spreadsheets included, takes this many decimals to the same float.
BOUND_PLACES = 15
# Part of the file's format: it begins the note of a row whose upper bound is the largest possible error.
OPEN_ENDED = "Only a lower bound is known."


@dataclass(frozen=True)
class Row:
    """A game's figures, or the reason in `note` why it has none."""

    key: Key
    status: str
    note: str
    limits: Limits
    seconds: float = 0.0
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    exact: Fraction | None = None
    method: str | None = None
    # The built-in name that the label stood for. None for a user's function, or if it was not recorded.
    stands_for: str | None = None
    traits: Traits = Traits()  # noqa: RUF009
    # Empty if none was taken, or if the game's data cannot be pinned down.
    fingerprint: str = ""

    def is_final(self, limits: Limits) -> bool:
        """Whether solving the game again, within `limits`, would give nothing more."""
        return self.status == SOLVED or (self.status != FAILED and not limits.may_exceed(self.limits))

    def or_better(self, earlier: "Row | None") -> "Row":
        """A second attempt never costs the bracket that the first one found."""
        if earlier is not None and earlier._width < self._width:
            return replace(earlier, limits=self.limits)
        return self

    def contradicts(self, other: "Row") -> bool:
        """Whether the two cannot be about the same number."""
        if self.exact is not None and other.exact is not None:
            return self.exact != other.exact
        pairs = (self.lower, other.upper), (other.lower, self.upper)
        return any(lower is not None and upper is not None and lower > upper for lower, upper in pairs)

    @property
    def has_bounds(self) -> bool:
        return self.lower is not None

    @property
    def _width(self) -> float:
        return float("inf") if self.lower is None or self.upper is None else self.upper - self.lower

    def figures(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "lower": self.lower,
            "upper": self.upper,
            "exact": None if self.exact is None else fraction_text(self.exact),
            "method": self.method,
            "status": self.status,
            "note": self.note,
            "seconds": self.seconds,
        }


def solve_row(request: SweepRequest, key: Key, limits: Limits, make: Callable[[Point], MadeGame]) -> Row:
    started, made = time.monotonic(), MadeGame(None, Traits(), "")

    def row(status: str, note: str) -> Row:
        seconds, name = round(time.monotonic() - started, 3), request.quantities[key.quantity]
        bare = Row(key, status, " ".join(note.split()), limits, seconds)
        stands_for = name if isinstance(name, str) else None
        return replace(bare, stands_for=stands_for, traits=made.traits, fingerprint=made.fingerprint)

    try:
        with spending(*limits):
            made = make(key.point)
            result = _answer(request, made.game, key)
    except TooLargeError as refusal:
        return row(REFUSED, str(refusal))
    except SolverError as failure:
        return row(FAILED, str(failure))
    except MemoryError:
        return row(FAILED, "Memory ran out. Set --max-memory lower, or use fewer workers.")
    value = known_value(result)
    wide = value is None or result.upper - result.lower > (request.tolerance or math.inf)
    notes = [OPEN_ENDED, *result.notes] if is_open_ended(result) else result.notes
    # Rounding to a float first keeps each bound true both as a decimal and as the float nearest to that.
    return replace(
        row(WIDE if wide else SOLVED, " ".join(notes)),
        value=value,
        lower=float(decimal_text(float_below(result.lower), BOUND_PLACES, ROUND_FLOOR)),
        upper=float(decimal_text(float_above(result.upper), BOUND_PLACES, ROUND_CEILING)),
        exact=result.exact,
        method=result.method,
    )


def _answer(request: SweepRequest, game: object, key: Key) -> Result:
    subject, hint = request.quantities[key.quantity], ""
    options: dict[str, Any] = {"exact": request.exact, "tolerance": request.tolerance}
    try:
        if subject in MINIMAX_NAMES:
            return solve(game, method=request.method, **options)
        forecaster = subject if isinstance(subject, str | StateMachine | BiasRule) else subject(game)
        if not (
            callable(forecaster) or isinstance(forecaster, str | BiasRule)
        ):  # as a matrix's strategy may be
            hint = (
                f" Its function returned {reprlib.repr(forecaster)}. It is called with the game, "
                "so give a strategy f that is itself a function as `lambda game: f`."
            )
        return worst_case(game, forecaster, **options)
    except InputError as error:
        raise InputError(f"For {key.quantity} at {request.place(key.point)}: {error}{hint}") from error
