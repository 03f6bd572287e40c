"""A forecaster's worst case, with its proven bounds and its adversary."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.passes.outcomes.adaptive import AdaptiveWalk, BestOutcomesAdversary
from minimaxcal.induction.passes.outcomes.cells import Cells
from minimaxcal.induction.passes.outcomes.costs import mirrored_form
from minimaxcal.induction.passes.outcomes.oblivious import ObliviousWalk
from minimaxcal.induction.passes.outcomes.walk import OutcomeWalk
from minimaxcal.induction.passes.valuation import worst_case_result
from minimaxcal.players.array_forms import ArrayForm, LopsidedError, array_form
from minimaxcal.players.machine import Machine
from minimaxcal.result import Result
from minimaxcal.strategies.adversaries import FixedSequence


def worst_case(game: RepeatedGame, machine: Machine, budget: Budget) -> Result:
    """It walks half of the sequences if the mirror allows that, and otherwise all."""
    form = array_form(machine, game.rules.shape, 0)
    if checking := mirrored_form(game.rules, machine, form):
        with suppress(LopsidedError):
            return _walked(game, machine, checking, budget, mirrored=True)
    return _walked(game, machine, form, budget, mirrored=False)


def _walked(
    game: RepeatedGame, machine: Machine, form: ArrayForm, budget: Budget, *, mirrored: bool
) -> Result:
    rules, start = game.rules, np.array([form.row(machine.start)], dtype=np.int64)
    roundings, sequences = rules.horizon * (2 * rules.shape[0] + 8), 2.0 ** (rules.horizon - 1 - mirrored)
    adversary: Machine
    with spending_from(budget), progress.task("Walking the outcomes", sequences) as advance:
        walk = OutcomeWalk(rules, form, budget, advance, sequences, watches_pace=not machine.is_predictable)
        if game.adversary == "oblivious":
            blind = ObliviousWalk(walk)
            total, _, outcomes = blind.worst(start, mirrored=mirrored)
            adversary = FixedSequence(game, outcomes)
            error = sum(cells.error(roundings + blind.roundings) for cells in blind.cells)
        else:
            cells = Cells(rules)
            best = AdaptiveWalk(cells, walk).from_start(start, mirrored=mirrored)
            total, error = float(best.values[0]), cells.error(roundings)
            adversary = BestOutcomesAdversary(cells, best, form, budget)
    return worst_case_result(game, machine, adversary, Fraction(total), error, exact=form.exact)
