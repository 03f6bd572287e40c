import io
from pathlib import Path

import pandas as pd
import pytest

CLEAN = "forecast,outcome\n0.3,0\n0.3,1\n0.01,0\n1,1\n"
SAVED = {
    "semicolons": "forecast;outcome\n0,3;0\n0,30;1\n0,01;0,0\n1;1,0\n",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n \t\t\n"),
    "headers": CLEAN.replace("forecast,outcome", " Forecast , OUT COME"),
    "percentages": "forecast,outcome\n30%,no\n30 %,Yes\n1%,N\n100%,y\n",
    "mixed percentages": "forecast,outcome\n30%,0\n0.3,1\n1%,0\n1,1\n",
    "spellings": "forecast,outcome\n.3,FALSE\n3/10,TRUE\n1E-02,0.0\n+1.0,1.0",
    "quotes": 'note,"forecast",outcome\n"a;b,\nc","0,3",0\n"""", "0.3",1\n5" of rain,0.01,0\n,1,"1"\n',
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Rain; forecast, and what came\n\n" + CLEAN,
    "ragged": "forecast,outcome,note\n0.3,0\n0.3,1,x\n0.01,0,,,\n1,1,\n",
    "joined files": "forecast,outcome\n0.3,0\n0.3,1\n\ufeffforecast,outcome\n0.01,0\n1,1\n",
    "numpy": "# " + CLEAN,
    "remark": "# by day, forecast, outcome\n" + CLEAN,
    "title of both names": "Rain forecast outcome\n2003 0.5 1\n" + CLEAN,
    "minus one": CLEAN.replace(",0\n", ",\N{MINUS SIGN}1\n"),
    "R's row names": '"forecast","outcome"\n"1",0.3,0\n"2",0.3,1\n"5",0.01,0\n"4",1,1\n',
    "unnamed last column": CLEAN.replace("\n", ",x\n").replace("outcome,x", "outcome,"),
    "quote in the title": '"Rain" in 2003\n"Tampere\n' + CLEAN,
    "header of two lines": CLEAN.replace("outcome", '"out\ncome"'),
    "a kind of bet": "bet,forecast,outcome\nTotal,0.3,0\nWin,0.3,1\nWin,0.01,0\nTotal,1,1\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "| forecast | outcome |\n|---|---:|\n| 0.3 | 0 |\n| 0.3 | 1 |\n| 0.01 | 0 |\n| 1 | 1 |\n",
    "near namesake": "Forecast,forecast,outcome\n1,0.3,0\n1,0.3,1\n1,0.01,0\n0,1,1\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(score, name):
    found = score(SAVED[name], "--json").json
    assert (found["rows"], found["skipped"], found["ece"], found["brier"]) == (4, 0, 0.1025, 0.145025)
    assert found == score(CLEAN, "--json").json


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("named_classes.csv --positive spam", 1 / 4),
        ("plus_minus_one.csv", 8 / 25),
        ("top_label.csv --forecast confidence --outcome label --predicted predicted", 9 / 50),
        ("weights.csv --weight weight", 2 / 35),
        ("skewed.csv --bins 3 --binning mass", 53 / 300),
        ("just_past_one.csv", 1 / 8),
        ("float_noise.csv", 1 / 30),
        ("aligned_columns.txt", 1 / 10),
        ("bin_edge_noise.csv --bins 10", 19 / 40),
        ("dotted_labels.csv --predicted predicted", "'1.1' and '1.10' may be one class or two"),
        ("class_named_none.csv --predicted predicted", "Line 3: the label 'none' could be a class"),
        ("blank_means_no.csv", "Only one class occurs"),
        ("blank_means_no.csv --positive yes --skip-invalid", "Only one class occurs"),
        ("total_row.csv", "Line 5: the row 'Total' seems to sum up"),
        ("total_row.csv --skip-invalid", 1 / 5),
        ("r_table.txt", 1 / 5),
    ],
)
def test_the_cases(cli, case, expected):
    name, *options = case.split()
    run = cli("score", Path(__file__).parent / "cases" / name, *options, "--json")
    if isinstance(expected, str):
        assert (run.status, expected in run.err) == (2, True)
    else:
        assert run.json["ece"] == pytest.approx(expected, abs=1e-12)


def test_lines_are_counted_through_a_long_file_of_quoted_line_breaks(score):
    text = "forecast,outcome,note\n" + f'0.5,1,"{"long" * 50}\n{"long" * 50}\n"\n' * 6000
    assert score(text, "--json").json["rows"] == 6000
    assert "Line 18002: the forecast '7'" in score(text + "7,1\n").err
    assert "Line 2 is not valid CSV" in score('forecast,outcome\n"' + "0.5,1\n" * 400_000).err


