"""A scan on the atlas's grid, ready to be measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch.nn import functional

from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID
from ..space.masks import Mask, brain_tissue, grey_matter
from ..space.regions import SIDED_REGIONS
from ..space.sampling import blur, resample
from .field_of_view import Cut
from .registration import Registration
from .working_copy import WorkingCopy


@dataclass(frozen=True, eq=False)
class RegisteredScan:
    uptake: np.ndarray  # on `MNI_GRID`, not smoothed, in the scan's own units
    in_view: np.ndarray
    registration: Registration

    def mean(self, mask: Mask) -> float:
        """Over the part of the mask that the scanner saw; NaN if it saw none."""
        weights = mask.weights * self.in_view.take(mask.indices)
        seen = weights.sum(dtype=float)
        return float((weights * self.uptake.take(mask.indices)).sum(dtype=float) / seen) if seen else np.nan

    @cached_property
    def regional_means(self) -> np.ndarray:
        """Of grey matter, in the order of `SIDED_REGIONS`."""
        return np.array([self.mean(grey_matter(region, side=side)) for region, side in SIDED_REGIONS])

    def share_in_view(self, mask: Mask) -> float:
        return float(np.average(self.in_view.take(mask.indices), weights=mask.weights))


def on_template(scan: WorkingCopy, registration: Registration, cuts: Sequence[Cut] = ()) -> RegisteredScan:
    grid = MNI_GRID.moved(registration.template_to_scan)
    uptake = resample(scan.volume, scan.grid, grid) * scan.unit
    for cut in cuts:
        uptake.masked_fill_(to_tensor(cut.is_beyond(grid).view(np.uint8), uptake.device).bool(), 0)
    # Beyond the file's edge is zero too, and so is what a mask has blanked.
    whole = RegisteredScan(to_array(uptake), to_array(uptake != 0), registration)
    if whole.share_in_view(brain_tissue()) > 0.999:
        return whole
    in_view = _without_rim(uptake != 0)
    return RegisteredScan(to_array(_filled(uptake, in_view)), to_array(in_view), registration)


def _without_rim(in_view: torch.Tensor) -> torch.Tensor:
    """Interpolation has darkened the last voxel before the edge."""
    neighbours = functional.pad(in_view, (1,) * 6, value=True)
    for axis in range(3):
        before, here, after = (neighbours.narrow(axis, start, in_view.shape[axis]) for start in range(3))
        neighbours = before & here & after
    return neighbours


def _filled(uptake: torch.Tensor, in_view: torch.Tensor) -> torch.Tensor:
    """Carries the nearby uptake over what was not seen: left black, a cut-off vertex would look like disease."""
    nearby, weight = blur(torch.stack([uptake * in_view, in_view.to(uptake)]), MNI_GRID, 16)
    return torch.where(in_view, uptake, nearby / weight.clamp(min=1e-6))
