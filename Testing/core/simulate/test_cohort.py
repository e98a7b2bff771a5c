import csv

import numpy as np
import pytest

from pet_alzheimer import measure_only
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.tracers import FDG, FLORBETAPIR
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.simulate.disease import draw_disease
from pet_alzheimer.simulate.subjects import true_probabilities
from support.scans import subject


def test_a_seed_gives_the_same_cohort_and_another_seed_another(command, tmp_path):
    def first_scan(seed, name):
        assert (
            command("simulate", "--tracer", "av45", "--subjects", 3, "--seed", seed, "--out", tmp_path / name)[0] == 0
        )
        with (tmp_path / name / "cohort.csv").open() as table:
            rows = list(csv.DictReader(table))
        assert list(rows[0]) == ["subject", "scan", "diagnosis"] and [row["diagnosis"] for row in rows] == [
            "NC",
            "MCI",
            "AD",
        ]
        return read_scan(tmp_path / name / rows[0]["scan"])

    one, same, other = first_scan(1, "a"), first_scan(1, "b"), first_scan(2, "c")
    assert np.array_equal(one.voxels, same.voxels) and not np.array_equal(one.voxels, other.voxels)
    assert one.acquisition.simulated and one.acquisition.tracer == "florbetapir"


def test_someones_own_cohort_table_is_not_overwritten(command, tmp_path):
    (tmp_path / "cohort.csv").write_text("mine")
    assert command("simulate", "--tracer", "fdg", "--subjects", 1, "--out", tmp_path)[0] == 1
    assert (tmp_path / "cohort.csv").read_text() == "mine"


def test_mci_is_a_fifth_as_severe_as_ad_and_the_classes_overlap():
    random = np.random.default_rng(0)
    nc, mci, ad = (np.array([draw_disease(name, random).severity for _ in range(2000)]) for name in CLASSES)
    assert [nc.mean(), mci.mean(), ad.mean()] == pytest.approx([0.015, 3 / 14, 1], abs=0.03)
    assert (ad == 0).any() and (mci > np.median(ad)).any() and (nc > 0.2).any()


@pytest.mark.parametrize("tracer", [FDG, FLORBETAPIR])
def test_the_true_probabilities_are_calibrated(tracer):
    scores = np.array([list(true_probabilities(tracer, 5, number).values()) for number in range(1500)]).ravel()
    truth = (np.arange(1500)[:, None] % 3 == np.arange(3)).ravel()
    for fifth in np.array_split(np.argsort(scores), 5):
        assert truth[fifth].mean() == pytest.approx(scores[fifth].mean(), abs=0.04)
    assert scores.std() > 0.15


def test_simulated_amyloid_scans_span_the_centiloid_scale():
    centiloids = [
        measure_only(subject("florbetaben", number).scan).measurements.burden.centiloid for number in range(18)
    ]
    assert -25 < min(centiloids) < 10 and 80 < max(centiloids) < 190
