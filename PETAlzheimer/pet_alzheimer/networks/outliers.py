"""Outlier (out-of-distribution) detection: whether a scan is like those that a model learned from.

A model of three classes answers with one of them even for a stroke or a frontal dementia. So uptake is compared with
what the training scans lead one to expect: of each lobe that AD spares, given the others, and of each single region.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..domain.families import AD_SIGNATURE
from ..space.regions import SIDED_REGIONS

_TERRITORIES = {
    "frontal": ("prefrontal", "orbitofrontal", "anterior cingulate"),
    "prefrontal": ("prefrontal",),
    "occipital": ("lateral occipital", "medial occipital"),
    "sensorimotor": ("sensorimotor",),
    "cerebellar": ("cerebellum",),
}
# Large ventricles take the place of these, in healthy people too.
_SINGLE_REGIONS = [(region, side) for region, side in SIDED_REGIONS if region not in ("caudate", "thalamus")]
_SIDES = {"": ("left", "right"), "left ": ("left",), "right ": ("right",)}

# One training scan in fifty would be called an outlier, or fewer.
_INLIER_SHARE = 0.98
_LEAST_LIMIT_SD = 4.0
# No scanner measures a region more closely, however alike a small cohort is.
_LEAST_SD = 0.025

TESTS = (
    *(f"{side}{territory}" for territory in _TERRITORIES for side in _SIDES),
    *(f"{side} {region}" for region, side in _SINGLE_REGIONS),
)


@dataclass(frozen=True, eq=False)
class OutlierDetector:
    # A row for each of `TESTS`: from the logarithms of regional uptake and a 1, to how many SDs the uptake is low.
    contrasts: np.ndarray
    limit_sd: float

    @classmethod
    def fitted_to(cls, regional_suvr: np.ndarray) -> Self:
        """`regional_suvr` is (scans, `SIDED_REGIONS`)."""
        logs = _logs(regional_suvr)
        rows = [
            _unexpected(_mean_of(regions, sides), regions, logs)
            for regions in _TERRITORIES.values()
            for sides in _SIDES.values()
        ]
        rows += [_mean_of((region,), (side,)) - 1 / len(SIDED_REGIONS) for region, side in _SINGLE_REGIONS]
        weights = -np.array(rows)
        shortfalls = logs @ weights.T
        sd = np.maximum(_LEAST_SD, shortfalls.std(0, ddof=min(len(logs) - 1, len(_TERRITORIES))))
        limit = np.quantile(((shortfalls - shortfalls.mean(0)) / sd).max(1), _INLIER_SHARE)
        return cls(np.column_stack([weights, -shortfalls.mean(0)]) / sd[:, None], max(_LEAST_LIMIT_SD, float(limit)))

    def outlier_region(self, regional_suvr: np.ndarray) -> str | None:
        """Where uptake is lower than the model has learned to expect, if anywhere."""
        low_by = self.contrasts @ np.append(_logs(regional_suvr), 1)
        return TESTS[low_by.argmax()] if low_by.max() > self.limit_sd else None


def _unexpected(target: np.ndarray, territory: tuple[str, ...], logs: np.ndarray) -> np.ndarray:
    """The weights of the target less what the other territories predict of it. They sum to 0, so scale drops out."""
    others = np.stack([_mean_of(regions) for regions in _TERRITORIES.values() if set(regions).isdisjoint(territory)])
    level = others.mean(0)
    predictors = np.vstack([others[1:], _mean_of(AD_SIGNATURE)]) - level
    centred = logs - logs.mean(0)
    design = centred @ predictors.T
    slopes = np.linalg.solve(design.T @ design + 0.02 * np.eye(len(predictors)), design.T @ centred @ (target - level))
    return target - level - slopes @ predictors


def _mean_of(regions: tuple[str, ...], sides: tuple[str, ...] = ("left", "right")) -> np.ndarray:
    chosen = np.array([region in regions and side in sides for region, side in SIDED_REGIONS])
    return chosen / chosen.sum()


def _logs(regional_suvr: np.ndarray) -> np.ndarray:
    """A region that is out of view counts as average."""
    logs = np.log(regional_suvr.clip(1e-3))
    return np.where(np.isnan(logs), np.nanmean(logs, -1, keepdims=True), logs)
