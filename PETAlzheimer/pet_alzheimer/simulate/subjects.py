"""Simulated people, and cohorts of them on disk."""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..diagnoses import CLASSES
from ..errors import Refusal
from ..scans.nifti import SIMULATED_MARK, sidecar_path, write_nifti
from ..scans.scan import Acquisition, Scan
from ..tracers import Tracer
from .amyloid import draw_amyloid_uptake
from .anatomy import draw_anatomy, paint
from .disease import draw_decline, draw_severity
from .fdg import draw_fdg_uptake
from .scanner import acquire, draw_session


@dataclass(frozen=True, eq=False)
class SimulatedSubject:
    name: str
    diagnosis: str
    scan: Scan
    template_to_scan: np.ndarray  # the true pose


def simulate_subject(tracer: Tracer, seed: int, number: int) -> SimulatedSubject:
    """Subject `number` of the cohort that `seed` stands for. The classes take turns: NC, MCI, AD."""
    random = np.random.default_rng([seed, number])
    diagnosis = CLASSES[number % len(CLASSES)]
    severity = draw_severity(diagnosis, random)
    anatomy, session = draw_anatomy(severity, random), draw_session(random)
    if tracer.kind == "FDG":
        uptake = draw_fdg_uptake(draw_decline(severity, random), random)
    else:
        uptake = draw_amyloid_uptake(tracer, diagnosis, random)
    voxels = acquire(paint(anatomy, uptake, random), anatomy, session, uptake.noise, random)
    scan = Scan(voxels, session.grid.voxel_to_ras, Acquisition(tracer.name, simulated=True))
    return SimulatedSubject(f"sim{seed}-{number:04d}", diagnosis, scan, session.template_to_scan)


def write_simulated_scan(scan: Scan, path: Path) -> None:
    write_nifti(path, scan.voxels, scan.voxel_to_ras, SIMULATED_MARK)
    sidecar = {"TracerName": scan.acquisition.tracer, "Description": SIMULATED_MARK}
    sidecar_path(path).write_text(json.dumps(sidecar, indent=2) + "\n", encoding="utf-8")


def write_cohort(subjects: Iterable[SimulatedSubject], folder: Path) -> Path:
    """Writes the scans and returns the path of their table."""
    table = folder / "cohort.csv"
    if table.exists() and not (folder / "scans" / "SIMULATED.txt").exists():
        raise Refusal(f"{table} is not a simulated cohort and would be overwritten. Choose another folder.")
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    (folder / "scans" / "SIMULATED.txt").write_text(f"{SIMULATED_MARK}.\n", encoding="utf-8")
    rows = [("subject", "scan", "diagnosis")]
    for subject in subjects:
        rows.append((subject.name, f"scans/{subject.name}.nii.gz", subject.diagnosis))
        write_simulated_scan(subject.scan, folder / rows[-1][1])
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return table
