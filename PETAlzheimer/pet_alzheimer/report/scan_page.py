"""The report of one scan: one HTML file that needs no other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..results import Result
from ..space.atlas import MNI_GRID
from ..space.grid import transform
from .colours import SIGNED, UPTAKE, Z_RANGE, Z_SCORE, Scale, heat_range
from .pages import render
from .pictures import Picture, SliceDrawer, projection_pictures
from .record import Record

_ALIGNMENT_SLICES = (("axial", 8), ("coronal", -30), ("sagittal", 6))
_AXIAL_LEVELS_MM = (-14, 4, 22, 36, 50)


@dataclass(frozen=True)
class Strip:
    """A row of pictures with one colour scale."""

    pictures: list[Picture]
    low: float
    high: float
    scale: Scale


def scan_page(result: Result, record: Record) -> str:
    drawer = SliceDrawer(result.scan.aligned.uptake)
    measured = result.measurements
    brightest = float(np.nanpercentile(measured.projections, 99.5))
    strips = {"uptake": _projections(measured.projections, 0, brightest, UPTAKE)}
    if measured.z_scores:
        strips["z"] = _projections(measured.z_scores.projections, -Z_RANGE, Z_RANGE, Z_SCORE)
    for name, values in result.maps.items():
        if name.startswith("activation"):
            strips[name] = _overlay(drawer, values, 0, 1, UPTAKE)
        else:
            limit = Z_RANGE if name == "zmap" else heat_range(values)
            strips[name] = _overlay(drawer, values, -limit, limit, SIGNED)
    return render(
        Path(__file__).parent / "templates" / "scan.html",
        record=record,
        card=result.classification.card if result.classification else None,
        alignment=[drawer.outlined(view, position_mm) for view, position_mm in _ALIGNMENT_SLICES],
        strips=strips,
    )


def group_pictures(result: Result) -> dict[str, list[str]]:
    """For each view, the middle slice of every group, as PNG in base 64."""
    drawer = SliceDrawer(result.scan.aligned.uptake)
    return {
        view.view: [drawer.plain(view.view, (group.from_mm + group.to_mm) / 2).png_base64 for group in view.groups]
        for view in (result.classification.views if result.classification else ())
    }


def _overlay(drawer: SliceDrawer, values: np.ndarray, low: float, high: float, scale: Scale) -> Strip:
    peak_mm = transform(MNI_GRID.voxel_to_ras, np.array(np.unravel_index(np.abs(values).argmax(), values.shape)))
    slices = [*(("axial", level) for level in _AXIAL_LEVELS_MM), ("coronal", peak_mm[1]), ("sagittal", peak_mm[0])]
    return Strip([drawer.overlaid(view, at, values, low, high, scale) for view, at in slices], low, high, scale)


def _projections(faces: np.ndarray, low: float, high: float, scale: Scale) -> Strip:
    return Strip(projection_pictures(faces, low, high, scale), low, high, scale)
