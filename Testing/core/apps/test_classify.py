import json

import nibabel
import numpy as np
import pytest
import SimpleITK

import pet_alzheimer
from pet_alzheimer.sample import SAMPLE_SCAN
from support.dicom import write_series
from support.outputs import rows_in
from support.scans import save, stored_as, subject


def rows_of(out):
    return rows_in(out / "results.csv")


def test_the_demo_writes_what_the_python_call_returns(command, sample_result, tmp_path):
    code, said = command("demo", "--out", tmp_path)
    (row,) = rows_of(tmp_path)
    record = json.loads((tmp_path / row["folder"] / "result.json").read_text())
    heatmap, scan = nibabel.load(tmp_path / row["folder"] / "heatmap.nii.gz"), nibabel.load(SAMPLE_SCAN)

    assert (code, record["format_version"], record["status"], record["scan"]) == (0, 1, "ok", str(SAMPLE_SCAN))
    assert record["label"] == row["label"] == sample_result.label == "AD"
    assert record["probabilities"] == sample_result.probabilities
    assert list(record["probabilities"]) == ["NC", "MCI", "AD"]
    assert (record["suvr"], record["template_to_scan"]) == (sample_result.suvr, sample_result.template_to_scan.tolist())
    assert record["model"]["name"] and "simulated" in record["model"]["trained_on"]
    np.testing.assert_array_equal(heatmap.affine, scan.affine)
    np.testing.assert_array_equal(heatmap.get_fdata(), sample_result.heatmap)

    texts = [said, heatmap.header["descrip"].item().decode()]
    texts += [file.read_text(encoding="utf-8") for file in tmp_path.rglob("*.*") if file.suffix not in (".gz", ".jpg")]
    assert len(texts) == 7
    for text in texts:
        assert all(words in text for words in ("Research use only", "simulated scans", "not validated on patients"))
    assert "resembles the AD group" in said


def test_every_format_gives_the_same_scores(command, fdg, tmp_path):
    nifti = save(fdg.scan, tmp_path / "a.nii")
    SimpleITK.WriteImage(SimpleITK.ReadImage(nifti), str(tmp_path / "b.nrrd"))
    scans = [nifti, tmp_path / "b.nrrd", write_series(stored_as(fdg.scan, "LPI"), tmp_path / "c")]
    assert command("classify", *scans, "--out", tmp_path / "out", "--no-heatmap")[0] == 0
    assert np.ptp([float(row["AD"]) for row in rows_of(tmp_path / "out")]) < 1e-3
    assert not list((tmp_path / "out").rglob("heatmap*"))


def test_a_bad_scan_does_not_stop_the_rest_and_equal_names_do_not_collide(command, tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
    (tmp_path / "b/pet.nii").write_text("not an image")
    scans = [save(subject("fdg", 0).scan, tmp_path / "a/pet.nii"), tmp_path / "b/pet.nii", tmp_path / "gone.nii"]
    assert command("classify", *scans, "--out", tmp_path / "out")[0] == 1
    assert command("classify", save(subject("fdg", 2).scan, tmp_path / "c/PET.nii"), "--out", tmp_path / "out")[0] == 0

    rows = {row["folder"]: row for row in rows_of(tmp_path / "out")}
    assert {name: row["status"] for name, row in rows.items()} == {
        "pet": "ok",
        "pet-2": "refused",
        "gone": "refused",
        "PET-3": "ok",
    }
    assert "damaged" in rows["pet-2"]["reason"] and "no such file" in rows["gone"]["reason"]


def test_inputs_and_other_programs_files_are_not_overwritten(command, fdg, tmp_path):
    series = write_series(fdg.scan, tmp_path / "pet")
    assert command("classify", series, "--out", tmp_path)[0] == 0
    assert rows_of(tmp_path)[0]["folder"] == "pet-2" and not (series / "result.json").exists()
    (tmp_path / "results.csv").write_text("my,own\n")
    assert command("classify", series, "--out", tmp_path)[0] == 1
    assert (tmp_path / "results.csv").read_text() == "my,own\n"


def test_a_name_stays_text_in_the_table_and_the_page(command, fdg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("classify", save(fdg.scan, "=Félix & 患者.nii"), "--out", "out")[0] == 0
    assert rows_of(tmp_path / "out")[0]["scan"] == "'=Félix & 患者.nii"
    assert "=Félix &amp; 患者.nii" in (tmp_path / "out/=Félix & 患者/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--tracer", "banana"], 2, "not known"),
        (["--input-fwhm", "nan"], 2, "expected a number from 1 to 20"),
        (["other.nii", "--age", "70"], 2, "one person's"),
        (["--tracer", "tau"], 1, "not supported"),
        (["--model", "gone.safetensors"], 1, "no model file"),
    ],
)
def test_a_call_that_cannot_work_writes_nothing(command, tmp_path, options, code, cause):
    outcome = command("classify", SAMPLE_SCAN, *options, "--out", tmp_path / "out")
    assert outcome[0] == code and cause in outcome[1] and not (tmp_path / "out").exists()


def test_a_stated_resolution_of_8_mm_adds_no_blur(fdg):
    unknown, eight, ten = (pet_alzheimer.measure_only(fdg.scan, input_fwhm=each) for each in (None, 8, 10))
    assert unknown.suvr == eight.suvr
    assert np.nanmax(unknown.measurements.projections) < np.nanmax(eight.measurements.projections)
    np.testing.assert_array_equal(eight.measurements.projections, ten.measurements.projections)
