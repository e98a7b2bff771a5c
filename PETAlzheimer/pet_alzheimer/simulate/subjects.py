"""Simulated people."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..domain.classes import CLASSES, Scores
from ..domain.tracers import FDG, Tracer
from ..io.scan import Acquisition, Scan
from .amyloid import BINDING, draw_amyloid_uptake
from .anatomy import Anatomy, draw_anatomy, paint
from .disease import Disease, draw_disease
from .fdg import draw_fdg_uptake
from .scanner import Session, acquire, draw_session
from .uptake import Uptake

# Gives a person's uptake, and how likely each class makes what only this tracer shows of them.
type _DrawUptake = Callable[[str, Disease, np.random.Generator], tuple[Uptake, Scores]]

_DRAW_UPTAKE: dict[str, _DrawUptake] = {
    FDG.name: lambda _, disease, random: (draw_fdg_uptake(disease, random), dict.fromkeys(CLASSES, 1.0)),
    **{name: partial(draw_amyloid_uptake, name) for name in BINDING},
}
SIMULATED_TRACERS = tuple(_DRAW_UPTAKE)


@dataclass(frozen=True, eq=False)
class SimulatedSubject:
    name: str
    diagnosis: str
    disease: Disease
    scan: Scan
    template_to_scan: np.ndarray  # the true pose


def simulate_subject(tracer: Tracer, seed: int, number: int) -> SimulatedSubject:
    """Subject `number` of the cohort that `seed` stands for. The classes take turns: NC, MCI, AD."""
    random, disease, uptake, _ = _draw_person(tracer, seed, number)
    anatomy, session = draw_anatomy(disease, random), draw_session(random)
    scan = scan_of(tracer, anatomy, uptake, session, random)
    pose = session.template_to_scan @ anatomy.template_to_head
    return SimulatedSubject(f"sim{seed}-{number:04d}", diagnosis_of(number), disease, scan, pose)


def scan_of(tracer: Tracer, anatomy: Anatomy, uptake: Uptake, session: Session, random: np.random.Generator) -> Scan:
    voxels = acquire(paint(anatomy, uptake, random), anatomy, session, uptake.noise, random)
    return Scan(voxels, session.grid.voxel_to_ras, Acquisition(tracer.name, simulated=True))


def true_probabilities(tracer: Tracer, seed: int, number: int) -> Scores:
    """Of each class, given that subject's true severity and amyloid burden. No reading of the scan can do better."""
    _, disease, _, likelihoods = _draw_person(tracer, seed, number)
    joint = {name: disease.likelihood(name) * likelihoods[name] for name in CLASSES}
    return {name: each / sum(joint.values()) for name, each in joint.items()}


def diagnosis_of(number: int) -> str:
    return CLASSES.names[number % len(CLASSES)]


def _draw_person(tracer: Tracer, seed: int, number: int) -> tuple[np.random.Generator, Disease, Uptake, Scores]:
    random, diagnosis = np.random.default_rng([seed, number]), diagnosis_of(number)
    disease = draw_disease(diagnosis, random)
    return random, disease, *_DRAW_UPTAKE[tracer.name](diagnosis, disease, random)
