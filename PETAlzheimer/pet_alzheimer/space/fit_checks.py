"""Whether an alignment can be trusted. How well it explains the scan is not enough: a wrong fit can score better."""

import numpy as np

from ..errors import Refusal
from .aligned import AlignedScan, on_template
from .alignment import Alignment, align, gain_if_turned_over, is_larger_than_a_head
from .atlas import MNI_GRID
from .grid import transform
from .masks import atlas_mask, brain_tissue, deep_white_matter, scalp_layer, vault_layers
from .modality_check import has_anatomy
from .working_copy import WorkingCopy

LEAST_EXPLAINED = 0.5
LEAST_BRAIN_IN_VIEW = 0.9
LEAST_REFERENCE_IN_VIEW = 0.75
MOST_OFF_IF_ALIGNED_MM = 8

_CLEARLY_WORSE_TURNED = -0.05
_SURELY_A_BRAIN = 0.65
_WRONG_WAYS = {"front to back": [1], "upside down": [2], "upside down and front to back": [1, 2]}


def check_orientation(scan: WorkingCopy, alignment: Alignment) -> None:
    if alignment.is_likely:
        return
    is_a_head = alignment.has_a_brains_size and alignment.explained >= LEAST_EXPLAINED
    is_a_head &= not is_larger_than_a_head(scan.grid)
    if is_a_head and gain_if_turned_over(scan, alignment) < _CLEARLY_WORSE_TURNED:
        return
    shares = {}
    for way, axes in _WRONG_WAYS.items():
        turned = WorkingCopy(scan.volume.flip(axes), scan.grid)
        fit = align(turned)
        is_a_brain = fit.has_a_brains_size and fit.explained > _SURELY_A_BRAIN and has_anatomy(on_template(turned, fit))
        shares[way] = fit.explained * is_a_brain
    way = max(shares, key=shares.__getitem__)
    if shares[way] > alignment.explained * alignment.has_a_brains_size + 0.08:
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
    if _takes_in_the_scalp(scan):
        raise Refusal("The alignment failed: the template's outline takes in the skull and scalp.")
    if not has_anatomy(scan):
        raise Refusal("No whole brain was found: what has a brain's outline lacks its anatomy, as a phantom does.")
    if not alignment.has_a_brains_size:
        scales = alignment.stretches
        raise Refusal(
            f"What was found is {scales.min():.0%} to {scales.max():.0%} of the template's size, which no adult "
            "brain is. Check the voxel size."
        )
    _check_in_view(scan)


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
