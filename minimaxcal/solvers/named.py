"""Strategies by name: the catalogue's, and those that a solver computes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, cast

from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.games.transition import DynamicGame, require_dynamic
from minimaxcal.induction.laws.anytime import anytime
from minimaxcal.induction.one_round.backups import PURE, Backup, Nearest
from minimaxcal.players.any_strategy import as_machine
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import Forecaster, Player, machine_of, player
from minimaxcal.players.user_strategies import Role
from minimaxcal.solvers.dispatch import answer
from minimaxcal.solvers.question import Question, read_tolerance
from minimaxcal.solvers.value import solve
from minimaxcal.strategies import adversaries, catalogue
from minimaxcal.strategies.catalogue import (
    ANY_GAME,
    CALIBRATION,
    LISTED_ACTIONS,
    PLAIN_CALIBRATION,
    REPEATED,
    WITH_A_GRID,
    Entry,
)
from minimaxcal.strategies.round_to_nearest import RoundToNearest
from minimaxcal.strategies.wrappers import CheckedOblivious


def _optimal(
    role: Role,
    game: DynamicGame,
    *,
    method: str = "auto",
    exact: bool = False,
    tolerance: float | None = None,
) -> Machine:
    return machine_of(getattr(solve(game, method=method, exact=exact, tolerance=tolerance), role))


def _deterministic(game: DynamicGame) -> Machine:
    return machine_of(answer(Question(game, PURE), Budget.of()).forecaster)


def _round_to_nearest(game: CalibrationGame, *, adversary: object = None) -> Machine:
    if adversary is None:
        raise InputError(
            "Round-to-nearest is told the adversary's probability, so it cannot play alone. "
            "Use round_to_nearest(game, adversary), or worst_case(game, 'round-to-nearest')."
        )
    return RoundToNearest(game.grid, resolve(game, adversary, "adversary"))


def _contrarian(game: CalibrationGame, *, forecaster: object = None) -> Machine:
    if forecaster is None:
        return adversaries.LateContrarian(game)
    return adversaries.Contrarian(game, resolve(game, forecaster, "forecaster"))


def _best_response(
    game: DynamicGame, *, forecaster: object = None, exact: bool = False, tolerance: float | None = None
) -> Machine:
    if forecaster is None:
        raise InputError(
            "A best response needs a forecaster: adversary('best-response', game, forecaster=f)."
        )
    question = worst_case_question(game, forecaster, exact=exact, tolerance=read_tolerance(tolerance))
    return machine_of(answer(question, Budget.of()).adversary)


_ROUND_TO_NEAREST = Entry("round-to-nearest", _round_to_nearest, WITH_A_GRID)
_DETERMINISTIC = Entry("deterministic", _deterministic, LISTED_ACTIONS)
# In the order of `compare`'s rows. An option that is named for the other role takes the opponent.
_ENTRIES: dict[Role, list[Entry]] = {
    "forecaster": [
        Entry("optimal", partial(_optimal, "forecaster"), ANY_GAME),
        _ROUND_TO_NEAREST,
        *catalogue.FOR_RUNNING_SUMS,
        _DETERMINISTIC,
        *catalogue.FOR_GRIDS,
        Entry("anytime", anytime, PLAIN_CALIBRATION),
        *catalogue.FOR_EXPERTS,
    ],
    "adversary": [
        Entry("sequence", adversaries.sequence, REPEATED),
        Entry("coin", adversaries.coin, REPEATED),
        Entry("contrarian", _contrarian, CALIBRATION),
        Entry("optimal", partial(_optimal, "adversary"), ANY_GAME),
        Entry("best-response", _best_response, ANY_GAME),
    ],
}
# The forecasters whose worst case is the game's value under another backup.
_BACKUPS: dict[Entry, Callable[[Any], Backup]] = {
    _ROUND_TO_NEAREST: lambda game: Nearest(game.grid),
    _DETERMINISTIC: lambda game: PURE,
}


def forecaster(name: str, game: DynamicGame, *, rng: Any = None, **options: Any) -> Any:
    """Make a built-in forecaster for a game.

    Parameters
    ----------
    name : str
        ``"optimal"``, ``"deterministic"``, ``"approachability"`` or ``"approachability-realized"``; in a
        calibration game also ``"foster"``, ``"foster-vohra"``, ``"forecast-hedging"``,
        ``"running-frequency"``, ``"potential"`` or ``"anytime"``; in multicalibration, ``"potential"``; and
        with experts, ``"hedge"``, ``"regret-matching"``, ``"blum-mansour"`` or ``"blum-mansour-realized"``.
    game : CalibrationGame, VectorGame, MulticalibrationGame or MarkovGame
        A Markov game has only the first two, which are called as a `MarkovStrategy` is.
    rng : int or numpy.random.Generator, optional
        The randomness of `predict`.
    **options
        `ties`, `eta`, `learner` and `threshold` for the approachability forecasters; `eta` for Hedge and for
        Blum and Mansour's; the options of `solve` for ``"optimal"``; and `max_memory` and
        `max_seconds`, which limit the building of any.

    Returns
    -------
    Forecaster
        Call it with a history for its probabilities, or use `predict` and `update` on a live stream.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> foster = mc.forecaster("foster", mc.CalibrationGame(mc.Grid.midpoints(2), 8))
    >>> foster([(0.25, 1), (0.75, 0)])
    (Fraction(1, 2), Fraction(1, 2))
    """
    game = require_dynamic(game, "A forecaster")
    return player(game, _build("forecaster", name, game, **options), "forecaster", name, rng=rng)


def adversary(name: str, game: DynamicGame, **options: Any) -> Any:
    """Make a built-in adversary for a game.

    Parameters
    ----------
    name : str
        One of these, with its options:

        - ``"sequence"`` plays ``outcomes`` over and over. In a calibration game each may be a probability.
        - ``"coin"`` gives outcome 1 with probability ``p``, by default 1/2. In a vector game it is a vector.
        - ``"contrarian"`` gives outcome 1 when the mean forecast of ``forecaster`` is below 1/2 or, without
          that option, when the last forecast was.
        - ``"optimal"`` is the minimax adversary.
        - ``"best-response"`` attains the worst case of ``forecaster``.
    game : CalibrationGame, VectorGame or MarkovGame
        A Markov game has only the last two, which are called as a `MarkovStrategy` is.
    **options
        Those named above; the last two also take `exact` and `tolerance`, and all take the limits.

    Returns
    -------
    Adversary
        Call it with a history for the probability of outcome 1; in a vector game, for a vector.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.adversary("coin", mc.CalibrationGame(mc.Grid.midpoints(2), 8), p="1/3")()
    Fraction(1, 3)
    """
    game = require_dynamic(game, "An adversary")
    return player(game, _build("adversary", name, game, **options), "adversary", name)


def round_to_nearest(game: CalibrationGame, adversary: object) -> Forecaster:
    """The forecaster that is told an adversary's probability, and announces the nearest grid point.

    Ties go down. It answers this one adversary, and cannot play alone.

    Parameters
    ----------
    game : CalibrationGame
    adversary : str, Adversary, StateMachine, function of the history, or list of probabilities by round

    Returns
    -------
    Forecaster
        A pure function of the history, if the adversary is one.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 8)
    >>> mc.round_to_nearest(game, lambda history: 0.6)()
    (Fraction(0, 1), Fraction(1, 1))
    """
    return cast(Forecaster, forecaster(_ROUND_TO_NEAREST.name, game, adversary=adversary))


def forecaster_names(game: DynamicGame | None = None) -> list[str]:
    """Those that play this game, or all of them."""
    return _names("forecaster", game)


def _names(role: Role, game: DynamicGame | None) -> list[str]:
    return [entry.name for entry in _ENTRIES[role] if game is None or entry.plays.include(game.rules)]


def backup_of(game: DynamicGame, forecaster: object) -> Backup | None:
    """The backup that a named forecaster stands for, if it does."""
    backup = _BACKUPS.get(_entry("forecaster", forecaster, game)) if isinstance(forecaster, str) else None
    return backup(game) if backup else None


def worst_case_question(game: DynamicGame, forecaster: object, **precision: Any) -> Question:
    if backup := backup_of(game, forecaster):
        return Question(game, backup, **precision)
    return Question(game, forecaster=resolve(game, forecaster, "forecaster"), **precision)


def resolve(game: DynamicGame, strategy: object, role: Role) -> Machine:
    """The machine behind a name, a strategy of ours, a `StateMachine`, a function, a list or a mapping."""
    if isinstance(strategy, str):
        return _build(role, strategy, game)
    is_listed = role == "adversary" and isinstance(strategy, Iterable) and not callable(strategy)
    if is_listed and isinstance(game, RepeatedGame):
        if isinstance(strategy, Mapping):
            return adversaries.SequenceDistribution(game, strategy)
        listed = adversaries.FixedSequence(game, strategy)
        if (rounds := len(listed.mixes)) != game.horizon:
            raise InputError(
                f"The adversary's list has {rounds:,} rounds, and the game has {game.horizon:,}. Give one "
                "entry for each round, or use adversary('sequence', game, outcomes=...), which repeats."
            )
        return listed
    machine = as_machine(game, strategy, role)
    owner = getattr(strategy, "__self__", strategy)
    if isinstance(owner, Player) and owner.game != game and machine.guarantee is not None:
        # The guarantee was proven for the game that the forecaster was made for.
        return machine.with_guarantee(None)
    return machine


def resolve_adversary(game: DynamicGame, adversary: object) -> Machine:
    """An adversary's machine, held to the game's rule on what it may see."""
    machine = resolve(game, adversary, "adversary")
    return CheckedOblivious(machine) if game.adversary == "oblivious" and machine.sees_learner else machine


def resolve_both(game: DynamicGame, first: object, second: object) -> tuple[Machine, Machine]:
    """A forecaster's machine and an adversary's. A name that needs an opponent is given the other one."""
    responds = isinstance(first, str) and "adversary" in _entry("forecaster", first, game).options
    if not responds:
        first = player(game, resolve(game, first, "forecaster"), "forecaster", "given")
    if isinstance(second, str):
        entry = _entry("adversary", second, game)
        # A forecaster that responds has no machine yet. Only an adversary that a solver computes, which is
        # one with the option `exact`, can be built from its name alone.
        if "forecaster" in entry.options and (not responds or "exact" in entry.options):
            second = adversary(second, game, forecaster=first)
    second = player(game, resolve(game, second, "adversary"), "adversary", "given")
    if responds:
        first = forecaster(str(first), game, adversary=second)
    return resolve(game, first, "forecaster"), resolve_adversary(game, second)


def _entry(role: Role, name: object, game: DynamicGame) -> Entry:
    entries = {entry.name: entry for entry in _ENTRIES[role]}
    entry = entries[read_choice(name, entries, role)]
    if not entry.plays.include(game.rules):
        raise InputError(
            f"The {role} {entry.name} takes {entry.plays.text}. "
            f"In this {type(game).__name__}, choose from: {', '.join(_names(role, game))}."
        )
    return entry


def _build(role: Role, name: object, game: DynamicGame, /, **options: Any) -> Machine:
    entry, limits = (
        _entry(role, name, game),
        [options.pop(key, None) for key in ("max_memory", "max_seconds")],
    )
    for option in options:
        if option not in entry.options:
            remedy = f"It takes {', '.join(entry.options)}." if entry.options else "It takes none."
            raise InputError(f"The {role} {name} has no option {option!r}. {remedy}")
    with spending(*limits):
        return entry.build(game, **options)
