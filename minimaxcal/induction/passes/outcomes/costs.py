"""What a walk needs, estimated without numba and the same on every machine. Seconds are on two cores."""

import random
from collections.abc import Iterator

import numpy as np

from minimaxcal.core.arrays import distinct_rows
from minimaxcal.core.budget import Cost, check_budget
from minimaxcal.games.repeated import RepeatedGame, Rules
from minimaxcal.induction.states.census import states_in_round
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.players.array_forms import ArrayForm, Numbered, array_form
from minimaxcal.players.machine import Machine

# No walk of a longer game would end within a month.
LONGEST_WALK = 45

_PROBED_SUMMARIES = 8192
# Some sequences may share a summary. Summaries still count as doubling if each round multiplies them by this.
_LEAST_DOUBLING_FACTOR = 1.4
_SAMPLED_SEQUENCES = 8
# A sample stops counting at a shape of this size, and takes later ones to go on doubling.
_MOST_SAMPLED_CELLS = 20_000
# What a user's functions are taken to need for one node. The walk times itself, and gives up if it must.
_GUESSED_NODE_SECONDS = 1e-7
# Valuing one move of one of a node's cells.
_MOVE_SECONDS = 6e-10
# Entering one of a cell's moves in its tables.
_NEW_MOVE_SECONDS = 3e-7
_CELL_BYTES = 40
_ACTION_BYTES = 48
# One of a machine's summaries, where they are all kept.
_SUMMARY_BYTES = 300
# What the levels of a walk hold on two threads.
_WALK_BYTES = 2e8


def summaries_double(machine: Machine, rules: Rules) -> bool:
    """As the machine declares or else, if it ignores its draws, as its first rounds show."""
    if machine.remembers_outcomes or machine.sees_learner:
        return machine.remembers_outcomes
    form, outcomes = array_form(machine, rules.shape, len(rules.contexts)), rules.shape[1]
    rows, sizes = np.array([form.row(machine.start)], dtype=np.int64), [1, 1, 1]
    for _ in range(min(rules.horizon, LONGEST_WALK) - 1):
        if len(rows) * outcomes > _PROBED_SUMMARIES:
            break
        ys = np.arange(outcomes).repeat(len(rows))
        rows = distinct_rows(form.advance(np.tile(rows, (outcomes, 1)), 0, 0 * ys, ys))[0]
        sizes.append(len(rows))
    return sizes[-1] >= _LEAST_DOUBLING_FACTOR**2 * sizes[-3]


def mirrored_form(rules: Rules, machine: Machine, form: ArrayForm) -> ArrayForm | None:
    """The form that checks the mirror, if flipping every outcome seems to change nothing."""
    if not (checking := form.mirrored()) or not rules.measure.mirror_symmetric or rules.horizon == 1:
        return None
    first = list(machine.mix(machine.start))
    return checking if first == first[::-1] else None


def splits_by_forecast(rules: Rules) -> bool:
    """Whether the expected payment on a sequence is a sum over the forecasts."""
    return rules.grid is not None and rules.measure.settles_signs and not rules.measure.counts


def cost_of_walk(game: RepeatedGame, machine: Machine) -> Cost:
    """It is reliable only if the machine `is_predictable`. Otherwise it is about the least to expect."""
    rules, actions, t = game.rules, game.rules.shape[0], np.arange(game.horizon)
    form, simplifier = array_form(machine, rules.shape, 0), Simplifier(rules)
    nodes = 2.0 ** (t - bool(mirrored_form(rules, machine, form)))
    census = np.array([states_in_round(game, played) for played in range(game.horizon)], dtype=float)
    if game.adversary == "adaptive":
        rng = random.Random(0)
        samples = [list(_sample(simplifier, machine, rng)) for _ in range(_SAMPLED_SEQUENCES)]
        sizes, moves = np.mean(samples, axis=0).T
        cells = np.minimum(census, nodes * sizes)
    elif splits_by_forecast(rules):
        # A bias is one of about this many after t rounds, and is clamped as the rounds run out.
        scale = min(rules.scale, rules.horizon**2)
        cells = actions * np.minimum((t + 1) * (t + 2) / 2, (rules.horizon - t) * scale + 1)
        moves = 2 * cells
    else:
        cells, moves = census, actions * census
    node_seconds = form.seconds if machine.is_predictable else _GUESSED_NODE_SECONDS
    seconds = nodes @ (node_seconds + moves * _MOVE_SECONDS) + cells.sum() * actions * _NEW_MOVE_SECONDS
    seconds += 0 if simplifier.pays_all else 2 * cells[-1] * FloatMeasure(rules).seconds
    memory = cells.sum() * (_CELL_BYTES + actions * _ACTION_BYTES)
    memory += min(_WALK_BYTES, 32 * nodes @ (moves + 12))
    memory += nodes.sum() * _SUMMARY_BYTES * (isinstance(form, Numbered) and machine.remembers_outcomes)
    return Cost(float(memory), float(seconds), is_reliable=machine.is_predictable)


def _sample(simplifier: Simplifier, machine: Machine, rng: random.Random) -> Iterator[tuple[float, float]]:
    """Along a random sequence of outcomes: each round's cells, and their moves."""
    summary, cells, growth = machine.start, np.zeros((simplifier.width, 1), simplifier.dtype), 1.0
    for left in reversed(range(simplifier.rules.horizon)):
        check_budget()
        played, y = [x for x, p in enumerate(machine.mix(summary)) if p], rng.getrandbits(1)
        yield growth * cells.shape[1], growth * cells.shape[1] * max(len(played), 2)
        if not left:
            return
        summary = machine.advance(summary, 0, y)
        if cells.shape[1] > _MOST_SAMPLED_CELLS:
            growth *= min(len(played), 2)
        else:
            moves, count = simplifier.numbers((x, y) for x in played), cells.shape[1]
            after = simplifier.sums(cells, np.tile(np.arange(count), len(moves)), moves.repeat(count))
            simplifier.simplify(after, left)
            rows = after.T if after.dtype == object else after.T.astype(np.int64)
            cells = distinct_rows(rows)[0].T.astype(simplifier.dtype)
