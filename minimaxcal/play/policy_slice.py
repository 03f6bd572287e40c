"""A slice of the optimal policy: the forecaster's mix over two biases."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import Mix
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.one_round.backups import MINIMAX
from minimaxcal.induction.passes.exact.backward import Induction
from minimaxcal.induction.passes.exact.guard import Guard, position_cost
from minimaxcal.induction.states.census import total_states
from minimaxcal.induction.states.simplifying import Simplified, Simplifier
from minimaxcal.players.positions import Positions
from minimaxcal.solvers.solved_states import require_adaptive

# A slice of the policy shows biases up to this size.
_LARGEST_BIAS = 2
_MOST_STEPS_EACH_WAY = 16


class PolicySlice(NamedTuple):
    """`mixes[i][j]` is optimal when the first forecast's bias is `across[j]` and the second's `up[i]`."""

    across: list[Fraction]
    up: list[Fraction]
    mixes: list[list[Mix]]


def policy_slice(
    game: CalibrationGame,
    rounds_left: int,
    pair: Sequence[int],
    others: Mapping[int, Fraction],
    budget: Budget,
) -> PolicySlice:
    """The optimal forecaster over the biases of two forecasts. The rest are as in `others`, or 0."""
    require_adaptive(game)
    if game.rules.measure.counts:
        raise InputError(
            "Under this measure the policy depends on the counts as well as the biases, so it is no "
            "picture of two biases. Use a measure of the biases alone, such as ece, or policy_table."
        )
    job = f"The policy with {rounds_left} rounds left, for N = {len(game.grid)},"
    remedy = "Lower rounds_left."
    rest = replace(game, horizon=rounds_left)
    memory, seconds = (total_states(rest) * each for each in position_cost(rest, 2 * len(game.grid)))
    budget.require(job, remedy, memory=memory, seconds=seconds)
    # The exact pass values any state that it is asked for, whether or not a history leads there.
    positions = Positions(Simplified(Simplifier(rest.rules, any_state=True)), None, None)
    induction = Induction(rest, MINIMAX, positions, Guard(rest, budget))
    across, up = (_scaled_biases(game, x) for x in pair)
    mixes: list[list[Mix]] = []
    state = [int(others.get(x, 0) * game.rules.scale) for x in range(len(game.grid))]
    with progress.task("Valuing positions", len(up)) as advance:
        for state[pair[1]] in up:
            mixes.append([])
            for state[pair[0]] in across:
                budget.check(job, remedy)
                mixes[-1].append(induction.play(0, (tuple(state), None, None), ()).rows)
            advance(1)
    unit = Fraction(1, game.rules.scale)
    return PolicySlice([bias * unit for bias in across], [bias * unit for bias in up], mixes)


def _scaled_biases(game: CalibrationGame, x: int) -> range:
    reach = _LARGEST_BIAS * game.rules.scale
    stride = -(-reach // _MOST_STEPS_EACH_WAY)
    edge = reach // stride * stride
    # A forecast of 0 is never too high, and one of 1 never too low.
    return range(-edge if game.grid[x] > 0 else 0, (edge if game.grid[x] < 1 else 0) + 1, stride)
