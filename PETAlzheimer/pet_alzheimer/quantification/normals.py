"""A normal database made from a site's own controls, and z-scores against it."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from ..domain.early_scans import why_too_early
from ..domain.notices import MEASUREMENT_NOTICE
from ..domain.preprocessing import Preprocessing, preprocessing_of_release_0_1
from ..domain.record import OLDEST_STATED_YEARS
from ..preprocessing.intensity import stored_preprocessing
from ..preprocessing.preparation import PreparedScan
from ..runtime.errors import Refusal
from ..runtime.files import check_format, write_bytes
from ..space.atlas import MNI_GRID
from ..space.masks import atlas_mask
from ..space.regions import SIDED_REGIONS
from .projections import FACES, project
from .suvr import regional_suvr, suvr_image

FORMAT_VERSION = 2
LEAST_CONTROLS = 10
NORMAL_LIMIT_SD = 2
# Over a narrower range of ages, a slope is mostly noise.
_LEAST_AGE_SD_YEARS = 2


@dataclass(frozen=True)
class Ages:
    youngest: float
    oldest: float
    mean: float
    sd: float

    @classmethod
    def of(cls, years: np.ndarray) -> Self:
        """No one's own age can be read from them: the range is widened to fives, and 90 stands for any age over 89."""
        ends = 5 * np.floor(years.min() / 5), 5 * np.ceil(years.max() / 5)
        mean, sd = float(years.mean()), float(years.std(ddof=1))
        # Where all are about as old, the mean is the age of each.
        mean = round(mean, 1) if sd >= _LEAST_AGE_SD_YEARS else min(round(mean), OLDEST_STATED_YEARS)
        youngest, oldest = (float(min(end, OLDEST_STATED_YEARS)) for end in ends)
        return cls(youngest, oldest, float(mean), round(sd, 1))


@dataclass(frozen=True)
class NormalsCard:
    tracer: str
    preprocessing: Preprocessing
    count: int
    ages: Ages | None

    @property
    def reference(self) -> str:
        (region,) = self.preprocessing.scaled_by
        return region


@dataclass(frozen=True, eq=False)
class ZScores:
    against: NormalsCard
    age_years: float | None  # None if they are not adjusted for age
    regions: list[float]  # in the order of `SIDED_REGIONS`
    limits: np.ndarray  # (regions, 2): the ends of each one's normal range, over its measured value
    projections: np.ndarray | None = None
    voxels: np.ndarray | None = None  # on `MNI_GRID`; 0 outside the brain and out of view
    composite: tuple[float, np.ndarray] | None = None  # the composite ROI's z-score and limits
    source: str = "the site's own controls"


@dataclass(frozen=True, eq=False)
class Normals:
    card: NormalsCard
    # Each is as long as `_features`: "mean" and "sd", and with age as a covariate "slope" and "sd_given_age".
    statistics: dict[str, np.ndarray]

    def z_scores(self, scan: PreparedScan) -> ZScores:
        if scan.tracer.name != self.card.tracer:
            raise Refusal(f"The normal database is of {self.card.tracer}, and the scan is {scan.tracer.name}.")
        expected, sd, age = self.statistics["mean"], self.statistics["sd"], None
        if self.card.ages and "slope" in self.statistics and (age := scan.acquisition.age_years) is not None:
            expected = expected + self.statistics["slope"] * (age - self.card.ages.mean)
            sd = self.statistics["sd_given_age"]
        features = _features(scan, self.card.preprocessing)
        z = (features - expected) / np.where(sd > 0, sd, np.nan)
        brain = atlas_mask("brain").indices
        regions, in_brain, projections = np.split(z, [len(SIDED_REGIONS), len(SIDED_REGIONS) + len(brain)])
        voxels = np.zeros(MNI_GRID.shape, np.float32)
        voxels.put(brain, np.nan_to_num(in_brain))
        faces = projections.reshape(len(FACES), *MNI_GRID.shape[1:])
        measured, mean, spread = (each[: len(regions), None] for each in (features, expected, sd))
        limits = (mean + spread * [-NORMAL_LIMIT_SD, NORMAL_LIMIT_SD]) / np.where(measured > 0, measured, np.nan)
        return ZScores(self.card, age, regions.tolist(), limits, faces, voxels * scan.registered.in_view)


