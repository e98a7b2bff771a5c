"""A folder of scans, and the table that fills as they are classified."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.record import Record
from pet_alzheimer.report.as_text import number

from ..batch_run import BatchRun
from .helpers import Ui, on, set_rows, show_text


class BatchSection:
    def __init__(self, ui: Ui, batch: BatchRun, options: Callable[[], dict[str, Any]]) -> None:
        self._ui, self._batch, self._options = ui, batch, options
        self._is_installed = False
        self._rows: list[list[str]] = []
        on(ui.batchButton.clicked, self._start)
        on(ui.batchCancelButton.clicked, batch.cancel)
        on(ui.batchTable.cellClicked, lambda: batch.open_row(ui.batchTable.currentRow()))
        for edit in (ui.batchScansEdit, ui.batchOutEdit):
            on(edit.currentPathChanged, lambda: self.refresh(self._is_installed))

    def refresh(self, is_installed: bool) -> None:
        ui, batch, self._is_installed = self._ui, self._batch, is_installed
        has_folders = bool(ui.batchScansEdit.currentPath and ui.batchOutEdit.currentPath)
        ui.batchButton.enabled = is_installed and has_folders and not batch.is_running
        ui.batchProgress.visible = ui.batchCancelButton.visible = batch.is_running
        ui.batchProgress.value = round(100 * batch.share)
        show_text(ui.batchStatus, batch.status)
        ui.batchTable.visible = bool(batch.rows)
        if (listed := len(self._rows)) < len(batch.rows):
            self._rows += map(_row, batch.rows[listed:])
            set_rows(ui.batchTable, ["Scan (click to open)", "Resembles", *CLASSES, "SUVR"], self._rows, listed)

    def _start(self) -> None:
        self._rows = []
        # These are one person's.
        options = {name: value for name, value in self._options().items() if name not in ("age", "minutes")}
        self._batch.start(Path(self._ui.batchScansEdit.currentPath), Path(self._ui.batchOutEdit.currentPath), options)


def _row(record: Record) -> list[str]:
    name = Path(record["scan"] or "").name
    if record["status"] == "refused":
        return [name, "refused", *["-"] * (len(CLASSES) + 1)]
    scores = [number(record.get("probabilities", {}).get(each), ".2f") for each in CLASSES]
    return [name, record.get("label", "measured"), *scores, number(record["suvr"], ".2f")]