def test_missing_values_are_counted(score):
    found = score(CLEAN + "NA,1\n0.5,\n0.5\n#N/A,0\nnan,1\n0.2,NULL\n", "--json").json
    assert (found["rows"], found["skipped"], found["ece"]) == (4, 6, 0.1025)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n\nforecast,outcome\n\n0.5,1\n\n30,1\n", "Line 7: the forecast '30'"),
        ('forecast,outcome,note\n0.5,1,"a\nb"\n0.5,0.5,"c\nd"\n', "Line 4: the outcome '0.5'"),
        ("forecast,outcome\n0,1,1\n", "Line 2 has 3 cells"),
        ("forecast,outcome\n30%,1\n1,0\n", "Line 3: among percentages"),
        ('forecast,outcome,note\n0.5,1,"open\n0.5,0,x\n', "Line 2 is not valid CSV"),
        ('forecast,outcome,note\n0.5,1,"open\n0.5,0,"x"\n', "Line 2 is not valid CSV"),
        ('"day","forecast","outcome"\n"Mon",0,1,1\n', "Line 2 has 4 cells"),
        ("forecast,outcome\n0.5\x001,1\n", "Line 2: the forecast"),
        ("id,day,forecast,outcome\n1,Mon,0.2,0\n,Average,0.2,0\n", "Line 3: the row 'Average'"),
        ("forecast,outcome,forecast\n0.1,1,0.2\n", "columns 1 and 3"),
        ("forecast,outcome\n1,0\noutcome,forecast\n0,1\n", "Line 3 is a header"),
        ("forecast,outcome\n1,0\n0.5;1\n", "Line 3 is not separated"),
        ("title\np;outcome\n0,5;1\n", "no column 'forecast'; line 2 has 'p', 'outcome'"),
        ("Rain forecast and outcome\np,y\n0.5,1\n", "no column 'forecast'; line 2 has 'p', 'y'"),
        ("forecast,outcome\n", "no row"),
        ("", "no table"),
    ],
)
def test_faults_are_named(score, text, message):
    run = score(text, "--json")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_encodings_are_named_never_guessed(score):
    assert "--encoding" in score(CLEAN, encoding="utf-16").err
    assert score(CLEAN, "--encoding", "utf-16", "--json", encoding="utf-16").json["ece"] == 0.1025
    assert "Unknown encoding" in score(CLEAN, "--encoding", "morse").err


def test_bad_arguments(cli, score, tmp_path):
    assert "Cannot read" in cli("score", tmp_path / "absent.csv").err
    assert "Cannot read" in cli("score", tmp_path).err
    assert "one column for each" in score(CLEAN, "--forecast", "outcome").err


def test_a_long_table_is_printed_on_request(score):
    text = "forecast,outcome\n" + "".join(f"{k / 1000},1\n" for k in range(200))
    assert "--full-table" in score(text, "--bins", "none").out
    assert "0.199000" in score(text, "--bins", "none", "--full-table").out
    run = score(text, "--bins", "none", "--json")
    assert len(run.json["table"]) == 200
    assert "Nearly every forecast is distinct" in run.err


def test_real_records(cli, shared):
    def run(name, forecast, outcome, *options):
        path = shared / "forecasts" / name
        return cli("score", path, "--forecast", forecast, "--outcome", outcome, "--json", *options)

    tampere = run("tampere_2003.csv", "pop24", "rain").json
    assert (tampere["rows"], tampere["skipped"], tampere["ece"]) == (346, 19, 483 / 3460)
    assert (tampere["k2"], tampere["brier"]) == pytest.approx((0.025355, 0.144480), abs=5e-7)
    niamey = run("niamey_2016.csv", "ENS", "obs", "--bins", "none").json
    assert (niamey["rows"], niamey["table"][-1]["forecast"], niamey["table"][-1]["count"]) == (92, 1, 24)
    assert niamey["brier"] == pytest.approx(0.266168, abs=5e-7)
    football = ("fivethirtyeight_nfl_games.csv", "prob1", "prob1_outcome")
    assert "Line 147" in run(*football).err
    games = run(*football, "--skip-invalid").json
    assert (games["rows"], games["skipped"]) == (1882, 7)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.json", {}), ("a.JSON", {"orient": "records"}), ("a.jsonl", {"orient": "records", "lines": True})],
)
def test_json_gives_what_csv_gives(cli, score, tmp_path, name, options):
    frame = pd.read_csv(io.StringIO(text := CLEAN + ",1\n0.5,\n"))
    frame["outcome"] = frame["outcome"].map({0: False, 1: True})
    (tmp_path / name).write_text(frame.rename(columns=str.title).to_json(**options), "utf-8-sig")
    assert cli("score", tmp_path / name, "--json").json == score(text, "--json").json


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"forecast": 1, "outcome": 1}\n' * 2, "a .jsonl file has one on each line"),
        ("a.json", b'[{"forecast": 1, "outcome": 1}, 3]', "no table in JSON"),
        ("a.json", b'[{"p": 1, "outcome": 1}]', "no column 'forecast'; each record has 'p'"),
        (
            "a.jsonl",
            b'{"forecast": 1, "outcome": 1}\n{"forecast": [1], "outcome": 1}',
            "Record 2: the forecast",
        ),
        ("a.xlsx", b"PK\x03\x04\x14\x00\xff", "an Excel workbook"),
        ("a.parquet", b"PAR1\x15\x00", "a Parquet file"),
    ],
)
def test_a_file_that_is_no_table_is_named(cli, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    run = cli("score", tmp_path / name)
    assert (run.status, cause in run.err) == (2, True)


@pytest.mark.parametrize("options", [(), ("--skip-invalid",), ("--skip-invalid", "--positive", "1")])
@pytest.mark.parametrize("amounts", ["0 0 0 0.6 4.2 1.0", "0 0 0 1 0.02", "0 0 0 1 2 3"])
def test_amounts_are_no_outcomes(score, amounts, options):
    run = score("forecast,outcome\n" + "".join(f"0.5,{amount}\n" for amount in amounts.split()), *options)
    assert (run.status, "An outcome is an event" in run.err, "--skip-invalid" in run.err) == (2, True, False)
