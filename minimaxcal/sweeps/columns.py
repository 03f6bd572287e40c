"""The columns that follow the parameters, in a sweep's frame and in its file."""

import re

FIGURES = ("value", "lower", "upper", "exact", "method", "status", "note", "seconds")
# A parameter with one of these names takes that column's place.
TRAITS = ("grid", "measure", "adversary")
ASKED = ("quantity", "asked_method", "asked_exact", "tolerance", "max_memory", "max_seconds")
# For a user's own games.
OWN = ("divisor", "fingerprint", "stands_for")
# A piece of a long fraction.
PART = re.compile(r"exact_\d+")


def is_ours(name: str) -> bool:
    return name in (*FIGURES, *ASKED, *OWN, "format") or bool(PART.fullmatch(name))
