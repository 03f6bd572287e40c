"""The game as one web page: the solver's tables, with the script and styles of `web/` that read them."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from minimaxcal.core.budget import check_budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.quantities import size_text
from minimaxcal.core.rationals import read_number
from minimaxcal.files.writing import FileKind, PathLike, replacing, require_writable
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.play.opponents import OPPONENTS, OPTIMAL, OTHER_SIDE
from minimaxcal.players.user_strategies import Role
from minimaxcal.solvers.named import resolve
from minimaxcal.solvers.solved_states import SolvedState
from minimaxcal.solvers.walk import Walk, WalkedRound

PAGE = FileKind("web page")

# A page that is larger than this is hard to send by mail.
_PAGE_BYTES = 10**7
# The most that the script, styles and words take.
_FRAME_BYTES = 10**5
# An opponent that was not asked for is left out if its table passes this size.
_OPPONENT_BYTES = 10**6
# More would not fit on a phone's screen.
_MOST_FORECASTS = 12
_MOST_ROUNDS = 100
_DECIMALS = 9
# In the order in which each needs the others.
_SCRIPTS = ("match.js", "charts.js", "address.js", "words.js", "page.js")
_REMEDY = "Lower N or T."

Table = dict[str, list[Any]]


def write_page(
    game: CalibrationGame,
    path: PathLike,
    side: Role,
    opponent: str,
    *,
    seed: int | None,
    overwrite: bool,
    decimals: Iterable[str] = (),
) -> dict[str, str]:
    """Write a page that opens on this side and opponent. Return those that were left out, and why.

    A forecast that is among the `decimals` is shown as it is written there, and any other as a fraction.
    """
    require_writable(path, PAGE, overwrite=overwrite)
    if len(game.grid) > _MOST_FORECASTS:
        raise TooLargeError(f"A page shows at most {_MOST_FORECASTS} forecasts. Lower N; N = 3, T = 10 fits.")
    room = _PAGE_BYTES - _FRAME_BYTES - (0 if opponent == OPTIMAL else _OPPONENT_BYTES)
    optimal = _optimal_table(game, room)
    opponents, left_out = _opponent_tables(game, opponent, len(_json(optimal)))
    labels = {read_number(text, "A forecast"): text.strip() for text in decimals}
    measure = game.rules.measure
    contents = {
        "id": f"{zlib.crc32(f'{game.grid!r} {game.horizon} {measure.name}'.encode()):08x}",
        "forecasts": [
            {"label": labels.get(point, str(point)), "chance": float(point)} for point in game.grid
        ],
        "horizon": game.horizon,
        "measure": {"name": measure.name, "definition": measure.definition},
        "side": side,
        "opponent": opponent,
        "seed": "" if seed is None else str(seed),
        "optimal": optimal,
        "opponents": opponents,
    }
    with replacing(path, PAGE, overwrite=overwrite) as scratch:
        scratch.write_text(_html(contents), "utf-8")
    return left_out


def _optimal_table(game: CalibrationGame, room: int) -> Table:
    """Each position's value, both optimal mixes and its next rows. All are listed before any is solved."""
    size, job = len(game.grid), f"The page for {game.rules.label}"
    rules = replace(game, horizon=min(game.horizon, _MOST_ROUNDS + 1)).rules
    walk = Walk(rules, None, None, job, _REMEDY)
    table: Table = {"values": [], "forecaster": [], "adversary": [], "next": []}
    arrivals = []

    def too_large(longest: int) -> TooLargeError:
        return TooLargeError(
            f"{job} would be too large: a page has at most {size_text(_PAGE_BYTES)} and "
            f"{_MOST_ROUNDS} rounds. N = {size}, T = {longest} would fit."
        )

    for played, now in enumerate(walk):
        table["next"].append(_next_rows(now, size))
        # An optimal mix needs two actions at most, and each number takes three bytes beside its decimals.
        mixes_bytes = 2 * size + 4 * (_DECIMALS + 3)
        room -= len(_json(table["next"][-1])) + len(now.states) * mixes_bytes
        room -= len(walk.states) * (_DECIMALS + 3)
        if room < 0 or played == _MOST_ROUNDS:
            raise too_large(played)
        # A move leads each position to a row of its own, which bounds the next round before it is listed.
        least = len(walk.states) * mixes_bytes + 2 * size * len(_json([*range(len(walk.states))]))
        if played + 1 < game.horizon and least > room:
            raise too_large(played + 1)
        arrivals.append(list(now.edges(now.arrivals)))
    positions = [SolvedState.opening(game)]
    for edges in arrivals:
        rows = []
        for position in positions:
            check_budget(job, _REMEDY)
            mixes = position.forecaster_mix(), position.adversary_mix()
            rows.append((_rounded(position.value), *map(_shares, mixes)))
        for name, column in zip(("values", "forecaster", "adversary"), zip(*rows, strict=True), strict=True):
            table[name].append(column)
        positions = [positions[parent].after(move) for parent, move in edges]
    table["values"].append([_rounded(position.value) for position in positions])
    return table


