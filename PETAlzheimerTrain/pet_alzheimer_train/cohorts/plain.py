"""A table with a row for each scan."""

from collections import Counter
from pathlib import Path

from pet_alzheimer.io.tables import FACT_COLUMNS, Row, read_table
from pet_alzheimer.runtime.text import subject_key

from .cells import Dates, demographics_in, reading_notes
from .cohort import Cohort, Entry, Exclusion, Selection, left_out, read_rows
from .labels import Labels
from .visits import with_nearest_diagnoses

DESCRIPTIVE = (*FACT_COLUMNS, "date", "sex", "site", "split", "fold")


def read_plain(table: Path, selection: Selection, labels: Labels) -> Cohort:
    rows = read_table(table, ["subject", "scan", "date" if selection.diagnoses else "diagnosis"], DESCRIPTIVE)
    visits = Counter(subject_key(row.cells.get("subject", "")) for row in rows if "scan" in row.cells)

    def needs_date(row: Row) -> bool:
        """Dates that decide nothing are not read, and so cannot be refused."""
        has_visits = "subject" in row.cells and visits[subject_key(row.cells["subject"])] > 1
        return bool(selection.diagnoses) or (has_visits and not selection.all_visits)

    def read(row: Row) -> Entry | Exclusion:
        if "scan" not in row.cells:
            return left_out(row, "The row names no scan.")
        if reason := selection.why_not(tracer := row.tracer()):
            return left_out(row, reason)
        stated = row.stated(["minutes", "fwhm"])
        return Entry(
            row.text("subject"),
            row.text("scan"),
            labels.in_row(row),
            row.scan(selection.scans).resolve(),
            fwhm_mm=stated.get("input_fwhm"),
            minutes=stated.get("minutes"),
            tracer=tracer,
            day=dates.day_in(row) if needs_date(row) else None,
            **demographics_in(row),
        )

    dates = Dates(rows if any(map(needs_date, rows)) else [])
    # A footer, such as a total, fills only the first column.
    outcomes, faults = read_rows((row for row in rows if row.cells.keys() - {"subject"} or row.problem), read)
    entries = [each for each in outcomes if isinstance(each, Entry)]
    excluded = [each for each in outcomes if isinstance(each, Exclusion)]
    return with_dated_diagnoses(Cohort(entries, excluded + faults, reading_notes(rows)), selection, labels)


def with_dated_diagnoses(cohort: Cohort, selection: Selection, labels: Labels) -> Cohort:
    if selection.diagnoses is None:
        return cohort
    rows = read_table(selection.diagnoses, ["subject", "date", "diagnosis"])
    return with_nearest_diagnoses(cohort, rows, "date", ["subject"], subject_key, labels.in_row, selection.window_days)
