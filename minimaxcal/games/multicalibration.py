"""Multicalibration: calibration on each of several groups of contexts, which may overlap."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations, permutations
from typing import Any

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.games.calibration import CalibrationGame, record_error
from minimaxcal.games.grid import Grid
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.measures.over_groups import largest_over_groups
from minimaxcal.games.repeated import (
    Changes,
    NamedEntries,
    Renaming,
    RepeatedGame,
    Rules,
    read_chances,
    read_contexts,
)
from minimaxcal.games.traits import Traits

Groups = Mapping[Any, Iterable[Hashable]]

# Solvers list a step for each context, forecast and outcome, with an entry for each group and forecast.
_MOST_PAYOFF_ENTRIES = 2 * 10**7
# With more groups, only the swaps of two are tried as symmetries.
_MOST_PERMUTED_GROUPS = 6


def multicalibration_game(
    grid: Grid | Iterable[object],
    horizon: int,
    groups: Groups,
    *,
    measure: str | UserMeasure = "ece",
    chances: Mapping[Any, Any] | None = None,
    adversary: str = "adaptive",
) -> "MulticalibrationGame":
    """The calibration game in which the forecaster must be calibrated on each of several groups.

    Each round opens with a context, which both players see. A group is a set of contexts, and has its own
    biases: `G(g, d)` is the sum of `a - d` over the rounds whose context is in `g` and whose forecast is
    `d`. The forecaster pays the largest, over the groups, of the measure of those biases, divided by T.

    Parameters
    ----------
    grid : Grid
    horizon : int
        The number of rounds, T.
    groups : mapping
        From each group's name to a list of its contexts. The game's contexts are those that are listed.
    measure : str, Measure or function
        As for `CalibrationGame`. It is applied to one group's biases, and counts, at a time.
    chances : mapping, optional
        Each context's probability. Without it, the adversary picks the contexts.
    adversary : str
        ``"adaptive"`` sees past forecasts; ``"oblivious"`` never does.

    Returns
    -------
    MulticalibrationGame
        It has these parameters as attributes, and also `contexts`. Its `biases(history)` and
        `error(history)` take (context, forecast, outcome) triples.

    Raises
    ------
    TooLargeError
        If the contexts times the groups times the square of N are more than ten million.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> game = mc.multicalibration_game(mc.Grid.midpoints(2), 4, {"young": ["a", "b"], "urban": ["b", "c"]})
    >>> round(mc.solve(game).value, 6)
    0.380786
    """
    return MulticalibrationGame(grid, horizon, groups, measure=measure, chances=chances, adversary=adversary)  # type: ignore[arg-type]


@dataclass(frozen=True)
class MulticalibrationGame(RepeatedGame):
    """What `multicalibration_game` returns."""

    grid: Grid
    horizon: int
    groups: Groups
    _: KW_ONLY
    measure: str | UserMeasure = "ece"
    chances: Mapping[Hashable, Any] | None = None
    adversary: str = "adaptive"

    def __post_init__(self) -> None:
        plain, groups = self.plain, _read_groups(self.groups)
        contexts = read_contexts(dict.fromkeys(chain.from_iterable(groups.values())))
        if 2 * len(contexts) * len(groups) * len(plain.grid) ** 2 > _MOST_PAYOFF_ENTRIES:
            raise TooLargeError(
                f"The game with {len(contexts):,} contexts, {len(groups):,} groups and {plain.rules.label} "
                "has too many payoffs to list. Use fewer forecasts, groups or contexts."
            )
        chances = read_chances(self.chances, contexts)
        rules = _MulticalibrationRules(plain.rules, groups, contexts, chances)
        read = {"grid": plain.grid, "horizon": plain.horizon, "groups": groups, "chances": chances}
        for name, value in (read | {"rules": rules}).items():
            object.__setattr__(self, name, value)

    @cached_property
    def plain(self) -> CalibrationGame:
        """The calibration game with the same grid, horizon and measure, and no contexts."""
        return CalibrationGame(self.grid, self.horizon, measure=self.measure, adversary=self.adversary)

    @property
    def contexts(self) -> tuple[Hashable, ...]:
        """In the order in which the groups first list them."""
        return self.rules.contexts

    def biases(self, history: Iterable[Sequence[Any]]) -> dict[Hashable, tuple[Fraction, ...]]:
        """Each group's `G(d)` for each forecast on the grid, after (context, forecast, outcome) triples."""
        biases, size = self.rules.unscaled(self.rules.state(self.rules.moves(history))), len(self.grid)
        return {name: biases[g * size : (g + 1) * size] for g, name in enumerate(self.groups)}

    def error(self, history: Iterable[Sequence[Any]]) -> Fraction:
        """The largest of the groups' exact measures on a record of play, averaged over its whole length."""
        return record_error(self.rules, history)

    def _traits(self) -> Traits:
        return self.plain._traits()._replace(measure=self.rules.measure.name)

    def _definition(self) -> object:
        numbers, plain = {name: c for c, name in enumerate(self.contexts)}, self.plain._definition()
        groups = [[numbers[name] for name in group] for group in self.groups.values()]
        return plain and ("groups", plain, groups, self.rules.chances)


