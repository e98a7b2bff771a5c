import subprocess
import sys

import pytest

from support.outputs import ENVIRONMENT


@pytest.mark.parametrize("source", ["def test_it(): pytest.skip(%r)", "pytest.skip(%r, allow_module_level=True)"])
def test_only_a_listed_reason_may_skip_a_test_or_a_module(tmp_path, source):
    (tmp_path / "allowed.txt").write_text("listed\n")
    (tmp_path / "test_other.py").write_text("def test_other(): pass")

    def passes(reason):
        (tmp_path / "test_it.py").write_text(f"import pytest\n{source % reason}")
        command = [sys.executable, "-B", "-m", "pytest", "-p", "support.skips", "--allowed-skips=allowed.txt"]
        return subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT | {"PYTEST_ADDOPTS": ""}).returncode == 0

    assert passes("listed") and not passes("another")
