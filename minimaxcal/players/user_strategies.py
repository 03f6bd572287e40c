"""Users' own strategies, checked and turned into machines."""

import math
import numbers
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any, Literal

from gmpy2 import mpq

from minimaxcal.core.errors import InputError
from minimaxcal.core.labels import in_order_of, is_series
from minimaxcal.core.mixes import FloatMix, FloatRows, Mix, float_rows, named_mix
from minimaxcal.core.rationals import Rational, nearest_float, read_number
from minimaxcal.core.users_code import is_hashable, runs_users_code, takes_arguments
from minimaxcal.games.grid import require_listed_order
from minimaxcal.games.grid_free import forecast_of, is_rounded, numbered
from minimaxcal.games.repeated import RepeatedGame
from minimaxcal.games.transition import History
from minimaxcal.players.machine import Machine

Role = Literal["forecaster", "adversary"]

TOTAL_TOLERANCE = 1e-9
# The precision of half and single floats, by their size in bytes.
_EPSILONS = {2: 2.0**-10, 4: 2.0**-23}
_SIGNATURES = (
    "mix(state) and advance(state, forecast, outcome)",
    "mix(state, context) and advance(state, context, forecast, outcome)",
)
_NO_CONTEXT = object()
# Most probabilities are of these types, and asking the abstract ones about each is slow.
_PLAIN_FRACTIONS = frozenset({int, Fraction})


@dataclass(frozen=True)
class StateMachine:
    """A strategy that keeps a summary of the past. Equal summaries merge, so long games stay in reach.

    Parameters
    ----------
    start : hashable
        The state before the first round.
    mix : function
        ``mix(state)`` gives probabilities over the grid; for an adversary, the probability of outcome 1.
        With no grid, it gives a forecast, or a mapping from forecasts to probabilities.
    advance : function
        ``advance(state, forecast, outcome)`` gives the next state, which must be hashable.
    sees_forecasts : bool
        False promises that the state depends on the outcomes alone, which reaches much longer games.
        `advance` is then given None for the forecast.
    vectorized : bool
        If True, `start` is a one-dimensional array, and both functions take and return a row for each of
        many states. `advance` is given each row's outcome, and the index of its forecast in the grid.

    Notes
    -----
    In a game with contexts they are ``mix(state, context)`` and ``advance(state, context, forecast,
    outcome)``. An adversary that picks the contexts returns their probabilities when `context` is None.

    Examples
    --------
    Forecast the last outcome, on a grid of two points:

    >>> import minimaxcal as mc
    >>> echo = mc.StateMachine(0, lambda last: (1 - last, last), lambda last, forecast, outcome: outcome)
    >>> echo([(0.25, 1)])
    (0, 1)
    """

    start: Any
    mix: Callable[..., Any]
    advance: Callable[..., Any]
    sees_forecasts: bool = True
    _: KW_ONLY
    vectorized: bool = False

    def __post_init__(self) -> None:
        if self.vectorized:
            object.__setattr__(self, "start", _read_start(self.start))
        else:
            require_hashable(self.start)
        if not any(
            takes_arguments(self.mix, 1 + extra) and takes_arguments(self.advance, 3 + extra)
            for extra in (0, 1)
        ):
            raise InputError(f"A StateMachine needs {_SIGNATURES[0]}; with contexts, {_SIGNATURES[1]}.")

    def __call__(self, history: Iterable[Sequence[Any]] = (), context: object = _NO_CONTEXT) -> Any:
        if self.vectorized:
            raise InputError(
                "A vectorized StateMachine takes indices in a grid, so it cannot read a history without a "
                "game. Call its mix and advance, or hand it to a solver."
            )
        state = self.start
        for *shown, forecast, outcome in history:
            state = self.advance(state, *shown, forecast if self.sees_forecasts else None, outcome)
        return self.mix(state) if context is _NO_CONTEXT else self.mix(state, context)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StateMachine) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Any, ...]:
        start = (self.start.dtype.str, *self.start.tolist()) if self.vectorized else self.start
        return start, self.mix, self.advance, self.sees_forecasts, self.vectorized


