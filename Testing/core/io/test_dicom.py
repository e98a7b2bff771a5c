import shutil

import numpy as np
import pydicom
import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io.reading import read_acquisition
from pet_alzheimer.preprocessing.static_scan import read_scan
from support.dicom import as_enhanced, edit_slices, write_series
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