@dataclass(frozen=True, eq=False)
class Control:
    features: np.ndarray
    age_years: float | None

    @classmethod
    def of(cls, scan: PreparedScan, preprocessing: Preprocessing) -> Self:
        if scan.acquisition.simulated:
            raise Refusal("The scan is simulated. Z-scores against simulated controls would mean nothing.")
        acquisition = scan.acquisition
        if reason := why_too_early(
            scan.tracer, acquisition.minutes_after_injection, acquisition.end_minutes_after_injection
        ):
            raise Refusal(reason)
        return cls(_features(scan, preprocessing), scan.acquisition.age_years)


class NormalsBuilder:
    """Takes one control at a time and keeps only sums, so memory does not grow with their number."""

    def __init__(self, tracer: str, preprocessing: Preprocessing) -> None:
        self._tracer, self._preprocessing = tracer, preprocessing
        self._ages: list[float | None] = []
        self._sums: np.ndarray | int = 0

    def add(self, control: Control) -> None:
        values = control.features.astype(float)
        self._ages.append(control.age_years)
        self._sums = self._sums + np.stack([values, values**2, values * (control.age_years or 0)])

    def build(self) -> Normals:
        count = len(self._ages)
        if count < LEAST_CONTROLS:
            raise Refusal(f"A normal database needs at least {LEAST_CONTROLS} usable controls; there are {count}.")
        total, squares, times_age = np.asarray(self._sums)
        scatter = squares - total**2 / count
        statistics = {"mean": total / count, "sd": np.sqrt(scatter.clip(0) / (count - 1))}
        years = np.array(self._ages, float)
        ages = None if np.isnan(years).any() else Ages.of(years)
        if ages and years.std(ddof=1) >= _LEAST_AGE_SD_YEARS:
            covariation = times_age - total * years.mean()
            statistics["slope"] = covariation / (years.var(ddof=1) * (count - 1))
            # The regression line is stored by its value at the rounded mean age.
            statistics["mean"] += statistics["slope"] * (ages.mean - years.mean())
            statistics["sd_given_age"] = np.sqrt((scatter - statistics["slope"] * covariation).clip(0) / (count - 2))
        card = NormalsCard(self._tracer, self._preprocessing, count, ages)
        return Normals(card, {name: values.astype(np.float32) for name, values in statistics.items()})


def _features(scan: PreparedScan, preprocessing: Preprocessing) -> np.ndarray:
    """The regions, the brain's voxels and the projections' pixels, in one row."""
    suvr = suvr_image(scan, preprocessing)
    parts = [
        regional_suvr(scan.registered, *preprocessing.scaled_by),
        suvr.take(atlas_mask("brain").indices),
        project(suvr).ravel(),
    ]
    return np.concatenate(parts, dtype=np.float32)


def save_normals(normals: Normals, path: Path) -> None:
    card = {"format_version": FORMAT_VERSION, "notice": MEASUREMENT_NOTICE, **dataclasses.asdict(normals.card)}
    write_bytes(path, safetensors.numpy.save(normals.statistics, {"normals": json.dumps(card)}))


def load_normals(path: Path) -> Normals:
    try:
        with safetensors.safe_open(path, "np") as file:
            stored = json.loads(file.metadata()["normals"])
        check_format(path, "database", stored["format_version"], FORMAT_VERSION)
        ages = Ages(**stored["ages"]) if stored["ages"] else None
        if stored["format_version"] == 1:
            preprocessing = preprocessing_of_release_0_1((stored["reference"],), stored["fwhm_mm"])
        else:
            preprocessing = stored_preprocessing(stored["preprocessing"])
        card = NormalsCard(stored["tracer"], preprocessing, stored["count"], ages)
        return Normals(card, safetensors.numpy.load_file(path))
    except (safetensors.SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise Refusal(f"{path} cannot be read as a normal database: {error}") from error
