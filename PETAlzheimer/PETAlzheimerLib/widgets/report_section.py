"""Signing a result, and saving or copying its report."""

from collections.abc import Callable
from pathlib import Path

import qt
import slicer

from pet_alzheimer.report.as_text import report_text
from pet_alzheimer.report.report_data import ReportData, SignOff

from ..module_logic import ModuleLogic
from ..report_files import write_dicom, write_html_report
from .helpers import Ui, on, show_text, silenced


class ReportSection:
    def __init__(self, ui: Ui, logic: ModuleLogic) -> None:
        self._ui, self._logic = ui, logic
        self._is_dicom = False
        for edit in (ui.readerEdit, ui.visualReadEdit, ui.impressionEdit):
            on(edit.textChanged, self._sign)
        on(ui.anonymousCheck.toggled, self._offer_dicom)
        on(ui.saveHtmlButton.clicked, lambda: self._save("HTML", "html", write_html_report))
        on(ui.saveDicomButton.clicked, lambda: self._save("DICOM", "dcm", write_dicom))
        on(ui.copyButton.clicked, self._copy)

    def show(self, report_data: ReportData | None) -> None:
        ui, signed = self._ui, report_data.sign_off if report_data else SignOff()
        ui.reportBox.visible = bool(report_data)
        with silenced(ui.readerEdit, ui.visualReadEdit, ui.impressionEdit):
            ui.readerEdit.text, ui.visualReadEdit.text = signed.reader, signed.visual_read
            ui.impressionEdit.plainText = signed.impression
        self._is_dicom = bool(report_data and report_data.has_study)
        self._offer_dicom()
        show_text(ui.reportStatus)

    def _offer_dicom(self) -> None:
        self._ui.saveDicomButton.enabled = self._is_dicom and not self._ui.anonymousCheck.checked

    def _sign(self) -> None:
        if result := self._logic.current_result:
            result.sign(
                SignOff(self._ui.readerEdit.text, self._ui.visualReadEdit.text, self._ui.impressionEdit.plainText)
            )

    def _report_data(self) -> ReportData:
        result = self._logic.current_result
        assert result
        return result.report_data().anonymous() if self._ui.anonymousCheck.checked else result.report_data()

    def _save(self, form: str, suffix: str, write: Callable[[ReportData, Path], None]) -> None:
        # Taken first: a job that ends while the dialog is open may bring another scan's result into view.
        report_data = self._report_data()
        path = qt.QFileDialog.getSaveFileName(
            slicer.util.mainWindow(), "Save the report", f"report.{suffix}", f"{form} (*.{suffix})"
        )
        if path:
            write(report_data, Path(path))
            show_text(self._ui.reportStatus, f"Saved {path}")

    def _copy(self) -> None:
        slicer.app.clipboard().setText(report_text(self._report_data()))
        show_text(self._ui.reportStatus, "Copied.")
