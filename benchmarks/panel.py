"""The panel in a desktop Slicer on Linux: opening it, a click, the longest pause, memory, and a batch.

Slicer --additional-module-paths PETAlzheimer --python-script benchmarks/panel.py -- FOLDER...

A folder with one scan has it clicked several times. The first folder is also the batch.
"""

import os
import statistics
import sys
import tempfile
import time
import traceback
from pathlib import Path

import slicer

sys.path.append(str(Path(__file__).parents[1] / "Testing" / "desktop"))
from driver import Driver


def megabytes(process_id: int) -> int:
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def click_through(user: Driver, scans: list[Path]) -> None:
    clicks, pauses, memory = [], [], []
    for scan in scans:
        volume = slicer.util.loadVolume(str(scan))
        user.rest(0.1)
        user.longest_pause, started = 0, time.perf_counter()
        user.classify()
        slicer.util.forceRenderAllViews()
        assert user.overlay, user.logic.problem
        clicks.append(time.perf_counter() - started)
        pauses.append(user.longest_pause)
        slicer.mrmlScene.RemoveNode(volume)
        memory.append((megabytes(os.getpid()), megabytes(user.panel.worker.process.process_id)))
    for name, (first, *later) in {"click": clicks, "longest pause": pauses}.items():
        print(f"{name}: first {first:.2f} s; later {statistics.median(later):.2f} s, at most {max(later):.2f} s")
    print("MB in Slicer and in the worker, every tenth scan:", memory[9::10] or memory[-1:])


def batch(user: Driver, folder: Path) -> None:
    user.ui.batchBox.collapsed = False
    with tempfile.TemporaryDirectory() as out:
        user.ui.batchScansEdit.currentPath, user.ui.batchOutEdit.currentPath = str(folder), out
        started = time.perf_counter()
        user.click(user.ui.batchButton)
        user.wait_until(lambda: not user.panel.batch.is_running)
        count = len(user.panel.batch.rows)
        print(f"a batch of {count}, per scan: {(time.perf_counter() - started) / count:.2f} s")


def main(folders: list[Path]) -> None:
    started = time.perf_counter()
    slicer.util.selectModule("PETAlzheimer")
    slicer.app.processEvents()
    print(f"opening the panel: {time.perf_counter() - started:.2f} s")
    user = Driver()
    user.rest(5)
    for folder in folders:
        scans = sorted(folder.glob("*.nii.gz"))
        print(f"from {scans[0].name}:")
        click_through(user, scans if len(scans) > 1 else scans * 4)
    batch(user, folders[0])


try:
    main(list(map(Path, sys.argv[1:])))
except BaseException:
    traceback.print_exc()
    sys.exit(1)
sys.exit(0)
