"""One writer at a time in a folder."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

_LOCK_FILE = ".pet-alzheimer.lock"
_SECONDS_BETWEEN_CALLS = 1


@contextlib.contextmanager
def locked(folder: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Waits its turn, calling `on_wait` meanwhile. The lock is the operating system's, so it ends with its process."""
    lock = FileLock(folder / _LOCK_FILE)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_SECONDS_BETWEEN_CALLS)
        except Timeout:
            on_wait()
    try:
        yield
    finally:
        # While it is held, so that whoever waits sees it gone and locks a new one. On Windows, releasing removes it.
        with contextlib.suppress(OSError):
            (folder / _LOCK_FILE).unlink()
        lock.release()
