"""Import this as `pd`. pandas is slow to load, so it waits until a name is used, at no cost to a budget."""

from typing import TYPE_CHECKING, Any

from minimaxcal.core.budget import starting_up

if TYPE_CHECKING:
    from pandas import DataFrame as DataFrame


def __getattr__(name: str) -> Any:
    # pickle and inspect ask every module for names of their own, which must not load it.
    if name not in ("DataFrame", "Series", "option_context", "read_csv", "read_fwf", "read_json"):
        raise AttributeError(name)
    with starting_up():
        import pandas

    return getattr(pandas, name)
