"""The model to beat: logistic regression on regional SUVR."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..datasets.splits import Split


def linear_probabilities(regional_suvr: np.ndarray, labels: np.ndarray, split: Split) -> np.ndarray:
    """For the split's test scans. Its penalty is chosen on the same validation scans as the network's choices."""
    logs = np.log(regional_suvr.clip(1e-3))
    features = make_pipeline(SimpleImputer(), StandardScaler()).fit(logs[split.training]).transform(logs)
    model, truth = LogisticRegression(class_weight="balanced", max_iter=2000, warm_start=True), labels[split.validation]
    candidates = []
    for regularisation_strength in (100, 10, 1, 0.1):
        model.set_params(alpha=regularisation_strength).fit(features[split.training], labels[split.training])
        scores = model.predict_proba(features)
        losses = -np.log(scores[split.validation, truth].clip(1e-9))
        candidates.append((np.sum(losses / np.bincount(truth)[truth]), -regularisation_strength, scores[split.test]))
    return min(candidates)[-1]
