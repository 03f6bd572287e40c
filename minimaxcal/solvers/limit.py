"""`limit`: bounds on a grid's ECE value that hold at every horizon."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from functools import partial
from typing import Any

from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import SolverError
from minimaxcal.core.rationals import (
    decimal_text,
    float_above,
    float_below,
    read_count,
    short_fraction_text,
)
from minimaxcal.core.tables import html_table
from minimaxcal.files.checkpoints import checkpointing, going_on, keep_checkpoint
from minimaxcal.files.writing import PathLike
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.grid import Grid, grid_name
from minimaxcal.games.repeated import read_choice
from minimaxcal.induction.laws.ceilings import UpperConstants
from minimaxcal.induction.laws.floors import LowerConstants
from minimaxcal.induction.laws.sharpening import Filter, Sharpening
from minimaxcal.induction.one_round.backups import MINIMAX, Backup, Nearest
from minimaxcal.result import Result
from minimaxcal.solvers.dispatch import answer, estimate
from minimaxcal.solvers.question import Question, read_width

SYMBOLS = {"value": "V", "round-to-nearest": "R"}

# By default, tables grow until the two constants are this near, or one would take longer than this.
_QUICK_GAP = 1e-4
_QUICK_SECONDS = 0.5
# One table of the whole grid lets the constants meet, and so is worth a longer wait.
_WHOLE_GRID_GAP = 1e-2
_WHOLE_GRID_SECONDS = 60
_PLACES = 7


@dataclass(frozen=True, repr=False)
class Law:
    """Bounds for every horizon at once, from `limit`.

    For every ``T >= start``, ``radius + constant_lower / T <= value <= rate + constant / T``. That is
    proven, rounding included, under ECE and against the adaptive adversary.

    Attributes
    ----------
    grid : Grid
    quantity : str
        ``"value"`` for the minimax value V, or ``"round-to-nearest"`` for that rule's worst case R.
    radius, rate : Fraction
        Both are the grid's covering radius, so the value tends to it like ``1 / T``.
    constant_lower, constant : Fraction
        The constants of the lower and the upper bound.
    start : int
        The first horizon at which both hold.
    method : str
        ``"windows"``, ``"potential"`` if the upper bound used no table, or ``"certificate"``.
    notes : tuple of str
        What a reader should know before citing it.
    """

    grid: Grid
    quantity: str
    method: str
    notes: tuple[str, ...]
    _lower: LowerConstants = field(hash=False)
    _upper: UpperConstants = field(hash=False)

    @property
    def radius(self) -> Fraction:
        return self.grid.radius

    @property
    def rate(self) -> Fraction:
        return self.radius

    @property
    def constant_lower(self) -> Fraction:
        return self._lower.at(self.start)

    @property
    def constant(self) -> Fraction:
        return self._upper.at(self.start)

    @property
    def start(self) -> int:
        return max(self._lower.start, self._upper.start, 1)

    def bounds(self, T: int) -> tuple[Fraction, Fraction]:
        """Return proven lower and upper bounds for a game of `T` rounds, before `start` too.

        Examples
        --------
        >>> import minimaxcal as mc
        >>> lower, upper = mc.limit(mc.Grid.midpoints(2)).bounds(1000)
        >>> print(f"{float(lower):.6f} {float(upper):.6f}")
        0.250530 0.250530
        """
        horizon = read_count(T, "T, the number of rounds,")
        lower, upper = (self.radius + side.at(horizon) / horizon for side in (self._lower, self._upper))
        return lower, min(upper, Fraction(1))

    def to_dict(self) -> dict[str, Any]:
        """Return the law as `--json` prints it, with its numbers rounded outward."""
        return {
            "radius": float_below(self.radius),
            "constant_lower": float_below(self.constant_lower),
            "rate": float_above(self.rate),
            "constant": float_above(self.constant),
            "start": self.start,
            "quantity": self.quantity,
            "N": len(self.grid),
            "grid": [str(point) for point in self.grid],
            "method": self.method,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        fields = dict(describe_law(self))
        lower = f"{fields['radius']} + {fields['constant_lower']}/T"
        upper = f"{fields['rate']} + {fields['constant']}/T"
        return f"{lower} <= {SYMBOLS[self.quantity]} <= {upper} for every T >= {self.start}"

    def __repr__(self) -> str:
        return f"Law({self})"

    def _repr_html_(self) -> str:
        return html_table([("law", self), *describe_law(self)])


def law_heading(law: Law) -> str:
    grid = grid_name(law.grid) or ", ".join(map(str, law.grid))
    return f"N = {len(law.grid)}, grid {grid}, measure ece, adaptive adversary, quantity {law.quantity}"


def describe_law(law: Law) -> list[tuple[str, str]]:
    """The labelled lines that the terminal and notebooks show, rounded outward."""
    return [
        ("radius", short_fraction_text(law.radius)),
        ("constant_lower", decimal_text(law.constant_lower, _PLACES, ROUND_FLOOR)),
        ("rate", short_fraction_text(law.rate)),
        ("constant", decimal_text(law.constant, _PLACES, ROUND_CEILING)),
        ("start", str(law.start)),
        ("method", law.method),
        *(("note", note) for note in law.notes),
    ]


def limit(
    grid: Grid | Iterable[object],
    quantity: str = "value",
    *,
    gap: float | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
    checkpoint: PathLike | None = None,
) -> Law:
    """Bound a grid's ECE value at every horizon at once.

    Parameters
    ----------
    grid : Grid
    quantity : {"value", "round-to-nearest"}
        The minimax value V, or round-to-nearest's worst case R.
    gap : float, optional
        Use larger tables until the two constants are this near, or the limits are reached. By default the
        work takes a second or two, or up to a few minutes if one table can then hold the whole grid.
    max_memory, max_seconds
        As for `solve`. If they stop the work early, the law is weaker and a note says so.
    checkpoint : path, optional
        As for `solve`.

    Returns
    -------
    Law
        For every ``T >= start``, ``radius + constant_lower / T <= value <= rate + constant / T``.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> law = mc.limit(mc.Grid.midpoints(2))
    >>> print(law.rate, f"{float(law.constant_lower):.3f} {float(law.constant):.3f}")
    1/4 0.530 0.530
    """
    job = partial(law_job, grid := Grid(grid), quantity, gap, "auto")
    with spending(max_memory, max_seconds) as budget, checkpointing(checkpoint, job):
        sides, notes = sharpened(grid, quantity, gap, budget)
    proof = "windows" if sides.upper.ceilings else "potential"
    return Law(grid, quantity, proof, notes, sides.lower.constants, sides.upper.constants)


def law_job(grid: Grid, quantity: str, gap: object, method: str) -> str:
    """What a checkpoint of a law belongs to."""
    return f"limit on the grid {', '.join(map(str, grid))}, {quantity}, gap {gap}, method {method}"


def sharpened(
    grid: Grid,
    quantity: str,
    gap: object,
    budget: Budget,
    allowed: Filter | None = None,
    horizon: int = sys.maxsize,
) -> tuple[Sharpening, tuple[str, ...]]:
    """The tables behind `limit`'s law, among the designs that are `allowed`, and the law's notes."""
    asked = read_width(gap, "The gap")
    free = read_choice(quantity, SYMBOLS, "quantity") == "value"
    sides = Sharpening(grid, free=free, allowed=allowed, horizon=horizon)
    if asked is not None:
        sides.close(asked, going_on(budget))
    else:
        sides.close(_QUICK_GAP, budget, _QUICK_SECONDS)
        if sides.has_whole_table(_WHOLE_GRID_SECONDS):
            sides.close(_WHOLE_GRID_GAP, budget, _WHOLE_GRID_SECONDS)
    if sides.gap < 0:
        raise SolverError("The law's two constants contradict each other. Please report this.")
    if sides.cut_short and sides.gap > (asked or _QUICK_GAP):
        note = "Larger tables may bring the constants nearer, but do not fit the limits."
        return sides, (note, *keep_checkpoint())
    if asked is not None and sides.gap > asked:
        tried = sides.upper.ceilings or sides.lower.floors
        cause = "none of the tables tried does better" if tried else "this grid is too large for tables"
        return sides, (f"The constants are further apart than the {asked:g} asked for: {cause}.",)
    return sides, ()


def backup_for(grid: Grid, quantity: str) -> Backup:
    return MINIMAX if quantity == "value" else Nearest(grid)


def quick_answer(grid: Grid, quantity: str, horizon: int, seconds: float) -> Result | None:
    """A law's quantity in one game, unless solving it should take longer than this."""
    question = Question(CalibrationGame(grid, horizon), backup_for(grid, quantity))
    return answer(question, Budget.of()) if estimate(question)[1] <= seconds else None
