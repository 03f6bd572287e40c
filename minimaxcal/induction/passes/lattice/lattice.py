"""One backward pass over a calibration game's states, ranked by `layout`.

Under ECE it stores a state's value less the absolute biases so far, which moving a label to an edge leaves
alone. Under any other measure it has no edges, and starts from the totals of the final states.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array, Floats
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import TooLargeError
from minimaxcal.core.progress import task
from minimaxcal.files.checkpoints import Stage
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.induction.one_round.backups import Backup
from minimaxcal.induction.passes.lattice.final_round import FinalRound
from minimaxcal.induction.passes.lattice.layout import (
    BLOCK,
    LANES,
    LabelMoves,
    RoundLayout,
    connect,
    lay_out,
    locate,
)
from minimaxcal.induction.passes.lattice.ranking import Axes, Ranking
from minimaxcal.induction.passes.lattice.table_strategies import StoredValues, TableMachine
from minimaxcal.players.machine import Machine
from minimaxcal.runtime.threads import in_parallel, thread_count
from minimaxcal.runtime.vector_widths import aligned

# Handing a chunk to a thread costs about 1e-4 s, and the budget is checked between chunks.
_SHORTEST_CHUNK_SECONDS = 5e-4
_LONGEST_CHUNK_SECONDS = 0.03
_CACHED_ROUNDS = 64
_REMEDY = "Lower N or T."
_NO_MIXES, NO_OUTCOMES = np.zeros((0, 0)), np.zeros(0, np.uint8)

# A round's layout, the next one's, and the moves between them.
Prepared = tuple[RoundLayout, RoundLayout, LabelMoves]
# Those, the next round's values, and this round's.
RoundArrays = tuple[RoundLayout, RoundLayout, LabelMoves, Floats, Floats]


class PassResult(NamedTuple):
    """Bounds on the value, per round, and the rounds that were kept."""

    lower: Fraction
    upper: Fraction
    tables: dict[int, tuple[RoundLayout, Floats]]


@dataclass(frozen=True)
class LatticePass(Ranking):
    method: ClassVar[str] = "induction"

    def run(self, budget: Budget, *, keep: bool = False, title: str = "Backward induction") -> PassResult:
        """With `keep`, the result holds every round's values."""
        tables = {}
        figures: dict[str, Any] = {}
        for t, layout, values in self._rounds(budget, title, figures, keep=keep):
            if keep:
                tables[t] = layout, values
        return PassResult(*self._bounds(float(values[0]), self.game, **figures), tables)

    def horizons(self, budget: Budget) -> dict[int, tuple[Fraction, Fraction]]:
        """ECE's bounds for this horizon and each `stride`-th shorter one, which the pass covers too."""
        totals: dict[str, float] = {}
        for t, layout, values in self._rounds(budget, "Backward induction", totals):
            if t % self._stride == 0:
                totals[str(self.game.horizon - t)] = float(values[locate(layout, self.start)])
        return {
            int(left): self._bounds(total, replace(self.game, horizon=int(left)))
            for left, total in totals.items()
        }

    def _bounds(
        self, total: float, game: CalibrationGame, largest_total: float = 0, final_error: float = 0
    ) -> tuple[Fraction, Fraction]:
        error = self._total_error(game.horizon, largest_total) + Fraction(final_error)
        return game.rules.payment(Fraction(total) - error), game.rules.payment(Fraction(total) + error)

    @property
    def _stage_key(self) -> str | None:
        """What tells this pass from every other in a checkpoint."""
        choices = self.window, self.single, self.residues, self.compact, self.counted, self.mirrored
        return f"lattice {self.game.grid} {self.game.horizon} {self.backup.name} {choices}"

    def _rounds(
        self, budget: Budget, title: str, figures: dict[str, Any], *, keep: bool = False
    ) -> Iterator[tuple[int, RoundLayout, Floats]]:
        """Each round's values, from the last round back. A checkpoint saves and restores `figures`."""
        job = f"Backward induction for {self.game.rules.label}"
        stage = Stage(None if keep else self._stage_key, self.cost.memory, self.cost.seconds)
        try:
            with task(title, self.cost.states) as advance:

                def report(cells: int) -> None:
                    advance(cells)
                    if budget.seconds_left < 0:
                        budget.check(job, _REMEDY)

                yield from self._fill_rounds(
                    stage, figures, report, partial(budget.require, job, _REMEDY), keep
                )
        except MemoryError:
            raise TooLargeError(f"{job} needs more memory than is available. {_REMEDY}") from None

    def _fill_rounds(
        self,
        stage: Stage,
        figures: dict[str, Any],
        report: Callable[[int], None],
        require: Callable[..., None],
        keep: bool,
    ) -> Iterator[tuple[int, RoundLayout, Floats]]:
        dtype = np.dtype(np.float32 if self.single else np.float64)
        layout, prepared = self._tables()
        final = None
        if not self.settles:
            axes, checked = self._axes(0), self.mirrored and self.seems_mirrored
            final = FinalRound(self.game, axes, self.order, layout(self.game.horizon), self.counted, checked)
        saved = stage.resumed()
        first, done = saved.get("t", self._last_round), saved.get("done", 0)
        figures.update(saved.get("notes", {}))
        for _ in final.confirm() if final and saved else ():
            report(0)
        # Unless rounds are kept, two arrays take turns: fresh pages can cost a third of a large pass.
        following = saved.pop("following", np.zeros(1, dtype))
        buffers = {1 - first % 2: following, first % 2: saved.pop("values", np.zeros(0, dtype))}
        room = 0 if keep else int(self.cost.memory / 2 / dtype.itemsize)

        def state() -> dict[str, Any]:
            arrays = {"following": following, "values": values} if done else {"following": following}
            return {"t": t - (not done), "done": done, "notes": figures} | arrays

        held = 0
        for t in range(first, -1, -1):
            cells = layout(t).cells
            held = (held if keep else 0) + following.nbytes
            require(memory=held + cells * dtype.itemsize)
            if keep or len(buffers[t % 2]) < cells:
                del buffers[t % 2]
                buffers[t % 2] = np.empty(max(cells, room), dtype)
            values = buffers[t % 2][:cells]
            if final and t == self.game.horizon:
                filling = final.fill(values, done, figures)
            else:
                filling = self._fill(t, prepared, following, values, done)
            for count in filling:
                done += count
                report(count)
                if not (final and t == self.game.horizon and final.has_user_measure):
                    stage.offer(state, costly=True)
            following, done = values, 0
            yield t, layout(t), values
            if t:
                stage.offer(state)

    def _tables(self) -> tuple[Callable[[int], RoundLayout], Callable[[int], Prepared]]:
        """Each round's layout, and what its kernel reads."""
        # Inside a window, the middle rounds of a long game repeat every `stride` rounds.
        recent = lru_cache(maxsize=min(self._stride + 2, _CACHED_ROUNDS) if self.settles else 2)

        @recent
        def laid_out(axes: Axes, rounds: int) -> RoundLayout:
            return lay_out(axes, self._partners, rounds)

        @recent
        def linked(now: tuple[Axes, int], then: tuple[Axes, int]) -> Prepared:
            after, before = laid_out(*then), laid_out(*now)
            return before, after, connect(now[0], before, then[0], after, pays=self.settles)

        @lru_cache(maxsize=2)
        def prepared(t: int) -> Prepared:
            if t < self._last_round:
                return linked(self._key(t), self._key(t + 1))
            # Nothing is stored after the last round, so every successor reads as 0.
            now, then, step = linked(self._key(t), (self._axes(t + 1), 0))
            return now, then._replace(rounds=-1), step

        return lambda t: prepared(t)[0] if t < self.game.horizon else laid_out(*self._key(t)), prepared

    def _fill(
        self, t: int, prepared: Callable[[int], Prepared], following: Floats, values: Floats, done: int
    ) -> Iterator[int]:
        """Fill `values[done:]`, and yield the size of each chunk, in order, once it is finished."""
        arrays, threads = (*prepared(t), following, values), self._threads

        def chunk(start: int | None) -> int:
            if start is None:  # the next round's tables are built meanwhile
                prepared(max(t - 1, 0))
                return 0
            stop = min(start + size, len(values))
            self._value_cells(t, arrays, start, stop)
            return stop - start

        seconds = len(values) * self._estimates[2]
        # The number of chunks is a multiple of the threads, so that they end together.
        chunks = threads * math.ceil(seconds / threads / _LONGEST_CHUNK_SECONDS)
        size = math.ceil(len(values) / max(min(chunks, int(seconds / _SHORTEST_CHUNK_SECONDS)), 1))
        starts = range(done, len(values), size)
        shared = threads > 1 and len(starts) > 1
        return filter(None, in_parallel(chunk, [None, *starts])) if shared else map(chunk, starts)

    @property
    def _threads(self) -> int:
        return thread_count()

    def _value_cells(self, t: int, arrays: RoundArrays, start: int, stop: int) -> None:
        self._run_kernel(t, arrays, start, stop, _NO_MIXES, NO_OUTCOMES)

    def _run_kernel(
        self, t: int, arrays: RoundArrays, start: int, stop: int, mixes: Floats, outcomes: Array
    ) -> None:
        from minimaxcal.induction.passes.lattice.kernels import value_cells

        moves, backup = 2 * len(self.order), (int(self.backup.kind), self.chances(t))
        fixed = mixes, np.array(self.order), outcomes
        lines = aligned((moves + 1) * (BLOCK + LANES)).reshape(moves + 1, -1)
        scratch = np.zeros((4, moves * (len(self.order) + 1)), np.int64), np.empty(BLOCK, arrays[-1].dtype)
        value_cells(*arrays, start, stop, *backup, *fixed, lines[:-1], lines[-1], *scratch)

    def chances(self, t: int) -> Floats:
        """`Backup.chances` after `t` rounds, in the kernel's order."""
        return self._chances(self.backup.at(t))

    @cached_property
    def _chances(self) -> Callable[[Backup], Floats]:
        @lru_cache(maxsize=1)
        def chances(backup: Backup) -> Floats:
            return np.array([backup.chances[x] for x in self.order if backup.chances], dtype=float).reshape(
                -1, 2
            )

        return chances

    def machines(self, budget: Budget) -> tuple[Machine, Machine]:
        """The adversary and the forecaster that play from a pass that keeps every round."""
        budget.require(
            f"The strategies for {self.game.rules.label}, which keep every round's values,",
            "Lower N or T, or ask solve for a bracket with a wide tolerance.",
            memory=self._estimates[1],
        )
        stored = StoredValues(self, self.run(budget, keep=True, title="Building strategies").tables)
        return TableMachine(stored, learner=False), TableMachine(stored, learner=True)
