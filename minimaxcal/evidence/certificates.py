"""Certificates: both strategies in a file, from which `minimaxcal.checker` proves the bounds again."""

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from minimaxcal import checker
from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.progress import watched_task
from minimaxcal.core.quantities import count_text
from minimaxcal.evidence import certificate_files as files
from minimaxcal.evidence.certificate_files import BITS, CERTIFICATE, REMEDY, WIDTH
from minimaxcal.evidence.law_certificates import certify_bracket, certify_law, is_certifiable, proven_law
from minimaxcal.evidence.worst_certificates import certify_worst_case, proven_worst_case
from minimaxcal.files.writing import PathLike, require_writable
from minimaxcal.games.calibration import CalibrationGame, require_calibration
from minimaxcal.induction.states.census import total_states
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind, machine_of
from minimaxcal.result import Result, proven
from minimaxcal.solvers.limit import Law
from minimaxcal.solvers.question import read_tolerance
from minimaxcal.solvers.value import solve
from minimaxcal.solvers.walk import AnyMove, Walk
from minimaxcal.solvers.worst import WorstCase

_MEMORY_PER_FILE_BYTE = 12

Rounds = list[list[list[list[int]]]]


class CertificateError(InputError):
    """The file is a certificate, but it does not prove what it claims."""


def write_certificate(
    game: CalibrationGame | Law,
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
    game : CalibrationGame or Law
        A game with a named measure and the adaptive adversary, or what `limit` returned. A law's tables are
        cut to a size that the checker proves within a minute, so its constants may come out further apart.
    path : str or path
        It is replaced in one step, once the new certificate has been checked.
    result : Result, optional
        What `worst_case(game, forecaster)` returned, to certify that. The file then holds the forecaster's
        states and mixes. Or `solve(game)`, if it is at hand: the game is solved again by induction unless
        its strategies are optimal in every state. A result that the file would not prove is refused.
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
        rules = files.checker_game(game)
        if result is not None:
            _require_own(game, result)
            if isinstance(result, WorstCase):
                return certify_worst_case(rules, result, path, overwrite)
            if result.upper - result.lower > WIDTH:
                width = width or float(result.upper - result.lower)
        if needs_law(game, width) and width:
            return certify_bracket(game, result, width, path, overwrite)
        return _certify_value(rules, result, path, overwrite)


def _require_own(game: CalibrationGame, result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(f"result must be what solve or worst_case returned, not {type(result).__name__}.")
    if getattr(result.forecaster, "game", None) != game:
        raise InputError("The result is that of another game. Pass this game's, or leave it out.")


def _certify_value(rules: checker.Game, result: Result | None, path: PathLike, overwrite: bool) -> Result:
    def solutions() -> Iterator[Result]:
        # Strategies that look at more of the history than the state may lose by being merged.
        if result is not None and result.method == "induction" and result.upper - result.lower <= WIDTH:
            yield result
        yield solve(files.named_game(rules), method="induction")

    for solution in solutions():
        rounds = _tabulate(rules, machine_of(solution.forecaster), machine_of(solution.adversary))
        with watched_task("Proving the bounds", rules.horizon) as tick:
            lower, upper = checker.best_responses(rules, rounds, BITS, tick)
        if upper - lower <= WIDTH:
            break
    files.require_value(result, lower, upper)
    files.write_fields(files.game_fields(rules, 1, lower, upper, rounds, bits=BITS), path, overwrite)
    return _result(rules, rounds, BITS, lower, upper)


def read_certificate(path: PathLike) -> Result | Law:
    """Check a certificate, and return what it proves.

    Returns
    -------
    Result or Law
        For one game, its bounds and two strategies that play from any history. The game is
        `result.forecaster.game`. For a worst case, a `WorstCase` of the forecaster that the file holds.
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
        if isinstance(rules, checker.Law):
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
        return proven_worst_case(rules, data["rounds"], bounds, replies), data
    return _result(rules, data["rounds"], data["bits"], *bounds), data


def needs_law(game: object, tolerance: float | None) -> bool:
    """Whether a law must stand in for a game's states. If nothing can, refuse before any work."""
    rules, game = files.checker_game(game), require_calibration(game, "A certificate")
    has_law, states = rules.measure == "ece" and is_certifiable(game.grid), total_states(game)
    size = states * (60 + 2 * len(game.grid) + len(rules.start) * (2 + len(str(rules.scale))))
    job = f"A certificate for {game.rules.label}, with about {count_text(states)} states,"
    remedy = "Lower N or T, or give a --tolerance (tolerance=) that a law may meet." if has_law else REMEDY
    try:
        files.require_size(size, job, remedy)
        Budget.of().require(job, remedy, memory=size * _MEMORY_PER_FILE_BYTE)
    except TooLargeError:
        if not (tolerance and has_law):
            raise
        return True
    return False


def _tabulate(rules: checker.Game, forecaster: Machine, adversary: Machine) -> Rounds:
    """Every reachable state, with what the machines play after one history that leads to it."""
    every = AnyMove(len(rules.grid), (0, rules.start), partial(_following, rules))
    walk = Walk(files.named_game(rules).rules, every, None, "The certificate", REMEDY, sums=False)
    rounds: Rounds = []
    for now, mixes in walk.with_mixes(forecaster, adversary):
        rows = zip((state for (_, state), _ in now.summaries), *mixes, strict=True)
        rounds.append(sorted([list(state), *map(files.dyadic, both)] for state, *both in rows))
    return rounds


def _following(rules: checker.Game, memory: tuple[int, checker.State], x: int, y: int) -> Hashable:
    """The rounds played and the checker's state, one move later."""
    played, state = memory
    return played + 1, rules.play(state, x, y, rules.horizon - played - 1)[0]


class _Listed(Machine):
    """One player's column of a certificate."""

    def __init__(self, rules: checker.Game, rounds: Rounds, bits: int, column: int) -> None:
        self.start = (0, rules.start)
        self._rules, self._total = rules, 1 << bits
        self._weights = [{tuple(row[0]): row[column] for row in rows} for rows in rounds]

    def mix(self, state: Any) -> Mix:
        return [Fraction(weight, self._total) for weight in self._weights[state[0]][state[1]]]

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return _following(self._rules, state, x, y)


def _result(rules: checker.Game, rounds: Rounds, bits: int, lower: Fraction, upper: Fraction) -> Result:
    def players() -> tuple[Any, Any]:
        forecaster, adversary = (_Listed(rules, rounds, bits, column) for column in (1, 2))
        forecaster.guarantee = upper
        return bind(files.named_game(rules), adversary, forecaster, "certified")

    return proven(lower, upper, "certificate", players=players)