class BadMixError(InputError):
    """A strategy gave probabilities that are not valid. A caller that knows the history adds it."""

    def __init__(self, role: str, fault: str, place: str) -> None:
        super().__init__(role, fault, place)

    def __str__(self) -> str:
        role, fault, place = self.args
        return f"The {role}'s probabilities {place} are not valid: {fault}."

    def after(self, history: History) -> "BadMixError":
        return BadMixError(self.args[0], self.args[1], _after(history))


class UserMachine(Machine):
    """Between rounds its state is the user's own. Once a context is shown, it is that and the context."""

    expects_fraction = True

    def __init__(self, game: RepeatedGame, strategy: StateMachine, role: Role) -> None:
        rules = game.rules
        if role == "forecaster":
            require_listed_order(rules.grid, "a forecaster's own probabilities")
        self._contexts, extra = rules.contexts, bool(rules.contexts)
        if not (takes_arguments(strategy.mix, 1 + extra) and takes_arguments(strategy.advance, 3 + extra)):
            raise InputError(
                f"This game has {'' if extra else 'no '}contexts, so the {role} needs {_SIGNATURES[extra]}."
            )
        self.start, self._strategy, self._role = strategy.start, strategy, role
        self.sees_learner = bool(strategy.sees_forecasts)
        self._action = forecast_of if rules.any_forecast else rules.actions_at(rules.start)[0].__getitem__
        self._names_forecasts = role == "forecaster" and rules.any_forecast
        self._choices = rules.shape[role == "adversary"]
        self._labels = rules.actions_at(rules.start)[role == "adversary"]
        self._picks_a_chance = role == "adversary" and rules.is_calibration

    def shown(self, state: Any, context: int) -> Hashable:
        return state, context

    def mix(self, state: Any) -> Mix:
        own, context = self._parts(state)
        return self._checked(self._given(own, context), own, context)

    def context_mix(self, state: Any) -> Mix:
        return self._checked(self._given(state, None), state, None)

    @runs_users_code
    def advance(self, state: Any, x: int, y: int) -> Hashable:
        action = self._action(x) if self.sees_learner else None
        if self._contexts:
            following = self._strategy.advance(state[0], self._contexts[state[1]], action, y)
        else:
            following = self._strategy.advance(state, action, y)
        return require_hashable(following)

    def float_mixes(self, states: Sequence[Any]) -> FloatRows:
        """Plain numbers are checked all at once, and anything unusual or doubtful one by one."""
        import numpy as np

        # Copies are taken at once, in case the function fills one list again and again.
        copied, size, parts = (list, np.ndarray), self._choices, list(map(self._parts, states))
        rows = []
        for own, context in parts:
            row = self._given(own, context)
            rows.append(tuple(row) if type(row) in copied and getattr(row, "ndim", 1) == 1 else row)
        if set(map(type, rows)) == {tuple} and set(map(len, rows)) == {size}:
            entries = list(chain.from_iterable(rows))
            kinds = set(map(type, entries))
            if all(issubclass(kind, float | numbers.Rational) for kind in kinds):
                with suppress(OverflowError), np.errstate(all="ignore"):
                    mixes = np.array(entries, dtype=float).reshape(-1, size)
                    totals = mixes @ np.ones(size)
                    if (gap := abs(totals - 1).max()) < TOTAL_TOLERANCE / 2 and not np.signbit(mixes).any():
                        has_floats = any(issubclass(kind, float) for kind in kinds)
                        exact = not has_floats and bool(gap <= size * 2.0**-52)
                        return FloatRows(mixes / totals[:, np.newaxis], exact)
        return float_rows(self._checked(row, *part) for row, part in zip(rows, parts, strict=True))

    def _parts(self, state: Any) -> tuple[Any, int]:
        return state if self._contexts else (state, 0)

    def _named(self, context: int | None) -> tuple[Hashable, ...]:
        """The arguments that tell a user's function the context. None asks for the contexts' chances."""
        if not self._contexts:
            return ()
        return (None if context is None else self._contexts[context],)

    @runs_users_code
    def _given(self, own: Any, context: int | None) -> Any:
        return self._strategy.mix(own, *self._named(context)) if self._contexts else self._strategy.mix(own)

    def _size(self, context: int | None) -> int:
        return len(self._contexts) if context is None else self._choices

    def _takes_scalar(self, context: int | None) -> bool:
        return self._picks_a_chance and context is not None

    def _place(self, own: Any) -> str:
        return f"in state {reprlib.repr(own)}"

    def _checked(self, given: Any, own: Any, context: int | None) -> Mix:
        try:
            if self._names_forecasts:
                return _read_forecasts(given)
            if context is None and isinstance(given, Mapping):
                if unknown := [name for name in given if name not in self._contexts]:
                    raise InputError(f"{reprlib.repr(unknown[0])} is not a context of this game")
                given = [given.get(name, 0) for name in self._contexts]
            elif is_series(given):
                given = in_order_of(self._contexts if context is None else self._labels, given)
            return read_mix(given, self._size(context), takes_scalar=self._takes_scalar(context))
        except InputError as fault:
            reason = str(fault).rstrip(".")
            if context is None:
                reason = reason.replace("each action", "each context") + " (it was asked to pick a context)"
            elif self._contexts:
                reason += f" (the context was {self._contexts[context]!r})"
            raise BadMixError(self._role, reason, self._place(own)) from None


