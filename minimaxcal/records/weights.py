"""The weights of a record's rows."""

import math
import re
import reprlib
import sys
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress

from minimaxcal.core.errors import InputError
from minimaxcal.files.table_reader import LIKE_THOUSANDS
from minimaxcal.records.cells import read_ratio
from minimaxcal.records.levels import common_scale

_WITH_THOUSANDS = re.compile(r"\d{1,3}([\s.,'\u2019]\d{3})+([.,]\d+)?")


class Weights:
    """Collects a weight for each row. `unit` is what a row's number counts in messages."""

    def __init__(self, unit: str, separator: str) -> None:
        self._unit = unit
        self._numerators: list[int] = []
        self._denominators: list[int] = []
        self._first_place = self._last_place = 0
        # What shows whether 1,250 is more than a thousand: the first such weight with each mark.
        self._like_thousands: dict[str, tuple[int, str]] = {}
        self._has_decimal_comma = False
        # Where semicolons are usual, so are points between thousands.
        self._has_decimal_point = separator != ";"

    def add(self, place: int, weight: str, forecast: str) -> bool:
        """Keep the weight if it is valid, and say whether it is."""
        ratio = read_ratio(weight)
        # Skipping these would drop just the heaviest rows.
        if ratio is None and _WITH_THOUSANDS.fullmatch(weight):
            raise InputError(
                f"{self._unit} {place}: the weight {reprlib.repr(weight)} has a separator of thousands. "
                "Write its digits together."
            )
        if ratio is None or ratio[0] < 0:
            return False
        if not self._numerators:
            self._first_place = place
        self._last_place = place
        self._numerators.append(ratio[0])
        self._denominators.append(ratio[1])
        if match := LIKE_THOUSANDS.fullmatch(weight):
            self._like_thousands.setdefault(match[1], (place, weight))
        self._has_decimal_comma |= "," in forecast or ("," in weight and not match)
        self._has_decimal_point |= "." in forecast or ("." in weight and not match)
        return True

    def whole(self, kept: Sequence[bool]) -> tuple[list[int], Fraction]:
        """The kept rows' weights as the least whole numbers in proportion, and what 1 stands for."""
        decimal_mark = "," if self._has_decimal_comma else "." * self._has_decimal_point
        if doubtful := next(
            (one for mark, one in self._like_thousands.items() if mark != decimal_mark), None
        ):
            raise InputError(
                f"{self._unit} {doubtful[0]}: the weight {doubtful[1]!r} may have decimals or thousands. "
                "Write weights with the forecasts' decimal mark, and with no separator of thousands."
            )
        denominators = set(self._denominators)
        scale = common_scale(denominators, len(kept), "Round the weights to a few digits.")
        factors = {denominator: scale // denominator for denominator in denominators}
        ratios = compress(zip(self._numerators, self._denominators, strict=True), kept)
        weights = [numerator * factors[denominator] for numerator, denominator in ratios]
        span = f"{self._unit.lower()} {self._first_place} to {self._unit.lower()} {self._last_place}"
        if not any(weights):
            raise InputError(f"The weights are all zero, from {span}. Give some row a positive weight.")
        if sum(weights) > int(sys.float_info.max) * scale:
            raise InputError(f"The weights from {span} total more than 1e308. Divide them all by one number.")
        divisor = math.gcd(*weights)
        return [weight // divisor for weight in weights], Fraction(divisor, int(scale))
