"""Giving a question to each engine in turn, and wording the refusal when none fits."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from minimaxcal.core.budget import Budget, Cost, spending_from
from minimaxcal.core.errors import InputError, OutOfReachError, TooLargeError
from minimaxcal.core.quantities import count_text
from minimaxcal.files.checkpoints import going_on, without_saving
from minimaxcal.games.calibration import settles_biases
from minimaxcal.games.repeated import FLOAT_NOTE, read_choice
from minimaxcal.players.sides import Adversary, Forecaster, bind, machine_of
from minimaxcal.result import Result, around_value
from minimaxcal.solvers.engines import METHODS, ORDER
from minimaxcal.solvers.question import Engine, Question, SumEngine
from minimaxcal.strategies.wrappers import Foreseeing

# The share of the time that the other engines may use, where a last resort stands behind them.
_SHARE_BEFORE_LAST_RESORT = 0.7
# A horizon that is said to fit must still do so when the user tries it, with a little less memory free.
_SAFE_BUDGET_SHARE = 0.9
# The search for the longest horizon stops with this share of the time left, which one estimate may take.
_SECONDS_KEPT_SHARE = 0.4
# Stands for the estimate of an engine whose turn came after the deadline.
_TOO_LATE = Cost(seconds=math.inf)
_UNUSED_TOLERANCE = "The tolerance was not used: no method for this question gains from a wider bracket."


def answer(question: Question, budget: Budget) -> Result:
    """The result of the first engine in `ORDER` that takes the question, fits, and does not give up."""
    budget = budget.renewed()
    if question.tolerance and settles_biases(question.game):
        budget = going_on(budget)
    engines = _engines_taking(question, budget)
    has_last_resort = any(engine.last_resort for engine in engines)
    for_passes = _before_last_resort(question, budget) if has_last_resort else budget
    failures: list[TooLargeError] = []
    unfit: list[tuple[Engine, Cost]] = []
    for engine, cost in _in_turn(engines):
        own = _budget_for(engine, budget if engine.last_resort else for_passes)
        if cost.is_reliable and not _fits(cost.at_least, own):
            unfit.append((engine, cost))
            continue
        if cost.is_reliable and not budget.timed and _fits(cost, own):
            # Once begun it may overrun its estimate, so that a busy machine gives the same result.
            own = _budget_for(engine, budget)
        try:
            with spending_from(own):
                result = engine.run(own)
        except TooLargeError as failure:
            if cost.is_reliable and not _fits(cost, own):  # the estimate has proved right, and says more
                unfit.append((engine, cost))
                continue
            failures.append(failure.with_traceback(None))  # which lets go of what the engine had built
            continue
        if engine.last_resort and not engine.uses_tolerance:
            # A note says which of the user's limits, if any, left only an interval.
            reasons = [*failures, *_refusals(unfit, for_passes)]
            limits = [str(reason) for reason in reasons if not isinstance(reason, OutOfReachError)]
            result = replace(result, notes=(*result.notes, *limits[:1]))
        return _finished(result, engine, any(other.uses_tolerance for other in engines))
    if has_last_resort and failures:
        raise failures[-1]
    # A limit that the user can raise says more than an engine's own.
    raise min(failures + _refusals(unfit, budget), key=lambda failure: isinstance(failure, OutOfReachError))


def estimate(question: Question) -> tuple[float, float]:
    """About how many bytes and seconds `answer` needs. The length of exact fractions is not foreseen."""
    unfit = []
    for engine, cost in _in_turn(_engines_taking(question, budget := Budget.of())):
        if not cost.is_reliable or _fits(cost, budget):
            break
        unfit.append((engine, cost))
    else:
        _, cost = _nearest_to_fitting(unfit)
    return cost.memory, cost.seconds


def noting_width(result: Result, asked: float) -> Result:
    if result.upper - result.lower <= asked:
        return result
    note = f"The bracket is wider than the {asked:g} asked for: this method is no more precise."
    return replace(result, notes=(*result.notes, note))


def noting_unused(result: Result, tolerance: float | None) -> Result:
    return result if tolerance is None else replace(result, notes=(*result.notes, _UNUSED_TOLERANCE))


def _engines_taking(question: Question, budget: Budget) -> list[Engine]:
    read_choice(question.method, METHODS, "method")
    kinds = dict.fromkeys(kind for kind, _, _ in ORDER if question.method in ("auto", kind.method, kind.name))
    reasons, engines, rules = {}, [], question.game.rules
    for kind in kinds:
        if rules.any_forecast and not kind.takes_any_forecast:
            reasons[kind] = "it needs a grid"
        elif issubclass(kind, SumEngine) and not rules.running_sum:
            reasons[kind] = "it needs a game whose state is a running sum"
        elif rules.contexts and not kind.takes_contexts:
            reasons[kind] = "it takes no contexts"
        elif reason := (engine := kind(question, budget, answer)).declines():
            reasons[kind] = reason
        else:
            engines.append(engine)
    if not engines:
        reason = reasons[min(reasons, key=lambda kind: not kind.name)]  # the unnamed ones are shortcuts
        raise InputError(f"Method {question.method} cannot answer this: {reason}. Leave out the method.")
    return engines


def _in_turn(engines: list[Engine]) -> Iterator[tuple[Engine, Cost]]:
    """Each engine with its estimate, at the first of its places whose conditions hold."""
    waiting = {type(engine): engine for engine in engines}

    @cache
    def cost_of(engine: Engine) -> Cost:
        is_in_time = engine.is_instant or engine.last_resort or engine.budget.seconds_left > 0
        return engine.cost() if is_in_time else _TOO_LATE

    for kind, only_if, within_seconds in ORDER:
        if (engine := waiting.get(kind)) is None:
            continue
        is_named = engine.question.method == engine.name
        try:
            if is_named or (only_if(engine.question) and cost_of(engine).seconds <= within_seconds):
                yield waiting.pop(kind), cost_of(engine)
        except TooLargeError:  # even an estimate can meet a limit
            if not any(other.last_resort for other in waiting.values()):
                raise


def _fits(cost: Cost, budget: Budget) -> bool:
    return not cost.obstacle and budget.allows(memory=cost.memory, seconds=cost.seconds)


def _budget_for(engine: Engine, budget: Budget) -> Budget:
    return budget if engine.resumes else without_saving(budget)


def _before_last_resort(question: Question, budget: Budget) -> Budget:
    if question.is_free:  # then the last resort gives bounds even with no time left
        return budget
    if budget.timed:
        share = _SHARE_BEFORE_LAST_RESORT * max(budget.seconds_left, 0)
        return budget.shortened(share, "its share of the limit (--max-seconds)")
    return budget.shortened(question.effort.pass_seconds, "the wait that is usual without --max-seconds")


def _finished(result: Result, engine: Engine, tolerance_helps: bool) -> Result:
    question = engine.question
    if (rules := question.game.rules.running_sum) and rules.measure.pays_floats:
        result = replace(result, exact=None, notes=tuple(dict.fromkeys((FLOAT_NOTE, *result.notes))))
    if not engine.uses_tolerance:
        result = noting_width(result, question.tolerance or engine.promised_width)
    if not tolerance_helps:
        result = noting_unused(result, question.tolerance)
    if question.game.adversary == "oblivious" and question.is_free and question.backup.deterministic:
        result = _with_blind_adversary(question, result)
    return result if question.exact else around_value(result)


def _with_blind_adversary(question: Question, result: Result) -> Result:
    """An oblivious adversary need not see a deterministic forecaster's moves, since it can work them out."""

    def players() -> tuple[Adversary, Forecaster]:
        adversary, forecaster = machine_of(result.adversary), machine_of(result.forecaster)
        blind = Foreseeing(adversary, forecaster) if adversary.sees_learner else adversary
        return bind(question.game, blind, forecaster, result.forecaster.name)

    return replace(result, _players=players)


