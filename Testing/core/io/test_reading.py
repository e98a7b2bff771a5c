import gzip
import itertools

import nibabel
import numpy as np
import pytest
import SimpleITK
from scipy.io import savemat

from pet_alzheimer import Refusal, classify
from pet_alzheimer.domain.families import AD_SIGNATURE
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.io.reading import open_frames, read_acquisition
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.space.atlas import load_atlas
from pet_alzheimer.space.grid import affine, rotation, transform
from support.formats import FORMATS, UNORIENTED, write_ecat, written
from support.scans import assert_same, lowered, save, stored_as

ORDERS = ["".join(codes) for axes in itertools.permutations(["RL", "AP", "SI"]) for codes in itertools.product(*axes)]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_puts_every_voxel_in_its_place_whatever_the_geometry(form, tmp_path):
    random = np.random.default_rng(0)
    for turn, order in enumerate(random.choice(ORDERS, 6)):
        linear = rotation(*random.uniform(-25, 25, 3)) @ np.diag(random.uniform(1, 4, 3))
        voxels = random.integers(-200, 9000, size=random.integers(32, 40, 3)).astype(np.float32)
        scan = stored_as(Scan(voxels, affine(linear, random.uniform(-900, 900, 3))), order)
        read = read_scan(written(form, scan, tmp_path / f"Félix 患者 {turn}"), StatedFacts(axes=order))
        if form in UNORIENTED:
            assert "".join(nibabel.aff2axcodes(read.voxel_to_ras)) == order
            np.testing.assert_allclose(read.grid.spacing_mm, scan.grid.spacing_mm, rtol=1e-5)
            np.testing.assert_allclose(read.voxels, scan.voxels, atol=0.15)
        else:
            assert_same(read, scan, tolerance=0.15)


def test_every_format_and_all_48_orders_give_one_answer_with_the_heatmap_on_one_side(fdg, tmp_path):
    scan = lowered(fdg.scan, fdg.template_to_scan, load_atlas().near(*AD_SIGNATURE, side="left"), 0.25)
    expected = classify(scan, heatmap=False).probabilities
    assert 0.1 < expected["AD"] < 0.9
    for order, form in zip(ORDERS, itertools.cycle(FORMATS)):
        result = classify(written(form, stored_as(scan, order), tmp_path / order), axes=order)
        assert result.probabilities == pytest.approx(expected, abs=0.005), (form, order)
        peak = np.unravel_index(result.heatmap.argmax(), result.heatmap.shape)
        # By the geometry that was written, and not the one that was read, for a file that has none.
        grid = stored_as(scan, order).grid if form in UNORIENTED else result.scan.own_grid
        assert transform(np.linalg.inv(fdg.template_to_scan) @ grid.voxel_to_ras, np.array(peak))[0] < -2


@pytest.mark.parametrize("form", UNORIENTED)
def test_a_file_whose_sides_cannot_be_known_is_refused_until_they_are_stated(small, tmp_path, form):
    path = written(form, small, tmp_path / "a")
    with pytest.raises(Refusal, match=r"left and right cannot be known.*--axes"):
        read_scan(path)
    assert "as stated (LAS)" in read_scan(path, StatedFacts(axes="las")).acquisition.notes[0]


def test_a_header_that_contradicts_itself_or_leaves_the_flip_open_is_refused(small, tmp_path):
    image = nibabel.Nifti1Image(small.voxels, small.voxel_to_ras)
    image.header.set_qform(np.diag([-1, 1, 1, 1]) @ small.voxel_to_ras, "scanner")
    image.to_filename(tmp_path / "a.nii")
    pair = written("Analyze", small, tmp_path / "b")
    savemat(pair.with_suffix(".mat"), {"M": small.voxel_to_ras})
    for path in (tmp_path / "a.nii", pair):
        with pytest.raises(Refusal, match="left and right cannot be known"):
            read_scan(path)


