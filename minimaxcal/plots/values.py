"""Values and worst cases against the number of rounds, or another parameter."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from minimaxcal.core.errors import InputError
from minimaxcal.games.grid import Grid
from minimaxcal.plots import style
from minimaxcal.plots.style import AT_LEAST, COLOURS, GREY, Legend, plain
from minimaxcal.sweeps.value_curves import (
    POINT_WIDTH,
    Curve,
    Curves,
    proof_bracket,
    read_curves,
    theorem_bound,
)

_HEIGHT_INCHES = 2.5
_MOST_MARKERS = 14
_MOST_NAMED = 12
_THEOREM: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}


def plot_values(
    results: Any,
    *,
    x: str | None = None,
    totals: bool = False,
    logx: bool | None = None,
    logy: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw values and worst cases against a parameter, with the lectures' bounds where they surely hold.

    A number that is known only to an interval is a band, never a point. If the interval ends at the largest
    possible error, it is an arrow from its lower end. A refused game leaves a gap.

    Parameters
    ----------
    results : DataFrame, Comparison, or a list of them
        What `sweep`, `known_values` or `compare` returns. There is a curve for each strategy and each
        choice of the other parameters.
    x : str, optional
        The parameter on the horizontal axis. By default `T`, or else the first.
    totals : bool
        Draw totals over the rounds, in place of means.
    logx, logy : bool, optional
        Make that axis logarithmic. By default the horizontal one is, if a linear one would be crowded.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> from matplotlib.figure import Figure
    >>> mc.plot_values(mc.sweep(2, "1:8"), ax=Figure().add_subplot()).get_title()
    'N = 2, grid midpoints, measure ece, adaptive adversary'
    """
    found = read_curves(results, x, totals)
    settings = found.by_setting
    strategies = list(dict.fromkeys(name for curves in settings.values() for name in curves))
    shared = [phrase for phrase in next(iter(settings)).phrases if all(phrase in s.phrases for s in settings)]
    named = np.linspace(0, len(settings) - 1, _MOST_NAMED).round()
    places = sorted({place for curves in settings.values() for place in _places(curves)})
    _require_positive(found, places, logx, logy)

    ax = style.axes(ax, _HEIGHT_INCHES)
    _scale_x(ax, found, places, logx)
    if logy:
        ax.set_yscale("log")
    legend: Legend = []
    notes: dict[str, Any] = {}
    for i, (setting, curves) in enumerate(settings.items()):
        colour = _colour(i, len(settings)) if len(settings) > 1 else "black"
        for name, curve in curves.items():
            j = strategies.index(name)
            if len(settings) == 1:
                look = _look(COLOURS[j % len(COLOURS)], j, j)
                legend.append((_draw_curve(ax, curve, look, notes), plain(name)))
            elif len(strategies) == 1:
                handle = _draw_curve(ax, curve, _look(colour, i, i), notes)
            else:  # colours and markers tell the settings apart, and dashes the strategies
                _draw_curve(ax, curve, _look(colour, i, j), notes)
                handle = _key(_look(colour, i, 0), linestyle="")
        if len(settings) > 1 and i in named:
            legend.append((handle, _joined(phrase for phrase in setting.phrases if phrase not in shared)))
        if setting.ece_grid:
            _draw_theorem(ax, setting.ece_grid, (places[0], _places(curves)[-1]), totals, colour, notes)

    if len(settings) > 1 and len(strategies) > 1:
        for j, name in enumerate(strategies):
            legend.append((_key(_look("black", 0, j), marker=""), plain(name)))
    highest = float(ax.dataLim.y1)
    if len(settings) == 1 and setting.ece_grid:
        _draw_proof(ax, setting.ece_grid, places, totals, notes)
    _scale_y(ax, highest, 0.1 if AT_LEAST in notes else 0.06)
    legend += [(handle, label) for label, handle in notes.items()]
    title = f"{_MOST_NAMED} of {len(settings)} are named" if len(settings) > _MOST_NAMED else None
    style.add_legend(ax, legend, title)
    style.add_title(ax, _joined(shared))
    paid = "worst-case expected error" if found.are_ours else "worst-case expected payment"
    ax.set_ylabel(("minimax value" if strategies == ["optimal"] else paid) + ", total" * totals)
    style.tidy(ax)
    return ax


