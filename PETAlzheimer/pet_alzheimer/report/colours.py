"""The colour scales of the report and of Slicer's overlay."""

import numpy as np

GREY = ((0, 0, 0), (255, 255, 255))
UPTAKE = ((0, 0, 10), (60, 15, 115), (150, 40, 125), (230, 90, 90), (252, 170, 110), (252, 250, 190))
SIGNED = ((150, 240, 255), (20, 110, 255), (40, 40, 60), (235, 30, 20), (255, 235, 60))
Z_SCORE = ((10, 40, 130), (70, 150, 210), (240, 240, 240), (225, 110, 80), (130, 10, 30))

# Below this share of its range an overlay is not drawn.
THRESHOLD = 0.25
Z_RANGE = 5.0
# So that a heatmap with next to nothing in it does not glow like one with much.
_LEAST_HEAT_RANGE = 0.3

Scale = tuple[tuple[int, int, int], ...]


def coloured(shares: np.ndarray, scale: Scale) -> np.ndarray:
    """(..., 3) from 0 to 255, for values from 0 to 1."""
    stops = np.linspace(0, 1, len(scale))
    return np.stack([np.interp(shares, stops, channel) for channel in zip(*scale, strict=True)], -1)


def heat_range(heatmap: np.ndarray) -> float:
    return max(_LEAST_HEAT_RANGE, float(heatmap.max()), -float(heatmap.min()))
