"""How well scores match labels. A close call counts as its leading class, so that no scan is left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from pet_alzheimer.domain.classes import INDETERMINATE, ClassSet, label_for

MEASURES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")
RESAMPLES = 2000


def measures_of(probabilities: np.ndarray, labels: np.ndarray, counted: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure for each row of `counted`, (resamples, scans), which says how often a scan counts. NaN if undefined.

    Of two classes the second is the positive one. With three, sensitivity, specificity and AUC are means over the
    classes that are present, each against the rest.
    """
    called, class_count = probabilities.argmax(1), probabilities.shape[1]
    present = np.unique(labels) if len(labels) else np.arange(class_count)
    positives = [1] if class_count == 2 else present

    def share(hits: np.ndarray, among: np.ndarray) -> np.ndarray:
        return (counted @ (hits & among).astype(float)) / (counted @ among.astype(float))

    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "accuracy": share(called == labels, labels >= 0),
            "balanced_accuracy": np.mean([share(called == each, labels == each) for each in present], 0),
            "sensitivity": np.mean([share(called == each, labels == each) for each in positives], 0),
            "specificity": np.mean([share(called != each, labels != each) for each in positives], 0),
            "auc": np.mean([_auc(probabilities[:, each], labels == each, counted) for each in positives], 0),
        }


def point_measures(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    return {
        name: float(each[0]) for name, each in measures_of(probabilities, labels, np.ones((1, len(labels)))).items()
    }


def resampled(subjects: Sequence[str], labels: np.ndarray, random: np.random.Generator, times: int) -> np.ndarray:
    """(times, scans): how often each scan counts when subjects are drawn with replacement, within their class."""
    _, firsts, person = np.unique(subjects, return_index=True, return_inverse=True)
    drawn = np.zeros((times, len(firsts)))
    for label in np.unique(labels[firsts]):
        size = (among := labels[firsts] == label).sum()
        drawn[:, among] = random.multinomial(size, np.full(size, 1 / size), times)
    return drawn[:, person]


def in_pair(
    probabilities: np.ndarray, labels: np.ndarray, classes: ClassSet, pair: ClassSet
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The task of one class against the control: which scans are in it, their two scores, and their labels."""
    control, target = classes.index(pair.control), classes.index(pair.target)
    among = np.isin(labels, [control, target])
    scores = probabilities[among][:, [control, target]].clip(1e-30)
    return among, scores / scores.sum(1, keepdims=True), (labels[among] == target).astype(int)


def pairs_of(classes: ClassSet) -> dict[str, ClassSet]:
    """Each such task by its name, such as AD/NC."""
    return {f"{pair.target}/{pair.control}": pair for pair in classes.pairs()}


def confusion_of(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(true class, called class)."""
    size = probabilities.shape[1]
    return np.bincount(labels * size + probabilities.argmax(1), minlength=size**2).reshape(size, size)


def figures_of(probabilities: np.ndarray, labels: np.ndarray, classes: ClassSet) -> dict[str, Any]:
    """What a model's card records."""
    whole = point_measures(probabilities, labels)
    answers = [label_for(dict(zip(classes, row, strict=True))) for row in probabilities]
    return {
        "scans": len(labels),
        **{name: defined(whole[name]) for name in ("auc", "accuracy", "balanced_accuracy")},
        "auc_by_pair": {
            name: defined(point_measures(*in_pair(probabilities, labels, classes, pair)[1:])["auc"])
            for name, pair in pairs_of(classes).items()
        },
        "log_loss": float(-np.log(probabilities[np.arange(len(labels)), labels].clip(1e-9)).mean()),
        "indeterminate": answers.count(INDETERMINATE) / len(labels),
        "confusion": confusion_of(probabilities, labels).tolist(),
    }


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _auc(scores: np.ndarray, positive: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The chance that a positive scan outscores a negative one, with ties as half."""
    levels, rank = np.unique(scores, return_inverse=True)
    at_level = sparse.csr_array((np.ones(len(rank)), (np.arange(len(rank)), rank)), (len(rank), len(levels)))
    positives, negatives = (counted * positive) @ at_level, (counted * ~positive) @ at_level
    return (positives * (negatives.cumsum(1) - negatives / 2)).sum(1) / (positives.sum(1) * negatives.sum(1))
