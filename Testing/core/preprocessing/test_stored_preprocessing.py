"""A model, a normal database and a calibration are each used with the preprocessing that they record."""

import dataclasses
import json

import numpy as np
import pytest

from pet_alzheimer import Refusal, classify, measure_only
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.domain.preprocessing import Preprocessing
from pet_alzheimer.domain.tracers import FLORBETABEN
from pet_alzheimer.networks.model import bundled_model_file, load_model, save_model
from pet_alzheimer.preprocessing.preparation import prepare
from pet_alzheimer.quantification.calibration import calibrate, save_calibration
from pet_alzheimer.quantification.normals import Control, NormalsBuilder, save_normals
from pet_alzheimer.runtime.tensors import CPU
from support.scans import stating, subject


def model_with(tmp_path, **changes):
    model = load_model(bundled_model_file(METABOLISM), CPU)
    card = dataclasses.replace(model.card, preprocessing=dataclasses.replace(model.card.preprocessing, **changes))
    save_model(dataclasses.replace(model, card=card), tmp_path / "model")
    return tmp_path / "model"


def test_a_model_smooths_and_scales_as_its_card_says(fdg, tmp_path):
    def scores(**options):
        return classify(fdg.scan, heatmap=False, **options).probabilities

    assert scores(model=model_with(tmp_path, fwhm_mm=0)) == scores(input_fwhm=8) != scores()
    assert scores(model=model_with(tmp_path, assumed_input_fwhm_mm=3)) == scores(input_fwhm=3)
    assert scores(model=model_with(tmp_path, scaled_by=("pons",))) != pytest.approx(scores(), abs=0.01)


def test_a_model_that_needs_an_roi_this_release_lacks_is_refused(fdg, tmp_path):
    with pytest.raises(Refusal, match="no ROI 'centrum semiovale'"):
        classify(fdg.scan, model=model_with(tmp_path, scaled_by=("centrum semiovale",)))


def test_a_normal_database_is_compared_at_its_own_resolution(tmp_path):
    preprocessing = Preprocessing(scaled_by=("cerebellar-grey",), fwhm_mm=16)
    scans = [stating(subject("fdg", number).scan, tracer="fdg") for number in (0, 3)]
    builder = NormalsBuilder("fdg", preprocessing)
    for control in [Control.of(prepare(scan, StatedFacts(), CPU), preprocessing) for scan in scans] * 5:
        builder.add(control)
    save_normals(builder.build(), tmp_path / "normals")
    z_scores = measure_only(scans[0], normals=tmp_path / "normals").measurements.z_scores
    # Each of two images that are taken five times lies this far from their mean.
    assert np.median(np.abs(z_scores.voxels[z_scores.voxels != 0])) == pytest.approx(0.9**0.5, abs=1e-3)


@pytest.fixture
def calibration_with(tmp_path):
    def write(**changes):
        published = np.linspace(0, 100, 25)
        save_calibration(calibrate(FLORBETABEN, 1 + published / 100, published, np.arange(25) < 10), tmp_path / "c")
        stored = json.loads((tmp_path / "c").read_bytes())
        stored["equation"]["preprocessing"] |= changes
        (tmp_path / "c").write_text(json.dumps(stored))
        return tmp_path / "c"

    return write


def test_a_calibration_takes_the_suvr_that_it_was_made_for(amyloid, calibration_with):
    measured = measure_only(
        amyloid.scan, reference="pons", calibration=calibration_with(scaled_by=["pons"])
    ).measurements
    assert measured.burden.centiloid == pytest.approx(100 * (measured.regions[0].suvr - 1))


def test_a_calibration_for_another_registration_is_refused(amyloid, calibration_with):
    with pytest.raises(Refusal, match="no diffeomorphic registration"):
        measure_only(amyloid.scan, calibration=calibration_with(registration="diffeomorphic"))
