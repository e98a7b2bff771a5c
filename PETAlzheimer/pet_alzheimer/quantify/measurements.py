"""All that is measured in one scan."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import Refusal
from ..preparation import PreparedScan
from ..space.masks import Mask
from .centiloid import Burden, Equation, amyloid_burden
from .normals import Normals, ZScores, smoothed_suvr
from .projections import project
from .references import USUAL_REFERENCE
from .suvr import COMPOSITES, RegionalUptake, composite_mask, composite_suvr, reference_uptake, regional_uptake


@dataclass(frozen=True, eq=False)
class Measurements:
    suvr: float  # the tracer's composite over its usual reference, whatever `reference` is
    burden: Burden | None
    reference: str  # of the regions and projections
    regions: list[RegionalUptake]
    projections: np.ndarray
    z_scores: ZScores | None


def measure(
    scan: PreparedScan,
    reference: str | None,
    masks: Mapping[str, Mask],
    calibration: Equation | None,
    normals: Normals | None,
) -> Measurements:
    aligned, tracer = scan.aligned, scan.tracer
    if calibration and calibration.tracer != tracer.name:
        raise Refusal(f"The calibration is for {calibration.tracer}, and the scan is {tracer.name}.")
    reference = reference or (normals.card.reference if normals else USUAL_REFERENCE[tracer.kind])
    z_scores = normals.z_scores(scan) if normals else None
    scale = reference_uptake(aligned, reference)
    regions = [
        RegionalUptake(COMPOSITES[tracer.kind], None, aligned.mean(composite_mask(tracer.kind)) / scale),
        *regional_uptake(aligned, reference, z_scores.regions if z_scores else None),
        *(RegionalUptake(name, None, aligned.mean(mask) / scale) for name, mask in masks.items()),
    ]
    suvr = composite_suvr(aligned, tracer.kind)
    start_min = scan.acquisition.minutes_after_injection
    burden = amyloid_burden(suvr, tracer, start_min, calibration) if tracer.kind == "amyloid" else None
    return Measurements(suvr, burden, reference, regions, project(smoothed_suvr(scan, reference)), z_scores)
