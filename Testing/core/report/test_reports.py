import dataclasses
import os
import re
import shutil
import subprocess

import numpy as np
import pydicom
import pytest

from pet_alzheimer import classify
from pet_alzheimer.report.as_html import report_html
from pet_alzheimer.report.as_text import report_text
from pet_alzheimer.report.pictures import SliceDrawer
from pet_alzheimer.report.record import result_record
from pet_alzheimer.report.report_data import ReportData, SignOff
from pet_alzheimer.space.atlas import MNI_GRID
from support.dicom import write_series

NOTICE = "Research use only. The model learned from simulated scans and is not validated on patients."


@pytest.fixture(scope="module")
def signed(amyloid, tmp_path_factory):
    folder = write_series(amyloid.scan, tmp_path_factory.mktemp("Müller") / "pet", "Florbetaben", injected="084500")
    result = classify(folder)
    sign_off = SignOff("A <i>reader</i>", "Positive", "First line\n<script>document.body.remove()</script>")
    return ReportData(result_record(result), result.maps, result.scan.acquisition.identity, sign_off)


def test_the_patients_right_is_drawn_on_the_left_and_the_face_first():
    uptake = np.ones(MNI_GRID.shape, np.float32)
    uptake[np.ix_(MNI_GRID.positions_mm(0) > 20, MNI_GRID.positions_mm(1) > 0, MNI_GRID.positions_mm(2) > 30)] = 0
    for view, edges in [("axial", ("R", "L")), ("coronal", ("R", "L")), ("sagittal", ("A", "P"))]:
        picture = SliceDrawer(uptake).plain(view, 40)
        assert picture.edges == edges
        assert np.asarray(picture.image)[[0, 0, -1, -1], [0, -1, 0, -1]].tolist() == [0, 255, 255, 255]


def test_amyloid_burden_comes_before_the_class(signed):
    text = report_text(signed)
    assert text.index("90 min after injection") < text.index(NOTICE) < text.index("Amyloid ") < text.index("resembles")
    assert "Centiloids (estimate)" in text and "Rowe 2017" in text and "Impression: First line" in text


def test_identity_is_in_the_report_and_can_be_left_out(signed):
    for write in (report_html, report_text):
        assert all(part in write(signed) for part in ("Müller", "ID-4711", "1950-01-02", "Brain AC"))
        assert not re.search("Müller|4711|1950-|2026-|Brain AC", re.sub('base64,[^"]*', "", write(signed.anonymous())))
    assert "4711" not in str(signed.record["findings"]) and "identity" not in signed.record


def test_a_dicom_report_is_filed_in_the_patients_study(command, fdg, tmp_path):
    source = pydicom.dcmread(next(write_series(fdg.scan, tmp_path / "pet").iterdir()))
    assert command("classify", tmp_path / "pet", "--out", tmp_path / "out", "--dicom-report")[0] == 0
    report = pydicom.dcmread(tmp_path / "out/pet/report.dcm")
    assert (report.PatientName, report.StudyInstanceUID) == (source.PatientName, source.StudyInstanceUID)
    assert report.SeriesInstanceUID != source.SeriesInstanceUID and NOTICE in report.ImageComments
    assert report.pixel_array.shape == (report.Rows, report.Columns, 3) and report.pixel_array.std() > 20
    assert "ID-4711" not in (tmp_path / "out/pet/result.json").read_text() + (tmp_path / "out/results.csv").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
@pytest.mark.parametrize("kind", ["amyloid", "amyloid with normals", "fdg"])
def test_a_browser_prints_it_on_one_page_with_users_text_as_text(signed, sample_result, tmp_path, kind):
    if kind == "fdg":
        signed = dataclasses.replace(signed, record=result_record(sample_result), maps=sample_result.maps)
    if kind == "amyloid with normals":
        normals = {"count": 30, "reference": "pons", "fwhm_mm": 8, "ages": None, "adjusted_to_age": None}
        z_maps = {"zmap": signed.maps["heatmap-AD"], "z-projections": signed.maps["projections"]}
        signed = dataclasses.replace(
            signed, record=signed.record | {"normals": normals}, maps={**signed.maps, **z_maps}
        )
    (tmp_path / "report.html").write_text(report_html(signed), encoding="utf-8")
    quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    browser = ["chromium", "--headless", "--disable-gpu", *quiet, *as_root, f"--user-data-dir={tmp_path / 'profile'}"]

    def run(*options):
        page = (tmp_path / "report.html").as_uri()
        return subprocess.run([*browser, *options, page], capture_output=True, check=True, timeout=120).stdout.decode()

    page = run("--dump-dom")
    assert "&lt;script&gt;" in page and "&lt;b&gt;Test" in page and not re.search("<(script|i)>", page)
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    run(f"--print-to-pdf={tmp_path / 'report.pdf'}", "--no-pdf-header-footer")
    assert len(re.findall(rb"/Type\s*/Page\b", (tmp_path / "report.pdf").read_bytes())) == 1
