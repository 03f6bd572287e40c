"""A small game tree, from left to right, with its information sets and optimal probabilities."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.rationals import Rational, nearest_float
from minimaxcal.games.repeated import require_listed_actions
from minimaxcal.games.transition import DynamicGame, afresh
from minimaxcal.plots.style import BLUE, COLUMN_INCHES, GREY, VERMILION, add_legend, add_title, axes, plain
from minimaxcal.solvers.value import solve
from minimaxcal.trees.formats.any_game import game_tree
from minimaxcal.trees.nodes import CHANCE, NONE
from minimaxcal.trees.tree import Tree
from minimaxcal.trees.unfolding import count_nodes

MOST_LEAVES, MOST_LEVELS = 64, 10
_COLOURS = {CHANCE: GREY, 1: VERMILION, 2: BLUE}
_MARKERS = {CHANCE: "D", 1: "s", 2: "o"}
_UNPLAYED = "#C8C8C8"
_SLOPE = 0.2  # the share of a level over which an edge slopes; it then runs level, under its label
_FONT = 7
_CHARACTER_INCHES = 0.056
_LONGEST_ACTION = 9


def plot_tree(game: Any, *, ax: Axes | None = None) -> Axes:
    """Solve a small game exactly, and draw its tree with each action's optimal probability.

    Nodes of one information set share a number and a dashed line. Leaves show the payoff to player 1.

    Parameters
    ----------
    game : anything that `game_tree` takes
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure that is sized to the tree.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TooLargeError
        If the tree has more than 64 leaves or 10 levels, which could not be read.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> from matplotlib.figure import Figure
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
    >>> mc.plot_tree(game, ax=Figure().add_subplot()).get_title().splitlines()[-1]
    'value 5/12'
    """
    tree = _small_tree(game)
    places = _layout(tree)
    levels, leaves = max(x for x, _ in places), tree.nodes.sets.count(NONE)
    result = solve(tree, exact=True)

    longest = max((len(action) for found in tree.nodes.information for action in found.actions), default=0)
    level_inches = _CHARACTER_INCHES * (min(longest, _LONGEST_ACTION) + len(" (100%)")) + 0.2
    ax = axes(ax, 0.18 * leaves + 0.9, max(level_inches * (levels + 0.7), COLUMN_INCHES))
    ax.set_axis_off()
    members = defaultdict(list)
    for node, (x, y) in enumerate(places):
        if (parent := tree.nodes.parents[node]) != NONE:
            mover, action = tree.nodes.information[tree.nodes.sets[parent]], tree.nodes.actions[node]
            mix = mover.probabilities or result.strategies[mover.player - 1](mover)
            _edge(ax, places[parent], (x, y), mover.actions[action], mix[action], _COLOURS[mover.player])
        if (payoff := tree.nodes.payoffs[node]) is not None:
            ax.text(x + 0.05, y, _number(payoff), size=_FONT, va="center", weight="bold")
        else:
            members[tree.nodes.information[tree.nodes.sets[node]]].append((x, y))
    for found, nodes in members.items():
        colour, shape = _COLOURS[found.player], _MARKERS[found.player]
        across, down = zip(*nodes, strict=True)
        ax.scatter(across, down, 80 if found.player else 35, colour, marker=shape, zorder=4)
        if found.player == CHANCE:
            continue
        for x, y in nodes:
            ax.text(
                x, y, str(found.number), size=_FONT - 1, color="white", ha="center", va="center", zorder=5
            )
        for upper, lower in pairwise(nodes):
            # A link bends round other nodes, so that it does not seem to join them.
            blocked = any(x == upper[0] and upper[1] < y < lower[1] for x, y in places)
            link = FancyArrowPatch(upper, lower, connectionstyle=f"arc3,rad={0.12 * blocked}", arrowstyle="-")
            link.set(color=colour, linestyle=(0, (3, 3)), linewidth=0.8, alpha=0.7)
            ax.add_patch(link)

    _legend(ax, tree)
    value = f"value {result if result.exact is None else _number(result.exact)}"
    add_title(ax, f"{plain(tree.title, 72)}\n{value}".lstrip())
    ax.set(xlim=(-0.2, levels + 0.45), ylim=(leaves - 0.3, -1))
    return ax


def _small_tree(game: object) -> Tree:
    if isinstance(game, DynamicGame):
        # No tree within the limits has more nodes than this, and a larger one is not worth building.
        _require_readable(
            count_nodes(afresh(require_listed_actions(game, "A tree"))) <= MOST_LEAVES * MOST_LEVELS + 1
        )
    tree = game_tree(game)
    _require_readable(tree.nodes.sets.count(NONE) <= MOST_LEAVES)
    return tree


def _require_readable(readable: bool) -> None:
    if not readable:
        raise TooLargeError(
            f"A tree of more than {MOST_LEAVES} leaves or {MOST_LEVELS} levels is too large to read. "
            "Draw a smaller game, such as N = 2, T = 3 or N = 3, T = 2."
        )


def _layout(tree: Tree) -> list[tuple[float, float]]:
    """Each node's level and row. A leaf has a row of its own, and a parent is midway between its children."""
    levels: list[int] = []
    rows, leaves = [], 0
    for parent, own in zip(tree.nodes.parents, tree.nodes.sets, strict=True):
        levels.append(0 if parent == NONE else levels[parent] + 1)
        _require_readable(levels[-1] <= MOST_LEVELS)
        rows.append([float(leaves)] if own == NONE else [])
        leaves += own == NONE
    places: list[tuple[float, float]] = []
    for node in reversed(range(len(tree))):
        places.append((levels[node], (min(rows[node]) + max(rows[node])) / 2))
        if node:
            rows[tree.nodes.parents[node]].append(places[-1][1])
    return places[::-1]


def _edge(
    ax: Axes, start: tuple[float, float], end: tuple[float, float], action: str, chance: Fraction, colour: str
) -> None:
    bend = start[0] + _SLOPE
    line = [start[0], bend, end[0]], [start[1], end[1], end[1]]
    ax.plot(*line, color=colour if chance else _UNPLAYED, linewidth=0.7 + 1.5 * float(chance))
    label = f"{plain(action, _LONGEST_ACTION)} ({_percent(chance)})".lstrip()
    offset: dict[str, Any] = {"xytext": (0, 2.5), "textcoords": "offset points"}
    ax.annotate(label, (bend, end[1]), size=_FONT - 1, color="black" if chance else GREY, **offset)


def _legend(ax: Axes, tree: Tree) -> None:
    names = {1: f"{plain(tree.players[0], 20)} (max)", 2: f"{plain(tree.players[1], 20)} (min)", 0: "chance"}
    handles = [
        Line2D([], [], color=_COLOURS[player], marker=_MARKERS[player], linestyle="")
        for player in names
        if tree.information_sets(player)
    ]
    labels = [f" {name}" for player, name in names.items() if tree.information_sets(player)]
    handles.append(Line2D([], [], color=GREY, linestyle=(0, (3, 3)), linewidth=0.8))
    title = "edges: action (probability); leaves: payoff to the maximiser"
    add_legend(ax, list(zip(handles, [*labels, "information set"], strict=True)), title, below=True)


def _percent(chance: Fraction) -> str:
    """Only an impossible action reads 0%, and only a certain one 100%."""
    rounded = round(100 * chance)
    return "<1%" if rounded == 0 < chance else ">99%" if rounded == 100 and chance < 1 else f"{rounded}%"


def _number(value: Rational) -> str:
    short = max(abs(value.numerator), value.denominator) < 10_000
    return str(value) if short else f"≈{nearest_float(value):.4g}"
