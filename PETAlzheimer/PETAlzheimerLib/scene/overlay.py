"""How a map is drawn over the scan."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import slicer

from pet_alzheimer.report.colours import THRESHOLD, Scale, coloured

from .volumes import OUTPUT_MARK, Node, Scene

_TABLE_SIZE = 256


@dataclass(frozen=True)
class OverlaySettings:
    layer: str | None = None  # None for the result's first
    direction: Literal["both", "positive", "negative"] = "both"
    threshold: float = THRESHOLD  # as a share of the scale's top
    opacity: float = 0.7
    visible: bool = True
    outline: bool = True
    reading_scale: bool = True

    def layer_among(self, names: Collection[str]) -> str:
        """The chosen one, or else the first."""
        return self.layer if self.layer and self.layer in names else next(iter(names), "")


def style_layer(scene: Scene, app_logic: Any, layer: Node, scale: Scale, settings: OverlaySettings) -> None:
    """The threshold lives in the colours' opacity: a display node's own threshold cannot cut out a middle band."""
    display = _display_of(scene, layer)
    values = np.linspace(scale.low, scale.high, _TABLE_SIZE)
    signed = {"both": np.abs(values), "positive": values, "negative": -values}[
        settings.direction if scale.low else "both"
    ]
    # Where the map is exactly 0 lies no brain.
    shown = signed >= max(settings.threshold, 0.02) * scale.high
    table = display.GetColorNode()
    with slicer.util.NodeModify(table):
        for place, colour in enumerate(np.column_stack([coloured(values, scale) / 255, shown]).tolist()):
            table.SetColor(place, "", *colour)
    display.SetWindowLevelMinMax(scale.low, scale.high)

    legend = app_logic.GetModuleLogic("Colors").AddDefaultColorLegendDisplayNode(layer)
    legend.SetTitleText(scale.unit)
    legend.SetLabelFormat("%.2g")
    legend.SetSize(0.13, 0.5)
    legend.SetPosition(0.99, 0.75)


def _display_of(scene: Scene, layer: Node) -> Node:
    display = layer.GetVolumeDisplayNode() or scene.AddNewNodeByClass("vtkMRMLScalarVolumeDisplayNode")
    display.AutoWindowLevelOff()
    if not (display.GetColorNode() and display.GetColorNode().GetAttribute(OUTPUT_MARK)):
        table = slicer.vtkMRMLColorTableNode()
        table.SetTypeToUser()
        table.SetNumberOfColors(_TABLE_SIZE)
        table.SetName(scene.GenerateUniqueName("PETAlzheimer colours"))
        table.SetAttribute(OUTPUT_MARK, "1")
        display.SetAndObserveColorNodeID(scene.AddNode(table).GetID())
    if not layer.GetVolumeDisplayNode():
        layer.SetAndObserveDisplayNodeID(display.GetID())
    return display