def _require_positive(found: Curves, places: Sequence[float], logx: bool | None, logy: bool) -> None:
    """A logarithmic axis would drop such points without a word."""
    if logx and (found.categories or places[0] <= 0):
        raise InputError(
            f"A logarithmic axis needs numbers above 0, and {found.x} has other values. Leave those rows out."
        )
    curves = (curve for curves in found.by_setting.values() for curve in curves.values())
    if logy and any(lower <= 0 for curve in curves for lower, _ in curve.values()):
        raise InputError(
            "A logarithmic axis needs values that are proven to be above 0. Leave the others out."
        )


def _scale_x(ax: Axes, found: Curves, places: Sequence[float], logx: bool | None) -> None:
    """By default, logarithmic where a linear axis would crowd most of the places into its left end."""
    first, last = places[0], places[-1]
    label = "rounds, T" if found.are_ours and found.x == "T" else plain(found.x)
    if logx or (logx is None and last >= 50 * first > 0 and np.median(places) - first < (last - first) / 5):
        ax.set(xscale="log", xlim=(first / 1.2, last * 1.2), xlabel=f"{label} (logarithmic)")
        _tick_logarithmic(ax.xaxis)
        return
    are_whole = all(place == int(place) for place in places)
    margin = max(0.03 * (last - first), 0.5 * (are_whole or first == last))
    ax.set(xlim=(first - margin, last + margin), xlabel=label)
    if found.categories:
        ax.set_xticks(places, [plain(text, 20) for text in found.categories])
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=are_whole, min_n_ticks=1, steps=[1, 2, 5, 10]))


def _scale_y(ax: Axes, highest: float, margin: float) -> None:
    """A linear axis holds 0. `highest` leaves out the proof's ceiling, which may run off the top."""
    if not np.isfinite(highest):
        return
    if ax.get_yscale() == "log":
        lowest = float(ax.dataLim.y0)
        factor = max(highest / lowest, 2) ** margin
        ax.set_ylim(lowest / factor, highest * factor)
        _tick_logarithmic(ax.yaxis)
        return
    bottom, top = min(float(ax.dataLim.y0), 0), max(highest, 0)
    room = margin * (top - bottom) or 1
    ax.set_ylim(bottom - room * (bottom < 0), top + room)


