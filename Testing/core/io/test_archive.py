import shutil
import subprocess
import sys
import tempfile
import zipfile

import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io import archive
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.runtime.private_folders import remove_abandoned_folders, scratch_folder
from support.dicom import write_series
from support.outputs import ENVIRONMENT, wait_until
from support.scans import save

HOLD = """
import sys
from pet_alzheimer.runtime.private_folders import scratch_folder
with scratch_folder() as folder:
    (folder / "patient").touch()
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder)


def test_a_zip_is_held_to_its_limit_and_to_one_scan(small, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as both:
        for name in ("one.nii", "../two.nii"):
            both.write(save(small, tmp_path / "a.nii"), name)
    with pytest.raises(Refusal, match="There are 2 images"):
        read_scan(tmp_path / "a.zip")
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(Refusal, match="the limits are"):
        read_scan(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["Smith.nii.gz", "Smith.zip", "Smith.tar.gz", "Smith.mnc"])
def test_a_second_scan_beside_dicom_is_not_passed_over(small, tmp_path, name):
    (write_series(small, tmp_path / "study") / name).write_text("a scan")
    with pytest.raises(Refusal, match=r"a scan and other images or archives \(1\)") as refusal:
        read_scan(zipped(tmp_path / "study"))
    assert "Smith" not in str(refusal.value)
    assert "not part of this result" in read_scan(tmp_path / "study").acquisition.notes[0]


@pytest.mark.parametrize("other", [{"CorrectedImage": ["DECY"]}, {"SeriesInstanceUID": "1.2"}])
def test_a_second_patients_pet_is_not_passed_over(small, tmp_path, other):
    write_series(small, tmp_path / "study/a", SeriesInstanceUID="1.2")
    write_series(small, tmp_path / "study/b", PatientID="another", **other)
    with pytest.raises(Refusal, match="2 patients"):
        read_scan(zipped(tmp_path / "study"))


def test_a_patient_with_no_pet_is_mentioned(small, tmp_path):
    write_series(small, tmp_path / "a")
    write_series(small, tmp_path / "b", PatientID="another", Modality="CT")
    assert "other patients (1)" in read_scan(tmp_path).acquisition.notes[0]


def test_two_members_that_would_overwrite_each_other_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as both:
        both.writestr("a.nii", "one")
        both.writestr("../a.nii", "another")
    with pytest.raises(Refusal, match="different files under one name"):
        read_scan(tmp_path / "a.zip")


def test_a_zip_that_is_read_or_refused_leaves_nothing(small, tmp_path, temporary):
    assert read_scan(zipped(write_series(small, tmp_path / "a"))).voxels.shape == small.voxels.shape
    with pytest.raises(Refusal, match="only CT"):
        read_scan(zipped(write_series(small, tmp_path / "b", Modality="CT")))
    assert not any(temporary.iterdir())


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_nothing_outlives_a_stopped_run(temporary, stop):
    environment, pipe = ENVIRONMENT | {"TMPDIR": str(temporary)}, subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLD], env=environment, stdin=pipe, stdout=pipe) as run:
        run.stdout.readline()
        assert any(temporary.rglob("patient"))
        getattr(run, stop)()
        wait_until(lambda: not any(temporary.iterdir()), 20)


def test_the_next_run_removes_what_a_power_cut_left_and_not_what_is_in_use(small, temporary):
    with scratch_folder() as live:
        shutil.copytree(live.parent, f"{live.parent}-left")
        assert len(list(temporary.iterdir())) == 2
        remove_abandoned_folders.cache_clear()
        read_scan(small)
        assert list(temporary.iterdir()) == [live.parent] and live.is_dir()
