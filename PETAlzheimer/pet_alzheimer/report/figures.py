"""Which pictures a report shows."""

from dataclasses import dataclass

import numpy as np

from ..domain.maps import PROJECTIONS, UPTAKE, Z_MAP, Z_PROJECTIONS, activation_name
from ..space.atlas import MNI_GRID
from .colours import WARM, Z_PROJECTION_SCALE, Scale, overlay_scale
from .pictures import Picture, SliceDrawer, projection_pictures
from .report_data import ReportData

_REGISTRATION_SLICES = (("axial", 8), ("coronal", -30), ("sagittal", 6))
_AXIAL_LEVELS_MM = (-14, 4, 22, 36, 50)


@dataclass(frozen=True)
class Strip:
    """A row of pictures, with their colour scale."""

    pictures: list[Picture]
    scale: Scale | None = None


def registration_strip(drawer: SliceDrawer) -> Strip:
    return Strip([drawer.outlined(view, position_mm) for view, position_mm in _REGISTRATION_SLICES])


def strips_of(report_data: ReportData) -> dict[str, Strip]:
    """ "registration", "heatmap" if there is one, and the other maps under their own names."""
    maps, drawer = report_data.maps, SliceDrawer(report_data.maps[UPTAKE])
    strips = {"registration": registration_strip(drawer)}
    if name := report_data.main_heatmap:
        strips["heatmap"] = _overlay(drawer, name, report_data)
    uptake_scale = Scale(WARM, 0, float(np.nanpercentile(maps[PROJECTIONS], 99.5)), "SUVR")
    for name, scale in [(PROJECTIONS, uptake_scale), (Z_PROJECTIONS, Z_PROJECTION_SCALE)]:
        if name in maps:
            strips[name] = Strip(projection_pictures(maps[name], scale), scale)
    others = [name for name in (Z_MAP, *map(activation_name, report_data.branches)) if name in maps]
    return strips | {name: _overlay(drawer, name, report_data) for name in others}


def overview_pictures(strips: dict[str, Strip]) -> list[Picture]:
    """The registration, with a slice of the heatmap in place of its coronal one."""
    axial, coronal, sagittal = strips["registration"].pictures
    return [axial, sagittal, strips["heatmap"].pictures[_AXIAL_LEVELS_MM.index(36)] if "heatmap" in strips else coronal]


def overlay_strip(drawer: SliceDrawer, values: np.ndarray, scale: Scale, x_mm: float, y_mm: float) -> Strip:
    """The usual axial slices, then a coronal and a sagittal one through the given place."""
    slices = [*(("axial", level) for level in _AXIAL_LEVELS_MM), ("coronal", y_mm), ("sagittal", x_mm)]
    return Strip([drawer.overlaid(view, position_mm, values, scale) for view, position_mm in slices], scale)


def _overlay(drawer: SliceDrawer, name: str, report_data: ReportData) -> Strip:
    values, thresholds = report_data.maps[name], report_data.record.get("heatmap_thresholds", {})
    x_mm, y_mm, _ = MNI_GRID.position_mm(int(np.abs(values).argmax()))
    return overlay_strip(drawer, values, overlay_scale(name, values, thresholds), x_mm, y_mm)
