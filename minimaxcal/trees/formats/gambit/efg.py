"""The extensive-form format: a tree's nodes in preorder."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import MAX_NUMBER_LENGTH, Rational, to_fraction
from minimaxcal.trees.builder import TreeBuilder
from minimaxcal.trees.formats.gambit.tokens import (
    END,
    GAME_FILE,
    Tokens,
    braced,
    heading,
    number_text,
    payoff_text,
    quoted,
)
from minimaxcal.trees.nodes import CHANCE, InformationSet, set_name
from minimaxcal.trees.tree import Tree

_MOST_BITS = 4 * MAX_NUMBER_LENGTH


class _Award(NamedTuple):
    """An outcome, or the sum of those on a path, with the total of both players' payoffs."""

    label: str
    payoff: Rational
    total: Rational


_NOTHING = _Award("", mpq(0), mpq(0))


def read_efg(tokens: Tokens) -> Tree:
    title, players = tokens.heading("2")
    comment = GAME_FILE.without_stamp(tokens.optional_label() or "")
    builder = TreeBuilder(tokens.budget, tokens.job)
    sets: dict[tuple[int, int], InformationSet] = {}
    awards = {0: _NOTHING}
    # For each node still to come, the next one last: what the inner nodes above it have paid.
    paid = [_NOTHING]
    while paid:
        if tokens.next not in ("c", "p", "t"):
            raise tokens.unexpected("a node, which starts with c, p or t (each action needs one)")
        kind, start = tokens.take(), tokens.offset
        label = tokens.label("the node's label")
        found = None if kind == "t" else _read_set(tokens, kind, sets, builder)
        award = _add(paid.pop(), _read_award(tokens, awards))
        tokens.offset = start
        if found is None:
            builder.add_leaf(award.payoff, award.total, label, award.label)
        else:
            builder.add_move(found, label)
            paid += [award] * len(found.actions)
    tokens.expect(END, "the end of the file, since the tree is complete")
    return Tree(title, players, comment, builder.build())


def _read_set(
    tokens: Tokens, kind: str, sets: dict[tuple[int, int], InformationSet], builder: TreeBuilder
) -> InformationSet:
    player = CHANCE if kind == "c" else tokens.index("the player's number")
    if kind == "p" and player not in (1, 2):
        raise InputError(f"There is no player {player}. The players are 1 and 2.")
    number = tokens.index("the information set's number")
    label, known = tokens.optional_label(), sets.get((player, number))
    if known and tokens.next != "{" and label in (None, known.label):
        return known
    given: list[Fraction] = []

    def action() -> str:
        name = tokens.label("an action's name")
        if player == CHANCE:
            given.append(to_fraction(tokens.number("A probability")))
        return name

    actions = tuple(tokens.braced(action, f"the actions of information set {number}"))
    found = InformationSet(player, number, label or "", actions, builder.distribution(given))
    if known and known != found:
        raise InputError(
            f"This description of {set_name(known)} differs from the first. "
            "Repeat it exactly, leave it out, or give this set a number of its own."
        )
    return sets.setdefault((player, number), found)


def _read_award(tokens: Tokens, awards: dict[int, _Award]) -> _Award:
    number = tokens.index("the outcome's number")
    label, known = tokens.optional_label(), awards.get(number)
    if known and tokens.next != "{" and label in (None, known.label):
        return known
    if number == 0:
        raise InputError("Outcome 0 means no payoff and takes no description. Number this outcome from 1.")
    tokens.expect("{", f"'{{' and the payoffs of outcome {number}")
    first, second = tokens.payoffs()
    award = _Award(label or "", first, first + second)
    if known and known != award:
        raise InputError(
            f"This description of outcome {number} differs from the first. "
            "Repeat it exactly, leave it out, or give this outcome a number of its own."
        )
    return awards.setdefault(number, award)


def _add(above: _Award, here: _Award) -> _Award:
    if above is _NOTHING or here is _NOTHING:
        return here if above is _NOTHING else above
    payoff, total = above.payoff + here.payoff, above.total + here.total
    if max(payoff.denominator, total.denominator).bit_length() > _MOST_BITS:
        raise InputError(
            f"The payoffs on the path to this node add up to a fraction of more than {MAX_NUMBER_LENGTH:,} "
            "digits. Use payoffs with a common denominator."
        )
    return _Award("", payoff, total)


def efg_lines(tree: Tree) -> Iterator[str]:
    """Every node is described in full and only leaves pay, since OpenSpiel reads nothing else."""
    yield heading("EFG 2", tree.title, tree)
    yield quoted(GAME_FILE.with_stamp(tree.comment))
    nodes = tree.nodes
    outcomes: dict[tuple[str, Rational], str] = {}
    for label, position, name, payoff in zip(
        nodes.labels, nodes.sets, nodes.outcomes, nodes.payoffs, strict=True
    ):
        if payoff is None:
            yield _move_line(label, nodes.information[position])
            continue
        if (name, payoff) not in outcomes:
            outcomes[name, payoff] = (
                f"{len(outcomes) + 1} {quoted(name)} {braced([payoff_text(tree, payoff)])}"
            )
        yield f"t {quoted(label)} {outcomes[name, payoff]}"


def _move_line(label: str, found: InformationSet) -> str:
    actions = [quoted(action) for action in found.actions]
    for index, probability in enumerate(found.probabilities):
        actions[index] += f" {number_text(probability)}"
    start = f"c {quoted(label)}" if found.player == CHANCE else f"p {quoted(label)} {found.player}"
    return f"{start} {found.number} {quoted(found.label)} {braced(actions)} 0"
