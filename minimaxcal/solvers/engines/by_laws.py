"""Brackets on an ECE value from the laws that hold at every horizon."""

import math

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.errors import OutOfReachError
from minimaxcal.games.calibration import require_calibration, settles_biases
from minimaxcal.induction.brackets import result_of, theorem_bracket
from minimaxcal.induction.laws.brackets import PARTS_SECONDS, law_bracket, likely_seconds
from minimaxcal.result import Result
from minimaxcal.solvers.question import Question, SumEngine

# A law may try tables that take this many times as long as the one that is expected to suffice.
_OVERRUN_FACTOR = 3
# Measured: the lattice is the faster until the game has about this many times the rounds of a law's table.
_LONG_GAME_FACTOR = 8


def _is_covered(question: Question) -> bool:
    bounded = question.is_free and question.backup.within_theorem and settles_biases(question.game)
    return bounded and not question.hides_forecasts and not question.exact


def outlasts_the_law(question: Question) -> bool:
    game, width = require_calibration(question.game, "A law"), question.asked_width
    return likely_seconds(game, question.backup, width, _LONG_GAME_FACTOR) < math.inf


class ByLaw(SumEngine):
    name = "law"
    job = "A law for every horizon"
    uses_tolerance = resumes = True

    def declines(self) -> str | None:
        return None if _is_covered(self.question) else "laws bound the value and round-to-nearest, under ECE"

    def cost(self) -> Cost:
        game, width = require_calibration(self.game, self.job), self.question.asked_width
        seconds = likely_seconds(game, self.question.backup, width)
        return Cost(seconds=seconds, obstacle="would not reach this precision" * math.isinf(seconds))

    def run(self, budget: Budget) -> Result:
        question, asked = self.question, self.question.asked_width
        game, seconds = require_calibration(self.game, self.job), _OVERRUN_FACTOR * self.cost().seconds
        bracket = law_bracket(game, question.backup, asked, budget, max(seconds, PARTS_SECONDS))
        if bracket.width > asked:
            raise OutOfReachError(
                f"No law within the limits gives bounds {asked:g} apart for {game.rules.label}. "
                "Ask for a wider bracket with --tolerance."
            )
        return result_of(game, question.backup, bracket, asked, budget)


class ByTheorem(SumEngine):
    """Where no pass fits: the better of a quick law and the lectures' own bracket."""

    last_resort = uses_tolerance = resumes = True

    def declines(self) -> str | None:
        if not _is_covered(self.question) or self.question.tolerance is None:
            return "the theorem gives only a bracket, on the value or round-to-nearest under ECE"
        return None

    def run(self, budget: Budget) -> Result:
        question, game = self.question, require_calibration(self.game, "The theorem")
        backup, asked = question.backup, question.asked_width
        law = law_bracket(game, backup, asked, budget, PARTS_SECONDS)
        return result_of(game, backup, law.tightened(theorem_bracket(game, backup)), asked, budget)
