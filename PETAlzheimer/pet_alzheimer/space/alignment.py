"""Affine alignment to MNI from the PET alone.

Gauss-Newton moves the template until the scan is best explained as a mix of tissue maps. The mix is solved anew at
every step, so no PET template is needed and any tracer fits.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch

from ..tensors import to_array, to_tensor
from .atlas import BRAIN_CENTRE_MM, MNI_GRID, USUAL_SCALE
from .grid import Grid, affine, rotation, transform
from .masks import Mask, atlas_mask, deep_white_matter
from .sampling import blur, ras_to_unit, sample
from .tissue_model import TissueModel, tissue_model
from .working_copy import WorkingCopy

_SCANNER_FWHM_MM = 6.0
_BRAIN_HEIGHT_MM = 140
_START_PITCHES_DEG = (0, -25, 25)
_HEAD_BOX = Grid.centred((2, 2, 2), np.array([220, 250, 230]), BRAIN_CENTRE_MM)


@dataclass(frozen=True)
class _Level:
    spacing_mm: float
    blur_mm: float
    margin_mm: float  # how far outside the brain the scan is scored
    stiffness: float  # the cost of straying from the usual size and shape
    brightness_weight: float  # how much of the squared mean is counted with the variance
    by_lobe: bool
    steps: int


# The edge between a hot scalp and the air has variance to offer, so a free fit swells until it takes scalp for
# cortex. Until the brain is found, the size is held and brightness counts.
_SEARCH = _Level(10, 12, margin_mm=12, stiffness=100, brightness_weight=0.1, by_lobe=False, steps=10)
_MIDDLE = _Level(7, 8, margin_mm=10, stiffness=1, brightness_weight=0.1, by_lobe=True, steps=8)
# The last level goes by the white matter and hardly sees the scalp; or, where grey is brighter, by the cortex's edge.
_BY_INTERIOR = _Level(4, 3, margin_mm=3.5, stiffness=0.01, brightness_weight=0, by_lobe=True, steps=15)
_BY_SURFACE = replace(_BY_INTERIOR, margin_mm=16, brightness_weight=0.1)


@dataclass(frozen=True, eq=False)
class Alignment:
    template_to_scan: np.ndarray  # MNI RAS mm to the scan's RAS mm
    explained: float  # the share of the scan's variance in and around the brain that the tissue maps explain

    @property
    def scales(self) -> np.ndarray:
        """The brain's width, length and height over the template's."""
        return np.linalg.norm(self.template_to_scan[:3, :3], axis=0)


@dataclass(frozen=True, eq=False)
class _Image:
    channels: torch.Tensor  # (4, i, j, k): the value, then its gradient along the unit coordinates
    ras_to_unit: np.ndarray


def align(scan: WorkingCopy, start: np.ndarray | None = None) -> Alignment:
    """`start` is a `template_to_scan` to set out from, in place of the search for the head."""
    centred_to_template = affine(np.eye(3), np.array(BRAIN_CENTRE_MM))
    coarse, grid = _thinned(scan.volume, scan.grid, _SEARCH)
    starts = _starts(to_array(coarse), grid) if start is None else (start @ centred_to_template)[None]
    poses, explained = _fit(_with_gradient(coarse, grid), starts, _SEARCH)
    best = poses[explained.argmax()][None]
    best, _ = _fit(_with_gradient(*_thinned(scan.volume, scan.grid, _MIDDLE)), best, _MIDDLE)
    roughly = best[0] @ np.linalg.inv(centred_to_template)
    fine = _with_gradient(*_thinned(*_around_head(scan, roughly), _BY_INTERIOR))
    if _is_grey_brighter_than_white(fine, roughly):
        best, _ = _fit(fine, best, _BY_SURFACE)
        # Every scan's share is measured in the same way.
        _, explained = _fit(fine, best, replace(_BY_INTERIOR, steps=1))
    else:
        best, explained = _fit(fine, best, _BY_INTERIOR)
    return Alignment(best[0] @ np.linalg.inv(centred_to_template), float(explained[0]))


def _is_grey_brighter_than_white(image: _Image, template_to_scan: np.ndarray) -> bool:
    def mean(mask: Mask) -> float:
        points = transform(image.ras_to_unit @ template_to_scan, MNI_GRID.position_mm(mask.indices[::50]))
        return float(sample(image.channels[:1], to_tensor(points, image.channels.device), "border").mean())

    return mean(deep_white_matter()) < mean(atlas_mask("cerebellar_grey")) * 1.1


def _around_head(scan: WorkingCopy, template_to_scan: np.ndarray) -> tuple[torch.Tensor, Grid]:
    """Spares the last level a wide field of view. The whole scan, if the fit has strayed out of it."""
    box = scan.grid.box_around(_HEAD_BOX.moved(template_to_scan).corners_mm)
    head = scan.grid.cropped(box)
    return (scan.volume[box], head) if min(head.spacing_mm * head.shape) > 50 else (scan.volume, scan.grid)


def _thinned(volume: torch.Tensor, grid: Grid, level: _Level) -> tuple[torch.Tensor, Grid]:
    step_mm = np.maximum(grid.spacing_mm, level.blur_mm / 2)
    target = grid.with_shape(tuple(np.round(grid.spacing_mm * grid.shape / step_mm).astype(int).tolist()))
    return blur(volume, grid, level.blur_mm, target), target


def _with_gradient(volume: torch.Tensor, grid: Grid) -> _Image:
    slopes = torch.gradient(volume, spacing=[2 / count for count in grid.shape])
    return _Image(torch.stack([volume, *reversed(slopes)]), ras_to_unit(grid))


def _starts(coarse: np.ndarray, grid: Grid) -> np.ndarray:
    """(starts, 4, 4): poses of the centred template on the top of whatever is bright.

    They follow the voxel axes, so turning or shifting the header changes nothing.
    """
    tissue = coarse[coarse > coarse.mean()]
    bright = np.argwhere(coarse > 0.4 * np.percentile(tissue, 90))
    top = np.percentile(bright[:, 2], 99.9)
    head = bright[bright[:, 2] > top - _BRAIN_HEIGHT_MM / grid.spacing_mm[2]]
    centre_mm = transform(grid.voxel_to_ras, head.mean(0))
    left, _, right = np.linalg.svd(grid.voxel_to_ras[:3, :3] / grid.spacing_mm)
    return np.stack([affine(USUAL_SCALE * left @ right @ rotation(pitch), centre_mm) for pitch in _START_PITCHES_DEG])


def _fit(image: _Image, poses: np.ndarray, level: _Level) -> tuple[np.ndarray, np.ndarray]:
    """Improves all the poses at once, and says how much of the scan each explains."""
    fwhm_mm = float(np.hypot(_SCANNER_FWHM_MM, level.blur_mm))
    model = tissue_model(level.spacing_mm, fwhm_mm, level.margin_mm, level.by_lobe, image.channels.device)
    for _ in range(level.steps):
        hessian, gradient, explained = _linearised(image, model, poses, level.brightness_weight)
        strain = (poses[:, :3, :3].transpose(0, 2, 1) @ poses[:, :3, :3] / USUAL_SCALE**2 - np.eye(3)) / 2
        gradient += level.stiffness * np.pad(strain, [(0, 0), (0, 0), (0, 1)]).reshape(-1, 12)
        hessian += level.stiffness * _SYMMETRIC_PART + 1e-9 * np.eye(12)
        change = -np.linalg.solve(hessian, gradient[..., None]).reshape(-1, 3, 4)
        movement_mm = np.linalg.norm(change * [40, 50, 40, 1], axis=(1, 2), keepdims=True)
        change *= np.minimum(1, level.spacing_mm / (movement_mm + 1e-9))
        poses = poses + poses[:, :, :3] @ change
        if movement_mm.max() < 0.01 * level.spacing_mm:
            break
    return poses, explained


def _linearised(
    image: _Image, model: TissueModel, poses: np.ndarray, brightness_weight: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Gauss-Newton Hessian and gradient of the unexplained share, over the 12 entries of a change of pose."""
    to_unit = to_tensor((image.ras_to_unit @ poses)[:, :3], model.points.device)
    unit_points = model.points @ to_unit.mT
    sampled = sample(image.channels, unit_points, "border").permute(1, 2, 0)
    jacobian = ((sampled[..., 1:] @ to_unit[..., :3])[..., None] * model.points[:, None]).flatten(2)
    in_view = unit_points.abs().amax(-1, keepdim=True) < 1
    columns = torch.cat([model.maps.expand(len(poses), -1, -1), sampled[..., :1], jacobian], -1) * in_view
    products = to_array(columns.mT @ columns).astype(float)

    count = model.maps.shape[1]
    residual, centred = (_without_first(products, first)[:, -13:, -13:] for first in (count, 1))
    centred += brightness_weight * (products[:, -13:, -13:] - centred)
    variance = centred[:, :1, :1] + 1e-12
    unexplained = (residual[:, :1, :1] + 1e-12) / variance
    gradient = (residual - unexplained * centred)[:, :1, 1:] / variance
    return residual[:, 1:, 1:] / variance, gradient[:, 0], 1 - unexplained.ravel()


def _without_first(products: np.ndarray, count: int) -> np.ndarray:
    """The inner products of the later columns, once the first `count` are regressed out of them."""
    first, mixed = products[:, :count, :count], products[:, :count, count:]
    return products[:, count:, count:] - mixed.transpose(0, 2, 1) @ np.linalg.solve(first + 1e-7 * np.eye(count), mixed)


def _symmetric_part() -> np.ndarray:
    """12 x 12: keeps the stretch and shear of a change of pose, and drops its turn and shift."""
    linear = np.eye(12).reshape(12, 3, 4)[..., :3]
    return np.pad((linear + linear.transpose(0, 2, 1)) / 2, [(0, 0), (0, 0), (0, 1)]).reshape(12, 12)


_SYMMETRIC_PART = _symmetric_part()
