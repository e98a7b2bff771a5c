"""The user's own regions, as images in MNI space."""

from pathlib import Path

import numpy as np

from ..io.formats import scan_stem
from ..preprocessing.static_scan import read_scan
from ..runtime.errors import Refusal
from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID, load_atlas
from ..space.grid import Grid
from ..space.masks import Mask
from ..space.sampling import resample

MOST_LABELS = 2000


def read_masks(path: Path, template_to_mask: np.ndarray) -> dict[str, Mask]:
    """One region for a mask or a map of weights; one for each label of an image of several whole numbers."""
    try:
        image = read_scan(path)
    except Refusal as refusal:
        raise Refusal(f"The mask {path}: {refusal}") from refusal
    values = np.nan_to_num(image.voxels).clip(0)
    grid = image.grid.moved(np.linalg.inv(template_to_mask))
    labels = np.unique(values[values > 0])
    if len(labels) > 1 and (labels == labels.round()).all():
        if len(labels) > MOST_LABELS:
            raise Refusal(f"The mask {path} has {len(labels)} labels; the limit is {MOST_LABELS}.")
        masks = {f"{scan_stem(path)} {label:.0f}": mask for label, mask in _by_label(values, grid).items()}
    else:
        masks = {scan_stem(path): _on_atlas(np.nonzero(values), values[values > 0], grid)} if len(labels) else {}
    if not any(load_atlas().brain.take(mask.indices).any() for mask in masks.values()):
        raise Refusal(f"The mask {path} marks nothing in the brain. It must be in MNI space.")
    return masks


def _by_label(values: np.ndarray, grid: Grid) -> dict[float, Mask]:
    voxels = np.argwhere(values)
    labels = values[tuple(voxels.T)]
    order = np.argsort(labels)
    found, starts = np.unique(labels[order], return_index=True)
    parts = np.split(voxels[order], starts[1:])
    return {label: _on_atlas(tuple(part.T), 1.0, grid) for label, part in zip(found, parts, strict=True)}


def _on_atlas(voxels: tuple[np.ndarray, ...], weights: np.ndarray | float, grid: Grid) -> Mask:
    """Resamples just the box around the voxels, so that an atlas of many labels costs no more than one mask."""
    box = tuple(slice(int(along.min()) - 1, int(along.max()) + 2) for along in voxels)
    source = grid.cropped(box)
    dense = np.zeros(source.shape, np.float32)
    dense[tuple(along - part.start for along, part in zip(voxels, box, strict=True))] = weights
    target = MNI_GRID.box_around(source.corners_mm)
    whole = np.zeros(MNI_GRID.shape, np.float32)
    if whole[target].size:
        whole[target] = to_array(resample(to_tensor(dense), source, MNI_GRID.cropped(target)))
    return Mask.of(whole)
