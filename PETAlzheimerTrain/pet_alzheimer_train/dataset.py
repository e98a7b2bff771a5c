"""A cohort's scans, prepared by the same steps as a scan that is classified."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pet_alzheimer.errors import Refusal
from pet_alzheimer.options import Options
from pet_alzheimer.parallel import in_processes
from pet_alzheimer.preparation import prepare
from pet_alzheimer.quantify.references import USUAL_REFERENCE
from pet_alzheimer.quantify.suvr import sided_suvr
from pet_alzheimer.space.grid import Grid
from pet_alzheimer.space.normalise import normalised
from pet_alzheimer.tensors import CPU, to_array

from .cohort import Entry


@dataclass(frozen=True, eq=False)
class Dataset:
    entries: list[Entry]
    volumes: np.ndarray  # (scans, x, y, z), half precision, in a file
    regional_suvr: np.ndarray  # (scans, regions)
    tracers: list[str]
    simulated_count: int
    excluded: list[tuple[Entry, str]]


@dataclass(frozen=True, eq=False)
class _Prepared:
    volume: np.ndarray
    regional_suvr: list[float]
    tracer: str
    simulated: bool


def prepare_cohort(entries: Sequence[Entry], tracer: str | None, grid: Grid, scratch: Path) -> Dataset:
    """A scan that is refused is left out, with its reason. With no `tracer`, each scan states its own."""
    outcomes = in_processes(_prepared, [(entry, tracer, grid) for entry in entries], "Preparing")
    volumes = np.memmap(scratch / "volumes", np.float16, "w+", shape=(len(entries), *grid.shape))
    kept: dict[bytes, Entry] = {}
    regional, tracers, simulated_count, excluded = [], set(), 0, []
    for entry, outcome in zip(entries, outcomes, strict=True):
        if isinstance(outcome, str):
            excluded.append((entry, outcome))
        elif twin := kept.get(content := hashlib.sha256(outcome.volume.tobytes()).digest()):
            if (twin.subject, twin.diagnosis) != (entry.subject, entry.diagnosis):
                raise Refusal(f"{twin.scan} and {entry.scan} are one image, under two subjects or two diagnoses.")
            excluded.append((entry, f"The same image as {twin.scan}."))
        else:
            volumes[len(kept)], kept[content] = outcome.volume, entry
            regional.append(outcome.regional_suvr)
            tracers.add(outcome.tracer)
            simulated_count += outcome.simulated
    if not kept:
        raise Refusal(f"No scan can be used. {excluded[0][0].scan}: {excluded[0][1]}")
    return Dataset(
        list(kept.values()), volumes[: len(kept)], np.array(regional), sorted(tracers), simulated_count, excluded
    )


def _prepared(entry: Entry, tracer: str | None, grid: Grid) -> _Prepared | str:
    try:
        scan = prepare(entry.load(), Options(tracer=tracer, input_fwhm=entry.fwhm_mm), CPU)
        kind = scan.tracer.kind
        volume = to_array(normalised(scan.aligned, kind, grid, scan.acquisition.fwhm_mm, CPU).half())
        return _Prepared(
            volume, sided_suvr(scan.aligned, USUAL_REFERENCE[kind]), scan.tracer.name, scan.acquisition.simulated
        )
    except Refusal as refusal:
        return str(refusal)
