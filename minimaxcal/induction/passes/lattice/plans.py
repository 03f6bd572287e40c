"""Choosing between the layouts and windows, and running what was chosen."""

from dataclasses import replace
from functools import cached_property
from typing import TypeGuard

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.errors import TooLargeError
from minimaxcal.files.checkpoints import remembered, require_room
from minimaxcal.games.calibration import CalibrationGame, settles_biases
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.brackets import DEFAULT_WIDTH, Bracket, theorem_bracket
from minimaxcal.induction.one_round.backups import BLOCK_KINDS, PURE, Backup
from minimaxcal.induction.passes.lattice.final_round import BrokenMirrorError, seems_mirrored
from minimaxcal.induction.passes.lattice.fixed_forecaster import FixedForecasterPass
from minimaxcal.induction.passes.lattice.growing_windows import QUICK_SECONDS, Windows
from minimaxcal.induction.passes.lattice.lattice import LatticePass
from minimaxcal.players.machine import Machine

# With these, no label, slot or cost comes near 2**53.
_MOST_DENOMINATOR = 10_000
_MOST_ROUNDS = 10**9
_MOST_COUNTED_ROUNDS = 10**6
# Merely describing the moves of a larger game takes seconds.
_MOST_FORECASTS = 500
# What windows aim for without a tolerance, so that a result has its usual twelve decimals.
_FINEST_WIDTH = 1e-12
# For a shorter pass, weighing the alternatives costs more than it saves.
_PLANNING_FROM_SECONDS = 1.5
# Where the theorem's own bracket is narrow enough, a pass adds only strategies.
_WORTH_STRATEGIES_SECONDS = 10


def lattice_pass(game: RepeatedGame, backup: Backup) -> LatticePass | None:
    """The pass with the default layout, or None if the lattice takes it at no size."""
    if backup.kind in BLOCK_KINDS and _can_rank(game):
        return LatticePass(game, backup, counted=_needs_counts(game))
    return None


def worst_case_pass(game: RepeatedGame, forecaster: Machine) -> FixedForecasterPass | None:
    """The same for a forecaster's worst case."""
    if _can_rank(game) and (form := forecaster.bias_form()):
        return FixedForecasterPass(
            game, PURE, counted=_needs_counts(game), form=form, timed=not forecaster.is_predictable
        )
    return None


def _can_rank(game: RepeatedGame) -> TypeGuard[CalibrationGame]:
    if not isinstance(game, CalibrationGame) or len(game.grid) > _MOST_FORECASTS:
        return False
    return game.horizon <= (_MOST_COUNTED_ROUNDS if _needs_counts(game) else _MOST_ROUNDS)


def _needs_counts(game: CalibrationGame) -> bool:
    return game.rules.measure.counts or max(point.denominator for point in game.grid) > _MOST_DENOMINATOR


class LatticePlan:
    """The cheapest variant of a pass that loses nothing, and the windows that may stand in for it."""

    def __init__(self, lattice: LatticePass, tolerance: float | None, budget: Budget) -> None:
        self.game, self.backup, self.tolerance, self.budget = lattice.game, lattice.backup, tolerance, budget
        if not lattice.settles and seems_mirrored(self.game.rules):
            lattice = replace(lattice, seems_mirrored=True)
        self.unwindowed = self._cheapest(lattice)
        # The width that rounding alone gives the bounds.
        self.rounding = float(2 * lattice.error)
        self.precise = tolerance is not None or 1.1 * self.rounding <= DEFAULT_WIDTH
        aim = min(tolerance, 1) if tolerance else min(1.1 * self.rounding + _FINEST_WIDTH, DEFAULT_WIDTH)
        self.windows = Windows(lattice, aim) if lattice.may_approximate else None

    def _variants(self, lattice: LatticePass) -> list[LatticePass]:
        variants = [lattice]
        if not lattice.counted:
            # Residues multiply the states in which several signs are settled, and shorten the rows.
            variants += [
                replace(lattice, compact=True),
                *[replace(lattice, residues=False)] * lattice.settles,
            ]
            variants += [replace(lattice, counted=True)] * (self.game.horizon <= _MOST_COUNTED_ROUNDS)
        return [variant.for_tolerance(self.tolerance) for variant in variants]

    def _cheapest(self, lattice: LatticePass) -> LatticePass:
        """The fastest layout that fits in memory, or else the smallest."""
        if lattice.cost.seconds < _PLANNING_FROM_SECONDS and self._fits(lattice.cost):
            return lattice
        variants = self._variants(lattice)
        fitting = [variant for variant in variants if variant.cost.memory <= self.budget.memory]
        if fitting:
            return min(fitting, key=lambda variant: variant.cost.seconds * variant.cost.memory**0.25)
        return min(variants, key=lambda variant: variant.cost.memory)

    @cached_property
    def uses_windows(self) -> bool:
        unwindowed = self.unwindowed.cost
        quick = QUICK_SECONDS if self.tolerance else _PLANNING_FROM_SECONDS
        if self.windows is None or (self._fits(unwindowed) and unwindowed.seconds < quick):
            return False
        windowed = self.windows.likely_cost
        if self._fits(unwindowed):
            return self._fits(windowed) and 2 * windowed.seconds < unwindowed.seconds
        return self.tolerance is not None or windowed.memory < unwindowed.memory

    @property
    def cost(self) -> Cost:
        return self.windows.likely_cost if self.windows and self.uses_windows else self.unwindowed.cost

    def _fits(self, cost: Cost) -> bool:
        return self.budget.allows(memory=cost.memory, seconds=cost.seconds)

    def run(self) -> tuple[Bracket, bool]:
        """Bounds as near as asked, if the limits allow; and whether only rounding keeps them apart."""
        asked, known = self.tolerance or DEFAULT_WIDTH, None
        if self.tolerance is not None and settles_biases(self.game) and self.backup.within_theorem:
            known = theorem_bracket(self.game, self.backup)
            if known.width <= asked and self.cost.seconds > _WORTH_STRATEGIES_SECONDS:
                return known, False
        require_room(min(self.cost.memory, self.budget.memory))
        if self.windows and remembered("uses windows", lambda: self.uses_windows):
            windowed = self.windows.narrow(self.budget, self.unwindowed.cost)
            if windowed.width <= min(asked, 1):
                return windowed, windowed.width < 1.1 * self.rounding
            known = known and windowed.tightened(known)
        try:
            return self._whole_game(), True
        except TooLargeError:
            if known is None:
                raise
            return known, known.width < 1.1 * self.rounding

    def _whole_game(self) -> Bracket:
        # The choice depends on the free memory, and a checkpoint must find the layout that it began with.
        names = ("single", "residues", "compact", "counted", "seems_mirrored")
        chosen = remembered("layout", lambda: {name: getattr(self.unwindowed, name) for name in names})
        unwindowed = (
            self.unwindowed
            if chosen.items() <= vars(self.unwindowed).items()
            else replace(self.unwindowed, **chosen)
        )
        job = f"Backward induction for {self.game.rules.label}"
        remedy = "Lower T, or give a --tolerance." if self.windows else "Lower N or T."
        while True:
            self.budget.require(job, remedy, memory=unwindowed.cost.memory, seconds=unwindowed.cost.seconds)
            try:
                lower, upper, _ = unwindowed.run(self.budget)
                return Bracket(lower, upper, unwindowed, unwindowed)
            except BrokenMirrorError:
                unwindowed = replace(unwindowed, seems_mirrored=False)
