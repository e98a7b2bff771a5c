import dataclasses
import os
import shutil
import xml.etree.ElementTree

import nibabel
import numpy as np
import pytest
import safetensors.numpy
import torch

from pet_alzheimer import classify
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer_train.datasets import prepared
from pet_alzheimer_train.study import jobs
from pet_alzheimer_train.study import plan as study
from support.dicom import write_series
from support.layouts import write_adni_download
from support.outputs import rows_in, started, wait_until
from support.scans import save, stored_as, subject

ONE_VIEW = ["--view", "coronal"]


def model_bytes(out):
    return (out / "model.safetensors").read_bytes()


def test_an_adni_download_goes_to_a_report_and_a_model_with_one_command(command, tmp_path):
    download, out = write_adni_download(tmp_path / "download", (5, 5, 5), seed=4), tmp_path / "out"
    options = ["--tracer", "fdg", "--epochs", 1, "--folds", 2, "--binary", "--baseline", "3d-cnn"]
    code, said = command("train", download, "--out", out, *options)
    rows, page = rows_in(out / "predictions.csv"), (out / "report.html").read_text()
    assert code == 0 and len(rows) == 15 and {row["fold"] for row in rows} == {"1", "2"}
    assert all(sum(float(row[name]) for name in ("NC", "MCI", "AD")) == pytest.approx(1, abs=1e-4) for row in rows)
    assert "Published, on other data" in page and "91.2" in page
    assert {row["diagnosis"] for row in rows_in(out / "predictions-AD-NC.csv")} == {"NC", "AD"}

    measures = {
        (r["task"], r["trained_for"], r["scorer"], r["measure"]): r for r in rows_in(out / "tables/measures.csv")
    }
    assert len({key[:2] for key in measures}) == 5
    assert {key[2] for key in measures} >= {"axial CNN", "axial BGRU", "3D CNN", "linear model on shuffled labels"}
    right = np.mean([max(("NC", "MCI", "AD"), key=lambda name: float(row[name])) == row["diagnosis"] for row in rows])
    assert float(measures["three classes", "three classes", "network", "accuracy"]["value"]) == pytest.approx(
        right, abs=1e-5
    )
    assert measures["AD/NC", "AD/NC", "network", "auc"]["published_on_other_data"] == "0.953"

    figures = list(out.glob("figures/*.svg"))
    assert len(figures) == 5 and all(
        xml.etree.ElementTree.parse(each).getroot().tag.endswith("svg") for each in figures
    )
    for file in [*figures, *out.glob("tables/*.csv"), *out.glob("*.csv"), out / "report.html"]:
        assert "not clinical accuracy" in file.read_text(encoding="utf-8"), file
    assert "not clinical accuracy" in said and nibabel.load(out / "figures/heatmap-AD.nii.gz").get_fdata().any()
    fits = [float(part[:4]) for part in (out / "alignments.html").read_text("utf-8").split("<b>R² ")[1:]]
    assert len(fits) == 15 and fits == sorted(fits) and fits[0] < fits[-1]

    assert b"_S_" not in model_bytes(out)[:100_000]
    card = classify(subject().scan, model=out / "model.safetensors").classification.card
    assert card.trained_on == "15 simulated scans (5 NC, 5 MCI, 5 AD) of 15 subjects"


def test_a_subjects_visits_stay_in_one_fold(command, edited, quick, tmp_path):
    table = edited(lambda lines: [*lines, f"SIM3-0001,{save(subject('fdg', 1).scan, tmp_path / 'visit.nii')},dementia"])
    assert command("train", *table, "--out", tmp_path, *quick, *ONE_VIEW, "--folds", 2)[0] == 0
    rows = rows_in(tmp_path / "predictions.csv")
    assert (len(rows), len({(row["subject"], row["fold"]) for row in rows})) == (19, 18)
    assert "partly simulated" in load_model(tmp_path / "model.safetensors", CPU).card.trained_on


