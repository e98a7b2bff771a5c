"""Other images of a head fit the template too. These are the ways in which they differ from any PET."""

import numpy as np

from ..errors import Refusal
from ..tensors import to_array, to_tensor
from .aligned import AlignedScan
from .atlas import MNI_GRID
from .masks import atlas_mask, brain_tissue, deep_white_matter
from .sampling import blur

_FEWEST_VALUES = 16


def check_not_a_mask(voxels: np.ndarray) -> None:
    sampled = voxels[tuple(slice(None, None, max(1, count // 48)) for count in voxels.shape)]
    if (count := len(np.unique(sampled))) < _FEWEST_VALUES:
        raise Refusal(
            f"The image holds only {count} different values, as a mask or phantom does. It is not a PET scan."
        )


def check_not_ct_or_mri(scan: AlignedScan) -> None:
    grey, white = scan.mean(atlas_mask("grey")), scan.mean(deep_white_matter())
    if np.percentile(scan.uptake[::3, ::3, ::3], 2) < -abs(scan.mean(brain_tissue())):
        raise Refusal("The air around the head is far below zero, as on a CT. This is not a PET scan.")
    if scan.mean(atlas_mask("ventricles")) > 1.05 * max(grey, white):
        raise Refusal("The ventricles are brighter than the brain, as on a T2 MRI. This is not a PET scan.")
    if white > grey and _has_sharp_cortex_and_flat_white_matter(scan, white):
        raise Refusal("The cortex is sharp and the white matter flat, as on a T1 MRI. This is not a PET scan.")


def _has_sharp_cortex_and_flat_white_matter(scan: AlignedScan, white: float) -> bool:
    """An amyloid PET is either too blurred for this, or noisy in its white matter as well."""
    detail = np.abs(scan.uptake - to_array(blur(to_tensor(scan.uptake), MNI_GRID, 6)))

    grey = atlas_mask("grey")
    in_cortex = np.median(detail.take(grey.indices[grey.weights > 0.5][::5]))
    in_flattest_white = np.percentile(detail.take(deep_white_matter().indices), 25)
    # The template's T1 gives a ratio near 4, and the sharpest simulated PET under 2.9.
    return bool(in_cortex > 0.035 * white and in_cortex > 3.1 * in_flattest_white)
