import dataclasses

import numpy as np
import pytest

from pet_alzheimer import classify
from pet_alzheimer.domain.classes import CLASSES, ClassSet, median_class
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.networks.model import bundled_model_file, load_model, save_model
from pet_alzheimer.report.record import result_record
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.sample import SAMPLE_SCAN


@pytest.mark.parametrize(
    ("present", "control", "target"),
    [(["AD", "NC"], "NC", "AD"), (["NC", "MCI"], "NC", "MCI"), (["MCI", "AD"], "MCI", "AD")],
)
def test_a_subset_keeps_its_order_and_has_a_control_and_a_target(present, control, target):
    assert CLASSES.subset(present) == ClassSet((control, target), control, target)


@pytest.mark.parametrize(
    ("scores", "label"), [((0.51, 0.48, 0.01), "NC"), ((0.4, 0.2, 0.4), "MCI"), ((0.05, 0.44, 0.51), "AD")]
)
def test_the_median_class_leaves_no_scan_undecided(scores, label):
    assert median_class(dict(zip(CLASSES, scores, strict=True))) == label


def test_the_pairs_set_each_class_against_the_control_wherever_that_stands():
    classes = ClassSet(("FTD", "AD", "NC"), control="NC", target="AD")
    assert [pair.names for pair in classes.pairs()] == [("NC", "AD"), ("NC", "FTD")]


def test_the_heatmap_is_the_targets_and_not_the_last_class(sample_result, tmp_path):
    model = load_model(bundled_model_file(METABOLISM), CPU)
    card = dataclasses.replace(model.card, classes=dataclasses.replace(CLASSES, target="MCI"))
    save_model(dataclasses.replace(model, card=card), tmp_path / "model")
    result = classify(SAMPLE_SCAN, model=tmp_path / "model")
    np.testing.assert_array_equal(result.classification.heatmap, sample_result.maps["heatmap-MCI"])
    assert "towards MCI" in result_record(result)["heatmap_meaning"]