@pytest.mark.parametrize("start", [[], ["--from", "bundled"]], ids=["from scratch", "fine-tuned"])
def test_changing_the_test_subjects_changes_nothing_in_the_model(command, edited, quick, tmp_path, start):
    """Groups, fusion, calibration, stopping, the control mean and familiarity are all tensors or on the card."""

    def trained(replaced):
        def edit(lines):
            for number in replaced:
                other = save(subject("fdg", number % 3).scan, tmp_path / f"other{number}.nii")
                lines[1 + number] = f"{lines[1 + number].split(',')[0]},{other},{['AD', 'NC', 'MCI'][number % 3]}"
            parts = ["split", *["test"] * 3, *["validation"] * 3, *["train"] * 12]
            return [f"{line},{part}" for line, part in zip(lines, parts, strict=True)]

        assert command("train", *edited(edit), "--out", tmp_path, *quick, "--epochs", 3, *start)[0] == 0
        card = load_model(tmp_path / "model.safetensors", CPU).card
        return (card.digest, card.groups), [row["AD"] for row in rows_in(tmp_path / "predictions.csv")]

    (model, scores), (same_model, other_scores), (other_model, _) = map(trained, ([], [0, 1, 2], [3, 4, 5]))
    assert model == same_model != other_model and scores != other_scores


def test_the_same_seed_gives_the_same_model_and_an_earlier_one_is_kept(command, cohort, quick, tmp_path):
    for seed, cache in [(1, []), (1, ["--cache", tmp_path / "fresh"]), (2, [])]:
        command("train", cohort, "--out", tmp_path, *quick, *ONE_VIEW, "--folds", 1, "--seed", seed, *cache)
    first, second, third = (model_bytes(tmp_path / each) for each in ("earlier-1", "earlier-2", "."))
    assert first == second != third


def test_a_killed_run_and_a_job_array_end_as_a_plain_run_does(command, cohort, quick, tmp_path):
    def arguments(name):
        folder = tmp_path / name
        return ["train", cohort, "--out", folder, *quick, "--epochs", 4, "--folds", 3, "--cache", folder]

    assert command(*arguments("plain"))[0] == 0
    with started("pet_alzheimer", *arguments("killed")) as run:
        wait_until(lambda: any(tmp_path.glob("killed/fits/*/stage-1.pt")))
        run.kill()
    assert not (tmp_path / "killed/model.safetensors").exists()
    for fold in (2, 0, 1, 3):
        assert command(*arguments("array"), "--fold", fold)[0] == 0
    fits = {file: file.stat().st_mtime_ns for file in tmp_path.glob("array/fits/*/*")}
    assert not (tmp_path / "array/model.safetensors").exists()
    for name in ("killed", "array"):
        assert command(*arguments(name))[0] == 0
        for file in ("model.safetensors", "predictions.csv", "report.html"):
            assert (tmp_path / name / file).read_bytes() == (tmp_path / "plain" / file).read_bytes()
    assert fits == {file: file.stat().st_mtime_ns for file in tmp_path.glob("array/fits/*/*")}


def test_a_scan_is_prepared_again_only_when_its_content_or_the_settings_change(
    command, cohort, quick, tmp_path, monkeypatch
):
    command("train", cohort, "--out", tmp_path / "out", *quick, *ONE_VIEW, "--folds", 1)
    moved, prepare, done = shutil.copytree(cohort.parent, tmp_path / "moved"), prepared.prepare, []
    monkeypatch.setattr(prepared, "prepare", lambda path, *more: done.append(path.name) or prepare(path, *more))
    changed = moved / "scans/sim3-0004_fdg.nii.gz"
    before = changed.stat()
    save(subject("fdg", 7).scan, changed)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    lines = cohort.read_text().splitlines()
    (moved / "cohort.csv").write_text("\n".join([f"{lines[0]},fwhm", f"{lines[1]},7.5", *lines[2:]]))
    command("train", moved / "cohort.csv", "--out", tmp_path / "out", *quick, *ONE_VIEW, "--folds", 1)
    assert done == ["sim3-0000_fdg.nii.gz", changed.name]


