import csv
import dataclasses
import shutil

import numpy as np
import pytest
import torch

from pet_alzheimer import classify
from pet_alzheimer.cli import main
from pet_alzheimer.networks import parallel_cnn
from pet_alzheimer.networks.model import load_model
from pet_alzheimer.networks.presets import design_named
from pet_alzheimer.tensors import CPU
from pet_alzheimer_train.fitting import Examples, FitSettings, fit_network, view_logits
from support.scans import save, subject

QUICK = ["--tracer", "fdg", "--epochs", "1", "--folds", "2"]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    main(["simulate", "--tracer", "fdg", "--subjects", "15", "--seed", "3", "--out", str(folder)])
    return folder / "cohort.csv"


def edited(cohort, tmp_path, edit):
    (tmp_path / "cohort.csv").write_text("\n".join(edit(cohort.read_text().splitlines())))
    return tmp_path / "cohort.csv", "--scans", cohort.parent


def planted_examples(grid, count, seed):
    """Noise, with a block that is darker in the second class."""
    volumes = 1 + 0.1 * torch.randn(count, *grid.shape, generator=torch.Generator().manual_seed(seed))
    labels = torch.arange(count) % 2
    volumes[labels == 1, 8:33, 8:20, 17:29] -= 0.3
    return Examples(volumes.half(), torch.arange(count), labels)


def test_train_writes_a_model_that_classifies_and_a_prediction_for_everyone(command, cohort, tmp_path):
    def with_second_visit(lines):
        return [*lines, f"SIM3-0001,{save(subject('fdg', 1).scan, tmp_path / 'visit.nii')},dementia"]

    code, said = command("train", *edited(cohort, tmp_path, with_second_visit), "--out", tmp_path / "out", *QUICK)
    with (tmp_path / "out/predictions.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert code == 0 and len(rows) == 16 and {row["fold"] for row in rows} == {"1", "2"}
    assert len({(row["subject"], row["fold"]) for row in rows}) == 15
    assert all(sum(float(row[name]) for name in ("NC", "MCI", "AD")) == pytest.approx(1, abs=1e-4) for row in rows)
    assert "not clinical accuracy" in (tmp_path / "out/report.html").read_text() and "simulated" in said

    model = tmp_path / "out/model.safetensors"
    assert b"sim3" not in model.read_bytes().lower()[:100_000]
    assert "partly simulated" in classify(subject().scan, model=model).classification.card.trained_on


def test_the_same_seed_gives_the_same_model_and_an_earlier_one_is_kept(command, cohort, tmp_path):
    for seed in (1, 1, 2):
        command("train", cohort, "--out", tmp_path, *QUICK, "--folds", 1, "--seed", seed)
    first, second, third = (
        (tmp_path / each / "model.safetensors").read_bytes() for each in ("earlier-1", "earlier-2", ".")
    )
    assert first == second != third


def test_the_parallel_cnn_trains_on_fdg_in_one_view_and_on_two_classes(command, cohort, tmp_path):
    table = edited(cohort, tmp_path, lambda lines: [line for line in lines if "MCI" not in line])
    assert (
        command("train", *table, "--out", tmp_path, *QUICK, "--architecture", "parallel-cnn", "--view", "sagittal")[0]
        == 0
    )
    answer = classify(subject().scan, model=tmp_path / "model.safetensors").classification
    assert (list(answer.probabilities), [view.view for view in answer.views]) == (["NC", "AD"], ["sagittal"])
    assert list(answer.activations) == ["plain", "dilated"]


def test_the_cnn_bgru_trains_on_amyloid(command, tmp_path):
    command("simulate", "--tracer", "fbb", "--subjects", 12, "--out", tmp_path)
    options = [*QUICK, "--folds", 1, "--tracer", "fbb", "--architecture", "cnn-bgru"]
    assert command("train", tmp_path / "cohort.csv", "--out", tmp_path, *options)[0] == 0
    card = load_model(tmp_path / "model.safetensors", CPU).card
    assert (card.architecture, card.tracers, card.preprocessing["scaled_by"]) == (
        "cnn-bgru",
        ["florbetaben"],
        "whole cerebellum",
    )


@pytest.mark.parametrize("architecture", ["cnn-bgru", "parallel-cnn"])
def test_a_network_learns_a_planted_difference(architecture):
    design = design_named(architecture, "compact")
    training, validation, test = (planted_examples(design.grid, count, seed) for seed, count in enumerate((40, 8, 20)))
    fit = fit_network(training, validation, ["NC", "AD"], FitSettings(design, CPU, epochs=8, views=("coronal",)))
    assert fit.network.fuse(view_logits(fit.network, test)).argmax(1).tolist() == test.labels.tolist()
    torch.testing.assert_close(fit.network(test.volumes), fit.network.fuse(view_logits(fit.network, test)))
    assert architecture != "cnn-bgru" or set(fit.groups["coronal"][:3]) == {2, 3, 4}


@pytest.mark.parametrize(
    "design",
    [
        dataclasses.replace(design_named("cnn-bgru", "paper"), group_counts=(2, 2, 2)),
        dataclasses.replace(parallel_cnn.PAPER, plain_width=2, dilated_width=2, dense_width=8),
    ],
    ids=lambda design: design.architecture,
)
def test_the_papers_recipes_run_on_the_papers_grids(design):
    examples = planted_examples(design.grid, 2, seed=0)
    fit = fit_network(examples, examples, ["NC", "AD"], FitSettings(design, CPU, epochs=1, views=("axial",)))
    assert fit.network(examples.volumes).exp().sum(1).tolist() == pytest.approx([1, 1])


def test_a_refused_scan_is_left_out_and_named(command, cohort, tmp_path):
    (tmp_path / "bad.nii").write_text("not an image")
    table = edited(cohort, tmp_path, lambda lines: [*lines, f"x,{tmp_path / 'bad.nii'},AD"])
    code, said = command("train", *table, "--out", tmp_path, *QUICK, "--folds", 1)
    assert code == 1 and "Left out" in said and "bad.nii" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:7], "4 subjects each"),
        (lambda lines: [*lines, lines[1].replace(",NC", ",AD")], "two diagnoses"),
        (lambda lines: [*lines, "other" + lines[1]], "two subjects"),
        (lambda lines: [*lines, "x,gone.nii,AD"], "line 17: there is no scan"),
        (lambda lines: [*lines, lines[1].replace(",NC", ",FTD")], "'FTD' is none of NC, MCI, AD"),
    ],
)
def test_a_cohort_that_cannot_be_trained_on_is_refused(command, cohort, tmp_path, edit, cause):
    code, said = command("train", *edited(cohort, tmp_path, edit), "--out", tmp_path, *QUICK)
    assert code == 1 and cause in said


def test_one_image_under_two_names_and_two_subjects_is_refused(command, cohort, tmp_path):
    copy = shutil.copy(next(cohort.parent.glob("scans/*.nii.gz")), tmp_path / "copy.nii.gz")
    code, said = command(
        "train", *edited(cohort, tmp_path, lambda lines: [*lines, f"x,{copy},AD"]), "--out", tmp_path, *QUICK
    )
    assert code == 1 and "are one image" in said


def test_cohort_counts_the_classes(command, cohort):
    code, said = command("cohort", cohort)
    assert code == 0 and np.array_equal(
        np.reshape(said.split(), (3, -1))[:, :2], [["NC", "5"], ["MCI", "5"], ["AD", "5"]]
    )
