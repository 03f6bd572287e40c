"""What is asked of a game, and what an engine that answers it declares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

from minimaxcal.core.budget import Budget, Cost, check_budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.mixes import FloatMix
from minimaxcal.core.rationals import Rational, nearest_float, read_number
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.games.transition import DynamicGame
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.one_round.backups import MINIMAX, PURE, Backup, Scheduled
from minimaxcal.induction.passes.outcomes.costs import summaries_double
from minimaxcal.induction.states.simplifying import Simplifier
from minimaxcal.induction.states.symmetries import NO_SYMMETRIES, symmetries_of
from minimaxcal.players.machine import Machine
from minimaxcal.players.user_strategies import BadMixError
from minimaxcal.result import Result

_MOST_SCHEDULE_ROUNDS = 100_000


class Effort(NamedTuple):
    """How hard to try for a worst case before settling for an interval."""

    # The array entries that a search may handle. Counting them gives the same result on every machine.
    work: float = 1.4e8
    # No pass is begun that should take longer, unless the user has set a limit on time.
    pass_seconds: float = 300.0
    # Where no fraction was asked for, the exact pass gives up once it expects to take longer.
    fraction_seconds: float = 1.0


@dataclass(frozen=True)
class Question:
    """The expected payment when each side that is not fixed plays its best, or both follow `backup`."""

    game: DynamicGame
    backup: Backup = MINIMAX
    _: KW_ONLY
    forecaster: Machine | None = None
    adversary: Machine | None = None
    exact: bool = False
    tolerance: float | None = None
    method: str = "auto"
    effort: Effort = Effort()  # noqa: RUF009
    # The game's value, if it is known already. No forecaster's worst case is below it.
    optimum: Result | None = None
    # True if any interval that holds the value is better than a refusal.
    accepts_interval: bool = False
    # False if the caller has no tolerance to give, so that a refusal must not suggest one.
    offers_tolerance: bool = True

    @property
    def asked_width(self) -> float:
        return self.tolerance or DEFAULT_WIDTH

    @property
    def is_free(self) -> bool:
        """Whether neither side is fixed."""
        return self.forecaster is None and self.adversary is None

    @property
    def is_worst_case(self) -> bool:
        return self.forecaster is not None and self.adversary is None

    @property
    def hides_forecasts(self) -> bool:
        """Whether an adversary that is not fixed must choose without knowing what was forecast."""
        can_be_deduced = self.is_free and self.backup.deterministic
        return self.game.adversary == "oblivious" and self.adversary is None and not can_be_deduced

    @property
    def stage_backup(self) -> Backup:
        """What the sides that are not fixed follow. Against a fixed side, some best response is pure."""
        return self.backup if self.is_free else PURE

    @cached_property
    def simplifier(self) -> Simplifier:
        """For a running sum. A fixed strategy is not known to share the game's symmetries."""
        rules = self.game.rules.running_sum
        return Simplifier(rules, symmetries_of(rules, self.backup) if self.is_free else NO_SYMMETRIES)

    @cached_property
    def summaries_double(self) -> bool:
        """Whether the fixed forecaster's summaries about double in each round, as far as is known."""
        rules = self.game.rules.running_sum
        return bool(self.forecaster and rules and summaries_double(self.forecaster, rules))

    @cached_property
    def schedule(self) -> Scheduled | None:
        """The fixed sides as a backup, if they follow the round alone and the forecaster never randomises.

        The lattice can follow it, and answers a coin some fifty times faster than the general pass.
        """
        forecaster, adversary, rules = self.forecaster, self.adversary, self.game.rules.running_sum
        if not (adversary and rules) or rules.shape[1] != 2 or adversary.remembers_outcomes or rules.contexts:
            return None
        actions, exact = rules.shape[0], True
        rounds: list[tuple[Rational, int | None]] = []
        # The forecaster's summary and the adversary's. The schedule repeats once both are back at the start.
        start = own, other = forecaster and forecaster.start, adversary.start
        while len(rounds) < _MOST_SCHEDULE_ROUNDS:
            check_budget()
            try:
                chances, mix = adversary.mix(other), forecaster.mix(own) if forecaster else None
            except BadMixError:  # the exact pass meets it too, and names a history that leads to it
                return None
            if mix is not None and 1 not in mix:
                return None
            fixed = None if mix is None else mix.index(1)
            rounds.append((chances[1], fixed))
            exact &= not isinstance(chances, FloatMix)
            if len(rounds) == rules.horizon:
                return Scheduled(rounds, actions, exact=exact)
            moves = [(x, y) for x in range(actions) for y in (0, 1) if chances[y] and fixed in (x, None)]
            following = {
                (forecaster and forecaster.advance(own, *move), adversary.advance(other, *move))
                for move in moves
            }
            if len(following) > 1:
                return None
            if following == {start}:
                return Scheduled(rounds, actions, exact=exact)
            own, other = following.pop()
        return None


Answer = Callable[[Question, Budget], Result]


class Engine(ABC):
    """One way to answer one question within one budget."""

    # The choice of `method` that it belongs to, and the one that asks for it alone.
    method = "induction"
    name = ""
    takes_contexts = takes_any_forecast = False
    # The subject of its refusals.
    job = "Backward induction"
    # It gives only an interval, and so runs only if no other engine can.
    last_resort = False
    # It does no work to speak of, and so runs even past the deadline.
    is_instant = False
    # Without a tolerance, its bounds are at most this far apart, or else a note says so.
    promised_width = math.inf
    # A tolerance lets it reach further, and it explains any bracket that is wider than asked.
    uses_tolerance = False
    # A checkpoint saves its progress.
    resumes = False

    def __init__(self, question: Question, budget: Budget, answer: Answer) -> None:
        """`answer` takes another question, for an engine that reduces this one to it."""
        self.question, self.game, self.budget, self.answer = question, question.game, budget, answer

    @abstractmethod
    def declines(self) -> str | None:
        """Why it cannot answer at any size, as a clause such as "it rounds"; None if it can."""

    def cost(self) -> Cost:
        return Cost()

    @abstractmethod
    def run(self, budget: Budget) -> Result:
        """The answer, within this part of the engine's budget; or a `TooLargeError`."""

    def remedy(self, advice: str) -> str:
        """What to try when it does not fit. `advice` is a clause such as "Lower N or T"."""
        return f"{advice}."


class SumEngine(Engine):
    """It takes only games in which each move adds a fixed vector to the state."""

    game: RepeatedGame


def read_width(width: object, what: str, remedy: str = "") -> float | None:
    """How far apart two bounds may be."""
    if width is None:
        return None
    number = nearest_float(read_number(width, what))
    if not 0 < number < math.inf:
        raise InputError(f"{what} must be above 0, not {width}.{remedy}")
    return number


def read_tolerance(tolerance: object) -> float | None:
    return read_width(tolerance, "The tolerance", " For no error at all, use exact.")
