"""One game of a sweep: solving it, and the row that records what came of it."""

import math
import reprlib
import time
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import Any

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, SolverError, TooLargeError
from minimaxcal.core.rationals import decimal_text, float_above, float_below, fraction_text
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.players.user_strategies import StateMachine
from minimaxcal.result import SEARCH, Result, is_open_ended, known_value
from minimaxcal.solvers.value import solve
from minimaxcal.solvers.worst import worst_case
from minimaxcal.sweeps.plan import MINIMAX_NAMES, Key, Limits, Plan, Subject

STATUSES = SOLVED, WIDE, REFUSED, FAILED = ("solved", "wide", "refused", "failed")
# Every reader of CSV, spreadsheets included, takes this many decimals to the same float.
BOUND_PLACES = 15
# Part of the file's format: it begins the note of a row whose upper bound is the largest possible error.
OPEN_ENDED = "Only a lower bound is known."
# A search whose bounds are this close has found the worst case.
_CLOSED_WIDTH = 1e-9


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

    def to_dict(self) -> dict[str, Any]:
        return {
            "N": self.key.size,
            "T": self.key.horizon,
            "value": self.value,
            "lower": self.lower,
            "upper": self.upper,
            "exact": None if self.exact is None else fraction_text(self.exact),
            "method": self.method,
            "status": self.status,
            "note": self.note,
            "seconds": self.seconds,
            "quantity": self.key.quantity,
        }


def solve_row(plan: Plan, key: Key, limits: Limits) -> Row:
    game, started = plan.game(key.size, key.horizon), time.monotonic()

    def row(status: str, note: str) -> Row:
        seconds, name = round(time.monotonic() - started, 3), plan.quantities[key.quantity]
        stands_for = name if isinstance(name, str) else None
        return Row(key, status, " ".join(note.split()), limits, seconds, stands_for=stands_for)

    try:
        with spending(*limits):
            result = _answer(plan, game, key.quantity)
    except TooLargeError as refusal:
        return row(REFUSED, str(refusal))
    except SolverError as failure:
        return row(FAILED, str(failure))
    except MemoryError:
        return row(FAILED, "Memory ran out. Set --max-memory lower, or use fewer workers.")
    asked = plan.tolerance or (_CLOSED_WIDTH if result.method == SEARCH else math.inf)
    wide = result.upper - result.lower > asked
    notes = [OPEN_ENDED, *result.notes] if is_open_ended(result) else result.notes
    # Rounding to a float first keeps each bound true both as a decimal and as the float nearest to that.
    return replace(
        row(WIDE if wide else SOLVED, " ".join(notes)),
        value=float(result.lower) if known_value(result) is None else result.value,
        lower=float(decimal_text(float_below(result.lower), BOUND_PLACES, ROUND_FLOOR)),
        upper=float(decimal_text(float_above(result.upper), BOUND_PLACES, ROUND_CEILING)),
        exact=result.exact,
        method=result.method,
    )


def _answer(plan: Plan, game: RepeatedGame, label: str) -> Result:
    subject = plan.quantities[label]
    options: dict[str, Any] = {"exact": plan.exact, "tolerance": plan.tolerance}
    if subject in MINIMAX_NAMES:
        return solve(game, method=plan.method, **options)
    try:
        return worst_case(game, _forecaster(subject, game), **options)
    except InputError as error:
        raise InputError(f"For {label} at {game.rules.label}: {error}") from error


def _forecaster(subject: Subject, game: RepeatedGame) -> object:
    if isinstance(subject, str | StateMachine):
        return subject
    built = subject(game)
    if not (callable(built) or isinstance(built, str)):
        raise InputError(
            f"Its function returned {reprlib.repr(built)}, which is no forecaster. It is called with the "
            "game, so give a function f of the history as `lambda game: f`."
        )
    return built
