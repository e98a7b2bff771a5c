"""The PETAlzheimer module. It is also the entry for batch runs:

Slicer --no-splash --no-main-window --python-script PETAlzheimer.py -- classify SCAN... --out DIR
"""

import sys
import time
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from pet_alzheimer.notices import SIMULATED_NOTICE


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


class PETAlzheimerTest(ScriptedLoadableModuleTest):
    def runTest(self, **_: Any) -> None:
        self.test_the_sample_resembles_ad()

    def test_the_sample_resembles_ad(self) -> None:
        panel = slicer.util.getModuleWidget("PETAlzheimer").panel
        if panel.install.missing:
            self.skipTest(f"Not installed yet: {', '.join(panel.install.missing)}")
        panel.ui.sampleButton.click()
        panel.ui.classifyButton.click()
        deadline = time.monotonic() + 120
        while panel.room.progress and time.monotonic() < deadline:
            slicer.app.processEvents()
            time.sleep(0.01)
        self.assertIsNotNone(panel.room.current_result, panel.room.problem)
        self.assertEqual(panel.room.current_result.record["label"], "AD")


if __name__ == "__main__":
    from PETAlzheimerLib.headless import run_and_exit

    run_and_exit(sys.argv[1:])
