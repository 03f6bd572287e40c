"""A repeated game as the fields of a certificate, and the game that such fields name."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from minimaxcal import checker
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.evidence.certificate_files import Fields, labels, number_texts
from minimaxcal.games.calibration import CalibrationGame
from minimaxcal.games.experts import REGRETS, experts_game
from minimaxcal.games.grid import Grid
from minimaxcal.games.measures import MEASURES, VECTOR_MEASURES
from minimaxcal.games.measures.measure import Measure
from minimaxcal.games.measures.swap_regret import swap_regret
from minimaxcal.games.multicalibration import MulticalibrationGame
from minimaxcal.games.repeated import RepeatedGame, require_listed_actions
from minimaxcal.games.vector import VectorGame


def game_fields(game: object) -> Fields:
    """A game that the format cannot hold, at any horizon, is refused."""
    if isinstance(game, RepeatedGame) and game.adversary != "adaptive":
        raise InputError(
            "A certificate covers the adaptive adversary only. The oblivious game's bounds are proven as "
            "they are found, so leave out the certificate."
        )
    if isinstance(game, CalibrationGame):
        require_listed_actions(game, "A certificate")
        measure = _name_of(game.rules.measure, [MEASURES[name] for name in checker.MEASURES])
        return {"version": 1, "grid": number_texts(game.grid), "horizon": game.horizon, "measure": measure}
    if isinstance(game, MulticalibrationGame):
        fields = _group_fields(game)
    elif isinstance(game, VectorGame):
        fields = _vector_fields(game)
    else:
        raise InputError(
            "A certificate is for a game that is played in rounds, such as a CalibrationGame, a VectorGame "
            f"or a MarkovGame, and not for a {type(game).__name__}. Leave out the certificate."
        )
    chances = game.rules.chances
    return {"version": 4, **fields, "chances": chances and number_texts(chances), "horizon": game.horizon}


def _group_fields(game: MulticalibrationGame) -> Fields:
    _name_of(game.plain.rules.measure, [MEASURES["ece"]])
    label_of = dict(zip(game.contexts, labels(game.contexts), strict=True))
    members = ([label_of[context] for context in group] for group in game.groups.values())
    groups = list(map(list, zip(labels(game.groups), members, strict=True)))
    return {"game": "groups", "grid": number_texts(game.grid), "groups": groups}


def _vector_fields(game: VectorGame) -> Fields:
    rules, side = game.rules, math.isqrt(game.rules.dimension)
    if isinstance(game.measure, tuple):
        measure: Any = list(map(number_texts, game.measure))
    else:
        known = [*VECTOR_MEASURES.values(), *[swap_regret(side)] * (side * side == rules.dimension)]
        measure = _name_of(rules.measure, known, ", or a list of vectors")
    tables = game.payoffs.values() if rules.contexts else [game.payoffs]
    payoffs = [[list(map(number_texts, row)) for row in table] for table in tables]
    return {"game": "vector", "measure": measure, "contexts": labels(rules.contexts), "payoffs": payoffs}


def _name_of(measure: Measure, known: Sequence[Measure], others: str = "") -> str:
    if measure not in known:
        raise InputError(
            f"A certificate holds data only, and the checker does not know the measure {measure.name} in "
            f"this game. Use {', '.join(other.name for other in known)}{others}."
        )
    return measure.name


def named_game(fields: Fields) -> RepeatedGame:
    """The inverse of `game_fields`, for fields that the checker has read."""
    kind, horizon = fields.get("game"), fields["horizon"]
    if kind is None:
        return CalibrationGame(_grid(fields), horizon, measure=fields["measure"])
    groups = dict(fields.get("groups", ()))
    contexts = fields.get("contexts", dict.fromkeys(context for own in groups.values() for context in own))
    chances = fields["chances"] and dict(zip(contexts, fields["chances"], strict=True))
    if kind == "groups":
        return MulticalibrationGame(_grid(fields), horizon, groups, chances=chances)
    tables, measure = fields["payoffs"], fields["measure"]
    if measure == "swap regret":
        measure = swap_regret(math.isqrt(len(tables[0][0][0])))
    payoffs = dict(zip(contexts, tables, strict=True)) if contexts else tables[0]
    return _as_experts(VectorGame(payoffs, horizon, measure, chances=chances))


def _as_experts(game: VectorGame) -> VectorGame:
    """The equal game that knows its payoffs to be regrets, if they are."""
    experts, outcomes = game.rules.shape
    with suppress(TooLargeError):
        for regret in REGRETS if outcomes == 2**experts else ():
            if (twin := experts_game(experts, game.horizon, regret=regret)) == game:
                return twin
    return game


def _grid(fields: Fields) -> Grid:
    return Grid(map(Fraction, fields["grid"]))
