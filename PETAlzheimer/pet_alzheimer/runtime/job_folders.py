"""The private temporary folders through which Slicer and its worker pass volumes."""

import contextlib
import shutil
import tempfile
from pathlib import Path

_PREFIX = "PETAlzheimer-"
_LOCK_FILE = ".in-use.lock"


class JobFolder:
    """Locked for as long as its maker lives, so that one which a crash has left can be told from one in use."""

    def __init__(self) -> None:
        from filelock import FileLock  # The panel opens before it is installed.

        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / _LOCK_FILE)
        self._lock.acquire()

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


def remove_abandoned_job_folders() -> None:
    """After a power cut, or a kill of Slicer and its worker together."""
    from filelock import FileLock

    for lock_file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK_FILE}"):
        # One with no volume may be just about to be locked. One in use times out, which is an OSError.
        with contextlib.suppress(OSError):
            if any(lock_file.parent.glob("*.npy")):
                with FileLock(lock_file, timeout=0):
                    pass
                shutil.rmtree(lock_file.parent)
