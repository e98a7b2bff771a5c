"""Measures the bundled statistics of real FDG groups. No image, and no one person's values, are kept.

python -m pet_alzheimer_train.bundle.fdg_groups CDI/cohort.csv normal_mean_cnpet.nii.gz mean_magia.nii.gz
"""

import dataclasses
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pet_alzheimer.domain.options import AGE_RANGE_YEARS, StatedFacts
from pet_alzheimer.io.tables import read_table
from pet_alzheimer.preprocessing.preparation import prepare
from pet_alzheimer.preprocessing.registered_scan import RegisteredScan
from pet_alzheimer.preprocessing.resolution import effective_fwhm_mm, smoothed_to
from pet_alzheimer.quantification.fdg_groups import (
    CINGULATE_ISLAND,
    GROUPS_FILE,
    REGIONAL,
    FdgGroups,
    Group,
    parcel_mask,
    profile_of,
    scaled_by_preserved_cortex,
)
from pet_alzheimer.runtime.files import write_text
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.space.regions import PARCELS

SOURCE = "the CDI cohort's controls (Gonçalves de Oliveira 2024)"


@dataclass(frozen=True, eq=False)
class Measured:
    profile: np.ndarray
    parcels: np.ndarray
    age_years: float

    @classmethod
    def of(cls, scan: RegisteredScan, fwhm_mm: float, age_years: float) -> Self:
        scan = smoothed_to(scan, fwhm_mm)
        return cls(profile_of(scan), np.log([scan.mean(parcel_mask(name)) for name in PARCELS]), age_years)


def group_of(members: Iterable[Measured], expected: np.ndarray) -> Group:
    """`expected` is the controls' mean profile, on any scale."""
    members = list(members)
    profiles = np.array([scaled_by_preserved_cortex(each.profile, expected) for each in members])
    parcels = [each.parcels + profile[0] - each.profile[0] for each, profile in zip(members, profiles, strict=True)]
    ages = np.array([each.age_years for each in members])
    slopes, means = np.polyfit(ages - ages.mean(), profiles, 1)
    # Ageing is taken to be the same on both sides, which halves the noise in its slope.
    slopes[REGIONAL] = slopes[REGIONAL].reshape(-1, 2).mean(1).repeat(2)
    residuals = profiles - means - np.outer(ages - ages.mean(), slopes)
    sides = residuals[:, REGIONAL].reshape(len(members), -1, 2)
    return Group(
        count=len(members),
        age_range=np.array([ages.min(), ages.max()]).round(),
        age_mean=round(ages.mean(), 1),
        age_sd=round(ages.std(ddof=1), 1),
        mean=means,
        sd=profiles.std(0, ddof=1),
        per_year=slopes,
        sd_given_age=residuals.std(0, ddof=2),
        covariance=np.cov(sides.mean(2).T, ddof=2),
        asymmetry_sd=(sides[..., 0] - sides[..., 1]).std(0, ddof=1),
        parcel_means=np.mean(parcels, 0),
    )


def groups_of(cohort: list[tuple[str, float, RegisteredScan]], normal_means: list[RegisteredScan]) -> FdgGroups:
    """`cohort` holds each subject's diagnosis, age and scan. The means are other sites' normal scans."""
    fwhm_mm = round(float(np.mean([effective_fwhm_mm(scan) for name, _, scan in cohort if name == "NC"])), 1)
    controls, patients = (
        [Measured.of(scan, fwhm_mm, age) for name, age, scan in cohort if name == wanted] for wanted in ("NC", "AD")
    )
    expected = np.mean([each.profile for each in controls], 0)
    expected[:CINGULATE_ISLAND] -= expected[REGIONAL].mean()
    normal = group_of(controls, expected)
    elsewhere = np.array([Measured.of(scan, fwhm_mm, 0).profile for scan in normal_means]) - normal.mean
    elsewhere[:, :CINGULATE_ISLAND] -= np.median(elsewhere[:, REGIONAL], 1, keepdims=True)
    return FdgGroups(SOURCE, fwhm_mm, expected, normal, group_of(patients, expected), elsewhere)


def save_groups(groups: FdgGroups) -> None:
    write_text(GROUPS_FILE, json.dumps(dataclasses.asdict(groups), default=lambda each: each.round(6).tolist()) + "\n")


def main(table: Path, *normal_means: Path) -> None:
    def registered(path: Path) -> RegisteredScan:
        return prepare(path, StatedFacts(tracer="fdg"), CPU).registered

    rows = read_table(table, ["scan", "diagnosis", "age"])
    cohort = [(row.text("diagnosis"), row.number("age", AGE_RANGE_YEARS), registered(row.scan())) for row in rows]
    save_groups(groups_of(cohort, list(map(registered, normal_means))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
