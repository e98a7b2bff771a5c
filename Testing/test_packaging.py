import json
import re
import shutil
import subprocess
import tomllib

import pytest

from PETAlzheimerLib import requirements
from support.packaging import MODULES, listed


@pytest.mark.parametrize("module", MODULES)
def test_the_cmake_lists_are_the_tree(repository, module):
    folder = repository / module
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*") if "__pycache__" not in path.parts}
    scripts = {name for name in files if name.endswith(".py")}
    assert sorted(listed(folder, "SCRIPTS")) == sorted(scripts)
    assert sorted(listed(folder, "RESOURCES")) == sorted(files - scripts - {"CMakeLists.txt"})


@pytest.mark.parametrize("module", MODULES)
def test_a_module_folder_holds_one_ascii_script(repository, module):
    (script,) = (repository / module).glob("*.py")
    assert script.stem == module and script.read_bytes().isascii()


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not on the PATH")
def test_cmake_configures_both_modules(repository, tmp_path):
    # Stands in for Slicer's build tree, and reports what it is asked to build.
    (tmp_path / "empty.cmake").touch()
    (tmp_path / "SlicerConfig.cmake").write_text(
        "".join(
            f'set(Slicer_{name} "{(tmp_path / "empty.cmake").as_posix()}")\n'
            for name in ("USE_FILE", "EXTENSION_GENERATE_CONFIG", "EXTENSION_CPACK")
        )
        + 'macro(slicerMacroBuildScriptedModule)\n message("builds ${ARGV1}.")\nendmacro()\n'
    )
    command = ["cmake", "-S", repository, "-B", tmp_path / "build", f"-DSlicer_DIR={tmp_path}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"builds (\w+)", output) == list(MODULES)


def test_the_catalog_entry_has_the_keys_that_the_catalog_requires(repository):
    entry = json.loads((repository / "Resources/PETAlzheimer.json").read_text())
    assert {"$schema", "category", "scm_url"} <= entry.keys() and entry["category"] == "Nuclear Medicine"
    for picture in re.findall(r"/main/(Resources/\S+?\.png)", (repository / "CMakeLists.txt").read_text()):
        assert (repository / picture).is_file()


def test_slicer_installs_every_dependency_that_it_does_not_ship(repository):
    dependencies = tomllib.loads((repository / "pyproject.toml").read_text())["project"]["dependencies"]
    shipped = tuple(re.findall(r"^([\w-]+)==", (repository / ".ci/slicer-pins.txt").read_text(), re.MULTILINE))
    needed = {each for each in dependencies if not each.startswith(shipped)}
    # Slicer 5.10's numpy holds that one back.
    assert {each.partition(">")[0] for each in needed ^ set(requirements.FOR_TRAINING)} == {"imagecodecs"}
