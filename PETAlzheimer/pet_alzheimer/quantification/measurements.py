"""All that is measured in one scan."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..domain.preprocessing import Preprocessing
from ..preprocessing.intensity import reference_uptake
from ..preprocessing.preparation import PreparedScan
from ..runtime.errors import Refusal
from ..space.masks import Mask, roi_mask
from .centiloid import PUBLISHED, Burden, Equation, amyloid_burden
from .differential import Pattern, pattern_of
from .fdg_reference import Deviation
from .normals import Normals, ZScores
from .projections import project
from .suvr import RegionalUptake, composite_suvr, regional_uptake, suvr_image


@dataclass(frozen=True, eq=False)
class Measurements:
    suvr: float  # the tracer's composite over its usual reference, whatever `reference` is
    burden: Burden | None
    reference: str  # of the regions and projections
    regions: list[RegionalUptake]
    projections: np.ndarray
    z_scores: ZScores | None
    pattern: Pattern | None


def measure(
    scan: PreparedScan,
    reference: str | None,
    masks: Mapping[str, Mask],
    calibration: Equation | None,
    normals: Normals | None,
) -> Measurements:
    registered, tracer = scan.registered, scan.tracer
    if calibration and calibration.tracer != tracer.name:
        raise Refusal(f"The calibration is for {calibration.tracer}, and the scan is {tracer.name}.")
    family = tracer.family
    reference = reference or (normals.card.reference if normals else family.reference)
    deviation = Deviation.of(scan) if family.has_differential else None
    z_scores = normals.z_scores(scan) if normals else deviation.z_scores() if deviation else None
    scale = reference_uptake(registered, reference)
    composite = RegionalUptake(family.composite_title, None, registered.mean(roi_mask(*family.composite)) / scale)
    sided = regional_uptake(registered, reference)
    if z_scores:
        composite = composite.scored(*z_scores.composite) if z_scores.composite else composite
        sided = list(map(RegionalUptake.scored, sided, z_scores.regions, z_scores.limits))
    own = [RegionalUptake(name, None, registered.mean(mask) / scale) for name, mask in masks.items()]
    burden = None
    if family.burden_scale == "Centiloid":
        equation = calibration or PUBLISHED[tracer.name]
        burden = amyloid_burden(composite_suvr(scan, equation.preprocessing), tracer, scan.acquisition, equation)
    projections = project(suvr_image(scan, Preprocessing(scaled_by=(reference,))))
    suvr, pattern = composite_suvr(scan, family.suvr_preprocessing), pattern_of(deviation) if deviation else None
    return Measurements(suvr, burden, reference, [composite, *sided, *own], projections, z_scores, pattern)
