"""The FDG differential: which regional pattern makes a scan's deviation from the controls most likely.

Each pattern is a mixture, over its forms and severities, of Student distributions. Their spread is the real controls'
covariance, and more for the ways in which patients differ. No scale is assumed, so no region serves as a reference.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..domain.dementias import AD_FORMS, DLB_FORMS, DLB_LOSS, FTD_FORMS, FTD_LOSS, OCCIPITAL, Form
from ..space.regions import REGIONS, SIDED_REGIONS
from .fdg_groups import CINGULATE_ISLAND, REGIONAL, load_fdg_groups
from .fdg_reference import Deviation

NORMAL, OTHER = "normal", "other"
# Of people who are sent for a scan. These are assumptions.
PRIORS = {NORMAL: 0.42, "AD": 0.43, "DLB": 0.07, "FTD": 0.05, OTHER: 0.03}

# Over the disease's mean loss, with the share of patients at each.
_SEVERITIES = {0.6: 0.28, 1.0: 0.42, 1.5: 0.24, 2.3: 0.06}
_DEGREES_OF_FREEDOM = 12
# SDs over the loss: of all regions together, of the difference between the sides, and of each region.
_SEVERITY_SD, _ASYMMETRY_SD, _REGIONAL_SD = 0.2, 0.15, 0.2
# The share by which the covariance of a small group is drawn towards its diagonal.
_SHRINKAGE = 0.2

_MIDDLE_CEREBRAL = ("prefrontal", "sensorimotor", "inferior parietal", "superior temporal", "insula", "putamen")
# Losses that no dementia here explains.
_OTHER_TERRITORIES = {
    "occipital": OCCIPITAL,
    "medial occipital": ("medial occipital",),
    "lateral occipital": ("lateral occipital",),
    "sensorimotor": ("sensorimotor",),
    "cerebellar": ("cerebellum",),
    "striatal": ("caudate", "putamen"),
}
_OTHER_LOSSES = (0.2, 0.4, 0.9)
_SIDES = np.array([1, -1] * len(REGIONS))


@dataclass(frozen=True)
class Pattern:
    label: str
    scores: dict[str, float]  # posterior probabilities under `PRIORS`
    variant: str | None  # the likeliest form of the disease, or where the other loss lies
    cingulate_island_ratio: float  # posterior cingulate over precuneus and cuneus
    usual_cingulate_island_ratio: float
    cingulate_island_z: float
    z: dict[tuple[str, str], float]  # by region and side

    @property
    def is_look_alike(self) -> bool:
        """Whether it is a pattern that a model of NC, MCI and AD has no class for."""
        return self.label not in (NORMAL, "AD")


@dataclass(frozen=True, eq=False)
class _Component:
    label: str
    variant: str | None
    share: float  # of its pattern
    loss: np.ndarray  # in logarithms, in the order of `SIDED_REGIONS`


def pattern_of(deviation: Deviation) -> Pattern:
    components, log_weights, losses, whitening = _mixture()
    # A region that is out of view counts as average.
    logs = np.nan_to_num(deviation.logs[REGIONAL], nan=np.nanmedian(deviation.logs[REGIONAL]))
    distances = np.square(whitening @ (logs + losses)[..., None]).sum((1, 2))
    log_joint = log_weights - (_DEGREES_OF_FREEDOM + len(logs) - 1) / 2 * np.log1p(distances / _DEGREES_OF_FREEDOM)
    joint, labels = np.exp(log_joint - log_joint.max()), np.array([each.label for each in components])
    scores = {label: float(joint[labels == label].sum() / joint.sum()) for label in PRIORS}
    label = max(scores, key=scores.__getitem__)
    return Pattern(
        label,
        scores,
        components[int((joint * (labels == label)).argmax())].variant,
        math.exp(deviation.expected[CINGULATE_ISLAND] + deviation.logs[CINGULATE_ISLAND]),
        math.exp(deviation.expected[CINGULATE_ISLAND]),
        float(deviation.z[CINGULATE_ISLAND]),
        dict(zip(SIDED_REGIONS, deviation.z[REGIONAL].tolist(), strict=True)),
    )


@cache
def _mixture() -> tuple[list[_Component], np.ndarray, np.ndarray, np.ndarray]:
    """The components; and for each the logarithm of its weight and normaliser, its loss, and its whitening matrix."""
    groups = load_fdg_groups()
    ad_loss = (groups.controls.mean - groups.patients.mean)[REGIONAL].reshape(-1, 2).mean(1)
    ad_by_region = dict(zip(REGIONS, -np.expm1(ad_loss.min() - ad_loss), strict=True))
    components = [
        _Component(NORMAL, None, 1, np.zeros(len(SIDED_REGIONS))),
        *_of_disease("AD", ad_by_region, AD_FORMS),
        *_of_disease("DLB", DLB_LOSS, DLB_FORMS),
        *_of_disease("FTD", FTD_LOSS, FTD_FORMS),
        *_of_other_losses(),
    ]
    losses = np.array([each.loss for each in components])
    # An orthonormal basis of the differences between regions, in which the scan's scale drops out.
    contrasts = np.linalg.qr(np.eye(losses.shape[1]) - 1 / losses.shape[1]).Q[:, :-1]
    factors = np.linalg.cholesky(contrasts.T @ (_normal_covariance() + _patient_covariances(losses)) @ contrasts)
    log_weights = np.log([PRIORS[each.label] * each.share for each in components])
    log_weights -= np.log(factors.diagonal(0, 1, 2)).sum(1)
    return components, log_weights, losses, np.linalg.inv(factors) @ contrasts.T


def _of_disease(label: str, loss: Mapping[str, float], forms: tuple[Form, ...]) -> Iterator[_Component]:
    for form in forms:
        logs = np.array([-math.log1p(-loss.get(name, 0)) * form.gains.get(name, 1) for name, _ in SIDED_REGIONS])
        leanings = (form.asymmetry, -form.asymmetry) if form.asymmetry else (0,)
        for leaning in leanings:
            for severity, share in _SEVERITIES.items():
                weight = form.share * share / len(leanings)
                yield _Component(label, form.name, weight, severity * logs * (1 + leaning * _SIDES))


def _of_other_losses() -> Iterator[_Component]:
    places = [(name, regions, side) for name, regions in _OTHER_TERRITORIES.items() for side in (None, "left", "right")]
    places += [("hemispheric", _MIDDLE_CEREBRAL, side) for side in ("left", "right")]
    for name, regions, side in places:
        inside = np.array([region in regions and side in (None, each) for region, each in SIDED_REGIONS])
        for loss in _OTHER_LOSSES:
            variant = f"{side} {name}" if side else name
            yield _Component(OTHER, variant, 1 / len(places) / len(_OTHER_LOSSES), loss * inside)


def _normal_covariance() -> np.ndarray:
    groups = load_fdg_groups()
    controls, per_year = groups.controls, groups.controls.per_year[REGIONAL]
    shared = (1 - _SHRINKAGE) * controls.covariance + _SHRINKAGE * np.diag(controls.covariance.diagonal())
    shared += np.diag(groups.between_scanners_sd[REGIONAL][::2] ** 2) / 4
    # Those controls were warped to a symmetric template. Other scans keep more of their own asymmetry.
    asymmetry = np.diag(controls.asymmetry_sd**2 + 0.03**2) / 4
    # The age may be unknown.
    ageing = np.outer(per_year, per_year) * controls.age_sd**2
    sites = groups.other_sites[:, REGIONAL]
    return np.kron(shared, np.ones((2, 2))) + np.kron(asymmetry, [[1, -1], [-1, 1]]) + ageing + sites.T @ sites


def _patient_covariances(losses: np.ndarray) -> np.ndarray:
    """(components, regions, regions). A loss also spreads a little beyond its regions."""
    spread = np.hypot(losses, 0.3 * losses.max(1, keepdims=True))
    same_region = np.kron(np.eye(len(REGIONS)), [[1, 0.6], [0.6, 1]])
    together = _SEVERITY_SD**2 + _ASYMMETRY_SD**2 * np.outer(_SIDES, _SIDES)
    return together * losses[:, None] * losses[..., None] + (
        _REGIONAL_SD**2 * same_region * spread[:, None] * spread[..., None]
    )
