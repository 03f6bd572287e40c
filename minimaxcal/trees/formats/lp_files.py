"""A game's linear program as a file for other solvers, in the LP format or in free MPS. HiGHS writes both."""

import shutil
from pathlib import Path
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.files.writing import FileKind, temporary
from minimaxcal.trees.formats.linear_program import linear_program

PROGRAM_FILE = FileKind("linear program")
# For each suffix, how a comment starts.
PROGRAM_COMMENTS = {".lp": "\\", ".mps": "*"}

# HiGHS reads no entry past the second size, and drops those below 1e-9.
_LARGEST_PAYOFF_RANGE = 1e-6, 1e15


def write_program(game: Any, path: Path, suffix: str) -> None:
    """Columns `y0`, `y1`, ... are player 2's plan, and rows `x0`, `x1`, ... are player 1's sequences."""
    lp = linear_program(game)

    import highspy
    import numpy as np
    from scipy import sparse

    from minimaxcal.trees.lp.highs import highs_model, loaded

    least, most = _LARGEST_PAYOFF_RANGE
    if lp.A.nnz and not least <= (largest := abs(lp.A).max()) < most:
        raise InputError(
            f"The largest payoff has the size {largest:.3g}, and solvers read a program rightly only if that "
            f"is from {least:g} to {most:g}. Scale the payoffs, or write an .efg file."
        )
    (replies, plans), duals = lp.A.shape, len(lp.e)
    model = highs_model(
        np.r_[np.zeros(plans), lp.e],
        sparse.block_array([[-lp.A, lp.E.T], [lp.F, None]]),
        (np.r_[np.zeros(replies), lp.f], np.r_[np.full(replies, np.inf), lp.f]),
        (np.r_[np.zeros(plans), np.full(duals, -np.inf)], np.full(plans + duals, np.inf)),
    )
    model.model_name_ = "game"
    model.col_names_ = _names("y", plans) + _names("q", duals)
    model.row_names_ = _names("x", replies) + _names("f", len(lp.f))
    body = path.with_name(f"{path.stem}.body{suffix}")
    with temporary(body), path.open("wb") as file:
        if loaded(model, {"small_matrix_value": 1e-12}).writeModel(str(body)) == highspy.HighsStatus.kError:
            raise OSError(0, "HiGHS could not write it")
        file.write(f"{PROGRAM_COMMENTS[suffix]} {PROGRAM_FILE.stamp}\n".encode())
        with body.open("rb") as written:
            shutil.copyfileobj(written, file)


def _names(letter: str, count: int) -> list[str]:
    return [f"{letter}{number}" for number in range(count)]
