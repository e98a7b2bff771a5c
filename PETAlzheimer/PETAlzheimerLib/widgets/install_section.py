"""Offers to install what Slicer lacks."""

import logging
import re
from collections.abc import Callable

from .. import requirements
from ..child import Child
from .helpers import Ui, on, show_text

log = logging.getLogger(__name__)


class InstallSection:
    def __init__(self, ui: Ui, on_ready: Callable[[], None]) -> None:
        self._ui, self._on_ready = ui, on_ready
        self._pip: Child | None = None
        self._status = self._error = ""
        self.missing: list[str] = []
        on(ui.installButton.clicked, self._start)
        on(ui.installCancelButton.clicked, lambda: self._pip.ask_to_stop() if self._pip else None)
        self.check()

    def check(self) -> None:
        self.missing = requirements.missing(requirements.FOR_CLASSIFYING)
        self._refresh()

    def close(self) -> None:
        if self._pip:
            self._pip.stop()

    def _start(self) -> None:
        self._status, self._error = "Starting", ""
        self._ui.installProgress.maximum = 0
        self._pip = Child(["install", *self.missing], self._on_output, self._on_error, self._on_exit)
        self._refresh()

    def _on_output(self, line: str) -> None:
        bar = self._ui.installProgress
        if download := re.fullmatch(r"Progress (\d+) of (\d+)", line):
            bar.maximum, bar.value = int(download[2]) // 1024, int(download[1]) // 1024
        elif line.strip():
            log.info("%s", line)
            bar.maximum, self._status = 0, line.strip()[:100]
            self._refresh()

    def _on_error(self, line: str) -> None:
        log.info("%s", line)
        if line.startswith("ERROR") and not self._error:
            self._error = line[:300]

    def _on_exit(self) -> None:
        self._pip, self._status = None, f"The installation did not finish. Click Install to go on. {self._error}"
        self.check()
        if not self.missing:
            self._on_ready()

    def _refresh(self) -> None:
        ui, running = self._ui, self._pip is not None
        ui.installBox.visible = bool(self.missing)
        ui.installLabel.text = (
            f"Classifying needs {', '.join(self.missing)}, from PyPI. PyTorch is a large download, "
            "up to 3 GB on Linux. Slicer's own packages stay as they are."
        )
        ui.installButton.enabled = not running
        ui.installProgress.visible = ui.installCancelButton.visible = running
        show_text(ui.installStatus, self._status)
