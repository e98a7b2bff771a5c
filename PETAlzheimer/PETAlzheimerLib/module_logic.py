"""The module's logic, with no Qt: which scan, which result, and whether that result still belongs to the scan."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from pet_alzheimer.domain.tracers import Display

from .scene import viewers
from .scene.adjustment import adjustment_of, show_handles
from .scene.origins import own_anatomy, source_files
from .scene.outline import pose_amid, show_outline
from .scene.overlay import OverlaySettings
from .scene.stored_result import StoredResult, has_newer_results, stored_results
from .scene.volumes import Node, Scene, add_volume, has_voxels, is_input, nodes_of, voxels_of, warp_above
from .scene.watched_scan import (
    WatchedScan,
    change_since_classified,
    fingerprint_of,
    known_acquisition,
    note_acquisition,
)
from .worker_client import Job, Message, WorkerClient


class ModuleLogic:
    def __init__(self, scene: Scene, app_logic: Any, worker: WorkerClient) -> None:
        self._scene, self._app_logic, self.worker = scene, app_logic, worker
        self.listeners: list[Callable[[], None]] = []  # called after every change
        self._watched: WatchedScan | None = None
        self._job: Job | None = None
        self._scale: tuple[StoredResult, Display] | None = None
        self._drawing = self._has_imported = False
        self._guide: np.ndarray | None = None  # where the outline waits while the user moves the scan onto it
        self.result: StoredResult | None = None
        self.anatomy: Node | None = None
        self.overlay = OverlaySettings()
        self.progress: tuple[float, str] | None = None
        self.problem = ""
        self._observers = slicer.util.VTKObservationMixin()
        self._observers.addObserver(scene, scene.NodeRemovedEvent, self._on_node_removed)
        self._observers.addObserver(scene, scene.NodeAddedEvent, self._watch_viewers)
        self._observers.addObserver(scene, scene.StartCloseEvent, lambda *_: self.choose_scan(None))
        self._observers.addObserver(scene, scene.EndImportEvent, self._note_import)
        # After Slicer's selectors have refilled themselves.
        self._observers.addObserver(scene, scene.EndBatchProcessEvent, self._on_batch_ended, priority=-10)
        self._watch_viewers()

    @property
    def scan(self) -> Node | None:
        return self._watched.volume if self._watched else None

    @property
    def results(self) -> list[StoredResult]:
        """Of the chosen scan."""
        return [each for each in stored_results(self._scene) if self.scan and each.scan is self.scan and each.is_whole]

    @property
    def change_since_result(self) -> str | None:
        """ "edited" or "moved", if the result no longer describes the scan."""
        return change_since_classified(self.result) if self.result else None

    @property
    def current_result(self) -> StoredResult | None:
        return None if self.change_since_result or self.is_adjusting else self.result

    @property
    def start(self) -> np.ndarray | None:
        """The outline's pose, once the user has set about moving the scan onto it."""
        if self._guide is None and self.result and self.change_since_result == "moved":
            return self.result.template_to_world
        return self._guide

    @property
    def is_adjusting(self) -> bool:
        return self._guide is not None

    def follow_viewers(self) -> None:
        """Takes up the scan that is in view already."""
        for composite in nodes_of(self._scene, "vtkMRMLSliceCompositeNode")[:1]:
            self._on_viewer_changed(composite)

    def choose_scan(self, scan: Node | None, show: bool = True) -> None:
        if scan is self.scan:
            return
        self.cancel()
        if self._watched:
            viewers.hide_overlays(self._scene, self.anatomy and self.scan)
            self._watched.close()
        self._watched = WatchedScan(scan, self._redraw) if scan else None
        self.anatomy = next(iter(own_anatomy(self._scene, scan)), None) if scan else None
        self.problem = ""
        if scan and show:
            self._quietly(lambda: viewers.show_volumes(self._scene, scan))
            self._app_logic.FitSliceToAll()
        self.choose_result(next(reversed(self.results), None))

    def choose_result(self, result: StoredResult | None) -> None:
        self.result, self._guide = result, None
        if current := self.current_result:
            # Hidden first, or the outline would be cut anew at every move of a view.
            show_outline(self._scene, None, None)
            viewers.face_brain(self._scene, current)
            self._jump_to_peak(current)
        self._redraw()

    def choose_anatomy(self, anatomy: Node | None) -> None:
        self.anatomy = None if anatomy is self.scan else anatomy
        self._redraw()

    def set_overlay(self, **changes: Any) -> None:
        self.overlay = dataclasses.replace(self.overlay, **changes)
        self._redraw()

    def classify(self, options: dict[str, Any], from_start: bool = False) -> None:
        scan = self.scan
        self.cancel()
        if not scan or not has_voxels(scan):
            return self._finish("The volume holds no image, or one of several components.")
        fingerprint = fingerprint_of(scan)
        if from_start and self.start is not None:
            options = options | {"start": self.start.tolist()}

        def content(folder: Path) -> Message:
            np.save(folder / "scan.npy", np.asfortranarray(voxels_of(scan)))
            about = {
                "name": scan.GetName(),
                "acquisition": known_acquisition(scan, self.results),
                "files": source_files(scan),
            }
            return {"options": options, "voxel_to_ras": fingerprint.voxel_to_world, **about}

        def on_done(job: Job, reply: Message) -> None:
            # A result that someone has signed is theirs to remove.
            outdone = [each for each in self.results if not each.is_signed and each.settings == reply["settings"]]
            self.choose_result(StoredResult.add(self._scene, scan, fingerprint, reply, job.folder))
            for each in outdone:
                each.remove()

        return self._run("classify", content, on_done)

    def open(self, path: str, options: dict[str, Any], on_added: Callable[[Node], None] = lambda scan: None) -> None:
        """Reads a scan as the commands do, which Slicer's own readers cannot for every file, and classifies it."""

        def on_done(job: Job, reply: Message) -> None:
            voxels, voxel_to_ras = np.load(job.folder / "scan.npy"), np.array(reply["voxel_to_ras"])
            scan = add_volume(self._scene, Path(path).name, voxels, voxel_to_ras, {})
            scan.CreateDefaultDisplayNodes()
            note_acquisition(scan, reply["acquisition"])
            on_added(scan)
            self.choose_scan(scan)
            # The acquisition has the minutes by now: for a dynamic scan, those of the frames that were taken.
            self.classify({name: value for name, value in options.items() if name != "minutes"})

        self._run("read", lambda _: {"path": path, "options": options}, on_done)

    def _run(self, kind: str, content: Callable[[Path], Message], on_done: Callable[[Job, Message], None]) -> None:
        """Gives the worker a job, and shows its progress or its problem."""

        def on_reply(job: Job, reply: Message) -> None:
            if reply["event"] == "progress":
                self.progress = reply["share"], reply["step"]
                return self._on_change()
            self._job = self.progress = None
            if reply["event"] == "done":
                on_done(job, reply)
            return self._finish(reply.get("reason", self.problem))

        self.cancel()
        self._job = self.worker.submit(kind, on_reply, content)
        self.progress, self.problem = (0, "Starting"), ""
        self._on_change()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = self.progress = None
            self._on_change()

    def adjust(self) -> Node:
        """Pins the outline, and gives the linear transform that moves the scan under it."""
        scan: Node = self.scan
        self._guide = self.result.template_to_world if self.result else pose_amid(scan)
        adjustment = adjustment_of(self._scene, scan)
        self._redraw()
        return adjustment

    def close(self) -> None:
        self.cancel()
        self._observers.removeObservers()
        if self._watched:
            self._watched.close()

    def _on_change(self) -> None:
        for listener in list(self.listeners):
            listener()

    def _finish(self, problem: str) -> None:
        self.problem = problem
        self._on_change()

    def _redraw(self) -> None:
        if not self._scene.IsBatchProcessing():
            self._quietly(self._draw)
        self._on_change()

    def _draw(self) -> None:
        result, pose = self.current_result, self.start
        if result:
            viewers.show_result(self._scene, self._app_logic, result, self.anatomy, self.overlay)
            # Only on a change, so that a window that the reader has set stays.
            if self._scale != (scale := (result, viewers.scale_for(result, self.anatomy, self.overlay))):
                self._scale = scale
                viewers.set_scale(*scale)
            pose = result.template_to_world if self.overlay.outline and self.overlay.visible else None
        else:
            viewers.hide_overlays(self._scene)
        show_outline(self._scene, pose, self.scan and warp_above(self.scan))
        show_handles(self._scene, self.scan if self.is_adjusting else None)

    def _quietly(self, change_viewers: Callable[[], None]) -> None:
        was_drawing, self._drawing = self._drawing, True
        try:
            change_viewers()
        finally:
            self._drawing = was_drawing

    def _jump_to_peak(self, result: StoredResult) -> None:
        if evidence := [each for each in result.record.get("evidence", []) if each["towards"] or each["against"]]:
            strongest = max(evidence, key=lambda each: max(each["towards"], each["against"]))
            viewers.jump_to(self._scene, result, np.array(strongest["peak_mni_mm"]))

    def _watch_viewers(self, *_: object) -> None:
        for composite in nodes_of(self._scene, "vtkMRMLSliceCompositeNode"):
            if not self._observers.hasObserver(composite, vtk.vtkCommand.ModifiedEvent, self._on_viewer_changed):
                self._observers.addObserver(composite, vtk.vtkCommand.ModifiedEvent, self._on_viewer_changed)

    def _on_viewer_changed(self, composite: Node, *_: object) -> None:
        """The panel follows the viewers, so that it never speaks of one scan beside the picture of another."""
        shown = self._scene.GetNodeByID(composite.GetBackgroundVolumeID() or "")
        if self._drawing or self._scene.IsBatchProcessing() or not shown or shown in (self.scan, self.anatomy):
            return
        if self.scan and shown in own_anatomy(self._scene, self.scan):
            self.choose_anatomy(shown)
        elif is_input(shown):
            self.choose_scan(shown, show=False)

    def _on_node_removed(self, *_: object) -> None:
        if self._scene.IsClosing() or self._scene.IsImporting():
            return
        if self.scan and not self.scan.GetScene():
            self.choose_scan(None)
        if self.anatomy and not self.anatomy.GetScene():
            self.choose_anatomy(None)
        # Results without their scan could never be shown again.
        for orphan in stored_results(self._scene):
            if orphan.node.GetScene() and not orphan.scan:
                orphan.remove()
        if self.result and self.result not in self.results:
            self.choose_result(next(reversed(self.results), None))

    def _note_import(self, *_: object) -> None:
        self._has_imported = True

    def _on_batch_ended(self, *_: object) -> None:
        if not self._has_imported:
            self.follow_viewers()
            return self._redraw()
        self._has_imported = False
        self.choose_scan(None)
        latest = next((each for each in reversed(stored_results(self._scene)) if each.scan), None)
        self.choose_scan(latest and latest.scan)
        self.follow_viewers()
        if has_newer_results(self._scene):
            self._finish("This scene holds results that need a newer PETAlzheimer. They are kept, but not shown.")
        return None
