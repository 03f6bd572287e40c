"""`game_tree`: any game that users have, as a tree."""

import os
from collections.abc import Callable, Hashable
from typing import Any

from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.games.repeated import require_listed_actions
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.trees.formats.openspiel import from_openspiel, is_openspiel_game
from minimaxcal.trees.matrices import from_matrix, looks_like_matrix
from minimaxcal.trees.tree import Tree
from minimaxcal.trees.unfolding import Unfolding


def game_tree(
    game: Any,
    *,
    feedback: Callable[..., Hashable] | None = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Tree:
    """The explicit tree of a game. Player 1 maximises.

    In each round of a calibration game or a vector game, the adversary (player 1) moves first, and the
    forecaster (player 2) moves without seeing that move. An information set's `history` is what its player
    has seen, as (forecast, outcome) pairs, and its label is the same in words. An oblivious adversary has
    seen the outcomes alone.

    Parameters
    ----------
    game : CalibrationGame, VectorGame, MarkovGame, matrix, OpenSpiel game or Tree
        A matrix is nested lists, an array or a pandas frame of the payoffs to player 1, who picks the row.
        Each player then has one information set, number 1. An OpenSpiel game keeps its information-state
        strings as labels, and its player 0 is player 1.
    feedback : function, optional
        ``feedback(x, y)`` takes a round's two moves, as a history has them, and returns any hashable signal.
        The forecaster then learns its own move and that signal, and not the outcome. It still sees any
        context, or a Markov game's state, which ``feedback(context, x, y)`` may read.
    max_memory, max_seconds : optional
        As in `solve`.

    Returns
    -------
    Tree
        `game` itself, if it is one.

    Raises
    ------
    InputError
        Unless the game has two players, constant-sum payoffs and perfect recall.
    TooLargeError
        If the tree would have more than 5,000,000 nodes, or not fit the limits.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> tree = mc.game_tree(mc.CalibrationGame(mc.Grid.midpoints(2), 2))
    >>> print([found.label for found in tree.information_sets(2)])
    ['start', '1/4:0', '3/4:0', '1/4:1', '3/4:1']
    >>> mc.game_tree([[1, -1], [-1, 1]])
    <Tree '': 7 nodes, 1 and 1 information sets>
    """
    with spending(max_memory, max_seconds) as budget:
        if isinstance(game, DynamicGame):
            return Unfolding(afresh(require_listed_actions(game, "A tree")), budget, feedback).tree
        if feedback is not None:
            raise InputError(
                f"feedback needs a game that is played in rounds, not {type(game).__name__}. "
                "To let a player of a tree see less, use tree.coarsen."
            )
        if isinstance(game, Tree):
            return game
        if is_openspiel_game(game):
            return from_openspiel(game, budget)
        if looks_like_matrix(game):
            return from_matrix(game, budget)
    remedy = (
        "Open a game file with read_game first, or load an OpenSpiel game with pyspiel.load_game "
        "(pip install open-spiel)."
        if isinstance(game, str | os.PathLike)
        else "Write a matrix as [[1, 0], [0, 1]], or turn a graph into a tree with Tree.from_networkx."
    )
    raise InputError(
        "A game is a CalibrationGame, a VectorGame, a MarkovGame, a Tree, a matrix or an OpenSpiel game, "
        f"not {type(game).__name__}. {remedy}"
    )
