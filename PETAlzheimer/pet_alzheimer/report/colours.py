"""The colour scales of the report and of Slicer's overlay."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..domain.maps import UNSEEN, Z_MAP, heatmap_name

Colours = tuple[tuple[int, int, int], ...]

OUTLINE = (34, 211, 238)
WARM: Colours = ((0, 0, 10), (60, 15, 115), (150, 40, 125), (230, 90, 90), (252, 170, 110), (252, 250, 190))
_SIGNED: Colours = ((150, 240, 255), (20, 110, 255), (40, 40, 60), (235, 30, 20), (255, 235, 60))
_PALE_SIGNED: Colours = ((10, 40, 130), (70, 150, 210), (240, 240, 240), (225, 110, 80), (130, 10, 30))
_GREEN: Colours = ((0, 40, 20), (30, 220, 110))

# Below this share of its range an overlay is not drawn.
THRESHOLD = 0.25
_Z_RANGE = 6.0
# So that a heatmap with next to nothing in it does not glow. Amyloid's diffuse evidence peaks near 0.05.
_LEAST_HEAT_RANGE = 0.02


@dataclass(frozen=True)
class Scale:
    colours: Colours
    low: float
    high: float
    unit: str


Z_PROJECTION_SCALE = Scale(_PALE_SIGNED, -_Z_RANGE, _Z_RANGE, "z")


def overlay_scale(name: str, values: np.ndarray, heatmap_thresholds: Mapping[str, float]) -> Scale:
    """For a result's map of that name. A heatmap is scaled to its own peak only if its model records no threshold."""
    if name.startswith(heatmap_name("")):
        diagnosis = name.removeprefix(heatmap_name(""))
        limit = heatmap_thresholds.get(diagnosis, 0) / THRESHOLD
        limit = limit or max(_LEAST_HEAT_RANGE, float(values.max()), -float(values.min()))
        return Scale(_SIGNED, -limit, limit, f"log-odds of {diagnosis}")
    if name == Z_MAP:
        return Scale(_SIGNED, -_Z_RANGE, _Z_RANGE, "z")
    return Scale(_GREEN, 0, 1, "share of views") if name == UNSEEN else Scale(WARM, 0, 1, name.replace("-", ", "))


def coloured(values: np.ndarray, scale: Scale) -> np.ndarray:
    """(..., 3), from 0 to 255."""
    stops = np.linspace(scale.low, scale.high, len(scale.colours))
    return np.stack([np.interp(values, stops, channel) for channel in zip(*scale.colours, strict=True)], -1)
