"""A table with a row for each scan."""

from pathlib import Path

from pet_alzheimer.domain.options import FWHM_RANGE_MM
from pet_alzheimer.io.tables import Row, read_table
from pet_alzheimer.runtime.text import casefolded

from .cells import days_in, demographics_in
from .cohort import Cohort, Entry, Exclusion, Selection
from .labels import Labels
from .visits import with_nearest_diagnoses

_DESCRIPTIVE = ("fwhm", "date", "age", "sex", "site", "split", "fold")


def read_plain(table: Path, selection: Selection, labels: Labels) -> Cohort:
    rows = read_table(table, ["subject", "scan", "date" if selection.diagnoses else "diagnosis"], _DESCRIPTIVE)
    unscanned = [
        Exclusion(row.cells.get("subject", ""), f"line {row.line}", "The row names no scan.")
        for row in rows
        if "scan" not in row.cells and "diagnosis" in row.cells
    ]
    rows = [row for row in rows if "scan" in row.cells]
    # Dates that decide nothing are not read, and so cannot be refused.
    has_visits = len({casefolded(row.text("subject")) for row in rows}) < len(rows) and not selection.all_visits
    days = days_in(rows, "date") if has_visits or selection.diagnoses else [None] * len(rows)
    cohort = Cohort([_entry(row, day, selection, labels) for row, day in zip(rows, days, strict=True)], unscanned)
    return with_dated_diagnoses(cohort, selection, labels)


def with_dated_diagnoses(cohort: Cohort, selection: Selection, labels: Labels) -> Cohort:
    if selection.diagnoses is None:
        return cohort
    rows = read_table(selection.diagnoses, ["subject", "date", "diagnosis"])
    exams = [
        (casefolded(row.text("subject")), day, labels.in_row(row))
        for row, day in zip(rows, days_in(rows, "date"), strict=True)
        if day
    ]
    return with_nearest_diagnoses(
        cohort, selection.diagnoses, exams, lambda entry: casefolded(entry.subject), selection.window_days
    )


def _entry(row: Row, day: int | None, selection: Selection, labels: Labels) -> Entry:
    return Entry(
        row.text("subject"),
        row.text("scan"),
        labels.in_row(row),
        row.scan(selection.scans).resolve(),
        fwhm_mm=row.optional_number("fwhm", FWHM_RANGE_MM),
        day=day,
        **demographics_in(row),
    )
