"""Works the panel inside Slicer, as a user would."""

import time

import qt
import slicer


class Driver:
    def __init__(self):
        self.longest_pause = 0.0
        self.window = slicer.util.mainWindow()
        self.window.setGeometry(0, 0, 1600, 1000)
        slicer.util.setDataProbeVisible(False)
        slicer.util.setApplicationLogoVisible(False)
        slicer.util.setModuleHelpSectionVisible(False)
        slicer.util.selectModule("PETAlzheimer")
        self.window.resizeDocks([slicer.util.findChild(self.window, "PanelDockWidget")], [500], qt.Qt.Horizontal)
        self.panel = slicer.util.getModuleWidget("PETAlzheimer").panel
        self.ui, self.logic = self.panel.ui, self.panel.logic
        self.rest()

    def wait_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self._timed(slicer.app.processEvents)
            time.sleep(0.002)

    def rest(self, seconds=0.3):
        until = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() > until)

    def click(self, button):
        assert button.visible and button.enabled, f"{button.objectName} cannot be clicked"
        self._timed(button.click)

    def click_in(self, view, rectangle):
        for kind in (qt.QEvent.MouseButtonPress, qt.QEvent.MouseButtonRelease):
            place = qt.QPointF(rectangle.center())
            event = qt.QMouseEvent(kind, place, qt.Qt.LeftButton, qt.Qt.LeftButton, qt.Qt.NoModifier)
            qt.QApplication.sendEvent(view.viewport(), event)

    def click_row(self, table, row):
        self.click_in(table, table.visualItemRect(table.item(row, 0)))

    def press(self, key):
        self.window.activateWindow()
        self.rest()
        qt.QApplication.sendEvent(self.window, qt.QKeyEvent(qt.QEvent.KeyPress, key, qt.Qt.NoModifier))

    def classify(self, button=None):
        self.click(button or self.ui.classifyButton)
        self.wait_until(lambda: not self.logic.progress)
        self.wait_until(lambda: not self.logic.current_result or self.panel.groups.rows["axial"][1].count)

    def answer_dialog(self, button, path):
        def answer():
            dialog = qt.QApplication.activeModalWidget()
            slicer.util.findChild(dialog, "fileNameEdit").text = str(path)
            dialog.accept()

        qt.QTimer.singleShot(500, answer)
        self.click(button)

    @property
    def overlay(self):
        red = slicer.app.layoutManager().sliceWidget("Red").sliceLogic()
        return red.GetForegroundLayer().GetVolumeNode()

    @property
    def score_bars(self):
        return {bar.format.split()[0]: bar for bar in self.ui.scoresRow.children()[1:]}

    def scroll_to(self, widget):
        self.rest()
        area = widget.parent()
        while not isinstance(area, qt.QScrollArea):
            area = area.parent()
        area.ensureWidgetVisible(widget)

    def photograph(self, path, widget=None):
        self.rest()
        assert (widget or self.window).grab().save(str(path))

    def _timed(self, action):
        started = time.perf_counter()
        action()
        self.longest_pause = max(self.longest_pause, time.perf_counter() - started)
