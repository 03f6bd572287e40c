"""What the linear programs cost, fitted to measurements.

A solver that runs out of memory ends the whole process, so the memory figures err on the high side.
"""

from minimaxcal.games.repeated import is_oblivious
from minimaxcal.games.transition import DynamicGame
from minimaxcal.trees.lp.oblivious import most_entries, most_states
from minimaxcal.trees.unfolding import count_nodes

_BYTES_TO_START = 5e7
_BUILDING_BYTES_PER_ENTRY = 500
_BUILDING_SECONDS_PER_ENTRY = 5e-6
_BYTES_PER_ENTRY = 1500
_EXACT_BYTES_PER_ENTRY = 3000
_SECONDS_PER_ENTRY = 4e-5
_EXACT_SECONDS_PER_SQUARED_ENTRY = 1.5e-9
# No solver is quicker than this, and none can be stopped while it sets up, which takes about as long.
_LEAST_SECONDS_PER_ENTRY = 2e-6
_LEAST_EXACT_SECONDS_PER_ENTRY = 1e-5
# Merged histories form a lattice, whose factorisation fills in with the number of states across it.
_FILL_BYTES_PER_ENTRY_AND_STATE = 2
_FILL_SECONDS_PER_SQUARED_ENTRY_AND_STATE = 4e-13


def form_bytes(entries: float, *, exact: bool) -> float:
    return _BYTES_TO_START + entries * (_EXACT_BYTES_PER_ENTRY if exact else _BYTES_PER_ENTRY)


def least_seconds(entries: float, *, exact: bool) -> float:
    return entries * (_LEAST_EXACT_SECONDS_PER_ENTRY if exact else _LEAST_SECONDS_PER_ENTRY)


def building_cost(game: DynamicGame) -> tuple[float, float]:
    """Bytes and seconds to build the program, without solving it."""
    entries = _entries(game)
    return _BYTES_TO_START + entries * _BUILDING_BYTES_PER_ENTRY, entries * _BUILDING_SECONDS_PER_ENTRY


def lp_cost(game: DynamicGame, *, exact: bool) -> tuple[float, float]:
    """Bytes and seconds; infinite past the range of floats."""
    entries = _entries(game)
    memory = form_bytes(entries, exact=exact)
    each = _SECONDS_PER_ENTRY + (_EXACT_SECONDS_PER_SQUARED_ENTRY * entries if exact else 0)
    if is_oblivious(game):
        states = most_states(game)
        memory += _FILL_BYTES_PER_ENTRY_AND_STATE * entries * states
        each += _FILL_SECONDS_PER_SQUARED_ENTRY_AND_STATE * entries * states
    return memory, entries * each


def _entries(game: DynamicGame) -> float:
    return most_entries(game) if is_oblivious(game) else 1.5 * count_nodes(game)
