"""A folder of results loses nothing, and holds no scan twice."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pet_alzheimer import measure_only
from pet_alzheimer.apps.batch import run_batch
from pet_alzheimer.domain.options import Options
from pet_alzheimer.io.finding import Request
from pet_alzheimer.report import folder
from support.outputs import ENVIRONMENT, contents_of, rows_in
from support.scans import save, subject

OUT = Path("out")


def listed(*columns):
    return [tuple(row[column] for column in columns) for row in rows_in(OUT / "results.csv")]


def names_in(path):
    return sorted(each.name for each in path.iterdir())


def resave(table, change, delimiter=",", encoding="utf-8"):
    rows = [change(row) for row in rows_in(table)]
    with table.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def other():
    return subject("fdg", 2).scan


def test_a_refused_rerun_leaves_the_result_and_says_so_until_a_run_succeeds(quantify):
    quantify("scans/a.nii")
    before, table = contents_of(OUT / "a"), (OUT / "results.csv").read_bytes()
    code, said = quantify("scans/a.nii", "--tracer", "av45")
    assert code == 1 and "The earlier result is kept" in said
    Path("scans").rename("offline")
    assert quantify("scans/a.nii")[0] == 1 and before.items() <= contents_of(OUT / "a").items()
    ((status, reason),) = listed("status", "reason")
    assert status == "ok" and "latest run was refused: There is no such file" in reason
    assert "latest run was refused" in (OUT / "index.html").read_text(encoding="utf-8")
    Path("offline").rename("scans")
    assert "Done before" in quantify("scans/a.nii")[1]
    assert (contents_of(OUT / "a"), (OUT / "results.csv").read_bytes()) == (before, table)


def test_other_settings_or_a_refusal_of_other_content_set_the_earlier_result_aside(quantify):
    quantify("scans", "--save-aligned")
    first = contents_of(OUT / "a")
    (OUT / "a/my notes.txt").touch()
    assert "earlier-1" in quantify("scans", "--reference", "cerebellar-grey")[1]
    assert contents_of(OUT / "a/earlier-1") == first and not (OUT / "a/aligned.nii.gz").exists()
    Path("scans/a.nii").write_text("no longer the scan")
    assert [quantify("scans")[0], quantify("scans")[0], listed("status", "suvr")] == [1, 1, [("refused", "")]]
    assert names_in(OUT / "a") == ["earlier-1", "earlier-2", "my notes.txt", "result.json"]


def test_the_refusal_of_a_folder_that_was_offline_goes_once_its_scans_are_there(quantify):
    assert quantify("share")[0] == 1
    Path("scans").rename("share")
    assert quantify("share")[0] == 0 and listed("folder") == [("a",)]


def test_a_full_disk_leaves_the_results_as_they_were(quantify, monkeypatch):
    def disk_full(path, *_):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    quantify("scans")
    before = contents_of(OUT)
    monkeypatch.setattr(folder, "write_nifti", disk_full)
    for scan in ("scans/a.nii", shutil.copy("scans/a.nii", "new.nii")):
        code, said = quantify(scan, "--save-aligned")
        assert code == 1 and "No space left" in said and contents_of(OUT) == before


def test_a_kill_at_any_move_of_a_rerun_loses_neither_the_result_nor_a_readers_column(quantify, monkeypatch, tmp_path):
    quantify("scans")
    resave(OUT / "results.csv", lambda row: row | {"read": "normal"})
    first, states = contents_of(OUT / "a"), []

    def after_a_snapshot(move):
        def moved(source, target):
            # A kill changes nothing on the disk, and what happens within a draft is never seen.
            if ".draft" not in str(target):
                states.append(shutil.copytree(OUT, tmp_path / f"state-{len(states)}"))
            return move(source, target)

        return moved

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, after_a_snapshot(getattr(Path, name)))
        quantify("scans", "--reference", "cerebellar-grey")
    assert len(states) > 8
    for state in states:
        shutil.rmtree(OUT)
        shutil.move(state, OUT)
        assert first in (contents_of(OUT / "a"), contents_of(OUT / "a/earlier-1"))
        if (OUT / "regions.csv").exists():
            record = json.loads((OUT / "a/result.json").read_bytes())
            assert rows_in(OUT / "regions.csv")[0]["reference"] == record["reference"]
        assert quantify("scans", "--reference", "cerebellar-grey")[0] == 0 and not list(OUT.rglob(".*"))
        assert listed("status", "folder", "read") == [("ok", "a", "normal")]


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_readers_column_stays_with_its_rows_and_their_edits_are_kept(quantify, delimiter, encoding):
    shutil.copy("scans/a.nii", "scans/007.nii")
    quantify("scans")
    reads = {"007": "-1", "a": "négatif; sûr"}

    def as_excel_saves_it(row):
        return {"Read": reads[row["folder"]]} | row | {"folder": row["folder"].lstrip("0"), "suvr": "1,4"}

    resave(OUT / "results.csv", as_excel_saves_it, delimiter, encoding)
    resave(OUT / "regions.csv", lambda row: row | {"Note": row["region"] + row["side"]}, delimiter, encoding)
    edited = (OUT / "results.csv").read_bytes()
    code, said = quantify("gone.nii", "scans/a.nii")
    assert code == 1 and "may hold edits" in said and (OUT / "earlier-1/results.csv").read_bytes() == edited
    assert "may hold edits" not in quantify("scans")[1]
    assert dict(listed("folder", "Read")) == reads | {"gone": ""} and ("1,4",) not in listed("suvr")
    assert all(row["Note"] == row["region"] + row["side"] for row in rows_in(OUT / "regions.csv"))

    shutil.rmtree(OUT / "007")
    quantify("scans/a.nii")
    assert "-1" in [row["Read"] for row in rows_in(OUT / "earlier-2/results.csv")]


def test_an_edit_that_is_saved_during_a_run_is_kept(quantify):
    quantify("scans")
    for _ in run_batch([Request("scans/a.nii")], OUT, Options(), classifies=False):
        resave(OUT / "results.csv", lambda row: row | {"label": "mine"})
    assert names_in(OUT / "earlier-1") == ["results.csv"]
    assert rows_in(OUT / "earlier-1/results.csv")[0]["label"] == "mine"


def test_scans_are_recognised_after_the_project_the_results_or_the_scans_have_moved(quantify, project, monkeypatch):
    quantify(project / "scans")
    monkeypatch.chdir(project.parent)
    monkeypatch.chdir(moved := project.rename("moved").absolute())
    assert "Done before" in quantify(moved / "scans")[1] and listed("scan") == [(str(moved / "scans/a.nii"),)]
    Path("scans").rename("archive")
    assert "Done before" in quantify("archive")[1]
    Path("deeper").mkdir()
    OUT.rename("deeper/out")
    monkeypatch.chdir("deeper")
    assert "Done before" in quantify("../archive")[1] and listed("folder") == [("a",)]
    Path("../archive/a.nii").rename("../archive/b.nii")
    assert quantify("../archive")[0] == 0 and listed("folder") == [("b",)]


def test_a_copy_and_a_namesake_in_another_working_folder_are_scans_of_their_own(
    command, quantify, project, other, monkeypatch
):
    quantify("scans/a.nii")
    quantify(shutil.copy("scans/a.nii", "a.nii"))
    (project / "site/scans").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.chdir("site")
        command("quantify", save(other, "scans/a.nii"), "--out", "../out")
    assert listed("folder") == [("a",), ("a-2",), ("a-3",)]


@pytest.mark.skipif(sys.platform == "win32", reason="it makes links")
def test_a_link_that_is_redirected_replaces_its_result(quantify, other):
    Path("pet.nii").symlink_to("scans/a.nii")
    quantify("pet.nii")
    before = listed("suvr")
    Path("pet.nii").unlink()
    Path("pet.nii").symlink_to(save(other, "scans/corrected.nii"))
    quantify("pet.nii")
    assert listed("folder") == [("pet",)] and listed("suvr") != before


@pytest.mark.parametrize("by_full_path", [False, True])
def test_the_scans_of_an_earlier_release_get_no_second_row(quantify, released, by_full_path):
    shutil.copytree(released / "results", OUT)
    quantify("fdg.nii.gz")
    assert listed("folder", "label") == [("missing", ""), ("fdg", "AD")]
    quantify(released / "fdg.nii.gz" if by_full_path else shutil.copy(released / "fdg.nii.gz", "."), "missing.nii.gz")
    assert listed("folder", "status") == [("fdg", "ok"), ("missing", "refused")]
    assert contents_of(OUT / "fdg/earlier-1") == contents_of(released / "results/fdg")


def test_another_patients_file_of_the_same_name_does_not_replace_an_earlier_releases_result(quantify, released, fdg):
    shutil.copytree(released / "results", OUT)
    quantify(save(fdg.scan, "scans/fdg.nii.gz"))
    assert listed("folder") == [("fdg",), ("missing",), ("fdg-2",)]


def test_a_run_waits_for_another_and_goes_on_when_that_is_killed(project):
    OUT.mkdir()
    code = "import pathlib; from pet_alzheimer.runtime.locks import locked\n"
    code += "with locked(pathlib.Path('out')): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        list(run_batch([Request("scans/a.nii")], OUT, Options(), classifies=False, on_wait=holder.kill))
        assert holder.poll()
    assert names_in(OUT) == ["a", "index.html", "regions.csv", "results.csv"]


def test_saving_sets_aside_an_earlier_result_only_if_it_differs(project):
    result = measure_only(Path("scans/a.nii"))
    result.save("one")
    result.save("one")
    assert names_in(Path("one")) == ["report.html", "result.json", "thumbnail.jpg"]
    Path("one/report.html").write_text("annotated")
    result.save("one")
    assert (
        Path("one/earlier-1/report.html").read_text() == "annotated" and Path("one/report.html").stat().st_size > 1000
    )


def test_a_bad_cell_costs_its_row_and_no_earlier_result(quantify):
    shutil.copy("scans/a.nii", "scans/b.nii")
    Path("list.csv").write_text("scan,age\nscans/a.nii,old\nscans/b.nii,\n")
    assert quantify("list.csv")[0] == 1
    assert listed("status") == [("refused",), ("ok",)] and "line 2: the age 'old'" in listed("reason")[0][0]
    Path("list.csv").write_text("scan,age\nscans/a.nii,\nscans/b.nii,old\n")
    assert quantify("list.csv")[0] == 1 and listed("status") == [("ok",), ("ok",)]
