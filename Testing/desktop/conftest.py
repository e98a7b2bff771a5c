"""These tests need a desktop Slicer: `SLICER` names its executable. With no display, run them under `xvfb-run`."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def slicer_runs(repository, tmp_path):
    if not (executable := os.environ.get("SLICER")):
        pytest.skip("SLICER does not name a Slicer executable")
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"TMPDIR": str(tmp_path / "tmp"), "XDG_CONFIG_HOME": str(tmp_path / "settings")}

    def run(*arguments):
        done = subprocess.run(
            [executable, "--no-splash", *map(str, arguments)],
            env=environment,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
        return done.returncode, done.stdout.decode(errors="replace")

    return run


@pytest.fixture
def scenario(slicer_runs, repository, tmp_path):
    """Plays one of `scenarios.py` in the main window."""

    def play(name, modules=(repository / "PETAlzheimer", repository / "PETAlzheimerTrain")):
        script = Path(__file__).with_name("scenarios.py")
        code, output = slicer_runs(
            "--additional-module-paths", *modules, "--python-script", script, "--", name, tmp_path
        )
        assert code == 0 and "Traceback" not in output and "scenario passed" in output, output
        return output

    return play
