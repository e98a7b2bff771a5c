"""The FDG differential in words."""

import numpy as np

from ..domain.classes import leading_two
from ..domain.dementias import FRONTAL, OCCIPITAL, PARIETAL
from ..quantification.differential import NORMAL, OTHER, Pattern
from ..quantification.normals import NORMAL_LIMIT_SD

DIFFERENTIAL_NOTE = (
    "Posterior AD can mimic DLB, and frontal AD can mimic FTD. Only DLB's group mean, and no FTD scan, was available "
    "to check the differential."
)

_DISEASES = {
    "AD": "Alzheimer's disease (AD)",
    "DLB": "dementia with Lewy bodies (DLB)",
    "FTD": "frontotemporal dementia (FTD)",
}
# The areas that tell the dementias apart.
_AREAS = {
    "parietal": PARIETAL,
    "lateral temporal": ("lateral temporal",),
    "occipital": OCCIPITAL,
    "frontal": FRONTAL,
    "anteromedial temporal": ("temporal pole", "medial temporal"),
}
_MOST_REGIONS_NAMED = 4
_CLEAR_SCORE = 0.75
_AS_RUNNER_UP = {OTHER: "another pattern"}


def pattern_in_words(pattern: Pattern) -> str:
    """To follow "The regional pattern"."""
    first, second = leading_two(pattern.scores)
    doubt = f", though it could be {_AS_RUNNER_UP.get(second, second)}" * (pattern.scores[first] < _CLEAR_SCORE)
    if pattern.label == NORMAL:
        return f"is closest to normal{doubt}"
    if disease := _DISEASES.get(pattern.label):
        return f"suggests {disease}{doubt}"
    return f"shows {pattern.variant} hypometabolism, which fits none of AD, DLB and FTD{doubt}"


def findings_behind(pattern: Pattern) -> list[str]:
    low = sorted((z, f"{side} {region}") for (region, side), z in pattern.z.items() if z < -NORMAL_LIMIT_SD)
    named = [f"{name} (z {z:.1f})" for z, name in low[:_MOST_REGIONS_NAMED]]
    others = len(low) - len(named)
    findings = [
        f"Hypometabolism is deepest in {', '.join(named)}" + (f", and is also in {others} more." if others else ".")
        if low
        else "No region lies under its normal range."
    ]
    preserved = [
        area
        for area, regions in _AREAS.items()
        if np.all([z > -1 for (region, _), z in pattern.z.items() if region in regions])
    ]
    if low and preserved:
        findings.append(f"Uptake is preserved in {_listed(preserved)} cortex.")
    z = pattern.cingulate_island_z
    level = (
        "high, as in DLB" if z > NORMAL_LIMIT_SD else "low, as in AD" if z < -NORMAL_LIMIT_SD else "in the normal range"
    )
    findings.append(
        f"The cingulate island ratio is {pattern.cingulate_island_ratio:.2f}, which is {level} "
        f"(controls {pattern.usual_cingulate_island_ratio:.2f}, z {z:+.1f})."
    )
    return findings


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
