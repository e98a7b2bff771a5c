"""Simulated scans of the kinds that have broken other tools' alignment."""

import dataclasses

import numpy as np
from scipy import ndimage

from pet_alzheimer.domain.tracers import FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL
from pet_alzheimer.io.scan import Acquisition, Scan
from pet_alzheimer.simulate import anatomy as heads
from pet_alzheimer.simulate.amyloid import draw_amyloid_uptake
from pet_alzheimer.simulate.disease import draw_disease
from pet_alzheimer.simulate.fdg import draw_fdg_uptake
from pet_alzheimer.simulate.scanner import Session, acquire, draw_session
from pet_alzheimer.simulate.subjects import SimulatedSubject, diagnosis_of
from pet_alzheimer.space.atlas import BRAIN_CENTRE_MM, MNI_GRID, load_atlas
from pet_alzheimer.space.grid import Grid, affine, rotation, transform

from .scans import lowered, on_scan

KINDS = ("shoulders", "whole body", "far origin", "tilt", "cut vertex", "ventricles", "hot scalp", "stripped")
_BODIES = {"shoulders", "whole body"}


def hard_subject(seed, number):
    """Of each kind in turn, and half of them of a second kind as well. Half are FDG. Its name says which."""
    random = np.random.default_rng([seed, number, 7])
    kinds = {KINDS[number % len(KINDS)], *random.choice(KINDS, random.integers(2))}
    kinds -= {"stripped"} if kinds & _BODIES else set()
    tracer = FDG if number // len(KINDS) % 2 else random.choice([FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL])
    diagnosis = diagnosis_of(number)
    disease = draw_disease(diagnosis, random)
    anatomy = heads.draw_anatomy(disease, random)
    if "ventricles" in kinds:
        wider = anatomy.warp_mm + random.uniform(4, 7) * heads._towards_ventricles()
        anatomy = dataclasses.replace(anatomy, warp_mm=wider)
    if tracer is FDG:
        uptake = draw_fdg_uptake(disease, random)
    else:
        uptake, _ = draw_amyloid_uptake(tracer.name, diagnosis, disease, random)
    if "hot scalp" in kinds:
        heat = random.uniform(0.35, 0.6) if tracer is FDG else random.uniform(1.5, 2.2)
        uptake = dataclasses.replace(uptake, soft_tissue=heat, bone=heat * random.uniform(0.2, 0.5), marrow=heat / 2)
    session = _session(kinds, random)
    voxels = acquire(heads.paint(anatomy, uptake, random), anatomy, session, uptake.noise, random)
    scan = Scan(voxels.astype(np.float32), session.grid.voxel_to_ras, Acquisition(tracer.name, simulated=True))
    pose = session.template_to_scan @ anatomy.template_to_head
    if "stripped" in kinds:
        kept = on_scan(load_atlas().outside_brain_mm <= random.uniform(0, 4), scan, pose) > 0.5
        scan = dataclasses.replace(scan, voxels=scan.voxels * kept)
    if "cut vertex" in kinds:
        brain_heights = np.nonzero(on_scan(load_atlas().brain, scan, pose) > 0.5)[2]
        scan = dataclasses.replace(
            scan, voxels=scan.voxels[:, :, : int(np.percentile(brain_heights, random.uniform(93, 99)))]
        )
    if kinds & _BODIES:
        length_mm = random.uniform(800, 1100) if "whole body" in kinds else random.uniform(320, 450)
        scan = _on_a_body(scan, pose, length_mm, tracer is FDG, random)
    shift = affine(np.eye(3), random.uniform(-1500, 1500, 3) * ("far origin" in kinds))
    scan = dataclasses.replace(scan, voxel_to_ras=shift @ scan.voxel_to_ras)
    return SimulatedSubject(f"{tracer.name}: {', '.join(sorted(kinds))}", diagnosis, disease, scan, shift @ pose)


