"""Private temporary folders for identified files, which do not outlive their run, however that ends."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PREFIX = "PETAlzheimer-"
_LOCK_FILE = ".in-use.lock"
# Its input ends when the run does. A scheduler sends SIGTERM to every process of a job.
_WATCHER = """
import signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
import shutil, sys
print(flush=True)
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


class PrivateFolder:
    """Locked for as long as its maker lives, so that one which a crash has left can be told from one in use."""

    def __init__(self) -> None:
        from filelock import FileLock  # The panel opens before it is installed.

        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / _LOCK_FILE)
        self._lock.acquire()

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A watching process removes it if this one is killed. If both are, the next run does."""
    folder = PrivateFolder()
    with subprocess.Popen(
        [sys.executable, "-S", "-P", "-c", _WATCHER, folder.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as watcher:
        try:
            assert watcher.stdout
            watcher.stdout.readline()
            (content := folder.path / "content").mkdir()
            yield content
        finally:
            folder.remove()


@cache
def remove_abandoned_folders() -> None:
    """Once in a process. A folder is locked before it has content, and the lock ends with the process that holds it."""
    for lock_file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK_FILE}"):
        # Another user's cannot be entered, and one in use times out: both are an OSError.
        with contextlib.suppress(OSError):
            if not lock_file.parent.is_symlink() and len(list(lock_file.parent.iterdir())) > 1:
                from filelock import FileLock

                with FileLock(lock_file, timeout=0):
                    pass
                shutil.rmtree(lock_file.parent)
