"""The constructive forecasters by name. To add one, give it a file and a line in a list here."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

from minimaxcal.games.repeated import Rules
from minimaxcal.games.transition import Transition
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

    has_rules: Callable[[Rules], bool]
    text: str
    needs_running_sum: bool = True

    def include(self, rules: Transition) -> bool:
        return self.has_rules(rules.running_sum) if rules.running_sum else not self.needs_running_sum


ANY_GAME = Games(lambda rules: True, "any game", needs_running_sum=False)
RUNNING_SUMS = Games(lambda rules: True, "a CalibrationGame or a VectorGame")
WITH_A_GRID = Games(lambda rules: rules.grid is not None, "a CalibrationGame or a multicalibration_game")
PLAIN_CALIBRATION = Games(
    lambda rules: rules.grid is not None and not rules.contexts, "a CalibrationGame, and no context"
)
WITH_EXPERTS = Games(lambda rules: bool(rules.losses), "an experts_game")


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
