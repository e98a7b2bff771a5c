import numpy as np
import pytest
from sklearn import metrics

from pet_alzheimer_train.evaluation.metrics import measures_of, point_measures, resampled


@pytest.mark.parametrize("classes", [2, 3])
def test_the_measures_are_scikit_learns_also_with_ties_and_repeats(classes):
    random = np.random.default_rng(classes)
    labels, counted = random.integers(classes, size=200), random.integers(4, size=200)
    scores = random.integers(1, 5, (200, classes)) + 2 * np.eye(classes)[labels]
    scores /= scores.sum(1, keepdims=True)
    ours = {name: each[0] for name, each in measures_of(scores, labels, counted[None]).items()}
    truth, scores = labels.repeat(counted), scores.repeat(counted, 0)
    called = scores.argmax(1)
    rest = [metrics.recall_score(truth != each, called != each) for each in ([1] if classes == 2 else range(3))]
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
            "sensitivity": metrics.recall_score(truth, called, average="binary" if classes == 2 else "macro"),
            "specificity": np.mean(rest),
            "auc": metrics.roc_auc_score(truth, scores[:, 1] if classes == 2 else scores, multi_class="ovr"),
        }
    )


def test_a_measure_that_lacks_a_class_is_undefined():
    measured = point_measures(np.array([[0.7, 0.3], [0.4, 0.6]]), np.array([0, 0]))
    assert np.isnan([measured["auc"], measured["sensitivity"]]).all() and measured["specificity"] == 0.5


def test_more_scans_of_the_same_subjects_do_not_narrow_an_interval():
    random = np.random.default_rng(0)
    labels, scores = np.arange(100) % 2, random.dirichlet([1, 1], 100)

    def spread(visits):
        subjects, truth = [str(n) for n in np.arange(100).repeat(visits)], labels.repeat(visits)
        counted = resampled(subjects, truth, np.random.default_rng(1), 1000)
        return measures_of(scores.repeat(visits, 0), truth, counted)["auc"].std()

    # The standard error of an AUC at chance, for 50 against 50.
    assert spread(1) == pytest.approx(np.sqrt(101 / 12 / 2500), rel=0.1)
    assert spread(5) == pytest.approx(spread(1))
