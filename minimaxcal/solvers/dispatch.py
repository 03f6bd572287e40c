"""Choosing the engine for a question, and wording the refusal when none fits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from minimaxcal.core.budget import DEFAULT_SECONDS, Budget, Cost, spending, spending_from
from minimaxcal.core.errors import InputError, OutOfReachError, TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.files.checkpoints import going_on, without_saving
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.repeated import FLOAT_NOTE, read_choice
from minimaxcal.induction.brackets import DEFAULT_WIDTH
from minimaxcal.players.sides import Adversary, Forecaster, bind, machine_of
from minimaxcal.result import Players, Result, Strategy, around_value
from minimaxcal.solvers.engines import ENGINES, METHODS
from minimaxcal.solvers.question import Engine, Question
from minimaxcal.strategies.wrappers import Foreseeing

# An engine this quick is taken at once, since weighing the others would cost about as much.
_QUICK_SECONDS = 0.3
# The share of the time that the other engines may use, where a last resort stands behind them.
_SHARE_BEFORE_LAST_RESORT = 0.7
# A horizon that is said to fit must still do so when the user tries it, with a little less memory free.
_SAFE_SHARE = 0.9
# The search for that horizon stops with this share of the time left, since one more estimate may take it.
_SECONDS_KEPT_SHARE = 0.4
# Bounds this near owe nothing to the limits, so that solving again gives them again.
_REPEATABLE_WIDTH = 1e-10
_TOO_LATE = Cost(seconds=math.inf)
_UNUSED_TOLERANCE = "The tolerance was not used: no method for this question gains from a wider bracket."


def answer(question: Question, budget: Budget) -> Result:
    """The result of the cheapest engine that takes the question and fits. If it gives up, the next runs."""
    budget = budget.renewed()
    if question.tolerance and settles_biases(question.game):
        budget = going_on(budget)
    engines = _taking(question, budget)
    fallback = any(engine.last_resort for engine in engines)
    allowed = _before_last_resort(question, budget) if fallback else budget
    failures: list[TooLargeError] = []
    unfit: list[tuple[Engine, Cost]] = []
    for engine, cost in _ranked(engines):
        own = _allowed(engine, budget if engine.last_resort else allowed)
        if cost.is_reliable and not _fits(cost, own):
            unfit.append((engine, cost))
            continue
        if cost.is_reliable and not budget.timed:
            # Patience chooses what to begin, and a busy machine must not change the result.
            own = _allowed(engine, budget)
        try:
            with spending_from(own):
                result = engine.run(own)
        except TooLargeError as failure:
            failures.append(failure.with_traceback(None))  # which lets go of what the engine had built
            if not fallback and budget.seconds_left < 0:
                break
            continue
        if engine.last_resort and not engine.brackets:
            reasons = [*failures, *(_refusal(*pair, allowed) for pair in unfit[:1])]
            limited = (str(reason) for reason in reasons if not isinstance(reason, OutOfReachError))
            result = replace(result, notes=(*result.notes, *list(limited)[:1]))
        return _light_to_pickle(_finished(result, engine, any(other.brackets for other in engines)), engine)
    failures += [
        _refusal(*pair, _allowed(pair[0], budget)) for pair in unfit[:1] if not (fallback and failures)
    ]
    # The cause is what stopped the last resort. Without one, a user's limit says more than an engine's own.
    raise (
        failures[-1] if fallback else min(failures, key=lambda failure: isinstance(failure, OutOfReachError))
    )


def estimate(question: Question) -> tuple[float, float]:
    """About how many bytes and seconds `answer` needs. The length of exact fractions is not foreseen."""
    _, cost = next(_ranked(_taking(question, Budget.of())))
    return cost.memory, cost.seconds


def noting_width(result: Result, asked: float) -> Result:
    if result.upper - result.lower <= asked:
        return result
    note = f"The bracket is wider than the {asked:g} asked for: this method is no more precise."
    return replace(result, notes=(*result.notes, note))


def noting_unused(result: Result, tolerance: float | None) -> Result:
    return result if tolerance is None else replace(result, notes=(*result.notes, _UNUSED_TOLERANCE))


def _taking(question: Question, budget: Budget) -> list[Engine]:
    read_choice(question.method, METHODS, "method")
    kinds = [kind for kind in ENGINES if question.method in ("auto", kind.method, kind.name)]
    engines, contexts = [kind(question, budget) for kind in kinds], question.game.rules.contexts
    reasons = {
        engine: "it takes no contexts" if contexts and not engine.takes_contexts else engine.declines()
        for engine in engines
    }
    if all(reasons.values()):
        raise InputError(
            f"Method {question.method} cannot answer this: {reasons[engines[0]]}. Leave out the method."
        )
    return [engine for engine in engines if not reasons[engine]]


def _ranked(engines: list[Engine]) -> Iterator[tuple[Engine, Cost]]:
    """Those that meet the precision come first, and among them the quickest."""

    def rank(pair: tuple[Engine, Cost]) -> tuple[bool, bool, float]:
        engine, cost = pair
        too_coarse = engine.rounds and engine.question.asked_width < engine.width
        too_coarse &= all(_fits(other, engine.budget) for rival, other in waiting if not rival.rounds)
        return engine.last_resort, too_coarse, cost.seconds + engine.start_up_seconds

    waiting: list[tuple[Engine, Cost]] = []
    for engine in sorted(engines, key=lambda engine: engine.start_up_seconds):
        # Estimating takes time too, so with none left nothing but a last resort is weighed.
        cost = engine.cost() if engine.last_resort or engine.budget.seconds_left > 0 else _TOO_LATE
        quick = (
            cost.is_reliable
            and not engine.last_resort
            and cost.seconds + engine.start_up_seconds < _QUICK_SECONDS
        )
        if quick and _fits(cost, engine.budget):
            yield engine, cost
        else:
            waiting.append((engine, cost))
    yield from sorted(waiting, key=rank)


def _fits(cost: Cost, budget: Budget) -> bool:
    return not cost.obstacle and budget.allows(memory=cost.memory, seconds=cost.seconds)


def _allowed(engine: Engine, budget: Budget) -> Budget:
    return budget if engine.resumes else without_saving(budget)


def _before_last_resort(question: Question, budget: Budget) -> Budget:
    if question.is_free:  # that last resort is a formula, which takes no time
        return budget
    if budget.timed:
        share = _SHARE_BEFORE_LAST_RESORT * max(budget.seconds_left, 0)
        return budget.shortened(share, "its share of the limit (--max-seconds)")
    return budget.shortened(question.effort.patience_seconds, "the wait that is usual without --max-seconds")


def _finished(result: Result, engine: Engine, tolerance_helps: bool) -> Result:
    question = engine.question
    if question.game.rules.measure.pays_floats:
        result = replace(result, exact=None, notes=tuple(dict.fromkeys((FLOAT_NOTE, *result.notes))))
    if not engine.brackets:
        result = noting_width(
            result, question.tolerance or (DEFAULT_WIDTH if engine.rounds else engine.width)
        )
    if not tolerance_helps:
        result = noting_unused(result, question.tolerance)
    if question.game.adversary == "oblivious" and question.is_free and question.backup.deterministic:
        result = _with_blind_adversary(question, result)
    return result if question.exact else around_value(result)


def _with_blind_adversary(question: Question, result: Result) -> Result:
    def players() -> tuple[Adversary, Forecaster]:
        adversary, forecaster = machine_of(result.adversary), machine_of(result.forecaster)
        blind = Foreseeing(adversary, forecaster) if adversary.sees_learner else adversary
        return bind(question.game, blind, forecaster, result.forecaster.name)

    return replace(result, _players=players)


@dataclass(frozen=True)
class _Repeatable:
    """A result's players. A pickle holds the way to find them again, and none of their tables."""

    players: Players
    again: Players

    def __call__(self) -> tuple[Strategy, Strategy]:
        return self.players()

    def __reduce__(self) -> Any:
        return _Repeatable, (self.again, self.again)


