"""Time minimaxcal beside other solvers, and print the tables of docs/reference/performance.md. Linux only.

    uv run --group peers python benchmarks/run.py [lp] [games] [induction] [own] [outcomes] [commands] ...

Every job runs alone, in a fresh process, under a limit on time and on resident memory.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from own_questions import QUESTIONS, random_states
from solvers import random_matrix

import minimaxcal as mc

LP_SOLVERS = ("OpenSpiel LP", "Gambit exact LP", "our LP", "our exact LP")
LP_GAMES = {2: (3, 4, 6, 8), 3: (3, 5, 7)}
MATRIX_SOLVERS = ("SciPy linprog", "our LP, from an array", "our LP, from CSV")
MATRIX_SIZES = (100, 300)
# A game, and the baselines that finish it.
INDUCTION_GAMES = {
    (3, 27): ("memoised recursion", "plain NumPy sweep"),
    (4, 20): ("memoised recursion", "plain NumPy sweep"),
    (4, 64): ("plain NumPy sweep",),
    (6, 27): (),
    (2, 5000): (),
}
# A forecaster, an adversary and a game, and whether listing every position finishes it.
OUTCOME_GAMES = {
    ("approachability, adaptive", 3, 15): True,
    ("approachability, oblivious", 3, 15): True,
    ("foster-vohra, adaptive", 3, 15): True,
    ("approachability, adaptive", 3, 27): False,
    ("approachability, oblivious", 3, 27): False,
    ("approachability, adaptive", 2, 30): False,
    ("approachability, adaptive", 4, 22): False,
    ("foster-vohra, adaptive", 3, 27): False,
}
COMMANDS = [
    "solve -N 3 -T 27",
    "compare -N 3 -T 20",
    "compare -N 3 -T 27",
    "solve -N 12 -T 6",
    "solve -N 3 -T 12 --exact",
    "solve -N 3 -T 27 --measure smooth",
    "solve -N 3 -T 27 --measure k2",
    "solve -N 3 -T 27 --measure v-calibration",
    "solve -N 3 -T 27 --measure two-bin",
    "solve -N 3 -T 12 --measure distance",
    "solve -N 3 -T 12 --measure subsampled-smooth",
    "solve -N 2 -T 12 --adversary oblivious",
    "solve -N 3 -T 8 --adversary oblivious",
    "solve -N 3 -T 27 --certificate proof.json",
    "check proof.json",
    "limit -N 3",
    "limit -N 3 --certificate law.json",
    "check law.json",
    "solve -N 3 -T 1000000 --tolerance 1e-7",
    "solve -N 12 -T 10000000 --tolerance 1e-5",
    "solve --grid any -T 6 --tolerance 1e-2",
    "compare -N 3 -T 1000 --tolerance 1e-4",
    "worst approachability -N 3 -T 4000",
    "solve --experts 3 -T 50 --certificate experts.json",
    "check experts.json",
    "verify",
    "score million.csv --bins 10",
]
# Between them, these compile every kernel that the commands use.
WARM_UPS = ["solve -N 4 -T 20", "solve -N 3 -T 40 --measure max", "compare -N 3 -T 20", "limit -N 3"]
FRONTIER = [*(f"solve -N 5 -T 125 --tolerance {width}" for width in ("3e-3", "1e-3", "1e-4")), "limit -N 4"]


class Job(NamedTuple):
    output: str
    failure: str  # empty if it finished
    seconds: float
    peak: float

    @property
    def memory(self) -> str:
        return f"{self.peak / 1e9:.2f} GB"


def run(command: list[str], seconds: float, memory: float, **environment: str) -> Job:
    """Run a command in the current folder, and stop it at either limit."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started, failure = time.perf_counter(), ""
        process = psutil.Popen(command, stdout=out, stderr=errors, env=os.environ | environment)
        peak = 0
        while process.poll() is None:
            # A child's own high-water mark: its ru_maxrss would start from this process's.
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = 1024 * int(status.split("VmHWM:")[1].split()[0])
            if peak > memory or time.perf_counter() - started > seconds:
                failure = f"over {memory / 1e9:g} GB" if peak > memory else f"over {seconds:g} s"
                process.kill()
            time.sleep(0.02)
        elapsed = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if process.returncode and not failure:
            failure = "failed: " + "".join(errors.read().strip().splitlines()[-1:])
        return Job(out.read(), failure, elapsed, peak)


