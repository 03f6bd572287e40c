"""The value of a game."""

import hashlib
import math
from functools import partial

from minimaxcal.core.budget import spending, starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.files.checkpoints import checkpointing, without_saving
from minimaxcal.files.writing import PathLike
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.games.repeated import read_choice
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.induction.one_round.backups import Neighbours
from minimaxcal.result import Result, around_value
from minimaxcal.solvers.dispatch import answer, noting_unused, noting_width
from minimaxcal.solvers.engines import METHODS
from minimaxcal.solvers.question import Question, read_tolerance


def solve(
    game: object,
    *,
    method: str = "auto",
    exact: bool = False,
    tolerance: float | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
    checkpoint: PathLike | None = None,
) -> Result:
    """The minimax value of a game, with proven bounds and an optimal strategy for each player.

    Parameters
    ----------
    game : CalibrationGame, VectorGame, MarkovGame, Tree, matrix or OpenSpiel game
        Or what `multicalibration_game` returns. A tree, a matrix and an OpenSpiel game are as in `game_tree`:
        their value is to player 1, and both strategies are undominated.
    method : str
        ``"induction"`` is backward induction over merged states, and ``"lp"`` the sequence-form linear
        program. ``"auto"`` takes the first way that fits. To check one way against another, name it:
        ``"fractions"``, ``"general"``, ``"numpy"`` (that pass uncompiled), ``"lattice"``, ``"law"``, or
        ``"bracket"`` for an oblivious adversary.
    exact : bool
        Find the value as a fraction. Its length triples with each round. Without this, a small game may
        still give its fraction.
    tolerance : float, optional
        Accept bounds this far apart, which reaches much larger games under ECE. Without it, they are at
        most 1e-10 apart by induction and 1e-7 by the linear program, unless a note says otherwise.
    max_memory : int or str, optional
        Bytes, or a size such as ``"8GB"``. By default, 80% of the free memory.
    max_seconds : float, optional
        For the whole call. By default, an hour.
    checkpoint : path, optional
        Save the progress in this file, from which the same call goes on after a kill. It is removed when the
        work is done. The linear program cannot be saved, so with a checkpoint it gets only 30 s.

    Returns
    -------
    Result
        With `value`, the proven `lower` and `upper`, `exact` where it is known, and both strategies.

    Raises
    ------
    TooLargeError
        If the job would not fit the limits. With a tolerance, a wider bracket is returned where possible.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.solve(mc.CalibrationGame(mc.Grid.midpoints(2), 3), exact=True).exact
    Fraction(169, 432)
    """
    width, method = read_tolerance(tolerance), read_choice(method, METHODS, "method")
    job = partial(_job, game, f"method {method}, exact {exact}, tolerance {width}")
    with spending(max_memory, max_seconds) as budget, checkpointing(checkpoint, job):
        if isinstance(game, DynamicGame):
            return answer(Question(afresh(game), exact=exact, tolerance=width, method=method), budget)

        with starting_up():
            from minimaxcal.trees.formats.any_game import game_tree
            from minimaxcal.trees.lp.solving import solve_tree

        tree = game_tree(game)
        if method not in ("auto", "lp"):
            raise InputError("Induction needs a repeated game, and this is a tree. Use method lp or auto.")
        result = noting_unused(
            noting_width(solve_tree(tree, exact=exact, budget=without_saving(budget)), width or math.inf),
            width,
        )
    return result if exact else around_value(result)


def _job(game: object, options: str) -> str:
    """What a checkpoint belongs to. A pass tells one measure of a user's from another by its totals."""
    if not (isinstance(game, DynamicGame) and (rules := game.rules.running_sum)):
        return "solve a game that cannot be saved"
    declared = [value for value in vars(rules.measure).values() if isinstance(value, int | None)]
    table = declared, rules.scale, rules.chances, [rules.changes(*move) for move in rules.every_move]
    payoffs = hashlib.sha256(repr(table).encode()).hexdigest()[:16]
    described = f"payoffs {payoffs}, measure {rules.measure.name}, {game.adversary} adversary"
    return f"solve {rules.label}, {described}, {options}"


def neighbour_value(
    game: CalibrationGame,
    *,
    exact: bool = False,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Result:
    """The worst case of the best forecaster that only ever mixes two neighbouring forecasts.

    It equals the game's value exactly when some optimal forecaster needs no more. The options are those of
    `solve`.

    Returns
    -------
    Result
        Its `adversary` is a best response to its `forecaster`.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.neighbour_value(mc.CalibrationGame(mc.Grid.midpoints(3), 2)).exact
    Fraction(2, 5)
    """
    if require_calibration(game, "neighbour_value").adversary != "adaptive":
        raise InputError("neighbour_value works by induction, so it needs adversary='adaptive'.")
    with spending(max_memory, max_seconds) as budget:
        return answer(Question(game, Neighbours(), exact=exact), budget)
