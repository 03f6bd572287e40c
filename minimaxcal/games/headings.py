"""A game in one line, to head a table or a picture."""

from minimaxcal.games.experts import regret_of
from minimaxcal.games.grid import grid_name
from minimaxcal.games.repeated import RepeatedGame

_LONGEST_GRID_CHARACTERS = 40


def heading(game: RepeatedGame, *, brief: bool = False) -> str:
    """A `brief` one does not list the points of a long grid."""
    rules, adversary = game.rules, f"{game.adversary} adversary"
    if rules.shows_state:
        return rules.label
    if regret := regret_of(rules):
        return f"{rules.label}, {regret} regret, {adversary}"
    if rules.any_forecast:
        return f"{rules.label}, measure {rules.measure.name}, {adversary}"
    if rules.grid is None:
        return rules.label
    grid = grid_name(rules.grid) or ("," if brief else ", ").join(map(str, rules.grid))
    if brief and len(grid) > _LONGEST_GRID_CHARACTERS:
        grid = f"of {len(rules.grid)} points"
    contexts = ", contexts by chance" * bool(rules.chances)
    return f"{rules.label}, grid {grid}, measure {rules.measure.name}, {adversary}{contexts}"
