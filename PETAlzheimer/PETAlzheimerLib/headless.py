"""`Slicer --python-script`: hands the command to `PythonSlicer`, and quits with its exit code."""

import shutil
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import slicer

BOOTSTRAP = str(Path(__file__).with_name("bootstrap.py"))


def python_slicer() -> str:
    return shutil.which("PythonSlicer") or sys.executable


def run_and_exit(arguments: list[str]) -> NoReturn:
    code = 1
    # Slicer would sit there with no window if a script raised or just ended.
    try:
        child = slicer.util.launchConsoleProcess(
            [python_slicer(), BOOTSTRAP, *arguments],
            useStartupEnvironment=False,
            updateEnvironment={"PYTHONIOENCODING": "ascii:backslashreplace", "PYTHONUNBUFFERED": "1"},
        )
        for line in child.stdout:
            print(line, end="", flush=True)
        code = child.wait()
    except BaseException:
        traceback.print_exc()
    sys.exit(code if code in (0, 2) else 1)
