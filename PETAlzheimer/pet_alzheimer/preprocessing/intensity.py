"""Smoothing and intensity normalisation of a registered scan, as a `Preprocessing` prescribes them."""

import math
from functools import cache
from typing import Any

import numpy as np
import torch

from ..domain.preprocessing import Preprocessing
from ..runtime.errors import Refusal
from ..runtime.tensors import to_tensor
from ..space.atlas import MNI_GRID, load_atlas
from ..space.grid import Grid
from ..space.masks import roi_mask
from ..space.sampling import blur
from .registered_scan import RegisteredScan


def stored_preprocessing(stored: dict[str, Any]) -> Preprocessing:
    """Raises an error for settings that this release cannot carry out, rather than use others in their place."""
    for name in stored["scaled_by"]:
        roi_mask(name)
    settings: dict[str, Any] = stored | {"scaled_by": tuple(stored["scaled_by"])}
    return Preprocessing(**settings)


def reference_uptake(scan: RegisteredScan, *rois: str) -> float:
    """The mean of the ROIs' means, before any smoothing."""
    uptake = float(np.mean([scan.mean(roi_mask(name)) for name in rois]))
    if not uptake > 0:
        raise Refusal(f"There is no uptake in the reference region ({', '.join(rois)}).")
    return uptake


def normalised(
    scan: RegisteredScan, preprocessing: Preprocessing, input_fwhm_mm: float | None, grid: Grid, device: torch.device
) -> torch.Tensor:
    """Adds only the blur that brings the scan to the wanted resolution, measured in the patient's head."""
    own_mm = input_fwhm_mm or preprocessing.assumed_input_fwhm_mm
    added_mm = math.sqrt(max(0, preprocessing.fwhm_mm**2 - own_mm**2))
    smoothed = blur(to_tensor(scan.uptake, device), MNI_GRID, added_mm / scan.registration.scales, grid)
    return smoothed / reference_uptake(scan, *preprocessing.scaled_by)


def network_input(
    scan: RegisteredScan, preprocessing: Preprocessing, input_fwhm_mm: float | None, grid: Grid, device: torch.device
) -> torch.Tensor:
    """Normalised, and zero outside the brain."""
    return normalised(scan, preprocessing, input_fwhm_mm, grid, device) * brain_mask(grid, device)


@cache
def brain_mask(grid: Grid, device: torch.device) -> torch.Tensor:
    return blur(to_tensor(load_atlas().brain, device), MNI_GRID, 0, grid) > 0.5
