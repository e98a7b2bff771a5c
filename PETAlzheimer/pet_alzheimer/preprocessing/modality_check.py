"""Other images of a head fit the template too. These are the ways in which they differ from any PET."""

from functools import cache

import numpy as np

from ..runtime.errors import Refusal
from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID, load_atlas
from ..space.masks import atlas_mask, brain_tissue, deep_white_matter
from ..space.sampling import band_passed, blur
from .registered_scan import RegisteredScan

_FEWEST_VALUES = 16
# Simulated brains lie well above this, and nearly all phantoms and other organs well below.
_LEAST_ANATOMY = 0.12
_COARSE = MNI_GRID.with_shape((39, 46, 37))


def check_not_a_mask(voxels: np.ndarray) -> None:
    sampled = voxels[tuple(slice(None, None, max(1, count // 48)) for count in voxels.shape)]
    if (count := len(np.unique(sampled))) < _FEWEST_VALUES:
        raise Refusal(
            f"The image holds only {count} different values, as a mask or phantom does. It is not a PET scan."
        )


def check_not_ct_or_mri(scan: RegisteredScan) -> None:
    grey, white = scan.mean(atlas_mask("grey")), scan.mean(deep_white_matter())
    if np.percentile(scan.uptake[::3, ::3, ::3], 2) < -abs(scan.mean(brain_tissue())):
        raise Refusal("The air around the head is far below zero, as on a CT. This is not a PET scan.")
    if scan.mean(atlas_mask("ventricles")) > 1.05 * max(grey, white):
        raise Refusal("The ventricles are brighter than the brain, as on a T2 MRI. This is not a PET scan.")
    if white > grey and _has_sharp_cortex_and_flat_white_matter(scan, white):
        raise Refusal("The cortex is sharp and the white matter flat, as on a T1 MRI. This is not a PET scan.")


def has_anatomy(scan: RegisteredScan) -> bool:
    """A phantom or a liver can have a brain's outline. Inside, in one hemisphere at least, a brain has its pattern."""
    detail = _detail(scan.uptake, 5, 23)
    shares = []
    for inside, tissues in _interiors():
        outline, all_tissues = (
            np.linalg.lstsq(maps, detail[inside], rcond=None)[1].sum() for maps in (tissues[:, :2], tissues)
        )
        shares.append(1 - all_tissues / outline if outline else 0)
    return max(shares) >= _LEAST_ANATOMY


@cache
def _interiors() -> list[tuple[np.ndarray, np.ndarray]]:
    """For each side: where it is, and there a constant and the detail of the outline and of each tissue."""
    atlas = load_atlas()
    deep = to_array(blur(to_tensor(atlas.inside_brain_mm), MNI_GRID, 0, _COARSE)) > 10
    details = (_detail(each, 10, 25) for each in (atlas.brain, atlas.grey, atlas.white, atlas.ventricles))
    maps = np.stack([np.ones(_COARSE.shape), *details], -1)
    sides = (deep & (sign * _COARSE.positions_mm(0)[:, None, None] > 8) for sign in (-1, 1))
    return [(inside, maps[inside]) for inside in sides]


def _detail(values: np.ndarray, fine_mm: float, coarse_mm: float) -> np.ndarray:
    return to_array(band_passed(to_tensor(values), MNI_GRID, fine_mm, coarse_mm, _COARSE))


def _has_sharp_cortex_and_flat_white_matter(scan: RegisteredScan, white: float) -> bool:
    """An amyloid PET is either too blurred for this, or noisy in its white matter as well."""
    detail = np.abs(scan.uptake - to_array(blur(to_tensor(scan.uptake), MNI_GRID, 6)))

    grey = atlas_mask("grey")
    in_cortex = np.median(detail.take(grey.indices[grey.weights > 0.5][::5]))
    in_flattest_white = np.percentile(detail.take(deep_white_matter().indices), 25)
    # The template's T1 gives a ratio near 4, and the sharpest simulated PET under 2.9.
    return bool(in_cortex > 0.035 * white and in_cortex > 3.1 * in_flattest_white)
