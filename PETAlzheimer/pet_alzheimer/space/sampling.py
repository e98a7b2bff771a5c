"""Interpolation and blurring of volumes indexed [..., i, j, k], on any device."""

import math

import numpy as np
import torch
from torch.nn import functional

from ..runtime.tensors import to_tensor
from .grid import Grid, Shape, affine

FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
_POINTS_AT_ONCE = 2_000_000


def ras_to_unit(grid: Grid) -> np.ndarray:
    """4 x 4: RAS mm to the coordinates of `sample`, which run (k, j, i) from -1 to 1 over the field of view."""
    shape = np.array(grid.shape)
    return (affine(np.diag(2 / shape), 1 / shape - 1) @ np.linalg.inv(grid.voxel_to_ras))[[2, 1, 0, 3]]


def sample(channels: torch.Tensor, unit_points: torch.Tensor, outside: str = "zeros") -> torch.Tensor:
    """Trilinear values of (channels, i, j, k) at points (..., 3), as (channels, ...)."""
    points = unit_points.reshape(-1, 3)
    count = len(points)
    # On a CPU, `grid_sample` shares only its batch between threads.
    parts = torch.get_num_threads()
    points = functional.pad(points, (0, 0, 0, -count % parts)).view(parts, 1, 1, -1, 3)
    values = functional.grid_sample(channels.expand(parts, *channels.shape), points, "bilinear", outside, False)
    return values.transpose(0, 1).flatten(1)[:, :count].reshape(len(channels), *unit_points.shape[:-1])


def grid_points(shape: Shape, voxel_to_point: np.ndarray, device: torch.device) -> torch.Tensor:
    """(i, j, k, 3): where the matrix takes each voxel."""
    matrix = to_tensor(voxel_to_point[:3].T, device)
    i, j, k = (torch.arange(n, device=device)[:, None] * matrix[axis] for axis, n in enumerate(shape))
    return (i[:, None] + j + matrix[3])[:, :, None] + k


def resample(volume: torch.Tensor, source: Grid, target: Grid, outside: str = "zeros") -> torch.Tensor:
    """The volume on another grid. `outside` is "zeros", or "border" to repeat the edge."""
    voxel_to_unit = ras_to_unit(source) @ target.voxel_to_ras
    rows = max(1, _POINTS_AT_ONCE // math.prod(target.shape[1:]))
    result = volume.new_empty(target.shape)
    for first in range(0, len(result), rows):
        slab = result[first : first + rows]
        points = grid_points(slab.shape, voxel_to_unit @ affine(np.eye(3), np.array([first, 0, 0])), volume.device)
        slab[:] = sample(volume[None], points, outside)[0]
    return result


def blur(volume: torch.Tensor, source: Grid, fwhm_mm: float | np.ndarray, target: Grid | None = None) -> torch.Tensor:
    """Gaussian blur, read off at the voxels of `target`, whose axes must run along the source's.

    Edges keep their brightness: the kernel is normalised over the voxels that exist.
    """
    target = target or source
    to_source = np.linalg.inv(source.voxel_to_ras) @ target.voxel_to_ras
    sigmas = fwhm_mm / FWHM_PER_SIGMA / source.spacing_mm
    along_i, along_j, along_k = (
        to_tensor(
            _kernels(to_source[axis, axis] * np.arange(count) + to_source[axis, 3], source.shape[axis], sigmas[axis]),
            volume.device,
        )
        for axis, count in enumerate(target.shape)
    )
    fewer = (along_i @ volume.flatten(-2)).unflatten(-1, volume.shape[-2:])
    return along_j @ fewer @ along_k.T


def band_passed(volume: torch.Tensor, source: Grid, fine_mm: float, coarse_mm: float, target: Grid) -> torch.Tensor:
    """The detail that the first blur keeps and the second loses."""
    return blur(volume, source, fine_mm, target) - blur(volume, source, coarse_mm, target)


def downsampled(volume: torch.Tensor, grid: Grid, fwhm_mm: float) -> tuple[torch.Tensor, Grid]:
    """Blurred, on voxels of half the blur."""
    step_mm = np.maximum(grid.spacing_mm, fwhm_mm / 2)
    target = grid.with_shape(tuple(np.round(grid.spacing_mm * grid.shape / step_mm).astype(int).tolist()))
    return blur(volume, grid, fwhm_mm, target), target


def _kernels(centres: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """(centres, length): rows that blur a line of voxels and interpolate it linearly at the centres."""
    voxels = np.arange(length)
    interpolation = np.maximum(0, 1 - np.abs(np.clip(centres, 0, length - 1)[:, None] - voxels))
    distance = np.abs(voxels[:, None] - voxels) / max(sigma, 1e-3)
    # Cut off the tails, whose denormal numbers would slow every product that follows.
    gaussian = np.exp(-0.5 * np.minimum(distance, 5) ** 2) * (distance < 4.5)
    gaussian /= gaussian.sum(1, keepdims=True)
    return np.einsum("cv,vw->cw", interpolation, gaussian)
