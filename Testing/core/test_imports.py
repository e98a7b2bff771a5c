"""Imports point one way."""

import ast
import subprocess
import sys

import pytest


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.split(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def loaded_by(code, repository):
    paths = [str(repository / "PETAlzheimer"), str(repository / "PETAlzheimerTrain")]
    script = f"import sys; sys.path[:0] = {paths}\n{code}\nprint(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return {name.split(".")[0] for name in output.split()}


def test_the_core_and_training_know_nothing_of_slicer(repository):
    files = list(repository.glob("*/pet_alzheimer*/**/*.py"))
    assert len(files) > 50
    imported = {name for file in files for name in imported_by(file)}
    assert not imported & {"slicer", "qt", "vtk", "ctk", "PETAlzheimerLib"}


def test_only_the_command_line_imports_training(repository):
    importers = {
        file.parent.name
        for file in repository.glob("PETAlzheimer/**/*.py")
        if "pet_alzheimer_train" in imported_by(file)
    }
    assert importers == {"commands"}


def test_nothing_outside_networks_names_an_architectures_module(repository):
    for file in repository.glob("*/pet_alzheimer*/**/*.py"):
        if file.parent.name != "networks":
            assert not any(name in file.read_text(encoding="utf-8") for name in ("cnn_bgru", "parallel_cnn")), file


@pytest.mark.parametrize(
    "code", ["import pet_alzheimer", "from pet_alzheimer.cli import main; main(['help', 'train'])"]
)
def test_the_package_and_its_help_load_no_torch(repository, code):
    assert not loaded_by(code, repository) & {"torch", "pet_alzheimer_train"}


def test_without_a_scheduler_no_dask_is_loaded(repository, tmp_path):
    code = f"import pet_alzheimer.cli as c, pet_alzheimer_train.study; c.main(['demo', '--out', {str(tmp_path)!r}])"
    assert not loaded_by(code, repository) & {"dask", "distributed", "timm"}


def test_alignment_networks_occlusion_and_fitting_load_no_image_library(repository):
    code = "import pet_alzheimer.space.alignment, pet_alzheimer.explain.occlusion, pet_alzheimer_train.fitting.adapting"
    assert not loaded_by(code, repository) & {"SimpleITK", "nibabel", "pydicom", "skimage", "sklearn"}


def test_what_slicer_imports_to_open_the_panel_needs_nothing_that_it_lacks(repository):
    pytest.importorskip("slicer", reason="slicer-core is not installed")
    code = "import PETAlzheimerLib.batch_run, pet_alzheimer.report.figures, pet_alzheimer.report.as_dicom"
    assert not loaded_by(code, repository) & {"torch", "nibabel", "skimage", "jinja2", "safetensors", "matplotlib"}
