"""Simulated people."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..domain.classes import CLASSES
from ..domain.tracers import FDG, Tracer
from ..io.scan import Acquisition, Scan
from .amyloid import BINDING, draw_amyloid_uptake
from .anatomy import draw_anatomy, paint
from .disease import draw_hypometabolism, draw_severity
from .fdg import draw_fdg_uptake
from .scanner import acquire, draw_session
from .uptake import Uptake

_DRAW_UPTAKE: dict[str, Callable[[str, float, np.random.Generator], Uptake]] = {
    FDG.name: lambda _, severity, random: draw_fdg_uptake(draw_hypometabolism(severity, random), random),
    **{name: partial(draw_amyloid_uptake, name) for name in BINDING},
}
SIMULATED_TRACERS = tuple(_DRAW_UPTAKE)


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
    uptake = _DRAW_UPTAKE[tracer.name](diagnosis, severity, random)
    voxels = acquire(paint(anatomy, uptake, random), anatomy, session, uptake.noise, random)
    scan = Scan(voxels, session.grid.voxel_to_ras, Acquisition(tracer.name, simulated=True))
    return SimulatedSubject(
        f"sim{seed}-{number:04d}", diagnosis, scan, session.template_to_scan @ anatomy.template_to_head
    )


def diagnosis_of(number: int) -> str:
    return CLASSES.names[number % len(CLASSES)]
