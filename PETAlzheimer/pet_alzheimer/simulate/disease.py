"""A simulated person's age, how far Alzheimer-type degeneration has gone in them, and where."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..domain.dementias import AD_FORMS, Form
from ..space.regions import REGION_OF_PARCEL, REGIONS


@dataclass(frozen=True)
class _Course:
    """How one class is distributed."""

    age_years: tuple[float, float]  # mean and SD
    affected: float  # the share with any degeneration
    severity: tuple[float, float]  # theirs: the mean, and the shape of a gamma distribution


# A severity of 1 is the mean hypometabolism of the CDI cohort's patients with AD. In a large ADNI sample, MCI loses
# 3% and AD 14% of the meta-ROI's uptake (DCCCSlicer's documentation), so MCI's mean is a fifth of that.
_COURSES = {
    "NC": _Course((68, 10), 0.1, (0.15, 3)),
    "MCI": _Course((71, 9), 0.5, (0.44, 6)),
    "AD": _Course((73, 8), 0.98, (1.02, 7)),
}
_AGE_RANGE_YEARS = (45, 95)
_GREATEST_SEVERITY = 2.6


@dataclass(frozen=True)
class Disease:
    age_years: float
    severity: float
    form: Form

    def likelihood(self, diagnosis: str) -> float:
        """Of this severity in that class. Age is left out, so that no model is taught to take it for disease."""
        course = _COURSES[diagnosis]
        if not self.severity:
            return 1 - course.affected
        mean, shape = course.severity
        scaled = self.severity * shape / mean
        return course.affected * scaled**shape * math.exp(-scaled) / (self.severity * math.gamma(shape))


def draw_disease(diagnosis: str, random: np.random.Generator) -> Disease:
    course = _COURSES[diagnosis]
    mean, shape = course.severity
    severity = min(_GREATEST_SEVERITY, random.gamma(shape, mean / shape)) * (random.random() < course.affected)
    form = AD_FORMS[random.choice(len(AD_FORMS), p=[form.share for form in AD_FORMS])]
    return Disease(float(np.clip(random.normal(*course.age_years), *_AGE_RANGE_YEARS)), float(severity), form)


def draw_extent(disease: Disease, random: np.random.Generator) -> np.ndarray:
    """(parcels, 2): each place's degeneration, left and right, over the mean of patients with AD."""
    asymmetry = np.clip(random.choice([-1, 1]) * disease.form.asymmetry + random.normal(0, 0.16), -1, 1)
    gains = by_parcel(disease.form.gains, 1) / sum(form.share * by_parcel(form.gains, 1) for form in AD_FORMS)
    return disease.severity * gains * regional_noise(random, 0.25) * [1 + asymmetry, 1 - asymmetry]


def by_parcel(by_region: Mapping[str, float], elsewhere: float = 0.0) -> np.ndarray:
    """(parcels, 1), ready to broadcast over left and right."""
    return np.array([[by_region.get(region, elsewhere)] for region in REGION_OF_PARCEL])


def regional_noise(random: np.random.Generator, sd: float) -> np.ndarray:
    """(parcels, 2): factors around 1, mostly shared within a region and between its sides."""
    shared = by_parcel(dict(zip(REGIONS, random.normal(0, 0.8 * sd, len(REGIONS)), strict=True)))
    return np.exp(shared + random.normal(0, 0.4 * sd, shared.shape) + random.normal(0, 0.45 * sd, (len(shared), 2)))
