"""FDG uptake: real groups' regional means, their variation, ageing, and the hypometabolism of disease."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..quantification.fdg_groups import load_fdg_groups
from ..runtime.files import DATA_FOLDER
from ..space.regions import PARCELS, REGIONS
from .disease import Disease, by_parcel, draw_extent, regional_noise
from .uptake import Uptake

BASELINES_FILE = DATA_FOLDER / "fdg_baselines.csv"
FITTED_FILE = DATA_FOLDER / "fdg_fitted.csv"
VARIATION_FILE = DATA_FOLDER / "fdg_variation.json"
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
_VARIATION_GAIN = 0.65


@dataclass(frozen=True, eq=False)
class FittedUptake:
    """For each parcel, what makes simulated groups measure as the real ones do. All are logarithms."""

    baseline: np.ndarray  # at the real controls' mean age
    per_year: np.ndarray
    loss: np.ndarray  # at a severity of 1


@cache
def load_fitted_uptake() -> FittedUptake:
    return FittedUptake(*np.loadtxt(FITTED_FILE, delimiter=",", skiprows=1, usecols=(1, 2, 3), encoding="utf-8").T)


def draw_fdg_uptake(
    disease: Disease, random: np.random.Generator, fitted: FittedUptake | None = None, any_site: bool = True
) -> Uptake:
    """Without `any_site`, the uptake is that of the site whose groups the simulator was fitted to."""
    fitted, others = fitted or load_fitted_uptake(), np.log(_baselines())
    towards_others = random.uniform(-0.3, 0.9) * random.dirichlet([0.5, 0.5]) * any_site
    baseline = fitted.baseline + towards_others @ (others[:, : len(PARCELS)] - fitted.baseline)
    baseline += fitted.per_year * (disease.age_years - load_fdg_groups().controls.age_mean) + _draw_variation(random)
    cerebral, cerebellar, brainstem = np.exp(others.mean(0)[len(PARCELS) :])
    # Scanners differ most in the posterior fossa.
    cerebellum, pons = random.lognormal(0, np.array([0.05, 0.06]) * any_site)
    hindbrain = by_parcel({"cerebellum": cerebellum, "brainstem": pons}, 1)
    white = by_parcel({"cerebellum": cerebellar, "brainstem": brainstem}, cerebral) * random.lognormal(0, 0.12)
    return Uptake(
        grey=np.exp(baseline)[:, None] * regional_noise(random, 0.025) * hindbrain,
        white=white * hindbrain,
        loss=-np.expm1(-fitted.loss[:, None] * draw_extent(disease, random)) + _incidental_loss(random),
        fluid=random.uniform(0.02, 0.15),
        soft_tissue=random.uniform(0.02, 0.22),
        bone=random.uniform(0.01, 0.1),
        marrow=random.uniform(0, 0.1),
        noise=random.uniform(0.02, 0.1),
    )


def _draw_variation(random: np.random.Generator) -> np.ndarray:
    """For each parcel: one person's difference from the mean, with the correlations of two real groups."""
    parcels, covariance = _anatomical_variation()
    variation = np.zeros(len(PARCELS))
    for places, value in zip(parcels, _correlated(covariance, random), strict=True):
        variation[places] = value
    regional = dict(zip(REGIONS, _correlated(load_fdg_groups().controls.covariance, random), strict=True))
    return _VARIATION_GAIN * (variation + by_parcel(regional)[:, 0])


def _correlated(covariance: np.ndarray, random: np.random.Generator) -> np.ndarray:
    # Cholesky's factor is unique, so a seed gives the same person on every machine.
    return np.linalg.cholesky(covariance + 2e-5 * np.eye(len(covariance))) @ random.standard_normal(len(covariance))


@cache
def _anatomical_variation() -> tuple[list[list[int]], np.ndarray]:
    stored = json.loads(VARIATION_FILE.read_bytes())
    return [list(map(PARCELS.index, names)) for names in stored["parcels"]], np.array(stored["covariance"])


def _incidental_loss(random: np.random.Generator) -> np.ndarray:
    sides = [(1, 1), (1, 1), (1, 0), (0, 1)][random.integers(4)]
    region = str(random.choice(list(_LARGEST_INCIDENTAL_LOSS)))
    loss = random.uniform(0, _LARGEST_INCIDENTAL_LOSS[region]) * (random.random() < 0.2)
    return by_parcel({region: loss}) * sides


@cache
def _baselines() -> np.ndarray:
    return np.loadtxt(BASELINES_FILE, delimiter=",", skiprows=1, usecols=(1, 2), encoding="utf-8").T
