"""Prints the table of explanation/long-games.md, and draws its picture, in about three minutes.

uv run python docs/images/long_games.py
"""

import math
from fractions import Fraction
from pathlib import Path

from matplotlib.figure import Figure

import minimaxcal as mc

HORIZONS = (4, 8, 16, 27, 64, 256, 1000, 4000, 16000)
NAMES = ("optimal", "round-to-nearest", "approachability", "approachability-realized")


def excess(name: str, horizon: int) -> tuple[Fraction, Fraction]:
    """Bounds on T (error - rho)."""
    game = mc.CalibrationGame(mc.Grid.midpoints(3), horizon)
    precision = {"tolerance": 2e-3 / horizon} if name in NAMES[:2] and horizon > 256 else {}
    result = mc.solve(game, **precision) if name == "optimal" else mc.worst_case(game, name, **precision)
    return horizon * (result.lower - game.grid.radius), horizon * (result.upper - game.grid.radius)


def text(lower: Fraction, upper: Fraction) -> str:
    if f"{float(lower):.2f}" == f"{float(upper):.2f}":
        return f"{float(lower):.2f}"
    return f"[{math.floor(100 * lower) / 100:.2f}, {math.ceil(10 * upper) / 10:.1f}]"


rows = []
for horizon in HORIZONS:
    rows.append([excess(name, horizon) for name in NAMES])
    print(f"| {horizon:,} |", " | ".join(text(*bounds) for bounds in rows[-1]), "|", flush=True)

figure = Figure(figsize=(7, 3.8), layout="constrained")
ax = figure.add_subplot(xscale="log", yscale="log", xlabel="rounds, T", ylabel="T (worst case - 1/6)")
for name, column, marker in zip(NAMES, zip(*rows, strict=True), "os^v", strict=True):
    lowers, uppers = ([float(end) for end in ends] for ends in zip(*column, strict=True))
    (line,) = ax.plot(HORIZONS, lowers, marker=marker, markersize=4, label=name)
    ax.fill_between(HORIZONS, lowers, uppers, color=line.get_color(), alpha=0.15, linewidth=0)
ax.plot(
    HORIZONS[4:], [86 / 225 * (T / 3) ** 0.5 for T in HORIZONS[4:]], "k:", label="forced by constant rain"
)
ax.legend(frameon=False)
ax.set_title("Three forecasts. A band runs from a proven lower end to a guarantee.", fontsize="medium")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=110, metadata={"Software": None})
