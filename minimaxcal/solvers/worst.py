"""A forecaster's worst case over all adversaries."""

from dataclasses import dataclass, fields
from functools import cached_property

from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.players.sides import Player
from minimaxcal.result import Result
from minimaxcal.solvers.bad_lines import Line, likeliest_bad_line
from minimaxcal.solvers.dispatch import answer, noting_unused
from minimaxcal.solvers.evaluate import in_tree
from minimaxcal.solvers.named import worst_case_question
from minimaxcal.solvers.question import Question, read_tolerance


@dataclass(frozen=True, eq=False, repr=False)
class WorstCase(Result):
    """A `Result` whose `adversary` attains the lower bound, with a line of play that shows how."""

    @cached_property
    def line(self) -> Line:
        """The most likely line of play, against `adversary`, whose error is at least the expected one."""
        if not isinstance(self.forecaster, Player):
            raise InputError("A tree has no rounds, and so no line. Player 1's best reply is strategies[0].")
        if self.forecaster.game.rules.shows_state:
            raise InputError(
                "A Markov game has no bad line. policy_table(game, forecaster=...) shows where it loses."
            )
        return likeliest_bad_line(self.forecaster, self.adversary, self.lower)


def worst_case(
    game: object,
    forecaster: object,
    *,
    method: str = "auto",
    exact: bool = False,
    tolerance: float | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> WorstCase:
    """The largest expected error that any adversary can force on a forecaster.

    Where that is out of reach, `method` is ``"search"`` and the result is an interval: from the proven
    error against the best adversary found, to the forecaster's proven guarantee.

    Parameters
    ----------
    game : CalibrationGame, VectorGame, MarkovGame, or anything that `game_tree` takes
    forecaster : function of the history, StateMachine or name
        A function takes a tuple of (forecast, outcome) pairs, and returns a probability for each forecast.
        For ``"round-to-nearest"`` the worst case is a supremum, and the adversary comes within 1e-9 of it.
        In a Markov game a function takes the state and the rounds played.
        In a tree, it is a strategy of player 2: one that `solve` returned, a function of an `InformationSet`,
        a mapping from the sets' numbers or labels to probabilities or, for a matrix, just the probabilities.
    method : str
        As for `solve`; or ``"outcomes"``, ``"sequences"`` or ``"search"``, which serve worst cases alone.
    exact : bool
        Never round and never search: refuse instead.
    tolerance : float, optional
        For ``"round-to-nearest"``, as for `solve`. For the others, a note says that it was not used.
    max_memory, max_seconds
        As for `solve`. A search takes over from a pass that would break them or, without `max_seconds`,
        would take more than five minutes.

    Returns
    -------
    WorstCase
        A `Result` with the `adversary`, and its most likely bad `line` of play.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 8)
    >>> mc.worst_case(game, "round-to-nearest").exact
    Fraction(327, 1024)
    """
    width = read_tolerance(tolerance)
    with spending(max_memory, max_seconds) as budget:
        if not isinstance(game, DynamicGame):
            return as_worst_case(noting_unused(in_tree(game, {2: forecaster}, method, exact), width))
        question = worst_case_question(afresh(game), forecaster, method=method, exact=exact, tolerance=width)
        return answer_worst_case(question, budget)


def answer_worst_case(question: Question, budget: Budget) -> WorstCase:
    return as_worst_case(answer(question, budget))


def as_worst_case(result: Result) -> WorstCase:
    return WorstCase(*(getattr(result, field.name) for field in fields(Result)))
