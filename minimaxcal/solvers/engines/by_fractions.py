"""The exact pass."""

import math
from collections import Counter
from typing import cast

from minimaxcal.core.budget import Budget, Cost
from minimaxcal.core.quantities import count_text
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.induction.one_round.backups import PURE
from minimaxcal.induction.passes.exact import backward
from minimaxcal.induction.passes.exact.guard import Guard, position_cost
from minimaxcal.induction.passes.general.costs import fits_floats, likely_width
from minimaxcal.induction.states.census import census, sure_share, total_states
from minimaxcal.result import Result
from minimaxcal.solvers.question import Answer, Engine, Question

# Minimax fractions triple in length each round, so past this they are too long whatever the states.
_MOST_EXACT_ROUNDS = 12
# For a strategy that `expects_fraction`. It is enough at N = 3, T = 27, even if the summary counts each pair
# of forecast and outcome.
_EXPECTED_FRACTION_SECONDS = 60.0
# In a larger game, a row of `compare` is not tried in fractions if floats are quick.
_MOST_COMPARED_STATES = 10_000
# A Markov game's move calls the user's functions, and takes this many times as long as a running sum's.
_MARKOV_MOVE_SLOWDOWN = 5


def floats_are_too_coarse(question: Question) -> bool:
    rules = question.game.rules.running_sum
    return bool(rules and question.asked_width < likely_width(rules))


class ByFractions(Engine):
    name = "fractions"
    takes_contexts = takes_any_forecast = True
    promised_width = DEFAULT_WIDTH

    def __init__(self, question: Question, budget: Budget, answer: Answer) -> None:
        super().__init__(question, budget, answer)
        self._sum = self.game.rules.running_sum
        self.resumes = bool(self._sum) and backward.can_save(self._sum)

    def most_seconds(self, is_exact: bool) -> float:
        """It gives up once its work would take longer. `is_exact` says that it has met no float so far."""
        return math.inf

    def declines(self) -> str | None:
        question = self.question
        if self.game.rules.any_forecast and not question.forecaster:
            return "with no grid, the forecasts cannot be listed"
        if question.is_free and question.hides_forecasts:
            return "the game with an oblivious adversary has hidden information, which needs the LP"
        needed = question.exact or question.hides_forecasts or not (self._sum and fits_floats(self._sum))
        if needed or question.is_free or question.method == self.name or question.schedule:
            return None
        return "floats reach further against a fixed strategy"

    def cost(self) -> Cost:
        question, game, rules = self.question, self.game, self._sum
        schedule = None if question.exact else question.schedule
        if not rules and question.is_free and not (question.exact or question.method == self.name):
            moves = _MARKOV_MOVE_SLOWDOWN * game.rules.tabulated().most_moves_played()
            return Cost(*position_cost(game, moves), is_reliable=False)
        if not (rules and (question.is_free or schedule)):
            return Cost(is_reliable=False)
        (states, _, last), moves = (census(rules, question.simplifier.symmetries), question.simplifier.moves)
        if schedule and question.forecaster:
            # Each forecast's rounds are known, so a final state is a number of ones for each forecast.
            repeats = min(rules.horizon, 10**100) / len(schedule.rounds)
            uses = Counter(x for p, x in schedule.rounds if 0 < p < 1).values()
            final_states = math.exp(min(sum(math.log1p(repeats * count) for count in uses), 300))
            states, moves = min(states, final_states * repeats * len(schedule.rounds) / (len(uses) + 1)), 2
        memory, seconds = position_cost(game, moves)
        seconds *= max(states - 1, 1)
        if total_seconds := rules.measure.seconds:
            seconds += min(states, last) * total_seconds(rules.dimension, rules.horizon)
        # Unless it is asked for, this pass comes after the general one, which has measured the growth.
        is_wanted = question.exact or question.method == self.name
        share = sure_share(rules, question.simplifier.symmetries) if is_wanted else 1
        return Cost(states * memory, seconds, states, sure_share=share)

    def run(self, budget: Budget) -> Result:
        question = self.question
        sides = question.forecaster, question.adversary
        if question.is_free and (table := self.game.rules.tabulated()):
            memory, seconds = position_cost(self.game, len(table.targets) / len(table.numbers))
            count = table.positions(most=budget.memory / memory)
            job = f"{self.job} for {self.game.rules.label}, with {count_text(count)} states or more,"
            budget.require(
                job, self.remedy("Lower the horizon"), memory=count * memory, seconds=count * seconds
            )
        # A backup that only chooses among the entries keeps its fractions short.
        exact = question.exact or (question.is_free and question.backup is PURE)
        states = self.cost().states if self._sum and question.is_free else 0
        guard = Guard(self.game, budget, *sides, exact=exact, most_seconds=self.most_seconds, census=states)
        return backward.solve(
            self._sum and question.simplifier, self.game, question.stage_backup, guard, *sides
        )

    def remedy(self, advice: str) -> str:
        if not self.question.exact:
            return super().remedy(advice)
        if self.question.backup.deterministic:
            return f"{advice}. Without --exact, bounds reach further."
        return (
            f"Fractions reach about T = {_MOST_EXACT_ROUNDS} at most; without --exact, bounds reach further."
        )


class ByFewFractions(ByFractions):
    """Nothing says beforehand how a fixed strategy's summaries merge, so fractions get a short try."""

    name = ""
    # With no grid there is no pass in floats to turn to.
    takes_any_forecast = False

    def most_seconds(self, is_exact: bool) -> float:
        question = self.question
        sides = [side for side in (question.forecaster, question.adversary) if side]
        expected = is_exact and any(side.expects_fraction for side in sides)
        if not expected or (question.summaries_double and not any(side.sees_learner for side in sides)):
            return question.effort.fraction_seconds
        # Whole histories are asked about one by one in any pass, so floats would gain little.
        return math.inf if any(side.remembers_outcomes for side in sides) else _EXPECTED_FRACTION_SECONDS

    def declines(self) -> str | None:
        question = self.question
        if question.is_free or question.exact or question.schedule:
            return "the size of this pass is known, or it has to be run whole"
        machine = question.forecaster
        is_quick_in_floats = machine and machine.is_predictable and machine.array_form()
        if (
            question.optimum
            and is_quick_in_floats
            and total_states(cast(RepeatedGame, self.game)) > _MOST_COMPARED_STATES
        ):
            return "in a table, only a small game is worth the attempt"
        return None
