"""Amyloid uptake: non-specific binding in white matter, and plaques in the cortex of those who have them."""

from statistics import NormalDist

import numpy as np

from ..domain.classes import Scores
from .disease import Disease, by_parcel, regional_noise
from .uptake import Uptake

# The share that is amyloid positive, from Landau 2012 (PMC3786871; early and late MCI pooled), then the mean and SD
# of their burden in Centiloids.
_BURDEN = {"NC": (0.29, 50, 25), "MCI": (0.50, 75, 30), "AD": (0.77, 95, 28)}
_NEGATIVE_SD = 6

# White matter over cerebellar grey, and the rise in cortical grey for 100 Centiloids: set so that the
# measured SUVR of a cohort follows the tracer's published equation.
BINDING = {"florbetaben": (2.15, 1.55), "florbetapir": (2.25, 1.4), "flutemetamol": (2.4, 1.95)}

_PLAQUES = {
    "precuneus": 1.15,
    "posterior cingulate": 1.1,
    "anterior cingulate": 1.05,
    "prefrontal": 1.0,
    "orbitofrontal": 1.0,
    "inferior parietal": 0.95,
    "lateral temporal": 0.95,
    "superior temporal": 0.85,
    "putamen": 0.85,
    "superior parietal": 0.8,
    "insula": 0.75,
    "fusiform": 0.7,
    "caudate": 0.7,
    "lateral occipital": 0.6,
    "temporal pole": 0.6,
    "sensorimotor": 0.55,
    "medial occipital": 0.5,
    "thalamus": 0.3,
    "medial temporal": 0.25,
}


def draw_amyloid_uptake(tracer: str, diagnosis: str, _: Disease, random: np.random.Generator) -> tuple[Uptake, Scores]:
    """Also gives the likelihood of the drawn burden in each class."""
    share, mean, sd = _BURDEN[diagnosis]
    centiloids = random.normal(mean, sd) if random.random() < share else random.normal(0, _NEGATIVE_SD)
    centiloids = abs(centiloids)
    white, rise = BINDING[tracer]
    # Far below this, no real scan lies, and the quality checks would refuse it.
    white *= max(0.85, random.lognormal(0, 0.12))
    asymmetry = random.normal(0, 0.08)
    plaques = by_parcel(_PLAQUES) * regional_noise(random, 0.18) * [1 + asymmetry, 1 - asymmetry]
    # The atlas counts some myelin-rich tissue as grey.
    unspecific = by_parcel(
        {"cerebellum": 1.0, "brainstem": 0.85 * white, "thalamus": 0.65 * white, "putamen": 0.6 * white},
        random.normal(1.0, 0.06),
    )
    soft_tissue = random.uniform(0.3, 1.5)
    uptake = Uptake(
        grey=unspecific * regional_noise(random, 0.04) + rise * centiloids / 100 * plaques,
        white=white * regional_noise(random, 0.05) * by_parcel({"cerebellum": 1.1, "brainstem": 1.1}, 1),
        fluid=random.uniform(0.05, 0.4),
        soft_tissue=soft_tissue,
        bone=soft_tissue * random.uniform(0.2, 0.6),
        marrow=random.uniform(0, 1.2),
        noise=random.uniform(0.04, 0.16),
    )
    return uptake, {name: _density(centiloids, *_BURDEN[name]) for name in _BURDEN}


def _density(centiloids: float, share: float, mean: float, sd: float) -> float:
    negative, positive = NormalDist(0, _NEGATIVE_SD), NormalDist(mean, sd)
    return sum(share * positive.pdf(each) + (1 - share) * negative.pdf(each) for each in (centiloids, -centiloids))
