"""Compiled code is taken from the cache only if it is whole, and made from the code in memory."""

import errno
import os
import runpy
from pathlib import Path
from unittest.mock import Mock

import numba
import pytest

from minimaxcal.induction.passes.lattice import kernels
from minimaxcal.runtime import jit, sources


@pytest.mark.parametrize("used", ["simd.py", "layout.py", "axes.py"])
def test_a_kernels_cache_is_keyed_on_the_sources_that_it_uses(used, monkeypatch):
    source, read = Path(kernels.__file__), Path.read_bytes
    before = sources.sources_digest(source)
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"\n" * (path.name == used))
    assert before
    assert sources.sources_digest(source) not in (before, None)


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Loads the one kernel of a small package anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "callee.py").write_text("")
    source = tmp_path / "one.py"
    source.write_text("def add(x):\n    return x + 1\n\n'''\nfrom minimaxcal.callee import x\n'''")
    monkeypatch.setattr(sources, "_PACKAGE_FOLDER", tmp_path)
    monkeypatch.setattr(sources, "_AT_IMPORT", dict(sources._stamps(tmp_path)))
    return lambda: jit.kernel(runpy.run_path(str(source), run_name="minimaxcal")["add"])


def test_nothing_is_cached_once_a_source_has_changed_under_the_process(new_kernel, tmp_path):
    (tmp_path / "callee.py").write_text("# pulled")
    assert new_kernel()(1) == 2
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.mark.parametrize("ending", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:400] + bytes(400) + whole[800:]])
def test_a_damaged_cache_is_a_miss_and_is_mended(new_kernel, tmp_path, ending, damage):
    new_kernel()(1)
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        add = new_kernel()
        assert add(1) == 2
        assert add._compiled.stats.cache_hits.total() == hits


@pytest.mark.parametrize("step", ["replace", "makedirs"])
def test_a_cache_that_cannot_be_written_is_a_miss(new_kernel, monkeypatch, step):
    monkeypatch.setattr(os, step, Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    add = new_kernel()
    assert (add(1), add(0.5)) == (2, 1.5)
