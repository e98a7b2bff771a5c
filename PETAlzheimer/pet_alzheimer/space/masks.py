"""Weighted regions of the atlas's grid, each built once."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from .atlas import MNI_GRID, load_atlas
from .regions import REGIONS

_ATLAS_ROIS = ("pons", "whole-cerebellum", "cerebellar-grey", "centiloid-cortex")


@dataclass(frozen=True, eq=False)
class Mask:
    indices: np.ndarray  # into the flattened `MNI_GRID`
    weights: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray) -> Self:
        indices = np.flatnonzero(weights > 0)
        return cls(indices, weights.take(indices).astype(np.float32))


def roi_mask(*names: str) -> Mask:
    """The grey matter of some named regions; or one other ROI, such as "whole-cerebellum"."""
    if set(names) <= REGIONS.keys():
        return grey_matter(*names)
    (name,) = names
    if name == "deep-white-matter":
        return deep_white_matter()
    if name not in _ATLAS_ROIS:
        raise LookupError(f"this release has no ROI {name!r}")
    return atlas_mask(name.replace("-", "_"))


@cache
def atlas_mask(name: str) -> Mask:
    """One of the maps of `Atlas`, such as "pons"."""
    return Mask.of(getattr(load_atlas(), name))


@cache
def left_and_right(mask: Mask) -> tuple[Mask, ...]:
    x_mm = MNI_GRID.position_mm(mask.indices)[:, 0]
    return tuple(Mask(mask.indices[side], mask.weights[side]) for side in (x_mm < 0, x_mm > 0))


@cache
def grey_matter(*regions: str, side: str | None = None) -> Mask:
    grey = atlas_mask("grey")
    chosen = load_atlas().near(*regions, side=side, at=grey.indices)
    return Mask(grey.indices[chosen], grey.weights[chosen])


@cache
def brain_tissue() -> Mask:
    atlas = load_atlas()
    return Mask.of(atlas.grey + atlas.white > 0.5)


@cache
def deep_white_matter() -> Mask:
    """Clear of the cortex, and of ventricles that have grown."""
    atlas = load_atlas()
    return Mask.of((atlas.white > 0.95) & (atlas.outside_ventricles_mm > 10) & ~atlas.near("cerebellum", "brainstem"))


@cache
def scalp_layer() -> Mask:
    """7 to 12 mm outside the upper brain."""
    outside_mm = load_atlas().outside_brain_mm
    return Mask.of((outside_mm > 7) & (outside_mm < 12) & _vault())


@cache
def vault_layers() -> tuple[Mask, ...]:
    """Shells of the upper brain, 15, 12, 9, 6 and 3 mm under its surface."""
    depth = np.round(load_atlas().inside_brain_mm / 3) * _vault()
    return tuple(Mask.of(depth == layer) for layer in (5, 4, 3, 2, 1))


def _vault() -> np.ndarray:
    heights_mm = MNI_GRID.positions_mm(2)
    return (heights_mm > 0) & (heights_mm < 60)
