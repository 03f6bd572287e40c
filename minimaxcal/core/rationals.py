"""Reading, rounding and printing rational numbers without losing a digit."""

import math
import numbers
import re
import reprlib
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from gmpy2 import mpq, mpz

from minimaxcal.core.errors import InputError

# An int, a Fraction or a gmpy2 number. They mix freely; the interface shows Fractions only.
Rational: TypeAlias = Any

# The most that rounding to a double changes a number, as a share of its size.
ROUNDING = 2.0**-53
MAX_NUMBER_LENGTH = 4000
MAX_EXPONENT = 400
_EXPONENT = re.compile(r"e([-+]?[\d_]+)$", re.IGNORECASE)
# What "simple" means for a float of so many bytes, in digits. By luck, about one double in a million is the
# nearest to a fraction whose numerator times denominator has no more than this.
_SIMPLE_DIGITS = {4: 4, 8: 10}


def read_number(value: object, what: str) -> Fraction:
    """Return the fraction that a user means by `value`.

    A float stands for its `simple_fraction` if it has one, and otherwise for its shortest decimal.
    """
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, str | Decimal | numbers.Real):
        raise InputError(f"{what} must be a number such as 0.25 or '1/4', not {reprlib.repr(value)}.")
    if isinstance(value, numbers.Real) and (simple := simple_fraction(value)) is not None:
        return simple
    text = str(value).strip()
    try:
        exponent = _EXPONENT.search(text[-MAX_NUMBER_LENGTH:])
        if len(text) <= MAX_NUMBER_LENGTH and not (exponent and abs(int(exponent[1])) > MAX_EXPONENT):
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise InputError(
            f"{what} must be a finite number such as 0.25 or 1/4, not {reprlib.repr(text)}."
        ) from None
    raise InputError(
        f"{what} is too long: {reprlib.repr(text)}. Use at most {MAX_NUMBER_LENGTH} characters "
        f"and an exponent of at most {MAX_EXPONENT}."
    )


def simple_fraction(number: Any) -> Fraction | None:
    """The short decimal or the small fraction that a float is the nearest to, in its own precision.

    Examples
    --------
    >>> simple_fraction(0.1), simple_fraction(1 / 6), simple_fraction(0.1 + 0.2)
    (Fraction(1, 10), Fraction(1, 6), None)
    """
    size = 8 if isinstance(number, float) else getattr(number, "itemsize", 0)
    if size not in _SIMPLE_DIGITS or not math.isfinite(number):
        return None
    digits, text = _SIMPLE_DIGITS[size], str(number)
    if len(text.partition("e")[0].replace(".", "").strip("-0")) <= digits:
        return Fraction(text)
    # A fraction that near is a convergent of the continued fraction (Legendre), and the last small one.
    top, bottom = abs(number).as_integer_ratio()
    p, q, earlier_p, earlier_q, most = 1, 0, 0, 1, 10**digits
    while bottom:
        whole, rest = divmod(top, bottom)
        next_p, next_q = whole * p + earlier_p, whole * q + earlier_q
        if next_p * next_q > most:
            break
        p, q, earlier_p, earlier_q, top, bottom = next_p, next_q, p, q, bottom, rest
    if not q or type(number)(p / q) != abs(number):
        return None
    return Fraction(p if number > 0 else -p, q)


def may_be_simple(doubles: Any) -> Any:
    """For an array: False where the double is surely the nearest to no small fraction. Most are told so.

    It follows the same continued fraction in floats. Their errors stay too small to miss such a fraction.
    """
    import numpy as np

    with np.errstate(all="ignore"):
        found, size = ~np.isfinite(doubles), abs(doubles)
        rest, p, q, earlier_p, earlier_q = size, 1, 0, 0, 1
        while np.any(np.multiply(p, q) <= 10 ** _SIMPLE_DIGITS[8]):
            whole = np.floor(rest)
            p, q, earlier_p, earlier_q, rest = (
                whole * p + earlier_p,
                whole * q + earlier_q,
                p,
                q,
                1 / (rest - whole),
            )
            found |= (p / q == size) & (p * q <= 10 ** _SIMPLE_DIGITS[8])
    return found


def read_count(value: object, what: str, *, least: int = 1) -> int:
    """Return `value` as a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{what} must be a whole number, not {reprlib.repr(value)}.")
    if int(value) < least:
        raise InputError(f"{what} must be at least {least}, not {value}.")
    return int(value)


class _LowestTerms:
    """Carries a reduced fraction into `Fraction`, which would spend quadratic time reducing it again."""

    def __init__(self, value: Rational) -> None:
        self.numerator = int(value.numerator)
        self.denominator = int(value.denominator)


numbers.Rational.register(_LowestTerms)


def to_fraction(value: Rational) -> Fraction:
    """Convert an exact number of any length to a `Fraction` of plain integers."""
    return Fraction(_LowestTerms(value))  # type: ignore[call-overload,no-any-return]


def nearest_float(value: Rational) -> float:
    """The finite float nearest to `value`."""
    try:
        return int(value.numerator) / int(value.denominator)
    except OverflowError:
        return sys.float_info.max if value > 0 else -sys.float_info.max


def float_below(value: Rational) -> float:
    """The largest float that is at most `value`."""
    near = nearest_float(value)
    return near if mpq(near) <= mpq(value) else math.nextafter(near, -math.inf)


def float_above(value: Rational) -> float:
    """The smallest float that is at least `value`."""
    return 0.0 - float_below(-value)


def sqrt_bounds(value: Rational, bits: int = 80) -> tuple[Fraction, Fraction]:
    """Fractions on either side of a square root; they are equal when the root is rational."""
    numerator, denominator = int(value.numerator), int(value.denominator)
    scaled = (numerator * denominator) << (2 * bits)
    root = math.isqrt(scaled)
    unit = denominator << bits
    return Fraction(root, unit), Fraction(root + (root * root != scaled), unit)


def fraction_text(value: Rational) -> str:
    """The whole fraction, past Python's limit of 4,300 digits too."""
    return str(mpq(value))


def read_fraction_text(text: str) -> Fraction:
    """The inverse of `fraction_text`."""
    try:
        return to_fraction(mpq(text))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{reprlib.repr(text)} is not a fraction such as 169/432.") from None


def short_fraction_text(value: Rational) -> str:
    """The fraction for a table, with the middle of a long numerator or denominator left out."""
    parts = fraction_text(value).split("/")
    return "/".join(
        part if len(part) <= 20 else f"{part[:6]}...{part[-4:]} ({len(part.lstrip('-')):,} digits)"
        for part in parts
    )


def decimal_text(value: Rational, places: int = 12, rounding: str | None = None) -> str:
    """`value` in fixed point: to nearest, or by `decimal.ROUND_FLOOR` or `decimal.ROUND_CEILING`."""
    scaled = mpq(value) * 10**places
    if rounding == ROUND_CEILING:
        units = -(-scaled.numerator // scaled.denominator)
    else:
        scaled += 0 if rounding == ROUND_FLOOR else mpq(1, 2)
        units = scaled.numerator // scaled.denominator
    digits = str(abs(mpz(units))).rjust(places + 1, "0")
    return f"{'-' if units < 0 else ''}{digits[:-places]}.{digits[-places:]}"


def interval_text(lower: Rational, upper: Rational, places: int = 12) -> str:
    """`[lower, upper]`, rounded outward, so that the printed interval is still proven."""
    return f"[{decimal_text(lower, places, ROUND_FLOOR)}, {decimal_text(upper, places, ROUND_CEILING)}]"
