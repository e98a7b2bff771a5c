"""What any brain PET looks like in MNI space: a linear mix of blurred tissue maps, whatever the tracer."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from ..runtime.devices import on_threads
from ..runtime.tensors import CPU, to_array, to_tensor
from ..space.atlas import BRAIN_CENTRE_MM, MNI_GRID, load_atlas
from ..space.grid import Grid, affine
from ..space.sampling import blur, grid_points, ras_to_unit, sample

# The frontal lobe is what is left of all cerebral grey.
_LOBES = (
    ("sensorimotor",),
    ("posterior cingulate", "precuneus"),
    ("superior parietal", "inferior parietal"),
    ("superior temporal", "lateral temporal", "fusiform"),
    ("medial temporal", "temporal pole", "insula"),
    ("lateral occipital", "medial occipital"),
    ("caudate", "putamen", "thalamus"),
)


@dataclass(frozen=True, eq=False)
class TissueModel:
    points: torch.Tensor  # (points, 4): homogeneous, in mm from the brain's centre
    maps: torch.Tensor  # (points, maps): orthonormal columns that span the tissue maps and a constant


# On one thread, or every later fit would depend on how many there were at the first.
@cache
@on_threads(1)
def tissue_model(
    spacing_mm: float, fwhm_mm: float, margin_mm: float, by_lobe: bool, device: torch.device
) -> TissueModel:
    """With `by_lobe`, each lobe has its own brightness, so that disease does not pull on the fit."""
    grid = Grid.centred(tuple(int(side // spacing_mm) for side in (176, 208, 166)), spacing_mm, (0, -17, 11))
    maps = blur(_maps(device)[: None if by_lobe else -len(_LOBES)], MNI_GRID, fwhm_mm, grid)
    scored = blur(to_tensor(load_atlas().outside_brain_mm, device), MNI_GRID, 0, grid) < margin_mm
    points = grid_points(grid.shape, affine(np.eye(3), -np.array(BRAIN_CENTRE_MM)) @ grid.voxel_to_ras, device)[scored]
    ones = torch.ones_like(points[:, :1])
    return TissueModel(torch.cat([points, ones], 1), torch.linalg.qr(torch.cat([ones, maps[:, scored].T], 1)).Q)


@cache
@on_threads(1)
def ventricle_widening() -> torch.Tensor:
    """(3, *MNI_GRID.shape): the warp that widens the ventricles by about 1 mm, and fades before the cortex."""
    distance_mm = blur(to_tensor(load_atlas().outside_ventricles_mm), MNI_GRID, 5)
    away = torch.stack(torch.gradient(distance_mm, spacing=MNI_GRID.spacing_mm.tolist()))
    return -away * (1 - (distance_mm / 28) ** 2).relu() ** 2


@cache
def _maps(device: torch.device) -> torch.Tensor:
    atlas = load_atlas()
    hindbrain = atlas.near("cerebellum", "brainstem")
    widened = grid_points(MNI_GRID.shape, MNI_GRID.voxel_to_ras, CPU) + 4 * ventricle_widening().permute(1, 2, 3, 0)
    to_unit = to_tensor(ras_to_unit(MNI_GRID)[:3].T)
    aged = sample(to_tensor(np.stack([atlas.grey, atlas.white])), widened @ to_unit[:3] + to_unit[3])
    maps = [
        *to_array(aged),
        atlas.grey * ~hindbrain,
        atlas.grey * atlas.near("cerebellum"),
        atlas.white + atlas.grey * atlas.near("brainstem"),
        atlas.brain,
        atlas.soft_tissue,
        atlas.ventricles,
        atlas.brain * (atlas.outside_ventricles_mm < 6),
        *(atlas.grey_of(*lobe) for lobe in _LOBES),
    ]
    return to_tensor(np.stack(maps), device)
