"""Every state that a forecaster reaches against its worst adversary, as a pandas frame."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minimaxcal.core import lazy_pandas as pd
from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.rationals import read_count
from minimaxcal.games.repeated import RepeatedGame, Rules, require_repeated
from minimaxcal.induction.states.census import states_in_round, total_states
from minimaxcal.players.sides import machine_of
from minimaxcal.result import SEARCH, Result
from minimaxcal.solvers.optimal_positions import Position, solve_fully
from minimaxcal.solvers.walk import Round, Walk
from minimaxcal.solvers.worst import worst_case

_REMEDY = "Lower N or T, or ask the strategies about single histories."
# On the low side, so that a job that would fit is not refused.
_SECONDS_PER_TURN = 2e-5
# With fewer turns than this in a round, their share of the game's states is no guide to later rounds.
_STEADY_TURNS = 5000

Floats = NDArray[np.float64]
Columns = dict[str, Any]


def policy_table(
    game: RepeatedGame,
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
    game : CalibrationGame or VectorGame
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
    game = require_repeated(game, "policy_table")
    kept, job = _read_rounds(rounds, game.horizon), f"The policy table for {game.rules.label}"
    with spending(max_memory, max_seconds) as budget:
        opening = None if forecaster is None else Position.opening(game)
        result = solve_fully(game) if forecaster is None else _proven_worst_case(game, forecaster, job)
        blocks = _tabulate(game, result, opening, kept, budget, job)
        budget.require(job, _REMEDY, memory=16 * sum(len(block) * len(block["reach"]) for block in blocks))
        return pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})


def _read_rounds(rounds: object, horizon: int) -> range | set[int]:
    if rounds is None:
        return range(1, horizon + 1)
    if isinstance(rounds, str) or not isinstance(rounds, Iterable):
        return range(1, read_count(rounds, "rounds") + 1)
    listed = {read_count(number, "A round") for number in rounds}
    if not listed or max(listed) > horizon:
        raise InputError(f"List at least one round, each from 1 to {horizon}; or give how many to keep.")
    return listed


def _proven_worst_case(game: RepeatedGame, forecaster: object, job: str) -> Result:
    result = worst_case(game, forecaster)
    if result.method == SEARCH:
        raise TooLargeError(f"{job} needs the forecaster's worst adversary, which is out of reach. Lower T.")
    return result


class _Rows:
    """One round's rows, each a position in a context, and the edges that leave them."""

    def __init__(self, now: Round) -> None:
        turn_of = np.array([branch.turn for branch in now.branches])[now.branch_of]
        opens_row = (np.diff(now.parents, prepend=-1) != 0) | (np.diff(turn_of, prepend=-1) != 0)
        self.positions, self.turn_of = now.parents[opens_row], turn_of[opens_row]
        self.context_chances = np.array([turn.chance for turn in now.turns], dtype=float)[self.turn_of]
        self.order = np.lexsort(now.states[self.positions].T[::-1])
        self._row_of, self._children = np.cumsum(opens_row) - 1, now.children
        given_context = [branch.chance / now.turns[branch.turn].chance for branch in now.branches]
        self._chances = np.array(given_context, dtype=float)[now.branch_of]

    def expected(self, following: Floats) -> Floats:
        """For each row, the mean of a figure that each of the next round's positions has."""
        return np.bincount(self._row_of, self._chances * following[self._children]).astype(float)


