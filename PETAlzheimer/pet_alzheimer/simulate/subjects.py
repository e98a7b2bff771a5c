"""Simulated people."""

from dataclasses import dataclass

import numpy as np

from ..diagnoses import CLASSES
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
    diagnosis = diagnosis_of(number)
    severity = draw_severity(diagnosis, random)
    anatomy, session = draw_anatomy(severity, random), draw_session(random)
    if tracer.kind == "FDG":
        uptake = draw_fdg_uptake(draw_decline(severity, random), random)
    else:
        uptake = draw_amyloid_uptake(tracer, diagnosis, random)
    voxels = acquire(paint(anatomy, uptake, random), anatomy, session, uptake.noise, random)
    scan = Scan(voxels, session.grid.voxel_to_ras, Acquisition(tracer.name, simulated=True))
    return SimulatedSubject(
        f"sim{seed}-{number:04d}", diagnosis, scan, session.template_to_scan @ anatomy.template_to_head
    )


def diagnosis_of(number: int) -> str:
    return CLASSES[number % len(CLASSES)]