def _session(kinds, random):
    usual = draw_session(random)
    spacing_mm = usual.grid.spacing_mm * (1.4 if kinds & _BODIES else 1)
    grid = Grid.centred(tuple((np.array([230, 250, 240]) // spacing_mm).astype(int).tolist()), spacing_mm, (0, 0, -10))
    linear = usual.template_to_scan[:3, :3]
    if "tilt" in kinds:
        angles = [random.choice([-1, 1]) * random.uniform(25, 45), *random.uniform(-25, 25, 2)]
        linear = rotation(*angles) @ np.diag(np.linalg.norm(linear, axis=0))
    return Session(grid, affine(linear, random.normal(0, 4, 3) - linear @ BRAIN_CENTRE_MM), usual.fwhm_mm)


def _on_a_body(head, pose, length_mm, is_fdg, random):
    """Ellipsoids under the head, with uptake as a multiple of the brain's."""
    spacing_mm, shape = head.grid.spacing_mm, np.array(head.voxels.shape)
    wide = (np.array([500, 380]) / spacing_mm[:2] - shape[:2]).astype(int)
    left, back = (wide * random.uniform(0.35, 0.65, 2)).astype(int)
    arms_up = random.random() < 0.4 and length_mm > 500
    below = max(0, int(length_mm / spacing_mm[2]) - shape[2])
    above = int(random.uniform(0, 200) / spacing_mm[2]) * (
        arms_up and head.voxels[:, :, -1].max() < 0.2 * head.voxels.max()
    )
    voxels = np.pad(head.voxels, [(left, wide[0] - left), (back, wide[1] - back), (below, above)])
    grid = Grid(voxels.shape, head.voxel_to_ras @ affine(np.eye(3), -np.array([left, back, below])))
    brain = np.median(head.voxels[on_scan(load_atlas().brain, head, pose) > 0.5])
    muscle = random.uniform(0.08, 0.25) if is_fdg else random.uniform(0.3, 0.8)
    liver = random.uniform(0.3, 0.6) if is_fdg else random.uniform(3, 10)
    parts = [
        ((0, -10, -190), (60, 60, 75), muscle),
        ((0, -10, -270), (220, 85, 75), muscle),
        ((0, 0, -600), (175, 115, 400), muscle),
        *(((side * 80, 0, -370), (60, 75, 110), muscle / 3) for side in (-1, 1)),
        ((-30, 30, -420), (50, 45, 50), random.uniform(0.3, 2.5) if is_fdg else muscle * 2),
        ((60, 10, -520), (100, 80, 75), liver),
        *(((side * 70, -50, -620), (28, 28, 55), random.uniform(1, 4)) for side in (-1, 1)),
        ((-20, 40, -680), (70, 30, 40), liver * random.uniform(0.5, 3)),
        ((0, 40, -830), (45, 40, 40), random.uniform(2, 25)),
        *(((side * 160, 0, -30 if arms_up else -500), (42, 45, 260), muscle) for side in (-1, 1)),
        ((160, 20, 60 if arms_up else -550), (10, 10, 25), random.uniform(0, 40)),  # where the tracer went in
    ]
    x, y, z = np.ix_(*(grid.positions_mm(axis) - transform(pose, np.array(BRAIN_CENTRE_MM))[axis] for axis in range(3)))
    body = np.zeros(grid.shape, np.float32)
    for (x0, y0, z0), (a, b, c), uptake in parts:
        box = tuple(
            slice(*np.searchsorted(along.ravel(), [at - r, at + r]))
            for along, at, r in [(x, x0, a), (y, y0, b), (z, z0, c)]
        )
        inside = ((x[box[0]] - x0) / a) ** 2 + ((y[:, box[1]] - y0) / b) ** 2 + ((z[..., box[2]] - z0) / c) ** 2 < 1
        body[box][inside] = uptake * brain
    body = ndimage.uniform_filter(body * (1 + 0.5 * random.standard_normal(body.shape, np.float32)), 3)
    return Scan(np.maximum(voxels, body), grid.voxel_to_ras, head.acquisition)


def headless(subject):
    """The body from the base of the neck down."""
    scan = subject.scan
    neck = transform(np.linalg.inv(scan.voxel_to_ras) @ subject.template_to_scan, np.array(BRAIN_CENTRE_MM))[2]
    return dataclasses.replace(scan, voxels=scan.voxels[:, :, : int(neck - 140 / scan.grid.spacing_mm[2])])


def phantom(seed):
    """A filled ellipsoid, dome or cylinder of about a brain's size, with noise, and sometimes with spheres in it."""
    random = np.random.default_rng([seed, 8])
    grid = Grid.centred((96, 96, 80), 2.5, (0, 0, 0))
    x, y, z = np.ix_(*(grid.positions_mm(axis) / random.normal(size, 5) for axis, size in enumerate((68, 84, 62))))
    inside = [
        x**2 + y**2 + z**2 < 1,
        (x**2 + y**2 + (z / 1.4 + 0.3) ** 2 < 1) & (z > -0.7),
        (x**2 + y**2 < 1) & (abs(z) < 1),
    ]
    activity = inside[seed % 3].astype(np.float32)
    for x0, y0, z0 in random.uniform(-0.5, 0.5, (random.integers(5), 3)):
        activity[(x - x0) ** 2 + (y - y0) ** 2 + (z - z0) ** 2 < 0.05] = random.choice([0, 4])
    noisy = activity * (1 + random.uniform(0.1, 1) * random.standard_normal(grid.shape, np.float32))
    return Scan(ndimage.gaussian_filter(noisy, random.uniform(0.8, 1.6)), grid.voxel_to_ras)


def with_infarct(scan, template_to_scan, number):
    """85% of the uptake is lost in much of one middle cerebral territory: the right for an even number."""
    places_mm = MNI_GRID.position_mm(np.arange(np.prod(MNI_GRID.shape))).reshape(*MNI_GRID.shape, 3)
    centre_mm, size = [45 * (-1) ** number, -15 + (number % 5 - 2) * 14, 20], (0.7, 1, 1.2)[number % 3]
    return lowered(scan, template_to_scan, np.square((places_mm - centre_mm) / [30, 50, 38]).sum(-1) < size**2, 0.85)
