"""The PET images of one BIDS participant, and which of a session's to take."""

import re
from dataclasses import dataclass
from pathlib import Path

from pet_alzheimer.domain.early_scans import why_too_early
from pet_alzheimer.domain.tracers import Tracer, tracer_named
from pet_alzheimer.io.bids import statements_beside
from pet_alzheimer.io.facts import acquisition_from, stated_tracer, uncorrected_by
from pet_alzheimer.io.formats import NIFTI_SUFFIXES
from pet_alzheimer.io.scan import Acquisition
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import casefolded

from .cohort import Selection

_DAYS_IN = {"d|day": 1, "w|wk|week": 7, "m|mo|month": 30, "y|yr|year": 365, "|v|t|tp|visit|time|wave|followup|fu": 1}
_BEFORE_ALL = {"sc": -2, "screening": -2, "bl": -1, "baseline": -1, "followup": 0}


@dataclass(frozen=True)
class BidsImage:
    path: Path
    tracer: Tracer | None  # as its name or sidecars state
    acquisition: Acquisition

    @property
    def session(self) -> str:
        return self.path.parents[1].name


def image_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("**/pet/sub-*_pet.*") if path.name.lower().endswith(NIFTI_SUFFIXES))


def bids_image(path: Path, selection: Selection) -> BidsImage | str:
    """Or why it is not wanted. Refuses one whose sidecars are broken."""
    statements = statements_beside(path)
    if uncorrected_by(statements):
        return "It is not corrected for attenuation."
    acquisition = acquisition_from(statements)
    try:
        tracer = _tracer_of(acquisition, selection)
    except Refusal:
        return selection.why_not(acquisition.tracer) or "Its tracer is not supported."
    image = BidsImage(path, tracer, acquisition)
    return selection.why_not(tracer.name if tracer else None) or _why_early(image, selection) or image


def best_first(images: list[BidsImage], selection: Selection) -> list[BidsImage]:
    """In the window, then of a stated tracer, most processed, static, and the last run: an early run comes first."""

    def preference(image: BidsImage) -> tuple:
        name, run = image.path.name, re.search(r"_run-(\d+)", image.path.name)
        last_run = -int(run[1]) if run else 0
        return -_timeliness(image, selection), image.tracer is None, "iso" not in name, "dyn" in name, last_run, name

    return sorted(images, key=preference)


def visit_order(session: str) -> int | None:
    """From ses-baseline, ses-02, ses-M024 or ses-d0129."""
    label = casefolded(session).removeprefix("ses-")
    for prefixes, days in _DAYS_IN.items():
        if number := re.fullmatch(rf"(?:{prefixes})(\d+)", label):
            return int(number[1]) * days
    return _BEFORE_ALL.get(label)


def _tracer_of(acquisition: Acquisition, selection: Selection) -> Tracer | None:
    """The user's choice settles what the files leave open, as "amyloid" does, and overrules nothing."""
    try:
        return stated_tracer(acquisition, None)
    except Refusal:
        return stated_tracer(acquisition, selection.tracer)


def _expected_tracer(image: BidsImage, selection: Selection) -> Tracer | None:
    return image.tracer or (tracer_named(selection.tracer) if selection.tracer else None)


def _why_early(image: BidsImage, selection: Selection) -> str | None:
    tracer, end_min = _expected_tracer(image, selection), image.acquisition.end_minutes_after_injection
    if tracer and end_min is not None:
        return why_too_early(tracer, image.acquisition.minutes_after_injection, end_min)
    return (
        "Its name says that it is an early scan."
        if re.search("_[a-z]+-[^_]*(?<!y)early", image.path.name.lower())
        else None
    )


def _timeliness(image: BidsImage, selection: Selection) -> int:
    """2 if it lies in the window or spans it, 1 if it is otherwise late, 0 if that is unknown, and -1 if early."""
    start_min, end_min = image.acquisition.minutes_after_injection, image.acquisition.end_minutes_after_injection
    if start_min is None or not (tracer := _expected_tracer(image, selection)):
        return 0
    opens, closes = tracer.late_window_min
    spans = end_min is not None and start_min <= opens and end_min >= closes
    if spans or tracer.window_holds(start_min, end_min):
        return 2
    return -1 if why_too_early(tracer, start_min, end_min) else 1
