"""Work on many scans, spread over the machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

# With fewer, starting a process takes longer than it saves.
_CALLS_PER_PROCESS = 30

Answer = TypeVar("Answer")


def in_processes(function: Callable[..., Answer], calls: Sequence[tuple[Any, ...]], title: str) -> Iterator[Answer]:
    """The function's answers for each tuple of arguments, in order, with a progress bar on a terminal."""
    processes = min(joblib.cpu_count(), 1 + len(calls) // _CALLS_PER_PROCESS)
    answers = joblib.Parallel(processes, return_as="generator")(joblib.delayed(function)(*call) for call in calls)
    yield from tqdm(answers, title, len(calls), disable=None)
