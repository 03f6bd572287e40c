"""The shipped table of values, against fresh computations and the lectures' bounds."""

import random

import pytest

import minimaxcal as mc

TABLE = mc.known_values()


def recomputed(row, **options):
    game = mc.CalibrationGame(mc.Grid.midpoints(row.N), row.T)
    return (
        mc.solve(game, **options) if row.quantity == "value" else mc.worst_case(game, row.quantity, **options)
    )


def rows(table):
    # A frame's `T` attribute is its transpose, but a named tuple's is the column.
    return list(table.itertuples(index=False))


def test_a_sample_is_found_again():
    quick = [row for row in rows(TABLE) if {2: 400, 3: 100, 4: 40, 5: 24, 6: 16, 7: 12, 8: 9}[row.N] >= row.T]
    for size in range(2, 9):
        for row in random.Random(size).sample([row for row in quick if size == row.N], 4):
            found = recomputed(row)
            assert max(row.lower, found.lower) <= min(row.upper, found.upper), row
            assert row.upper - row.lower < 1e-11, row


def test_short_games_hold_their_exact_values():
    for row in rows(mc.known_values(T="1:4")):
        assert row.lower <= recomputed(row, exact=True).exact <= row.upper, row


@pytest.mark.parametrize(("size", "widest"), [(4, 3e-6), (5, 4e-6), (6, 2.9e-3), (7, 3e-6)])
def test_the_brackets_are_as_narrow_as_the_docs_say(size, widest):
    rows = mc.known_values(size, quantity="value")
    assert (rows["upper"] - rows["lower"]).max() <= widest


def test_every_row_obeys_the_lectures():
    rho = 1 / (2 * TABLE["N"])
    assert (rho <= TABLE["lower"] + 1e-14).all()
    assert (TABLE["lower"] < TABLE["upper"]).all()
    assert (TABLE["upper"] <= rho + (TABLE["N"] / TABLE["T"]) ** 0.5 / 2).all()
    both = TABLE.pivot(index=["N", "T"], columns="quantity").dropna()
    assert (both["lower", "value"] <= both["upper", "round-to-nearest"]).all()


@pytest.mark.parametrize(("size", "first"), [(2, 1), (3, 4), (4, 10), (5, 16), (6, 27), (7, 39)])
def test_the_first_horizon_within_one_over_n(size, first):
    table = mc.known_values(size, range(1, first + 1), quantity="value")
    assert (table["lower"] > 1 / size).tolist() == [True] * (first - 1) + [False]
    assert table["upper"].iloc[-1] <= 1 / size + 1e-14


def test_the_command(cli):
    assert "0.203109337841" in cli("table", "-N", 3, "-T", "26:27").out
    found = cli("table", "-N", 3, "-T", 27, "--json").json
    assert [(row["quantity"], round(row["value"], 12)) for row in found] == [
        ("value", 0.203109337841),
        ("round-to-nearest", 0.215511355199),
    ]
    missing = cli("table", "-N", 9)
    assert missing.status == 2
    assert "no such game" in missing.err
