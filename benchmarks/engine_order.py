"""Time the default method beside every engine that can be named, on varied questions.

    python benchmarks/engine_order.py [--cpu]

It fails unless the default is within 1.5 times, or 0.5 s, of the quickest engine that is as precise as asked.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from functools import partial

from own_questions import GROUPS, OWN_MAX, random_game

import minimaxcal as mc
from minimaxcal.solvers.engines import METHODS

MOST_RATIO = 1.5
MOST_EXTRA_SECONDS = 0.5
# What the linear program promises without a tolerance. The other engines promise more.
USUAL_WIDTH = 1e-7


def game(size: int, horizon: int, **options: object) -> mc.CalibrationGame:
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, **options)


blind = partial(game, adversary="oblivious")
QUESTIONS = {
    "value, N = 2, T = 8": partial(mc.solve, game(2, 8)),
    "value, N = 4, T = 40": partial(mc.solve, game(4, 40)),
    "value, N = 12, T = 6": partial(mc.solve, game(12, 6)),
    "value, N = 2, T = 5,000": partial(mc.solve, game(2, 5000)),
    "value to 1e-3, N = 4, T = 100": partial(mc.solve, game(4, 100), tolerance=1e-3),
    "value to 1e-6, N = 3, T = 3,000": partial(mc.solve, game(3, 3000), tolerance=1e-6),
    "value on an uneven grid, T = 30": partial(mc.solve, mc.CalibrationGame([0.123, 0.4567, 0.891], 30)),
    "value under `k2`, N = 3, T = 40": partial(mc.solve, game(3, 40, measure="k2")),
    "value under a user's measure, N = 4, T = 24": partial(mc.solve, game(4, 24, measure=OWN_MAX)),
    "a random vector game, T = 18": partial(mc.solve, random_game(18)),
    "4 experts, T = 40": partial(mc.solve, mc.experts_game(4, 40)),
    "two groups, N = 2, T = 12": partial(
        mc.solve, mc.multicalibration_game(mc.Grid.midpoints(2), 12, GROUPS)
    ),
    "oblivious value to 3e-2, N = 2, T = 7": partial(mc.solve, blind(2, 7), tolerance=3e-2),
    "`round-to-nearest`, N = 4, T = 32": partial(mc.worst_case, game(4, 32), "round-to-nearest"),
    "`foster`, N = 3, T = 40": partial(mc.worst_case, game(3, 40), "foster"),
    "`approachability`, N = 3, T = 18": partial(mc.worst_case, game(3, 18), "approachability"),
    "`hedge`, 2 experts, T = 20": partial(mc.worst_case, mc.experts_game(2, 20), "hedge"),
    "oblivious `foster-vohra`, N = 3, T = 15": partial(mc.worst_case, blind(3, 15), "foster-vohra"),
    "oblivious `potential`, N = 2, T = 11": partial(mc.worst_case, blind(2, 11), "potential"),
    "best response to a coin, N = 3, T = 100": partial(mc.best_response, game(3, 100), "coin"),
}


def seconds(question: partial, clock: Callable[[], float], **options: object) -> float:
    """The better of two runs, since the first may load kernels. Infinity if it gives no such answer."""
    times = []
    for _ in range(2):
        started = clock()
        try:
            result = question(**options)
        except (mc.InputError, mc.TooLargeError):
            return math.inf
        times.append(clock() - started)
        if result.upper - result.lower > question.keywords.get("tolerance", USUAL_WIDTH):
            return math.inf
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    names = [name for name in METHODS if name not in ("auto", "induction", "search")]
    print("| Question | Default | Quickest engine | Its time | Within the target |\n" + "|---" * 5 + "|")
    misses = 0
    for label, question in QUESTIONS.items():
        question()
        started = time.perf_counter()
        default = seconds(question, clock)
        # An engine that needs as long as both of the default's runs cannot be the quickest.
        limit = time.perf_counter() - started + 1
        best, name = min((seconds(question, clock, method=name, max_seconds=limit), name) for name in names)
        is_within = default <= max(MOST_RATIO * best, best + MOST_EXTRA_SECONDS) < math.inf
        misses += not is_within
        print(
            f"| {label} | {default:.2f} s | `{name}` | {best:.2f} s | {'yes' if is_within else 'no'} |",
            flush=True,
        )
    sys.exit(f"{misses} of {len(QUESTIONS)} questions miss the target." if misses else 0)


if __name__ == "__main__":
    main()
