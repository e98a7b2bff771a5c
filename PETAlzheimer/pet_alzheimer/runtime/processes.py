"""Work on many scans, spread over the machine's cores."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache
from typing import Any

from tqdm import tqdm

# With fewer, starting a process takes longer than it saves.
_CALLS_PER_PROCESS = 30
# Each takes over half a gigabyte.
_MOST_PROCESSES = 12
_SECONDS_BETWEEN_LOG_LINES = 20

type Calls = Sequence[tuple[Any, ...]]


def in_processes[Answer](
    function: Callable[..., Answer], calls: Calls, title: str | None, processes: int | None = None
) -> Generator[Answer, None, None]:
    """The function's answers for each tuple of arguments, in order. With a title, progress is shown."""
    answers = (function(*call) for call in calls)
    if (processes := processes or processes_for(len(calls))) > 1:
        from joblib import Parallel, delayed

        # joblib replaces a worker that has grown since its first call, as one does that began by skipping a scan.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # It would also remark on the work that is dropped when the caller stops early.
        warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")
        pool = Parallel(processes, return_as="generator")
        answers = pool(delayed(_while_parent_lives)(os.getpid(), function, *call) for call in calls)
    yield from progress_bar(title, len(calls), answers) if title else answers


def processes_for(scan_count: int) -> int:
    return min(most_processes(), 1 + scan_count // _CALLS_PER_PROCESS) if scan_count >= _CALLS_PER_PROCESS else 1


def most_processes() -> int:
    from joblib import cpu_count

    return min(cpu_count(), _MOST_PROCESSES)


def progress_bar(title: str, total: int, over: Iterator | None = None) -> tqdm:
    """With the time left. A log gets a line now and then."""
    pause = 0 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    form = "{desc}: {percentage:3.0f}% of {total:.0f} |{bar}| {elapsed}, {remaining} left"
    return tqdm(over, title, total, delay=pause, mininterval=pause or 0.1, maxinterval=60, smoothing=0, bar_format=form)


def _while_parent_lives[Answer](parent: int, function: Callable[..., Answer], *arguments: Any) -> Answer:
    if os.getpid() != parent:
        _watch(parent)
    return function(*arguments)


@cache
def _watch(parent: int) -> None:
    """Or a killed run's workers would go on writing beside the next run."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Windows keeps the number of a parent that has died.
    if os.name == "posix":
        threading.Thread(target=exit_when_orphaned, daemon=True).start()