def _tick_logarithmic(axis: Axis) -> None:
    """Plain numbers, with more of them the fewer powers of ten the axis spans."""
    low, high = axis.get_view_interval()
    powers = LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5))
    axis.set_major_locator(powers if high > 6 * low else MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_formatter(NullFormatter())


def _draw_curve(ax: Axes, curve: Curve, look: dict[str, Any], notes: dict[str, Any]) -> Any:
    """Draw one curve and return its handle. `notes` gains the legend's entries for special marks."""
    places, lower, upper = np.array([(place, *curve[place]) for place in sorted(curve)]).T
    wide, refused, colour = upper - lower > POINT_WIDTH, np.isnan(lower), look["color"]
    points = np.where(wide, np.nan, (lower + upper) / 2)
    # A long curve gets some markers, and one for each point that has no line on either side.
    gaps = np.pad(np.isnan(points), 1, constant_values=True)
    left, right, *across = ax.xaxis.get_transform().transform(np.r_[ax.get_xlim(), places])
    stretch = ((np.array(across) - left) * _MOST_MARKERS / (right - left)).astype(int)
    marked = (gaps[:-2] & gaps[2:]) | (np.diff(stretch, prepend=-1) > 0) | (len(curve) <= _MOST_MARKERS)
    (line,) = ax.plot(places, points, markevery=marked.tolist(), **look)
    if refused.any():
        cross: dict[str, Any] = {"marker": "x", "linestyle": "", "markersize": 6}
        level = 0.025 * (1 + sum(other.get_marker() == "x" for other in ax.lines) % 8)
        spots = places[refused], np.full(refused.sum(), level)
        ax.plot(*spots, color=colour, transform=ax.get_xaxis_transform(), **cross)
        notes["refused: no value"] = Line2D([], [], color=GREY, **cross)
    if (open_ended := np.isinf(upper)).any():
        ax.plot(places[open_ended], lower[open_ended], **style.arrow(90, colour))
        notes[AT_LEAST] = style.arrow_key(r"\uparrow", GREY)
    if not (wide := wide & ~open_ended).any():
        return line
    band = ax.fill_between(
        places, lower, np.where(open_ended, np.nan, upper), color=colour, alpha=0.18, linewidth=0
    )
    # Bars with caps show where the band was computed, and keep a lone or narrow interval visible.
    ax.vlines(places[wide], lower[wide], upper[wide], color=colour, alpha=0.45, linewidth=1)
    edge: dict[str, Any] = {"marker": "_", "markersize": 4, "linewidth": 0.6}
    for ends in (lower, upper):
        ax.plot(places, np.where(wide, ends, np.nan), **look | edge)
    notes["only an interval is proven"] = Patch(color=GREY, alpha=0.25, linewidth=0)
    return band, _key(look, marker="") if np.isnan(points).all() else line


def _draw_theorem(
    ax: Axes, grid: Grid, ends: tuple[float, float], totals: bool, colour: Any, notes: dict[str, Any]
) -> None:
    first = max(len(grid) ** 3, int(ends[0]))
    if first <= ends[1] and (bound := theorem_bound(grid, first)):
        # It holds for every later T too, so the line may run to the edge.
        horizons = np.geomspace(first, ax.get_xlim()[1], 50 if totals else 2)
        ax.plot(horizons, bound * horizons**totals, color=colour, marker="|", markevery=[0], **_THEOREM)
        label = f"theorem: optimal ≤ {'T' if totals else 1}/N once T ≥ N³"
        notes[label] = Line2D([], [], color="black", **_THEOREM)


def _draw_proof(ax: Axes, grid: Grid, places: Sequence[float], totals: bool, notes: dict[str, Any]) -> None:
    every = np.unique(np.geomspace(places[0], places[-1], 200).round().astype(int))
    floor, ceiling = np.array([proof_bracket(grid, horizon) for horizon in every.tolist()]).T
    floor, ceiling = floor * every**totals, np.where(ceiling < 1, ceiling, np.nan) * every**totals
    if len(every) == 1:  # a line needs two ends
        every, floor, ceiling = every + np.array([-0.25, 0.25]), floor.repeat(2), ceiling.repeat(2)
    look: dict[str, Any] = {"color": GREY, "linewidth": 0.7}
    root, times = ("√(NT)/2", "T \N{MULTIPLICATION SIGN} ") if totals else ("√(N/T)/2", "")
    if (ceiling < 1.06 * ax.dataLim.y1).any():
        (notes[f"proof: optimal ≤ {times}radius + {root}"],) = ax.plot(every, ceiling, linestyle=":", **look)
    (notes[f"floor: {times}the grid's covering radius"],) = ax.plot(every, floor, zorder=1.8, **look)


def _joined(phrases: Iterable[str]) -> str:
    return ", ".join(map(plain, phrases))


def _places(curves: dict[str, Curve]) -> list[float]:
    return sorted({place for curve in curves.values() for place in curve})


def _look(colour: Any, marker: int, dashes: int) -> dict[str, Any]:
    shape = {"marker": style.marker(marker), "linestyle": style.dashes(dashes)}
    return {"color": colour, "markersize": 3, "linewidth": 1.1, **shape}


def _key(look: dict[str, Any], **changes: Any) -> Line2D:
    return Line2D([], [], **look | changes)


def _colour(position: int, count: int) -> Any:
    return COLOURS[position] if count <= len(COLOURS) else colormaps["viridis"](0.9 * position / count)
