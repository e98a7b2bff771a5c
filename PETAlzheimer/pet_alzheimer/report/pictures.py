"""Slices and projections as PNG. The patient's right is on the left, and in a sagittal slice so is the face."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..networks.groups import VIEW_AXES
from ..quantify.projections import FACES
from ..space.atlas import MNI_GRID, load_atlas
from ..space.masks import brain_tissue
from .colours import GREY, THRESHOLD, Scale, coloured

_AXIS_NAMES = "xyz"


@dataclass(frozen=True)
class Picture:
    png_base64: str
    width: int
    height: int
    caption: str
    edges: tuple[str, str]  # what lies at the left and at the right
    outline: str = ""  # an SVG path


class SliceDrawer:
    """Draws slices of one scan on `MNI_GRID`, all in the same grey window."""

    def __init__(self, uptake: np.ndarray) -> None:
        self._uptake = uptake
        self._white = float(np.percentile(uptake.take(brain_tissue().indices[::7]), 99.7))

    def plain(self, view: str, position_mm: float) -> Picture:
        return _slice_picture(self._grey(view, position_mm), view, position_mm)

    def outlined(self, view: str, position_mm: float) -> Picture:
        from skimage.measure import find_contours  # The panel draws no outline, and need not wait for the import.

        atlas = load_atlas()
        lines = [
            line
            for mask in (atlas.brain, atlas.ventricles)
            for line in find_contours(_plane(mask, view, position_mm), 0.5)
        ]
        path = "".join("M" + " ".join(f"{x + 0.5:.1f} {y + 0.5:.1f}" for y, x in line) for line in lines)
        return _slice_picture(self._grey(view, position_mm), view, position_mm, path)

    def overlaid(
        self, view: str, position_mm: float, values: np.ndarray, low: float, high: float, scale: Scale
    ) -> Picture:
        plane = _plane(values, view, position_mm)
        opacity = 0.75 * np.clip((np.abs(plane) / high - THRESHOLD) * 10 + 0.5, 0, 1)[..., None]
        grey = self._grey(view, position_mm)[..., None]
        return _slice_picture(
            grey + opacity * (coloured((plane - low) / (high - low), scale) - grey), view, position_mm
        )

    def _grey(self, view: str, position_mm: float) -> np.ndarray:
        return coloured(_plane(self._uptake, view, position_mm) / self._white, GREY)[..., 0]


def projection_pictures(faces: np.ndarray, low: float, high: float, scale: Scale) -> list[Picture]:
    pictures = []
    for name, face in zip(FACES, faces, strict=True):
        # Each face as one would see it standing before it.
        faces_right = name in ("right lateral", "left medial")
        seen = face[:: 1 if faces_right else -1, ::-1].T
        colours = coloured((np.nan_to_num(seen) - low) / (high - low), scale) * ~np.isnan(seen)[..., None]
        pictures.append(_picture(colours, name, ("P", "A") if faces_right else ("A", "P")))
    return pictures


def _plane(volume: np.ndarray, view: str, position_mm: float) -> np.ndarray:
    axis = VIEW_AXES[view]
    index = round((position_mm - MNI_GRID.voxel_to_ras[axis, 3]) / MNI_GRID.spacing_mm[axis])
    return np.moveaxis(volume, axis, 0)[index, ::-1, ::-1].T


def _slice_picture(pixels: np.ndarray, view: str, position_mm: float, outline: str = "") -> Picture:
    caption = f"{_AXIS_NAMES[VIEW_AXES[view]]} = {position_mm:.0f}"
    return _picture(pixels, caption, ("A", "P") if view == "sagittal" else ("R", "L"), outline)


def _picture(pixels: np.ndarray, caption: str, edges: tuple[str, str], outline: str = "") -> Picture:
    png = io.BytesIO()
    Image.fromarray(pixels.round().astype(np.uint8)).save(png, "PNG", compress_level=1)
    return Picture(base64.b64encode(png.getvalue()).decode(), pixels.shape[1], pixels.shape[0], caption, edges, outline)
