"""What both walks over the outcomes share: the forecaster, the threads, the limits and the progress."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing, nullcontext
from threading import Lock, get_ident
from time import monotonic
from typing import Any, TypeVar

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import Budget
from minimaxcal.core.progress import Advance
from minimaxcal.games.repeated import Rules
from minimaxcal.players.array_forms import ArrayForm
from minimaxcal.runtime.threads import in_parallel, thread_count
from minimaxcal.runtime.vector_widths import aligned

REMEDY = "Lower N or T."
# A node's summary, mix and indices take about as much room and time as this many cells.
NODE_CELLS = 12

# A large level is cut into pieces of this many cells.
_PIECE_CELLS = 1 << 19
# Levels are taken whole up to this size, and only then shared out among the threads.
_SHARED_CELLS = 1 << 21
_PIECES_PER_THREAD = 16
# A thread's piece has about so many sequences at most, so that an interrupt does not wait long for it.
_PIECE_SEQUENCES = 1 << 21
# A form that is slower than this is Python code, in which threads would only get in each other's way.
_COMPILED_NODE_SECONDS = 2e-6
# A walk's pace is trusted after this long.
_TIMING_SECONDS = 3
# It is given up if it would need this many times the time that is left.
_MOST_OVERRUN_FACTOR = 1.5

_Done = TypeVar("_Done")


class OutcomeWalk:
    """Arrays are `rows[node]` and `mixes[x, node]`. `sequences` counts the nodes of the last round."""

    def __init__(
        self,
        rules: Rules,
        form: ArrayForm,
        budget: Budget,
        advance: Advance,
        sequences: float,
        *,
        watches_pace: bool,
    ) -> None:
        """With `watches_pace`, the walk is given up once its pace shows that it will not end in time."""
        self.rules, self.form, self.budget, self._advance = rules, form, budget, advance
        self._job, self._sequences, self._watches_pace = job_of(rules), sequences, watches_pace
        self._threads = thread_count() if form.seconds < _COMPILED_NODE_SECONDS else 1
        self._form_lock = nullcontext() if form.thread_safe else Lock()
        self._scratches: dict[tuple[int, Hashable], Array] = {}
        self._caller, self._lock = get_ident(), Lock()
        self._done = self._reported = self._started = 0.0

    def mixes(self, rows: Array) -> Array:
        with self._form_lock:
            mixes = self.form.mixes(rows, 0)
        return np.ascontiguousarray(mixes.T)

    def branches(self, rows: Array, mixes: Array, nodes: Array) -> Array:
        """The rows of `nodes` after outcome 0, and then after outcome 1."""
        with self._form_lock:
            return self.form.branches(rows, mixes.T, nodes)

    def check(self, memory: float) -> None:
        """Stop if the budget is used up, or has no room for `memory` more bytes."""
        self.budget.require(self._job, REMEDY, memory=memory)
        self.budget.check(self._job, REMEDY)

    def pieces(self, cells: int, *, shared: bool) -> int:
        """Into how many pieces to cut a level. The first cut is `shared` out among the threads."""
        if shared and cells <= _SHARED_CELLS:
            return 1
        least = max(_PIECES_PER_THREAD * self._threads, int(self._sequences / _PIECE_SEQUENCES))
        return max(round(cells / _PIECE_CELLS), least if shared else 1)

    def each(self, work: Callable[[Any], _Done], pieces: Sequence[Any]) -> list[_Done]:
        if self._threads == 1:
            return [work(piece) for piece in pieces]
        results = []
        with closing(in_parallel(work, pieces)) as finished:
            for result in finished:
                results.append(result)
                self.report(0)
        return results

    def scratch(self, name: Hashable, *shape: int) -> Array:
        """This thread's array of that name. Fresh ones would cost more in page faults than in use."""
        key, size = (get_ident(), name), math.prod(shape)
        if key not in self._scratches or len(self._scratches[key]) < size:
            self._scratches[key] = aligned(size + size // 2)
        return self._scratches[key][:size].reshape(shape)

    def report(self, sequences: float) -> None:
        """Count finished sequences. Only the calling thread shows the progress."""
        with self._lock:
            self._started = self._started if self._done else monotonic()
            self._done = done = self._done + sequences
        if get_ident() == self._caller:
            self._advance(done - self._reported)
            self._reported = done
        if self._watches_pace and done and (spent := monotonic() - self._started) > _TIMING_SECONDS:
            seconds = spent * (self._sequences - done) / done
            if seconds > _MOST_OVERRUN_FACTOR * self.budget.seconds_left:
                self.budget.require(self._job, REMEDY, seconds=seconds)


def job_of(rules: Rules) -> str:
    return f"The worst case for {rules.label}"
