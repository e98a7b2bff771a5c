"""The overlay's controls, and the table of regions."""

import numpy as np
import slicer

from pet_alzheimer.domain.maps import UNSEEN, UPTAKE, Z_MAP, activation_name, heatmap_name
from pet_alzheimer.domain.tracers import tracer_named
from pet_alzheimer.explain.evidence import RegionalEvidence, regional_evidence
from pet_alzheimer.report.as_text import normals_line, number
from pet_alzheimer.report.meanings import heatmap_meaning
from pet_alzheimer.report.report_data import ReportData

from ..module_logic import ModuleLogic
from ..scene import viewers
from .helpers import Ui, on, set_choices, set_rows, show_text, silenced

_DIRECTIONS = ("both", "positive", "negative")


class OverlaySection:
    def __init__(self, ui: Ui, logic: ModuleLogic) -> None:
        self._ui, self._logic = ui, logic
        self._report_data: ReportData | None = None
        self._layers: dict[str, tuple[str, str]] = {}
        self._listed: str | None = None
        self._regions: list[RegionalEvidence] = []
        on(
            ui.layerBox.currentIndexChanged,
            lambda: logic.set_overlay(layer=list(self._layers)[ui.layerBox.currentIndex]),
        )
        on(
            ui.directionBox.currentIndexChanged,
            lambda: logic.set_overlay(direction=_DIRECTIONS[ui.directionBox.currentIndex]),
        )
        on(ui.opacitySlider.valueChanged, lambda: logic.set_overlay(opacity=ui.opacitySlider.value / 100))
        on(ui.thresholdSlider.valueChanged, lambda: logic.set_overlay(threshold=ui.thresholdSlider.value / 100))
        on(ui.overlayCheck.clicked, lambda: logic.set_overlay(visible=ui.overlayCheck.checked))
        on(ui.outlineCheck.clicked, lambda: logic.set_overlay(outline=ui.outlineCheck.checked))
        on(ui.readingScaleCheck.clicked, lambda: logic.set_overlay(reading_scale=ui.readingScaleCheck.checked))
        on(ui.anatomySelector.currentNodeIDChanged, lambda: logic.choose_anatomy(ui.anatomySelector.currentNode()))
        on(ui.regionTable.cellClicked, self._jump_to_region)

    def show(self, report_data: ReportData | None) -> None:
        self._report_data, self._listed = report_data, None
        self._layers = _layers_of(report_data) if report_data else {}
        self._ui.overlayBox.visible = bool(report_data)
        if report_data:
            scale = tracer_named(report_data.record["tracer"]).display
            self._ui.readingScaleCheck.toolTip = (
                f"{scale.description.capitalize()}. Colours show while the overlay is hidden."
            )

    def refresh(self) -> None:
        ui, settings = self._ui, self._logic.overlay
        if not self._report_data:
            return
        layer = settings.layer_among(self._layers)
        set_choices(
            ui.layerBox, [title for title, _ in self._layers.values()], list(self._layers).index(layer) if layer else -1
        )
        sides = ["Above and below", "Above", "Below"] if layer == Z_MAP else ["For and against", "For", "Against"]
        set_choices(ui.directionBox, sides, _DIRECTIONS.index(settings.direction))
        ui.directionBox.visible = layer == Z_MAP or layer.startswith(heatmap_name(""))
        with silenced(ui.opacitySlider, ui.thresholdSlider):
            ui.opacitySlider.value, ui.thresholdSlider.value = 100 * settings.opacity, 100 * settings.threshold
        ui.overlayCheck.checked, ui.outlineCheck.checked = settings.visible, settings.outline
        ui.readingScaleCheck.checked = settings.reading_scale
        show_text(ui.meaningLabel, layer and self._layers[layer][1], normals_line(self._report_data.record))
        if self._listed != layer:
            self._listed = layer
            self._list_regions(self._report_data, layer)

    def _list_regions(self, report_data: ReportData, layer: str) -> None:
        """Ranked by the layer in view, or by uptake if there is none."""
        thresholds = report_data.record.get("heatmap_thresholds", {})
        threshold = thresholds.get(layer.removeprefix(heatmap_name("")), 0)
        self._regions = regional_evidence(report_data.maps[layer or UPTAKE], threshold)
        self._regions.sort(key=lambda each: -max(each.towards, each.against))
        measured = {(each["region"], each["side"]): each for each in report_data.record["regions"]}
        # By mass, the largest region would lead a z-map; and a heatmap that shows nothing gives no order.
        if layer == Z_MAP or not any(each.towards or each.against for each in self._regions):
            self._regions.sort(key=lambda each: -abs(measured[each.region, each.side]["z"] or 0))
        columns = {"SUVR": lambda each: number(measured[each.region, each.side]["suvr"], ".2f")}
        if report_data.record["normals"]:
            columns["z"] = lambda each: number(measured[each.region, each.side]["z"], "+.1f")
        if layer.startswith(heatmap_name("")):
            columns |= {"For": lambda each: f"{each.towards:.0%}", "Against": lambda each: f"{each.against:.0%}"}
        rows = [[f"{each.side} {each.region}", *(cell(each) for cell in columns.values())] for each in self._regions]
        set_rows(self._ui.regionTable, ["Region (click to jump)", *columns], rows)

    def _jump_to_region(self) -> None:
        if result := self._logic.current_result:
            viewers.jump_to(
                slicer.mrmlScene, result, np.array(self._regions[self._ui.regionTable.currentRow()].peak_mni_mm)
            )


def _layers_of(report_data: ReportData) -> dict[str, tuple[str, str]]:
    """The title and the meaning of each layer that the result has."""
    activation = "Where this branch of the network responds most, whichever class that favours."
    layers = {
        **{
            heatmap_name(name): (f"Evidence: {name}", heatmap_meaning(name, "control"))
            for name in report_data.classes or ()
        },
        **{activation_name(name): (f"Activation: {name} branch", activation) for name in report_data.branches},
        Z_MAP: ("z-map", "Standard deviations from the site's controls: cool is below them, warm above."),
        UNSEEN: ("Not looked at", "The share of the views, by weight, that read no slice within 4 mm of a place."),
    }
    return {name: layers[name] for name in report_data.maps if name in layers}
