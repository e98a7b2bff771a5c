import dataclasses

import numpy as np
import pytest

from pet_alzheimer import classify, measure_only
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.dementias import ANTERIOR_TEMPORAL, DLB_LOSS, FRONTAL, OCCIPITAL
from pet_alzheimer.domain.families import AD_SIGNATURE, METABOLISM
from pet_alzheimer.networks.model import bundled_model_file, load_model, save_model
from pet_alzheimer.preprocessing.resolution import effective_fwhm_mm
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.quantification.differential import pattern_of
from pet_alzheimer.quantification.fdg_groups import load_fdg_groups
from pet_alzheimer.quantification.fdg_reference import Deviation
from pet_alzheimer.report.as_text import normals_line, report_text
from pet_alzheimer.report.record import result_record
from pet_alzheimer.report.report_data import ReportData
from pet_alzheimer.runtime.tensors import CPU, to_array, to_tensor
from pet_alzheimer.sample import SAMPLE_SCAN
from pet_alzheimer.space.atlas import USUAL_SCALE, load_atlas
from pet_alzheimer.space.regions import SIDED_REGIONS
from pet_alzheimer.space.sampling import blur
from support.scans import lowered, with_voxels


def deviation_with(losses, side=None):
    groups = load_fdg_groups()
    logs = [np.log1p(-losses.get(region, 0) * (side in (None, each))) for region, each in SIDED_REGIONS]
    return Deviation(np.array([*logs, 0, 0]), groups.controls.sd, groups.controls.mean, None)


@pytest.mark.parametrize(
    ("losses", "side", "label"),
    [
        ({}, None, "normal"),
        (dict.fromkeys(AD_SIGNATURE, 0.2), None, "AD"),
        (dict.fromkeys(AD_SIGNATURE, 0.3), "left", "AD"),
        (DLB_LOSS, None, "DLB"),
        (dict.fromkeys(FRONTAL, 0.25), None, "FTD"),
        (dict.fromkeys((*FRONTAL, *ANTERIOR_TEMPORAL), 0.25), "right", "FTD"),
        (dict.fromkeys(OCCIPITAL, 0.25), None, "other"),
        ({"cerebellum": 0.4}, "left", "other"),
    ],
)
def test_a_pattern_is_named_whatever_the_scale(losses, side, label):
    deviation = deviation_with(losses, side)
    pattern, brighter = (pattern_of(dataclasses.replace(deviation, logs=deviation.logs + each)) for each in (0, 0.5))
    assert pattern.label == label and sum(pattern.scores.values()) == pytest.approx(1)
    assert brighter.scores == pytest.approx(pattern.scores)


@pytest.fixture(scope="module")
def frontal(fdg):
    return lowered(fdg.scan, fdg.template_to_scan, load_atlas().near(*FRONTAL, "temporal pole"), 0.3)


def test_a_look_alike_withholds_the_bundled_label_and_is_named_with_its_findings(frontal):
    result = classify(frontal, heatmap=False)
    record = result_record(result)
    assert (record["label"], record["pattern"]["label"]) == ("indeterminate", "FTD")
    text = report_text(ReportData(record, result.maps, {}))
    assert all(words in text for words in ("frontotemporal dementia", "cingulate island ratio", "no FTD scan"))
    assert "frontal" in record["pattern"]["findings"][0] and "parietal" not in record["pattern"]["findings"][0]


def test_it_does_not_overrule_a_users_model(frontal, tmp_path):
    model = load_model(bundled_model_file(METABOLISM), CPU)
    own = dataclasses.replace(
        model,
        card=dataclasses.replace(model.card, defers_to_differential=False),
        outlier_detector=dataclasses.replace(model.outlier_detector, limit_sd=1000),
    )
    save_model(own, tmp_path / "own")
    result = classify(frontal, model=tmp_path / "own", heatmap=False)
    assert result.label in CLASSES and result.pattern.label == "FTD" and "frontotemporal" in result.findings[-1]


def test_amyloid_has_neither_a_pattern_nor_bundled_z_scores(amyloid):
    record = result_record(measure_only(amyloid.scan))
    assert record["pattern"] is record["normals"] is None


def test_a_region_is_outside_its_normal_range_exactly_when_its_z_is_beyond_2(frontal):
    record = result_record(measure_only(frontal, reference="cerebellar-grey"))
    below = [each["suvr"] < each["normal_range"][0] for each in record["regions"]]
    assert below == [each["z"] < -2 for each in record["regions"]] and 0 < sum(below) < 15
    assert "CDI" in normals_line(record) and "aged 50 to 89" in normals_line(record)


def test_z_scores_allow_for_age_and_an_age_outside_the_controls_is_marked(fdg):
    place = SIDED_REGIONS.index(("anterior cingulate", "left"))
    young, youngest, old = (measure_only(fdg.scan, age=age) for age in (30, 50, 85))
    assert young.measurements.z_scores.regions == youngest.measurements.z_scores.regions
    assert old.measurements.z_scores.regions[place] > youngest.measurements.z_scores.regions[place] + 1
    assert ["outside the controls' range" in " ".join(each.cautions) for each in (young, old)] == [True, False]


def test_z_scores_hold_when_a_sharp_scan_was_smoothed_without_saying_so():
    sharp = read_scan(SAMPLE_SCAN)
    smooth = with_voxels(sharp, to_array(blur(to_tensor(sharp.voxels), sharp.grid, 7)))
    one, other = (measure_only(each) for each in (sharp, smooth))
    own_mm, smoothed_mm = (effective_fwhm_mm(each.scan.registered) for each in (one, other))
    assert smoothed_mm == pytest.approx(np.hypot(own_mm, 7 / USUAL_SCALE), abs=1)
    assert other.measurements.z_scores.regions == pytest.approx(one.measurements.z_scores.regions, abs=0.4)
