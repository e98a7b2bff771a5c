"""A cohort whose scans are prepared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from pet_alzheimer.domain.preprocessing import Preprocessing
from pet_alzheimer.networks.model import Model
from pet_alzheimer.quantification.copies import SAME_IMAGE, uptake_signature
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.space.grid import Grid

from ..cohorts.cohort import Cohort, Entry, Exclusion
from ..cohorts.reading import check_same_owner
from .fingerprints import are_among
from .prepared import Prepared, prepared
from .workspace import Workspace


@dataclass(frozen=True, eq=False)
class Dataset:
    cohort: Cohort
    scans: list[Prepared]  # one for each entry
    soft_labels: Sequence[tuple[float, ...]] = ()  # for simulated subjects: each one's true class probabilities

    @property
    def entries(self) -> list[Entry]:
        return self.cohort.entries

    @cached_property
    def regional_suvr(self) -> np.ndarray:
        return np.array([scan.regional_suvr for scan in self.scans])

    @cached_property
    def fingerprints(self) -> np.ndarray:
        return np.array([scan.fingerprint for scan in self.scans])

    @property
    def simulated(self) -> bool:
        return any(scan.simulated for scan in self.scans)


def prepare_cohort(
    cohort: Cohort, tracer: str | None, preprocessing: Preprocessing, grid: Grid, workspace: Workspace, first: int = 0
) -> Dataset:
    """A scan that is refused is left out, with its reason. The work starts at the entry `first`, and wraps round."""
    workspace.prepared.mkdir(parents=True, exist_ok=True)
    entries = cohort.entries
    calls = [(entry, tracer, preprocessing, grid, workspace.prepared) for entry in entries[first:] + entries[:first]]
    outcomes = list(workspace.spread(prepared, calls, "Preparing"))
    dataset = _filtered(cohort, outcomes[len(entries) - first :] + outcomes[: len(entries) - first], is_fault=True)
    return _without_copies(dataset)


def unseen_by(model: Model, dataset: Dataset) -> Dataset:
    """Without the scans that the model cannot take, and the subjects that it has learned from."""
    card, seen = model.card, set()
    if model.fingerprints is not None:
        known = are_among(dataset.fingerprints, model.fingerprints)
        seen = {entry.subject for entry, is_known in zip(dataset.entries, known, strict=True) if is_known}

    def verdict(entry: Entry, scan: Prepared) -> Prepared | str:
        if entry.subject in seen:
            return f"The model {card.name} has learned from a scan of this subject."
        if entry.diagnosis not in card.classes:
            return f"The model {card.name} has no class {entry.diagnosis}."
        return scan if scan.tracer in card.tracers else f"The model {card.name} was not made for {scan.tracer}."

    return _filtered(dataset.cohort, list(map(verdict, dataset.entries, dataset.scans)), is_fault=True)


def _without_copies(dataset: Dataset) -> Dataset:
    outcomes: list[Prepared | str] = list(dataset.scans)
    uptake = KDTree(uptake_signature(dataset.regional_suvr))
    for first, copy in sorted(uptake.query_pairs(SAME_IMAGE, np.inf), reverse=True):
        check_same_owner(dataset.entries[first], dataset.entries[copy])
        outcomes[copy] = f"The same image as {dataset.entries[first].scan}."
    return _filtered(dataset.cohort, outcomes, is_fault=False)


def _filtered(cohort: Cohort, outcomes: Sequence[Prepared | str], is_fault: bool) -> Dataset:
    pairs = list(zip(cohort.entries, outcomes, strict=True))
    excluded = [Exclusion(entry.subject, entry.scan, why, is_fault) for entry, why in pairs if isinstance(why, str)]
    if len(excluded) == len(pairs):
        raise Refusal(f"No scan can be used. {excluded[0].scan}: {excluded[0].reason}")
    kept = Cohort(
        [entry for entry, each in pairs if isinstance(each, Prepared)], cohort.excluded + excluded, cohort.notes
    )
    return Dataset(kept, [each for each in outcomes if isinstance(each, Prepared)])
