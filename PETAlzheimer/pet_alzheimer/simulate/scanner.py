"""From a head's activity to an image: pose, voxels, resolution, scatter and noise."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import BRAIN_CENTRE_MM, MNI_GRID
from ..space.grid import Grid, affine, rotation
from ..space.sampling import blur, grid_points, ras_to_unit, sample
from .anatomy import WARP_GRID, Anatomy, smooth_noise

_USUAL_FWHM_MM = 6
_STORAGE_ORDERS = ((1, 1, 1), (-1, 1, 1), (-1, -1, 1))  # RAS, LAS and LPS


@dataclass(frozen=True, eq=False)
class Session:
    grid: Grid
    template_to_scan: np.ndarray
    fwhm_mm: float


def draw_session(random: np.random.Generator) -> Session:
    spacing_mm = np.array([*[random.uniform(1.9, 2.8)] * 2, random.uniform(2, 3.3)])
    view_mm = np.array([220, 250, random.uniform(185, 215)])
    centre_mm = random.normal(0, 60, 3)
    steps_mm = spacing_mm * _STORAGE_ORDERS[random.integers(len(_STORAGE_ORDERS))]
    grid = Grid.centred(tuple((view_mm // spacing_mm).astype(int).tolist()), steps_mm, tuple(centre_mm))

    size = np.diag(random.normal(0.92, 0.03) * random.lognormal(0, 0.025, 3)) + np.triu(
        random.normal(0, 0.01, (3, 3)), 1
    )
    linear = rotation(*random.normal(0, [10, 4, 5])) @ size
    pose = affine(linear, centre_mm + random.normal(0, 5, 3) - linear @ BRAIN_CENTRE_MM)
    # The long tail is for images that were smoothed without saying so.
    return Session(grid, pose, float(random.triangular(4, _USUAL_FWHM_MM, 13)))


def acquire(
    activity: torch.Tensor, anatomy: Anatomy, session: Session, noise: float, random: np.random.Generator
) -> np.ndarray:
    """The image, in whole numbers on a scale of its own."""
    grid = session.grid
    # Sampling repeats the atlas's faces: the lowest goes on as the neck, and the others must be air.
    neck_only = functional.pad(activity[1:-1, 1:-1, :-1], (0, 1, 1, 1, 1, 1))
    sharp = sample(neck_only[None], _atlas_points(anatomy, session), "border")[0]
    scatter = random.uniform(0, 0.1)
    image = torch.lerp(blur(sharp, grid, session.fwhm_mm), blur(sharp, grid, 50), scatter)
    image *= 1 + random.uniform(0, 0.03) * smooth_noise(random, 110, grid)

    bright = image[::4, ::4, ::4].quantile(0.9)
    grain = blur(to_tensor(random.standard_normal(grid.shape, np.float32)), grid, 0.8 * session.fwhm_mm)
    image += (
        noise * _USUAL_FWHM_MM / session.fwhm_mm * (image.relu() * bright).sqrt() * grain / grain[::4, ::4, ::4].std()
    )
    return to_array((image.relu() * (random.uniform(2000, 30000) / image.max())).round().to(torch.int16))


def _atlas_points(anatomy: Anatomy, session: Session) -> torch.Tensor:
    """For each voxel of the image, where in the atlas its tissue comes from."""
    device = anatomy.warp_mm.device
    grid = session.grid.moved(np.linalg.inv(session.template_to_scan))
    coarse = grid.with_shape(tuple(count // 2 for count in grid.shape))
    to_unit = ras_to_unit(MNI_GRID)
    coarse_points = grid_points(coarse.shape, ras_to_unit(WARP_GRID) @ coarse.voxel_to_ras, device)
    warp = torch.tensordot(to_tensor(to_unit[:3, :3]), sample(anatomy.warp_mm, coarse_points, "border"), 1)
    points = grid_points(grid.shape, to_unit @ grid.voxel_to_ras, device)
    return points + blur(warp, coarse, 0, grid).permute(1, 2, 3, 0)
