"""Regenerate the table of values that the package ships.

    uv run python scripts/tabulate_values.py

A work folder keeps finished passes and a checkpoint, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import minimaxcal as mc
from minimaxcal.core.budget import Budget
from minimaxcal.core.rationals import decimal_text
from minimaxcal.files.checkpoints import checkpointing
from minimaxcal.files.writing import FileKind, replacing
from minimaxcal.induction.one_round.backups import MINIMAX, Nearest
from minimaxcal.induction.passes.lattice.axes import Window
from minimaxcal.induction.passes.lattice.lattice import LatticePass

V, R = RULES = ("value", "round-to-nearest")
TABLE_KIND = FileKind("table of values", rb"quantity,N,T,lower,upper\n")
WHOLE = math.inf
PLACES = 15
MEMORY = 6e9  # a pass that needs more takes the slower layout, if that is much smaller
TABLE = Path(mc.__file__).parent / "sweeps" / "known_values.csv"

Bounds = tuple[Fraction, Fraction]


class Line(NamedTuple):
    size: int
    horizons: range
    width: float = WHOLE
    rules: tuple[str, ...] = RULES
    single: bool = False  # half the memory, for bounds some 1e-6 wider
    upper_width: float | None = None  # for the pass from above, where it differs from `width`


# Where lines overlap, their brackets are intersected.
PLAN = [
    Line(2, range(1, 1001)),
    Line(3, range(1, 401)),
    Line(4, range(1, 97)),
    Line(4, range(97, 217), width=8),
    Line(5, range(1, 65)),
    Line(5, range(65, 126), width=4, single=True),
    Line(5, range(65, 126, 2), width=8.75, upper_width=9, rules=(V,)),
    Line(5, range(66, 125, 2), width=8, rules=(V,)),
    Line(6, range(1, 41)),
    Line(6, range(44, 217, 4), width=3.5, upper_width=4, rules=(V,), single=True),
    Line(7, range(1, 33)),
    Line(7, range(33, 40), rules=(V,), single=True),
    Line(8, range(1, 23)),
]


def run_pass(line: Line, horizon: int, rule: str, commits: bool, work: Path) -> dict[int, Bounds]:
    """One pass's bounds, for its own horizon and for the shorter ones that it passes through."""
    side, precision = "below" if commits else "above", "single" if line.single else "double"
    width = line.width if commits or line.upper_width is None else line.upper_width
    saved = work / f"{line.size}-{horizon}-{rule}-{width}-{side}-{precision}.json"
    if not saved.exists():
        game = mc.CalibrationGame(mc.Grid.midpoints(line.size), horizon)
        chosen = LatticePass(
            game,
            MINIMAX if rule == V else Nearest(game.grid),
            Window(width, commits=commits),
            single=line.single,
        )
        compact = replace(chosen, compact=True)
        if chosen.cost.memory > max(MEMORY, 1.2 * compact.cost.memory):
            chosen = compact
        started = time.perf_counter()
        budget = Budget.of(max_seconds=math.inf)
        with checkpointing(saved.with_suffix(".checkpoint"), lambda: saved.stem):
            found = chosen.horizons(budget)
        print(f"{saved.stem}: {time.perf_counter() - started:.0f} s", flush=True)
        with replacing(saved, FileKind("pass"), overwrite=True) as scratch:
            scratch.write_text(json.dumps({t: list(map(str, pair)) for t, pair in found.items()}))
    return {int(t): (Fraction(a), Fraction(b)) for t, (a, b) in json.loads(saved.read_text()).items()}


def brackets(line: Line, rule: str, work: Path) -> Iterator[tuple[int, Bounds]]:
    missing = set(line.horizons)
    while missing:
        below = above = run_pass(line, max(missing), rule, True, work)
        if line.width != WHOLE:
            above = run_pass(line, max(missing), rule, False, work)
        yield from ((t, (below[t][0], above[t][1])) for t in missing & below.keys())
        missing -= below.keys()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/values"), help="folder of finished passes")
    parser.add_argument("--out", type=Path, default=TABLE)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)

    table: dict[tuple[str, int, int], Bounds] = {}
    for line in PLAN:
        for rule in line.rules:
            for horizon, (lower, upper) in brackets(line, rule, options.work):
                known = table.get((rule, line.size, horizon), (lower, upper))
                table[rule, line.size, horizon] = max(lower, known[0]), min(upper, known[1])
    lines = ["quantity,N,T,lower,upper"]
    for rule, size, horizon in sorted(table, key=lambda key: (key[0] != V, key)):
        # One more unit on each side keeps a bound true once it is read as a float.
        lower, upper, unit = *table[rule, size, horizon], Fraction(1, 10**PLACES)
        ends = (
            decimal_text(lower - unit, PLACES, ROUND_FLOOR),
            decimal_text(upper + unit, PLACES, ROUND_CEILING),
        )
        lines.append(",".join(map(str, (rule, size, horizon, *ends))))
    with replacing(options.out, TABLE_KIND, overwrite=False) as scratch:
        scratch.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
