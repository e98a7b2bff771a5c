import shutil
import subprocess
import sys

import pytest

from pet_alzheimer.runtime.digests import code_digest


def test_a_package_that_does_not_exist_is_not_passed_over(tmp_path):
    with pytest.raises(FileNotFoundError, match="moved"):
        code_digest(tmp_path / "moved")


def test_a_change_to_any_module_or_data_file_renames_what_is_cached(repository, tmp_path):
    for package in repository.glob("PETAlzheimer*/pet_alzheimer*/__init__.py"):
        shutil.copytree(package.parent, tmp_path / package.parent.name, ignore=shutil.ignore_patterns("__pycache__"))

    def digest():
        code = "from pet_alzheimer_train.datasets.workspace import training_code_digest; print(training_code_digest())"
        return subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout

    digests = [digest()]
    for name in ("tracers.py", "atlas.npz", "stages.py"):
        (file,) = tmp_path.rglob(name)
        file.write_bytes(file.read_bytes() + b"\n")
        digests.append(digest())
    assert len(set(digests)) == 4 and digest() == digests[-1]
