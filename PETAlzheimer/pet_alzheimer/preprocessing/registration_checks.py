"""Whether a registration can be trusted. Its R squared is not enough: a wrong fit can score better."""

import numpy as np

from ..domain.options import DEFAULT_MNI_SPACE, MNI_SPACES
from ..runtime.errors import Refusal
from ..space.atlas import MNI_GRID, template_to_mni
from ..space.grid import transform
from ..space.masks import atlas_mask, brain_tissue, deep_white_matter, scalp_layer, vault_layers
from .modality_check import has_anatomy
from .registered_scan import RegisteredScan, on_template
from .registration import Registration, gain_if_flipped, is_larger_than_a_head, register
from .working_copy import WorkingCopy

LEAST_R_SQUARED = 0.5
LEAST_BRAIN_IN_VIEW = 0.9
LEAST_REFERENCE_IN_VIEW = 0.75
MOST_OFF_IF_ALIGNED_MM = 5

# The two MNI spaces lie only 2.5 mm apart, and the fit to a smooth FDG scan errs by as much.
_CLEARLY_FARTHER = 1.4
_CLEARLY_WORSE_TURNED = -0.05
_R_SQUARED_OF_A_BRAIN = 0.65
_WRONG_WAYS = {"front to back": [1], "upside down": [2], "upside down and front to back": [1, 2]}


def check_orientation(scan: WorkingCopy, registration: Registration) -> None:
    if registration.is_plausible:
        return
    is_a_head = registration.has_a_brains_size and registration.r_squared >= LEAST_R_SQUARED
    is_a_head &= not is_larger_than_a_head(scan.grid)
    if is_a_head and gain_if_flipped(scan, registration) < _CLEARLY_WORSE_TURNED:
        return
    shares = {}
    for way, axes in _WRONG_WAYS.items():
        turned = WorkingCopy(scan.volume.flip(axes), scan.grid)
        fit = register(turned)
        is_a_brain = (
            fit.has_a_brains_size and fit.r_squared > _R_SQUARED_OF_A_BRAIN and has_anatomy(on_template(turned, fit))
        )
        shares[way] = fit.r_squared * is_a_brain
    way = max(shares, key=shares.__getitem__)
    if shares[way] > registration.r_squared * registration.has_a_brains_size + 0.08:
        raise Refusal(
            f"By its header the head lies {way}, so left and right cannot be trusted. Correct the header, "
            "or the axes if you stated them."
        )


def mni_space_shown(found: Registration, stated: str | None) -> str:
    """Of a scan that is said to be in MNI space already. Where the fit cannot tell, the stated one, or else SPM's."""
    off_mm = {space: mean_distance_mm(found.template_to_scan, template_to_mni(space)) for space in MNI_SPACES}
    nearest, expected = min(off_mm, key=off_mm.__getitem__), stated or DEFAULT_MNI_SPACE
    if off_mm[nearest] > MOST_OFF_IF_ALIGNED_MM:
        raise Refusal(f"The scan was said to be in MNI space already, but lies {off_mm[nearest]:.1f} mm from it.")
    if off_mm[expected] <= _CLEARLY_FARTHER * off_mm[nearest]:
        return expected
    if stated:
        raise Refusal(
            f"The scan was said to be in {MNI_SPACES[stated]}, but lies {off_mm[stated]:.1f} mm from that and "
            f"{off_mm[nearest]:.1f} mm from {MNI_SPACES[nearest]}. State the space {nearest}, or none."
        )
    return nearest


def mean_distance_mm(one: np.ndarray, other: np.ndarray) -> float:
    """How far apart two template-to-scan matrices put the brain's voxels."""
    points_mm = MNI_GRID.position_mm(brain_tissue().indices[::200])
    return float(np.linalg.norm(transform(one - other, points_mm), axis=1).mean())


def check_fit(scan: RegisteredScan) -> None:
    registration = scan.registration
    if not registration.r_squared >= LEAST_R_SQUARED:
        raise Refusal(
            f"No whole brain was found: the template explains {max(0, registration.r_squared):.0%} of the image, "
            f"and a brain PET gives at least {LEAST_R_SQUARED:.0%}."
        )
    if _takes_in_the_scalp(scan):
        raise Refusal("The registration failed: the template's outline takes in the skull and scalp.")
    if not has_anatomy(scan):
        raise Refusal("No whole brain was found: what has a brain's outline lacks its anatomy, as a phantom does.")
    if not registration.has_a_brains_size:
        scales = registration.stretches
        raise Refusal(
            f"What was found is {scales.min():.0%} to {scales.max():.0%} of the template's size, which no adult "
            "brain is. Check the voxel size."
        )
    _check_in_view(scan)


def _check_in_view(scan: RegisteredScan) -> None:
    for name, mask, least in [
        ("brain", brain_tissue(), LEAST_BRAIN_IN_VIEW),
        ("cerebellum", atlas_mask("whole_cerebellum"), LEAST_REFERENCE_IN_VIEW),
        ("pons", atlas_mask("pons"), LEAST_REFERENCE_IN_VIEW),
    ]:
        if (share := scan.share_in_view(mask)) < least:
            raise Refusal(f"Only {int(100 * share)}% of the {name} is in view; at least {least:.0%} is needed.")


def _takes_in_the_scalp(scan: RegisteredScan) -> bool:
    """Uptake levels off or rises again under the outline, as it does over a skull, and outside there is only air.

    A sharp scan's cortex can give the first sign alone; and with FDG, whose scalp is faint, the second too.
    """
    profile = np.array([scan.mean(layer) for layer in vault_layers()])
    inside, layer = profile[:2].mean(), scalp_layer()
    outside = (scan.uptake.take(layer.indices) * scan.in_view.take(layer.indices)).mean()
    is_white_bright = scan.mean(deep_white_matter()) > inside
    return bool(is_white_bright and np.diff(profile, 2).max() > 0.06 * inside and outside < 0.15 * inside)
