"""The totals of a lattice's final states, from which a pass under any measure starts."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minimaxcal.core.arrays import Floats, Integers
from minimaxcal.core.rationals import float_above
from minimaxcal.files.checkpoints import is_checkpointing, require_unchanged
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.repeated import Rules, has_named_measure
from minimaxcal.induction.passes.lattice.axes import BiasAxis
from minimaxcal.induction.passes.lattice.cell_states import labels_in, to_biases
from minimaxcal.induction.passes.lattice.layout import RoundLayout
from minimaxcal.induction.states.float_measure import FloatMeasure
from minimaxcal.runtime.threads import in_parallel

_CHUNK_SECONDS = 0.03
_STATES_AT_ONCE = 2**14
_SAMPLED_STATES = 200
# A mirror image adds its terms in another order, so its total may differ by this many times a total's error.
# The largest difference is added to the bounds.
_MIRROR_ERROR_FACTOR = 128


class BrokenMirrorError(Exception):
    """A measure that seemed to treat mirror images alike does not."""


class FinalRound:
    """`axes` are in the layout's order, and `order` gives each one's forecast.

    With `checks_mirror`, each state's mirror image, which is not stored, must have the same total.
    """

    def __init__(
        self,
        game: CalibrationGame,
        axes: Sequence[BiasAxis],
        order: Sequence[int],
        layout: RoundLayout,
        counted: bool,
        checks_mirror: bool,
    ) -> None:
        self._rules, self._axes, self._order, self._layout = game.rules, axes, order, layout
        self._counted, self._checks_mirror = counted, checks_mirror
        self._float_measure = FloatMeasure(game.rules)
        # No name says what a user's measure is, so a checkpoint knows it by all its totals.
        self.has_user_measure = not has_named_measure(game)

    def fill(self, values: Floats, done: int, figures: dict[str, Any]) -> Iterator[int]:
        """Fill `values[done:]`, and yield each chunk's size. `figures` gets the largest total and error."""
        digest = hashlib.sha256() if self.has_user_measure and is_checkpointing() else None
        for totals, largest, difference in self._chunks(done):
            if len(values):
                values[done : done + len(totals)] = totals
            if digest:
                digest.update(totals.data)
            error = float_above(self._float_measure.error + Fraction(difference) * 2)
            figures["largest_total"] = max(figures.get("largest_total", 0), largest)
            figures["final_error"] = max(figures.get("final_error", 0), error)
            done += len(totals)
            yield len(totals)
        if digest:
            require_unchanged("final totals", digest.hexdigest(), "the measure")

    def confirm(self) -> Iterator[int]:
        """Refuse a checkpoint that started from other totals."""
        return self.fill(np.empty(0), 0, {}) if self.has_user_measure else iter(())

    def _chunks(self, done: int) -> Iterator[tuple[Floats, float, float]]:
        def chunk(start: int) -> tuple[Floats, float, float]:
            totals, difference = np.zeros(min(size, cells - start)), 0.0
            for first in range(0, len(totals), _STATES_AT_ONCE):
                part = totals[first : first + _STATES_AT_ONCE]
                states, reached = self._states(start + first, len(part))
                part[reached] = found = self._float_measure.totals(states)
                if self._checks_mirror:
                    images = self._float_measure.totals(_mirror_images(self._rules, states))
                    difference = max(difference, abs(found - images).max(initial=0))
            if difference > _MIRROR_ERROR_FACTOR * self._float_measure.error:
                raise BrokenMirrorError
            return totals, float(max(totals.max(), -totals.min())), float(difference)

        cells, size = self._layout.cells, math.ceil(_CHUNK_SECONDS / self._float_measure.seconds)
        starts = range(done, cells, size)
        if self._float_measure.thread_safe:
            return in_parallel(chunk, starts)
        return (chunk(start) for start in starts)

    def _states(self, start: int, count: int) -> tuple[Integers, Any]:
        """The states in some cells that a play can end in, and which cells those are."""
        rules, size, inner = self._rules, len(self._axes), self._order[-1]
        columns = labels_in(self._layout, self._order, start, count, costs=True)
        reached: Any = slice(None)
        if self._axes[-1].q != self._axes[-1].stride:
            least, fillable = self._inner_counts
            reached = fillable[columns[size + inner] - least[columns[inner]]]
            columns = columns.compress(reached, axis=1)
        if 2 * rules.scale * rules.horizon >= 2**63:
            columns = columns.astype(object)
        to_biases(columns, rules, self._axes, self._order, self._counted)
        return columns[: size * (1 + rules.measure.counts)].T, reached

    @cached_property
    def _inner_counts(self) -> tuple[Integers, NDArray[np.bool_]]:
        """Each inner label's least count, and which numbers of spare rounds can leave every label as it is.

        Those are the sums of denominators. Both tables take negative indices.
        """
        horizon, inner = self._rules.horizon, self._axes[-1]
        least = np.full(inner.q * horizon + 1, horizon + 1)
        labels, costs = inner.labels(horizon)
        least[labels] = costs
        fillable = np.zeros(2 * horizon + 2, dtype=bool)
        fillable[0] = True
        for q in {axis.q for axis in self._axes}:
            for rounds in range(q, horizon + 1):
                fillable[rounds] |= fillable[rounds - q]
        return least, fillable


def seems_mirrored(rules: Rules) -> bool:
    """Whether a vectorized measure treats some final states and their mirror images alike."""
    symmetric = all(a + b == rules.scale for a, b in zip(rules.points, rules.points[::-1], strict=True))
    measure, short = rules.measure, 2 * rules.scale * rules.horizon < 2**63
    if measure.mirror_symmetric or not (measure.vectorized and symmetric and short):
        return False
    rng, float_measure = np.random.default_rng(0), FloatMeasure(rules)
    steps = np.array([rules.step(x, y) for x in range(rules.dimension) for y in (0, 1)])
    states = rng.multinomial(rules.horizon, rng.dirichlet([0.5] * len(steps), _SAMPLED_STATES)) @ steps
    differences = float_measure.totals(states) - float_measure.totals(_mirror_images(rules, states))
    return bool(abs(differences).max() <= _MIRROR_ERROR_FACTOR * float_measure.error)


def _mirror_images(rules: Rules, states: Integers) -> Integers:
    images, size = np.empty_like(states), rules.dimension
    np.negative(states[:, :size][:, ::-1], out=images[:, :size])
    images[:, size:] = states[:, size:][:, ::-1]
    return images
