"""A repeated game as an explicit tree, with no two histories merged."""

import math
from collections.abc import Hashable
from operator import add
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import Rational
from minimaxcal.games.repeated import FLOAT_NOTE, RepeatedGame, Rules, State
from minimaxcal.trees.builder import TreeBuilder
from minimaxcal.trees.nodes import CHANCE, MAX_NODES, InformationSet
from minimaxcal.trees.tree import Tree

FLOAT_MEASURE = FLOAT_NOTE
_SMALLER = "Choose fewer rounds or fewer actions."
_SMALLER_OR_MORE = "Choose fewer rounds or fewer actions, or raise the limit."
_BYTES_PER_NODE = 350


class FinalPayments(dict[State, Rational]):
    """What the learner pays in each final state, computed once."""

    def __init__(self, game: RepeatedGame) -> None:
        self._game = game
        self.exact = True

    def __missing__(self, state: State) -> Rational:
        total = self._game.rules.total(state)
        self.exact &= not isinstance(total, float)
        self[state] = mpq(total) / self._game.horizon
        return self[state]


class _Seen(NamedTuple):
    """What a player has seen of the past rounds: numbered as in a heap, and in words."""

    number: int = 0
    text: str = ""

    def then(self, branch: int, branches: int, text: str) -> "_Seen":
        return _Seen(self.number * branches + 1 + branch, f"{self.text} {text}")


def build_tree(game: RepeatedGame, budget: Budget) -> Tree:
    job = f"The tree of {game.rules.label}"
    nodes = count_nodes(game)
    if nodes > MAX_NODES:
        raise TooLargeError(
            f"{job} has {count_text(nodes)} nodes, and the limit is {MAX_NODES:,}. {_SMALLER}"
        )
    budget.require(job, _SMALLER_OR_MORE, memory=tree_bytes(game))
    rules, picks = game.rules, picks_contexts(game.rules)
    contexts, forecasts, outcomes = action_names(rules)
    steps = step_table(rules)
    builder = TreeBuilder(budget, job, _SMALLER_OR_MORE)
    payments = FinalPayments(game)
    known: list[dict[Hashable, InformationSet]] = [{}, {}, {}]

    def move(player: int, seen: _Seen, c: int | None, actions: tuple[str, ...]) -> None:
        sets, key = known[player], (seen.number, c)
        if key not in sets:
            label = set_label(seen.text, "" if c is None else contexts[c])
            chances = rules.chances if player == CHANCE else None
            sets[key] = InformationSet(player, len(sets) + 1, label, actions, chances or ())
        builder.add_move(sets[key])

    # Rounds left, the state, what each player has seen, and this round's context and outcome once chosen.
    pending: list[tuple[int, State, _Seen, _Seen, int | None, int | None]]
    pending = [(game.horizon, rules.start, _Seen(), _Seen(), None, None)]
    with progress.task("Building the tree", None):
        while pending:
            left, state, past, history, c, y = pending.pop()
            if c is None and rules.contexts:
                move(*((1, past) if picks else (CHANCE, history)), None, contexts)
                pending += [(left, state, past, history, c, None) for c in reversed(range(len(contexts)))]
                continue
            c = c or 0
            if y is None:
                move(1, past, c, outcomes)
                pending += [(left, state, past, history, c, y) for y in reversed(range(len(outcomes)))]
                continue
            move(2, history, c, forecasts)
            following = [tuple(map(add, state, row[y])) for row in steps[c]]
            if left == 1:
                for final in following:
                    builder.add_leaf(payments[final], 0)
                continue
            shown, pairs = c * len(outcomes) + y, len(contexts) * len(outcomes)
            context = f"{contexts[c]}:" if rules.contexts else ""
            blind = past.then(shown, pairs, f"{context}{y}") if game.adversary == "oblivious" else None
            for x in reversed(range(len(forecasts))):
                seen = history.then(x * pairs + shown, len(forecasts) * pairs, f"{context}{forecasts[x]}:{y}")
                pending.append((left - 1, following[x], blind or seen, seen, None, None))
    if not payments.exact:
        builder.mark_inexact(FLOAT_NOTE)
    return Tree(_title(game), ("Adversary", "Forecaster" if rules.grid else "Learner"), "", builder.build())


def action_names(rules: Rules) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Those of the contexts, the learner and the adversary. A game without contexts has one, with no name."""
    return (
        tuple(map(str, rules.contexts)) or ("",),
        tuple(str(rules.action(x)) for x in range(rules.shape[0])),
        tuple(map(str, range(rules.shape[1]))),
    )


def set_label(seen: str, context: str) -> str:
    return f"{seen} {context}".strip() or "start"


def step_table(rules: Rules) -> list[list[list[State]]]:
    """Each step, by context, the learner's action and the adversary's."""
    actions, outcomes = map(range, rules.shape)
    return [[[rules.step(x, y, c) for y in outcomes] for x in actions] for c in range(count_contexts(rules))]


def count_contexts(rules: Rules) -> int:
    return len(rules.contexts) or 1


def picks_contexts(rules: Rules) -> bool:
    """Whether the adversary moves twice in a round."""
    return bool(rules.contexts) and rules.chances is None


def count_histories(branching: int, rounds: int) -> float:
    """1 + b + ... + b^(rounds - 1): a whole number, or infinity past the range of floats."""
    if rounds > 1000 / max(math.log2(branching), 1e-290):
        return math.inf
    return rounds if branching == 1 else (branching**rounds - 1) // (branching - 1)


def count_nodes(game: RepeatedGame) -> float:
    (learner, adversary), contexts = game.rules.shape, count_contexts(game.rules)
    below_history = len(game.rules.contexts) + contexts * adversary * (1.0 + learner)
    return 1 + count_histories(contexts * learner * adversary, game.horizon) * below_history


def tree_bytes(game: RepeatedGame) -> float:
    """The nodes, the labels (which are whole histories), and at most one final state for each leaf."""
    nodes = count_nodes(game)
    if nodes > MAX_NODES:
        return nodes * _BYTES_PER_NODE
    contexts, forecasts, _ = action_names(game.rules)
    moves = len(contexts) * math.prod(game.rules.shape)
    label = game.horizon * (max(map(len, contexts)) + len(forecasts[-1]) + 4)
    finals = math.comb(game.horizon + moves - 1, game.horizon) + moves
    labels = 4 * label * len(contexts) * count_histories(moves, game.horizon)
    return nodes * _BYTES_PER_NODE + labels + finals * 10 * len(game.rules.start)


def _title(game: RepeatedGame) -> str:
    kind = "Calibration" if game.rules.grid else "Vector"
    return f"{kind} game, {game.rules.label}, {game.rules.measure.name} measure, {game.adversary} adversary"
