"""Puts the sections together, and keeps them in step with the module's logic."""

import qt
import slicer

from pet_alzheimer.explain.evidence import regional_evidence
from pet_alzheimer.report.figures import registration_strip
from pet_alzheimer.report.pictures import SliceDrawer
from pet_alzheimer.space.atlas import load_atlas

from ..application import close_shared_logic, shared_logic
from ..batch_run import BatchRun
from ..child import Child
from ..scene import viewers
from ..scene.outline import prepare_outline
from ..scene.stored_result import StoredResult
from ..worker_client import Message, WorkerClient
from .batch_section import BatchSection
from .compare_section import CompareSection
from .groups_view import GroupsView
from .helpers import on
from .input_section import InputSection
from .install_section import InstallSection
from .layout import LAYOUT_ID, register_layout
from .overlay_section import OverlaySection
from .report_section import ReportSection
from .result_section import ResultSection


def _warm_up_drawing(reply: Message) -> None:
    """While the worker warms up, does here what the first result would otherwise wait for."""
    if reply["event"] == "done":
        prepare_outline()
        registration_strip(SliceDrawer(load_atlas().grey)).pictures[0].marked(100)
        regional_evidence(load_atlas().grey)


class Panel:
    def __init__(self, ui_file: str) -> None:
        self.widget = slicer.util.loadUI(ui_file)
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        self._shown: StoredResult | None = None
        self._layout_before: int | None = None

        self.logic = logic = shared_logic()
        self.worker, self._batch_worker = logic.worker, WorkerClient(Child)
        self.batch = BatchRun(slicer.mrmlScene, logic, self._batch_worker, self._refresh)
        self.install = InstallSection(ui, self._on_installed)
        self.groups = GroupsView(register_layout()[0], self._jump_to_slice)
        self._input, self._result = InputSection(ui, logic), ResultSection(ui, logic)
        self._overlay, self._compare = OverlaySection(ui, logic), CompareSection(ui, logic)
        self._report, self._batch = ReportSection(ui, logic), BatchSection(ui, self.batch, self._input.options)

        self._hide_key = qt.QShortcut(qt.QKeySequence("H"), slicer.util.mainWindow() or self.widget)
        self._hide_key.enabled = False
        on(self._hide_key.activated, lambda: logic.set_overlay(visible=not logic.overlay.visible))
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(50)
        on(self._timer.timeout, self._show_current)
        self._show(None)
        logic.listeners.append(self._refresh)
        logic.follow_viewers()
        self._refresh()

    def enter(self) -> None:
        self._hide_key.enabled = True
        if (manager := slicer.app.layoutManager()) and manager.layout != LAYOUT_ID:
            self._layout_before = manager.layout
            manager.setLayout(LAYOUT_ID)
        self.install.check()
        self._on_installed()

    def leave(self) -> None:
        self._hide_key.enabled = False
        manager = slicer.app.layoutManager()
        if manager and manager.layout == LAYOUT_ID and self._layout_before is not None:
            manager.setLayout(self._layout_before)

    def close(self) -> None:
        self._hide_key.enabled = False
        self._timer.stop()
        self.groups.widget.deleteLater()
        self.logic.listeners.remove(self._refresh)
        self.install.close()
        self._batch_worker.close()
        close_shared_logic()

    def _on_installed(self) -> None:
        # So that the first click does not wait for torch.
        if not self.install.missing and not self.worker.process:
            self.worker.submit("warm-up", lambda job, reply: _warm_up_drawing(reply))
        self._refresh()

    def _refresh(self) -> None:
        # An old result goes at once. A new one waits until the viewers have drawn, so that neither pause is long.
        if self._shown and self._shown != self.logic.current_result:
            self._show(None)
        if self._shown != self.logic.current_result:
            self._timer.start()
        self._input.refresh(not self.install.missing)
        self._batch.refresh(not self.install.missing)
        for section in (self._result, self._overlay, self._compare):
            section.refresh()

    def _show_current(self) -> None:
        self._show(self.logic.current_result)
        self._refresh()

    def _show(self, result: StoredResult | None) -> None:
        self._shown, report_data = result, result.report_data() if result else None
        for section in (self._result, self._overlay, self._report, self.groups):
            section.show(report_data)

    def _jump_to_slice(self, view: str, position_mm: float) -> None:
        if self._shown:
            viewers.jump_to_slice(slicer.mrmlScene, self._shown, view, position_mm)
