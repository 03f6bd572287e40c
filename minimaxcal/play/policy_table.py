"""Every state that a forecaster reaches against its worst adversary, as a pandas frame."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.arrays import Floats
from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.rationals import read_count
from minimaxcal.games.repeated import RepeatedGame, require_listed_actions
from minimaxcal.games.transition import ENDED, DynamicGame, Transition, require_dynamic
from minimaxcal.induction.states.census import states_in_round, total_states
from minimaxcal.players.positions import Turn
from minimaxcal.players.sides import machine_of
from minimaxcal.result import SEARCH, Result
from minimaxcal.solvers.solved_states import SolvedState, solve_fully
from minimaxcal.solvers.walk import Walk, WalkedRound
from minimaxcal.solvers.worst import worst_case

_REMEDY = "Lower N or T, or ask the strategies about single histories."
# On the low side, so that a job that would fit is not refused.
_SECONDS_PER_TURN = 2e-5
# With fewer turns than this in a round, their share of the game's states is no guide to later rounds.
_TREND_TURNS = 5000

Columns = dict[str, Any]


def policy_table(
    game: DynamicGame,
    rounds: int | Iterable[int] | None = None,
    *,
    forecaster: object = None,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> "pd.DataFrame":
    """The states that a forecaster reaches against its worst adversary, and how both play there.

    Where several mixes or adversaries are equally good, the table follows those of `solve` and `worst_case`.
    The figures are floats, and are not proven bounds.

    Parameters
    ----------
    game : CalibrationGame, VectorGame or MarkovGame
        With an adaptive adversary.
    rounds : int or iterable of int, optional
        Keep this many rounds from the start, or the rounds listed. The whole game is played out either way.
    forecaster : function of the history, StateMachine or name, optional
        Follow this one in place of the optimal one, and show where it loses.
    max_memory, max_seconds
        As for `solve`.

    Returns
    -------
    pandas.DataFrame
        A row for each state before a `round`, which counts from 1, and for each `context` if there are any.
        ``G(d)`` is the bias of forecast `d`, and ``n(d)`` its count if the measure reads counts. `reach` is
        the row's probability and `value` the expected final error from it. ``P(d)`` is the forecaster's
        probability of `d`, and `rain` the adversary's of outcome 1. A vector game has ``G(i)`` for each
        coordinate, ``P(x)`` for the learner's actions and ``Q(y)`` for the adversary's.

        A Markov game has its `state`, and ``P(x)`` and ``Q(y)`` for every move, with NaN where there is no
        such move. Its `value` and `optimum` are what is still to be paid.

        With a `forecaster`, there is a row for each of its own states too, and more columns. ``optimal(d)``
        is an optimal mix, and `optimum` the expected final error if both sides play optimally from here.
        `gives_away` is the expected rise in `optimum` over this round. Weighted by `reach`, it sums to the
        worst case less the game's value. `history` is one history that leads to the row.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
    >>> print(mc.policy_table(game, rounds=1).round(4))
       round  G(1/4)  G(3/4)  reach   value  P(1/4)  P(3/4)  rain
    0      1     0.0     0.0    1.0  0.4167     0.5     0.5   0.5
    >>> table = mc.policy_table(game, forecaster="foster")
    >>> print(f"{table.reach @ table.gives_away:.4f}")  # its worst case is 3/4
    0.3333
    """
    game = require_listed_actions(require_dynamic(game, "policy_table"), "policy_table")
    job = f"The policy table for {game.rules.label}"
    with spending(max_memory, max_seconds) as budget:
        kept = _read_rounds(rounds, game.rules.horizon)
        opening = None if forecaster is None else SolvedState.opening(game)
        result = solve_fully(game) if forecaster is None else _proven_worst_case(game, forecaster, job)
        blocks = _tabulate(game, result, opening, kept, budget, job)
        budget.require(job, _REMEDY, memory=16 * sum(len(block) * len(block["reach"]) for block in blocks))
        return pd.DataFrame(_joined(blocks))


def _joined(blocks: list[Columns]) -> Columns:
    """Columns of one letter stand together. One that a round lacks, for want of such a move, is NaN there."""
    by_letter = defaultdict[str, list[str]](list)
    for name in dict.fromkeys(chain.from_iterable(blocks)):
        by_letter[name.partition("(")[0]].append(name)
    return {
        name: np.concatenate([block[name] if name in block else np.nan * block["reach"] for block in blocks])
        for name in chain.from_iterable(by_letter.values())
    }


def _read_rounds(rounds: object, horizon: int) -> range | set[int]:
    if rounds is None:
        return range(1, horizon + 1)
    if isinstance(rounds, str) or not isinstance(rounds, Iterable):
        return range(1, read_count(rounds, "rounds") + 1)
    listed = {read_count(number, "A round") for number in rounds}
    if not listed or max(listed) > horizon:
        raise InputError(f"List at least one round, each from 1 to {horizon}; or give how many to keep.")
    return listed


def _proven_worst_case(game: DynamicGame, forecaster: object, job: str) -> Result:
    result = worst_case(game, forecaster)
    if result.method == SEARCH:
        raise TooLargeError(f"{job} needs the forecaster's worst adversary, which is out of reach. Lower T.")
    return result


class _Rows:
    """One round's rows, each a position in a context, and the edges that leave them."""

    def __init__(self, now: WalkedRound, discount: float) -> None:
        turn_of = np.array([branch.turn for branch in now.branches])[now.branch_of]
        opens_row = (np.diff(now.parents, prepend=-1) != 0) | (np.diff(turn_of, prepend=-1) != 0)
        self.positions, self.turn_of = now.parents[opens_row], turn_of[opens_row]
        self.context_chances = np.array([turn.chance for turn in now.turns], dtype=float)[self.turn_of]
        self.order = np.lexsort([self.positions, *now.states[self.positions].T[::-1]])
        self._row_of, self._children = np.cumsum(opens_row) - 1, now.children
        given_context = [branch.chance / now.turns[branch.turn].chance for branch in now.branches]
        self._chances = np.array(given_context, dtype=float)[now.branch_of]
        self._paid = np.array([branch.paid for branch in now.branches], dtype=float)[now.branch_of]
        self._discount = discount

    def expected(self, following: Floats) -> Floats:
        """For each row, the mean of what is paid in this round and of the next position's value."""
        entries = self._paid + self._discount * following[self._children]
        return np.bincount(self._row_of, self._chances * entries).astype(float)


