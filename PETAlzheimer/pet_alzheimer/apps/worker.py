"""The process that stays warm behind Slicer's panel.

A job is a line of JSON on stdin: `id`, `kind`, `folder` and `options`. Each reply is a line on stdout with that `id`
and an `event`: `progress`, `row` or `note` along the way, then one of `done`, `refused`, `cancelled` and `failed`.
Volumes pass through the job's folder, and a file named `cancel` there stops the job. The worker exits when stdin
closes.
"""

import contextlib
import dataclasses
import json
import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..domain.maps import UNSEEN, heatmap_name
from ..domain.options import Options
from ..explain.coverage import unseen_map
from ..io.finding import requests_in
from ..io.reading import read_acquisition
from ..io.scan import Acquisition, Scan
from ..pipeline.analysis import Analysis
from ..pipeline.single_scan import Pipeline, Progress
from ..preprocessing.static_scan import read_scan
from ..report.record import result_record
from ..runtime.digests import code_digest
from ..runtime.errors import Cancelled, Refusal
from ..runtime.private_folders import remove_abandoned_folders
from ..sample import SAMPLE_SCAN
from ..space.atlas import MNI_GRID
from .batch import run_batch
from .settings_digest import settings_digest

log = logging.getLogger(__name__)

type Message = dict[str, Any]

# Slicer copies the heatmap on its interface's thread, so a larger scan's is cut to the head.
_MOST_HEATMAP_VOXELS = 20_000_000
_SECONDS_BETWEEN_REPORTS = 0.1


def main() -> int:
    # Whatever a library prints must not reach the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Logging out ends Slicer and the worker together.
    for ending in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        signal.signal(ending, lambda *_: sys.exit(1))
    remove_abandoned_folders()
    with contextlib.ExitStack() as at_exit:
        for job in map(json.loads, sys.stdin.buffer):
            # Had Slicer crashed, a patient's scan would be left in it.
            at_exit.callback(shutil.rmtree, job["folder"], ignore_errors=True)
            with contextlib.suppress(BrokenPipeError):
                serve(job, lambda reply: print(json.dumps(reply), file=replies))
    with contextlib.suppress(BrokenPipeError):
        replies.close()
    return 0


def serve(job: Message, send: Callable[[Message], None]) -> None:
    reported = 0.0

    def reply(event: str, **content: Any) -> None:
        send({"id": job["id"], "event": event, **content})

    def progress(share: float, step: str) -> None:
        nonlocal reported
        if (Path(job["folder"]) / "cancel").exists():
            raise Cancelled
        # Writing is also how a worker learns that Slicer has died.
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            reply("progress", share=share, step=step)

    try:
        progress(0, "Starting")
        reply("done", **_JOBS[job["kind"]](job, progress, reply))
    except Cancelled:
        reply("cancelled")
    except Refusal as refusal:
        reply("refused", reason=str(refusal))
    except OSError as error:
        reply("failed", reason=str(error))
    except Exception as error:
        log.exception("The job failed.")
        reply("failed", reason=f"Failed unexpectedly: {error!r}")


def _warm_up(job: Message, progress: Progress, reply: Callable[..., None]) -> Message:
    Pipeline(Options()).run(SAMPLE_SCAN, progress)
    code_digest()
    return {}


def _classify(job: Message, progress: Progress, reply: Callable[..., None]) -> Message:
    """Of `scan.npy`. What its header said is in `acquisition`, or else in the `files` that it came from."""
    folder = Path(job["folder"])
    voxels = np.load(folder / "scan.npy")
    # At once, so that a kill leaves no scan behind.
    (folder / "scan.npy").unlink()
    known = job.get("acquisition")
    acquisition = Acquisition(**known) if known else read_acquisition([Path(file) for file in job["files"]])
    scan = Scan(voxels, np.array(job["voxel_to_ras"]), acquisition)
    result = Pipeline(Options.from_keywords(**job["options"]), falls_back_to_measuring=True).run(scan, progress)
    progress(0.9, "Drawing")
    # A tracer or a reference region is the same setting whether it was chosen or found.
    in_effect = job["options"] | {"tracer": result.scan.tracer.name, "reference": result.measurements.reference}
    return {
        "options": job["options"],
        "settings": settings_digest(Options.from_keywords(**in_effect), classifies=True),
        "record": result_record(dataclasses.replace(result, source=job["name"])),
        "acquisition": dataclasses.asdict(acquisition),
        **_save_maps(result, folder),
    }


def _read(job: Message, progress: Progress, reply: Callable[..., None]) -> Message:
    scan = read_scan(job["path"], Options.from_keywords(**job["options"]).stated)
    np.save(Path(job["folder"]) / "scan.npy", np.asfortranarray(scan.voxels, np.float32))
    return {"voxel_to_ras": scan.voxel_to_ras.tolist(), "acquisition": dataclasses.asdict(scan.acquisition)}


def _batch(job: Message, progress: Progress, reply: Callable[..., None]) -> Message:
    def note(text: str) -> None:
        reply("note", text=text)

    def wait() -> None:
        progress(0, "Waiting for another run that is writing to that folder")

    scans, options = requests_in([job["path"]], note), Options.from_keywords(**job["options"])
    # One at a time, which leaves the reader a core.
    outcomes = run_batch(scans, Path(job["out"]), options, side_by_side=False, on_note=note, on_wait=wait)
    with contextlib.closing(outcomes):
        for count, outcome in enumerate(outcomes, 1):
            reply("row", record=outcome.record | {"scan": outcome.scan})
            progress(count / len(scans), f"{count} of {len(scans)}")
    return {}


def _save_maps(result: Analysis, folder: Path) -> Message:
    """In Fortran order, as VTK keeps them."""
    maps, saved = result.maps, {}
    if classification := result.classification:
        maps[UNSEEN] = unseen_map(classification.views)
    if classification and classification.heatmap is not None:
        grid = result.scan.own_grid
        if np.prod(grid.shape) > _MOST_HEATMAP_VOXELS:
            grid = grid.cropped(grid.box_around(MNI_GRID.moved(result.template_to_scan).corners_mm))
        np.save(folder / "own-grid.npy", result.resampled(classification.heatmap, grid))
        saved["own_grid"] = {
            "of": heatmap_name(classification.card.classes.target),
            "voxel_to_ras": grid.voxel_to_ras.tolist(),
        }
    for name, values in maps.items():
        np.save(folder / f"{name}.npy", np.asfortranarray(values))
    return saved | {"maps": list(maps)}


_JOBS = {"warm-up": _warm_up, "classify": _classify, "read": _read, "batch": _batch}
