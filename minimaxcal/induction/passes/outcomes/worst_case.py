"""A forecaster's worst case, with its proven bounds and its adversary."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import TypeVar

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.games.repeated import RepeatedGame, Rules
from minimaxcal.induction.passes.outcomes.adaptive import OutcomePlan, Planner, Reply, Solved
from minimaxcal.induction.passes.outcomes.cells import Cells
from minimaxcal.induction.passes.outcomes.costs import mirrored_form
from minimaxcal.induction.passes.outcomes.grouping import RoundNodes
from minimaxcal.induction.passes.outcomes.oblivious import Trial, WorstSequence
from minimaxcal.induction.passes.outcomes.walk import OutcomeWalk
from minimaxcal.induction.passes.positions import worst_case_result
from minimaxcal.players.array_forms import ArrayForm, LopsidedError, array_form
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result
from minimaxcal.strategies.adversaries import FixedSequence

_Answer = TypeVar("_Answer")


def worst_case(game: RepeatedGame, machine: Machine, budget: Budget) -> Result:
    rules = game.rules
    roundings = rules.horizon * (2 * rules.shape[0] + 8)
    adversary: Machine
    if game.adversary == "oblivious":
        trial, found = _played(rules, machine, budget, _tried)
        total, adversary = found.total, FixedSequence(game, found.outcomes)
        error = sum(cells.error(roundings + trial.roundings) for cells in trial.cells)
    else:
        solved = _played(rules, machine, budget, _solved)
        total, error = float(solved.plan.values[0]), solved.cells.error(roundings)
        adversary = Reply(partial(_solved_again, rules, machine, budget), solved)
    return worst_case_result(game, machine, adversary, Fraction(total), error, exact=machine.exact)


def _played(
    rules: Rules, machine: Machine, budget: Budget, run: Callable[[OutcomeWalk, Array, bool], _Answer]
) -> _Answer:
    """Walk half of the sequences if the mirror allows it, and otherwise all."""

    def walked(form: ArrayForm, *, mirrored: bool) -> _Answer:
        sequences = 2.0 ** (rules.horizon - 1 - mirrored)
        with spending_from(budget), progress.task("Walking the outcomes", sequences) as advance:
            walk = OutcomeWalk(rules, form, budget, advance, sequences, timed=not machine.is_predictable)
            return run(walk, np.array([form.row(machine.start)], dtype=np.int64), mirrored)

    form = array_form(machine, rules.shape, 0)
    if checking := mirrored_form(rules, machine, form):
        with suppress(LopsidedError):
            return walked(checking, mirrored=True)
    return walked(form, mirrored=False)


def _tried(walk: OutcomeWalk, start: Array, mirrored: bool) -> tuple[Trial, WorstSequence]:
    trial = Trial(walk)
    return trial, trial.worst(start, mirrored=mirrored)


def _solved(walk: OutcomeWalk, start: Array, mirrored: bool) -> Solved:
    cells = Cells(walk.rules)
    plan = Planner(cells, walk).whole_plan(start, mirrored=mirrored)
    return Solved(cells, plan, partial(_plan_from, cells, walk.form, walk.budget))


def _plan_from(cells: Cells, form: ArrayForm, budget: Budget, level: RoundNodes) -> OutcomePlan:
    with spending_from(budget.renewed()) as renewed:
        return Planner(cells, OutcomeWalk(cells.rules, form, renewed, lambda _: None, 0, timed=False)).plan(
            level
        )


def _solved_again(rules: Rules, machine: Machine, budget: Budget) -> Solved:
    return _played(rules, machine, budget.renewed(), _solved)
