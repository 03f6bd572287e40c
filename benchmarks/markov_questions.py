"""Time Markov games beside their baselines, and print a table. It fails if a baseline disagrees.

python benchmarks/markov_questions.py
"""

import io
import runpy
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import minimaxcal as mc

ROOT = Path(__file__).resolve().parents[1]
GAMES = runpy.run_path(str(ROOT / "tests" / "support" / "markov_games.py"))
with redirect_stdout(io.StringIO()):
    GAMES |= runpy.run_path(str(ROOT / "notebooks" / "gallery" / "sign_preservation.py"))
# OpenSpiel stores a state for each history, so it finishes only small purses.
PEER_COINS = 10


def recursion(game: mc.MarkovGame) -> float:
    """Plain and memoised, for two rows. The value is at one column, or where two columns' lines cross."""

    @cache
    def value(state: tuple, left: int) -> float:
        if not left:
            return game.final(state)
        xs, ys = game.moves(state)
        lines = [
            [game.cost(state, x, y) + value(game.advance(state, x, y), left - 1) for x in xs] for y in ys
        ]
        crossings = (
            (a * d - b * c) / (a - b - c + d)
            for (a, b), (c, d) in combinations(lines, 2)
            if (a - b) * (c - d) < 0
        )
        return max(*map(min, lines), *crossings)

    return value(game.start, game.horizon)


def calls_alone(game: mc.MarkovGame) -> None:
    """Call the game's functions once for each state and pair of moves, which any solver has to."""
    seen, pending = {game.start}, [game.start]
    while pending:
        if (moves := game.moves(state := pending.pop())) is None:
            game.final(state)
            continue
        found = {game.advance(state, x, y) for x in moves[0] for y in moves[1]} - seen
        seen |= found
        pending += found


def value_iteration(game: mc.MarkovGame) -> float:
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    peer = pyspiel.load_game("oshi_zumo", {"coins": game.start[0], "size": 3, "min_bid": 1})
    return value_iteration(peer, -1, 1e-9, cyclic_game=True)[str(peer.new_initial_state())]


def timed(work: Callable[[], object]) -> tuple[object, float]:
    """Work that takes under a second is repeated for that long, and its best time counts."""
    times: list[float] = []
    while sum(times) < 1:
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return answer, min(times)


QUESTIONS = {
    "switching costs, T = 300": (GAMES["switching"](300), "a plain memoised recursion", recursion),
    "switching costs, T = 2,000": (GAMES["switching"](2000), "", None),
    "Oshi-Zumo, 50 coins": (GAMES["oshi_zumo"](50, 50, 3), "calling the game's functions", calls_alone),
    f"Oshi-Zumo, {PEER_COINS} coins": (
        GAMES["oshi_zumo"](PEER_COINS, PEER_COINS, 3),
        "OpenSpiel's `value_iteration`",
        value_iteration,
    ),
    "sign preservation, 14 cells and 14 turns": (GAMES["signs"](14, 14), "", None),
}


def main() -> None:
    sys.setrecursionlimit(10_000)
    for small in (GAMES["switching"](30), GAMES["oshi_zumo"](25, 25, 3)):
        mc.solve(small, method="general")  # which loads the kernels
    print("\n| Game | Time | Value | Beside it |\n" + "|---" * 4 + "|")
    for name, (game, baseline, run) in QUESTIONS.items():
        result, seconds = timed(partial(mc.solve, game))
        if run:
            value, theirs = timed(partial(run, game))
            if value is not None and abs(value - result.value) > 1e-6:
                sys.exit(f"{baseline} gives {value}, and we give {result}.")
            baseline += f" takes {theirs / seconds:,.2f} times as long"
        print(f"| {name} | {seconds:.2f} s | {result} | {baseline} |", flush=True)


if __name__ == "__main__":
    main()
