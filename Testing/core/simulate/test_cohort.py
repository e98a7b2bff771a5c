import csv

import numpy as np

from pet_alzheimer import measure_only
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.simulate.disease import draw_severity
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


def test_the_classes_are_ordered_and_overlap():
    random = np.random.default_rng(0)
    nc, mci, ad = (np.array([draw_severity(name, random) for _ in range(500)]) for name in ("NC", "MCI", "AD"))
    assert nc.mean() < 0.02 < 0.08 < mci.mean() < 0.13 < 0.19 < ad.mean()
    assert (ad == 0).any() and (mci > np.median(ad)).any() and (nc > 0.05).any()


def test_simulated_amyloid_scans_span_the_centiloid_scale():
    centiloids = [
        measure_only(subject("florbetaben", number).scan).measurements.burden.centiloid for number in range(18)
    ]
    assert -25 < min(centiloids) < 10 and 80 < max(centiloids) < 190
