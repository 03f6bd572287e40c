"""Repeated games with vector payoffs: the family of Hu's lecture, section 1."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_count, read_number
from minimaxcal.games.measures import VECTOR_MEASURES, read_measure
from minimaxcal.games.measures.custom import from_vertices
from minimaxcal.games.measures.measure import Measure
from minimaxcal.games.measures.swap_regret import swap_regret
from minimaxcal.games.repeated import (
    ADVERSARIES,
    Changes,
    NamedEntries,
    RepeatedGame,
    Rules,
    State,
    read_chances,
    read_choice,
    read_contexts,
)
from minimaxcal.games.traits import Traits

Vector = tuple[Fraction, ...]


@dataclass(frozen=True, eq=False)
class Steps:
    """The payoffs times `scale`, in whole numbers, and what is known of them under any horizon or measure."""

    # With contexts, the rows of each follow those of the one before.
    table: Sequence[Sequence[State]]
    scale: int
    # Against every mix of the adversary, some action's expected payoff has at most this l1 norm.
    radius: Fraction | None = None
    # A mix of the adversary against which every mix of the learner has at least that norm.
    farthest: tuple[Fraction, ...] = ()
    # As in `Rules`, if the payoffs are regrets.
    losses: Sequence[Sequence[int]] = ()

    @cached_property
    def changes(self) -> list[list[Changes]]:
        """The table without its zeros, which are nearly all of a multiclass game's."""
        places = list(range(self.dimension))
        return [[[(i, step[i]) for i in compress(places, step)] for step in row] for row in self.table]

    @property
    def dimension(self) -> int:
        return len(self.table[0][0])

    @cached_property
    def norm(self) -> Fraction:
        """The largest l1 norm of a payoff."""
        norms = (sum(abs(entry) for _, entry in step) for row in self.changes for step in row)
        return Fraction(max(norms), self.scale)


class PayoffTable(tuple[tuple[Vector, ...], ...]):
    """Checked payoffs. They carry their `steps`, so that a copy of a game keeps what is known of them."""

    steps: Steps

    @classmethod
    def of(cls, steps: Steps) -> "PayoffTable":
        def vector(changes: Changes) -> Vector:
            entries = [Fraction(0)] * steps.dimension
            for i, entry in changes:
                entries[i] = Fraction(entry, steps.scale)
            return tuple(entries)

        payoffs = cls(tuple(map(vector, row)) for row in steps.changes)
        payoffs.steps = steps
        return payoffs


class PayoffsByContext(NamedEntries[tuple[tuple[Vector, ...], ...]]):
    """Each context's checked payoffs, and the `steps` of them all."""

    def __init__(self, contexts: tuple[Hashable, ...], stacked: PayoffTable) -> None:
        rows = len(stacked) // len(contexts)
        super().__init__({name: stacked[c * rows : (c + 1) * rows] for c, name in enumerate(contexts)})
        self.steps = stacked.steps


@dataclass(frozen=True, repr=False)
class VectorGame(RepeatedGame):
    """A repeated game with vector payoffs, given as a table.

    In each round a learner picks `x` while an adversary picks `y`, and the payoff is the vector `u(x, y)`.
    The learner pays the largest `<z, average u>` over the vectors `z` in a set `Z`, and minimises it.

    Parameters
    ----------
    payoffs : nested lists, or a mapping from each context's name to such lists
        ``payoffs[x][y]`` is a vector of rationals. A float is read as in `Grid`. A context is shown to both
        players before they move.
    horizon : int
        The number of rounds, T.
    measure : str, list of vectors, Measure or function
        `Z`: ``"l1"`` (the cube), ``"max"`` (the l1 ball), ``"max-coordinate"`` (the simplex), or vertices.
        Or a `Measure`, or a function of the sum of the payoffs that returns T times the payment.
    adversary : str
        ``"adaptive"`` sees the learner's past actions; ``"oblivious"`` never does.
    chances : mapping, optional
        Each context's probability. Without it, the adversary picks the contexts.

    Notes
    -----
    A history lists ``(x, y)`` pairs of indices. With contexts it lists ``(context, x, y)``, and a strategy
    takes this round's context too: ``solve(game).forecaster([], context)`` is the learner's first mix.

    Examples
    --------
    Regret against two experts, of whom exactly one errs in each round:

    >>> import minimaxcal as mc
    >>> mc.VectorGame([[(0, 1), (0, -1)], [(-1, 0), (1, 0)]], 10)
    VectorGame(2 by 2 actions, 2 coordinates, T = 10, measure='max-coordinate', adversary='adaptive')
    """

    payoffs: Any
    horizon: int
    measure: Any = "max-coordinate"
    _: KW_ONLY
    adversary: str = "adaptive"
    chances: Mapping[Hashable, Any] | None = None

    def __post_init__(self) -> None:
        payoffs = _read_payoffs(self.payoffs)
        contexts = tuple(payoffs) if isinstance(payoffs, PayoffsByContext) else ()
        object.__setattr__(self, "payoffs", payoffs)
        object.__setattr__(self, "chances", read_chances(self.chances, contexts))
        object.__setattr__(self, "horizon", read_count(self.horizon, "T, the number of rounds,"))
        read_choice(self.adversary, ADVERSARIES, "adversary")
        if isinstance(self.measure, str | Measure) or callable(self.measure):
            measure = read_measure(self.measure, VECTOR_MEASURES)
            if measure.counts:
                raise InputError(
                    "A vector game has no counts. Its measure takes the sum of the payoffs alone."
                )
        else:
            vertices = list(self.measure) if isinstance(self.measure, Set) else self.measure
            object.__setattr__(self, "measure", _vectors(vertices, "measure"))
            _require_length(self.measure, payoffs.steps.dimension, "measure")
            measure = from_vertices(self.measure)
        rules = VectorRules(payoffs.steps, self.horizon, measure, contexts, self.chances)
        object.__setattr__(self, "rules", rules)
        rules.check_measure()

    def _traits(self) -> Traits:
        return super()._traits()._replace(measure=self.rules.measure.name)

    def _definition(self) -> object:
        rules, steps, measure = self.rules, self.payoffs.steps, self.measure
        if not isinstance(measure, tuple):  # the vertices are data already
            if rules.measure not in (*VECTOR_MEASURES.values(), swap_regret(rules.shape[0])):
                return None
            measure = rules.measure.name
        payoffs = steps.table, steps.scale, steps.losses, len(rules.contexts), rules.chances
        return "vector", payoffs, self.horizon, measure, self.adversary

    def __repr__(self) -> str:
        listed = isinstance(self.measure, tuple)
        measure = f"<{len(self.measure)} vertices>" if listed else repr(self.measure)
        actions = self.rules.label.rpartition(", ")[0]
        chances = f", chances={self.chances}" if self.chances else ""
        return (
            f"VectorGame({actions}, {self.rules.dimension} coordinates, T = {self.horizon}, "
            f"measure={measure}, adversary={self.adversary!r}{chances})"
        )


