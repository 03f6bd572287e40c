"""What is paid in final states, in floats with a bound on the error. Every compiled pass asks here."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import ROUNDING, nearest_float
from minimaxcal.games.measures.vectorized import LARGEST_TOTAL, VectorizedTotal, conditioned_error
from minimaxcal.games.repeated import Rules
from minimaxcal.runtime.threads import PicklableLock

_ARRAY_SECONDS = 8e-9  # per state and coordinate
_PYTHON_SECONDS = 3e-6
_ENTRIES_AT_ONCE = 2**17  # so that a total's temporary arrays stay in the cache
_LARGEST_SCALE = 2**400  # beyond it, the square of a bias could underflow
_LEAST_SIZE = 2.0**-900  # errors in proportion to this cover underflow


class FloatMeasure:
    """The measure's totals in final states.

    Attributes
    ----------
    error : a bound on the error of every total returned so far.
    seconds : an estimate of the time for each state.
    thread_safe : whether several threads may call `totals` at once.
    largest : a guess at the largest total in size, made without calling the measure.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules, measure = rules, rules.measure
        norm = rules.horizon * rules.step_norm
        self._norm, self.largest = nearest_float(norm), nearest_float(norm * _total_over_norm(rules))
        self._vectorized = None
        # Floats stand in for an exact form only where they are known to be near it.
        is_near = measure.vectorized and measure.well_conditioned and rules.scale < _LARGEST_SCALE
        if measure.pays_floats or is_near:
            self._vectorized = VectorizedTotal(measure, rules.scale, rules.points, rules.horizon)
        self.thread_safe = bool(self._vectorized and measure.thread_safe)
        self.seconds = len(rules.start) * (_ARRAY_SECONDS if self._vectorized else _PYTHON_SECONDS)
        if measure.seconds:
            self.seconds += measure.seconds(rules.dimension, rules.horizon)
        self.error = Fraction(0)
        self._lock = PicklableLock()

    def totals(self, states: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each row, a state as `Rules.step` sums them. Rows of Python's long integers work too."""
        totals, largest_error = np.empty(len(states)), 0.0
        rows = max(_ENTRIES_AT_ONCE // states.shape[1], 2**7)
        for start in range(0, len(states), rows):
            totals[start : start + rows], error = self._block(states[start : start + rows])
            largest_error = max(largest_error, error)
        with self._lock:
            self.error = max(self.error, Fraction(largest_error))
        return totals

    def _block(self, states: NDArray[np.int64]) -> tuple[NDArray[np.float64], float]:
        size, pays_floats = self._rules.dimension, self._rules.measure.pays_floats
        if self._vectorized and (pays_floats or states.dtype.kind == "i"):
            totals = self._vectorized.of_many(states[:, :size], states[:, size:])
            if not pays_floats:
                return totals, conditioned_error(size, self._norm)
        else:
            exact = [self._rules.total(tuple(state)) for state in states.tolist()]
            totals = np.array([paid if isinstance(paid, float) else nearest_float(paid) for paid in exact])
        largest = float(abs(totals).max())
        if largest > LARGEST_TOTAL:
            raise InputError(f"The measure reaches {largest:.1e}, too large for floats. Scale it down.")
        return totals, ROUNDING * max(largest, _LEAST_SIZE)


def _total_over_norm(rules: Rules) -> Fraction:
    """How many times the l1 norm of the biases a total is known to reach, or else 1."""
    measure = rules.measure
    if measure.distinguishers and measure.distinguishers.vertices and not measure.at_most_ece:
        vertices, unit = measure.distinguishers.vertices(rules.dimension)
        return Fraction(max(abs(entry) for vertex in vertices for entry in vertex), unit)
    return max(Fraction(1), sum(measure.within_ece or (), Fraction(0)))
