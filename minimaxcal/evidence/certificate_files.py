"""What every kind of certificate shares: its limits, and how its file is laid out."""

import json
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from minimaxcal import checker
from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError, TooLargeError
from minimaxcal.core.mixes import Mix
from minimaxcal.core.quantities import size_text
from minimaxcal.core.rationals import Rational, decimal_text, fraction_text, interval_text
from minimaxcal.files.writing import FileKind, PathLike, replacing
from minimaxcal.result import Result

Fields = dict[str, Any]
# For each round, the checker's states in which play goes on.
Layers = list[list[checker.State]]


def _is_intact(content: bytes) -> bool:
    """The checksum covers the fields. A program that lays them out anew changes the file's ends."""
    with suppress(ValueError, RecursionError):
        if content.startswith(b'{\n"format": "%b"' % checker.FORMAT.encode()) and content.endswith(b"\n}"):
            return bool((data := json.loads(content)).get("sha256") == checker.digest(data))
    return False


CERTIFICATE = FileKind("certificate", is_intact=_is_intact)
# Weights stay below 2^53, so that every JSON reader holds them exactly.
BITS = 48
# With payments of ordinary size, rounding the strategies moves no bound by as much as this.
WIDTH = Fraction(1, 10**9)
REMEDY = "Lower N or T, or leave out the certificate."
_MEMORY_PER_FILE_BYTE = 12
_WEIGHT_DIGITS = 14
# The fields that hold users' labels, whose text may look like the end of a row.
_LABELLED = ("states", "contexts", "groups")


def label(name: Hashable) -> str | int:
    """What a file calls a user's state, move, context or group."""
    if isinstance(name, str):
        return str.__str__(name)
    return name if type(name) is int and abs(name) < 2**53 else repr(name)


def labels(names: Iterable[Hashable]) -> list[str | int]:
    """If two would be the same, all are numbered."""
    own = list(map(label, names))
    return own if len(set(own)) == len(own) else [f"{n}: {text}" for n, text in enumerate(own)]


def number_texts(numbers: Iterable[Rational]) -> list[str]:
    return [_number_text(number) if number else "0" for number in numbers]


def _number_text(number: Rational) -> str:
    text = fraction_text(number)
    if len(text) > 100 and (abs(number) > checker.MAX_SCALE or len(text) > checker.MAX_CHARACTERS):
        raise _not_held(f"it has a number above 1e100, or of over {checker.MAX_CHARACTERS} characters")
    return text


def checked_game(fields: Fields) -> Any:
    """The game that the checker reads in these fields."""
    try:
        return checker.read_game(fields)
    except checker.UnreadableError as fault:
        raise _not_held(fault) from None


def _not_held(fault: object) -> InputError:
    return InputError(
        f"A certificate cannot hold this game: {fault}. Use a simpler one, or leave out the certificate."
    )


def require_size(size: float, job: str, remedy: str = REMEDY) -> None:
    if size > checker.MAX_BYTES:
        limit = size_text(checker.MAX_BYTES)
        raise TooLargeError(f"{job} would take about {size_text(size)}, and the limit is {limit}. {remedy}")


def require_checkable(job: str, size: float, work: float, remedy: str = REMEDY) -> None:
    """Refuse a file of this many bytes, and this much of the checker's work, if either is past its limit."""
    require_size(size, job, remedy)
    if work > checker.MAX_WORK:
        share = f"{work / checker.MAX_WORK:.2g}" if work > 1.1 * checker.MAX_WORK else "over 1"
        raise TooLargeError(f"{job} would take {share} times the work that the checker accepts. {remedy}")
    Budget.of().require(job, remedy, memory=size * _MEMORY_PER_FILE_BYTE)


def row_bytes(shapes: Sequence[int], state_bytes: int) -> int:
    """About how long a row is. Neither player mixes more moves than the other has."""
    return state_bytes + 2 * sum(shapes) + 2 * _WEIGHT_DIGITS * sum(map(min, shapes[::2], shapes[1::2]))


def contradicts(result: Result, lower: Fraction, upper: Fraction) -> bool:
    """Whether the result is some other number than the one that these bounds hold."""
    return result.upper < lower - WIDTH or upper + WIDTH < result.lower


def require_value(result: Result | None, lower: Fraction, upper: Fraction) -> None:
    """Refuse a result that is not the game's value, which lies between these bounds."""
    if result is not None and contradicts(result, lower, upper):
        raise InputError(
            f"The result is {result}, and the file would prove the game's value, which is in "
            f"{interval_text(lower, upper)}. Only what solve and worst_case return has a certificate."
        )


def dyadic(mix: Mix) -> list[int]:
    """Weights over `2^BITS`. Rounding the running sums keeps the total, and keeps zeros at zero."""
    ratios = ((total.numerator, total.denominator) for total in accumulate(mix, initial=0))
    sums = [int(((top << BITS + 1) + bottom) // (2 * bottom)) for top, bottom in ratios]
    return [after - before for before, after in pairwise(sums)]


def claiming(data: Fields, lower: Fraction, upper: Fraction) -> Fields:
    """A game's fields and its rounds, with these bounds. What is long comes last."""
    claim = {"lower": decimal_text(lower, 15, ROUND_FLOOR), "upper": decimal_text(upper, 15, ROUND_CEILING)}
    long: Fields = {key: data[key] for key in ("payoffs", "states", "rounds") if key in data}
    short = {key: value for key, value in data.items() if key not in long}
    return {"format": checker.FORMAT, **short, **claim, "sha256": "", **long}


def _laid_out(key: str, value: Any) -> str:
    text = partial(json.dumps, separators=(",", ":"))
    if key in _LABELLED:
        return "[" + ",\n".join(map(text, value)) + "]"
    return text(value).replace("]],[", "]],\n[")


def write_fields(data: Fields, path: PathLike, overwrite: bool) -> None:
    """One line for each field and each state. The last byte is the closing brace, so no prefix is JSON."""
    data = data | {"sha256": checker.digest(data)}
    lines = ",\n".join(f'"{key}": {_laid_out(key, value)}' for key, value in data.items())
    content = f"{{\n{lines}\n}}".encode()
    require_size(len(content), "The certificate")
    with replacing(path, CERTIFICATE, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)
