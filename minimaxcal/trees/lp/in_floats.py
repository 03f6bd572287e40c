"""The sequence-form linear program, in floating point (Koller, Megiddo and von Stengel's formulation).

With A the payoffs, and E x = e and F y = f the plans' constraints, player 2 solves

    minimise e q  subject to  E' q >= A y,  F y = f,  y >= 0.

The multipliers of the first constraint are player 1's plan x. Nothing here is trusted: the plans are
made exactly feasible, and `guarantees.guarantee` then proves what they are worth.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import clarabel
import cvxpy
import highspy
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.conic_solver import ConicSolver
from scipy import sparse

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import SolverError
from minimaxcal.core.interrupts import interruptibly
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.lp.highs import highs_model, solved
from minimaxcal.trees.lp.sequence_form import Decisions, SequenceForm

_WEIGHT_UNIT = 2.0**80
_DEVEX = 1
_NO_SCALING = 0


class CvxpyProgram(NamedTuple):
    """The problem, its variable y, and the matrices that it is made of."""

    problem: Any
    plan: Any
    A: Any
    E: Any
    e: Any
    F: Any
    f: Any


def program(form: SequenceForm, A: Any, *, bonus: Any = None, stake: float = 1.0) -> CvxpyProgram:
    """The program above for the payoffs `A`, with `bonus` added to A y and with f multiplied by `stake`."""
    E, F = map(_constraint_matrix, form.players)
    e, f = np.eye(1, E.shape[0])[0], stake * np.eye(1, F.shape[0])[0]
    q, y = cvxpy.Variable(len(e), name="q"), cvxpy.Variable(F.shape[1], name="y", nonneg=True)
    earned = A @ y if bonus is None else A @ y + bonus
    return CvxpyProgram(
        cvxpy.Problem(cvxpy.Minimize(e @ q), [E.T @ q >= earned, F @ y == f]), y, A, E, e, F, f
    )


def optimal_weights(form: SequenceForm, solver: str, tolerance: float, budget: Budget) -> list[list[int]]:
    """Both players' approximately optimal plans, as nonnegative integers in proportion to them."""
    return _solve(program(form, form.floats), solver, _options(solver, tolerance, form.is_matrix), budget)


def weights_with_bonus(
    form: SequenceForm, bonus: Sequence[Rational], epsilon: float, tolerance: float, budget: Budget
) -> list[int]:
    """Player 1's optimal plan, at a vertex, if each of its sequences also earns `epsilon` times its bonus.

    The rest of the game is multiplied by 1 / epsilon instead, so that the bonus stays above the tolerance.
    """
    scaled = np.array([float(earned / form.scale) for earned in bonus])
    built = program(form, form.floats, bonus=scaled, stake=1 / epsilon)
    return _solve(built, cvxpy.HIGHS, _options(cvxpy.HIGHS, tolerance, form.is_matrix), budget)[0]


def whole_weights(plan: Any) -> list[int]:
    return list(map(int, np.clip(np.nan_to_num(plan), 0, 2) * _WEIGHT_UNIT))


def _solve(built: CvxpyProgram, solver: str, options: dict[str, Any], budget: Budget) -> list[list[int]]:
    built.problem.solve(solver=(_Highs if solver == cvxpy.HIGHS else _Clarabel)(options, budget))
    return [whole_weights(built.problem.constraints[0].dual_value), whole_weights(built.plan.value)]


def _options(solver: str, tolerance: float, is_matrix: bool) -> dict[str, Any]:
    if solver == cvxpy.CLARABEL:
        # More threads gain little, and each takes address space that the estimates do not count.
        return dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance) | {"max_threads": 1}
    tolerances = dict.fromkeys(("primal_feasibility_tolerance", "dual_feasibility_tolerance"), tolerance)
    if is_matrix:
        # Its payoffs are scaled already. On dense rows presolve finds little, and Devex pricing is slower.
        return tolerances | {"presolve": "off", "simplex_scale_strategy": _NO_SCALING}
    # Devex pricing takes half the time on a large tree.
    return tolerances | {"simplex_dual_edge_weight_strategy": _DEVEX}


def _constraint_matrix(player: Decisions) -> Any:
    rows, sequences, signs = np.fromiter(player.constraints(), dtype=(np.int64, 3)).T
    return sparse.csr_array((signs, (rows, sequences)), (len(player.starts), player.size), dtype=float)


class _Solver(ConicSolver):  # type: ignore[misc]
    """A cvxpy solver that Ctrl-C stops, which cvxpy's own do not allow.

    It is asked to minimise c z, where A z = b in the first rows and A z <= b in the others.
    """

    def __init__(self, options: dict[str, Any], budget: Budget) -> None:
        super().__init__()
        self._options, self._budget = options, budget

    def name(self) -> str:
        return f"minimaxcal.{type(self).__name__}"

    def import_solver(self) -> None:
        """Both are imported above."""

    def cite(self, data: Any) -> str:
        return ""

    def solve_via_data(self, data: Any, *_: Any, **__: Any) -> dict[str, Any]:
        equations = data["dims"].zero
        options = self._options | {"time_limit": max(self._budget.seconds_left, 1e-3)}
        primal, duals = map(np.array, self._run(data, equations, options))
        return {
            "status": cvxpy.OPTIMAL,
            "value": data["c"] @ primal,
            "primal": primal,
            "eq_dual": duals[:equations],
            "ineq_dual": duals[equations:],
        }

    def _run(self, data: Any, equations: int, options: dict[str, Any]) -> tuple[Any, Any]:
        """An optimal z and the rows' multipliers, or a `SolverError`."""
        raise NotImplementedError


class _Highs(_Solver):
    BOUNDED_VARIABLES = True

    def _run(self, data: Any, equations: int, options: dict[str, Any]) -> tuple[Any, Any]:
        costs, limits = data["c"], data["b"]
        least = np.where(np.arange(len(limits)) < equations, limits, -np.inf)
        columns = data["lower_bounds"], np.full(len(costs), np.inf)
        highs = solved(highs_model(costs, data["A"], (least, limits), columns), options)
        if (status := highs.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            raise _failure(highs.modelStatusToString(status))
        found = highs.getSolution()
        return found.col_value, np.negative(found.row_dual)


class _Clarabel(_Solver):
    def _run(self, data: Any, equations: int, options: dict[str, Any]) -> tuple[Any, Any]:
        costs, limits, settings = data["c"], data["b"], clarabel.DefaultSettings()
        for option, value in {"verbose": False, **options}.items():
            setattr(settings, option, value)
        cones = [clarabel.ZeroConeT(equations), clarabel.NonnegativeConeT(len(limits) - equations)]
        no_squares = sparse.csc_array((len(costs), len(costs)))
        solver = clarabel.DefaultSolver(no_squares, costs, data["A"], limits, cones, settings)

        def run(stopped: Callable[[], bool]) -> Any:
            solver.set_termination_callback(lambda progress: stopped())
            return solver.solve()

        found = interruptibly(run)
        if found.status != clarabel.SolverStatus.Solved:
            raise _failure(str(found.status))
        return found.x, found.z


def _failure(status: str) -> SolverError:
    return SolverError(
        f"The LP solver ended with the status {status!r}, so there is no value. "
        "Ask for the exact value (--exact), which does not depend on rounding."
    )
