"""Uptake ratios, measured before any smoothing."""

from dataclasses import dataclass

import numpy as np

from ..errors import Refusal
from ..space.aligned import AlignedScan
from ..space.masks import Mask, atlas_mask, grey_matter
from ..space.regions import AD_SIGNATURE, SIDED_REGIONS
from ..tracers import Kind
from .references import USUAL_REFERENCE

COMPOSITES: dict[Kind, str] = {
    "FDG": "parietotemporal cortex, precuneus and posterior cingulate",
    "amyloid": "Centiloid cortex",
}


@dataclass(frozen=True)
class RegionalUptake:
    region: str
    side: str | None  # None for a region that is not split
    suvr: float  # NaN if the region is out of view
    asymmetry_percent: float | None = None  # this side less the other, over their mean
    z: float | None = None


def reference_uptake(scan: AlignedScan, reference: str) -> float:
    uptake = scan.mean(atlas_mask(reference.replace("-", "_")))
    if not uptake > 0:
        raise Refusal(f"There is no uptake in the reference region ({reference}).")
    return uptake


def composite_mask(kind: Kind) -> Mask:
    return grey_matter(*AD_SIGNATURE) if kind == "FDG" else atlas_mask("centiloid_cortex")


def composite_suvr(scan: AlignedScan, kind: Kind) -> float:
    return scan.mean(composite_mask(kind)) / reference_uptake(scan, USUAL_REFERENCE[kind])


def sided_suvr(scan: AlignedScan, reference: str) -> np.ndarray:
    """In the order of `SIDED_REGIONS`."""
    return scan.regional_means / reference_uptake(scan, reference)


def regional_uptake(scan: AlignedScan, reference: str, z_scores: list[float] | None) -> list[RegionalUptake]:
    suvr = sided_suvr(scan, reference).tolist()
    return [
        RegionalUptake(
            region, side, suvr[place], _asymmetry(suvr[place], suvr[place ^ 1]), z_scores[place] if z_scores else None
        )
        for place, (region, side) in enumerate(SIDED_REGIONS)
    ]


def _asymmetry(own: float, other: float) -> float | None:
    return 200 * (own - other) / (own + other) if own + other > 0 else None
