"""Solving trees and repeated games by the sequence-form linear program."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from minimaxcal.core.budget import Budget, spending_from
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import FLOAT_NOTE, RepeatedGame, State, is_oblivious
from minimaxcal.games.transition import DynamicGame
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind
from minimaxcal.result import Result, proven
from minimaxcal.trees.builder import SMALLER_GAME
from minimaxcal.trees.lp.adaptive import UnfoldedGame
from minimaxcal.trees.lp.equilibrium import ProvenPlans, Work, solve_form
from minimaxcal.trees.lp.oblivious import MergedGame
from minimaxcal.trees.lp.sequence_form import sequence_form
from minimaxcal.trees.lp.tree_strategies import Strategies, tree_result, tree_strategies
from minimaxcal.trees.lp.undominated import loosened, undominated, wary_behaviours
from minimaxcal.trees.perfect_information import best_actions, has_perfect_information
from minimaxcal.trees.tree import Tree

# An opening's bound is far from the game's value anyway, so a few digits do.
_OPENING_TOLERANCE = 1e-6


def solve_tree(tree: Tree, *, exact: bool, budget: Budget) -> Result:
    """The value to player 1. An undominated optimal strategy for each player is chosen on first use."""
    job = "The exact LP of this game" if exact else "The LP of this game"
    remedy = "Leave out --exact, or raise the limit." if exact else SMALLER_GAME
    if has_perfect_information(tree.nodes):
        value, mixes = best_actions(tree.nodes, partial(budget.check, "Valuing the tree", SMALLER_GAME))
        return tree_result(tree, value, value, "lp", partial(tree_strategies, tree, mixes), ())
    form = sequence_form(tree.nodes)
    solution = loosened(solve_form(form, exact=exact, budget=budget, job=job, remedy=remedy), form)
    players = partial(
        _undominated_strategies,
        tree,
        solution,
        Work(form, budget, job, remedy),
        budget.seconds - budget.seconds_left,
    )
    return tree_result(tree, solution.lower.payoff, solution.upper.payoff, "lp", players, solution.notes)


def _undominated_strategies(
    tree: Tree, solution: ProvenPlans, work: Work, seconds_taken: float
) -> Strategies:
    with spending_from(work.budget.renewed()) as budget:
        chosen, doubts = undominated(solution, replace(work, budget=budget).for_improving(seconds_taken))
        return tree_strategies(tree, wary_behaviours(work.form, chosen), doubts)


def solve_opening(
    game: RepeatedGame, endings: Mapping[State, Rational], budget: Budget, remedy: str
) -> tuple[Rational, Machine]:
    """A learner for an oblivious game that ends with these payments, and a proven bound on what it pays."""
    job = f"The LP for {game.rules.label}"
    merged = MergedGame(game, budget, job, remedy, endings)
    solution = Work(merged.form, budget, job, remedy).in_floats("CLARABEL", _OPENING_TOLERANCE)
    return solution.upper.payoff, merged.machine(2, solution.behaviours(merged.form)[1])


def in_sequence_form(game: DynamicGame, budget: Budget, job: str, remedy: str) -> UnfoldedGame | MergedGame:
    """The explicit tree, or merged histories against an oblivious adversary."""
    if is_oblivious(game):
        return MergedGame(game, budget, job, remedy)
    return UnfoldedGame(game, budget, job, remedy)


def solve_dynamic(game: DynamicGame, *, exact: bool, budget: Budget, remedy: str) -> Result:
    job = f"The {'exact ' * exact}LP for {game.rules.label}"
    whole = in_sequence_form(game, budget, job, remedy)
    solution = solve_form(whole.form, exact=exact, budget=budget, job=job, remedy=remedy)
    adversary, learner = map(whole.machine, (1, 2), solution.behaviours(whole.form))
    notes = (*([] if whole.exact else [FLOAT_NOTE]), *solution.notes)
    lower, upper = solution.lower.payoff, solution.upper.payoff
    result = proven(lower, upper, "lp", notes=notes, exact=whole.exact)
    return replace(result, _players=partial(bind, game, adversary, learner.with_guarantee(result.upper)))
