"""The labelled scans that a model learns from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pet_alzheimer.diagnoses import CLASSES, diagnosis_named
from pet_alzheimer.options import FWHM_RANGE_MM
from pet_alzheimer.scans.reading import read_scan
from pet_alzheimer.scans.scan import Scan
from pet_alzheimer.tables import folded, read_table


@dataclass(frozen=True)
class Entry:
    subject: str
    scan: str  # as the table names it
    diagnosis: str
    load: Callable[[], Scan]
    fwhm_mm: float | None = None


def read_cohort(table: Path, scans_folder: Path | None = None, usual_fwhm_mm: float | None = None) -> list[Entry]:
    entries: dict[Path, Entry] = {}
    # "sub-01" and "Sub-01" are one person, and must not land on both sides of a split.
    spellings: dict[str, str] = {}
    for row in read_table(table, ["subject", "scan", "diagnosis"], ["fwhm"]):
        diagnosis = diagnosis_named(row.text("diagnosis"))
        if diagnosis is None:
            raise row.refusal(f"the diagnosis {row.text('diagnosis')!r} is none of {', '.join(CLASSES)}.")
        subject = spellings.setdefault(folded(row.text("subject")), row.text("subject"))
        path = row.scan(scans_folder).resolve()
        fwhm_mm = row.optional_number("fwhm", FWHM_RANGE_MM) or usual_fwhm_mm
        entry = Entry(subject, row.text("scan"), diagnosis, partial(read_scan, path), fwhm_mm)
        earlier = entries.setdefault(path, entry)
        if earlier.subject != subject:
            raise row.refusal(f"{entry.scan} is listed under two subjects, {earlier.subject} and {subject}.")
        if earlier.diagnosis != diagnosis:
            raise row.refusal(f"{entry.scan} has two diagnoses, {earlier.diagnosis} and {diagnosis}.")
    return list(entries.values())


def counts(entries: Sequence[Entry]) -> dict[str, tuple[int, int]]:
    """The subjects and the scans of each class that is present."""
    scans = Counter(entry.diagnosis for entry in entries)
    subjects = Counter(diagnosis for _, diagnosis in {(entry.subject, entry.diagnosis) for entry in entries})
    return {name: (subjects[name], scans[name]) for name in CLASSES if name in scans}
