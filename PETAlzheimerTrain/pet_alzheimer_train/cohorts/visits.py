"""Which of a subject's scans to take, and which of their dated diagnoses belongs to each."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from pet_alzheimer.domain.classes import diagnosis_named
from pet_alzheimer.runtime.errors import Refusal

from .cohort import Cohort, Entry

Exam = tuple[str, int | None, str]  # who, the day, and the label


def with_nearest_diagnoses(
    cohort: Cohort, table: Path, exams: Iterable[Exam], who: Callable[[Entry], str], window_days: int
) -> Cohort:
    """Of two that are as near, the earlier counts."""
    histories = defaultdict(set)
    for person, day, label in exams:
        if day and label:
            histories[person].add((day, label))

    def diagnosed(entry: Entry) -> Entry | str:
        if (scanned := entry.day) is None:
            return "It has no date to match a diagnosis to."
        if not (history := histories.get(who(entry))):
            return f"{table.name} has no dated diagnosis for the subject."
        day, label = min(history, key=lambda exam: (abs(exam[0] - scanned), exam))
        if abs(day - scanned) > window_days:
            return f"The nearest diagnosis is {abs(day - scanned)} days away; the window is {window_days}."
        for other in sorted(other for other_day, other in history if other_day == day):
            if (diagnosis_named(other) or other) != (diagnosis_named(label) or label):
                when = date.fromordinal(day)
                raise Refusal(f"{table} gives {entry.subject} two diagnoses on {when}, {label} and {other}.")
        return dataclasses.replace(entry, diagnosis=label)

    return cohort.filtered(
        diagnosed, f"Diagnoses: from {table.name}, the nearest within {window_days} days of the scan."
    )


def at_baseline(cohort: Cohort) -> Cohort:
    """Each subject's earliest scan with a tracer. Scans whose order is not known all stay."""
    visits = defaultdict(list)
    for entry in cohort.entries:
        visits[entry.subject, entry.tracer].append(entry)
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
