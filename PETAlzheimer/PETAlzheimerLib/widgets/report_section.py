"""Signing a result, and saving or copying its report."""

from collections.abc import Callable
from pathlib import Path

import qt
import slicer

from pet_alzheimer.files import write_text
from pet_alzheimer.report.as_text import report_text
from pet_alzheimer.report.dossier import Dossier, SignOff

from ..reading_room import ReadingRoom
from .helpers import Ui, on, show_text, silenced


class ReportSection:
    def __init__(self, ui: Ui, room: ReadingRoom) -> None:
        self._ui, self._room = ui, room
        self._is_dicom = False
        for edit in (ui.readerEdit, ui.visualReadEdit, ui.impressionEdit):
            on(edit.textChanged, self._sign)
        on(ui.anonymousCheck.toggled, self._offer_dicom)
        on(ui.saveHtmlButton.clicked, lambda: self._save("HTML", "html", _write_html))
        on(ui.saveDicomButton.clicked, lambda: self._save("DICOM", "dcm", _write_dicom))
        on(ui.copyButton.clicked, self._copy)

    def show(self, dossier: Dossier | None) -> None:
        ui, signed = self._ui, dossier.sign_off if dossier else SignOff()
        ui.reportBox.visible = bool(dossier)
        with silenced(ui.readerEdit, ui.visualReadEdit, ui.impressionEdit):
            ui.readerEdit.text, ui.visualReadEdit.text = signed.reader, signed.visual_read
            ui.impressionEdit.plainText = signed.impression
        self._is_dicom = bool(dossier and dossier.has_study)
        self._offer_dicom()
        show_text(ui.reportStatus)

    def _offer_dicom(self) -> None:
        self._ui.saveDicomButton.enabled = self._is_dicom and not self._ui.anonymousCheck.checked

    def _sign(self) -> None:
        if result := self._room.current_result:
            result.sign(
                SignOff(self._ui.readerEdit.text, self._ui.visualReadEdit.text, self._ui.impressionEdit.plainText)
            )

    def _dossier(self) -> Dossier:
        result = self._room.current_result
        assert result
        return result.dossier().anonymous() if self._ui.anonymousCheck.checked else result.dossier()

    def _save(self, form: str, suffix: str, write: Callable[[Dossier, Path], None]) -> None:
        # Taken first: a job that ends while the dialog is open may bring another scan's result into view.
        dossier = self._dossier()
        path = qt.QFileDialog.getSaveFileName(
            slicer.util.mainWindow(), "Save the report", f"report.{suffix}", f"{form} (*.{suffix})"
        )
        if path:
            write(dossier, Path(path))
            show_text(self._ui.reportStatus, f"Saved {path}")

    def _copy(self) -> None:
        slicer.app.clipboard().setText(report_text(self._dossier()))
        show_text(self._ui.reportStatus, "Copied.")


# These two import on demand, as the panel must open before Jinja2 is installed, and pydicom is slow to load.
def _write_html(dossier: Dossier, path: Path) -> None:
    from pet_alzheimer.report.as_html import report_html

    write_text(path, report_html(dossier))


def _write_dicom(dossier: Dossier, path: Path) -> None:
    from pet_alzheimer.report.as_dicom import write_dicom_report

    write_dicom_report(dossier, path)