def _opponent_tables(
    game: CalibrationGame, chosen: str, used: int
) -> tuple[dict[Role, list[dict[str, Any]]], dict[str, str]]:
    """Each side's opponents, and those left out. `used` bytes are taken, and the `chosen` one comes next."""
    room, tables, left_out = _PAGE_BYTES - _FRAME_BYTES - used, {OPTIMAL: Table()}, {}
    others = [(side, name) for side, names in OPPONENTS.items() for name in names if name != OPTIMAL]
    for side, name in sorted(others, key=lambda pair: pair[1] != chosen):
        try:
            tables[name] = _opponent_table(game, side, name, room, is_chosen=name == chosen)
            room -= len(_json(tables[name]))
        except (InputError, TooLargeError) as refusal:
            if name == chosen:
                raise
            left_out[name] = str(refusal)
    return {
        side: [
            {"name": name, "about": about, **tables[name]} for name, about in names.items() if name in tables
        ]
        for side, names in OPPONENTS.items()
    }, left_out


def _opponent_table(game: CalibrationGame, side: Role, name: str, room: int, *, is_chosen: bool) -> Table:
    """The mix and the next rows of each state that the opponent can be led to."""
    size, job = len(game.grid), f"The table of {name} for {game.rules.label}"
    machine, forecasts = resolve(game, name, OTHER_SIDE[side]), side == "adversary"
    first, second = (machine, None) if forecasts else (None, machine)
    table: Table = {"mixes": [], "next": []}
    used, allowed = 0, room if is_chosen else min(room, _OPPONENT_BYTES)
    for played, now in enumerate(Walk(game.rules, first, second, job, _REMEDY, sums=False)):
        table["mixes"].append([_shares(turn.rows if forecasts else turn.columns) for turn in now.turns])
        table["next"].append(_next_rows(now, size))
        used += sum(len(_json(rounds[-1])) + 1 for rounds in table.values())
        if used > allowed:
            raise TooLargeError(
                f"{job} would not fit on the page. About T = {played} would."
                if is_chosen
                else f"Its table passes {size_text(allowed)} after {played} rounds. "
                f"With --opponent {name}, it may take all the room on the page."
            )
    return table


def _next_rows(now: WalkedRound, forecasts: int) -> list[list[int]]:
    """For each position, where each move leads. One that is never played has 0."""
    places = np.array([2 * branch.move[0] + branch.move[1] for branch in now.branches])
    rows = np.zeros((len(now.states), 2 * forecasts), dtype=int)
    rows[now.parents, places[now.branch_of]] = now.children
    return list(rows.tolist())


def _shares(mix: Mix) -> list[float]:
    return [_rounded(float(probability)) for probability in mix]


def _rounded(number: float) -> float:
    rounded = round(number, _DECIMALS)
    return int(rounded) if rounded.is_integer() else rounded


def _json(contents: object) -> str:
    """With no "<", which could end the element that holds it."""
    return json.dumps(contents, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")


def _html(contents: object) -> str:
    def read(name: str) -> str:
        return (files(__package__) / "web" / name).read_text("utf-8")

    # A page that is opened as a file cannot import modules, so they are joined into one.
    script = re.sub(r"^import .*\n", "", "\n".join(map(read, _SCRIPTS)), flags=re.MULTILINE)
    scripts = f'<script id="game" type="application/json">{_json(contents)}</script>\n'
    scripts += f'<script type="module">\n{script}</script>'
    styles = f"<!-- {PAGE.stamp} -->\n<style>\n{read('page.css')}</style>"
    return read("page.html").replace("<!-- styles -->", styles).replace("<!-- scripts -->", scripts)
