"""Runs the benchmarks one after another, each in a process of its own.

python benchmarks/run.py PEERS [NAME]...

PEERS is a virtual environment outside this project with `dcccpy`, `dcccpy-linux-runtime` and `antspyx`. Captum and
MONAI run our network, so they are installed beside the package. `PET_ALZHEIMER_CHECK_DATA` adds real scans, and
`SLICER` the panel and the `--python-script` entries.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from timing import OURS

HERE = Path(__file__).resolve().parent


def script(name: str, *arguments: object) -> list[object]:
    return [sys.executable, HERE / f"{name}.py", *arguments]


def benchmarks(peers: Path, scratch: Path) -> dict[str, list[list[object]]]:
    real_scans, real_series = [], []
    if data := os.environ.get("PET_ALZHEIMER_CHECK_DATA"):
        real_scans = [
            f"{data}/fdg/normal_mean_cnpet.nii.gz",
            "fdg",
            f"{data}/amyloid/florbetapir_patient.nii.gz",
            "av45",
        ]
        real_series = [f"{data}/formats/dicom/ge_body"]
    found = {
        "commands": [script("commands", peers / "bin/dcccpy", *real_scans)],
        "registration": [script("registration", peers / "bin/python")],
        "occlusion": [script("occlusion")],
        "dicom": [script("dicom", *real_series)],
        **{name: [script(name, scratch / "cache")] for name in ("training", "fine_tuning")},
        **{name: [script(name)] for name in ("adni", "scaling", "simulator", *["devices"] * torch.cuda.is_available())},
    }
    if slicer := os.environ.get("SLICER"):
        modules = ["--additional-module-paths", HERE.parent / "PETAlzheimer"]
        folders = [scratch / name / "scans" for name in ("fdg", "florbetaben")]
        found["panel"] = [
            [*OURS, "simulate", "--tracer", "fdg", "--subjects", 50, "--seed", 99, "--out", scratch / "fdg"],
            [*OURS, "simulate", "--tracer", "fbb", "--subjects", 10, "--seed", 99, "--out", scratch / "florbetaben"],
            script("large_scan", folders[0] / "sim99-0000_fdg.nii.gz", scratch / "400x400x600.nii.gz", 600),
            [slicer, "--no-splash", *modules, "--python-script", HERE / "panel.py", "--", *folders, scratch],
        ]
        found["headless"] = [script("headless", slicer)]
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        commands = benchmarks(Path(sys.argv[1]), Path(folder))
        for name in sys.argv[2:] or commands:
            print(f"\n{name}", flush=True)
            for command in commands[name]:
                subprocess.run(list(map(str, command)), check=True)
