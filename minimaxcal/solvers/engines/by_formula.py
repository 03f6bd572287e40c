"""Values that need no pass."""

from fractions import Fraction

from gmpy2 import mpq

from minimaxcal.core.budget import Budget
from minimaxcal.core.mixes import pure_mix
from minimaxcal.core.rationals import to_fraction
from minimaxcal.games.calibration import require_calibration, settles_biases
from minimaxcal.induction.one_round.backups import PURE
from minimaxcal.players.sides import bind
from minimaxcal.result import Result, proven
from minimaxcal.solvers.question import Question, SumEngine
from minimaxcal.strategies.adversaries import Coin


class ConstantForecast(SumEngine):
    """The best deterministic forecaster, where the biases are paid by their l1 norm.

    Raining on exactly the forecasts below 1/2 adds max(d, 1 - d) each round, and a constant pays no more.
    """

    method = "formula"
    is_instant = True

    def declines(self) -> str | None:
        known = self.question.is_free and self.question.backup is PURE and settles_biases(self.game)
        return None if known else "there is no formula"

    def run(self, budget: Budget) -> Result:
        grid = require_calibration(self.game, "The formula").grid
        value, x = min((max(point, 1 - point), x) for x, point in enumerate(grid))
        return _repeated_move(self.question, value, x, int(2 * grid[x] < 1))


class OnlyAction(SumEngine):
    """With one forecast and a sublinear measure, the adversary repeats its best round."""

    method = "formula"
    is_instant = True

    def declines(self) -> str | None:
        rules = self.game.rules
        known = self.question.is_free and rules.shape[0] == 1 and rules.measure.sublinear
        return None if known else "there is no formula"

    def run(self, budget: Budget) -> Result:
        rules = self.game.rules
        value, y = max((rules.total(rules.step(0, y), 1), y) for y in range(rules.shape[1]))
        return _repeated_move(self.question, to_fraction(mpq(value)), 0, y)


def _repeated_move(question: Question, value: Fraction, x: int, y: int) -> Result:
    game, backup = question.game, question.backup
    forecaster, adversary = map(Coin, map(pure_mix, (x, y), game.rules.running_sum.shape))
    forecaster = forecaster.with_guarantee(value if backup.plays_alone else None)
    return proven(value, value, "formula", players=lambda: bind(game, adversary, forecaster, backup.name))
