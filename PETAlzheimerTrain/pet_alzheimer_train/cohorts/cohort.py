"""The labelled scans that a model learns from, and those that were left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.tracers import TRACERS
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.io.tables import Row
from pet_alzheimer.runtime.errors import Refusal


@dataclass(frozen=True)
class Entry:
    subject: str
    scan: str  # as the table names it
    diagnosis: str  # a class, once the cohort is read
    source: Path | Callable[[], Scan]
    fwhm_mm: float | None = None
    axes: str | None = None
    tracer: str | None = None  # where the layout says so
    day: int | None = None  # of the scan, as `date.toordinal` counts
    visit: int | None = None  # the order of a subject's scans, where they have no dates
    age_years: float | None = None
    sex: str | None = None
    site: str | None = None
    split: str | None = None  # the user's own: a part's name, or a fold's
    minutes: float | None = None  # from injection to the scan's start, where a table says so


@dataclass(frozen=True)
class Exclusion:
    subject: str
    scan: str
    reason: str
    is_fault: bool = False  # the scan was wanted, and could not be used


@dataclass(frozen=True)
class Cohort:
    entries: list[Entry]
    excluded: list[Exclusion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how it was put together

    def filtered(
        self, verdict: Callable[[Entry], Entry | str], note: str | None = None, is_fault: bool = False
    ) -> "Cohort":
        """`verdict` gives the entry to keep, or the reason to leave it out."""
        entries, excluded = [], list(self.excluded)
        for entry in self.entries:
            if isinstance(outcome := verdict(entry), str):
                excluded.append(Exclusion(entry.subject, entry.scan, outcome, is_fault))
            else:
                entries.append(outcome)
        return Cohort(entries, excluded, [*self.notes, note] if note else self.notes)

    def noted(self, note: str) -> "Cohort":
        return Cohort(self.entries, self.excluded, [*self.notes, note])

    @property
    def has_faults(self) -> bool:
        return any(each.is_fault for each in self.excluded)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What the user chooses about a cohort."""

    scans: Path | None = None
    diagnoses: Path | None = None
    tracer: str | None = None
    window_days: int = 180
    all_visits: bool = False
    mapping: Mapping[str, str | None] = field(default_factory=dict)  # from a label to its class, or None to leave out
    fwhm_mm: float | None = None
    axes: str | None = None

    def why_not(self, tracer: str | None) -> str | None:
        """The reason, if any, to leave out a scan that is stated to be of that tracer."""
        if tracer and self.tracer not in (None, tracer):
            return f"It is {tracer}, not {self.tracer}."
        if tracer and tracer not in (each.name for each in TRACERS):
            return f"Its tracer, {tracer}, is not supported."
        return None


def read_rows[Read](rows: Iterable[Row], read: Callable[[Row], Read]) -> tuple[list[Read], list[Exclusion]]:
    """What `read` makes of each row, and the rows that it refuses."""
    taken, faults = [], []
    for row in rows:
        try:
            row.check()
            taken.append(read(row))
        except Refusal as refusal:
            faults.append(left_out(row, str(refusal), is_fault=True))
    return taken, faults


def left_out(row: Row, reason: str, is_fault: bool = False) -> Exclusion:
    subject = next((row.cells[name] for name in ("subject", "participantid", "ptid", "rid") if name in row.cells), "")
    return Exclusion(subject, row.cells.get("scan", f"line {row.line}"), reason, is_fault)


def counts(entries: Sequence[Entry]) -> dict[str, tuple[int, int]]:
    """The subjects and the scans of each class that is present."""
    scans = Counter(entry.diagnosis for entry in entries)
    subjects = Counter(diagnosis for _, diagnosis in {(entry.subject, entry.diagnosis) for entry in entries})
    return {name: (subjects[name], scans[name]) for name in CLASSES if name in scans}
