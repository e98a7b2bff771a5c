"""The bundled models on real PET. Group means are smoother than any person's scan: a check, not a validation."""

import itertools

import nibabel.ecat
import numpy as np
import pydicom
import pytest

from pet_alzheimer import Refusal, classify, measure_only
from pet_alzheimer.domain.dementias import DLB_LOSS, FRONTAL, OCCIPITAL
from pet_alzheimer.domain.families import AD_SIGNATURE
from pet_alzheimer.io.reading import open_frames
from pet_alzheimer.preprocessing import registration, registration_checks
from pet_alzheimer.preprocessing.registered_scan import on_template
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.report.record import result_record
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.space.atlas import BRAIN_CENTRE_MM, load_atlas
from pet_alzheimer.space.grid import affine, transform
from support.scans import assert_same, head_turned, header_moved, lowered, on_scan, stored_as, with_voxels


@pytest.fixture(scope="module")
def normal_mean(check_data):
    scan = read_scan(check_data / "fdg/normal_mean_cnpet.nii.gz")
    return scan, classify(scan, heatmap=False)


@pytest.fixture(scope="module")
def planted(normal_mean):
    scan, result = normal_mean
    return lambda regions, by, side=None: lowered(
        scan, result.template_to_scan, load_atlas().near(*regions, side=side), by
    )


def test_the_fdg_means_read_as_expected(check_data, normal_mean):
    assert normal_mean[1].label == "NC"
    assert classify(check_data / "fdg/mean_magia.nii.gz", heatmap=False).label in ("NC", "MCI")
    assert classify(check_data / "fdg/mixed_mean_dellarosa.nii.gz", heatmap=False).label in ("NC", "MCI")


def test_lowering_the_ad_signature_moves_the_normal_mean_steadily_through_mci_to_ad(planted):
    results = [classify(planted(AD_SIGNATURE, by), heatmap=False) for by in np.linspace(0, 0.3, 13)]
    assert np.diff([result.probabilities["AD"] for result in results]).min() > 0
    assert [label for label, _ in itertools.groupby(result.label for result in results)] == ["NC", "MCI", "AD"]


@pytest.mark.parametrize("region", ["sensorimotor", "cerebellum"])
def test_lowering_a_spared_region_does_not_give_ad(planted, region):
    assert classify(planted([region], 0.3), heatmap=False).probabilities["AD"] < 0.15


@pytest.mark.parametrize("name", ["normal_mean_cnpet", "mean_magia"])
def test_a_normal_mean_is_quiet_and_the_patterns_planted_in_it_are_named(check_data, name):
    scan = read_scan(check_data / f"fdg/{name}.nii.gz")
    normal = classify(scan)
    assert (normal.label, normal.pattern.label) == ("NC", "normal") and min(normal.measurements.z_scores.regions) > -2
    assert result_record(normal)["evidence_in_words"].startswith("No region shows")
    for label, named, losses in [
        ("DLB", "Lewy bodies", DLB_LOSS),
        ("FTD", "frontotemporal", dict.fromkeys((*FRONTAL, "temporal pole"), 0.2)),
        ("other", "occipital", dict.fromkeys(OCCIPITAL, 0.2)),
        ("other", "occipital", dict.fromkeys(OCCIPITAL, 0.35)),
    ]:
        loss = sum(share * load_atlas().near(region) for region, share in losses.items())
        result = classify(lowered(scan, normal.template_to_scan, loss, 1), heatmap=False)
        assert (result.pattern.label, result.label) == (label, "indeterminate") and named in result.findings[0]


