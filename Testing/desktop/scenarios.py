"""Runs inside Slicer: `scenarios.py -- NAME FOLDER`. The folder holds the inputs, and gets the screenshots."""

import faulthandler
import os
import re
import signal
import sys
import traceback
from pathlib import Path

import numpy as np
import qt
import slicer
import vtk
from driver import Driver

from pet_alzheimer import Refusal

ROOT = Path(__file__).parents[2]


def red_offset():
    return slicer.app.layoutManager().sliceWidget("Red").sliceLogic().GetSliceOffset()


def classified_sample():
    user = Driver()
    user.click(user.ui.sampleButton)
    user.classify()
    return user, user.ui


def one_click(folder):
    user, ui = classified_sample()
    assert "resembles the AD group" in ui.leadLabel.text and "not validated on patients" in ui.noticeLabel.text
    bars = user.score_bars
    assert abs(sum(bar.value for bar in bars.values()) - 100) <= 1 and bars["AD"].value > 50
    assert ui.registrationPicture.mapToGlobal(qt.QPoint()).y() < ui.leadLabel.mapToGlobal(qt.QPoint()).y()
    assert [user.panel.groups.rows[view][1].count for view in ("axial", "sagittal", "coronal")] == [10, 10, 12]
    heatmap, scan = (slicer.util.arrayFromVolume(each) for each in (user.overlay, user.logic.scan))
    user.photograph(folder / "reading-room.png")
    assert heatmap.shape == scan.shape and scan.flat[heatmap.argmax()] > 0.15 * scan.max()
    shown = slicer.app.layoutManager().sliceWidget("Red").sliceView().grab().toImage()
    colours = [
        qt.QColor(shown.pixel(x, y)) for x in range(0, shown.width() * 3 // 4, 4) for y in range(0, shown.height(), 4)
    ]
    assert sum(colour.red() > colour.blue() + 60 for colour in colours) > 40
    assert ui.scanSelector.nodeCount() == 1 and "torch" not in sys.modules


def inspecting(folder):
    user, ui = classified_sample()
    label, tiles = user.panel.groups.rows["axial"]
    assert "weight" in label.text and any("not used" in tiles.item(row).text() for row in range(tiles.count))
    offsets = []
    for row in (2, 7):
        user.click_in(tiles, tiles.visualItemRect(tiles.item(row)))
        offsets.append(red_offset())
    assert 60 < abs(offsets[1] - offsets[0]) < 90
    assert (
        "axial group 8" in user.panel.groups.rows["slices"][0].text and user.panel.groups.rows["slices"][1].count == 5
    )

    user.click_row(ui.regionTable, 0)
    peak = [*slicer.util.getNode("Crosshair").GetCrosshairRAS(), 1]
    to_voxel = vtk.vtkMatrix4x4()
    user.overlay.GetRASToIJKMatrix(to_voxel)
    heatmap = slicer.util.arrayFromVolume(user.overlay)
    assert heatmap[tuple(round(each) for each in to_voxel.MultiplyPoint(peak)[2::-1])] > 0.5 * heatmap.max()

    titles = [ui.layerBox.itemText(place) for place in range(ui.layerBox.count)]
    assert titles == ["Evidence: AD", "Evidence: MCI", "Evidence: NC", "Not looked at"], titles
    ui.layerBox.currentIndex = 3
    assert "unseen" in user.overlay.GetName()
    user.photograph(folder / "unseen.png")
    ui.layerBox.currentIndex = 0
    ui.opacitySlider.value = 40
    assert user.logic.overlay.opacity == 0.4
    user.press(qt.Qt.Key_H)
    assert user.overlay is None and not ui.overlayCheck.checked
    user.photograph(folder / "hidden.png")
    user.press(qt.Qt.Key_H)
    assert user.overlay


def amyloid(folder):
    user = Driver()
    ui = user.ui
    slicer.util.loadVolume(str(folder / "amyloid.nii"))
    user.classify()
    assert "Name the tracer" in ui.problemLabel.text and not ui.findingsBox.visible
    ui.tracerBox.currentText = "florbetaben"
    user.classify()
    assert ui.leadLabel.text.startswith("Amyloid positive") and not ui.problemLabel.visible
    user.photograph(folder / "amyloid.png")
    ui.layerBox.currentText = "Activation: dilated branch"
    assert "activation-dilated" in user.overlay.GetName()
    user.click(ui.sampleButton)
    assert ui.tracerBox.currentIndex == 0 and not ui.findingsBox.visible and user.overlay is None


def opening(folder):
    user = Driver()
    ui = user.ui

    def open_file(name):
        user.answer_dialog(ui.openButton, folder / name)
        user.wait_until(lambda: not user.logic.progress)

    slicer.util.loadVolume(str(folder / "bare.nii"))
    user.classify()
    assert "left and right cannot be known" in ui.problemLabel.text and "Open" in ui.problemLabel.text
    ui.axesBox.currentText = "LAS"
    open_file("bare.nii")
    assert "as stated (LAS)" in user.logic.current_result.record["cautions"][0] and ui.axesBox.currentIndex == 0
    open_file("dynamic.nii")
    assert "mean of 3 of 3 frames" in user.logic.current_result.record["cautions"][0] and user.overlay
    user.photograph(folder / "opened.png")


def controls_and_anatomy(folder):
    user = Driver()
    ui = user.ui
    anatomy = slicer.util.loadVolume(str(folder / "anatomy.nii"))
    user.click(ui.sampleButton)
    ui.normalsEdit.currentPath = str(folder / "fdg.normals")
    user.classify()
    ui.layerBox.currentText = "z-map"
    assert "zmap" in user.overlay.GetName() and ui.regionTable.horizontalHeaderItem(2).text() == "z"
    assert float(ui.regionTable.item(0, 2).text()) < -2

    def drawn_colours():
        table = user.overlay.GetDisplayNode().GetColorNode().GetLookupTable()
        return [place for place in range(256) if table.GetTableValue(place)[3]]

    ui.directionBox.currentText, ui.thresholdSlider.value = "Below", 50
    assert drawn_colours() == list(range(64))

    scan = user.logic.scan
    ui.anatomySelector.setCurrentNode(anatomy)
    user.click(ui.overlayCheck)
    red = slicer.app.layoutManager().sliceWidget("Red").sliceLogic()
    assert (red.GetBackgroundLayer().GetVolumeNode(), user.overlay, user.logic.scan) == (anatomy, scan, scan)
    assert "Rainbow" in scan.GetDisplayNode().GetColorNodeID()
    user.click(ui.readingScaleCheck)
    assert "Heat" in scan.GetDisplayNode().GetColorNodeID()
    user.photograph(folder / "anatomy.png")


def moving(folder):
    user, ui = classified_sample()
    before = user.logic.result.record["suvr"]
    user.click(ui.adjustButton)
    shift = np.eye(4)
    shift[:3, 3] = 9
    slicer.util.updateTransformMatrixFromArray(user.logic.scan.GetParentTransformNode(), shift)
    assert (
        "moved" in ui.staleLabel.text and not ui.findingsBox.visible and not ui.reportBox.visible and not user.overlay
    )
    user.photograph(folder / "moving.png")
    user.classify(ui.restartButton)
    assert abs(user.logic.current_result.record["suvr"] - before) < 0.005 and user.overlay and not ui.staleLabel.visible


def reporting(folder):
    user = Driver()
    ui = user.ui
    for series in ("earlier", "later"):
        slicer.util.loadVolume(str(next((folder / series).iterdir())), {"singleFile": False, "name": series})
        user.classify()
    assert "Simulated, Subject" in ui.headingLabel.text and "Brain AC" in ui.headingLabel.text, ui.headingLabel.text
    ui.overlayBox.collapsed, ui.compareBox.collapsed, ui.reportBox.collapsed = True, False, False
    ui.compareSelector.currentIndex = 1
    assert ui.compareTable.visible and ui.compareTable.item(2, 0).text() == "AD score"
    ui.readerEdit.text, ui.visualReadEdit.text, ui.impressionEdit.plainText = "The reader", "Abnormal", "As shown."
    assert ui.headingLabel.textFormat == qt.Qt.PlainText
    user.scroll_to(ui.copyButton)
    user.photograph(folder / "reporting.png")

    assert slicer.util.saveScene(str(folder / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert not ui.findingsBox.visible
    slicer.util.loadScene(str(folder / "scene.mrb"))
    user.rest()
    assert ui.scanSelector.currentNode().GetName() == "later" and user.overlay and ui.readerEdit.text == "The reader"

    user.answer_dialog(ui.saveHtmlButton, folder / "signed.html")
    user.answer_dialog(ui.saveDicomButton, folder / "signed.dcm")
    ui.anonymousCheck.checked = True
    user.click(ui.copyButton)
    copied = slicer.app.clipboard().text()
    assert "Impression: As shown." in copied and "SIM-1" not in copied and not ui.saveDicomButton.enabled
    user.classify()
    assert "SIM-1" in ui.headingLabel.text and ui.resultSelector.count == 2


def batch(folder):
    user = Driver()
    ui = user.ui
    ui.batchBox.collapsed = False
    ui.batchScansEdit.currentPath, ui.batchOutEdit.currentPath = "scans", "results"
    user.click(ui.batchButton)
    user.wait_until(lambda: ui.batchTable.rowCount > 0)
    assert ui.batchTable.rowCount < 6
    user.wait_until(lambda: ui.batchButton.enabled)
    assert ui.batchTable.rowCount == 6 and "Done" in ui.batchStatus.text
    user.click_row(ui.batchTable, 2)
    user.wait_until(lambda: user.overlay and ui.findingsBox.visible)
    assert user.score_bars["AD"].format == f"AD {ui.batchTable.item(2, 4).text()}"
    ui.overlayBox.collapsed = True
    user.photograph(folder / "batch.png")


def interruptions(folder):
    user = Driver()
    ui = user.ui
    user.click(ui.sampleButton)
    user.click(ui.classifyButton)
    user.click(ui.cancelButton)
    assert ui.classifyButton.enabled and not ui.progressBar.visible

    user.click(ui.classifyButton)
    os.kill(user.panel.worker.process.process_id, signal.SIGTERM)
    user.wait_until(lambda: not user.logic.progress)
    assert "worker process stopped" in ui.problemLabel.text and not user.logic.result

    user.click(ui.classifyButton)
    slicer.mrmlScene.Clear()
    assert not ui.progressBar.visible
    user.click(ui.sampleButton)
    user.classify()
    assert user.overlay and len(user.logic.results) == 1

    # Slicer is closed in the middle of this one.
    user.click(ui.classifyButton)
    (folder / "worker.pid").write_text(str(user.panel.worker.process.process_id))


def installing(folder):
    sys.path.append(str(Path(__file__).parents[1]))
    from PETAlzheimerLib import requirements
    from support.wheels import offline_pip, write_wheel

    requirements.FOR_CLASSIFYING += ("example-extra",)
    os.environ.update(offline_pip(folder), PIP_TARGET=str(folder / "site"))
    sys.path.append(str(folder / "site"))
    user = Driver()
    ui = user.ui
    user.click(ui.sampleButton)
    assert "example-extra" in ui.installLabel.text and not ui.classifyButton.enabled and not user.panel.worker.process
    user.photograph(folder / "install.png")

    user.click(ui.installButton)
    assert ui.installProgress.visible
    user.wait_until(lambda: ui.installButton.enabled)
    assert "did not finish" in ui.installStatus.text and "example-extra" in ui.installStatus.text, ui.installStatus.text

    write_wheel(folder, "example_extra", "1")
    user.click(ui.installButton)
    user.wait_until(lambda: not ui.installBox.visible)
    user.classify()
    assert user.overlay


def scripting(folder):
    """The guide's example, first with no panel and then beside it."""
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/user-guide.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["result"].record["label"] == "AD" and "resembles the AD group" in (folder / "report.html").read_text(
        "utf-8"
    )
    logic, user = names["logic"], Driver()
    user.wait_until(lambda: "resembles the AD group" in user.ui.leadLabel.text)
    assert logic.open(folder / "amyloid.nii", tracer="fbb").record["amyloid"]["category"] == "positive"
    user.wait_until(lambda: user.ui.leadLabel.text.startswith("Amyloid positive"))
    try:
        logic.classify(names["result"].scan, tracer="florbetaben")
    except Refusal as refusal:
        assert "looks like FDG" in str(refusal)
    else:
        raise AssertionError("it was not refused")


def self_test(folder):
    slicer.selfTests["PETAlzheimer"]()
    assert hasattr(slicer.modules, "petalzheimertrain")


if __name__ == "__main__":
    # A dialog would wait for ever.
    slicer.util.errorDisplay = lambda text: print(f"Traceback: the panel showed an error: {text}")
    stuck = os.open(Path(sys.argv[2], "stuck.txt"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    faulthandler.dump_traceback_later(float(os.environ.get("SCENARIO_SECONDS", 150)), file=stuck, exit=True)
    try:
        globals()[sys.argv[1]](Path(sys.argv[2]))
    except BaseException:
        traceback.print_exc()
        sys.exit(1)
    print("scenario passed")
    sys.exit(0)
