import json
from functools import cache

import nibabel
import numpy as np
import pytest
import SimpleITK
from pydicom.uid import generate_uid
from scipy import ndimage

from pet_alzheimer import Refusal, classify
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.space.grid import affine, rotation, transform
from support.dicom import as_enhanced, write_series
from support.formats import write_ecat
from support.scans import stored_as, subject, with_voxels

# Minutes after injection. Florbetaben is read from 90 to 110, and its first frames look like FDG.
STARTS = (0, 5, 90, 95, 100, 105, 110)


@cache
def still():
    return stored_as(subject("florbetaben", 2).scan, "LPS")


@cache
def frames():
    scan, random = still(), np.random.default_rng(0)
    middle = transform(scan.voxel_to_ras, np.array(scan.voxels.shape) / 2)

    def moved(by):
        turn = rotation(3 * by, -by, 2 * by)
        pose = affine(turn, middle - turn @ middle + np.array([2, -1.5, 1]) * by)
        back = np.linalg.inv(scan.voxel_to_ras) @ pose @ scan.voxel_to_ras
        voxels = ndimage.affine_transform(scan.voxels, back, output=np.float32, order=2).clip(0)
        return voxels * random.normal(1, 0.1, voxels.shape).astype(np.float32).clip(0)

    early = scan.voxels.max() - scan.voxels.astype(np.float32)
    return [early, early / 2, *map(moved, (0, 0.6, 1.4, 2.5)), early]


def as_nifti(folder, chosen=slice(None), **sidecar):
    nibabel.Nifti1Image(np.stack(frames()[chosen], -1), still().voxel_to_ras).to_filename(folder / "a.nii")
    (folder / "a.json").write_text(json.dumps(sidecar))
    return folder / "a.nii"


def with_sidecar(folder, chosen=slice(None), injection_s=0):
    starts = [60 * start for start in STARTS[chosen]]
    return as_nifti(
        folder, chosen, FrameTimesStart=starts, FrameDuration=[300] * len(starts), InjectionStart=injection_s
    )


def as_dicom(folder, by_reference_time=False):
    uids = {"SeriesInstanceUID": generate_uid(), "StudyInstanceUID": generate_uid(), "ActualFrameDuration": 300_000}
    for number, (start, voxels) in enumerate(zip(STARTS, frames(), strict=True)):
        clock = 0 if by_reference_time else start
        times = {
            "AcquisitionTime": f"{9 + clock // 60:02d}{clock % 60:02d}00",
            "FrameReferenceTime": (start + 2.5) * 6e4,
        }
        write_series(with_voxels(still(), voxels), folder / f"s/{9 - number}", "FBB", "090000", **uids, **times)
    return folder / "s"


@pytest.mark.parametrize(
    "write",
    [
        with_sidecar,
        as_dicom,
        lambda folder: as_dicom(folder, by_reference_time=True),
        lambda folder: as_enhanced(as_dicom(folder), folder / "whole"),
        lambda folder: write_ecat(
            folder / "a.v", frames(), still().grid.spacing_mm, [60 * s for s in STARTS], wait_s=1
        ),
    ],
    ids=["NIfTI", "DICOM", "DICOM by reference time", "enhanced DICOM", "ECAT"],
)
def test_the_late_frames_of_a_moving_head_give_the_still_scan(write, tmp_path):
    scan = read_scan(write(tmp_path), StatedFacts(tracer="fbb", axes="LPS"))
    head = still().voxels > 0.3 * still().voxels.max()

    def error(voxels):
        return np.abs(ndimage.uniform_filter(voxels - still().voxels, 3))[head].mean() / still().voxels[head].mean()

    assert error(scan.voxels) < 0.015 < 0.04 < error(np.mean(frames()[2:6], 0))
    assert scan.acquisition.minutes_after_injection == pytest.approx(90, abs=0.1)
    assert "mean of 4 of 7 frames, from 90 to 110 minutes" in scan.acquisition.notes[-1]


