"""An anonymous folder names no one."""

import gzip
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.io.nifti_writer import write_nifti
from pet_alzheimer.report.as_text import report_text
from pet_alzheimer.report.record import result_record
from pet_alzheimer.report.report_data import ReportData
from pet_alzheimer.space.atlas import MNI_GRID
from support.dicom import write_series
from support.outputs import contents_of, rows_in

OUT, TABLE = Path("out"), Path("out-pseudonyms.csv")
NAMES = re.compile(rb"Jane|Roe\b|Roe_|MRN|ID-4711|1950-|Brain AC|M\xc3\xbcller")


def names_under(folder):
    found = []
    for path in folder.rglob("*"):
        content = path.read_bytes() if path.is_file() and path.suffix != ".jpg" else b""
        content = gzip.decompress(content)[:352] if path.suffix == ".gz" else re.sub(b'base64,[^"]*', b"", content)
        found += NAMES.findall(bytes(path) + content)
    return found


def pseudonyms():
    return {Path(row["scan"]).name: row["pseudonym"] for row in rows_in(TABLE)}


@pytest.fixture
def mask(project):
    labels = np.zeros(MNI_GRID.shape, np.float32)
    labels[30:35, 40:50, 40:50], labels[35:40, 40:50, 40:50] = 3, 7
    write_nifti(Path("Jane Roe lesion.nii"), labels, MNI_GRID, "")
    return "Jane Roe lesion.nii"


def test_no_result_refusal_or_table_names_the_patient(quantify, fdg, mask):
    write_series(fdg.scan, Path("scans/Roe_MRN1"))
    Path("scans/Jane Roe.nii").write_text("not an image")
    cut = next(Path("scans/Roe_MRN1").iterdir()).read_bytes()[:153]
    for name, members in {"cut": ["Jane Roe 1"], "two": ["Jane Roe.nii", "MRN2.nii"]}.items():
        with zipfile.ZipFile(f"scans/{name}.zip", "w") as archive:
            for member in members:
                archive.writestr(member, cut if name == "cut" else b"x")
    Path("Jane.csv").write_text("scan,age,tracer\nscans,,\nMRN3.nii,Jane,\nMRN4.nii,,\nb.nii,,Jane Roe\n")
    shutil.copy("scans/a.nii", "b.nii")
    code, said = quantify("Jane.csv", "--anonymous", "--mask", mask, "--save-aligned")

    assert code == 1 and str(TABLE) in said and names_under(OUT) == []
    rows = {row["scan"]: row for row in rows_in(OUT / "results.csv")}
    assert list(rows) == sorted(pseudonyms().values()) == [row["folder"] for row in rows.values()] and len(rows) == 8
    assert rows[pseudonyms()["Roe_MRN1"]]["status"] == "ok"
    assert rows[pseudonyms()["MRN4.nii"]]["reason"] == "There is no such file or folder."
    assert "damaged" in rows[pseudonyms()["cut.zip"]]["reason"]
    assert "the age 'Jane'" in TABLE.read_text(encoding="utf-8")
    assert [row["region"] for row in rows_in(OUT / "regions.csv")][-2:] == ["ROI 1, label 3", "ROI 1, label 7"]


def test_pseudonyms_outlast_reruns_moves_and_a_spreadsheet(quantify, project, monkeypatch):
    quantify("scans", "gone.nii", "--anonymous")
    first = pseudonyms()
    header, *lines = (line.replace(",", ";") for line in TABLE.read_text(encoding="utf-8").splitlines())
    TABLE.write_text("\n".join([f"{header};Ward", *(f"{line};Süd" for line in lines)]), encoding="cp1252")
    monkeypatch.chdir(project.parent)
    monkeypatch.chdir(project.rename("moved"))
    assert "Done before" in quantify("0.nii", "gone.nii", "scans", "--anonymous")[1]
    assert first.items() < pseudonyms().items() and [row["Ward"] for row in rows_in(TABLE)] == ["Süd", "Süd", ""]
    shutil.rmtree(OUT)
    quantify("scans", "--anonymous")
    TABLE.unlink()
    quantify("scans", "--anonymous")
    assert [row["scan"] for row in rows_in(OUT / "results.csv")] == [first["a.nii"]] == [*pseudonyms().values()]


def test_anonymous_and_named_results_never_share_a_folder(command, quantify, released):
    quantify("scans", "--anonymous")
    named = shutil.copytree(released / "results", Path("named"))
    before = contents_of(Path())
    for arguments in (["out"], ["out/more"], ["out/more", "--anonymous"], [named, "--anonymous"]):
        code, said = command("quantify", "scans", "--out", *arguments)
        assert code == 1 and "Choose a" in said
    for folder, anonymous in [("out", False), ("out/more", False), ("named/fdg", True)]:
        with pytest.raises(Refusal, match=r"holds (anonymous|named) results"):
            measure_only(Path("scans/a.nii"), anonymous=anonymous).save(folder)
    assert contents_of(Path()) == before


def test_another_file_is_not_taken_for_the_table_of_pseudonyms(quantify):
    TABLE.write_text("my,own\n")
    assert quantify("scans", "--anonymous")[0] == 1 and TABLE.read_text() == "my,own\n"


def test_a_saved_result_and_the_panels_report_leave_out_files_and_masks(mask):
    scan = Path("scans/a.nii").rename("scans/Jane Roe.nii")
    measure_only(scan, masks=mask, anonymous=True).save("one")
    assert names_under(Path("one")) == []

    record = result_record(measure_only(scan, masks=mask))
    record["cautions"].append("Jane Roe.json and MRN1_pet.json state FDG for Müller, in Bq/ml.")
    record["normals"] |= {"adjusted_to_age": 93.4}
    cleaned = ReportData(record, {}, {"PatientName": "Müller^Jane"}).anonymous()
    assert not NAMES.search(report_text(cleaned).encode()) and cleaned.record["normals"]["adjusted_to_age"] == 90
    assert cleaned.record["cautions"][-1] == "[name] and [name] state FDG for [name], in Bq/ml."
    assert cleaned.record["cautions"][:-1] == record["cautions"][:-1]
    assert cleaned.record["regions"][:-2] == record["regions"][:-2] and "Jane" in record["regions"][-1]["region"]
