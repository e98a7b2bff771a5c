import json

import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.domain.tracers import FLORBETAPIR, PIB, tracer_named
from pet_alzheimer.io.scan import Acquisition
from pet_alzheimer.quantification.calibration import calibrate
from pet_alzheimer.quantification.centiloid import PUBLISHED, amyloid_burden
from pet_alzheimer.report.cautions import cautions
from support.scans import save, stating, subject


@pytest.mark.parametrize(
    ("tracer", "suvr", "centiloid", "category"),
    [
        ("pib", 2.076, 100, "positive"),
        ("florbetaben", 1.10, 13.84, "intermediate"),
        ("florbetapir", 1.04, 0, "negative"),
        ("flutemetamol", 1.25, 30.615, "positive"),
        ("nav4694", 1.028, 0, "negative"),
    ],
)
def test_a_published_equation_gives_an_estimate_with_its_source(tracer, suvr, centiloid, category):
    burden = amyloid_burden(suvr, tracer_named(tracer), Acquisition(), PUBLISHED[tracer])
    assert (burden.centiloid, burden.category) == (pytest.approx(centiloid, abs=1e-6), category)
    assert burden.is_estimate and "estimate" in burden.note and "201" in burden.note


@pytest.mark.parametrize(
    ("minutes", "graded"), [(10, False), (44, False), (50, True), (60, True), (70, False), (90, False)]
)
def test_there_is_no_centiloid_outside_the_window(minutes, graded):
    burden = amyloid_burden(1.4, FLORBETAPIR, Acquisition(minutes_after_injection=minutes), PUBLISHED["florbetapir"])
    assert (burden.centiloid is not None, burden.category is not None) == (graded, graded)


@pytest.mark.parametrize(
    ("start", "end", "graded"),
    [
        (50, 60, True),
        (44, 64, True),
        (55, 75, True),
        (65, 70, True),
        (45, 50, False),
        (70, 90, False),
        (50, 110, False),
    ],
)
def test_a_centiloid_needs_the_scan_itself_in_the_window(start, end, graded):
    acquisition = Acquisition(minutes_after_injection=start, duration_min=end - start)
    burden = amyloid_burden(1.4, FLORBETAPIR, acquisition, PUBLISHED["florbetapir"])
    assert burden.centiloid == (pytest.approx(63) if graded else None)


def test_the_cautions_say_that_the_time_is_unknown_or_where_a_wrong_one_is_from(amyloid):
    unknown = measure_only(stating(amyloid.scan), "fbb")
    assert unknown.measurements.burden.centiloid is not None and "time is unknown" in unknown.measurements.burden.note
    assert "The time after injection is unknown" in cautions(unknown)[0]
    early = measure_only(stating(amyloid.scan, minutes_after_injection=20, time_origin="the sidecar"), "fbb")
    assert early.measurements.burden.centiloid is None
    assert "at 20 minutes after injection, by the sidecar" in cautions(early)[0] and "--minutes" in cautions(early)[0]


@pytest.mark.parametrize(("scatter", "accepted"), [(0.01, True), (0.2, False)])
def test_the_acceptance_test_can_pass_and_fail(scatter, accepted):
    random, young = np.random.default_rng(0), np.arange(79) < 34
    published = np.where(young, random.normal(0, 4, 79), random.normal(100, 18, 79))
    outcome = calibrate(PIB, 1.05 + published / 90 + random.normal(0, scatter, 79), published, young)
    assert outcome.accepted == accepted
    assert outcome.equation.slope == pytest.approx(90, rel=0.1)


def test_calibrate_stores_an_equation_that_later_scans_use(command, tmp_path):
    scans = [save(subject("florbetaben", number).scan, tmp_path / f"{number}.nii") for number in range(25)]
    suvr = np.array([measure_only(scan, "fbb").suvr for scan in scans])
    groups = np.where(suvr.argsort().argsort() < 10, "YC-0", "AD-100")

    def run(published, *more):
        rows = [f"{scan},{group},{value}" for scan, group, value in zip(scans, groups, published, strict=True)]
        (tmp_path / "gaain.csv").write_text("\n".join(["scan,group,centiloid", *rows, *more]))
        return command("calibrate", tmp_path / "gaain.csv", "--tracer", "fbb", "--out", tmp_path / "fbb.json")

    code, said = run([*(140 * suvr - 145)[:24], "high"])
    assert code == 1 and "line 26: the centiloid 'high'" in said and "Calibration needs" in said
    code, said = run(140 * suvr - 145 + np.resize([12, -12], 25))
    assert code == 1 and "fails the acceptance test" in said and not (tmp_path / "fbb.json").exists()
    code, said = run(140 * suvr - 145, "gone.nii,AD,100", f"{scans[0]},AD,100")
    assert code == 1 and "Accepted" in said and "line 27: there is no scan" in said and "the same image as" in said
    assert json.loads((tmp_path / "fbb.json").read_text())["r_squared"] > 0.999

    burden = measure_only(scans[2], "fbb", calibration=tmp_path / "fbb.json").measurements.burden
    assert burden.centiloid == pytest.approx(140 * suvr[2] - 145, abs=0.01) and not burden.is_estimate
    with pytest.raises(Refusal, match="for florbetaben, and the scan is florbetapir"):
        measure_only(scans[2], "av45", calibration=tmp_path / "fbb.json")
