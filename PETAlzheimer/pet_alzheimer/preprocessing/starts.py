"""Where the search for a head sets out from. All follows the voxel axes, so moving the header changes nothing."""

import numpy as np
import torch
from torch.nn import functional

from ..runtime.tensors import to_array
from ..space.atlas import USUAL_SCALE
from ..space.grid import Grid, affine, rotation, transform
from ..space.sampling import band_passed

_BRAIN_HEIGHT_MM = 140
_PITCHES_DEG = (0, -25, 25)
_BLOB_MM = 70
_MOST_BLOBS = 10


def centre_of_uppermost_uptake(coarse: torch.Tensor, grid: Grid) -> np.ndarray:
    values = to_array(coarse)
    tissue = values[values >= values.mean()]
    bright = np.argwhere(values >= min(0.4 * np.percentile(tissue, 90), tissue.max()))
    top = np.percentile(bright[:, 2], 99.9)
    return transform(grid.voxel_to_ras, bright[bright[:, 2] > top - _BRAIN_HEIGHT_MM / grid.spacing_mm[2]].mean(0))


def blobs(coarse: torch.Tensor, grid: Grid) -> np.ndarray:
    """(blobs, 3): whatever is about as large as a brain and brighter than its surroundings, however faint it is."""
    sparse = grid.with_shape(tuple(np.ceil(4 * grid.spacing_mm * grid.shape / _BLOB_MM).astype(int).tolist()))
    contrast = band_passed(coarse.relu() ** 0.25, grid, _BLOB_MM, 2 * _BLOB_MM, sparse)
    peaks = np.flatnonzero(to_array(contrast == functional.max_pool3d(contrast[None], 5, 1, 2)[0]))
    return sparse.position_mm(peaks[np.argsort(-to_array(contrast).take(peaks))[:_MOST_BLOBS]])


def poses_at(centre_mm: np.ndarray, grid: Grid) -> np.ndarray:
    """(starts, 4, 4): of the centred template, upright and pitched."""
    left, _, right = np.linalg.svd(grid.voxel_to_ras[:3, :3] / grid.spacing_mm)
    return np.stack([affine(USUAL_SCALE * left @ right @ rotation(pitch), centre_mm) for pitch in _PITCHES_DEG])
