"""The scan, the settings, and Classify."""

from typing import Any

import slicer

from pet_alzheimer.options import DEVICES
from pet_alzheimer.quantify.references import REFERENCES
from pet_alzheimer.sample import SAMPLE_SCAN
from pet_alzheimer.tracers import TRACERS

from ..reading_room import ReadingRoom
from ..scene.volumes import Node, is_input, nodes_of
from .helpers import Ui, on, show_text, silenced


class InputSection:
    def __init__(self, ui: Ui, room: ReadingRoom) -> None:
        self._ui, self._room = ui, room
        self._scan: Node | None = None
        ui.tracerBox.addItems([tracer.name for tracer in TRACERS])
        ui.referenceBox.addItems(list(REFERENCES))
        ui.deviceBox.addItems(list(DEVICES))
        for selector in (ui.scanSelector, ui.anatomySelector):
            selector.setMRMLScene(slicer.mrmlScene)
        on(ui.scanSelector.currentNodeIDChanged, lambda: room.choose_scan(ui.scanSelector.currentNode()))
        on(ui.sampleButton.clicked, lambda: room.choose_scan(slicer.util.loadVolume(str(SAMPLE_SCAN))))
        on(ui.classifyButton.clicked, lambda: room.classify(self.options()))
        on(ui.restartButton.clicked, lambda: room.classify(self.options(), from_start=True))
        on(ui.cancelButton.clicked, room.cancel)

    def options(self) -> dict[str, Any]:
        ui = self._ui
        choices = {"tracer": ui.tracerBox, "reference": ui.referenceBox, "device": ui.deviceBox}
        numbers = {"age": ui.ageBox, "minutes": ui.minutesBox, "input_fwhm": ui.fwhmBox}
        files = {"model": ui.modelEdit, "normals": ui.normalsEdit, "calibration": ui.calibrationEdit}
        return {
            **{name: box.currentText for name, box in choices.items() if box.currentIndex > 0},
            **{name: box.value for name, box in numbers.items() if box.value >= box.minimum + 1},
            **{name: edit.currentPath for name, edit in files.items() if edit.currentPath},
        }

    def refresh(self, is_installed: bool) -> None:
        ui, room = self._ui, self._room
        if self._scan is not room.scan:
            self._scan = room.scan
            self._forget_what_was_said_of_the_scan()
        outputs = [each.GetID() for each in nodes_of(slicer.mrmlScene, "vtkMRMLScalarVolumeNode") if not is_input(each)]
        for selector, chosen in [(ui.scanSelector, room.scan), (ui.anatomySelector, room.anatomy)]:
            with silenced(selector):
                if list(selector.sortFilterProxyModel().hiddenNodeIDs) != outputs:
                    selector.sortFilterProxyModel().hiddenNodeIDs = outputs
                selector.setCurrentNode(chosen)
        ui.classifyButton.enabled = ui.restartButton.enabled = is_installed and bool(room.scan) and not room.progress
        ui.progressBar.visible = ui.cancelButton.visible = bool(room.progress)
        if room.progress:
            ui.progressBar.value, ui.progressBar.format = round(100 * room.progress[0]), room.progress[1]
        show_text(ui.problemLabel, room.problem)

    def _forget_what_was_said_of_the_scan(self) -> None:
        """One patient's tracer or age must not pass to the next."""
        ui = self._ui
        ui.tracerBox.currentIndex = 0
        for box in (ui.ageBox, ui.minutesBox, ui.fwhmBox):
            box.value = box.minimum
