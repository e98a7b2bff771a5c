"""What the slice views show, and where."""

import dataclasses
from typing import Any

import numpy as np
import slicer

from pet_alzheimer.domain.maps import UPTAKE
from pet_alzheimer.domain.tracers import Display, tracer_named
from pet_alzheimer.report.colours import overlay_scale
from pet_alzheimer.space.atlas import BRAIN_CENTRE_MM
from pet_alzheimer.space.grid import transform
from pet_alzheimer.space.views import VIEW_AXES

from .overlay import OverlaySettings, style_layer
from .reading_scales import PLAIN, apply_scale
from .stored_result import StoredResult
from .volumes import OUTPUT_MARK, Node, Scene, nodes_of, voxels_of, warp_above

_HEAD_MM = 230
# For each view, the MNI axes that run to the screen's right and up, as radiologists have them.
_SCREEN_AXES = {
    "axial": ((-1, 0, 0), (0, 1, 0)),
    "sagittal": ((0, -1, 0), (0, 0, 1)),
    "coronal": ((-1, 0, 0), (0, 0, 1)),
}
_SLICE_VIEWS = {"Red": "axial", "Yellow": "sagittal", "Green": "coronal"}


def show_result(
    scene: Scene, app_logic: Any, result: StoredResult, anatomy: Node | None, settings: OverlaySettings
) -> None:
    """The overlay over the scan, or over the anatomy. With the overlay hidden, the scan lies over the anatomy."""
    scan, name = result.scan, shown_layer(result, settings)
    warp, layers = warp_above(scan), result.layers
    for layer in layers.values():
        layer.SetAndObserveTransformNodeID(warp and warp.GetID())
    if name:
        show_volumes(scene, anatomy or scan, layers[name], settings.opacity)
        scale = overlay_scale(name, voxels_of(result.maps[name]), result.record.get("heatmap_thresholds", {}))
        style_layer(scene, app_logic, layers[name], scale, settings)
    else:
        show_volumes(scene, anatomy or scan, anatomy and scan, settings.opacity)


def shown_layer(result: StoredResult, settings: OverlaySettings) -> str | None:
    return settings.layer_among(result.layers) or None if settings.visible else None


def scale_for(result: StoredResult, anatomy: Node | None, settings: OverlaySettings) -> Display:
    """Colours on colours cannot be told apart, so under an overlay the scan is never coloured."""
    scale = tracer_named(result.record["tracer"]).display if settings.reading_scale else PLAIN
    if anatomy:
        return scale if scale.is_coloured else dataclasses.replace(scale, palette="heat")
    return PLAIN if scale.is_coloured and shown_layer(result, settings) else scale


def set_scale(result: StoredResult, scale: Display) -> None:
    apply_scale(result.scan, scale, voxels_of(result.maps[UPTAKE]))


def show_volumes(scene: Scene, background: Node, foreground: Node | None = None, opacity: float = 0.0) -> None:
    for composite in nodes_of(scene, "vtkMRMLSliceCompositeNode"):
        with slicer.util.NodeModify(composite):
            composite.SetBackgroundVolumeID(background.GetID())
            composite.SetForegroundVolumeID(foreground and foreground.GetID())
            composite.SetForegroundOpacity(opacity)
    _update_legends(scene)


def hide_overlays(scene: Scene, *others: Node | None) -> None:
    """Takes every output, and the other volumes given, out of the foreground."""
    for composite in nodes_of(scene, "vtkMRMLSliceCompositeNode"):
        shown = scene.GetNodeByID(composite.GetForegroundVolumeID() or "")
        if shown and (shown.GetAttribute(OUTPUT_MARK) or shown in others):
            composite.SetForegroundVolumeID(None)
    _update_legends(scene)


def face_brain(scene: Scene, result: StoredResult) -> None:
    """Turns the three usual views to the template's planes, which are those of the slice groups, and fits the head."""
    linear = result.template_to_world[:3, :3]
    for view_node in nodes_of(scene, "vtkMRMLSliceNode"):
        if view := _SLICE_VIEWS.get(view_node.GetLayoutName()):
            right, up = (linear @ axis for axis in _SCREEN_AXES[view])
            normal = np.cross(right, up)
            axes = np.column_stack([right, np.cross(normal, right), normal])
            for (row, column), value in np.ndenumerate(axes / np.linalg.norm(axes, axis=0)):
                view_node.GetSliceToRAS().SetElement(row, column, float(value))
            width, height, _ = view_node.GetDimensions()
            zoom = _HEAD_MM / max(1, min(width, height))
            view_node.SetFieldOfView(width * zoom, height * zoom, view_node.GetFieldOfView()[2])
            view_node.SetXYZOrigin(0, 0, 0)
            view_node.SetOrientationMarkerType(view_node.OrientationMarkerTypeAxes)
            view_node.JumpSliceByCentering(*_in_world(result, np.array(BRAIN_CENTRE_MM)))


def jump_to(scene: Scene, result: StoredResult, mni_mm: np.ndarray) -> None:
    point = _in_world(result, mni_mm)
    for view_node in nodes_of(scene, "vtkMRMLSliceNode"):
        view_node.JumpSliceByOffsetting(*point)
    for crosshair in nodes_of(scene, "vtkMRMLCrosshairNode"):
        crosshair.SetCrosshairRAS(point)


def jump_to_slice(scene: Scene, result: StoredResult, view: str, position_mm: float) -> None:
    """Moves only that view's viewer."""
    mni_mm = np.array(BRAIN_CENTRE_MM)
    mni_mm[VIEW_AXES[view]] = position_mm
    for view_node in nodes_of(scene, "vtkMRMLSliceNode"):
        if _SLICE_VIEWS.get(view_node.GetLayoutName()) == view:
            view_node.JumpSliceByOffsetting(*_in_world(result, mni_mm))


def _update_legends(scene: Scene) -> None:
    """A legend does not notice by itself that its volume has come to the foreground, or left it."""
    for legend in nodes_of(scene, "vtkMRMLColorLegendDisplayNode"):
        legend.Modified()


def _in_world(result: StoredResult, mni_mm: np.ndarray) -> list[float]:
    point = transform(result.template_to_world, mni_mm).tolist()
    if warp_above(result.scan):
        result.scan.TransformPointToWorld(list(point), point)
    return point
