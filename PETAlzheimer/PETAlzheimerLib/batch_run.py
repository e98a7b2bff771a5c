"""A batch that is started from the panel, and opening its scans."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pet_alzheimer.domain.record import Record

from .module_logic import ModuleLogic
from .scene.stored_result import remove_with_dependants, stored_results
from .scene.volumes import Node, Scene
from .worker_client import Job, Message, WorkerClient


class BatchRun:
    """Has a worker of its own, so that a row can be opened while the rest are being classified."""

    def __init__(self, scene: Scene, logic: ModuleLogic, worker: WorkerClient, on_change: Callable[[], None]) -> None:
        self._scene, self._logic, self._worker, self._on_change = scene, logic, worker, on_change
        self._job: Job | None = None
        self._options: dict[str, Any] = {}
        self._opened: Node | None = None
        self.rows: list[Record] = []
        self.share = 0.0
        self.status = ""

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def start(self, scans: Path, out: Path, options: dict[str, Any]) -> None:
        self._options, self.rows, self.share, self.status = options, [], 0, "Starting"
        notes: list[str] = []

        def on_reply(_: Job, reply: Message) -> None:
            if reply["event"] == "row":
                self.rows.append(reply["record"])
            elif reply["event"] == "note":
                notes.append(reply["text"])
            elif reply["event"] == "progress":
                self.share, self.status = reply["share"], reply["step"]
            else:
                ending = reply.get("reason", f"Done. The results are in {out}.")
                self._job, self.status = None, " ".join([ending, *notes])
            self._on_change()

        self._job = self._worker.submit(
            "batch", on_reply, lambda _: {"path": str(scans), "out": str(out), "options": options}
        )
        self._on_change()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job, self.status = None, "Cancelled. The finished results are kept."
            self._on_change()

    def open_row(self, row: int) -> None:
        """Classifies it again with the batch's settings, which is quicker than reading every map back."""

        def replace_opened(scan: Node) -> None:
            self._remove_opened()
            self._opened = scan

        self._logic.open(str(self.rows[row]["scan"]), self._options, replace_opened)

    def _remove_opened(self) -> None:
        """So that going down the table does not fill memory. A scan that the reader has worked on stays."""
        if not self._opened or not self._opened.GetScene():
            return
        results = [each for each in stored_results(self._scene) if each.scan is self._opened]
        are_the_batchs = all(each.options.keys() <= self._options.keys() for each in results)
        if len(results) < 2 and are_the_batchs and not any(each.is_signed for each in results):
            remove_with_dependants(self._scene, self._opened)
