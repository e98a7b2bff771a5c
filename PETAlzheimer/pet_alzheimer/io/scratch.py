"""A private temporary folder for identified files, which does not outlive its run, however that ends."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PREFIX = "pet-alzheimer-zip-"
_CONTENT = "content"
_LOCK_FILE = "lock"
# Its input ends when the run does. A scheduler sends SIGTERM to every process of a job.
_WATCHER = """
import signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
import shutil, sys
print(flush=True)
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A watching process removes it if this one is killed. If both are, the next run does."""
    from filelock import FileLock

    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-S", "-P", "-c", _WATCHER, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as watcher,
        FileLock(Path(folder, _LOCK_FILE)),
    ):
        assert watcher.stdout
        watcher.stdout.readline()
        (content := Path(folder, _CONTENT)).mkdir()
        yield content


@cache
def remove_abandoned_scratch() -> None:
    """Once in a process. A folder is locked before it has content, and the lock ends with the process that holds it."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        # Another user's cannot be entered, and one in use times out: both are an OSError.
        with contextlib.suppress(OSError):
            if not folder.is_symlink() and (folder / _CONTENT).is_dir():
                from filelock import FileLock

                with FileLock(folder / _LOCK_FILE, timeout=0):
                    shutil.rmtree(folder / _CONTENT)
                shutil.rmtree(folder)
