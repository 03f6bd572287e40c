"""Version 2 of the certificate, and the theorems for every horizon that rest on its checker."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import minimaxcal as mc
from minimaxcal import checker
from minimaxcal.evidence.theorems import every_horizon
from minimaxcal.induction.laws import sharpening
from minimaxcal.induction.laws.ceilings import UpperConstants

SAMPLE = Path(__file__).with_name("certificate_v2.json")


def test_the_sample_of_version_2_still_holds():
    law = mc.read_certificate(SAMPLE)
    assert (law.grid, law.quantity) == (mc.Grid.midpoints(2), "value")
    assert 0.529 < law.constant_lower < 0.529776 < law.constant < 0.53
    run = subprocess.run([sys.executable, "-I", checker.__file__, SAMPLE], capture_output=True, text=True)
    assert (run.returncode, "The certificate holds" in run.stdout) == (0, True)


@pytest.mark.parametrize("quantity", ["value", "round-to-nearest"])
@pytest.mark.parametrize("grid", ["1/4,3/4", "0,1/2,1", "1/5,3/5,1", "1/3"])
def test_the_checker_agrees_with_the_kernels(cli, tmp_path, grid, quantity):
    path, arguments = tmp_path / "law.json", ("--grid", grid, "--quantity", quantity, "--gap", 0.01, "--json")
    written = cli("limit", *arguments, "--certificate", path).json
    assert cli("check", path, "--json").json == {"holds": True, **written}
    floats = cli("limit", *arguments).json
    for key in ("constant_lower", "constant"):
        assert written[key] == pytest.approx(floats[key], abs=0.01)


def lower_one_cell(data):
    table = data["ceilings"][0]["table"]
    table[table.index(max(table))] -= 2**22


def flatten_the_tails(data):
    data["ceilings"][0]["axes"][0][3::2] = 0, 0


def steepen_the_tails(data):
    data["ceilings"][0]["axes"][0][4::2] = 2**31, 2**31


def drop_a_forecast(data):
    data["grid"].append("1")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lower_one_cell, "gains more than the radius"),
        (flatten_the_tails, "too low"),
        (steepen_the_tails, "too steep"),
        (drop_a_forecast, "each forecast once"),
        (lambda data: data.update(constant="0.5297"), "it claims"),
        (lambda data: data.update(constant_lower="0.5298"), "it claims"),
        (lambda data: data.update(start=1), "it claims"),
        (lambda data: data.update(quantity="round-to-nearest"), "own table"),
    ],
)
def test_a_false_law_is_rejected_even_with_a_fresh_checksum(tmp_path, change, fault):
    data = json.loads(SAMPLE.read_text())
    change(data)
    (tmp_path / "law.json").write_text(json.dumps(data | {"sha256": checker.digest(data)}))
    with pytest.raises(mc.CertificateError, match=fault):
        mc.read_certificate(tmp_path / "law.json")


@pytest.mark.parametrize(
    "fields",
    [{"descent": 10**12}, {"floors": [{"axes": [[0, -(10**6), 10**6]], "rounds": 10**6}]}, {"floors": 3}],
)
def test_a_short_file_cannot_ask_for_long_work(tmp_path, fields):
    (tmp_path / "law.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | fields))
    with pytest.raises(mc.InputError, match="Cannot read"):
        mc.read_certificate(tmp_path / "law.json")


def test_write_certificate_takes_a_law(tmp_path):
    written = mc.write_certificate(mc.limit(mc.Grid.midpoints(2)), tmp_path / "law.json")
    assert written == mc.read_certificate(tmp_path / "law.json")
    assert written.constant < 0.5299


@pytest.mark.parametrize(("name", "first"), [("theorem-2.2", 4), ("theorem-2.3", 7)])
def test_the_theorems_hold_for_every_horizon(name, first):
    *_, theorem, horizon = mc.verify(name, N=3)
    assert (theorem.holds, theorem.scope) == (True, "all adversaries, every T >= N^3")
    assert theorem.quantity.upper < Fraction(22, 100)
    assert horizon.quantity.exact == first


def test_a_grid_too_large_for_tables_is_covered_by_the_potential():
    *_, theorem, horizon = mc.verify("theorem-2.3", N=80)
    assert (theorem.holds, horizon.holds) == (True, True)
    assert "by the potential" in theorem.note
    assert 80**3 / 3 < horizon.quantity.upper < 80**3 / 2


def halve_the_table(upper):
    upper.ceilings[0].table[...] /= 2
    return upper


def halve_the_constant(upper):
    return upper._replace(constants=UpperConstants((upper.constant / 2,)))


@pytest.mark.parametrize("spoil", [halve_the_table, halve_the_constant])
def test_a_broken_law_fails_the_check(monkeypatch, spoil):
    converged = sharpening.converged_upper
    monkeypatch.setattr(sharpening, "converged_upper", lambda *arguments: spoil(converged(*arguments)))
    assert mc.verify("theorem-2.3", N=2).holds is False


def test_a_constant_too_large_for_the_theorem_does_not_pass(monkeypatch):
    monkeypatch.setattr(every_horizon, "is_certifiable", lambda grid: False)
    monkeypatch.setattr(sharpening, "potential_constant", lambda grid: Fraction(3))
    assert mc.verify("theorem-2.2", N=2)[-2].holds is None
