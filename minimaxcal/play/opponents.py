"""The built-in strategies that a person can play against."""

from minimaxcal.core.errors import InputError
from minimaxcal.games.repeated import read_choice
from minimaxcal.players.user_strategies import Role

OPTIMAL = "optimal"
OTHER_SIDE: dict[Role, Role] = {"forecaster": "adversary", "adversary": "forecaster"}

# For each side that the person can take, its opponents, and what the page says of each.
OPPONENTS: dict[Role, dict[str, str]] = {
    "forecaster": {
        OPTIMAL: "No forecaster can expect an error below the game's value against it.",
        "coin": "It tosses a fair coin each day.",
        "contrarian": "It rains on the first day, and after each forecast below 1/2.",
    },
    "adversary": {
        OPTIMAL: "No adversary can expect an error above the game's value against it.",
        "running-frequency": "It says the forecast nearest to the share of rainy days so far.",
        "deterministic": "The best forecaster that uses no randomness.",
        "foster": "After Foster (1999): it hedges between a forecast that was too low and one too high.",
        "forecast-hedging": "After Foster and Hart (2021): it hedges so that their average errors cancel.",
        "potential": "It keeps a smoothed total of the biases as low as it can, one day ahead.",
        "approachability": "Hu's Algorithm 1, which rests on Blackwell's approachability.",
        "approachability-realized": "Hu's Algorithm 1, fed its own draws.",
        "foster-vohra": "After Foster and Vohra (1998): it has no internal regret for the squared loss.",
        "anytime": "It is built to do well whenever the game ends.",
    },
}


def read_side(side: str | None, opponent: str) -> Role:
    """The person's side. If none is given, it is the first that has this opponent."""
    read_choice(opponent, OPPONENTS["forecaster"] | OPPONENTS["adversary"], "opponent")
    if side is not None:
        read_choice(side, OPPONENTS, "side")
    for role, opponents in OPPONENTS.items():
        if side in (None, role) and opponent in opponents:
            return role
    raise InputError(
        f"{opponent} is the {side} itself, so you cannot be. Leave out --as to take the other side."
    )
