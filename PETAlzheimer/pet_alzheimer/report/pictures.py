"""Slices and projections as pictures. The patient's right is on the left, and in a sagittal slice so is the face."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..quantification.projections import FACES
from ..space.atlas import MNI_GRID, load_atlas
from ..space.masks import brain_tissue
from ..space.views import VIEW_AXES
from .colours import OUTLINE, THRESHOLD, Scale, coloured

_OUTLINE_ZOOM = 3


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    caption: str
    edges: tuple[str, str]  # what lies at the left and at the right

    def marked(self, height: int) -> Image.Image:
        """At that height, with what lies at each edge written in the corners."""
        size = (round(height * self.image.width / self.image.height), height)
        image = self.image.convert("RGB").resize(size, Image.Resampling.BICUBIC)
        font = ImageFont.load_default(max(11, height // 12))
        for place, text, anchor in [((3, 1), self.edges[0], "la"), ((image.width - 3, 1), self.edges[1], "ra")]:
            ImageDraw.Draw(image).text(place, text, "white", font, anchor)
        return image

    @property
    def png(self) -> bytes:
        png = io.BytesIO()
        self.image.save(png, "PNG", compress_level=1)
        return png.getvalue()


class SliceDrawer:
    """Draws slices of one scan on `MNI_GRID`, all in the same grey window."""

    def __init__(self, uptake: np.ndarray) -> None:
        self._uptake, self._white = uptake, brightest(uptake)

    def plain(self, view: str, position_mm: float) -> Picture:
        return _slice_picture(_image(self._grey(view, position_mm)), view, position_mm)

    def outlined(self, view: str, position_mm: float) -> Picture:
        from skimage.measure import find_contours  # Slicer's panel must open before it is installed.

        small = _image(self._grey(view, position_mm))
        image = small.resize((small.width * _OUTLINE_ZOOM, small.height * _OUTLINE_ZOOM), Image.Resampling.BICUBIC)
        image, atlas = image.convert("RGB"), load_atlas()
        for mask in (atlas.brain, atlas.ventricles):
            for line in find_contours(_plane(mask, view, position_mm), 0.5):
                ImageDraw.Draw(image).line(((line[:, ::-1] + 0.5) * _OUTLINE_ZOOM).ravel().tolist(), OUTLINE, 2)
        return _slice_picture(image, view, position_mm)

    def overlaid(self, view: str, position_mm: float, values: np.ndarray, scale: Scale) -> Picture:
        plane = _plane(values, view, position_mm)
        opacity = 0.75 * np.clip((np.abs(plane) / scale.high - THRESHOLD) * 20, 0, 1)[..., None]
        grey = self._grey(view, position_mm)[..., None]
        return _slice_picture(_image(grey + opacity * (coloured(plane, scale) - grey)), view, position_mm)

    def _grey(self, view: str, position_mm: float) -> np.ndarray:
        return 255 * np.clip(_plane(self._uptake, view, position_mm) / self._white, 0, 1)


def thumbnail(pictures: list[Picture], height: int = 120) -> bytes:
    """The pictures side by side, as a JPEG."""
    row = np.hstack([np.asarray(picture.marked(height)) for picture in pictures])
    jpeg = io.BytesIO()
    Image.fromarray(row).save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def brightest(uptake: np.ndarray) -> float:
    """The top of a window that shows the brain well, whatever glows outside it."""
    return float(np.percentile(uptake.take(brain_tissue().indices[::7]), 99.7))


def projection_pictures(faces: np.ndarray, scale: Scale) -> list[Picture]:
    pictures = []
    for name, face in zip(FACES, faces, strict=True):
        # Each face as one would see it standing before it.
        looks_right = name in ("right lateral", "left medial")
        seen = face[:: 1 if looks_right else -1, ::-1].T
        colours = coloured(np.nan_to_num(seen), scale) * ~np.isnan(seen)[..., None]
        pictures.append(Picture(_image(colours), name, ("P", "A") if looks_right else ("A", "P")))
    return pictures


def position_caption(view: str, position_mm: float) -> str:
    return f"{'xyz'[VIEW_AXES[view]]} = {round(position_mm)}"


def _plane(volume: np.ndarray, view: str, position_mm: float) -> np.ndarray:
    axis = VIEW_AXES[view]
    return np.moveaxis(volume, axis, 0)[np.abs(MNI_GRID.positions_mm(axis) - position_mm).argmin(), ::-1, ::-1].T


def _slice_picture(image: Image.Image, view: str, position_mm: float) -> Picture:
    return Picture(image, position_caption(view, position_mm), ("A", "P") if view == "sagittal" else ("R", "L"))


def _image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.round().astype(np.uint8))
