from fractions import Fraction

import pandas as pd

import minimaxcal as mc

GAME = mc.CalibrationGame(mc.Grid.midpoints(2), 8)


def test_the_table_holds_proven_digits_and_escaped_labels(tmp_path):
    table = mc.compare(GAME, {"R_1 & co": "round-to-nearest"})
    text = table.to_latex(tmp_path / "table.tex")
    assert table["R_1 & co"].exact == Fraction(327, 1024)
    assert r"{optimal} & $0.310240$ &  \\" in text
    assert r"{R\_1 \& co} & $0.319336$ & $0.009096$ \\" in text
    assert r"{theorem-bound} & $1/2$ &  \\" in text
    assert (tmp_path / "table.tex").read_text().endswith(text)


def test_the_command_writes_the_same_and_spares_a_paper(cli, tmp_path):
    path = tmp_path / "paper.tex"
    command = "compare", "-N", 2, "-T", 8, "--forecaster", "foster", "--latex", path
    path.write_text("mine")
    run = cli(*command)
    assert (run.status, run.out, path.read_text()) == (2, "", "mine")
    assert cli(*command, "--overwrite").status == cli(*command).status == 0
    assert path.read_text().endswith(mc.compare(GAME, ["foster"]).to_latex())


def test_the_users_options_for_pandas_change_nothing():
    options = {
        "format": {"escape": "latex", "formatter": "<{}>", "na_rep": "?", "decimal": ",", "thousands": "0"},
        "latex": {"environment": "longtable", "hrules": False, "multicol_align": "c"},
        "render": {"max_rows": 1, "max_columns": 1, "max_elements": 2, "repr": "latex"},
        "sparse": {"index": False, "columns": False},
    }
    table = mc.compare(GAME, {"R_1 & co": "round-to-nearest"})
    plain = table.to_latex()
    for group, values in options.items():
        for name, value in values.items():
            with pd.option_context(option := f"styler.{group}.{name}", value):
                assert (table.to_latex(), pd.get_option(option)) == (plain, value)
