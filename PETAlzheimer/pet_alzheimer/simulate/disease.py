"""How far neurodegeneration has gone in one person, and where."""

import numpy as np

from ..space.regions import REGION_OF_PARCEL, REGIONS

# The share of each class with Alzheimer-type degeneration, and the mean and SD of their hypometabolism in the worst
# regions. Bailly 2015 (PMC4539420) measured precuneus and posterior cingulate 13% down in amnestic MCI and 19 to 21%
# down in AD. Shares and SDs are set so that the classes overlap about as in Liu, Cheng and Yan 2018.
_HYPOMETABOLISM = {"NC": (0.15, 0.04, 0.03), "MCI": (0.80, 0.125, 0.05), "AD": (0.96, 0.23, 0.07)}

_CORE = {"posterior cingulate": 1.1, "inferior parietal": 1.1, "precuneus": 1.0, "lateral temporal": 0.85}
_SPREAD = {
    "superior parietal": 0.65,
    "superior temporal": 0.55,
    "medial temporal": 0.4,
    "fusiform": 0.35,
    "prefrontal": 0.35,
    "temporal pole": 0.25,
    "lateral occipital": 0.2,
    "orbitofrontal": 0.15,
    "anterior cingulate": 0.15,
    "caudate": 0.15,
    "insula": 0.1,
    "thalamus": 0.1,
}


def by_parcel(by_region: dict[str, float], elsewhere: float = 0.0) -> np.ndarray:
    """(parcels, 1), ready to broadcast over left and right."""
    return np.array([[by_region.get(region, elsewhere)] for region in REGION_OF_PARCEL])


def regional_noise(random: np.random.Generator, sd: float) -> np.ndarray:
    """(parcels, 2): factors around 1, mostly shared within a region and between its sides."""
    shared = by_parcel(dict(zip(REGIONS, random.normal(0, 0.8 * sd, len(REGIONS)), strict=True)))
    return np.exp(shared + random.normal(0, 0.4 * sd, shared.shape) + random.normal(0, 0.45 * sd, (len(shared), 2)))


def draw_severity(diagnosis: str, random: np.random.Generator) -> float:
    """The share of uptake lost in the worst regions. Some patients have lost none, and some controls a little."""
    share, mean, sd = _HYPOMETABOLISM[diagnosis]
    return float(np.clip(random.normal(mean, sd), 0, 0.5) * (random.random() < share))


def draw_hypometabolism(severity: float, random: np.random.Generator) -> np.ndarray:
    """(parcels, 2): the share of uptake lost on the left and on the right."""
    asymmetry = np.clip(random.normal(0, 0.3), -0.9, 0.9)
    usual = by_parcel(_CORE) + by_parcel(_SPREAD) * random.uniform(0, 1.4)
    pattern = usual * regional_noise(random, 0.3) * [1 + asymmetry, 1 - asymmetry]
    return np.minimum(severity * pattern, 0.65)
