"""Gauss-Newton on the twelve entries of a pose, with the mix of tissue maps solved anew at every step."""

from dataclasses import dataclass

import numpy as np
import torch

from ..domain.preprocessing import USUAL_INPUT_FWHM_MM
from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import USUAL_SCALE
from ..space.grid import Grid
from ..space.sampling import ras_to_unit, sample
from .tissue_model import TissueModel, tissue_model


@dataclass(frozen=True)
class Level:
    spacing_mm: float
    blur_mm: float
    margin_mm: float  # how far outside the brain the scan is scored
    stiffness: float  # the cost of straying from the usual size and shape
    brightness_weight: float  # how much of the squared mean is counted with the variance
    by_lobe: bool
    steps: int
    spares_defects: bool = False  # whether places that fall far short of their expected uptake are left out


@dataclass(frozen=True, eq=False)
class Image:
    channels: torch.Tensor  # (4, i, j, k): the value, then its gradient along the unit coordinates
    ras_to_unit: np.ndarray


def with_gradient(volume: torch.Tensor, grid: Grid) -> Image:
    slopes = torch.gradient(volume, spacing=[2 / count for count in grid.shape])
    return Image(torch.stack([volume, *reversed(slopes)]), ras_to_unit(grid))


def fit(image: Image, poses: np.ndarray, level: Level) -> tuple[np.ndarray, np.ndarray]:
    """Improves all the poses at once, and gives the R squared of each."""
    model = model_for(level, image)
    for _ in range(level.steps):
        hessian, gradient, r_squared = _linearised(image, model, poses, level)
        strain = (poses[:, :3, :3].transpose(0, 2, 1) @ poses[:, :3, :3] / USUAL_SCALE**2 - np.eye(3)) / 2
        gradient += level.stiffness * np.pad(strain, [(0, 0), (0, 0), (0, 1)]).reshape(-1, 12)
        hessian += level.stiffness * _SYMMETRIC_PART + 1e-9 * np.eye(12)
        change = -np.linalg.solve(hessian, gradient[..., None]).reshape(-1, 3, 4)
        movement_mm = np.linalg.norm(change * [40, 50, 40, 1], axis=(1, 2), keepdims=True)
        change *= np.minimum(1, level.spacing_mm / (movement_mm + 1e-9))
        poses = poses + poses[:, :, :3] @ change
        if movement_mm.max() < 0.01 * level.spacing_mm:
            break
    return poses, r_squared


def _linearised(
    image: Image, model: TissueModel, poses: np.ndarray, level: Level
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Gauss-Newton Hessian and gradient of 1 - R squared, over the 12 entries of a change of pose."""
    to_unit = to_tensor((image.ras_to_unit @ poses)[:, :3], model.points.device)
    unit_points = model.points @ to_unit.mT
    sampled = sample(image.channels, unit_points, "border").permute(1, 2, 0)
    jacobian = ((sampled[..., 1:] @ to_unit[..., :3])[..., None] * model.points[:, None]).flatten(2)
    in_view = unit_points.abs().amax(-1, keepdim=True) < 1
    if level.spares_defects:
        in_view &= is_expected(sampled[..., 0], model.maps)[..., None]
    columns = torch.cat([model.maps.expand(len(poses), -1, -1), sampled[..., :1], jacobian], -1) * in_view
    products = to_array(columns.mT @ columns).astype(float)

    count = model.maps.shape[1]
    residual, centred = (_without_first(products, first)[:, -13:, -13:] for first in (count, 1))
    centred += level.brightness_weight * (products[:, -13:, -13:] - centred)
    variance = centred[:, :1, :1] + 1e-12
    unexplained = (residual[:, :1, :1] + 1e-12) / variance
    gradient = (residual - unexplained * centred)[:, :1, 1:] / variance
    return residual[:, 1:, 1:] / variance, gradient[:, 0], 1 - unexplained.ravel()


def model_for(level: Level, image: Image) -> TissueModel:
    fwhm_mm = float(np.hypot(USUAL_INPUT_FWHM_MM, level.blur_mm))
    return tissue_model(level.spacing_mm, fwhm_mm, level.margin_mm, level.by_lobe, image.channels.device)


def is_expected(values: torch.Tensor, maps: torch.Tensor) -> torch.Tensor:
    """Of (poses, points). What falls far short is filled with the expectation, so that it stops dragging that down."""
    filled, kept = values, torch.ones_like(values, dtype=torch.bool)
    for _ in range(6):
        expected = filled @ maps @ maps.T
        kept = (values > 0.65 * expected) | (expected < 0.7 * expected.mean(-1, keepdim=True))
        filled = torch.where(kept, values, expected)
    return kept


def _without_first(products: np.ndarray, count: int) -> np.ndarray:
    """The inner products of the later columns, once the first `count` are regressed out of them."""
    first, mixed = products[:, :count, :count], products[:, :count, count:]
    return products[:, count:, count:] - mixed.transpose(0, 2, 1) @ np.linalg.solve(first + 1e-7 * np.eye(count), mixed)


def _symmetric_part() -> np.ndarray:
    """12 x 12: keeps the stretch and shear of a change of pose, and drops its turn and shift."""
    linear = np.eye(12).reshape(12, 3, 4)[..., :3]
    return np.pad((linear + linear.transpose(0, 2, 1)) / 2, [(0, 0), (0, 0), (0, 1)]).reshape(12, 12)


_SYMMETRIC_PART = _symmetric_part()