def _light_to_pickle(result: Result, engine: Engine) -> Result:
    if result._players is None or result.upper - result.lower > _REPEATABLE_WIDTH:
        return result
    seconds = max(engine.budget.seconds, DEFAULT_SECONDS)
    again = partial(_solved_again, type(engine), engine.question, seconds, replace(result, _players=None))
    return replace(result, _players=_Repeatable(result._players, again))


def _solved_again(
    kind: type[Engine], question: Question, seconds: float, stored: Result
) -> tuple[Strategy, Strategy]:
    with spending(max_seconds=seconds) as budget:
        engine = kind(question, budget)
        result = _finished(engine.run(budget), engine, tolerance_helps=True)
        if max(stored.lower - result.lower, result.upper - stored.upper) > _REPEATABLE_WIDTH:
            raise InputError(
                f"This result was {stored}, and solving again for its strategies gives {result}. A strategy "
                "or a measure has changed since, or is not a pure function. Solve the game afresh."
            )
        return result.adversary, result.forecaster


def _refusal(engine: Engine, cost: Cost, budget: Budget) -> TooLargeError:
    """Names the cause, the largest T that fits, and what else to try."""
    question = engine.question
    size = f", with about {count_text(cost.states)} states," if cost.states else ""
    job = f"{engine.job} for {question.game.rules.label}{size}"
    if cost is _TOO_LATE:
        remedy = "Raise the limit, or choose a smaller game."
    elif not question.is_free:
        remedy = engine.remedy("Lower N or T")
    elif horizon := _longest_horizon(question, budget):
        remedy = engine.remedy(f"T = {horizon} is estimated to fit")
    else:
        remedy = engine.remedy("Raise the limit, or use fewer forecasts or actions")
    try:
        budget.require(job, remedy, memory=cost.memory, seconds=cost.seconds)
    except TooLargeError as refusal:
        return refusal
    return TooLargeError(f"{job} {cost.obstacle or 'would not fit the limits'}. {remedy}")


def _longest_horizon(question: Question, budget: Budget) -> int:
    """To within 3%, or the longest found by the deadline; 0 if none fits."""
    fitting, too_long = 0, question.game.horizon
    reserve = _SECONDS_KEPT_SHARE * budget.seconds
    while too_long - fitting > max(1, fitting // 30) and budget.seconds_left > reserve:
        horizon = min((fitting + too_long) // 2, 4 * fitting + 2)
        shorter = replace(question, game=replace(question.game, horizon=horizon))  # type: ignore[type-var]
        trial = Budget(int(_SAFE_SHARE * budget.memory), _SAFE_SHARE * budget.seconds)
        if any(_fits(engine.cost(), trial) for engine in _taking(shorter, trial) if not engine.last_resort):
            fitting = horizon
        else:
            too_long = horizon
    return fitting
