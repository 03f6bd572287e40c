"""One game's worst cases, side by side."""

from decimal import ROUND_FLOOR

from matplotlib.axes import Axes

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import decimal_text, interval_text
from minimaxcal.plots import style
from minimaxcal.plots.style import AT_LEAST, BLUE, ORANGE, VERMILION
from minimaxcal.result import is_open_ended
from minimaxcal.solvers.comparison import OPTIMAL, Comparison, heading_of
from minimaxcal.sweeps.value_curves import POINT_WIDTH


def plot_comparison(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Draw each forecaster's worst case in one game: a point, or a band where only an interval is proven.

    An interval that ends at the largest possible error is an arrow from its lower end.

    Parameters
    ----------
    comparison : Comparison
        What `compare` returns.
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
    >>> table = mc.compare(mc.CalibrationGame(mc.Grid.midpoints(2), 3), ["foster"])
    >>> [label.get_text() for label in mc.plot_comparison(table, ax=Figure().add_subplot()).get_yticklabels()]
    ['optimal', 'foster']
    """
    if not isinstance(comparison, Comparison):
        raise InputError(f"plot_comparison takes what mc.compare returns, not {type(comparison).__name__}.")
    names, handles = [*comparison, *comparison.refused], {}
    ax = style.axes(ax, 0.85 + 0.17 * len(names))
    size = style.text_size(ax, small=True)
    for row, name in enumerate(names):
        result = comparison.get(name)
        if result is None:
            figure = "refused"
        elif result.upper - result.lower > POINT_WIDTH and is_open_ended(result):
            figure = f"≥ {decimal_text(result.lower, 4, ROUND_FLOOR)}"
            ax.plot(float(result.lower), row, zorder=3, **style.arrow(0, VERMILION))
            handles[AT_LEAST] = style.arrow_key(r"\rightarrow", VERMILION)
        elif result.upper - result.lower > POINT_WIDTH:
            figure = interval_text(result.lower, result.upper, 3 if result.upper - result.lower > 0.01 else 5)
            band = ax.barh(row, float(result.upper - result.lower), 0.45, float(result.lower), color=ORANGE)
            band[0].set(edgecolor="black", linewidth=0.5, zorder=2.5)
            # A band may be thinner than a line, so a mark keeps it in sight.
            ax.plot(float(result.lower + result.upper) / 2, row, "s", color=ORANGE, markersize=3, zorder=2.55)
            handles["only an interval is proven"] = band[0]
        else:
            figure = decimal_text(result.lower, 4)
            ax.plot(float(result.lower), row, "o", color=BLUE, markersize=4, zorder=3)
        ax.text(1.04, row, figure, transform=ax.get_yaxis_transform(), va="center", fontsize=size)
    optimum = comparison[OPTIMAL]
    if optimum.upper - optimum.lower <= POINT_WIDTH:
        handles["minimax value"] = ax.axvline(float(optimum.lower), color=BLUE, linewidth=0.8)
    for bound in comparison.bounds.values():
        line = ax.axvline(float(bound), color="black", linestyle="--", linewidth=0.9, zorder=2.6)
        handles[f"theorem: optimal ≤ {bound}"] = line
    ends = [0.0, *map(float, comparison.bounds.values())]
    for result in comparison.values():
        ends += float(result.lower), float(result.lower if is_open_ended(result) else result.upper)
    margin = (0.22 if AT_LEAST in handles else 0.04) * (max(ends) - min(ends) or 1)
    ax.set(xlim=(min(ends) - margin * (min(ends) < 0), max(ends) + margin), ylim=(len(names) - 0.4, -0.6))
    ax.set_yticks(range(len(names)), [style.plain(name, 24) for name in names])
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel("worst-case expected error")
    ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    style.add_title(ax, style.plain(heading_of(comparison), 150))
    style.add_legend(ax, [(handle, label) for label, handle in handles.items()], below=True)
    style.tidy(ax)
    return ax
