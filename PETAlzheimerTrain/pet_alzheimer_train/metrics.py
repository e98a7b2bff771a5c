"""How well scores match labels. A close call counts as its leading class, so that no scan is left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, roc_auc_score

from pet_alzheimer.diagnoses import INDETERMINATE, label_for


def figures_of(probabilities: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """`auc` is the mean over the classes of each against the rest; the others set a class against the first."""
    confusion = confusion_matrix(labels, probabilities.argmax(1), labels=range(len(classes)))
    present = np.unique(labels)
    answers = [label_for(dict(zip(classes, row, strict=True))) for row in probabilities]
    chosen = probabilities[np.arange(len(labels)), labels]
    return {
        "scans": len(labels),
        "auc": _mean([_auc(labels == place, probabilities[:, place]) for place in present]),
        "auc_by_pair": {
            f"{name}/{classes[0]}": _auc_against_first(probabilities, labels, place)
            for place, name in reversed(list(enumerate(classes))[1:])
        },
        "accuracy": float(confusion.trace() / len(labels)),
        "balanced_accuracy": float(np.mean(confusion.diagonal()[present] / confusion.sum(1)[present])),
        "log_loss": float(-np.log(chosen.clip(1e-9)).mean()),
        "indeterminate": answers.count(INDETERMINATE) / len(labels),
        "confusion": confusion.tolist(),
    }


def _auc_against_first(probabilities: np.ndarray, labels: np.ndarray, place: int) -> float | None:
    pair = np.isin(labels, [0, place])
    logs = np.log(probabilities[pair].clip(1e-30))
    return _auc(labels[pair] == place, logs[:, place] - logs[:, 0])


def _auc(positive: np.ndarray, scores: np.ndarray) -> float | None:
    return float(roc_auc_score(positive, scores)) if positive.any() and not positive.all() else None


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
