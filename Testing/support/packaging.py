"""What the modules' CMake files ship."""

import re
import shutil

MODULES = ("PETAlzheimer", "PETAlzheimerTrain")


def listed(module_folder, kind):
    """`kind` is SCRIPTS or RESOURCES."""
    found = re.search(rf"set\(MODULE_PYTHON_{kind}\s(.*?)\)", (module_folder / "CMakeLists.txt").read_text(), re.DOTALL)
    return found[1].split()


def install_like_cmake(repository, folder):
    """Both modules in one folder, with only the files that are listed."""
    for module in MODULES:
        for name in listed(repository / module, "SCRIPTS") + listed(repository / module, "RESOURCES"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repository / module / name, folder / name)
    return folder
