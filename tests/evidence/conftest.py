import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def lean(tmp_path_factory):
    """Have Lean check a file's text: `lean(text)` is the finished process."""
    program = shutil.which("lean") or pytest.skip("needs Lean")

    def check(text):
        path = tmp_path_factory.mktemp("lean") / "Proof.lean"
        path.write_text(text, "utf-8")
        return subprocess.run([program, path], capture_output=True, encoding="utf-8", check=False)

    return check
