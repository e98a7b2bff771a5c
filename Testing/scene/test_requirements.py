"""Installing, into a scratch environment and from wheels in a folder."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import packaging
import pytest

from support.wheels import offline_pip, write_wheel


@pytest.fixture
def install(tmp_path, repository):
    venv.create(tmp_path / "slicer", with_pip=True)
    python = shutil.which("python", path=tmp_path / "slicer" / ("Scripts" if os.name == "nt" else "bin"))
    (tmp_path / "shipped").mkdir()
    (tmp_path / "shipped/packaging").symlink_to(Path(packaging.__file__).parent)
    environment = os.environ | offline_pip(tmp_path) | {"PYTHONPATH": str(tmp_path / "shipped")}

    def run(*arguments):
        bootstrap = repository / "PETAlzheimer/PETAlzheimerLib/bootstrap.py"
        return subprocess.run([python, bootstrap, *arguments], env=environment, capture_output=True, text=True)

    return run


def test_slicers_own_packages_stay_and_a_broken_installation_is_repaired(install, tmp_path):
    def installed():
        return sorted(each.name for each in tmp_path.glob("slicer/**/example_*.dist-info"))

    write_wheel(tmp_path, "example_own", "1")
    assert install("install", "example_own").returncode == 0
    write_wheel(tmp_path, "example_own", "2")
    write_wheel(tmp_path, "example_new", "1", needs="example_own")
    write_wheel(tmp_path, "example_new", "2", needs="example_own>=2")
    assert install("install", "example_new").returncode == 0
    assert installed() == ["example_new-1.dist-info", "example_own-1.dist-info"]

    # As if pip had been stopped while it unpacked the new package. Slicer's own need not name an installer.
    (module,) = tmp_path.glob("slicer/lib/**/example_new.py")
    module.unlink()
    for name in ("new", "own"):
        (module.parent / f"example_{name}-1.dist-info/INSTALLER").unlink()
    (module.parent / "petalzheimer-installing.txt").write_text("example_own==1")
    (tmp_path / "example_own-1-py3-none-any.whl").unlink()
    assert install("install", "example_new").returncode == 0 and module.exists()

    refused = install("classify", "scan.nii", "--out", "out")
    assert refused.returncode == 1 and "Slicer lacks torch" in refused.stderr and "calamine" not in refused.stderr
    assert "python-calamine" in install("classify", "scans.XLSX", "--out", "out").stderr
