"""Conjectures: look for the smallest game in which a user's claim is false."""

import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.progress import task
from minimaxcal.core.rationals import read_number
from minimaxcal.core.tables import html_table, text_table
from minimaxcal.evidence.verdicts import RELATIONS, Verdict, brief, decide, grid_label, known
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.families import grid_text
from minimaxcal.games.grid import GRID_NAMES, Grid, read_grid
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.result import Result
from minimaxcal.sweeps.parameters import Counts, read_counts

# A float such as 1 / 3 is taken to be within this many steps of the number that was meant.
_FLOAT_STEPS = 4
_TIES = "try exact=True, and fractions in place of floats"


@dataclass(frozen=True, repr=False)
class Conjecture(Verdict):
    """How a claim fared over a range of games, from `counterexample`.

    Attributes
    ----------
    game : game or None
        The first game in which the claim is proven false.
    witness : tuple or None
        The comparison that is false there, as `(left, relation, right)`. Each side is a `Result`, which
        keeps its strategies.
    held : tuple of games
        Those in which the claim was proven, before the search stopped.
    undecided : dict
        Each game that the bounds left open or that was refused as too large, with the reason.
    """

    game: Any = None
    witness: tuple[Result, str, Result] | None = None
    held: tuple[Any, ...] = ()
    undecided: dict[Any, str] = field(default_factory=dict)

    @property
    def holds(self) -> bool | None:
        """False if there is a counterexample; otherwise None if a game is undecided; otherwise True."""
        return False if self.game is not None else None if self.undecided else True

    def __repr__(self) -> str:
        return f"<Conjecture: {self._verdict}>"

    def __str__(self) -> str:
        return text_table(self._lines())

    def _repr_html_(self) -> str:
        return html_table(self._lines())

    @property
    def _verdict(self) -> str:
        if self.game is None:
            held = f"holds in {len(self.held)} of {len(self.held) + len(self.undecided)} games"
            return f"{held}, undecided in {len(self.undecided)}" if self.undecided else held
        doubt = "; earlier games are undecided" if self.undecided else ""
        return f"false at {_name(self.game)}{doubt}"

    def _lines(self) -> Iterator[tuple[str, str]]:
        yield "claim", self._verdict
        if self.witness:
            yield "witness", f"{_comparison_text(*self.witness)} is false"
        yield from (("undecided", f"{_name(game)}: {reason}") for game, reason in self.undecided.items())


def counterexample(
    claim: Callable[[Any], Any],
    games: Iterable[RepeatedGame] | None = None,
    *,
    N: Counts | None = None,
    T: Counts | None = None,
    grid: str | Grid = "midpoints",
    measure: str | UserMeasure = "ece",
    adversary: str = "adaptive",
) -> Conjecture:
    """Find the smallest game in which a claim is false: the fewest rounds, and then the fewest forecasts.

    Parameters
    ----------
    claim : function
        ``claim(game)`` returns ``(left, relation, right)``. Each side is a `Result` or a number, and the
        relation is ``"<="``, ``"<"``, ``"=="``, ``">="`` or ``">"``; proven bounds decide it. A claim that
        decides for itself may return True, False, or None for undecided.
    games : iterable of games, optional
        Tried in the order given, in place of the ranges.
    N, T : int, iterable of int, or str
        The ranges, such as ``range(1, 6)`` or ``"1:5"``. A grid that is given by its points needs no `N`.
    grid, measure, adversary
        As for `CalibrationGame`; `grid` may be the name of a grid.

    Returns
    -------
    Conjecture
        With `holds`, the counterexample `game` and its `witness`, and the games `held` and `undecided`.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.counterexample(lambda game: (mc.solve(game), ">", "2/5"), N=range(1, 5), T=range(1, 5))
    <Conjecture: false at N = 3, T = 2, midpoints>
    """
    if not callable(claim):
        raise InputError(f"A claim is a function of a game, not {reprlib.repr(claim)}.")
    if games is None:
        grids = _grids(grid, N)
        games = (
            CalibrationGame(points, horizon, measure=measure, adversary=adversary)
            for horizon in _read_range(T, "T")
            for points in grids
        )
    elif not isinstance(games, Iterable):
        raise InputError(f"games must be a list of games, not {reprlib.repr(games)}.")
    elif (N, T, grid, measure, adversary) != (None, None, "midpoints", "ece", "adaptive"):
        raise InputError("Give either a list of games, or N, T and the game options; not both.")

    held, undecided = [], {}
    with task("Looking for a counterexample", None):
        for game in games:
            try:
                holds, comparison = _read_answer(claim(game))
            except TooLargeError as refusal:
                undecided[game] = str(refusal)
                continue
            if holds:
                held.append(game)
            elif holds is not None:
                return Conjecture(game, comparison, tuple(held), undecided)
            elif comparison:
                undecided[game] = f"the bounds leave {_comparison_text(*comparison)} open; {_TIES}"
            else:
                undecided[game] = "the claim returned None"
    if not held and not undecided:
        raise InputError("There is no game to try. Give at least one.")
    return Conjecture(held=tuple(held), undecided=undecided)


def _grids(grid: str | Grid, sizes: Counts | None) -> list[Grid]:
    text = grid_text(grid)
    if sizes is None and text not in GRID_NAMES:
        return [read_grid(text, None)]
    return [read_grid(text, size) for size in _read_range(sizes, "N")]


def _read_range(values: Counts | None, name: str) -> Iterable[int]:
    if values is None:
        raise InputError(f"The range of games needs {name}, as in {name}=range(1, 6).")
    if isinstance(values, range) and values.step > 0:
        return values
    return read_counts(values, name)


def _read_answer(answer: Any) -> tuple[bool | None, tuple[Result, str, Result] | None]:
    if getattr(answer, "ndim", None) == 0:
        answer = answer.item()
    match answer:
        case bool() | None:
            return answer, None
        case (left, str(relation), right) if relation in RELATIONS:
            comparison = _read_side(left), relation, _read_side(right)
            return decide(*comparison), comparison
    raise InputError(
        f"The claim returned {reprlib.repr(answer)}. It must return (left, relation, right), as in "
        f"(solve(game), '<=', '1/3'), where the relation is one of {', '.join(RELATIONS)}."
    )


def _read_side(side: Any) -> Result:
    if isinstance(side, Result):
        return side
    number = read_number(side, "A side of a claim that is not a Result")
    if isinstance(side, numbers.Real) and not isinstance(side, numbers.Rational) and number != side:
        doubt = _FLOAT_STEPS * Fraction(math.ulp(side))
        return known(number - doubt, number + doubt)
    return known(number)


def _comparison_text(left: Result, relation: str, right: Result) -> str:
    return f"{brief(left)} {relation} {brief(right)}"


def _name(game: Any) -> str:
    return f"{game.rules.label}, {grid_label(game.grid)}" if isinstance(game, CalibrationGame) else repr(game)
