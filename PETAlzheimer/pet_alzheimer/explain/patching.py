"""Runs a CNN on slices that differ from known ones in one small patch, recomputing only what the patch reaches."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..networks.slice_encoder import as_images, footprint
from ..runtime.tensors import to_tensor


@dataclass(frozen=True, eq=False)
class Patches:
    """Rectangles of one size, each to be laid over one slice."""

    values: torch.Tensor  # (patches, rows, columns, channels)
    slices: np.ndarray  # (patches,)
    corners: np.ndarray  # (patches, 2): the first row and column

    @property
    def size(self) -> np.ndarray:
        return np.array(self.values.shape[1:3])


class PatchedBranch:
    def __init__(self, branch: nn.Sequential, slices: torch.Tensor) -> None:
        self._layers: list[tuple[nn.Module, torch.Tensor | None]] = []
        images = as_images(slices)
        for layer in branch:
            spatial = isinstance(layer, nn.Conv2d | nn.MaxPool2d)
            self._layers.append((layer, _channels_last(images) if spatial else None))
            images = layer(images)
        self.output = _channels_last(images)  # (slices, rows, columns, channels), with no patch

    @property
    def largest_map(self) -> int:
        """The most numbers that any layer holds for one slice."""
        return max(clean[0].numel() for _, clean in [*self._layers, (None, self.output)] if clean is not None)

    def __call__(self, patches: Patches) -> torch.Tensor:
        """(patches, rows, columns, channels): the branch's whole output for each patched slice."""
        for layer, clean in self._layers:
            if isinstance(layer, nn.Conv2d | nn.MaxPool2d) and clean is not None:
                patches = _through(layer, clean, patches)
            else:
                patches = Patches(
                    _channels_last(layer(patches.values.permute(0, 3, 1, 2))), patches.slices, patches.corners
                )
        return _patched_crops(self.output, patches, np.zeros_like(patches.corners), np.array(self.output.shape[1:3]))


def _through(layer: nn.Conv2d | nn.MaxPool2d, clean: torch.Tensor, patches: Patches) -> Patches:
    """The part of the layer's output that the patches change."""
    reach, stride, padding = footprint(layer)
    outputs = (np.array(clean.shape[1:3]) + 2 * padding - reach) // stride + 1
    first = np.maximum(0, (patches.corners + padding - reach) // stride + 1)
    last = np.minimum(outputs - 1, (patches.corners + padding + patches.size - 1) // stride)
    size = np.maximum(1, (last - first + 1).max(0))
    corners = np.minimum(first, outputs - size)
    crops = _patched_crops(clean, patches, corners * stride - padding, (size - 1) * stride + reach).permute(0, 3, 1, 2)
    if isinstance(layer, nn.Conv2d):
        changed = functional.conv2d(crops, layer.weight, layer.bias, layer.stride, 0, layer.dilation)
    else:
        changed = functional.max_pool2d(crops, reach, stride)
    return Patches(_channels_last(changed), patches.slices, corners)


def _patched_crops(clean: torch.Tensor, patches: Patches, corners: np.ndarray, size: np.ndarray) -> torch.Tensor:
    """Crops of the patched slices, zero beyond their edges, taken pixel by pixel from one table in one gather."""
    count, height, width, channels = clean.shape
    table = torch.cat([clean.reshape(-1, channels), patches.values.reshape(-1, channels), clean.new_zeros(1, channels)])
    rows, columns = (corners[:, axis, None] + np.arange(size[axis]) for axis in range(2))
    from_slice = _pixel_numbers(patches.slices, rows, columns, (height, width), table)
    from_patch = _pixel_numbers(
        np.arange(len(corners)),
        rows - patches.corners[:, :1],
        columns - patches.corners[:, 1:],
        patches.values.shape[1:3],
        table,
        first=count * height * width,
    )
    # Patches stand after the slices in the table, so they win wherever they exist.
    pixels = torch.maximum(from_slice, from_patch).clamp_(min=-1).remainder_(len(table))
    return table.index_select(0, pixels.flatten()).view(*pixels.shape, channels)


def _pixel_numbers(
    images: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    shape: tuple[int, ...],
    table: torch.Tensor,
    first: int = 0,
) -> torch.Tensor:
    """(images, rows, columns): each pixel's row in the table, or a negative number if the image has no such pixel."""
    height, width = shape
    row_starts = np.where((rows >= 0) & (rows < height), first + (images[:, None] * height + rows) * width, -len(table))
    offsets = np.where((columns >= 0) & (columns < width), columns, -len(table))
    row_tensor, column_tensor = (to_tensor(part.astype(np.int32), table.device) for part in (row_starts, offsets))
    return row_tensor[:, :, None] + column_tensor[:, None]


def _channels_last(images: torch.Tensor) -> torch.Tensor:
    return images.permute(0, 2, 3, 1)