def test_a_dynamic_scan_gives_the_static_result(tmp_path):
    static, dynamic = (classify(each, "fbb", heatmap=False) for each in (still(), with_sidecar(tmp_path)))
    assert dynamic.suvr == pytest.approx(static.suvr, rel=0.01) and dynamic.measurements.burden.centiloid
    assert dynamic.probabilities == pytest.approx(static.probabilities, abs=0.03)


def test_steady_frames_with_no_times_are_all_taken(tmp_path):
    path = as_nifti(tmp_path, slice(2, 6))
    for source in (path, nibabel.load(path), SimpleITK.ReadImage(path)):
        assert "mean of 4 of 4 frames" in read_scan(source).acquisition.notes[0]


@pytest.mark.parametrize(
    ("minutes", "taken"),
    [(95, "4 of 4 frames, from 95 to 115"), (100, "2 of 4 frames, from 100 to 110"), (120, "4 of 4 frames, from 120")],
)
def test_the_users_minutes_place_the_frames_and_a_late_start_moves_the_window_unless_that_costs_the_centiloid(
    tmp_path, minutes, taken
):
    scan = read_scan(with_sidecar(tmp_path, slice(2, 6), injection_s=None), StatedFacts(tracer="fbb", minutes=minutes))
    assert taken in scan.acquisition.notes[0]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda folder: with_sidecar(folder, slice(2), injection_s=-60), "run from 1 to 11 minutes"),
        (lambda folder: with_sidecar(folder, slice(2)), "not all late ones.*very time of injection"),
        (lambda folder: as_nifti(folder, slice(2)), "not all late ones"),
        (lambda folder: as_nifti(folder, slice(1, 4)), "cannot be averaged"),
        (lambda folder: as_nifti(folder, slice(2, 6), FrameDuration=[900] * 4), "span 60 minutes"),
        (lambda folder: as_nifti(folder, InjectionStart=-60, FrameDuration=[300]), "7 frames.*durations has 1"),
    ],
)
def test_frames_that_are_not_known_to_be_late_are_refused(tmp_path, write, cause):
    with pytest.raises(Refusal, match=cause):
        read_scan(write(tmp_path), StatedFacts(tracer="fbb"))


def test_frames_timed_in_milliseconds_are_placed_once_the_minutes_are_given(tmp_path):
    starts = [60_000 * start for start in STARTS]
    path = as_nifti(tmp_path, InjectionStart=-3e6, FrameTimesStart=starts, FrameDuration=[300_000] * 7)
    with pytest.raises(Refusal, match=r"milliseconds.*--minutes"):
        read_scan(path, StatedFacts(tracer="fbb"))
    notes = read_scan(path, StatedFacts(tracer="fbb", minutes=0)).acquisition.notes
    assert "4 of 7 frames, from 90 to 110" in notes[0]


def test_a_long_scan_that_looks_late_from_its_first_frame_did_not_start_at_the_injection(tmp_path):
    path = as_nifti(tmp_path, slice(2, 4), InjectionStart=0, FrameTimesStart=[0, 5400], FrameDuration=[1200] * 2)
    with pytest.raises(Refusal, match="already looks like a late one"):
        read_scan(path, StatedFacts(tracer="fbb"))


def test_the_gates_of_one_acquisition_are_averaged(tmp_path):
    shared = {"SeriesInstanceUID": generate_uid(), "SeriesType": ["GATED", "IMAGE"], "ActualFrameDuration": 1_200_000}
    for gate in "ab":
        write_series(still(), tmp_path / gate, "FBB", "084500", **shared)
    stated = read_scan(tmp_path).acquisition
    assert (stated.minutes_after_injection, stated.end_minutes_after_injection) == (90, 110)
    assert "2 of 2 frames" in stated.notes[0]


def test_a_frame_that_lacks_a_slice_is_refused(tmp_path):
    next(as_dicom(tmp_path).rglob("IM0007")).unlink()
    with pytest.raises(Refusal, match="from 6 to 7 of them"):
        read_scan(tmp_path)