class _Optimum:
    """Follows a walk, and knows for each of its positions the optimal play there and a history."""

    def __init__(self, rules: Transition, opening: SolvedState, check: Callable[[], None]) -> None:
        self._rules, self._check = rules, check
        self._positions, self._histories = [opening], [rules.history([])]

    def follow(self, now: WalkedRound, rows: _Rows, reached: list[Any]) -> Columns:
        """The round's columns that compare it with optimal play. It leads to the states `reached`."""
        positions, histories = self._positions, self._histories
        self._positions, self._histories, following = [], [], []
        for (parent, move), state in zip(now.edges(now.arrivals), reached, strict=True):
            self._check()
            self._positions.append(positions[parent].reaching(state, move))
            self._histories.append(histories[parent] + self._rules.history([move]))
            following.append(self._positions[-1].value)
        mixes, optimum = [], np.empty(len(rows.positions))
        turns = [now.turns[turn] for turn in rows.turn_of]
        for row, (position, turn) in enumerate(zip(rows.positions, turns, strict=True)):
            self._check()
            mixes.append(positions[position].forecaster_mix(*turn.context))
            optimum[row] = positions[position].value_in(*turn.context)
        weight = float(self._rules.discount) ** positions[0].played
        return _mix_columns(self._rules, "optimal", 0, turns, mixes) | {
            "optimum": optimum,
            "gives_away": weight * (rows.expected(np.array(following)) - optimum),
            "history": np.fromiter(histories, dtype=object)[rows.positions],
        }


