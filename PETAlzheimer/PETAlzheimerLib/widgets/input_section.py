"""The scan, the settings, and Classify."""

import itertools
from typing import Any

import qt
import slicer

from pet_alzheimer.domain.families import REFERENCES
from pet_alzheimer.domain.options import DEVICES
from pet_alzheimer.domain.tracers import TRACERS
from pet_alzheimer.sample import SAMPLE_SCAN

from ..module_logic import ModuleLogic
from ..scene.volumes import Node, is_input, nodes_of
from .helpers import Ui, on, show_text, silenced

_OF_ONE_SCAN = ("tracer", "axes", "age", "minutes", "input_fwhm")


class InputSection:
    def __init__(self, ui: Ui, logic: ModuleLogic) -> None:
        self._ui, self._logic = ui, logic
        self._scan: Node | None = None
        self._last_used: dict[str, Any] = {}
        ui.tracerBox.addItems([tracer.name for tracer in TRACERS])
        ui.referenceBox.addItems(list(REFERENCES))
        ui.deviceBox.addItems(list(DEVICES))
        ui.axesBox.addItems(["".join(axes) for axes in itertools.product("LR", "AP", "SI")])
        for selector in (ui.scanSelector, ui.anatomySelector):
            selector.setMRMLScene(slicer.mrmlScene)
        on(ui.scanSelector.currentNodeIDChanged, lambda: logic.choose_scan(ui.scanSelector.currentNode()))
        on(ui.openButton.clicked, self._open)
        on(ui.sampleButton.clicked, lambda: logic.choose_scan(slicer.util.loadVolume(str(SAMPLE_SCAN))))
        on(ui.classifyButton.clicked, self._classify)
        on(ui.restartButton.clicked, lambda: self._classify(from_start=True))
        on(ui.cancelButton.clicked, logic.cancel)

    def options(self) -> dict[str, Any]:
        ui = self._ui
        choices = {"tracer": ui.tracerBox, "reference": ui.referenceBox, "device": ui.deviceBox, "axes": ui.axesBox}
        numbers = {"age": ui.ageBox, "minutes": ui.minutesBox, "input_fwhm": ui.fwhmBox}
        files = {"model": ui.modelEdit, "normals": ui.normalsEdit, "calibration": ui.calibrationEdit}
        return {
            **{name: box.currentText for name, box in choices.items() if box.currentIndex > 0},
            **{name: box.value for name, box in numbers.items() if box.value >= box.minimum + 1},
            **{name: edit.currentPath for name, edit in files.items() if edit.currentPath},
        }

    def refresh(self, is_installed: bool) -> None:
        ui, logic = self._ui, self._logic
        if self._scan is not logic.scan:
            self._scan = logic.scan
            self._forget_what_was_said_of_the_scan()
        outputs = [each.GetID() for each in nodes_of(slicer.mrmlScene, "vtkMRMLScalarVolumeNode") if not is_input(each)]
        for selector, chosen in [(ui.scanSelector, logic.scan), (ui.anatomySelector, logic.anatomy)]:
            with silenced(selector):
                if list(selector.sortFilterProxyModel().hiddenNodeIDs) != outputs:
                    selector.sortFilterProxyModel().hiddenNodeIDs = outputs
                selector.setCurrentNode(chosen)
        ui.classifyButton.enabled = ui.restartButton.enabled = is_installed and bool(logic.scan) and not logic.progress
        ui.openButton.enabled = is_installed and not logic.progress
        ui.progressBar.visible = ui.cancelButton.visible = bool(logic.progress)
        if logic.progress:
            ui.progressBar.value, ui.progressBar.format = round(100 * logic.progress[0]), logic.progress[1]
        show_text(ui.problemLabel, logic.problem)

    def _classify(self, from_start: bool = False) -> None:
        self._last_used = self.options()
        self._logic.classify(self._last_used, from_start)

    def _open(self) -> None:
        """What gave the scan in view its result does not pass to the next; what was typed since does."""
        if path := qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), "Open a scan, or any file of a series"):
            used = self._last_used if self._logic.result else {}
            stale = [name for name in _OF_ONE_SCAN if name in used and used[name] == self.options().get(name)]
            self._logic.open(path, {name: value for name, value in self.options().items() if name not in stale})

    def _forget_what_was_said_of_the_scan(self) -> None:
        """One patient's tracer or age must not pass to the next."""
        ui, self._last_used = self._ui, {}
        ui.tracerBox.currentIndex = ui.axesBox.currentIndex = 0
        for box in (ui.ageBox, ui.minutesBox, ui.fwhmBox):
            box.value = box.minimum
