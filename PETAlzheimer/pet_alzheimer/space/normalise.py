"""From an aligned scan to what a network sees: 8 mm resolution, a common scale, and the brain alone."""

import math
from functools import cache

import numpy as np
import torch

from ..errors import Refusal
from ..tensors import to_tensor
from ..tracers import Kind
from .aligned import AlignedScan
from .atlas import MNI_GRID, load_atlas
from .grid import Grid
from .masks import atlas_mask, grey_matter
from .regions import SPARED_IN_AD
from .sampling import blur

TARGET_FWHM_MM = 8.0
USUAL_INPUT_FWHM_MM = 6.0

# The pons varies between scanners by as much as the disease does, so FDG is not scaled by it here.
SCALED_BY: dict[Kind, str] = {"FDG": f"the mean of {', '.join(SPARED_IN_AD)}", "amyloid": "whole cerebellum"}


def normalised(
    scan: AlignedScan, kind: Kind, grid: Grid, input_fwhm_mm: float | None, device: torch.device
) -> torch.Tensor:
    masks = [grey_matter(region) for region in SPARED_IN_AD] if kind == "FDG" else [atlas_mask("whole_cerebellum")]
    reference = float(np.mean([scan.mean(mask) for mask in masks]))
    if not reference > 0:
        raise Refusal(f"There is no uptake in the reference region ({SCALED_BY[kind]}).")
    return smoothed(scan, grid, input_fwhm_mm, device) * brain_mask(grid, device) / reference


def smoothed(scan: AlignedScan, grid: Grid, input_fwhm_mm: float | None, device: torch.device) -> torch.Tensor:
    """Adds only the blur that brings the scan to 8 mm, measured in the patient's head."""
    added_mm = math.sqrt(max(0, TARGET_FWHM_MM**2 - (input_fwhm_mm or USUAL_INPUT_FWHM_MM) ** 2))
    return blur(to_tensor(scan.uptake, device), MNI_GRID, added_mm / scan.alignment.scales, grid)


@cache
def brain_mask(grid: Grid, device: torch.device) -> torch.Tensor:
    return blur(to_tensor(load_atlas().brain, device), MNI_GRID, 0, grid) > 0.5
