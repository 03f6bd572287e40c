"""The shipped table of values. `scripts/tabulate_values.py` writes it, and no solver reads it."""

from importlib.resources import files

import pandas as pd

from minimaxcal.core.errors import InputError
from minimaxcal.games.repeated import read_choice
from minimaxcal.sweeps.parameters import Counts, read_counts

QUANTITIES = ("value", "round-to-nearest")


def known_values(
    N: Counts | None = None, T: Counts | None = None, *, quantity: str | None = None
) -> pd.DataFrame:
    """Look up values that were computed in advance, for ECE on the midpoint grid, adaptive adversary.

    Parameters
    ----------
    N, T : int, iterable of int, or str, optional
        As for `sweep`. By default, all that the table has. Games that it lacks are left out.
    quantity : {"value", "round-to-nearest"}, optional
        The minimax value V, or round-to-nearest's worst case R. By default, both.

    Returns
    -------
    pandas.DataFrame
        The columns `quantity`, `N`, `T`, the proven bounds `lower` and `upper`, and their midpoint `value`.
        Large games have wide brackets, so cite the bounds. `grid`, `measure` and `adversary` name the game.

    Raises
    ------
    InputError
        If the table has none of the games.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.known_values(3, 27)["value"].round(12).tolist()
    [0.203109337841, 0.215511355199]
    """
    with (files("minimaxcal.sweeps") / "known_values.csv").open() as file:
        table = pd.read_csv(file, converters={"lower": float, "upper": float})
    chosen = table.assign(value=(table["lower"] + table["upper"]) / 2)
    for name, counts in (("N", N), ("T", T)):
        if counts is not None:
            chosen = chosen[chosen[name].isin(read_counts(counts, name))]
    if quantity is not None:
        chosen = chosen[chosen["quantity"] == read_choice(quantity, QUANTITIES, "quantity")]
    if chosen.empty:
        reach = ", ".join(f"{t} for N = {n}" for n, t in table.groupby("N")["T"].max().items())
        raise InputError(f"The table has no such game. Its largest T is {reach}. Use solve or sweep.")
    return chosen.reset_index(drop=True).assign(grid="midpoints", measure="ece", adversary="adaptive")