class VectorRules(Rules):
    def __init__(
        self,
        steps: Steps,
        horizon: int,
        measure: Measure,
        contexts: tuple[Hashable, ...] = (),
        chances: Mapping[Hashable, Fraction] | None = None,
    ) -> None:
        self.steps, self.horizon, self.measure = steps, horizon, measure
        self.contexts, self.chances = contexts, tuple(chances.values()) if chances else None
        self.shape = len(steps.table) // (len(contexts) or 1), len(steps.table[0])
        self.dimension, self.scale, self.step_norm = steps.dimension, steps.scale, steps.norm
        shown = f"{len(contexts)} context{'s' * (len(contexts) > 1)}, " if contexts else ""
        self.losses, (rows, columns) = steps.losses, self.shape
        actions = f"{rows} expert{'s' * (rows > 1)}" if self.losses else f"{rows} by {columns} actions"
        self.label = f"{shown}{actions}, T = {horizon}"

    def step(self, x: int, y: int, c: int = 0) -> State:
        return self.steps.table[c * self.shape[0] + x][y]

    def changes(self, x: int, y: int, c: int = 0) -> Changes:
        return self.steps.changes[c * self.shape[0] + x][y]


def _read_payoffs(payoffs: object) -> PayoffTable | PayoffsByContext:
    if isinstance(payoffs, PayoffTable | PayoffsByContext):
        return payoffs
    if not isinstance(payoffs, Mapping):
        return _table(_read_rows(payoffs, "payoffs"))
    contexts = read_contexts(payoffs)
    tables = [_read_rows(payoffs[name], f"payoffs[{name!r}]") for name in contexts]
    shapes = [f"{len(rows)} by {len(rows[0])} vectors of length {len(rows[0][0])}" for rows in tables]
    for name, shape in zip(contexts, shapes, strict=True):
        if shape != shapes[0]:
            raise InputError(
                f"payoffs[{name!r}] has {shape}, and payoffs[{contexts[0]!r}] has {shapes[0]}. "
                "Give every context the same shape."
            )
    return PayoffsByContext(contexts, _table([row for rows in tables for row in rows]))


def _read_rows(payoffs: object, what: str) -> list[tuple[Vector, ...]]:
    rows = [_vectors(row, f"{what}[{x}]") for x, row in enumerate(_items(payoffs, what))]
    for x, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{what}[{x}] has {len(row)} vectors and {what}[0] has {len(rows[0])}. "
                "Give one for each action of the adversary."
            )
        _require_length(row, len(rows[0][0]), f"{what}[{x}]")
    return rows


def _table(rows: list[tuple[Vector, ...]]) -> PayoffTable:
    scale = math.lcm(*(entry.denominator for row in rows for vector in row for entry in vector))
    return PayoffTable.of(Steps([[_scaled(vector, scale) for vector in row] for row in rows], scale))


def _items(value: object, what: str) -> list[Any]:
    # A mapping would give its keys, and a set its own order: both would be some other game.
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    items = list(value) if is_list and getattr(value, "ndim", 1) != 0 else []  # type: ignore[call-overload]
    if not items:
        raise InputError(f"{what} must be a list that is not empty, not {reprlib.repr(value)}.")
    return items


def _vectors(value: object, what: str) -> tuple[Vector, ...]:
    return tuple(
        tuple(read_number(entry, f"An entry of {what}[{i}]") for entry in _items(vector, f"{what}[{i}]"))
        for i, vector in enumerate(_items(value, what))
    )


def _require_length(vectors: tuple[Vector, ...], length: int, what: str) -> None:
    for i, vector in enumerate(vectors):
        if len(vector) != length:
            raise InputError(
                f"{what}[{i}] has {len(vector)} coordinates and payoffs[0][0] has {length}. "
                "Give every vector the same length."
            )


def _scaled(vector: Vector, scale: int) -> State:
    return tuple(entry.numerator * (scale // entry.denominator) for entry in vector)
