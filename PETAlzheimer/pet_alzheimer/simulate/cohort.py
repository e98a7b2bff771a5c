"""Simulated cohorts on disk."""

import json
from pathlib import Path

from ..domain.tracers import Tracer
from ..io.formats import sidecar_path
from ..io.nifti_writer import write_nifti
from ..io.scan import SIMULATED_MARK, Scan
from ..runtime.errors import Refusal
from ..runtime.files import write_table, write_text
from ..runtime.processes import in_processes
from .subjects import SIMULATED_TRACERS, simulate_subject

_MARKER = "SIMULATED.txt"


def write_cohort(tracer: Tracer, subjects: int, seed: int, folder: Path) -> Path:
    """Writes the scans, and returns the path of their table."""
    if tracer.name not in SIMULATED_TRACERS:
        raise Refusal(f"{tracer.name} is not simulated; {', '.join(SIMULATED_TRACERS)} are.")
    table = folder / "cohort.csv"
    if table.exists() and not (folder / _MARKER).exists():
        raise Refusal(f"{table} is not a simulated cohort, and would be overwritten. Choose another folder.")
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    write_text(
        folder / _MARKER, "These scans are simulated by PETAlzheimer, for research use only. None is a person's.\n"
    )
    rows = list(
        in_processes(_write_subject, [(tracer, seed, number, folder) for number in range(subjects)], "Simulating")
    )
    write_table(table, ["subject", "scan", "diagnosis"], rows)
    return table


def write_simulated_scan(scan: Scan, path: Path) -> None:
    write_nifti(path, scan.voxels, scan.grid, SIMULATED_MARK)
    sidecar = {"TracerName": scan.acquisition.tracer, "Description": SIMULATED_MARK}
    write_text(sidecar_path(path), json.dumps(sidecar, indent=2) + "\n")


def _write_subject(tracer: Tracer, seed: int, number: int, folder: Path) -> dict[str, str]:
    subject = simulate_subject(tracer, seed, number)
    scan = f"scans/{subject.name}_{tracer.name}.nii.gz"
    write_simulated_scan(subject.scan, folder / scan)
    return {"subject": subject.name, "scan": scan, "diagnosis": subject.diagnosis}
