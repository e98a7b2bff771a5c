import json

import pytest

from pet_alzheimer.sample import SAMPLE_SCAN
from support.manual import calls_in, write_scans
from support.packaging import install_like_cmake


@pytest.fixture(params=["checkout", "installed"])
def entries(request, slicer_runs, repository, tmp_path):
    def run(module, *arguments):
        folder = repository / module if request.param == "checkout" else installed
        return slicer_runs("--no-main-window", "--python-script", folder / f"{module}.py", "--", *arguments)

    installed = install_like_cmake(repository, tmp_path / "qt-scripted-modules")
    return run


def test_the_batch_entry_exits_with_the_commands_code(entries, tmp_path):
    code, output = entries("PETAlzheimer", "classify", SAMPLE_SCAN, "--out", "Félix 患者")
    assert code == 0 and "resembles the AD group" in output
    assert json.loads((tmp_path / "Félix 患者/simulated_fdg/result.json").read_text())["label"] == "AD"
    assert entries("PETAlzheimer", "classify", "gone.nii", "--out", "out")[0] == 1
    assert entries("PETAlzheimer", "classify")[0] == 2


def test_the_training_entry_exits_with_the_commands_code(entries, command, tmp_path):
    command("simulate", "--tracer", "fdg", "--subjects", 12, "--out", tmp_path)
    options = ["--out", "out", "--tracer", "fdg", "--folds", 2, "--epochs", 1]
    code, output = entries("PETAlzheimerTrain", "train", "cohort.csv", *options)
    assert code == 0 and (tmp_path / "out/model.safetensors").exists(), output
    assert entries("PETAlzheimerTrain", "train", "gone.csv", *options)[0] == 1


def test_the_manuals_slicer_commands_run(slicer_runs, command, repository, tmp_path):
    command("simulate", "--tracer", "fdg", "--subjects", 12, "--out", tmp_path)
    write_scans(tmp_path)
    for module in ("PETAlzheimer", "PETAlzheimerTrain"):
        (tmp_path / module).symlink_to(repository / module)
    for arguments in calls_in(repository / "docs/commands.md", "Slicer"):
        code, output = slicer_runs(*arguments)
        assert code == 0, output
    assert (tmp_path / "results/results.csv").exists() and (tmp_path / "model/model.safetensors").exists()