@pytest.mark.parametrize("order", ["LAS", "RAS"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_heatmap_finds_a_lesion_on_one_side(normal_mean, planted, side, order):
    scan = stored_as(planted(AD_SIGNATURE, 0.3, side), order)
    positive = classify(scan).heatmap.clip(0)
    x_mm = transform(scan.voxel_to_ras, np.moveaxis(np.indices(positive.shape), 0, -1))[..., 0]
    lesion = on_scan(load_atlas().near(*AD_SIGNATURE, side=side), scan, normal_mean[1].template_to_scan)
    assert positive[x_mm < 0 if side == "left" else x_mm > 0].sum() > 0.7 * positive.sum()
    assert lesion.flat[positive.argmax()] > 0.5


@pytest.mark.parametrize(
    "change",
    [
        lambda scan: stored_as(scan, "PIL"),
        lambda scan: with_voxels(scan, scan.voxels * 1e-8),
        lambda scan: with_voxels(scan, scan.voxels * 1e7),
        lambda scan: header_moved(scan, (25, 0, 0)),
        lambda scan: header_moved(scan, (0, -18, 18)),
        lambda scan: with_voxels(scan, np.where(scan.voxels > 0, scan.voxels, np.nan)),
    ],
    ids=["storage order", "tiny", "huge", "header pitched", "header rolled", "NaN background"],
)
def test_what_is_not_in_the_picture_changes_no_score(planted, change):
    # Halfway to AD, where the scores are at their most sensitive.
    scan = planted(AD_SIGNATURE, 0.15)
    expected = classify(scan, heatmap=False).probabilities
    assert classify(change(scan), heatmap=False).probabilities == pytest.approx(expected, abs=0.003)


def test_turning_the_head_in_the_scanner_changes_no_score_by_much(check_data):
    scan = read_scan(check_data / "fdg/mean_magia.nii.gz")
    expected = classify(scan, heatmap=False).probabilities
    assert classify(head_turned(scan, (20, 8, -12))[0], heatmap=False).probabilities == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.parametrize(
    ("name", "suvr", "category", "is_nc"),
    [
        ("negative_mean", 1.04, "negative", True),
        ("positive_mean", 1.51, "positive", False),
        ("patient", 1.35, "positive", False),
    ],
)
def test_the_amyloid_scans_read_as_expected(check_data, name, suvr, category, is_nc):
    result = classify(check_data / f"amyloid/florbetapir_{name}.nii.gz", "florbetapir", heatmap=False)
    assert result.suvr == pytest.approx(suvr, rel=0.03)
    assert result.measurements.burden.category == category
    assert (result.label == "NC") == is_nc
    assert result.classification.outlier_region is None


@pytest.mark.parametrize(("name", "suvr"), [("negative_mean", 1.04), ("positive_mean", 1.51)])
def test_a_scan_in_spm_space_is_measured_in_the_published_regions(check_data, name, suvr):
    result = measure_only(check_data / f"amyloid/florbetapir_{name}.nii.gz", "florbetapir", aligned=True)
    assert result.suvr == pytest.approx(suvr, rel=0.012)


def test_a_fit_that_takes_scalp_for_cortex_is_refused_although_it_scores_well(check_data, monkeypatch):
    patient = working_copy(read_scan(check_data / "amyloid/florbetapir_patient.nii.gz"), CPU)
    right = registration.register(patient)
    swollen = right.template_to_scan @ affine(1.2 * np.eye(3), -0.2 * np.array(BRAIN_CENTRE_MM))
    free = registration.Level(6, 6, margin_mm=14, stiffness=0.05, brightness_weight=0, by_lobe=True, steps=20)
    for level in ("_SEARCH", "_MIDDLE", "_BY_INTERIOR", "_BY_SURFACE"):
        monkeypatch.setattr(registration, level, free)
    monkeypatch.setattr(registration, "SCALE_RANGE", (0, 9))
    wrong = registration.register(patient, swollen)

    assert (wrong.scales > 1.1 * right.scales).all() and wrong.r_squared > registration_checks.LEAST_R_SQUARED + 0.15
    registration_checks.check_fit(on_template(patient, right))
    with pytest.raises(Refusal, match="skull and scalp"):
        registration_checks.check_fit(on_template(patient, wrong))


@pytest.mark.parametrize(
    ("file", "tracer", "both_named"),
    [
        ("fdg/normal_mean_cnpet.nii.gz", "florbetaben", "florbetaben.*FDG"),
        ("amyloid/florbetapir_positive_mean.nii.gz", "fdg", "fdg.*amyloid"),
        ("amyloid/florbetapir_patient.nii.gz", "fdg", "fdg.*amyloid"),
    ],
)
def test_a_scan_passed_as_the_other_kind_is_refused(check_data, file, tracer, both_named):
    with pytest.raises(Refusal, match=both_named):
        classify(check_data / file, tracer)


@pytest.mark.parametrize("series", ["ge_body", "ibsi_crop", "dro_1_0"])
def test_pet_with_no_whole_brain_is_refused(check_data, series):
    with pytest.raises(Refusal, match=r"(?i)no whole brain|phantom"):
        classify(check_data / "formats/dicom" / series)


def test_a_series_with_a_slope_for_each_slice_is_read_exactly(check_data):
    series, reference = (
        stored_as(read_scan(check_data / "formats/dicom" / name), "RAS")
        for name in ("ibsi_crop", "ibsi_crop_reference.nii.gz")
    )
    np.testing.assert_allclose(series.voxels, reference.voxels, atol=2e-6 * reference.voxels.max())
    np.testing.assert_allclose(series.voxel_to_ras, reference.voxel_to_ras, atol=1e-2)


@pytest.mark.parametrize("phantom", ["dro_1_0", "dro_2_4", "dro_3_4"])
def test_the_digital_phantoms_have_their_ratios(check_data, phantom):
    image, mask = (stored_as(read_scan(check_data / "formats/dicom" / n), "RAS") for n in (phantom, "dro_mask.nii.gz"))
    inside = image.voxels[mask.voxels > 0]
    assert np.array([inside.min(), inside.max()]) / np.median(inside) == pytest.approx([0.2, 4], rel=0.002)


def test_a_body_series_is_read_exactly(check_data):
    folder = check_data / "formats/dicom/ge_body"
    images = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda image: float(image.ImagePositionPatient[2]))
    expected = np.stack([image.pixel_array * float(image.RescaleSlope) for image in images]).T
    np.testing.assert_allclose(read_scan(folder).voxels, expected, rtol=2e-7)


@pytest.mark.parametrize("suffix", ["hdr", "img"])
def test_the_analyze_pair_is_its_nifti(check_data, suffix):
    pair = read_scan(check_data / f"formats/analyze/TEMPLATE_FDGPET_100.{suffix}")
    assert_same(pair, read_scan(check_data / "fdg/mixed_mean_dellarosa.nii.gz"))


@pytest.mark.parametrize("name", ["tinypet.v", "synthetic_16x16x16x4.v"])
def test_ecat_is_read_as_nibabel_reads_it_and_is_no_brain(check_data, name):
    path = check_data / "formats/ecat" / name
    frames = open_frames(path)
    voxels = np.stack([frames.read(number) for number in range(frames.count)], -1)
    np.testing.assert_allclose(voxels, nibabel.ecat.load(path).get_fdata(), rtol=1e-6)
    with pytest.raises(Refusal, match="no whole brain"):
        classify(path, axes="LPI")
