"""Spatial normalisation: affine registration to the MNI template from the PET alone.

The template is moved until the scan is best explained as a mix of tissue maps, so no PET template is needed and any
tracer fits.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch

from ..runtime.tensors import to_tensor
from ..space.atlas import BRAIN_CENTRE_MM, MNI_GRID
from ..space.grid import Grid, affine, rotation, transform
from ..space.masks import Mask, atlas_mask, deep_white_matter
from ..space.sampling import downsampled, sample
from .gauss_newton import Image, Level, fit, is_expected, model_for, with_gradient
from .starts import blobs, centre_of_uppermost_uptake, poses_at
from .working_copy import WorkingCopy

SCALE_RANGE = (0.68, 1.16)
# No head that lies the wrong way round, and no other organ of a brain's size, has been seen to fit this well.
_R_SQUARED_BEYOND_DOUBT = 0.78
_LARGER_THAN_A_HEAD_MM = 280
_RIVALS = 3
_CENTRED_TO_TEMPLATE = affine(np.eye(3), np.array(BRAIN_CENTRE_MM))
_HEAD_BOX = Grid.centred((2, 2, 2), np.array([220, 250, 230]), BRAIN_CENTRE_MM)


# The edge between a hot scalp and the air has variance to offer, so a free fit swells until it takes scalp for
# cortex. Until the brain is found, the size is held and brightness counts.
_SEARCH = Level(10, 12, margin_mm=12, stiffness=100, brightness_weight=0.1, by_lobe=False, steps=10)
_MIDDLE = Level(7, 8, margin_mm=10, stiffness=1, brightness_weight=0.1, by_lobe=True, steps=8)
# The last level goes by the white matter and hardly sees the scalp; or, where grey is brighter, by the cortex's edge.
_BY_INTERIOR = Level(4, 3, margin_mm=3.5, stiffness=0.01, brightness_weight=0, by_lobe=True, steps=15)
_BY_SURFACE = replace(_BY_INTERIOR, margin_mm=16, brightness_weight=0.1)
_SPARING_DEFECTS = tuple(replace(level, spares_defects=True) for level in (_SEARCH, _MIDDLE, _BY_INTERIOR))
_MOST_R_SQUARED_WITH_A_DEFECT = 0.75
_LEAST_DEFECT = 0.03


@dataclass(frozen=True, eq=False)
class Registration:
    template_to_scan: np.ndarray  # MNI RAS mm to the scan's RAS mm
    r_squared: float  # the share of the scan's variance in and around the brain that the tissue maps explain
    has_defect: bool = False  # a large part of one side has next to no uptake, and was left out

    @property
    def scales(self) -> np.ndarray:
        """The brain's width, length and height over the template's."""
        return np.linalg.norm(self.template_to_scan[:3, :3], axis=0)

    @property
    def stretches(self) -> np.ndarray:
        """As `scales`, along the directions in which they are most and least."""
        return np.linalg.svd(self.template_to_scan[:3, :3], compute_uv=False)

    @property
    def has_a_brains_size(self) -> bool:
        return bool(SCALE_RANGE[0] <= self.stretches.min() and self.stretches.max() <= SCALE_RANGE[1])

    @property
    def is_plausible(self) -> bool:
        return self.r_squared >= _R_SQUARED_BEYOND_DOUBT and self.has_a_brains_size


def register(scan: WorkingCopy, start: np.ndarray | None = None) -> Registration:
    """`start` is a `template_to_scan` to set out from, in place of the search for the head."""
    coarse, grid = downsampled(scan.volume, scan.grid, _SEARCH.blur_mm)
    image = with_gradient(coarse, grid)
    if start is not None:
        return _around_defect(scan, _refined(scan, _best_from(image, (start @ _CENTRED_TO_TEMPLATE)[None])[0]))
    found = _refined(scan, _best_from(image, poses_at(centre_of_uppermost_uptake(coarse, grid), grid))[0])
    if found.is_plausible or not is_larger_than_a_head(grid):
        return _around_defect(scan, found)
    # A liver or a bladder can outshine the brain, and raised arms stand above it.
    rivals = sorted(
        (_best_from(image, poses_at(each, grid)) for each in blobs(coarse, grid)), key=lambda each: -each[1]
    )
    for pose, _ in rivals[:_RIVALS]:
        found = max(found, _refined(scan, pose), key=lambda each: (each.has_a_brains_size, each.r_squared))
        if found.is_plausible:
            break
    return _around_defect(scan, found)


def is_larger_than_a_head(grid: Grid) -> bool:
    return bool(grid.spacing_mm[2] * grid.shape[2] > _LARGER_THAN_A_HEAD_MM)


def gain_if_flipped(scan: WorkingCopy, registration: Registration) -> float:
    """How much R squared rises in a rough fit with the template upside down, front to back, or both."""
    pose = registration.template_to_scan @ _CENTRED_TO_TEMPLATE
    volume, grid = downsampled(*_around_head(scan, registration.template_to_scan), _SEARCH.blur_mm)
    upright = np.concatenate([pose[None], poses_at(pose[:3, 3], grid)])
    turned = [upright[1:] @ affine(rotation(*half_turn)) for half_turn in 180 * np.eye(3)]
    _, r_squared = fit(with_gradient(volume, grid), np.concatenate([upright[:1], *turned]), _SEARCH)
    return float(r_squared[1:].max() - r_squared[0])


def _best_from(image: Image, starts: np.ndarray) -> tuple[np.ndarray, float]:
    poses, r_squared = fit(image, starts, _SEARCH)
    return poses[r_squared.argmax()], r_squared.max()


def _refined(scan: WorkingCopy, pose: np.ndarray) -> Registration:
    to_centred = np.linalg.inv(_CENTRED_TO_TEMPLATE)
    head = _around_head(scan, pose @ to_centred)
    best, _ = fit(with_gradient(*downsampled(*head, _MIDDLE.blur_mm)), pose[None], _MIDDLE)
    roughly = best[0] @ to_centred
    fine = with_gradient(*downsampled(*_around_head(scan, roughly), _BY_INTERIOR.blur_mm))
    if _is_grey_brighter_than_white(fine, roughly):
        best, _ = fit(fine, best, _BY_SURFACE)
        # Every scan's R squared is measured in the same way.
        _, r_squared = fit(fine, best, replace(_BY_INTERIOR, steps=1))
    else:
        best, r_squared = fit(fine, best, _BY_INTERIOR)
    return Registration(best[0] @ to_centred, float(r_squared[0]))


def _around_defect(scan: WorkingCopy, found: Registration) -> Registration:
    """A large infarct pulls the template away from its side. So one is looked for, and the fit made without it."""
    if found.r_squared > _MOST_R_SQUARED_WITH_A_DEFECT:
        return found
    pose = found.template_to_scan @ _CENTRED_TO_TEMPLATE
    head = _around_head(scan, found.template_to_scan)
    # The template has shied away from the defect, by up to a quarter of its width.
    poses = np.concatenate([poses_at(transform(pose, np.array([x_mm, 0, 0])), scan.grid) for x_mm in (-20, 0, 20)])
    for level in _SPARING_DEFECTS:
        image = with_gradient(*downsampled(*head, level.blur_mm))
        poses, r_squared = fit(image, poses, level)
        poses, r_squared = poses[[r_squared.argmax()]], r_squared[[r_squared.argmax()]]
    model = model_for(level, image)
    values = sample(
        image.channels[:1], model.points @ to_tensor((image.ras_to_unit @ poses)[0, :3].T, model.points.device)
    )
    spared_x_mm = model.points[~is_expected(values, model.maps)[0], 0]
    is_one_sided = len(spared_x_mm) > _LEAST_DEFECT * len(model.points) and abs(spared_x_mm.sign().mean()) > 0.7
    without = Registration(poses[0] @ np.linalg.inv(_CENTRED_TO_TEMPLATE), float(r_squared[0]), has_defect=True)
    return without if is_one_sided and without.has_a_brains_size and without.r_squared > found.r_squared else found


def _is_grey_brighter_than_white(image: Image, template_to_scan: np.ndarray) -> bool:
    def mean(mask: Mask) -> float:
        points = transform(image.ras_to_unit @ template_to_scan, MNI_GRID.position_mm(mask.indices[::50]))
        return float(sample(image.channels[:1], to_tensor(points, image.channels.device), "border").mean())

    return mean(deep_white_matter()) < mean(atlas_mask("cerebellar_grey")) * 1.1


def _around_head(scan: WorkingCopy, template_to_scan: np.ndarray) -> tuple[torch.Tensor, Grid]:
    """Spares the later levels a wide field of view. The whole scan, if the fit has strayed out of it."""
    box = scan.grid.box_around(_HEAD_BOX.moved(template_to_scan).corners_mm)
    head = scan.grid.cropped(box)
    return (scan.volume[box], head) if min(head.spacing_mm * head.shape) > 50 else (scan.volume, scan.grid)
