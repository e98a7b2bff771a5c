"""The papers' tables: for each task, a row for each scorer, with confidence intervals by subject."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pet_alzheimer.domain.classes import ClassSet

from ..evaluation.metrics import MEASURES, RESAMPLES, defined, in_pair, measures_of, pairs_of, point_measures, resampled
from ..study.experiments import LINEAR, Experiment, Scored
from ..study.jobs import NETWORK
from .published import published

THREE_CLASSES = "three classes"
SHUFFLED_LINEAR = "linear model on shuffled labels"
_RESAMPLES_AT_ONCE = 200


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, value: float, samples: np.ndarray) -> "Estimate":
        """With the middle 95% of the samples."""
        samples = samples[np.isfinite(samples)]
        return cls(defined(value), *(np.percentile(samples, [2.5, 97.5]).tolist() if len(samples) else (None, None)))


@dataclass(frozen=True)
class Line:
    scorer: str
    figures: dict[str, Estimate]
    published: dict[str, float]


@dataclass(frozen=True, eq=False)
class Table:
    task: str
    trained_for: str  # the task of the models that were scored
    scans: int
    subjects: int
    lines: list[Line]
    gain_on_linear: Estimate | None  # in AUC, over the same resamples
    scores: dict[str, Scored]


def tables_of(experiment: Experiment) -> list[Table]:
    """A binary task of a three-class model compares its scores for the two classes, on the scans of those two."""
    tasks: dict[str, ClassSet | None] = {THREE_CLASSES: None} if len(experiment.classes) == 3 else {}
    tasks |= pairs_of(experiment.classes)
    shuffles, labels = list(experiment.shuffles()), experiment.labels[experiment.tested]
    return [
        _table(experiment, task, next(iter(tasks)), pair, shuffles)
        for task, pair in tasks.items()
        if pair is None or np.isin(labels, [*map(experiment.classes.index, pair)]).any()
    ]


def _table(experiment: Experiment, task: str, trained_for: str, pair: ClassSet | None, shuffles: list[Scored]) -> Table:
    subjects = np.array([experiment.dataset.entries[each].subject for each in experiment.tested])
    in_task = partial(_in_task, experiment.classes, pair)
    lines, samples, scores = [], {}, {}
    for scorer, whole in experiment.scores.items():
        among, scores[scorer] = in_task(whole)
        samples[scorer] = _bootstrap(scores[scorer], subjects[among].tolist())
        values = point_measures(scores[scorer].probabilities, scores[scorer].labels)
        figures = {name: Estimate.of(values[name], samples[scorer][name]) for name in MEASURES}
        lines.append(Line(scorer, figures, published(experiment.settings.architecture.name, task, scorer)))
    gain = None
    if shuffles:
        turns = [point_measures(each.probabilities, each.labels) for _, each in map(in_task, shuffles)]
        by_measure = {name: np.array([turn[name] for turn in turns]) for name in MEASURES}
        figures = {name: Estimate.of(each.mean(), each) for name, each in by_measure.items()}
        lines.append(Line(SHUFFLED_LINEAR, figures, {}))
        network, linear = (
            point_measures(scores[each].probabilities, scores[each].labels) for each in (NETWORK, LINEAR)
        )
        gain = Estimate.of(network["auc"] - linear["auc"], samples[NETWORK]["auc"] - samples[LINEAR]["auc"])
    among = in_task(experiment.scores[NETWORK])[0]
    return Table(task, trained_for, int(among.sum()), len(set(subjects[among])), lines, gain, scores)


def _in_task(classes: ClassSet, pair: ClassSet | None, scored: Scored) -> tuple[np.ndarray, Scored]:
    if pair is None:
        return scored.labels >= 0, scored
    among, probabilities, labels = in_pair(scored.probabilities, scored.labels, classes, pair)
    return among, Scored(probabilities, labels)


def _bootstrap(scored: Scored, subjects: list[str]) -> dict[str, np.ndarray]:
    """Every scorer gets the same resamples."""
    random = np.random.default_rng(0)
    parts = [
        measures_of(scored.probabilities, scored.labels, resampled(subjects, scored.labels, random, _RESAMPLES_AT_ONCE))
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in MEASURES}
