"""Certificates: files from which `minimaxcal.checker` proves bounds again, and which kind a game gets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from minimaxcal import checker
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.progress import watched_task
from minimaxcal.evidence import certificate_files as files
from minimaxcal.evidence.certificate_files import CERTIFICATE, REMEDY, WIDTH
from minimaxcal.evidence.certified_games import game_fields
from minimaxcal.evidence.law_certificates import certify_bracket, certify_law, is_certifiable, proven_law
from minimaxcal.evidence.value_certificates import certify_value, proven_value, require_few_states
from minimaxcal.evidence.worst_certificates import certify_worst_case, prove_worst_case, proven_worst_case
from minimaxcal.files.writing import PathLike, require_writable
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.markov import MarkovGame
from minimaxcal.games.transition import DynamicGame
from minimaxcal.result import Result
from minimaxcal.solvers.limit import Law
from minimaxcal.solvers.question import read_tolerance
from minimaxcal.solvers.worst import WorstCase


class CertificateError(InputError):
    """The file is a certificate, but it does not prove what it claims."""


def write_certificate(
    game: DynamicGame | Law,
    path: PathLike,
    *,
    result: Result | None = None,
    tolerance: float | None = None,
    overwrite: bool = False,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Result | Law:
    """Write a file that proves a game's value or a forecaster's worst case to within 1e-9, or proves a law.

    Parameters
    ----------
    game : CalibrationGame, MulticalibrationGame, VectorGame, MarkovGame or Law
        A game with the adaptive adversary, and a measure that is named or is a list of vectors. Or what
        `limit` returned. A law's tables are cut to a size that the checker proves within a minute, so its
        constants may come out further apart.
    path : str or path
        It is replaced in one step, once the new certificate has been checked.
    result : Result, optional
        What `worst_case(game, forecaster)` returned, to certify that. The file then holds the forecaster's
        states and mixes. Or what `solve(game)` returned. A result that the file would not prove is refused.
    tolerance : float, optional
        If the game has too many states for a file, write a law whose bounds at this horizon are at most
        this far apart. By default, the width of `result` if that is a bracket.
    overwrite : bool
        Replace whatever is at `path`. By default, only a certificate that minimaxcal wrote is replaced.
    max_memory, max_seconds
        As for `solve`.

    Returns
    -------
    Result or Law
        What `read_certificate` would return.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import minimaxcal as mc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "certificate.json")
    ...     print(mc.write_certificate(mc.CalibrationGame(mc.Grid.midpoints(2), 3), path))
    ...
    0.391203703704
    """
    width = read_tolerance(tolerance)
    with spending(max_memory, max_seconds):
        if isinstance(game, Law):
            if result is not None or width:
                raise InputError("A law's certificate takes no result and no tolerance. Leave them out.")
            gap = float(game.constant - game.constant_lower) or None
            return certify_law(game.grid, game.quantity, path, gap=gap, overwrite=overwrite)
        require_writable(path, CERTIFICATE, overwrite=overwrite)
        if result is not None:
            _require_own(game, result)
            if isinstance(result, WorstCase):
                return certify_worst_case(prove_worst_case(result.forecaster), result, path, overwrite)
            if result.upper - result.lower > WIDTH:
                width = width or float(result.upper - result.lower)
        if not isinstance(game, MarkovGame) and needs_law(game, width) and width:
            return certify_bracket(cast(CalibrationGame, game), result, width, path, overwrite)
        return certify_value(game, result, path, overwrite)


def _require_own(game: DynamicGame, result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(f"result must be what solve or worst_case returned, not {type(result).__name__}.")
    if getattr(result.forecaster, "game", None) != game:
        raise InputError("The result is that of another game. Pass this game's, or leave it out.")


def read_certificate(path: PathLike) -> Result | Law:
    """Check a certificate, and return what it proves.

    Returns
    -------
    Result or Law
        For one game, its bounds and two strategies that play from any history. The game is
        `result.forecaster.game`; a Markov game's has the file's labels as its states.
        For a worst case, a `WorstCase` of the forecaster that the file holds.
        For a law's certificate, the law.

    Raises
    ------
    InputError
        If the file cannot be read as a certificate; its subclass `CertificateError` if it does not hold.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import minimaxcal as mc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "certificate.json")
    ...     _ = mc.write_certificate(mc.CalibrationGame(mc.Grid.midpoints(2), 1), path)
    ...     mc.read_certificate(path).forecaster()
    ...
    (Fraction(1, 2), Fraction(1, 2))
    """
    return check_file(path)[0]


def check_file(
    path: PathLike, require_kind: Callable[[dict[str, Any]], None] = lambda data: None
) -> tuple[Result | Law, dict[str, Any]]:
    """What a certificate proves, and its fields. `require_kind` may refuse those before the check begins."""
    try:
        rules, data = checker.read(Path(path))
        require_kind(data)
        if isinstance(rules, checker.LawProof):
            with watched_task("Checking the certificate", rules.rounds) as tick:
                return proven_law(rules, rules.check(tick)), data
        is_worst_case = data["version"] == 3
        with watched_task("Checking the certificate", rules.horizon * (1 + is_worst_case)) as tick:
            bounds, replies = checker.check(rules, data, tick)
    except checker.UnreadableError as fault:
        raise InputError(
            f"Cannot read {path} as a certificate: {fault}. Give a whole file that --certificate wrote."
        ) from None
    except checker.RejectedError as fault:
        raise CertificateError(f"The certificate for {rules} does not hold: {fault}.") from None
    if is_worst_case:
        return proven_worst_case(cast(checker.CalibrationSums, rules), data, bounds, replies), data
    return proven_value(rules, data, bounds, replies), data


def needs_law(game: Any, tolerance: float | None) -> bool:
    """Whether a law must stand in for a repeated game's states. If nothing can, refuse before any work."""
    rules = files.checked_game(game_fields(game))
    has_law = isinstance(game, CalibrationGame) and rules.measure == "ece" and is_certifiable(game.grid)
    remedy = "Lower N or T, or give a --tolerance (tolerance=) that a law may meet." if has_law else REMEDY
    try:
        require_few_states(game, rules, remedy)
    except TooLargeError:
        if not (tolerance and has_law):
            raise
        return True
    return False