def solver(name: str, size: int, horizon: int, seconds: float, **environment: str) -> tuple[Job, dict]:
    script = Path(__file__).with_name("solvers.py")
    job = run([sys.executable, str(script), name, str(size), str(horizon), "."], seconds, 5e9, **environment)
    return job, {} if job.failure else json.loads(job.output.splitlines()[-1])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def lp() -> None:
    """Each linear program reads the same file. One that fails gets no longer game for that N."""
    header("N, T", "Solver", "Time", "Peak memory", "Value")
    mc.write_game(mc.CalibrationGame(mc.Grid.midpoints(2), 1), "2-1.efg")
    for size, horizons in LP_GAMES.items():
        running = list(LP_SOLVERS)
        for horizon in horizons:
            mc.write_game(mc.CalibrationGame(mc.Grid.midpoints(size), horizon), f"{size}-{horizon}.efg")
            for name in tuple(running):
                job, found = solver(name, size, horizon, 60)
                if job.failure:
                    running.remove(name)
                    row(f"{size}, {horizon}", name, job.failure, "", "")
                else:
                    row(
                        f"{size}, {horizon}",
                        name,
                        f"{found['seconds']:.2f} s",
                        job.memory,
                        f"{found['value']:.9f}",
                    )


def games() -> None:
    """A dense matrix and OpenSpiel's Liar's dice, as users bring them."""
    header("Game", "Solver", "Time", "Peak memory", "Value")
    for size in (2, *MATRIX_SIZES):
        np.savetxt(f"{size}-1.csv", random_matrix(size), delimiter=",")
    entrants = [(f"{size} by {size}", name, size) for size in MATRIX_SIZES for name in MATRIX_SOLVERS]
    for game, name, size in [*entrants, ("Liar's dice, six sides", "our LP, from OpenSpiel", 6)]:
        job, found = solver(name, size, 1, 300)
        if job.failure:
            row(game, name, job.failure, "", "")
        else:
            row(game, name, f"{found['seconds']:.2f} s", job.memory, f"{found['value']:.9f}")


def induction() -> None:
    cold, warm = (solver("our induction", 4, 20, 300)[1]["loading"] for _ in range(2))
    print(f"\nLoading the kernel takes {cold:.1f} s the first time, when it compiles, and then {warm:.1f} s.")
    header("N, T", "Solver", "Threads", "Time", "Times ours", "Peak memory", "Value")
    for (size, horizon), baselines in INDUCTION_GAMES.items():
        entrants = [("our induction", 2), *((name, 1) for name in baselines)]
        if (size, horizon) in ((4, 64), (6, 27)):
            entrants[1:1] = [("our induction", 1), ("our round-to-nearest", 2)]
        ours: dict = {}
        for name, threads in entrants:
            job, found = solver(name, size, horizon, 1200, NUMBA_NUM_THREADS=str(threads))
            if job.failure:
                row(f"{size}, {horizon}", name, threads, job.failure, "", "", "")
                continue
            ours = ours or found
            if name == "our induction" and found["value"] != ours["value"]:
                sys.exit("The number of threads changed the result.")
            times = f"{found['seconds']:.2f} s", f"{found['seconds'] / ours['seconds']:.2f}"
            row(f"{size}, {horizon}", name, threads, *times, job.memory, f"{found['value']:.12f}")


