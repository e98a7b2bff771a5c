"""The rows of a study's CSV files."""

from collections.abc import Iterator

from ..cohorts.cohort import Cohort
from ..study.experiments import Experiment
from ..study.jobs import NETWORK
from .published import CNN_BGRU_SOURCE
from .tables import Table


def prediction_rows(experiment: Experiment) -> list[dict]:
    """In the cohort's order."""
    folds = [number for number, fold in enumerate(experiment.splits.folds, 1) for _ in fold.test]
    scores, rows = experiment.scores[NETWORK].probabilities.tolist(), []
    for place, fold, answer, own in sorted(zip(experiment.tested, folds, experiment.answers, scores, strict=True)):
        entry = experiment.dataset.entries[place]
        about = {"subject": entry.subject, "scan": entry.scan, "diagnosis": entry.diagnosis}
        in_fold = {"fold": fold} if experiment.learns else {}
        rows.append({**about, **in_fold, "label": answer, **dict(zip(experiment.classes, own, strict=True))})
    return rows


def measure_rows(tables: list[Table]) -> Iterator[dict]:
    for table in tables:
        about = {"task": table.task, "trained_for": table.trained_for, "scans": table.scans, "subjects": table.subjects}
        for line in table.lines:
            for name, figure in line.figures.items():
                yield {
                    **about,
                    "scorer": line.scorer,
                    "measure": name,
                    **vars(figure),
                    "published_on_other_data": line.published.get(name),
                    "published_in": CNN_BGRU_SOURCE if name in line.published else None,
                }


def exclusion_rows(cohort: Cohort) -> list[dict]:
    return [{"subject": each.subject, "scan": each.scan, "reason": each.reason} for each in cohort.excluded]
