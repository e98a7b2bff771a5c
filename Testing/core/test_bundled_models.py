"""The bundled models, and the alignment under them, on simulated subjects that they have never seen."""

import dataclasses

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.networks.model import MODELS_FOLDER, bundled_model_file, load_model
from pet_alzheimer.pipeline.classification import classify_prepared
from pet_alzheimer.preprocessing.preparation import prepare
from pet_alzheimer.preprocessing.registered_scan import on_template
from pet_alzheimer.preprocessing.registration import Registration
from pet_alzheimer.preprocessing.registration_checks import mean_distance_mm
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.quantification.differential import pattern_of
from pet_alzheimer.quantification.fdg_reference import Deviation
from pet_alzheimer.quantification.suvr import composite_suvr, regional_suvr
from pet_alzheimer.runtime.processes import in_processes
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.simulate.subjects import simulate_subject
from pet_alzheimer_train.bundle.models import BUNDLED_MODELS
from pet_alzheimer_train.evaluation.metrics import figures_of
from pet_alzheimer_train.study.experiments import LINEAR
from pet_alzheimer_train.study.jobs import NETWORK

FRESH = 120
# In AUC. On amyloid, the network only equals the linear model.
LEAST_GAIN = {"fdg": 0.015, "amyloid": -0.03}
LABELS = np.arange(FRESH) % 3


@pytest.fixture(scope="module", params=BUNDLED_MODELS)
def fresh(request):
    tracers = BUNDLED_MODELS[request.param].tracers

    def examine(number):
        tracer = tracers[number // 3 % len(tracers)]
        subject = simulate_subject(tracer, 1, number)
        scan, suvr = prepare(subject.scan, StatedFacts(), CPU), tracer.family.suvr_preprocessing
        pattern = pattern_of(Deviation.of(scan)) if tracer.family.has_differential else None
        answer = classify_prepared(
            scan, load_model(bundled_model_file(tracer.family), CPU), pattern, None, lambda: None
        )
        at_true_pose = on_template(working_copy(subject.scan, CPU), Registration(subject.template_to_scan, 1))
        return {
            "scores": list(answer.probabilities.values()),
            "label": answer.label,
            "outlier": answer.is_outlier,
            "regions": np.log(regional_suvr(scan.registered, tracer.family.reference)),
            "off_mm": mean_distance_mm(scan.registered.registration.template_to_scan, subject.template_to_scan),
            "suvr_error": composite_suvr(scan, suvr)
            / composite_suvr(dataclasses.replace(scan, registered=at_true_pose), suvr)
            - 1,
        }

    rows = list(in_processes(examine, [(number,) for number in range(FRESH)], request.param))
    return {"name": request.param} | {key: np.array([row[key] for row in rows]) for key in rows[0]}


def test_the_network_is_no_worse_than_a_linear_model_on_regional_uptake(fresh):
    linear = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=1000))
    out_of_fold = cross_val_predict(linear, fresh["regions"], LABELS, cv=20, method="predict_proba")
    network_auc = figures_of(fresh["scores"], LABELS, CLASSES)["auc"]
    linear_auc = figures_of(out_of_fold, LABELS, CLASSES)["auc"]
    print(f"{fresh['name']}: network {network_auc:.3f}, linear {linear_auc:.3f}")
    assert network_auc > linear_auc + LEAST_GAIN[fresh["name"]]


def test_the_scores_are_calibrated(fresh):
    # The test's classes are equally common, whatever the model's priors.
    priors = load_model(MODELS_FOLDER / f"{fresh['name']}.safetensors", CPU).card.priors or dict.fromkeys(CLASSES, 1)
    weighted = fresh["scores"] / list(priors.values())
    scores, truth = (weighted / weighted.sum(1, keepdims=True)).ravel(), (LABELS[:, None] == np.arange(3)).ravel()
    for third in np.array_split(np.argsort(scores), 3):
        assert truth[third].mean() == pytest.approx(scores[third].mean(), abs=0.09)


def test_every_class_that_the_tracer_can_tell_is_predicted_and_few_scans_are_indeterminate(fresh):
    # Amyloid alone does not stage a person, so that model has little reason to say MCI.
    classes, most = (CLASSES, 0.25) if fresh["name"] == "fdg" else (("NC", "AD"), 0.4)
    assert all((fresh["label"] == name).mean() > 0.05 for name in classes)
    assert (fresh["label"] == "indeterminate").mean() <= most
    assert fresh["outlier"].mean() <= 0.05


def test_registration_recovers_the_true_pose_and_suvr(fresh):
    print(fresh["name"], np.percentile(fresh["off_mm"], [50, 100]), np.percentile(abs(fresh["suvr_error"]), 95))
    assert fresh["off_mm"].max() < 3
    assert np.mean(np.abs(fresh["suvr_error"]) < 0.02) >= 0.95


def test_the_bundled_models_are_small_and_say_what_they_learned_from():
    files = list(MODELS_FOLDER.iterdir())
    assert len(files) == len(BUNDLED_MODELS) and sum(file.stat().st_size for file in files) < 16e6
    for file in files:
        card = load_model(file, CPU).card
        assert "simulated" in card.trained_on and "not validated on patients" in card.notice
        # Here the linear model had all of the network's training subjects.
        assert card.figures["scores"][NETWORK]["auc"] > card.figures["scores"][LINEAR]["auc"] + LEAST_GAIN[file.stem]
