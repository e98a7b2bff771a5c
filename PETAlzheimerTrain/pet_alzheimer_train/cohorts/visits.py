"""Which of a subject's scans to take, and which of their dated diagnoses belongs to each."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date

from pet_alzheimer.domain.classes import diagnosis_named
from pet_alzheimer.domain.early_scans import why_too_early
from pet_alzheimer.domain.tracers import tracer_named
from pet_alzheimer.io.tables import Row, columns_used
from pet_alzheimer.runtime.errors import Refusal

from .cells import Dates
from .cohort import Cohort, Entry, read_rows


def with_nearest_diagnoses(
    cohort: Cohort,
    rows: Sequence[Row],
    date_column: str,
    subject_columns: Sequence[str],
    key_of: Callable[[str], str],
    label_in: Callable[[Row], str],
    window_days: int,
) -> Cohort:
    """From a table of examinations, of which only the cohort's own are read. Of two as near, the earlier counts."""
    table, dates = rows[0].table, Dates(rows, date_column)
    histories: dict[str, set[tuple[int, str]]] = {key_of(entry.subject): set() for entry in cohort.entries}

    def person_in(row: Row) -> str:
        return key_of(next((row.cells[column] for column in subject_columns if column in row.cells), ""))

    own = (row for row in rows if person_in(row) in histories)
    exams, faults = read_rows(own, lambda row: (person_in(row), dates.day_in(row), label_in(row)))
    for person, day, label in exams:
        if day and label:
            histories[person].add((day, label))

    def diagnosed(entry: Entry) -> Entry | str:
        if (scanned := entry.day) is None:
            return "It has no date to match a diagnosis to."
        if not (history := histories[key_of(entry.subject)]):
            return f"{table.name} has no dated diagnosis for the subject."
        day, label = min(history, key=lambda exam: (abs(exam[0] - scanned), exam))
        if abs(day - scanned) > window_days:
            return f"The nearest diagnosis is {abs(day - scanned)} days away; the window is {window_days}."
        for other in sorted(other for other_day, other in history if other_day == day):
            if (diagnosis_named(other) or other) != (diagnosis_named(label) or label):
                when = date.fromordinal(day)
                raise Refusal(f"{table} gives {entry.subject} two diagnoses on {when}, {label} and {other}.")
        return dataclasses.replace(entry, diagnosis=label)

    return Cohort(cohort.entries, cohort.excluded + faults, [*cohort.notes, columns_used(rows)]).filtered(
        diagnosed, f"Diagnoses: from {table.name}, the nearest within {window_days} days of the scan."
    )


def without_early_runs(cohort: Cohort, usual_tracer: str | None) -> Cohort:
    """Only beside a late run of the same day. On its own, a scan that starts early may be dynamic, and end late."""

    def why_early(entry: Entry) -> str | None:
        tracer = entry.tracer or usual_tracer
        return why_too_early(tracer_named(tracer), entry.minutes) if tracer and entry.minutes is not None else None

    def session_of(entry: Entry) -> tuple:
        return entry.subject, entry.tracer or usual_tracer, entry.day, entry.visit

    late = {session_of(entry) for entry in cohort.entries if entry.minutes is not None and not why_early(entry)}
    return cohort.filtered(lambda entry: (why_early(entry) or entry) if session_of(entry) in late else entry)


def at_baseline(cohort: Cohort, usual_tracer: str | None) -> Cohort:
    """Each subject's earliest scan with a tracer. Scans whose order is not known all stay."""
    visits = defaultdict(list)
    for entry in cohort.entries:
        visits[entry.subject, entry.tracer or usual_tracer].append(entry)
    later = set()
    for scans in visits.values():
        by_day = all(scan.day for scan in scans) or all(scan.visit is None for scan in scans)
        times = [scan.day if by_day else scan.visit for scan in scans]
        first = min((time for time in times if time is not None), default=math.inf)
        later |= {scan for scan, time in zip(scans, times, strict=True) if time is not None and time > first}
    return cohort.filtered(
        lambda entry: "A later visit; --visits all takes it." if entry in later else entry,
        "Visits: each subject's earliest scan that has a class." if later else None,
    )
