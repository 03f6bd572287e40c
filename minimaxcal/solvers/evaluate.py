"""The expected error against a given adversary."""

from minimaxcal.core.budget import spending, starting_up
from minimaxcal.core.errors import InputError
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.result import Result, around_value
from minimaxcal.solvers.dispatch import answer
from minimaxcal.solvers.named import resolve_adversary, resolve_both
from minimaxcal.solvers.question import Question


def best_response(
    game: object,
    adversary: object,
    *,
    method: str = "auto",
    exact: bool = False,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Result:
    """The least expected error against a known adversary.

    Parameters
    ----------
    game : CalibrationGame, VectorGame, MarkovGame, or anything that `game_tree` takes
    adversary : function of the history, StateMachine, name, list of probabilities by round, or mapping
        It gives the probability of outcome 1; in a vector game, a vector of probabilities. A mapping is a
        distribution over whole sequences of outcomes, such as ``{"110": "1/4", "001": "3/4"}``.
        In a Markov game it is a function of the state and the rounds played, or a `StateMachine`.
        In a tree, it is a strategy of player 1, in the forms that `worst_case` takes.
    method : str
        As for `solve`.
    exact : bool
        Never round. Without it, the fraction is still given whenever it is cheap.
    max_memory, max_seconds
        As for `solve`.

    Returns
    -------
    Result
        Its `forecaster` attains the value; in a tree, `strategies[1]` does.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 4)
    >>> mc.best_response(game, lambda history: 1).exact
    Fraction(1, 4)
    """
    with spending(max_memory, max_seconds) as budget:
        if not isinstance(game, DynamicGame):
            return in_tree(game, {1: adversary}, method, exact)
        game = afresh(game)
        return answer(
            Question(game, adversary=resolve_adversary(game, adversary), method=method, exact=exact), budget
        )


def expected_error(
    game: object,
    forecaster: object,
    adversary: object,
    *,
    method: str = "auto",
    exact: bool = False,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Result:
    """The expected error when two given strategies meet: computed over every line of play, not sampled.

    Each strategy is a function of the history, a `StateMachine` or a name. The adversary may also be a list
    of probabilities by round, or a distribution over sequences. In a tree, the forecaster is player 2 and the
    adversary is player 1. The options are those of `best_response`.

    Returns
    -------
    Result
        With `value`, the proven `lower` and `upper`, and `exact` where it is known.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
    >>> mc.expected_error(game, lambda history: (1, 0), lambda history: "1/2").exact
    Fraction(3, 8)
    """
    with spending(max_memory, max_seconds) as budget:
        if not isinstance(game, DynamicGame):
            return in_tree(game, {1: adversary, 2: forecaster}, method, exact)
        first, second = resolve_both(game := afresh(game), forecaster, adversary)
        return answer(Question(game, forecaster=first, adversary=second, method=method, exact=exact), budget)


def in_tree(game: object, given: dict[int, object], method: str, exact: bool) -> Result:
    """Player 1's payoff when the players in `given` follow those strategies, and any other best responds."""
    if method != "auto":
        raise InputError(f"A strategy in a tree is judged in one way only. Leave out method={method!r}.")
    with starting_up():
        from minimaxcal.trees.formats.any_game import game_tree
        from minimaxcal.trees.formats.openspiel import is_openspiel_game
        from minimaxcal.trees.formats.openspiel_policies import as_tree_strategy, is_policy
        from minimaxcal.trees.lp.tree_strategies import judge

    tree = game_tree(game)
    if is_openspiel_game(game):
        given = {player: as_tree_strategy(game, tree, strategy) for player, strategy in given.items()}
    elif any(map(is_policy, given.values())):
        raise InputError(
            "An OpenSpiel policy reads its game's states. Give that game itself, and not a tree."
        )
    result = judge(tree, given)
    return result if exact else around_value(result)
