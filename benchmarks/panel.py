"""The panel in a desktop Slicer on Linux: opening it, a click, the longest pause, and memory over fifty scans.

pet-alzheimer simulate --tracer fdg --subjects 50 --seed 99 --out DIR
Slicer --additional-module-paths PETAlzheimer --python-script benchmarks/panel.py -- DIR/scans
"""

import os
import statistics
import sys
import time
import traceback
from pathlib import Path

import slicer

sys.path.append(str(Path(__file__).parents[1] / "Testing" / "desktop"))
from driver import Driver


def megabytes(process_id: int) -> int:
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def main(scans: list[str]) -> None:
    started = time.perf_counter()
    slicer.util.selectModule("PETAlzheimer")
    slicer.app.processEvents()
    print(f"opening the panel: {time.perf_counter() - started:.2f} s")
    user = Driver()
    user.rest(5)
    clicks, pauses, memory = [], [], []
    for scan in scans:
        volume = slicer.util.loadVolume(scan)
        user.rest(0.1)
        user.longest_pause, started = 0, time.perf_counter()
        user.classify()
        slicer.util.forceRenderAllViews()
        assert user.overlay, user.room.problem
        clicks.append(time.perf_counter() - started)
        pauses.append(user.longest_pause)
        slicer.mrmlScene.RemoveNode(volume)
        memory.append((megabytes(os.getpid()), megabytes(user.panel.worker.process.process_id)))
    for name, (first, *later) in {"click": clicks, "longest pause": pauses}.items():
        print(f"{name}: first {first:.2f} s; later {statistics.median(later):.2f} s, at most {max(later):.2f} s")
    print("MB in Slicer and in the worker, every tenth scan:", memory[9::10] or memory[-1:])


try:
    main(sorted(map(str, Path(sys.argv[1]).glob("*.nii.gz"))))
except BaseException:
    traceback.print_exc()
    sys.exit(1)
sys.exit(0)
