"""A game of rounds as an explicit tree, with no two histories merged."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from gmpy2 import mpq

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget, check_budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import Rational, to_fraction
from minimaxcal.games.repeated import FLOAT_NOTE, Rules
from minimaxcal.games.transition import ENDED, DynamicGame, History, Transition
from minimaxcal.trees.builder import TreeBuilder
from minimaxcal.trees.feedback import Signals
from minimaxcal.trees.nodes import CHANCE, MAX_NODES, InformationSet, round_text, set_label
from minimaxcal.trees.tree import Tree

_SMALLER = "Choose fewer rounds or fewer actions."
_SMALLER_OR_MORE = "Choose fewer rounds or fewer actions, or raise the limit."
_BYTES_PER_NODE = 350


# What a player has seen: each past round's move, and this round's context if it is shown.
View = tuple[tuple[tuple[Any, ...], ...], tuple[Any, ...]]


class FinalPayments(dict[Any, Rational]):
    """What the learner pays in each final state, computed once."""

    def __init__(self, rules: Transition) -> None:
        self._rules, self.exact = rules, True

    def __missing__(self, state: Any) -> Rational:
        total, exact = self._rules.final(state)
        self.exact &= exact
        self[state] = self._rules.payment(mpq(total))
        return self[state]


class _Seen(NamedTuple):
    """What a player has seen of the past rounds: as indices, as users write moves, and in words."""

    moves: tuple[tuple[Any, ...], ...] = ()
    history: History = ()
    text: str = ""

    def then(self, move: tuple[Any, ...], played: tuple[Any, ...], text: str) -> "_Seen":
        return _Seen((*self.moves, move), (*self.history, played), f"{self.text} {text}")


class _Prefix(NamedTuple):
    """A line of play between rounds: the state, what was paid on the way, and what each player has seen."""

    state: Any
    paid: Rational = 0
    adversary: _Seen = _Seen()
    learner: _Seen = _Seen()
    # Chance sees all.
    chance: _Seen = _Seen()


class Unfolding:
    """Builds `tree`. `sets[player]` has the information set for each of that player's views."""

    def __init__(
        self, game: DynamicGame, budget: Budget, feedback: Callable[..., Hashable] | None = None
    ) -> None:
        job = f"The tree of {game.rules.label}"
        if (nodes := count_nodes(game)) > MAX_NODES:
            size = f"{count_text(nodes)} nodes{' or more' * (not game.rules.running_sum)}"
            raise TooLargeError(f"{job} has {size}, and the limit is {MAX_NODES:,}. {_SMALLER}")
        budget.require(job, _SMALLER_OR_MORE, memory=tree_bytes(game))
        self._rules, self._is_blind = game.rules, game.adversary == "oblivious"
        has_contexts = bool(game.rules.contexts) or game.rules.shows_state
        self._signals = None if feedback is None else Signals(feedback, has_contexts=has_contexts)
        self._builder, self._payments = TreeBuilder(budget, job, _SMALLER_OR_MORE), FinalPayments(game.rules)
        self.sets: list[dict[View, InformationSet]] = [{}, {}, {}]
        # Each generator adds one round's nodes in preorder, and yields a line wherever its subtree goes.
        rounds: list[Iterator[_Prefix]] = [iter([_Prefix(game.rules.start)])]
        with progress.task("Building the tree", None):
            while rounds:
                if (line := next(rounds[-1], None)) is None:
                    rounds.pop()
                elif self._goes_on(len(rounds) - 1, line.state, line.paid):
                    rounds.append(self._round(len(rounds) - 1, line))
        if not self._payments.exact:
            self._builder.mark_inexact(FLOAT_NOTE)
        has_grid = game.rules.running_sum and game.rules.running_sum.grid
        players = "Adversary", "Forecaster" if has_grid else "Learner"
        title = _title(game) + ", partial feedback" * (feedback is not None)
        self.tree = Tree(title, players, "", self._builder.build(), game.rules.divisor)

    def _goes_on(self, t: int, state: Any, paid: Rational) -> bool:
        """If play ends here, it adds the leaf."""
        rules = self._rules
        if t < rules.horizon and rules.shape_at(state) != ENDED:
            return True
        final = self._payments[state]
        self._builder.add_leaf(paid + rules.discount**t * final if paid or rules.discount != 1 else final, 0)
        return False

    def _round(self, t: int, line: _Prefix) -> Iterator[_Prefix]:
        rules, state = self._rules, line.state
        # For each context, as a move ends with it: how a round of a history starts with it.
        contexts = (
            {(state,): (state,)}
            if rules.shows_state
            else {(c,): (name,) for c, name in enumerate(rules.contexts)}
        )
        if rules.contexts:
            picker, seen = (CHANCE, line.chance) if rules.chances else (1, line.adversary)
            self._move(picker, seen, (), (), tuple(map(str, rules.contexts)), rules.chances or ())
        xs, ys = rules.actions_at(state)
        actions, outcomes = tuple(map(str, xs)), tuple(map(str, ys))
        for context, told in contexts.items() or [((), ())]:
            self._move(1, line.adversary, context, told, outcomes)
            shown = f"{told[0]}:" if told else ""
            for y, outcome in enumerate(outcomes):
                self._move(2, line.learner, context, told, actions)
                moves = [(x, y, *context) for x in range(len(actions))]
                successors = rules.successors(t, [state] * len(moves), moves)
                self._payments.exact &= successors.exact
                if t + 1 == rules.horizon and not (successors.lotteries or line.paid or any(successors.paid)):
                    for final in successors.states:
                        self._goes_on(t + 1, final, 0)
                    continue
                blind = self._is_blind and line.adversary.then(
                    (y, *context), (*told, None, ys[y]), f"{shown}{outcome}"
                )
                for x, (cost, lottery) in enumerate(successors.by_move()):
                    played = *told, xs[x], ys[y]
                    learnt = seen = line.chance.then(moves[x], played, f"{shown}{actions[x]}:{outcome}")
                    if self._signals is not None:
                        signal = self._signals[played]
                        text = shown + round_text((actions[x], signal))
                        learnt = line.learner.then((x, signal, *context), (*played[:-1], signal), text)
                    paid = line.paid + rules.payment(mpq(cost)) * rules.discount**t if cost else line.paid
                    if len(lottery) > 1:
                        chances, results = zip(
                            *((to_fraction(p), str(own)) for p, own in lottery), strict=True
                        )
                        self._move(CHANCE, seen, (), (), results, chances)
                    yield from (
                        _Prefix(following, paid, blind or seen, learnt, seen) for _, following in lottery
                    )

    def _move(
        self,
        player: int,
        seen: _Seen,
        context: tuple[Any, ...],
        told: tuple[Hashable, ...],
        actions: tuple[str, ...],
        chances: tuple[Fraction, ...] = (),
    ) -> None:
        sets, view = self.sets[player], (seen.moves, context)
        if (found := sets.get(view)) is None:
            label = set_label(seen.text, "".join(map(str, told)))
            found = sets[view] = InformationSet(
                player, len(sets) + 1, label, actions, chances, seen.history, *told
            )
        self._builder.add_move(found)


