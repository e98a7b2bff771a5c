"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

CORE_LAYERS = (
    *("runtime", "sample", "domain", "space", "io", "preprocessing", "quantification", "networks", "explain"),
    *("simulate", "pipeline", "report", "apps"),
)
TRAINING_LAYERS = ("cohorts", "datasets", "fitting", "baselines", "evaluation", "study", "report", "bundle")


def full_names_imported_by(file):
    """Wherever the import stands: in a function, or only for type checking."""
    folders = list(file.parts[:-1])
    package = folders[next((n for n, part in enumerate(folders) if part.startswith("pet_alzheimer")), len(folders)) :]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.split(".") for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from ([*start, *filter(None, (node.module or "").split(".")), each.name] for each in node.names)


def imported_by(file):
    return {parts[0] for parts in full_names_imported_by(file) if parts}


def loaded_by(code, repository):
    paths = [str(repository / "PETAlzheimer"), str(repository / "PETAlzheimerTrain")]
    script = f"import sys; sys.path[:0] = {paths}\n{code}\nprint(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return {name.split(".")[0] for name in output.split()}


@pytest.mark.parametrize(
    ("folder", "layers"),
    [("PETAlzheimer/pet_alzheimer", CORE_LAYERS), ("PETAlzheimerTrain/pet_alzheimer_train", TRAINING_LAYERS)],
)
def test_each_layer_imports_only_those_before_it(repository, folder, layers):
    package, crossings = repository / folder, set()
    assert len(list(package.glob("*.py"))) <= 6
    for file in package.rglob("*.py"):
        own = file.relative_to(package).parts[0].removesuffix(".py")
        if own not in ("__init__", "__main__"):
            crossings |= {(own, parts[1]) for parts in full_names_imported_by(file) if parts[0] == package.name}
            assert own in layers, file
    assert len(crossings) > len(layers)
    assert [(own, other) for own, other in crossings if other not in layers[: layers.index(own) + 1]] == []


def test_the_domain_loads_no_torch(repository):
    modules = [f"pet_alzheimer.domain.{file.stem}" for file in repository.glob("*/pet_alzheimer/domain/[a-z]*.py")]
    assert "torch" not in loaded_by(f"import {', '.join(modules)}", repository)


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
    "code", ["import pet_alzheimer", "from pet_alzheimer.apps.cli import main; main(['help', 'train'])"]
)
def test_the_package_and_its_help_load_no_torch(repository, code):
    assert not loaded_by(code, repository) & {"torch", "pet_alzheimer_train"}


def test_without_a_scheduler_no_dask_is_loaded(repository, tmp_path):
    code = "import pet_alzheimer.apps.cli as c, pet_alzheimer_train.study.plan\n"
    code += f"c.main(['demo', '--out', {str(tmp_path)!r}])"
    assert not loaded_by(code, repository) & {"dask", "distributed", "timm"}


def test_registration_networks_occlusion_and_fitting_load_no_image_library(repository):
    code = "import pet_alzheimer.preprocessing.registration, pet_alzheimer.explain.occlusion"
    code += ", pet_alzheimer_train.fitting.adapting"
    assert not loaded_by(code, repository) & {"SimpleITK", "nibabel", "pydicom", "skimage", "sklearn"}


def test_what_slicer_imports_to_open_the_panel_needs_nothing_that_it_lacks(repository):
    pytest.importorskip("slicer", reason="slicer-core is not installed")
    code = "import PETAlzheimerLib.batch_run, pet_alzheimer.report.figures, pet_alzheimer.report.as_dicom"
    assert not loaded_by(code, repository) & {"torch", "nibabel", "skimage", "jinja2", "safetensors", "matplotlib"}
