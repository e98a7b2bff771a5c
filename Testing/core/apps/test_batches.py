import json
import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.domain.families import AMYLOID, METABOLISM
from pet_alzheimer.networks.model import bundled_model_file
from pet_alzheimer.space.atlas import load_atlas
from support.dicom import write_series
from support.outputs import contents_of, rows_in, started, wait_until
from support.scans import lowered, save, subject


def test_a_rerun_skips_a_scan_until_its_content_the_settings_or_its_files_change(command, fdg, tmp_path):
    scan, model = tmp_path / "pet.nii", shutil.copy(bundled_model_file(METABOLISM), tmp_path / "ours")

    def is_skipped(*options):
        return "Done before" in command("classify", scan, "--out", tmp_path / "out", "--model", model, *options)[1]

    save(fdg.scan, scan)
    assert [is_skipped(), is_skipped(), is_skipped("--input-fwhm", 7), is_skipped()] == [False, True, False, False]
    before = scan.stat()
    for change in [
        lambda: scan.write_bytes(scan.read_bytes()[:-2] + b"\7\7"),
        lambda: (tmp_path / "pet.json").write_text('{"TracerName": "FDG"}'),
        (tmp_path / "out/pet/heatmap.nii.gz").unlink,
    ]:
        change()
        os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert [is_skipped(), is_skipped()] == [False, True]
    shutil.copy(bundled_model_file(AMYLOID), model)
    assert not is_skipped() and "was made for" in rows_in(tmp_path / "out/results.csv")[0]["reason"]


def test_results_inside_a_studys_folder_are_not_taken_for_a_change_to_it(command, fdg, tmp_path):
    write_series(fdg.scan, tmp_path)
    said = [command("classify", tmp_path, "--out", tmp_path / "out", "--dicom-report")[1] for _ in range(2)]
    assert "Done before" in said[1] and not any(part in "".join(said) for part in ("ller", "ID-4711", "1950"))


def test_a_table_gives_each_scan_its_own_tracer(command, fdg, amyloid, tmp_path):
    save(fdg.scan, tmp_path / "a.nii"), save(amyloid.scan, tmp_path / "b.nii")
    (tmp_path / "list.csv").write_text("scan,tracer\nb.nii,Neuraceq\na.nii,\na.nii,\ngone.nii,fdg\n")
    assert command("classify", tmp_path / "list.csv", "--out", tmp_path / "out", "--no-heatmap")[0] == 1
    assert [row["tracer"] for row in rows_in(tmp_path / "out/results.csv")] == ["florbetaben", "fdg", ""]


def test_the_index_has_doubtful_scans_first_and_names_as_text(command, fdg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frontal = lowered(fdg.scan, fdg.template_to_scan, load_atlas().near("prefrontal", "orbitofrontal"), 0.35)
    scans = [save(fdg.scan, "plain #1 & é%.nii"), save(frontal, "odd.nii"), "<script>.nii"]
    command("classify", *scans, "--out", "out")
    page = (tmp_path / "out/index.html").read_text(encoding="utf-8")
    assert re.findall(r"<b>([^<]*\.nii)</b>", page) == ["&lt;script&gt;.nii", "odd.nii", "plain #1 &amp; é%.nii"]
    assert page.count('class="doubtful"') == page.count("<img") == 2
    assert 'href="./plain%20%231%20%26%20%C3%A9%25/report.html"' in page


def test_another_programs_index_or_report_is_not_overwritten(command, sample_result, fdg, tmp_path):
    for name in ("index.html", "report.html"):
        (tmp_path / name).write_text("mine")
    assert command("classify", save(fdg.scan, tmp_path / "a.nii"), "--out", tmp_path)[0] == 1
    with pytest.raises(Refusal, match="would be overwritten"):
        sample_result.save(tmp_path)
    assert (tmp_path / "index.html").read_text() == (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="it makes links")
def test_a_batch_keeps_flat_memory_and_a_killed_one_ends_the_same(tmp_path, long_run):
    count, sources = 1000 if long_run else 36, [save(subject("fdg", n).scan, tmp_path / f"{n}.nii") for n in range(6)]
    for number in range(count):
        (folder := tmp_path / f"scans/{number:04d}").mkdir(parents=True)
        os.link(sources[number % 6], folder / "pet.nii")

    def run(out):
        return started("pet_alzheimer", "classify", tmp_path / "scans", "--out", tmp_path / out, stdout=subprocess.PIPE)

    megabytes, began = [], time.monotonic()
    with run("plain") as plain:
        for line in plain.stdout:
            if line.startswith(b"[") and len(megabytes) < count - 4:
                family = [psutil.Process(plain.pid), *psutil.Process(plain.pid).children()]
                megabytes.append(sum(each.memory_info().rss for each in family) / 1e6)
    early, late = max(megabytes[: len(megabytes) // 3]), max(megabytes[len(megabytes) // 3 :])
    print(f"{count} scans in {time.monotonic() - began:.0f} s; {early:.0f} MB in the first third, then {late:.0f} MB")
    assert plain.returncode == 0 and late < 1.15 * early

    for done in (2, count // 2):
        with run("killed") as killed:
            while not killed.stdout.readline().startswith(f"[{done}/".encode()):
                assert killed.poll() is None
            workers = psutil.Process(killed.pid).children()
            killed.kill()
        wait_until(lambda workers=workers: not any(map(_is_alive, workers)), 10)
        assert not (tmp_path / "killed/results.csv").exists()
        assert all(json.loads(each.read_bytes())["status"] == "ok" for each in tmp_path.glob("killed/pet*/result.json"))
    with run("killed") as resumed:
        assert resumed.communicate()[0].count(b"Done before") >= count // 2
    assert contents_of(tmp_path / "killed") == contents_of(tmp_path / "plain")


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
