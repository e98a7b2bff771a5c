import gzip
import io
import json

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from PIL import Image

from pet_alzheimer import Refusal
from pet_alzheimer.scans.finding import find_scans
from pet_alzheimer.scans.reading import read_acquisition, read_scan
from pet_alzheimer.scans.scan import Scan
from support.dicom import write_series
from support.scans import header_moved, save, stored_as


@pytest.fixture
def small():
    voxels = np.random.default_rng(0).uniform(0, 9000, (8, 9, 10)).round().astype(np.float32)
    return header_moved(Scan(voxels, np.diag([-2.0, 2.5, 3.0, 1.0])), (10, 5, -8))


def assert_same(read, written, tolerance=0.0):
    read, written = (stored_as(scan, "RAS") for scan in (read, written))
    np.testing.assert_allclose(read.voxels, written.voxels, atol=tolerance)
    np.testing.assert_allclose(read.voxel_to_ras, written.voxel_to_ras, atol=1e-3)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a.nhdr", "a.mha", "Félix 患者.nrrd"])
def test_every_file_format_gives_the_same_voxels_in_the_same_place(small, tmp_path, name):
    SimpleITK.WriteImage(SimpleITK.ReadImage(save(small, tmp_path / "source.nii")), str(tmp_path / name))
    assert_same(read_scan(tmp_path / name), small)


def test_images_in_memory_are_taken_as_they_are(small, tmp_path):
    path = save(small, tmp_path / "a.nii")
    assert_same(read_scan(SimpleITK.ReadImage(path)), small)
    assert_same(read_scan(nibabel.load(path)), small)


@pytest.mark.parametrize("order", ["LPS", "RAI", "PIR"])
def test_a_dicom_series_is_stacked_by_position_with_each_slices_slope(small, tmp_path, order):
    write_series(stored_as(small, order), tmp_path / "nested" / "series")
    (tmp_path / "notes.txt").write_text("not DICOM")
    assert_same(read_scan(tmp_path), small, tolerance=0.15)


def test_a_run_length_encoded_series_is_read(small, tmp_path):
    for file in write_series(small, tmp_path).iterdir():
        image = pydicom.dcmread(file)
        image.compress(pydicom.uid.RLELossless)
        image.save_as(file)
    assert_same(read_scan(tmp_path), small, tolerance=0.15)


def test_a_jpeg_compressed_series_is_read(small, tmp_path):
    for file in write_series(small, tmp_path).iterdir():
        image, encoded = pydicom.dcmread(file), io.BytesIO()
        Image.fromarray(image.pixel_array.astype(np.uint16)).save(encoded, "JPEG2000", no_jp2=True)
        image.PixelData, image.PixelRepresentation = pydicom.encaps.encapsulate([encoded.getvalue()]), 0
        image["PixelData"].is_undefined_length, image["PixelData"].VR = True, "OB"
        image.file_meta.TransferSyntaxUID = pydicom.uid.JPEG2000Lossless
        image.save_as(file)
    assert_same(read_scan(tmp_path), small, tolerance=0.15)


def test_dicom_states_the_tracer_the_timing_and_the_patient(small, tmp_path):
    files = list(
        write_series(small, tmp_path, "Florbetapir F^18^", injected="235000", AcquisitionTime="004500").iterdir()
    )
    stated = read_scan(tmp_path).acquisition
    assert (stated.tracer, stated.minutes_after_injection, stated.age_years) == ("Florbetapir F^18^", 55, 76)
    assert stated.identity["PatientName"] == "Müller^<b>Test</b>"
    assert read_acquisition(files) == stated


def test_a_bids_sidecar_states_the_tracer_and_the_timing(small, tmp_path):
    sidecar = {"TracerName": "FBB", "InjectionStart": -5400, "FrameTimesStart": [60]}
    (tmp_path / "sub-1_pet.json").write_text(json.dumps(sidecar), encoding="utf-8-sig")
    stated = read_scan(save(small, tmp_path / "sub-1_pet.nii.gz")).acquisition
    assert (stated.tracer, stated.minutes_after_injection) == ("FBB", 91)


def test_a_file_in_metres_is_read_in_millimetres(small, tmp_path):
    image = nibabel.Nifti1Image(small.voxels[..., None], np.diag([1e-3, 1e-3, 1e-3, 1]) @ small.voxel_to_ras)
    image.header.set_xyzt_units("meter")
    assert_same(read_scan(image), small)


def test_a_file_whose_sides_cannot_be_known_is_refused(small, tmp_path):
    nibabel.Nifti1Image(small.voxels, None).to_filename(tmp_path / "a.nii")
    (tmp_path / "a.nrrd").write_bytes(
        b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nspacings: 2 2 2\nencoding: raw\n\n12345678"
    )
    for name in ("a.nii", "a.nrrd"):
        with pytest.raises(Refusal, match="left and right cannot be known"):
            read_scan(tmp_path / name)


def test_a_header_that_claims_too_much_is_refused_before_reading(tmp_path):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.float32), np.eye(4)).header
    header.set_data_shape((30000, 30000, 30000))
    header["vox_offset"] = 352
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100)))
    with pytest.raises(Refusal, match="the limit is"):
        read_scan(tmp_path / "a.nii.gz")


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd"])
@pytest.mark.parametrize("kept", [0, 0.05, 0.7])
def test_a_truncated_file_is_refused(small, tmp_path, name, kept):
    path = tmp_path / name
    SimpleITK.WriteImage(SimpleITK.ReadImage(save(small, tmp_path / "source.nii")), str(path))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(Refusal, match="damaged"):
        read_scan(path)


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


def test_a_damaged_study_does_not_hide_the_others(small, tmp_path):
    studies = [write_series(small, tmp_path / name) for name in "ab"]
    for file in studies[0].iterdir():
        file.write_bytes(file.read_bytes()[:153])
    assert find_scans(str(tmp_path)) == list(map(str, studies))
    with pytest.raises(Refusal, match="damaged"):
        read_scan(studies[0])


def test_two_pet_series_in_one_folder_are_both_named(small, tmp_path):
    for name in ("early", "late"):
        write_series(small, tmp_path / name, SeriesDescription=name)
    with pytest.raises(Refusal, match=r"early.*late"):
        read_scan(tmp_path)


def test_a_folder_of_scans_yields_each_file_and_each_study_but_no_result(small, tmp_path):
    expected = [save(small, tmp_path / "a.nii"), *(str(write_series(small, tmp_path / name)) for name in "bc")]
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "result.json").touch()
    save(small, tmp_path / "out" / "heatmap.nii.gz")
    assert find_scans(str(tmp_path)) == expected
    assert find_scans(expected[1]) == expected[1:2]
