"""A game's linear program in users' hands, as a cvxpy problem."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.libraries import loading
from minimaxcal.core.mixes import Mix
from minimaxcal.games.repeated import require_listed_actions
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.players.sides import Forecaster, player
from minimaxcal.trees.builder import SMALLER_GAME
from minimaxcal.trees.formats.any_game import game_tree
from minimaxcal.trees.lp.costs import building_cost
from minimaxcal.trees.lp.guarantees import Behaviour
from minimaxcal.trees.lp.sequence_form import SequenceForm, sequence_form
from minimaxcal.trees.lp.solving import in_sequence_form
from minimaxcal.trees.lp.tree_strategies import TreeStrategy
from minimaxcal.trees.nodes import InformationSet

# Solvers leave probabilities below this where they mean 0.
_NOISE = 1e-8
# A plan's constraints hold to within this under any of cvxpy's solvers, at its default precision.
_FEASIBILITY = 1e-3


class LinearProgram:
    """A game's linear program as a cvxpy problem, from `linear_program`.

    It is player 2's problem: minimise ``e @ q`` subject to ``E.T @ q >= A @ y``, ``F @ y == f`` and
    ``y >= 0``. A *sequence* is a player's own moves so far, and a *realization plan* gives each sequence the
    probability that the player makes those moves. Entry 0 is the empty sequence.

    Attributes
    ----------
    problem : cvxpy.Problem
        Its optimum is the game's value. The multipliers of its first constraint are player 1's plan.
    plan : cvxpy.Variable
        Player 2's realization plan, y.
    A : scipy.sparse.csr_array
        For plans x and y, player 1's expected payoff is ``x @ A @ y``.
    E, F : scipy.sparse.csr_array
    e, f : numpy.ndarray
        The plans are the nonnegative solutions of ``E @ x == e`` and ``F @ y == f``.
    """

    def __init__(
        self,
        form: SequenceForm,
        sets: Callable[[int], Sequence[InformationSet]],
        strategy: Callable[[Sequence[Mix]], Forecaster | TreeStrategy],
    ) -> None:
        with loading("cvxpy"):
            from minimaxcal.trees.lp.in_floats import program

        if form.scale + abs(form.offset) > sys.float_info.max:
            raise InputError(
                "A payoff is past the range of floats, which the LP needs. Scale the payoffs down."
            )
        A = form.array(map(float, form.payoffs.values()))
        if form.offset:  # both empty sequences have probability 1
            A = A + SequenceForm(form.players, {(0, 0): form.offset}).array([float(form.offset)])
        self.problem, self.plan, self.A, self.E, self.e, self.F, self.f = program(form, A)
        self._players, self._sets, self._strategy = form.players, sets, strategy

    @cached_property
    def sequences(self) -> tuple[Any, Any]:
        """What each entry of a plan stands for: a pandas frame for each player, with a row for each entry.

        A sequence ends with `action`, at the set that has the number `information_set` and the `label`.
        `depth` counts its moves. The first row is the empty sequence, and has none of the first three.
        """
        return self._frame(1), self._frame(2)

    def _frame(self, player: int) -> Any:
        rows: list[tuple[int | None, str | None, str | None, int]] = [(None, None, None, 0)]
        for found, parents in zip(self._sets(player), self._players[player - 1].parents, strict=True):
            depth = rows[parents[0]][-1] + 1
            rows += [(found.number, found.label, action, depth) for action in found.actions]
        columns = ["information_set", "label", "action", "depth"]
        return pd.DataFrame(rows, columns=columns, dtype=object).astype({"depth": int})

    def strategy(self) -> Forecaster | TreeStrategy:
        """Player 2's strategy for the present value of `plan`. `worst_case` proves what it is worth.

        Entries below 1e-8 count as 0. At a set that the plan never reaches, the strategy takes the action
        whose name the plan uses most.

        Returns
        -------
        Forecaster or TreeStrategy
            A forecaster for a repeated game, and otherwise a strategy in the tree.

        Raises
        ------
        InputError
            If `plan` has no value, as after an infeasible problem, or its value is no realization plan.
        """
        from minimaxcal.trees.lp.in_floats import whole_weights

        if (plan := self.plan.value) is None:
            raise InputError(
                "The plan has no value: no problem in lp.plan has been solved yet, or the last one was "
                "infeasible. Call problem.solve() first; if problem.status is 'infeasible', no strategy "
                "meets your constraints."
            )
        if not (miss := abs(self.F @ plan - self.f).max()) <= _FEASIBILITY:
            raise InputError(
                f"The value of lp.plan is no realization plan: it misses F @ plan == f by {miss:.2g}. Keep "
                "lp.problem.constraints among your own, and check that problem.status is 'optimal'."
            )
        weights, sets = whole_weights(plan * (plan >= _NOISE)), self._sets(2)
        used: Counter[str] = Counter()
        for found, (_, own) in zip(sets, self._players[1].sets(), strict=True):
            used.update(dict(zip(found.actions, weights[own.start : own.stop], strict=True)))
        usual = [found.actions.index(max(found.actions, key=used.__getitem__)) for found in sets]
        return self._strategy(Behaviour(self._players[1], weights, usual))

    def __repr__(self) -> str:
        return "<LinearProgram: {:,} and {:,} sequences, {:,} payoffs>".format(*self.A.shape, self.A.nnz)


def linear_program(
    game: Any, *, max_memory: int | str | None = None, max_seconds: float | None = None
) -> LinearProgram:
    """The sequence-form linear program of a game, to read, to constrain, or to give to any solver.

    It is the program that `solve` builds, in floats. Against an oblivious adversary, the forecaster's
    histories are merged where they share the outcomes so far and the biases.

    Parameters
    ----------
    game : anything that `game_tree` takes
    max_memory, max_seconds : optional
        As in `solve`. They cover building the program, and not your own calls of cvxpy.

    Returns
    -------
    LinearProgram

    Examples
    --------
    The best forecaster that may never say 1/2:

    >>> import cvxpy, minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(3), 3)
    >>> lp = mc.linear_program(game)
    >>> never = lp.plan[lp.sequences[1].query("action == '1/2'").index] == 0
    >>> problem = cvxpy.Problem(lp.problem.objective, [*lp.problem.constraints, never])
    >>> print(f"{problem.solve():.6f}", f"{mc.worst_case(game, lp.strategy()).value:.6f}")
    0.422456 0.422456
    """
    with spending(max_memory, max_seconds) as budget:
        if not isinstance(game, DynamicGame):
            tree = game_tree(game)
            form = sequence_form(tree.nodes)
            return LinearProgram(form, tree.information_sets, partial(TreeStrategy, tree, 2))
        game = afresh(require_listed_actions(game, "The linear program"))
        job, (memory, seconds) = f"The LP for {game.rules.label}", building_cost(game)
        budget.require(job, SMALLER_GAME, memory=memory, seconds=seconds)
        whole = in_sequence_form(game, budget, job, SMALLER_GAME)
        return LinearProgram(
            whole.form,
            whole.information_sets,
            lambda mixes: player(game, whole.machine(2, mixes), "forecaster", "lp"),
        )
