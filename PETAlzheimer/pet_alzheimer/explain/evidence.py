"""A heatmap summed over the named regions."""

from dataclasses import dataclass

import numpy as np

from ..space.atlas import MNI_GRID, load_atlas
from ..space.masks import atlas_mask
from ..space.regions import SIDED_REGIONS


@dataclass(frozen=True)
class RegionalEvidence:
    region: str
    side: str
    # Shares of the heatmap's mass above its threshold, positive and negative together.
    towards: float
    against: float
    peak_mni_mm: tuple[float, ...]  # of whichever is the larger


def regional_evidence(heatmap: np.ndarray, threshold: float = 0) -> list[RegionalEvidence]:
    """Strongest evidence towards the class first. Every voxel of the brain counts for its nearest region."""
    brain = atlas_mask("brain").indices
    heat, regions = heatmap.take(brain), load_atlas().regions.take(brain)
    shown = heat * (np.abs(heat) >= threshold)
    mass = float(np.abs(shown).sum()) or 1.0
    evidence = []
    for place, (region, side) in enumerate(SIDED_REGIONS):
        voxels = np.flatnonzero(regions == place)
        towards, against = float(shown[voxels].clip(0).sum()), -float(shown[voxels].clip(max=0).sum())
        peak = brain[voxels[np.argmax(heat[voxels] * (towards - against or heat[voxels].sum()))]]
        peak_mm = MNI_GRID.position_mm(peak)
        evidence.append(RegionalEvidence(region, side, towards / mass, abs(against) / mass, tuple(peak_mm.tolist())))
    return sorted(evidence, key=lambda each: -each.towards)
