"""A value's certificate: both strategies in each state, from which the checker proves the bounds again.

The checker merges fewer states than the solvers do, so the strategies are worked out on its states.
"""

from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

from minimaxcal import checker
from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.matrix_game import solve_matrix
from minimaxcal.core.memory import collecting_rarely
from minimaxcal.core.mixes import Mix, pure_mix
from minimaxcal.core.progress import watched_task
from minimaxcal.core.quantities import count_text
from minimaxcal.evidence import certificate_files as files
from minimaxcal.evidence.certificate_files import BITS, REMEDY, Fields, Layers
from minimaxcal.evidence.certified_games import game_fields, named_game
from minimaxcal.evidence.markov_certificates import markov_fields, table_game
from minimaxcal.files.writing import PathLike
from minimaxcal.games.markov import MarkovGame
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.states.census import census, states_in_round
from minimaxcal.players.machine import Machine
from minimaxcal.players.sides import bind
from minimaxcal.result import Result, proven

# For each round, its rows: a state, and then both players' weights in each context.
Rounds = list[list[list[list[int]]]]
_Matrix = tuple[tuple[int, ...], ...]

_REMEMBERED_MATRICES = 2**16


def require_few_states(game: RepeatedGame, rules: checker.VectorSums, remedy: str = REMEDY) -> None:
    """Refuse a game whose census is past a file's limits."""
    counts, last_rows = census(game.rules), states_in_round(game, game.horizon - 1)
    rows, start = max(counts.total - counts.last, last_rows), rules.start
    size = rows * files.row_bytes(rules.shapes(start), len(start) * (2 + len(str(rules.scale))))
    work = (rows - last_rows) * rules.work(start, 1) + last_rows * rules.work(start, 0)
    job = f"A certificate for {game.rules.label}, with about {count_text(rows)} states,"
    files.require_checkable(job, size, work, remedy)


@collecting_rarely()
def certify_value(game: Any, result: Result | None, path: PathLike, overwrite: bool) -> Result:
    fields, layers = markov_fields(game) if isinstance(game, MarkovGame) else (game_fields(game), None)
    rules = files.checked_game(fields)
    data = fields | {"bits": BITS, "rounds": _solved(rules, layers or _listed(rules))}
    with watched_task("Proving the bounds", rules.horizon) as tick:
        bounds, replies = checker.prove(rules, data, tick)
    files.require_value(result, *bounds)
    files.write_fields(files.claiming(data, *bounds), path, overwrite)
    return proven_value(rules, data, bounds, replies)


def _listed(rules: checker.VectorSums) -> Layers:
    layers, size, work = [[rules.start]], 0, 0
    moves = list(product(*map(range, rules.shape), range(len(rules.steps))))
    with watched_task("Listing the states", rules.horizon) as tick:
        for left in reversed(range(rules.horizon)):
            layer, reached = layers[-1], set()
            size += len(layer) * files.row_bytes(rules.shapes(layer[0]), 2 * len(layer[0]))
            work += len(layer) * rules.work(layer[0], left)
            files.require_checkable("The certificate", size, work)
            if left:
                for state in layer:
                    check_budget("Listing the states")
                    reached.update([rules.play(state, x, y, left, context)[0] for x, y, context in moves])
                layers.append(sorted(reached))
            tick()
    return layers


def _solved(rules: checker.CheckedGame, layers: Layers) -> Rounds:
    """It uses up the `layers`."""
    rounds: Rounds = []
    later: dict[checker.State, checker.Range] = {}
    play, entry = lru_cache(_REMEMBERED_MATRICES)(_played), rules.entry

    def worth(state: checker.State) -> checker.Range:
        return later.get(state) or rules.ending(state)

    with watched_task("Finding the strategies", rules.horizon) as tick:
        for left in range(rules.horizon):
            now, rows = later if rules.timeless else {}, []
            for state in layers.pop():
                check_budget("Finding the strategies")
                row, values, shapes = [list(state)], [], rules.shapes(state)
                for c, (height, width) in enumerate(zip(shapes[::2], shapes[1::2], strict=True)):
                    matrix = [
                        [entry(state, x, y, c, left, worth)[0] for y in range(width)] for x in range(height)
                    ]
                    # Many states' matrices differ by a constant, which changes no strategy.
                    corner = matrix[0][0]
                    value, *mixes = play(tuple([tuple([own - corner for own in line]) for line in matrix]))
                    values.append((corner + value,) * 2)
                    row += mixes
                now[state] = checker.mean(rules.chances, values) if rules.chances else max(values)
                rows.append(row)
            later = now
            rounds.append(rows)
            tick()
    return rounds[::-1]


def _played(matrix: _Matrix) -> tuple[int, list[int], list[int]]:
    value, rows, columns = solve_matrix(matrix)
    return int(value.numerator // value.denominator), files.dyadic(rows), files.dyadic(columns)


class _Listed(Machine):
    """One player's weights. Its state is the rounds played, the checker's state, and the context."""

    def __init__(self, rules: Any, data: Fields, replies: checker.Replies, side: int) -> None:
        self.start = 0, rules.start, 0
        self._rules, self._whole, self._replies = rules, 1 << data["bits"], replies
        self._weights = [{tuple(row[0]): row[1 + side :: 2] for row in rows} for rows in data["rounds"]]

    def mix(self, state: Any) -> Mix:
        played, listed, context = state
        return [Fraction(weight, self._whole) for weight in self._weights[played][listed][context]]

    def context_mix(self, state: Any) -> Mix:
        return pure_mix(self._replies[state[0]].get(state[1], 0), len(self._rules.steps))

    def shown(self, state: Any, context: Any) -> Hashable:
        return *state[:2], context

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        played, listed, context = state
        return played + 1, self._rules.play(listed, x, y, self._rules.horizon - played - 1, context)[0], 0


class _ListedByLabel(_Listed):
    """The same in a Markov game, which shows it each round's state."""

    def __init__(self, rules: Any, data: Fields, replies: checker.Replies, side: int) -> None:
        super().__init__(rules, data, replies, side)
        self._numbers = {row[0]: (number,) for number, row in enumerate(data["states"])}

    def shown(self, state: Any, context: Any) -> Hashable:
        played = 0 if self._rules.timeless else state[0]
        if (listed := self._numbers.get(context)) not in self._weights[played]:
            raise InputError(
                f"No play of the file's table is in the state {context!r} after {state[0]} rounds."
            )
        return played, listed, 0

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return self.after_rounds(state[0] + 1)

    def after_rounds(self, t: int) -> Hashable:
        return t, None, 0


def proven_value(
    rules: checker.CheckedGame, data: Fields, bounds: checker.Bounds, replies: checker.Replies
) -> Result:
    def players() -> tuple[Any, Any]:
        kind, game = (_ListedByLabel, table_game) if "states" in data else (_Listed, named_game)
        forecaster, adversary = (kind(rules, data, replies, side) for side in (0, 1))
        return bind(game(data), adversary, forecaster.with_guarantee(bounds[1]), "certified")

    notes = [f"The proof is about {rules}."] if "game" in data else []
    return proven(*bounds, "certificate", players=players, notes=notes)
