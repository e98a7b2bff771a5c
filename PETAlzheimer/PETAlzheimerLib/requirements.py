"""The packages that Slicer does not ship, and installing them without touching those that it does."""

import importlib
import os
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from pet_alzheimer.io.table_files import WORKBOOK_SUFFIXES

FOR_CLASSIFYING = (
    "torch>=2.2.2",
    "safetensors>=0.8.0",
    "nibabel>=5.5.0",
    "scikit-image>=0.26.0",
    "jinja2>=3.1.6",
    "imagecodecs>=2026.3.6",  # The last release that accepts Slicer 5.10's numpy.
    "filelock>=4.7.0",
    "joblib>=1.6.0",
    "tqdm>=4.70.2",
)
FOR_WORKBOOKS = (*FOR_CLASSIFYING, "python-calamine>=0.12.0")
FOR_TRAINING = (*FOR_WORKBOOKS, "scikit-learn>=1.10.0", "matplotlib>=3.11.2")

# Set by a parent that keeps stdin open for as long as it wants the installation.
STOPS_WITH_STDIN = "PET_ALZHEIMER_STOPS_WITH_STDIN"
# What was installed before. The file is there for as long as an installation is unfinished.
_PINS = Path(sysconfig.get_path("purelib"), "petalzheimer-installing.txt")


def needed_by(command: str = "help", *arguments: str) -> Sequence[str]:
    if command in ("train", "evaluate", "recalibrate", "cohort"):
        return FOR_TRAINING
    if any(each.lower().endswith(WORKBOOK_SUFFIXES) for each in arguments):
        return FOR_WORKBOOKS
    return () if command == "help" else FOR_CLASSIFYING


def missing(requirements: Sequence[str]) -> list[str]:
    """Without importing any of them."""
    importlib.invalidate_caches()
    return [text for text in requirements if not _is_met(Requirement(text))]


def install(requirements: Sequence[str]) -> int:
    """Every package that was there before keeps its version. Gives pip's exit code."""
    if not requirements:
        print("Nothing is missing.")
        return 0
    present = [each for each in metadata.distributions() if each.name]
    half_installed = [_pin(each) for each in present if _is_half_installed(each)]
    if half_installed and (code := _pip("--ignore-installed", "--no-deps", *half_installed)):
        return code
    # Of two copies of a package, the first on the path is the one in use.
    _PINS.write_text("\n".join({each.name: _pin(each) for each in reversed(present)}.values()), encoding="utf-8")
    code = _pip("--constraint", str(_PINS), *requirements)
    if code == 0:
        _PINS.unlink()
    return code


def _is_met(requirement: Requirement) -> bool:
    found = next(iter(metadata.distributions(name=requirement.name)), None)
    return bool(found and not _is_half_installed(found) and requirement.specifier.contains(found.version, True))


def _is_half_installed(distribution: metadata.Distribution) -> bool:
    """pip unpacks a wheel first, and names itself the installer last."""
    if not _PINS.exists() or distribution.read_text("INSTALLER") is not None:
        return False
    return _pin(distribution) not in _PINS.read_text(encoding="utf-8").splitlines()


def _pin(distribution: metadata.Distribution) -> str:
    return f"{distribution.name}=={distribution.version}"


def _pip(*arguments: str) -> int:
    # As settings, since a pip too old to know them would refuse them as options.
    settings = {"PIP_RESUME_RETRIES": "10", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONUNBUFFERED": "1"}
    command = [sys.executable, "-m", "pip", "install", "--no-input", "--only-binary=:all:", *arguments]
    if Requirement("pip>=24.1").specifier.contains(metadata.version("pip")):
        command.append("--progress-bar=raw")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | settings) as pip:
        if os.environ.get(STOPS_WITH_STDIN):
            threading.Thread(target=_stop_with_stdin, args=[pip], daemon=True).start()
        return pip.wait()


def _stop_with_stdin(pip: subprocess.Popen) -> None:
    os.read(sys.stdin.fileno(), 1)
    pip.terminate()
