import shutil

import numpy as np
import pydicom
import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io.reading import open_frames, read_acquisition
from pet_alzheimer.preprocessing.static_scan import read_scan
from support.dicom import as_enhanced, as_legacy_converted, edit_slices, item, write_series
from support.scans import assert_same, stored_as, with_voxels


@pytest.mark.parametrize("order", ["LPS", "RAI", "PIR"])
def test_a_dicom_series_is_stacked_by_position_with_each_slices_slope(small, tmp_path, order):
    write_series(stored_as(small, order), tmp_path / "nested" / "series")
    (tmp_path / "notes.txt").write_text("not DICOM")
    assert_same(read_scan(tmp_path), small, tolerance=0.15)


def test_dicom_states_the_tracer_the_timing_and_the_patient(small, tmp_path):
    files = list(
        write_series(small, tmp_path, "Florbetapir F^18^", injected="235000", AcquisitionTime="004500").iterdir()
    )
    stated = read_scan(tmp_path).acquisition
    assert (stated.tracer, stated.minutes_after_injection, stated.age_years) == ("Florbetapir F^18^", 55, 76)
    assert stated.identity["PatientName"] == "Müller^<b>Test</b>"
    assert read_acquisition(files) == stated


@pytest.mark.parametrize(
    ("attributes", "cause"), [({"Modality": "CT"}, "only CT"), ({"CorrectedImage": ["DECY", "DTIM"]}, "attenuation")]
)
def test_a_series_that_is_not_corrected_pet_is_refused(small, tmp_path, attributes, cause):
    with pytest.raises(Refusal, match=cause):
        read_scan(write_series(small, tmp_path, **attributes))


def test_a_series_with_a_missing_slice_is_refused(small, tmp_path):
    next(file for file in write_series(small, tmp_path).iterdir() if pydicom.dcmread(file).InstanceNumber == 5).unlink()
    with pytest.raises(Refusal, match="Slices are missing"):
        read_scan(tmp_path)


def test_a_study_yields_its_corrected_pet(small, tmp_path):
    write_series(small, tmp_path / "ct", Modality="CT")
    write_series(small, tmp_path / "nac", CorrectedImage=["DECY", "DTIM"], SeriesDescription="Brain NAC")
    write_series(small, tmp_path / "pet")
    assert read_scan(tmp_path).acquisition.identity["SeriesDescription"] == "Brain AC"


def test_two_pet_series_in_one_folder_are_told_apart_by_number_and_not_by_description(small, tmp_path):
    for number, name in enumerate(("Mayo early", "Mayo late"), 3):
        write_series(small, tmp_path / name, SeriesDescription=name, SeriesNumber=number)
    with pytest.raises(Refusal, match="number 3 of 10 files; number 4 of 10 files") as refusal:
        read_scan(tmp_path)
    assert "Mayo" not in str(refusal.value)


def test_any_one_file_stands_for_its_series_even_among_another(small, tmp_path):
    for file in write_series(with_voxels(small, small.voxels[::-1]), tmp_path / "other").iterdir():
        file.rename(tmp_path / f"other-{file.name}")
    assert_same(read_scan(write_series(small, tmp_path) / "IM0003"), small, tolerance=0.15)


def test_slopes_near_1e_minus_8_are_kept(small, tmp_path):
    edit_slices(
        write_series(small, tmp_path), lambda image: setattr(image, "RescaleSlope", f"{image.RescaleSlope * 1e-8:.6e}")
    )
    assert_same(read_scan(tmp_path), with_voxels(small, small.voxels * 1e-8), tolerance=0.15e-8)


def test_philips_counts_are_scaled_by_each_slices_private_factor(small, tmp_path):
    def as_counts(image):
        image.add_new(0x70531000, "DS", image.RescaleSlope)
        image.Units, image.RescaleSlope = "CNTS", 1

    assert_same(read_scan(edit_slices(write_series(small, tmp_path), as_counts)), small, tolerance=0.15)


def test_a_bed_position_that_was_scanned_later_is_corrected_for_decay_even_over_midnight(small, tmp_path):
    def in_two_beds(image):
        image.AcquisitionTime = "235500" if image.InstanceNumber <= 5 else "001500"

    decayed = with_voxels(small, small.voxels * np.where(np.arange(10) < 5, 1, 0.5 ** (1200 / 6586.2)))
    folder = edit_slices(write_series(decayed, tmp_path, injected="230000", DecayCorrection="NONE"), in_two_beds)
    read = read_scan(folder)
    assert_same(read, small, tolerance=0.6)
    assert read.acquisition.minutes_after_injection == 55 and "decay" in read.acquisition.notes[0]
    with pytest.raises(Refusal, match="Open button"):
        read_acquisition(list(folder.iterdir()))


def test_a_study_with_a_projection_and_an_unlabelled_uncorrected_series_yields_the_pet(small, tmp_path):
    write_series(small, tmp_path / "a", SeriesType=["STATIC", "REPROJECTION"], SeriesDescription="MIP")
    write_series(small, tmp_path / "b", CorrectedImage="", SeriesDescription="PET_NAC")
    write_series(small, tmp_path / "c", CorrectedImage="", SeriesDescription="PET brain")
    assert read_scan(tmp_path).acquisition.identity["SeriesDescription"] == "PET brain"


