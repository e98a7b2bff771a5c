import dataclasses
import itertools

import numpy as np
import pytest
from scipy import ndimage

from pet_alzheimer import Refusal, classify, measure_only
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.registered_scan import on_template
from pet_alzheimer.preprocessing.registration import Registration, register
from pet_alzheimer.preprocessing.registration_checks import check_fit, mean_distance_mm
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.simulate import subjects
from pet_alzheimer.space.atlas import BRAIN_CENTRE_MM, MNI_GRID, load_atlas
from pet_alzheimer.space.grid import affine, transform
from pet_alzheimer.space.masks import grey_matter
from support.scans import head_turned, stored_as, with_voxels


def off_mm(scan, truth, start=None):
    return mean_distance_mm(register(working_copy(scan, CPU), start).template_to_scan, truth)


def cut_above(subject, mni_z_mm):
    scan = stored_as(subject.scan, "RAS")
    top = transform(np.linalg.inv(scan.voxel_to_ras) @ subject.template_to_scan, np.array([0, -25, mni_z_mm]))[2]
    return with_voxels(scan, scan.voxels[:, :, : round(top)])


def test_the_atlas_has_left_on_the_left():
    for side, sign in [("left", -1), ("right", 1)]:
        x_mm, y_mm, z_mm = MNI_GRID.position_mm(grey_matter("precuneus", side=side).indices).mean(0)
        assert 5 < sign * x_mm < 15 and -65 < y_mm < -50 and 30 < z_mm < 48


def test_all_48_storage_orders_give_one_working_copy(fdg):
    small = with_voxels(fdg.scan, fdg.scan.voxels[20:70, 20:80, 20:65])
    expected = working_copy(small, CPU)
    for axes in itertools.permutations(["RL", "AP", "SI"]):
        for codes in itertools.product(*axes):
            copy = working_copy(stored_as(small, codes), CPU)
            assert copy.volume.equal(expected.volume)
            np.testing.assert_allclose(copy.grid.voxel_to_ras, expected.grid.voxel_to_ras, atol=1e-4)


@pytest.mark.parametrize("angles_deg", [(30, 0, 0), (-30, 0, 0), (10, 20, -25)])
def test_a_tilted_head_is_found(fdg, amyloid, angles_deg):
    for subject in (fdg, amyloid):
        scan, turn = head_turned(subject.scan, angles_deg)
        assert off_mm(scan, turn @ subject.template_to_scan) < 2


@pytest.mark.parametrize("order", ["C", "F"])
def test_fine_voxels_are_averaged_without_shifting_the_scan(fdg, order):
    fine = fdg.scan.grid.with_shape(tuple(np.multiply(fdg.scan.voxels.shape, (3, 4, 1)).tolist()))
    scan = Scan(np.asarray(fdg.scan.voxels.repeat(3, 0).repeat(4, 1), order=order), fine.voxel_to_ras)
    assert off_mm(scan, register(working_copy(fdg.scan, CPU)).template_to_scan) < 0.3


def test_a_start_from_the_user_finds_a_brain_that_the_search_misses(fdg):
    scan, turn = head_turned(fdg.scan, (0, 0, 95))
    truth = turn @ fdg.template_to_scan
    assert off_mm(scan, truth) > 20
    assert off_mm(scan, truth, start=affine(np.eye(3), np.array([6, -6, 5])) @ truth) < 2


def test_a_cut_off_vertex_is_not_taken_for_disease(fdg):
    whole, cut = (classify(scan, heatmap=False) for scan in (fdg.scan, cut_above(fdg, 62)))
    assert not cut.scan.registered.in_view[load_atlas().brain > 0.5].all()
    assert cut.probabilities == pytest.approx(whole.probabilities, abs=0.06)
    assert cut.suvr == pytest.approx(whole.suvr, rel=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda subject: cut_above(subject, 35), "of the brain is in view"),
        (lambda subject: with_voxels(subject.scan, subject.scan.voxels[:, ::-1]), "lies front to back"),
        (lambda subject: with_voxels(subject.scan, subject.scan.voxels[:, :, ::-1]), "lies upside down,"),
        (lambda subject: with_voxels(subject.scan, subject.scan.voxels * 0), "empty"),
        (lambda subject: with_voxels(subject.scan, -1.0 - subject.scan.voxels), "empty"),
        (
            lambda subject: with_voxels(subject.scan, np.random.default_rng(0).random(subject.scan.voxels.shape)),
            "No whole brain",
        ),
        (
            lambda subject: with_voxels(subject.scan, np.where(subject.scan.voxels, subject.scan.voxels, -1e30)),
            "damaged",
        ),
        (lambda subject: Scan(subject.scan.voxels, np.diag([0.2, 0.2, 0.2, 1])), "voxel size"),
        (
            lambda subject: Scan(ndimage.grey_dilation(subject.scan.voxels, 1), np.diag([4, 4, 4, 1])),
            "No whole brain|voxel size",
        ),
    ],
)
def test_a_scan_that_does_not_fit_is_refused_with_the_cause(fdg, change, cause):
    with pytest.raises(Refusal, match=cause):
        measure_only(change(fdg))


@pytest.mark.parametrize(
    ("grey", "white", "fluid", "scalp", "air", "cause"),
    [
        (55, 85, 15, 70, 1, "T1 MRI"),
        (70, 50, 130, 40, 1, "T2 MRI"),
        (40, 28, 5, 20, -1000, "CT"),
        (1, 1, 1, 0, 0, "mask"),
    ],
)
def test_other_images_of_a_head_are_refused_by_name(grey, white, fluid, scalp, air, cause):
    atlas = load_atlas()
    image = (grey - fluid) * atlas.grey + (white - fluid) * atlas.white + fluid * atlas.brain
    image += scalp * atlas.soft_tissue + air * (1 - atlas.head)
    for tracer in (None, "fbb"):
        with pytest.raises(Refusal, match=cause):
            measure_only(Scan(image.round(), MNI_GRID.voxel_to_ras), tracer)


@pytest.mark.parametrize("tracer", [FDG, FLORBETABEN], ids=lambda tracer: tracer.name)
def test_scans_sharper_than_the_simulators_usual_are_not_refused(monkeypatch, tracer):
    draw = subjects.draw_session
    monkeypatch.setattr(subjects, "draw_session", lambda random: dataclasses.replace(draw(random), fwhm_mm=3))
    for number in range(8):
        sharp = subjects.simulate_subject(tracer, 12, number)
        assert mean_distance_mm(measure_only(sharp.scan).template_to_scan, sharp.template_to_scan) < 3


def test_an_outline_that_takes_in_the_scalp_is_refused(amyloid):
    swollen = amyloid.template_to_scan @ affine(1.17 * np.eye(3), -0.17 * np.array(BRAIN_CENTRE_MM))
    with pytest.raises(Refusal, match="skull and scalp"):
        check_fit(on_template(working_copy(amyloid.scan, CPU), Registration(swollen, r_squared=0.9)))


def test_a_scan_that_is_said_to_be_aligned_and_is_not_is_refused(fdg):
    with pytest.raises(Refusal, match="said to be in MNI space"):
        measure_only(fdg.scan, aligned=True)
