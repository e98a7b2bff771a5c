"""The form of a scan that registration and measurement work on, whatever way it was stored."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from ..io.scan import Scan
from ..runtime.errors import Refusal
from ..runtime.tensors import to_tensor
from ..space.grid import Grid, affine

# Voxels are averaged in whole blocks no wider than this, which costs a PET no resolution to speak of.
_WIDEST_BLOCK_MM = 2.2
_VOXELS_AT_ONCE = 1_000_000
_SMALLEST_VIEW_MM = 80
_LARGEST_VIEW_MM = 2500


@dataclass(frozen=True, eq=False)
class WorkingCopy:
    """Finite values of at most 1, on axes that run as nearly right, forward and up as the voxels allow."""

    volume: torch.Tensor
    grid: Grid
    unit: float = 1.0  # what a value of 1 was in the scan


def working_copy(scan: Scan, device: torch.device) -> WorkingCopy:
    _check_field_of_view(scan.grid)
    # Readers hand over Fortran order, which is worth keeping until the volume is small.
    flipped = scan.voxels.flags.f_contiguous
    blocks = np.maximum(1, _WIDEST_BLOCK_MM // scan.grid.spacing_mm).astype(int)
    volume = _pooled(scan.voxels.T, blocks[::-1]) if flipped else _pooled(scan.voxels, blocks)
    volume = volume.to(device)
    volume = volume.permute(2, 1, 0) if flipped else volume
    low, high = map(float, volume.aminmax())
    if low == high or high <= 0:
        raise Refusal("The scan is empty: it holds no positive values, or one value throughout.")
    if not -1000 * high < low < high < math.inf:
        raise Refusal(f"The scan is damaged: its values run from {low:.3g} to {high:.3g}.")
    grid = Grid(tuple(volume.shape), scan.voxel_to_ras @ affine(np.diag(blocks), (blocks - 1) / 2))
    return WorkingCopy(*towards_ras(volume.div_(high), grid), unit=high)


def finite(voxels: np.ndarray) -> torch.Tensor:
    """A copy in single precision, with 0 for what is not a number."""
    return torch.nan_to_num(to_tensor(voxels.astype(np.float32, copy=False)), 0.0, 0.0, 0.0)


def _pooled(voxels: np.ndarray, blocks: np.ndarray) -> torch.Tensor:
    """Means of whole blocks. A few planes at a time, which stay in the cache."""
    shape = np.array(voxels.shape) // blocks
    pooled, planes = torch.empty(shape.tolist()), max(1, _VOXELS_AT_ONCE // (voxels[0].size * blocks[0]))
    for first in range(0, len(pooled), planes):
        part = pooled[first : first + planes]
        sums = finite(voxels[first * blocks[0] : (first + len(part)) * blocks[0]])
        for axis, size in enumerate(blocks.tolist()):
            members = sums.unfold(axis, size, size).unbind(-1)
            sums = sum(members[1:], members[0])
        torch.div(sums, int(blocks.prod()), out=part)
    return pooled


def _check_field_of_view(grid: Grid) -> None:
    extent_mm = grid.spacing_mm * grid.shape
    if extent_mm.min() < _SMALLEST_VIEW_MM or extent_mm.max() > _LARGEST_VIEW_MM:
        size = " x ".join(f"{side:.4g}" for side in extent_mm)
        raise Refusal(f"The field of view is {size} mm: no whole brain is in it, or the voxel size is wrong.")


def towards_ras(volume: torch.Tensor, grid: Grid) -> tuple[torch.Tensor, Grid]:
    directions = grid.voxel_to_ras[:3, :3] / grid.spacing_mm
    orders = [(0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)]
    order = max(orders, key=lambda order: np.abs(directions[:, order]).trace())
    signs = np.where(directions[:, order].diagonal() < 0, -1, 1)
    volume = volume.permute(order).flip(np.flatnonzero(signs < 0).tolist()).contiguous()
    reordering = np.eye(3)[:, order]
    first_voxel = reordering @ ((signs < 0) * (np.array(volume.shape) - 1))
    return volume, Grid(tuple(volume.shape), grid.voxel_to_ras @ affine(reordering * signs, first_voxel))