class _Optimum:
    """Follows a walk, and knows for each of its positions the optimal play there and a history."""

    def __init__(self, rules: Rules, opening: Position, check: Callable[[], None]) -> None:
        self._rules, self._check = rules, check
        self._positions, self._histories = [opening], [rules.history([])]

    def follow(self, now: Round, rows: _Rows) -> Columns:
        """The round's columns that compare it with optimal play."""
        positions, histories = self._positions, self._histories
        self._positions, self._histories, following = [], [], []
        for parent, move in now.edges(now.arrivals):
            self._check()
            self._positions.append(positions[parent].after(move))
            self._histories.append(histories[parent] + self._rules.history([move]))
            following.append(self._positions[-1].value)
        mixes, optimum = np.empty((len(rows.positions), self._rules.shape[0])), np.empty(len(rows.positions))
        for row, (position, turn) in enumerate(zip(rows.positions, rows.turn_of, strict=True)):
            self._check()
            context = now.turns[turn].context
            mixes[row] = positions[position].forecaster_mix(*context)
            optimum[row] = positions[position].value_in(*context)
        return _mix_columns(self._rules, "optimal", mixes) | {
            "optimum": optimum,
            "gives_away": rows.expected(np.array(following)) - optimum,
            "history": np.fromiter(histories, dtype=object)[rows.positions],
        }


def _tabulate(
    game: RepeatedGame,
    result: Result,
    opening: Position | None,
    kept: Container[int],
    budget: Budget,
    job: str,
) -> list[Columns]:
    """The columns of each round that is kept. With an `opening`, play is compared with the optimum."""
    rules, check = game.rules, partial(budget.check, job, _REMEDY)
    walk = Walk(rules, machine_of(result.forecaster), machine_of(result.adversary), job, _REMEDY)
    optimum = opening and _Optimum(rules, opening, check)
    reach: Floats = np.ones(1)
    played: list[tuple[_Rows, Columns]] = []
    for number, now in enumerate(walk, 1):
        if not optimum and len(now.turns) >= _STEADY_TURNS and 2 * number < game.horizon:
            # The share of states that are reached is taken to hold for the game's second half.
            to_come = min(len(now.turns) / states_in_round(game, number - 1), 1) * total_states(game) / 2
            budget.require(job, _REMEDY, seconds=to_come * _SECONDS_PER_TURN)
        rows = _Rows(now)
        compared = optimum.follow(now, rows) if optimum else {}
        played.append((rows, _columns(rules, number, now, rows, reach) | compared if number in kept else {}))
        reach = now.spread(reach, float)

    values = np.array([rules.payment(rules.final(state)[0]) for state in walk.reached()], dtype=float)
    blocks = []
    while played:
        check()
        rows, columns = played.pop()
        by_row = rows.expected(values)
        values = np.bincount(rows.positions, rows.context_chances * by_row).astype(float)
        if columns:
            blocks.append(
                {name: column[rows.order] for name, column in (columns | {"value": by_row}).items()}
            )
    return blocks[::-1]


def _columns(rules: Rules, number: int, now: Round, rows: _Rows, reach: Floats) -> Columns:
    """Where each row is and how both sides play there. `value` only has its place kept."""
    columns: Columns = {"round": np.full(len(rows.positions), number)}
    if rules.contexts:
        names = np.fromiter((rules.contexts[turn.context[0]] for turn in now.turns), dtype=object)
        columns["context"] = names[rows.turn_of]
    biases, counts = np.vsplit(now.states[rows.positions].T, [rules.dimension])
    coordinates = rules.coordinate_names
    columns |= {
        f"G({name})": (bias / rules.scale).astype(float)
        for name, bias in zip(coordinates, biases, strict=True)
    }
    columns |= {f"n({name})": count.astype(int) for name, count in zip(coordinates, counts, strict=False)}
    columns |= {"reach": reach[rows.positions] * rows.context_chances, "value": None}
    columns |= _mix_columns(
        rules, "P", np.array([turn.rows for turn in now.turns], dtype=float)[rows.turn_of]
    )
    replies = np.array([turn.columns for turn in now.turns], dtype=float)[rows.turn_of].T
    return columns | ({"rain": replies[1]} if rules.grid else {f"Q({y})": q for y, q in enumerate(replies)})


def _mix_columns(rules: Rules, letter: str, mixes: Floats) -> Columns:
    return {f"{letter}({rules.action(x)})": column for x, column in enumerate(mixes.T)}
