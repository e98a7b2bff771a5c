"""Surface projections: the grey matter under each point of the brain's outer and inner faces."""

from functools import cache

import numpy as np

from ..space.atlas import MNI_GRID, load_atlas
from ..space.masks import Mask

FACES = ("right lateral", "left lateral", "right medial", "left medial")
DEPTH_MM = 14
_PIXELS = MNI_GRID.shape[1] * MNI_GRID.shape[2]


def project(volume: np.ndarray) -> np.ndarray:
    """(faces, y, z) from a volume on `MNI_GRID`; NaN where a face has no brain.

    A mean weighted by grey matter: the usual maximum would show white matter on an amyloid scan.
    """
    faces = np.full((len(FACES), _PIXELS), np.nan, np.float32)
    for face, rays in zip(faces, _rays(), strict=True):
        pixels = rays.indices % _PIXELS
        weight = np.bincount(pixels, rays.weights, _PIXELS)
        np.divide(
            np.bincount(pixels, rays.weights * volume.take(rays.indices), _PIXELS), weight, face, where=weight > 0
        )
    return faces.reshape(len(FACES), *MNI_GRID.shape[1:])


@cache
def _rays() -> list[Mask]:
    atlas = load_atlas()
    middle = MNI_GRID.shape[0] // 2
    outwards = {"right": np.s_[middle + 1 :], "left": np.s_[middle - 1 :: -1]}
    masks = []
    for side, face in map(str.split, FACES):
        weights = np.zeros_like(atlas.grey)
        inwards = np.s_[:: -1 if face == "lateral" else 1]
        brain, grey, rays = (each[outwards[side]][inwards] for each in (atlas.brain, atlas.grey, weights))
        inside = brain > 0.5
        rays[:] = inside * (inside.cumsum(0, np.uint8) <= DEPTH_MM / MNI_GRID.spacing_mm[0]) * (grey + 0.02)
        masks.append(Mask.of(weights))
    return masks
