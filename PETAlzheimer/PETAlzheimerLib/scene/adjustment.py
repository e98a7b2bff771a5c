"""The transform with which the user moves a scan onto the template's outline."""

import numpy as np

from pet_alzheimer.space.grid import transform

from .volumes import Node, Scene, nodes_of, voxel_to_ras

_MARK = "PETAlzheimer.Adjustment"


def adjustment_of(scene: Scene, scan: Node) -> Node:
    """It goes under the scan's own transform, which other volumes may share, and has handles in the slice views."""
    adjustment = scan.GetParentTransformNode()
    if not (adjustment and adjustment.GetAttribute(_MARK)):
        adjustment = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode", f"{scan.GetName()} adjustment")
        adjustment.SetAttribute(_MARK, "1")
        adjustment.SetAndObserveTransformNodeID(scan.GetTransformNodeID())
        middle = (np.array(scan.GetImageData().GetDimensions()) - 1) / 2
        adjustment.SetCenterOfTransformation(transform(voxel_to_ras(scan), middle).tolist())
        adjustment.CreateDefaultDisplayNodes()
        scan.SetAndObserveTransformNodeID(adjustment.GetID())
    return adjustment


def show_handles(scene: Scene, scan: Node | None) -> None:
    """Of that scan's adjustment, and of no other."""
    for adjustment in nodes_of(scene, "vtkMRMLLinearTransformNode"):
        if adjustment.GetAttribute(_MARK) and (display := adjustment.GetDisplayNode()):
            display.SetEditorVisibility(scan is not None and scan.GetParentTransformNode() is adjustment)
