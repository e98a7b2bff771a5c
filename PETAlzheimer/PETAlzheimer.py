"""The PETAlzheimer module. It is also the entry for batch runs:

Slicer --no-splash --no-main-window --python-script PETAlzheimer.py -- classify SCAN... --out DIR
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from pet_alzheimer.domain.notices import SIMULATED_NOTICE
from pet_alzheimer.domain.options import Options
from pet_alzheimer.sample import SAMPLE_SCAN

if TYPE_CHECKING:
    from PETAlzheimerLib.module_logic import ModuleLogic
    from PETAlzheimerLib.scene.stored_result import StoredResult


class PETAlzheimer(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "PET Alzheimer"
        parent.categories = ["Nuclear Medicine"]
        parent.dependencies = ["Volumes", "Colors"]
        parent.contributors = ["The PETAlzheimer developers"]
        parent.helpText = (
            "Choose a brain PET and click Classify, to see whether its pattern resembles normal controls, mild "
            f"cognitive impairment or Alzheimer's disease, and where the evidence lies. {SIMULATED_NOTICE}"
        )
        parent.acknowledgementText = (
            "The atlas derives from ICBM152 2009 and CerebrA (McConnell Brain Imaging Centre, McGill University) and "
            "from the regions of the GAAIN Centiloid project."
        )
        slicer.app.connect("startupCompleted()", self._register_layout)

    def _register_layout(self) -> None:
        from PETAlzheimerLib.widgets.layout import register_layout

        register_layout()


class PETAlzheimerWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from PETAlzheimerLib.widgets.panel import Panel

        super().setup()
        self.panel = Panel(self.resourcePath("UI/PETAlzheimer.ui"))
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.close()


class PETAlzheimerLogic(ScriptedLoadableModuleLogic):
    """Classifies from a script, with or without the panel. Each call waits for its result.

    Example:
        result = PETAlzheimerLogic().classify(slicer.util.loadVolume("scan.nii.gz"), tracer="fdg")
        print(result.record["label"], result.record["probabilities"])
    """

    def classify(self, volume_node: Any, **options: Any) -> "StoredResult":
        """Classifies a volume in the scene and shows its heatmap, as the Classify button does.

        Args:
            volume_node: A `vtkMRMLScalarVolumeNode` that holds a brain PET.
            **options: The keyword arguments of `pet_alzheimer.classify`, such as `tracer` or `model`.

        Returns:
            The result, which is stored in the scene. Its `record` has the keys of `result.json`, and its `layers` are
            volume nodes by name, such as "heatmap-AD".

        Raises:
            pet_alzheimer.Refusal: The scan cannot give a trustworthy answer. The message says why.
        """

        def start(logic: "ModuleLogic") -> None:
            logic.choose_scan(volume_node)
            logic.classify(options)

        return self._awaited(start, options)

    def open(self, path: str | os.PathLike, **options: Any) -> "StoredResult":
        """Reads a scan into the scene as the commands would, then classifies it, as the Open button does.

        Args:
            path: An image, a zip, a DICOM folder, or any file of a DICOM series.
            **options: The keyword arguments of `pet_alzheimer.classify`.

        Returns:
            The result, as from `classify`. Its `scan` is the new volume node.

        Raises:
            pet_alzheimer.Refusal: The scan cannot be read, or cannot give a trustworthy answer.
        """
        return self._awaited(lambda logic: logic.open(os.path.abspath(path), options), options)  # noqa: PTH100

    def save_report(self, result: "StoredResult", path: str | os.PathLike) -> None:
        """Writes a result's report as one HTML file.

        Args:
            result: What `classify` or `open` returned.
            path: The file to write.
        """
        from PETAlzheimerLib.report_files import write_html_report

        write_html_report(result.report_data(), Path(path))

    def _awaited(self, start: "Callable[[ModuleLogic], None]", options: dict[str, Any]) -> "StoredResult":
        from PETAlzheimerLib.application import awaited

        Options.from_keywords(**options)  # A wrong call raises here, and not in the worker.
        return awaited(start)


class PETAlzheimerTest(ScriptedLoadableModuleTest):
    def runTest(self, **_: Any) -> None:
        self.test_the_sample_resembles_ad()

    def test_the_sample_resembles_ad(self) -> None:
        from PETAlzheimerLib import requirements

        if missing := requirements.missing(requirements.FOR_CLASSIFYING):
            self.skipTest(f"Not installed yet: {', '.join(missing)}")
        result = PETAlzheimerLogic().classify(slicer.util.loadVolume(str(SAMPLE_SCAN)))
        self.assertEqual(result.record["label"], "AD")


if __name__ == "__main__":
    from PETAlzheimerLib.headless import run_and_exit

    run_and_exit(sys.argv[1:])
