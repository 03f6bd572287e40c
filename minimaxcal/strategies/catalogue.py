"""The constructive forecasters by name. To add one, give it a file and a line in a list here."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from minimaxcal.players.machine import Machine
from minimaxcal.strategies.approachability import Approachability, RealizedApproachability
from minimaxcal.strategies.blum_mansour import BlumMansour, RealizedBlumMansour
from minimaxcal.strategies.forecast_hedging import ForecastHedging
from minimaxcal.strategies.foster import Foster
from minimaxcal.strategies.foster_vohra import FosterVohra
from minimaxcal.strategies.hedge import Hedge
from minimaxcal.strategies.potential import potential
from minimaxcal.strategies.regret_matching import RegretMatching
from minimaxcal.strategies.running_frequency import RunningFrequency


class Games(NamedTuple):
    """The games that a strategy plays, told by what their rules declare."""

    include: Callable[[Any], bool]
    text: str


ANY_GAME = Games(lambda rules: True, "any game")
LISTED_ACTIONS = Games(
    lambda rules: not rules.any_forecast, "a game whose actions can be listed, as on a grid"
)
REPEATED = Games(lambda rules: not rules.shows_state, "a CalibrationGame or a VectorGame")
RUNNING_SUMS = Games(lambda rules: bool(rules.running_sum), "a CalibrationGame with a grid, or a VectorGame")
CALIBRATION = Games(
    lambda rules: REPEATED.include(rules) and rules.is_calibration,
    "a CalibrationGame or a multicalibration_game",
)
WITH_A_GRID = Games(
    lambda rules: bool(rules.running_sum and rules.grid),
    "a CalibrationGame with a grid, or a multicalibration_game",
)
PLAIN_CALIBRATION = Games(
    lambda rules: WITH_A_GRID.include(rules) and not rules.contexts,
    "a CalibrationGame with a grid, and no context",
)
WITH_EXPERTS = Games(lambda rules: bool(rules.running_sum and rules.losses), "an experts_game")


class Entry(NamedTuple):
    """`build(game, **options)` gives the machine, which declares what it sees, and its form over arrays."""

    name: str
    build: Callable[..., Machine]
    plays: Games = RUNNING_SUMS

    @property
    def options(self) -> list[str]:
        parameters = inspect.signature(self.build).parameters.values()
        return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


FOR_RUNNING_SUMS = [
    Entry("approachability", Approachability),
    Entry("approachability-realized", RealizedApproachability),
]
FOR_GRIDS = [
    Entry("foster", Foster, PLAIN_CALIBRATION),
    Entry("foster-vohra", FosterVohra, PLAIN_CALIBRATION),
    Entry("forecast-hedging", ForecastHedging, PLAIN_CALIBRATION),
    Entry("running-frequency", RunningFrequency, PLAIN_CALIBRATION),
    Entry("potential", potential, WITH_A_GRID),
]
FOR_EXPERTS = [
    Entry("hedge", Hedge, WITH_EXPERTS),
    Entry("regret-matching", RegretMatching, WITH_EXPERTS),
    Entry("blum-mansour", BlumMansour, WITH_EXPERTS),
    Entry("blum-mansour-realized", RealizedBlumMansour, WITH_EXPERTS),
]
