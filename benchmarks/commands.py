"""The cold command and the warm call beside DCCCcore, on the same scans and cores.

python benchmarks/commands.py DCCCCORE [SCAN TRACER]...

DCCCCORE is the `dcccpy` executable, installed outside this project (`pip install dcccpy dcccpy-linux-runtime`).
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import median_seconds

RUNS = 3


def run_cold(command: list[str | Path]) -> tuple[float, float]:
    """The median seconds and peak megabytes, its children's included."""
    outcomes = []
    for _ in range(RUNS):
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise RuntimeError(f"{command} failed")
        outcomes.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    seconds, megabytes = map(statistics.median, zip(*outcomes, strict=True))
    return seconds, megabytes


def main(peer: str, scans: list[tuple[str, str]], folder: Path) -> None:
    ours = [sys.executable, "-m", "pet_alzheimer"]
    for tracer in ("fdg", "florbetaben"):
        simulate = ["simulate", "--tracer", tracer, "--subjects", "1", "--seed", "99", "--out", folder]
        subprocess.run([*ours, *simulate], check=True, stdout=subprocess.DEVNULL)
        scans.append((str(next(folder.glob(f"scans/*{tracer}.nii.gz"))), tracer))
    cold = [
        (
            run_cold([peer, "centiloid", "--input", scan, "--output", folder / "peer.nii"]),
            run_cold([*ours, "classify", scan, "--tracer", tracer, "--device", "cpu", "--out", folder / "ours"]),
        )
        for scan, tracer in scans
    ]
    # Only now: a child counts the memory of the process that started it.
    from pet_alzheimer import classify

    for (scan, tracer), ((peer_s, peer_mb), (cold_s, cold_mb)) in zip(scans, cold, strict=True):
        warm_s = median_seconds(partial(lambda *call: classify(*call, device="cpu").heatmap, scan, tracer))
        print(
            f"{Path(scan).name}: DCCCcore {peer_s:.1f} s, {peer_mb:.0f} MB; "
            f"cold {cold_s:.2f} s ({peer_s / cold_s:.1f}x), {cold_mb:.0f} MB (1/{peer_mb / cold_mb:.1f}); "
            f"warm {warm_s:.2f} s ({peer_s / warm_s:.0f}x)"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], list(zip(sys.argv[2::2], sys.argv[3::2], strict=True)), Path(scratch))
