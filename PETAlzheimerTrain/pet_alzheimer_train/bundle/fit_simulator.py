"""Fits the simulator's regional FDG uptake, until simulated groups measure as the bundled real ones do.

python -m pet_alzheimer_train.bundle.fit_simulator [--rounds N]

It starts from the values that are there. Atrophy, blur and registration move every measurement.
"""

import argparse
import dataclasses

import numpy as np

from pet_alzheimer.domain.tracers import FDG
from pet_alzheimer.preprocessing.registered_scan import on_template
from pet_alzheimer.preprocessing.registration import register
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.quantification.fdg_groups import REGIONAL, Group, load_fdg_groups
from pet_alzheimer.runtime.files import write_text
from pet_alzheimer.runtime.processes import in_processes
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.simulate.anatomy import draw_anatomy
from pet_alzheimer.simulate.disease import by_parcel, draw_disease
from pet_alzheimer.simulate.fdg import FITTED_FILE, FittedUptake, draw_fdg_uptake, load_fitted_uptake
from pet_alzheimer.simulate.scanner import draw_session
from pet_alzheimer.simulate.subjects import scan_of
from pet_alzheimer.space.regions import PARCELS, REGION_OF_PARCEL, REGIONS

from .fdg_groups import Measured, group_of

SUBJECTS_PER_GROUP = 60
# The real groups' scans have an effective resolution that this one gives.
_SCANNER_FWHM_MM = 10.7
# Blur and the white matter take this much of a change in a parcel's grey matter from its measurement.
_STEP = 1.25


def simulated_groups(count: int, seed: int, fitted: FittedUptake | None = None) -> tuple[Group, Group]:
    """Controls and patients with AD, of the real groups' ages and on their scanner."""
    calls = [(diagnosis, seed, number, fitted) for diagnosis in ("NC", "AD") for number in range(count)]
    measured, expected = list(in_processes(_measured, calls, "Simulating")), load_fdg_groups().scaling_profile
    return group_of(measured[:count], expected), group_of(measured[count:], expected)


def improved(fitted: FittedUptake, controls: Group, patients: Group) -> FittedUptake:
    real = load_fdg_groups()
    normal = real.controls.parcel_means - controls.parcel_means
    normal -= _by_parcel(real.controls.per_year) * (real.controls.age_mean - controls.age_mean)
    lost = normal - (real.patients.parcel_means - patients.parcel_means)
    # Fifty people tell a slope only roughly, so it is followed part of the way.
    ageing = 0.5 * _by_parcel(real.controls.per_year - controls.per_year)
    loss = fitted.loss + _STEP * lost
    # Scaling hides a loss that is the same everywhere. The cerebellum is taken to have none.
    loss -= loss[np.isin(REGION_OF_PARCEL, "cerebellum")].mean()
    return FittedUptake(fitted.baseline + _STEP * (normal - np.median(normal)), fitted.per_year + ageing, loss.clip(0))


def save_fitted(fitted: FittedUptake) -> None:
    columns = {"parcel": PARCELS, **{name: values.round(4).tolist() for name, values in vars(fitted).items()}}
    rows = (",".join(map(str, row)) for row in (columns, *zip(*columns.values(), strict=True)))
    write_text(FITTED_FILE, "\n".join(rows) + "\n")


def _measured(diagnosis: str, seed: int, number: int, fitted: FittedUptake | None) -> Measured:
    random, real = np.random.default_rng([seed, number, diagnosis == "AD"]), load_fdg_groups()
    group = real.patients if diagnosis == "AD" else real.controls
    age_years = float(np.clip(random.normal(group.age_mean, group.age_sd), *group.age_range))
    disease = dataclasses.replace(draw_disease(diagnosis, random), age_years=age_years)
    session = dataclasses.replace(draw_session(random), fwhm_mm=_SCANNER_FWHM_MM)
    uptake = draw_fdg_uptake(disease, random, fitted, any_site=False)
    working = working_copy(scan_of(FDG, draw_anatomy(disease, random), uptake, session, random), CPU)
    return Measured.of(on_template(working, register(working)), real.effective_fwhm_mm, age_years)


def _by_parcel(profile: np.ndarray) -> np.ndarray:
    return by_parcel(dict(zip(REGIONS, profile[REGIONAL][::2], strict=True)))[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    fitted = load_fitted_uptake()
    for seed in range(parser.parse_args().rounds):
        fitted = improved(fitted, *simulated_groups(SUBJECTS_PER_GROUP, seed, fitted))
    save_fitted(fitted)


if __name__ == "__main__":
    main()