def test_files_with_no_preamble_and_copies_of_files_are_read(small, tmp_path):
    for file in list(write_series(small, tmp_path).iterdir()):
        file.write_bytes(file.read_bytes()[132:])
    shutil.copy(file, tmp_path / "copy.img")
    assert_same(read_scan(tmp_path), small, tolerance=0.15)


def test_an_enhanced_file_states_its_timing_and_its_corrections(small, tmp_path):
    file = as_enhanced(write_series(small, tmp_path / "slices"), tmp_path / "whole")
    assert read_scan(file).acquisition.minutes_after_injection == 45
    image = pydicom.dcmread(file)
    image.AttenuationCorrected = "NO"
    image.save_as(file)
    with pytest.raises(Refusal, match="attenuation"):
        read_scan(file)


def test_a_legacy_converted_file_states_all_that_its_slices_did(small, tmp_path):
    folder = write_series(small, tmp_path / "a", "Florbetaben", ActualFrameDuration=600_000)
    read = read_scan(as_legacy_converted(folder, tmp_path / "whole"))
    assert_same(read, small, tolerance=0.15)
    assert read.acquisition == read_scan(folder).acquisition and read.acquisition.end_minutes_after_injection == 55
    uncorrected = write_series(small, tmp_path / "b", CorrectedImage=["DECY"])
    with pytest.raises(Refusal, match="attenuation, by DICOM's CorrectedImage"):
        read_scan(as_legacy_converted(uncorrected, tmp_path / "whole"))


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_real_world_value_mapping_gives_the_scale_unless_it_would_flatten_the_slopes(small, tmp_path, is_shared):
    image = pydicom.dcmread(as_enhanced(write_series(small, tmp_path / "slices"), tmp_path / "whole"))
    for frame in [] if is_shared else image.PerFrameFunctionalGroupsSequence:
        slope = float(frame.PixelValueTransformationSequence[0].RescaleSlope)
        frame.RealWorldValueMappingSequence = item(RealWorldValueSlope=slope, RealWorldValueIntercept=0.0)
        frame.PixelValueTransformationSequence[0].RescaleSlope = 1
    image.SharedFunctionalGroupsSequence[0].RealWorldValueMappingSequence = item(RealWorldValueSlope=7.0)
    image.save_as(tmp_path / "whole")
    assert_same(read_scan(tmp_path / "whole"), small, tolerance=0.15)


def injected(**times):
    return {"RadiopharmaceuticalInformationSequence": item(**{f"RadiopharmaceuticalStart{k}": times[k] for k in times})}


@pytest.mark.parametrize(
    ("attributes", "minutes"),
    [
        (injected(DateTime="20260304083000+0000") | {"TimezoneOffsetFromUTC": "+0100"}, 45),
        (injected(DateTime="20260304130000+0000", Time="130000") | {"TimezoneOffsetFromUTC": "-0330"}, 45),
        (injected(DateTime="20260304083000+0000") | {"AcquisitionDateTime": "20260304101500+0100"}, 45),
        (injected(DateTime="20260304093000.00+0100"), 45),
        (injected(DateTime="20260304"), None),
        (injected(Time="101500"), None),
        (injected(Time="103000"), None),
        (injected(Time="000000") | {"AcquisitionTime": "090000"}, None),
        ({"AcquisitionTime": "", "SeriesTime": "093000", "FrameReferenceTime": 60 * 60_000}, 50),
        ({"AcquisitionTime": "093000", "SeriesTime": "093000", "FrameReferenceTime": 60 * 60_000}, 50),
        ({"AcquisitionTime": "", "SeriesTime": "093000", "FrameReferenceTime": 3e6, "Manufacturer": "GE MEDICAL"}, 50),
        ({"AcquisitionTime": "", "SeriesTime": "102000", "FrameReferenceTime": 594_000}, 50),
    ],
)
def test_the_start_is_read_in_one_time_zone_and_never_from_a_default(small, tmp_path, attributes, minutes):
    stated = read_scan(write_series(small, tmp_path, ActualFrameDuration=1_200_000, **attributes)).acquisition
    assert (stated.minutes_after_injection, stated.duration_min) == (minutes, 20)


@pytest.mark.parametrize("share", [0, 0.5])
def test_reference_times_are_starts_or_middles_as_the_frames_follow_on(small, tmp_path, share):
    shared = {"SeriesInstanceUID": pydicom.uid.generate_uid(), "AcquisitionTime": "", "SeriesTime": "093000"}
    for start, length in [(30, 2), (32, 8), (40, 20)]:
        times = {"FrameReferenceTime": 60_000 * (start + share * length), "ActualFrameDuration": 60_000 * length}
        write_series(small, tmp_path / str(start), **shared, **times)
    frames = open_frames(tmp_path)
    assert (frames.starts_min + frames.acquisition.minutes_after_injection).tolist() == [30, 32, 40]


def test_a_damaged_file_is_not_named(small, tmp_path):
    file = (write_series(small, tmp_path) / "IM0003").rename(tmp_path / "IM0003.MAYO.BRAIN")
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(Refusal, match=r"^A DICOM file, number 4 in its folder by name, is damaged"):
        read_scan(tmp_path)
