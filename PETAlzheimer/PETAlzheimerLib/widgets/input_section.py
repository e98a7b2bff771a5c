"""The scan, the settings, and Classify."""

import itertools
from typing import Any

import qt
import slicer

from pet_alzheimer.options import DEVICES
from pet_alzheimer.quantify.references import REFERENCES
from pet_alzheimer.sample import SAMPLE_SCAN
from pet_alzheimer.tracers import TRACERS

from ..reading_room import ReadingRoom
from ..scene.volumes import Node, is_input, nodes_of
from .helpers import Ui, on, show_text, silenced

_OF_ONE_SCAN = ("tracer", "axes", "age", "minutes", "input_fwhm")


class InputSection:
    def __init__(self, ui: Ui, room: ReadingRoom) -> None:
        self._ui, self._room = ui, room
        self._scan: Node | None = None
        self._last_used: dict[str, Any] = {}
        ui.tracerBox.addItems([tracer.name for tracer in TRACERS])
        ui.referenceBox.addItems(list(REFERENCES))
        ui.deviceBox.addItems(list(DEVICES))
        ui.axesBox.addItems(["".join(axes) for axes in itertools.product("LR", "AP", "SI")])
        for selector in (ui.scanSelector, ui.anatomySelector):
            selector.setMRMLScene(slicer.mrmlScene)
        on(ui.scanSelector.currentNodeIDChanged, lambda: room.choose_scan(ui.scanSelector.currentNode()))
        on(ui.openButton.clicked, self._open)
        on(ui.sampleButton.clicked, lambda: room.choose_scan(slicer.util.loadVolume(str(SAMPLE_SCAN))))
        on(ui.classifyButton.clicked, self._classify)
        on(ui.restartButton.clicked, lambda: self._classify(from_start=True))
        on(ui.cancelButton.clicked, room.cancel)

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
        ui.openButton.enabled = is_installed and not room.progress
        ui.progressBar.visible = ui.cancelButton.visible = bool(room.progress)
        if room.progress:
            ui.progressBar.value, ui.progressBar.format = round(100 * room.progress[0]), room.progress[1]
        show_text(ui.problemLabel, room.problem)

    def _classify(self, from_start: bool = False) -> None:
        self._last_used = self.options()
        self._room.classify(self._last_used, from_start)

    def _open(self) -> None:
        """What gave the scan in view its result does not pass to the next; what was typed since does."""
        if path := qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), "Open a scan, or any file of a series"):
            used = self._last_used if self._room.result else {}
            stale = [name for name in _OF_ONE_SCAN if name in used and used[name] == self.options().get(name)]
            self._room.open(path, {name: value for name, value in self.options().items() if name not in stale})

    def _forget_what_was_said_of_the_scan(self) -> None:
        """One patient's tracer or age must not pass to the next."""
        ui, self._last_used = self._ui, {}
        ui.tracerBox.currentIndex = ui.axesBox.currentIndex = 0
        for box in (ui.ageBox, ui.minutesBox, ui.fwhmBox):
            box.value = box.minimum
