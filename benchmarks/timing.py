"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

OURS = (sys.executable, "-m", "pet_alzheimer")


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """After one run that is not counted."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run_cold(*command: object) -> tuple[float, float]:
    """The seconds, and the peak megabytes of its largest process. Call it from a small process: a child starts with
    its parent's peak."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024
