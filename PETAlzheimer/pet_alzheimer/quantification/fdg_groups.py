"""The bundled statistics of real groups' FDG uptake, and how a scan is measured to be set beside them."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..domain.families import METABOLISM
from ..preprocessing.registered_scan import RegisteredScan
from ..runtime.files import DATA_FOLDER
from ..space.atlas import load_atlas
from ..space.masks import Mask, atlas_mask, grey_matter, roi_mask
from ..space.regions import PARCELS, SIDED_REGIONS

GROUPS_FILE = DATA_FOLDER / "fdg_groups.json"
# A profile holds the logarithms of `SIDED_REGIONS`, of the composite ROI, and of the cingulate island ratio.
REGIONAL, COMPOSITE, CINGULATE_ISLAND = np.s_[: len(SIDED_REGIONS)], len(SIDED_REGIONS), len(SIDED_REGIONS) + 1

_NOT_CORTEX = ("caudate", "putamen", "thalamus", "cerebellum", "brainstem")
_CORTEX = np.flatnonzero([region not in _NOT_CORTEX for region, _ in SIDED_REGIONS])


@dataclass(frozen=True, eq=False)
class Group:
    """Statistics of profiles, after `scaled_by_preserved_cortex`."""

    count: int
    age_range: np.ndarray
    age_mean: float
    age_sd: float
    mean: np.ndarray
    sd: np.ndarray
    per_year: np.ndarray
    sd_given_age: np.ndarray
    covariance: np.ndarray  # of the regions with their two sides averaged, given age
    asymmetry_sd: np.ndarray  # of each region's left less its right
    parcel_means: np.ndarray  # on the same scale, with the two sides averaged


@dataclass(frozen=True, eq=False)
class FdgGroups:
    source: str
    effective_fwhm_mm: float
    scaling_profile: np.ndarray  # the expectation that `scaled_by_preserved_cortex` takes
    controls: Group
    patients: Group  # with AD
    other_sites: np.ndarray  # (sites, profile): how far each one's normal mean lies from the controls'

    @property
    def between_scanners_sd(self) -> np.ndarray:
        """Two sites say little of any one region, so half of each variance is that of the usual region."""
        variance = np.square(self.other_sites).mean(0)
        return np.sqrt((variance + np.median(variance)) / 2)


@cache
def load_fdg_groups() -> FdgGroups:
    stored = json.loads(GROUPS_FILE.read_bytes(), object_hook=_with_arrays)
    return FdgGroups(**stored | {name: Group(**stored[name]) for name in ("controls", "patients")})


def profile_of(scan: RegisteredScan) -> np.ndarray:
    """In the scan's own units. NaN for a region that is out of view."""
    island = scan.mean(grey_matter("posterior cingulate")) / scan.mean(parcel_mask("precuneus", "cuneus"))
    means = np.array([*scan.regional_means, scan.mean(roi_mask(*METABOLISM.composite))])
    return np.log(np.append(means.clip(1e-3 * np.nanmax(means)), max(island, 1e-3)))


def scaled_by_preserved_cortex(profile: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Over the third of the cortex that is highest for its expectation.

    The pons and the cerebellum lie where scanners differ most, and no fixed cortex is spared in every dementia.
    """
    differences = (profile - expected)[_CORTEX]
    highest = np.sort(differences[~np.isnan(differences)])[-len(_CORTEX) // 3 :]
    return profile - highest.mean() * (np.arange(len(profile)) != CINGULATE_ISLAND)


@cache
def parcel_mask(*parcels: str) -> Mask:
    """Their grey matter, on both sides."""
    grey = atlas_mask("grey")
    chosen = np.isin(load_atlas().parcels.take(grey.indices) // 2, [*map(PARCELS.index, parcels)])
    return Mask(grey.indices[chosen], grey.weights[chosen])


def _with_arrays(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in stored.items()}
