"""Whether an alignment can be trusted. How well it explains the scan is not enough: a wrong fit can score better."""

import numpy as np

from ..errors import Refusal
from .aligned import AlignedScan
from .alignment import Alignment, align
from .atlas import MNI_GRID
from .grid import transform
from .masks import atlas_mask, brain_tissue, deep_white_matter, scalp_layer, vault_layers
from .working_copy import WorkingCopy

LEAST_EXPLAINED = 0.5
LEAST_BRAIN_IN_VIEW = 0.9
LEAST_REFERENCE_IN_VIEW = 0.75
SCALE_RANGE = (0.68, 1.16)
MOST_OFF_IF_ALIGNED_MM = 8

# No head that lies the wrong way round has been seen to fit this well.
_SURELY_UPRIGHT = 0.78
_SURELY_A_BRAIN = 0.65
_WRONG_WAYS = {"front to back": [1], "upside down": [2], "upside down and front to back": [1, 2]}


def check_orientation(scan: WorkingCopy, alignment: Alignment) -> None:
    if alignment.explained >= _SURELY_UPRIGHT:
        return
    fits = {way: align(WorkingCopy(scan.volume.flip(axes), scan.grid)).explained for way, axes in _WRONG_WAYS.items()}
    way = max(fits, key=fits.__getitem__)
    if fits[way] > max(alignment.explained + 0.1, _SURELY_A_BRAIN):
        raise Refusal(f"By its header the head lies {way}, so left and right cannot be trusted. Correct the header.")


def check_already_aligned(found: Alignment, as_stored: np.ndarray) -> None:
    if (off_mm := mean_distance_mm(found.template_to_scan, as_stored)) > MOST_OFF_IF_ALIGNED_MM:
        raise Refusal(f"The scan was said to be in MNI space already, but lies {off_mm:.0f} mm from it.")


def mean_distance_mm(one: np.ndarray, other: np.ndarray) -> float:
    """How far apart two template-to-scan matrices put the brain's voxels."""
    points_mm = MNI_GRID.position_mm(brain_tissue().indices[::200])
    return float(np.linalg.norm(transform(one - other, points_mm), axis=1).mean())


def check_fit(scan: AlignedScan) -> None:
    alignment = scan.alignment
    if not alignment.explained >= LEAST_EXPLAINED:
        raise Refusal(
            f"No whole brain was found: the template explains {max(0, alignment.explained):.0%} of the image, "
            f"and a brain PET gives at least {LEAST_EXPLAINED:.0%}."
        )
    scales = np.linalg.svd(alignment.template_to_scan[:3, :3], compute_uv=False)
    if scales.min() < SCALE_RANGE[0] or scales.max() > SCALE_RANGE[1]:
        raise Refusal(
            f"What was found is {scales.min():.0%} to {scales.max():.0%} of the template's size, which no adult "
            "brain is. Check the voxel size."
        )
    _check_in_view(scan)
    if _takes_in_the_scalp(scan):
        raise Refusal("The alignment failed: the template's outline takes in the skull and scalp.")


def _check_in_view(scan: AlignedScan) -> None:
    for name, mask, least in [
        ("brain", brain_tissue(), LEAST_BRAIN_IN_VIEW),
        ("cerebellum", atlas_mask("whole_cerebellum"), LEAST_REFERENCE_IN_VIEW),
        ("pons", atlas_mask("pons"), LEAST_REFERENCE_IN_VIEW),
    ]:
        if (share := scan.share_in_view(mask)) < least:
            raise Refusal(f"Only {share:.0%} of the {name} is in view; at least {least:.0%} is needed.")


def _takes_in_the_scalp(scan: AlignedScan) -> bool:
    """Uptake levels off or rises again under the outline, as it does over a skull, and outside there is only air.

    A sharp scan's cortex can give the first sign alone; and with FDG, whose scalp is faint, the second too.
    """
    profile = np.array([scan.mean(layer) for layer in vault_layers()])
    inside, layer = profile[:2].mean(), scalp_layer()
    outside = (scan.uptake.take(layer.indices) * scan.in_view.take(layer.indices)).mean()
    is_white_bright = scan.mean(deep_white_matter()) > inside
    return bool(is_white_bright and np.diff(profile, 2).max() > 0.06 * inside and outside < 0.15 * inside)