class _MulticalibrationRules(Rules):
    """The biases go group after group. As sums of the biases by context, they never have more states."""

    grid: Grid

    def __init__(
        self,
        plain: Rules,
        groups: Mapping[Hashable, Sequence[Hashable]],
        contexts: tuple[Hashable, ...],
        chances: Mapping[Hashable, Fraction] | None,
    ) -> None:
        self._plain, numbers = plain, {name: c for c, name in enumerate(contexts)}
        self.grid, self.points, self.scale = plain.grid, plain.points, plain.scale  # type: ignore[assignment]
        self.horizon, self.shape, self.dimension = plain.horizon, plain.shape, len(groups) * plain.dimension
        self.contexts, self.chances = contexts, tuple(chances.values()) if chances else None
        self._group_names = list(map(str if len(set(map(str, groups))) == len(groups) else repr, groups))
        self._groups_of: list[list[int]] = [[] for _ in contexts]
        for g, group in enumerate(groups.values()):
            for name in group:
                self._groups_of[numbers[name]].append(g)
        self.measure = largest_over_groups(plain.measure, len(groups))
        self.step_norm = Fraction(max(map(len, self._groups_of)))
        self.label = f"{len(groups)} group{'s' * (len(groups) > 1)}, {plain.label}"

    @property
    def coordinate_names(self) -> list[str]:
        return [f"{group}, {point}" for group in self._group_names for point in self.grid]

    def changes(self, x: int, y: int, c: int = 0) -> Changes:
        bias, places = y * self.scale - self.points[x], [g * self.shape[0] + x for g in self._groups_of[c]]
        counted = [(self.dimension + place, 1) for place in places if self.measure.counts]
        return [(place, bias) for place in places if bias] + counted

    def renamings(self) -> Iterator[Renaming]:
        size, count, counted = self.shape[0], len(self._group_names), self.measure.counts

        def renaming(groups: Iterable[int], forecasts: Sequence[int], sign: int) -> Renaming:
            order = [g * size + x for g in groups for x in forecasts]
            order += [self.dimension + place for place in order if counted]
            return Renaming(tuple(order), (sign,) * self.dimension + (1,) * self.dimension * counted)

        # Solvers compose these, so the mirror is listed once.
        if self._plain.measure.mirror_symmetric:
            yield renaming(range(count), range(size)[::-1], -1)
        for order in self._orders_of_groups():
            yield renaming(order, range(size), 1)

    def _orders_of_groups(self) -> Iterator[Sequence[int]]:
        """Those under which the contexts, each with its groups and its chance, are the same but for names."""
        numbers, chances = range(len(self._group_names)), self.chances or [None] * len(self.contexts)

        def kinds(order: Sequence[int]) -> Counter[Hashable]:
            renamed = (frozenset(order[g] for g in groups) for groups in self._groups_of)
            return Counter(zip(renamed, chances, strict=True))

        swaps = ([{i: j, j: i}.get(g, g) for g in numbers] for i, j in combinations(numbers, 2))
        orders, own = (
            permutations(numbers) if len(numbers) <= _MOST_PERMUTED_GROUPS else swaps,
            kinds(numbers),
        )
        return (order for order in orders if kinds(order) == own)


def _read_groups(groups: object) -> NamedEntries[tuple[Hashable, ...]]:
    if not isinstance(groups, Mapping) or not groups:
        raise InputError(
            "groups must map each group's name to its contexts, as in {'young': ['a', 'b'], 'urban': "
            f"['b', 'c']}}; not {reprlib.repr(groups)}."
        )
    return NamedEntries({name: _read_group(name, group) for name, group in groups.items()})


def _read_group(name: Hashable, group: Any) -> tuple[Hashable, ...]:
    try:
        # Text could be one context or one for each letter, and a mapping could hold weights.
        contexts = None if isinstance(group, str | bytes | Mapping) else tuple(dict.fromkeys(group))
    except TypeError:
        contexts = None
    if contexts is None:
        raise InputError(
            f"The group {name!r} must be a list of contexts' names, such as ['a', 'b'], "
            f"not {reprlib.repr(group)}."
        )
    if not contexts:
        raise InputError(f"The group {name!r} is empty. Give it at least one context, or leave it out.")
    # A set's own order changes from run to run.
    return tuple(sorted(contexts, key=repr)) if isinstance(group, Set) else contexts
