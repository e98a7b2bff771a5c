"""Uptake ratios, measured before any smoothing."""

from dataclasses import dataclass

from ..space.aligned import AlignedScan
from ..space.masks import atlas_mask, grey_matter
from ..space.regions import AD_SIGNATURE, REGIONS, SIDES
from ..tracers import Kind

REFERENCES = {"pons": "pons", "whole-cerebellum": "whole_cerebellum", "cerebellar-grey": "cerebellar_grey"}
USUAL_REFERENCE: dict[Kind, str] = {"FDG": "pons", "amyloid": "whole-cerebellum"}
COMPOSITE: dict[Kind, str] = {
    "FDG": "parietotemporal cortex, precuneus and posterior cingulate",
    "amyloid": "Centiloid cortex",
}


@dataclass(frozen=True)
class RegionalSuvr:
    region: str
    left: float
    right: float


def composite_suvr(scan: AlignedScan, kind: Kind) -> float:
    composite = grey_matter(*AD_SIGNATURE) if kind == "FDG" else atlas_mask("centiloid_cortex")
    return scan.mean(composite) / scan.mean(atlas_mask(REFERENCES[USUAL_REFERENCE[kind]]))


def regional_suvr(scan: AlignedScan, reference: str) -> list[RegionalSuvr]:
    scale = scan.mean(atlas_mask(REFERENCES[reference]))
    return [
        RegionalSuvr(region, *(scan.mean(grey_matter(region, side=side)) / scale for side in SIDES))
        for region in REGIONS
    ]
