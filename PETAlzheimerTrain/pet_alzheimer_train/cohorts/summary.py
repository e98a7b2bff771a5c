"""Who is in a cohort, by class."""

import statistics
from collections import Counter
from collections.abc import Sequence

from .cohort import Cohort, Entry, Exclusion, counts


def demographics(entries: Sequence[Entry]) -> list[dict[str, object]]:
    """A row for each class. A subject counts once in a class, at their first scan there."""
    rows: list[dict[str, object]] = []
    for name, (subjects, scans) in counts(entries).items():
        people = {entry.subject: entry for entry in reversed(entries) if entry.diagnosis == name}.values()
        ages = [each.age_years for each in people if each.age_years]
        sexes = Counter(each.sex for each in people)
        rows.append(
            {
                "class": name,
                "subjects": subjects,
                "scans": scans,
                "age_known": len(ages),
                "age_mean": statistics.fmean(ages) if ages else None,
                "age_sd": statistics.stdev(ages) if len(ages) > 1 else None,
                "female": sexes["female"],
                "male": sexes["male"],
                "sites": len({each.site for each in people if each.site}),
            }
        )
    return rows


def described(cohort: Cohort) -> list[str]:
    """The classes, and how they were arrived at."""
    lines = []
    tracers = sorted({entry.tracer or "" for entry in cohort.entries})
    for tracer in tracers:
        lines += [f"{tracer or 'Tracer not stated'}:"] if len(tracers) > 1 else []
        lines += map(_class_line, demographics([each for each in cohort.entries if (each.tracer or "") == tracer]))
    return [*lines, *cohort.notes]


def exclusions_counted(cohort: Cohort) -> list[str]:
    """Faults are listed one by one."""
    counted = Counter(each.reason for each in cohort.excluded if not each.is_fault)
    faults = [each for each in cohort.excluded if each.is_fault]
    return [*(f"Left out {count}: {reason}" for reason, count in counted.most_common()), *exclusions_listed(faults)]


def exclusions_listed(excluded: Sequence[Exclusion]) -> list[str]:
    return [f"Left out {', '.join(filter(None, [each.subject, each.scan]))}: {each.reason}" for each in excluded]


def _class_line(row: dict) -> str:
    parts = [f"{row['class']:<4}{row['subjects']:>6} subjects{row['scans']:>6} scans"]
    if row["age_known"]:
        spread = "" if row["age_sd"] is None else f" (SD {row['age_sd']:.1f})"
        known = f" in {row['age_known']}" if row["age_known"] < row["subjects"] else ""
        parts.append(f"age {row['age_mean']:.1f}{spread}{known}")
    if row["female"] or row["male"]:
        parts.append(f"{row['female']} female, {row['male']} male")
    if row["sites"]:
        parts.append(f"sites: {row['sites']}")
    return "   ".join(parts)
