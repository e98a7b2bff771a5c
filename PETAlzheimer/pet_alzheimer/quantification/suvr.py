"""Standardised uptake value ratios (SUVR)."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..domain.preprocessing import Preprocessing
from ..preprocessing.intensity import normalised, reference_uptake
from ..preprocessing.preparation import PreparedScan
from ..preprocessing.registered_scan import RegisteredScan
from ..runtime.tensors import CPU, to_array
from ..space.atlas import MNI_GRID
from ..space.masks import roi_mask
from ..space.regions import SIDED_REGIONS


@dataclass(frozen=True)
class RegionalUptake:
    region: str
    side: str | None  # None for a region that is not split
    suvr: float  # NaN if the region is out of view
    asymmetry_percent: float | None = None  # this side less the other, over their mean
    z: float | None = None
    normal_range: tuple[float, float] | None = None  # the SUVRs at which z would be -2 and 2

    def scored(self, z: float, limits: np.ndarray) -> Self:
        """`limits` are the ends of the normal range, over the measured value."""
        low, high = (self.suvr * limits).tolist()
        return dataclasses.replace(self, z=z, normal_range=(low, high) if np.isfinite(z * low) else None)


def composite_suvr(scan: PreparedScan, preprocessing: Preprocessing) -> float:
    """Of the composite ROI of the scan's tracer family."""
    registered, mask = scan.registered, roi_mask(*scan.tracer.family.composite)
    if preprocessing.fwhm_mm:
        return dataclasses.replace(registered, uptake=suvr_image(scan, preprocessing)).mean(mask)
    return registered.mean(mask) / reference_uptake(registered, *preprocessing.scaled_by)


def suvr_image(scan: PreparedScan, preprocessing: Preprocessing) -> np.ndarray:
    """On `MNI_GRID`."""
    return to_array(normalised(scan.registered, preprocessing, scan.acquisition.fwhm_mm, MNI_GRID, CPU))


def regional_suvr(scan: RegisteredScan, *reference: str) -> np.ndarray:
    """In the order of `SIDED_REGIONS`, before any smoothing."""
    return scan.regional_means / reference_uptake(scan, *reference)


def regional_uptake(scan: RegisteredScan, reference: str) -> list[RegionalUptake]:
    suvr = regional_suvr(scan, reference).tolist()
    return [
        RegionalUptake(region, side, suvr[place], _asymmetry(suvr[place], suvr[place ^ 1]))
        for place, (region, side) in enumerate(SIDED_REGIONS)
    ]


def _asymmetry(own: float, other: float) -> float | None:
    return 200 * (own - other) / (own + other) if own + other > 0 else None
