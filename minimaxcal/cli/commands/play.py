import io
import secrets
import sys
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import minimaxcal as mc
from minimaxcal.cli import options
from minimaxcal.cli.output import game_heading, print_table, showing_progress
from minimaxcal.core.budget import spending
from minimaxcal.core.errors import InputError
from minimaxcal.core.quantities import size_text

if TYPE_CHECKING:
    from minimaxcal.play.match import Match, PlayedRound

_USUAL_SIZE = 3
_DECIMALS = 6
_PARTS = ("your mistakes", "opponent's mistakes", "your luck", "opponent's luck")


def command(
    size: Annotated[
        int | None, typer.Option("-N", help="Number of forecasts on the grid.", show_default=str(_USUAL_SIZE))
    ] = None,
    horizon: Annotated[int, typer.Option("-T", help="Number of rounds.")] = 10,
    side: Annotated[
        str | None,
        typer.Option(
            "--as",
            help="Your side: forecaster or adversary.",
            show_default="forecaster, if the opponent allows",
        ),
    ] = None,
    opponent: Annotated[
        str,
        typer.Option(help="optimal; an adversary, coin or contrarian; or a forecaster, such as foster."),
    ] = "optimal",
    html: Annotated[
        Path | None, typer.Option(help="Write the game as one web page, which works offline.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Seed for the opponent's draws.", show_default=False)
    ] = None,
    grid: options.GridText = "midpoints",
    measure: options.Measure = "ece",
    max_memory: options.MaxMemory = None,
    max_seconds: options.MaxSeconds = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Play either side of the calibration game, in the terminal or on a web page."""
    from minimaxcal.games.grid import GRID_NAMES, read_grid
    from minimaxcal.play.match import Match
    from minimaxcal.play.opponents import read_side
    from minimaxcal.play.page import write_page

    if size is None and grid.strip().lower() in GRID_NAMES:
        size = _USUAL_SIZE
    game = mc.CalibrationGame(read_grid(grid, size), horizon, measure=measure)
    role = read_side(side, opponent)
    if html is None:
        seed = secrets.randbelow(10**6) if seed is None else seed
        with showing_progress(), spending(max_memory, max_seconds):
            match = Match(game, role, opponent, rng=seed)
        _play(match, opponent, seed)
        return
    decimals = [text for text in grid.split(",") if "." in text]
    with showing_progress(), spending(max_memory, max_seconds):
        left_out = write_page(game, html, role, opponent, seed=seed, overwrite=overwrite, decimals=decimals)
    print(f"Wrote {html} ({size_text(html.stat().st_size)}): {game_heading(game)}")
    for name, reason in left_out.items():
        print(f"The opponent {name} is left out. {reason}")


def _play(match: "Match", opponent: str, seed: int) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    side, other, wish = (
        ("forecaster", "adversary", "low") if match.forecasts else ("adversary", "forecaster", "high")
    )
    print(game_heading(match.game))
    print(f"You are the {side}, and want a {wish} error. The {other} is {opponent}.")
    print("Type d to draw your move from the optimal mix, or q to stop.")
    print("Both sides move at once. The bias G(d) adds up outcome - d over the rounds with forecast d.")
    print(f"The error is a total divided by T. To get the total, {match.game.rules.measure.definition}.")
    print("A position's value is the expected final error if both sides play optimally from there.")
    print(f"The game's value is {match.opening_value:.6f}.")
    try:
        while len(match.rounds) < match.game.horizon:
            _show(match, match.play(action := _ask(match)), drawn=action is None)
    except EOFError:
        pass
    except KeyboardInterrupt:
        print()
    _summarise(match, seed)


def _ask(match: "Match") -> int | None:
    """The person's move as an index, or None to draw it. Stopping is an `EOFError`."""
    choices = [str(point) for point in match.game.grid] if match.forecasts else ["0", "1"]
    what = "forecast" if match.forecasts else "outcome"
    prompt = f"Round {len(match.rounds) + 1} of {match.game.horizon}. Your {what} ({', '.join(choices)}): "
    print()
    while True:
        print(prompt, end="", flush=True)
        line = sys.stdin.readline() if sys.stdin else ""
        answer = line.strip()
        if not (line and sys.stdin.isatty()):
            print(ascii(answer)[1:-1])  # what a terminal would have echoed
        if not line or answer.lower() in ("q", "quit", "exit"):
            raise EOFError
        if answer.lower() == "d":
            return None
        try:
            return match.game.grid.index(answer) if match.forecasts else choices.index(answer)
        except (InputError, ValueError):
            print(f"  Type one of {', '.join(choices)}, d to draw, or q to stop.")


def _show(match: "Match", played: "PlayedRound", *, drawn: bool) -> None:
    grid, rules = match.game.grid, match.game.rules
    if match.forecasts:
        reply = f"{played.outcome} (the adversary played 1 with probability {float(played.mix[1]):.3f})"
    else:
        shares = (
            f"{point} with probability {float(p):.3f}" for point, p in zip(grid, played.mix, strict=True) if p
        )
        reply = f"{played.forecast} (the forecaster played {' and '.join(shares)})"
    pairs = zip(grid, rules.unscaled(match.position.state), strict=True)
    given = abs(round(played.split.your_mistakes, _DECIMALS))
    remark = f" (your move gave away {given:.6f})" if given else ""
    if drawn:
        print(f"  you drew  {played.forecast if match.forecasts else played.outcome}")
    print(f"  {'outcome ' if match.forecasts else 'forecast'}  {reply}")
    print(f"  biases    {'   '.join(f'G({point}) = {bias}' for point, bias in pairs)}")
    print(f"  value     {match.position.value:.6f}{remark}")


def _summarise(match: "Match", seed: int) -> None:
    # Rounding the running totals, and not the parts, makes the printed figures add up.
    totals = [*accumulate(match.split[:-1], initial=match.opening_value), match.position.value]
    shown = [round(round(total, 9), _DECIMALS) for total in totals]
    played, horizon = len(match.rounds), match.game.horizon
    if played == horizon:
        print("\nThe game is over.")
        ending = "final error", f" {shown[-1]:.6f} = {match.game.error(each[:2] for each in match.rounds)}"
    else:
        print(f"\nStopped after {played} of {horizon} rounds.")
        ending = "position's value", f" {shown[-1]:.6f}"
    parts = zip(_PARTS, (f"{after - before:+z.6f}" for before, after in pairwise(shown)), strict=True)
    print_table([("game's value", f" {shown[0]:.6f}"), *parts, ending])
    print(f"The same moves meet the same draws with --seed {seed}.")
