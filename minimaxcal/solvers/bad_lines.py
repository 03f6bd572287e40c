"""One line of play that shows how a forecaster goes wrong."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from minimaxcal.core.budget import spending
from minimaxcal.core.mixes import Mix, Move
from minimaxcal.core.rationals import decimal_text, to_fraction
from minimaxcal.core.tables import html_table, text_table
from minimaxcal.games.repeated import RepeatedGame, require_repeated
from minimaxcal.games.transition import History
from minimaxcal.players.sides import Player, machine_of
from minimaxcal.solvers.solved_states import SolvedState
from minimaxcal.solvers.walk import Indices, Walk, WalkedRound

# Only this many of the likeliest positions go on to the next round.
_BEAM_WIDTH = 10_000


@dataclass(frozen=True, repr=False)
class Line:
    """One whole play of a game, from `WorstCase.line`. Print it to see each round.

    Attributes
    ----------
    history : tuple
        The moves of each round.
    probability, error : Fraction
        How likely this play is, and what the forecaster pays for it.
    most_likely : bool
        False if lines had to be left out that might have been likelier.
    gives_away : tuple of float or None
        In a line that `explained` returned, what each round's mixes add to the expected final error.
    """

    history: History
    probability: Fraction
    error: Fraction
    most_likely: bool
    _game: RepeatedGame = field(compare=False)
    # The forecaster's mix and the adversary's, in each round.
    _mixes: tuple[tuple[Mix, Mix], ...] = field(compare=False)
    gives_away: tuple[float, ...] | None = None

    def explained(self, *, max_memory: int | str | None = None, max_seconds: float | None = None) -> "Line":
        """This line with `gives_away`, as in `policy_table`. It solves the game, within the limits given."""
        with spending(max_memory, max_seconds):
            position, given = SolvedState.opening(require_repeated(self._game, "Explaining a line")), []
            for move, mixes in zip(self._game.rules.moves(self.history), self._mixes, strict=True):
                given.append(position.value_after(*mixes, *move[2:]) - position.value_in(*move[2:]))
                position = position.after(move)
        return replace(self, gives_away=tuple(given))

    def __repr__(self) -> str:
        return f"Line({len(self.history)} rounds, {self._headline()})"

    def __str__(self) -> str:
        title = "The most likely bad line" if self.most_likely else "A likely bad line"
        return f"{title}: {self._headline()}\n{text_table(*self._table())}"

    def _repr_html_(self) -> str:
        return f"<p>{self._headline()}</p>{html_table(*self._table())}"

    def _headline(self) -> str:
        return f"error {decimal_text(self.error, 6)}, probability {float(self.probability):.3g}"

    def _table(self) -> tuple[list[list[object]], list[str]]:
        rules, state, rows = self._game.rules, self._game.rules.start, []
        for t, move in enumerate(rules.moves(self.history)):
            state = rules.after(state, move)
            biases = [f"{float(bias):+.3f}" for bias in rules.unscaled(state)] if rules.grid else []
            given = [f"{self.gives_away[t]:+z.6f}"] if self.gives_away else []
            rows.append([t + 1, *self.history[t], *biases, *given])
        names = [f"G({name})" for name in rules.coordinate_names] if rules.grid else []
        moves = ["forecast", "outcome", *names] if rules.is_calibration else ["learner", "adversary"]
        return rows, [
            "round",
            *["context"] * bool(rules.contexts),
            *moves,
            *["gives_away"] * bool(self.gives_away),
        ]


def likeliest_bad_line(forecaster: Player, adversary: Player, threshold: Fraction) -> Line:
    """The likeliest line whose error is at least `threshold`, or else the worst line found."""
    game = forecaster.game
    job, remedy = f"The bad line for {game.rules.label}", "Leave out --line, or raise the limit."
    walk = Walk(game.rules, machine_of(forecaster), machine_of(adversary), job, remedy)
    # Each position's likeliest path: its probability, and its rounds as (earlier rounds, move, mixes).
    likelihoods, likeliest_dropped = np.array([mpq(1)]), 0
    paths: list[Any] = [None]
    for t, now in enumerate(walk, 1):
        likelihoods, edges = _likeliest_edges(now, likelihoods)
        taken = zip(now.parents[edges].tolist(), now.branch_of[edges].tolist(), strict=True)
        paths = [(paths[parent], now.branches[branch].move, _mixes(now, branch)) for parent, branch in taken]
        if len(paths) > _BEAM_WIDTH and t < game.horizon:
            ranked = np.argsort(-likelihoods, kind="stable")
            walk.follow_only(ranked[:_BEAM_WIDTH])
            likeliest_dropped = max(likeliest_dropped, likelihoods[ranked[_BEAM_WIDTH]])
    errors = [game.rules.payment(game.rules.final(state)[0]) for state in walk.reached()]
    least_error = min(mpq(threshold), max(errors))
    end = max(
        (i for i, error in enumerate(errors) if error >= least_error),
        key=lambda i: (likelihoods[i], errors[i]),
    )
    error, probability, path = errors[end], likelihoods[end], paths[end]
    moves: list[Move] = []
    mixes = []
    while path:
        path, move, pair = path
        moves.append(move)
        mixes.append(pair)
    most_likely = not likeliest_dropped or (probability >= likeliest_dropped and error >= threshold)
    history, figures = game.rules.history(reversed(moves)), (to_fraction(probability), to_fraction(error))
    return Line(history, *figures, bool(most_likely), game, tuple(reversed(mixes)))


def _likeliest_edges(now: WalkedRound, likelihoods: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """For each of the next positions, its likeliest path's probability and last edge."""
    along = likelihoods[now.parents] * now.chances(object)
    best = along[now.arrivals]
    np.maximum.at(best, now.children, along)
    (attaining,) = np.nonzero(along == best[now.children])
    return best, attaining[np.unique(now.children[attaining], return_index=True)[1]]


def _mixes(now: WalkedRound, branch: int) -> tuple[Mix, Mix]:
    turn = now.turns[now.branches[branch].turn]
    return turn.rows, turn.columns
