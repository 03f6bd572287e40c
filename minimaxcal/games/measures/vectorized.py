"""Calls a vectorized total so that each state gets one float, whichever states it is asked about with."""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import ROUNDING, nearest_float
from minimaxcal.core.users_code import runs_users_code

LARGEST_TOTAL = sys.float_info.max / 16
# NumPy adds up a lone row in another order than many, and BLAS so treats the rows after its last full group.
_ROW_GROUP = 16
# Biases are moved by between one and two times this share of themselves: far more than rounding moves them.
_NUDGE = 2.0**-42
# Those that are 0 share this much of their state's nudge, which is too little to cancel the others' moves.
_NUDGE_OF_ZEROS = 2.0**-4
# A total that moves by less than this share of its scale is not looked at again.
_HARMLESS = 2.0**-37
# A larger nudge moves a continuous total further, even at a cusp as sharp as a seventh root's. A jump moves
# it as far under any nudge.
_SHOVE = 2.0**8
_LEAST_GROWTH = 2


class VectorizedTotal:
    """A `Measure`'s vectorized total, for records of one length on one grid."""

    def __init__(self, measure: Any, scale: int, points: Sequence[int], rounds: int) -> None:
        self._measure, self._scale = measure, scale
        self._keywords: dict[str, Any] = {}
        if measure.grid:
            self._keywords = {"grid": np.array([point / scale for point in points]), "rounds": rounds}
            self._keywords["grid"].flags.writeable = False

    def of_one(self, scaled: Sequence[int], counts: Sequence[int]) -> float:
        return float(self.of_many(np.array([scaled], dtype=object), np.array([counts], dtype=np.int64))[0])

    def of_many(self, scaled: Any, counts: Any) -> Any:
        """The totals of rows of whole numbers. The function gets the float nearest to each bias."""
        if max(self._scale, scaled.max(), -scaled.min()) <= 2**53:
            # With each column in one piece, NumPy reduces along short rows many times faster.
            biases = scaled.astype(float, order="F")
            biases /= self._scale
        else:
            rows = [[nearest_float(Fraction(bias, self._scale)) for bias in row] for row in scaled.tolist()]
            biases = np.array(rows, order="F")
        counts = np.asfortranarray(counts)
        totals = self._finite(biases, counts)
        if not self._measure.well_conditioned:
            self._refuse_jumps(biases, counts, totals)
        return totals

    def _refuse_jumps(self, biases: Any, counts: Any, totals: Any) -> None:
        """At a jump, the function's own rounding decides the payment, even if the biases are exact."""
        size, norms = biases.shape[1], np.maximum(abs(biases).sum(axis=1), 1 / self._scale)
        zeros = (biases == 0) & (counts > 0) if self._measure.counts else biases == 0
        nudges = np.multiply(zeros, (norms * (_NUDGE_OF_ZEROS / size))[:, np.newaxis], order="F")
        nudges += biases
        nudges *= _NUDGE * _weights(size)
        moves = self._moves(biases, counts, totals, nudges)
        rows = np.flatnonzero(moves > _HARMLESS * np.maximum(norms, abs(totals)))
        if not len(rows):
            return
        further = self._moves(biases[rows], counts[rows], totals[rows], _SHOVE * nudges[rows])
        if (jumps := rows[moves[rows] >= further / _LEAST_GROWTH]).size:
            raise InputError(
                f"The measure jumps at the biases {_shown(biases[jumps[0]])}, where rounding could decide "
                "its total. Put the jump between two final states, or leave out vectorized=True to get the "
                "biases as exact fractions."
            )

    def _moves(self, biases: Any, counts: Any, totals: Any, nudges: Any) -> Any:
        above, below = self._call(biases + nudges, counts), self._call(biases - nudges, counts)
        # A NaN lies past the edge of the function's domain, as below 0 for a root, and is passed over.
        return np.fmax(abs(above - totals), abs(below - totals))

    def _finite(self, biases: Any, counts: Any) -> Any:
        totals = self._call(biases, counts)
        if not max(totals.max(), -totals.min()) <= LARGEST_TOTAL:
            row = (abs(totals) <= LARGEST_TOTAL).argmin()
            raise InputError(
                f"The measure returned {totals[row]} for the biases {_shown(biases[row])}. "
                f"It must return finite numbers, below {LARGEST_TOTAL:.0e} in size."
            )
        return totals

    @runs_users_code
    def _call(self, biases: Any, counts: Any) -> Any:
        arguments = [_padded(biases, float)]
        if self._measure.counts:
            arguments.append(_padded(counts, np.int64))
        shape = arguments[0].shape
        # `np.where(counts > 0, biases / counts, 0)` is a fair way to write a total.
        with np.errstate(all="ignore"):
            totals = np.asarray(self._measure.total(*arguments, **self._keywords))
        if totals.shape != shape[:1] or totals.dtype.kind not in "fiub":
            raise InputError(
                f"A vectorized measure must return one real number for each row. For biases of shape "
                f"{shape} it returned {totals.dtype} of shape {totals.shape}. Reduce with axis=1."
            )
        if totals.dtype.kind == "f" and totals.dtype.itemsize < 8:
            raise InputError(f"The measure returned {totals.dtype}, which is too coarse. Use float64.")
        return totals[: len(biases)].astype(float)


def conditioned_error(coordinates: int, norm: float) -> float:
    """How far a `well_conditioned` total is from its exact form, if no l1 norm exceeds `norm`."""
    return (6 * coordinates + 24) * ROUNDING * norm


def _padded(rows: Any, dtype: type) -> Any:
    """A copy, which the function may change, with its last row repeated to fill a group."""
    length = len(rows) + -len(rows) % _ROW_GROUP
    # With as many rows as columns, a total over the wrong axis would have the right shape.
    padded: Any = np.empty((length + _ROW_GROUP * (length == rows.shape[1]), rows.shape[1]), dtype, order="F")
    padded[: len(rows)], padded[len(rows) :] = rows, rows[-1]
    return padded


def _weights(size: int) -> Any:
    """From 1 to 2, in no simple ratio, so that a nudge crosses any jump that a state lies on."""
    return 1 + np.sqrt(np.arange(size) + math.e) * math.pi % 1


def _shown(biases: Any) -> str:
    return f"({', '.join(f'{bias:.12g}' for bias in biases)})"
