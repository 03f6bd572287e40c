"""Markov games: any finite game whose state both players see, given by a user's own functions."""

import hashlib
import reprlib
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_count, read_number
from minimaxcal.core.users_code import takes_arguments
from minimaxcal.games.markov_answers import require_state, shown
from minimaxcal.games.markov_rules import MarkovRules
from minimaxcal.games.transition import DynamicGame


@dataclass(frozen=True, repr=False)
class MarkovGame(DynamicGame):
    """A game with a state of its own, which both players see.

    In each round the forecaster picks `x` while the adversary picks `y`. The forecaster pays the costs and
    the final payment, and minimises their expected total. The value is not divided by the horizon.

    Parameters
    ----------
    start : hashable
        The first state.
    horizon : int or None
        The most rounds that are played. None plays until the game ends, and then no state may recur.
    moves : function
        ``moves(state)`` gives the forecaster's moves and the adversary's, as two sequences, or None if the
        game has ended. A player who is waiting has one move.
    advance : function
        ``advance(state, x, y)`` gives the next state, or a `Lottery`.
    cost : function, optional
        ``cost(state, x, y)`` is paid in that round. Numbers are read as in `Grid`.
    final : function, optional
        ``final(state)`` is paid once, at the end or at the horizon.
    discount : number from 0 to 1
        What is paid after `t` rounds counts ``discount ** t`` times.

    Notes
    -----
    The functions must depend on their arguments alone. Rules that depend on the round keep it in the state.
    A strategy takes the state and the rounds played, and returns a probability for each of its moves there.

    Examples
    --------
    Matching pennies, until the forecaster has been caught once:

    >>> import minimaxcal as mc
    >>> game = mc.MarkovGame(
    ...     "free",
    ...     3,
    ...     moves=lambda state: ("HT", "HT") if state == "free" else None,
    ...     advance=lambda state, x, y: "caught" if x == y else "free",
    ...     final=lambda state: state == "caught",
    ... )
    >>> result = mc.solve(game, exact=True)
    >>> result.exact, result.forecaster("free", 0)
    (Fraction(7, 8), (Fraction(1, 2), Fraction(1, 2)))
    """

    start: Hashable
    horizon: int | None
    _: KW_ONLY
    moves: Callable[[Any], Any]
    advance: Callable[[Any, Any, Any], Any]
    cost: Callable[[Any, Any, Any], Any] | None = None
    final: Callable[[Any], Any] | None = None
    discount: Any = 1

    adversary = "adaptive"

    def __post_init__(self) -> None:
        require_state(self.start, "The start")
        if self.horizon is not None:
            object.__setattr__(self, "horizon", read_count(self.horizon, "The horizon"))
        for name, arguments in (("moves", 1), ("advance", 3), ("cost", 3), ("final", 1)):
            function, signature = getattr(self, name), f"{name}(state{', x, y' * (arguments > 1)})"
            if not (takes_arguments(function, arguments) or (function is None and name in ("cost", "final"))):
                raise InputError(f"{name} must be a function {signature}, not {reprlib.repr(function)}.")
        if not 0 <= (discount := read_number(self.discount, "The discount")) <= 1:
            raise InputError(f"The discount must be from 0 to 1, not {self.discount}.")
        object.__setattr__(self, "discount", discount)
        functions = self.moves, self.advance, self.cost, self.final
        object.__setattr__(self, "rules", MarkovRules(self.start, self.horizon, *functions, discount))

    def _afresh(self) -> "MarkovGame":
        # The functions may read a global, such as a price, that has changed since an earlier call.
        return replace(self)

    def _definition(self) -> object:
        rules = self._afresh().rules
        table = rules.tabulated()
        finals = [rules.final(table.states[node])[0] for node in table.final_nodes().tolist()]
        arrays = [
            hashlib.sha256(array.astype("<i8")).hexdigest() for array in (*table.graph, table.amount_of)
        ]
        return "markov", self.horizon, self.discount, arrays, table.amounts, finals, table.exact

    def __repr__(self) -> str:
        discount = f", discount={self.discount}" * (self.discount != 1)
        return f"MarkovGame(start={shown(self.start)}, horizon={self.horizon}{discount})"