def _tabulate(
    game: DynamicGame,
    result: Result,
    opening: SolvedState | None,
    kept: Container[int],
    budget: Budget,
    job: str,
) -> list[Columns]:
    """The columns of each round that is kept. With an `opening`, play is compared with the optimum."""
    rules, check = game.rules, partial(budget.check, job, _REMEDY)
    walk = Walk(rules, machine_of(result.forecaster), machine_of(result.adversary), job, _REMEDY)
    optimum = opening and _Optimum(rules, opening, check)
    reach: Floats = np.ones(1)
    # Each round's rows and columns, and what is paid in each position before it where the game has ended.
    played: list[tuple[_Rows, Columns, Floats | float]] = []
    ended: Floats | float = 0
    for number, now in enumerate(walk, 1):
        if (
            isinstance(game, RepeatedGame)
            and not optimum
            and len(now.turns) >= _TREND_TURNS
            and 2 * number < game.horizon
        ):
            # The share of states that are reached is taken to hold for the game's second half.
            to_come = min(len(now.turns) / states_in_round(game, number - 1), 1) * total_states(game) / 2
            budget.require(job, _REMEDY, seconds=to_come * _SECONDS_PER_TURN)
        rows = _Rows(now, float(rules.discount))
        compared = optimum.follow(now, rows, walk.reached()) if optimum else {}
        played.append(
            (rows, _columns(rules, number, now, rows, reach) | compared if number in kept else {}, ended)
        )
        reach = now.spread(reach, float)
        if rules.shows_state and number < rules.horizon:
            finals = [
                rules.final(state)[0] if rules.shape_at(state) == ENDED else 0 for state in walk.reached()
            ]
            ended = np.array(finals, dtype=float)

    values = np.array([rules.payment(rules.final(state)[0]) for state in walk.reached()], dtype=float)
    blocks = []
    while played:
        check()
        rows, columns, ended = played.pop()
        by_row = rows.expected(values)
        values = ended + np.bincount(rows.positions, rows.context_chances * by_row, np.size(ended))
        if columns:
            blocks.append(
                {name: column[rows.order] for name, column in (columns | {"value": by_row}).items()}
            )
    return blocks[::-1]


def _columns(rules: Transition, number: int, now: WalkedRound, rows: _Rows, reach: Floats) -> Columns:
    """Where each row is and how both sides play there. `value` only has its place kept."""
    by_turn: Columns = {}
    if rules.shows_state:
        by_turn["state"] = np.fromiter((turn.context[0] for turn in now.turns), dtype=object)
    if rules.contexts:
        by_turn["context"] = np.fromiter(
            (rules.contexts[turn.context[0]] for turn in now.turns), dtype=object
        )
    mixes = _mix_columns(rules, "P", 0, now.turns, [turn.rows for turn in now.turns])
    replies = _mix_columns(rules, "Q", 1, now.turns, [turn.columns for turn in now.turns])
    columns = {"round": np.full(len(rows.positions), number)} | _by_row(by_turn, rows)
    if sums := rules.running_sum:
        biases, counts = np.vsplit(now.states[rows.positions].T, [sums.dimension])
        names = sums.coordinate_names
        columns |= {
            f"G({name})": (bias / sums.scale).astype(float) for name, bias in zip(names, biases, strict=True)
        }
        columns |= {f"n({name})": count.astype(int) for name, count in zip(names, counts, strict=False)}
        replies = {"rain": replies["Q(1)"]} if sums.grid else replies
    return (
        columns
        | {"reach": reach[rows.positions] * rows.context_chances, "value": None}
        | _by_row(mixes | replies, rows)
    )


def _by_row(by_turn: Columns, rows: _Rows) -> Columns:
    return {name: column[rows.turn_of] for name, column in by_turn.items()}


def _mix_columns(rules: Transition, letter: str, side: int, turns: list[Turn], mixes: list[Mix]) -> Columns:
    """A column for each action of the learner (side 0) or the adversary, with an entry for each turn."""
    if not rules.shows_state:
        columns = zip(rules.actions_at(rules.start)[side], np.array(mixes, dtype=float).T, strict=True)
        return {f"{letter}({action})": column for action, column in columns}
    found = defaultdict[str, Floats](lambda: np.full(len(turns), np.nan))
    for place, (turn, mix) in enumerate(zip(turns, mixes, strict=True)):
        for action, probability in zip(rules.actions_at(turn.context[0])[side], mix, strict=True):
            found[f"{letter}({action})"][place] = probability
    return dict(found)
