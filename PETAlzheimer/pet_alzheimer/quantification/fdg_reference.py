"""Regional z-scores of an FDG scan against the bundled statistics of real controls."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..domain.preprocessing import Preprocessing
from ..domain.tracers import FDG
from ..preprocessing.preparation import PreparedScan
from ..preprocessing.resolution import smoothed_to
from .fdg_groups import COMPOSITE, REGIONAL, load_fdg_groups, profile_of, scaled_by_preserved_cortex
from .normals import NORMAL_LIMIT_SD, Ages, NormalsCard, ZScores

SCALED_BY = "preserved cortex"


@dataclass(frozen=True, eq=False)
class Deviation:
    """Of a scan's profile from the controls', at their resolution."""

    logs: np.ndarray  # the measured less the expected
    sd: np.ndarray  # of a healthy person on any scanner
    expected: np.ndarray
    age_years: float | None

    @classmethod
    def of(cls, scan: PreparedScan) -> Self:
        groups, age_years = load_fdg_groups(), scan.acquisition.age_years
        profile = profile_of(smoothed_to(scan.registered, groups.effective_fwhm_mm))
        expected, sd = groups.controls.mean, groups.controls.sd
        if age_years is not None:
            # Beyond the controls' ages nothing is known, so the nearest of theirs stands in.
            years = np.clip(age_years, *groups.controls.age_range) - groups.controls.age_mean
            expected, sd = expected + years * groups.controls.per_year, groups.controls.sd_given_age
        logs = scaled_by_preserved_cortex(profile, groups.scaling_profile) - expected
        return cls(logs, np.hypot(sd, groups.between_scanners_sd), expected, age_years)

    @property
    def z(self) -> np.ndarray:
        return self.logs / self.sd

    def z_scores(self) -> ZScores:
        groups = load_fdg_groups()
        controls = groups.controls
        youngest, oldest = controls.age_range.tolist()
        card = NormalsCard(
            FDG.name,
            Preprocessing(scaled_by=(SCALED_BY,), fwhm_mm=groups.effective_fwhm_mm),
            controls.count,
            Ages(youngest, oldest, controls.age_mean, controls.age_sd),
        )
        limits = np.exp(np.outer(self.sd, [-NORMAL_LIMIT_SD, NORMAL_LIMIT_SD]) - self.logs[:, None])
        return ZScores(
            card,
            self.age_years,
            self.z[REGIONAL].tolist(),
            limits[REGIONAL],
            composite=(float(self.z[COMPOSITE]), limits[COMPOSITE]),
            source=groups.source,
        )
