"""Whether a scan still is what it was."""

import json
from collections.abc import Callable
from typing import Any

import slicer
import vtk

from .stored_result import StoredResult
from .volumes import Fingerprint, Node, checksum, has_voxels, voxel_to_world

_ACQUISITION = "PETAlzheimer.Acquisition"

# By VTK's modification time, which no two images share.
_checksums: dict[int, str] = {}


class WatchedScan:
    """Tells when the volume's voxels or place change, and not when only its window or name does."""

    def __init__(self, volume: Node, on_change: Callable[[], None]) -> None:
        self.volume, self._on_change = volume, on_change
        self._seen = self._state()
        self._observers = slicer.util.VTKObservationMixin()
        for event in (vtk.vtkCommand.ModifiedEvent, volume.ImageDataModifiedEvent, volume.TransformModifiedEvent):
            self._observers.addObserver(volume, event, self._on_event)

    def close(self) -> None:
        self._observers.removeObservers()

    def _state(self) -> tuple[object, ...]:
        volume = self.volume
        return (fingerprint_of(volume), volume.GetParentTransformNode()) if has_voxels(volume) else ()

    def _on_event(self, *_: object) -> None:
        if self._seen != (state := self._state()):
            self._seen = state
            self._on_change()


def fingerprint_of(volume: Node) -> Fingerprint:
    edited_at = volume.GetImageData().GetMTime()
    if edited_at not in _checksums:
        _checksums[edited_at] = checksum(volume)
    return Fingerprint(_checksums[edited_at], voxel_to_world(volume).tolist())


def change_since_classified(result: StoredResult) -> str | None:
    """ "edited" or "moved", if the result no longer describes its scan."""
    scan, then = result.scan, result.fingerprint
    if not scan or not has_voxels(scan) or (now := fingerprint_of(scan)).checksum != then.checksum:
        return "edited"
    return None if now.is_at(then) else "moved"


def note_acquisition(volume: Node, acquisition: dict[str, Any]) -> None:
    volume.SetAttribute(_ACQUISITION, json.dumps({fingerprint_of(volume).checksum: acquisition}))


def known_acquisition(volume: Node, results: list[StoredResult]) -> dict[str, Any] | None:
    """What was once read from the files of these very voxels, which a saved scene no longer points to."""
    noted = json.loads(volume.GetAttribute(_ACQUISITION) or "{}")
    return (noted | {each.fingerprint.checksum: each.acquisition for each in results}).get(
        fingerprint_of(volume).checksum
    )
