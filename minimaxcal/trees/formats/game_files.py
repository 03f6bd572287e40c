"""Reading and writing game files: Gambit's `.efg` and `.nfg`, a matrix in CSV, and linear programs."""

import os
import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from minimaxcal.core import progress
from minimaxcal.core.budget import Budget, spending
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.quantities import size_text
from minimaxcal.files.table_reader import reading_text
from minimaxcal.files.writing import PathLike, replacing, require_writable
from minimaxcal.games.transition import DynamicGame
from minimaxcal.trees.builder import SMALLER_GAME
from minimaxcal.trees.formats.any_game import game_tree
from minimaxcal.trees.formats.gambit.efg import efg_lines, read_efg
from minimaxcal.trees.formats.gambit.nfg import nfg_lines, read_nfg
from minimaxcal.trees.formats.gambit.tokens import END, GAME_FILE, Tokens
from minimaxcal.trees.formats.lp_files import PROGRAM_COMMENTS, PROGRAM_FILE, write_program
from minimaxcal.trees.formats.matrix_files import NAMES, read_matrix
from minimaxcal.trees.tree import Tree

MAX_FILE_BYTES = 200_000_000

_READERS = {"EFG": read_efg, "NFG": read_nfg}
_GAMBIT_SUFFIXES = (".efg", ".nfg")
_MATRIX_SUFFIXES = (".csv", ".tsv")


def read_game(
    path: PathLike,
    names: str | None = None,
    *,
    encoding: str = "utf-8",
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> Tree:
    """Read a two-player constant-sum game from a Gambit `.efg` or `.nfg` file, or a matrix in CSV.

    Numbers are read exactly. A matrix becomes a tree in which player 2 does not see player 1's move.

    Parameters
    ----------
    path : str or path
        A CSV file holds the payoffs to player 1, who picks the row. Its first row and its
        first column may hold names.
    names : {"rows", "columns", "both", "none"}, optional
        What a CSV file names: the first column names the rows, and the first row the columns. All the other
        cells are payoffs. By default text is names, and numbers that could be names are refused.
    encoding : str
        Such as ``"cp1252"`` or ``"utf-16"``.
    max_memory, max_seconds : optional
        As in `solve`.

    Returns
    -------
    Tree

    Raises
    ------
    InputError
        With the line, for a syntax error, other than two players, general-sum payoffs or imperfect recall.
    TooLargeError
        Past 200 MB, 5,000,000 nodes, or the limits.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> import tempfile, pathlib
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pennies.nfg")
    ...     _ = path.write_text('NFG 1 R "Pennies" { "A" "B" } { 2 2 } 1 -1  -1 1  -1 1  1 -1')
    ...     mc.read_game(path)
    ...
    <Tree 'Pennies': 7 nodes, 1 and 1 information sets>
    """
    if names not in (None, *NAMES):
        raise InputError(f"--names (names=) must be rows, columns, both or none, not {reprlib.repr(names)}.")
    job = f"Reading {path}"
    with (
        spending(max_memory, max_seconds) as budget,
        progress.task("Reading the game", None),
        reading_text(file := _read_path(path), encoding, "Give an .efg, .nfg or .csv file.") as opened,
    ):
        text = _read_text(file, opened, budget, job)
        tokens, suffix = Tokens(text, budget, job), file.suffix.lower()
        has_rows = tokens.next != END and suffix not in _GAMBIT_SUFFIXES
        is_csv = tokens.next not in _READERS and (has_rows or suffix in _MATRIX_SUFFIXES)
        try:
            if is_csv:
                return read_matrix(text, names, budget, job)
            if tokens.next not in _READERS:
                raise tokens.unexpected("EFG or NFG, the start of a Gambit game file")
            if names:
                raise InputError(
                    "This is a Gambit file, which has its own names. Leave out --names (names=)."
                )
            return _READERS[tokens.take()](tokens)
        except InputError as error:
            place = path if is_csv else f"{path}, line {tokens.line}"
            raise InputError(f"{place}: {error}") from None


def write_game(
    game: Any,
    path: PathLike,
    *,
    overwrite: bool = False,
    max_memory: int | str | None = None,
    max_seconds: float | None = None,
) -> None:
    """Write a game in the format that the suffix of `path` names: one of Gambit's, or a linear program.

    An `.efg` file reads back as an equal tree. An `.nfg` file holds the reduced normal form, which has the
    same value but exists for tiny games only. The adversary is player 1, so a file's value is the game's.
    Both hold every number as a fraction. An `.lp` or `.mps` file holds the game's `linear_program`, with 15
    digits, for any LP solver.

    Parameters
    ----------
    game : anything that `game_tree` takes
    path : str or path
        It ends in ``.efg``, ``.nfg``, ``.lp`` or ``.mps``. A file there is replaced whole, or left untouched.
    overwrite : bool
        Replace whatever is at `path`. By default, only an unedited game file of ours is replaced.
    max_memory, max_seconds : optional
        As in `solve`.

    Examples
    --------
    >>> import tempfile, minimaxcal as mc
    >>> game = mc.CalibrationGame(mc.Grid.midpoints(2), 2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mc.write_game(game, f"{folder}/game.efg")
    ...     mc.read_game(f"{folder}/game.efg") == mc.game_tree(game)
    ...
    True
    """
    if isinstance(game, str | os.PathLike):
        raise InputError(
            f"write_game takes the game first and then the path, not a {type(game).__name__} first."
        )
    suffix = _read_path(path).suffix.lower()
    kind = PROGRAM_FILE if suffix in PROGRAM_COMMENTS else GAME_FILE
    require_writable(path, kind, overwrite=overwrite)
    if suffix not in (*_GAMBIT_SUFFIXES, *PROGRAM_COMMENTS):
        raise InputError(f"Cannot tell the format of {path}. End its name with .efg, .nfg, .lp or .mps.")
    with (
        spending(max_memory, max_seconds) as budget,
        replacing(path, kind, overwrite=overwrite) as scratch,
        progress.task("Writing the game", None),
    ):
        if kind is PROGRAM_FILE:
            write_program(game, scratch, suffix)
            return
        tree, keep_names = game_tree(game), not isinstance(game, DynamicGame)
        lines = efg_lines(tree) if suffix == ".efg" else nfg_lines(tree, keep_names=keep_names)
        _write_lines(lines, scratch, path, budget)


def _write_lines(lines: Iterable[str], scratch: Path, path: PathLike, budget: Budget) -> None:
    job, size = f"Writing {path}", 0
    with scratch.open("wb") as file:
        for line in lines:
            budget.check(job, SMALLER_GAME)
            try:
                size += file.write(f"{line}\n".encode())
            except UnicodeEncodeError:
                raise InputError(
                    f"A label in {reprlib.repr(line)} is not valid Unicode. Change it."
                ) from None
            _require_small(size, path)


def _read_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"Give the name of a game file, not {reprlib.repr(path)}.")
    return Path(path)


def _read_text(path: Path, file: TextIO, budget: Budget, job: str) -> str:
    _require_small(size := path.stat().st_size, path)
    budget.require(job, SMALLER_GAME, memory=2 * size)  # its bytes, and their text
    # A pipe has no size to check beforehand.
    text = file.read(-1 if path.is_file() else min(budget.memory // 2, MAX_FILE_BYTES) + 1)
    _require_small(len(text), path)
    budget.require(job, SMALLER_GAME, memory=2 * len(text))
    return text.removeprefix("\ufeff")


def _require_small(size: int, path: PathLike) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLargeError(
            f"{path} goes past {size_text(MAX_FILE_BYTES)}, the limit for a game file. Use a smaller game."
        )
