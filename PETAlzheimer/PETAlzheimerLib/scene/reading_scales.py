"""The colours and window that each tracer is usually read in."""

from dataclasses import dataclass

import numpy as np
import slicer

from pet_alzheimer.report.pictures import brightest
from pet_alzheimer.space.masks import atlas_mask, deep_white_matter

from .volumes import Node

_GREY = "vtkMRMLColorTableNodeGrey"
_SPECTRUM = "vtkMRMLPETProceduralColorNodePET-Rainbow2"
_HEAT = "vtkMRMLPETProceduralColorNodePET-Heat"


@dataclass(frozen=True)
class ReadingScale:
    description: str
    colours: str
    at_90_percent: str | None = None  # the region that the window is set by; otherwise the brain's brightest

    @property
    def is_coloured(self) -> bool:
        return self.colours in (_SPECTRUM, _HEAT)


PLAIN = ReadingScale("grey", _GREY)
OVER_ANATOMY = ReadingScale("heat", _HEAT)
_BY_TRACER = {
    "florbetaben": ReadingScale("grey, deep white matter at 90%", _GREY, "white"),
    "florbetapir": ReadingScale("inverse grey", "vtkMRMLColorTableNodeInvertedGrey"),
    "flutemetamol": ReadingScale("rainbow, pons at 90%", _SPECTRUM, "pons"),
}


def reading_scale(tracer: str) -> ReadingScale:
    return _BY_TRACER.get(tracer, ReadingScale("rainbow", _SPECTRUM))


def apply_scale(scan: Node, scale: ReadingScale, aligned_uptake: np.ndarray) -> None:
    top = brightest(aligned_uptake)
    if scale.at_90_percent:
        mask = atlas_mask("pons") if scale.at_90_percent == "pons" else deep_white_matter()
        top = float(np.average(aligned_uptake.take(mask.indices), weights=mask.weights)) / 0.9
    scan.CreateDefaultDisplayNodes()
    display = scan.GetVolumeDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetAndObserveColorNodeID(scale.colours)
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(0, top)
