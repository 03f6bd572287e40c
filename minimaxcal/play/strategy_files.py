"""A repeated game's two strategies as rows, in the form that a tree's have."""

from collections.abc import Iterator
from fractions import Fraction

from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.quantities import count_text
from minimaxcal.core.rationals import fraction_text, nearest_float
from minimaxcal.games.repeated import RepeatedGame, Rules, State, require_repeated
from minimaxcal.induction.states.census import total_states
from minimaxcal.players.sides import Player, machine_of
from minimaxcal.result import Result
from minimaxcal.solvers.walk import AnyMove, Walk
from minimaxcal.trees.formats.strategy_tables import Choice
from minimaxcal.trees.unfolding import count_histories

_MOST_SETS = 1_000_000
# Strategies from induction whose bounds are this near are optimal in every state.
_TIGHT_WIDTH = Fraction(1, 10**9)
_JOB = "The table of strategies"
_REMEDY = "Lower N or T, or leave out --strategies."


def require_listable(game: RepeatedGame, *, by_state: bool) -> None:
    """Refuse, before any work, a table that would be too long."""
    if require_repeated(game, _JOB).rules.contexts:
        raise InputError("The table of strategies has no place for contexts. Leave out --strategies.")
    rows, columns = game.rules.shape
    _require_few(total_states(game) if by_state else count_histories(rows * columns, game.horizon))


def repeated_choices(result: Result) -> Iterator[Choice]:
    """An information set is a round with its biases where the strategies go by those, or else a history."""
    game = result.forecaster.game
    is_tight = result.method in ("induction", "formula") and result.upper - result.lower <= _TIGHT_WIDTH
    require_listable(game, by_state=(by_state := is_tight and game.adversary == "adaptive"))
    rows, columns = game.rules.shape
    names = list(map(str, range(columns))), [str(game.rules.action(x)) for x in range(rows)]
    for number, player in enumerate((result.adversary, result.forecaster), 1):
        is_blind = number == 1 and game.adversary == "oblivious"
        for found, (label, mix) in enumerate(_sets(player, by_state, is_blind), 1):
            for action, chance in zip(names[number - 1], mix, strict=True):
                exact = None if result.exact is None else fraction_text(chance)
                yield Choice(number, found, label, action, nearest_float(chance), exact)


def _sets(player: Player, by_state: bool, is_blind: bool) -> Iterator[tuple[str, Mix]]:
    """Each information set's label, and the player's mix after one history that leads to it."""
    rules, listed = player.game.rules, 0
    forecasts = [""] if is_blind else [f"{rules.action(x)}:" for x in range(rules.shape[0])]
    seeing = AnyMove(len(forecasts), "", lambda seen, x, y: f"{seen} {forecasts[x]}{y}")
    walk = Walk(rules, None if by_state else seeing, None, _JOB, _REMEDY, sums=by_state)
    for number, (now, (mixes,)) in enumerate(walk.with_mixes(machine_of(player)), 1):
        listed += len(mixes)
        _require_few(listed + len(now.arrivals) * (rules.horizon - number))
        if by_state:
            labels = [f"round {number}, {_state_text(rules, tuple(state))}" for state in now.states.tolist()]
        else:
            labels = [seen.lstrip() or "start" for seen, _ in now.summaries]
        yield from zip(labels, mixes, strict=True)


def _state_text(rules: Rules, state: State) -> str:
    counts = " ".join(map(str, state[rules.dimension :]))
    return f"G = {' '.join(map(str, rules.unscaled(state)))}" + f", n = {counts}" * bool(counts)


def _require_few(count: float) -> None:
    if count > _MOST_SETS:
        raise TooLargeError(
            f"{_JOB} would have about {count_text(count)} information sets or more, and the limit is "
            f"{_MOST_SETS:,}. {_REMEDY}"
        )