def action_names(rules: Rules) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Those of the contexts, the learner and the adversary. A game without contexts has one, with no name."""
    return (
        tuple(map(str, rules.contexts)) or ("",),
        tuple(str(rules.action(x)) for x in range(rules.shape[0])),
        tuple(map(str, range(rules.shape[1]))),
    )


def count_contexts(rules: Transition) -> int:
    return len(rules.contexts) or 1


def picks_contexts(rules: Transition) -> bool:
    """Whether the adversary moves twice in a round."""
    return bool(rules.contexts) and rules.chances is None


def count_histories(branching: int, rounds: int) -> float:
    """1 + b + ... + b^(rounds - 1): a whole number, or infinity past the range of floats."""
    if rounds > 1000 / max(math.log2(branching), 1e-290):
        return math.inf
    return rounds if branching == 1 else (branching**rounds - 1) // (branching - 1)


def count_nodes(game: DynamicGame) -> float:
    """In a game that is no running sum, the count stops once it is past `MAX_NODES`."""
    rules: Rules | None = game.rules.running_sum
    if not rules:
        return _counted_nodes(game.rules)
    (learner, adversary), contexts = rules.shape, count_contexts(rules)
    below_history = len(rules.contexts) + contexts * adversary * (1.0 + learner)
    return 1 + count_histories(contexts * learner * adversary, rules.horizon) * below_history


def _counted_nodes(rules: Transition) -> int:
    nodes, histories = 1, Counter([rules.start])
    for t in range(rules.horizon):
        following: Counter[Hashable] = Counter()
        for state, count in histories.items():
            check_budget()
            rows, columns = rules.shape_at(state)
            moves = [(x, y, state) for x in range(rows) for y in range(columns)]
            nodes += count * (columns + len(moves))
            for _, lottery in rules.successors(t, [state] * len(moves), moves).by_move():
                nodes += count * len(lottery) * (len(lottery) > 1)
                for _, child in lottery:
                    following[child] += count
            if nodes > MAX_NODES:
                return nodes
        if not (histories := following):
            break
    return nodes


def tree_bytes(game: DynamicGame) -> float:
    """The nodes, the labels (which are whole histories), and at most one final state for each leaf."""
    nodes, rules = count_nodes(game), game.rules.running_sum
    if nodes > MAX_NODES or not rules:
        return nodes * _BYTES_PER_NODE
    contexts, forecasts, _ = action_names(rules)
    moves = len(contexts) * math.prod(rules.shape)
    label = rules.horizon * (max(map(len, contexts)) + len(forecasts[-1]) + 12)
    finals = math.comb(rules.horizon + moves - 1, rules.horizon) + moves
    labels = 4 * label * len(contexts) * count_histories(moves, rules.horizon)
    return float(nodes * _BYTES_PER_NODE + labels + finals * 10 * len(rules.start))


def _title(game: DynamicGame) -> str:
    if not (rules := game.rules.running_sum):
        return game.rules.label.removeprefix("a ")
    kind = "Calibration" if rules.grid else "Vector"
    return f"{kind} game, {rules.label}, {rules.measure.name} measure, {game.adversary} adversary"
