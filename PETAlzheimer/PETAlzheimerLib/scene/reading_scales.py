"""Showing a scan in the colours and the window that its tracer is read in."""

import numpy as np
import slicer

from pet_alzheimer.domain.tracers import Display
from pet_alzheimer.report.pictures import brightest
from pet_alzheimer.space.masks import roi_mask

from .volumes import Node

_COLOUR_NODES = {
    "grey": "vtkMRMLColorTableNodeGrey",
    "inverse grey": "vtkMRMLColorTableNodeInvertedGrey",
    "rainbow": "vtkMRMLPETProceduralColorNodePET-Rainbow2",
    "heat": "vtkMRMLPETProceduralColorNodePET-Heat",
}
PLAIN = Display("grey")


def apply_scale(scan: Node, scale: Display, registered_uptake: np.ndarray) -> None:
    top = brightest(registered_uptake)
    if scale.at_90_percent:
        mask = roi_mask(scale.at_90_percent)
        top = float(np.average(registered_uptake.take(mask.indices), weights=mask.weights)) / 0.9
    scan.CreateDefaultDisplayNodes()
    display = scan.GetVolumeDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetAndObserveColorNodeID(_COLOUR_NODES[scale.palette])
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(0, top)
