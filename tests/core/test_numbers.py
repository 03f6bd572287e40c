import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import minimaxcal as mc
from minimaxcal.core.quantities import read_size
from minimaxcal.core.rationals import sqrt_bounds
from minimaxcal.result import proven

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 3)


@pytest.mark.parametrize("value", [0.1, "0.1", " 1/10 ", "1e-1", Decimal("0.10"), np.float32(0.1)])
def test_a_number_means_what_was_typed(value):
    assert mc.Grid([value])[0] == Fraction(1, 10)


@pytest.mark.parametrize(
    "value", [float("nan"), float("inf"), "1/0", "", "x", None, "1e999999999", "1" * 5000]
)
def test_other_values_are_refused(value):
    with pytest.raises(mc.InputError, match=r"^A grid point "):
        mc.Grid([value])


def test_numpy_integers_do_not_overflow():
    assert mc.solve(mc.VectorGame([[[np.int64(2**62)] * 4]], 1, "l1")).exact == 2**64


@given(st.fractions())
def test_rounding_is_outward(value):
    printed = mc.Result(value, value, value, "induction").to_dict()
    assert printed["lower"] <= value <= printed["upper"]
    lower, upper = map(Fraction, str(mc.Result(value, value + 1, None, "search")).strip("[]").split(","))
    assert value - Fraction(1, 10**6) < lower <= value
    assert value + 1 <= upper < value + 1 + Fraction(1, 10**6)


@given(st.fractions(0))
def test_a_root_lies_between_its_bounds(value):
    below, above = sqrt_bounds(value)
    assert below**2 <= value <= above**2


def test_long_fractions_print_whole_or_shortened():
    value = Fraction(3**20_000, 2**40_000)
    result = mc.Result(value, value, value, "induction")
    assert mpq(result.to_dict()["exact"]) == value
    assert "(9,543 digits)" in repr(result)
    assert len(repr(result)) < 120


def test_an_inexact_value_lies_between_its_bounds():
    result = proven(Fraction(1, 3), Fraction(1, 3), "induction", exact=False)
    assert result.exact is None
    assert result.lower <= result.value <= result.upper
    assert result.lower < Fraction(1, 3) < result.upper


def test_a_value_that_is_no_float_lies_between_its_bounds():
    result = mc.solve(GAME)
    assert result.lower <= result.value <= result.upper
    assert result.lower < Fraction(169, 432) < result.upper


def test_a_wide_result_prints_as_an_interval_and_its_html_is_escaped():
    result = mc.Result(Fraction(1, 4), Fraction(1, 2), None, "search", ("<b>",))
    assert str(result) == "[0.250000, 0.500000]"
    assert result.to_dict()["value"] is None
    assert "<b>" not in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@pytest.mark.parametrize(
    ("given", "size"), [("0.08GB", "80 MB"), ("1.5 mib", "1.57 MB"), (1000, "1 kB"), (2e6, "2 MB")]
)
def test_sizes(given, size):
    with pytest.raises(mc.TooLargeError, match=f"and {size} is available"):
        mc.solve(mc.CalibrationGame(mc.Grid.midpoints(6), 300), max_memory=given)


@pytest.mark.parametrize(
    ("text", "size"), [("8GB", 8 * 10**9), ("1.5 gib", 3 * 2**29), (1000, 1000), (2e9, 2e9)]
)
def test_sizes_are_read_to_the_byte(text, size):
    assert read_size(text) == size


@pytest.mark.parametrize("limits", [("lots", None), ("0", None), (None, 0), (None, float("nan"))])
def test_bad_limits(limits):
    with pytest.raises(mc.InputError, match="positive"):
        mc.solve(GAME, max_memory=limits[0], max_seconds=limits[1])