@pytest.mark.parametrize("form", ["Analyze with .mat", "bare NIfTI"])
def test_a_file_that_slicer_may_have_mirrored_is_sent_to_the_open_button(small, tmp_path, form):
    with pytest.raises(Refusal, match="Open button"):
        read_acquisition([written(form, small, tmp_path / "a")])


@pytest.mark.parametrize("name", ["a.nii.gz", "a.img.gz", "a.nrrd", "a.nhdr", "a.mha", "a.mhd"])
def test_one_changed_byte_in_a_compressed_file_is_noticed(fdg, tmp_path, name):
    SimpleITK.WriteImage(SimpleITK.ReadImage(save(fdg.scan, tmp_path / "source.nii")), str(tmp_path / name), True)
    assert_same(read_scan(tmp_path / name), fdg.scan)
    data = max(tmp_path.glob("a.*"), key=lambda file: file.stat().st_size)
    content, reasons = data.read_bytes(), []
    for place in range(len(content) // 2, len(content), len(content) // 20):
        data.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            # A run of zeros can be coded in two ways that are one bit apart.
            assert_same(read_scan(tmp_path / name), fdg.scan)
        except Refusal as refusal:
            reasons.append(str(refusal))
    assert len(reasons) > 7 and all("damaged" in reason for reason in reasons)


def test_stated_axes_do_not_overrule_a_header(small, tmp_path):
    assert_same(read_scan(save(small, tmp_path / "a.nii"), StatedFacts(axes="RPI")), small)


def test_a_sheared_sform_is_kept(small, tmp_path):
    sheared = Scan(small.voxels, small.voxel_to_ras @ affine(np.eye(3) + np.diag([0.02, 0.03], 1)))
    assert_same(read_scan(save(sheared, tmp_path / "a.nii")), sheared)


def test_images_in_memory_are_taken_as_they_are(small, tmp_path):
    path = save(small, tmp_path / "a.nii")
    assert_same(read_scan(SimpleITK.ReadImage(path)), small)
    assert_same(read_scan(nibabel.load(path)), small)


@pytest.mark.parametrize("code", range(9))
def test_ecat_is_read_as_it_is_stored_whatever_its_patient_orientation(small, tmp_path, code):
    path = write_ecat(tmp_path / "a.v", [small.voxels], small.grid.spacing_mm, patient_orientation=code)
    np.testing.assert_allclose(read_scan(path, StatedFacts(axes="LPI")).voxels, small.voxels, atol=0.15)


@pytest.mark.parametrize("counted", [0, 1, 9])
def test_ecat_has_the_frames_that_its_directory_lists(small, tmp_path, counted):
    volumes = [small.voxels, 2 * small.voxels, 3 * small.voxels]
    frames = open_frames(write_ecat(tmp_path / "a.v", volumes, (2, 2, 2), (0, 300, 600), num_frames=counted))
    np.testing.assert_allclose([frames.read(number) for number in range(frames.count)], volumes, atol=0.5)


def test_interfile_is_refused_as_what_it_is(tmp_path):
    (tmp_path / "a.i.hdr").write_text("!INTERFILE\n!name of data file := a.i\n")
    with pytest.raises(Refusal, match="is Interfile"):
        read_scan(tmp_path / "a.i.hdr")


def test_a_file_in_metres_is_read_in_millimetres(small, tmp_path):
    image = nibabel.Nifti1Image(small.voxels[..., None], np.diag([1e-3, 1e-3, 1e-3, 1]) @ small.voxel_to_ras)
    image.header.set_xyzt_units("meter")
    assert_same(read_scan(image), small)


@pytest.mark.parametrize("shape", [(30000, 30000, 30000), (64, 64, 64, 201), (512, 512, 512, 100)])
def test_a_header_that_claims_too_much_is_refused_before_reading(tmp_path, shape):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.float32), np.eye(4)).header
    header.set_data_shape(shape)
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
    with pytest.raises(Refusal, match=r"damaged|empty") as refusal:
        read_scan(path)
    assert name not in str(refusal.value) and tmp_path.name not in str(refusal.value)