def test_a_fit_that_the_card_has_no_room_for_is_done_on_the_cpu(command, cohort, quick, tmp_path, monkeypatch, caplog):
    def trained(name):
        options = [*quick, *ONE_VIEW, "--folds", 1, "--device", "cpu", "--cache", tmp_path / name]
        assert command("train", cohort, "--out", tmp_path / name, *options)[0] == 0
        return model_bytes(tmp_path / name)

    def fit_unless_on_the_card(job, trainer):
        if job.settings.device.type == "cuda":
            raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
        return fit_and_test(job, trainer)

    expected, fit_and_test = trained("cpu"), jobs.fit_and_test
    monkeypatch.setattr(jobs, "fit_and_test", fit_unless_on_the_card)
    monkeypatch.setattr(jobs, "choose_device", torch.device)
    monkeypatch.setattr(study, "run_job", lambda job, tell: jobs.run_job(dataclasses.replace(job, device="cuda"), tell))
    assert trained("card") == expected and "(CUDA out of memory), so the work is done on the CPU" in caplog.text


def test_a_cohort_with_no_controls_is_refused(command, edited, quick, tmp_path):
    table = edited(lambda lines: [line for line in lines if ",NC" not in line])
    code, said = command("train", *table, "--out", tmp_path / "out", *quick)
    assert code == 1 and "has no controls (NC)" in said and not (tmp_path / "out/model.safetensors").exists()


def test_a_dry_run_estimates_and_writes_nothing(command, cohort, tmp_path):
    code, said = command("train", cohort, "--out", tmp_path / "out", "--tracer", "fdg", *ONE_VIEW, "--dry-run")
    assert code == 0 and all(part in said for part in ("Fits: 11", "Time: about", "Disk: about"))
    assert not list(tmp_path.iterdir())


def test_the_parallel_cnn_trains_on_fdg_in_one_view_and_on_two_classes(command, edited, quick, tmp_path):
    table = edited(lambda lines: [line for line in lines if "MCI" not in line])
    options = ["--architecture", "parallel-cnn", "--view", "sagittal", "--folds", 2, "--baseline", "shuffled-network"]
    code, said = command("train", *table, "--out", tmp_path, *quick, *options)
    assert code == 0 and "network on shuffled labels" in said
    answer = classify(subject().scan, model=tmp_path / "model.safetensors").classification
    assert (list(answer.probabilities), [view.view for view in answer.views]) == (
        ["NC", "AD"],
        ["sagittal"],
    )
    assert list(answer.activations) == ["plain", "dilated"]


def test_the_cnn_bgru_trains_on_amyloid(command, quick, tmp_path):
    command("simulate", "--tracer", "fbb", "--subjects", 12, "--out", tmp_path)
    options = [*quick, "--folds", 1, "--tracer", "fbb", "--architecture", "cnn-bgru"]
    assert command("train", tmp_path / "cohort.csv", "--out", tmp_path, *options)[0] == 0
    card = load_model(tmp_path / "model.safetensors", CPU).card
    assert (card.architecture, card.tracers) == ("cnn-bgru", ["florbetaben"])
    assert card.preprocessing.scaled_by == ("whole-cerebellum",)


def test_a_refused_scan_is_left_out_and_named_as_text(command, edited, quick, tmp_path):
    (tmp_path / "bad.nii").write_text("not an image")
    table = edited(lambda lines: [*lines, f"=<i>x,{tmp_path / 'bad.nii'},AD"])
    code, said = command("train", *table, "--out", tmp_path, *quick, *ONE_VIEW, "--folds", 1)
    assert code == 1 and "Left out" in said and rows_in(tmp_path / "tables/excluded.csv")[0]["subject"] == "'=<i>x"
    assert all("=&lt;i&gt;x" in (tmp_path / page).read_text() for page in ("report.html", "alignments.html"))