def read_mix(given: Any, size: int, *, takes_scalar: bool = False) -> Mix:
    """A user's probabilities, checked; a `FloatMix` if they were rounded. An error is a clause on "them"."""
    is_vector = isinstance(given, Iterable) and not isinstance(given, str | Mapping | Set)
    if is_vector and getattr(given, "ndim", 1) != 0:
        entries = list(given)
        mix = list(map(_probability, entries))
        if len(mix) != size:
            raise InputError(f"their length is {len(mix)}; return {size}, one for each action")
    elif takes_scalar:
        entries, p = [given], _probability(given)
        if p > 1 and p > 1 + _slack(entries):
            raise InputError(f"{given} is above 1; return the probability of outcome 1")
        mix = [max(1 - p, 0), p]
    else:
        raise InputError(f"got {reprlib.repr(given)}; return a list of {size} probabilities")
    if (total := sum(mix)) != 1:
        if abs(total - 1) > _slack(entries):
            raise InputError(f"they sum to {nearest_float(total)}; make the total 1, to within 1e-9")
        mix = [entry / total for entry in mix]
    elif _PLAIN_FRACTIONS.issuperset(map(type, entries)) or not any(map(_is_float, entries)):
        return mix
    return FloatMix(mix)


def _read_forecasts(given: Any) -> Mix:
    """With no grid: one forecast, or a mapping from forecasts to their probabilities."""
    if isinstance(given, list | tuple) or (getattr(given, "ndim", 0) > 0 and not is_series(given)):
        raise InputError(
            f"got {reprlib.repr(given)}; with no grid, return a forecast or a mapping from forecasts to "
            "probabilities"
        )
    pairs = list(given.items()) if isinstance(given, Mapping) or is_series(given) else [(given, 1)]
    mix = read_mix([chance for _, chance in pairs] or [0], len(pairs) or 1)
    chances: dict[int, Rational] = defaultdict(int)
    for (forecast, _), chance in zip(pairs, mix, strict=True):
        chances[numbered(forecast)] += chance
    exact = not (isinstance(mix, FloatMix) or any(map(is_rounded, chances)))
    return named_mix(chances, list(chances.values()), exact=exact)


