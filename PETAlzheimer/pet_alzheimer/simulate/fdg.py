"""FDG uptake: a real regional baseline, less the hypometabolism."""

from functools import cache

import numpy as np

from ..runtime.files import DATA_FOLDER
from ..space.regions import PARCELS
from .disease import by_parcel, regional_noise
from .uptake import Uptake

# Evenly bright grey matter gives a model that misses real AD, so the baseline comes from two real means.
BASELINES_FILE = DATA_FOLDER / "fdg_baselines.csv"
OTHER_TISSUES = ("cerebral white", "cerebellar white", "brainstem white")

# Low uptake here, from open or closed eyes, medication or a small stroke, must not be learned as a sign of AD.
_LARGEST_INCIDENTAL_LOSS = {
    "sensorimotor": 0.25,
    "cerebellum": 0.25,
    "putamen": 0.2,
    "thalamus": 0.2,
    "medial occipital": 0.12,
    "prefrontal": 0.1,
}


def draw_fdg_uptake(hypometabolism: np.ndarray, random: np.random.Generator) -> Uptake:
    first, second = _baselines()
    blend = random.uniform(-0.25, 1.25) + random.normal(0, 0.15, first.shape)
    baseline = first ** (1 - blend) * second**blend
    cerebral, cerebellar, brainstem = baseline[len(PARCELS) :]
    # Scanners differ most in the posterior fossa.
    hindbrain = by_parcel({"cerebellum": random.lognormal(0, 0.06), "brainstem": random.lognormal(0, 0.07)}, 1)
    grey = baseline[: len(PARCELS), None] * regional_noise(random, 0.04)
    white = by_parcel({"cerebellum": cerebellar, "brainstem": brainstem}, cerebral) * random.lognormal(0, 0.12)
    return Uptake(
        grey=grey * hindbrain,
        white=white * hindbrain,
        loss=hypometabolism + _incidental_loss(random),
        fluid=random.uniform(0.02, 0.15),
        soft_tissue=random.uniform(0.06, 0.22),
        bone=random.uniform(0.03, 0.1),
        marrow=random.uniform(0, 0.1),
        noise=random.uniform(0.02, 0.1),
    )


def _incidental_loss(random: np.random.Generator) -> np.ndarray:
    sides = [(1, 1), (1, 1), (1, 0), (0, 1)][random.integers(4)]
    region = str(random.choice(list(_LARGEST_INCIDENTAL_LOSS)))
    loss = random.uniform(0, _LARGEST_INCIDENTAL_LOSS[region]) * (random.random() < 0.2)
    return by_parcel({region: loss}) * sides


@cache
def _baselines() -> np.ndarray:
    return np.loadtxt(BASELINES_FILE, delimiter=",", skiprows=1, usecols=(1, 2), encoding="utf-8").T
