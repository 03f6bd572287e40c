"""Options that choose among calibration, multicalibration and experts, in commands and in sweeps."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from minimaxcal.core.errors import InputError
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.experts import REGRETS, experts_game
from minimaxcal.games.grid import ANY, GRID_NAMES, Grid, read_grid, require_listed_order
from minimaxcal.games.measures import MEASURES, read_measure
from minimaxcal.games.measures.custom import UserMeasure
from minimaxcal.games.multicalibration import Groups, multicalibration_game
from minimaxcal.games.repeated import RepeatedGame, read_choice
from minimaxcal.games.traits import NO_GRID

_LONGEST_GRID_CHARACTERS = 60


class Variant(NamedTuple):
    """With `groups` the games are of multicalibration, and with `regret` their sizes count experts."""

    groups: Groups | None = None
    chances: Mapping[Any, Any] | None = None
    regret: str | None = None

    def game(
        self, grid: str, size: Any, horizon: int, measure: str | UserMeasure, adversary: str
    ) -> RepeatedGame:
        """`grid` and `size` are as `read_grid` takes them."""
        if self.regret:
            return experts_game(size, horizon, regret=self.regret, adversary=adversary)
        if grid.strip().lower() == ANY:
            if size is not None or self.groups:
                raise InputError(
                    "With --grid any, every number may be forecast. Leave out -N and the groups."
                )
            return CalibrationGame(ANY, horizon, measure=measure, adversary=adversary)  # type: ignore[arg-type]
        points = read_grid(grid, size)
        if self.groups:
            return multicalibration_game(
                points, horizon, self.groups, measure=measure, chances=self.chances, adversary=adversary
            )
        return CalibrationGame(points, horizon, measure=measure, adversary=adversary)


@dataclass(frozen=True)
class Family:
    """Games that differ in N and T alone, as a function of those two. `grid` is as `grid_text` writes it."""

    variant: Variant
    grid: str
    measure: str | UserMeasure
    adversary: str

    def __call__(self, N: int, T: int) -> RepeatedGame:
        return self.variant.game(self.grid, N, T, self.measure, self.adversary)

    @property
    def smallest(self) -> RepeatedGame:
        """A game that the same forecasters play."""
        return self.variant.game("midpoints", 1, 1, "ece", self.adversary)

    @property
    def listed_size(self) -> int:
        """N, if the grid settles it."""
        return len(read_grid(self.grid, None))

    @property
    def symbols(self) -> tuple[str, str]:
        return "K" if self.variant.regret else "N", "T"

    @property
    def columns(self) -> dict[str, str]:
        """The options, for frames and files. Groups and chances are JSON, without the groups' names."""
        groups, chances, regret = self.variant
        columns = {"grid": NO_GRID if regret else self.grid, "measure": self._measure_name}
        columns["adversary"] = self.adversary
        if groups:
            columns["groups"] = json.dumps(list(groups.values()), ensure_ascii=False, default=repr)
            columns["chances"] = json.dumps(list(map(str, chances.values()))) if chances else ""
        return columns

    @property
    def heading(self) -> str:
        if self.variant.regret:
            return f"K experts, {self._measure_name}, {self.adversary} adversary"
        is_long = len(self.grid) > _LONGEST_GRID_CHARACTERS
        grid = f"of {self.listed_size} points" if is_long else self.grid
        contexts = ", contexts by chance" * bool(self.variant.chances)
        return f"grid {grid}, measure {self._measure_name}, {self.adversary} adversary{contexts}"

    @property
    def _measure_name(self) -> str:
        """A user's measure never has the name of one of ours, since pictures and files go by it."""
        if self.variant.regret:
            return f"{self.variant.regret} regret"
        measure = read_measure(self.measure, MEASURES)
        if callable(self.measure):
            measure = replace(measure, name=getattr(self.measure, "__name__", "custom"))
        return read_measure(measure, MEASURES).name + " over groups" * bool(self.variant.groups)


def grid_text(grid: str | Iterable[object], *, by_position: bool = False) -> str:
    """One spelling for each choice of grid, so that a file's can be compared with it.

    It forgets the order of the points, which matters if a user's function goes `by_position` on the grid.
    """
    if isinstance(grid, str) and grid.strip().lower() in GRID_NAMES:
        return grid.strip().lower()
    points = read_grid(grid, None) if isinstance(grid, str) else Grid(grid)
    if by_position:
        require_listed_order(points, "a forecaster or a measure of your own")
    return ",".join(map(str, points))


def read_variant(
    size: object,
    grid: object,
    measure: object,
    groups: Groups | None,
    chances: Mapping[Any, Any] | None,
    experts: object,
    regret: str | None,
) -> Variant:
    """An option that the chosen game would ignore is refused."""
    if chances is not None and groups is None:
        raise InputError(
            "Chances are for the contexts of groups. Give the groups (--group), or leave them out."
        )
    if experts is None:
        if regret is not None:
            raise InputError("Regret is against experts. Give their number (--experts), or leave it out.")
        if groups is None:
            return Variant()
        checked = multicalibration_game(Grid.midpoints(1), 1, groups, chances=chances)
        return Variant(checked.groups, checked.chances)
    given = {
        "N": size is not None,
        "grid": not (isinstance(grid, str) and grid == "midpoints"),
        "measure": measure != "ece",
        "groups": groups is not None,
    }
    if unused := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"A game of experts has no {unused[0]}. Leave that out, or leave out the experts.")
    return Variant(regret=read_choice("external" if regret is None else regret, REGRETS, "regret"))