def _nearest_to_fitting(unfit: list[tuple[Engine, Cost]]) -> tuple[Engine, Cost]:
    return min(unfit, key=lambda pair: pair[1].seconds)


def _refusals(unfit: list[tuple[Engine, Cost]], budget: Budget) -> list[TooLargeError]:
    return [_refusal(*_nearest_to_fitting(unfit), budget)] if unfit else []


def _refusal(engine: Engine, cost: Cost, budget: Budget) -> TooLargeError:
    """Names the cause, the largest T that fits, and what else to try."""
    question, budget = engine.question, _budget_for(engine, budget)
    size = f", with about {count_text(cost.states)} states," if cost.states else ""
    job = f"{engine.job} for {question.game.rules.label}{size}"
    if cost is _TOO_LATE:
        remedy = "Raise the limit, or choose a smaller game."
    elif not question.game.rules.running_sum:
        remedy = engine.remedy("Lower the horizon")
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
    fitting, too_long = 0, question.game.rules.horizon
    reserve = _SECONDS_KEPT_SHARE * budget.seconds
    while too_long - fitting > max(1, fitting // 30) and budget.seconds_left > reserve:
        horizon = min((fitting + too_long) // 2, 4 * fitting + 2)
        shorter = replace(question, game=replace(question.game, horizon=horizon))  # type: ignore[type-var]
        trial = Budget(int(_SAFE_BUDGET_SHARE * budget.memory), _SAFE_BUDGET_SHARE * budget.seconds)
        passes = [engine for engine in _engines_taking(shorter, trial) if not engine.last_resort]
        if any(_fits(cost, trial) for _, cost in _in_turn(passes)):
            fitting = horizon
        else:
            too_long = horizon
    return fitting
