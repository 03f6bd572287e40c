"""Finding a game's symmetries from its payoff table: renamings of the coordinates that keep every value.

Hashes only guide the search. Each renaming that it proposes is checked exactly before it is used.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from minimaxcal.core.arrays import Array
from minimaxcal.core.budget import check_budget
from minimaxcal.games.repeated import Renaming, Rules, State
from minimaxcal.induction.one_round.backups import Backup

# Past these sizes only a few rounds are in reach, and the search would cost more than it saves.
_MOST_COORDINATES = 128
_MOST_ENTRIES = 200_000
_LARGEST_ENTRY = 2**62
# Every renaming is tried on every state.
_MOST_RENAMINGS = 120
_MOST_SEARCH_STEPS = 3000


class Symmetries(NamedTuple):
    """The coordinates of each of `classes` may be put in any order, and then any of `renamings` applied.

    With the identity, the renamings form a group, and each takes a class onto a class, in order.
    """

    classes: tuple[tuple[int, ...], ...] = ()
    renamings: tuple[Renaming, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(math.factorial(len(members)) for members in self.classes) * (len(self.renamings) + 1)


NO_SYMMETRIES = Symmetries()


def symmetries_of(rules: Rules, backup: Backup) -> Symmetries:
    """Those that hold when neither side is fixed, and both follow `backup`."""
    width, contexts = len(rules.start), len(rules.contexts) or 1
    if not (backup.symmetric or (backup.mirror_symmetric and rules.grid is not None)):
        return NO_SYMMETRIES
    if width > _MOST_COORDINATES or contexts * math.prod(rules.shape) * width > _MOST_ENTRIES:
        return NO_SYMMETRIES
    steps = tuple(rules.step(*move) for move in rules.every_move)
    if max(max(map(abs, step)) for step in steps) > _LARGEST_ENTRY:
        return NO_SYMMETRIES
    kinds = tuple(map(rules.chances.index, rules.chances)) if rules.chances else (0,) * contexts
    table = _Table(steps, (contexts, *rules.shape), kinds)
    if rules.grid is not None:
        return _symmetries_among(table, tuple(rules.renamings()))
    vectors = _measure_vectors(rules)
    return _search(table, _Table(vectors, (1, len(vectors), 1), (0,))) if vectors else NO_SYMMETRIES


class _Table(NamedTuple):
    """Vectors by context, row and column. Contexts of one kind have the same chance."""

    vectors: tuple[State, ...]
    shape: tuple[int, ...]
    kinds: tuple[int, ...]

    @property
    def array(self) -> Array:
        """`[coordinate, context, row, column]`."""
        return np.array(self.vectors, dtype=np.int64).T.reshape(-1, *self.shape)


def _measure_vectors(rules: Rules) -> tuple[State, ...]:
    """Vectors such that a renaming which maps them onto themselves keeps the total, if any are known."""
    measure, size = rules.measure, rules.dimension
    if measure.settles_signs or (measure.symmetric and measure.even):
        return ((0,) * size,)
    if measure.symmetric or measure.largest_of_blocks is not None:
        block = size if measure.symmetric else measure.largest_of_blocks or size
        return tuple(tuple(int(i // block == k) for i in range(size)) for k in range(-(-size // block)))
    if measure.distinguishers and measure.distinguishers.vertices:
        vertices = tuple(measure.distinguishers.vertices(size)[0])
        if len(vertices) * size <= _MOST_ENTRIES and max(max(map(abs, z)) for z in vertices) < _LARGEST_ENTRY:
            return vertices
    return ()


@lru_cache(maxsize=16)
def _symmetries_among(table: _Table, candidates: tuple[Renaming, ...]) -> Symmetries:
    entries, generators, group = table.array, [], [_identity(len(table.vectors[0]))]
    for candidate in candidates:
        if candidate not in group and _is_symmetry(entries, table.kinds, candidate):
            generators.append(candidate)
            if (larger := _generated(generators)) is None:
                break
            group = larger
    return Symmetries((), tuple(group[1:]))


@lru_cache(maxsize=16)
def _search(*tables: _Table) -> Symmetries:
    """From the last coordinate back: a renaming for each new image of it, with those before it fixed."""
    search = _Search(tables)
    generators, group = [], [_identity(search.width)]
    for level in reversed(range(search.width)):
        fixed = [(i, 1) for i in range(level)]
        for image in search.images(fixed):
            if all((order[level], signs[level]) != image for order, signs in group):
                if (found := next(search.completions([*fixed, image]), None)) is None:
                    continue
                generators.append(found)
                if (larger := _generated(generators)) is None:
                    return Symmetries(search.classes, tuple(group[1:]))
                group = larger
    return Symmetries(search.classes, tuple(group[1:]))


class _Search:
    """A partial renaming lists, for the first few coordinates, where each comes from and with which sign."""

    def __init__(self, tables: Sequence[_Table]) -> None:
        self._tables = [(table.array, table.kinds) for table in tables]
        self.width = len(tables[0].vectors[0])
        self._weights = _scrambled(np.arange(1, self.width + 1))
        self._steps = 0
        classes = self._classes()
        self.classes = tuple(members for members in classes if len(members) > 1)
        self._class_of = {i: members for members in classes for i in members}
        # A coordinate that never moves has no sign to change.
        self._signs = [(1, -1) if coordinate.any() else (1,) for coordinate in self._tables[0][0]]

    def images(self, partial: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Where the next coordinate may come from, as far as hashes of the coordinates so far can tell."""
        level, taken = len(partial), {source for source, _ in partial}
        members = self._class_of[level]
        if place := members.index(level):
            source, sign = partial[members[place - 1]]
            options = [(self._class_of[source][place], sign)]
        else:
            heads = [i for i, own in self._class_of.items() if i == own[0] and len(own) == len(members)]
            options = [(i, sign) for i in heads if i not in taken for sign in self._signs[i]]
        for entries, _ in self._tables:
            (sources, signs), weights = np.array([*partial, *options]).reshape(-1, 2).T, self._weights
            own = np.tensordot(weights[: level + 1], entries[: level + 1], 1)
            signed = entries[sources] * signs.reshape(-1, 1, 1, 1)
            tried = np.tensordot(weights[:level], signed[:level], 1) + weights[level] * signed[level:]
            options = [
                pair for pair, same in zip(options, _hashes(tried) == _hashes(own), strict=True) if same
            ]
            if not options:
                break
        return options

    def completions(self, partial: list[tuple[int, int]]) -> Iterator[Renaming]:
        self._steps += 1
        if len(partial) == self.width:
            if self._holds(renaming := Renaming(*zip(*partial, strict=True))):
                yield renaming
        elif self._steps < _MOST_SEARCH_STEPS:
            for image in self.images(partial):
                yield from self.completions([*partial, image])

    def _classes(self) -> list[tuple[int, ...]]:
        """Coordinates are in one class if swapping them is a symmetry."""
        classes, rest = [], list(range(self.width))
        while rest:
            first, alike = rest[0], np.array(rest[1:], dtype=np.intp)
            for entries, _ in self._tables:
                own = np.tensordot(self._weights, entries, 1)
                gaps = (self._weights[first] - self._weights[alike]).reshape(-1, 1, 1, 1)
                alike = alike[_hashes(own + gaps * (entries[alike] - entries[first])) == _hashes(own)]
            classes.append((first, *(i for i in alike.tolist() if self._holds(self._swap(first, i)))))
            rest = [i for i in rest if i not in classes[-1]]
        return classes

    def _swap(self, i: int, j: int) -> Renaming:
        order = tuple({i: j, j: i}.get(k, k) for k in range(self.width))
        return Renaming(order, (1,) * self.width)

    def _holds(self, renaming: Renaming) -> bool:
        return all(_is_symmetry(entries, kinds, renaming) for entries, kinds in self._tables)