def test_one_image_in_two_formats_under_two_subjects_is_refused(command, cohort, edited, quick, tmp_path):
    copy = write_series(stored_as(read_scan(cohort.parent / "scans/sim3-0002_fdg.nii.gz"), "LPI"), tmp_path / "copy")
    code, said = command("train", *edited(lambda lines: [*lines, f"x,{copy},AD"]), "--out", tmp_path, *quick)
    assert code == 1 and "are one image, under two subjects" in said


def test_evaluate_gives_classifys_answers_and_leaves_out_whom_the_model_learned_from(
    command, cohort, edited, quick, tmp_path
):
    command("train", *edited(lambda lines: lines[:13]), "--out", tmp_path, *quick, "--folds", 2)
    model = tmp_path / "model.safetensors"
    seen = stored_as(read_scan(cohort.parent / "scans/sim3-0002_fdg.nii.gz"), "PIR")
    disguised = write_series(seen, tmp_path / "disguised")
    second_visit = save(subject().scan, tmp_path / "visit.nii")
    table = edited(lambda lines: [lines[0], *lines[12:], f"x,{disguised},AD", f"x,{second_visit},AD"])
    code, said = command("evaluate", *table, "--model", model, "--input-fwhm", 8, "--out", tmp_path)
    rows = rows_in(tmp_path / "predictions.csv")
    assert code == 1 and said.count("has learned from a scan of this subject") == 3
    assert [row["subject"] for row in rows] == [f"sim3-{number:04d}" for number in range(12, 18)]
    for row in rows[:2]:
        result = classify(cohort.parent / row["scan"], model=model, input_fwhm=8, heatmap=False)
        assert (row["label"], float(row["AD"])) == (result.label, pytest.approx(result.probabilities["AD"], abs=2e-3))


def test_evaluate_takes_a_cohort_of_controls_alone(command, edited, tmp_path):
    table = edited(lambda lines: [lines[0], *lines[1::3]])
    assert command("evaluate", *table, "--tracer", "fdg", "--out", tmp_path)[0] == 0
    measures = {
        (row["task"], row["scorer"], row["measure"]): row["value"] for row in rows_in(tmp_path / "tables/measures.csv")
    }
    assert measures["AD/NC", "network", "auc"] == "" and float(measures["AD/NC", "network", "specificity"]) > 0.6


def test_recalibration_leaves_the_weights_and_fine_tuning_moves_them(command, cohort, edited, tmp_path):
    shared = ["--tracer", "fdg", "--no-heatmap", "--folds", 1, "--cache", tmp_path]
    assert command("recalibrate", cohort, "--out", tmp_path / "a", *shared, "--name", "our-site")[0] == 0
    first = tmp_path / "a/model.safetensors"
    bundled = safetensors.numpy.load_file(bundled_model_file(METABOLISM))
    moved = {
        name for name, each in safetensors.numpy.load_file(first).items() if not np.array_equal(each, bundled.get(name))
    }
    assert moved >= {"control_mean", "temperature", "offsets"} and not any(name.startswith("by_view") for name in moved)
    assert "by recalibrating simulated-fdg, which learned from 2400 simulated" in load_model(first, CPU).card.trained_on

    two_classes = edited(lambda lines: [line for line in lines if "MCI" not in line])
    code, said = command("train", *two_classes, "--from", "bundled", "--epochs", 1, "--out", tmp_path / "b", *shared)
    tuned = classify(subject("fdg", 2).scan, model=tmp_path / "b/model.safetensors").classification
    assert code == 0 and "starting model, unchanged" in said and "by fine-tuning simulated-fdg" in tuned.card.trained_on
    assert list(tuned.probabilities) == ["NC", "AD"] and tuned.probabilities["AD"] > 0.5
    name = "by_view.axial.cnns.0.branches.cnn.0.weight"
    assert 0 < np.abs(safetensors.numpy.load_file(tmp_path / "b/model.safetensors")[name] - bundled[name]).max() < 0.05

    code, said = command("train", cohort, "--from", first, "--out", tmp_path / "c", *shared)
    assert code == 1 and "our-site has learned from a scan of this subject" in said