def own() -> None:
    """The experts have a baseline in plain C++, which needs g++."""
    here = Path(__file__).parent
    subprocess.run(["g++", "-O2", "-std=c++17", str(here / "experts.cpp"), "-o", "experts"], check=True)
    header("Question", "T", "Time", "Peak memory", "Value", "Width", "Beside it")
    for name, (_, horizon, _) in QUESTIONS.items():
        job = run([sys.executable, str(here / "own_questions.py"), name], 1800, 12e9)
        if job.failure:
            row(name, horizon, job.failure, "", "", "", "")
            continue
        found, beside = json.loads(job.output.splitlines()[-1]), ""
        if name.endswith("by hand"):
            plain = run(["./experts", name.split()[0], str(horizon)], 600, 8e9)
            if abs(float(plain.output) - float(found["value"])) > 1e-9:
                sys.exit("The baseline disagrees.")
            beside = f"plain C++ takes {plain.seconds / found['seconds']:.1f} times as long"
        elif name.startswith("a random game"):
            beside = f"{random_states(horizon) / found['seconds'] / 1e6:.1f} million states a second"
        row(
            name,
            horizon,
            f"{found['seconds']:.2f} s",
            job.memory,
            found["value"],
            f"{found['width']:.0e}",
            beside,
        )


def outcomes() -> None:
    header("Forecaster, adversary", "N, T", "Method", "Threads", "Time", "Ratio", "Peak memory", "Value")
    for (question, size, horizon), is_short in OUTCOME_GAMES.items():
        entrants = [("walk", 2), *[("listing", 2)] * is_short, *[("walk", 1)] * (horizon == 27)]
        first: dict = {}
        for method, threads in entrants:
            name = f"{method} for {question}"
            job, found = solver(name, size, horizon, 600, NUMBA_NUM_THREADS=str(threads))
            cells = question, f"{size}, {horizon}", method, threads
            if job.failure:
                row(*cells, job.failure, "", "", "")
                continue
            first = first or found
            if abs(found["value"] - first["value"]) > 1e-9:
                sys.exit("The methods disagree.")
            times = f"{found['seconds']:.2f} s", f"{found['seconds'] / first['seconds']:.1f}"
            row(*cells, *times, job.memory, f"{found['value']:.12f}")


def command(line: str) -> Job:
    return run([sys.executable, "-m", "minimaxcal", *shlex.split(line)], 3600, 16e9)


def shell(lines: list[str]) -> None:
    for line in WARM_UPS:
        command(line)
    header("Command", "Time", "Peak memory", "Value")
    for line in lines:
        job = command(line)
        shown = [
            text.removeprefix("value").strip() for text in job.output.splitlines() if text.startswith("value")
        ]
        row(f"`{line}`", job.failure or f"{job.seconds:.1f} s", job.memory, "".join(shown))


def commands() -> None:
    rng = random.Random(0)
    forecasts = (rng.randrange(10_001) / 10_000 for _ in range(10**6))
    Path("million.csv").write_text(
        "forecast,outcome\n" + "".join(f"{p},{int(rng.random() < p)}\n" for p in forecasts)
    )
    shell(COMMANDS)


def script(name: str) -> None:
    """One that prints its own table."""
    subprocess.run([sys.executable, str(Path(__file__).with_name(name))], check=True)


SECTIONS = {
    "lp": lp,
    "games": games,
    "induction": induction,
    "own": own,
    "outcomes": outcomes,
    "markov": partial(script, "markov_questions.py"),
    "engines": partial(script, "engine_order.py"),
    "commands": commands,
    "frontier": lambda: shell(FRONTIER),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"some of: {', '.join(SECTIONS)}; by default, all")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - SECTIONS.keys():
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["NUMBA_CACHE_DIR"] = folder  # so that the first compilation is a real one
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in sorted(chosen, key=lambda name: name != "induction"):
            SECTIONS[name]()


if __name__ == "__main__":
    main()
