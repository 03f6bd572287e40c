from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from minimaxcal.core.matrix_game import matrix_value, solve_matrix

entries = st.integers(-4, 4) | st.fractions(-3, 3, max_denominator=5)
matrices = st.sampled_from([1, 2, 2, 2, 3, 5]).flatmap(
    lambda width: st.lists(st.lists(entries, min_size=width, max_size=width), min_size=1, max_size=7)
)


@settings(max_examples=200)
@given(matrices)
def test_each_mix_guarantees_the_value(matrix):
    value, rows, columns = solve_matrix(matrix)
    assert sum(rows) == sum(columns) == 1
    assert min(*rows, *columns) >= 0
    by_column = zip(*matrix, strict=True)
    assert max(sum(p * a for p, a in zip(rows, column, strict=True)) for column in by_column) == value
    assert min(sum(q * a for q, a in zip(columns, row, strict=True)) for row in matrix) == value
    assert matrix_value(matrix) == value


def test_the_two_rows_need_not_be_neighbours():
    assert solve_matrix([[0, 1], [1, 1], [1, 0]]).rows == (Fraction(1, 2), 0, Fraction(1, 2))