def _probability(given: Any) -> Rational:
    if type(given) in _PLAIN_FRACTIONS and (probability := mpq(given)) >= 0:
        return probability
    if getattr(given, "ndim", None) == 0:
        given = given.item()
    if isinstance(given, numbers.Rational):
        probability = mpq(given)
    elif isinstance(given, numbers.Real):
        if not math.isfinite(given):
            raise InputError(f"one is {'NaN' if math.isnan(given) else given}; return finite numbers")
        probability = mpq(float(given))
    elif isinstance(given, str | Decimal):
        probability = mpq(read_number(given, "each"))
    else:
        raise InputError(f"{reprlib.repr(given)} is not a number; return numbers")
    if probability < 0:
        raise InputError(f"{given} is negative; return numbers from 0 to 1")
    return probability


def _is_float(given: Any) -> bool:
    number = given.item() if getattr(given, "ndim", None) == 0 else given
    return not isinstance(number, int | numbers.Rational | str | Decimal)


def _slack(entries: list[Any]) -> float:
    """How far a total may be from 1: further for floats that are too short to come within 1e-9."""
    sizes = (getattr(entry, "itemsize", 8) for entry in entries if _is_float(entry))
    return max(TOTAL_TOLERANCE, (2 + math.log2(len(entries))) * _EPSILONS.get(min(sizes, default=8), 0))


class HistoryMachine(UserMachine):
    """A plain function. Its state is the moves so far, since integers hash faster than Fractions."""

    remembers_outcomes = True
    # Each call is handed a history of its own.
    state_seconds = 3e-5

    def __init__(self, game: RepeatedGame, function: Callable[..., Any], role: Role) -> None:
        if game.rules.contexts and not takes_arguments(function, 2):
            raise InputError(
                f"This game has contexts, so the {role} must take two arguments: the history of "
                "(context, forecast, outcome) triples, and this round's context."
            )
        if not game.rules.contexts and not takes_arguments(function, 1):
            raise InputError(f"The {role} must take one argument: the history of (forecast, outcome) pairs.")
        super().__init__(game, StateMachine((), function, _unused), role)

    def advance(self, state: Any, x: int, y: int) -> Hashable:
        return (*state[0], (x, y, state[1])) if self._contexts else (*state, (x, y))

    def _given(self, own: Any, context: int | None) -> Any:
        return super()._given(self._history(own), context)

    def _place(self, own: Any) -> str:
        return _after(self._history(own))

    def _history(self, own: Any) -> History:
        if self._contexts:
            return tuple((self._contexts[c], self._action(x), y) for x, y, c in own)
        return tuple((self._action(x), y) for x, y in own)


def _unused(*arguments: object) -> None:
    """Stands for the `advance` of a plain function, which its machine does itself."""


def _read_start(start: object) -> Any:
    import numpy as np

    try:
        state = np.array(start)
    except ValueError:
        state = np.array(None)
    is_numeric = state.dtype.kind in "biuf" and state.itemsize <= 8
    if state.ndim != 1 or not state.size or not is_numeric or np.isnan(state).any():
        raise InputError(
            "With vectorized=True, start must be a one-dimensional array of whole numbers or floats, "
            f"not {reprlib.repr(start)}."
        )
    if any(
        type(given) is int and given != kept
        for given, kept in zip(np.array(start, object), state.tolist(), strict=True)
    ):
        raise InputError(f"No type of NumPy's holds start, {reprlib.repr(start)}, without rounding it.")
    state.flags.writeable = False
    return state


def require_hashable(state: Any, owner: str = "StateMachine") -> Hashable:
    if not is_hashable(state):
        raise InputError(f"A {owner}'s state must be hashable, and {reprlib.repr(state)} is not. Use tuples.")
    return state  # type: ignore[no-any-return]


def _after(history: History) -> str:
    if not history:
        return "after the empty history ()"
    shown = ", ".join(f"({', '.join(map(str, played))})" for played in history[-30:])
    return f"after the history ({'..., ' if len(history) > 30 else ''}{shown})"
