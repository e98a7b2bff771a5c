"""The template's outline in the slice views."""

from functools import cache
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from pet_alzheimer.report.colours import OUTLINE
from pet_alzheimer.space.atlas import BRAIN_CENTRE_MM, MNI_GRID, USUAL_SCALE, load_atlas
from pet_alzheimer.space.grid import affine, transform

from .volumes import OUTPUT_MARK, Node, Scene, as_vtk_matrix, nodes_of, voxel_to_world

_POSE = "PETAlzheimer.Pose"


def show_outline(scene: Scene, template_to_world: np.ndarray | None, warp: Node | None) -> None:
    """With no pose, hides it. There is one for the whole scene, and it is drawn anew rather than saved."""
    model = outline_model(scene)
    if template_to_world is not None:
        model = model or _add_model(scene)
        if model.GetAttribute(_POSE) != (pose := str(template_to_world.tolist())):
            model.SetAttribute(_POSE, pose)
            model.SetAndObservePolyData(_placed_surface(template_to_world))
        model.SetAndObserveTransformNodeID(warp and warp.GetID())
    if model:
        model.GetDisplayNode().SetVisibility(template_to_world is not None)


def prepare_outline() -> None:
    """Does ahead of time what the first outline would wait for."""
    _surface()


def outline_model(scene: Scene) -> Node | None:
    return next((each for each in nodes_of(scene, "vtkMRMLModelNode") if each.GetAttribute(OUTPUT_MARK)), None)


def pose_amid(scan: Node) -> np.ndarray:
    """An upright brain of the usual size in the middle of the volume."""
    middle = transform(voxel_to_world(scan), (np.array(scan.GetImageData().GetDimensions()) - 1) / 2)
    return affine(USUAL_SCALE * np.eye(3), middle - USUAL_SCALE * np.array(BRAIN_CENTRE_MM))


def _add_model(scene: Scene) -> Node:
    model, display = slicer.vtkMRMLModelNode(), slicer.vtkMRMLModelDisplayNode()
    display.SetColor(*(channel / 255 for channel in OUTLINE))
    display.SetVisibility2D(True)
    display.SetVisibility3D(False)
    model.SetName("Template outline")
    model.SetAttribute(OUTPUT_MARK, "1")
    model.SetHideFromEditors(True)
    for node in (display, model):
        node.SetSaveWithScene(False)
        scene.AddNode(node)
    model.SetAndObserveDisplayNodeID(display.GetID())
    return model


def _placed_surface(template_to_world: np.ndarray) -> Any:
    placing, placed = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
    placing.SetMatrix(as_vtk_matrix(template_to_world @ MNI_GRID.voxel_to_ras))
    placed.SetTransform(placing)
    placed.SetInputData(_surface())
    placed.Update()
    return placed.GetOutput()


@cache
def _surface() -> Any:
    """Of the brain and its ventricles, in the atlas's voxels."""
    atlas, image, contour = load_atlas(), vtk.vtkImageData(), vtk.vtkFlyingEdges3D()
    image.SetDimensions(*MNI_GRID.shape)
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk((atlas.brain - atlas.ventricles).ravel("F"), deep=True))
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeScalarsOff()
    contour.ComputeNormalsOff()
    contour.Update()
    return contour.GetOutput()
