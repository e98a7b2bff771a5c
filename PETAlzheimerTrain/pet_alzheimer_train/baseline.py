"""The model to beat: logistic regression on regional SUVR."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .splits import Split


def linear_probabilities(regional_suvr: np.ndarray, labels: np.ndarray, split: Split) -> np.ndarray:
    """For the split's test scans. Its penalty is chosen on the same validation scans as the network's choices."""
    features = np.log(regional_suvr.clip(1e-3))
    candidates = [
        make_pipeline(
            SimpleImputer(), StandardScaler(), LogisticRegression(C=freedom, class_weight="balanced", max_iter=2000)
        ).fit(features[split.training], labels[split.training])
        for freedom in (0.01, 0.1, 1, 10)
    ]
    held_out, truth = features[split.validation], labels[split.validation]
    best = min(candidates, key=lambda model: log_loss(truth, model.predict_proba(held_out), labels=model.classes_))
    return best.predict_proba(features[split.test])
