"""One person's head: the atlas, with atrophy, a skull of their own and a smooth warp."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from ..preprocessing.tissue_model import ventricle_widening
from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID, load_atlas
from ..space.grid import Grid, affine, transform
from ..space.masks import brain_tissue
from ..space.sampling import blur, ras_to_unit, sample
from .disease import Disease, by_parcel, regional_noise
from .uptake import Uptake

WARP_GRID = MNI_GRID.with_shape((48, 57, 46))

_WIDEST_MM = 12
_AGEING = by_parcel({"cerebellum": 0.3, "brainstem": 0, "putamen": 0.3, "thalamus": 0.3}, 1)
_ALZHEIMER = by_parcel({"medial temporal": 0.6, "lateral temporal": 0.2, "inferior parietal": 0.15, "precuneus": 0.15})


@dataclass(frozen=True, eq=False)
class Anatomy:
    grey_left: np.ndarray  # (parcels, 2): the share of grey matter that has not turned to fluid
    skull_mm: float
    warp_mm: torch.Tensor  # (3, *WARP_GRID.shape): from a place in this head to its place in the atlas
    template_to_head: np.ndarray  # the affine that the warp's random part comes closest to


def draw_anatomy(disease: Disease, random: np.random.Generator) -> Anatomy:
    # The template is of young adults. Ventricles grow faster with age, and differ widely at any age.
    ageing = max(0, disease.age_years - 35) / 55
    # Atrophy follows the hypometabolism only loosely.
    atrophy = 0.23 * disease.severity * random.uniform(0.2, 1) + 0.03 * random.exponential(ageing)
    lost = (0.14 * ageing * random.lognormal(0, 0.3) * _AGEING + atrophy * _ALZHEIMER) * regional_noise(random, 0.3)
    widening_mm = min(_WIDEST_MM, (11 * ageing**2 + 7 * atrophy) * random.lognormal(0, 0.55))
    folds = torch.stack([smooth_noise(random, 30, WARP_GRID) for _ in range(3)]) * random.uniform(0.5, 1.8)
    return Anatomy(
        np.clip(1 - lost, 0.4, 1),
        random.uniform(4, 10),
        folds + widening_mm * _towards_ventricles(),
        _affine_part(folds),
    )


def paint(anatomy: Anatomy, uptake: Uptake, random: np.random.Generator) -> torch.Tensor:
    """The activity on `MNI_GRID`, before the warp."""
    atlas = load_atlas()
    grey = to_tensor(atlas.grey) * _by_voxel((uptake.grey - uptake.fluid) * anatomy.grey_left)
    white = to_tensor(atlas.white) * _by_voxel(uptake.white - uptake.fluid)
    brain = grey + white + uptake.fluid * to_tensor(atlas.brain)
    if uptake.loss is not None:
        # Disease does not stop at a parcel's edge, and a network must not learn that it does.
        loss = blur(_by_voxel(uptake.loss), MNI_GRID, random.uniform(4, 16))
        loss *= 1 + 0.3 * smooth_noise(random, 40, MNI_GRID)
        brain -= loss.clamp(max=0.75) * (grey + white * random.uniform(0.3, 1))
    for fwhm_mm, largest_sd in [(14, 0.07), (32, 0.07)]:
        brain *= 1 + random.uniform(0.3, 1) * largest_sd * smooth_noise(random, fwhm_mm, MNI_GRID)

    beyond_skull = ((to_tensor(atlas.outside_brain_mm) - anatomy.skull_mm) / 2).clamp(0, 1)
    # A thin skull brings the scalp in, over what is bone in the template.
    soft = beyond_skull * to_tensor(np.maximum(atlas.soft_tissue, atlas.head * (atlas.outside_brain_mm < 14)))
    patches = smooth_noise(random, 20, MNI_GRID)
    bone = (to_tensor(atlas.head - atlas.brain) - soft) * (uptake.bone + uptake.marrow * (patches - 0.5).relu())
    return brain + soft * uptake.soft_tissue * (1 + 0.2 * patches).relu() + bone


def smooth_noise(random: np.random.Generator, fwhm_mm: float, grid: Grid) -> torch.Tensor:
    """A random field with an SD of 1."""
    coarse = grid.with_shape(tuple(np.ceil(2 * grid.spacing_mm * grid.shape / fwhm_mm).astype(int).tolist()))
    field = blur(to_tensor(random.standard_normal(coarse.shape)), coarse, fwhm_mm, grid)
    return field / field[::4, ::4, ::4].square().mean().sqrt()


def _affine_part(warp_mm: torch.Tensor) -> np.ndarray:
    in_head = MNI_GRID.position_mm(brain_tissue().indices[::100])
    in_atlas = in_head + to_array(sample(warp_mm, to_tensor(transform(ras_to_unit(WARP_GRID), in_head)))).T
    fit = np.linalg.lstsq(np.column_stack([in_atlas, np.ones(len(in_atlas))]), in_head, rcond=None)[0]
    return affine(fit[:3].T, fit[3])


def _by_voxel(by_parcel_and_side: np.ndarray) -> torch.Tensor:
    values = np.broadcast_to(by_parcel_and_side, (len(by_parcel_and_side), 2))
    return to_tensor(values.astype(np.float32).take(load_atlas().parcels))


@cache
def _towards_ventricles() -> torch.Tensor:
    return blur(ventricle_widening(), MNI_GRID, 0, WARP_GRID)
