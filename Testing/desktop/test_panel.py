import os
import shutil

import nibabel
import pydicom
import pytest

from pet_alzheimer import measure_only
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.sample import SAMPLE_SCAN
from pet_alzheimer.space.atlas import load_atlas
from support.dicom import write_series
from support.packaging import install_like_cmake
from support.scans import on_scan, save, stored_as, subject, with_voxels

SIMULATED = {"PatientName": "Simulated^Subject", "PatientID": "SIM-1"}


@pytest.mark.parametrize("name", ["one_click", "inspecting", "moving", "installing"])
def test_with_the_sample_scan(scenario, name):
    scenario(name)


def test_an_amyloid_scan_is_asked_for_its_tracer(scenario, amyloid, tmp_path):
    save(amyloid.scan, tmp_path / "amyloid.nii")
    scenario("amyloid")


def test_a_script_classifies_with_the_modules_logic(scenario, amyloid, tmp_path):
    shutil.copy(SAMPLE_SCAN, tmp_path / "scan.nii.gz")
    save(amyloid.scan, tmp_path / "amyloid.nii")
    scenario("scripting")


def test_open_reads_a_dynamic_scan_and_one_whose_axes_are_stated(scenario, fdg, tmp_path):
    scan = stored_as(fdg.scan, "LAS")
    bare = nibabel.Nifti1Image(scan.voxels, None)
    bare.header.set_zooms(scan.grid.spacing_mm)
    bare.to_filename(tmp_path / "bare.nii")
    nibabel.Nifti1Image(scan.voxels[..., None].repeat(3, -1), scan.voxel_to_ras).to_filename(tmp_path / "dynamic.nii")
    scenario("opening")


def test_a_z_map_and_the_patients_anatomy_are_shown(scenario, command, tmp_path):
    controls = [save(subject("fdg", 3 * number).scan, tmp_path / f"{number}.nii") for number in range(10)]
    (tmp_path / "controls.csv").write_text("\n".join(["scan", *controls]))
    assert command("normals", tmp_path / "controls.csv", "--tracer", "fdg", "--out", tmp_path / "fdg.normals")[0] == 0
    atlas, sample = load_atlas(), read_scan(SAMPLE_SCAN)
    t1 = on_scan(atlas.grey / 2 + atlas.white + atlas.soft_tissue, sample, measure_only(sample).template_to_scan)
    save(with_voxels(sample, t1), tmp_path / "anatomy.nii")
    scenario("controls_and_anatomy")


def test_two_visits_are_compared_signed_saved_reopened_and_reported(scenario, tmp_path):
    for series, number in [("earlier", 0), ("later", 2)]:
        write_series(stored_as(subject("fdg", number).scan, "LPS"), tmp_path / series, shuffled=False, **SIMULATED)
    scenario("reporting")
    assert all(words in (tmp_path / "signed.html").read_text(encoding="utf-8") for words in ("SIM-1", "The reader"))
    assert "Reader: The reader" in pydicom.dcmread(tmp_path / "signed.dcm").ImageComments


def test_a_batch_fills_its_table_and_a_row_opens_its_scan(scenario, command, tmp_path):
    command("simulate", "--tracer", "fdg", "--subjects", 6, "--out", tmp_path)
    scenario("batch")
    assert len((tmp_path / "results/results.csv").read_text().splitlines()) == 7


def test_interruptions_leave_nothing_broken_or_running(scenario, tmp_path):
    scenario("interruptions")
    assert not list((tmp_path / "tmp").glob("PETAlzheimer-*"))
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "worker.pid").read_text()), 0)


def test_the_self_test_passes_in_the_installed_layout(scenario, repository, tmp_path):
    scenario("self_test", modules=[install_like_cmake(repository, tmp_path / "qt-scripted-modules")])
