"""The sequence-form linear program in exact arithmetic, started from a floating-point basis.

HiGHS proposes a basis, which is usually optimal already. Where rounding misled it, the parametric
self-dual simplex method finishes the work. That method can start from any basis: it relaxes every sign
constraint by a random multiple of a parameter, and pivots as the parameter falls to 0. The random
multiples also break the ties of these very degenerate programs.
"""

import random
import statistics
from collections.abc import Callable
from itertools import pairwise

import highspy
import numpy as np
from gmpy2 import mpq
from scipy import sparse

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import SolverError
from minimaxcal.core.rationals import Rational
from minimaxcal.trees.lp.highs import highs_model, solved
from minimaxcal.trees.lp.sequence_form import SequenceForm
from minimaxcal.trees.lp.sparse_lu import Factors, Sparse, subtract

_PIVOTS_PER_FACTORISATION = 40
# In the game that HiGHS is shown: the ratio of a payoff's size to the next smaller one, and the largest size.
_WIDEST_TAME_RATIO = 1000
_LARGEST_TAME_PAYOFF = 10**4
_OPTIONS = {
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


class _InequalityProgram:
    """Minimise `costs z` subject to `M z - slacks = limits`, with z and the slacks nonnegative.

    This is the program of `lp_in_floats`, with each equation as two inequalities and each free variable as a
    difference. The first columns are player 2's sequences, and the first rows are player 1's.
    """

    def __init__(self, form: SequenceForm, check: Callable[[], None]) -> None:
        first, second = form.players
        self.height = first.size + 2 * len(second.starts)
        self.width = second.size + 2 * len(first.starts)
        self.costs: Sparse = {second.size: 1, second.size + 1: -1}
        self.limits: Sparse = {first.size: 1, first.size + 1: -1}
        self.columns: list[Sparse] = [{} for _ in range(self.width)]
        for (i, j), payoff in form.payoffs.items():
            check()
            self.columns[j][i] = -payoff
        for row, j, sign in second.constraints():
            self.columns[j] |= {first.size + 2 * row: sign, first.size + 2 * row + 1: -sign}
        for row, i, sign in first.constraints():
            self.columns[second.size + 2 * row][i] = sign
            self.columns[second.size + 2 * row + 1][i] = -sign
        self.columns += [{i: -1} for i in range(self.height)]
        self.rows: list[Sparse] = [{} for _ in range(self.height)]
        for j, column in enumerate(self.columns):
            check()
            for i, entry in column.items():
                self.rows[i][j] = entry

    @property
    def slack_basis(self) -> list[int]:
        return list(range(self.width, self.width + self.height))

    def reduced(self, costs: Sparse, prices: Sparse) -> Sparse:
        """`costs - prices M`, over every column."""
        result = dict(costs)
        for i, price in prices.items():
            subtract(result, price, self.rows[i].items())
        return result


def exact_weights(form: SequenceForm, budget: Budget, check: Callable[[], None]) -> list[list[Rational]]:
    """Both players' optimal plans. `check` is called often, and raises once the budget is spent."""
    program = _InequalityProgram(form, check)
    basis = _proposed_basis(_InequalityProgram(_tamed(form, check), check), budget)
    try:
        factors = Factors([program.columns[j] for j in basis], check)
    except ZeroDivisionError:
        basis = program.slack_basis
        factors = Factors([program.columns[j] for j in basis], check)
    values, reduced_costs = _finish(program, basis, factors, check)
    first, second = form.players
    return [
        [reduced_costs.get(program.width + i, 0) for i in range(first.size)],
        [values.get(j, 0) for j in range(second.size)],
    ]


def _tamed(form: SequenceForm, check: Callable[[], None]) -> SequenceForm:
    """A game that floats can resolve, and whose optimal basis is likely to be the same or near.

    Where some payoffs are far larger than the rest, the large ones decide the play and the small ones only
    break ties. That stays true when the ratio between them is cut to one that floats can resolve.
    """
    sizes = sorted(set(map(abs, form.payoffs.values())))
    tame = {size: mpq(1) for size in sizes[:1]}
    for smaller, size in pairwise(sizes):
        check()
        tame[size] = tame[smaller] * min(size / smaller, _WIDEST_TAME_RATIO)
    unit = max(
        max(tame.values(), default=1) / _LARGEST_TAME_PAYOFF, statistics.median_high(tame.values() or [1])
    )
    payoffs = {pair: payoff / abs(payoff) * tame[abs(payoff)] / unit for pair, payoff in form.payoffs.items()}
    return SequenceForm(form.players, payoffs)


def _proposed_basis(program: _InequalityProgram, budget: Budget) -> list[int]:
    """Only a starting point: a poor one costs time, and cannot change the answer."""
    columns = program.columns[: program.width]
    matrix = sparse.csc_array(
        (
            [float(entry) for column in columns for entry in column.values()],
            [i for column in columns for i in column],
            np.cumsum([0, *map(len, columns)]),
        ),
        (program.height, program.width),
    )
    model = highs_model(
        [program.costs.get(j, 0) for j in range(program.width)],
        matrix,
        ([program.limits.get(i, 0) for i in range(program.height)], np.full(program.height, np.inf)),
        (np.zeros(program.width), np.full(program.width, np.inf)),
    )
    found = solved(model, _OPTIONS | {"time_limit": max(budget.seconds_left, 1e-3)}).getBasis()
    statuses = [*found.col_status, *found.row_status]
    basis = [j for j, status in enumerate(statuses) if status == highspy.HighsBasisStatus.kBasic]
    return basis if found.valid and len(basis) == program.height else program.slack_basis


def _finish(
    program: _InequalityProgram, basis: list[int], factors: Factors, check: Callable[[], None]
) -> tuple[Sparse, Sparse]:
    """Pivot to an optimal basis, and return its variables' values and the others' reduced costs."""
    values = {basis[k]: value for k, value in factors.solve(program.limits).items()}
    basic_costs = {k: program.costs[j] for k, j in enumerate(basis) if j in program.costs}
    costs = program.reduced(program.costs, factors.solve_transposed(basic_costs))
    places = {j: k for k, j in enumerate(basis)}
    # A variable has a value if it is basic and a reduced cost if not, so one vector holds both.
    levels = values | costs
    slopes = _relaxation(levels, len(program.columns))

    def column_of(entering: int) -> Sparse:
        return {basis[k]: entry for k, entry in factors.solve(program.columns[entering]).items()}

    def row_of(leaving: int) -> Sparse:
        row = program.reduced({}, factors.solve_transposed({places[leaving]: mpq(1)}))
        del row[leaving]
        return row

    while crossings := [(-level / slopes[j], j) for j, level in levels.items() if level < 0]:
        check()
        parameter, violated = max(crossings)
        rates = row_of(violated) if violated in places else column_of(violated)
        ratios = [
            ((levels.get(j, 0) + parameter * slopes.get(j, 0)) / rate, j)
            for j, rate in rates.items()
            if rate > 0
        ]
        if not ratios:
            raise SolverError("The exact LP has no optimum, which no game allows. Please report this.")
        blocking = min(ratios)[1]
        if violated in places:
            leaving, entering, row, column = violated, blocking, rates, column_of(blocking)
        else:
            leaving, entering, row, column = blocking, violated, row_of(blocking), rates
        for vector in (levels, slopes):
            value = vector.get(leaving, 0) / column[leaving]
            cost = vector.get(entering, 0) / row[entering]
            for step, direction in ((value, column), (cost, row)):
                if step:
                    subtract(vector, step, direction.items())
            vector.update({j: step for j, step in ((entering, value), (leaving, cost)) if step})
        factors.replace(places[leaving], {places[j]: entry for j, entry in column.items()})
        places[entering] = places.pop(leaving)
        basis[places[entering]] = entering
        if len(factors.replacements) == _PIVOTS_PER_FACTORISATION:
            factors = Factors([program.columns[j] for j in basis], check)
    return (
        {j: level for j, level in levels.items() if j in places},
        {j: level for j, level in levels.items() if j not in places},
    )


def _relaxation(levels: Sparse, count: int) -> Sparse:
    """How far each sign constraint gives way for each unit of the parameter.

    A violated one gives way by about its violation, and the others by far less than any level, so that
    what the starting basis has right stays right.
    """
    generator = random.Random(0)
    least = min((_binary_size(level) for level in levels.values()), default=0) - 64
    sizes = {j: _binary_size(level) for j, level in levels.items() if level < 0}
    return {j: generator.randrange(2**31, 2**32) * mpq(2) ** sizes.get(j, least) for j in range(count)}


def _binary_size(number: Rational) -> int:
    return int(number.numerator.bit_length() - number.denominator.bit_length())
