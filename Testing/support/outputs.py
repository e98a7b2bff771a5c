"""Reads what the commands write, and runs them as a user would."""

import csv
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(str(ROOT / n) for n in ("PETAlzheimer", "PETAlzheimerTrain", "Testing"))
}


def rows_in(path):
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def started(module, *arguments, **settings):
    return subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], env=ENVIRONMENT, **settings)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)


def contents_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
