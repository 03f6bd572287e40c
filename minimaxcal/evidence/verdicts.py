"""What theorems and conjectures share: deciding a comparison from proven bounds, and naming its parts."""

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import Rational, short_fraction_text
from minimaxcal.games.families import grid_text
from minimaxcal.games.grid import Grid, grid_name
from minimaxcal.result import Result, proven

RELATIONS = ("<=", "<", "==", ">=", ">")


class Verdict:
    """Has a `holds` of True, False or None. `assert verdict` would otherwise pass whatever it is."""

    def __bool__(self) -> bool:
        raise InputError("A verdict may be undecided, so it is neither true nor false. Look at its holds.")


def decide(left: Result, relation: str, right: Result) -> bool | None:
    """Whether the true values stand in this relation; None if their bounds leave it open."""
    left, right = (side if side.exact is None else known(side.exact) for side in (left, right))
    least, most = left.lower - right.upper, left.upper - right.lower
    possible = {"<": least < 0, "=": least <= 0 <= most, ">": most > 0}
    outcomes = {sign in relation for sign, can_happen in possible.items() if can_happen}
    return outcomes.pop() if len(outcomes) == 1 else None


def known(lower: Rational, upper: Rational | None = None) -> Result:
    """A number, or bounds on one, that plain arithmetic has given."""
    return proven(lower, lower if upper is None else upper, "arithmetic")


def brief(result: Result) -> str:
    """A short fraction as it is, and anything else as a result prints itself."""
    if result.exact is not None and result.exact.denominator < 10**6:
        return short_fraction_text(result.exact)
    return str(result)


def grid_label(grid: Grid) -> str:
    return grid_name(grid) or f"grid {grid_text(grid)}"
