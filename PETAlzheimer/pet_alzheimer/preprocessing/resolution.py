"""A scan's effective resolution, told from the image: many are smoothed, and few say so."""

import dataclasses
import math
from functools import cache

import numpy as np

from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID, load_atlas
from ..space.grid import Grid
from ..space.sampling import blur
from .registered_scan import RegisteredScan

_TRIED_MM = (4.0, 8.0, 12.0, 16.0, 20.0)
_LATTICE = np.s_[::3, ::3, ::3]
_MARGIN_MM = 10


def effective_fwhm_mm(scan: RegisteredScan) -> float:
    """The blur under which the atlas's tissues fit the scan best, in the template's millimetres.

    It is more than the scanner's own, since no brain matches the atlas.
    """
    places, tissues = _blurred_tissues()
    values = scan.uptake.take(places).astype(float)
    values /= values.mean()
    residuals = np.log([values @ values - np.square(values @ maps).sum() for maps in tissues])
    best = int(np.clip(residuals.argmin(), 1, len(_TRIED_MM) - 2))
    curvature, slope, _ = np.polyfit(_TRIED_MM[best - 1 : best + 2], residuals[best - 1 : best + 2], 2)
    fwhm_mm = -slope / (2 * curvature) if curvature > 0 else _TRIED_MM[residuals.argmin()]
    return float(np.clip(fwhm_mm, _TRIED_MM[0], _TRIED_MM[-1]))


def smoothed_to(scan: RegisteredScan, fwhm_mm: float) -> RegisteredScan:
    """To that effective resolution. A scan that is smoother already stays as it is."""
    if not (added_mm := math.sqrt(max(0, fwhm_mm**2 - effective_fwhm_mm(scan) ** 2))):
        return scan
    return dataclasses.replace(scan, uptake=to_array(blur(to_tensor(scan.uptake), MNI_GRID, added_mm)))


@cache
def _blurred_tissues() -> tuple[np.ndarray, list[np.ndarray]]:
    """Places in and around the brain, and for each blur orthonormal columns that span the tissue maps there."""
    atlas = load_atlas()
    # Large ventricles would pass for blur.
    used = ((atlas.outside_brain_mm < _MARGIN_MM) & (atlas.outside_ventricles_mm > _MARGIN_MM))[_LATTICE]
    lattice = Grid(used.shape, MNI_GRID.voxel_to_ras @ np.diag([3, 3, 3, 1]))
    hindbrain = atlas.grey_of("cerebellum", "brainstem")
    maps = to_tensor(np.stack([atlas.grey, hindbrain, atlas.white, atlas.soft_tissue, atlas.head]))
    blurred = (to_array(blur(maps, MNI_GRID, fwhm_mm, lattice))[:, used].T.astype(float) for fwhm_mm in _TRIED_MM)
    places = np.arange(atlas.grey.size).reshape(MNI_GRID.shape)[_LATTICE][used]
    return places, [np.linalg.qr(np.column_stack([np.ones(len(each)), each])).Q for each in blurred]
