"""The headless training module. It has no panel:

Slicer --no-splash --no-main-window --python-script PETAlzheimerTrain.py -- train TABLE --out DIR --tracer T
"""

import sys
from pathlib import Path
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule


class PETAlzheimerTrain(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "PET Alzheimer training"
        parent.categories = ["Nuclear Medicine"]
        parent.dependencies = ["PETAlzheimer"]
        parent.contributors = ["The PETAlzheimer developers"]
        parent.helpText = "Trains models for PET Alzheimer, from the command line. Research use only."
        parent.hidden = True


if __name__ == "__main__":
    # Installed, the other module's packages are in this folder. In a checkout they are in the one beside it.
    sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "PETAlzheimer"))
    from PETAlzheimerLib.headless import run_and_exit

    run_and_exit(sys.argv[1:])