def _is_symmetry(entries: Array, kinds: Sequence[int], renaming: Renaming) -> bool:
    """Whether the renamed table is the same one, once its contexts, rows and columns are renamed too."""
    image = entries[list(renaming.order)] * np.array(renaming.signs).reshape(-1, 1, 1, 1)
    numbers: dict[State, int] = {}

    def matrices(table: Array) -> list[tuple[int, list[list[int]]]]:
        vectors = map(tuple, table.reshape(len(table), -1).T.tolist())
        cells = np.reshape([numbers.setdefault(vector, len(numbers)) for vector in vectors], table.shape[1:])
        return sorted(zip(kinds, map(_ordered, cells), strict=True))

    return matrices(entries) == matrices(image)


def _ordered(cells: Array) -> list[list[int]]:
    """The matrix with its rows and columns in an order that their contents decide, wherever they can."""
    rows, columns = np.zeros((len(cells), 1), np.int64), np.zeros((1, cells.shape[1]), np.int64)
    known = 0
    while True:
        check_budget()
        mixed = _scrambled(_scrambled(_scrambled(cells) + rows) + columns)
        rows, columns = mixed.sum(axis=1, keepdims=True), mixed.sum(axis=0, keepdims=True)
        if known < (known := len(np.unique(rows)) + len(np.unique(columns))):
            continue
        order = rows[:, 0].argsort()
        ordered = cells[order][:, columns[0].argsort()]
        tied = (np.diff(rows[order, 0]) == 0) & (cells[order[1:]] != cells[order[:-1]]).any(axis=1)
        if not tied.any():
            return ordered.tolist()  # type: ignore[no-any-return]
        rows[order[tied.argmax()]] += 1  # rows that nothing tells apart: single one out


def _hashes(cells: Array) -> Array:
    """For `[..., context, row, column]`: a hash that no order of the contexts, rows or columns changes."""
    mixed = _scrambled(cells)
    rows, columns = _scrambled(mixed.sum(axis=-1, keepdims=True)), mixed.sum(axis=-2, keepdims=True)
    by_context = _scrambled(mixed + rows + _scrambled(columns + 1)).sum(axis=(-1, -2))
    return np.asarray(_scrambled(by_context).sum(axis=-1))


def _scrambled(numbers: Array) -> Array:
    """Whole numbers, mixed modulo 2**64."""
    mixed = (numbers + 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    mixed = (mixed ^ (mixed >> 31)) * 0x369DEA0F31A53F85
    return np.asarray(mixed ^ (mixed >> 29))


def _identity(width: int) -> Renaming:
    return Renaming(tuple(range(width)), (1,) * width)


def _generated(generators: list[Renaming]) -> list[Renaming] | None:
    """The group, with the identity first; None if it is too large."""
    group = [_identity(len(generators[0].order))]
    seen = set(group)
    for order, signs in group:
        for other in generators:
            pairs = [(order[i], sign * signs[i]) for i, sign in zip(*other, strict=True)]
            if (product := Renaming(*zip(*pairs, strict=True))) not in seen:
                seen.add(product)
                group.append(product)
        if len(group) > _MOST_RENAMINGS:
            return None
    return group
